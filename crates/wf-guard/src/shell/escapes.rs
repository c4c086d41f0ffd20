//! The backslash escapes of `$'…'` and `printf`.

/// `text` with each escape replaced by the character that it stands for.
pub fn unescape(text: &str) -> String {
    let mut plain = String::new();
    let mut rest = text;
    while let Some((before, escape)) = rest.split_once('\\') {
        plain.push_str(before);
        let (character, after) = read_escape(escape);
        plain.extend(character);
        rest = after;
    }
    plain + rest
}

/// Reads the escape that follows a backslash, and returns its character and the text after it.
fn read_escape(escape: &str) -> (Option<char>, &str) {
    let mut characters = escape.chars();
    let first = characters.next();
    let after_first = characters.as_str();
    match first {
        Some('x') => read_code(after_first, 16, 2),
        Some('u') => read_code(after_first, 16, 4),
        Some('U') => read_code(after_first, 16, 8),
        Some('0'..='7') => read_code(escape, 8, 3),
        Some('n') => (Some('\n'), after_first),
        Some('t') => (Some('\t'), after_first),
        other => (other, after_first),
    }
}

/// Reads a character's number. Zero gives no character, because no argument can hold a NUL.
fn read_code(text: &str, radix: u32, max_digits: usize) -> (Option<char>, &str) {
    let digit_count = text.chars().take(max_digits).take_while(|c| c.is_digit(radix)).count();
    let (digits, rest) = text.split_at(digit_count);
    match u32::from_str_radix(digits, radix) {
        Ok(0) | Err(_) => (None, rest),
        Ok(code) => (char::from_u32(code), rest),
    }
}
