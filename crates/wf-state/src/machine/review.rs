//! From tested work to evidence.

use serde_json::json;

use super::allowance::Waivable;
use super::{Limit, Question, Step};
use crate::records::LastReview;
use crate::{
    Attempt, Checked, Clearance, Effect, Fate, Notice, Objection, Pass, Report, Round, RoundName,
    Stage, Verdict, Waiver,
};

impl Step {
    pub(super) fn review_unless_repeated(&mut self) {
        if let Some((tree, waiver)) = self.workflow.commands.waived.take()
            && tree == self.attempt().tree
        {
            return self.impl_cleared(Clearance::Waiver(waiver), None);
        }
        if self.changes_nothing(self.attempt()) {
            if self.workflow.only_checks_now() || self.workflow.needs_only_replies() {
                return self.impl_cleared(Clearance::Checks, None);
            }
            // Reviewers have nothing to read, so only the person can let an empty TODO pass.
            self.setback = true;
            return self.stop_at(Limit::NoChange(self.gist_of_notes()), Waivable::Yes, None);
        }
        let has_conflicts =
            self.workflow.merging.as_ref().is_some_and(|it| !it.conflicts.is_empty());
        if self.workflow.rebasing().is_some() && self.attempt().files.is_empty() && !has_conflicts {
            return self.impl_cleared(Clearance::Replay, None);
        }
        let inputs = self.inputs_now();
        let last = match self.workflow.last_review_here() {
            Some(last) if last.tree == self.attempt().tree => last.clone(),
            _ => return self.review(Effect::ReviewImpl),
        };
        let open = self.open_ids();
        if last.passed_by.is_none() && open.is_empty() && last.all_answered && last.inputs == inputs
        {
            // The person has waived each thing that reviewers had against this very work.
            return self.waive(Waiver::ReviewLimit);
        }
        if last.arguments != self.with_answers(&inputs) {
            return self.review(Effect::ReviewImpl);
        }
        if let Some(reviewers) = last.passed_by {
            self.announce(Notice::PassStands);
            return self.impl_cleared(Clearance::Reviewers(reviewers), Some(inputs));
        }
        self.tell(Notice::FailureStands { objection: last.objection, open });
        self.announce(Notice::RoundRepeated(self.round_name()));
        self.record_unreviewed_failure(Vec::new());
        self.count_failed_round();
    }

    /// The same work now fails unreviewed, for the finding `id`.
    pub(super) fn take_back_pass(&mut self, id: String) {
        let Some(mut last) = self.workflow.last_review.take() else { return };
        last.passed_by = None;
        last.arguments = self.with_answers(&last.inputs);
        last.objection = Objection::Required(id);
        self.workflow.last_review = Some(last);
    }

    pub(super) fn record_unreviewed_failure(&mut self, failed_commands: Vec<String>) {
        let (kind, todo) = self.workflow.subject();
        let (verdict, reviewers) = (Verdict::Fail, Vec::new());
        self.workflow.rounds.push(Round { kind, todo, verdict, reviewers, failed_commands });
    }

    /// A digest of who would review now, and of what they would be given besides the tree.
    pub(super) fn inputs_now(&self) -> String {
        let workflow = &self.workflow;
        let verify = &workflow.pinned.settings.stages.verify;
        let inputs = json!({
            "task": workflow.start.description,
            "plan": workflow.plan.as_ref().map(|plan| &plan.text),
            "todos": workflow.approved_todos,
            "words": workflow.words_for_review(),
            "rules": workflow.pinned.rules,
            "checks": workflow.pinned.checks,
            "reviewers": [json!(verify.models), json!(verify.thinking), json!(verify.extensions)],
        });
        wf_base::digest(inputs.to_string().as_bytes())
    }

    /// A digest of everything but the tree that could change a reviewer's mind.
    fn with_answers(&self, inputs: &str) -> String {
        let answers: Vec<_> = self.workflow.open_findings().map(|it| &it.answer).collect();
        let mut arguments = vec![json!(inputs), json!(answers)];
        arguments.extend(self.workflow.start.comments.iter().map(|it| json!(it.answer)));
        wf_base::digest(json!(arguments).to_string().as_bytes())
    }

