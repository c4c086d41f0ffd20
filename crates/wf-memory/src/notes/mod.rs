//! Where plans, solutions and memory are kept.
//!
//! The repository's and the clone's are always read, whatever the setting says.

mod branches;
mod transfer;

use std::ops::Deref;
use std::path::{Path, PathBuf};

use wf_base::{Project, disk};

use self::branches::Writer;

/// A project, with the places that hold its notes.
#[derive(Clone, Debug)]
pub struct Notes {
    project: Project,
    /// Where new notes go.
    pub(crate) shelf: Shelf,
    /// The other places, which are only read.
    pub(crate) others: Vec<Shelf>,
    /// The workflow whose branch new notes may be committed to.
    writer: Option<Writer>,
}

/// One place's paths. Each is from the project's root, or is absolute if it lies outside.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Shelf {
    pub memory: String,
    /// The folder with a memory file for each workflow.
    pub additions: String,
    pub conventions: String,
    pub plans: String,
    pub solutions: String,
}

impl Shelf {
    fn repository() -> Self {
        Self {
            memory: Project::MEMORY.to_owned(),
            additions: Project::MEMORY_ADDITIONS.to_owned(),
            conventions: Project::CONVENTIONS.to_owned(),
            plans: Project::PLANS.to_owned(),
            solutions: Project::SOLUTIONS.to_owned(),
        }
    }

    /// The repository's place for each kind that is `committed`, and `local`'s for the others.
    fn following(committed: &[&str], local: &Self) -> Self {
        let place = |shared: &str, local: &str| {
            if committed.contains(&shared) { shared } else { local }.to_owned()
        };
        let has_memory =
            [Project::MEMORY, Project::MEMORY_ADDITIONS].iter().any(|it| committed.contains(it));
        let Self { memory, additions, .. } =
            if has_memory { Self::repository() } else { local.clone() };
        Self {
            memory,
            additions,
            conventions: place(Project::CONVENTIONS, &local.conventions),
            plans: place(Project::PLANS, &local.plans),
            solutions: place(Project::SOLUTIONS, &local.solutions),
        }
    }

    fn paths(&self) -> [&String; 5] {
        [&self.memory, &self.additions, &self.conventions, &self.plans, &self.solutions]
    }

    fn in_folder(folder: &Path) -> Self {
        let path = |name: &str| folder.join(name).to_string_lossy().into_owned();
        Self {
            memory: path("memory.json"),
            additions: path("memory"),
            conventions: path("conventions"),
            plans: path("plans"),
            solutions: path("solutions"),
        }
    }
}

impl Notes {
    /// The setting's word for `docs/` and `.pi/`.
    pub const REPOSITORY: &str = "repository";
    /// The setting's word for this clone alone.
    pub const LOCAL: &str = "local";

    /// `place` is the value of the setting `notes`, and `home` stands for a `~` in it. With none,
    /// notes stay in the clone, but for the kinds whose place in the repository is among `committed`.
    pub fn new(
        project: &Project,
        place: Option<&str>,
        home: Option<&Path>,
        committed: &[&str],
    ) -> Self {
        let local = Shelf::in_folder(&project.clone_dir());
        let shelf = match place {
            None => Shelf::following(committed, &local),
            Some(Self::LOCAL) => local.clone(),
            Some(Self::REPOSITORY) => Shelf::repository(),
            Some(folder) => Shelf::in_folder(&resolve(project, folder, home)),
        };
        let mut others = vec![Shelf::repository()];
        // What was learned before `git init` stays where a project without git keeps it.
        let state_dir = project.root.join(Project::LOOSE_STATE);
        let before_git = Project { root: project.root.clone(), repository: None, state_dir };
        for folder in [before_git.clone_dir(), project.clone_dir()] {
            if folder.is_dir() {
                others.push(Shelf::in_folder(&folder));
            }
        }
        Self { project: project.clone(), shelf, others, writer: None }
    }

    /// The same notes, with new ones going to this clone alone.
    pub fn kept_local(mut self) -> Self {
        let local = Shelf::in_folder(&self.project.clone_dir());
        self.others.push(std::mem::replace(&mut self.shelf, local));
        self
    }

    /// The files that memory is kept in, and that may be changed in place, from the root.
    pub fn memory_files_in_project(&self) -> Vec<String> {
        let mut files = self.memory_files(&mut Vec::new());
        files.extend(crate::module::Module::files(self).unwrap_or_default());
        files.retain(|path| Path::new(path).is_relative());
        files
    }

    /// Whether `path`, from the root, is where notes are or may be kept.
    pub fn holds(&self, path: &str) -> bool {
        self.shelves().flat_map(Shelf::paths).any(|place| Path::new(path).starts_with(place))
    }

    /// Whether `path`, from the root, is a note of a kind that is not saved there.
    pub fn only_reads(&self, path: &str) -> bool {
        self.holds(path) && !self.shelf.paths().iter().any(|it| Path::new(path).starts_with(it))
    }

    /// The folders that new plans and solutions go to.
    pub fn document_folders(&self) -> [PathBuf; 2] {
        [&self.shelf.plans, &self.shelf.solutions].map(|folder| self.root.join(folder))
    }

    fn shelves(&self) -> impl Iterator<Item = &Shelf> {
        self.others.iter().chain([&self.shelf])
    }

    /// One kind of path of every shelf, each once.
    pub(crate) fn all(&self, path_of: impl Fn(&Shelf) -> &String) -> Vec<String> {
        let mut paths = Vec::new();
        for path in self.shelves().map(path_of) {
            if !paths.contains(path) {
                paths.push(path.clone());
            }
        }
        paths
    }
}

impl Deref for Notes {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

/// `folder` from the project's root if it lies inside, and otherwise as an absolute path.
fn resolve(project: &Project, folder: &str, home: Option<&Path>) -> PathBuf {
    let mut whole = disk::normalize(&disk::absolute(Path::new(folder), &project.root, home));
    // A folder beside the repository is the same one from all of its work trees.
    if let Some(repository) = &project.repository
        && Path::new(folder).starts_with("..")
        && !whole.starts_with(&repository.work_tree)
        && repository.common_dir.ends_with(".git")
        && let Ok(inner) = project.root.strip_prefix(&repository.work_tree)
    {
        whole = disk::normalize(&repository.common_dir.join("..").join(inner).join(folder));
    }
    whole.strip_prefix(&project.root).map_or(whole.clone(), Path::to_owned)
}
