//! The workflow on disk, and the settings files.
//!
//! The file `state` has a copy to restore from, `wf.good`. Beside it, `active` exists while the
//! guard is on, for a caller that has to know when wf itself cannot run.

mod driver;
mod format;
mod migration;
mod settings;

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use serde::de::DeserializeOwned;
use wf_base::Project;
use wf_base::file::{self, FileError, Lock};
use wf_state::{Event, Gate, Notice, Pinned, Refusal, Start, Step, Workflow, step};

use self::format::{Content, Line, encode, read_file};
pub use self::settings::{Layer, SettingsFiles};

/// Every start looks for its branch among the earlier workflows, so that search is bounded.
const SEARCHED_WORKFLOWS: usize = 100;

/// Why the store gave no answer.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// The event is not allowed now.
    #[error("{}", .0.refusal)]
    Refused(Box<Refused>),
    /// The state was edited or cannot be read, which is a hold.
    #[error(transparent)]
    Damaged(Damage),
    /// The state is in a format from the future.
    #[error("{0} was written by a newer wf (format {1}); update wf, or `wf cancel`")]
    TooNew(PathBuf, u32),
    /// The disk refused.
    #[error(transparent)]
    File(#[from] FileError),
}

/// An event that was not applied.
#[derive(Debug)]
pub struct Refused {
    /// Why.
    pub refusal: Refusal,
    /// The workflow that would not have it.
    pub workflow: Option<Workflow>,
    /// What had happened before, when a dead process's work was finished.
    pub earlier: Vec<Notice>,
}

pub(crate) fn refused(refusal: Refusal, workflow: Option<Workflow>) -> StoreError {
    StoreError::Refused(Box::new(Refused { refusal, workflow, earlier: Vec::new() }))
}

/// State that cannot be used. The workflow holds until it is restored or cancelled.
#[derive(Clone, Debug, thiserror::Error)]
#[error("The workflow's stored state {cause}.")]
pub struct Damage {
    cause: Cause,
    /// Whether there is a good copy.
    pub is_restorable: bool,
}

#[derive(Clone, Debug, thiserror::Error)]
enum Cause {
    #[error("is missing")]
    Missing,
    #[error("was changed by something other than wf")]
    Edited,
    #[error("cannot be read ({0})")]
    Unreadable(String),
}

/// An event that was applied and stored.
pub struct Applied {
    /// What it did.
    pub step: Step,
    /// Present if it left an effect pending, which the holder has to carry out.
    pub lease: Option<Lease>,
}

/// Tells other processes that a pending effect's process is alive. Keep it until its outcome is
/// applied.
pub struct Lease {
    path: PathBuf,
    _lock: Lock,
}

impl Drop for Lease {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// The state of one work tree. Reading never waits; writes are atomic and under a short lock.
#[derive(Clone)]
pub struct Store {
    project: Project,
}

impl Store {
    /// The store of `project`. Nothing is created until something is written.
    pub fn new(project: &Project) -> Self {
        Self { project: project.clone() }
    }

    /// The workflow as the guard sees it. Damaged state is a hold, so it is read-only.
    pub fn gate(&self) -> Result<Option<Gate>, StoreError> {
        let read = || self.read::<Gate>(Line::Gate, |gate| !gate.active);
        match self.with_abandonment(read, |gate| Some((gate.id.clone(), gate.ticket?))) {
            Ok(Some((gate, true))) => Ok(Some(Gate { stage: gate.stage.at_rest(), ..gate })),
            Ok(found) => Ok(found.map(|(gate, _)| gate)),
            Err(StoreError::Damaged(_)) => Ok(Some(Gate::damaged())),
            Err(error) => Err(error),
        }
    }

    /// The latest workflow, even if it is over. A review whose process died is not shown.
    pub fn load(&self) -> Result<Option<Workflow>, StoreError> {
        Ok(self.load_with_abandonment()?.map(|(mut workflow, abandoned)| {
            if abandoned {
                workflow.stage = workflow.stage.at_rest();
            }
            workflow
        }))
    }

    /// The ticket of a pending effect whose process died, to apply [`Event::Interrupted`] to.
    pub fn abandoned(&self) -> Result<Option<u64>, StoreError> {
        let abandoned = self.load_with_abandonment()?.filter(|(_, abandoned)| *abandoned);
        Ok(abandoned.and_then(|(workflow, _)| Some(workflow.pending?.ticket)))
    }

