"""Takes the assertions out of the tests that a commit adds or changes, and out of their helpers."""

import re
from pathlib import Path

from assertions import REWRITES, catch_panic, rust_macros
from commits import git
from syntax import (
    ancestors,
    attributes,
    doc_tests,
    field,
    is_function,
    is_test_code,
    is_test_or_helper,
    name_of,
    parse,
    rows,
    text,
    walk,
)

TABLES = {"assignment", "variable_declarator", "var_spec", "const_spec", "const_item", "static_item"}


def called(node):
    return re.match(r"\w*", text(field(node, "function")))[0] if node.type == "call_expression" else ""


def units(path, root):
    """The outermost tests and helpers of a file."""
    found = []
    is_script = path.endswith((".js", ".ts"))
    for node in walk(root):
        if found and node.start_byte < found[-1].end_byte:
            continue
        if node.type == "decorated_definition":
            is_unit = field(node, "definition").type == "function_definition"
        else:
            is_unit = is_function(node) or (is_script and called(node) in ("test", "it"))
        if is_unit and is_test_code(path, node):
            found.append(node)
    return found


def words(node):
    return set(re.findall(r"\w+", text(node)))


def changed_units(path, root, added):
    """Those with an added row, and those that read a table with one."""
    every = units(path, root)
    tables = [
        node
        for node in walk(root)
        if node.type in TABLES
        and is_test_code(path, node)
        and added & set(rows(node))
        and not re.search(r"\b(require|import)\(", text(node))
        and not any(holder in every for holder in ancestors(node))
    ]
    readers = [
        node
        for node in walk(root)
        for table in tables
        if node in every
        or node.type == "for_in_statement"
        or text(field(node, "function")).endswith(".forEach")
        if name_of(table) in words(node) and table.parent.parent in ancestors(node)
    ]
    marked = lambda unit: any(added & set(rows(node)) for node in [unit, *attributes(unit)])
    return [unit for unit in every if marked(unit) or any(holder in readers for holder in ancestors(unit))]


def added_bases(root, added):
    """A new Python class adds the tests that it inherits."""
    for node in walk(root):
        if node.type == "class_definition" and node.start_point[0] in added:
            yield from words(field(node, "superclasses"))


def rewrite(node, rule):
    show = lambda inner: rewrite(inner, rule)
    quiet = rule(node, show)
    return quiet if quiet is not None else splice(node, [(child, show(child)) for child in node.children])


def splice(node, edits):
    """The node's text, with other text in place of some of the nodes inside it."""
    pieces, at = [], 0
    for inner, new in sorted(edits, key=lambda edit: edit[0].start_byte):
        pieces += [node.text[at : inner.start_byte - node.start_byte].decode(), new]
        at = inner.end_byte - node.start_byte
    return "".join(pieces) + node.text[at:].decode()


def edits_of(path, unit):
    if not path.endswith(".rs"):
        return [(unit, rewrite(unit, REWRITES[Path(path).suffix]))]
    body = field(unit, "body")
    panics = [(mark, "") for mark in attributes(unit) if "should_panic" in text(mark)]
    quiet = rust_macros(text(body))
    return [*panics, (body, catch_panic(quiet) if panics else quiet)]


def quiet_doc_test(block):
    opening, *_, closing = block[0].split("\n")
    margin = closing.removesuffix(" ```")
    quiet = rust_macros(re.sub(r"(?m)^ *//[/!]", "", block[1]))
    if "should_panic" in opening:
        quiet = " " + catch_panic(f"{{\n{quiet} }}")
    return "\n".join(
        [opening.replace("should_panic", ""), *(margin + line for line in quiet.splitlines()), closing]
    )


def take_assertions_out(commit):
    """Changes the files on disk, where the commit is laid out. False if there were none."""
    tracked = git("ls-tree", "-r", "--name-only", commit.name).splitlines()
    inline = [path for path in commit.sources if path.endswith(".rs")]
    roots = {}
    for path in [path for path in tracked if is_test_or_helper(path)] + inline:
        added = commit.added_rows(path) if path in commit.changed else set()
        roots[path] = parse(path, Path(path).read_text()), added
    every = [(path, unit) for path, (root, _) in roots.items() for unit in units(path, root)]
    chosen = [
        (p, unit) for p, (root, added) in roots.items() if added for unit in changed_units(p, root, added)
    ]
    bases = {base for root, added in roots.values() for base in added_bases(root, added)}
    chosen += [
        (p, unit)
        for p, unit in every
        if name_of(unit.parent.parent or unit) in bases and (p, unit) not in chosen
    ]
    for path, unit in chosen:
        # The list grows as it is read, so a helper's helpers are reached too.
        calls = set(re.findall(r"(\w+)\(", text(unit))) - {name_of(unit)}
        for other in every:
            is_in_reach = other[0] == path or (
                path.endswith(".go") and Path(other[0]).parent == Path(path).parent
            )
            if is_in_reach and name_of(other[1]) in calls and other not in chosen:
                chosen.append(other)
    found = False
    for path, (root, added) in roots.items():
        edits = [edit for home, unit in chosen if home == path for edit in edits_of(path, unit)]
        old = Path(path).read_text()
        new = (
            old.encode()[: root.start_byte].decode()
            + splice(root, edits)
            + old.encode()[root.end_byte :].decode()
        )
        # Rewriting may move rows, so the doc tests are found by their text.
        for block, span in doc_tests(path, old):
            if added & set(span):
                new = new.replace(block[0], quiet_doc_test(block))
        if new != old:
            Path(path).write_text(new)
            found = True
    return found
