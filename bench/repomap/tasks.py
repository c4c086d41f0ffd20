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
TEST_FOLDERS = set("__tests__ e2e spec test tests".split())
TEST_NAME = re.compile(r"^test_|^conftest\.|[._](test|spec)\.|Tests?\.")
PAGE_SUFFIXES = set(".adoc .markdown .md .mdx .rst".split())
PAGE_NAME = re.compile(r"(CHANGELOG|CHANGES|HISTORY|NEWS|README)(\.txt)?", re.IGNORECASE)
# What a task's commit edited: sources, tests and docs pages.
ANSWERS = ("gold", "tests", "pages")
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


def is_test(path):
    path = PurePosixPath(path)
    is_in_test_folder = not TEST_FOLDERS.isdisjoint(path.parts)
    return path.suffix in SOURCE_SUFFIXES and (is_in_test_folder or TEST_NAME.search(path.name))


def is_page(path):
    path = PurePosixPath(path)
    is_text_in_docs = path.suffix == ".txt" and path.parts[0] in ("doc", "docs")
    return path.suffix in PAGE_SUFFIXES or is_text_in_docs or PAGE_NAME.fullmatch(path.name)


def focused_commits(checkout):
    """Yields a task for each commit, newest first, that edits a few source files."""
    options = "-z --no-merges --no-renames --diff-filter=M --name-only --max-count=5000".split()
    log = git(checkout, "log", *options, "--format=%x01%P %s")
    subjects = set()
    for commit in log.split("\1")[1:]:
        header, *paths = commit.split("\0")
        parent, _, subject = header.partition(" ")
        paths = [path.strip() for path in paths if path.strip()]
        files = [path for path in paths if is_product_code(path)]
        is_telling = len(subject.split()) >= 3 and not UPKEEP.search(subject)
        if is_telling and 0 < len(files) <= MAX_FILES and subject not in subjects:
            subjects.add(subject)
            yield {
                "parent": parent,
                "query": subject,
                "gold": files,
                "tests": [path for path in paths if is_test(path)],
                "pages": [path for path in paths if is_page(path)],
            }


def limited_to(existing, task):
    """The task without the files that a map could not name, because they were added later."""
    return task | {kind: [path for path in task[kind] if path in existing] for kind in ANSWERS}


def make_at_parents(checkout, count):
    """Up to `count` tasks, each to be mapped at its own parent. The base is only for timing."""
    tasks = [task for task, _ in zip(focused_commits(checkout), range(count))]
    return {"base": tasks[-1]["parent"] if tasks else None, "tasks": tasks}


def make(checkout, count):
    """Up to `count` tasks and a base that precedes them all, so that no map has seen its answer."""
    commits = [commit for commit, _ in zip(focused_commits(checkout), range(2 * count))]
    tasks, base = [], None
    for taken in range(min(count, len(commits)) or 1, len(commits) + 1):
        parents = [task["parent"] for task in commits[:taken]]
        base = git(checkout, "merge-base", "--octopus", *parents).strip()
        existing = tracked(checkout, base)
        tasks = [limited_to(existing, task) for task in commits[:taken]]
        tasks = [task for task in tasks if task["gold"]]
        if len(tasks) >= count:
            break
    return {"base": base, "tasks": tasks[:count]}
