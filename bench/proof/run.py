#!/usr/bin/env python3
"""Tries wf's proof on real commits, each laid out as uncommitted work on its parent.

A checkout is a throwaway clone with its dependencies installed: this script resets it. The commits
are the newest of their kind whose suite passes today. It needs the parsers in requirements.txt.

functions  add a function, remove none, and add tests that call it and assert something. As they are
           (real) they should be proved, and with the assertions taken out (unasserted) they should not.
fixes      say "fix", and change source and tests. As they are (real), and with their tests made
           idle (idle), the proof should agree with running those tests by hand on the old source.

PROJECTS is a checkout, or a JSON list such as this, with checkouts relative to the list:
  [{"checkout": "a", "language": "python", "command": "pytest", "by_hand": "pytest {}",
    "functions": 5, "fixes": 15}]
In each language every fourth commit, from the first, is for tuning. The rest are held out.

With --time, a ratio's unit is one warm run of the command by hand, just before wf's run. "evidence"
is wf's whole time less its run of the checks, "no-builds" is that less the time in which a Go or
Rust compiler ran, and "whole" leaves nothing out.
"""

import argparse
import json
import os
import shlex
import tempfile
from collections import Counter, defaultdict
from itertools import islice
from pathlib import Path
from statistics import median

from commits import Commit, candidates, git
from measure import Wf, by_hand
from unassert import take_assertions_out

VARIANTS = {"functions": ["real", "unasserted"], "fixes": ["real", "idle"]}
WITHOUT_PROOF = ["unproved", "passesWithout"]


class Project:
    def __init__(self, checkout, command, by_hand=None, language="", **counts):
        self.checkout = checkout.resolve()
        self.name = self.checkout.name
        self.command = command
        self.by_hand = by_hand or command
        self.language = language
        self.counts = counts

    def remember(self, key, find):
        """Keeps what does not depend on wf in the clone's git folder."""
        file = Path(git("rev-parse", "--git-dir").strip(), "proof-bench.json")
        known = lambda: json.loads(file.read_text()) if file.exists() else {}
        key = json.dumps([self.command, self.by_hand, *key])
        if key not in known():
            value = find()
            file.write_text(json.dumps({**known(), key: value}, indent=1))
        return known()[key]

    def commits(self, kind):
        count = self.counts.get(kind, 0)
        usable = (
            commit.name for commit in candidates(kind, "origin/HEAD") if self.expected(kind, commit, "real")
        )
        return self.remember([kind, count], lambda: list(islice(usable, count)))

    def expected(self, kind, commit, variant):
        """The right results, or none if the tests do not pass here."""
        return self.remember([kind, commit.name, variant], lambda: self.try_by_hand(kind, commit, variant))

    def try_by_hand(self, kind, commit, variant):
        # Python would take a file of the same size, written in the same second, for the old one.
        passes = lambda command: by_hand(command, PYTHONDONTWRITEBYTECODE="1")[0]
        changed_tests = self.by_hand.replace("{}", shlex.join(commit.tests))
        if kind == "functions" and not has_assertions(commit):
            return []
        lay_out(commit, variant)
        if not passes(changed_tests if variant == "idle" else self.command):
            return []
        if kind == "functions":
            return ["proved"] if variant == "real" else WITHOUT_PROOF
        commit.put_old_source_back()
        return ["passesWithout"] if passes(changed_tests) else ["proved"]


def has_assertions(commit):
    commit.lay_out()
    return take_assertions_out(commit)


def lay_out(commit, variant):
    commit.lay_out()
    if variant == "idle":
        commit.make_tests_idle()
    elif variant == "unasserted":
        take_assertions_out(commit)


def read_projects(options):
    if options.projects.is_dir():
        if not options.command:
            raise SystemExit("A checkout needs --command.")
        return [Project(options.projects, options.command, options.by_hand, **{options.kind: options.count})]
    entries = json.loads(options.projects.read_text())
    return [
        Project(**{**entry, "checkout": options.projects.parent / entry["checkout"]}) for entry in entries
    ]


