//! Who changed what.
//!
//! wf looks at the files whenever the turn passes: before and after each call of the agent's that
//! can write, and whenever it takes the work. What differs from the last look is credited to whoever
//! had the turn in between, unless its content shows it to be somebody else's. The person's share
//! goes into the workflow, and a copy of it into the [`safe`].

mod calls;
pub mod ignored;
mod judge;
mod look;
mod processes;
mod record;
pub mod safe;
mod uncommitted;

use std::collections::BTreeSet;

use anyhow::Result;
use wf_base::RepoPath;
use wf_base::process::Cancel;
use wf_state::{Authorship, Event, Notice, Share, Stage, Workflow};

pub use self::calls::{begin_call, end_calls, watch};
pub use self::judge::Author;
use self::record::Record;
pub use self::uncommitted::Traces;
use crate::Workspace;
use crate::checkout::Checkout;
use crate::provenance::Ledger;

/// One look at the files. No other process can take one, or write wf's own files, meanwhile.
pub struct Witness<'a> {
    checkout: &'a Checkout<'a>,
    pub ledger: Ledger,
    /// The workflow as it is now, which may be later than the checkout's.
    pub workflow: Workflow,
    record: Record,
    found: Authorship,
}

impl<'a> Witness<'a> {
    /// Outside a workflow that is under way, it records nothing.
    pub fn new(checkout: &'a Checkout<'a>) -> Result<Self> {
        let workspace = checkout.workspace;
        let ledger = Ledger::open(&workspace.project)?;
        let given = checkout.workflow.cloned().unwrap_or_default();
        let workflow = workspace.workflow()?.filter(|it| it.id == given.id).unwrap_or(given);
        let record = Record::load(&workspace.project, &workflow.id);
        Ok(Self { checkout, ledger, workflow, record, found: Authorship::default() })
    }

    fn is_on_duty(&self) -> bool {
        self.workflow.tracking.is_some() && !self.workflow.is_over()
    }

    fn is_left_out(&self, path: &RepoPath) -> bool {
        self.workflow.tracking.as_ref().is_some_and(|tracking| tracking.leaves_out(path))
    }

    /// Takes the present content of `paths` for `author`'s.
    pub fn credit(
        mut self,
        paths: impl IntoIterator<Item = RepoPath>,
        author: Author,
    ) -> Result<()> {
        self.look_at(paths.into_iter().collect(), Some(author))
    }

    /// Makes all that is uncommitted in `paths` the person's. They have to have been looked at.
    pub fn give_to_person(mut self, paths: &BTreeSet<RepoPath>) -> Result<()> {
        for path in paths {
            let Some(seen) = self.record.files.get(path).cloned() else { continue };
            self.protect(path, &seen)?;
            if !self.forget_written(path) {
                self.found.shares.insert(path.clone(), Some((seen.judged, Share::Whole)));
            }
        }
        self.store()?;
        // The person knows, and is told so in other words.
        self.record.untold.retain(|notice| !matches!(notice, Notice::Theirs(_)));
        self.record.save(&self.checkout.workspace.project)
    }

    /// The id that the file at `path` had at the last look, if it was there and uncommitted.
    pub fn last_seen(&self, path: &RepoPath) -> Option<&str> {
        self.record.files.get(path)?.blob.as_deref()
    }

    /// The workflow is told first. If the record then fails, the next look finds nothing new in it.
    fn store(&mut self) -> Result<()> {
        let workspace = self.checkout.workspace;
        let found = std::mem::take(&mut self.found);
        if found != Authorship::default() {
            let step = workspace.store().apply(Some(&self.workflow.id), Event::Seen(found))?.step;
            self.workflow = step.workflow;
            self.record.untold.extend(step.notices);
        }
        self.record.save(&workspace.project)
    }
}

/// Looks at the files of the workflow that is under way.
pub(crate) fn look(workspace: &Workspace, cancel: &Cancel) -> Result<()> {
    match workspace.workflow_under_way().filter(|workflow| workflow.tracking.is_some()) {
        Some(it) => Witness::new(&Checkout::of_workflow(workspace, &it, cancel)?)?.look_around(),
        None => Ok(()),
    }
}

/// Looks at the files if `workflow` has begun or ceased to take every change for the work. It is
/// stored already, so an interrupt must not stop this.
pub(crate) fn pass_turn(workspace: &Workspace, workflow: &Workflow) -> Result<()> {
    let record = Record::load(&workspace.project, &workflow.id);
    if record.takes_every_change == workflow.takes_every_change() {
        return Ok(());
    }
    look(workspace, &Cancel::default())
}

/// Has every change since the last look count as the work, if nobody watches and the stage can edit.
/// That is for when no look could mark the start of the turn: wf was killed, or the host has gone.
pub(crate) fn presume_turn(workspace: &Workspace, workflow: &Workflow) -> Result<()> {
    if workflow.custody.is_watched
        || workflow.hold.is_some()
        || workflow.stage.at_rest() != Stage::Implement
    {
        return Ok(());
    }
    let _lock = Ledger::open(&workspace.project)?;
    let mut record = Record::load(&workspace.project, &workflow.id);
    record.takes_every_change = true;
    record.save(&workspace.project)
}

/// For when `workflow` has come to rest. Returns what the looks so far have found.
pub(crate) fn hand_over(workspace: &Workspace, workflow: &Workflow) -> Result<Vec<Notice>> {
    pass_turn(workspace, workflow)?;
    let project = &workspace.project;
    let _lock = Ledger::open(project)?;
    let mut record = Record::load(project, &workflow.id);
    let news = std::mem::take(&mut record.untold);
    if workflow.is_over() {
        Record::remove(project);
    } else if !news.is_empty() {
        record.save(project)?;
    }
    Ok(news)
}
