//! What is remembered of a session. Pi's extension has this in memory, but each hook is a process.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wf_base::Project;
use wf_base::file::{self, Lock};

use super::{Adapter, Used};

const FOLDER: &str = "sessions";
const KEPT: Duration = Duration::from_secs(30 * 24 * 60 * 60);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// Whether a workflow has been active since the person last spoke.
    pub guarded: bool,
    /// Whether the agent has done more than read since then.
    pub changed_anything: bool,
    /// What the agent ended its last run with.
    pub last_words: String,
    /// The main agent's.
    pub model: Option<String>,
    /// A command of the person's that has a question, which only a tool can put, and their last answer.
    pub waiting_command: Option<(String, Value)>,
    /// The long question that was last given to a hook to show.
    pub shown: Option<String>,
    /// The question that the person has been asked, or the agent has been told of.
    pub asked: Option<String>,
    /// The main agent, which has no name, and each subagent.
    pub contexts: BTreeMap<String, Context>,
    /// The calls that have begun, and may write.
    pub running: BTreeSet<String>,
    /// For the person, who is shown it by the next hook.
    pub untold: Vec<String>,
    pub warned: BTreeSet<String>,
    pub transcripts: BTreeMap<PathBuf, Bookmark>,
}

/// What one agent or subagent has been told.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Context {
    /// The view's key as of the last brief.
    pub briefed: Option<String>,
    pub rules: BTreeSet<String>,
    /// The workflow that it is part of, and how many TODOs were done when it joined.
    pub joined: Option<(String, usize)>,
}

/// How far a transcript's usage has been counted.
#[derive(Default, Serialize, Deserialize)]
pub struct Bookmark {
    offset: u64,
    last: Used,
}

impl Bookmark {
    pub fn at_end_of(transcript: &Path) -> Self {
        Self { offset: fs::metadata(transcript).map_or(0, |it| it.len()), ..Self::default() }
    }
}

impl Record {
    pub fn exists(project: &Project, session: &str) -> bool {
        path(project, session).exists()
    }

    pub fn read(project: &Project, session: &str) -> Self {
        let stored = fs::read(path(project, session)).unwrap_or_default();
        serde_json::from_slice(&stored).unwrap_or_default()
    }

    pub fn change<T>(
        project: &Project,
        session: &str,
        change: impl FnOnce(&mut Self) -> T,
    ) -> Result<T> {
        let folder = project.make_state_dir()?.join(FOLDER);
        let _lock = Lock::acquire(&folder.with_extension("lock"))?;
        let stored = fs::read(path(project, session)).unwrap_or_else(|_| {
            remove_old_files(&folder);
            Vec::new()
        });
        let mut record = serde_json::from_slice(&stored).unwrap_or_default();
        let result = change(&mut record);
        let changed = serde_json::to_vec(&record)?;
        if changed != stored {
            file::write_atomic(&path(project, session), &changed)?;
        }
        Ok(result)
    }

    /// What the transcripts have added since the last time, as the session takes usage.
    pub fn take_usage(&mut self, adapter: &dyn Adapter) -> Vec<Value> {
        let mut usage = Vec::new();
        for (transcript, mark) in &mut self.transcripts {
            let Ok(mut reader) = File::open(transcript).map(BufReader::new) else { continue };
            let _ = reader.seek(SeekFrom::Start(mark.offset));
            let mut line = Vec::new();
            while reader.read_until(b'\n', &mut line).is_ok() && line.ends_with(b"\n") {
                mark.offset += line.len() as u64;
                let entry = serde_json::from_slice(&std::mem::take(&mut line)).unwrap_or_default();
                let Some(used) = adapter.usage_in(&entry) else { continue };
                let counted = std::mem::replace(&mut mark.last, used.clone());
                let counted =
                    Some(counted).filter(|it| it.request == used.request).unwrap_or_default();
                usage.push(json!({
                    "input": used.input.saturating_sub(counted.input),
                    "output": used.output.saturating_sub(counted.output),
                }));
            }
        }
        usage
    }
}

/// The file for a session, or for a call, whose id is the host's own text.
pub fn path(project: &Project, id: &str) -> PathBuf {
    project.state_dir.join(FOLDER).join(wf_base::digest(id.as_bytes()))
}

fn remove_old_files(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let age =
            entry.metadata().and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
        if age.is_some_and(|age| age > KEPT) {
            let _ = fs::remove_file(entry.path());
        }
    }
}