def chosen(options):
    """Each project and commit to try, with the project as the current folder."""
    seen = Counter()
    for project in read_projects(options):
        is_wanted = not options.only or project.name in options.only
        os.chdir(project.checkout)
        # Which set a commit is in depends on the projects before it, wanted or not.
        for name in project.commits(options.kind) if is_wanted or options.set else []:
            its_set = "held-out" if seen[project.language] % 4 else "tuning"
            seen[project.language] += 1
            is_named = not options.commits or name.startswith(tuple(options.commits))
            if is_wanted and is_named and options.set in (None, its_set):
                yield project, Commit(name)


def try_variant(wf, project, timed):
    """wf's proof, its seconds, and the ratios if they are asked for."""
    if timed:
        by_hand(project.command, **wf.stopwatch)
        suite = by_hand(project.command, **wf.stopwatch)[1]
    proof, whole, checks, builds = wf.verify(project.command, timed)
    times = {"evidence": whole - checks, "no-builds": whole - checks - builds, "whole": whole}
    line = f"{whole:6.1f} s"
    if not timed:
        return proof, line, {}
    ratios = {name: seconds / suite for name, seconds in times.items()}
    return (
        proof,
        f"{line}  suite {suite:.1f} s" + "".join(f"  {n} {r:.2f}x" for n, r in ratios.items()),
        ratios,
    )


def run(options, wf):
    tally, ratios = Counter(), defaultdict(list)
    for project, commit in chosen(options):
        for variant in options.variants or VARIANTS[options.kind]:
            label = f"{project.name:14} {commit.name} {variant:10}"
            expected = project.expected(options.kind, commit, variant)
            if not expected:
                print(label, "left out: it does not pass by hand", flush=True)
                tally[variant, "left out", ""] += 1
            elif not wf:
                print(label, "should be", " or ".join(expected), flush=True)
                tally[variant, " or ".join(expected), ""] += 1
                lay_out(commit, variant)
            else:
                lay_out(commit, variant)
                proof, times, its_ratios = try_variant(wf, project, options.time)
                mutants = proof.get("mutants") or {}
                counts = f"{mutants.get('tried', 0):2} tried {len(mutants.get('survived', [])):2} survived"
                print(f"{label} {proof['result']:13} {counts} {times}", flush=True)
                if proof["result"] not in expected:
                    print(f"  expected {' or '.join(expected)}, but {json.dumps(proof)}", flush=True)
                tally[variant, proof["result"], "" if proof["result"] in expected else "unexpected"] += 1
                for name, ratio in its_ratios.items():
                    ratios[variant, name].append((ratio, f"{project.name} {commit.name}"))
    if not tally:
        raise SystemExit("No commit could be tried. Check that the command passes in the checkout.")
    print()
    for (variant, result, note), count in sorted(tally.items()):
        print(f"{variant:10} {count:3} {result} {note}")
    for (variant, name), values in sorted(ratios.items()):
        worst, where = max(values)
        print(
            f"{variant:10} {name:9} median {median(r for r, _ in values):.2f}x, worst {worst:.2f}x ({where})"
        )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("kind", choices=VARIANTS)
    parser.add_argument("projects", type=lambda path: Path(path).resolve(), metavar="PROJECTS")
    parser.add_argument(
        "--wf", type=os.path.abspath, help="without it, commits are only listed, and the last stays laid out"
    )
    parser.add_argument("--command", help="a checkout's test command")
    parser.add_argument("--by-hand", help="for a checkout's fixes: runs the test files that {} stands for")
    parser.add_argument("--count", type=int, default=15, help="how many commits to take from a checkout")
    parser.add_argument("--only", nargs="+", metavar="PROJECT")
    parser.add_argument("--commits", nargs="+", metavar="COMMIT")
    parser.add_argument("--set", choices=["tuning", "held-out"])
    parser.add_argument("--variants", nargs="+", choices=["real", "unasserted", "idle"])
    parser.add_argument("--view", choices=["overlay", "copy"], default="overlay")
    parser.add_argument("--time", action="store_true")
    options = parser.parse_args()
    if not set(options.variants or []) <= set(VARIANTS[options.kind]):
        parser.error(f"the variants of {options.kind} are {' and '.join(VARIANTS[options.kind])}")
    with tempfile.TemporaryDirectory() as home:
        run(options, options.wf and Wf(options.wf, Path(home), options.view))


if __name__ == "__main__":
    main()
