//! From evidence to a commit, the next TODO, the push and done.

use wf_base::text;

use super::{Refusal, Step};
use crate::hold::About;
use crate::{Choice, Effect, Hold, HoldReason, Stage, TodoStatus, Written};

impl Step {
    pub(super) fn compound_done(
        &mut self,
        text: &str,
        message: Option<&str>,
    ) -> Result<(), Refusal> {
        let message = message.filter(|message| !message.is_empty()).map(str::to_owned);
        let Some((_, todo)) = self.workflow.current() else {
            // Everything is committed; only the push was interrupted.
            self.complete();
            return Ok(());
        };
        if !text.is_empty() {
            self.ask(Effect::SaveSolution { text: text.to_owned(), message });
        } else if self.workflow.start.quick || todo.solution.is_some() {
            self.commit(message);
        } else {
            return Err(Refusal::new("compoundDone needs what was learned as its content."));
        }
        Ok(())
    }

    pub(super) fn commit(&mut self, message: Option<String>) {
        if self.workflow.evidence().is_some() {
            return self.ask(Effect::Commit(message));
        }
        self.announce(
            "Nothing was committed, because the preflight commands have changed since they ran. \
             Hand the work in again with implDone; if it is unchanged, its review stands.",
        );
        self.setback = true;
        self.rework();
    }

    pub(super) fn solution_saved(&mut self, path: Result<String, String>, written: Written) {
        self.tracking().written.extend(written);
        match path {
            Ok(path) => self.current_mut().expect("a solution is a TODO's").solution = Some(path),
            Err(cause) => self.announce(format!("What was learned is not saved: {cause}")),
        }
    }

    pub(super) fn tree_changed(&mut self, files: &[String]) {
        self.announce(format!(
            "Nothing was committed, because these changed after the review: {}. Nothing was \
             reverted; hand the work in again with implDone.",
            text::list(files, 20)
        ));
        self.setback = true;
        self.rework();
        self.count_rework();
    }

    /// A formatter settles after one pass. A hook that changes the same file again never will.
    pub(super) fn hooks_changed_commit(&mut self, files: Vec<String>, effect: Effect) {
        let names = text::list(&files, 20);
        let changed_before = &mut self.workflow.custody.changed_by_hooks;
        self.setback = true;
        if files.iter().all(|file| changed_before.contains(file)) {
            let question = format!(
                "Git's hooks change these in every commit, so what would be committed is never \
                 quite what was tested and reviewed: {names}."
            );
            let choices = [Choice::Accept, Choice::Retry, Choice::Rework];
            let hold = Hold::new(HoldReason::CommitFailed, question, &choices);
            return self.hold(hold.about(About::ChangedByHooks(files)).resuming(effect));
        }
        changed_before.extend(files);
        self.announce(format!(
            "Nothing was committed, because git's hooks changed these after the review: {names}. \
             Keep their changes, and hand the work in again with implDone."
        ));
        self.rework();
        self.count_rework();
    }

    pub(super) fn commit_refused(&mut self, words: &str, effect: Effect) {
        self.record("Git refused the commit.");
        self.setback = true;
        self.workflow.spent.commit_refusals += 1;
        if self.workflow.spent.commit_refusals < 2 {
            return self.say(format!(
                "Git refused the commit:\n{words}\n\nFix the cause and call compoundDone again, \
                 with another message if need be, or rework to change the files."
            ));
        }
        let question = format!("Git refused the commit again:\n{words}");
        let choices = [Choice::Retry, Choice::Rework];
        self.hold(Hold::new(HoldReason::CommitFailed, question, &choices).resuming(effect));
    }

    pub(super) fn committed(&mut self, id: String, tree: String, changed_by_hooks: &[String]) {
        let numbers: Vec<_> = self.workflow.uncommitted_todos().iter().map(|(n, _)| *n).collect();
        for number in &numbers {
            self.workflow.todos[number - 1].commit = Some(id.clone());
        }
        let todos = text::list(numbers.iter().map(|number| format!("#{number}")), usize::MAX);
        self.announce(format!("Committed TODO {todos} as {}.", text::short_id(&id)));
        if !changed_by_hooks.is_empty() {
            self.announce(format!("Git hooks changed {}.", text::list(changed_by_hooks, 20)));
        }
        let tracking = self.tracking();
        tracking.head.commit = Some(id);
        tracking.head_accepted = false;
        tracking.base_tree = tree;
        tracking.written.clear();
        self.next_todo();
    }

    pub(super) fn finish_without_commit(&mut self) {
        let (number, todo) = self.workflow.current().expect("a commit is a TODO's");
        self.tracking().base_tree = todo.pass.clone().expect("compound has a pass").tree;
        let why = if self.workflow.commits_now() { ", with nothing to commit" } else { "" };
        self.announce(format!("Finished TODO #{number}{why}."));
        self.next_todo();
    }

    fn next_todo(&mut self) {
        let pushes = self.workflow.commits_now() && self.workflow.pinned.settings.git.push_per_todo;
        self.current_mut().expect("a commit is a TODO's").status = TodoStatus::Done;
        self.workflow.attempt = None;
        self.workflow.spent.todo_finished();
        self.workflow.custody.changed_by_hooks.clear();
        self.workflow.commands.followed.clear();
        // Only a pass says something about the next TODO's base.
        self.workflow.baseline.retain(|_, passed| *passed);
        self.finished_todo = true;
        if self.workflow.current().is_none() {
            return self.complete();
        }
        self.rework();
        if pushes {
            self.push_if_possible();
        }
    }

    pub(super) fn complete(&mut self) {
        let git = &self.workflow.pinned.settings.git;
        let pushes = self.workflow.commits() && (git.push_on_complete || git.push_per_todo);
        if !(pushes && self.push_if_possible()) {
            self.done();
        }
    }

    pub(super) fn push_if_possible(&mut self) -> bool {
        let is_own_branch = self.workflow.branch_to_push().is_some();
        let tracking = self.tracking();
        let why_not = if tracking.head.branch.is_none() {
            "there is no branch"
        } else if tracking.remote.is_none() {
            "there is no remote"
        } else if tracking.head.commit == tracking.base.commit {
            "there is no new commit"
        } else if !is_own_branch {
            "this is not the workflow's branch"
        } else {
            self.ask(Effect::Push);
            return true;
        };
        self.announce(format!("Warning: the push is skipped, as {why_not}."));
        false
    }

    pub(super) fn pushed(&mut self) {
        let tracking = self.tracking();
        tracking.pushed = tracking.head.commit.clone();
        self.record("Pushed.");
        if self.workflow.current().is_none() {
            self.done();
        }
    }

    pub(super) fn push_refused(&mut self, words: &str) {
        if self.workflow.current().is_some() {
            self.record("A push failed.");
            return self.say(format!("Warning: the push failed; the work goes on.\n{words}"));
        }
        let question = format!("Everything is committed, but the push failed:\n{words}");
        let hold = Hold::new(HoldReason::PushFailed, question, &[Choice::Retry, Choice::Skip]);
        self.hold(hold.resuming(Effect::Push));
    }

    pub(super) fn done(&mut self) {
        self.workflow.stage = Stage::Done;
        self.announce(format!("Done. {}", self.workflow.whereabouts().join("\n")));
        if !self.workflow.notes.is_empty() {
            let notes = self.workflow.notes.iter().map(|note| text::one_line(&note.text));
            let notes: String = notes.map(|note| format!("\n- {note}")).collect();
            self.tell_person(format!("Reviewers want you to know:{notes}"));
        }
    }
}
