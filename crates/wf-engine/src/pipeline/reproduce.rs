//! Running reviewers' scripts, each in a view of the work that is thrown away afterwards.

use std::time::Duration;

use anyhow::Result;
use wf_base::TreeId;
use wf_checks::Progress;
use wf_sandbox::{Kind, Level, Unavailable};
use wf_state::{CheckOutcome, Fate, Finding, Reproduction, ScriptOutcome, ScriptRun, Workflow};

use super::Pipeline;
use crate::checkout::Checkout;
use crate::guard;
use crate::view::Inside;

const PATIENCE: Duration = Duration::from_secs(300);

impl Pipeline<'_> {
    /// Runs `script` on `tree`. It can change nothing outside its view, and has no network.
    pub(super) fn reproduce(
        &self,
        checkout: &Checkout<'_>,
        tree: &TreeId,
        script: &str,
    ) -> Result<ScriptRun> {
        if self.workspace.sandbox() == Level::None {
            return Ok(ScriptRun::refused("This machine has no sandbox to run it in."));
        }
        if let Some(why) = guard::objection_to_script(self.workspace, script)? {
            return Ok(ScriptRun::refused(why));
        }
        let mut view =
            match checkout.view_of(tree, &[script], Kind::Unshared, &self.watch.cancel)? {
                Ok(view) => view,
                Err(Unavailable(why)) => {
                    return Ok(ScriptRun::refused(format!("It is not run, as {why}.")));
                }
            };
        let cache_dir = self.cache_dir();
        let runner = self.runner(&cache_dir).waiting_at_most(PATIENCE);
        Ok(view
            .confined(&self.workspace.site(), true, |it| runner.reproduce(script, &Inside(it)))??)
    }

    /// The TODO's reproduced findings, as a run of their scripts on `tree` leaves them. One that
    /// was fixed is open again if its fault has come back.
    pub fn retry_findings(
        &self,
        checkout: &Checkout<'_>,
        tree: &TreeId,
        workflow: &Workflow,
    ) -> Result<Vec<Finding>> {
        let is_due = |it: &&Finding| {
            let is_fixed_here = it.fate == Fate::Fixed && it.todo == workflow.subject().1;
            it.reproduced() == Some(true) && (it.is_open() || is_fixed_here)
        };
        let mut findings: Vec<_> = workflow.findings.iter().filter(is_due).cloned().collect();
        for finding in &mut findings {
            let command = format!("the script of {}", finding.id);
            self.watch.observer.check(Progress { command: command.clone(), outcome: None });
            for it in finding.scripts.iter_mut().filter(|it| it.showed_fault) {
                it.last_run = self.reproduce(checkout, tree, &it.script)?;
            }
            if finding.is_seen_unfixed() && !finding.is_open() {
                (finding.fate, finding.answer) = (Fate::Open, None);
            }
            let passes = |it: &Reproduction| {
                !it.showed_fault || it.last_run.outcome == ScriptOutcome::Passes
            };
            let outcome = if finding.scripts.iter().all(passes) {
                CheckOutcome::Passed
            } else {
                CheckOutcome::Failed
            };
            self.watch.observer.check(Progress { command, outcome: Some(outcome) });
        }
        Ok(findings)
    }
}
