//! Taking the agent's changes to a file without the person's.

use std::fs;

use wf_base::file::FileError;

use crate::index::TempIndex;
use crate::{Repo, Result, lines};

/// What can be committed of a file that both the person and the agent have changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AgentsPart {
    /// The id of the committed content with only the agent's changes; `None` for no file.
    Content(Option<String>),
    /// The two changed the same or neighbouring lines, or the file cannot be split into lines.
    Overlaps,
    /// One of the contents is not in the repository, because it was never stored or was pruned.
    Unknown,
}

impl Repo {
    /// Applies to `committed` what changed from `kept` to `now`. Each is a content's id,
    /// as [`store_files`](Self::store_files) gives it, or `None` if there was no file.
    pub fn agents_part(
        &self,
        committed: Option<&str>,
        kept: Option<&str>,
        now: Option<&str>,
    ) -> Result<AgentsPart> {
        if now == kept || now == committed {
            return Ok(AgentsPart::Content(committed.map(str::to_owned)));
        }
        // If the person had only staged something, the file on disk has nothing of theirs.
        let needed = if kept == committed { [now, None, None] } else { [committed, kept, now] };
        for id in needed.into_iter().flatten() {
            if !self.has_object(id)? {
                return Ok(AgentsPart::Unknown);
            }
        }
        if kept == committed {
            return Ok(AgentsPart::Content(now.map(str::to_owned)));
        }
        let (Some(committed), Some(kept), Some(now)) = (committed, kept, now) else {
            return Ok(AgentsPart::Overlaps);
        };
        let contents = self.read_objects(&[committed, kept, now])?;
        if contents.iter().any(|content| lines::is_binary(content)) {
            return Ok(AgentsPart::Overlaps);
        }
        let scratch = TempIndex::empty(self)?;
        let mut merge = self.git(&["merge-file", "--quiet", "--stdout"]);
        for (name, content) in ["committed", "kept", "now"].into_iter().zip(contents) {
            let file = scratch.folder().join(name);
            fs::write(&file, content).map_err(FileError::io("write", &file))?;
            merge = merge.arg(file);
        }
        // Its exit status is the number of conflicts.
        let output = merge.accepting(&Vec::from_iter(0..=127))?;
        if !output.success() {
            return Ok(AgentsPart::Overlaps);
        }
        Ok(AgentsPart::Content(Some(self.store_text(&output.stdout)?)))
    }
}
