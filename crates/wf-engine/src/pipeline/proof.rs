//! Running the changed tests on the old source, in a view.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use wf_base::{RepoPath, TreeId};
use wf_checks::proof::{self, ChangedFile, Experiment, Reading, Trial};
use wf_checks::{Place, Progress};
use wf_git::ChangeKind;
use wf_sandbox::Unavailable;
use wf_state::{CheckOutcome, Proof, ProofResult};

use super::{Pipeline, Tested};
use crate::checkout::{Checkout, Work, paths_of};

/// A trial's result, and where it came from.
struct Tried {
    outcome: CheckOutcome,
    printed: String,
    was_in_copy: bool,
}

impl Pipeline<'_> {
    /// Finds out whether the tests that `tested` changes fail without the rest of it.
    pub fn prove(&self, checkout: &Checkout<'_>, tested: &Tested) -> Result<Proof> {
        let Tested { work, results, .. } = tested;
        if !self.settings.preflight.proof {
            return Ok(proof::not_run("preflight.proof is off"));
        }
        let root = self.workspace.root_from_top();
        let base = with_moved_files(checkout, work)?;
        let changed = paths_of(&checkout.repo.changes(&base, &work.tree)?);
        let from_top: BTreeMap<_, _> =
            changed.into_iter().map(|path| (from_root(&root, &path), path)).collect();
        let changes = changed_files(checkout, &base, work, &from_top)?;
        let experiment = match Experiment::design(&self.workspace.project.root, &changes, results) {
            Ok(experiment) => experiment,
            Err(answer) => return Ok(answer),
        };

        let repo = &checkout.repo;
        let reverted: Vec<_> = experiment.reverted.iter().map(|path| &from_top[path]).collect();
        let mut spliced = BTreeMap::new();
        for (path, text) in &experiment.spliced {
            spliced.insert(from_top[path].clone(), Some(repo.store_text(text)?));
        }
        let old_source = repo.overlay(&work.to_commit, &base, reverted)?;
        let old_source = repo.with_files(&old_source, &spliced)?;

        let mut unclear = None;
        for trial in &experiment.trials {
            match self.read_trial(checkout, trial, &old_source, work)? {
                Ok(Some(proof)) => return Ok(proof),
                Ok(None) => {}
                Err(Unavailable(why)) => unclear = unclear.or(Some(why)),
            }
        }
        Ok(unclear.map_or_else(|| experiment.after_passes(), |why| proof::not_run(&why)))
    }

    /// The proof that `trial` gives, or `None` if it passes.
    fn read_trial(
        &self,
        checkout: &Checkout<'_>,
        trial: &Trial,
        old_source: &TreeId,
        work: &Work,
    ) -> Result<Result<Option<Proof>, Unavailable>> {
        // Later rounds often change only the source, which leaves this experiment as it was.
        let cache_dir = self.cache_dir();
        let runner = self.runner(&cache_dir);
        if let Some(known) = runner.remembered_proof(old_source, &trial.script) {
            return Ok(Ok(Some(known).filter(|it| it.result == ProofResult::Proved)));
        }
        let tried = match self.run_trial(checkout, trial, old_source, "without the change")? {
            Ok(tried) => tried,
            Err(unavailable) => return Ok(Err(unavailable)),
        };
        let proof = match trial.read(tried.outcome, &tried.printed) {
            Reading::Passed => {
                runner.remember_proof(
                    old_source,
                    &trial.script,
                    &proof::answer(ProofResult::PassesWithout, ""),
                );
                return Ok(Ok(None));
            }
            Reading::Failed(proof) if !tried.was_in_copy => proof,
            // The cause could be the copy, or running these tests by themselves.
            Reading::Failed(proof) | Reading::FailedUnlessBroken(proof) => {
                match self.run_trial(checkout, trial, &work.to_commit, "with the change")? {
                    Ok(control) if trial.passed(control.outcome, &control.printed) => proof,
                    Ok(_) => {
                        let why = format!("`{}` fails there with the change too", trial.label);
                        return Ok(Err(Unavailable(why)));
                    }
                    Err(unavailable) => return Ok(Err(unavailable)),
                }
            }
            Reading::Unclear(why) => return Ok(Err(Unavailable(why))),
        };
        runner.remember_proof(old_source, &trial.script, &proof);
        Ok(Ok(Some(proof)))
    }

    fn run_trial(
        &self,
        checkout: &Checkout<'_>,
        trial: &Trial,
        tree: &TreeId,
        remark: &str,
    ) -> Result<Result<Tried, Unavailable>> {
        let observer = self.watch.observer;
        let command = format!("{} ({remark})", wf_base::text::shorten(&trial.label, 120));
        observer.check(Progress { command: command.clone(), outcome: None });
        let cache_dir = self.cache_dir();
        let runner = self.runner(&cache_dir).waiting_at_most(trial.patience());
        let on_line = |line: &str| observer.check_printed(&command, line);
        let run = |place: &dyn Place| Ok(runner.run(&trial.script, place, &on_line)?);

        let texts = [trial.script.text()];
        let cancel = &self.watch.cancel;
        let ran =
            checkout.in_view(tree, &texts, cancel, run, |ran| std::slice::from_ref(&ran.0))?;
        let tried = ran.map(|(view, (result, printed))| Tried {
            outcome: result.outcome,
            printed,
            was_in_copy: view.is_copy(),
        });
        let outcome = tried.as_ref().map_or(CheckOutcome::Failed, |tried| tried.outcome);
        observer.check(Progress { command, outcome: Some(outcome) });
        Ok(tried)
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
