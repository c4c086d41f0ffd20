//! One function for each effect that the state machine can ask for.

mod branch;
mod commit;
mod documents;
mod ending;
mod head;
mod merge;
mod own_files;
mod prepare;
mod push;
mod review;
mod undo;

use anyhow::Result;
use wf_state::{Effect, Fact, Outcome, Workflow};

use crate::checkout::Checkout;
use crate::pipeline::{Pipeline, instructions};
use crate::{Watch, Workspace};

/// What an effect has to work with. `workflow` is as it was when the effect was asked for.
pub struct Job<'a> {
    workspace: &'a Workspace,
    watch: &'a Watch<'a>,
    workflow: &'a Workflow,
}

/// What an effect came to.
pub struct Answer {
    pub outcome: Outcome,
    pub facts: Vec<Fact>,
}

impl From<Outcome> for Answer {
    fn from(outcome: Outcome) -> Self {
        Self { outcome, facts: Vec::new() }
    }
}

impl<'a> Job<'a> {
    pub fn new(workspace: &'a Workspace, watch: &'a Watch<'a>, workflow: &'a Workflow) -> Self {
        Self { workspace, watch, workflow }
    }

    pub fn carry_out(&self, effect: &Effect) -> Result<Answer> {
        Ok(match effect {
            Effect::Inspect => self.inspect()?,
            Effect::Init => self.init()?,
            Effect::Prepare(how) => {
                let mut answer = self.prepare(*how)?;
                answer.facts.push(crate::commands::spellings(self.workspace, self.workflow));
                if let Outcome::Prepared(tracking, _) = &answer.outcome {
                    let repo = self.workspace.repo(tracking.mode, &self.watch.cancel)?;
                    let files =
                        instructions::untracked(self.workspace, &repo, &tracking.base_tree)?;
                    answer.facts.push(Fact::UntrackedInstructions(files));
                }
                answer
            }
            Effect::Observe => Outcome::Observed(self.checkout()?.work()?.tree).into(),
            Effect::ReviewPlan => self.check_plan(!self.workflow.start.quick)?,
            Effect::Baseline => self.check_plan(false)?,
            Effect::SavePlan => self.save_plan()?.into(),
            Effect::Preflight(notes) => self.preflight(notes)?,
            Effect::ReviewImpl => self.review_work()?,
            Effect::SaveSolution { text, .. } | Effect::RecoverSolution(text) => {
                self.save_solution(text)?.into()
            }
            Effect::Commit(message) => self.commit(message.as_deref())?,
            Effect::RecoverCommit => self.recover_commit()?,
            Effect::Push => self.push()?,
            Effect::Undo => self.undo()?,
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

    fn plan_text(&self) -> &'a str {
        self.workflow.plan.as_ref().map_or("", |plan| &plan.text)
    }
}
