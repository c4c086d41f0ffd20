"""Finds real commits in the current folder's clone, and lays them out as uncommitted work."""

import re
import subprocess
from pathlib import Path

from syntax import SOURCE_FILE, TEST_FILE, doc_tests, functions, is_test_code, name_of, parse, rows

MOST_FILES = 10
RUST_TESTS = "#[cfg(test)]\nmod tests"
IDLE_TESTS = {
    ".py": "\n\ndef test_idle():\n    assert 1 + 1 == 2\n",
    ".go": "\nfunc TestIdle(t *testing.T) {}\n",
    ".js": '\n(await import("vitest")).test("is idle", () => {});\n',
    ".ts": '\n(await import("vitest")).test("is idle", () => {});\n',
    ".rs": "\n#[test]\nfn idle() {}\n",
}


def git(*arguments):
    return subprocess.run(["git", *arguments], capture_output=True, text=True, errors="replace").stdout


class Commit:
    def __init__(self, name):
        self.name = name
        self.changed = git("diff", "--name-only", "--diff-filter=AM", f"{name}^", name).splitlines()
        self.tests = [path for path in self.changed if TEST_FILE.search(path)]
        self.sources = [p for p in self.changed if SOURCE_FILE.search(p) and p not in self.tests]

    def read(self, path, parent=""):
        return git("show", f"{self.name}{parent}:{path}")

    def added_rows(self, path):
        diff = git("diff", "-U0", f"{self.name}^", self.name, "--", path)
        hunks = re.findall(r"^@@ \S+ \+(\d+)(?:,(\d+))? @@", diff, re.M)
        return {int(start) - 1 + row for start, count in hunks for row in range(int(count or 1))}

    def halves(self, path, parent=""):
        """A file's source, and the Rust tests at its end."""
        source, mark, tests = self.read(path, parent).partition(RUST_TESTS)
        return source, mark + tests

    def inline_tests(self):
        return [path for path in self.sources if self.halves(path)[1] != self.halves(path, "^")[1]]

    def function_names(self, parent=""):
        return {
            name_of(function)
            for path in self.sources
            for function in functions(parse(path, self.read(path, parent)))
            if not is_test_code(path, function)
        }

    def added_test_lines(self):
        for path in self.tests + self.sources:
            code = self.read(path)
            spans = [rows(node) for node in functions(parse(path, code)) if is_test_code(path, node)]
            spans += [span for _, span in doc_tests(path, code)]
            lines = code.split("\n")
            for row in self.added_rows(path):
                if path in self.tests or any(row in span for span in spans):
                    yield lines[row]

    def adds_tested_function(self):
        """A commit that also removes a function may be a rename, so it does not count."""
        has_tests = self.tests or any(path.endswith(".rs") for path in self.sources)
        if not has_tests or len(self.changed) > MOST_FILES:
            return False
        old, new = self.function_names("^"), self.function_names()
        return old < new and any(
            (new - old) & set(re.findall(r"(\w+)(?:\(|::<)", line)) for line in self.added_test_lines()
        )

    def lay_out(self):
        """Puts the work on disk, with HEAD before it."""
        git("checkout", "--force", "--detach", self.name)
        git("clean", "-fd")
        git("reset", f"{self.name}^")

    def make_tests_idle(self):
        """Puts the old tests back, with one more that checks nothing."""
        for path in self.sources:
            Path(path).write_text(self.halves(path)[0] + self.halves(path, "^")[1])
        for path in self.tests:
            Path(path).write_text(self.read(path, "^"))
        with open((self.tests + self.inline_tests())[0], "a") as file:
            file.write(IDLE_TESTS[Path(file.name).suffix])

    def put_old_source_back(self):
        for path in self.sources:
            _, mark, tests = Path(path).read_text().partition(RUST_TESTS)
            Path(path).write_text(self.halves(path, "^")[0] + mark + tests)


def candidates(kind, start):
    """The commits of that kind, newest first."""
    for line in git("log", start, "--no-merges", "-600", "--abbrev=8", "--format=%h %s").splitlines():
        name = line.split()[0]
        if kind == "functions":
            if (commit := Commit(name)).adds_tested_function():
                yield commit
        elif re.search(r"\bfix\b", line, re.I) and not re.search("lint|typo|clippy", line, re.I):
            commit = Commit(name)
            if commit.sources and (commit.tests or commit.inline_tests()):
                yield commit
