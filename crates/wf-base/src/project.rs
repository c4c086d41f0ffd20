//! Where a project and its state are. Found without running git, since every tool call needs it.

use std::fs;
use std::path::{Path, PathBuf};

/// The folders that wf works with. All paths are absolute and free of symbolic links.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Project {
    /// The folder that holds `.pi/` and `docs/`.
    pub root: PathBuf,
    /// The repository around it, if there is one.
    pub repository: Option<Repository>,
    /// State, logs, replies and caches. Git never sees it. [`Self::make_state_dir`] creates it.
    pub state_dir: PathBuf,
}

/// The folders of a git repository.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repository {
    /// The top of the work tree.
    pub work_tree: PathBuf,
    /// This work tree's git directory.
    pub git_dir: PathBuf,
    /// The git directory that linked work trees share; otherwise the same as `git_dir`.
    pub common_dir: PathBuf,
}

impl Project {
    /// The project's settings, from the root.
    pub const SETTINGS: &str = ".pi/workflow-settings.json";
    /// Project memory, from the root.
    pub const MEMORY: &str = ".pi/workflow-memory.json";
    /// What each workflow has added to memory, from the root.
    pub const MEMORY_ADDITIONS: &str = ".pi/workflow-memory";
    /// Module conventions, from the root.
    pub const CONVENTIONS: &str = ".pi/conventions";
    /// Saved plans, from the root.
    pub const PLANS: &str = "docs/plans";
    /// Saved solutions, from the root.
    pub const SOLUTIONS: &str = "docs/solutions";
    /// Custom checks for reviewers, from the root.
    pub const CHECKS: &str = "docs/checks";
    /// The files and folders that wf reads or writes, from the root.
    pub const OWN: [&str; 7] = [
        Self::SETTINGS,
        Self::MEMORY,
        Self::MEMORY_ADDITIONS,
        Self::CONVENTIONS,
        Self::PLANS,
        Self::SOLUTIONS,
        Self::CHECKS,
    ];
    /// Where state lives when there is no repository, from the root.
    pub const LOOSE_STATE: &str = ".pi/wf";
    /// The name of [`Self::clone_dir`] in the git directory.
    pub const CLONE_DIR: &str = "wf-local";

    /// Finds the project around the folder `cwd`.
    pub fn locate(cwd: &Path) -> std::io::Result<Self> {
        let cwd = fs::canonicalize(cwd)?;
        let repository = cwd.ancestors().find_map(Repository::at);
        let top = repository.as_ref().map(|repository| repository.work_tree.as_path());
        let marked = cwd
            .ancestors()
            .take_while(|folder| top.is_none_or(|top| folder.starts_with(top)))
            .find(|folder| has_marker(folder));
        let root = marked.or(top).unwrap_or(&cwd).to_owned();
        let loose = root.join(Self::LOOSE_STATE);
        let state_dir = match &repository {
            // A repository that appears mid-workflow must not make the workflow vanish.
            Some(repository) if !loose.join("state").exists() => repository.git_dir.join("wf"),
            _ => loose,
        };
        Ok(Self { root, repository, state_dir })
    }

    /// The top of everything that is reviewed: the work tree, or the root with no repository.
    pub fn top(&self) -> &Path {
        self.repository.as_ref().map_or(&self.root, |repository| &repository.work_tree)
    }

    /// The copy that damaged state is restored from. It is outside the state folder where it can
    /// be, so that deleting the folder is damage like any other.
    pub fn good_copy(&self) -> PathBuf {
        if self.state_dir.ends_with(Self::LOOSE_STATE) {
            self.state_dir.join("wf.good")
        } else {
            self.state_dir.with_extension("good")
        }
    }

    /// What is kept for this clone alone, and shared by its work trees: settings and notes.
    pub fn clone_dir(&self) -> PathBuf {
        let Some(repository) = &self.repository else { return self.state_dir.join("clone") };
        let shared = repository.common_dir.join(Self::CLONE_DIR);
        match self.root.strip_prefix(&repository.work_tree) {
            Ok(inner) if inner != Path::new("") => shared.join("packages").join(inner),
            _ => shared,
        }
    }

    /// Creates the state folder, which ignores itself, and returns it.
    pub fn make_state_dir(&self) -> Result<&Path, crate::file::FileError> {
        let ignore = self.state_dir.join(".gitignore");
        if !ignore.exists() {
            crate::file::write_atomic(&ignore, b"*\n")?;
        }
        Ok(&self.state_dir)
    }
}

impl Repository {
    fn at(folder: &Path) -> Option<Self> {
        let git_dir = crate::git::git_dir(folder)?;
        let common_dir = crate::git::common_dir(&git_dir);
        Some(Self { work_tree: folder.to_owned(), git_dir, common_dir })
    }
}

fn has_marker(folder: &Path) -> bool {
    fs::read_dir(folder.join(".pi")).into_iter().flatten().flatten().any(|entry| {
        let name = entry.file_name();
        let name = name.to_string_lossy();
        (name.starts_with("workflow-") && name.ends_with(".json"))
            || (name == "wf" && entry.path().join("state").exists())
    })
}
