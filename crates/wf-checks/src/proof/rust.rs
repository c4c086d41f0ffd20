//! Rust keeps tests inside source files, so such a file has to be taken apart.

use tree_sitter::Parser;

/// A file's top-level items, sorted by whether they are compiled only for tests.
#[derive(Default)]
pub(super) struct Split {
    pub source: String,
    pub tests: String,
}

impl Split {
    pub fn of(text: &str) -> Self {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_rust::LANGUAGE.into()).expect("the grammar fits");
        let syntax = parser.parse(text, None).expect("parsing has no time limit");
        let mut split = Self::default();
        let mut item_start = 0;
        let mut is_for_tests = false;
        let root = syntax.root_node();
        for node in root.children(&mut root.walk()) {
            let written = &text[node.byte_range()];
            // Attributes and comments belong to the item after them, unless they are the file's.
            match node.kind() {
                "attribute_item" => is_for_tests |= marks_tests(written),
                "line_comment" | "block_comment" if !written[2..].starts_with('!') => {}
                _ => {
                    let part = if is_for_tests { &mut split.tests } else { &mut split.source };
                    part.push_str(&text[item_start..node.end_byte()]);
                    item_start = node.end_byte();
                    is_for_tests = false;
                }
            }
        }
        split.source.push_str(&text[item_start..]);
        split
    }
}

fn marks_tests(attribute: &str) -> bool {
    let is_test_function = pattern!(r"^#\[\s*(\w+::)*(test|rstest)\b").is_match(attribute);
    let needs_test = pattern!(r"^#\[\s*cfg\(\s*(all\((.*[\s,])?)?test\s*[,)]").is_match(attribute);
    is_test_function || needs_test
}
