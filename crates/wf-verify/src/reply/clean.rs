//! Takes a reply out of its wrapping: reasoning tags, and fences around the answer itself.

use super::outline::outline;
use super::{label, verdict};

/// The part of `reply` that is the reviewer's answer.
pub(super) fn answer(reply: &str) -> String {
    let text = reply.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").replace('\r', "\n");
    let text = without_reasoning(&wf_base::text::printable(&text));
    without_answer_fences(text.trim())
}

/// A tag opens only at the start of a line and outside code, since a finding may be about such
/// tags. `<analysis>` is not one of them, since models also put their real findings in it.
fn without_reasoning(text: &str) -> String {
    const NAMES: &str = "think|thinking|thoughts?|reasoning|reflection|scratchpad";
    let opening = pattern!(&format!(r"(?i)^\s*[<\[◁]({NAMES})[>\]▷]"));
    let closing = pattern!(&format!(r"(?i)[<\[◁]/({NAMES})[>\]▷]"));
    let mut kept = String::new();
    let mut in_reasoning = false;
    let mut in_code = false;
    let mut has_seen_tag = false;
    for line in text.split_inclusive('\n') {
        if !in_code && opening.is_match(line) {
            in_reasoning = true;
            has_seen_tag = true;
        }
        let closing_tag = closing.find(line);
        if in_reasoning {
            if let Some(tag) = closing_tag {
                in_reasoning = false;
                kept.push_str(&line[tag.end()..]);
            }
            continue;
        }
        // Some servers drop the opening tag, which can only have stood at the very start.
        let is_lone_closing_tag = closing_tag.is_some_and(|tag| tag.as_str() == line.trim());
        if is_lone_closing_tag && !has_seen_tag && !in_code {
            has_seen_tag = true;
            kept.clear();
            continue;
        }
        if Fence::of(line).is_some() {
            in_code = !in_code;
        }
        kept.push_str(line);
    }
    kept
}

/// A line that opens or closes a code block.
struct Fence<'a> {
    marks: &'a str,
    language: &'a str,
}

impl<'a> Fence<'a> {
    fn of(line: &'a str) -> Option<Self> {
        let found = pattern!(r"^\s*(`{3,}|~{3,})\s*([^`\s]*)[^`]*$").captures(line)?;
        let (_, [marks, language]) = found.extract();
        Some(Self { marks, language })
    }

    fn is_closed_by(&self, line: &str) -> bool {
        Fence::of(line)
            .is_some_and(|other| other.marks.starts_with(self.marks) && other.language.is_empty())
    }

    fn is_markdown(&self) -> bool {
        matches!(self.language, "markdown" | "md")
    }

    fn is_prose(&self) -> bool {
        self.is_markdown() || matches!(self.language, "" | "text" | "txt" | "plaintext")
    }
}

/// Removes the fences that hold the reviewer's own findings or verdict rather than a quotation.
fn without_answer_fences(text: &str) -> String {
    let mut lines: Vec<_> = text.lines().collect();
    if !lines.iter().any(|line| Fence::of(line).is_some()) {
        return text.to_owned();
    }
    let has_verdict_outside = states_verdict(text);
    let mut start = 0;
    while start < lines.len() {
        let Some(fence) = Fence::of(lines[start]) else {
            start += 1;
            continue;
        };
        let intro = lines[..start].iter().rfind(|line| !line.trim().is_empty()).copied();
        let is_announced = intro.is_none_or(announces_the_answer);
        let is_quotation = intro.is_some_and(verdict::introduces_quote);
        let mut closers = (start + 1..lines.len()).filter(|at| fence.is_closed_by(lines[*at]));
        // Models nest fences of one length inside a fenced document, so its last fence closes it.
        let is_document = fence.is_markdown() && is_announced && !has_verdict_outside;
        let end = if is_document { closers.next_back() } else { closers.next() };
        let Some(end) = end else {
            // A fence left open must not hide the findings after it.
            if !is_quotation && lines.last().is_some_and(|last| states_verdict(last)) {
                lines[start] = "";
            }
            break;
        };

        let body = lines[start + 1..end].join("\n");
        let ends_reply = end + 1 == lines.len();
        let holds_verdict = states_verdict(&body);
        let is_bare_verdict =
            holds_verdict && ends_reply && !is_quotation && !body.trim().contains('\n');
        let is_whole_answer =
            holds_verdict && !has_verdict_outside && (fence.is_markdown() || ends_reply);
        let holds_findings =
            body.contains(label::MARKERS) || (intro.is_some() && body.contains("CRITICAL"));
        let is_answer = is_announced && (is_whole_answer || holds_findings);
        if fence.is_prose() && (is_bare_verdict || is_answer) {
            lines[start] = "";
            lines[end] = "";
        }
        start = end + 1;
    }
    lines.join("\n")
}

fn states_verdict(text: &str) -> bool {
    verdict::of(&outline(text)).is_some()
}

fn announces_the_answer(line: &str) -> bool {
    let announcement =
        pattern!(r"(?i)\b(review|findings?|issues|assessment|verdict|report|found)\W*$");
    announcement.is_match(line) && !verdict::introduces_quote(line)
}
