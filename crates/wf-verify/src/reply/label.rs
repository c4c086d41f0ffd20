//! The severity labels, and where in a line they count: `🔴`, `CRITICAL:`, `[P1]`, `… (warning)`.

use wf_state::Severity;

use super::outline::{Line, after, mask_code};
use super::wording;

pub(super) const MARKERS: [char; 4] = ['🔴', '🟠', '🟡', '🔵'];

/// A label at the start of some text.
#[derive(Clone, Copy)]
pub(super) struct Label<'a> {
    pub severity: Severity,
    /// The text after the label.
    pub words: &'a str,
}

/// The label that `text` begins with, perhaps after a number such as "Issue 2:".
pub(super) fn leading(text: &str) -> Option<Label<'_>> {
    let numbering = pattern!(
        r"(?ix) ^\W*?( (finding|issue|problem|bug|item|new)(\ ?\#?[0-9]+[\s.:)—–-]+|\s*[:—–-]\s*)
        | (\#|[a-z])?[0-9]+[.:)\]]\s+ | (\#|[a-z])[0-9]+\s[\s—–-]* )"
    );
    if let Some(label) = at_very_start(text) {
        return Some(label);
    }
    let unnumbered = after(numbering, text);
    if unnumbered.len() == text.len() {
        return None;
    }
    at_very_start(unnumbered)
}

fn at_very_start(text: &str) -> Option<Label<'_>> {
    // Inline code is not a label, unless the label is all that it holds.
    let is_label_in_code = pattern!(r"(?i)^`\W*(critical|warning|info)\W?`").is_match(text);
    let begins_words = |c: char| c.is_alphanumeric() || c == '<' || (c == '`' && !is_label_in_code);
    let (marks, words) = text.split_at(text.find(begins_words).unwrap_or(text.len()));
    let marker = marks.chars().filter_map(marker_severity).max();
    match (marker, in_words(words)) {
        (Some(marked), Some(label)) => {
            Some(Label { severity: label.severity.max(marked), ..label })
        }
        (Some(severity), None) => Some(Label { severity, words: words.trim() }),
        (None, label) => label,
    }
}

fn marker_severity(marker: char) -> Option<Severity> {
    match marker {
        '🔴' => Some(Severity::Critical),
        '🟠' | '🟡' => Some(Severity::Warning),
        '🔵' => Some(Severity::Info),
        _ => None,
    }
}

