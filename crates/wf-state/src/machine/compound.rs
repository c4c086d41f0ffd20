//! From evidence to a commit, and the next TODO.

use wf_base::RepoPath;

use super::{Question, Step};
use crate::{
    Caller, Carried, Commit, Committed, Effect, GitRefusal, KeptLocal, Merging, Notice, Rebase,
    Rebased, Refusal, Saved, Stage, TodoStatus,
};

impl Step {
    pub(super) fn expect_ending(&mut self, caller: Caller) {
        self.workflow.closing.awaits_person = caller == Caller::Attended;
        self.workflow.closing.is_approved = false;
    }

    /// Goes through compound at once, if all that it needs came with the work. What the person has
    /// said meanwhile may be that they want other work.
    pub(super) fn compound_if_carried(&mut self) {
        let Carried { learned, message, awaits_agent } = self.workflow.closing.carried.clone();
        if message.is_some() && !awaits_agent && self.workflow.closing.unheard == 0 {
            // With no learning the agent is asked for one, as after any pass.
            let _ = self.compound_done(&learned.unwrap_or_default(), message);
        }
    }

    pub(super) fn compound_done(
        &mut self,
        text: &str,
        message: Option<String>,
    ) -> Result<(), Refusal> {
        let Some((_, todo)) = self.workflow.current() else {
            // Everything is committed; only the push was interrupted.
            self.complete();
            return Ok(());
        };
        if is_nothing_notable(text) {
            self.commit(message);
        } else if !text.is_empty() {
            self.request(Effect::SaveSolution { text: text.to_owned(), message });
        } else if self.workflow.start.quick || todo.solution.is_some() {
            self.commit(message);
        } else {
            return Err(Refusal::NoLearning);
        }
        Ok(())
    }

    pub(super) fn commit(&mut self, message: Option<String>) {
        if self.workflow.evidence().is_some() {
            return self.request(Effect::Commit(message));
        }
        self.send_back(Notice::CommandsChangedSincePass);
        self.rework();
    }

    pub(super) fn solution_saved(&mut self, saved: Saved) {
        match saved {
            Ok(path) => self.current_mut().expect("a solution is a TODO's").solution = Some(path),
            Err(cause) => self.announce(Notice::SolutionNotSaved(cause)),
        }
    }

    pub(super) fn commit_tried(&mut self, result: Commit, effect: Effect) {
        match result {
            Commit::Made(commit) => self.committed(commit),
            Commit::Nothing => self.finish_without_commit(),
            Commit::TreeChanged(files) => {
                self.send_back(Notice::ChangedSincePass(files.into_iter().collect()));
                self.rework();
                self.count_rework();
            }
            Commit::ChangedByHooks(files) => self.hooks_changed_commit(files, effect),
            Commit::Sensitive(files) => self.hold(Question::SensitiveFiles(files), Some(effect)),
            Commit::HooksAltered(names) => self.hold(Question::HooksAltered(names), Some(effect)),
            Commit::HeadMoved(found) => self.hold(Question::HeadMoved(found), Some(effect)),
            Commit::Refused(refusal) => self.commit_refused(refusal, effect),
        }
    }

    /// A formatter settles after one pass. A hook that changes the same file again never will.
    fn hooks_changed_commit(&mut self, files: Vec<RepoPath>, effect: Effect) {
        let changed_before = &mut self.workflow.custody.changed_by_hooks;
        if files.iter().all(|file| changed_before.contains(file)) {
            self.setback = true;
            self.workflow.custody.was_refused = true;
            return self.hold(Question::HooksChange(files), Some(effect));
        }
        changed_before.extend(files.iter().cloned());
        self.send_back(Notice::ChangedByHooks(files.into_iter().collect()));
        self.rework();
        self.count_rework();
    }

    /// The agent gets one try at mending what is not the person's to mend.
    fn commit_refused(&mut self, refusal: GitRefusal, effect: Effect) {
        self.send_back(Notice::CommitRefused);
        self.workflow.custody.was_refused = true;
        if refusal.fix.is_none() {
            self.workflow.spent.commit_refusals += 1;
            if self.workflow.spent.commit_refusals < 2 {
                return self.tell(Notice::CommitToRepeat(refusal));
            }
        }
        self.hold(Question::CommitRefused(refusal), Some(effect));
    }

