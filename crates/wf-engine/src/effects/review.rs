//! Having a plan or a TODO's work reviewed.

use anyhow::{Context, Result};
use wf_base::text;
use wf_state::{PlanReview, Report, ReviewKind};
use wf_verify::{Request, about};

use super::Job;
use crate::commands;
use crate::pipeline::{Round, Subject};

impl Job<'_> {
    pub(super) fn review_plan(&self) -> Result<PlanReview> {
        let checkout = self.checkout()?;
        let work = checkout.work()?;
        let mut report = None;
        if !self.workflow.start.quick {
            let request = Request { tree: Some(&work.tree), ..Request::new(ReviewKind::Plan) };
            report = Some(self.review(Subject::Plan(Some(&checkout)), request)?);
        }
        let uncovered = commands::uncovered_tests(self.workspace, self.workflow);
        let unavailable = commands::unavailable(self.workspace, &self.workflow.pinned.settings);
        Ok(PlanReview { report, uncovered, unavailable })
    }

    pub(super) fn review_work(&self) -> Result<Report> {
        let workflow = self.workflow;
        let checkout = self.checkout()?;
        let attempt = workflow.attempt.as_ref().context("no work was handed in")?;
        let repo = &checkout.repo;
        let since =
            workflow.last_reviewed_tree().and_then(|tree| repo.diff(tree, &attempt.tree).ok());
        let errand = workflow.current().map(|(_, todo)| about::errand(todo)).unwrap_or_default();
        let merge = self.describe_merge(&checkout, &attempt.tree)?;
        let mut earlier_diff = String::new();
        if workflow.on_last_todo() && workflow.todos.iter().any(|it| it.is_done() && !it.locked) {
            earlier_diff = repo.diff(&checkout.starting_tree()?, &checkout.base_for_review()?)?;
        }
        let request = Request {
            diff_since_last_round: since.as_deref(),
            excused: &Vec::from_iter(workflow.excused.iter().cloned()),
            proof: workflow.proof.as_ref(),
            unsteady: &Vec::from_iter(
                workflow.current().iter().flat_map(|it| it.1.unsteady.clone()),
            ),
            left_out: &about::left_out(workflow),
            circumstances: &text::paragraphs([errand, merge, about::replies(workflow)]),
            earlier_diff: &earlier_diff,
            commit_messages: &Vec::from_iter(workflow.carried_message().cloned()),
            ..Request::new(ReviewKind::Impl)
        };
        self.review(Subject::Change(&checkout, attempt), request)
    }

    /// Adds what every review of this workflow is told.
    fn review(&self, subject: Subject<'_>, request: Request<'_>) -> Result<Report> {
        let workflow = self.workflow;
        let titles: Vec<_> = workflow.todos.iter().map(about::todo).collect();
        let notes: Vec<_> = workflow.notes.iter().map(|note| note.text.clone()).collect();
        let request = Request {
            task: &workflow.start.description,
            plan: self.workflow.plan_text(),
            amendments: &workflow.words_for_review(),
            todos: &titles,
            todo: workflow.subject().1,
            known_notes: &notes,
            findings: &workflow.findings,
            round: workflow.round(),
            quick: workflow.start.quick,
            ..request
        };
        let replies = self.workspace.project.state_dir.join("replies").join(&workflow.id);
        let round = Round {
            pipeline: self.pipeline(),
            pinned: &workflow.pinned,
            kept_dir: replies.join("kept"),
            workflow: Some(workflow),
        };
        round.review(subject, request)
    }
}
