//! What the person can do at any time.

use super::{Question, Step};
use crate::{Effect, Fate, Life, Notice, Pinned, Refusal, Stage, Undo};

impl Step {
    pub(super) fn repin(&mut self, pinned: Pinned) {
        if pinned == self.workflow.pinned {
            return;
        }
        self.workflow.detected = self.workflow.detected_commands();
        let before = &self.workflow.pinned.settings.preflight;
        let now = &pinned.settings.preflight;
        let sets_commands = now.commands != before.commands || now.enabled != before.enabled;
        self.workflow.pinned = pinned;
        if sets_commands {
            // The person's latest word on the commands outranks earlier ones, and the plan's.
            self.workflow.commands.added.clear();
            self.workflow.commands.dropped.clear();
            self.workflow.commands.last_only.clear();
            self.settle_proposal(self.workflow.pinned.preflight.clone());
        }
        self.workflow.pinned.preflight =
            self.workflow.adjusted(self.workflow.pinned.preflight.clone());
        self.announce(Notice::SettingsChanged);
    }

    pub(super) fn pause(&mut self) -> Result<(), Refusal> {
        if self.workflow.start.tentative {
            self.cancel();
            return Ok(());
        }
        self.drop_check();
        self.require_idle()?;
        self.workflow.life = Life::Paused;
        self.announce(Notice::Paused);
        Ok(())
    }

    pub(super) fn resume(&mut self) -> Result<(), Refusal> {
        if self.workflow.life != Life::Paused {
            return Err(Refusal::NotPaused);
        }
        self.workflow.life = Life::Running;
        self.workflow.spent.nudges = 0;
        self.workflow.interventions += 1;
        self.announce(Notice::Resumed);
        Ok(())
    }

    pub(super) fn leave(&mut self) {
        self.workflow.start.session = None;
        self.tell(Notice::Left);
    }

    pub(super) fn cancel(&mut self) {
        let workflow = &mut self.workflow;
        workflow.life = Life::Cancelled;
        workflow.hold = None;
        workflow.stage = workflow.stage.at_rest();
        if workflow.start.tentative {
            workflow.pending = None;
            return self.leave();
        }
        self.announce(Notice::Cancelled(self.workflow.whereabouts()));
        self.tidy_up();
    }

    pub(super) fn undo(&mut self) -> Result<(), Refusal> {
        self.drop_check();
        self.require_idle()?;
        if !self.workflow.has_begun_work() || self.workflow.current().is_none() {
            return Err(Refusal::NothingToUndo);
        }
        // The evidence goes first, so that an undo that is cut short cannot be committed.
        if self.workflow.stage != Stage::Plan {
            self.workflow.hold = None;
            self.rework();
        } else if self.workflow.hold.is_some() {
            return Err(Refusal::PlanQuestionFirst);
        }
        self.request(Effect::Undo);
        Ok(())
    }

    pub(super) fn undone(&mut self, result: Undo) {
        let (saved, git) = match result {
            Undo::Discarded { saved, git } => (saved, git),
            Undo::HeadMoved(it) => return self.hold(Question::HeadMoved(it), Some(Effect::Undo)),
        };
        let Some((todo, _)) = self.workflow.current() else { return };
        if saved.is_empty() {
            return self.tell(Notice::NothingToUndo { todo });
        }
        for finding in &mut self.workflow.findings {
            if finding.is_open() && finding.todo == Some(todo) {
                finding.fate = Fate::Withdrawn;
            }
        }
        self.workflow.last_review = None;
        self.workflow.undone = true;
        self.workflow.interventions += 1;
        self.workflow.spent.todo_finished();
        self.tracking().undos += 1;
        self.announce(Notice::Undone { todo, saved, git });
    }

    /// Its process notices that the ticket is gone, and stops.
    pub(super) fn drop_check(&mut self) {
        if self.workflow.pending.take_if(|pending| pending.effect.is_check()).is_some() {
            self.workflow.stage = self.workflow.stage.at_rest();
        }
    }
}
