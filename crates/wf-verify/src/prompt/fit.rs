//! Fits the material to a model's window, in several prompts if it has to.
//!
//! The subject, which is the plan or the diff, is never shortened: every line of it is in one of
//! the prompts. What goes with it is shortened, and can be read whole in a file.

use std::path::{Path, PathBuf};

use wf_base::file::{self, FileError};

use crate::submission::Expected;

/// Few texts are denser than this. One that is overflows, and is then fitted again.
const BYTES_PER_TOKEN: u64 = 3;
/// The instructions and the tools' descriptions.
const FIXED_TOKENS: u64 = 2200;
/// The prompt's share of the window. The rest is for reading the project, and for the answer.
const PERCENT_OF_WINDOW: u64 = 60;
/// However large the window, a model reads a longer prompt less well.
const MAX_PROMPT_BYTES: usize = 400_000;
const MIN_PROMPT_BYTES: usize = 5000;
const MAX_PARTS: usize = 20;
/// What a title, a fence and a note about a shortened text take at most.
const FRAME_BYTES: usize = 320;

/// Up to this size, a diff costs less to send again than a request to read it would.
const SHORT_DIFF_BYTES: usize = 4000;

const FINDINGS: &str = "Open findings, for you to settle";
const WHOLE_DIFF: &str = "The diff";

/// A piece of the message.
pub(super) enum Block {
    /// wf's own words.
    Words(String),
    /// A text that may be shortened to `limit` bytes, or further.
    Quote { title: String, text: String, limit: usize },
    /// The whole diff in a later round. It is shown only if it is short or has not changed.
    WholeDiff(String),
    /// The open findings, which only the first prompt has.
    Findings(String),
    /// Where the subject goes.
    Subject { title: String },
}

impl Block {
    pub(super) fn text_mut(&mut self) -> &mut String {
        match self {
            Self::Words(text)
            | Self::Quote { text, .. }
            | Self::WholeDiff(text)
            | Self::Findings(text)
            | Self::Subject { title: text } => text,
        }
    }
}

/// All that the reviewers of a round are given.
pub(crate) struct Material {
    pub(super) blocks: Vec<Block>,
    /// The subject, in pieces that are best kept whole.
    pub(super) subject: Vec<String>,
    pub(super) expected: Expected,
    /// A digest of all that could change a reviewer's mind.
    pub(super) id: String,
    pub(super) folder: PathBuf,
}

/// One message to a reviewer.
pub(crate) struct Prompt {
    pub text: String,
    pub expected: Expected,
    /// The same for any prompt that an answer to this one would answer too.
    pub id: String,
}

/// The smallest window that `prompt` is fit for, in tokens.
pub(crate) fn needed_window(prompt: &str) -> u64 {
    (prompt.len() as u64 / BYTES_PER_TOKEN + FIXED_TOKENS) * 100 / PERCENT_OF_WINDOW
}

/// Whether a provider that counted `tokens` in the request cannot have been given all of `prompt`.
pub(crate) fn was_cut_to(prompt: &str, tokens: u64) -> bool {
    // Every window is larger than this, so a lower count is no count at all.
    const NO_WINDOW: u64 = 256;
    /// The least that the instructions and the tools' descriptions come to.
    const LEAST_FIXED_TOKENS: u64 = 1000;
    let words = prompt.split(|c: char| !c.is_ascii_alphanumeric());
    let least = words.filter(|word| word.len() > 1).count() as u64 * 9 / 10;
    // Windows are powers of two, which makes a smaller shortfall telling.
    let is_a_window = tokens >= 2040 && tokens.next_power_of_two() - tokens < 8;
    let likely = prompt.len() as u64 / 5 + LEAST_FIXED_TOKENS;
    (tokens >= NO_WINDOW && least > 2000 && tokens < least) || (is_a_window && tokens < likely)
}

impl Material {
    /// The prompts for a model with this `window`, or else why there can be none.
    pub fn prompts(&self, window: Option<u64>) -> Result<Result<Vec<Prompt>, String>, FileError> {
        let room = window.map_or(MAX_PROMPT_BYTES, |window| {
            let tokens = (window * PERCENT_OF_WINDOW / 100).saturating_sub(FIXED_TOKENS);
            MAX_PROMPT_BYTES.min((tokens * BYTES_PER_TOKEN) as usize)
        });
        let subject_bytes: usize = self.subject.iter().map(String::len).sum();
        // What goes with the subject gets half of the room, and whatever the subject leaves.
        let share = room - subject_bytes.min(room / 2);
        let cap = self.cap_on_quotes(share);
        let beside_subject = self.bytes_beside_subject(cap);
        if room < MIN_PROMPT_BYTES || beside_subject + MIN_PROMPT_BYTES / 4 > room {
            return Ok(Err(
                "that leaves no room for a review; use a model with a larger one".into()
            ));
        }
        let parts = pack(&self.subject, room - beside_subject);
        if parts.len() > MAX_PARTS {
            return Ok(Err(format!(
                "it would take {} reviews, and the limit is {MAX_PARTS}; split the work, or use a \
                 model with a larger window",
                parts.len()
            )));
        }
        let mut prompts = Vec::new();
        for (index, part) in parts.iter().enumerate() {
            let spare = (room - beside_subject).saturating_sub(part.len());
            let text = self.text(part, (index + 1, parts.len()), cap, spare)?;
            let mut expected = self.expected.clone();
            if index > 0 {
                expected.open.clear();
            }
            let id = wf_base::digest(format!("{}\n{index}\n{part}", self.id).as_bytes());
            prompts.push(Prompt { text, expected, id });
        }
        Ok(Ok(prompts))
    }

