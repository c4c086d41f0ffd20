//! Telling what the checks write from what somebody edits while they run.
//!
//! On disk the two look alike. In a view they do not, since every write there is the checks'.
//! So files that appear, or that change in run after run, are put to a trial in a view.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use wf_base::{RepoPath, TreeId};
use wf_checks::written;
use wf_sandbox::View;

use super::disturbance::Disturbance;
use crate::checkout::{Checkout, Work};
use crate::provenance::{Ledger, name_pattern};

/// Takes the new files that are plainly reports out of `disturbance`. True if there were any.
pub fn learn_from_names(
    checkout: &Checkout<'_>,
    disturbance: &mut Disturbance,
    work: &Work,
) -> Result<bool> {
    let Disturbance { created, changed, touched } = disturbance;
    let written = created.iter().chain(changed.iter()).chain(touched.iter());
    let named: Vec<_> =
        written.filter(|path| work.untracked.contains(*path) && written::is_report(path)).collect();
    let reports = checkout.new_among(&named)?;
    if reports.is_empty() {
        return Ok(false);
    }
    for paths in [created, changed, touched] {
        paths.retain(|path| !reports.contains(path));
    }
    let mut ledger = Ledger::open(&checkout.workspace.project)?;
    ledger.provenance.reports.extend(reports);
    ledger.save()?;
    Ok(true)
}

/// The files that were written during the runs so far.
#[derive(Default)]
pub struct Suspects {
    /// Each that was created or changed, with the tree from before that first happened.
    first_seen_in: BTreeMap<RepoPath, TreeId>,
    /// Those whose content is in doubt: they were created, or have changed more than once.
    unexplained: BTreeSet<RepoPath>,
    touched: BTreeSet<RepoPath>,
}

impl Suspects {
    /// Adds what happened during a run on `work`.
    pub fn note(&mut self, disturbance: Disturbance, work: &Work, was_in_view: bool) {
        self.unexplained.clear();
        self.touched.clear();
        let Disturbance { created, changed, touched } = disturbance;
        // The checks cannot reach the disk from a view, so those writes were somebody else's.
        if !was_in_view {
            // A first change is most likely a formatter's or the person's, and one more run settles it.
            let again = changed.iter().filter(|path| self.first_seen_in.contains_key(*path));
            self.unexplained.extend(again.cloned());
            self.unexplained
                .extend(created.iter().filter(|path| !written::is_lock_file(path)).cloned());
            self.touched.clone_from(&touched);
        }
        for path in created.into_iter().chain(changed).chain(touched) {
            self.first_seen_in.entry(path).or_insert_with(|| work.to_commit.clone());
        }
    }

    /// The work with each suspect as it was handed in; `None` if there is nothing to find out.
    pub fn tree_for_a_trial(&self, checkout: &Checkout<'_>, work: &Work) -> Result<Option<TreeId>> {
        if self.unexplained.is_empty() && self.touched.is_empty() {
            return Ok(None);
        }
        let mut by_tree = BTreeMap::<_, Vec<_>>::new();
        for path in &self.unexplained {
            by_tree.entry(&self.first_seen_in[path]).or_default().push(path);
        }
        let mut tree = work.to_commit.clone();
        for (earlier, paths) in by_tree {
            tree = checkout.repo.overlay(&tree, earlier, paths)?;
        }
        Ok(Some(tree))
    }

    /// Records the suspects that the checks wrote in `view` too. True if there were any.
    pub fn learn_from_view(
        &self,
        checkout: &Checkout<'_>,
        view: &View,
        work: &Work,
    ) -> Result<bool> {
        if self.unexplained.is_empty() && self.touched.is_empty() {
            return Ok(false);
        }
        let untracked: Vec<_> = self.unexplained.intersection(&work.untracked).collect();
        let new_files = checkout.new_among(&untracked)?;
        let mut ledger = Ledger::open(&checkout.workspace.project)?;
        let known = &mut ledger.provenance;
        let mut has_learned = false;
        for path in self.touched.iter().filter(|path| view.was_written(path)) {
            has_learned |= known.touched.insert(path.clone());
        }
        for path in &self.unexplained {
            let handed_in = &self.first_seen_in[path];
            if !new_files.contains(path) {
                if view.was_written(path) {
                    let before = entry(checkout, handed_in, path)?;
                    let after = entry(checkout, &work.to_commit, path)?;
                    known.rewritten.insert(path.clone(), (before, after));
                    has_learned = true;
                }
            } else if known.is_report(path) {
                continue;
            } else if let Some(folder) = made_folder(checkout, view, handed_in, path)? {
                has_learned |= known.reports.insert(folder);
            } else if view.was_written(path) {
                has_learned |= known.reports.insert(path.clone());
            } else if has_sibling_of_its_pattern(view, path) {
                has_learned |= known.report_patterns.insert(name_pattern(path));
            }
        }
        ledger.save()?;
        Ok(has_learned)
    }

    pub fn into_paths(self) -> Vec<RepoPath> {
        self.first_seen_in.into_keys().collect()
    }
}

fn entry(checkout: &Checkout<'_>, tree: &TreeId, path: &RepoPath) -> Result<Option<String>> {
    Ok(checkout.repo.entries(tree, [path])?.remove(path).flatten())
}

/// The outermost folder of `path` that was not handed in, if the checks make it.
fn made_folder(
    checkout: &Checkout<'_>,
    view: &View,
    handed_in: &TreeId,
    path: &RepoPath,
) -> Result<Option<RepoPath>> {
    for folder in path.folders() {
        if entry(checkout, handed_in, &folder)?.is_none() {
            return Ok(if view.was_written(&folder) { Some(folder) } else { None });
        }
    }
    Ok(None)
}

fn has_sibling_of_its_pattern(view: &View, path: &RepoPath) -> bool {
    let pattern = name_pattern(path);
    let folder = path.folder();
    pattern != path.as_str()
        && view.written_in(&folder).iter().any(|other| name_pattern(other) == pattern)
}
