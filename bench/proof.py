#!/usr/bin/env python3
"""Compares wf's proof with running the tests by hand, on a project's real bug fixes.

CHECKOUT is a throwaway clone with its dependencies installed: this script resets it. Each recent
fix that changes both source and tests is tried twice, as it is and with its tests made idle, and
each of those with an overlay and with a copy. A fix whose tests do not pass today is left out.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import median

TEST_FILE = re.compile(r"(^|/)test_[^/]*\.py$|_test\.go$|\.(test|spec)\.[jt]s$|^tests/[^/]*\.rs$")
SOURCE_FILE = re.compile(r"^(?!tests?/|docs/|examples/|fuzz/).*\.(py|go|[jt]s|rs)$")
RUST_TESTS = "#[cfg(test)]\nmod tests"
IDLE_TESTS = {
    ".py": "\n\ndef test_idle():\n    assert 1 + 1 == 2\n",
    ".go": "\nfunc TestIdle(t *testing.T) {}\n",
    ".js": '\n(await import("vitest")).test("is idle", () => {});\n',
    ".ts": '\n(await import("vitest")).test("is idle", () => {});\n',
    ".rs": "\n#[test]\nfn idle() {}\n",
}
REVIEWER = """#!/bin/sh
cat >/dev/null
echo '{"type":"message_end","message":{"role":"assistant","stopReason":"stop","usage":{"input":1,"output":1},\
"content":[{"type":"text","text":"VERDICT: PASS"}]}}'
echo '{"type":"agent_end","messages":[]}'
"""


def git(*arguments):
    return subprocess.run(["git", *arguments], capture_output=True, text=True).stdout


class Fix:
    def __init__(self, commit):
        self.commit = commit
        changed = git("diff", "--name-only", "--diff-filter=AM", f"{commit}^", commit).split()
        self.tests = [path for path in changed if TEST_FILE.search(path)]
        self.sources = [p for p in changed if SOURCE_FILE.search(p) and p not in self.tests]
        self.inline = [p for p in self.sources if self.halves(p)[1] != self.halves(p, "^")[1]]

    def halves(self, path, parent=""):
        """A file's source, and the Rust tests at its end."""
        source, mark, tests = git("show", f"{self.commit}{parent}:{path}").partition(RUST_TESTS)
        return source, mark + tests

    def lay_out(self, new_source, idle):
        """Puts the work on disk, with HEAD before it."""
        git("checkout", "--force", "--detach", self.commit)
        git("clean", "-fd")
        git("reset", f"{self.commit}^")
        for path in self.sources:
            source = self.halves(path, "" if new_source else "^")[0]
            Path(path).write_text(source + self.halves(path, "^" if idle else "")[1])
        if idle:
            for path in self.tests:
                Path(path).write_text(git("show", f"{self.commit}^:{path}"))
            with open((self.tests + self.inline)[0], "a") as file:
                file.write(IDLE_TESTS[Path(file.name).suffix])

    def by_hand(self, command):
        """Whether the changed tests pass, and how long they take."""
        start = time.perf_counter()
        script = command.replace("{}", shlex.join(self.tests))
        environment = {**os.environ, "CI": "true", "PYTHONDONTWRITEBYTECODE": "1"}
        run = subprocess.run(script, shell=True, capture_output=True, env=environment)
        return run.returncode == 0, time.perf_counter() - start


def verify(options, home, sandbox, proof=True):
    """wf's proof, and the time that the whole command took."""
    settings = {"preflight": {"commands": [options.command], "proof": proof}}
    (home / "workflow-settings.json").write_text(json.dumps(settings))
    for remembered in Path(git("rev-parse", "--git-dir").strip()).glob("wf/preflight/*.proof"):
        remembered.unlink()
    variables = {"PI_CODING_AGENT_DIR": str(home), "WF_PI": str(home / "pi"), "WF_SANDBOX": sandbox}
    start = time.perf_counter()
    command = [options.wf, "verify", "impl", "--json"]
    run = subprocess.run(command, capture_output=True, text=True, env={**os.environ, **variables})
    return json.loads(run.stdout)["proof"], time.perf_counter() - start


def try_fix(fix, idle, options, home, tally, ratios):
    """False if the fix's tests do not pass here."""
    fix.lay_out(new_source=False, idle=idle)
    expected = "passesWithout" if fix.by_hand(options.by_hand)[0] else "proved"
    fix.lay_out(new_source=True, idle=idle)
    passes, seconds_by_hand = fix.by_hand(options.by_hand)
    # The first run leaves the checks' pass remembered, so that the others time only the proof.
    if not passes or "checks failed" in verify(options, home, "", proof=False)[0]["detail"]:
        return False
    seconds_without = verify(options, home, "", proof=False)[1]
    for view, sandbox in [("overlay", ""), ("copy", "none")]:
        proof, seconds = verify(options, home, sandbox)
        grade = {expected: "right", "notRun": "notRun"}.get(proof["result"], "wrong")
        tally[view, expected, grade] += 1
        ratios[view].append((seconds - seconds_without) / seconds_by_hand)
        if grade != "right":
            print(f"{fix.commit} idle={idle} {view}: {expected} by hand, but {proof}", flush=True)
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--wf", type=os.path.abspath, required=True)
    parser.add_argument("--command", required=True, help="the project's test command")
    parser.add_argument("--by-hand", required=True, help="runs the test files that {} stands for")
    parser.add_argument("--fixes", type=int, default=15)
    options = parser.parse_args()
    os.chdir(options.checkout)
    tally = Counter()
    ratios = {"overlay": [], "copy": []}
    tried = []
    log = git("log", "origin/HEAD", "--no-merges", "-600", "--format=%h %s").splitlines()
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        (home / "pi").write_text(REVIEWER)
        (home / "pi").chmod(0o755)
        for line in log:
            if len(tried) == options.fixes:
                break
            if not re.search(r"\bfix\b", line, re.I) or re.search("lint|typo|clippy", line, re.I):
                continue
            fix = Fix(line.split()[0])
            has_both = fix.sources and (fix.tests or fix.inline)
            if has_both and try_fix(fix, False, options, home, tally, ratios):
                tried.append(fix.commit)
                try_fix(fix, True, options, home, tally, ratios)
    if not tried:
        raise SystemExit("No fix could be tried. Check that --command passes in the checkout.")
    print(f"{len(tried)} fixes: {' '.join(tried)}")
    for (view, expected, grade), count in sorted(tally.items()):
        print(f"{view:8} {expected:14} {grade:7} {count}")
    for view, values in ratios.items():
        print(f"{view:8} takes {median(values):.2f} times one run of the tests (median)")


main()
