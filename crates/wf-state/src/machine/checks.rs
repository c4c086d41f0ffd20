//! From handed-in work to checks that allow a review.

use super::allowance::Waivable;
use super::{Question, Step};
use crate::{
    Attempt, CheckOutcome, CheckResult, Checked, Effect, Notice, Preflight, Tested, Tests,
};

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
        let Tested {
            attempt,
            proof,
            retried,
            commands,
            passed_in_full,
            on_base,
            lacking,
            not_run,
            kept_local,
        } = tested;
        for finding in &mut self.workflow.findings {
            if let Some(now) = retried.iter().find(|it| it.id == finding.id) {
                finding.clone_from(now);
            }
        }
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
            self.workflow.failed_before.remove(&command);
            self.workflow.baseline.insert(command, true);
        }
        for omission in attempt.omissions.iter().filter(|it| !it.is_suspect()) {
            self.announce(Notice::Omitted(omission.clone()));
        }
        for (command, result) in on_base {
            match result {
                Ok(result) => self.note_base(command, &result),
                Err(why) => self.announce(Notice::BaseUnknown { command, why }),
            }
        }
        if let Some((commands, files)) = lacking {
            self.announce(Notice::CheckoutLacks { commands, files: files.into_iter().collect() });
        }
        // An excused command runs in full, so a test that it no longer fails is no longer excused.
        for result in attempt.preflight.iter().filter(|it| !it.tests.failed().is_empty()) {
            if self.workflow.excuses(result) {
                let failed = result.tests.failed().clone();
                self.workflow.failed_before.insert(result.command.clone(), failed);
            }
        }
        self.compare_with_earlier_runs(&attempt);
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

    fn note_base(&mut self, command: String, result: &CheckResult) {
        let has_passed = result.outcome == CheckOutcome::Passed;
        if !has_passed {
            self.workflow.failed_before.insert(command.clone(), result.tests.failed().clone());
        }
        self.workflow.baseline.insert(command, has_passed);
    }

    /// Finds the tests that failed on this very tree, and pass now.
    fn compare_with_earlier_runs(&mut self, attempt: &Attempt) {
        let todo = self.current_mut().expect("an attempt is at a TODO");
        let mut unsteady = Vec::new();
        for result in &attempt.preflight {
            let has_passed = result.outcome == CheckOutcome::Passed;
            let is_same =
                |(tree, run): &&(_, Checked)| *tree == attempt.tree && run.ran == result.ran;
            for (_, earlier) in todo.failed_runs.iter().filter(is_same) {
                let (before, now) = (earlier.tests.failed(), result.tests.failed());
                if has_passed && result.tests == Tests::Unread {
                    unsteady.push(result.ran.clone());
                } else if has_passed || has_loaded(&result.tests) && !now.is_empty() {
                    unsteady.extend(before.difference(now).cloned());
                }
            }
            if !has_passed && has_loaded(&result.tests) {
                todo.failed_runs.push((attempt.tree.clone(), result.into()));
            }
        }
        unsteady.retain(|name| todo.unsteady.insert(name.clone()));
        if !unsteady.is_empty() {
            self.announce(Notice::UnsteadyTests(unsteady.into_iter().collect()));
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
        let fails =
            |it: &&CheckResult| it.outcome != CheckOutcome::Passed && !self.workflow.excuses(it);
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
        let is_old = |result: &&CheckResult| self.workflow.may_excuse(result, None);
        let failed_before: Vec<_> =
            failed.iter().filter(is_old).map(|it| it.command.clone()).collect();
        if !failed_before.is_empty() {
            return self.hold(Question::FailedBefore(failed_before), None);
        }
        if !failed.is_empty() {
            let commands: Vec<_> = failed.iter().map(|result| result.ran.clone()).collect();
            let new: Vec<_> =
                failed.iter().flat_map(|it| self.workflow.new_failures(it)).cloned().collect();
            if !new.is_empty() {
                self.announce(Notice::NewFailures(new.into_iter().collect()));
            }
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
            let runs = passed.iter().map(Checked::from).collect();
            self.announce(Notice::ChecksPassed { runs, cached });
        }
        for result in excused {
            self.announce(Notice::StillExcused(Checked::from(&result)));
        }
        if !deferred.is_empty() {
            self.announce(Notice::Deferred(deferred));
        }
        let unfixed = self.workflow.findings.iter().filter(|it| it.stops_review());
        let unfixed: Vec<_> = unfixed.map(|it| it.id.clone()).collect();
        if unfixed.is_empty() {
            return self.judge_proof();
        }
        self.tell(Notice::ScriptsPrinted(unfixed.clone()));
        self.send_back(Notice::StillReproduced(unfixed));
        self.record_unreviewed_failure(Vec::new());
        self.count_failed_round();
    }

    pub(super) fn gist_of_notes(&self) -> String {
        wf_base::text::gist(&self.attempt().notes, 300)
    }
}

/// False for a linter, and for tests that may only lack something that has yet to be installed.
fn has_loaded(tests: &Tests) -> bool {
    match tests {
        Tests::None => false,
        Tests::Unread => true,
        Tests::Read(tally) => !tally.has_load_failure,
    }
}
