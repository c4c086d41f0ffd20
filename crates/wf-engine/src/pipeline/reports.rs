//! Telling what the checks write from what somebody edits while they run.
//!
//! On disk the two look alike. In a view they do not, since every write there is the checks'.
//! So when files were written during a run, the run is made again in a view.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use wf_base::{RepoPath, TreeId};
use wf_checks::written;
use wf_sandbox::View;
use wf_state::Blob;

use super::disturbance::Disturbance;
use crate::authors::{Author, Witness};
use crate::checkout::{Checkout, Work};
use crate::provenance::name_pattern;

/// Explains the files whose names tell that the checks wrote them. Reports are taken out of
/// `disturbance`, and lock files join the work. True if any other file remains.
pub fn learn_from_names(
    checkout: &Checkout<'_>,
    disturbance: &mut Disturbance,
    work: &Work,
) -> Result<bool> {
    let is_report = |path: &&RepoPath| work.untracked.contains(*path) && written::is_report(path);
    let reports = checkout.new_among(&Vec::from_iter(disturbance.paths().filter(is_report)))?;
    let Disturbance { created, changed, touched } = disturbance;
    for paths in [created, changed, touched] {
        paths.retain(|path| !reports.contains(path));
    }
    let mut witness = Witness::new(checkout)?;
    witness.ledger.provenance.reports.extend(reports);
    witness.ledger.save()?;
    let is_lock_file =
        |path: &&RepoPath| written::is_lock_file(path) && !disturbance.touched.contains(*path);
    let (lock_files, others): (Vec<_>, Vec<_>) = disturbance.paths().partition(is_lock_file);
    witness.credit(lock_files.into_iter().cloned(), Author::Tool)?;
    Ok(!others.is_empty())
}

/// The files that were written during the runs so far.
#[derive(Default)]
pub struct Suspects {
    all: BTreeSet<RepoPath>,
    /// Each that the checks have changed, with its content as it was handed in.
    handed_in: BTreeMap<RepoPath, Blob>,
}

impl Suspects {
    pub fn note(&mut self, disturbance: &Disturbance) {
        self.all.extend(disturbance.paths().cloned());
    }

    /// Records which of the files that were written between `before` and `after` the checks wrote
    /// in `view` too. With no view there is no telling, and all of them join the work.
    pub fn learn_from_view(
        &mut self,
        checkout: &Checkout<'_>,
        view: Option<&View>,
        Disturbance { created, changed, touched }: &Disturbance,
        [before, after]: [&Work; 2],
    ) -> Result<()> {
        let mut witness = Witness::new(checkout)?;
        let Some(view) = view else { return witness.credit(created | changed, Author::Unsure) };
        let known = &mut witness.ledger.provenance;
        known.touched.extend(touched.iter().filter(|path| view.was_written(path)).cloned());
        let untracked =
            Vec::from_iter(created.union(changed).filter(|it| after.untracked.contains(*it)));
        let new_files = checkout.new_among(&untracked)?;
        let mut by_checks = Vec::new();
        for path in created.union(changed).filter(|path| !written::is_lock_file(path)) {
            let is_report =
                created.contains(path) || (new_files.contains(path) && !view.agrees_on(path));
            if !is_report && view.was_written(path) {
                // A formatter gives the same result wherever it runs, and then leaves the file alone.
                let is_settled = view.agrees_on(path) && !self.handed_in.contains_key(path);
                let handed_in = entry(checkout, &before.to_commit, path)?;
                let handed_in = self.handed_in.entry(path.clone()).or_insert(handed_in).clone();
                if !is_settled {
                    let left = entry(checkout, &after.to_commit, path)?;
                    known.rewritten.insert(path.clone(), (handed_in, left));
                }
                by_checks.push(path.clone());
            } else if !is_report || known.is_report(path) {
                continue;
            } else if let Some(folder) = made_folder(checkout, view, &before.to_commit, path)? {
                known.reports.insert(folder);
            } else if view.was_written(path) {
                known.reports.insert(path.clone());
            } else if has_sibling_of_its_pattern(view, path) {
                known.report_patterns.insert(name_pattern(path));
            }
        }
        witness.ledger.save()?;
        witness.credit(by_checks, Author::Tool)
    }

    pub fn into_paths(self) -> Vec<RepoPath> {
        self.all.into_iter().collect()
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
