"""How many of a task's files a map shows. It reads wf's maps and Aider's."""

import re
from statistics import fmean

NAME = re.compile(r"[A-Za-z_]\w{2,}")
# A line with only these shows nothing of its file.
KEYWORDS = set(
    "async class const def define enum export extends final func function impl import int interface"
    " let mod private protected pub public return self static struct trait type typedef var"
    " void".split()
)


def sections(text, files):
    """What the map says of each file, in the map's order."""
    found, current = {}, []
    for line in text.splitlines():
        path, _, rest = line.partition(":")
        if path in files:
            current = found.setdefault(path, [])
            current.append(rest)
        else:
            current.append(line)
    return {path: "\n".join(lines) for path, lines in found.items()}


def share_named(paths, shown):
    return fmean(path in shown for path in paths) if paths else None


def of_task(checkout, files, task, text):
    """The figures for one map. Those for tests and pages are None if the commit edited none."""

    def has_symbol(path, section):
        own = NAME.findall((checkout / path).read_text(errors="replace"))
        return not (set(NAME.findall(section)) - KEYWORDS).isdisjoint(own)

    shown = sections(text, files)
    tests = task.get("tests", [])
    pages = task.get("pages", [])
    return {
        "symbol": fmean(has_symbol(path, shown.get(path, "")) for path in task["gold"]),
        "top10": share_named(task["gold"], list(shown)[:10]),
        "tests": share_named(tests, shown),
        "pages": share_named(pages, shown),
        "both": share_named(tests + pages, shown),
        "files": len(shown),
    }


def means(rows):
    """The mean of each figure over the rows that have it, or None if none does."""
    found = {}
    for figure in rows[0]:
        values = [row[figure] for row in rows if row[figure] is not None]
        found[figure] = fmean(values) if values else None
    return found
