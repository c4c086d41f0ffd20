//! The state of the work tree. Nothing here writes to the person's index.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;

use wf_base::{RepoPath, TreeId};

use crate::index::{self, TempIndex};
use crate::run::{Git, nul_terminated, records};
use crate::tree::Entry;
use crate::{MAX_FILE_BYTES, Repo, Result};

const STATUS: [&str; 6] = [
    "status",
    "--porcelain=v1",
    "-z",
    "--no-renames",
    "--untracked-files=all",
    "--ignore-submodules=none",
];

/// What git does not find as it is committed.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// The paths where the disk or the index differs from HEAD.
    pub dirty: BTreeSet<RepoPath>,
    /// Those of them that are not staged either.
    pub untracked: BTreeSet<RepoPath>,
    /// The files that are ignored. A folder that a rule names stands for all that is in it.
    pub ignored: BTreeSet<RepoPath>,
    /// The paths where the disk differs from the index.
    unstaged: BTreeSet<RepoPath>,
    /// Whether the index differs from HEAD.
    pub(crate) has_staged: bool,
}

impl Listing {
    fn from_status(git: Git<'_>) -> Result<Self> {
        let status = git.arg("--ignored=matching").env("GIT_OPTIONAL_LOCKS", "0").bytes()?;
        let mut listing = Self::default();
        for ([state_in_index, state_on_disk], path) in entries_in_status(&status) {
            if state_on_disk == b'!' {
                listing.ignored.insert(path);
                continue;
            }
            // A file that `git add -N` has named is listed as added on disk.
            listing.has_staged |= !b" ?".contains(&state_in_index) || state_on_disk == b'A';
            if state_on_disk == b'?' {
                listing.untracked.insert(path.clone());
            }
            if state_on_disk != b' ' {
                listing.unstaged.insert(path.clone());
            }
            listing.dirty.insert(path);
        }
        Ok(listing)
    }
}

/// One walk of the work tree, before any changed file is copied into the repository.
pub struct Survey<'a> {
    pub(crate) repo: &'a Repo,
    pub(crate) index: TempIndex<'a>,
    /// What the walk found.
    pub listing: Listing,
    /// The paths that are marked skip-worktree.
    pub(crate) skipped: BTreeSet<RepoPath>,
    pub(crate) has_conflicts: bool,
    /// The files that the last snapshot read, and its tree.
    last: RefCell<Option<(Vec<RepoPath>, TreeId)>>,
}

