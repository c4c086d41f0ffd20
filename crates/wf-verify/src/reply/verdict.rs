//! Finds the verdict that a reviewer gave, among those that it only quoted or considered.

use wf_state::Verdict;

use super::outline::{Line, mask_quotations, next_filled, previous};

/// The reply's verdict. A FAIL anywhere outweighs every PASS.
pub(super) fn of(lines: &[Line<'_>]) -> Option<Verdict> {
    let mut given = Vec::new();
    for at in 0..lines.len() {
        if let Some(verdict) = given_at(lines, at) {
            given.push((at, verdict));
        }
    }
    let (last, _) = *given.last()?;
    for (at, verdict) in given {
        if verdict == Verdict::Fail && (at == last || !is_second_of_both(lines, at)) {
            return Some(Verdict::Fail);
        }
    }
    if lines[last + 1..].iter().any(is_retraction) {
        return Some(Verdict::Fail);
    }
    Some(Verdict::Pass)
}

fn is_retraction(line: &Line<'_>) -> bool {
    let retraction =
        pattern!(r"\b(to|is|be|a) FAIL\b|(?i:\bverdict\b.*\bfail|\b(retract|take that back)\b)");
    line.is_prose() && retraction.is_match(&line.plain)
}

/// Whether the line is a FAIL directly under a PASS, as when the instructions are repeated.
fn is_second_of_both(lines: &[Line<'_>], at: usize) -> bool {
    let stated = |line: &Line<'_>| after_keyword(&line.plain).and_then(leading_verdict);
    let above = lines[..at].iter().rfind(|line| !matches!(&*line.plain, "" | "or" | "OR"));
    stated(&lines[at]) == Some(Verdict::Fail) && above.and_then(stated) == Some(Verdict::Pass)
}

/// Whether the line is the verdict or its heading, and so belongs to no finding.
pub(super) fn is_verdict_line(line: &Line<'_>) -> bool {
    after_keyword(&line.plain)
        .is_some_and(|rest| rest.is_empty() || leading_verdict(rest).is_some())
}

/// Whether what follows `line` is someone else's words, or an example.
pub(super) fn introduces_quote(line: &str) -> bool {
    let quoting = pattern!(
        r"(?ix) \b( (end|finish|conclude|close|respond|reply|answer)\w*\b.*\bwith | format | example
        | template | said | says | wrote | reads | contains? | prints? | printed | outputs? | expects?
        | instruct\w+ | told | asks? | asked | previous | earlier | fixture | comment | would )\b"
    );
    line.trim_end_matches(['*', ' ']).ends_with(':') && quoting.is_match(line)
}

/// The verdict on a line. A PASS that is quoted does not count, while a FAIL always does.
fn given_at(lines: &[Line<'_>], at: usize) -> Option<Verdict> {
    let line = &lines[at];
    if !line.is_prose() {
        return None;
    }
    let above = previous(lines, at);
    let verdict = if let Some(rest) = after_keyword(&line.plain) {
        leading_verdict(rest)?
    } else if above.is_some_and(|above| after_keyword(&above.plain) == Some("")) {
        leading_verdict(&line.plain)?
    } else {
        closing_verdict(&line.plain)?
    };
    let is_quotation = above.is_some_and(|above| introduces_quote(&above.plain))
        || (line.is_quoted && next_filled(lines, at).is_some())
        || line.content.starts_with(['+', '"', '/', '~']);
    if verdict == Verdict::Pass && is_quotation {
        return None;
    }
    Some(verdict)
}

/// What follows the word "verdict" at the start of `text`.
fn after_keyword(text: &str) -> Option<&str> {
    let keyword = pattern!(
        r"(?i)^\W*([0-9]+\W+)?((final|overall|my|the|review|revised|updated) )*verdict\b( is\b)?[\s:=|>→–—-]*"
    );
    let found = keyword.find(text)?;
    Some(&text[found.end()..])
}

/// The verdict that ends a line after another sentence, as in "All is well. VERDICT: PASS".
fn closing_verdict(text: &str) -> Option<Verdict> {
    let closing = pattern!(r"(?i)([.!。—–]|\s-)\s*(?<statement>(final )?verdict\W+\w+)\W*$");
    let masked = mask_quotations(text);
    let found = closing.captures(&masked)?;
    leading_verdict(after_keyword(&found["statement"])?)
}

/// The verdict that `text` begins with, unless it is part of a template or a hedged PASS.
fn leading_verdict(text: &str) -> Option<Verdict> {
    let verdict = pattern!(
        r"(?ix) ^\W* ( (?<pass>pass(ed)?) | fail(ed|s|ure)? | reject(ed)? | block(ed)? | not\ pass\w*
        | needs\ \w+ | changes\ re\w+ | request\ changes )\b (?<rest>.*)"
    );
    let template = pattern!(
        r"(?i)^\W*((or\W+)?(verdict\W+)?(pass|fail)\b|(only )?(if|when|otherwise|means)\b)"
    );
    let hedge = pattern!(
        r"(?ix) ^\? | ^\s+(is|would|cannot|can't|requires)\b | \bFAIL\b
        | \b(once|provided|pending|assuming|unless|after\ fixing|conditional\w*|subject\ to)\b"
    );
    let found = verdict.captures(text)?;
    let rest = &found["rest"];
    if template.is_match(rest) {
        None
    } else if found.name("pass").is_none() {
        Some(Verdict::Fail)
    } else if hedge.is_match(rest) {
        None
    } else {
        Some(Verdict::Pass)
    }
}
