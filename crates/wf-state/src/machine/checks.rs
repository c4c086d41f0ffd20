//! From handed-in work to checks that allow a review.

use super::allowance::Waivable;
use super::{Question, Step};
use crate::{Attempt, CheckOutcome, CheckResult, Effect, Notice, Preflight, ProofResult, Tested};

impl Step {
    pub(super) fn preflighted(&mut self, result: Preflight, effect: Effect) {
        match result {
            Preflight::Tested(tested) => self.tested(*tested, effect),
            Preflight::NoChange => self.send_back_unchanged(),
            Preflight::Unresolved(files) => {
                self.workflow.proof = None;
                self.send_back(Notice::Unresolved(files.into_iter().collect()));
                self.count_failed_checks(Waivable::No);
            }
            Preflight::Sensitive(files) => self.hold(Question::SensitiveFiles(files), Some(effect)),
            Preflight::Unsteady(files) => {
                self.send_back(Notice::Unsteady(files.into_iter().collect()));
                self.workflow.attempt = None;
                self.count_unsteady_run();
            }
            Preflight::HeadMoved(found) => self.hold(Question::HeadMoved(found), Some(effect)),
        }
    }

    fn tested(&mut self, tested: Tested, again: Effect) {
        let Tested { attempt, proof, commands, passed_in_full, on_base, not_run, kept_local } =
            tested;
        if !commands.detected.is_empty() {
            self.workflow.detected = commands.detected;
        }
        for (from, to) in commands.followed {
            self.follow_folder(from, to);
        }
        self.keep_notes_local(kept_local);
        for command in passed_in_full {
            // From now on, a failure of the command is the work's doing.
            if self.workflow.excused.remove(&command) {
                self.announce(Notice::NoLongerExcused(command.clone()));
            }
            self.workflow.baseline.insert(command, true);
        }
        for omission in &attempt.omissions {
            self.announce(Notice::Omitted(omission.clone()));
        }
        for (command, passed) in on_base {
            match passed {
                Ok(passed) => _ = self.workflow.baseline.insert(command, passed),
                Err(why) => self.announce(Notice::BaseUnknown { command, why }),
            }
        }
        self.workflow.proof = Some(proof);
        let was_told = self.workflow.current().is_some_and(|(_, it)| it.was_told_of_no_change);
        if self.changes_nothing(&attempt) && !was_told {
            return self.send_back_unchanged();
        }
        if !attempt.has_had(&self.workflow.pinned.preflight) {
            // The person changed the commands while these ran.
            return self.request(again);
        }

        let excused = &self.workflow.excused;
        let mut ran: Vec<_> = attempt.preflight.iter().map(|it| it.command.clone()).collect();
        ran.retain(|command| !excused.contains(command));
        let mut without_folder = commands.without_folder;
        without_folder.retain(|it| ran.contains(it) && !self.workflow.required.contains(it));
        self.workflow.attempt = Some(attempt);
        match not_run {
            Some(why) if !ran.is_empty() => {
                self.hold(Question::ChecksNotRun { commands: ran, why }, Some(again));
            }
            _ if !without_folder.is_empty() => {
                self.hold(Question::FolderRemoved(without_folder), None);
            }
            _ => self.judge_preflight(),
        }
    }

    /// A merge is work even if git's own result needs no change.
    pub(super) fn changes_nothing(&self, attempt: &Attempt) -> bool {
        attempt.files.is_empty() && self.workflow.merging.is_none()
    }

    fn send_back_unchanged(&mut self) {
        self.workflow.proof = None;
        self.current_mut().expect("an attempt is at a TODO").was_told_of_no_change = true;
        self.send_back(Notice::NoChange);
    }

    /// The results that neither passed nor are excused.
    pub(super) fn failures(&self) -> Vec<CheckResult> {
        let fails = |result: &&CheckResult| {
            result.outcome != CheckOutcome::Passed
                && !self.workflow.excused.contains(&result.command)
        };
        self.attempt().preflight.iter().filter(fails).cloned().collect()
    }

    /// Whether the work still has to pass the commands and packages that were left for the end.
    pub(super) fn needs_full_set(&self) -> bool {
        self.workflow.on_last_todo() && self.attempt().ran_in_part
    }

    pub(super) fn run_full_set(&mut self) {
        self.announce(Notice::FullSetRuns);
        self.request(Effect::Preflight(self.attempt().notes.clone()));
    }

    pub(super) fn judge_preflight(&mut self) {
        let failed = self.failures();
        let mut failed_before: Vec<_> = failed.iter().map(|it| it.command.clone()).collect();
        failed_before.retain(|command| {
            self.workflow.baseline.get(command) == Some(&false)
                && !self.workflow.required.contains(command)
        });
        if !failed_before.is_empty() {
            return self.hold(Question::FailedBefore(failed_before), None);
        }
        if !failed.is_empty() {
            let commands: Vec<_> = failed.iter().map(|result| result.ran.clone()).collect();
            self.tell(Notice::ChecksPrinted(failed));
            self.send_back(Notice::ChecksFailed(commands.clone()));
            self.record_unreviewed_failure(commands);
            return self.count_failed_checks(Waivable::Yes);
        }

        let Attempt { preflight, deferred, .. } = self.attempt().clone();
        let cached = preflight.iter().all(|result| result.cached);
        let (passed, excused): (Vec<_>, Vec<_>) =
            preflight.into_iter().partition(|result| result.outcome == CheckOutcome::Passed);
        if !passed.is_empty() {
            let commands = passed.into_iter().map(|result| result.ran).collect();
            self.announce(Notice::ChecksPassed { commands, cached });
        }
        for result in excused {
            self.announce(Notice::StillExcused(result.command));
        }
        if !deferred.is_empty() {
            self.announce(Notice::Deferred(deferred));
        }
        self.judge_proof();
    }

    /// Tests that pass without the change go back once for each TODO, before reviewers are paid.
    fn judge_proof(&mut self) {
        let Some(proof) = self.workflow.proof.clone() else { return self.review_unless_repeated() };
        let summary = proof.summary;
        let todo = self.current_mut().expect("an attempt is at a TODO");
        match proof.result {
            ProofResult::PassesWithout if !todo.was_told_of_idle_tests => {
                todo.was_told_of_idle_tests = true;
                return self.send_back(Notice::IdleTests { summary });
            }
            ProofResult::PassesWithout => {
                self.announce(Notice::IdleTestsAgain { summary, notes: self.gist_of_notes() });
            }
            ProofResult::Proved => self.announce(Notice::Proved { summary }),
            ProofResult::NoTests | ProofResult::NotRun => {}
        }
        self.review_unless_repeated();
    }

    pub(super) fn gist_of_notes(&self) -> String {
        wf_base::text::gist(&self.attempt().notes, 300)
    }
}
