//! What confinement needs to know of the repository. Starting git would cost more than all the
//! rest of confinement, so git's files are read directly, and git is asked only in doubt.

use std::cell::OnceCell;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use ignore::Match;
use ignore::gitignore::GitignoreBuilder;
use memchr::memmem;
use wf_base::process::{self, Options};
use wf_base::{Project, Repository};

/// Tells build output from somebody's work.
pub struct IgnoredFolders<'a> {
    project: &'a Project,
    /// Git's index, once it has been needed.
    index: OnceCell<Index>,
}

impl<'a> IgnoredFolders<'a> {
    pub fn new(project: &'a Project) -> Self {
        Self { project, index: OnceCell::new() }
    }

    /// Whether `folder` is ignored, is not a repository of its own, and has no tracked file.
    pub fn holds_no_work(&self, folder: &Path) -> bool {
        let Ok(relative) = folder.strip_prefix(self.project.top()) else { return false };
        self.is_ignored(folder, relative)
            && !folder.join(".git").exists()
            && !self.may_have_tracked_files(relative)
    }

    /// The nearest ignore file that has a rule for `folder` decides.
    fn is_ignored(&self, folder: &Path, relative: &Path) -> bool {
        let top = self.project.top();
        for parent in folder.ancestors().skip(1).take_while(|parent| parent.starts_with(top)) {
            let file = parent.join(".gitignore");
            if let Some(is_ignored) = ask_ignore_file(&file, parent, folder, relative) {
                return is_ignored;
            }
        }
        let Some(repository) = &self.project.repository else { return false };
        let file = repository.common_dir.join("info/exclude");
        ask_ignore_file(&file, top, folder, relative).unwrap_or(false)
    }

    fn may_have_tracked_files(&self, relative: &Path) -> bool {
        let Some(repository) = &self.project.repository else { return false };
        let index = self.index.get_or_init(|| Index::read(repository));
        index.may_list_files_in(relative) && !git_finds_no_files_in(repository, relative)
    }
}

/// Whether the ignore `file`, whose patterns start at `base`, ignores `folder`. `None` if it does
/// not say. `relative` is the folder's path from the top of the project.
fn ask_ignore_file(file: &Path, base: &Path, folder: &Path, relative: &Path) -> Option<bool> {
    // Compiling every pattern is slow, so only those that mention a name in the path are taken.
    // A name's first letter is left out, so that `[Bb]in` counts as mentioning `bin`.
    let name_ends: Vec<&str> = relative.iter().filter_map(|name| name.to_str()?.get(1..)).collect();
    let mut builder = GitignoreBuilder::new(base);
    for line in fs::read_to_string(file).ok()?.lines() {
        if name_ends.iter().any(|name_end| line.contains(name_end)) {
            builder.add_line(None, line).ok()?;
        }
    }
    match builder.build().ok()?.matched_path_or_any_parents(folder, true) {
        Match::Ignore(_) => Some(true),
        Match::Whitelist(_) => Some(false),
        Match::None => None,
    }
}

/// Those of `paths` that git ignores, or that are a tool's cache. `layer` holds what they are now.
#[cfg(target_os = "linux")]
pub fn ignored_among(project: &Project, paths: &[PathBuf], layer: &Path) -> Vec<PathBuf> {
    use std::os::unix::ffi::OsStrExt;

    let mut ignored = Vec::new();
    let mut to_ask = Vec::new();
    for path in paths {
        let in_layer = layer.join(path);
        if path.iter().any(|name| name == "__pycache__") || in_layer.join("CACHEDIR.TAG").exists() {
            ignored.push(path.clone());
        } else {
            // Git cannot see that a new path is a folder, which some patterns ask for.
            to_ask.extend([b"./", path.as_os_str().as_bytes()].concat());
            to_ask.extend(if in_layer.is_dir() { &b"/\0"[..] } else { b"\0" });
        }
    }
    if to_ask.is_empty() || project.repository.is_none() {
        return ignored;
    }
    if let Some(answer) = ask_git(project.top(), &["check-ignore", "--stdin", "-z"], &to_ask) {
        let names = answer.stdout.split(|byte| *byte == 0).filter_map(|it| it.strip_prefix(b"./"));
        ignored.extend(names.map(|name| PathBuf::from(OsStr::from_bytes(name))));
    }
    ignored
}

