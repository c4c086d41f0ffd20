//! From handed-in work to checks that allow a review.

use wf_base::git::Sensitive;
use wf_base::{RepoPath, text};

use super::Step;
use crate::hold::About;
use crate::{
    Attempt, CheckOutcome, CheckResult, Choice, Effect, Fact, Hold, HoldReason, ProofResult,
};

impl Step {
    pub(super) fn hold_for_files(&mut self, files: Vec<Sensitive>, facts: &[Fact], effect: Effect) {
        let mut question = "Should this be reviewed and committed?".to_owned();
        for file in &files {
            question += &format!("\n- {}: {}", text::one_line(&file.path), file.why);
        }
        let mut choices = vec![Choice::Exclude, Choice::Include, Choice::Rework];
        let separable = facts.iter().find_map(|fact| match fact {
            Fact::Separable(separable) if !separable.is_empty() => Some(separable.clone()),
            _ => None,
        });
        let about = match separable {
            Some(separable) => {
                choices.insert(0, Choice::Keep);
                About::KeptFiles(files, separable)
            }
            None => About::Files(files),
        };
        let hold = Hold::new(HoldReason::SensitiveFile, question, &choices);
        self.hold(hold.about(about).resuming(effect));
    }

    pub(super) fn preflighted(&mut self, attempt: Attempt, notices: Vec<String>, facts: &[Fact]) {
        for notice in notices {
            self.announce(notice);
        }
        self.note_extent(facts);
        if let Some(Fact::Unresolved(files)) = facts.first() {
            self.announce(format!("Conflict markers remain in {}.", text::list(files, 20)));
            return self.count_failed_checks_without_waiver();
        }
        let changes_nothing = self.workflow.changes_nothing;
        let todo = self.current_mut().expect("an attempt is at a TODO");
        if changes_nothing && !todo.was_told_of_no_change {
            todo.was_told_of_no_change = true;
            self.setback = true;
            return self.send_back(
                "No file has changed, so there is nothing to test or review.",
                "Make the change, then hand it in again. If this TODO needs none, say why in \
                 the call's content.",
            );
        }
        let ran = attempt.preflight.iter().map(|result| &result.command);
        let has_run = |command: &str| self.workflow.has_had(command, ran.clone());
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
        let mut without_folder = Vec::new();
        for fact in facts {
            match fact {
                Fact::ChecksNotRun(why) => return self.checks_not_run(why),
                Fact::FolderRemoved(command) if self.is_undecided(command) => {
                    without_folder.push(command.clone());
                }
                _ => {}
            }
        }
        if without_folder.is_empty() {
            self.judge_preflight();
        } else {
            self.ask_about_removed_folders(without_folder);
        }
    }

    /// Stores how much was checked, and with what proof.
    fn note_extent(&mut self, facts: &[Fact]) {
        let workflow = &mut self.workflow;
        workflow.proof = None;
        workflow.changes_nothing = false;
        workflow.commands.deferred.clear();
        workflow.commands.ran_in_part = false;
        for fact in facts {
            match fact {
                Fact::Deferred(commands) => workflow.commands.deferred.extend(commands.clone()),
                Fact::NoChange => workflow.changes_nothing = true,
                Fact::RanInPart => workflow.commands.ran_in_part = true,
                Fact::Proof(proof) => workflow.proof = Some(proof.clone()),
                _ => {}
            }
        }
    }

    /// Whether every command that ran has passed or is excused.
    pub(super) fn has_passed_checks(&self) -> bool {
        self.attempt().preflight.iter().all(|result| {
            result.outcome == CheckOutcome::Passed
                || self.workflow.excused.contains(&result.command)
        })
    }

    pub(super) fn run_full_set(&mut self) {
        self.announce("The full set of checks now runs on this work.");
        self.ask(Effect::Preflight(self.attempt().notes.clone()));
    }

    fn is_undecided(&self, command: &str) -> bool {
        let workflow = &self.workflow;
        !workflow.excused.contains(command)
            && !workflow.required.contains(command)
            && !workflow.commands.deferred.contains(command)
    }

    fn ask_about_removed_folders(&mut self, commands: Vec<String>) {
        let names = text::list(commands.iter().map(|command| format!("`{command}`")), 5);
        let question =
            format!("The work removes the folder that {names} runs in. Must that still pass?");
        let choices = [Choice::Require, Choice::Excuse];
        let hold = Hold::new(HoldReason::PreflightWasRed, question, &choices);
        self.hold(hold.about(About::Commands(commands)));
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
    pub(super) fn tree_kept_changing(&mut self, files: &[RepoPath]) {
        let news = format!(
            "The tests do not count, because these changed each time that they ran: {}. Stop \
             whatever writes them, or have git ignore them.",
            text::list(files, 20)
        );
        self.send_back(news, "Then hand the work in again.");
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
            let mut notice = format!("Checks passed: {}.", text::list(passed, usize::MAX));
            if self.attempt().preflight.iter().all(|result| result.cached) {
                notice += " They had already run on these same files.";
            }
            self.announce(notice);
        }
        for command in excused {
            let news = format!("`{command}` still fails, which");
            self.announce_apart(
                format!("{news} you excused."),
                format!("{news} the person excused."),
            );
        }
        if !self.workflow.commands.deferred.is_empty() {
            let commands = self.workflow.commands.deferred.iter().map(|it| format!("`{it}`"));
            self.announce(format!(
                "Not run, as this change does not need them: {}.",
                text::list(commands, 10)
            ));
        }
        self.judge_proof();
    }

    /// Tests that pass without the change go back once for each TODO, before reviewers are paid.
    fn judge_proof(&mut self) {
        let Some(proof) = self.workflow.proof.clone() else { return self.review_unless_repeated() };
        let summary = proof.summary();
        let todo = self.current_mut().expect("an attempt is at a TODO");
        match proof.result {
            ProofResult::PassesWithout if !todo.was_told_of_idle_tests => {
                todo.was_told_of_idle_tests = true;
                self.setback = true;
                return self.send_back(
                    format!("{summary} So they do not test the change."),
                    "Write a test that fails without it, and hand it in again. If no behaviour is \
                     meant to change, hand it in again as it is, and say so in the call's content.",
                );
            }
            ProofResult::PassesWithout => {
                let notes = text::shorten(&text::one_line(&self.attempt().notes), 300);
                let answer = if notes.is_empty() { "nothing" } else { &notes };
                self.announce(format!("{summary} Reviewers are told. The agent says: {answer}"));
            }
            ProofResult::Proved => self.announce(summary),
            ProofResult::NoTests | ProofResult::NotRun => {}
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
            text::paragraphs(results.iter().map(|result| result.describe_both_ends()))
        );
        let commands = results.iter().map(|result| result.command.clone()).collect();
        let choices = [Choice::Require, Choice::Excuse];
        let hold = Hold::new(HoldReason::PreflightWasRed, question, &choices);
        self.hold(hold.about(About::Commands(commands)));
    }

    fn preflight_failed(&mut self, failed: &[CheckResult]) {
        self.say(CheckResult::describe_failures(failed));
        let commands: Vec<_> = failed.iter().map(|result| result.ran.clone()).collect();
        self.record(format!("The checks failed: {}.", text::list(&commands, 5)));
        self.record_unreviewed_failure(commands);
        self.count_failed_checks();
    }
}
