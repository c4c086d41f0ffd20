//! Preparing the repository: there is no planning until it is in a known condition.

use std::path::PathBuf;

use super::{Question, Step};
use crate::{
    Branching, Effect, FailedTry, GitTrouble, Inspection, Notice, Part, Preparation, Prepared,
    Refusal, Todo, TodoStatus, Usable, within_limit,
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
            self.begin_with_plan(within_limit(Part::Plan, &plan)?)?;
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
        let start = &mut self.workflow.start;
        start.branch_name = found.branch_name.clone().or(start.branch_name.take());
        if !found.branch_examples.is_empty() {
            start.branch_examples.clone_from(&found.branch_examples);
        }
        if self.stops_at_branch(&found) || self.stops_at_base(&found) {
            return;
        }
        let Usable { head, dirty, earlier_try, mut notices, .. } = found;
        if let Some(wanted) = found.sign_off_wanted {
            if self.workflow.start.has_person {
                return self.hold(Question::SignOff(wanted), None);
            }
            notices.push(Notice::NotSignedOff(wanted));
        }
        notices.into_iter().for_each(|notice| self.announce_once(notice));

        let chosen = self.workflow.start.on_dirty;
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

    /// Whether it first has to be settled which branch the work goes on.
    fn stops_at_branch(&mut self, found: &Usable) -> bool {
        let base = found.earlier_base.clone();
        let is_unsaid =
            self.workflow.start.branching == Branching::Unsaid && self.workflow.makes_branch();
        let start = &mut self.workflow.start;
        if found.is_on_earlier_branch || found.ended.is_some() {
            start.merges_into.clone_from(&base);
        }
        let is_open = is_unsaid && found.is_on_earlier_branch;
        if let Some(ended) = found.ended.clone().filter(|_| !start.may_push_again) {
            if start.has_person && start.branching != Branching::New {
                self.hold(Question::BranchEnded { ended, base }, None);
                return true;
            }
            let goes_back = is_open && start.is_unattended && base.is_some();
            self.announce_once(Notice::BranchEnded(ended));
            if goes_back {
                self.branch_chosen(Branching::NewFromBase);
                return true;
            }
        }
        let start = &mut self.workflow.start;
        if is_open && !start.is_unattended {
            let branch = found.head.branch.clone().unwrap_or_default();
            self.hold(Question::WhichBranch { branch, base }, None);
            return true;
        }
        if is_open {
            start.branching = if start.is_follow_up { Branching::Here } else { Branching::New };
        }
        false
    }

    /// Whether the person first has to say if the local base's own commits belong under the work.
    fn stops_at_base(&mut self, found: &Usable) -> bool {
        let Some(base) = &found.remote_base else { return false };
        let start = &mut self.workflow.start;
        start.remote_base = Some(base.clone());
        // To build on an earlier workflow's branch is to build on all of it.
        let is_open = start.wants_remote_base.is_none() && !found.is_on_earlier_branch;
        let asks = is_open && start.has_person && base.own.total > 0;
        if asks {
            self.hold(Question::WhichBase(base.clone()), None);
        }
        asks
    }

    /// The repository is looked at again after each answer.
    fn announce_once(&mut self, notice: Notice) {
        if self.workflow.log.iter().all(|entry| entry.notice != notice) {
            self.announce(notice);
        }
    }

    pub(super) fn base_chosen(&mut self, wants_remote: bool) {
        self.workflow.start.wants_remote_base = Some(wants_remote);
        self.request(Effect::Inspect);
    }

    pub(super) fn sign_off_chosen(&mut self, signs: bool) {
        self.workflow.pinned.settings.git.sign_off = Some(signs);
        self.request(Effect::RememberSignOff(signs));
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
            earlier_work,
            pinned,
            mut notices,
        } = prepared;
        if !tracking.stashes.is_empty() {
            notices.push(Notice::Stashed(tracking.stashes.clone()));
        }
        if !tracking.left_out.is_empty() {
            notices.push(Notice::Kept(tracking.left_out.keys().cloned().collect()));
        }
        let merges_into = self.workflow.start.merges_into.as_ref();
        if let Some(earlier) = &tracking.base.branch
            && (earlier.starts_with("wf/") || merges_into.is_some_and(|base| base != earlier))
            && tracking.base.branch != tracking.head.branch
        {
            notices.push(Notice::BuildsOn(earlier.clone()));
        }
        let workflow = &mut self.workflow;
        for todo in workflow.todos.iter_mut().filter(|todo| todo.locked) {
            todo.status = TodoStatus::Done;
        }
        if let Some(pinned) = pinned {
            workflow.pinned = *pinned;
            workflow.pinned.preflight = workflow.adjusted(workflow.pinned.preflight.clone());
        }
        workflow.custody.kept_folders = kept_folders;
        workflow.custody.hooks = hooks;
        workflow.start.earlier_work = earlier_work;
        workflow.custody.own_branch.clone_from(&tracking.head.branch);
        workflow.commands.spellings = spellings;
        workflow.untracked_instructions = untracked_instructions;
        workflow.starting_tree = Some(tracking.base_tree.clone());
        workflow.tracking = Some(tracking);
        notices.push(Notice::Destination(workflow.destination()));
        notices.into_iter().for_each(|notice| self.announce(notice));
        // A tentative workflow is prepared only when its plan is handed in.
        if self.workflow.plan.is_some() && !self.workflow.awaits_split() {
            self.name_branch_and_review();
        }
    }
}
