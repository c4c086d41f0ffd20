//! Works round the faults of the parser.

use brush_parser::{ParserOptions, Token, uncached_tokenize_str};

/// The tokens of `text`, or `None` for a syntax error.
pub fn tokenize(text: &str, options: &ParserOptions) -> Option<Vec<Token>> {
    // The parser allocates without end if the text stops right after an empty heredoc tag (`cat <<'' `),
    // so the text is made to stop in a word.
    let padded = format!("{text}\n\n:");
    let mut tokens = uncached_tokenize_str(&padded, &options.tokenizer_options()).ok()?;
    tokens.pop();
    // It panics on a number too large to be a descriptor, as in `12345678901>file`.
    for token in &mut tokens {
        if let Token::Word(word, _) = token
            && word.len() > 9
            && word.bytes().all(|byte| byte.is_ascii_digit())
        {
            *word = format!("'{word}'");
        }
    }
    Some(if text.contains("<<") { restore_substitutions(tokens, text) } else { tokens })
}

/// On the line that opens a heredoc, the parser spills the inside of a substitution out in front of
/// its word: `cat <<E; echo $(rm x)` becomes `echo rm x $()`. The positions are right, though.
fn restore_substitutions(tokens: Vec<Token>, text: &str) -> Vec<Token> {
    let source: Vec<char> = text.chars().collect();
    let span = |token: &Token| token.location().start.index..token.location().end.index;
    let mut mended: Vec<Token> = Vec::new();
    for mut token in tokens {
        let place = span(&token);
        // A heredoc is its operator, its tag, its body and its tag again.
        let is_heredoc = (mended.iter().rev().take(3))
            .filter(|earlier| !place.contains(&span(earlier).start))
            .any(|it| matches!(it, Token::Operator(name, _) if name == "<<" || name == "<<-"));

        if let Token::Word(word, _) = &mut token
            && !is_heredoc
            && ["$(", "${", "$["].iter().any(|opener| word.contains(opener))
            && let Some(original) = source.get(place.clone())
        {
            *word = String::from_iter(original).trim_start().into();
            while mended.pop_if(|earlier| place.contains(&span(earlier).start)).is_some() {}
        }
        mended.push(token);
    }
    mended
}

/// The parser panics on a number past 64 bits in `~N` or `{N..M}`, so such numbers are cut short.
pub fn cut_large_numbers(word: &str) -> String {
    let mut digits = 0;
    let is_kept = |character: &char| {
        digits = if character.is_ascii_digit() { digits + 1 } else { 0 };
        digits <= 18
    };
    if word.contains(['~', '{']) { word.chars().filter(is_kept).collect() } else { word.into() }
}