impl Repo {
    /// Finds what has changed, so that the caller can choose what a snapshot takes.
    pub fn survey(&self) -> Result<Survey<'_>> {
        let mut survey = Survey {
            repo: self,
            index: TempIndex::copy(self)?,
            listing: Listing::default(),
            skipped: BTreeSet::new(),
            has_conflicts: false,
            last: RefCell::default(),
        };
        let mut assumed = Vec::new();
        for record in records(&survey.index.git(&["ls-files", "-z", "-v"]).bytes()?) {
            match record {
                [b'h', _, path @ ..] => assumed.push(RepoPath::from_bytes(path)),
                [b'S' | b's', _, path @ ..] => survey.skipped.extend([RepoPath::from_bytes(path)]),
                [b'M' | b'm', ..] => survey.has_conflicts = true,
                _ => {}
            }
        }
        survey.index.distrust(&assumed)?;
        survey.listing = Listing::from_status(survey.index.git(&STATUS))?;
        Ok(survey)
    }

    /// A quicker look than a [`survey`](Self::survey), which misses edits to assume-unchanged files.
    pub fn listing(&self) -> Result<Listing> {
        Listing::from_status(self.git(&STATUS))
    }

    /// The ids of these files, which are copied into the repository unless they are huge. It does
    /// not read the person's index, so it is quick in a repository of any size.
    pub fn read_files(&self, paths: &[RepoPath]) -> Result<BTreeMap<RepoPath, Option<String>>> {
        let mut ids = BTreeMap::new();
        let mut changed = Vec::new();
        for (path, entry) in self.look_up(&self.head_tree()?, paths)? {
            match entry.filter(Entry::is_file) {
                Some(entry) if self.has_very_bytes(&path, &entry.id)? => {
                    _ = ids.insert(path, Some(entry.id))
                }
                _ => changed.push(path),
            }
        }
        if changed.is_empty() {
            return Ok(ids);
        }
        let index = self.with_head_entries(TempIndex::empty(self)?, &changed)?;
        let (huge, small): (Vec<_>, Vec<_>) =
            changed.into_iter().partition(|path| self.is_oversized(path));
        ids.extend(self.ids_in(&index, &small, Content::Stored)?);
        ids.extend(self.ids_in(&index, &huge, Content::OnlyHashed)?);
        Ok(ids)
    }

    /// Whether the file at `path` has the content `id` byte for byte, which takes no run of git.
    fn has_very_bytes(&self, path: &RepoPath, id: &str) -> Result<bool> {
        let file = self.on_disk(path);
        let is_small =
            file.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_FILE_BYTES);
        let bytes = if is_small { std::fs::read(file).ok() } else { None };
        Ok(bytes.is_some() && bytes == self.content(Some(id))?)
    }

    /// Whether the file on disk is executable and the one in `tree` is not, or the reverse.
    pub fn has_other_mode(&self, tree: &TreeId, path: &RepoPath) -> Result<bool> {
        let entry = self.look_up(tree, [path])?.remove(path).flatten();
        let file = self.on_disk(path).symlink_metadata().ok().filter(|it| it.is_file());
        Ok(entry.zip(file).is_some_and(|(entry, file)| (entry.mode ^ file.mode()) & 0o100 != 0))
    }

    /// Those of `paths` that the ignore rules match, whether or not they are tracked.
    pub fn ignored_among<'a>(
        &self,
        paths: impl IntoIterator<Item = &'a RepoPath>,
    ) -> Result<BTreeSet<RepoPath>> {
        // "./" keeps a leading colon from being read as pathspec magic.
        let paths = nul_terminated(paths.into_iter().map(|path| format!("./{path}")));
        if paths.is_empty() {
            return Ok(BTreeSet::new());
        }
        let check = self.git(&["check-ignore", "--no-index", "-z", "--stdin"]);
        let ignored = check.stdin(&paths).optional_line()?.unwrap_or_default();
        Ok(ignored.split('\0').filter_map(|it| it.strip_prefix("./")).map(RepoPath::new).collect())
    }

    /// Copies these files into the repository, and returns their ids. One that is missing has none.
    pub fn store_files(&self, paths: &[RepoPath]) -> Result<BTreeMap<RepoPath, Option<String>>> {
        if paths.is_empty() {
            return Ok(BTreeMap::new());
        }
        self.ids_in(&TempIndex::copy(self)?, paths, Content::Stored)
    }

    /// The ids that these files would have in a snapshot. Nothing is copied into the repository.
    pub fn ids_on_disk(&self, paths: &[RepoPath]) -> Result<BTreeMap<RepoPath, Option<String>>> {
        if paths.is_empty() {
            return Ok(BTreeMap::new());
        }
        self.ids_in(&TempIndex::copy(self)?, paths, Content::OnlyHashed)
    }

    /// Like [`ids_on_disk`](Self::ids_on_disk), but a file marked skip-worktree is read too.
    pub(crate) fn ids_ignoring_marks(
        &self,
        paths: &[RepoPath],
    ) -> Result<BTreeMap<RepoPath, Option<String>>> {
        // A new entry has no marks.
        let index = self.with_head_entries(TempIndex::copy(self)?, paths)?;
        self.ids_in(&index, paths, Content::OnlyHashed)
    }

    /// Git goes by a file's entry when it decides whether to convert its line endings.
    fn with_head_entries<'a>(
        &self,
        index: TempIndex<'a>,
        paths: &[RepoPath],
    ) -> Result<TempIndex<'a>> {
        let mut entries = self.look_up(&self.head_tree()?, paths)?;
        entries.retain(|_, entry| entry.as_ref().is_some_and(Entry::is_file));
        index.set(&entries)?;
        Ok(index)
    }

    /// Reads `paths` into `index`, and returns their ids.
    pub(crate) fn ids_in(
        &self,
        index: &TempIndex<'_>,
        paths: &[RepoPath],
        content: Content,
    ) -> Result<BTreeMap<RepoPath, Option<String>>> {
        let mut ids: BTreeMap<_, _> = paths.iter().map(|path| (path.clone(), None)).collect();
        if paths.is_empty() {
            return Ok(ids);
        }
        self.read_into(index, paths, content)?;
        let mut assumed = Vec::new();
        for listed in index::list(|args| index.git(args), paths)? {
            let Some(id) = ids.get_mut(&listed.path) else { continue };
            *id = Some(listed.entry.id);
            if listed.is_assumed && !listed.is_skipped {
                assumed.push(listed.path);
            }
        }
        // Git has passed over these. The mark is rare, so it is looked for only afterwards.
        index.distrust(&assumed)?;
        ids.extend(self.ids_in(index, &assumed, content)?);
        Ok(ids)
    }

    /// Whether the file on disk is over [`MAX_FILE_BYTES`].
    pub(crate) fn is_oversized(&self, path: &RepoPath) -> bool {
        let metadata = self.on_disk(path).symlink_metadata();
        metadata.is_ok_and(|metadata| metadata.is_file() && metadata.len() > MAX_FILE_BYTES)
    }

    /// Makes `index` agree with the disk for `paths`.
    pub(crate) fn read_into(
        &self,
        index: &TempIndex<'_>,
        paths: &[RepoPath],
        content: Content,
    ) -> Result<()> {
        let mut present = Vec::new();
        let mut absent = Vec::new();
        for path in paths {
            if self.can_be_staged(path)? {
                present.push(path);
            } else {
                absent.push(path);
            }
        }
        index::update(index.git(&["update-index", "--force-remove"]), &absent)?;
        // With `--remove`, a file that has vanished since is no error.
        let mut add = vec!["update-index", "--add", "--remove", "--replace"];
        if content == Content::OnlyHashed {
            add.push("--info-only");
        }
        index::update(index.git(&add), &present)
    }

    /// Whether there is a file at `path`, or a repository that has a commit.
    fn can_be_staged(&self, path: &RepoPath) -> Result<bool> {
        if let Some(first_file) = self.file_towards(path) {
            return Ok(first_file == *path);
        }
        if !self.is_nested_repository(path) {
            return Ok(false);
        }
        let head = self.git_in(path, &["rev-parse", "--quiet", "--verify", "HEAD"]);
        Ok(head.optional_line()?.is_some())
    }

    pub(crate) fn is_nested_repository(&self, path: &RepoPath) -> bool {
        let folder = self.on_disk(path);
        !folder.is_symlink() && folder.join(".git").exists()
    }

    fn git_in(&self, nested: &RepoPath, args: &[&str]) -> Git<'_> {
        Git::new(&self.on_disk(nested), &self.options, args)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Content {
    Stored,
    OnlyHashed,
}

