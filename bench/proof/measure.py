"""Runs a project's tests, by hand and through wf, and times them."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

from commits import git

REVIEWER = """#!/bin/sh
cat >/dev/null
echo '{"type":"message_end","message":{"role":"assistant","stopReason":"stop","usage":{"input":1,"output":1},\
"content":[{"type":"text","text":"VERDICT: PASS"}]}}'
echo '{"type":"agent_end","messages":[]}'
"""
# Cargo and Go start their compilers through this. It leaves out what a warm run does too, which is
# asking for versions and Go's linking.
STOPWATCH = """#!/usr/bin/env bash
case "$*" in *-V=full* | *" -vV"* | *--print* | *" -flags") exec "$@" ;; esac
[ "${1##*/}" = link ] && exec "$@"
start=$EPOCHREALTIME
"$@"
status=$?
echo "$start $EPOCHREALTIME" >>"${0%/*}/builds"
exit $status
"""
# A view clears RUSTC_WRAPPER, so this stands in for the compiler itself.
RUSTC = """#!/bin/sh
exec "${0%/*}/stopwatch" rustc "$@"
"""


def by_hand(command, **variables):
    """Whether the command passes, and how long it takes."""
    start = time.time()
    environment = {**os.environ, "CI": "true", **variables}
    run = subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, capture_output=True, env=environment)
    return run.returncode == 0, time.time() - start


class Wf:
    def __init__(self, program, home, view):
        self.program = program
        self.home = home
        for name, script in [("pi", REVIEWER), ("stopwatch", STOPWATCH), ("rustc", RUSTC)]:
            (home / name).write_text(script)
            (home / name).chmod(0o755)
        self.variables = {
            "PI_CODING_AGENT_DIR": str(home),
            "WF_PI": str(home / "pi"),
            "WF_SANDBOX": "none" if view == "copy" else "",
        }
        self.stopwatch = {
            "RUSTC": str(home / "rustc"),
            "GOFLAGS": f"-toolexec={home / 'stopwatch'}",
        }

    def verify(self, command, timed):
        """wf's proof, and the seconds of the whole command, of its checks and of later builds."""
        (self.home / "workflow-settings.json").write_text(json.dumps({"preflight": {"commands": [command]}}))
        (self.home / "builds").write_text("")
        shutil.rmtree(Path(git("rev-parse", "--git-dir").strip(), "wf/preflight"), ignore_errors=True)
        environment = {**os.environ, **self.variables, **(self.stopwatch if timed else {})}
        start = time.time()
        run = subprocess.run(
            [self.program, "verify", "impl", "--json"], capture_output=True, text=True, env=environment
        )
        seconds = time.time() - start
        try:
            report = json.loads(run.stdout)
        except ValueError:
            report = {}
        proof = report.get("proof") or {"result": "error", "detail": run.stdout + run.stderr}
        checks = sum(check["millis"] for check in report.get("preflight", [])) / 1000
        return proof, seconds, checks, self.seconds_building(after=start + checks)

    def seconds_building(self, after):
        """How long at least one compiler was running."""
        lines = (self.home / "builds").read_text().replace(",", ".").splitlines()
        total = 0
        for start, end in sorted(tuple(map(float, line.split())) for line in lines):
            total += max(0, end - max(start, after))
            after = max(after, end)
        return total
