//! Reads a review that comes as text. Where a reply can be read two ways, the one that fails is
//! taken.
//!
//! `markdown` turns the reply into lines that know their structure, with the code blanked out.
//! `label` says what the severity labels in a line claim, `settle` and `verdict` read rulings and
//! the verdict, and `walk` gathers the lines into findings.

mod denial;
mod label;
pub(crate) mod markdown;
pub(crate) mod settle;
pub(crate) mod unlabel;
mod verdict;
mod walk;

use wf_base::text::{one_line, printable};

use crate::Opinion;

/// Reads a reviewer's reply. Any text can be read; one that makes no sense does not pass.
pub fn parse(reply: &str) -> Opinion {
    let text = reply.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").replace('\r', "\n");
    let answer = without_reasoning(&printable(&text)).trim().to_owned();
    let lines = markdown::lines(&answer);
    let (findings, settlements) = walk::read(&answer, &lines);
    let for_person = pattern!(r"(?im)^\W*for the person\W*:[*_\s]*(.+(\n[ \t]+\S.*)*)");
    let notes = for_person.captures_iter(&answer).map(|note| one_line(&note[1])).collect();
    Opinion { findings, verdict: verdict::of(&lines), settlements, notes, answer }
}

/// A tag opens only at the start of a line and outside code, since a finding may be about such
/// tags. Some servers drop the opening one, which can only have stood at the very start.
fn without_reasoning(text: &str) -> String {
    const NAME: &str = "(think|thinking|thoughts?|reasoning|reflection|scratchpad)";
    let reasoning = pattern!(&format!(
        r"(?imsx) (?<code> ^\ *(```|~~~).*?(^\ *(```|~~~)|\z) )
        | ^\ *[<\[◁]{NAME}[>\]▷] .*? ([<\[◁]/{NAME}[>\]▷]|\z) | (?<lone> ^\ *</{NAME}>\ *$ )"
    ));
    let first = reasoning.captures_iter(text).find(|found| found.name("code").is_none());
    let start = first.and_then(|found| found.name("lone")).map_or(0, |tag| tag.end());
    reasoning.replace_all(&text[start..], "$code").into_owned()
}
