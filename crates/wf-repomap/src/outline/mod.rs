//! What a file defines, refers to and imports, by its language's query.

mod definitions;

use std::ops::{ControlFlow, Range};
use std::sync::OnceLock;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use tree_sitter::{
    Node, ParseOptions, Parser, Query, QueryCursor, QueryCursorOptions, QueryMatch,
    StreamingIterator, Tree,
};
use wf_base::process::Cancel;

use self::definitions::Candidate;
use crate::language::LANGUAGES;
use crate::skim;

const MAX_IMPORT_BYTES: usize = 4096;
/// Matching is quadratic in the depth of a tree, such as that of a long chain of calls.
const MAX_TREE_DEPTH: u32 = 128;

/// The capture that marked a definition. [`crate::language`] says what each one means.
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
    /// The index of the definition that this is a member of.
    pub parent: Option<u16>,
    /// How many definitions it is inside.
    pub depth: usize,
    /// The bytes of the whole definition, body included.
    pub span: Range<usize>,
}

#[derive(Debug, Default)]
pub struct Outline<'a> {
    /// In the order of the text.
    pub definitions: Vec<Definition>,
    pub references: FxHashSet<&'a str>,
    pub imports: Vec<String>,
}

/// Compiling a query takes up to 100 ms, so it is done only for the languages that are met.
pub fn compiled_query(language: usize) -> &'static Query {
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

/// A syntax error costs only the definitions that it touches. Returns `None` if cancelled.
pub fn parse<'a>(
    language: usize,
    text: &'a str,
    reading: Reading,
    cancel: &Cancel,
) -> Option<Outline<'a>> {
    // To tree-sitter, no ranges means the whole text.
    let ranges = match reading {
        Reading::Full => Vec::new(),
        Reading::Skim => skim::outside_bodies(text),
    };
    let tree = syntax_tree(language, text, &ranges, cancel)?;

    let query = compiled_query(language);
    let mut cursor = QueryCursor::new();
    cursor.set_max_start_depth(Some(MAX_TREE_DEPTH));
    let mut on_progress = |_: &_| stop_if_cancelled(cancel);
    let options = QueryCursorOptions::new().progress_callback(&mut on_progress);
    let mut matches =
        cursor.matches_with_options(query, tree.root_node(), text.as_bytes(), options);
    let mut outline = Outline::default();
    let mut candidates = Vec::new();
    while let Some(matched) = matches.next() {
        candidates.extend(outline.add_match(query, matched, text));
    }
    outline.definitions = definitions::select(candidates, text);
    outline.add_skipped_bodies(&ranges, text);
    if cancel.is_cancelled() { None } else { Some(outline) }
}

fn syntax_tree(
    language: usize,
    text: &str,
    ranges: &[tree_sitter::Range],
    cancel: &Cancel,
) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&(LANGUAGES[language].grammar)()).ok()?;
    parser.set_included_ranges(ranges).ok()?;
    parser.parse_with_options(
        &mut |offset, _| text.as_bytes().get(offset..).unwrap_or_default(),
        None,
        Some(ParseOptions::new().progress_callback(&mut |_| stop_if_cancelled(cancel))),
    )
}

fn stop_if_cancelled(cancel: &Cancel) -> ControlFlow<()> {
    if cancel.is_cancelled() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

impl<'a> Outline<'a> {
    /// Records the references and the import in `matched`, and returns its definition if it has one.
    fn add_match<'tree>(
        &mut self,
        query: &Query,
        matched: &QueryMatch<'_, 'tree>,
        text: &'a str,
    ) -> Option<Candidate<'tree>> {
        let mut definition = None;
        let mut name = None;
        let mut import = None;
        let mut member = None;
        for capture in matched.captures() {
            let node = capture.node;
            match query.capture_names()[capture.index as usize] {
                "reference" => self.references.extend(text.get(node.byte_range())),
                "name" => name = Some(innermost_name(node)),
                "import" => import = text.get(node.byte_range()),
                "member" => member = text.get(node.byte_range()),
                "function" => definition = Some((Kind::Function, node)),
                "type" => definition = Some((Kind::Type, node)),
                "variable" => definition = Some((Kind::Variable, node)),
                "scope" => definition = Some((Kind::Scope, node)),
                "alias" => definition = Some((Kind::Alias, node)),
                "hidden" => definition = Some((Kind::Hidden, node)),
                _ => {}
            }
        }
        if let Some(import) = import
            && import.len() <= MAX_IMPORT_BYTES
        {
            self.add_import(import, member);
        }
        let (kind, node) = definition?;
        Some(Candidate { kind, node, name: name?, pattern: matched.pattern_index })
    }

    fn add_import(&mut self, module: &str, member: Option<&'a str>) {
        match member {
            Some(member) => {
                let module = module.strip_suffix('.').unwrap_or(module);
                self.imports.push(format!("{module}.{member}"));
                self.references.insert(member);
            }
            None => self.imports.push(module.to_owned()),
        }
    }

    /// Makes up for the function bodies that lie between the `parsed` ranges.
    fn add_skipped_bodies(&mut self, parsed: &[tree_sitter::Range], text: &'a str) {
        let bodies: Vec<Range<usize>> =
            parsed.windows(2).map(|pair| pair[0].end_byte..pair[1].start_byte).collect();
        for body in &bodies {
            self.references.extend(skim::calls(&text[body.clone()]));
        }
        // With no brace to close it, a skimmed function seems to end at its head.
        for definition in &mut self.definitions {
            let next_line = definition.span.end + 1;
            if let Ok(index) = bodies.binary_search_by_key(&next_line, |body| body.start) {
                definition.span.end = bodies[index].end;
            }
        }
    }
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
            insta::with_settings!({ snapshot_path => "../../fixtures", prepend_module_to_snapshot => false, omit_expression => true }, {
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
