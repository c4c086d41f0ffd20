//! Finds the verdict that a reviewer gave, among those that it only quoted or considered.

use wf_state::Verdict;

use super::outline::{Kind, Line, mask_quotations, previous};

/// A FAIL anywhere outweighs every PASS.
pub(super) fn of(lines: &[Line<'_>]) -> Option<Verdict> {
    let mut given: Vec<_> =
        (0..lines.len()).filter_map(|at| Some((at, stated(lines, at)?))).collect();
    let (last, _) = *given.last()?;
    given.retain(|(at, _)| *at == last || !offers_both(lines, *at));
    let takes_it_back = |line: &Line<'_>| {
        let retraction = pattern!(
            r"\b(to|is|be|a) FAIL\b|(?i:\bverdict\b.*\bfail|\b(retract|take that back)\b)"
        );
        line.is_prose() && retraction.is_match(&line.plain)
    };
    let fails = given.iter().any(|(_, verdict)| *verdict == Verdict::Fail)
        || lines[last + 1..].iter().any(takes_it_back);
    Some(if fails { Verdict::Fail } else { Verdict::Pass })
}

/// Both verdicts, one under the other, are the instructions repeated.
fn offers_both(lines: &[Line<'_>], at: usize) -> bool {
    let said = |line: &Line<'_>| after_keyword(&line.plain).and_then(word);
    let above = lines[..at].iter().rfind(|line| !matches!(&*line.plain, "" | "or" | "OR"));
    said(&lines[at]) == Some(Verdict::Fail) && above.and_then(said) == Some(Verdict::Pass)
}

/// Whether the line is the verdict or its heading, and so belongs to no finding.
pub(super) fn is_verdict_line(line: &Line<'_>) -> bool {
    after_keyword(&line.plain).is_some_and(|rest| rest.is_empty() || word(rest).is_some())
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

fn stated(lines: &[Line<'_>], at: usize) -> Option<Verdict> {
    let line = Some(&lines[at]).filter(|line| line.is_prose())?;
    let above = previous(lines, at);
    let is_last = || lines[at + 1..].iter().all(|line| line.kind == Kind::Blank);
    let verdict = if let Some(rest) = after_keyword(&line.plain) {
        word(rest)?
    } else if above.is_some_and(|above| after_keyword(&above.plain) == Some("")) {
        word(&line.plain)?
    } else {
        let masked = mask_quotations(&line.plain);
        let closing = pattern!(r"(?i)([.!。—–]|\s-)\s*(?<it>(final )?verdict\W+\w+)\W*$")
            .captures(&masked)?;
        word(after_keyword(&closing["it"])?)?
    };
    let is_quotation = above.is_some_and(|above| introduces_quote(&above.plain))
        || (line.is_quoted && !is_last())
        || line.content.starts_with(['+', '"', '/', '~']);
    (verdict == Verdict::Fail || !is_quotation).then_some(verdict)
}

fn after_keyword(plain: &str) -> Option<&str> {
    let keyword = pattern!(
        r"(?i)^\W*([0-9]+\W+)?((final|overall|my|the|review|revised|updated) )*verdict\b( is\b)?[\s:=|>→–—-]*"
    );
    keyword.find(plain).map(|found| &plain[found.end()..])
}

fn word(text: &str) -> Option<Verdict> {
    let words = pattern!(
        r"(?ix) ^\W* ( (?<pass>pass(ed)?) | fail(ed|s|ure)? | reject(ed)? | block(ed)? | not\ pass\w*
        | needs\ \w+ | changes\ re\w+ | request\ changes )\b (?<rest>.*)"
    );
    let found = words.captures(text)?;
    let rest = &found["rest"];
    let is_template = pattern!(
        r"(?i)^\W*((or\W+)?(verdict\W+)?(pass|fail)\b|(only )?(if|when|otherwise|means)\b)"
    );
    let is_hedged = pattern!(
        r"(?i)^\?|^\s+(is|would|cannot|can't|requires)\b|\b(once|provided|pending|assuming|unless|after fixing|conditional\w*|subject to)\b|\bFAIL\b"
    );
    match found.name("pass") {
        _ if is_template.is_match(rest) => None,
        Some(_) if is_hedged.is_match(rest) => None,
        Some(_) => Some(Verdict::Pass),
        None => Some(Verdict::Fail),
    }
}
