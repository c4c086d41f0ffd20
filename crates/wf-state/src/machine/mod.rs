//! The state machine: `(workflow, event) -> (workflow, notices)`.

mod allowance;
mod alone;
mod authorship;
mod checks;
mod closing;
mod commands;
mod compound;
mod editing;
mod head;
mod person;
mod plan;
mod proof;
mod question;
mod review;
mod rulings;
mod start;

use jiff::Timestamp;

pub use self::allowance::Limit;
pub(crate) use self::allowance::Spent;
pub use self::question::{Answer, Hold, Question};
use crate::{
    Action, Carried, Effect, Entry, Event, Halt, Life, Notice, Outcome, Part, Pending, Preparation,
    Refusal, Stage, Todo, TodoStatus, Tracking, Transition, Workflow, assumptions, within_limit,
};

/// What an event did.
#[derive(Clone, Debug)]
pub struct Step {
    /// The workflow afterwards.
    pub workflow: Workflow,
    /// What happened, in order.
    pub notices: Vec<Notice>,
    /// Whether the answer was no: a failed round, a changed tree or a refused commit.
    pub setback: bool,
    /// Whether a TODO was finished, so that the agent's context can start afresh.
    pub finished_todo: bool,
    now: Timestamp,
    began_in: Stage,
}

/// Applies `event`. If the result's [`Workflow::pending`] is new, the caller carries it out.
pub fn step(workflow: &Workflow, event: Event, now: Timestamp) -> Result<Step, Refusal> {
    let mut step = Step {
        workflow: workflow.clone(),
        notices: Vec::new(),
        setback: false,
        finished_todo: false,
        now,
        began_in: workflow.stage,
    };
    step.apply(event)?;
    if let Some(branch) = step.workflow.merge_due() {
        step.request(Effect::Merge(branch.to_owned()));
    }
    Ok(step)
}

impl Step {
    fn apply(&mut self, event: Event) -> Result<(), Refusal> {
        match event {
            Event::Leave => self.leave(),
            Event::Used(stage, usage) => self.workflow.add_usage(stage, usage),
            Event::Published(url) => self.workflow.closing.pull_request = Some(Ok(url)),
            Event::Finished(ticket, outcome) => self.finished(ticket, *outcome)?,
            Event::Interrupted(ticket) => self.interrupted(ticket)?,
            Event::Edited(edits) => self.edited(edits)?,
            _ if self.workflow.is_over() => return Err(Refusal::Over),
            Event::Begin { plan, main_checkout } => self.begin(plan, main_checkout)?,
            Event::Summarised(summary) => self.summarised(summary)?,
            Event::Transition(transition) => self.transition(transition)?,
            Event::Stopped(last_words) => self.stopped(last_words),
            Event::Outage(words, named) => self.outage(&words, named),
            Event::Failed(words) => self.failed(words),
            Event::CapReached(limit) => self.cap_reached(limit),
            Event::Decide(answer, note) => self.decide(answer, &note)?,
            Event::Amend(said) if self.workflow.agents_question().is_some() => {
                self.decide(Answer::Tell, &said.words)?;
            }
            Event::Amend(said) => {
                self.workflow.halt = None;
                self.workflow.closing.unheard = self.workflow.closing.unheard.saturating_sub(1);
                self.amend(said.clone())?;
                self.say_that_words_are_kept(&said);
            }
            Event::Interjected => self.workflow.closing.unheard += 1,
            Event::Retract(number) => self.retract(number)?,
            Event::WaiveFinding(id) => self.waive_finding(&id)?,
            Event::RequireFinding(id) => self.require_finding(&id)?,
            Event::Pause => self.pause()?,
            Event::Resume => self.resume()?,
            Event::Cancel => self.cancel(),
            Event::Undo => self.undo()?,
            Event::Keep(paths) => self.keep(paths)?,
            Event::Include(paths) => self.take_in(paths)?,
            Event::Seen(authorship) => self.seen(authorship),
            Event::PinHooks(hooks) => self.workflow.custody.hooks = hooks,
            Event::Watched(is_watched) => self.workflow.custody.is_watched = is_watched,
            Event::Repin(pinned) => self.repin(*pinned),
            Event::ChooseCommands(commands) => {
                within_limit(Part::Commands, &commands.join("\n"))?;
                self.choose_commands(commands);
            }
            Event::Uncovered(files) => self.workflow.commands.uncovered = files,
            Event::AboutToSpend => {
                // An outage is counted on until a model has answered.
                self.workflow.halt.take_if(|halt| !matches!(halt, Halt::Outage(_)));
                self.hold_if_all_is_spent();
            }
            Event::Attach { session, model } => {
                let start = &mut self.workflow.start;
                start.session = Some(session);
                start.model = model.or(start.model.take());
            }
        }
        Ok(())
    }

