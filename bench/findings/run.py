#!/usr/bin/env python3
"""Has wf review public commits, and scores the findings that block.

In cases.json, a commit with a `fix` brought in the `bug` that this later commit mended. Each bug was
shown by a script that fails at the commit and passes at the fix, and that at the commit's parent
passes or has no such feature to call. The other commits change behaviour too, are over a year old,
and no later fix changes their lines. The choice and the descriptions are model-labelled.

review  saves wf's report on each commit as OUT/COMMIT.json, and skips those that are there. The checks
        are off, and a reviewer's repository holds the 20 commits up to that one. Reviewers should
        find python3, node, go and cargo on PATH.
score   counts by LABELS, a JSON file such as {"COMMIT": {"F1": "known", "F2": "untrue"}}, and first lists
        the blocking findings that it lacks. A label is "known" for the case's bug, "true" for any
        other real fault, or "untrue".
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

# The order of the hashes is fixed, and says nothing of a case's kind.
CASES = sorted(json.loads(Path(__file__).with_name("cases.json").read_text()), key=lambda it: it["commit"])
SETTINGS = {"preflight": {"enabled": False}, "verifyTimeout": 600_000}
LABELS = ["known", "true", "untrue"]


def name(case):
    return case["commit"][:10]


def git(*arguments):
    subprocess.run(["git", *arguments], check=True)


def lay_out(case, mirrors, project):
    """Makes a repository with no later object, no remote and no record of where it came from."""
    mirror = mirrors / case["repository"].replace("/", "+")
    if not mirror.exists():
        git("clone", "--quiet", "--bare", f"https://github.com/{case['repository']}", mirror)
    if project.exists():
        shutil.rmtree(project)
    git("init", "--quiet", project)
    fetch = ["fetch", "--quiet", "--depth=20", "--no-tags", "--no-write-fetch-head"]
    git("-C", project, *fetch, mirror, case["commit"])
    git("-C", project, "checkout", "--quiet", "-B", "main", case["commit"])


def clean_home(home, models):
    """The environment of a home that shares only the providers and Rust's tools with yours."""
    agent = home / ".pi/agent"
    agent.mkdir(parents=True)
    (agent / "workflow-settings.json").write_text(json.dumps(SETTINGS))
    for file in ["auth.json", "models.json"]:
        if (models / file).exists():
            (agent / file).symlink_to(models / file)
    rust = {"CARGO_HOME": str(Path.home() / ".cargo"), "RUSTUP_HOME": str(Path.home() / ".rustup")}
    return {**rust, **os.environ, "HOME": str(home), "PI_CODING_AGENT_DIR": str(agent)}


def all_answered(report):
    return report.get("reviewers") and not any(reviewer["problem"] for reviewer in report["reviewers"])


def review(options):
    options.out.mkdir(parents=True, exist_ok=True)
    command = [options.wf, "verify", "impl", "--base", "HEAD~1", "--model", options.model, "--json"]
    unanswered = 0
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch, "project")
        environment = clean_home(Path(scratch, "home"), options.agent_dir)
        for case in CASES[options.slice]:
            saved = options.out / f"{name(case)}.json"
            if saved.exists() or options.only and not case["commit"].startswith(tuple(options.only)):
                continue
            lay_out(case, options.mirrors, project)
            run = subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True)
            if run.returncode in (0, 1) and all_answered(json.loads(run.stdout)):
                saved.write_text(run.stdout)
                print(name(case), "failed" if run.returncode else "passed", flush=True)
            else:
                unanswered += 1
                print(name(case), "was not reviewed in full:", run.stdout or run.stderr, flush=True)
    if unanswered:
        raise SystemExit(f"{unanswered} of the commits lack a review. Run this again to try them.")


def blocking(report):
    return [finding for finding in report["findings"] if finding["fate"] == "open"]


def apply_labels(reviewed, file):
    labels = json.loads(file.read_text()) if file.exists() else {}
    missing = 0
    for case, report in reviewed:
        allowed = LABELS if "fix" in case else LABELS[1:]
        for finding in blocking(report):
            finding["label"] = labels.get(name(case), {}).get(finding["id"])
            if finding["label"] not in allowed:
                missing += 1
                print(name(case), finding["id"], case["repository"])
                print(f"  known bug: {case.get('bug', 'none')}\n  finding: {finding['text']}")
                print(*(f"  alike: {other}\n" for other in finding["alike"]), sep="")
    if missing:
        raise SystemExit(f"{file} has no valid label for {missing} of the blocking findings.")


def show_share(title, items, counts):
    count = sum(1 for item in items if counts(item))
    print(f"{title:44} {count:3} of {len(items):3}" + (f"  {count / len(items):4.0%}" if items else ""))


def score(options):
    files = [(case, options.out / f"{name(case)}.json") for case in CASES]
    reviewed = [(case, json.loads(file.read_text())) for case, file in files if file.exists()]
    apply_labels(reviewed, options.labels)
    buggy = [report for case, report in reviewed if "fix" in case]
    clean = [report for case, report in reviewed if "fix" not in case]
    findings = [finding for _, report in reviewed for finding in blocking(report)]
    is_true = lambda finding: finding["label"] != "untrue"
    blocked_for = lambda label: lambda report: any(it["label"] == label for it in blocking(report))
    show_share("commits reviewed", files, lambda pair: pair[1].exists())
    show_share("recall: known bugs blocked for", buggy, blocked_for("known"))
    show_share("precision: blocking findings that are true", findings, is_true)
    show_share("true findings reproduced", list(filter(is_true, findings)), lambda it: it.get("reproduced"))
    show_share("clean commits blocked", clean, lambda report: not report["pass"])
    show_share("clean commits blocked for something untrue", clean, blocked_for("untrue"))
    reviewers = [reviewer for _, report in reviewed for reviewer in report["reviewers"]]
    for title, key in [("tokens in", "inputTokens"), ("tokens out", "outputTokens")]:
        print(f"{title:44} {sum(reviewer[key] for reviewer in reviewers):,}")


def main():
    path = lambda text: Path(text).expanduser().resolve()
    part = lambda text: slice(*(int(number) if number else None for number in text.split(":")))
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    steps = parser.add_subparsers(dest="step", required=True)
    step = steps.add_parser("review")
    step.set_defaults(run=review)
    step.add_argument("out", type=path, metavar="OUT")
    step.add_argument("--wf", type=os.path.abspath, required=True)
    step.add_argument("--model", required=True, metavar="PROVIDER/ID")
    step.add_argument(
        "--mirrors", type=path, required=True, help="holds each repository as OWNER+NAME, cloned if missing"
    )
    step.add_argument("--agent-dir", type=path, default="~/.pi/agent", help="has Pi's logins and models")
    step.add_argument("--only", nargs="+", metavar="COMMIT")
    step.add_argument("--slice", type=part, default=":", metavar="FROM:TO", help="such as 0:25")
    step = steps.add_parser("score")
    step.set_defaults(run=score)
    step.add_argument("out", type=path, metavar="OUT")
    step.add_argument("labels", type=path, metavar="LABELS")
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
