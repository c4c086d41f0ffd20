//! Shell wildcards within one name.
//!
//! Patterns come from the command and are used once. `globset` compiles each into a regular
//! expression, which takes about 0.1 ms, and a decision can need several. `wildmatch` compiles
//! nothing.

use wildmatch::WildMatch;

/// A pattern with `*`, `?` and bracket expressions.
pub struct Wildcard(WildMatch);

impl Wildcard {
    /// A bracket expression counts as any one character, which errs towards a match.
    pub fn new(pattern: &str) -> Self {
        let mut simplified = String::new();
        let mut rest = pattern;
        while let Some((before, after)) = rest.split_once('[') {
            simplified.push_str(before);
            simplified.push('?');
            rest = match after.split_once(']') {
                Some((_, after_brackets)) => after_brackets,
                None => after,
            };
        }
        simplified.push_str(rest);
        Self(WildMatch::new(&simplified))
    }

    pub fn matches(&self, name: &str) -> bool {
        self.0.matches(name)
    }
}

/// Whether `text` holds a wildcard.
pub fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

/// Whether `pattern`, which need not hold a wildcard, matches the whole of `name`.
pub fn matches(pattern: &str, name: &str) -> bool {
    if is_pattern(pattern) { Wildcard::new(pattern).matches(name) } else { pattern == name }
}
