//! What wf reads from the source of Python, JavaScript, TypeScript, Go and Rust.

mod declared;
mod mutants;
#[cfg(test)]
mod tests;

use std::ops::Range;

use tree_sitter::{Node, Parser, Tree};

pub(crate) use declared::{Declared, after_word};
pub(crate) use mutants::{Kind, Mutant};

/// A larger file is generated or data.
const MAX_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Dialect {
    Python,
    JavaScript,
    TypeScript,
    Go,
    Rust,
}

/// A parsed file.
pub(crate) struct Source<'a> {
    dialect: Dialect,
    text: &'a str,
    tree: Tree,
}

/// A function, type or constant that is not local to a function, or a method of any object.
pub(crate) struct Definition<'a> {
    pub name: &'a str,
    pub bytes: Range<usize>,
    /// The line of its name, counted from 0.
    pub line: usize,
    /// Its last line.
    pub end: usize,
}

impl<'a> Source<'a> {
    pub fn parse(path: &str, text: &'a str) -> Option<Self> {
        let (dialect, grammar) = match wf_base::path::extension(path)? {
            _ if text.len() > MAX_BYTES => return None,
            "py" => (Dialect::Python, tree_sitter_python::LANGUAGE),
            "js" | "jsx" | "mjs" | "cjs" => (Dialect::JavaScript, tree_sitter_javascript::LANGUAGE),
            "ts" | "mts" | "cts" => {
                (Dialect::TypeScript, tree_sitter_typescript::LANGUAGE_TYPESCRIPT)
            }
            "tsx" => (Dialect::TypeScript, tree_sitter_typescript::LANGUAGE_TSX),
            "go" => (Dialect::Go, tree_sitter_go::LANGUAGE),
            "rs" => (Dialect::Rust, tree_sitter_rust::LANGUAGE),
            _ => return None,
        };
        let mut parser = Parser::new();
        parser.set_language(&grammar.into()).expect("the grammar fits");
        Some(Self { dialect, text, tree: parser.parse(text, None)? })
    }

    pub fn definitions(&self) -> Vec<Definition<'a>> {
        let for_tests = self.parts_for_tests();
        let mut definitions = Vec::new();
        self.visit(self.tree.root_node(), |node| {
            if for_tests
                .iter()
                .any(|part| (part.start_byte..part.end_byte).contains(&node.start_byte()))
            {
                return node.parent().is_none();
            }
            let is_method = matches!(node.kind(), "pair" | "method_definition");
            if let Some(name) =
                self.defined_name(node).filter(|_| is_method || !ancestors(node).any(is_function))
            {
                let line = node.child_by_field_name("name").unwrap_or(node).start_position().row;
                definitions.push(Definition {
                    name,
                    bytes: node.byte_range(),
                    line,
                    end: node.end_position().row,
                });
            }
            matches!(self.dialect, Dialect::JavaScript | Dialect::TypeScript) || !is_function(node)
        });
        definitions
    }

    fn defined_name(&self, node: Node<'_>) -> Option<&'a str> {
        let field = match node.kind() {
            "assignment" | "assignment_expression" => "left",
            "pair" if node.child_by_field_name("value").is_some_and(is_function) => "key",
            kind if pattern!(r"_(definition|declaration|declarator|item|spec|variant)$")
                .is_match(kind) =>
            {
                "name"
            }
            _ => return None,
        };
        // Of `exports.total`, the last part is the name.
        let name = self.text_of(node.child_by_field_name(field)?).rsplit('.').next()?;
        pattern!(r"^[\w$]+$").is_match(name).then_some(name)
    }

    /// Calls `enter` for `top` and the nodes in it, in order. It says whether to go into a node.
    fn visit<'t>(&'t self, top: Node<'t>, mut enter: impl FnMut(Node<'t>) -> bool) {
        let mut cursor = top.walk();
        loop {
            if enter(cursor.node()) && cursor.goto_first_child() {
                continue;
            }
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return;
                }
            }
        }
    }

    fn text_of(&self, node: Node<'_>) -> &'a str {
        &self.text[node.byte_range()]
    }

    /// The text of one of `node`'s fields, which is empty if it has none.
    fn field(&self, node: Node<'_>, name: &str) -> &'a str {
        node.child_by_field_name(name).map_or("", |field| self.text_of(field))
    }
}

fn is_function(node: Node<'_>) -> bool {
    let kind = pattern!(concat!(
        r"^(function_(definition|declaration|item|expression)|method_(definition|declaration)",
        r"|generator_function(_declaration)?|arrow_function|func_literal)$",
    ));
    kind.is_match(node.kind())
}

fn ancestors(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(node.parent(), Node::parent)
}
