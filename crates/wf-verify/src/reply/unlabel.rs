//! Takes the reviewer's own label out of a finding, since wf prints the severity before the text.

use super::claim;
use super::outline::{mask_code, outline};

/// `text` without the words CRITICAL, WARNING and INFO and their markers, where they are labels.
pub(crate) fn without_labels(text: &str) -> String {
    let lines = outline(text);
    let mut kept = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        // A later line has a label of its own if it repeats the finding, or is its severity field.
        if !line.is_prose() || (at > 0 && claim::in_line(&lines, at).is_empty()) {
            kept.push(line.raw.to_owned());
            continue;
        }
        let words = without_first_label(line.raw);
        if words.contains(char::is_alphanumeric) {
            kept.push(words);
        }
    }
    let words = kept.join("\n").trim().to_owned();
    if words.is_empty() { "The reviewer gave no details.".to_owned() } else { words }
}

fn without_first_label(line: &str) -> String {
    const NAME: &str = r"(?i:critical|warning|info)";
    const MARKER: &str = r"[🔴🟠🟡🔵⚠ℹ]\u{FE0F}?";
    const STOP: &str = r"(?:[:：—–]|-+\s)";
    let label = pattern!(&format!(
        r"(?x) \** (?:
            [\[(] (?:{MARKER}\s*)? {NAME} [\])]                                   # [CRITICAL]
          | (?: ^[\s*\#-]* | {MARKER}[\s*]* | (?i:severity)[*\s]*:[*\s]* ) {NAME}  # 🔴 Critical:
            (?:\ \#?[0-9]+)? \**\s* (?:{STOP}|\||$)
          | (?: ^\** | {MARKER}[\s*]* ) (?:CRITICAL|WARNING|INFO)\b               # 🔴 CRITICAL it leaks
          | \b(?:CRITICAL|WARNING|INFO) \**\s* (?:{STOP}|\||$)                    # It leaks - CRITICAL
          | {MARKER}
        ) (?:\*+\B)? (?:\s*{STOP})? (?:\*+\B)? \s*"
    ));
    let masked = mask_code(line);
    let Some(found) = label.find(&masked) else { return line.to_owned() };
    let before = &line[..found.start()];
    let after = &line[found.end()..];
    if after.is_empty() && !before.contains("**") {
        return before.trim_end_matches([' ', '-', '—', '–']).to_owned();
    }
    // Bold type that began or ended inside the label must still do so.
    let bold = if found.as_str().matches("**").count() % 2 == 1 { "**" } else { "" };
    format!("{before}{bold}{after}").trim_end().to_owned()
}
