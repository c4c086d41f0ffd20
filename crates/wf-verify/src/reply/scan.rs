//! The keyword scan: the fallback for faults that are reported in prose, with no label in place.

use wf_state::Severity;

use super::label::mask_mentions;
use super::wording;

/// The severities of the faults that a line of prose reports or counts.
pub(super) fn severities(plain: &str) -> Vec<Severity> {
    let telling = pattern!(
        r"(?ix)
        \b( is | are | 's | found | find | see | has | have | introduces? | leaves? | remains? | spotted | noticed | identified | with )
          \ (still\ |also\ |only\ |just\ )?(an?|one|two|three|several|some|[1-9])\ (new\ )?[🔴🟡\s]*
          (?<a>critical(\ [\w-]+){0,2}?\ (bug|issue|flaw|problem|defect|vulnerabilit|finding|regression|error|gap|hole|race)|blocker)
        | (^|[:,(.]\s*|\band\ )(one|two|three|[1-9][0-9]?)\ [🔴🟡\s]*(?<b>critical|warning)s?(\ (issue|finding|bug|problem)|(\ (found|remains?))?\s*([,.:;)—–]|and\b|$))
        | \b(this|that|which|it)(\ is|'s)\ (an?\ )?[🔴🟡\s]*(?<c>critical\s*([.:;,!—–]|$)|(?-i:CRITICAL|WARNING))
        | \b(rate|consider|classify|flag|mark|call)\w*\ (this|it|that)\ (as\ )?(an?\ )?[🔴🟡\s]*(?<d>critical|warning)
        | \b(found|have|is|are)\ (an?|one|two|three|[1-9])\ (?<e>[🔴🟡])
        | [(\[](?<f>critical|warning)[,;)\]]"
    );
    let unreal = pattern!(
        r"(?i)\b(no|not|never|nor|none|nothing|without|if|whether|would have|fix(es|ed)|resolve[sd]|address(es|ed)|closes|prevents|lint\w*|compiler?|clippy|build|pre-?existing)\b|n't"
    );
    let masked = mask_mentions(plain);
    if wording::is_mended(&masked) || wording::looks_back(&masked) && !masked.contains("still") {
        return Vec::new();
    }
    let fields = pattern!(r#"(?i)\bseverity"?\s*[:=]\s*"?(critical|warning)"#).captures_iter(plain);
    let mut told: Vec<_> =
        fields.filter(|_| !plain.contains('`')).map(|field| severity_of(&field[1])).collect();
    for sentence in pattern!(r"(?i)[.!]\s|\b(but|however)\b").split(&masked).map(str::trim) {
        told.extend(stray_label(sentence).filter(|_| !unreal.is_match(sentence)));
        let mut from = 0;
        while let Some(found) = telling.captures_at(sentence, from) {
            let Some(word) =
                ["a", "b", "c", "d", "e", "f"].iter().find_map(|name| found.name(name))
            else {
                break;
            };
            from = word.end();
            if !unreal.is_match(&sentence[..word.start()]) {
                told.push(severity_of(word.as_str()));
            }
        }
    }
    told
}

/// A label in mid-sentence is taken for a finding, unless the sentence is about showing labels.
fn stray_label(sentence: &str) -> Option<Severity> {
    let displays = pattern!(
        r"(?i)\b(show|display|print|render|emit|log|turn|mark|label|icon|emoji|colou?r|level|threshold|alert|status|badge|debug|rule|mean|classif|format|prefix|string|enum|map|section|heading|any\b)"
    );
    let labels = pattern!(r"[🔴🟡]|\b(CRITICAL|WARNING)\b").find_iter(sentence);
    labels.map(|label| severity_of(label.as_str())).max().filter(|_| !displays.is_match(sentence))
}

fn severity_of(word: &str) -> Severity {
    if word.starts_with(['w', 'W', '🟡']) { Severity::Warning } else { Severity::Critical }
}
