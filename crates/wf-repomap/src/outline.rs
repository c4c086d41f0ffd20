//! What a file defines, refers to and imports, by its language's query.

use std::cmp::Reverse;
use std::ops::{ControlFlow, Range};
use std::sync::OnceLock;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use tree_sitter::{
    Node, ParseOptions, Parser, Query, QueryCursor, QueryCursorOptions, StreamingIterator,
};
use wf_base::process::Cancel;
use wf_base::text::one_line;

use crate::language::LANGUAGES;
use crate::{signature, skim};

const MAX_NAME_BYTES: usize = 100;
const MAX_IMPORT_BYTES: usize = 4096;
const MAX_NESTING: usize = 8;
/// Matching is quadratic in the depth of a tree, such as that of a long chain of calls.
const MAX_TREE_DEPTH: u32 = 128;
/// Symbols are counted in 16 bits, with one value left over for "none".
const MAX_SYMBOLS: usize = u16::MAX as usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Function,
    Type,
    Variable,
    Scope,
    Alias,
    Hidden,
}

impl Kind {
    /// Whether other files that use the name mean this file.
    pub fn defines(self) -> bool {
        matches!(self, Self::Function | Self::Type | Self::Variable)
    }
}

#[derive(Debug)]
pub struct Definition {
    pub name: String,
    pub kind: Kind,
    pub line: u32,
    pub signature: String,
    pub parent: Option<u16>,
    pub depth: usize,
    pub span: Range<usize>,
}

#[derive(Debug, Default)]
pub struct Outline<'a> {
    /// In the order of the text.
    pub definitions: Vec<Definition>,
    pub references: FxHashSet<&'a str>,
    pub imports: Vec<String>,
}

/// A language's query. Compiling one takes up to 100 ms, so it waits for the first such file.
pub fn query(language: usize) -> &'static Query {
    static COMPILED: [OnceLock<Query>; LANGUAGES.len()] =
        [const { OnceLock::new() }; LANGUAGES.len()];
    COMPILED[language].get_or_init(|| {
        let row = &LANGUAGES[language];
        Query::new(&(row.grammar)(), &row.queries.concat())
            .unwrap_or_else(|error| panic!("the {} query is wrong: {error}", row.name))
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    Full,
    /// Gives the same definitions sooner, but only guesses at references in function bodies.
    Skim,
}

struct Found<'tree> {
    kind: Kind,
    node: Node<'tree>,
    name: Node<'tree>,
    pattern: usize,
}

/// Syntax errors cost only the definitions they touch. `None` if cancelled.
pub fn parse<'a>(
    language: usize,
    text: &'a str,
    reading: Reading,
    cancel: &Cancel,
) -> Option<Outline<'a>> {
    let go_on =
        || if cancel.is_cancelled() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    let mut parser = Parser::new();
    parser.set_language(&(LANGUAGES[language].grammar)()).ok()?;
    let parts = if reading == Reading::Skim { skim::outside_bodies(text) } else { Vec::new() };
    parser.set_included_ranges(&parts).ok()?;
    let tree = parser.parse_with_options(
        &mut |at, _| text.as_bytes().get(at..).unwrap_or_default(),
        None,
        Some(ParseOptions::new().progress_callback(&mut |_| go_on())),
    )?;

    let query = query(language);
    let (mut outline, mut found) = (Outline::default(), Vec::new());
    let mut cursor = QueryCursor::new();
    cursor.set_max_start_depth(Some(MAX_TREE_DEPTH));
    let mut on_progress = |_: &_| go_on();
    let options = QueryCursorOptions::new().progress_callback(&mut on_progress);
    let mut matches =
        cursor.matches_with_options(query, tree.root_node(), text.as_bytes(), options);
    while let Some(matched) = matches.next() {
        let (mut definition, mut name, mut import, mut member) = (None, None, None, None);
        for capture in matched.captures() {
            let node = capture.node;
            let source = || text.get(node.byte_range());
            match query.capture_names()[capture.index as usize] {
                "reference" => outline.references.extend(source()),
                "name" => name = Some(innermost_name(node)),
                "import" => import = source(),
                "member" => member = source(),
                "function" => definition = Some((Kind::Function, node)),
                "type" => definition = Some((Kind::Type, node)),
                "variable" => definition = Some((Kind::Variable, node)),
                "scope" => definition = Some((Kind::Scope, node)),
                "alias" => definition = Some((Kind::Alias, node)),
                "hidden" => definition = Some((Kind::Hidden, node)),
                _ => {}
            }
        }
        if let (Some((kind, node)), Some(name)) = (definition, name) {
            found.push(Found { kind, node, name, pattern: matched.pattern_index });
        }
        if let Some(import) = import.filter(|import| import.len() <= MAX_IMPORT_BYTES) {
            outline.references.extend(member);
            outline.imports.push(match member {
                Some(member) => format!("{}.{member}", import.strip_suffix('.').unwrap_or(import)),
                None => import.to_owned(),
            });
        }
    }
    outline.definitions = nest(found, text);
    let bodies: Vec<_> = parts.windows(2).map(|two| two[0].end_byte..two[1].start_byte).collect();
    outline.references.extend(bodies.iter().flat_map(|body| skim::calls(&text[body.clone()])));
    // With no brace to close it, a skimmed function seems to end at its head.
    for Definition { span, .. } in &mut outline.definitions {
        if let Ok(at) = bodies.binary_search_by_key(&(span.end + 1), |body| body.start) {
            span.end = bodies[at].end;
        }
    }
    (!cancel.is_cancelled()).then_some(outline)
}

