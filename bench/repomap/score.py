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


def recall(checkout, files, tasks, maps):
    """Means over tasks: `symbol` and `top10` recall, and how many `files` a map names."""

    def has_symbol(path, section):
        own = NAME.findall((checkout / path).read_text(errors="replace"))
        return not (set(NAME.findall(section)) - KEYWORDS).isdisjoint(own)

    rows = []
    for task, text in zip(tasks, maps, strict=True):
        shown = sections(text, files)
        symbol = fmean(has_symbol(path, shown.get(path, "")) for path in task["gold"])
        top10 = fmean(path in list(shown)[:10] for path in task["gold"])
        rows.append((symbol, top10, len(shown)))
    return dict(zip(("symbol", "top10", "files"), map(fmean, zip(*rows))))
