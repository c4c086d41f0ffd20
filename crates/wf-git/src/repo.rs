//! Opening and making repositories.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use wf_base::file::{self, FileError, Lock};
use wf_base::git::to_path;
use wf_base::process::Cancel;
use wf_base::{RepoPath, TreeId};

use crate::run::Git;
use crate::{Error, Result};

/// What a private repository leaves out, besides what `.gitignore` files say.
const PRIVATE_EXCLUDES: &str = "\
node_modules/\nbower_components/\n.next/\n.nuxt/\n.svelte-kit/\n.turbo/\n.parcel-cache/\n\
__pycache__/\n.venv/\nvenv/\n.tox/\n.mypy_cache/\n.pytest_cache/\n.ruff_cache/\n\
.gradle/\n.dart_tool/\n.build/\n_build/\n.zig-cache/\nzig-out/\n.terraform/\n.DS_Store\n\
.hg/\n.svn/\n.jj/\n/build/\n/coverage/\ndist/\ntarget/\n!**/src/**/dist/\n!**/src/**/target/\n";

/// How git is run.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Added to the environment of git and its hooks.
    pub env: Vec<(OsString, OsString)>,
    /// Stops git early.
    pub cancel: Cancel,
    /// How long one git command may take, hooks included. The default is ten minutes.
    pub deadline: Option<Duration>,
}

/// A work tree and its git directory.
pub struct Repo {
    pub(crate) work_tree: PathBuf,
    pub(crate) git_dir: PathBuf,
    pub(crate) common_dir: PathBuf,
    pub(crate) scratch: PathBuf,
    pub(crate) options: Options,
    pub(crate) private: bool,
    pub(crate) empty_tree: TreeId,
    /// Absent where libgit2 cannot read the repository: reftable and SHA-256.
    library: Option<Mutex<git2::Repository>>,
}

const EMPTY_SHA1: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
const EMPTY_SHA256: &str = "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321";

impl Repo {
    /// Opens the repository whose top folder is `work_tree`. Temporary files go in a folder of
    /// their own under `scratch_dir`, which must be the same each time for crash recovery to work.
    pub fn open(work_tree: &Path, scratch_dir: &Path, options: Options) -> Result<Self> {
        let work_tree = fs::canonicalize(work_tree).map_err(FileError::io("open", work_tree))?;
        let scratch = std::path::absolute(scratch_dir.join("git-scratch"))
            .map_err(FileError::io("open", scratch_dir))?;
        if let Some(git_dir) = wf_base::git::git_dir(&work_tree) {
            let repo = Self::at(work_tree.clone(), git_dir, scratch.clone(), options.clone());
            let is_sound = |library: &git2::Repository| {
                (library.workdir()? == work_tree && library.head().is_ok()).then_some(())
            };
            if repo.ask_libgit2(is_sound).is_some() {
                return Ok(repo);
            }
        }
        let questions = ["--show-object-format", "--is-inside-work-tree", "--show-cdup"];
        let ask = [&["rev-parse"][..], &questions, &["--absolute-git-dir"]].concat();
        let answer = Git::new(&work_tree, &options, &ask).line()?;
        // Git passes over a damaged `.git` and answers for a repository further up.
        let [format, "true", "", git_dir] = answer.splitn(4, '\n').collect::<Vec<_>>()[..] else {
            return Err(Error::Declined(format!(
                "git does not see {} as the top of a work tree; run `git status` there to see why",
                work_tree.display()
            )));
        };
        let empty_tree = TreeId::new(if format == "sha256" { EMPTY_SHA256 } else { EMPTY_SHA1 });
        let git_dir = to_path(git_dir);
        Ok(Self { empty_tree, ..Self::at(work_tree, git_dir, scratch, options) })
    }

    /// Gives tree ids, diffs and undo for a folder that has no usable repository, by way of a git
    /// directory of wf's own, made if missing. Usual dependency and build folders are left out.
    pub fn private(root: &Path, git_dir: &Path, options: Options) -> Result<Self> {
        let root = fs::canonicalize(root).map_err(FileError::io("open", root))?;
        let git_dir = std::path::absolute(git_dir).map_err(FileError::io("open", git_dir))?;
        // Written last, so that it marks a finished directory.
        let excludes = git_dir.join("info/exclude");
        if !excludes.exists() {
            make_ignored_folder(&git_dir)?;
            let _alone = Lock::acquire(&git_dir.join("creating"))?;
            if !excludes.exists() {
                for stale in ["config.lock", "HEAD.lock"] {
                    let _ = fs::remove_file(git_dir.join(stale));
                }
                let init = ["init", "--quiet", "--bare", "--template=", "--object-format=sha1"];
                Git::new(&git_dir, &options, &init).env("GIT_DEFAULT_REF_FORMAT", "files").run()?;
                file::write_atomic(&excludes, PRIVATE_EXCLUDES.as_bytes())?;
            }
        }
        let scratch = git_dir.join("scratch");
        Ok(Self { private: true, ..Self::at(root, git_dir, scratch, options) })
    }

    fn at(work_tree: PathBuf, git_dir: PathBuf, scratch: PathBuf, options: Options) -> Self {
        let common_dir = wf_base::git::common_dir(&git_dir);
        let mut library = None;
        if !common_dir.join("reftable").exists() {
            let flags = git2::RepositoryOpenFlags::NO_SEARCH | git2::RepositoryOpenFlags::NO_DOTGIT;
            library = git2::Repository::open_ext(&git_dir, flags, [""; 0]).ok().map(Mutex::new);
        }
        Self {
            work_tree,
            git_dir,
            common_dir,
            scratch,
            options,
            private: false,
            empty_tree: TreeId::new(EMPTY_SHA1),
            library,
        }
    }

    /// Asks libgit2, which saves a process. On `None` the caller asks git, whose word is final.
    pub(crate) fn ask_libgit2<T>(
        &self,
        ask: impl FnOnce(&git2::Repository) -> Option<T>,
    ) -> Option<T> {
        ask(&*self.library.as_ref()?.lock().ok()?)
    }

    pub(crate) fn on_disk(&self, path: &RepoPath) -> PathBuf {
        self.work_tree.join(path.to_path())
    }
}

/// Makes `root` a repository, with the person's own defaults. An existing one is left as it is.
pub fn init(root: &Path, options: &Options) -> Result<()> {
    Git::new(root, options, &["init", "--quiet"]).run()
}

/// Makes a folder that stays out of snapshots even if it lies in the work tree.
pub(crate) fn make_ignored_folder(folder: &Path) -> Result<()> {
    let ignore = folder.join(".gitignore");
    if !ignore.exists() {
        file::write_atomic(&ignore, b"*\n")?;
    }
    Ok(())
}
