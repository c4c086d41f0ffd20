//! The submodules of a linked work tree, which are repositories of its own.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use wf_base::file::{self, FileError};
use wf_base::git::decode;
use wf_base::{CommitId, RepoPath};

use crate::run::{Git, records};
use crate::{Error, Listing, Repo, Result};

/// What a submodule's copy takes of its configuration. The rest describes one checkout.
const SHARED_CONFIG: &str = r"^(remote|submodule|url|credential|http|lfs|user)\.";

impl Repo {
    /// Each submodule, with the commit that is staged for it.
    fn submodules(&self) -> Result<Vec<(RepoPath, CommitId)>> {
        let listing = self.git(&["ls-files", "-z", "--stage"]).bytes()?;
        let parse = |record: &[u8]| {
            let record = decode(record.strip_prefix(b"160000 ")?);
            let ((commit, _), (_, path)) = (record.split_once(' ')?, record.split_once('\t')?);
            Some((RepoPath::new(path), CommitId::new(commit)))
        };
        Ok(records(&listing).filter_map(parse).collect())
    }

    /// The submodules that are checked out, at any depth, each with its path from here.
    fn nested_repositories(&self) -> Result<Vec<(RepoPath, Repo)>> {
        let mut found = Vec::new();
        for (path, _) in self.submodules()? {
            let Some(repo) = self.open_nested(&path)? else { continue };
            let inner = repo.nested_repositories()?;
            found.extend(inner.into_iter().map(|(inner, repo)| (path.join(&inner), repo)));
            found.push((path, repo));
        }
        Ok(found)
    }

    /// A [`listing`](Self::listing) that goes into submodules. Git does not look into the folder of
    /// one that is not checked out, so that counts as ignored.
    pub fn listing_with_submodules(&self) -> Result<Listing> {
        let mut listing = self.listing()?;
        for (path, _) in self.submodules()? {
            let Some(repo) = self.open_nested(&path)? else {
                listing.ignored.insert(path);
                continue;
            };
            let inner = repo.listing_with_submodules()?;
            listing.dirty.extend(inner.dirty.iter().map(|it| path.join(it)));
            listing.untracked.extend(inner.untracked.iter().map(|it| path.join(it)));
            listing.ignored.extend(inner.ignored.iter().map(|it| path.join(it)));
        }
        Ok(listing)
    }

    /// Checks out the submodules that `main` has checked out, at the commits that are recorded here,
    /// but for those in `left_alone`. `main` is only read, and a remote is asked only for a commit
    /// that it lacks. It can be run again after a crash.
    pub fn adopt_submodules_of(&self, main: &Repo, left_alone: &BTreeSet<RepoPath>) -> Result<()> {
        for (path, commit) in self.submodules()? {
            // A sparse checkout has no folder for a submodule that it leaves out.
            let is_wanted = self.on_disk(&path).is_dir() && !left_alone.contains(&path);
            let Some(source) = main.open_nested(&path)?.filter(|_| is_wanted) else { continue };
            self.adopt_submodule(&path, &commit, main, &source).map_err(|error| match error {
                Error::Git { words, .. } => Error::Declined(format!(
                    "the submodule {path} cannot be checked out at {commit:.12}: {words}"
                )),
                other => other,
            })?;
        }
        Ok(())
    }

    fn adopt_submodule(
        &self,
        path: &RepoPath,
        commit: &CommitId,
        main: &Repo,
        source: &Repo,
    ) -> Result<()> {
        let folder = self.on_disk(path);
        // The index is the last thing that a checkout writes.
        if !wf_base::git::git_dir(&folder).is_some_and(|it| it.join("index").exists()) {
            let modules = main.git_dir.join("modules");
            let name = source.git_dir.strip_prefix(modules).map_or(path.to_path(), Path::to_owned);
            let git_dir = self.git_dir.join("modules").join(name);
            // Somebody has put this one away, with whatever commits it has.
            if git_dir.join("index").exists() {
                return Ok(());
            }
            self.clone_submodule(source, &folder, &git_dir)?;
        }
        let repo = Self::open(&folder, &self.scratch.join("nested"), self.options.clone())?;
        let git = |args: &[&str]| repo.git(args).tracked_by(self);
        if !repo.has_object(commit)? {
            let fetch = git(&["fetch", "--quiet", "--no-recurse-submodules"]);
            // Cloning a shallow repository brings only what its branches have.
            let fetch = match repo.choose_remote(|| Ok(Vec::new()))? {
                Some(remote) if !source.has_object(commit)? => fetch.arg("--").arg(remote),
                _ => from_disk(fetch, source),
            };
            fetch.arg(commit.as_str()).run()?;
        }
        git(&["checkout", "--quiet", "--no-recurse-submodules", "--detach", commit]).run()?;
        repo.adopt_submodules_of(source, &BTreeSet::new())
    }

