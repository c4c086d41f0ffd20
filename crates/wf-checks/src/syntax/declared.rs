//! The tests that a file declares.

use std::ops::Range;

use tree_sitter::Node;

use super::{Dialect, Source, ancestors, is_function};

/// A test as it is written.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Declared {
    /// Its groups from the outermost, and last its own name. Of a name that is filled in when the
    /// test runs, this has the longest fixed part.
    pub names: Vec<String>,
    /// Its code with any decorators, and without its name, comments and spacing.
    pub code: String,
    /// Its assertions, each on one line.
    pub assertions: Vec<String>,
    /// Counted from 0.
    pub lines: Range<usize>,
    /// Whether it is an example in a Rust doc comment. It is then named after what it documents.
    pub is_doc: bool,
}

impl Declared {
    pub fn name(&self) -> &str {
        self.names.last().map_or("", String::as_str)
    }

    /// Whether a runner's `name` for a test means this one, or one of its cases.
    pub fn is_called(&self, name: &str) -> bool {
        let mut rest = name;
        let is_named_as_doc = name.contains(".rs - ");
        is_named_as_doc == self.is_doc
            && self
                .names
                .iter()
                .all(|part| after_word(rest, part).map(|after| rest = after).is_some())
    }
}

/// What follows the first `word` in `text` that is not part of a longer one.
pub(crate) fn after_word<'t>(text: &'t str, word: &str) -> Option<&'t str> {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    text.match_indices(word).find_map(|(at, _)| {
        let after = &text[at + word.len()..];
        let is_joined = (word.starts_with(is_in_word) && text[..at].ends_with(is_in_word))
            || (word.ends_with(is_in_word) && after.starts_with(is_in_word));
        (!is_joined).then_some(after)
    })
}

