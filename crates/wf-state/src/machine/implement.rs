//! From handed-in work to a pass.

use wf_base::text;

use super::Step;
use crate::hold::About;
use crate::records::LastReview;
use crate::{
    Attempt, CheckOutcome, CheckResult, Choice, Clearance, Effect, Hold, HoldReason, Pass, Report,
    Round, Sensitive, Stage, Verdict,
};

impl Step {
    pub(super) fn hold_for_files(&mut self, files: Vec<Sensitive>, effect: Effect) {
        let list: String = (files.iter())
            .map(|file| format!("\n- {}: {}", text::one_line(&file.path), file.why))
            .collect();
        let question = format!("Should this be reviewed and committed?{list}");
        let choices = [Choice::Exclude, Choice::Include, Choice::Rework];
        let hold = Hold::new(HoldReason::SensitiveFile, question, &choices);
        self.hold(hold.about(About::Files(files)).resuming(effect));
    }

    pub(super) fn preflighted(&mut self, attempt: Attempt, notices: Vec<String>) {
        notices.into_iter().for_each(|notice| self.announce(notice));
        for result in attempt.preflight.iter().filter(|r| r.outcome == CheckOutcome::Passed) {
            // A narrowed run says nothing about the packages that it left out.
            if result.ran == result.command {
                self.workflow.excused.remove(&result.command);
                self.workflow.baseline.entry(result.command.clone()).and_modify(|ok| *ok = true);
            }
        }
        self.workflow.attempt = Some(attempt);
        self.judge_preflight();
    }

    pub(super) fn judge_preflight(&mut self) {
        let workflow = &self.workflow;
        let results = &self.attempt().preflight;
        let (excused, failed): (Vec<CheckResult>, Vec<CheckResult>) = results
            .iter()
            .filter(|result| result.outcome != CheckOutcome::Passed)
            .cloned()
            .partition(|result| workflow.excused.contains(&result.command));
        let was_red: Vec<String> = (failed.iter().map(|result| result.command.clone()))
            .filter(|command| workflow.baseline.get(command) == Some(&false))
            .filter(|command| !workflow.required.contains(command))
            .collect();
        if !was_red.is_empty() {
            let shown = failed.iter().filter(|result| was_red.contains(&result.command));
            let question = format!(
                "This fails, and also failed before the work began. Must it pass?\n\n{}",
                shown.map(|result| result.describe(12)).collect::<Vec<_>>().join("\n\n")
            );
            let choices = [Choice::Require, Choice::Excuse];
            let hold = Hold::new(HoldReason::PreflightWasRed, question, &choices);
            return self.hold(hold.about(About::Commands(was_red)));
        }
        if !failed.is_empty() {
            return self.preflight_failed(&failed);
        }
        let passed = results.iter().filter(|result| result.outcome == CheckOutcome::Passed);
        let passed = text::list(passed.map(|result| format!("`{}`", result.ran)), usize::MAX);
        if !passed.is_empty() {
            self.announce(format!("Preflight passed: {passed}."));
        }
        for result in excused {
            self.announce(format!("`{}` still fails, which the person excused.", result.command));
        }
        self.review_unless_repeated();
    }

    fn review_unless_repeated(&mut self) {
        let is_repeat = |last: &&LastReview| {
            last.tree == self.attempt().tree && last.arguments == self.arguments()
        };
        let Some(last) = self.workflow.last_review_here().filter(is_repeat).cloned() else {
            return self.review(Effect::ReviewImpl);
        };
        if let Some(reviewers) = last.passed_by {
            self.announce("This is the work that passed review before, so that pass stands.");
            return self.impl_cleared(Clearance::Reviewers(reviewers));
        }
        self.say(format!(
            "Nothing has changed since the last review, so its answer stands. Change the code, or \
             answer a finding by its id in your notes.\n\n{}",
            last.summary
        ));
        self.unreviewed_failure("the same work as before", Vec::new());
    }

    fn preflight_failed(&mut self, failed: &[CheckResult]) {
        let reports: Vec<_> = failed.iter().map(|result| result.describe(usize::MAX)).collect();
        self.say(format!(
            "Preflight failed, so no reviewer was asked.\n\n{}\n\nVERDICT: FAIL",
            reports.join("\n\n")
        ));
        let commands: Vec<_> = failed.iter().map(|result| result.ran.clone()).collect();
        self.unreviewed_failure(&format!("preflight ({})", text::list(&commands, 5)), commands);
    }

