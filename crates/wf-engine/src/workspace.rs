//! A project on a host.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail};
use wf_base::git::Head;
use wf_base::process::Cancel;
use wf_base::{Project, RepoPath, TreeId, disk};
use wf_git::Repo;
use wf_memory::Notes;
use wf_sandbox::{Level, Site};
use wf_state::settings::Resolved;
use wf_state::{Event, Mode, Notice, Settings, Workflow};

use crate::checkout::paths_of;
use crate::store::SettingsFiles;
use crate::{Host, Rejection, Store, StoreError};

/// The project around a working directory, with its stored workflow and its settings.
#[derive(Clone, Debug)]
pub struct Workspace {
    /// The working directory.
    pub cwd: PathBuf,
    /// The project's folders.
    pub project: Project,
    /// The machine.
    pub host: Host,
    pub(crate) agent_dir: PathBuf,
}

impl Workspace {
    /// The project around `folder`. While a workflow is under way, the root is that workflow's.
    pub fn open(folder: &Path, host: Host) -> Result<Self> {
        let mut workspace = Self::locate(folder, host)?;
        if let Some(workflow) = workspace.workflow_under_way() {
            workspace.set_root(&workflow.start.root);
        }
        Ok(workspace)
    }

    /// The project around `folder`, going by its files alone. It reads no state, so it is quicker.
    pub fn locate(folder: &Path, host: Host) -> Result<Self> {
        let cannot_enter = || format!("cannot work in the folder {}", folder.display());
        let cwd = folder.join(".").canonicalize().with_context(cannot_enter)?;
        let project = Project::locate(&cwd).with_context(cannot_enter)?;
        Ok(Self { agent_dir: host.agent_dir(&cwd), cwd, project, host })
    }

    /// The same project in the repository's work tree at `top`.
    pub fn beside(&self, top: &Path) -> Result<Self> {
        let mut there = Self::locate(top, self.host.clone())?;
        there.set_root(&self.root_from_top());
        there.cwd.clone_from(&there.project.root);
        Ok(there)
    }

    pub(crate) fn set_root(&mut self, from_top: &str) {
        self.project.root = self.project.top().join(from_top).components().collect();
    }

    /// Where its workflows are kept.
    pub fn store(&self) -> Store {
        Store::new(&self.project)
    }

    /// Applies an event that asks for no effect to `workflow`.
    pub fn note(&self, workflow: &Workflow, event: Event) -> Result<Vec<Notice>, StoreError> {
        Ok(self.store().apply(Some(&workflow.id), event)?.step.notices)
    }

    /// The latest workflow, even if it is over.
    pub fn workflow(&self) -> Result<Option<Workflow>, StoreError> {
        self.store().load()
    }

    /// The workflow with this id, or else the latest.
    pub fn find_workflow(&self, id: Option<&str>) -> Result<Workflow> {
        match (self.store().find(id)?, id) {
            (Some(workflow), _) => Ok(workflow),
            (None, Some(id)) => bail!(Rejection::refused(format!(
                "There is no workflow {id} here. `wf log` shows the latest."
            ))),
            (None, None) => bail!(Rejection::refused(
                "No workflow has run here yet. Start one with `wf start TASK`."
            )),
        }
    }

    /// The workflow under way, or else the latest on the current branch, or else the latest.
    pub fn workflow_of_branch(&self) -> Result<Workflow> {
        if self.project.repository.is_some()
            && self.workflow_under_way().is_none_or(|it| it.start.tentative)
            && let Some(branch) = self.repo(Mode::Observes, &Default::default())?.head()?.branch
            && let Some(workflow) = self.store().newest_first()?.find(|it| it.describes(&branch))
        {
            return Ok(workflow);
        }
        self.find_workflow(None)
    }

    /// The workflow whose words are sent next: the one under way, or the current branch's latest. For
    /// `replies`, it is the latest there that had comments.
    pub fn workflow_to_edit(&self, replies: bool) -> Result<Workflow> {
        let latest = self.workflow_of_branch()?;
        let has_words = |it: &Workflow| {
            it.branch() == latest.branch()
                && it.start.rebase.is_none()
                && !it.start.tentative
                && (!replies || !it.start.comments.is_empty())
        };
        let newer = self.store().newest_first()?.find(has_words).filter(|_| latest.is_over());
        match newer.unwrap_or(latest) {
            over if over.is_over() => crate::history::with_earlier_work(self, &over),
            under_way => Ok(under_way),
        }
    }

    /// The workflow that is active or paused. Damaged state counts as none: the cycle's commands
    /// report it, and it should not stop a change of settings.
    pub fn workflow_under_way(&self) -> Option<Workflow> {
        self.workflow().ok().flatten().filter(|workflow| !workflow.is_over())
    }

