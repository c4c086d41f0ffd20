//! From evidence to a commit, and the next TODO.

use std::collections::BTreeMap;

use wf_base::{CommitId, RepoPath, TreeId, text};

use super::{Refusal, Step};
use crate::hold::About;
use crate::{Choice, Effect, Fact, Hold, HoldReason, Merging, Stage, TodoStatus, Written};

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
        if is_nothing_notable(text) {
            self.commit(message);
        } else if !text.is_empty() {
            self.ask(Effect::SaveSolution { text: text.to_owned(), message });
        } else if self.workflow.start.quick || todo.solution.is_some() {
            self.commit(message);
        } else {
            return Err(Refusal::new(
                "compoundDone needs what was learned as its content, or \"Nothing notable\".",
            ));
        }
        Ok(())
    }

    pub(super) fn commit(&mut self, message: Option<String>) {
        if self.workflow.evidence().is_some() {
            return self.ask(Effect::Commit(message));
        }
        self.send_back(
            "Nothing was committed, because the commands have changed since they ran.",
            "Hand the work in again with implDone; if it is unchanged, its review stands.",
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

    pub(super) fn tree_changed(&mut self, files: &[RepoPath]) {
        let names = text::list(files, 20);
        let news = format!(
            "Nothing was committed, because these changed after the review: {names}. Nothing was \
             reverted."
        );
        self.send_back(news, "Hand the work in again.");
        self.setback = true;
        self.rework();
        self.count_rework();
    }

    /// A formatter settles after one pass. A hook that changes the same file again never will.
    pub(super) fn hooks_changed_commit(&mut self, files: Vec<RepoPath>, effect: Effect) {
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
        let news = format!(
            "Nothing was committed, because git's hooks changed these after the review: {names}."
        );
        self.send_back(news, "Keep their changes, and hand the work in again.");
        self.rework();
        self.count_rework();
    }

    pub(super) fn commit_refused(&mut self, words: &str, facts: &[Fact], effect: Effect) {
        self.record("Git refused the commit.");
        self.setback = true;
        if let Some(fix) = super::fix_for_person(facts) {
            let question = format!("Git could not make the commit.\n{fix}\n{words}");
            let hold = Hold::new(HoldReason::CommitFailed, question, &[Choice::Retry]);
            return self.hold(hold.resuming(effect));
        }
        self.workflow.spent.commit_refusals += 1;
        if self.workflow.spent.commit_refusals < 2 {
            let news = format!("Git refused the commit:\n{words}");
            self.tell_agent(format!(
                "{news}\n\nFix the cause and repeat the call, with another message if need be, or \
                 rework to change the files."
            ));
            return self.tell_person(news);
        }
        let question = format!("Git refused the commit again:\n{words}");
        let choices = [Choice::Retry, Choice::Rework];
        self.hold(Hold::new(HoldReason::CommitFailed, question, &choices).resuming(effect));
    }

    pub(super) fn committed(&mut self, id: CommitId, tree: TreeId, changed_by_hooks: &[RepoPath]) {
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
        self.workflow.merging = None;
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

    pub(super) fn notes_kept_local(&mut self, why: &str, moved: &BTreeMap<String, String>) {
        let workflow = &mut self.workflow;
        workflow.keeps_notes_local = true;
        let solutions = workflow.todos.iter_mut().map(|todo| &mut todo.solution);
        let plan = workflow.plan.iter_mut().map(|plan| &mut plan.file);
        for path in solutions.chain(plan).flatten() {
            if let Some(new_path) = moved.get(path) {
                path.clone_from(new_path);
            }
        }
        let notice = format!(
            "wf keeps its own files in this clone, uncommitted: {}. {why}. To always keep them \
             there: `wf settings set --local notes local`.",
            text::list(moved.keys(), 5)
        );
        self.record(notice.clone());
        self.tell_person(notice);
    }

    pub(super) fn merge_started(&mut self, merging: Option<&Merging>) {
        let Some(todo) = self.current_mut() else { return };
        todo.has_merged = true;
        let Some(merging) = merging else {
            let number = self.workflow.current().map_or(0, |(number, _)| number);
            self.announce(format!("Finished TODO #{number}: there is nothing new to merge."));
            self.workflow.stage = Stage::Compound;
            return self.next_todo();
        };
        self.tracking().base_tree.clone_from(&merging.automatic_tree);
        // What the base branch brings is no part of this workflow's work.
        self.workflow.starting_tree = Some(merging.their_tree.clone());
        self.workflow.baseline.clear();
        let conflicts = text::count(merging.conflicts.len(), "conflict");
        let notice = format!("Merged {} into the files, with {conflicts}.", merging.name);
        self.record(notice.clone());
        self.tell_person(notice);
        self.tell_agent(merging.instructions());
        self.workflow.merging = Some(merging.clone());
    }

    pub(super) fn merge_failed(&mut self, words: &str) {
        let question = format!("The merge could not be started:\n{words}");
        self.hold(Hold::new(HoldReason::CommitFailed, question, &[Choice::Retry, Choice::Replan]));
    }
}

/// Whether `text` only says that nothing was learned.
fn is_nothing_notable(text: &str) -> bool {
    const OPENINGS: [&str; 5] = ["nothing", "none", "no", "n/a", "-"];
    const OTHER_WORDS: &str = "notable noteworthy new special significant particular particularly \
        learned learnt learning learnings lesson lessons surprises to of in for was were worth note \
        noting record recording report add keep keeping save saving here this time todo really";
    let first_sentence =
        text.split(['.', ';', '\n', '—']).next().unwrap_or_default().to_lowercase();
    let mut words =
        first_sentence.split_whitespace().map(|word| word.trim_matches(['*', '_', '(', ')', '!']));
    text.len() <= 100
        && words.next().is_some_and(|first| OPENINGS.contains(&first))
        && words.all(|word| OTHER_WORDS.split(' ').any(|known| known == word))
}

#[cfg(test)]
mod tests {
    use super::is_nothing_notable;

    #[test]
    fn a_lesson_may_begin_with_nothing() {
        for text in ["Nothing notable.", "N/A", "No new learnings; it was a small change."] {
            assert!(is_nothing_notable(text), "{text}");
        }
        for text in
            ["Nothing may be cached.", "None is falsy here.", "Nothing new, but mind the lock."]
        {
            assert!(!is_nothing_notable(text), "{text}");
        }
    }
}