    fn unreviewed_failure(&mut self, cause: &str, failed_commands: Vec<String>) {
        self.record(format!("{} failed: {cause}.", self.round_name()));
        let (kind, todo) = self.workflow.subject();
        let (verdict, reviewers) = (Verdict::Fail, Vec::new());
        self.workflow.rounds.push(Round { kind, todo, verdict, reviewers, failed_commands });
        self.count_failed_round();
    }

    /// A digest of everything but the tree that could change a reviewer's mind.
    fn arguments(&self) -> String {
        let workflow = &self.workflow;
        let answers: Vec<_> = workflow.open_findings().map(|finding| &finding.answer).collect();
        let plan = workflow.plan.as_ref().map(|plan| &plan.text);
        let all = (answers, &workflow.amendments, plan, &workflow.approved_todos, &workflow.pinned);
        wf_base::digest(serde_json::json!(all).to_string().as_bytes())
    }

    pub(super) fn impl_reviewed(&mut self, report: Report) {
        let summary = report.summary.clone();
        let all_answered = report.reviewers.iter().all(|run| run.verdict != Verdict::Unavailable);
        let passed_by = match self.take_report(report, Effect::ReviewImpl) {
            (Verdict::Pass, reviewers) => Some(reviewers),
            (Verdict::Fail, _) => None,
            (Verdict::Unavailable, _) => return,
        };
        self.workflow.last_review = Some(LastReview {
            todo: self.workflow.subject().1,
            tree: self.attempt().tree.clone(),
            arguments: self.arguments(),
            summary,
            all_answered,
            passed_by: passed_by.clone(),
        });
        match passed_by {
            Some(reviewers) => self.impl_cleared(Clearance::Reviewers(reviewers)),
            None => self.count_failed_round(),
        }
    }

    /// Enters a round in the books, and holds if it decided nothing. Returns the reviewers' names.
    pub(super) fn take_report(&mut self, report: Report, effect: Effect) -> (Verdict, Vec<String>) {
        let Report { verdict, findings, reviewers, summary } = report;
        let names = reviewers.iter().map(|run| run.name.clone()).collect();
        let word = match verdict {
            Verdict::Pass => "passed",
            Verdict::Fail => "failed",
            Verdict::Unavailable => "got no usable answer",
        };
        let cost = reviewers.iter().fold(0.0, |sum, run| sum + run.cost);
        let panel = text::count(reviewers.len(), "reviewer");
        self.record(format!("{} {word} ({panel}, ${cost:.2}).", self.round_name()));
        if verdict == Verdict::Unavailable {
            let problems: String = (reviewers.iter())
                .filter_map(|run| Some(format!("\n- {}: {}", run.name, run.problem.as_ref()?)))
                .collect();
            let question = format!(
                "The review is neither a pass nor a fail:{problems}\nTo change reviewers or their \
                 time-out first, use /workflow-settings or `wf settings set`."
            );
            let choices = [Choice::Retry, Choice::Waive];
            self.hold(
                Hold::new(HoldReason::ReviewUnavailable, question, &choices).resuming(effect),
            );
        } else {
            self.say(summary);
        }
        let (kind, todo) = self.workflow.subject();
        self.workflow.findings = findings;
        self.workflow.rounds.push(Round {
            kind,
            todo,
            verdict,
            reviewers,
            failed_commands: vec![],
        });
        (verdict, names)
    }

    fn round_name(&self) -> String {
        match self.workflow.subject().1 {
            Some(todo) => format!("TODO #{todo}, round {}", self.workflow.round()),
            None => format!("Plan, round {}", self.workflow.round()),
        }
    }

    pub(super) fn impl_cleared(&mut self, by: Clearance) {
        let Attempt { tree, files, .. } = self.attempt().clone();
        let todo = self.current_mut().expect("an attempt is at a TODO");
        (todo.pass, todo.files) = (Some(Pass { tree, by }), files);
        self.workflow.spent.commit_refusals = 0;
        self.workflow.stage = Stage::Compound;
    }

    fn attempt(&self) -> &Attempt {
        self.workflow.attempt.as_ref().expect("work is judged only after it is handed in")
    }
}
