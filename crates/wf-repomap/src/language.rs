//! The table of languages. Adding one takes a file in `queries/` and a row here.
//!
//! A query marks a definition as `@function`, `@type` or `@variable`, with its `@name`. `@scope`
//! groups definitions without being one, `@alias` names what is defined elsewhere, and nothing in
//! `@hidden` is shown. The earlier pattern wins where two match one name. `@reference` is a use of
//! a name, and `@import` a module, with an optional `@member`.

use wf_base::path;

use crate::imports::Style;

pub struct Language {
    pub name: &'static str,
    /// Languages of one family can use each other's names.
    pub family: &'static str,
    pub extensions: &'static [&'static str],
    /// Programs that a `#!` line may name, without their version.
    pub interpreters: &'static [&'static str],
    pub imports: Style,
    pub grammar: fn() -> tree_sitter::Language,
    pub queries: &'static [&'static str],
}

/// Each row has the fields of [`Language`] in order. A query is named by its file in `queries/`.
macro_rules! languages {
    ($($name:literal $family:literal $extensions:tt $interpreters:tt $imports:ident
        $grammar:path, [$($query:literal),+];)+) => {
        &[$(Language {
            name: $name,
            family: $family,
            extensions: &$extensions,
            interpreters: &$interpreters,
            imports: Style::$imports,
            grammar: || $grammar.into(),
            queries: &[$(include_str!(concat!("../queries/", $query, ".scm"))),+],
        }),+]
    };
}

pub const LANGUAGES: &[Language] = languages! {
    "TypeScript" "js" ["ts", "mts", "cts"] ["deno", "tsx"] Script
        tree_sitter_typescript::LANGUAGE_TYPESCRIPT, ["ecmascript", "typescript"];
    "TSX" "js" ["tsx"] [] Script
        tree_sitter_typescript::LANGUAGE_TSX, ["ecmascript", "typescript", "jsx"];
    "JavaScript" "js" ["js", "jsx", "mjs", "cjs"] ["node", "bun"] Script
        tree_sitter_javascript::LANGUAGE, ["ecmascript", "javascript", "jsx"];
    "Python" "python" ["py", "pyi"] ["python"] Python tree_sitter_python::LANGUAGE, ["python"];
    "Go" "go" ["go"] [] Go tree_sitter_go::LANGUAGE, ["go"];
    "Rust" "rust" ["rs"] [] Rust tree_sitter_rust::LANGUAGE, ["rust"];
    "Java" "jvm" ["java"] [] Qualified tree_sitter_java::LANGUAGE, ["java"];
    "C" "c" ["c", "h"] [] Path tree_sitter_c::LANGUAGE, ["c"];
    "C++" "c" ["cc", "cpp", "cxx", "hh", "hpp", "hxx", "ipp"] [] Path
        tree_sitter_cpp::LANGUAGE, ["c", "cpp"];
    "C#" "c#" ["cs"] [] Qualified tree_sitter_c_sharp::LANGUAGE, ["c_sharp"];
    "Ruby" "ruby" ["rb", "rake"] ["ruby"] Path tree_sitter_ruby::LANGUAGE, ["ruby"];
    "Swift" "swift" ["swift"] [] Qualified tree_sitter_swift::LANGUAGE, ["swift"];
    "Kotlin" "jvm" ["kt", "kts"] [] Qualified tree_sitter_kotlin_ng::LANGUAGE, ["kotlin"];
    "Dart" "dart" ["dart"] [] Path tree_sitter_dart::LANGUAGE, ["dart"];
    "Lua" "lua" ["lua"] ["lua", "luajit"] Qualified tree_sitter_lua::LANGUAGE, ["lua"];
    "Zig" "zig" ["zig"] [] Path tree_sitter_zig::LANGUAGE, ["zig"];
    "Elixir" "elixir" ["ex", "exs"] ["elixir"] Qualified tree_sitter_elixir::LANGUAGE, ["elixir"];
    "Scala" "jvm" ["scala", "sc"] [] Qualified tree_sitter_scala::LANGUAGE, ["scala"];
    "PHP" "php" ["php"] ["php"] Qualified tree_sitter_php::LANGUAGE_PHP, ["php"];
    "Bash" "bash" ["sh", "bash"] ["sh", "bash"] Path tree_sitter_bash::LANGUAGE, ["bash"];
};

/// The index in [`LANGUAGES`] for a file name's extension.
pub fn by_extension(extension: &str) -> Option<usize> {
    LANGUAGES.iter().position(|language| language.extensions.contains(&extension))
}

/// The index in [`LANGUAGES`] for a file, by its extension or else its `#!` line.
pub fn detect(path: &str, text: &str) -> Option<usize> {
    match path::extension(path) {
        Some("h") if text.lines().any(is_cpp_line) => by_extension("hpp"),
        Some(extension) => by_extension(extension),
        None => by_interpreter(text),
    }
}

fn is_cpp_line(line: &str) -> bool {
    let openings = ["class ", "namespace ", "template<", "template <", "public:"];
    openings.iter().any(|opening| line.trim_start().starts_with(opening))
}

fn by_interpreter(text: &str) -> Option<usize> {
    let command = text.lines().next()?.strip_prefix("#!")?;
    // The interpreter need not be the first word, as in `#!/usr/bin/env python3`.
    command.split_whitespace().find_map(|word| {
        let program = path::name(word).trim_end_matches(|c: char| !c.is_alphabetic());
        LANGUAGES.iter().position(|language| language.interpreters.contains(&program))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn content_decides_where_the_name_does_not() {
        let name = |path, text| detect(path, text).map(|row| LANGUAGES[row].name);
        assert_eq!(name("a.h", "struct a;"), Some("C"));
        assert_eq!(name("a.h", "namespace a {}"), Some("C++"));
        assert_eq!(name("bin/run", "#!/usr/bin/env -S python3.12 -u\n"), Some("Python"));
        assert_eq!(name("bin/run", "#!/usr/bin/perl\n"), None);
    }
}