    /// The most that one quote may take, for all of them to fit in `share`.
    fn cap_on_quotes(&self, share: usize) -> usize {
        let mut cap = share;
        while cap > 0 && self.bytes_beside_subject(cap) > share {
            cap = cap * 7 / 8;
        }
        cap
    }

    fn bytes_beside_subject(&self, cap: usize) -> usize {
        let size = |block: &Block| match block {
            Block::Words(words) => words.len() + 2,
            Block::Quote { text, limit, .. } => text.len().min(cap).min(*limit) + FRAME_BYTES,
            Block::Findings(text) => text.len().min(cap) + FRAME_BYTES,
            Block::WholeDiff(_) => FRAME_BYTES,
            Block::Subject { .. } => 2 * FRAME_BYTES,
        };
        self.blocks.iter().map(size).sum()
    }

    fn text(
        &self,
        part: &str,
        (number, total): (usize, usize),
        cap: usize,
        spare: usize,
    ) -> Result<String, FileError> {
        let mut paragraphs = Vec::new();
        for block in &self.blocks {
            paragraphs.push(match block {
                Block::Words(words) => words.clone(),
                Block::Quote { title, text, limit } => self.quote(title, text, cap.min(*limit))?,
                Block::Findings(text) if number == 1 => self.quote(FINDINGS, text, cap)?,
                Block::Findings(_) => "Open findings are ruled on in another review.".to_owned(),
                Block::WholeDiff(text)
                    if total == 1
                        && text.len() <= spare
                        && (text.len() <= SHORT_DIFF_BYTES || part.is_empty()) =>
                {
                    format!("## {WHOLE_DIFF}\n\n{}", fenced(text))
                }
                Block::WholeDiff(text) => {
                    format!(
                        "## {WHOLE_DIFF}\n\nIt was reviewed before, and is in {}.",
                        attach(&self.folder, text, "diff")?
                    )
                }
                Block::Subject { title } if part.is_empty() => {
                    format!("## {title}\n\nIt is empty.")
                }
                Block::Subject { title } if total == 1 => format!("## {title}\n\n{}", fenced(part)),
                Block::Subject { title } => format!(
                    "## {title}, part {number} of {total}\n\nThe other parts get reviews of their \
                     own, so what is not here is not missing. To see how this part fits with them, \
                     search the project or {}.\n\n{}",
                    attach(&self.folder, &self.subject.concat(), "diff")?,
                    fenced(part)
                ),
            });
        }
        Ok(paragraphs.join("\n\n") + "\n")
    }

    fn quote(&self, title: &str, text: &str, limit: usize) -> Result<String, FileError> {
        if text.len() <= limit {
            return Ok(format!("## {title}\n\n{}", fenced(text)));
        }
        let path = attach(&self.folder, text, "txt")?;
        let beginning = fenced(&text[..line_end_within(text, limit)]);
        Ok(format!("## {title}\n\n{beginning}\n\nThat is its beginning. Read the rest in {path}."))
    }
}

/// Writes a file for reviewers to read, and returns its path.
pub(super) fn attach(folder: &Path, text: &str, extension: &str) -> Result<String, FileError> {
    let path = folder.join(&wf_base::digest(text.as_bytes())[..8]).with_extension(extension);
    if !path.exists() {
        file::write_atomic(&path, text.as_bytes())?;
    }
    Ok(path.display().to_string())
}

/// The fence is longer than any run of backticks in `text`, so nothing in it can close it.
pub(crate) fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.trim_end_matches('\n'))
}

/// Where to cut `text` within `limit` bytes: after a line, unless that would waste half of them.
fn line_end_within(text: &str, limit: usize) -> usize {
    let end = text.floor_char_boundary(limit);
    match text[..end].rfind('\n') {
        Some(newline) if newline >= end / 2 => newline + 1,
        _ => end,
    }
}

/// `pieces`, in order, in parts of at most `room` bytes. There is always at least one part.
fn pack(pieces: &[String], room: usize) -> Vec<String> {
    let mut parts = Vec::new();
    let mut part = String::new();
    for piece in pieces {
        // A piece that would fit in a part of its own is not cut.
        let left = room - part.len();
        if piece.len() > left && (piece.len() <= room || left < room / 2) {
            parts.push(std::mem::take(&mut part));
        }
        let first_line = wf_base::text::shorten(piece.lines().next().unwrap_or_default(), 100);
        let mut rest = piece.as_str();
        while part.len() + rest.len() > room {
            let (fitting, later) = rest.split_at(line_end_within(rest, room - part.len()));
            parts.push(part + fitting);
            part = format!("{first_line} (continued)\n");
            rest = later;
        }
        part += rest;
    }
    parts.push(part);
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_is_in_one_part_and_small_files_stay_whole() {
        let file = |name: &str, line: &str, count| format!("diff {name}\n{}", line.repeat(count));
        let pieces = [
            file("a", "+é\n", 200),
            file("b", "+é\n", 2000),
            file("c", "é", 3000),
            file("d", "+\n", 400),
        ];
        let parts = pack(&pieces, 1250);
        assert!(parts.iter().all(|part| !part.is_empty() && part.len() <= 1250));
        let joined =
            parts.concat().replace("diff b (continued)\n", "").replace("diff c (continued)\n", "");
        assert_eq!(joined, pieces.concat());
        assert!(parts.iter().any(|part| part.contains(&pieces[3])));
    }
}
