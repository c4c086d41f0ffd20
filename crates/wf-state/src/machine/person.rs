//! What only the person can do.

use wf_base::git::Sensitive;
use wf_base::text;

use super::{Refusal, Step, within_limit};
use crate::hold::About;
use crate::{
    Choice, Clearance, Effect, Fate, Hold, HoldReason, LeftOut, Life, Move, Pinned, Preparation,
    Stage,
};

impl Step {
    pub(super) fn decide(&mut self, choice: Choice, note: &str) -> Result<(), Refusal> {
        let Some(hold) = self.workflow.hold.clone() else {
            return Err(self.refusal("There is nothing to decide."));
        };
        if !hold.choices.contains(&choice) {
            let cause = format!("\"{choice}\" does not answer the open question.");
            return Err(self.refusal(&cause));
        }
        if choice != Choice::Cancel {
            self.require_idle()?;
        }
        self.workflow.hold = None;
        self.workflow.interventions += 1;
        self.workflow.spent.nudges = 0;
        let meaning = hold.meaning(choice);
        self.record(format!("You chose \"{choice}\": {meaning}."));
        self.tell_agent(format!("The person chose \"{choice}\": {meaning}."));
        self.amend(note)?;
        if !note.trim().is_empty() {
            self.tell_agent(format!("Their note: {}", note.trim()));
        }
        match (&hold.about, choice) {
            (_, Choice::Cancel) => self.cancel(),
            (About::Branch, _) => self.branch_chosen(choice),
            (About::Result, Choice::Approve) => self.approve_result(),
            (About::Result, Choice::Revise) => self.revise_result(note),
            (About::HooksWords(words), Choice::Rework) => {
                let detail = format!("The pre-push hook refused the branch, and said:\n{words}");
                self.add_todo("Fix what the pre-push hook reports".to_owned(), detail);
            }
            (About::KeptFiles(..), Choice::Keep) => self.go_on(choice, hold),
            _ => self.carry_out(choice, hold)?,
        }
        Ok(())
    }

    fn carry_out(&mut self, choice: Choice, hold: Hold) -> Result<(), Refusal> {
        match (hold.reason, choice) {
            (_, Choice::Cancel) => self.cancel(),
            (_, Choice::Pause) => self.pause()?,
            (_, Choice::Stash) => self.ask(Effect::Prepare(Preparation::Stash)),
            (_, Choice::Commit) => self.ask(Effect::Prepare(Preparation::Commit)),
            (HoldReason::DirtyTree, Choice::Keep) => self.ask(Effect::Prepare(Preparation::Keep)),
            (_, Choice::Keep) => self.ask(Effect::Prepare(Preparation::Private)),
            (_, Choice::Init) => self.ask(Effect::Init),
            (HoldReason::GitUnavailable, Choice::Retry) => self.ask(Effect::Inspect),
            (_, Choice::Approve) => self.accept_plan(),
            (_, Choice::Revise) => self.revise(),
            (_, Choice::Skip) => self.done(),
            (reason, Choice::Waive) => self.waive(reason),
            (_, Choice::Rework) => {
                self.tell_agent(hold.question);
                self.tell_person("The work goes back to the agent.");
                self.rework();
            }
            (_, Choice::Replan) => {
                self.renew_allowance();
                if self.workflow.stage != Stage::Plan {
                    self.replan();
                    self.ask(Effect::Observe);
                }
            }
            (_, Choice::Restore) => unreachable!("the store restores; no workflow has this hold"),
            (
                _,
                Choice::Require
                | Choice::Excuse
                | Choice::Exclude
                | Choice::Include
                | Choice::Accept
                | Choice::Continue
                | Choice::Retry,
            ) => self.go_on(choice, hold),
        }
        Ok(())
    }

    /// Notes the answer, then takes up what the hold interrupted.
    fn go_on(&mut self, choice: Choice, hold: Hold) {
        match (choice, hold.about) {
            (Choice::Require, About::Commands(commands)) => {
                self.workflow.required.extend(commands);
                return self.judge_preflight();
            }
            (Choice::Excuse, About::Commands(commands)) => {
                self.workflow.excused.extend(commands);
                return self.judge_preflight();
            }
            (Choice::Keep, About::KeptFiles(_, separable)) => {
                let paths = text::list(separable.keys(), 20);
                self.announce(format!("Only the agent's changes are taken from: {paths}. From now on every edit there \
                     counts as the agent's, so make none yourself."));
                self.workflow.custody.split.extend(separable);
            }
            (Choice::Exclude, About::Files(files) | About::KeptFiles(files, _)) => {
                self.workflow.custody.excluded.extend(files.iter().map(|file| file.path.clone()));
                let paths = text::list(files.iter().map(|file| &file.path), 20);
                self.announce(format!("These stay out of every review and commit: {paths}."));
                let excluded = files.into_iter().map(|file| (file.path, LeftOut::Excluded));
                self.tracking().left_out.extend(excluded);
            }
            (Choice::Include, About::Files(files) | About::KeptFiles(files, _)) => {
                for file in files {
                    self.include(file);
                }
            }
            (Choice::Accept, About::Move(head, found)) => {
                return self.accept_move(head, found, hold.resume);
            }
            // The first release's question named no commits, so they are put to the person before
            // any push.
            (Choice::Accept, About::Head(head)) => {
                let on_own_branch = head.branch.as_deref() == self.workflow.own_branch();
                return self.accept_move(
                    head,
                    Move { on_own_branch, ..Move::default() },
                    hold.resume,
                );
            }
            (Choice::Accept, About::ChangedByHooks(files)) => {
                let names = text::list(&files, 20);
                self.announce(format!("Git's hooks may change these unreviewed: {names}."));
                self.workflow.custody.left_to_hooks.extend(files);
            }
            (Choice::Continue, _) => self.renew_allowance(),
            _ => {}
        }
        if let Some(effect) = hold.resume {
            self.resume_effect(effect);
        }
    }

