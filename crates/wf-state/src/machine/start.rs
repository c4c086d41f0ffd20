//! The start gate: no planning until the repository is in a known condition.

use wf_base::text;

use super::Step;
use crate::{
    Choice, Effect, Hold, HoldReason, Inspection, Preparation, Todo, TodoStatus, Tracking,
};

impl Step {
    pub(super) fn begin(&mut self) {
        let quick = if self.workflow.start.quick { " (quick)" } else { "" };
        self.announce(format!("Started {}{quick}: {}", self.workflow.id, self.workflow.title()));
        if !self.workflow.start.tentative {
            self.ask(Effect::Inspect);
        }
    }

    pub(super) fn inspected(&mut self, found: Inspection) {
        let git = self.workflow.pinned.settings.git.clone();
        let (question, choices): (_, &[_]) = match found {
            Inspection::Clean(_) | Inspection::Usable { .. } | Inspection::Busy(_)
                if !git.enabled =>
            {
                return self.ask(Effect::Prepare(Preparation::Observe));
            }
            _ if !git.enabled => return self.ask(Effect::Prepare(Preparation::Private)),
            Inspection::Clean(head) => {
                self.workflow.origin.get_or_insert(head);
                return self.ask(Effect::Prepare(Preparation::Clean));
            }
            Inspection::Usable { head, dirty, problem } => {
                let can_stash = head.commit.is_some();
                self.workflow.origin.get_or_insert(head);
                return self.usable(&dirty, problem, can_stash, git.require_clean_start);
            }
            Inspection::Missing => (
                "This folder is not in a git repository, so wf cannot commit.".to_owned(),
                &[Choice::Retry, Choice::Init, Choice::Keep],
            ),
            Inspection::Broken(words) => {
                (format!("Git fails here:\n{words}"), &[Choice::Retry, Choice::Init, Choice::Keep])
            }
            Inspection::Busy(operation) => (
                format!(
                    "Git is in the middle of something ({operation}). Finish or abort it first."
                ),
                &[Choice::Retry],
            ),
        };
        self.lock_preparation();
        self.hold(Hold::new(HoldReason::GitUnavailable, question, choices));
    }

    fn usable(&mut self, dirty: &[String], problem: Option<String>, can_stash: bool, ask: bool) {
        let preset = self.workflow.start.on_dirty;
        if problem.is_none() && (dirty.is_empty() || (!ask && preset.is_none())) {
            return self.ask(Effect::Prepare(Preparation::Keep));
        }
        self.lock_preparation();
        if let (None, Some(preparation)) = (&problem, preset) {
            return self.ask(Effect::Prepare(preparation));
        }
        let question = format!(
            "{}There are uncommitted changes in {}: {}. What should happen to them?",
            problem.map(|words| format!("That did not work:\n{words}\n\n")).unwrap_or_default(),
            text::count(dirty.len(), "file"),
            text::list(dirty, 10)
        );
        let choices = [Choice::Stash, Choice::Commit, Choice::Keep];
        self.hold(Hold::new(HoldReason::DirtyTree, question, &choices[usize::from(!can_stash)..]));
    }

    pub(super) fn preparation_interrupted(&mut self, how: Preparation) {
        if how == Preparation::Stash {
            self.announce("A stash did not finish. Whatever it set aside is in `git stash list`.");
        }
        self.ask(Effect::Inspect);
    }

    fn lock_preparation(&mut self) {
        if !self.workflow.todos.iter().any(|todo| todo.locked) {
            let todo = Todo::new("Git preparation".to_owned());
            self.workflow
                .todos
                .insert(0, Todo { locked: true, status: TodoStatus::Active, ..todo });
        }
    }

    pub(super) fn prepared(&mut self, tracking: Tracking, notices: Vec<String>) {
        for todo in self.workflow.todos.iter_mut().filter(|todo| todo.locked) {
            todo.status = TodoStatus::Done;
        }
        notices.into_iter().for_each(|notice| self.announce(notice));
        Tracking::stash_notice(&tracking.stashes).into_iter().for_each(|way| self.announce(way));
        if !tracking.left_out.is_empty() {
            let kept = text::list(tracking.left_out.keys(), 10);
            self.announce(format!("These stay out of every review and commit: {kept}."));
        }
        if let Some(earlier) = tracking.base.branch.as_ref().filter(|name| name.starts_with("wf/"))
        {
            self.announce(format!("This builds on an earlier workflow's branch, {earlier}."));
        }
        self.workflow.tracking = Some(tracking);
        self.announce(self.workflow.destination());
        // A tentative workflow reaches the gate only when its plan is handed in.
        if self.workflow.plan.is_some() {
            self.review(Effect::ReviewPlan);
        }
    }
}