    /// When the workflow was last stored.
    pub fn changed_at(&self) -> Option<std::time::SystemTime> {
        fs::metadata(self.path("state")).and_then(|it| it.modified()).ok()
    }

    /// Whether the preflight commands are still those that `workflow` has.
    pub fn has_same_commands(&self, workflow: &Workflow) -> bool {
        match self.read::<Gate>(Line::Gate, |_| false) {
            Ok(Some(gate)) => gate.preflight == Gate::of(workflow).preflight,
            _ => true,
        }
    }

    /// Whether the effect that `workflow` has pending is still wanted.
    pub fn still_wants(&self, workflow: &Workflow) -> bool {
        let ticket = workflow.pending.as_ref().map(|pending| pending.ticket);
        let gate = self.read::<Gate>(Line::Gate, |_| false);
        gate.is_ok_and(|gate| gate.is_some_and(|g| g.id == workflow.id && g.ticket == ticket))
    }

    /// Starts a workflow with `begin`, in place of one that is over or tentative.
    pub fn start(
        &self,
        mut start: Start,
        pinned: Pinned,
        begin: Event,
    ) -> Result<Applied, StoreError> {
        let _lock = self.lock()?;
        let earlier = self.read_workflow()?;
        if earlier.as_ref().is_some_and(|it| !it.is_over() && !it.start.tentative) {
            return Err(refused(Refusal::AlreadyUnderWay, earlier));
        }
        if earlier.as_ref().is_some_and(|it| it.is_over() && it.pending.is_some()) {
            return Err(refused(Refusal::Busy, earlier));
        }
        // A follow-up in a checkout that wf made can still remove it afterwards.
        start.has_own_worktree |= earlier.as_ref().is_some_and(|it| it.start.has_own_worktree);
        // A tentative workflow leaves no history, and its id is taken all the same.
        let last_id = earlier.as_ref().map(|earlier| earlier.id.clone());
        if let Some(earlier) = earlier.filter(|earlier| !earlier.start.tentative) {
            file::write_atomic(&self.history_path(&earlier.id), &encode(&earlier))?;
        }
        let now = ZonedDateTime::now();
        let id = (0..)
            .map(|later| now.saturating_add(SignedDuration::from_secs(later)))
            .map(|time| time.strftime("wf-%Y%m%d-%H%M%S").to_string())
            .filter(|id| Some(id) != last_id.as_ref())
            .find(|id| !self.history_path(id).exists() && self.claim(id))
            .expect("history is finite");
        let workflow = Workflow::new(id, start, pinned, now.timestamp());
        let workflow = workflow.map_err(|refusal| refused(refusal, None))?;
        self.sweep();
        // Whoever drove the last workflow has no claim to this one.
        remove(&self.path("driver"))?;
        self.store_step(workflow, begin)
    }

    /// Applies `event` to the stored workflow. With `id`, only to that one.
    pub fn apply(&self, id: Option<&str>, event: Event) -> Result<Applied, StoreError> {
        let none = || refused(Refusal::NoWorkflow, None);
        self.read_workflow()?.ok_or_else(none)?;
        let _lock = self.lock()?;
        let workflow = self.read_workflow()?.filter(|w| id.is_none_or(|id| id == w.id));
        self.store_step(workflow.ok_or_else(none)?, event)
    }

    /// Applies an event that asks for no effect to the workflow `id`, even if another has followed it.
    pub fn apply_to_past(&self, id: &str, event: Event) -> Result<Step, StoreError> {
        let _lock = self.lock()?;
        if let Some(current) = self.read_workflow()?.filter(|it| it.id == id) {
            return Ok(self.store_step(current, event)?.step);
        }
        let past = self.find(Some(id))?.ok_or_else(|| refused(Refusal::NoWorkflow, None))?;
        let step = step(&past, event, Timestamp::now()).map_err(|it| refused(it, None))?;
        file::write_atomic(&self.history_path(id), &encode(&step.workflow))?;
        Ok(step)
    }

    /// Replaces damaged state with the last good copy.
    pub fn restore(&self) -> Result<(), StoreError> {
        let _lock = self.lock()?;
        migration::before_replacing(&self.project, &self.project.good_copy());
        match read_file::<Workflow>(&self.project.good_copy(), Line::Workflow)? {
            Content::Good(workflow) => self.set_aside().and_then(|()| self.save(&workflow)),
            _ => Err(refused(Refusal::NoGoodCopy, None)),
        }
    }