    fn revise(&mut self) {
        // The person has read these, and their note may refer to them.
        let round = self.workflow.round().saturating_sub(1);
        let remarks = self.workflow.findings_here().filter(|finding| finding.round == round);
        let remarks: String = remarks
            .map(|it| format!("\n- {} {}: {}", it.id, it.severity.label(), it.text))
            .collect();
        if !remarks.is_empty() {
            self.tell_agent(format!("The plan's review noted:{remarks}"));
        }
        self.tell_agent("Revise the plan, then hand it in with approvePlan.");
        self.tell_person("The plan goes back to the agent.");
    }

    fn include(&mut self, file: Sensitive) {
        let is_in_kept_folder = self.workflow.keeps_new_file(&file.path);
        let was_kept = self.tracking().left_out.remove(&file.path).is_some();
        self.workflow.custody.split.remove(&file.path);
        if was_kept || is_in_kept_folder {
            // It has not been screened for secrets yet, so its content is not cleared.
            self.workflow.custody.taken_in.insert(file.path);
        } else {
            self.tracking().cleared.insert(file.path, file.blob);
        }
    }

    pub(super) fn waive(&mut self, reason: HoldReason) {
        self.announce_apart(
            "You waived the review. That is recorded, and is not a pass.".to_owned(),
            "The person has waived the review.",
        );
        self.settle_findings(Fate::Waived);
        match self.workflow.stage {
            Stage::Plan => self.plan_cleared(Clearance::Waiver(reason)),
            _ if self.workflow.on_last_todo()
                && self.workflow.commands.ran_in_part
                && self.has_passed_checks() =>
            {
                self.workflow.commands.waived = Some((self.attempt().tree.clone(), reason));
                self.run_full_set();
            }
            _ => self.impl_cleared(Clearance::Waiver(reason), None),
        }
    }

    pub(super) fn amend(&mut self, said: &str) -> Result<(), Refusal> {
        let said = within_limit("What you said", said)?;
        if !said.is_empty() && self.workflow.is_active() {
            self.record(format!("You said: {}", text::shorten(&text::one_line(said), 200)));
            self.workflow.amendments.retain(|earlier| earlier != said);
            self.workflow.amendments.push(said.to_owned());
            self.workflow.spent.nudges = 0;
        }
        Ok(())
    }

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
        self.record("You changed the settings.");
        self.ask_approval_anew();
    }

    pub(super) fn pause(&mut self) -> Result<(), Refusal> {
        if self.workflow.start.tentative {
            self.cancel();
            return Ok(());
        }
        self.drop_check();
        self.require_idle()?;
        self.workflow.life = Life::Paused;
        self.announce("Paused. The guard is off, and everything is kept.");
        Ok(())
    }

    pub(super) fn resume(&mut self) -> Result<(), Refusal> {
        if self.workflow.life != Life::Paused {
            return Err(self.refusal("The workflow is not paused."));
        }
        self.workflow.life = Life::Running;
        self.workflow.spent.nudges = 0;
        self.workflow.interventions += 1;
        self.announce("Resumed.");
        Ok(())
    }

    pub(super) fn leave(&mut self) {
        self.workflow.start.session = None;
        self.say("Left the workflow. Pi works as usual until the next /workflow.");
    }

    pub(super) fn cancel(&mut self) {
        let workflow = &mut self.workflow;
        workflow.life = Life::Cancelled;
        workflow.hold = None;
        workflow.pending = None;
        workflow.stage = workflow.stage.at_rest();
        if workflow.start.tentative {
            return self.leave();
        }
        let mut lines = vec!["Cancelled. Any uncommitted work is still in your files.".to_owned()];
        lines.extend(workflow.whereabouts());
        self.announce(lines.join("\n"));
    }

    pub(super) fn undo(&mut self) -> Result<(), Refusal> {
        self.drop_check();
        self.require_idle()?;
        if self.workflow.approved_todos.is_empty() || self.workflow.current().is_none() {
            return Err(self.refusal("No TODO is under way, so there is nothing to undo."));
        }
        // The evidence goes first, so that an undo that is cut short cannot be committed.
        if self.workflow.stage != Stage::Plan {
            self.workflow.hold = None;
            self.rework();
        } else if self.workflow.hold.is_some() {
            return Err(self.refusal("Answer the question about the plan first."));
        }
        self.ask(Effect::Undo);
        Ok(())
    }

    pub(super) fn undone(&mut self, saved: &[String], git: &str) {
        let Some((number, _)) = self.workflow.current() else { return };
        let Some(first) = saved.first() else {
            return self.say(format!("TODO #{number} has changed nothing yet."));
        };
        for finding in &mut self.workflow.findings {
            if finding.fate == Fate::Open && finding.todo == Some(number) {
                finding.fate = Fate::Withdrawn;
            }
        }
        self.workflow.last_review = None;
        self.workflow.undone = true;
        self.workflow.interventions += 1;
        self.workflow.spent.todo_finished();
        self.tracking().seen_tree = None;
        self.tracking().undos += 1;
        let saved = saved.join(" and ");
        self.announce(format!(
            "Back at the start of TODO #{number}. What was discarded is saved as {saved}; get a \
             file back with `{git} restore --source={first} -- PATH`."
        ));
    }

    /// Its process notices that the ticket is gone, and stops.
    fn drop_check(&mut self) {
        if self.workflow.pending.take_if(|pending| pending.effect.is_check()).is_some() {
            self.workflow.stage = self.workflow.stage.at_rest();
        }
    }
}
