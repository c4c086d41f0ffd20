//! Checking a plan, and testing and reviewing a TODO's work.

use anyhow::{Context, Result};
use wf_base::text;
use wf_memory::Memory;
use wf_memory::brief::{self, Subject};
use wf_state::{Attempt, Check, CheckOutcome, Fact, Outcome, Proof, Report, ReviewKind};
use wf_verify::{Background, Request};

use super::{Answer, Job};
use crate::checkout::Checkout;
use crate::commands::{self, Due};
use crate::pipeline::{Commands, Tested, Testing};
use crate::view::Unavailable;

impl Job<'_> {
    pub(super) fn check_plan(&self, with_review: bool) -> Result<Answer> {
        let checkout = self.checkout()?;
        let work = checkout.work()?;
        let mut drift = Vec::new();
        if let Some(seen) = &checkout.tracking.seen_tree {
            drift = checkout.changed_since(seen, &work)?;
            // The first release noted the whole disk.
            drift.retain(|path| !work.left_out.contains(path) && !work.own.contains_key(path));
        }
        let mut report = None;
        if with_review {
            let files =
                Subject::from_text(&self.workspace.project, self.plan_text().to_owned()).files;
            report = Some(self.review(Request::new(ReviewKind::Plan), &files)?);
        }
        let outcome = Outcome::PlanChecked { report, baseline: Vec::new(), drift, tree: work.tree };
        Ok(Answer {
            outcome,
            facts: vec![commands::uncovered_tests(self.workspace, self.workflow)],
        })
    }

    pub(super) fn preflight(&self, notes: &str) -> Result<Answer> {
        let workflow = self.workflow;
        let checkout = self.checkout()?;
        if let Some(moved) = self.head_moved(&checkout)? {
            return Ok(moved);
        }
        let work = checkout.work()?;
        let Due { checks, mut facts } = commands::due(workflow, &checkout, &work)?;
        // An excuse ends only when its command passes everywhere, so that has to be tried.
        let covers_everything = |check: &Check| {
            workflow.needs_full_preflight() || workflow.excused.contains(&check.command)
        };
        let commands = Commands { checks: &checks, covers_everything: &covers_everything };
        let tested = match self.pipeline().test(&checkout, work, &commands)? {
            Testing::Tested(tested) => *tested,
            Testing::Sensitive(files) => return Ok(Outcome::Sensitive(files).into()),
            Testing::Unsteady(files) => return Ok(Outcome::TreeChanged(files).into()),
        };

        let mut notices = tested.remarks();
        let notes = text::paragraphs([notes.to_owned()].into_iter().chain(notices.clone()));
        let has_deferred =
            facts.iter().any(|it| matches!(it, Fact::Deferred(all) if !all.is_empty()));
        let is_narrowed_for_now = tested.was_narrowed && !workflow.start.quick;
        if !workflow.needs_final_commands() && (has_deferred || is_narrowed_for_now) {
            facts.push(Fact::RanInPart);
        }
        facts.extend(tested.passed_in_full.iter().cloned().map(Fact::PassedInFull));
        match &tested.not_run {
            Some(why) => facts.push(Fact::ChecksNotRun(why.clone())),
            None => facts.extend(self.try_failures_on_base(
                &checkout,
                &checks,
                &tested,
                &mut notices,
            )?),
        }
        let proof = if tested.failures().all(|it| workflow.excused.contains(&it.command)) {
            self.pipeline().prove(&checkout, &tested)?
        } else {
            Proof::not_run("the checks failed")
        };
        facts.push(Fact::Proof(proof));
        let Tested { work, results, .. } = tested;
        let attempt =
            Attempt { files: work.changed_paths(), tree: work.tree, notes, preflight: results };
        Ok(Answer { outcome: Outcome::Preflighted(attempt, notices), facts })
    }

    /// Finds out whether each command that failed also fails without the work.
    fn try_failures_on_base(
        &self,
        checkout: &Checkout<'_>,
        checks: &[Check],
        tested: &Tested,
        notices: &mut Vec<String>,
    ) -> Result<Vec<Fact>> {
        let mut facts = Vec::new();
        // An earlier TODO may have broken a command that was not due then.
        let mut base = tested.work.base.clone();
        if self.workflow.todos.iter().any(|todo| todo.is_done() && !todo.locked)
            && tested.failures().next().is_some()
            && let Some(start) = &checkout.tracking.base.commit
        {
            base = checkout.repo.tree_of(start).unwrap_or(base);
        }
        for (position, result) in tested.results.iter().enumerate() {
            let command = &result.command;
            if result.outcome == CheckOutcome::Passed || !self.workflow.wants_run_on_base(command) {
                continue;
            }
            match self.pipeline().run_on_base(checkout, &base, &checks[..=position])? {
                Ok(on_base) => {
                    let passed = on_base.outcome == CheckOutcome::Passed;
                    facts.push(Fact::OnBase { command: command.clone(), passed });
                }
                Err(Unavailable(why)) => notices.push(format!(
                    "Whether `{command}` failed before this work is not known, because {why}."
                )),
            }
        }
        Ok(facts)
    }

    pub(super) fn review_work(&self) -> Result<Outcome> {
        let workflow = self.workflow;
        let checkout = self.checkout()?;
        let attempt = workflow.attempt.as_ref().context("no work was handed in")?;
        let repo = &checkout.repo;
        let diff = repo.diff(&checkout.base_for_review()?, &attempt.tree)?;
        let since =
            workflow.last_reviewed_tree().and_then(|tree| repo.diff(tree, &attempt.tree).ok());
        let excused = Vec::from_iter(workflow.excused.iter().cloned());
        let request = Request {
            notes: &attempt.notes,
            diff: &diff,
            diff_since_last_round: since.as_deref(),
            changed: &attempt.files,
            preflight: &attempt.preflight,
            excused: &excused,
            ..Request::new(ReviewKind::Impl)
        };
        Ok(Outcome::Reviewed(self.review(request, &workflow.paths_from_root(&attempt.files))?))
    }

    /// Adds what every review of this workflow is told.
    fn review(&self, request: Request<'_>, files: &[String]) -> Result<Report> {
        let workflow = self.workflow;
        let titles: Vec<_> = workflow.todos.iter().map(|todo| todo.label()).collect();
        let mut background = Background::default();
        if request.kind == ReviewKind::Impl {
            background.proof.clone_from(&workflow.proof);
        }
        let request = Request {
            task: &workflow.start.description,
            plan: self.plan_text(),
            amendments: &workflow.amendments,
            todos: &titles,
            todo: workflow.subject().1,
            rules: &brief::rules(Some(workflow), &Memory::default()).matching(files),
            checks: &workflow.pinned.checks,
            findings: &workflow.findings,
            round: workflow.round(),
            quick: workflow.start.quick,
            ..request
        };
        self.pipeline().review(&request, &background)
    }
}
