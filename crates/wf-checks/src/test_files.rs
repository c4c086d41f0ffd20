//! Which of a project's files a test runner would run, as opposed to the helpers beside them.

use std::cell::OnceCell;

use wf_base::path;
use wf_base::role::{is_named_as_test, is_set_aside, may_hold_tests};

use crate::test_edits::declares_test;
use crate::tree::Tree;

/// The kinds of test file that need different runners.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    /// C and C++.
    C,
    DotNet,
    Elixir,
    Go,
    /// JavaScript and TypeScript.
    JavaScript,
    /// Java, Kotlin, Scala and Groovy.
    Jvm,
    Php,
    Python,
    Ruby,
    Rust,
    Swift,
    /// Shell, Lua, Dart, Zig and the rest, whose runners are not told apart.
    Other,
}

impl Language {
    pub fn of(path: &str) -> Option<Self> {
        Some(match path::extension(path)? {
            "c" | "cc" | "cpp" | "cxx" => Self::C,
            "cs" | "fs" | "vb" => Self::DotNet,
            "exs" => Self::Elixir,
            "go" => Self::Go,
            "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => Self::JavaScript,
            "java" | "kt" | "scala" | "groovy" => Self::Jvm,
            "php" | "phpt" => Self::Php,
            "py" => Self::Python,
            "rb" => Self::Ruby,
            "rs" => Self::Rust,
            "swift" => Self::Swift,
            "bats" | "sh" | "bash" | "zsh" | "fish" | "lua" | "vim" | "vader" | "el" | "t"
            | "dart" | "zig" | "hs" | "ml" | "erl" | "gleam" | "clj" | "cljc" | "cljs" | "cr"
            | "nim" | "jl" | "R" | "elm" | "ps1" | "m" | "sol" | "tcl" | "f90" => Self::Other,
            _ => return None,
        })
    }
}

/// A file that may be a test.
pub(crate) struct TestFile {
    pub path: String,
    pub language: Language,
    /// This is set at once if the name settles it, and otherwise when the file is first read.
    is_test: OnceCell<bool>,
}

impl TestFile {
    pub fn at(path: &str) -> Option<Self> {
        let language = Language::of(path)?;
        let is_named = is_named_as_test(path);
        let may_be_one = match language {
            Language::Go | Language::Elixir => is_named,
            Language::Jvm if pattern!(r"(^|/)src/(main|\w+Main)/").is_match(path) => false,
            // Shell scripts among tests mostly set something up.
            Language::Other if path.ends_with(".sh") => is_named,
            // Rust keeps tests inside its source files.
            Language::Rust => true,
            _ => is_named || may_hold_tests(path::folder(path)),
        };
        if !may_be_one || path.ends_with(".d.ts") || is_set_aside(path::folder(path)) {
            return None;
        }
        let is_test =
            if is_named && name_is_proof(path, language) { true.into() } else { OnceCell::new() };
        Some(Self { path: path.to_owned(), language, is_test })
    }

    /// Tells a test from a helper that lies beside tests, reading the file if need be.
    pub fn is_test(&self, tree: &Tree) -> bool {
        *self.is_test.get_or_init(|| match self.language {
            Language::C | Language::Other => !is_helper(&self.path),
            Language::JavaScript => {
                let text = tree.read_once(&self.path);
                let asserts = pattern!(r#"["'](node:)?assert(/strict)?["']"#).is_match(&text);
                !is_helper(&self.path) && (asserts || text.lines().any(declares_test))
            }
            Language::Python => {
                let text = tree.read_once(&self.path);
                let is_named = is_named_as_test(&self.path);
                // Django keeps tests in `tests.py`, and other projects keep predicates there.
                if path::name(&self.path) == "tests.py" {
                    return !text.contains("def ") || pattern!("TestCase|assert").is_match(&text);
                }
                (is_named && text.contains("TestCase)")) || text.lines().any(declares_test)
            }
            _ => tree.read_once(&self.path).lines().any(declares_test),
        })
    }

    /// Whether it is, by its path, an end-to-end test, which Jest and its kind are set to leave out.
    pub fn is_end_to_end(&self) -> bool {
        self.language == Language::JavaScript
            && pattern!(r"(^|[/._-])(e2e|cypress|playwright)[/._-]|\.cy\.").is_match(&self.path)
    }
}

/// In these languages, ordinary source files have names such as `OpenApiSpec` and `test_utils`.
fn name_is_proof(path: &str, language: Language) -> bool {
    match language {
        Language::Jvm
        | Language::DotNet
        | Language::Swift
        | Language::Php
        | Language::Ruby
        | Language::Python => may_hold_tests(path::folder(path)),
        Language::JavaScript => !path::name(path).starts_with("test."),
        Language::C | Language::Other => false,
        Language::Go | Language::Elixir | Language::Rust => true,
    }
}

fn is_helper(path: &str) -> bool {
    // A shell script named like this starts tests and is not one.
    pattern!(r"(^|/)(helpers?|support|utils?|lib|common|setup|scripts|bin)[/.]|[_-]helpers?\.|(^|/)(run[^/]*|test)\.sh$")
        .is_match(path)
}