    fn transition(&mut self, transition: Transition) -> Result<(), Refusal> {
        let Transition { action, content, message, learned, answers, caller } = transition;
        self.require_idle()?;
        if self.workflow.hold.is_some() {
            return Err(Refusal::Held);
        }
        let content = within_limit(Part::Content, &content)?;
        let message = given(Part::Message, message)?;
        let learned = given(Part::Content, learned)?;
        for finding in self.workflow.findings.iter_mut().filter(|it| it.is_open()) {
            let answer = answers.iter().find(|(id, _)| *id == finding.id);
            // A dispute of a script is heard once, and does not open every later review.
            if answer.is_some() || finding.reproduced() == Some(true) {
                finding.answer = answer.map(|(_, answer)| answer.clone());
            }
        }
        self.workflow.spent.nudges = 0;
        self.workflow.undone = false;
        self.workflow.halt = None;
        self.workflow.start.has_begun_planning = true;
        let assumptions = assumptions::listed_in(content);
        let is_about_work = matches!(action, Action::ImplDone | Action::CompoundDone);
        if let Some(todo) = self.current_mut().filter(|_| is_about_work && !assumptions.is_empty())
        {
            todo.assumptions = assumptions;
        }
        match (action, self.workflow.stage) {
            (Action::SetTodos, Stage::Plan) => self.set_todos(content)?,
            (Action::ApprovePlan, Stage::Plan) => self.submit_plan(content, caller)?,
            (Action::ImplDone, Stage::Implement) => {
                self.expect_ending(caller);
                self.workflow.closing.carried = Carried { learned, message, awaits_agent: false };
                if !self.sends_back_for_answers(content, caller) {
                    self.request(Effect::Preflight(content.to_owned()));
                }
            }
            (Action::CompoundDone, Stage::Compound) => {
                self.expect_ending(caller);
                let Carried { learned: earlier, message: carried, .. } =
                    self.workflow.closing.carried.clone();
                let given = learned.or(earlier).filter(|_| content.is_empty());
                self.compound_done(given.as_deref().unwrap_or(content), message.or(carried))?;
            }
            (Action::Replan, Stage::Plan) if self.workflow.start.tentative => {}
            (Action::Replan, Stage::Implement | Stage::Compound) => {
                self.replan();
                self.count_replan();
            }
            (Action::Rework, Stage::Compound) if self.workflow.current().is_some() => {
                self.announce(Notice::Reworking);
                self.rework();
                self.count_rework();
            }
            (_, stage) => return Err(Refusal::WrongStage(action, stage)),
        }
        Ok(())
    }

