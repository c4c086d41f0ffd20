//! Rule patterns.
//!
//! Glob libraries read `[id]` as a set of letters and `**.ts` as `*.ts`, which would change what
//! people's existing rules mean. Here every text is a valid pattern.

/// Braces nested deeper than this are literal.
const MAX_DEPTH: usize = 8;

/// `path` as it is compared: from the root, with forward slashes.
pub fn normalize(path: &str) -> String {
    let path = path.trim().replace('\\', "/");
    let path = path.trim_start_matches("./").trim_start_matches('/');
    if path == "." { String::new() } else { path.to_owned() }
}

/// Whether the rule pattern `pattern` covers `path`. Both are [normalized](normalize).
pub fn matches(pattern: &str, path: &str) -> bool {
    let literal = pattern.find(['*', '?', '{']).unwrap_or(pattern.len());
    if !path.starts_with(&pattern[..literal]) {
        return false;
    }
    let path: Vec<char> = path.chars().collect();
    let mut start = vec![false; path.len() + 1];
    start[0] = true;
    if pattern.starts_with("*.") {
        start = advance("**/", &path, start, 0);
    }
    let reached = advance(pattern, &path, start, 0);
    let is_prefix = pattern.is_empty() || pattern.ends_with('/');
    let names_folder = |at: usize| !pattern.contains('*') && path[at] == '/';
    (0..=path.len()).any(|at| reached[at] && (at == path.len() || is_prefix || names_folder(at)))
}

/// From the positions in `path` that are `reached`, those reached after `pattern`.
/// Following all positions at once takes no backtracking.
fn advance(mut pattern: &str, path: &[char], mut reached: Vec<bool>, depth: usize) -> Vec<bool> {
    while let Some(first) = pattern.chars().next().filter(|_| reached.contains(&true)) {
        let mut used = first.len_utf8();
        if pattern.starts_with("**") {
            let whole_folders = pattern.starts_with("**/");
            used = if whole_folders { 3 } else { 2 };
            let earliest = reached.iter().position(|&here| here).unwrap_or(path.len());
            (earliest..path.len())
                .for_each(|at| reached[at + 1] |= !whole_folders || path[at] == '/');
        } else if first == '*' {
            (0..path.len()).for_each(|at| reached[at + 1] |= reached[at] && path[at] != '/');
        } else if let Some((choices, length)) = braces(pattern).filter(|_| depth < MAX_DEPTH) {
            used = length;
            let before = reached.clone();
            // A folder may really be called "{a,b}".
            let literal = &pattern[..length];
            reached = advance(literal, path, reached, MAX_DEPTH);
            for choice in choices {
                let after = advance(choice, path, before.clone(), depth + 1);
                reached.iter_mut().zip(after).for_each(|(either, this)| *either |= this);
            }
        } else {
            for at in (0..path.len()).rev() {
                let fits = path[at] == first || (first == '?' && path[at] != '/');
                reached[at + 1] = reached[at] && fits;
            }
            reached[0] = false;
        }
        pattern = &pattern[used..];
    }
    reached
}

/// The choices of the `{a,b}` that `pattern` begins with, and its length.
fn braces(pattern: &str) -> Option<(Vec<&str>, usize)> {
    let inner = pattern.strip_prefix('{')?;
    let (mut choices, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, character) in inner.char_indices() {
        match character {
            '{' => depth += 1,
            '}' if depth > 0 => depth -= 1,
            ',' | '}' if depth == 0 => {
                choices.push(inner[start..at].trim());
                start = at + 1;
                if character == '}' {
                    return (choices.len() > 1).then_some((choices, at + 2));
                }
            }
            _ => {}
        }
    }
    None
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