/// Git's index, which is searched as bytes to rule a folder out.
///
/// `gix-index` would give an exact answer, but it decodes every entry first. That slows each
/// confined build by about 0.4 ms in a repository of 10,000 files, and by 2 ms in one of 100,000.
enum Index {
    /// Every tracked path is in these bytes in full. There are none if nothing has been staged yet.
    SpeltOut(Vec<u8>),
    Abbreviated,
}

impl Index {
    fn read(repository: &Repository) -> Self {
        let bytes = fs::read(repository.git_dir.join("index")).unwrap_or_default();
        // The header is `DIRC` and a version of four bytes. Version 4 abbreviates paths.
        let is_whole = matches!(bytes.get(7), Some(2 | 3)) && !has_split_index(repository);
        if is_whole || bytes.is_empty() { Self::SpeltOut(bytes) } else { Self::Abbreviated }
    }

    fn may_list_files_in(&self, folder: &Path) -> bool {
        let Self::SpeltOut(bytes) = self else { return true };
        let prefix = [folder.as_os_str().as_encoded_bytes(), b"/"].concat();
        // A path follows two bytes of flags, the first of which is no letter or digit. This tells
        // `build/` from most matches within a path, such as `src/build/`.
        memmem::find_iter(bytes, &prefix).any(|at| at < 2 || !bytes[at - 2].is_ascii_alphanumeric())
    }
}

/// A split index keeps most of its entries in a second file.
fn has_split_index(repository: &Repository) -> bool {
    let Ok(entries) = fs::read_dir(&repository.git_dir) else { return false };
    entries.flatten().any(|entry| entry.file_name().as_encoded_bytes().starts_with(b"sharedindex"))
}

/// False if git fails, so that a folder in doubt stays read-only.
fn git_finds_no_files_in(repository: &Repository, folder: &Path) -> bool {
    let arguments = [Path::new("--literal-pathspecs"), "ls-files".as_ref(), "--".as_ref(), folder];
    let answer = ask_git(&repository.work_tree, &arguments, b"");
    answer.is_some_and(|answer| answer.success() && answer.stdout.is_empty())
}

fn ask_git(top: &Path, arguments: &[impl AsRef<OsStr>], stdin: &[u8]) -> Option<process::Output> {
    let mut git = Command::new("git");
    wf_base::git::forget_inherited_repository(git.args(arguments).current_dir(top));
    let timeout = Some(Duration::from_secs(10));
    process::run(&mut git, Options { stdin, timeout, ..Options::default() }).ok()
}

/// The folders outside the work tree through which the repository could be changed: the remotes
/// that are folders on this machine, and the main work tree of a linked one.
pub fn related_folders(repository: &Repository) -> Vec<PathBuf> {
    let is_bare = !repository.common_dir.ends_with(".git");
    let main_work_tree = if is_bare { None } else { repository.common_dir.parent() };
    let base_of_urls = main_work_tree.unwrap_or(&repository.work_tree);

    let mut folders = Vec::from_iter(main_work_tree.map(Path::to_owned));
    let config = fs::read_to_string(repository.common_dir.join("config")).unwrap_or_default();
    for (key, value) in config.lines().filter_map(|line| line.split_once('=')) {
        if matches!(key.trim(), "url" | "pushurl") {
            let path = value.trim().trim_matches('"').trim_start_matches("file://");
            folders.extend(base_of_urls.join(path).canonicalize());
        }
    }
    folders.retain(|folder| !repository.work_tree.starts_with(folder));
    folders
}
