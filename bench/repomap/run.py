#!/usr/bin/env python3
"""Measures `wf repomap` on any checkout with history, beside Aider's map if given its Python.

Each checkout is cloned to a temporary folder, at a commit before all of its tasks, and is itself
left alone. A task is a later commit: its subject is the query, and the source files that it edited
are the answer. With --at-parent, each task is mapped at its own commit's parent instead.

  symbol   share of those files that the map shows with at least one of their names
  top10    share of them among the map's first ten (Aider sorts its map by path, so it has none)
  tests    share of the test files that the commit edited that the map names
  pages    the same for docs pages and changelogs
  both     the same for tests and pages together
  tokens   mean size of wf's map
  cold     whole process with no cache: wall time and peak memory, medians
  warm     the same with a cache and a query not seen before
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import score
import tasks


def measure(command, folder):
    """Returns the output, the wall seconds and the peak megabytes of one process."""
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        with subprocess.Popen(
            command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors
        ) as child:
            output = child.stdout.read()
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - start
        if status:
            errors.seek(0)
            sys.exit(f"{command[0]} failed:\n{errors.read().decode(errors='replace')[-2000:]}")
    return output.decode(), seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


class Wf:
    name = "wf"

    def __init__(self, program, folder, options):
        self.folder, self.cache = folder, folder / ".git/wf/repomap"
        self.command = [program, "repomap", "--json", "--budget", str(options.budget)]
        if options.brief:
            self.command.append("--brief")

    def run(self, query):
        return measure([*self.command, f"--query={query}"], self.folder)

    def maps(self, queries):
        return [json.loads(self.run(query)[0]) for query in queries]


class Aider:
    name = "Aider"

    def __init__(self, python, folder, budget):
        self.folder, self.cache = folder, folder / ".git/aider"
        driver = Path(__file__).resolve().with_name("aider_driver.py")
        self.command = [python, driver, self.cache, str(budget)]

    def run(self, *queries):
        return measure([*self.command, *queries], self.folder)

    def maps(self, queries):
        return [{"text": text} for text in json.loads(self.run(*queries)[0])]


def costs(tools, queries, runs):
    """[cold s, cold MB, warm s, warm MB] for each tool. They take turns, to share any load."""
    samples = [[] for _ in tools]
    for run in range(runs):
        first, second = (queries[(2 * run + step) % len(queries)] for step in (0, 1))
        for tool, found in zip(tools, samples):
            shutil.rmtree(tool.cache, ignore_errors=True)
            found.append(tool.run(first)[1:] + tool.run(second)[1:])
    return [[median(column) for column in zip(*found)] for found in samples]


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def heading(*cells):
    row(*cells)
    row(*["---"] * len(cells))


RECALLS = ("symbol", "top10", "tests", "pages", "both")
SIZES = ("files", "tokens")
COSTS = ("cold s", "cold MB", "warm s", "warm MB")


def show_costs(figures):
    return [f"{value:.{digits}f}" for value, digits in zip(figures, (2, 0, 3, 0))]


def show_ratios(larger, smaller):
    return [f"{a / b:.1f}x" for a, b in zip(larger, smaller)]


def recall(tool, clone, spec, at_parent):
    """The means of the tool's figures over the tasks."""
    if at_parent:
        batches = [(task["parent"], [task]) for task in spec["tasks"]]
    else:
        batches = [(spec["base"], spec["tasks"])]
    rows = []
    for commit, batch in batches:
        tasks.git(clone, "checkout", "--quiet", "--force", "--detach", commit)
        files = tasks.tracked(clone, "HEAD")
        maps = tool.maps([task["query"] for task in batch])
        for task, answer in zip(batch, maps, strict=True):
            figures = score.of_task(clone, files, task, answer["text"])
            rows.append(figures | {"tokens": answer.get("tokens")})
    return score.means(rows)


def compare(name, clone, spec, options):
    """Prints a row for each tool, and returns each one's recall."""
    tools = [Wf(options.wf, clone, options)]
    if options.aider_python:
        tools.append(Aider(options.aider_python, clone, options.budget))
    queries = [task["query"] for task in spec["tasks"]]
    spent, recalls = costs(tools, queries, options.runs), {}
    for tool, figures in zip(tools, spent):
        found = recall(tool, clone, spec, options.at_parent)
        recalls[tool.name] = found
        row(name, tool.name, *show_recall(tool.name, found), *show_costs(figures))
    if options.aider_python:
        row(name, "Aider / wf", *[""] * len(RECALLS + SIZES), *show_ratios(spent[1], spent[0]))
    return recalls


