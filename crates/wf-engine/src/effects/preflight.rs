//! Testing a TODO's work, and finding out all that the machine needs to judge the results.

use std::collections::BTreeMap;

use anyhow::Result;
use wf_base::RepoPath;
use wf_checks::proof;
use wf_sandbox::Unavailable;
use wf_state::{Attempt, Check, CheckOutcome, CheckResult, Finding, Omission, Preflight};

use super::Job;
use crate::checkout::{Checkout, Work};
use crate::commands::{self, Due};
use crate::pipeline::{Commands, Tested, Testing};
use crate::worktrees::Origin;

/// How the commands that failed do without the work.
#[derive(Default)]
struct OnBase {
    results: BTreeMap<String, Result<CheckResult, String>>,
    /// The commands that do better in the main checkout, and what this one lacks.
    lacking: Option<(Vec<String>, Vec<RepoPath>)>,
}

impl Job<'_> {
    pub(super) fn preflight(&self, notes: &str) -> Result<Preflight> {
        let workflow = self.workflow;
        let checkout = self.checkout()?;
        if let Some(moved) = self.head_moved(&checkout)? {
            return Ok(Preflight::HeadMoved(moved));
        }
        let work = checkout.work()?;
        let merge = self.merge(&checkout)?;
        // Work that is plainly unfinished goes back before anything runs.
        let was_told = workflow.current().is_some_and(|(_, todo)| todo.was_told_of_no_change);
        if let Some(merge) = &merge {
            let files = checkout.repo.paths_with_markers(merge, &work.tree)?;
            if !files.is_empty() {
                return Ok(Preflight::Unresolved(files));
            }
        } else if !work.is_real() && !was_told && checkout.questions(&work)?.files.is_empty() {
            return Ok(Preflight::NoChange);
        }

        let Due { checks, deferred, changes } = commands::due(workflow, &checkout, &work);
        // An excuse ends only when its command passes everywhere, so that has to be tried.
        let covers_everything = |check: &Check| {
            workflow.needs_full_preflight() || workflow.excused.contains(&check.command)
        };
        let commands = Commands { checks: &checks, covers_everything: &covers_everything };
        let mut testing = self.pipeline().test(&checkout, work, &commands)?;
        let mut kept_local = None;
        if let Testing::Tested(tested) = &testing
            && let Some(objector) = self.blame_own_files(&checkout, &checks, tested)?
        {
            kept_local = Some(self.set_own_files_aside(&checkout, &tested.work)?.because(objector));
            testing = self.pipeline().test(&checkout, checkout.work()?, &commands)?;
        }
        // A commit that the person has made meanwhile is in the files, and they have not been asked.
        if let Some(moved) = self.head_moved(&checkout)? {
            return Ok(Preflight::HeadMoved(moved));
        }
        let tested = match testing {
            Testing::Tested(tested) => *tested,
            Testing::Sensitive(files) => return Ok(Preflight::Sensitive(files)),
            Testing::Unsteady(files) => return Ok(Preflight::Unsteady(files)),
        };

        // A merge's base is git's own result, which nobody claims to work.
        let mut on_base = OnBase::default();
        if tested.not_run.is_none() && (merge.is_none() || workflow.rebasing().is_some()) {
            on_base = self.try_failures_on_base(&checkout, &checks, &tested)?;
        }
        // The person's excuse comes later, and must find the proof there.
        let may_stand = |result: &CheckResult| {
            let before = on_base.results.get(&result.command).and_then(|it| it.as_ref().ok());
            workflow.may_excuse(result, before) || changes.without_folder.contains(&result.command)
        };
        let may_be_reviewed = tested.not_run.is_some() || tested.failures().all(may_stand);
        let mut retried = Vec::new();
        if may_be_reviewed {
            retried = self.pipeline().retry_findings(&checkout, &tested.work.tree, workflow)?;
        }
        let proof = if workflow.rebasing().is_some() {
            proof::not_run("this is a rebase")
        } else if merge.is_some() {
            proof::not_run("this is a merge")
        } else if retried.iter().any(Finding::stops_review) {
            proof::not_run("a finding's script still fails")
        } else if tested.not_run.is_none() && may_be_reviewed {
            self.pipeline().prove(&checkout, &tested, workflow.start.quick)?
        } else {
            proof::not_run("the checks failed")
        };
        let is_partial = !deferred.is_empty() || (tested.was_narrowed && !workflow.start.quick);
        let ran_in_part = is_partial && !workflow.needs_final_commands();
        let pages = self.forgotten_pages(&checkout, &tested.work)?;
        let (passed_in_full, not_run) = (tested.passed_in_full.clone(), tested.not_run.clone());
        let mut attempt =
            Attempt { deferred, ran_in_part, ..tested.into_attempt(notes.to_owned()) };
        attempt.omissions.extend(pages);
        Ok(Preflight::Tested(Box::new(wf_state::Tested {
            proof,
            retried,
            commands: changes,
            on_base: on_base.results,
            lacking: on_base.lacking,
            kept_local,
            passed_in_full,
            not_run,
            attempt,
        })))
    }

    /// The pages that the task names, if its last TODO is handed in and none has changed them.
    fn forgotten_pages(&self, checkout: &Checkout<'_>, work: &Work) -> Result<Option<Omission>> {
        let workflow = self.workflow;
        let named = workflow.named_pages();
        if named.is_empty() || !workflow.on_last_todo() || workflow.merging.is_some() {
            return Ok(None);
        }
        let mut changed = work.changed_paths();
        changed.extend(workflow.todos.iter().flat_map(|todo| todo.files.clone()));
        let files = checkout.repo.files_in(&work.tree)?;
        let pages = Vec::from_iter(named.iter().filter_map(|it| it.unchanged(&files, &changed)));
        Ok((!pages.is_empty()).then_some(Omission::Pages(pages)))
    }

    /// Finds out whether each command that failed also fails without the work.
    fn try_failures_on_base(
        &self,
        checkout: &Checkout<'_>,
        checks: &[Check],
        tested: &Tested,
    ) -> Result<OnBase> {
        // An earlier TODO may have broken a command that was not due then.
        let mut base = tested.work.base.clone();
        if self.workflow.todos.iter().any(|todo| todo.is_done() && !todo.locked)
            && tested.failures().next().is_some()
            && let Some(start) = &checkout.tracking.base.commit
        {
            base = checkout.repo.tree_of(start).unwrap_or(base);
        }
        let base = self.workflow.rebasing().map_or(base, |rebase| rebase.tree.clone());
        let mut found = OnBase::default();
        for (position, result) in tested.results.iter().enumerate() {
            let command = &result.command;
            if result.outcome == CheckOutcome::Passed || !self.workflow.wants_run_on_base(command) {
                continue;
            }
            let checks = &checks[..=position];
            let mut ran = self.pipeline().run_on_base(checkout, &base, checks)?;
            // What fails only for want of something in this checkout is not the base's failure.
            if let Ok(here) = &ran
                && here.outcome != CheckOutcome::Passed
                && let Some(origin) = Origin::of(self.workspace, self.watch)?
                && let Some(better) = origin.does_better(&self.pipeline(), &base, checks, here)?
            {
                let lacking = found.lacking.get_or_insert((Vec::new(), origin.lacking()?));
                lacking.0.push(result.ran.clone());
                ran = Ok(better);
            }
            found.results.insert(command.clone(), ran.map_err(|Unavailable(why)| why));
        }
        Ok(found)
    }
}
