//! What earlier runs on the same tree found.

use wf_base::TreeId;
use wf_state::{CheckOutcome, CheckResult, Proof, ProofResult, Tests};

use super::{Run, Runner, Script};
use crate::results::Results;

impl Runner<'_> {
    /// The proof that was kept for the work in `tree`, under the same `terms`.
    pub fn remembered_proof(&self, tree: &TreeId, terms: &str) -> Option<Proof> {
        self.cache.value(tree, terms, "proof")
    }

    /// Keeps `proof`, unless it may come out better once something is installed or mended.
    pub fn remember_proof(&self, tree: &TreeId, terms: &str, proof: &Proof) {
        if proof.result != ProofResult::NotRun {
            self.cache.keep_value(tree, terms, "proof", proof);
        }
    }

    /// An earlier run of `script` on `tree` that says which tests there are.
    pub fn remembered_run(&self, tree: &TreeId, script: &Script) -> Option<Run> {
        self.cache.value(tree, &script.text, "run").or_else(|| {
            let result: CheckResult = self.cache.value(tree, &script.text, "json")?;
            Some(Run { results: Some(self.results_of(&result)?), result, printed: String::new() })
        })
    }

    /// Keeps `run` for [`Self::remembered_run`], if all its tests could be loaded.
    pub fn remember_run(&self, tree: &TreeId, run: &Run) {
        if matches!(&run.result.tests, Tests::Read(tally) if !tally.has_load_failure) {
            self.cache.keep_value(tree, &run.result.ran, "run", run);
        }
    }

    /// Each test of a result that [`Self::run_all`] gave.
    pub(crate) fn results_of(&self, result: &CheckResult) -> Option<Results> {
        let Tests::Read(tally) = &result.tests else { return None };
        self.cache.value(&tally.record, "", "tests")
    }

    /// An earlier pass on `tree`, of `script` or of its command for the whole project.
    pub fn remembered(&self, tree: &TreeId, script: &Script) -> Option<CheckResult> {
        let pass = [&script.for_whole_project, &script.text].into_iter().find_map(|text| {
            let result: CheckResult = self.cache.value(tree, text, "json")?;
            let is_whole =
                !matches!(result.tests, Tests::Read(_)) || self.results_of(&result).is_some();
            (result.outcome == CheckOutcome::Passed && result.ran == *text && is_whole)
                .then_some(result)
        })?;
        Some(CheckResult { command: script.command.clone(), cached: true, ..pass })
    }

    /// Keeps `result` if it is a pass. The caller vouches that it ran on `tree`.
    ///
    /// A failure may come from what the tree id does not cover, such as a package that is not
    /// installed, and has to go away once that is fixed.
    pub fn remember(&self, tree: &TreeId, result: &CheckResult) {
        if result.outcome == CheckOutcome::Passed && !result.cached {
            self.cache.keep_value(tree, &result.ran, "json", result);
        }
    }
}
