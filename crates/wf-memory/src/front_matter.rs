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
    let (header, body) = split(text.trim_start());
    let mut parsed = Parsed { body: body.trim(), ..Parsed::default() };
    for (key, value) in fields(header) {
        match key.to_lowercase().as_str() {
            "title" => parsed.title = Some(title(value)).filter(|title| !title.is_empty()),
            "files" => parsed.files = files(value),
            key if KEYWORD_KEYS.contains(&key) => parsed.keywords += value,
            _ => {}
        }
    }
    let (first, rest) = parsed.body.split_once('\n').unwrap_or((parsed.body, ""));
    if let Some(heading) = first.strip_prefix("# ").map(one_line)
        && *parsed.title.get_or_insert_with(|| heading.clone()) == heading
    {
        parsed.body = rest.trim();
    }
    parsed
}

/// The header and the body. A header that is never closed ends where its keys do.
fn split(text: &str) -> (&str, &str) {
    let is_fence = |line: &str| line.starts_with("---") && line.trim().bytes().all(|b| b == b'-');
    let Some((_, rest)) = text.split_once('\n').filter(|(first, _)| is_fence(first)) else {
        return ("", text);
    };
    let mut at = 0;
    let mut first_gap = None;
    for line in rest.split_inclusive('\n') {
        if is_fence(line) || line.trim_end() == "..." {
            return (&rest[..at], &rest[at + line.len()..]);
        }
        let is_yaml = key_of(line).is_some() || line.starts_with([' ', '\t', '-', '#', ']']);
        if line.trim().is_empty() {
            first_gap = first_gap.or((at > 0).then_some(at));
        } else if !is_yaml && (at == 0 || first_gap.is_some()) {
            return rest.split_at(first_gap.unwrap_or(0));
        }
        at += line.len();
    }
    rest.split_at(first_gap.unwrap_or(0))
}

fn key_of(line: &str) -> Option<&str> {
    let key = line.split_once(':')?.0.trim_end().trim_matches(['"', '\'']);
    let is_word = key.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-');
    (is_word && key.starts_with(char::is_alphabetic)).then_some(key)
}

/// Each top-level key, with the text from its colon to the next key.
fn fields(header: &str) -> Vec<(&str, &str)> {
    let mut fields: Vec<(&str, &str)> = Vec::new();
    let (mut start, mut end) = (0, 0);
    for line in header.split_inclusive('\n') {
        if let (Some(key), Some(colon)) = (key_of(line), line.find(':')) {
            start = end + colon + 1;
            fields.push((key, ""));
        }
        end += line.len();
        if let Some((_, value)) = fields.last_mut() {
            *value = &header[start..end];
        }
    }
    fields
}

fn title(value: &str) -> String {
    let value = value.trim();
    let is_marked = value.starts_with(['"', '\'', '>', '|']);
    let read = is_marked.then(|| serde_saphyr::from_str::<String>(value).ok()).flatten();
    // An unescaped "C:\new" is valid YAML, but nobody meant a line break by it.
    let read = read.filter(|title| !value.starts_with('"') || !title.contains(char::is_control));
    one_line(read.as_deref().unwrap_or_else(|| unquote(value)))
}

fn files(value: &str) -> Vec<String> {
    let listed: Vec<String> = serde_saphyr::from_str(value).unwrap_or_else(|_| {
        let value = value.trim();
        let items = value.strip_prefix('[').map_or(value, |inner| inner.trim_end_matches(']'));
        let item = |item: &str| unquote(item.trim().trim_start_matches("- ").trim()).to_owned();
        items.split(['\n', ',']).map(item).collect()
    });
    listed.iter().map(|path| pattern::normalize(path)).filter(|path| !path.is_empty()).collect()
}

fn unquote(text: &str) -> &str {
    let inside = |(open, close)| {
        let rest: &str = text.strip_prefix::<char>(open)?;
        Some(rest.strip_suffix::<char>(close).unwrap_or(rest))
    };
    [('"', '"'), ('\'', '\''), ('“', '”')].into_iter().find_map(inside).unwrap_or(text)
}

/// `text` as a double-quoted YAML string.
pub fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        let is_special =
            matches!(character, '\u{2028}' | '\u{2029}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}');
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            _ if is_special || character.is_control() => {
                quoted += &format!("\\u{:04X}", character as u32);
            }
            _ => quoted.push(character),
        }
    }
    quoted + "\""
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