impl Source<'_> {
    pub fn tests(&self) -> Vec<Declared> {
        let mut tests = Vec::new();
        self.visit(self.tree.root_node(), |node| {
            tests.extend(self.doc_test(node));
            let Some(name) = self.name_as_test(node) else { return true };
            let mut names = Vec::from_iter(ancestors(node).filter_map(|it| self.name_as_group(it)));
            names.reverse();
            names.push(fixed_part(self.text_of(name)));
            let decorated = node.parent().filter(|it| it.kind() == "decorated_definition");
            let mut parts = preamble(node);
            parts.push(decorated.unwrap_or(node));
            let mut code = String::new();
            // A Go example's comment is the output that it has to give.
            let has_output = self.text_of(name).starts_with("Example");
            for part in &parts {
                self.visit(*part, |inner| {
                    let is_code =
                        inner != name && (has_output || !inner.kind().contains("comment"));
                    let is_token = inner.child_count() == 0 || inner.kind().contains("string");
                    if is_code && is_token && inner.kind() != "," {
                        code += &format!("{} ", self.text_of(inner));
                    }
                    is_code && !is_token
                });
            }
            let lines = parts[0].start_position().row..node.end_position().row + 1;
            tests.push(Declared {
                names,
                code,
                assertions: self.assertions(node),
                lines,
                is_doc: false,
            });
            false
        });
        tests
    }

    fn assertions(&self, test: Node<'_>) -> Vec<String> {
        let opening = pattern!(
            r"^(await )?([\w.]+\.)?(assert|expect|raises|require\.[A-Z])|^require\(.(node:)?assert"
        );
        let mut assertions = Vec::new();
        self.visit(test, |node| {
            let text = self.text_of(node);
            let is_statement =
                pattern!("^(assert_statement|call|call_expression|macro_invocation)$")
                    .is_match(node.kind());
            let complains = pattern!(r"^\{\s*\w+\.(Error|Fatal|Fail)")
                .is_match(self.field(node, "consequence"));
            let assertion = match complains {
                true => format!("not {}", self.field(node, "condition")),
                false if is_statement && opening.is_match(text) => text.to_owned(),
                false => return true,
            };
            assertions.push(wf_base::text::one_line(&assertion));
            false
        });
        assertions
    }

    fn name_as_test<'t>(&self, node: Node<'t>) -> Option<Node<'t>> {
        let name = self.field(node, "name");
        let is_test = match (self.dialect, node.kind()) {
            (Dialect::Python, "function_definition") => name.starts_with("test"),
            (Dialect::Go, "function_declaration" | "method_declaration") => {
                let is_run = !name.starts_with("Example") || self.text_of(node).contains("utput:");
                pattern!("^(Test|Example|Fuzz)").is_match(name) && name != "TestMain" && is_run
            }
            (Dialect::Rust, "function_item") => {
                preamble(node).iter().any(|it| marks_a_test(self.text_of(*it)))
            }
            (Dialect::JavaScript | Dialect::TypeScript, _) => {
                let call = pattern!(
                    r#"^([xf]?(it|test|specify)|require\(.node:test.\)(\.(it|test))?)($|[.(`])"#
                );
                return self.title(node, call);
            }
            _ => false,
        };
        node.child_by_field_name("name").filter(|_| is_test)
    }

    /// Python's classes are left out, because a subclass runs their tests under its own name.
    fn name_as_group(&self, node: Node<'_>) -> Option<String> {
        if node.kind() == "mod_item" {
            return Some(self.field(node, "name").to_owned());
        }
        let title = self.title(node, pattern!(r"^[xf]?(describe|suite|context)($|[.(`])"))?;
        Some(fixed_part(self.text_of(title)))
    }

    /// The first argument of a call to `callee` that also takes a function, as in `it("adds", …)`.
    fn title<'t>(&self, node: Node<'t>, callee: &regex::Regex) -> Option<Node<'t>> {
        if node.kind() != "call_expression" || !callee.is_match(self.field(node, "function")) {
            return None;
        }
        let arguments = node.child_by_field_name("arguments")?;
        let has_body = arguments.named_children(&mut arguments.walk()).skip(1).any(is_function);
        let title = arguments.named_child(0).filter(|_| has_body)?;
        // A title that is computed has no fixed part, and the bracket stands for that.
        if title.kind().contains("string") { Some(title) } else { arguments.child(0) }
    }

    fn doc_test(&self, node: Node<'_>) -> Option<Declared> {
        if self.dialect != Dialect::Rust || !node.kind().ends_with("_item") {
            return None;
        }
        let name = node.child_by_field_name("name")?;
        let preamble = preamble(node);
        let comments =
            preamble.iter().map(|it| self.text_of(*it)).filter(|it| it.starts_with("///"));
        let comment = String::from_iter(comments);
        let code = String::from_iter(comment.split("```").skip(1).step_by(2));
        let lines = preamble.first()?.start_position().row..node.start_position().row;
        let names = vec![self.text_of(name).to_owned()];
        (!code.is_empty()).then_some(Declared {
            names,
            code,
            assertions: Vec::new(),
            lines,
            is_doc: true,
        })
    }

    /// A Rust file's top-level items that are compiled only for tests.
    pub fn parts_for_tests(&self) -> Vec<tree_sitter::Range> {
        let needs_test = pattern!(r"^#\[\s*cfg\(\s*(all\((.*[\s,])?)?test\s*[,)]");
        let root = self.tree.root_node();
        let mut parts = Vec::new();
        for item in root.named_children(&mut root.walk()).filter(|node| !is_preamble(*node)) {
            let preamble = preamble(item);
            let mut written = preamble.iter().map(|it| self.text_of(*it));
            if written.any(|it| marks_a_test(it) || needs_test.is_match(it)) {
                let (start_byte, start_point) =
                    (preamble[0].start_byte(), preamble[0].start_position());
                parts.push(tree_sitter::Range { start_byte, start_point, ..item.range() });
            }
        }
        parts
    }
}

/// The attributes and comments before a Rust item.
fn preamble(item: Node<'_>) -> Vec<Node<'_>> {
    let before = std::iter::successors(item.prev_named_sibling(), Node::prev_named_sibling);
    let mut preamble: Vec<_> = before.take_while(|node| is_preamble(*node)).collect();
    preamble.reverse();
    preamble
}

fn is_preamble(node: Node<'_>) -> bool {
    let is_comment = matches!(node.kind(), "line_comment" | "block_comment");
    node.kind() == "attribute_item" || (is_comment && node.child_by_field_name("inner").is_none())
}

fn marks_a_test(attribute: &str) -> bool {
    pattern!(r"^#\[\s*(\w+::)*(test|rstest|test_case|quickcheck)\b").is_match(attribute)
}

fn fixed_part(title: &str) -> String {
    let unquoted = pattern!(r#"^["'`(]|["'`]$"#).replace_all(title, "");
    let parts = pattern!(r"\$\{[^}]*\}|%\w|\$[\w.]+|\\.").split(&unquoted).map(str::trim);
    parts.max_by_key(|part| part.len()).unwrap_or_default().to_owned()
}