/// A label that is spelled out. Something must set it apart from a sentence that merely begins
/// with the same word, as "Critical CSS is inlined" does.
fn in_words(text: &str) -> Option<Label<'_>> {
    let label = pattern!(
        r"(?ix) ^(?<field>severity\W+)? (new\ |remaining\ )?
        (?<name>
            (?<critical> criticals? | blockers? | blocking | high | p[01] | must[\ -]fix | kritisch\w*
              | cr[ií]ti(c[oa]s?|ques?) | критич\w+ | (심각|치명적)\w* | (重大|致命的?|严重|嚴重)[な的]?(問題|问题)? )
          | (?<warning> warnings? | warn | major | medium | moderate | important | p2 | should[\ -]fix
              | warnung(en)? | advertencias? | avisos? | avertissements? | предупреждени\w | 경고 | 警告 )
          | informational | info | minor | low | p3 | nits? | nitpicks? | hinweise? | 정보 | 참고 | 情報 | 信息
        )\b
        ([\ -]( issues? | findings? | problems? | bugs? | concerns? | defects? | items? | notes? | errors?
          | severity | priority | level | found | identified | before\ merg(e|ing)
          | 문제 | 이슈 | 사항 | probleme | fehler )\b)*
        (\ ?\#?[0-9]+\s*(?<numbered>[:.)—–-]|$))?
        [\s🔴🟠🟡🔵]* (\((?<aside>[^)]*)\))?
        (?<stop> \s*([:\])】`|=—–→]|-+\s|\.(\s|$)|$) )?"
    );
    let found = label.captures(text)?;
    let whole = &found[0];
    let words = text[whole.len()..].trim_start_matches([' ', ':', '—', '–', ']', ')']).trim_end();

    let is_punctuated = ["stop", "numbered", "field"].iter().any(|part| found.name(part).is_some());
    let is_unmistakable = pattern!(r"^(CRITICAL|WARNING|INFO|(?i:must))").is_match(&found["name"]);
    let is_placed = pattern!(r"(?i)^(critical|warning|info)").is_match(&found["name"])
        && pattern!(r"^(in|at) (`?[\w/.-]+\.\w+|[^:.]{1,60}:)").is_match(words);
    let is_remark = whole.to_lowercase().starts_with("important note");
    if is_remark || !(is_punctuated || is_unmistakable || is_placed) {
        return None;
    }

    let mut severity = if found.name("critical").is_some() {
        Severity::Critical
    } else if found.name("warning").is_some() {
        Severity::Warning
    } else {
        Severity::Info
    };
    for marked in whole.chars().filter_map(marker_severity) {
        severity = severity.max(marked);
    }
    let Some(aside) = found.name("aside") else { return Some(Label { severity, words }) };
    let aside_words = aside.as_str().trim_matches(MARKERS);
    if words.is_empty() {
        return Some(Label { severity, words: aside_words });
    }
    // "Critical (0)" and "Critical (must fix)" are labels as a whole. Other words in the brackets
    // may describe a fault, so they stay.
    if wording::count(aside_words).is_some() || wording::is_definition(aside_words) {
        return Some(Label { severity, words });
    }
    Some(Label { severity, words: text[aside.start()..].trim_end() })
}

/// Cuts `text` before each label that is set apart from the words before it.
pub(super) fn split_before_labels(text: &str) -> Vec<&str> {
    // Each alternative has one group, which begins where its label does.
    let inner_label = pattern!(
        r"(?x)
          [.;,:|·/!。(\[—–→-]\s* ([🔴🟠🟡🔵])                                   # Tests: 🟡 none run
        | \s ([🔴🟠🟡🔵]\s*(?:[0-9]|(?:CRITICAL|WARNING|INFO)\s*:))             # and 🔴 CRITICAL: it leaks
        | [^0-9\s]\s+ ([🔴🟠🟡🔵])\s*$                                         # It leaks 🔴
        | \s ((?:CRITICAL|WARNING)\s*:)                                       # and CRITICAL: it leaks
        | ^(?:`x+`|[\w/.-]+\.\w+(?::[0-9-]+)*):?\s+                           # a.rs:3: warning: it leaks
          ([🔴🟠🟡🔵]|CRITICAL|WARNING|(?i:critical|warning):)
        | (?:[.;,:|·!。—–→]\s*|\s-\s)                                          # Fine. Warnings: none
          ((?:CRITICAL|WARNING|INFO|Critical|Warnings?|Info|Blocker|Must[\ -][Ff]ix|MUST[\ -]FIX|P[0-3])
            \s*(?::|[—–-]\s|\([0-9]+\)))
        | (?:[.:—–→]\s*|\s-\s) ((?:CRITICAL|WARNING|INFO|Critical|Warning|Info)\.?$)    # It leaks - Critical
        | [\s\]):] ((?i)\[(?:severity:\s*)?                                   # a.rs [important] it leaks
          (?:critical|warning|info|p[0-3]|important|blocker|blocking|high|major|medium|(?:must|should)[\ -]fix)\])
        | \s ((?i)\((?:severity:\s*)?                                         # It leaks (critical)
          (?:critical|warning|info|p[0-3]|important|blocker|blocking|must[\ -]fix)\)\s*(?:[:.—–-]|$))
        | [.;,|—–]\s* ((?i)severity\s*:)                                      # It leaks. Severity: high
        "
    );
    let masked = mask_code(text);
    let mut pieces = Vec::new();
    let mut start = 0;
    for found in inner_label.captures_iter(&masked) {
        let Some(label) = found.iter().skip(1).flatten().next() else { continue };
        let before = &text[start..label.start()];
        if before.contains(|c: char| c.is_alphanumeric() || MARKERS.contains(&c)) {
            pieces.push(before.trim_end_matches([' ', ',', ';', '|', '·', '/', '(', '[']));
            start = label.start();
        }
    }
    pieces.push(&text[start..]);
    pieces
}

