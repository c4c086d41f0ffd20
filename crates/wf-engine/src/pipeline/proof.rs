//! Finding out what the tests of a piece of work show.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use wf_base::{RepoPath, TreeId};
use wf_checks::proof::{self, ChangedFile, Subject};
use wf_git::ChangeKind;
use wf_state::Proof;

use super::lab::Views;
use super::{Pipeline, Tested};
use crate::checkout::{Checkout, Work, paths_of};
use crate::door::{Door, Reader};

impl Pipeline<'_> {
    /// With `is_quick`, only as many mutants are tried as the answer needs.
    pub fn prove(&self, checkout: &Checkout<'_>, tested: &Tested, is_quick: bool) -> Result<Proof> {
        let mut proof = match self.settings.preflight.proof {
            true => self.examine(checkout, tested, is_quick)?,
            false => proof::not_run("preflight.proof is off"),
        };
        if !proof.were_compared {
            let diff = checkout.repo.diff(&tested.work.base, &tested.work.tree)?;
            let edits = wf_checks::test_edits(&diff).into_iter();
            let door = Door::of(self.workspace);
            proof.suspected = edits.map(|edit| door.pass(&edit, Reader::Model)).collect();
        }
        Ok(proof)
    }

    fn examine(&self, checkout: &Checkout<'_>, tested: &Tested, is_quick: bool) -> Result<Proof> {
        let Tested { work, results, .. } = tested;
        let scripts: Vec<_> = results.iter().map(|result| result.ran.as_str()).collect();
        let cache_dir = self.cache_dir();
        let runner = self.runner(&cache_dir);
        // Work that goes back once is often handed in again as it is.
        let outcomes: Vec<_> = results.iter().map(|it| (&it.ran, it.outcome, &it.tests)).collect();
        let terms = serde_json::json!([work.base, is_quick, outcomes]).to_string();
        if let Some(proof) = runner.remembered_proof(&work.tree, &terms) {
            return Ok(proof);
        }

        let root = self.workspace.root_from_top();
        let base = &with_moved_files(checkout, work)?;
        let changed = paths_of(&checkout.repo.changes(base, &work.tree)?);
        let from_top = &changed.into_iter().map(|path| (from_root(&root, &path), path)).collect();
        let changes = &changed_files(checkout, base, work, from_top)?;
        let ignored = &self.workspace.git_paths_from_root(&Vec::from_iter(work.ignored.clone()));
        let subject =
            Subject { root: &self.workspace.project.root, changes, ignored, results, is_quick };
        let open = Default::default();
        let lab = Views { pipeline: self, checkout, work, base, from_top, scripts: &scripts, open };
        let proof = proof::examine(&subject, &runner, &lab)?;
        runner.remember_proof(&work.tree, &terms, &proof);
        Ok(proof)
    }
}

/// The base, with each file that the work moves at its new path too. Otherwise a mere move would
/// make the tests fail to import, and be taken for proof.
fn with_moved_files(checkout: &Checkout<'_>, work: &Work) -> Result<TreeId> {
    let repo = &checkout.repo;
    let with_kind = |kind| work.changes.iter().filter(move |change| change.kind == kind);
    let deleted: Vec<_> = with_kind(ChangeKind::Deleted).map(|change| &change.path).collect();
    let old_ids = repo.entries(&work.base, deleted)?;
    let known_ids: BTreeSet<_> = old_ids.values().collect();
    let mut ids_by_name = BTreeMap::<_, Vec<_>>::new();
    for (path, id) in &old_ids {
        ids_by_name.entry(path.name()).or_default().push(id);
    }
    let mut moved = BTreeMap::new();
    for added in with_kind(ChangeKind::Added) {
        let namesakes = ids_by_name.get(added.path.name());
        if known_ids.contains(&added.blob) {
            moved.insert(added.path.clone(), added.blob.clone());
        } else if let Some([only]) = namesakes.map(Vec::as_slice) {
            moved.insert(added.path.clone(), (*only).clone());
        }
    }
    // The first step brings the files' modes.
    let with_modes = repo.overlay(&work.base, &work.tree, moved.keys())?;
    Ok(repo.with_files(&with_modes, &moved)?)
}

/// `from_top` has each changed path as it is written from the project's root and from the top.
fn changed_files(
    checkout: &Checkout<'_>,
    base: &TreeId,
    work: &Work,
    from_top: &BTreeMap<String, RepoPath>,
) -> Result<Vec<ChangedFile>> {
    let mut old = checkout.repo.texts(base, from_top.values(), ChangedFile::needs_text)?;
    let mut new = checkout.repo.texts(&work.tree, from_top.values(), ChangedFile::needs_text)?;
    let changed = |(from_root, path): (&String, &RepoPath)| {
        ChangedFile::new(from_root.clone(), old.remove(path), new.remove(path))
    };
    Ok(from_top.iter().map(changed).collect())
}

/// A path outside the project starts with `../`.
fn from_root(root: &str, path: &str) -> String {
    match Path::new(path).strip_prefix(root) {
        Ok(inside) => inside.to_string_lossy().into_owned(),
        Err(_) => format!("{}{path}", "../".repeat(Path::new(root).components().count())),
    }
}
