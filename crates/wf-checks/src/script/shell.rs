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

/// The commands and compound commands that run one after another, as they were written. A list
/// that has `||` or starts with a condition stays whole, since its parts may not run.
pub(crate) fn statements(script: &str) -> Vec<String> {
    let script = pattern!(r"[ \t]*\\\n\s*").replace_all(script, " ");
    let source: Vec<char> = script.chars().collect();
    let text =
        |start: usize, end: usize| String::from_iter(source.get(start..end).unwrap_or_default());
    let mut statements = Vec::new();
    let mut parts: Vec<(usize, usize)> = Vec::new();
    let (mut depth, mut starts_command, mut starts_part, mut is_conditional) =
        (0_usize, true, true, false);
    let mut continues = false;
    for token in tokenize(&script).unwrap_or_default() {
        let (start, end) = (token.location().start.index, token.location().end.index);
        let is_operator = matches!(token, Token::Operator(..));
        match (token.to_str(), is_operator) {
            // A heredoc's body is not where its tokens say.
            ("<<" | "<<-", true) => break,
            ("\n", true) if continues => continue,
            ("\n" | ";", true) if depth == 0 => {
                if let (true, Some(first), Some(last)) =
                    (is_conditional, parts.first(), parts.last())
                {
                    parts = vec![(first.0, last.1)];
                }
                statements
                    .extend(parts.drain(..).map(|(start, end)| text(start, end).trim().to_owned()));
                (starts_command, starts_part, is_conditional) = (true, true, false);
                continue;
            }
            ("&&", true) if depth == 0 => {
                (starts_command, starts_part, continues) = (true, true, true);
                continue;
            }
            ("||", true) => is_conditional = true,
            ("[" | "[[" | "test" | "command" | "which", false) if starts_command => {
                is_conditional = true
            }
            ("if" | "for" | "while" | "until" | "case" | "{" | "(", _)
                if starts_command || is_operator =>
            {
                depth += 1
            }
            ("fi" | "done" | "esac" | "}", false) if starts_command => {
                depth = depth.saturating_sub(1)
            }
            // A pattern of `case` has only the closing parenthesis.
            (")", true)
                if parts.last().is_some_and(|it| {
                    text(it.0, end).matches('(').count() >= text(it.0, end).matches(')').count()
                }) =>
            {
                depth = depth.saturating_sub(1);
            }
            _ => {}
        }
        match parts.last_mut() {
            Some(part) if !starts_part => part.1 = end,
            _ => parts.push((start, end)),
        }
        starts_part = false;
        continues = is_operator && matches!(token.to_str(), "|" | "||");
        starts_command = is_operator || matches!(token.to_str(), "then" | "do" | "else" | "{");
    }
    // The first token of a line takes in a comment that stands before it.
    statements.iter().map(|it| pattern!(r"^(#.*\n\s*)+").replace(it, "").into_owned()).collect()
}

/// The commands inside the `$(…)` and backquotes of one command's text.
pub(super) fn substitutions(text: &str) -> Vec<&str> {
    let mut found = Vec::new();
    let mut rest = text;
    while let Some(opening) = pattern!(r#"'[^'"]*'|\\.|\$\(\(?|`"#).find(rest) {
        rest = &rest[opening.end()..];
        let mut depth = 1;
        let end = match opening.as_str() {
            "`" => rest.find('`'),
            "$(" => rest.find(|it| {
                depth += i32::from(it == '(') - i32::from(it == ')');
                depth == 0
            }),
            _ => continue,
        };
        found.push(&rest[..end.unwrap_or(rest.len())]);
        rest = end.map_or("", |end| &rest[end + 1..]);
    }
    found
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
