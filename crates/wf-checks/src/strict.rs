//! Keeping one part of a command from hiding how another went.

use brush_parser::{Token, tokenize_str};

/// Cargo stops at the first test binary that fails, so an excuse for that one would cover the rest.
pub(crate) fn past_failures(script: &str) -> String {
    if script.contains("fail-fast") {
        return script.to_owned();
    }
    let tests = pattern!(
        r#"(?m)((?:^|&& |; )(?:\w+=(?:'[^']*'|"[^"]*"|\S*) )*cargo(?: \+\S+)? (?:test|nextest run))( |$)"#
    );
    tests.replace_all(script, "$1 --no-fail-fast$2").into_owned()
}

/// `bash -e` goes on after `a && b` when `a` fails, and after `! a`. This makes those end the script
/// too, unless they only test for something. A script with any nesting is left to `-e`.
pub(crate) fn at_first_failure(script: &str) -> String {
    let nesting =
        pattern!(r"[({`]|<<|\$\?|\bset\s+\+e|(?m:(^|[;&|]\s*)\s*(if|for|while|until|case)\s)");
    let tokens = if nesting.is_match(script) { None } else { tokenize_str(script).ok() };
    let source: Vec<char> = script.chars().collect();
    let mut strict = String::new();
    let mut copied = 0;
    let mut first_word = None;
    let mut last_word = None;
    for token in tokens.iter().flatten() {
        match token {
            Token::Word(word, place) => {
                first_word.get_or_insert(word.as_str());
                last_word = Some(place.end.index);
            }
            Token::Operator(operator, _) if operator == ";" || operator == "\n" => {
                let Some(end) = last_word.take() else { continue };
                if !matches!(first_word.take(), Some("[" | "[[" | "test" | "command" | "which")) {
                    strict.extend(&source[copied..end]);
                    strict += " || exit";
                    copied = end;
                }
            }
            Token::Operator(..) => last_word = None,
        }
    }
    strict.extend(&source[copied..]);
    strict
}
