//! The ignored files that a new checkout gets from the main one.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use anyhow::{Result, bail};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::{Deserialize, Serialize};
use wf_base::{Project, RepoPath, file};

use super::Origin;
use crate::authors::ignored;

const INCLUDE: &str = ".worktreeinclude";

/// What has been copied into a checkout.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Copies {
    /// The root of the checkout that they came from.
    pub origin: Option<PathBuf>,
    /// The places that a kill would leave half copied.
    unfinished: Vec<RepoPath>,
    /// Each file that no tool would make again, as it was when it had been copied.
    stamps: BTreeMap<RepoPath, Stamp>,
}

/// A file's size, and when it was written.
type Stamp = (u64, i64, i64);

impl Copies {
    pub fn of(project: &Project) -> Self {
        let stored = fs::read(project.state_dir.join("copies.json")).unwrap_or_default();
        serde_json::from_slice(&stored).unwrap_or_default()
    }

    fn save(&self, project: &Project) -> Result<()> {
        Ok(file::write_atomic(&project.state_dir.join("copies.json"), &serde_json::to_vec(self)?)?)
    }

    /// Whether the file at `path` is a copy that nothing has written to.
    pub fn has_unchanged(&self, project: &Project, path: &RepoPath) -> bool {
        self.stamps.get(path).is_some_and(|copied| stamp(project, path) == Some(*copied))
    }
}

impl Origin<'_> {
    /// Copies what `.worktreeinclude` names. This comes first, so it also clears up after a kill.
    pub(super) fn copy_included(&self) -> Result<()> {
        let mut copies = Copies::of(&self.here.project);
        copies.origin = Some(self.main.project.root.clone());
        std::mem::take(&mut copies.unfinished).iter().for_each(|place| self.remove(place));
        copies.save(&self.here.project)?;

        let tops = [self.main.project.top(), self.here.project.top()];
        let Some(list) = tops.iter().map(|top| top.join(INCLUDE)).find(|it| it.is_file()) else {
            return Ok(());
        };
        let mut patterns = GitignoreBuilder::new("");
        for line in file::read_text(&list)?.unwrap_or_default().lines() {
            // Git too passes over a pattern that it cannot read.
            let _ = patterns.add_line(None, line);
        }
        let patterns = patterns.build()?;
        let mut places = BTreeSet::new();
        for place in self.ignored_in_main()? {
            let is_named =
                place.folders().any(|it| patterns.matched(it.to_path(), true).is_ignore());
            self.find_named(&patterns, place, is_named, &mut places);
        }
        self.copy(places, true)
    }

    /// Adds what is named at or in `place`, and is not here yet. A named folder stands for all in it.
    fn find_named(
        &self,
        patterns: &Gitignore,
        place: RepoPath,
        is_in_named: bool,
        found: &mut BTreeSet<RepoPath>,
    ) {
        let original = self.main.project.top().join(place.to_path());
        let is_folder = original.symlink_metadata().is_ok_and(|it| it.is_dir());
        let is_named = is_in_named || patterns.matched(place.to_path(), is_folder).is_ignore();
        // Packages and other checkouts have files of any name, and a part of them is of no use.
        let is_foreign =
            || self.dependencies_around(&place).is_some() || original.join(".git").exists();
        if is_named && !self.has(&place) {
            found.insert(place);
        } else if is_folder && (is_named || !is_foreign()) {
            for entry in fs::read_dir(&original).into_iter().flatten().flatten() {
                let name = RepoPath::from_bytes(entry.file_name().as_encoded_bytes());
                self.find_named(patterns, place.join(&name), is_named, found);
            }
        }
    }

    /// Copies the installed packages that are not here yet. Those that cannot be are done without.
    pub(super) fn copy_dependencies(&self) -> Result<()> {
        let ignored = self.ignored_in_main()?;
        let mut places =
            BTreeSet::from_iter(ignored.iter().filter_map(|it| self.dependencies_around(it)));
        // Through a link, an install here would change the main checkout's packages.
        let is_link = |it: &RepoPath| self.main.project.top().join(it.to_path()).is_symlink();
        places.retain(|place| self.has(&place.folder()) && !is_link(place));
        self.copy(places, false)
    }

    /// The outermost place at or around `place` that holds dependencies, and that is not here. An
    /// environment that ignores itself is listed piece by piece.
    pub(super) fn dependencies_around(&self, place: &RepoPath) -> Option<RepoPath> {
        let inwards = place.folders().chain([place.clone()]);
        inwards.skip_while(|it| !self.main_repo.is_for_dependencies(it)).find(|it| !self.has(it))
    }

    fn copy(&self, places: BTreeSet<RepoPath>, is_needed: bool) -> Result<()> {
        if places.is_empty() {
            return Ok(());
        }
        let (project, cancel) = (&self.here.project, &self.watch.cancel);
        let mut copies =
            Copies { unfinished: places.iter().cloned().collect(), ..Copies::of(project) };
        copies.save(project)?;
        for place in &places {
            let copied =
                wf_sandbox::copy_to_checkout(&self.main.site(), place, project.top(), cancel);
            let Err(error) = copied else { continue };
            self.remove(place);
            if is_needed || cancel.is_cancelled() {
                bail!("cannot copy {place} from the main checkout: {error}");
            }
            log::warn!("{place} is not copied: {error}");
        }
        // The base may not ignore all that the main checkout does, and a copy must never be committed.
        let untracked = self.repo.listing_with_submodules()?.untracked;
        let exposed = untracked.iter().flat_map(|it| it.folders().chain([it.clone()]));
        BTreeSet::from_iter(exposed).intersection(&places).for_each(|place| self.remove(place));

        for path in ignored::all(&self.repo, project)? {
            if let Some(stamp) = stamp(project, &path).filter(|_| path.is_within(&places)) {
                copies.stamps.insert(path, stamp);
            }
        }
        copies.unfinished.clear();
        copies.save(project)
    }

    fn remove(&self, place: &RepoPath) {
        let copy = self.here.project.top().join(place.to_path());
        if fs::remove_file(&copy).is_err() && copy.exists() {
            file::remove_folder_by_force(&copy);
        }
    }
}

fn stamp(project: &Project, path: &RepoPath) -> Option<Stamp> {
    let metadata = project.top().join(path.to_path()).symlink_metadata().ok()?;
    Some((metadata.len(), metadata.mtime(), metadata.mtime_nsec()))
}
