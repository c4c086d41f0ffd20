//! Reads a reviewer's reply. Where a reply can be read two ways, the one that fails is taken.
//!
//! `clean` unwraps the answer, `outline` gives its lines their Markdown structure, and `verdict`
//! finds the reviewer's verdict. `walk` then collects the findings with the help of the rest:
//!
//! - `label` knows the severity labels, and `claim` and `table` say what each one is attached to.
//! - `wording` has the few fixed phrases, such as "none", after which a label reports nothing.
//!   A label with any other words is a finding, whatever they mean.
//! - `section` decides which lines belong to a labelled heading or to a finding.
//! - `settle` reads rulings on earlier findings.
//! - `scan` looks for faults in prose that has no label. It can only add findings.

mod claim;
mod clean;
mod label;
pub(crate) mod outline;
mod scan;
mod section;
pub(crate) mod settle;
mod table;
pub(crate) mod unlabel;
mod verdict;
mod walk;
mod wording;

use crate::opinion::Opinion;

/// Reads a reviewer's reply. Any text can be read; one that makes no sense does not pass.
pub fn parse(reply: &str) -> Opinion {
    let answer = clean::answer(reply);
    let lines = outline::outline(&answer);
    let (findings, settlements) = walk::read(&lines);
    let verdict = verdict::of(&lines);
    let for_person = pattern!(r"(?im)^\W*for the person\W*:[*_\s]*(.+(\n[ \t]+\S.*)*)");
    let notes = for_person.captures_iter(&answer).map(|note| wf_base::text::one_line(&note[1]));
    Opinion { findings, verdict, settlements, notes: notes.collect(), answer }
}
