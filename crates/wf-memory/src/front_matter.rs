//! The YAML block at the top of a plan or solution.
//!
//! Each key is read by itself, so that one broken line (`workflow-extension` did not escape its
//! titles) does not cost the others.

use wf_base::text::one_line;

use crate::pattern;

/// Keys whose values say what a solution is about.
const KEYWORD_KEYS: [&str; 6] =
    ["tags", "symptoms", "rootcause", "root_cause", "prevention", "description"];

/// A Markdown document, taken apart.
#[derive(Debug, Default, PartialEq)]
pub struct Parsed<'a> {
    /// From the front matter, or else from a heading on the first line.
    pub title: Option<String>,
    pub files: Vec<String>,
    /// The values of [`KEYWORD_KEYS`], as written.
    pub keywords: String,
    pub body: &'a str,
}

pub fn parse(text: &str) -> Parsed<'_> {
    let (header, body) = split_header(text.trim_start());
    let mut parsed = Parsed { body: body.trim(), ..Parsed::default() };
    for (key, value) in fields(header) {
        match key.to_lowercase().as_str() {
            "title" => parsed.title = read_title(value),
            "files" => parsed.files = read_files(value),
            key if KEYWORD_KEYS.contains(&key) => parsed.keywords += value,
            _ => {}
        }
    }
    // A first heading that supplies or repeats the title is not a part of the body.
    let (first_line, rest) = parsed.body.split_once('\n').unwrap_or((parsed.body, ""));
    if let Some(heading) = first_line.strip_prefix("# ").map(one_line)
        && parsed.title.as_ref().is_none_or(|title| *title == heading)
    {
        parsed.title = Some(heading);
        parsed.body = rest.trim();
    }
    parsed
}

/// The value of `key` in the front matter, as written.
pub fn field<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let (header, _) = split_header(text.trim_start());
    fields(header).into_iter().find(|(name, _)| *name == key).map(|(_, value)| value.trim())
}

/// The header and the body. A header that is never closed ends at its first blank line.
fn split_header(text: &str) -> (&str, &str) {
    let rest = match text.split_once('\n') {
        Some((first_line, rest)) if is_fence(first_line) => rest,
        _ => return ("", text),
    };
    let mut offset = 0;
    let mut first_blank_line = None;
    for line in rest.split_inclusive('\n') {
        if is_fence(line) || line.trim_end() == "..." {
            return (&rest[..offset], &rest[offset + line.len()..]);
        }
        if line.trim().is_empty() {
            if offset > 0 && first_blank_line.is_none() {
                first_blank_line = Some(offset);
            }
        } else if !looks_like_yaml(line) && (offset == 0 || first_blank_line.is_some()) {
            // The prose has begun, so a later `---` is a horizontal rule.
            break;
        }
        offset += line.len();
    }
    rest.split_at(first_blank_line.unwrap_or(0))
}

fn is_fence(line: &str) -> bool {
    line.starts_with("---") && line.trim().bytes().all(|byte| byte == b'-')
}

fn looks_like_yaml(line: &str) -> bool {
    split_key(line).is_some() || line.starts_with([' ', '\t', '-', '#', ']'])
}

/// The top-level key that `line` begins with, and what follows its colon.
fn split_key(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(':')?;
    let key = key.trim_end().trim_matches(['"', '\'']);
    let is_word = key.starts_with(char::is_alphabetic)
        && key.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-');
    if is_word { Some((key, value)) } else { None }
}

/// Each top-level key, with the text from its colon to the next key.
fn fields(header: &str) -> Vec<(&str, &str)> {
    let mut fields: Vec<(&str, &str)> = Vec::new();
    let mut value_start = 0;
    let mut line_end = 0;
    for line in header.split_inclusive('\n') {
        line_end += line.len();
        if let Some((key, value)) = split_key(line) {
            value_start = line_end - value.len();
            fields.push((key, value));
        } else if let Some((_, value)) = fields.last_mut() {
            *value = &header[value_start..line_end];
        }
    }
    fields
}

