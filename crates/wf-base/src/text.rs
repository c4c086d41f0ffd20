//! Making untrusted text safe to show or to use in a name, and small helpers for messages.

/// `text` without anything that a terminal would act on. Line feeds and tabs stay.
pub fn printable(text: &str) -> String {
    // Line by line, so that a sequence which never ends cannot hide the rest of the text.
    let lines = text.split('\n').map(anstream::adapter::strip_str);
    let lines: Vec<String> = lines.map(Iterator::collect).collect();
    lines.join("\n").replace(|character| !is_printable(character), "")
}

fn is_printable(character: char) -> bool {
    match character {
        '\n' | '\t' => true,
        // These change the direction in which the text around them is shown.
        '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => false,
        _ => !character.is_control(),
    }
}

/// [`printable`] text with each run of white space made one space.
pub fn one_line(text: &str) -> String {
    printable(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// At most `limit` characters of `text`, the last being `…` if any were left out.
pub fn shorten(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    let kept: String = text.chars().take(limit.saturating_sub(1)).collect();
    // The start of a token would no longer be known for a secret, so a word like one goes whole.
    let whole_words =
        kept.trim_end_matches(|it: char| it.is_ascii_alphanumeric() || "_-".contains(it));
    let cut = &kept[whole_words.len()..];
    let is_like_a_token = cut.len() >= 12 && cut.contains(|it: char| it.is_ascii_digit());
    format!("{}…", if is_like_a_token { whole_words } else { &kept }.trim_end())
}

/// At most `limit` letters, digits and hyphens for a file or branch name, in any script.
/// Empty if `text` has no letters or digits.
pub fn slug(text: &str, limit: usize) -> String {
    let lower = text.to_lowercase();
    let words: Vec<_> =
        lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let kept: String = words.join("-").chars().take(limit).collect();
    kept.trim_end_matches('-').to_owned()
}

/// "1 file" or "2 files".
pub fn count(number: usize, noun: &str) -> String {
    let plural = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{plural}")
}

/// The start of `text`, on one line of at most `limit` characters.
pub fn gist(text: &str, limit: usize) -> String {
    shorten(&one_line(text), limit)
}

/// The first `limit` items with commas between, and how many more there are.
pub fn list<T: AsRef<str>>(items: impl IntoIterator<Item = T>, limit: usize) -> String {
    let mut items = items.into_iter();
    let shown: Vec<_> = items.by_ref().take(limit).map(|item| one_line(item.as_ref())).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// The parts that are not empty, with a blank line between them.
pub fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    parts.join("\n\n")
}

/// `text` on one line as Markdown code, whatever backticks it has.
pub fn code(text: &str) -> String {
    let text = one_line(text);
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, pad) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// A git id as people are shown it.
pub fn short_id(id: &str) -> &str {
    id.get(..7).unwrap_or(id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_that_a_terminal_acts_on_is_left() {
        let hostile =
            "\u{1b}[1;31mred\u{1b}[0m\r\u{7}\u{9b}\u{202E}\u{1b}]0;t\u{7}é\u{1b}(B\u{1b}]0;t\n\tok";
        assert_eq!(printable(hostile), "redé\n\tok");
    }

    #[test]
    fn slugs_work_in_any_script() {
        assert_eq!(slug("--Fix the \"Save\" $(button)", 13), "fix-the-save");
        assert_eq!(slug("로그인 수정", 24), "로그인-수정");
        assert_eq!(slug("?!", 24), "");
    }

    #[test]
    fn what_is_left_out_is_marked() {
        assert_eq!(shorten("abcdef", 4), "abc…");
        assert_eq!(shorten("abcd", 4), "abcd");
        assert_eq!(list(["a", "b", "c"], 2), "a, b and 1 more");
    }
}