    /// Makes `folder` a clone of what `source` is a clone of, with nothing checked out yet.
    fn clone_submodule(&self, source: &Repo, folder: &Path, git_dir: &Path) -> Result<()> {
        self.end_orphans()?;
        if git_dir.exists() {
            file::remove_folder_by_force(folder);
            fs::create_dir(folder).map_err(FileError::io("make", folder))?;
            file::remove_folder_by_force(git_dir);
        }
        let modules = git_dir.parent().expect("it is in a git directory");
        fs::create_dir_all(modules).map_err(FileError::io("make", modules))?;
        let clone = ["clone", "--quiet", "--no-checkout", "--no-reject-shallow", "--origin=source"];
        let clone = self.git(&clone).arg("--separate-git-dir").arg(git_dir).tracked_by(self);
        from_disk(clone, source).arg(folder).run()?;

        let git = |args: &[&str]| Git::new(folder, &self.options, args);
        git(&["remote", "remove", "source"]).run()?;
        let fetch = git(&["fetch", "--quiet", "--no-recurse-submodules", "--update-shallow"]);
        from_disk(fetch, source).arg("+refs/remotes/*:refs/remotes/*").run()?;
        let config = source.git(&["config", "--local", "-z", "--get-regexp", SHARED_CONFIG]);
        for setting in records(&config.accepting(&[0, 1])?.stdout).map(decode) {
            let (key, value) = setting.split_once('\n').unwrap_or((&setting, "true"));
            git(&["config", "--add", "--", key, value]).run()?;
        }
        Ok(())
    }

    /// The git directories of the submodules with a commit that neither a remote nor `main` is known
    /// to have, each with a name. A submodule that is no longer checked out counts too.
    pub fn submodules_with_own_commits(&self, main: &Repo) -> Result<Vec<(RepoPath, PathBuf)>> {
        let nested = self.nested_repositories()?.into_iter();
        let mut all = Vec::from_iter(nested.map(|(path, repo)| (path, repo.git_dir)));
        for (name, git_dir) in git_dirs_in(&self.git_dir.join("modules"), &RepoPath::default()) {
            if all.iter().all(|(_, known)| *known != git_dir) {
                all.push((name, git_dir));
            }
        }
        let originals = main.nested_repositories()?;
        let is_in_main = |id: &str| originals.iter().any(|it| it.1.has_object(id).unwrap_or(false));
        let mut found = Vec::new();
        for (name, git_dir) in all {
            let list = ["rev-list", "--all", "--reflog", "--not", "--remotes"];
            // Its configuration may name a work tree that is gone.
            let git = Git::new(&git_dir, &self.options, &list).global("--work-tree=.");
            if !git.global("--git-dir=.").line()?.lines().all(is_in_main) {
                found.push((name, git_dir));
            }
        }
        Ok(found)
    }

    /// Lets the copy of a submodule's git directory be used without the work tree that it had.
    pub fn make_bare(&self, git_dir: &Path) -> Result<()> {
        let config = || self.git(&["config", "--file"]).arg(git_dir.join("config"));
        config().arg("--unset").arg("core.worktree").accepting(&[0, 5])?;
        config().arg("core.bare").arg("true").run()
    }
}

/// Has a clone or a fetch read `source`, which is a folder that the person already works in.
fn from_disk<'a>(git: Git<'a>, source: &Repo) -> Git<'a> {
    git.config("protocol.file.allow=always").arg("--").arg(&source.git_dir)
}

/// The git directories at or in `folder`, where git keeps those of submodules, with their names.
fn git_dirs_in(folder: &Path, name: &RepoPath) -> Vec<(RepoPath, PathBuf)> {
    if folder.join("HEAD").is_file() {
        let mut found = git_dirs_in(&folder.join("modules"), name);
        found.push((name.clone(), folder.to_owned()));
        return found;
    }
    let inside = |entry: fs::DirEntry| {
        let inner = RepoPath::from_bytes(entry.file_name().as_encoded_bytes());
        git_dirs_in(&entry.path(), &name.join(&inner))
    };
    fs::read_dir(folder).into_iter().flatten().flatten().flat_map(inside).collect()
}