    pub(super) fn committed(&mut self, commit: Committed) {
        let Committed { id, tree, change, changed_by_hooks, outline, messages, rebased } = commit;
        self.workflow.closing.promises_more = change.is_some() && self.workflow.part().is_some();
        let todos: Vec<_> = self.workflow.uncommitted_todos().iter().map(|(n, _)| *n).collect();
        for number in &todos {
            let todo = &mut self.workflow.todos[number - 1];
            (todo.commit, todo.is_rewritten) = (Some(id.clone()), false);
            todo.changes.extend(change.clone());
        }
        match rebased {
            Some(made) => self.take_rebase(made),
            None => self.announce(Notice::Committed { todos, commit: Some(id.clone()) }),
        }
        if !changed_by_hooks.is_empty() {
            self.announce(Notice::HooksChanged(changed_by_hooks.into_iter().collect()));
        }
        if let Some(outline) = outline {
            self.workflow.closing.outline = outline;
            self.workflow.closing.messages = messages;
        }
        let tracking = self.tracking();
        tracking.head.commit = Some(id);
        tracking.head_accepted = false;
        tracking.base_tree = tree;
        self.workflow.merging = None;
        self.next_todo();
    }

    fn take_rebase(&mut self, made: Rebased) {
        // The person has asked for these commits, whoever wrote them. The door still screens them.
        self.workflow.custody.accepted.extend(made.successors.values().cloned());
        let rebase = self.workflow.start.rebase.as_mut().expect("only a rebase is replayed");
        rebase.made = Some(made);
        let Rebase { onto, tree, .. } = rebase.clone();
        self.tracking().base.commit = Some(onto);
        self.workflow.starting_tree = Some(tree);
        self.announce(Notice::Rebased);
    }

    fn finish_without_commit(&mut self) {
        let (todo, current) = self.workflow.current().expect("a commit is a TODO's");
        self.tracking().base_tree = current.pass.clone().expect("compound has a pass").tree;
        self.announce(Notice::Finished { todo, was_commit_due: self.workflow.commits_now() });
        self.next_todo();
    }

    fn next_todo(&mut self) {
        let pushes = self.workflow.commits_now() && self.workflow.pinned.settings.git.push_per_todo;
        let todo = self.current_mut().expect("a commit is a TODO's");
        todo.status = TodoStatus::Done;
        todo.failed_runs.clear();
        self.workflow.attempt = None;
        self.workflow.closing.carried = Carried::default();
        self.workflow.closing.unheard = 0;
        self.workflow.spent.todo_finished();
        self.workflow.custody.changed_by_hooks.clear();
        self.workflow.commands.followed.clear();
        // Only a pass says something about the next TODO's base.
        let workflow = &mut self.workflow;
        workflow.baseline.retain(|_, passed| *passed);
        workflow.failed_before.retain(|command, _| workflow.excused.contains(command));
        self.finished_todo = true;
        if self.workflow.current().is_none() {
            return self.complete();
        }
        self.rework();
        // The person is to see those files in the result before they leave.
        let is_in_doubt = self.workflow.shows_result() && self.workflow.unnamed_files().total > 0;
        if pushes && !is_in_doubt {
            self.push_if_possible();
        }
    }

    pub(super) fn keep_notes_local(&mut self, kept: Option<KeptLocal>) {
        let Some(kept) = kept else { return };
        let workflow = &mut self.workflow;
        workflow.keeps_notes_local = true;
        let solutions = workflow.todos.iter_mut().map(|todo| &mut todo.solution);
        let plan = workflow.plan.iter_mut().map(|plan| &mut plan.file);
        for path in solutions.chain(plan).flatten() {
            if let Some(new_path) = kept.moved.get(path.as_str()) {
                path.clone_from(new_path);
            }
        }
        self.announce(Notice::KeptLocal(kept));
    }

    pub(super) fn merge_started(&mut self, merging: Option<Merging>) {
        let (todo, _) = self.workflow.current().expect("a merge is a TODO's");
        self.workflow.todos[todo - 1].has_merged = true;
        let Some(merging) = merging else {
            self.announce(Notice::NothingToMerge { todo });
            self.workflow.stage = Stage::Compound;
            return self.next_todo();
        };
        self.tracking().base_tree.clone_from(&merging.automatic_tree);
        // What the base branch brings is no part of this workflow's work.
        self.workflow.starting_tree = Some(merging.their_tree.clone());
        self.workflow.baseline.clear();
        let (branch, conflicts) = (merging.name.clone(), merging.conflicts.len());
        let is_rebase = self.workflow.rebasing().is_some();
        if is_rebase && conflicts == 0 {
            self.request(Effect::Preflight(String::new()));
        } else {
            self.setback |= is_rebase;
            self.announce(Notice::Merged { branch, conflicts });
        }
        self.workflow.merging = Some(merging);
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
