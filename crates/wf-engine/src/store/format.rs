//! A state file has three lines: `wf-state VERSION DIGEST`, the [`Gate`] and the [`Workflow`].
//! The last two are JSON, and the digest covers both, so that an edit is noticed.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::Path;

use serde::de::DeserializeOwned;
use wf_state::{Gate, Workflow};

use super::{Cause, StoreError, migration};

const VERSION: u32 = 2;

/// Which of the two JSON lines to parse.
#[derive(Clone, Copy)]
pub enum Line {
    Gate,
    Workflow,
}

pub(super) enum Content<T> {
    Missing,
    Damaged(Cause),
    Good(T),
}

pub fn encode(workflow: &Workflow) -> Vec<u8> {
    let gate = serde_json::to_string(&Gate::of(workflow)).expect("every key is a string");
    let body = format!("{gate}\n{}\n", serde_json::to_string(workflow).expect("likewise"));
    format!("wf-state {VERSION} {}\n{body}", wf_base::digest(body.as_bytes())).into_bytes()
}

pub(super) fn read_file<T: DeserializeOwned>(
    path: &Path,
    line: Line,
) -> Result<Content<T>, StoreError> {
    let unreadable = |cause: String| Content::Damaged(Cause::Unreadable(cause));
    let Lines { header, json, digest } = match read_lines(path, line) {
        Ok(lines) => lines,
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(Content::Missing);
        }
        Err(error) => return Ok(unreadable(error.to_string())),
    };
    let header = String::from_utf8_lossy(&header);
    let fields = header.trim_end().strip_prefix("wf-state ").and_then(|rest| rest.split_once(' '));
    match fields.and_then(|(version, stated)| Some((version.parse().ok()?, stated))) {
        Some((version, _)) if version > VERSION => {
            Err(StoreError::TooNew(path.to_owned(), version))
        }
        Some((version @ 1.., stated)) if stated == digest => {
            let parsed = match line {
                Line::Workflow if version < VERSION => migration::upgrade(&json),
                _ => serde_json::from_slice(&json),
            };
            Ok(parsed.map_or_else(|cause| unreadable(cause.to_string()), Content::Good))
        }
        _ => Ok(Content::Damaged(Cause::Edited)),
    }
}

struct Lines {
    header: Vec<u8>,
    json: Vec<u8>,
    /// Of all that follows the header.
    digest: String,
}

/// Keeps only the wanted line, so that the guard pays little for a large workflow.
fn read_lines(path: &Path, line: Line) -> io::Result<Lines> {
    let mut reader = BufReader::with_capacity(16 << 10, File::open(path)?);
    let mut header = Vec::new();
    let mut json = Vec::new();
    reader.read_until(b'\n', &mut header)?;
    reader.read_until(b'\n', &mut json)?;
    let digest = match line {
        Line::Gate => wf_base::digest_of(json.as_slice().chain(reader))?,
        Line::Workflow => {
            let gate = std::mem::take(&mut json);
            reader.read_to_end(&mut json)?;
            wf_base::digest_of(gate.as_slice().chain(&json[..]))?
        }
    };
    Ok(Lines { header, json, digest })
}
