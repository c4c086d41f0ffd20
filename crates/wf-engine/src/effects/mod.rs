//! One function for each effect that the state machine can ask for.

pub(crate) mod base;
mod branch;
mod commit;
mod documents;
mod ending;
mod head;
mod keep;
mod merge;
mod naming;
mod own_files;
mod preflight;
mod prepare;
mod push;
mod review;
mod rewrite;
mod sign_off;
mod undo;

use anyhow::Result;
use wf_state::{Effect, Outcome, Workflow};

use crate::checkout::Checkout;
use crate::pipeline::Pipeline;
use crate::{Watch, Workspace, commands, pull_request, worktrees};

/// What an effect has to work with. `workflow` is as it was when the effect was asked for.
pub struct Job<'a> {
    workspace: &'a Workspace,
    watch: &'a Watch<'a>,
    workflow: &'a Workflow,
}

impl<'a> Job<'a> {
    pub fn new(workspace: &'a Workspace, watch: &'a Watch<'a>, workflow: &'a Workflow) -> Self {
        Self { workspace, watch, workflow }
    }

    pub fn carry_out(&self, effect: &Effect) -> Result<Outcome> {
        let Self { workspace, watch, workflow } = *self;
        Ok(match effect {
            Effect::SetUpWorktree(main) => {
                Outcome::SetUpWorktree(worktrees::set_up(workspace, watch, workflow, main)?)
            }
            Effect::Inspect => Outcome::Inspect(self.inspect()?),
            Effect::Init => Outcome::Inspect(self.init()?),
            Effect::Prepare(how) => Outcome::Prepare(self.prepare(*how)?),
            Effect::RememberSignOff(signs) => {
                self.remember_sign_off(*signs)?;
                Outcome::RememberSignOff
            }
            Effect::NameBranch(proposed) => Outcome::NameBranch(self.name_branch(proposed)?),
            Effect::ReviewPlan => Outcome::ReviewPlan(self.review_plan()?),
            Effect::RememberCommands(approved) => {
                commands::remember(&workspace.project, approved)?;
                Outcome::RememberCommands
            }
            Effect::SavePlan => Outcome::SavePlan(self.save_plan()?),
            Effect::Merge(branch) => Outcome::Merge(self.start_merge(branch)?),
            Effect::Preflight(notes) => Outcome::Preflight(self.preflight(notes)?),
            Effect::ReviewImpl => Outcome::ReviewImpl(self.review_work()?),
            Effect::SaveSolution { text, .. } | Effect::RecoverSolution(text) => {
                Outcome::SaveSolution(self.save_solution(text)?)
            }
            Effect::Commit(message) => {
                let (result, kept_local) = self.commit(message.as_deref())?;
                Outcome::Commit(result, kept_local)
            }
            Effect::RecoverCommit => Outcome::RecoverCommit(self.find_commit(&self.checkout()?)?),
            Effect::Reword(messages) => Outcome::Reword(self.reword(messages)?),
            Effect::FindRemote => Outcome::FindRemote(self.find_remote()?),
            Effect::Push => Outcome::Push(self.push()?),
            Effect::OpenPullRequest => {
                Outcome::OpenPullRequest(pull_request::open_for(workspace, watch, workflow))
            }
            Effect::Reply => Outcome::Reply(
                pull_request::reply(workspace, watch, workflow).map_err(|it| format!("{it:#}")),
            ),
            Effect::Undo => Outcome::Undo(self.undo()?),
            Effect::Keep(places) => {
                let (files, taken_back) = self.keep(places)?;
                Outcome::Keep(files, taken_back)
            }
            Effect::TidyUp(merge) => Outcome::TidyUp(self.tidy_up(merge.as_deref())?),
        })
    }

    fn checkout(&self) -> Result<Checkout<'a>> {
        Checkout::of_workflow(self.workspace, self.workflow, &self.watch.cancel)
    }

    fn pipeline(&self) -> Pipeline<'a> {
        Pipeline {
            workspace: self.workspace,
            watch: self.watch,
            settings: &self.workflow.pinned.settings,
            model: self.workflow.start.model.as_deref(),
            id: &self.workflow.id,
        }
    }
}
