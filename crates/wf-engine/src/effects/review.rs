//! Checking a plan, and testing and reviewing a TODO's work.

use anyhow::{Context, Result};
use jiff::Timestamp;
use wf_base::text;
use wf_git::Merge;
use wf_sandbox::Unavailable;
use wf_state::{
    Attempt, Check, CheckOutcome, Event, Fact, Outcome, Proof, Report, ReviewKind, Stage,
};
use wf_verify::Request;

use super::{Answer, Job};
use crate::checkout::{Checkout, Work};
use crate::commands::{self, Due};
use crate::pipeline::{Commands, Round, Subject, Tested, Testing};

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
        let mut facts = Vec::new();
        if with_review {
            let request = Request { tree: Some(&work.tree), ..Request::new(ReviewKind::Plan) };
            report = Some(self.review(Subject::Plan(Some(&checkout)), request, &mut facts)?);
        }
        facts.push(commands::uncovered_tests(self.workspace, self.workflow));
        let outcome = Outcome::PlanChecked { report, baseline: Vec::new(), drift, tree: work.tree };
        Ok(Answer { outcome, facts })
    }

    pub(super) fn preflight(&self, notes: &str) -> Result<Answer> {
        let workflow = self.workflow;
        let checkout = self.checkout()?;
        if let Some(moved) = self.head_moved(&checkout)? {
            return Ok(moved);
        }
        let work = checkout.work()?;
        let merge = self.merge(&checkout)?;
        let is_merge = merge.is_some();
        if let Some(fact) = self.reason_not_to_test(&checkout, &work, merge.as_ref())? {
            let files = work.changed_paths();
            let attempt =
                Attempt { tree: work.tree, files, notes: notes.to_owned(), preflight: Vec::new() };
            return Ok(Answer {
                outcome: Outcome::Preflighted(attempt, Vec::new()),
                facts: vec![fact],
            });
        }
        let Due { checks, mut facts } = commands::due(workflow, &checkout, &work)?;
        // An excuse ends only when its command passes everywhere, so that has to be tried.
        let covers_everything = |check: &Check| {
            workflow.needs_full_preflight() || workflow.excused.contains(&check.command)
        };
        let commands = Commands { checks: &checks, covers_everything: &covers_everything };
        let mut testing = self.pipeline().test(&checkout, work, &commands)?;
        if let Testing::Tested(tested) = &testing
            && let Some(why) = self.blame_own_files(&checkout, &checks, tested)?
        {
            facts.push(self.set_own_files_aside(&checkout, &tested.work)?.into_fact(why));
            testing = self.pipeline().test(&checkout, checkout.work()?, &commands)?;
        }
        let tested = match testing {
            Testing::Tested(tested) => *tested,
            Testing::Sensitive(files) => {
                let facts = vec![Fact::Separable(checkout.separable(&files)?)];
                return Ok(Answer { outcome: Outcome::Sensitive(files), facts });
            }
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
            // A merge's base is git's own result, which nobody claims to work.
            None if is_merge => {}
            None => facts.extend(self.try_failures_on_base(
                &checkout,
                &checks,
                &tested,
                &mut notices,
            )?),
        }
        let proof = if is_merge {
            Proof::not_run("this is a merge")
        } else if tested.failures().all(|it| workflow.excused.contains(&it.command)) {
            self.pipeline().prove(&checkout, &tested)?
        } else {
            Proof::not_run("the checks failed")
        };
        facts.push(Fact::Proof(proof));
        if tested.work.changes.is_empty() && !is_merge {
            facts.push(Fact::NoChange);
        }
        let Tested { work, results, .. } = tested;
        let attempt =
            Attempt { files: work.changed_paths(), tree: work.tree, notes, preflight: results };
        Ok(Answer { outcome: Outcome::Preflighted(attempt, notices), facts })
    }

    /// Work that is plainly unfinished goes back before anything runs.
    fn reason_not_to_test(
        &self,
        checkout: &Checkout<'_>,
        work: &Work,
        merge: Option<&Merge>,
    ) -> Result<Option<Fact>> {
        if let Some(merge) = merge {
            let files = checkout.repo.paths_with_markers(merge, &work.tree)?;
            return Ok(if files.is_empty() { None } else { Some(Fact::Unresolved(files)) });
        }
        let was_told = self.workflow.current().is_some_and(|(_, todo)| todo.was_told_of_no_change);
        let is_empty = work.changes.is_empty() && !was_told && checkout.questions(work)?.is_empty();
        Ok(if is_empty { Some(Fact::NoChange) } else { None })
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

    pub(super) fn review_work(&self) -> Result<Answer> {
        let workflow = self.workflow;
        let checkout = self.checkout()?;
        let attempt = workflow.attempt.as_ref().context("no work was handed in")?;
        let repo = &checkout.repo;
        let since =
            workflow.last_reviewed_tree().and_then(|tree| repo.diff(tree, &attempt.tree).ok());
        let mut left_out: Vec<_> =
            checkout.tracking.left_out.keys().map(ToString::to_string).collect();
        for path in &mut left_out {
            if workflow.split_files().contains_key(path.as_str()) {
                *path += " (only the part that is in the diff is committed)";
            }
        }
        let detail =
            workflow.current().and_then(|(_, todo)| todo.detail.clone()).unwrap_or_default();
        let merge = self.describe_merge(&checkout, &attempt.tree)?;
        let mut earlier_diff = String::new();
        if workflow.on_last_todo() && workflow.todos.iter().any(|it| it.is_done() && !it.locked) {
            earlier_diff = repo.diff(&checkout.starting_tree()?, &checkout.base_for_review()?)?;
        }
        let request = Request {
            diff_since_last_round: since.as_deref(),
            excused: &Vec::from_iter(workflow.excused.iter().cloned()),
            proof: workflow.proof.as_ref(),
            left_out: &left_out,
            circumstances: &text::paragraphs([detail, merge]),
            earlier_diff: &earlier_diff,
            ..Request::new(ReviewKind::Impl)
        };
        let mut facts = Vec::new();
        let report = self.review(Subject::Change(&checkout, attempt), request, &mut facts)?;
        Ok(Answer { outcome: Outcome::Reviewed(report), facts })
    }

    /// Adds what every review of this workflow is told.
    fn review(
        &self,
        subject: Subject<'_>,
        request: Request<'_>,
        facts: &mut Vec<Fact>,
    ) -> Result<Report> {
        let workflow = self.workflow;
        let titles: Vec<_> = workflow.todos.iter().map(|todo| todo.label()).collect();
        let notes: Vec<_> = workflow.notes.iter().map(|note| note.text.clone()).collect();
        let request = Request {
            task: &workflow.start.description,
            plan: self.plan_text(),
            amendments: &workflow.words_for_review(),
            todos: &titles,
            todo: workflow.subject().1,
            known_notes: &notes,
            findings: &workflow.findings,
            round: workflow.round(),
            quick: workflow.start.quick,
            ..request
        };
        let stage = match request.kind {
            ReviewKind::Plan => Stage::VerifyPlan,
            ReviewKind::Impl => Stage::VerifyImpl,
        };
        let store = self.workspace.store();
        let record_usage = |usage| {
            let event = Event::Used(stage, usage);
            // The finished round reports its usage too, so a failure here loses little.
            if let Err(error) = store.apply(Some(&workflow.id), event, Timestamp::now()) {
                log::warn!("a reviewer's usage was not recorded: {error}");
            }
        };
        let replies = self.workspace.project.state_dir.join("replies").join(&workflow.id);
        let round = Round {
            pipeline: self.pipeline(),
            pinned: &workflow.pinned,
            kept_dir: replies.join("kept"),
            on_usage: &record_usage,
        };
        let reviewed = round.review(subject, request)?;
        facts.extend([Fact::ToldToAgent(reviewed.for_agent), Fact::Notes(reviewed.notes)]);
        Ok(reviewed.report)
    }
}
