"""Rewrites one assertion so that it evaluates its operands and checks nothing.

Each language's function takes a node, and `show`, which gives a node's text with the assertions
inside it rewritten. It returns None for a node that is no assertion.
"""

import re

from syntax import ancestors, field, parse, parts, text, walk

SUPPRESS = '__import__("contextlib").suppress(Exception)'
PYTHON_RAISES = re.compile(r"(\w+\.)?(raises|warns|deprecated_call|assert(Raises|Warns|Logs)\w*)")
PYTHON_ASSERTS = re.compile(r"self\.(assert[A-Z]\w*|fail)|.*\.assert_\w+|pytest\.fail")
JS_ASSERTS = re.compile(r"(t\.)?assert(\.\w+)*|expect\.(assertions|hasAssertions)")
GO_FAILURES = {
    "Error": "Log",
    "Fatal": "Log",
    "Errorf": "Logf",
    "Fatalf": "Logf",
    "Fail": "Helper",
    "FailNow": "Helper",
}


def caught_names(node):
    """The names that `with raises(...) as name` binds in the node's function."""
    scope = next((holder for holder in ancestors(node) if holder.type == "function_definition"), node)
    for pattern in walk(scope):
        if pattern.type == "as_pattern" and PYTHON_RAISES.fullmatch(
            text(field(parts(pattern)[0], "function"))
        ):
            yield text(field(pattern, "alias"))


def python(node, show):
    if node.type in ("assert_statement", "expression_statement", "raise_statement"):
        # Nothing is caught any more, so a statement about what was caught has nothing to read.
        names = {text(name) for name in walk(node) if name.type == "identifier"}
        if names & set(caught_names(node)) or text(node).startswith("raise AssertionError"):
            return "pass"
    if node.type == "assert_statement":
        claim = parts(node)[0]
        operands = parts(claim) if claim.type in ("comparison_operator", "not_operator") else [claim]
        return f"_ = [{', '.join(map(show, operands))}]"
    if node.type != "call":
        return None
    name = text(field(node, "function"))
    arguments = parts(field(node, "arguments"))
    if PYTHON_RAISES.fullmatch(name):
        if any(holder.type == "with_item" for holder in ancestors(node)):
            return SUPPRESS
        called, *rest = arguments[2 if "Regex" in name else 1 :]
        return f"with {SUPPRESS}: ({show(called)})({', '.join(map(show, rest))})"
    if PYTHON_ASSERTS.fullmatch(name):
        values = [field(a, "value") if a.type == "keyword_argument" else a for a in arguments]
        return f"[{', '.join(map(show, values))}]"
    return None


def javascript(node, show):
    if node.type != "call_expression":
        return None
    name = text(field(node, "function"))
    operands = [show(argument) for argument in parts(field(node, "arguments"))]
    subject, matchers = field(node, "function"), []
    while subject.type == "member_expression":
        matchers.append(text(field(subject, "property")))
        subject = field(subject, "object")
    if matchers and text(field(subject, "function")) in ("expect", "expect.soft"):
        operands.insert(0, show(parts(field(subject, "arguments"))[0]))
    elif not JS_ASSERTS.fullmatch(name):
        return None
    if {"rejects", "resolves", "doesNotReject"} & set(matchers):
        return f"Promise.resolve({operands[0]}).then((f) => typeof f === 'function' && f()).catch(() => {{}})"
    if re.search("throw", " ".join(matchers), re.I):
        return f"void (() => {{ try {{ ({operands[0]})(); }} catch {{}} }})()"
    return f"void [{', '.join(operands)}]"


def go(node, show):
    if node.type == "selector_expression" and text(field(node, "operand")) in ("t", "b", "tb"):
        if quiet := GO_FAILURES.get(text(field(node, "field"))):
            return f"{show(field(node, 'operand'))}.{quiet}"
    if node.type == "comment" and re.match(r"// *(unordered )?output:", text(node), re.I):
        return "// It prints:"
    return None


def rust_macros(code):
    """A macro's body is only tokens, so its assertions are found by name and then parsed."""
    done = ""
    while found := re.search(
        r"\b(?:debug_)?(assert(?:_eq|_ne|_matches)?|assert_\w+_eq|panic|unreachable)!", code
    ):
        rest = code[found.start() :].encode()
        call = next(n for n in walk(parse("_.rs", rest.decode())) if n.type == "macro_invocation")
        arguments = rust_macros(text(parts(call)[-1])[1:-1]).rstrip().rstrip(",")
        listed = (
            n for n in walk(parse("_.rs", f"const _: () = [{arguments}];")) if n.type == "array_expression"
        )
        if found[1] in ("panic", "unreachable"):
            quiet = "()"
        elif found[1] in ("assert_eq", "assert_ne"):
            # The comparison stays, as the operands' types are often inferred from it.
            left, right = parts(next(listed))[:2]
            quiet = f"{{ let _ = ({text(left)}) == ({text(right)}); }}"
        else:
            quiet = f"{{ let _ = {text(parts(next(listed))[0])}; }}"
        done += code[: found.start()] + quiet
        code = rest[call.end_byte :].decode()
    return done + code


def catch_panic(block):
    return f"{{ let _ = std::panic::catch_unwind(|| {block}); }}"


REWRITES = {".py": python, ".js": javascript, ".ts": javascript, ".go": go}
