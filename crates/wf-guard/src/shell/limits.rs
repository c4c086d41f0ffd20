//! Limits that keep the parser, which backtracks exponentially in nested text, quick.

use std::time::Duration;

use brush_parser::Token;

/// Linux passes no longer argument to `bash -c`.
const MAX_BYTES: usize = 128 << 10;
const MAX_NESTING: usize = 10;
/// Text that may turn out to be data, such as a quoted heredoc, gets more room.
const MAX_RAW_NESTING: usize = 64;
pub const MAX_CALL_DEPTH: usize = 48;
pub const MAX_STEPS: usize = 20_000;
pub const STACK_BYTES: usize = 64 << 20;
pub const DEADLINE: Duration = Duration::from_secs(5);

pub const TOO_DEEP: &str = "is nested more deeply than the guard follows";
pub const TOO_MANY_STEPS: &str = "has more than the limit of 20,000 steps";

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
    let (mut depth, mut deepest, mut previous) = (0_usize, 0, b' ');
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

pub fn tokens_are_too_deep(tokens: &[Token]) -> bool {
    let mut open = Vec::new();
    let mut starts_command = true;
    tokens.iter().any(|token| {
        let (text, is_operator) = (token.to_str(), matches!(token, Token::Operator(..)));
        let closer = match text {
            "(" => Some(")"),
            _ if !starts_command => None,
            "{" => Some("}"),
            "if" => Some("fi"),
            "case" => Some("esac"),
            "for" | "while" | "until" => Some("done"),
            _ => None,
        };
        open.pop_if(|closer| *closer == text && (starts_command || is_operator));
        open.extend(closer);
        starts_command = is_operator || super::walk::KEYWORDS.contains(&text);
        open.len() > MAX_NESTING
    })
}

const NESTING_WORDS: [&str; 6] = ["eval", "for", "case", "if", "while", "until"];

/// Whether `text` is short and has nothing that nests or expands, as most commands are. Following
/// such a text takes little stack and time, whatever it says.
pub fn is_flat(text: &str) -> bool {
    text.len() <= 200
        && !text.contains(['$', '(', '{', '`', '\\'])
        && !text.contains("<<")
        && !text.contains("[[")
        && !text.split(|c: char| !c.is_alphabetic()).any(|word| NESTING_WORDS.contains(&word))
}
