"""Tasks from a repository's history: a commit's subject is the query, what it changed the answer."""

import re
import subprocess
from pathlib import PurePosixPath

SOURCE_SUFFIXES = set(
    ".c .cc .cjs .cpp .cs .dart .ex .exs .go .h .hpp .java .js .jsx .kt .lua .mjs .php .py .rb .rs"
    " .scala .swift .ts .tsx .zig".split()
)
OTHER_FOLDERS = set("__tests__ dist fixtures node_modules spec test testdata tests vendor".split())
OTHER_NAME = re.compile(r"^test_|^conftest\.|[._](test|spec|pb|min|generated)\.|Tests?\.")
# These subjects say nothing about where a change belongs.
UPKEEP = re.compile(r"\b(bump|format|lint|merge|release|revert|typo|wip)", re.IGNORECASE)
MAX_FILES = 4


def git(checkout, *arguments):
    command = ["git", "-C", str(checkout), *arguments]
    return subprocess.run(command, check=True, capture_output=True).stdout.decode(errors="replace")


def tracked(checkout, commit):
    return set(git(checkout, "ls-tree", "-rz", "--name-only", commit).split("\0")) - {""}


def is_product_code(path):
    path = PurePosixPath(path)
    return (
        path.suffix in SOURCE_SUFFIXES
        and OTHER_FOLDERS.isdisjoint(path.parts)
        and not OTHER_NAME.search(path.name)
    )


def focused_commits(checkout):
    """Yields (parent, subject, files), newest first, for commits that edit a few source files."""
    options = "-z --no-merges --no-renames --diff-filter=M --name-only --max-count=5000".split()
    log = git(checkout, "log", *options, "--format=%x01%P %s")
    subjects = set()
    for commit in log.split("\1")[1:]:
        header, *paths = commit.split("\0")
        parent, _, subject = header.partition(" ")
        files = [path for path in map(str.strip, paths) if is_product_code(path)]
        is_telling = len(subject.split()) >= 3 and not UPKEEP.search(subject)
        if is_telling and 0 < len(files) <= MAX_FILES and subject not in subjects:
            subjects.add(subject)
            yield parent, subject, files


def make(checkout, count):
    """Up to `count` tasks and a base that precedes them all, so that no map has seen its answer."""
    commits = [commit for commit, _ in zip(focused_commits(checkout), range(2 * count))]
    tasks, base = [], None
    for taken in range(min(count, len(commits)) or 1, len(commits) + 1):
        parents = [parent for parent, _, _ in commits[:taken]]
        base = git(checkout, "merge-base", "--octopus", *parents).strip()
        existing = tracked(checkout, base)
        tasks = [
            {"query": subject, "gold": gold}
            for _, subject, files in commits[:taken]
            if (gold := [path for path in files if path in existing])
        ]
        if len(tasks) >= count:
            break
    return {"base": base, "tasks": tasks[:count]}
