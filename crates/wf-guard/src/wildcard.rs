//! Shell wildcards within one name.
//!
//! Patterns come from the command and are used once. `globset` compiles each into a regular
//! expression, which takes about 0.1 ms, and a decision can need several. `wildmatch` compiles
//! nothing.

use wildmatch::WildMatch;

/// Whether `text` holds a wildcard.
pub fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

/// Whether `pattern`, which need not hold a wildcard, matches the whole of `name`. A bracket
/// expression counts as any one character, which errs towards a match.
pub fn matches(pattern: &str, name: &str) -> bool {
    if !is_pattern(pattern) {
        return pattern == name;
    }
    let mut simplified = String::new();
    let mut rest = pattern;
    while let Some((before, after)) = rest.split_once('[') {
        simplified.extend([before, "?"]);
        rest = after.split_once(']').map_or(after, |(_members, after)| after);
    }
    WildMatch::new(&(simplified + rest)).matches(name)
}