    pub(crate) fn settings_files(&self) -> SettingsFiles<'_> {
        SettingsFiles { project: &self.project, agent_dir: &self.agent_dir }
    }

    /// The settings as they are on disk.
    pub fn settings(&self) -> Result<Resolved> {
        Ok(self.settings_files().read()?)
    }

    /// The project's plans, solutions and memory, where the settings have them.
    pub fn notes(&self) -> Notes {
        match self.workflow_under_way() {
            Some(workflow) => self.notes_of(&workflow),
            // Settings that cannot be read are reported by whatever needs them most.
            None => self.notes_under(&self.settings().map(|it| it.settings).unwrap_or_default()),
        }
    }

    /// The same, where `workflow` has them.
    pub fn notes_of(&self, workflow: &Workflow) -> Notes {
        // Going by the commit that the work started from, nothing in the work can move the notes.
        let tracking = workflow.tracking.as_ref().filter(|it| it.mode == Mode::Commits);
        let notes = self.notes_at(&workflow.pinned.settings, tracking.map(|it| &it.base));
        let notes = if workflow.keeps_notes_local { notes.kept_local() } else { notes };
        if workflow.commits() { notes.for_branch_of(workflow) } else { notes }
    }

    /// The same, where `settings` have them.
    pub fn notes_under(&self, settings: &Settings) -> Notes {
        self.notes_at(settings, None)
    }

    fn notes_at(&self, settings: &Settings, start: Option<&Head>) -> Notes {
        let place = settings.notes.as_deref();
        let committed = if place.is_none() { self.notes_in(start) } else { Vec::new() };
        Notes::new(&self.project, place, self.host.home(), &committed)
    }

    /// Whether HEAD has notes of any kind.
    pub fn commits_notes(&self) -> bool {
        !self.notes_in(None).is_empty()
    }

    /// The places at which `start`, or else HEAD, has notes. What git cannot show has none.
    fn notes_in(&self, start: Option<&Head>) -> Vec<&'static str> {
        let find = || -> wf_git::Result<_> {
            let repo = self.repo(Mode::Observes, &Cancel::default())?;
            let tree = match start {
                Some(start) => repo.tree_or_empty(start.commit.as_ref())?,
                None => repo.head_tree()?,
            };
            let mut places = vec![
                Project::MEMORY,
                Project::MEMORY_ADDITIONS,
                Project::CONVENTIONS,
                Project::PLANS,
                Project::SOLUTIONS,
            ];
            places.retain(|place| self.has_notes_at(&repo, &tree, place).unwrap_or(false));
            Ok(places)
        };
        self.project.repository.as_ref().and_then(|_| find().ok()).unwrap_or_default()
    }

    fn has_notes_at(&self, repo: &Repo, tree: &TreeId, place: &str) -> wf_git::Result<bool> {
        let path = self.path_from_top(place);
        let Some(id) = repo.entries(tree, [&path])?.remove(&path).flatten() else {
            return Ok(false);
        };
        if place == Project::MEMORY {
            return Ok(true);
        }
        let folder = TreeId::new(id);
        let files = paths_of(&repo.changes(&repo.tree_or_empty(None)?, &folder)?);
        if [Project::MEMORY_ADDITIONS, Project::CONVENTIONS].contains(&place) {
            return Ok(files.iter().any(|file| file.ends_with(".json")));
        }
        // A project may have pages of its own there. They are read in lots, as one find is enough.
        for lot in files.chunks(16) {
            let texts = repo.texts(&folder, lot, |file| file.ends_with(".md"))?;
            if texts.values().any(|text| wf_memory::is_saved_document(text)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Pi's default model, if reviewers have to be told its name. They load no extension unasked,
    /// and Pi would silently run another model in place of one that it cannot find.
    pub(crate) fn default_model_from_an_extension(&self) -> Option<String> {
        let settings = wf_base::json::Document::read(&self.agent_dir.join("settings.json")).ok()?;
        let provider = settings.object.get("defaultProvider")?.as_str()?;
        let model = settings.object.get("defaultModel")?.as_str()?;
        if provider == "llama.cpp" { Some(format!("{provider}/{model}")) } else { None }
    }

    /// Whether this process runs under some Pi, and the workflow is driven by none of those above
    /// it. A Pi that the driving one has started is part of its work.
    pub(crate) fn is_driven_by_another(&self) -> bool {
        let Some(above) = self.host.variable("WF_PI_PIDS").and_then(|it| it.to_str()) else {
            return false;
        };
        let driver = self.store().other_driver(0);
        driver.is_some_and(|driver| !above.split(',').any(|pid| pid.parse() == Ok(driver)))
    }

    /// How commands are confined here.
    pub fn sandbox(&self) -> Level {
        Level::detect(self.host.sandbox_cap())
    }

    pub(crate) fn site(&self) -> Site<'_> {
        let host = &self.host;
        Site {
            project: &self.project,
            home: host.home(),
            temp_dir: host.temp_dir(),
            variables: &host.variables,
            cap: host.sandbox_cap(),
        }
    }

    pub(crate) fn repo(&self, mode: Mode, cancel: &Cancel) -> wf_git::Result<Repo> {
        open_repo(&self.project, mode, cancel)
    }

    /// All that `workflow` has committed, as a diff.
    pub fn diff_of(&self, workflow: &Workflow, cancel: &Cancel) -> Result<String> {
        let repo = self.repo(Mode::Observes, cancel)?;
        let start = workflow.starting_tree.clone().map_or_else(|| repo.tree_or_empty(None), Ok)?;
        Ok(repo.diff(&start, &repo.head_tree()?)?)
    }

    /// The project's root, from the top of the work tree; empty if they are the same.
    pub(crate) fn root_from_top(&self) -> String {
        let root = self.project.root.strip_prefix(self.project.top()).unwrap_or(Path::new(""));
        root.to_string_lossy().into_owned()
    }

    /// `path`, given from the project's root, as git names it.
    pub(crate) fn path_from_top(&self, path: &str) -> RepoPath {
        RepoPath::new(self.root_from_top()).join(path)
    }

    /// The same for a note, whose path may be absolute. `None` if git could not commit it.
    pub(crate) fn note_from_top(&self, path: &str) -> Option<RepoPath> {
        let path = Path::new(path);
        if path.is_relative() {
            return Some(self.path_from_top(path.to_str()?));
        }
        if path.starts_with(self.project.clone_dir()) {
            return None;
        }
        Some(RepoPath::new(path.strip_prefix(self.project.top()).ok()?.to_str()?))
    }

    /// Those of git's `paths` that are inside the project, from its root.
    pub(crate) fn git_paths_from_root(&self, paths: &[RepoPath]) -> Vec<String> {
        let prefix = self.path_from_top("");
        paths
            .iter()
            .filter_map(|path| path.strip_prefix(prefix.as_str()))
            .map(str::to_owned)
            .collect()
    }

    /// `path`, given from the working directory, as the project names it.
    pub fn path_from_root(&self, path: &Path) -> Option<String> {
        let mut whole = PathBuf::new();
        for part in self.cwd.join(path).components() {
            if part == Component::ParentDir {
                whole.pop();
            } else {
                whole.push(part);
            }
        }
        if !whole.starts_with(&self.project.root) {
            whole = whole.canonicalize().ok()?;
        }
        Some(whole.strip_prefix(&self.project.root).ok()?.to_str()?.to_owned())
    }

    /// `paths`, given from the working directory, as git names them. They need not exist.
    pub fn paths_from_top(&self, paths: &[PathBuf]) -> Result<Vec<RepoPath>> {
        let top = self.project.top();
        let from_top = |path: &PathBuf| {
            let whole = disk::normalize(&self.cwd.join(path));
            let whole = if whole.starts_with(top) { whole } else { disk::resolve(&whole) };
            match whole.strip_prefix(top) {
                Ok(inside) => Ok(RepoPath::from_bytes(inside.as_os_str().as_encoded_bytes())),
                Err(_) => bail!(Rejection::usage(format!(
                    "{} is outside {}",
                    path.display(),
                    top.display()
                ))),
            }
        };
        paths.iter().map(from_top).collect()
    }

    /// Like [`path_from_root`](Self::path_from_root), but a path outside the project is an error.
    pub fn paths_from_root(&self, paths: &[PathBuf]) -> Result<Vec<String>> {
        let mut inside = Vec::new();
        for path in paths {
            let Some(from_root) = self.path_from_root(path) else {
                let root = self.project.root.display();
                bail!(Rejection::usage(format!(
                    "{} is outside the project, {root}",
                    path.display()
                )));
            };
            inside.push(from_root);
        }
        Ok(inside)
    }
}

pub(crate) fn open_repo(project: &Project, mode: Mode, cancel: &Cancel) -> wf_git::Result<Repo> {
    match mode {
        Mode::Private => {
            Repo::private(project.top(), &private_git_dir(project), git_options(cancel))
        }
        _ => Repo::open(project.top(), &project.state_dir, git_options(cancel)),
    }
}

pub(crate) fn private_git_dir(project: &Project) -> PathBuf {
    project.state_dir.join("git")
}

pub(crate) fn git_options(cancel: &Cancel) -> wf_git::Options {
    wf_git::Options { cancel: cancel.clone(), ..wf_git::Options::default() }
}