    /// Ends a workflow whose state cannot be read, keeping the file as `state.damaged`.
    pub fn abandon(&self) -> Result<(), StoreError> {
        let _lock = self.lock()?;
        remove(&self.project.good_copy())?;
        self.set_aside()?;
        Ok(remove(&self.path("active"))?)
    }

    /// Moves state that began with no repository into the one that has since been made, where
    /// `git clean` cannot reach it. Afterwards the project has to be located again.
    pub fn move_into_repository(&self) -> Result<(), StoreError> {
        let loose = &self.project.state_dir;
        let Some(repository) = &self.project.repository else { return Ok(()) };
        let home = repository.git_dir.join("wf");
        let settled = |w: Workflow| w.pending.is_none() && w.tracking.is_some() && w.commits();
        if *loose != home && !home.exists() {
            let _lock = self.lock()?;
            if self.read_workflow()?.is_some_and(settled) && fs::rename(loose, &home).is_ok() {
                let _ = fs::rename(home.join("wf.good"), home.with_extension("good"));
                let _ = loose.parent().map(fs::remove_dir);
            }
        }
        Ok(())
    }

    /// The workflow with this id, or else the latest that is more than tentative.
    pub fn find(&self, id: Option<&str>) -> Result<Option<Workflow>, StoreError> {
        let wanted = |w: &Workflow| id.map_or(!w.start.tentative, |id| id == w.id);
        if let Some(current) = self.load()?.filter(wanted) {
            return Ok(Some(current));
        }
        let names = fs::read_dir(self.path("history")).into_iter().flatten().flatten();
        let names = names.filter_map(|entry| entry.file_name().into_string().ok());
        let name = names.filter(|name| id.map_or(name.starts_with("wf-"), |id| id == name)).max();
        match name.map(|name| read_file(&self.history_path(&name), Line::Workflow)).transpose()? {
            Some(Content::Good(workflow)) => Ok(Some(workflow)),
            _ => Ok(None),
        }
    }

    /// Copies the workflows of a work tree that is about to be removed, with reviewers' replies.
    pub fn adopt_history_of(&self, other: &Store) -> Result<(), StoreError> {
        self.project.make_state_dir()?;
        for workflow in other.newest_first()? {
            file::write_atomic(&self.history_path(&workflow.id), &encode(&workflow))?;
            let replies = format!("replies/{}", workflow.id);
            for entry in fs::read_dir(other.path(&replies)).into_iter().flatten().flatten() {
                if let Ok(reply) = fs::read(entry.path()) {
                    file::write_atomic(&self.path(&replies).join(entry.file_name()), &reply)?;
                }
            }
        }
        Ok(())
    }

    /// The latest workflow that committed to `branch`, if the store still has one.
    pub fn latest_on(&self, branch: &str) -> Result<Option<Workflow>, StoreError> {
        Ok(self.newest_first()?.find(|workflow| workflow.branch_to_push() == Some(branch)))
    }

    /// The current workflow and the recent ones that can be read.
    pub fn newest_first(&self) -> Result<impl Iterator<Item = Workflow>, StoreError> {
        let entries = fs::read_dir(self.path("history")).into_iter().flatten().flatten();
        let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
        paths.sort();
        let recent = paths.into_iter().rev().take(SEARCHED_WORKFLOWS);
        let earlier = recent.filter_map(|path| match read_file(&path, Line::Workflow) {
            Ok(Content::Good(workflow)) => Some(workflow),
            _ => None,
        });
        Ok(self.load()?.into_iter().chain(earlier))
    }

    fn store_step(&self, before: Workflow, event: Event) -> Result<Applied, StoreError> {
        let step = match step(&before, event, Timestamp::now()) {
            Ok(step) => step,
            Err(refusal) => return Err(refused(refusal, Some(before))),
        };
        let after = &step.workflow;
        // The lease comes first, so that nobody sees a live effect without one.
        let mut lease = None;
        if let Some(pending) = &after.pending
            && after.pending != before.pending
        {
            let path = self.lease_path(&after.id, pending.ticket);
            lease = Some(Lease { _lock: Lock::acquire(&path)?, path });
        }
        if after.usage() != before.usage() {
            crate::run::record_cost(&self.project, after)?;
        }
        if *after != before {
            self.save(after)?;
        }
        Ok(Applied { step, lease })
    }

