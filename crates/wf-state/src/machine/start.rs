//! Preparing the repository: there is no planning until it is in a known condition.

use std::path::PathBuf;

use super::{Question, Step};
use crate::{
    Branching, Caller, Effect, FailedTry, GitTrouble, Inspection, Notice, Part, Preparation,
    Prepared, Refusal, Todo, TodoStatus, Usable, within_limit,
};

impl Step {
    pub(super) fn begin(
        &mut self,
        plan: Option<String>,
        main_checkout: Option<PathBuf>,
    ) -> Result<(), Refusal> {
        self.announce(Notice::Started { title: self.workflow.title() });
        if let Some(plan) = plan {
            // The person wrote it, so they are not asked to approve it.
            self.submit_plan(within_limit(Part::Plan, &plan)?, Caller::Person)?;
        }
        match main_checkout {
            Some(folder) => self.request(Effect::SetUpWorktree(folder)),
            None if self.workflow.start.tentative => {}
            None => self.request(Effect::Inspect),
        }
        Ok(())
    }

    pub(super) fn inspected(&mut self, found: Inspection) {
        if !self.workflow.pinned.settings.git.enabled {
            return self.request(Effect::Prepare(match found {
                Err(GitTrouble::Missing | GitTrouble::Broken(_)) => Preparation::Private,
                _ => Preparation::Observe,
            }));
        }
        match found {
            Ok(usable) => self.usable(usable),
            Err(trouble) => {
                self.lock_preparation();
                self.hold(Question::NoGit(trouble), Some(Effect::Inspect));
            }
        }
    }

    fn usable(&mut self, found: Usable) {
        let Usable { head, dirty, earlier_try, earlier_base: base, .. } = found;
        let makes_branch = self.workflow.makes_branch();
        let start = &mut self.workflow.start;
        start.branch_name = found.branch_name.or(start.branch_name.take());
        if found.is_on_earlier_branch {
            start.merges_into.clone_from(&base);
            if start.branching == Branching::Unsaid && makes_branch {
                if !start.is_unattended {
                    let branch = head.branch.unwrap_or_default();
                    return self.hold(Question::WhichBranch { branch, base }, None);
                }
                start.branching = if start.is_follow_up { Branching::Here } else { Branching::New };
            }
        }

        let chosen = start.on_dirty;
        let can_stash = head.commit.is_some();
        self.workflow.origin.get_or_insert(head);
        let has_failed = earlier_try != FailedTry::default();
        let keeps_unasked =
            !self.workflow.pinned.settings.git.require_clean_start && chosen.is_none();
        if found.is_clean {
            return self.request(Effect::Prepare(Preparation::Clean));
        }
        if dirty.total == 0 || (keeps_unasked && !has_failed) {
            return self.request(Effect::Prepare(Preparation::Keep));
        }
        self.lock_preparation();
        match chosen {
            Some(preparation) if !has_failed => self.request(Effect::Prepare(preparation)),
            _ => self.hold(Question::DirtyTree { files: dirty, can_stash, earlier_try }, None),
        }
    }

    pub(super) fn branch_chosen(&mut self, branching: Branching) {
        self.workflow.start.branching = branching;
        self.request(Effect::Inspect);
    }

    fn lock_preparation(&mut self) {
        if !self.workflow.todos.iter().any(|todo| todo.locked) {
            let todo = Todo::new("Git preparation".to_owned());
            let todo = Todo { locked: true, status: TodoStatus::Active, ..todo };
            self.workflow.todos.insert(0, todo);
        }
    }

    pub(super) fn prepared(&mut self, prepared: Prepared) {
        let Prepared {
            tracking,
            kept_folders,
            spellings,
            untracked_instructions,
            hooks,
            mut notices,
        } = prepared;
        if !tracking.stashes.is_empty() {
            notices.push(Notice::Stashed(tracking.stashes.clone()));
        }
        if !tracking.left_out.is_empty() {
            notices.push(Notice::Kept(tracking.left_out.keys().cloned().collect()));
        }
        if let Some(earlier) = tracking.base.branch.as_ref().filter(|name| name.starts_with("wf/"))
            && tracking.base.branch != tracking.head.branch
        {
            notices.push(Notice::BuildsOn(earlier.clone()));
        }
        let workflow = &mut self.workflow;
        for todo in workflow.todos.iter_mut().filter(|todo| todo.locked) {
            todo.status = TodoStatus::Done;
        }
        workflow.custody.kept_folders = kept_folders;
        workflow.custody.hooks = hooks;
        workflow.custody.own_branch.clone_from(&tracking.head.branch);
        workflow.commands.spellings = spellings;
        workflow.untracked_instructions = untracked_instructions;
        workflow.starting_tree = Some(tracking.base_tree.clone());
        workflow.tracking = Some(tracking);
        notices.push(Notice::Destination(workflow.destination()));
        notices.into_iter().for_each(|notice| self.announce(notice));
        // A tentative workflow is prepared only when its plan is handed in.
        if self.workflow.plan.is_some() {
            self.review(Effect::ReviewPlan);
        }
    }
}
