//! Preparing the repository: there is no planning until it is in a known condition.

use wf_base::git::Head;
use wf_base::{RepoPath, text};

use super::{Refusal, Step, within_limit};
use crate::hold::About;
use crate::{
    Branching, Choice, Effect, Fact, Hold, HoldReason, Inspection, Preparation, Todo, TodoStatus,
    Tracking,
};

impl Step {
    pub(super) fn begin(&mut self) -> Result<(), Refusal> {
        let quick = if self.workflow.start.quick { " (quick)" } else { "" };
        self.announce(format!("Started {}{quick}: {}", self.workflow.id, self.workflow.title()));
        if let Some((plan, caller)) = self.workflow.outset.plan.take() {
            return self.submit_plan(within_limit("The plan", &plan)?, caller);
        }
        if !self.workflow.start.tentative {
            self.ask(Effect::Inspect);
        }
        Ok(())
    }

    /// Returns whether the workflow now waits for the person to say which branch is meant.
    fn ask_which_branch(&mut self, facts: &[Fact], head: &Head) -> bool {
        let Some(base) = facts.iter().find_map(|fact| match fact {
            Fact::OnEarlierBranch(base) => Some(base),
            _ => None,
        }) else {
            return false;
        };
        let makes_branch = self.workflow.makes_branch();
        let outset = &mut self.workflow.outset;
        outset.merges_into.clone_from(base);
        if outset.branching != Branching::Unsaid || !makes_branch {
            return false;
        }
        if outset.is_unattended {
            outset.branching = if outset.is_follow_up { Branching::Here } else { Branching::New };
            return false;
        }
        let branch = head.branch.as_deref().unwrap_or_default();
        let mut question = format!("You are on {branch}, which an earlier workflow made");
        let mut choices = vec![Choice::Continue, Choice::Keep];
        if let Some(base) = base {
            question += &format!(" from {base}");
            choices.insert(1, Choice::Init);
        }
        question += ". Where should this task go?";
        self.hold(Hold::new(HoldReason::HeadMoved, question, &choices).about(About::Branch));
        true
    }

    pub(super) fn branch_chosen(&mut self, choice: Choice) {
        self.workflow.outset.branching = match choice {
            Choice::Continue => Branching::Here,
            Choice::Init => Branching::NewFromBase,
            _ => Branching::New,
        };
        self.ask(Effect::Inspect);
    }

    pub(super) fn inspected(&mut self, found: Inspection, facts: &[Fact]) {
        if !self.workflow.pinned.settings.git.enabled {
            let how = match found {
                Inspection::Missing | Inspection::Broken(_) => Preparation::Private,
                _ => Preparation::Observe,
            };
            return self.ask(Effect::Prepare(how));
        }
        if let Inspection::Clean(head) | Inspection::Usable { head, .. } = &found
            && self.ask_which_branch(facts, head)
        {
            return;
        }
        let without_git = [Choice::Retry, Choice::Init, Choice::Keep];
        match found {
            Inspection::Clean(head) => {
                self.workflow.origin.get_or_insert(head);
                self.ask(Effect::Prepare(Preparation::Clean));
            }
            Inspection::Usable { head, dirty, problem } => {
                let can_stash = head.commit.is_some();
                self.workflow.origin.get_or_insert(head);
                self.usable(&dirty, problem, can_stash);
            }
            Inspection::Missing => {
                let question = "This folder is not in a git repository, so wf cannot commit.";
                self.git_unavailable(question.to_owned(), &without_git);
            }
            Inspection::Broken(words) => {
                self.git_unavailable(format!("Git fails here:\n{words}"), &without_git);
            }
            Inspection::Busy(operation) => {
                let question = format!(
                    "Git is in the middle of something ({operation}). Finish or abort it first."
                );
                self.git_unavailable(question, &[Choice::Retry]);
            }
        }
    }

    fn git_unavailable(&mut self, question: String, choices: &[Choice]) {
        self.lock_preparation();
        self.hold(Hold::new(HoldReason::GitUnavailable, question, choices));
    }

    fn usable(&mut self, dirty: &[RepoPath], problem: Option<String>, can_stash: bool) {
        let chosen_already = self.workflow.start.on_dirty;
        let keeps_unasked =
            !self.workflow.pinned.settings.git.require_clean_start && chosen_already.is_none();
        if problem.is_none() && (dirty.is_empty() || keeps_unasked) {
            return self.ask(Effect::Prepare(Preparation::Keep));
        }
        self.lock_preparation();
        if let (None, Some(preparation)) = (&problem, chosen_already) {
            return self.ask(Effect::Prepare(preparation));
        }
        let question = format!(
            "{}There are uncommitted changes in {}: {}. What should happen to them?",
            problem.map(|words| format!("That did not work:\n{words}\n\n")).unwrap_or_default(),
            text::count(dirty.len(), "file"),
            text::list(dirty, 10)
        );
        let mut choices = Vec::new();
        if can_stash {
            choices.push(Choice::Stash);
        }
        choices.extend([Choice::Commit, Choice::Keep]);
        self.hold(Hold::new(HoldReason::DirtyTree, question, &choices));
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
        for notice in notices.into_iter().chain(Tracking::stash_notice(&tracking.stashes)) {
            self.announce(notice);
        }
        if !tracking.left_out.is_empty() {
            let kept = text::list(tracking.left_out.keys(), 10);
            self.announce(format!("These stay out of every review and commit: {kept}."));
        }
        if let Some(earlier) = tracking.base.branch.as_ref().filter(|name| name.starts_with("wf/"))
            && tracking.base.branch != tracking.head.branch
        {
            self.announce(format!("This builds on an earlier workflow's branch, {earlier}."));
        }
        self.workflow.custody.own_branch.clone_from(&tracking.head.branch);
        self.workflow.starting_tree = Some(tracking.base_tree.clone());
        self.workflow.tracking = Some(tracking);
        self.announce(self.workflow.destination());
        // A tentative workflow is prepared only when its plan is handed in.
        if self.workflow.plan.is_some() {
            self.review(Effect::ReviewPlan);
        }
    }
}