/// The identifier in a C declarator such as `*(*name)(int)`, or in a type such as `Name<T>`.
fn innermost_name(mut node: Node<'_>) -> Node<'_> {
    while node.child_count() > 0 {
        let inner = match node.kind() {
            "reference_declarator" | "parenthesized_declarator" => node.named_child(0),
            "generic_type" | "reference_type" => node.child_by_field_name("type"),
            _ => node.child_by_field_name("declarator"),
        };
        let Some(inner) = inner else { break };
        node = inner;
    }
    node
}

/// Links members to their parents, and drops what is local to a function.
fn nest(mut found: Vec<Found<'_>>, text: &str) -> Vec<Definition> {
    found.sort_by_key(|one| (one.name.start_byte(), one.pattern));
    found.dedup_by_key(|one| one.name.start_byte());
    found.sort_by_key(|one| (one.node.start_byte(), Reverse(one.node.end_byte())));
    let mut kept: Vec<Definition> = Vec::new();
    let mut open: Vec<usize> = Vec::new();
    let mut opaque = 0..0;
    for Found { kind, node, name, .. } in found {
        let span = node.byte_range();
        if span.start < opaque.end && span != opaque {
            continue;
        }
        // In C, what comes before the name is part of the definition, however long.
        let has_declarator = node.child_by_field_name("declarator").is_some();
        let has_members = matches!(kind, Kind::Type | Kind::Scope) && !has_declarator;
        // Error recovery can stretch a function over the ones that follow it.
        if !(has_members || node.has_error() && is_runaway(node)) {
            opaque = span.clone();
        }
        while open.pop_if(|last| kept[*last].span.end < span.end).is_some() {}
        let Some(written) = text.get(name.byte_range()).filter(|name| !name.trim().is_empty())
        else {
            continue;
        };
        if kind == Kind::Hidden || written.len() > MAX_NAME_BYTES || open.len() > MAX_NESTING {
            continue;
        }
        let body = node.child_by_field_name("body").map(|body| body.start_byte());
        let head = span.start..body.filter(|body| *body >= name.end_byte()).unwrap_or(span.end);
        let signature = signature::of(text, kind, head, name.byte_range());
        if kind == Kind::Variable && binds_an_import(&text[name.end_byte()..span.end]) {
            continue;
        }
        let (parent, depth) = (open.last().map(|parent| *parent as u16), open.len());
        if has_members {
            open.push(kept.len());
        }
        let line = if has_declarator { node } else { name }.start_position().row as u32 + 1;
        kept.push(Definition {
            name: one_line(written),
            kind,
            line,
            signature,
            parent,
            depth,
            span,
        });
        if kept.len() == MAX_SYMBOLS {
            break;
        }
    }
    kept
}

/// Whether the parser had to invent the end of `node`.
fn is_runaway(mut node: Node<'_>) -> bool {
    while let Some(last) = node.child_count().checked_sub(1).and_then(|last| node.child(last)) {
        node = last;
    }
    node.is_missing()
}

fn binds_an_import(after_name: &str) -> bool {
    let value = after_name.trim_start_matches([' ', '=']);
    ["require(", "require \"", "require '", "@import("].iter().any(|call| value.starts_with(call))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn describe(language: usize, text: &str) -> String {
        let outline = parse(language, text, Reading::Full, &Cancel::default()).unwrap();
        let mut lines = Vec::new();
        for Definition { name, kind, line, signature, depth, .. } in outline.definitions {
            lines.push(format!("{line:2} {}{kind:?} {name}: {signature}", "  ".repeat(depth)));
        }
        let mut references = Vec::from_iter(outline.references);
        references.sort_unstable();
        lines.push(format!("references: {}", references.join(" ")));
        lines.extend(outline.imports.iter().map(|import| format!("import: {import}")));
        lines.join("\n")
    }

    #[test]
    fn every_language_has_a_fixture_and_a_snapshot() {
        for (language, row) in LANGUAGES.iter().enumerate() {
            let extension = row.extensions[0];
            let fixture = format!("{}/fixtures/sample.{extension}", env!("CARGO_MANIFEST_DIR"));
            let text = std::fs::read_to_string(fixture).unwrap();
            insta::with_settings!({ snapshot_path => "../fixtures", prepend_module_to_snapshot => false, omit_expression => true }, {
                insta::assert_snapshot!(format!("sample.{extension}"), describe(language, &text));
            });
        }
    }

    #[test]
    fn skimming_finds_the_same_definitions_and_the_calls() {
        let go =
            "package a\nfunc A() {\n\tcalled()\n}\nfunc B() {\n\tx := `{\n}\n`\n}\nfunc C() {}\n";
        let python = "class A:\n  def b(\n    self,\n  ):\n    called()\n  def c():\n    x = '''\ntext\n'''\n\
            def d():\n  pass\n# note\n  y = 1\ndef e():\n  pass\n";
        for (extension, text) in [("go", go), ("py", python)] {
            let language = crate::language::by_extension(extension).unwrap();
            let [full, skimmed] = [Reading::Full, Reading::Skim]
                .map(|reading| parse(language, text, reading, &Cancel::default()).unwrap());
            let shown = |outline: &Outline<'_>| -> Vec<_> {
                let definitions = outline.definitions.iter();
                definitions.map(|one| (one.line, one.parent, one.signature.clone())).collect()
            };
            assert_eq!(shown(&skimmed), shown(&full));
            assert!(skimmed.references.contains("called"));
            let parts = skim::outside_bodies(text);
            assert!(
                parts.iter().all(|part| !text[part.start_byte..part.end_byte].contains("called"))
            );
        }
    }

    #[test]
    fn a_syntax_error_costs_only_what_it_touches() {
        let python = crate::language::by_extension("py").unwrap();
        let found = describe(python, "def before(): pass\nx = = )\ndef after(): pass\n");
        assert!(found.contains("Function before") && found.contains("Function after"), "{found}");
    }
}
