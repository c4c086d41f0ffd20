//! From handed-in work to checks that allow a review.

use wf_base::text;

use super::Step;
use crate::hold::About;
use crate::{
    Attempt, CheckOutcome, CheckResult, Choice, Effect, Fact, Hold, HoldReason, Sensitive,
};

impl Step {
    pub(super) fn hold_for_files(&mut self, files: Vec<Sensitive>, effect: Effect) {
        let mut question = "Should this be reviewed and committed?".to_owned();
        for file in &files {
            question += &format!("\n- {}: {}", text::one_line(&file.path), file.why);
        }
        let choices = [Choice::Exclude, Choice::Include, Choice::Rework];
        let hold = Hold::new(HoldReason::SensitiveFile, question, &choices);
        self.hold(hold.about(About::Files(files)).resuming(effect));
    }

    pub(super) fn preflighted(&mut self, attempt: Attempt, notices: Vec<String>, facts: &[Fact]) {
        for notice in notices {
            self.announce(notice);
        }
        let has_run = |command: &str| attempt.preflight.iter().any(|ran| ran.command == command);
        if !self.workflow.pinned.preflight.iter().all(|check| has_run(&check.command)) {
            // The person changed the commands while these ran.
            return self.ask(Effect::Preflight(attempt.notes));
        }
        for result in &attempt.preflight {
            // A narrowed run says nothing about the packages that it left out.
            if result.outcome == CheckOutcome::Passed && result.ran == result.command {
                self.passed_in_full(&result.command);
            }
        }
        self.workflow.attempt = Some(attempt);
        for fact in facts {
            if let Fact::ChecksNotRun(why) = fact {
                return self.checks_not_run(why);
            }
        }
        self.judge_preflight();
    }

    /// From now on, a failure of `command` is the work's doing.
    pub(super) fn passed_in_full(&mut self, command: &str) {
        if self.workflow.excused.remove(command) {
            self.announce(format!("`{command}` passes now, so it is no longer excused."));
        }
        self.workflow.baseline.insert(command.to_owned(), true);
    }

    fn checks_not_run(&mut self, why: &str) {
        let Attempt { preflight, notes, .. } = self.attempt();
        let mut commands: Vec<_> = preflight.iter().map(|result| result.command.clone()).collect();
        commands.retain(|command| !self.workflow.excused.contains(command));
        if commands.is_empty() {
            return self.judge_preflight();
        }
        let question = format!(
            "The tests were not run. Your files differ from what would be committed, and wf \
             cannot test that by itself here: {why}.\nStash or commit the files that are left out \
             and retry, or excuse the tests."
        );
        let again = Effect::Preflight(notes.clone());
        let hold =
            Hold::new(HoldReason::PreflightWasRed, question, &[Choice::Retry, Choice::Excuse]);
        self.hold(hold.about(About::Commands(commands)).resuming(again));
    }

    /// The files would not stand still for long enough to be tested.
    pub(super) fn tree_kept_changing(&mut self, files: &[String]) {
        self.announce(format!(
            "The tests do not count, because these changed each time that they ran: {}. Stop \
             whatever writes them, or have git ignore them, then hand the work in again.",
            text::list(files, 20)
        ));
        self.workflow.attempt = None;
        self.count_unsteady_run();
    }

    pub(super) fn judge_preflight(&mut self) {
        let mut passed = Vec::new();
        let mut excused = Vec::new();
        let mut failed = Vec::new();
        for result in self.attempt().preflight.clone() {
            if result.outcome == CheckOutcome::Passed {
                passed.push(format!("`{}`", result.ran));
            } else if self.workflow.excused.contains(&result.command) {
                excused.push(result.command);
            } else {
                failed.push(result);
            }
        }
        let failed_before: Vec<_> = failed.iter().filter(|it| self.is_old_failure(it)).collect();
        if !failed_before.is_empty() {
            return self.ask_about_old_failures(&failed_before);
        }
        if !failed.is_empty() {
            return self.preflight_failed(&failed);
        }
        if !passed.is_empty() {
            self.announce(format!("Preflight passed: {}.", text::list(passed, usize::MAX)));
        }
        for command in excused {
            self.announce(format!("`{command}` still fails, which the person excused."));
        }
        self.review_unless_repeated();
    }

    fn is_old_failure(&self, result: &CheckResult) -> bool {
        self.workflow.baseline.get(&result.command) == Some(&false)
            && !self.workflow.required.contains(&result.command)
    }

    fn ask_about_old_failures(&mut self, results: &[&CheckResult]) {
        let question = format!(
            "This fails, and also failed before the work began. Must it pass?\n\n{}",
            text::paragraphs(results.iter().map(|result| result.describe(12)))
        );
        let commands = results.iter().map(|result| result.command.clone()).collect();
        let choices = [Choice::Require, Choice::Excuse];
        let hold = Hold::new(HoldReason::PreflightWasRed, question, &choices);
        self.hold(hold.about(About::Commands(commands)));
    }

    fn preflight_failed(&mut self, failed: &[CheckResult]) {
        self.say(CheckResult::describe_failures(failed));
        let commands: Vec<_> = failed.iter().map(|result| result.ran.clone()).collect();
        self.unreviewed_failure(&format!("preflight ({})", text::list(&commands, 5)), commands);
    }
}
