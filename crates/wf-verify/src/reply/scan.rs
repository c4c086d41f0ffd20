//! Looks for faults that are reported in prose, with no label.
//!
//! This is a guess about English, so it is only ever used to add a finding.

use wf_state::Severity;

use super::label;
use super::outline::mask_quotations;

/// The highest severity of the faults that some prose reports or counts.
pub(super) fn severity(text: &str) -> Option<Severity> {
    if !pattern!(r"(?i)critical|warning|blocker").is_match(text) {
        return None;
    }
    let text = label::without_mentions(&mask_quotations(text));
    let sentences = pattern!(r"(?i)[.!]\s|\b(but|however)\b").split(&text);
    sentences.filter_map(|sentence| in_sentence(sentence.trim())).max()
}

fn in_sentence(sentence: &str) -> Option<Severity> {
    // Each alternative has one group, which begins with the severity.
    let report = pattern!(
        r"(?ix)
          \b(?:is|are|'s|found|find|see|has|have|introduces?|leaves?|remains?|spotted|noticed|identified|with)
          \ (?:still\ |also\ |only\ |just\ )?(?:an?|one|two|three|several|some|[1-9])\ (?:new\ )?
          (blocker|critical(?:\ [\w-]+){0,2}?\ (?:bug|issue|flaw|problem|defect|vulnerabilit|finding|regression|error|gap|hole|race))
        | (?:^|[:,(.]\s*|\band\ )(?:one|two|three|[1-9][0-9]?)\ (critical|warning)s?
          (?:\ (?:issue|finding|bug|problem)|(?:\ (?:found|remains?))?\s*(?:[,.:;)—–]|and\b|$))
        | \b(?:this|that|which|it)(?:\ is|'s)\ (?:an?\ )?(critical\s*(?:[.:;,!—–]|$)|(?-i:CRITICAL|WARNING))
        | \b(?:rate|consider|classify|flag|mark|call)\w*\ (?:this|it|that)\ (?:as\ )?(?:an?\ )?(critical|warning)"
    );
    let not_a_report = pattern!(
        r"(?ix) n't | \b( no | not | never | nor | none | nothing | without | if | whether | would\ have
        | fix(es|ed) | resolve[sd] | address(es|ed) | closes | prevents | lint\w* | compiler? | clippy | build
        | pre-?existing )\b"
    );
    let about_display = pattern!(
        r"(?ix) \b( show | display | print | render | emit | log | turn | mark | label | icon | colou?r | level
        | threshold | alert | status | badge | debug | rule | mean | classif | format | prefix | string | enum
        | map | section | heading | any\b )"
    );
    let earlier_round = pattern!(
        r"(?i)\b(previous(ly)?|earlier|prior|(last|first) (round|review|time)|round [0-9])\b"
    );
    if earlier_round.is_match(sentence) && !sentence.contains("still") {
        return None;
    }

    let mut reported = Vec::new();
    if !not_a_report.is_match(sentence) && !about_display.is_match(sentence) {
        for capitals in pattern!(r"\b(CRITICAL|WARNING)\b").find_iter(sentence) {
            reported.push(severity_of(capitals.as_str()));
        }
    }
    // Reports may share a comma, so each search starts where the last severity ended.
    let mut from = 0;
    while let Some(found) = report.captures_at(sentence, from)
        && let Some(word) = found.iter().skip(1).flatten().next()
    {
        if !not_a_report.is_match(&sentence[..word.start()]) {
            reported.push(severity_of(word.as_str()));
        }
        from = word.end();
    }
    reported.into_iter().max()
}

fn severity_of(word: &str) -> Severity {
    if word.starts_with(['w', 'W']) { Severity::Warning } else { Severity::Critical }
}
