//! Small wrong versions of a file.
//!
//! Each keeps every variable and import in use, since compilers and linters refuse the rest.

use std::collections::BTreeSet;
use std::ops::Range;

use tree_sitter::Node;

use super::{Dialect, Source, ancestors, is_function};

/// One edit that makes the code wrong.
#[derive(Clone, Debug)]
pub(crate) struct Mutant {
    pub bytes: Range<usize>,
    pub replacement: String,
    /// Counted from 1.
    pub line: usize,
    pub kind: Kind,
    /// The edit in a few words, such as "`+` as `-`".
    pub words: String,
}

/// The more it says of a test that it catches one, the earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    /// A value that the function returns is wrong.
    Result,
    /// The whole function does nothing, and returns a value of the right shape.
    Stub,
    Condition,
    Value,
    /// A statement is left out, or returns nonsense.
    Statement,
}

impl Source<'_> {
    /// The mutants of `lines`, which are counted from 0, and stubs for the functions in `new`.
    pub fn mutants(&self, lines: &BTreeSet<usize>, new: &[Range<usize>]) -> Vec<Mutant> {
        let for_tests = self.parts_for_tests();
        let mut mutants = Vec::new();
        self.visit(self.tree.root_node(), |node| {
            let rows = node.start_position().row..=node.end_position().row;
            let is_for_tests = for_tests
                .iter()
                .any(|part| (part.start_byte..part.end_byte).contains(&node.start_byte()));
            if lines.range(rows).next().is_none()
                || (is_for_tests && node.parent().is_some())
                || self.is_arid(node)
            {
                return false;
            }
            let is_new = |it: Node<'_>| {
                is_function(it) && new.iter().any(|new| new.contains(&it.start_byte()))
            };
            if is_new(node) && !ancestors(node).any(is_new) {
                mutants.extend(self.stubs(node));
            }
            mutants
                .extend(self.edits(node).into_iter().filter(|it| lines.contains(&(it.line - 1))));
            !node.kind().contains("string")
        });
        mutants
    }

    /// Whether no test should be expected to check `node`, or an edit could make a loop endless.
    fn is_arid(&self, node: Node<'_>) -> bool {
        let kind = pattern!(concat!(
            r"comment|import|decorator|attribute_item|^(assert|export_clause|use_|for_clause|jsx_)",
            r"|^type($|_annotation|_alias|_arguments|_parameters)|_type$|^(interface|field)_declaration$",
        ));
        let call = pattern!(concat!(
            r"(?i)(^|\.|::|_)(log|logger|logging|console|warnings|tracing|slog|metrics)(\.|::|$)",
            r"|^(e?print(ln)?|(debug_)?assert\w*|debug|info|warn|error|trace|dbg|panic|unreachable",
            r"|require|make|TypeVar)$|(sleep|with_capacity|reserve|expect|Errorf|errors\.New|Error|Exception)$",
        ));
        let condition = self.field(node, "condition");
        let is_loop_header = node.parent().is_some_and(|parent| {
            is_open_loop(parent) && parent.child_by_field_name("body") != Some(node)
        });
        kind.is_match(node.kind())
            || is_loop_header
            || call.is_match(self.field(node, "function"))
            || call.is_match(self.field(node, "constructor"))
            || call.is_match(self.field(node, "macro"))
            || pattern!(r"__name__|TYPE_CHECKING|require\.main|import\.meta").is_match(condition)
            || pattern!(r"^__\w+__$").is_match(self.field(node, "left"))
    }

    fn edits(&self, node: Node<'_>) -> Vec<Mutant> {
        let text = self.text_of(node);
        let mut edits = Vec::new();
        let mut add = |node: Node<'_>, kind, replacement: String, words: Option<&str>| {
            let swap = || format!("`{}` as `{replacement}`", self.text_of(node));
            let words = wf_base::text::gist(&words.map_or_else(swap, str::to_owned), 80);
            let line = node.start_position().row + 1;
            edits.push(Mutant { bytes: node.byte_range(), replacement, line, kind, words });
        };
        if let Some(condition) = condition_of(node).filter(|_| !is_open_loop(node)) {
            let test = self.text_of(condition);
            let negated = match self.dialect {
                Dialect::Python => format!("not ({test})"),
                Dialect::Go | Dialect::Rust => format!("!({test})"),
                Dialect::JavaScript | Dialect::TypeScript => format!("(!({test}))"),
            };
            add(condition, Kind::Condition, negated, Some("the condition negated"));
        }
        // A statement in such a loop may be what ends it.
        let may_hang = ancestors(node).take_while(|it| !is_function(*it)).any(is_open_loop);
        let kind = if self.is_in_result(node) { Kind::Result } else { Kind::Value };
        if may_hang && kind != Kind::Result {
            return edits;
        }
        if let Some(other) = self.other_operator(node).or_else(|| self.other_literal(node)) {
            add(node, kind, other, None);
        }
        let is_scripted = !matches!(self.dialect, Dialect::Go | Dialect::Rust);
        if node.kind() == "return_statement"
            && is_scripted
            && let Some(value) = node.named_child(0)
        {
            add(value, Kind::Statement, self.nonsense().to_owned(), Some("another value returned"));
        } else if self.can_be_left_out(node) {
            let left_out = match self.dialect {
                Dialect::Python => "pass".to_owned(),
                Dialect::Go | Dialect::Rust => format!("if false {{ {text} }}"),
                Dialect::JavaScript | Dialect::TypeScript => {
                    format!("{{ if (!Math.PI) {{ {text} }} }}")
                }
            };
            add(node, Kind::Statement, left_out, Some("the statement left out"));
        }
        edits
    }

    fn other_operator(&self, node: Node<'_>) -> Option<String> {
        let operation = node.parent().filter(|_| !node.is_named())?;
        if !pattern!(r"^(binary|boolean|comparison|augmented|compound)_|^assignment_statement")
            .is_match(operation.kind())
        {
            return None;
        }
        let mut cursor = operation.walk();
        let joins_text =
            operation.named_children(&mut cursor).any(|it| it.kind().contains("string"));
        let other = match self.text_of(node) {
            "+" | "+=" | "%" if joins_text => return None,
            "+" => "-",
            "-" | "*" => "+",
            "/" | "//" | "%" => "*",
            "+=" => "-=",
            "-=" | "*=" => "+=",
            "==" => "!=",
            "!=" => "==",
            "===" => "!==",
            "!==" => "===",
            "<" => ">=",
            "<=" => ">",
            ">" => "<=",
            ">=" => "<",
            "&&" => "||",
            "||" => "&&",
            "and" => "or",
            "or" => "and",
            "in" if self.dialect == Dialect::Python => "not in",
            "is" => "is not",
            "is not" => "is",
            "not in" => "in",
            "&" => "|",
            "|" => "&",
            "<<" => ">>",
            ">>" => "<<",
            _ => return None,
        };
        Some(other.to_owned())
    }

    fn other_literal(&self, node: Node<'_>) -> Option<String> {
        let text = self.text_of(node);
        let parent = node.parent()?;
        match node.kind() {
            "true" | "false" if node.child_count() == 0 => {
                let words = if self.dialect == Dialect::Python {
                    ["True", "False"]
                } else {
                    ["true", "false"]
                };
                Some(words[usize::from(node.kind() == "true")].to_owned())
            }
            "integer" | "number" | "int_literal" | "integer_literal" => {
                Some(text.replace('_', "").parse::<u64>().ok()?.checked_add(1)?.to_string())
            }
            // A string that stands alone documents something, and a key only names something.
            "string" | "template_string" | "string_literal" | "interpreted_string_literal"
                if !pattern!("^(expression|export)_statement$|^subscript|^index_")
                    .is_match(parent.kind()) =>
            {
                let inner = text.trim_end_matches(['"', '\'', '`']);
                let is_plain = inner.contains(['"', '\'', '`']) && !inner.ends_with('\\');
                is_plain.then(|| format!("{inner}~{}", &text[inner.len()..]))
            }
            _ => None,
        }
    }

    /// Whether `node` is part of a value that is returned, and not of a test on the way there.
    fn is_in_result(&self, node: Node<'_>) -> bool {
        let mut inner = node;
        for outer in ancestors(node) {
            match outer.kind() {
                "return_statement" | "return_expression" | "yield" | "arrow_function" => {
                    return true;
                }
                "try_expression" | "let_declaration" | "match_pattern" => return false,
                _ if condition_of(outer) == Some(inner) => return false,
                "block" | "statement_block" => {
                    return self.dialect == Dialect::Rust && !self.text_of(inner).ends_with(';');
                }
                _ => inner = outer,
            }
        }
        false
    }

    fn can_be_left_out(&self, node: Node<'_>) -> bool {
        let has_effect = match node.kind() {
            "raise_statement" | "throw_statement" | "assignment_statement" | "inc_statement" => {
                true
            }
            "expression_statement" => node.named_child(0).is_some_and(|inner| {
                let sets_variable =
                    inner.kind() == "assignment" && !self.field(inner, "left").contains(['.', '[']);
                let acts = pattern!("^call|assign|^(await|update|return)_").is_match(inner.kind());
                acts && !sets_variable && !self.is_arid(inner)
            }),
            _ => false,
        };
        has_effect && ancestors(node).any(is_function)
    }

    /// A value that passes a test for being there, and no better one.
    fn nonsense(&self) -> &'static str {
        match self.dialect {
            Dialect::Python => "...",
            Dialect::TypeScript => "({} as never)",
            _ => "({})",
        }
    }

    /// Several, if only the compiler knows which fits.
    fn stubs(&self, function: Node<'_>) -> Vec<Mutant> {
        let Some(body) = function.child_by_field_name("body") else { return Vec::new() };
        let text = self.text_of(body);
        let nonsense = self.nonsense();
        let first = |statement: String| format!("{{ {statement} {}", &text[1..]);
        let bodies = match self.dialect {
            Dialect::Python if pattern!(r"(?m)^\s*return \S|\braise NotImpl").is_match(text) => {
                vec![format!("return {nonsense}")]
            }
            Dialect::Python if pattern!(r"(?m)^\s*yield\b").is_match(text) => {
                vec!["yield from ()".to_owned()]
            }
            Dialect::Python => vec!["pass".to_owned()],
            Dialect::Go => {
                vec![first(format!("if true {{ return {} }};", self.go_zeros(function)))]
            }
            Dialect::Rust => {
                let stub = |value: &&str| first(format!("if true {{ return {value}; }}"));
                rust_values(self.field(function, "name"), self.field(function, "return_type"))
                    .iter()
                    .map(stub)
                    .collect()
            }
            _ if body.kind() != "statement_block" => {
                vec![format!("Math.PI ? {nonsense} : ({text})")]
            }
            _ if self.field(function, "name") == "constructor" => Vec::new(),
            _ => vec![first(format!("if (Math.PI) return {nonsense};"))],
        };
        let line = function.start_position().row + 1;
        let words = "the function as a stub".to_owned();
        let stub = |replacement| Mutant {
            bytes: body.byte_range(),
            replacement,
            line,
            kind: Kind::Stub,
            words: words.clone(),
        };
        bodies.into_iter().map(stub).collect()
    }

    fn go_zeros(&self, function: Node<'_>) -> String {
        let Some(result) = function.child_by_field_name("result") else { return String::new() };
        if result.kind() != "parameter_list" {
            return format!("*new({})", self.text_of(result));
        }
        // Results that have names are zero already.
        let mut cursor = result.walk();
        let unnamed =
            result.named_children(&mut cursor).filter(|it| self.field(*it, "name").is_empty());
        Vec::from_iter(unnamed.map(|it| format!("*new({})", self.field(it, "type")))).join(", ")
    }
}

