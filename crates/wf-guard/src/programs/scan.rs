//! Reads the pieces of text that sed and awk spell alike.

pub fn split_first_char(text: &str) -> Option<(char, &str)> {
    let mut characters = text.chars();
    let first = characters.next()?;
    Some((first, characters.as_str()))
}

pub fn split_line(text: &str) -> (&str, &str) {
    text.split_once('\n').unwrap_or((text, ""))
}

/// Splits at the first `delimiter` that no backslash escapes.
pub fn split_string(text: &str, delimiter: char) -> Option<(&str, &str)> {
    let mut rest = text;
    loop {
        rest = match split_first_char(rest)? {
            ('\\', escaped) => split_first_char(escaped)?.1,
            (character, _) if character == delimiter => break,
            (_, after) => after,
        };
    }
    Some((text.strip_suffix(rest)?, rest.strip_prefix(delimiter)?))
}

/// What follows the regular expression that `text` starts with and the `delimiter` that ends it.
/// A delimiter within brackets, as in `[/]`, does not end it.
pub fn skip_regex(mut text: &str, delimiter: char) -> Option<&str> {
    loop {
        text = match split_first_char(text)? {
            ('\\', escaped) => split_first_char(escaped)?.1,
            (character, after) if character == delimiter => return Some(after),
            ('[', after) if after.contains(']') => skip_brackets(after)?,
            (_, after) => after,
        };
    }
}

/// What follows a bracket expression, given the text after its `[`.
fn skip_brackets(text: &str) -> Option<&str> {
    for (position, _) in text.match_indices(']') {
        let inside = &text[..position];
        // The first `]` of `[]a]` is a member, and that of `[[:alpha:]a]` closes the class's name.
        let is_member = matches!(inside, "" | "^");
        let closes_name = inside.ends_with(':') && inside.contains("[:");
        if !is_member && !closes_name {
            return Some(&text[position + 1..]);
        }
    }
    None
}
