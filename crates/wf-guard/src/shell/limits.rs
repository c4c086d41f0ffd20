//! Limits on what is followed. Without them the parser, which backtracks, takes exponential time
//! on nested text.

use std::time::Duration;

use brush_parser::Token;

use super::KEYWORDS;

/// Linux passes no longer argument to `bash -c`.
const MAX_BYTES: usize = 128 * 1024;
/// How deeply compound commands may nest, or substitutions within one word.
const MAX_NESTING: usize = 10;
/// Text that is not parsed yet may turn out to be data, such as a quoted heredoc, so it gets more.
const MAX_RAW_NESTING: usize = 64;
/// How deeply wrappers, scripts, functions and expansions may nest, taken together.
pub const MAX_CALL_DEPTH: usize = 48;
/// How many commands and expansions are followed.
pub const MAX_STEPS: usize = 20_000;
/// The stack of the thread that follows a command which is not flat.
pub const STACK_BYTES: usize = 64 * 1024 * 1024;
/// How long that thread is waited for.
pub const DEADLINE: Duration = Duration::from_secs(5);
/// A longer command is never flat.
const MAX_FLAT_BYTES: usize = 200;

pub const TOO_DEEP: &str = "is nested more deeply than the guard follows";
pub const TOO_MANY_STEPS: &str = "has more than the limit of 20,000 steps";

/// The error is a phrase that says which limit `text` is past.
pub fn check_text(text: &str) -> Result<(), &'static str> {
    if text.len() > MAX_BYTES {
        Err("is longer than the limit of 128 KiB")
    } else if text.contains('\0') {
        Err("holds a NUL byte, which no shell can be given")
    } else if substitution_depth(text) > MAX_RAW_NESTING {
        Err(TOO_DEEP)
    } else {
        Ok(())
    }
}

pub fn word_is_too_deep(word: &str) -> bool {
    substitution_depth(word) > MAX_NESTING
}

/// How deeply brackets nest within `$(…)`, `${…}` and patterns such as `@(…)`, quoted or not.
fn substitution_depth(text: &str) -> usize {
    let mut depth: usize = 0;
    let mut deepest = 0;
    let mut previous = b' ';
    for byte in text.bytes() {
        match byte {
            b'(' | b'{' | b'[' if depth > 0 || previous == b'$' => depth += 1,
            b'(' if b"@?*+!".contains(&previous) => depth += 1,
            b')' | b'}' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
        previous = byte;
    }
    deepest
}

/// Whether compound commands nest too deeply.
pub fn tokens_are_too_deep(tokens: &[Token]) -> bool {
    let mut awaited_closers = Vec::new();
    // Only the first word of a command can be a keyword.
    let mut starts_command = true;
    for token in tokens {
        let text = token.to_str();
        let is_operator = matches!(token, Token::Operator(..));
        if (starts_command || is_operator) && awaited_closers.last() == Some(&text) {
            awaited_closers.pop();
        }
        if (starts_command || text == "(")
            && let Some(closer) = closer_of(text)
        {
            awaited_closers.push(closer);
        }
        if awaited_closers.len() > MAX_NESTING {
            return true;
        }
        starts_command = is_operator || KEYWORDS.contains(&text);
    }
    false
}

fn closer_of(opener: &str) -> Option<&'static str> {
    match opener {
        "(" => Some(")"),
        "{" => Some("}"),
        "if" => Some("fi"),
        "case" => Some("esac"),
        "for" | "while" | "until" => Some("done"),
        _ => None,
    }
}

/// Whether `text` is short and has nothing that nests or expands, as most commands are. Following
/// such a text takes little stack and time, whatever it says.
pub fn is_flat(text: &str) -> bool {
    const NESTING_WORDS: [&str; 6] = ["eval", "for", "case", "if", "while", "until"];
    let mut words = text.split(|character: char| !character.is_alphabetic());
    text.len() <= MAX_FLAT_BYTES
        && !text.contains(['$', '(', '{', '`', '\\'])
        && !text.contains("<<")
        && !text.contains("[[")
        && !words.any(|word| NESTING_WORDS.contains(&word))
}