    fn save(&self, workflow: &Workflow) -> Result<(), StoreError> {
        migration::before_replacing(&self.project, &self.path("state"));
        let bytes = encode(workflow);
        let marker = self.path("active");
        if workflow.is_active() {
            fs::File::create(&marker).map_err(FileError::io("write", &marker))?;
        }
        file::write_atomic(&self.path("state"), &bytes)?;
        // The step is stored. Failing now would report an event as lost that is not.
        if file::write_atomic(&self.project.good_copy(), &bytes).is_err() {
            let _ = remove(&self.project.good_copy());
        }
        if !workflow.is_active() {
            remove(&marker)?;
        }
        Ok(())
    }

    fn load_with_abandonment(&self) -> Result<Option<(Workflow, bool)>, StoreError> {
        self.with_abandonment(
            || self.read_workflow(),
            |w| Some((w.id.clone(), w.pending.as_ref()?.ticket)),
        )
    }

    /// Reads, and says whether the pending effect's process is dead.
    fn with_abandonment<T>(
        &self,
        read: impl Fn() -> Result<Option<T>, StoreError>,
        pending: impl Fn(&T) -> Option<(String, u64)>,
    ) -> Result<Option<(T, bool)>, StoreError> {
        let mut unleased = None;
        while let Some(found) = read()? {
            match pending(&found) {
                Some(effect) if unleased.as_ref() == Some(&effect) => {
                    return Ok(Some((found, true)));
                }
                // It may just have finished, which only a second read can tell.
                Some(effect) if !Lock::is_held(&self.lease_path(&effect.0, effect.1)) => {
                    unleased = Some(effect);
                }
                _ => return Ok(Some((found, false))),
            }
        }
        Ok(None)
    }

    fn read_workflow(&self) -> Result<Option<Workflow>, StoreError> {
        self.read(Line::Workflow, Workflow::is_over)
    }

    fn read<T: DeserializeOwned>(
        &self,
        line: Line,
        is_over: impl Fn(&T) -> bool,
    ) -> Result<Option<T>, StoreError> {
        let damage = match read_file(&self.path("state"), line)? {
            Content::Good(found) => return Ok(Some(found)),
            Content::Damaged(cause) => Some(cause),
            Content::Missing => None,
        };
        match (damage, read_file(&self.project.good_copy(), line)) {
            (None, Ok(Content::Missing)) => Ok(None),
            // The first workflow was stored between the two reads.
            (None, _) if self.path("state").exists() => self.read(line, is_over),
            (_, Ok(Content::Good(copy))) if is_over(&copy) => Ok(Some(copy)),
            (cause, copy) => Err(StoreError::Damaged(Damage {
                cause: cause.unwrap_or(Cause::Missing),
                is_restorable: matches!(copy, Ok(Content::Good(_))),
            })),
        }
    }

    fn set_aside(&self) -> Result<(), StoreError> {
        let state = self.path("state");
        match fs::rename(&state, self.path("state.damaged")) {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                Err(FileError::io("move", &state)(error).into())
            }
            _ => Ok(()),
        }
    }

    /// Linked work trees share branches and the stash, so their workflows must not share an id.
    fn claim(&self, id: &str) -> bool {
        let shared = self.project.repository.as_ref().map(|repository| &repository.common_dir);
        // If the claim cannot be written, storing the workflow will say why.
        shared.is_none_or(|shared| {
            file::write_new(&shared.join("wf-ids").join(id), b"").unwrap_or(true)
        })
    }

    /// Removes what crashes left behind.
    fn sweep(&self) {
        let leases = fs::read_dir(self.path("leases")).into_iter().flatten().flatten();
        for lease in leases.map(|entry| entry.path()).filter(|path| !Lock::is_held(path)) {
            let _ = fs::remove_file(lease);
        }
    }

    fn lock(&self) -> Result<Lock, FileError> {
        Lock::acquire(&self.project.make_state_dir()?.join("lock"))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.project.state_dir.join(name)
    }

    fn history_path(&self, id: &str) -> PathBuf {
        self.path("history").join(id)
    }

    fn lease_path(&self, id: &str, ticket: u64) -> PathBuf {
        self.path("leases").join(format!("{id}.{ticket}"))
    }
}

fn remove(path: &Path) -> Result<(), FileError> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.map_err(FileError::io("remove", path)),
    }
}
