//! Takes the reviewer's own label out of a finding, since wf prints the severity before the text.

use super::markdown;

/// `text` without the words CRITICAL, WARNING and INFO and their markers, where they are labels.
pub(crate) fn without_labels(text: &str) -> String {
    const NAME: &str = r"(?i:critical|warning|info)";
    const MARKER: &str = r"[🔴🟠🟡🔵⚠ℹ]\u{FE0F}?";
    const STOP: &str = r"([:：—–]|-+\s)";
    let label = pattern!(&format!(
        r"(?x) \** ( [\[(] ({MARKER}\s*)? {NAME} [\])]                            # [CRITICAL]
        | ( ^[\s*\#-]* | {MARKER}[\s*]* | (?i:severity)[*\s]*:[*\s]* ) {NAME}     # 🔴 Critical:
          (\ \#?[0-9]+)? \**\s* ({STOP}|\||$)
        | ( ^\** | {MARKER}[\s*]* ) (CRITICAL|WARNING|INFO)\b                     # 🔴 CRITICAL it leaks
        | \b(CRITICAL|WARNING|INFO) \**\s* ({STOP}|\||$) | {MARKER}               # It leaks - CRITICAL
        ) (\*+\B)? (\s*{STOP})? (\*+\B)? \s*"
    ));
    let masked = markdown::masked(text);
    let mut kept = text.to_owned();
    for line in markdown::lines(text).iter().rev().filter(|line| line.kind != markdown::Kind::Code)
    {
        let Some(found) = label.find(&masked[line.span.clone()]) else { continue };
        let (before, rest) = text[line.span.clone()].split_at(found.start());
        // Bold type that began or ended inside the label must still do so.
        let bold = if found.as_str().matches("**").count() % 2 == 1 { "**" } else { "" };
        let words = format!("{before}{bold}{}", &rest[found.len()..]);
        match words.trim_end_matches([' ', '-', '—', '–']) {
            words if words.contains(char::is_alphanumeric) => {
                kept.replace_range(line.span.clone(), words)
            }
            _ => kept
                .replace_range(text[..line.span.start].rfind('\n').unwrap_or(0)..line.span.end, ""),
        }
    }
    if kept.trim().is_empty() { "The reviewer gave no details." } else { kept.trim() }.to_owned()
}