/// The highest blocking label in the middle of a sentence, as in "however 🔴 the total is wrong".
pub(super) fn in_passing(text: &str) -> Option<Severity> {
    let label = pattern!(
        r#"(?ix) (?<critical> 🔴 | \B[(\[](critical[,;)\]]|p[01][)\]]) | \bseverity"?\s*[:=]\s*"?critical )
        | [🟠🟡] | \B[(\[](warning[,;)\]]|(p2|important)[)\]]) | \bseverity"?\s*[:=]\s*"?warning"#
    );
    let masked = mask_code(text);
    let mut highest = None;
    for found in label.captures_iter(&masked) {
        if found.name("critical").is_some() {
            return Some(Severity::Critical);
        }
        highest = Some(Severity::Warning);
    }
    highest
}

/// `text` with ordinary words in place of labels that are only spoken of: listed together, denied,
/// explained, or used as the name of a log level.
pub(super) fn without_mentions(text: &str) -> String {
    const LABEL: &str =
        r"(?:[🔴🟡🔵]\s*(?i:critical|warning|info)\b|[🔴🟡🔵]|\b(?:CRITICAL|WARNING|INFO)\b)";
    let mention = pattern!(&format!(
        r"(?x) (?<key> (?:[🔴🟡🔵]\s*=\s*(?i:critical|warning|info)[\s,;.|)]*){{2,}}$ )
        | (?i:\b(?:no|not|nothing|any|zero|0)\ (?:new\ |remaining\ |further\ )?) {LABEL}
          (?: (?:\s*(?:/|or|nor)\s*{LABEL})+ | [\ -](?:issue|finding|problem|level|found) | \s*(?:[.,;)]|$) )
        | {LABEL} (?: :?(?:\s*(?:,|/|or|and))+\s*{LABEL} )+
        | {LABEL} \s*(?:→|[-=]>|means)\s*(?:FAIL|PASS)\b
        | \b(?:CRITICAL|WARNING)[\ -](?:log\ lines|logs|messages|alerts|level)\b"
    ));
    let has_words_after_colon = pattern!(r"^\s*:\s*[\w`]");
    let defuse = |found: &regex::Captures<'_>| {
        let whole = found.get_match();
        if found.name("key").is_some() {
            return String::new();
        }
        let begins_line = !text[..whole.start()].contains(char::is_alphanumeric);
        let is_in_use = has_words_after_colon.is_match(&text[whole.end()..])
            || (begins_line && whole.as_str().starts_with(MARKERS));
        if is_in_use {
            return whole.as_str().to_owned();
        }
        whole.as_str().replace(MARKERS, "").to_lowercase()
    };
    mention.replace_all(text, defuse).into_owned()
}

/// Whether the line at `at` carries on a sentence, so that its first word is not a label.
pub(super) fn is_wrapped(lines: &[Line<'_>], at: usize) -> bool {
    let line = &lines[at];
    if !line.continues_paragraph() {
        return false;
    }
    let above = &lines[at - 1].plain;
    // No sentence ends in one of these words.
    if pattern!(r" (an?|the|no|not|any|n?or|and|of|than)$").is_match(above) {
        return pattern!(r"^([a-z]+[.,;:)]?|[A-Z]+[.,;)])( |$)").is_match(line.content);
    }
    let is_unfinished = above.contains(' ') && !above.ends_with(['.', '!', '?', ':']);
    is_unfinished
        && pattern!(r"^([a-z]+( [a-z]+)?(\)|\. |\.$)|must fix [a-z])").is_match(line.content)
}