    fn finished(&mut self, ticket: u64, outcome: Outcome) -> Result<(), Refusal> {
        use {Effect as E, Outcome as O};
        match (self.take_pending(ticket)?, outcome) {
            (E::SetUpWorktree(_), O::SetUpWorktree(commands)) => {
                self.workflow.pinned.preflight = self.workflow.adjusted(commands);
                self.request(Effect::Inspect);
            }
            (E::Inspect | E::Init, O::Inspect(found)) | (E::Prepare(_), O::Prepare(Err(found))) => {
                self.inspected(found);
            }
            (E::Prepare(_), O::Prepare(Ok(prepared))) => self.prepared(prepared),
            (E::RememberSignOff(_), O::RememberSignOff) => self.request(Effect::Inspect),
            (E::NameBranch(proposed), O::NameBranch(name)) => self.branch_named(proposed, name),
            (E::ReviewPlan, O::ReviewPlan(review)) => self.plan_reviewed(review)?,
            (E::RememberCommands(_), O::RememberCommands) => self.commands_remembered(),
            (E::SavePlan, O::SavePlan(saved)) => self.plan_saved(saved),
            (E::Merge(_), O::Merge(Ok(merging))) => self.merge_started(merging),
            (E::Merge(_), O::Merge(Err(words))) => self.hold(Question::MergeFailed(words), None),
            (effect @ E::Preflight(_), O::Preflight(result)) => self.preflighted(result, effect),
            (E::ReviewImpl, O::ReviewImpl(report)) => self.impl_reviewed(report),
            (E::SaveSolution { message, .. }, O::SaveSolution(saved)) => {
                self.solution_saved(saved);
                self.commit(message);
            }
            (E::RecoverSolution(_), O::SaveSolution(saved)) => self.solution_saved(saved),
            (effect @ E::Commit(_), O::Commit(result, kept_local)) => {
                self.keep_notes_local(kept_local);
                self.commit_tried(result, effect);
            }
            (E::RecoverCommit, O::RecoverCommit(Some(commit))) => self.committed(commit),
            (E::RecoverCommit, O::RecoverCommit(None)) => self.announce(Notice::CommitCutShort),
            (E::FindRemote, O::FindRemote(remote)) => {
                self.tracking().remote = remote;
                self.take_up(Effect::Push);
            }
            (E::Push, O::Push(result)) => self.push_tried(result),
            (E::OpenPullRequest, O::OpenPullRequest(said)) => {
                if let Err(why) = &said {
                    self.workflow.closing.pull_request = Some(Err(why.clone()));
                }
                self.tell(Notice::PullRequest(said));
                self.reply_or_tidy_up();
            }
            (E::Reply, O::Reply(said)) => {
                self.announce(Notice::Replied(said));
                self.tidy_up();
            }
            (E::Reword(messages), O::Reword(result)) => self.reworded(messages, result),
            (E::Undo, O::Undo(result)) => self.undone(result),
            (E::Keep(_), O::Keep(files, taken_back)) => self.kept(files, taken_back),
            (E::TidyUp(_), O::TidyUp(tidied)) => self.tell(Notice::Tidied(tidied)),
            _ => return Err(Refusal::Stale),
        }
        Ok(())
    }

    fn interrupted(&mut self, ticket: u64) -> Result<(), Refusal> {
        match self.take_pending(ticket)? {
            Effect::Prepare(Preparation::Stash) => {
                self.announce(Notice::StashCutShort);
                self.request(Effect::Inspect);
            }
            Effect::Prepare(_) | Effect::Inspect | Effect::Init => self.request(Effect::Inspect),
            Effect::Commit(_) | Effect::RecoverCommit => self.request(Effect::RecoverCommit),
            Effect::SaveSolution { text, .. } | Effect::RecoverSolution(text) => {
                self.request(Effect::RecoverSolution(text));
            }
            // These are simply done again.
            effect @ (Effect::SetUpWorktree(_)
            | Effect::RememberSignOff(_)
            | Effect::NameBranch(_)
            | Effect::RememberCommands(_)
            | Effect::SavePlan
            | Effect::Merge(_)
            | Effect::Reword(_)
            | Effect::OpenPullRequest
            | Effect::Reply
            | Effect::TidyUp(_)) => self.request(effect),
            Effect::Undo => self.announce(Notice::UndoCutShort),
            Effect::Keep(_)
            | Effect::ReviewPlan
            | Effect::Preflight(_)
            | Effect::ReviewImpl
            | Effect::FindRemote
            | Effect::Push => self.announce(Notice::Interrupted),
        }
        Ok(())
    }

