//! One task of a run: text, a plan's file or an issue.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use wf_base::{file, text};

use super::{Roster, cap};
use crate::door::{Door, Reader};
use crate::order::{self, Order, Prepared};
use crate::{Rejection, Watch, Workspace};

/// A task, as it was given.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Task {
    /// The same for the same task, in any run.
    pub key: String,
    /// What it is.
    pub source: Source,
    /// Why it could not be started.
    pub failure: Option<String>,
}

/// What a task is.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Source {
    /// The person's words.
    Text(String),
    /// The issue with this number.
    Issue(u64),
    /// The plan in this file.
    Plan(PathBuf),
}

impl Task {
    /// Reads `given`. A path is looked for in each of `folders`.
    pub fn of(given: &str, folders: &[&Path]) -> Result<Self> {
        let given = given.trim();
        let name = given.trim_matches('`');
        let path = folders.iter().map(|folder| folder.join(name)).find(|path| path.is_file());
        let source = match (name.trim_start_matches('#').parse(), path) {
            _ if given.is_empty() => bail!(Rejection::usage("a task is empty; say what it is for")),
            (Ok(number), _) => Source::Issue(number),
            (_, Some(path)) => Source::Plan(path.canonicalize()?),
            _ if name.ends_with(".md") && !name.contains(char::is_whitespace) => {
                bail!(Rejection::usage(format!("there is no file {name}; check the path")))
            }
            _ => Source::Text(given.to_owned()),
        };
        let identity = match &source {
            Source::Text(words) => text::one_line(words),
            other => serde_json::to_string(other)?,
        };
        Ok(Self {
            key: wf_base::digest(identity.as_bytes())[..16].to_owned(),
            source,
            failure: None,
        })
    }

    /// What to call it until its workflow has a title.
    pub fn title(&self) -> String {
        match &self.source {
            Source::Text(words) => {
                let words = Door::default().pass(words, Reader::Model);
                text::gist(words.lines().next().unwrap_or_default(), 100)
            }
            Source::Issue(number) => format!("Issue #{number}"),
            Source::Plan(path) => {
                text::one_line(&path.file_name().unwrap_or_default().to_string_lossy())
            }
        }
    }

    /// Its workflow, for a checkout of its own on the remote's base, with nobody there.
    pub fn prepare(
        &self,
        workspace: &Workspace,
        watch: &Watch<'_>,
        roster: &Roster,
    ) -> Result<Prepared> {
        let mut order = Order { worktree: true, quick: roster.quick, ..Order::default() };
        match &self.source {
            Source::Text(words) => order.task.clone_from(words),
            Source::Issue(number) => order.issue = Some(*number),
            Source::Plan(path) => {
                let plan = file::read_text(path)?;
                order.plan = Some(plan.with_context(|| format!("{} is gone", path.display()))?);
                order.plan_file = Some(path.clone());
            }
        }
        let mut prepared = order::prepare(workspace, watch, order)?;
        let start = &mut prepared.start;
        start.run_key = Some(self.key.clone());
        start.is_unattended = true;
        // The person's unpushed commits would be published with every task.
        start.wants_remote_base = Some(true);
        // What the same task cost in a run long ago is not this one's.
        file::remove_folder_by_force(&cap::costs(&workspace.project, &self.key));
        Ok(prepared)
    }
}
