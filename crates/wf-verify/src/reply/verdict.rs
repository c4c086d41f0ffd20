//! Finds the verdict that a reviewer gave, among those that it only quoted or considered.

use wf_state::Verdict;

use super::markdown::{Kind, Line, introduces_quote};

/// A FAIL anywhere outweighs every PASS, and so does a retraction after the last one.
pub(super) fn of(lines: &[Line<'_>]) -> Option<Verdict> {
    let retraction =
        pattern!(r"\b(to|is|be|a) FAIL\b|(?i:\bverdict\b.*\bfail|\b(retract|take that back)\b)");
    let mut verdict = None;
    let mut is_retracted = false;
    for (at, line) in lines.iter().enumerate().filter(|(_, line)| line.kind != Kind::Code) {
        let above = lines[..at].last().map_or("", |above| &above.plain);
        let is_announced = stated(above) == Some("");
        let words = stated(&line.plain).or(is_announced.then_some(&line.plain));
        let is_quoted = introduces_quote(above)
            || line.raw.trim_start().starts_with(['+', '"', '/', '~'])
            || (line.raw.starts_with('>') && at + 1 < lines.len());
        let is_second_example =
            stated(above) == Some("PASS") && at >= 2 && introduces_quote(&lines[at - 2].plain);
        match words.and_then(leading_verdict) {
            Some(Verdict::Pass) if is_quoted => {}
            Some(Verdict::Pass) => (verdict, is_retracted) = (Some(Verdict::Pass), false),
            Some(_) if verdict.is_none() && is_second_example => {}
            Some(_) => return Some(Verdict::Fail),
            None if pattern!(r"^\W*VERDICT: *[A-Z]{2}").is_match(&line.plain) => verdict = None,
            None => is_retracted |= retraction.is_match(&line.plain),
        }
    }
    if is_retracted { verdict.and(Some(Verdict::Fail)) } else { verdict }
}

/// Whether the line is the verdict or its heading, and so belongs to no finding.
pub(super) fn is_verdict_line(line: &Line<'_>) -> bool {
    pattern!(r"(?i)^\W*(\w+ )?verdict\W*($|pass|fail)").is_match(&line.plain)
}

/// What follows the word "verdict" where that begins `text`, or its short last sentence.
fn stated(text: &str) -> Option<&str> {
    let statement = pattern!(
        r#"(?ix) ^\W*([0-9]+\W+)? ((final|overall|my|the|review|revised|updated)\ )* verdict\b(\ is\b)?
          [\s:=|>→–—-]* (?<leading>.*)
        | ([.!。—–]|\s-)\s* (final\ )?verdict\W+ (?<closing>\w+) [^\w"”]*$"#
    );
    let found = statement.captures(text)?;
    Some(found.name("leading").or(found.name("closing"))?.as_str())
}

/// The verdict that `text` begins with, unless it is part of a template or a hedged PASS.
fn leading_verdict(text: &str) -> Option<Verdict> {
    let fail = pattern!(
        r"(?i)^\W*(fail(ed|s|ure)?|reject(ed)?|block(ed)?|not pass\w*|needs \w+|changes re\w+|request changes)\b"
    );
    let hedge = pattern!(
        r"(?ix) ^\? | ^\s+(is|would|cannot|can't|requires|means)\b | ^\W*(or\W+)?(verdict\W+)?fail | (?-i:FAIL)
        | \b(if|when|otherwise|once|provided|pending|assuming|unless|after\ fixing|conditional\w*|subject\ to)\b"
    );
    match pattern!(r"(?i)^\W*pass(ed)?\b").find(text) {
        Some(pass) => (!hedge.is_match(&text[pass.end()..])).then_some(Verdict::Pass),
        None => fail.is_match(text).then_some(Verdict::Fail),
    }
}
