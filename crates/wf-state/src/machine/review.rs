//! From tested work to evidence.

use serde_json::json;
use wf_base::text;

use super::Step;
use crate::records::LastReview;
use crate::{
    Attempt, Choice, Clearance, Effect, Fact, Hold, HoldReason, Note, Pass, Report, Round, Stage,
    Usage, Verdict,
};

impl Step {
    pub(super) fn review_unless_repeated(&mut self) {
        if let Some((tree, reason)) = self.workflow.commands.waived.take()
            && tree == self.attempt().tree
        {
            return self.impl_cleared(Clearance::Waiver(reason), None);
        }
        if self.workflow.changes_nothing {
            return self.ask_about_no_change();
        }
        let inputs = self.inputs_now();
        let last = match self.workflow.last_review_here() {
            Some(last) if last.tree == self.attempt().tree => last.clone(),
            _ => return self.review(Effect::ReviewImpl),
        };
        let is_all_waived =
            last.passed_by.is_none() && self.workflow.open_findings().next().is_none();
        if is_all_waived && last.all_answered && last.inputs == inputs {
            // The person has waived each thing that reviewers had against this very work.
            return self.waive(HoldReason::ReviewLimit);
        }
        if last.arguments != self.with_answers(&inputs) {
            return self.review(Effect::ReviewImpl);
        }
        if let Some(reviewers) = last.passed_by {
            self.announce("This is the work that passed review before, so that pass stands.");
            return self.impl_cleared(Clearance::Reviewers(reviewers), Some(inputs));
        }
        let stands = "Nothing has changed since the last review, so its answer stands.";
        self.tell_person(format!("{stands}\n\n{}", last.summary));
        let ids = text::list(self.workflow.open_findings().map(|finding| &finding.id), 20);
        self.tell_agent(format!(
            "{stands} Still open: {ids}. Change the code, or answer a finding by its id in your \
             notes.\n\nVERDICT: FAIL"
        ));
        self.record(format!("{} failed: the same work as before.", self.round_name()));
        self.record_unreviewed_failure(Vec::new());
        self.count_failed_round();
    }

    /// The same work now fails unreviewed, for the finding `id`.
    pub(super) fn take_back_pass(&mut self, id: &str) {
        let Some(mut last) = self.workflow.last_review.take() else { return };
        last.passed_by = None;
        last.arguments = self.with_answers(&last.inputs);
        last.summary = format!("{id} has to be fixed.");
        self.workflow.last_review = Some(last);
    }

    pub(super) fn record_unreviewed_failure(&mut self, failed_commands: Vec<String>) {
        let (kind, todo) = self.workflow.subject();
        self.workflow.rounds.push(Round {
            kind,
            todo,
            verdict: Verdict::Fail,
            reviewers: Vec::new(),
            failed_commands,
        });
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
        wf_base::digest(json!([inputs, answers]).to_string().as_bytes())
    }

    pub(super) fn impl_reviewed(&mut self, report: Report, facts: &[Fact]) {
        // The person may have said more meanwhile, which these reviewers have not seen.
        let inputs = self.workflow.inputs_under_review.take().unwrap_or_default();
        let summary = report.summary.clone();
        let all_answered = report
            .reviewers
            .iter()
            .all(|run| run.verdict != Verdict::Unavailable && run.problem.is_none());
        let passed_by = match self.take_report(report, facts, Effect::ReviewImpl) {
            (Verdict::Pass, reviewers) => Some(reviewers),
            (Verdict::Fail, _) => None,
            (Verdict::Unavailable, _) => return,
        };
        self.workflow.last_review = Some(LastReview {
            todo: self.workflow.subject().1,
            tree: self.attempt().tree.clone(),
            arguments: self.with_answers(&inputs),
            inputs: inputs.clone(),
            summary,
            all_answered,
            passed_by: passed_by.clone(),
        });
        let workflow = &self.workflow;
        match passed_by {
            Some(_) if workflow.on_last_todo() && workflow.commands.ran_in_part => {
                self.run_full_set();
            }
            Some(reviewers) => self.impl_cleared(Clearance::Reviewers(reviewers), Some(inputs)),
            None => self.count_failed_round(),
        }
    }

    /// Records a round, and holds if it decided nothing. Returns the reviewers' names too.
    pub(super) fn take_report(
        &mut self,
        report: Report,
        facts: &[Fact],
        effect: Effect,
    ) -> (Verdict, Vec<String>) {
        let Report { verdict, findings, reviewers, summary } = report;
        let names = reviewers.iter().map(|run| run.name.clone()).collect();
        let result = match verdict {
            Verdict::Pass => "passed",
            Verdict::Fail => "failed",
            Verdict::Unavailable => "got no usable answer",
        };
        let used: Usage =
            reviewers.iter().map(|it| Usage::new(it.input_tokens, it.output_tokens, it.cost)).sum();
        let panel = text::count(reviewers.len(), "reviewer");
        self.record(format!("{} {result} ({panel}, {}).", self.round_name(), used.describe()));
        self.workflow.spent.checks_passed();
        if verdict == Verdict::Unavailable {
            let mut question = "The review is neither a pass nor a fail:".to_owned();
            for run in &reviewers {
                if let Some(problem) = &run.problem {
                    question += &format!("\n- {}: {problem}", run.name);
                }
            }
            question += "\nOnly these run again. To change reviewers or their time-out first, use \
                /workflow-settings or `wf settings set`.";
            let choices = [Choice::Retry, Choice::Waive];
            let hold = Hold::new(HoldReason::ReviewUnavailable, question, &choices);
            self.hold(hold.resuming(effect));
        } else {
            let for_agent = facts.iter().find_map(|fact| match fact {
                Fact::ToldToAgent(text) => Some(text),
                _ => None,
            });
            self.tell_agent(for_agent.unwrap_or(&summary));
            self.tell_person(summary);
        }
        let (kind, todo) = self.workflow.subject();
        for fact in facts {
            if let Fact::Notes(notes) = fact {
                let notes = notes.iter().map(|text| Note { todo, text: text.clone() });
                self.workflow.notes.extend(notes);
            }
        }
        let failed_commands = Vec::new();
        self.workflow.findings = findings;
        self.workflow.rounds.push(Round { kind, todo, verdict, reviewers, failed_commands });
        (verdict, names)
    }

    fn round_name(&self) -> String {
        match self.workflow.subject().1 {
            Some(todo) => format!("TODO #{todo}, round {}", self.workflow.round()),
            None => format!("Plan, round {}", self.workflow.round()),
        }
    }

    /// This is the one place where evidence is made.
    pub(super) fn impl_cleared(&mut self, by: Clearance, inputs: Option<String>) {
        let attempt = self.attempt().clone();
        self.workflow.commands.waived = None;
        let proof = self.workflow.proof.clone();
        let todo = self.current_mut().expect("an attempt is at a TODO");
        todo.proof = proof;
        todo.evidence = Some(attempt.record(by.clone(), inputs));
        todo.pass = Some(Pass { tree: attempt.tree, by });
        todo.files = attempt.files;
        self.workflow.spent.commit_refusals = 0;
        self.workflow.stage = Stage::Compound;
    }

    pub(super) fn attempt(&self) -> &Attempt {
        self.workflow.attempt.as_ref().expect("work is judged only after it is handed in")
    }
}
