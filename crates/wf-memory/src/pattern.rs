//! Rule patterns, which are matched by turning them into regular expressions.
//!
//! They are not given to `globset`, because that would change what people's rules mean. Its `?`
//! stands for one byte, and so for no Korean or accented letter. It also reads `[id]` as a set of
//! letters and `**.ts` as `*.ts`, and refuses an unclosed brace. Here every text is a valid pattern.

use std::cell::RefCell;
use std::collections::HashMap;

use regex::Regex;

/// Braces that are nested deeper than this are literal.
const MAX_BRACE_DEPTH: usize = 8;

/// Each wildcard with its regular expression. The first one that fits is taken.
const WILDCARDS: [(&str, &str); 4] =
    [("**/", ANY_FOLDERS), ("**", ".*"), ("*", "[^/]*"), ("?", "[^/]")];
const ANY_FOLDERS: &str = "(?:.*/)?";

thread_local! {
    /// A pattern is tried on many paths, and compiling it takes far longer than matching it.
    /// The value is `None` for a pattern that is too large to compile.
    static COMPILED: RefCell<HashMap<String, Option<Regex>>> = RefCell::default();
}

/// `path` as it is compared: from the root, with forward slashes.
pub fn normalize(path: &str) -> String {
    let path = path.trim().replace('\\', "/");
    let path = path.trim_start_matches("./").trim_start_matches('/');
    if path == "." { String::new() } else { path.to_owned() }
}

/// Whether the rule pattern `pattern` covers `path`. Both are [normalized](normalize).
pub fn matches(pattern: &str, path: &str) -> bool {
    if pattern.is_empty() {
        return true;
    }
    if !has_literal_ends(pattern, path) {
        return false;
    }
    COMPILED.with_borrow_mut(|compiled| {
        let regex = compiled
            .entry(pattern.to_owned())
            .or_insert_with(|| Regex::new(&to_regex(pattern)).ok());
        regex.as_ref().is_some_and(|regex| regex.is_match(path))
    })
}

/// Whether `path` has the text before the pattern's first wildcard and the text after its last.
/// Most rules fail this quick test, and then need not be compiled.
fn has_literal_ends(pattern: &str, path: &str) -> bool {
    let start = pattern.split(['*', '?', '{']).next().unwrap_or_default();
    let end = pattern.rsplit(['*', '?', '}']).next().unwrap_or_default();
    // A slash there may belong to `**/`, which can stand for nothing.
    path.starts_with(start) && path.contains(end.trim_start_matches('/'))
}

fn to_regex(pattern: &str) -> String {
    // `*.sql` means that ending at any depth.
    let before = if pattern.starts_with("*.") { ANY_FOLDERS } else { "" };
    let after = if pattern.ends_with('/') {
        ".*"
    } else if pattern.contains('*') {
        ""
    } else {
        // Without a star, the pattern may name a file or a folder.
        "(?:/.*)?"
    };
    format!("(?s)^{before}{}{after}$", translate(pattern, 0))
}

/// The regular expression for a part of a pattern that is inside `depth` pairs of braces.
fn translate(pattern: &str, depth: usize) -> String {
    let mut regex = String::new();
    let mut rest = pattern;
    while let Some(first) = rest.chars().next() {
        if let Some((wildcard, meaning)) =
            WILDCARDS.iter().find(|(wildcard, _)| rest.starts_with(wildcard))
        {
            regex += meaning;
            rest = &rest[wildcard.len()..];
        } else if depth < MAX_BRACE_DEPTH
            && let Some(braces) = Braces::at_start_of(rest)
        {
            // A folder may really be called "{a,b}", so the braces as written are one more choice.
            let mut choices = vec![translate(braces.text, MAX_BRACE_DEPTH)];
            for choice in braces.choices {
                choices.push(translate(choice, depth + 1));
            }
            regex += &format!("(?:{})", choices.join("|"));
            rest = &rest[braces.text.len()..];
        } else {
            let (literal, after) = rest.split_at(first.len_utf8());
            regex += &regex::escape(literal);
            rest = after;
        }
    }
    regex
}

/// A group such as `{a,b}`, which has at least two choices.
struct Braces<'a> {
    /// The whole group, with its braces.
    text: &'a str,
    choices: Vec<&'a str>,
}

impl<'a> Braces<'a> {
    fn at_start_of(pattern: &'a str) -> Option<Self> {
        if !pattern.starts_with('{') {
            return None;
        }
        let mut choices = Vec::new();
        let mut choice_start = 1;
        let mut depth = 0;
        for (offset, character) in pattern.char_indices() {
            match character {
                '{' => depth += 1,
                '}' if depth > 1 => depth -= 1,
                ',' if depth == 1 => {
                    choices.push(pattern[choice_start..offset].trim());
                    choice_start = offset + 1;
                }
                '}' if choices.is_empty() => return None,
                '}' => {
                    choices.push(pattern[choice_start..offset].trim());
                    return Some(Self { text: &pattern[..=offset], choices });
                }
                _ => {}
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_cover_what_people_expect() {
        let table: &[(&str, &[&str], &[&str])] = &[
            (
                "scripts/",
                &["scripts/a.sh", "scripts/x/y", "scripts/"],
                &["a/scripts/b", "scripts2/a"],
            ),
            ("*.sql", &["a.sql", "db/x/a.sql"], &["a.sqlite", "sql"]),
            ("src/*.ts", &["src/a.ts"], &["src/x/a.ts", "lib/src/a.ts"]),
            ("src/*", &["src/a"], &["src/a/b"]),
            ("src/**.ts", &["src/a.ts", "src/x/a.ts"], &["src/a.tsx"]),
            ("a/**/b", &["a/b", "a/x/b", "a/x/y/b"], &["a/xb", "a/b/c"]),
            ("**/*.test.ts", &["a.test.ts", "x/a.test.ts"], &["a.ts"]),
            ("*.{ts, tsx}", &["a.ts", "x/a.tsx"], &["a.js"]),
            ("{src,lib/{a,b}}/**", &["src/x", "lib/b/x"], &["lib/c/x"]),
            ("app/[id]/*.tsx", &["app/[id]/page.tsx"], &["app/i/page.tsx"]),
            ("{{name}}/{a,b}/{", &["{{name}}/{a,b}/{", "{{name}}/a/{"], &["name/a/{"]),
            ("packages/*/src/", &["packages/a/src/x/y.ts"], &["packages/a/b/src/y.ts"]),
            ("src/api", &["src/api", "src/api/a.ts"], &["src/apis/a.ts"]),
            (".\\문서\\v?.md", &["문서/v1.md"], &["문서/v10.md"]),
            ("문서/?.md", &["문서/한.md", "문서/é.md"], &["문서/한글.md", "문서//.md"]),
            ("a/**/", &["a/", "a/x/y"], &["ab/x"]),
            ("c++/(a|b)$", &["c++/(a|b)$"], &["cc/a"]),
            ("./", &["anything/at/all"], &[]),
        ];
        for (pattern, covered, others) in table {
            for path in covered.iter().chain(*others) {
                let expected = covered.contains(path);
                assert_eq!(matches(&normalize(pattern), path), expected, "{pattern} on {path}");
            }
        }
    }

    #[test]
    fn a_pattern_with_very_many_readings_is_answered() {
        let pattern = "{a,*}".repeat(60) + &"*a".repeat(40) + "b";
        assert!(!matches(&pattern, &"a".repeat(200)));
        assert!(!matches(&("{a,".repeat(5000) + &"}".repeat(5000)), "b"));
    }
}
