//! Takes a reply out of its wrapping: reasoning tags, and fences around the answer itself.

use super::outline::outline;
use super::{label, verdict};

/// The part of `reply` that is the reviewer's answer.
pub(super) fn answer(reply: &str) -> String {
    let text = reply.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").replace('\r', "\n");
    unfence(without_reasoning(&wf_base::text::printable(&text)).trim())
}

/// A tag counts only at the edge of a line and outside code: a finding may be about such tags.
/// `<analysis>` is not one of them, since models also put their real findings in it.
fn without_reasoning(text: &str) -> String {
    const NAMES: &str = "think|thinking|thoughts?|reasoning|reflection|scratchpad";
    let opening = pattern!(&format!(r"(?i)^\s*[<\[◁]({NAMES})[>\]▷]"));
    let closing = pattern!(&format!(r"(?i)[<\[◁]/({NAMES})[>\]▷]"));
    let (mut kept, mut thinking, mut fenced) = (String::new(), false, false);
    // Some servers drop the opening tag, which can only have stood at the very start.
    let mut may_be_unopened = true;
    for line in text.split_inclusive('\n') {
        if !thinking && !fenced && opening.is_match(line) {
            (thinking, may_be_unopened) = (true, false);
        }
        match closing.find(line) {
            Some(tag) if thinking => {
                thinking = false;
                kept.push_str(&line[tag.end()..]);
            }
            Some(tag) if may_be_unopened && !fenced && tag.as_str() == line.trim() => {
                may_be_unopened = false;
                kept.clear();
            }
            _ if thinking => {}
            _ => {
                fenced ^= fence(line).is_some();
                kept.push_str(line);
            }
        }
    }
    kept
}

/// The marks and the language of a line that opens or closes a code block.
fn fence(line: &str) -> Option<(&str, &str)> {
    let (_, [marks, language]) =
        pattern!(r"^\s*(`{3,}|~{3,})\s*([^`\s]*)[^`]*$").captures(line)?.extract();
    Some((marks, language))
}

fn unfence(text: &str) -> String {
    let mut lines: Vec<_> = text.lines().collect();
    let has_verdict = verdict::of(&outline(text)).is_some();
    let mut at = 0;
    while at < lines.len() {
        let Some((marks, language)) = fence(lines[at]) else {
            at += 1;
            continue;
        };
        let is_markdown = matches!(language, "markdown" | "md");
        let closes = |other: &usize| {
            fence(lines[*other]).is_some_and(|(m, name)| m.starts_with(marks) && name.is_empty())
        };
        let intro = lines[..at].iter().rfind(|line| !line.trim().is_empty()).copied();
        let is_announced = intro.is_none_or(announces_the_answer);
        let mut closers = (at + 1..lines.len()).filter(closes);
        // Models nest fences of one length inside a fenced document.
        let is_document = is_markdown && is_announced && !has_verdict;
        let Some(end) = (if is_document { closers.next_back() } else { closers.next() }) else {
            // A fence left open must not hide the findings after it.
            let ends_in_verdict = lines.last().is_some_and(|last| states_verdict(last));
            if ends_in_verdict && (is_announced || !intro.is_some_and(verdict::introduces_quote)) {
                lines[at] = "";
            }
            break;
        };
        let body = lines[at + 1..end].join("\n");
        let is_prose = is_markdown || matches!(language, "" | "text" | "txt" | "plaintext");
        let is_bare_verdict = end + 1 == lines.len()
            && !body.trim().contains('\n')
            && states_verdict(&body)
            && !intro.is_some_and(verdict::introduces_quote);
        let is_answer = is_announced
            && (states_verdict(&body) && !has_verdict && (is_markdown || end + 1 == lines.len())
                || body.contains(label::MARKERS)
                || intro.is_some() && body.contains("CRITICAL"));
        if is_prose && (is_bare_verdict || is_answer) {
            (lines[at], lines[end]) = ("", "");
        }
        at = end + 1;
    }
    lines.join("\n")
}

fn states_verdict(text: &str) -> bool {
    verdict::of(&outline(text)).is_some()
}

fn announces_the_answer(line: &str) -> bool {
    pattern!(r"(?i)\b(review|findings?|issues|assessment|verdict|report|found)\W*$").is_match(line)
        && !verdict::introduces_quote(line)
}
