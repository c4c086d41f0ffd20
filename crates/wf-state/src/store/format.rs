//! A state file has three lines: `wf-state VERSION DIGEST`, the [`Gate`] and the [`Workflow`].
//! The last two are JSON, and the digest covers both, so that an edit is noticed.

use std::io::ErrorKind;
use std::path::Path;

use serde::de::DeserializeOwned;

use super::StoreError;
use crate::{Gate, Workflow};

const VERSION: u32 = 1;

/// Which of the two JSON lines to parse.
#[derive(Clone, Copy)]
pub enum Line {
    Gate,
    Workflow,
}

pub enum Content<T> {
    Missing,
    /// Completes "The workflow's stored state ...".
    Damaged(String),
    Good(T),
}

pub fn encode(workflow: &Workflow) -> Vec<u8> {
    let gate = serde_json::to_string(&Gate::of(workflow)).expect("every key is a string");
    let body = format!("{gate}\n{}\n", serde_json::to_string(workflow).expect("likewise"));
    format!("wf-state {VERSION} {}\n{body}", wf_base::digest(body.as_bytes())).into_bytes()
}

pub fn read_file<T: DeserializeOwned>(path: &Path, line: Line) -> Result<Content<T>, StoreError> {
    let bytes = match std::fs::read(path) {
        Ok(bytes) => bytes,
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(Content::Missing);
        }
        Err(error) => return Ok(Content::Damaged(format!("cannot be read ({error})"))),
    };
    let (header, body) = split_line(&bytes);
    let header = String::from_utf8_lossy(header);
    let fields = header.strip_prefix("wf-state ").and_then(|rest| rest.split_once(' '));
    match fields.and_then(|(version, digest)| Some((version.parse().ok()?, digest))) {
        Some((version, _)) if version > VERSION => {
            Err(StoreError::TooNew(path.to_owned(), version))
        }
        Some((VERSION, digest)) if digest == wf_base::digest(body) => {
            let (gate, workflow) = split_line(body);
            let json = match line {
                Line::Gate => gate,
                Line::Workflow => workflow,
            };
            Ok(serde_json::from_slice(json)
                .map_or_else(|e| Content::Damaged(format!("cannot be read ({e})")), Content::Good))
        }
        _ => Ok(Content::Damaged("was changed by something other than wf".to_owned())),
    }
}

fn split_line(bytes: &[u8]) -> (&[u8], &[u8]) {
    match bytes.iter().position(|byte| *byte == b'\n') {
        Some(end) => (&bytes[..end], &bytes[end + 1..]),
        None => (bytes, &[]),
    }
}
