//! Files whose line endings a change has rewritten.

use std::collections::HashSet;

use wf_base::{RepoPath, TreeId};

use crate::diff::Delta;
use crate::{MAX_FILE_BYTES, Repo, Result, lines};

impl Repo {
    /// The files in which most lines that ended one way in `from` end the other way in `to`, which
    /// is a snapshot of the disk. What git itself converts does not count.
    pub fn rewritten_line_endings(&self, from: &TreeId, to: &TreeId) -> Result<Vec<RepoPath>> {
        let mut rewritten = Vec::new();
        for Delta { path, old, new } in self.deltas(from, to)? {
            let (Some(old), Some(new)) = (old, new) else { continue };
            let ids = [old.id.as_str(), new.id.as_str()];
            if !old.is_file()
                || !new.is_file()
                || self.object_sizes(&ids)?.iter().any(|size| *size > MAX_FILE_BYTES)
            {
                continue;
            }
            let texts = self.read_objects(&ids)?;
            let on_disk = || std::fs::read(self.on_disk(&path)).unwrap_or_default();
            if is_rewritten(&texts[0], &texts[1]) && is_rewritten(&texts[0], &on_disk()) {
                rewritten.push(path);
            }
        }
        Ok(rewritten)
    }
}

fn is_rewritten(old: &[u8], new: &[u8]) -> bool {
    if [old, new].into_iter().any(lines::is_binary)
        || !(old.contains(&b'\r') || new.contains(&b'\r'))
    {
        return false;
    }
    let new_lines: HashSet<_> = ended_lines(new).collect();
    [false, true].into_iter().any(|had_return| {
        let old_lines = ended_lines(old).filter(|(_, has_return)| *has_return == had_return);
        let (kept, others): (Vec<_>, Vec<_>) = old_lines.partition(|it| new_lines.contains(it));
        let turned = others.iter().filter(|(text, _)| new_lines.contains(&(*text, !had_return)));
        turned.count() > kept.len().max(1)
    })
}

/// Each line without its ending, and whether that is CRLF.
fn ended_lines(text: &[u8]) -> impl Iterator<Item = (&[u8], bool)> {
    let lines = text.split_inclusive(|byte| *byte == b'\n').filter_map(|it| it.strip_suffix(b"\n"));
    lines.map(|line| line.strip_suffix(b"\r").map_or((line, false), |line| (line, true)))
}
