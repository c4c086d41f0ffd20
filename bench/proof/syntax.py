"""Parses the four languages, and tells tests from source."""

import re
from pathlib import Path

import tree_sitter_go
import tree_sitter_python
import tree_sitter_rust
import tree_sitter_typescript
from tree_sitter import Language, Parser

TEST_FILE = re.compile(r"(^|/)test_[^/]*\.py$|_test\.go$|\.(test|spec)\.[jt]s$|^tests/[^/]*\.rs$")
SOURCE_FILE = re.compile(r"^(?!tests?/|docs/|examples/|fuzz/|benches/).*\.(py|go|[jt]s|rs)$")
PARSERS = {
    ".py": Parser(Language(tree_sitter_python.language())),
    ".js": Parser(Language(tree_sitter_typescript.language_tsx())),
    ".ts": Parser(Language(tree_sitter_typescript.language_typescript())),
    ".go": Parser(Language(tree_sitter_go.language())),
    ".rs": Parser(Language(tree_sitter_rust.language())),
}
FUNCTIONS = {
    "function_definition",
    "function_declaration",
    "method_definition",
    "method_declaration",
    "function_item",
}
DOC_TEST = re.compile(r"^ *//[/!] ```.*\n((?: *//[/!].*\n)*?) *//[/!] ```$", re.M)


def parse(path, code):
    return PARSERS[Path(path).suffix].parse(code.encode()).root_node


def text(node):
    return node.text.decode() if node else ""


def field(node, name):
    return node.child_by_field_name(name)


def parts(node):
    return [child for child in node.named_children if "comment" not in child.type]


def walk(node):
    yield node
    for child in node.named_children:
        yield from walk(child)


def ancestors(node):
    """The node, and all that hold it, from the inside out."""
    while node:
        yield node
        node = node.parent


def rows(node):
    return range(node.start_point[0], node.end_point[0] + 1)


def attributes(node):
    """The attributes of a Rust item."""
    while (node := node.prev_named_sibling) and node.type == "attribute_item":
        yield node


def is_test_or_helper(path):
    return bool(TEST_FILE.search(path) or re.fullmatch(r"tests?/\w+\.py", path))


def is_test_code(path, node):
    marks = (text(mark) for holder in ancestors(node) for mark in attributes(holder))
    return is_test_or_helper(path) or any(re.search(r"\btest\b", mark) for mark in marks)


def is_function(node):
    """JavaScript also names a function by making it a variable or a property."""
    is_binding = node.type in ("variable_declarator", "pair", "assignment_expression")
    value = (field(node, "value") or field(node, "right")) if is_binding else None
    return node.type in FUNCTIONS or (
        value is not None and value.type in ("arrow_function", "function_expression")
    )


def functions(root):
    return filter(is_function, walk(root))


def name_of(node):
    named = field(node, "definition") or node
    return text(field(named, "name") or field(named, "key") or field(named, "left")).split(".")[-1]


def doc_tests(path, code):
    """Rust's doc tests, each with its rows."""
    for block in DOC_TEST.finditer(code) if path.endswith(".rs") else []:
        first = code.count("\n", 0, block.start())
        yield block, range(first, first + block[0].count("\n") + 1)