    /// Goes on with what a question held up.
    fn take_up(&mut self, effect: Effect) {
        match effect {
            Effect::Commit(message) => self.commit(message),
            // The person may have turned pushing off meanwhile.
            Effect::Push if self.workflow.current().is_none() => self.complete(),
            Effect::Push => {
                self.push_if_possible();
            }
            effect => self.request(effect),
        }
    }

    fn require_idle(&self) -> Result<(), Refusal> {
        match self.workflow.pending {
            _ if self.workflow.life == Life::Paused => Err(Refusal::Paused),
            Some(_) => Err(Refusal::Busy),
            None => Ok(()),
        }
    }

    /// Leaves `effect` pending. The verify stages last exactly as long as their checks.
    fn request(&mut self, effect: Effect) {
        if effect == Effect::ReviewImpl {
            self.workflow.inputs_under_review = Some(self.inputs_now());
        }
        let workflow = &mut self.workflow;
        workflow.stage = match effect {
            Effect::ReviewPlan => Stage::VerifyPlan,
            Effect::Preflight(_) | Effect::ReviewImpl => Stage::VerifyImpl,
            _ => workflow.stage,
        };
        workflow.tickets += 1;
        workflow.pending = Some(Pending { ticket: workflow.tickets, effect });
    }

    fn take_pending(&mut self, ticket: u64) -> Result<Effect, Refusal> {
        let Some(pending) = self.workflow.pending.take_if(|it| it.ticket == ticket) else {
            return Err(if self.workflow.is_over() { Refusal::Over } else { Refusal::Stale });
        };
        self.workflow.stage = self.workflow.stage.at_rest();
        if pending.effect.is_check() {
            self.workflow.halt = None;
        }
        Ok(pending.effect)
    }

    /// Tells of something that does not belong in the workflow's story.
    fn tell(&mut self, notice: Notice) {
        self.notices.push(notice);
    }

    /// Tells of something, and adds it to the workflow's story.
    fn announce(&mut self, notice: Notice) {
        // What a check found belongs to its verify stage, which is already over.
        let stage = self.workflow.stage;
        let stage = if self.began_in.at_rest() == stage { self.began_in } else { stage };
        self.workflow.log.push(Entry { at: self.now, stage, notice: notice.clone() });
        self.tell(notice);
    }

    /// Announces why the answer is no.
    fn send_back(&mut self, notice: Notice) {
        self.setback = true;
        self.announce(notice);
    }

    fn tracking(&mut self) -> &mut Tracking {
        self.workflow.tracking.as_mut().expect("nothing touches the tree before it is prepared")
    }

    fn current_mut(&mut self) -> Option<&mut Todo> {
        self.workflow.todos.iter_mut().find(|todo| !todo.is_done())
    }

    /// Puts the current TODO, with no evidence, in `status` and the workflow in `stage`.
    fn reopen(&mut self, stage: Stage, status: TodoStatus) {
        self.workflow.stage = stage;
        self.workflow.attempt = None;
        self.workflow.proof = None;
        self.workflow.commands.waived = None;
        self.workflow.custody.was_refused = false;
        if let Some(todo) = self.current_mut() {
            todo.status = status;
            todo.pass = None;
        }
    }

    fn rework(&mut self) {
        self.reopen(Stage::Implement, TodoStatus::Active);
    }
}

/// A text that may be left out, or left empty.
fn given(part: Part, text: Option<String>) -> Result<Option<String>, Refusal> {
    let text = within_limit(part, text.as_deref().unwrap_or_default())?;
    Ok((!text.is_empty()).then(|| text.to_owned()))
}
