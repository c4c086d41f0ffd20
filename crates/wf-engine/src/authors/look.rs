//! Finding what differs from the last look.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use anyhow::Result;
use wf_base::RepoPath;
use wf_git::{Listing, Tip};
use wf_state::{Notice, Rescue};

use super::judge::{Author, Change};
use super::processes::{self, Output};
use super::record::{self, Sighting};
use super::{Witness, ignored};

/// Of one stash entry, no more files than this are recognised when they come back.
const MAX_STASHED_FILES: usize = 500;

impl Witness<'_> {
    /// Looks at the whole work tree.
    pub fn look_around(&mut self) -> Result<()> {
        self.look(&self.checkout.repo.listing()?)
    }

    /// The same, when git has just listed it.
    pub fn look(&mut self, listing: &Listing) -> Result<()> {
        self.look_sparing(listing, &BTreeSet::new(), None)
    }

    /// Ignored folders that overlap with `at_risk` are gone through however large they are.
    pub(super) fn look_sparing(
        &mut self,
        listing: &Listing,
        at_risk: &BTreeSet<RepoPath>,
        credited: Option<(&BTreeSet<RepoPath>, Author)>,
    ) -> Result<()> {
        if !self.is_on_duty() {
            return Ok(());
        }
        let checkout = self.checkout;
        self.record.since.get_or_insert_with(SystemTime::now);
        let mut paths = listing.dirty.clone();
        paths.extend(self.record.files.keys().cloned());
        paths.extend(checkout.tracking.left_out.keys().cloned());
        paths.extend(credited.iter().flat_map(|(paths, _)| *paths).cloned());
        // These are nobody's work, or are asked about as a whole.
        let folders = checkout.repo.generated_folders(&checkout.untouched, &listing.untracked)?;
        let mut aside: BTreeSet<_> = folders.into_iter().map(|folder| folder.path).collect();
        aside.extend(checkout.links_among(&listing.dirty)?);
        let is_report = |path| self.ledger.provenance.is_report(path);
        aside.extend(listing.untracked.iter().filter(|path| is_report(path)).cloned());
        paths.retain(|path| !path.is_within(&aside));
        self.record.files.retain(|path, _| !path.is_within(&aside));
        let project = &checkout.workspace.project;
        paths.extend(ignored::files(&checkout.repo, project, &listing.ignored, at_risk));
        paths.extend(self.new_in_bundles(&listing.ignored));
        // A file that a call names is its own writing, even among dependencies.
        let is_file = |path: &&RepoPath| project.top().join(path.to_path()).is_file();
        paths.extend(
            at_risk.iter().filter(|it| it.is_within(&listing.ignored)).filter(is_file).cloned(),
        );

        let is_ignored =
            |path: &RepoPath| !listing.dirty.contains(path) && path.is_within(&listing.ignored);
        let ignored = paths.iter().filter(|path| is_ignored(path)).cloned().collect();
        self.look_at_tips()?;
        self.compare(paths, &ignored, listing, credited)?;
        if !self.record.left_running.is_empty() {
            self.note_processes();
        }
        self.record.head = Some(checkout.repo.head_tree()?);
        self.record.had_moved = checkout.tracking.has_moved(&checkout.repo.head()?);
        self.record.ignored.clone_from(&listing.ignored);
        self.record.takes_every_change = self.workflow.takes_every_change();
        self.store()
    }

    /// Looks only at `paths`, which takes no walk of the work tree.
    pub(super) fn look_at(
        &mut self,
        paths: BTreeSet<RepoPath>,
        author: Option<Author>,
    ) -> Result<()> {
        if !self.is_on_duty() {
            return Ok(());
        }
        let repo = &self.checkout.repo;
        let credited = author.map(|author| (&paths, author));
        let top = self.checkout.workspace.project.top();
        let is_a_folder = |path: &RepoPath| top.join(path.to_path()).is_dir();
        if self.record.head != Some(repo.head_tree()?) || paths.iter().any(is_a_folder) {
            return self.look_sparing(&repo.listing()?, &paths, credited);
        }
        let (known, new): (Vec<_>, Vec<_>) =
            paths.iter().partition(|path| self.record.files.contains_key(*path));
        let mut ignored =
            repo.ignored_among(new.into_iter().filter(|it| top.join(it.to_path()).exists()))?;
        ignored.extend(known.into_iter().filter(|it| self.record.files[*it].is_ignored).cloned());
        let mut listing = Listing::default();
        listing.ignored.clone_from(&self.record.ignored);
        self.compare(paths.clone(), &ignored, &listing, credited)?;
        self.store()
    }

    /// Judges each of `paths` that is not as it was. `listing` has what is known of them from git.
    fn compare(
        &mut self,
        paths: BTreeSet<RepoPath>,
        ignored: &BTreeSet<RepoPath>,
        listing: &Listing,
        credited: Option<(&BTreeSet<RepoPath>, Author)>,
    ) -> Result<()> {
        let repo = &self.checkout.repo;
        let top = self.checkout.workspace.project.top();
        let mut differing = BTreeMap::new();
        for (path, committed) in repo.entries(&repo.head_tree()?, &paths)? {
            let before = self.record.files.get_mut(&path);
            let file = top.join(path.to_path());
            let mut now = Sighting::of(&file, before.as_deref());
            let written = self.record.written.get(&path);
            let is_rewritten = written.is_some_and(|it| it.modified != record::modified(&file));
            now.is_ignored = committed.is_none() && ignored.contains(&path);
            now.committed = committed;
            match before {
                Some(before) if is_same(before, &now) && !is_rewritten => before.stamp = now.stamp,
                _ => drop(differing.insert(path, now)),
            }
        }
        let to_read = differing.iter().filter(|(_, now)| {
            !now.is_ignored && (!now.digest.is_empty() || now.committed.is_some())
        });
        let mut blobs = repo.read_files(&Vec::from_iter(to_read.map(|(path, _)| path.clone())))?;
        let mut changes = Vec::new();
        let output = Output::since(self.record.left_running.clone(), top);
        for (path, mut now) in differing {
            now.blob = blobs.remove(&path).flatten();
            let author = match credited {
                Some((paths, author)) if paths.contains(&path) => author,
                _ => self.author_of(&path, &now, &output),
            };
            changes.push(Change::new(self, listing.dirty.contains(&path), path, now, author)?);
        }
        self.note_ignored(&changes, &listing.ignored)?;
        self.judge_all(changes)
    }

    fn author_of(&self, path: &RepoPath, now: &Sighting, output: &Output) -> Author {
        let record = &self.record;
        let mut calls = record.calls.values();
        if record.head.is_none() {
            let is_work = self.workflow.has_begun_work() && !now.is_ignored;
            return if is_work { Author::Agent } else { Author::Person };
        }
        if record.takes_every_change || calls.any(|call| path.is_within(&call.named)) {
            return Author::Agent;
        }
        // After a crash, a call's end is noticed much later, and the person may have worked since.
        let is_host_alive = || self.checkout.workspace.store().other_driver(0).is_some();
        let file = self.checkout.workspace.project.top().join(path.to_path());
        let is_in_doubt =
            output.may_explain(&file, now.size) || (self.is_in_unbounded_call() && is_host_alive());
        if is_in_doubt { Author::Unsure } else { Author::Person }
    }

    pub(super) fn is_in_unbounded_call(&self) -> bool {
        self.record.calls.values().any(|call| call.is_unbounded)
    }

    pub(super) fn note_processes(&mut self) {
        self.record.left_running = processes::count(self.checkout.workspace.project.top());
    }

    /// Rescues the person's branches and stash entries that a call has deleted.
    fn look_at_tips(&mut self) -> Result<()> {
        let repo = &self.checkout.repo;
        let mut now = repo.tips()?;
        for (tip, commit, is_persons) in std::mem::take(&mut self.record.tips) {
            if let Some(commit) = now.remove(&tip) {
                self.record.tips.push((tip, commit, is_persons));
                continue;
            }
            let saved_as = format!("refs/wf/saved/{commit}");
            if is_persons && self.is_in_unbounded_call() && repo.rescue(&commit, &saved_as)? {
                self.found.rescues.push(match tip {
                    Tip::Branch(name) => Rescue::Branch { name, saved_as },
                    Tip::Stash(_) => Rescue::Stash { saved_as },
                });
            }
        }
        let is_persons = !self.is_in_unbounded_call() && !self.record.takes_every_change;
        for (tip, commit) in now {
            if is_persons && matches!(tip, Tip::Stash(_)) {
                let files = repo.stashed_files(&commit)?;
                self.record.away.extend(files.into_iter().take(MAX_STASHED_FILES));
            }
            self.record.tips.push((tip, commit, is_persons));
        }
        Ok(())
    }

    pub(super) fn take_news(mut self) -> Result<Vec<Notice>> {
        let news = std::mem::take(&mut self.record.untold);
        self.store().map(|()| news)
    }
}

fn is_same(before: &Sighting, now: &Sighting) -> bool {
    (&before.digest, before.is_ignored, &before.committed)
        == (&now.digest, now.is_ignored, &now.committed)
        && now.digest != Sighting::FOLDER
}