fn rust_values(name: &str, returned: &str) -> &'static [&'static str] {
    match returned.split('<').next().unwrap_or_default() {
        "" => &["()"],
        // An iterator has to end.
        "Option" if name.starts_with("next") => &["None"],
        "Option" => &["Some(Default::default())", "None"],
        outermost if outermost.ends_with("Result") => &["Ok(Default::default())"],
        outermost if outermost.starts_with("impl ") => &[],
        _ => &["Default::default()"],
    }
}

fn condition_of(node: Node<'_>) -> Option<Node<'_>> {
    let condition = match node.kind() {
        "conditional_expression" => node.named_child(1),
        "if_clause" => node.named_child(0),
        // The cases of a switch on nothing are conditions.
        "expression_case" if node.parent()?.child_by_field_name("value").is_none() => {
            node.child_by_field_name("value")?.named_child(0)
        }
        _ => node.child_by_field_name("condition"),
    };
    condition.filter(|it| !it.kind().starts_with("let_"))
}

/// Whether `node` is a loop that only its own body ends.
fn is_open_loop(node: Node<'_>) -> bool {
    let is_bounded = node.child_by_field_name("left").is_some()
        || node.child_by_field_name("increment").is_some()
        || node.named_child(0).is_some_and(|it| it.kind().ends_with("_clause"));
    pattern!("^(while|do|loop)_").is_match(node.kind())
        || (node.kind() == "for_statement" && !is_bounded)
}