    pub(super) fn impl_reviewed(&mut self, report: Report) {
        // The person may have said more meanwhile, which these reviewers have not seen.
        let inputs = self.workflow.inputs_under_review.take().unwrap_or_default();
        let objection = Objection::Report(report.summary.clone());
        let all_answered = report
            .reviewers
            .iter()
            .all(|run| run.verdict != Verdict::Unavailable && run.problem.is_none());
        let passed_by = match self.take_report(report, Effect::ReviewImpl) {
            (Verdict::Pass, reviewers) => Some(reviewers),
            (Verdict::Fail, _) => None,
            (Verdict::Unavailable, _) => return,
        };
        self.workflow.last_review = Some(LastReview {
            todo: self.workflow.subject().1,
            tree: self.attempt().tree.clone(),
            arguments: self.with_answers(&inputs),
            inputs: inputs.clone(),
            all_answered,
            passed_by: passed_by.clone(),
            objection,
        });
        match passed_by {
            Some(_) if self.needs_full_set() => self.run_full_set(),
            Some(reviewers) => self.impl_cleared(Clearance::Reviewers(reviewers), Some(inputs)),
            None => self.count_failed_round(),
        }
    }

    /// Records a round, and holds if it decided nothing. Returns the reviewers' names too.
    pub(super) fn take_report(&mut self, report: Report, effect: Effect) -> (Verdict, Vec<String>) {
        let Report { verdict, findings, reviewers, notes, summary, for_agent } = report;
        let names = reviewers.iter().map(|run| run.name.clone()).collect();
        let used = reviewers.iter().map(|run| run.usage).sum();
        let name = self.round_name();
        self.announce(Notice::Round { name, verdict, reviewers: reviewers.len(), used });
        self.workflow.spent.check_failures = 0;
        if verdict == Verdict::Unavailable {
            self.hold(Question::ReviewUnavailable, Some(effect));
        } else {
            self.tell(Notice::Reviewed { for_person: summary, for_agent });
        }
        let (kind, todo) = self.workflow.subject();
        let failed_commands = Vec::new();
        self.workflow.notes.extend(notes);
        self.workflow.findings = findings;
        self.workflow.rounds.push(Round { kind, todo, verdict, reviewers, failed_commands });
        (verdict, names)
    }

    pub(super) fn waive(&mut self, waiver: Waiver) {
        self.announce(Notice::ReviewWaived);
        let open = self.open_ids();
        for finding in self.workflow.findings.iter_mut().filter(|it| open.contains(&it.id)) {
            finding.fate = Fate::Waived;
        }
        if self.workflow.stage == Stage::Plan {
            self.plan_cleared(Clearance::Waiver(waiver));
        } else if self.needs_full_set() && self.failures().is_empty() {
            self.workflow.commands.waived = Some((self.attempt().tree.clone(), waiver));
            self.run_full_set();
        } else {
            self.impl_cleared(Clearance::Waiver(waiver), None);
        }
    }

    /// This is the one place where a [`Pass`] is made.
    fn impl_cleared(&mut self, by: Clearance, inputs: Option<String>) {
        let Attempt { tree, files, preflight, omissions, .. } = self.attempt().clone();
        let checks = preflight.iter().map(Checked::from);
        let proof = self.workflow.proof.clone();
        let is_waived = by.is_waiver();
        let todo = self.current_mut().expect("an attempt is at a TODO");
        todo.proof = proof;
        todo.pass = Some(Pass { tree, by, checks: checks.collect(), omissions, inputs });
        todo.files = files;
        self.workflow.commands.waived = None;
        self.workflow.spent.commit_refusals = 0;
        self.workflow.stage = Stage::Compound;
        if self.workflow.rebasing().is_some() {
            // Its commits have their messages already.
            self.commit(None);
        } else if !is_waived {
            // The agent wrote its message for work that would pass.
            self.compound_if_carried();
        }
    }

    pub(super) fn open_ids(&self) -> Vec<String> {
        self.workflow.open_findings().map(|finding| finding.id.clone()).collect()
    }

    fn round_name(&self) -> RoundName {
        RoundName { todo: self.workflow.subject().1, round: self.workflow.round() }
    }

    pub(super) fn attempt(&self) -> &Attempt {
        self.workflow.attempt.as_ref().expect("work is judged only after it is handed in")
    }
}