/// Returns `None` for a blank title.
fn read_title(value: &str) -> Option<String> {
    let value = value.trim();
    let title = one_line(yaml_string(value).as_deref().unwrap_or(unquote(value)));
    if title.is_empty() { None } else { Some(title) }
}

/// Reads a quoted string or a block of text. Returns `None` if `value` is better taken as typed.
fn yaml_string(value: &str) -> Option<String> {
    if !value.starts_with(['"', '\'', '>', '|']) {
        return None;
    }
    let text: String = serde_saphyr::from_str(value).ok()?;
    // An unescaped "C:\new" is valid YAML, but nobody meant a line break by it.
    if value.starts_with('"') && text.contains(char::is_control) {
        return None;
    }
    Some(text)
}

fn read_files(value: &str) -> Vec<String> {
    let listed: Vec<String> = serde_saphyr::from_str(value).unwrap_or_else(|_| broken_list(value));
    listed.iter().map(|path| pattern::normalize(path)).filter(|path| !path.is_empty()).collect()
}

/// The items of a list that is not valid YAML, such as one that is indented with tabs.
fn broken_list(value: &str) -> Vec<String> {
    let value = value.trim();
    let list = value.strip_prefix('[').map_or(value, |inside| inside.trim_end_matches(']'));
    let items = list.split(['\n', ',']).map(|item| item.trim().trim_start_matches("- ").trim());
    items.map(|item| unquote(item).to_owned()).collect()
}

/// `text` without its quotes. The closing one may be missing.
fn unquote(text: &str) -> &str {
    for (opening, closing) in [('"', '"'), ('\'', '\''), ('“', '”')] {
        if let Some(inside) = text.strip_prefix(opening) {
            return inside.strip_suffix(closing).unwrap_or(inside);
        }
    }
    text
}

/// `text` as a double-quoted YAML string.
pub fn quoted(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        // YAML readers take these for line breaks or byte order marks, or refuse them.
        let is_special =
            matches!(character, '\u{2028}' | '\u{2029}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}');
        if character == '"' || character == '\\' {
            escaped.push('\\');
            escaped.push(character);
        } else if is_special || character.is_control() {
            escaped += &format!("\\u{:04X}", character as u32);
        } else {
            escaped.push(character);
        }
    }
    format!("\"{escaped}\"")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn broken_front_matter_reads_like_clean() {
        let clean =
            parse("---\ntitle: \"Fix: it\"\nfiles:\n  - \"a.ts\"\n  - b/c.ts\n---\n\nBody.\n");
        let files = vec!["a.ts".to_owned(), "b/c.ts".to_owned()];
        let title = Some("Fix: it".to_owned());
        assert_eq!(clean, Parsed { title, files, keywords: String::new(), body: "Body." });
        for text in [
            "\n--- \nTitle: Fix: it\nfiles: [a.ts, ./b/c.ts]\n...\nBody.",
            "---\ntitle: 'Fix: it'\nfiles: a.ts, b\\c.ts\n\nBody.",
            "---\ntitle: >\n  Fix:\n  it\nfiles:\n\t- a.ts\n\t- b/c.ts\n---\nBody.",
            "---\ntitle: \"Fix: it\nbad: [\n\n# a comment\nfiles:\n- a.ts\n- b/c.ts\n---\nBody.",
            "---\nfiles: [a.ts, b/c.ts\n---\n# Fix: it\n\nBody.",
        ] {
            assert_eq!(parse(text), clean, "{text}");
        }
    }

    #[test]
    fn titles_that_the_old_tool_did_not_escape_are_read_as_typed() {
        for title in [r#"Fix the "Save" button in C:\new"#, r"Use C:\temp", r"Match \d+"] {
            assert_eq!(parse(&format!("---\ntitle: \"{title}\"\n---\n")).title.unwrap(), title);
        }
    }

    #[test]
    fn a_rule_in_the_text_is_not_taken_for_the_end_of_a_header() {
        assert_eq!(parse("---\nSome prose.\n---\nMore.").body, "Some prose.\n---\nMore.");
        assert_eq!(
            parse("---\ntitle: A\n\nSome prose.\n---\nMore.").body,
            "Some prose.\n---\nMore."
        );
    }
}
