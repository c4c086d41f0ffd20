//! Works round the faults of `brush-parser`.

use std::ops::Range;

use brush_parser::{ParserOptions, Token, uncached_tokenize_str};

/// Every number of this many digits fits a file descriptor.
const MAX_DESCRIPTOR_DIGITS: usize = 9;
/// Every number of this many digits fits 64 bits.
const MAX_NUMBER_DIGITS: usize = 18;

/// The tokens of `text`, or `None` for a syntax error.
pub fn tokenize(text: &str, options: &ParserOptions) -> Option<Vec<Token>> {
    // The parser allocates without end if the text stops right after an empty heredoc tag, as in
    // `cat <<'' `. So a last word is added, and its token is removed again.
    let padded = format!("{text}\n\n:");
    let mut tokens = uncached_tokenize_str(&padded, &options.tokenizer_options()).ok()?;
    tokens.pop();
    quote_large_numbers(&mut tokens);
    if text.contains("<<") {
        tokens = restore_substitutions(tokens, text);
    }
    Some(tokens)
}

/// The parser panics on a number too large to be a descriptor, as in `12345678901>file`.
fn quote_large_numbers(tokens: &mut [Token]) {
    for token in tokens {
        if let Token::Word(word, _) = token
            && word.len() > MAX_DESCRIPTOR_DIGITS
            && word.bytes().all(|byte| byte.is_ascii_digit())
        {
            *word = format!("'{word}'");
        }
    }
}

/// On the line that opens a heredoc, the parser moves the inside of a substitution in front of its
/// word: `cat <<E; echo $(rm x)` becomes `echo rm x $()`. The word's position is right, so the word
/// is read again from `text`, and the tokens that were moved out of it are dropped.
fn restore_substitutions(tokens: Vec<Token>, text: &str) -> Vec<Token> {
    let source: Vec<char> = text.chars().collect();
    let mut restored: Vec<Token> = Vec::new();
    for mut token in tokens {
        let span = span_of(&token);
        if let Token::Word(word, _) = &mut token
            && ["$(", "${", "$["].iter().any(|opener| word.contains(opener))
            && !is_part_of_heredoc(&span, &restored)
            && let Some(original) = source.get(span.clone())
        {
            *word = String::from_iter(original).trim_start().into();
            while restored.last().is_some_and(|earlier| starts_within(earlier, &span)) {
                restored.pop();
            }
        }
        restored.push(token);
    }
    restored
}

/// A heredoc is four tokens: its operator, its tag, its body and its tag again.
fn is_part_of_heredoc(span: &Range<usize>, earlier_tokens: &[Token]) -> bool {
    earlier_tokens.iter().rev().take(3).any(|earlier| {
        let opens_heredoc =
            matches!(earlier, Token::Operator(name, _) if name == "<<" || name == "<<-");
        opens_heredoc && !starts_within(earlier, span)
    })
}

/// Where `token` is in the text, counted in characters.
fn span_of(token: &Token) -> Range<usize> {
    token.location().start.index..token.location().end.index
}

fn starts_within(token: &Token, span: &Range<usize>) -> bool {
    span.contains(&span_of(token).start)
}

/// The parser panics on a number past 64 bits in `~N` or `{N..M}`, so such numbers are cut short.
pub fn cut_large_numbers(word: &str) -> String {
    if !word.contains(['~', '{']) {
        return word.into();
    }
    let mut kept = String::new();
    let mut digits_in_a_row = 0;
    for character in word.chars() {
        digits_in_a_row = if character.is_ascii_digit() { digits_in_a_row + 1 } else { 0 };
        if digits_in_a_row <= MAX_NUMBER_DIGITS {
            kept.push(character);
        }
    }
    kept
}
