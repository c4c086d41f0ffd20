//! One task of a run: text, a plan's file or an issue.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use wf_base::{file, text};
use wf_state::{Stage, Workflow};

use super::{Roster, cap};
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
    /// What became of it, once it has a workflow.
    pub started: Option<Started>,
    /// Why the run could not start it, or go on with it.
    pub failure: Option<String>,
}

/// What is still known of a task when its checkout is gone.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Started {
    /// The top of its checkout.
    pub folder: PathBuf,
    /// Its branch.
    pub branch: Option<String>,
    /// Whether it was done when it was last seen.
    pub is_done: bool,
}

impl Started {
    /// For `workflow` as it is now.
    pub fn of(workflow: &Workflow, folder: PathBuf) -> Self {
        let branch = workflow.own_branch().map(str::to_owned);
        Self { folder, branch, is_done: workflow.stage == Stage::Done }
    }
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
            Source::Issue(number) => format!("#{number}"),
            Source::Plan(path) => text::one_line(&file::read_text(path)?.unwrap_or_default()),
        };
        Ok(Self {
            key: wf_base::digest(identity.as_bytes())[..16].to_owned(),
            source,
            started: None,
            failure: None,
        })
    }

    /// Its checkout, and its latest workflow there; none if it has no checkout.
    pub fn find(&self, here: &Workspace) -> Result<Option<(Workspace, Workflow)>> {
        let Some(started) = self.started.as_ref().filter(|it| it.folder.join(".git").exists())
        else {
            return Ok(None);
        };
        let checkout = here.beside(&started.folder)?;
        let store = checkout.store();
        let found = store.newest_first()?.find(|it| it.start.run_key.as_ref() == Some(&self.key));
        Ok(found.map(|workflow| (checkout, workflow)))
    }

    /// What to call it, with any secret still in.
    pub fn title(&self) -> String {
        match &self.source {
            Source::Text(words) => words.lines().next().unwrap_or_default().to_owned(),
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
        start.merges_into.clone_from(&roster.base);
        start.is_unattended = true;
        // The person's unpushed commits would be published with every task.
        start.wants_remote_base = Some(true);
        // What the same task cost in a run long ago is not this one's.
        file::remove_folder_by_force(&cap::costs(&workspace.project, &self.key));
        Ok(prepared)
    }
}