impl Survey<'_> {
    /// Every path that is staged, changed or untracked.
    pub fn dirty(&self) -> &BTreeSet<RepoPath> {
        &self.listing.dirty
    }

    /// The paths where the disk differs from what is staged, untracked files included.
    pub fn unstaged(&self) -> &BTreeSet<RepoPath> {
        &self.listing.unstaged
    }

    /// The paths that are neither staged nor ignored.
    pub fn untracked(&self) -> &BTreeSet<RepoPath> {
        &self.listing.untracked
    }

    /// The unstaged files that would be stored with more than [`MAX_FILE_BYTES`]. A file that goes
    /// through a filter, as with LFS, is not among them: its stored size is not known yet.
    pub fn oversized(&self) -> Result<Vec<RepoPath>> {
        let large = self.unstaged().iter().filter(|path| self.repo.is_oversized(path));
        let large = nul_terminated(large);
        if large.is_empty() {
            return Ok(Vec::new());
        }
        let ask = self.index.git(&["check-attr", "-z", "--stdin", "filter"]);
        let answer = ask.stdin(&large).bytes()?;
        let fields: Vec<_> = answer.split(|byte| *byte == 0).collect();
        let mut oversized = Vec::new();
        for [path, _, filter] in fields.as_chunks().0 {
            if matches!(*filter, b"unspecified" | b"unset") {
                oversized.push(RepoPath::from_bytes(path));
            }
        }
        Ok(oversized)
    }

    /// The submodules and nested repositories that have uncommitted edits.
    pub fn dirty_submodules(&self) -> Result<Vec<RepoPath>> {
        let mut dirty = Vec::new();
        for path in self.unstaged().iter().filter(|path| self.repo.is_nested_repository(path)) {
            let status = self.repo.git_in(path, &STATUS).env("GIT_OPTIONAL_LOCKS", "0").bytes()?;
            if entries_in_status(&status).next().is_some() {
                dirty.push(path.clone());
            }
        }
        Ok(dirty)
    }

    /// A snapshot: the tree that `git add -A` would stage, except that the `passed_over` paths are
    /// as they are staged. Their files are not read, so they are not copied into the repository.
    ///
    /// Edits to assume-unchanged files count. Files marked skip-worktree, as in a sparse checkout,
    /// are taken from the index. A nested repository is its commit, or absent if it has none.
    pub fn tree_without(&self, passed_over: &BTreeSet<RepoPath>) -> Result<TreeId> {
        let taken: Vec<_> = self.unstaged().difference(passed_over).cloned().collect();
        if let Some((read, tree)) = &*self.last.borrow()
            && *read == taken
        {
            return Ok(tree.clone());
        }
        self.repo.read_into(&self.index, &taken, Content::Stored)?;
        let tree = self.index.write_tree()?;
        if self.repo.private {
            self.index.keep_as_cache();
        }
        self.last.replace(Some((taken, tree.clone())));
        Ok(tree)
    }
}

/// Each path, with the letters that say how the index differs from HEAD, and the disk from that.
fn entries_in_status(status: &[u8]) -> impl Iterator<Item = ([u8; 2], RepoPath)> {
    records(status).filter_map(|record| {
        let [state_in_index, state_on_disk, _, name @ ..] = record else { return None };
        // A nested repository is listed as a folder.
        let path = RepoPath::from_bytes(name.strip_suffix(b"/").unwrap_or(name));
        if is_leftover(&path) { None } else { Some(([*state_in_index, *state_on_disk], path)) }
    })
}

/// Whether this is a half-written file of wf's own.
pub(crate) fn is_leftover(path: &RepoPath) -> bool {
    path.name().starts_with(wf_base::file::TEMP_PREFIX)
}
