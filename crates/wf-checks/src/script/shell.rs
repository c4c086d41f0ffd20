//! Shell text as a list of simple commands. Nothing is expanded, and every branch counts.

use brush_parser::{Token, TokenizerOptions, uncached_tokenize_str};

/// The tokenizer recurses into substitutions, and would run out of stack.
const DEEPEST_NESTING: usize = 64;

#[derive(Debug, PartialEq)]
pub(super) enum Piece {
    /// The words are unquoted, and leave out redirections. The text is as it was written.
    Command {
        words: Vec<String>,
        text: String,
    },
    SubshellStart,
    SubshellEnd,
}

/// A shell runs the lines before a syntax error, so a text that has one is read line by line.
pub(super) fn split(script: &str) -> Vec<Piece> {
    let script = script.replace("\\\n", " ");
    pieces(&script).unwrap_or_else(|| script.lines().filter_map(pieces).flatten().collect())
}

fn pieces(script: &str) -> Option<Vec<Piece>> {
    let source: Vec<char> = script.chars().collect();
    let mut pieces = Vec::new();
    let mut words = Vec::new();
    let mut written = None;
    let mut tokens = tokenize(script)?.into_iter().peekable();
    while let Some(token) = tokens.next() {
        let start = token.location().start.index;
        let mut end = token.location().end.index;
        match token {
            Token::Word(word, _) => {
                let is_descriptor =
                    word.parse::<u8>().is_ok() && matches!(source.get(end), Some('<' | '>'));
                if !is_descriptor {
                    words.push(unquote(word));
                }
            }
            Token::Operator(operator, _) if operator.contains(['<', '>']) => {
                if let Some(target) = tokens.next_if(|next| matches!(next, Token::Word(..))) {
                    end = target.location().end.index;
                }
                // A heredoc's tag is followed by its body and by the tag again.
                if matches!(operator.as_str(), "<<" | "<<-") {
                    tokens.nth(1);
                }
            }
            Token::Operator(operator, _) => {
                if let Some((start, end)) = written.take() {
                    let text = String::from_iter(source.get(start..end).unwrap_or_default());
                    let words = std::mem::take(&mut words);
                    pieces.push(Piece::Command { words, text: text.trim().to_owned() });
                }
                match operator.as_str() {
                    "(" => pieces.push(Piece::SubshellStart),
                    ")" => pieces.push(Piece::SubshellEnd),
                    _ => {}
                }
                continue;
            }
        }
        written.get_or_insert((start, end)).1 = end;
    }
    Some(pieces)
}

fn tokenize(script: &str) -> Option<Vec<Token>> {
    let mut depth: usize = 0;
    for byte in script.bytes() {
        match byte {
            b'(' | b'{' | b'[' if depth == DEEPEST_NESTING => return None,
            b'(' | b'{' | b'[' => depth += 1,
            b')' | b'}' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    // The tokenizer allocates without end if the text stops right after an empty heredoc tag. The
    // added lines also end the last command, and their own word never becomes one.
    uncached_tokenize_str(&format!("{script}\n\n:"), &TokenizerOptions::default()).ok()
}

/// A word with a substitution in it stays as it was written. `brush_parser::unquote_str` is not
/// used, because it also drops a quote that is inside quotes.
fn unquote(word: String) -> String {
    match shlex::split(&word).as_mut_slice() {
        [words] if words.len() == 1 => words.remove(0),
        _ => word,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_split_as_a_shell_would() {
        let deep = format!("a {}\nb", "$(".repeat(20_000));
        for (script, expected) in [
            ("a 'b; c' \"it's\" && d|e", "a,b; c,it's d e"),
            ("(cd é; a) # b; c\nd \\\n e", "( cd,é a ) d,e"),
            ("a 5 >log 2>&1 b <in", "a,5,b"),
            ("X=$(a $(b); c) d `e | f`", "X=$(a $(b); c),d,`e | f`"),
            ("cat <<E >x; a\nit's\nblack .\nE\nb", "cat a b"),
            ("black .\necho 'a", "black,."),
            ("a\ncat <<'' ", "a cat"),
            (&deep, "b"),
        ] {
            let shown = split(script).into_iter().map(|piece| match piece {
                Piece::Command { words, .. } => words.join(","),
                Piece::SubshellStart => "(".to_owned(),
                Piece::SubshellEnd => ")".to_owned(),
            });
            assert_eq!(Vec::from_iter(shown).join(" "), expected);
        }
    }

    #[test]
    fn a_command_keeps_its_text() {
        let pieces = split("é # b\n  TZ='a b'  jest 2>&1 # c");
        let Piece::Command { text, .. } = &pieces[1] else { panic!("{pieces:?}") };
        assert_eq!(text, "TZ='a b'  jest 2>&1");
    }
}