def show_recall(tool, found):
    cells = []
    for figure in RECALLS + SIZES:
        if found[figure] is None or (figure == "top10" and tool != Wf.name):
            cells.append("")
        else:
            digits = 3 if figure in RECALLS else 0
            cells.append(f"{found[figure]:.{digits}f}")
    return cells


def scale(name, clone, spec, options):
    """Compares the checkout with a repository of as many copies of it, side by side."""
    large = clone.with_name("large")
    tasks.git(clone, "clone", "--quiet", "--shared", "--no-checkout", ".", large)
    for copy in range(options.scale):
        unwanted = shutil.ignore_patterns(".git")
        shutil.copytree(clone, large / f"copy{copy}", symlinks=True, ignore=unwanted)
    tools = [Wf(options.wf, folder, options) for folder in (clone, large)]
    one, many = costs(tools, [task["query"] for task in spec["tasks"]], options.runs)
    row(name, "1", *show_costs(one))
    row(name, str(options.scale), *show_costs(many))
    row(name, "growth", *show_ratios(many, one))


def tasks_for(checkout, options):
    if options.at_parent:
        spec = tasks.make_at_parents(checkout, options.count)
    elif not options.tasks:
        spec = tasks.make(checkout, options.count)
    elif options.tasks.is_dir():
        spec = json.loads((options.tasks / f"{checkout.name}.json").read_text())
    else:
        spec = json.loads(options.tasks.read_text())
    if not spec["tasks"]:
        sys.exit(f"{checkout} has no commit to make a task of; fetch more history or pass --tasks")
    if options.name_sources:
        for task in spec["tasks"]:
            task["query"] += "\n" + " ".join(task["gold"])
    return spec


def program(name):
    if not (found := shutil.which(name)):
        raise argparse.ArgumentTypeError(f"{name} is not a program")
    # Resolving links would lead out of a virtual environment.
    return os.path.abspath(found)


def positive(text):
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def arguments():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("checkouts", nargs="+", type=lambda path: Path(path).resolve(), metavar="CHECKOUT")
    add("--wf", required=True, type=program, help="a release build of wf")
    add("--aider-python", type=program, help="a Python that has aider-chat")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--at-parent", action="store_true", help="map each task at its parent")
    source.add_argument(
        "--tasks",
        type=Path,
        help='a file of {"base": COMMIT, "tasks": [{"query": TEXT, "gold": [PATH]}]},'
        ' where a task may also list "tests" and "pages",'
        " or a folder with a NAME.json for each checkout",
    )
    add("--count", type=positive, default=40, help="tasks to make (40)")
    add("--budget", type=positive, default=2048, help="tokens (2048)")
    add("--brief", action="store_true", help="measure the short map that prompts get")
    add("--name-sources", action="store_true", help="add the edited sources to each query")
    add("--runs", type=positive, default=3, help="timed runs of each kind (3)")
    add("--scale", type=positive, metavar="COPIES", help="measure growth with size instead")
    return parser.parse_args()


def main():
    options, results = arguments(), []
    if options.scale:
        heading("checkout", "copies", *COSTS)
    else:
        heading("checkout", "tool", *RECALLS, *SIZES, *COSTS)
    for checkout in options.checkouts:
        spec = tasks_for(checkout, options)
        with tempfile.TemporaryDirectory() as folder:
            clone = Path(folder).resolve() / "clone"
            tasks.git(checkout, "clone", "--quiet", "--shared", "--no-checkout", ".", clone)
            tasks.git(clone, "checkout", "--quiet", "--detach", spec["base"])
            results.append((scale if options.scale else compare)(checkout.name, clone, spec, options))
    for tool in results[0] or {}:
        means = score.means([result[tool] for result in results])
        row("mean", tool, *show_recall(tool, means), *[""] * len(COSTS))
    print(f"\n{os.cpu_count()} cores, load average {os.getloadavg()[1]:.1f} over five minutes")


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(f"{' '.join(map(str, error.cmd))} failed: {error.stderr.decode(errors='replace')}")
    except (OSError, json.JSONDecodeError) as error:
        sys.exit(str(error))
