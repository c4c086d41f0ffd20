//! The state machine: `(workflow, event) -> (workflow, effect)`, with no I/O.

mod allowance;
mod checks;
mod closing;
mod commands;
mod compound;
mod head;
mod nudge;
mod person;
mod plan;
mod review;
mod rulings;
mod start;

use jiff::Timestamp;

pub(crate) use self::allowance::Spent;
use crate::{
    Action, Caller, Effect, Entry, Event, Fact, Fate, Hold, Life, Outcome, Pending, Stage, Todo,
    TodoStatus, Tracking, Transition, Workflow,
};

/// The most text that a task, a plan, a note or an amendment may hold.
const MAX_TEXT_BYTES: usize = 256 << 10;

/// An event that is not allowed now. Its text names the way on.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(String);

impl Refusal {
    pub(crate) fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }
}

/// What an event did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    /// The workflow afterwards.
    pub workflow: Workflow,
    /// What to tell a person who caused the event.
    pub notices: Vec<String>,
    /// What to tell the agent.
    pub for_agent: Vec<String>,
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
        for_agent: Vec::new(),
        setback: false,
        finished_todo: false,
        now,
        began_in: workflow.stage,
    };
    step.apply(event)?;
    Ok(step)
}

/// `text` without the space around it, unless it is past the limit for `what`, such as "The plan".
pub fn within_limit<'a>(what: &str, text: &'a str) -> Result<&'a str, Refusal> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(Refusal(format!(
            "{what} is over the limit of {} KiB. Shorten it, or name a file that has the details.",
            MAX_TEXT_BYTES >> 10
        )));
    }
    Ok(text.trim())
}

fn fix_for_person(facts: &[Fact]) -> Option<&str> {
    facts.iter().find_map(|fact| match fact {
        Fact::NeedsPerson(fix) => Some(fix.as_str()),
        _ => None,
    })
}

impl Step {
    fn apply(&mut self, event: Event) -> Result<(), Refusal> {
        if self.workflow.is_over() && !matches!(event, Event::Leave | Event::Used(..)) {
            return Err(self.refusal("No workflow is active."));
        }
        match event {
            Event::Begin => self.begin()?,
            Event::Summarised(summary) => self.summarised(summary)?,
            Event::Transition(transition) => self.transition(transition)?,
            Event::Stopped { last_words, person_present, only_answered } => {
                self.nudge(&last_words, person_present, only_answered);
            }
            Event::Leave => self.leave(),
            Event::Decide(choice, note) => self.decide(choice, &note)?,
            Event::Amend(text) => {
                self.amend(&text)?;
                self.say_that_words_are_kept(&text);
            }
            Event::Retract(number) => self.retract(number)?,
            Event::WaiveFinding(id) => self.waive_finding(&id)?,
            Event::RequireFinding(id) => self.require_finding(&id)?,
            Event::Pause => self.pause()?,
            Event::Resume => self.resume()?,
            Event::Cancel => self.cancel(),
            Event::Undo => self.undo()?,
            Event::Repin(pinned) => self.repin(*pinned),
            Event::ChooseCommands(commands) => {
                within_limit("The list of commands", &commands.join("\n"))?;
                self.choose_commands(commands);
            }
            Event::Learned(fact) => {
                self.learn(&fact);
                self.ask_approval_anew();
            }
            Event::Used(stage, usage) => self.workflow.add_usage(stage, usage),
            Event::AboutToSpend => self.hold_if_all_is_spent(),
            Event::Attach { session, model } => {
                let start = &mut self.workflow.start;
                start.session = Some(session);
                if model.is_some() {
                    start.model = model;
                }
            }
            Event::Wrote(files) => {
                if let Some(tracking) = &mut self.workflow.tracking {
                    tracking.written.extend(files);
                }
            }
            Event::Finished(ticket, outcome) => self.finished(ticket, outcome, &[])?,
            Event::FinishedWith(ticket, outcome, facts) => {
                self.finished(ticket, outcome, &facts)?
            }
            Event::Interrupted(ticket) => self.interrupted(ticket)?,
        }
        Ok(())
    }

    fn interrupted(&mut self, ticket: u64) -> Result<(), Refusal> {
        match self.take_pending(ticket)? {
            Effect::Prepare(how) => self.preparation_interrupted(how),
            Effect::Inspect | Effect::Init => self.ask(Effect::Inspect),
            Effect::Commit(_) | Effect::RecoverCommit => self.ask(Effect::RecoverCommit),
            Effect::SavePlan => self.ask(Effect::SavePlan),
            Effect::SaveSolution { text, .. } | Effect::RecoverSolution(text) => {
                self.ask(Effect::RecoverSolution(text));
            }
            Effect::Undo => self.announce(
                "An undo did not finish. Whatever it discarded is saved under refs/wf/undo/.",
            ),
            _ => self.record("Interrupted; no round is counted."),
        }
        Ok(())
    }

    fn transition(&mut self, transition: Transition) -> Result<(), Refusal> {
        let Transition { action, content, message, answers, caller } = transition;
        self.require_idle()?;
        if self.workflow.hold.is_some() {
            return Err(self.refusal("The workflow waits for the answer to a question."));
        }
        let content = within_limit("The content", &content)?;
        let message =
            message.as_deref().map(|text| within_limit("The message", text)).transpose()?;
        for (id, answer) in answers {
            let findings = self.workflow.findings.iter_mut();
            let mut open = findings.filter(|finding| finding.fate == Fate::Open);
            if let Some(finding) = open.find(|finding| finding.id == id) {
                finding.answer = Some(answer);
            }
        }
        self.workflow.spent.nudges = 0;
        self.workflow.undone = false;
        self.workflow.outset.has_begun_planning = true;
        match (action, self.workflow.stage) {
            (Action::SetTodos, Stage::Plan) => self.set_todos(content)?,
            (Action::ApprovePlan, Stage::Plan) => self.submit_plan(content, caller)?,
            (Action::ImplDone, Stage::Implement) => self.ask(Effect::Preflight(content.to_owned())),
            (Action::CompoundDone, Stage::Compound) => {
                self.workflow.closing.awaits_person = caller == Caller::Attended;
                self.compound_done(content, message)?;
            }
            (Action::Replan, Stage::Plan) if self.workflow.start.tentative => {}
            (Action::Replan, Stage::Implement | Stage::Compound) => {
                self.replan();
                self.count_replan();
            }
            (Action::Rework, Stage::Compound) if self.workflow.current().is_some() => {
                self.record("Back to implement, to rework.");
                self.rework();
                self.count_rework();
            }
            (_, stage) => return Err(self.refusal(&format!("{action} is not allowed in {stage}."))),
        }
        Ok(())
    }

    fn finished(&mut self, ticket: u64, outcome: Outcome, facts: &[Fact]) -> Result<(), Refusal> {
        use {Effect as E, Outcome as O};
        let effect = self.take_pending(ticket)?;
        for fact in facts {
            self.learn(fact);
        }
        let is_hooks_doing = facts.iter().any(|fact| matches!(fact, Fact::ChangedByHooks));
        match (effect, outcome) {
            (E::Inspect | E::Init | E::Prepare(_), O::Inspected(found)) => {
                self.inspected(found, facts)
            }
            (E::Prepare(_), O::Prepared(tracking, notices)) => self.prepared(*tracking, notices),
            (E::Observe, O::Observed(tree)) => self.tracking().seen_tree = Some(tree),
            (E::ReviewPlan, O::PlanChecked { report, baseline, drift, tree }) => {
                self.observed_while_planning(&baseline, &drift, tree);
                self.plan_reviewed(report, facts)?;
            }
            (E::Baseline, O::PlanChecked { baseline, drift, tree, .. }) => {
                self.observed_while_planning(&baseline, &drift, tree);
                self.accept_plan();
            }
            (E::SavePlan, O::Saved(path, written)) => self.plan_saved(path, written),
            (E::Preflight(_), O::Preflighted(attempt, notices)) => {
                self.preflighted(attempt, notices, facts);
            }
            (E::Preflight(_), O::TreeChanged(files)) => self.tree_kept_changing(&files),
            (effect @ (E::Preflight(_) | E::Commit(_)), O::Sensitive(files)) => {
                self.hold_for_files(files, facts, effect);
            }
            (effect @ (E::Preflight(_) | E::Commit(_) | E::Push | E::Undo), O::HeadMoved(head)) => {
                let found = facts.iter().find_map(|fact| match fact {
                    Fact::Moved(found) => Some(found.clone()),
                    _ => None,
                });
                self.head_moved(head, found, effect);
            }
            (E::ReviewImpl, O::Reviewed(report)) => self.impl_reviewed(report, facts),
            (E::SaveSolution { message, .. }, O::Saved(path, written)) => {
                self.solution_saved(path, written);
                self.commit(message);
            }
            (E::RecoverSolution(_), O::Saved(path, written)) => self.solution_saved(path, written),
            (E::Commit(_) | E::RecoverCommit, O::Committed { id, tree, changed_by_hooks }) => {
                self.committed(id, tree, &changed_by_hooks);
            }
            (E::Commit(_), O::NotCommitted) => self.finish_without_commit(),
            (E::RecoverCommit, O::NotCommitted) => self.record("Interrupted before the commit."),
            (effect @ E::Commit(_), O::TreeChanged(files)) if is_hooks_doing => {
                self.hooks_changed_commit(files, effect);
            }
            (E::Commit(_), O::TreeChanged(files)) => self.tree_changed(&files),
            (effect @ E::Commit(_), O::Refused(words)) => {
                self.commit_refused(&words, facts, effect)
            }
            (E::Push, O::Pushed) => self.pushed(),
            (E::Push, O::Refused(words)) => self.push_refused(&words, facts),
            (E::Undo, O::Undone { saved, git }) => self.undone(&saved, &git),
            (effect, _) => {
                return Err(Refusal(format!("That outcome does not answer {effect:?}.")));
            }
        }
        Ok(())
    }

    /// Stores a fact that holds whatever the outcome. The others are read with their outcome.
    fn learn(&mut self, fact: &Fact) {
        match fact {
            Fact::Detected(checks) => self.workflow.detected.clone_from(checks),
            Fact::PassedInFull(command) => self.passed_in_full(command),
            Fact::OnBase { command, passed } => {
                self.workflow.baseline.insert(command.clone(), *passed);
            }
            Fact::KeptFolders(folders) => {
                self.workflow.custody.kept_folders = folders.iter().cloned().collect();
            }
            Fact::Followed { from, to } => self.follow_folder(from, to),
            Fact::Spellings(spellings) => self.workflow.commands.spellings.clone_from(spellings),
            Fact::Uncovered(files) => self.workflow.commands.uncovered.clone_from(files),
            Fact::UntrackedInstructions(files) => {
                self.workflow.untracked_instructions.clone_from(files);
            }
            Fact::BranchName(name) => self.workflow.outset.branch_name = Some(name.clone()),
            Fact::Remote(remote) => self.tracking().remote.clone_from(remote),
            Fact::NotesKeptLocal(why, moved) => self.notes_kept_local(why, moved),
            Fact::Outline(lines) => self.workflow.closing.outline.clone_from(lines),
            // Another process may have started the same merge first.
            Fact::MergeStarted(_) | Fact::MergeFailed(_) if self.workflow.merge_due().is_none() => {
            }
            Fact::MergeStarted(merging) => self.merge_started(merging.as_ref()),
            Fact::MergeFailed(words) => self.merge_failed(words),
            Fact::ChecksNotRun(_)
            | Fact::OnEarlierBranch(_)
            | Fact::NeedsPerson(_)
            | Fact::RefusedByHook
            | Fact::Separable(_)
            | Fact::Unresolved(_)
            | Fact::NoChange
            | Fact::ToldToAgent(_)
            | Fact::Notes(_)
            | Fact::Deferred(_)
            | Fact::RanInPart
            | Fact::FolderRemoved(_)
            | Fact::Proof(_)
            | Fact::Moved(_)
            | Fact::ChangedByHooks => {}
        }
    }

    /// Takes up what a hold interrupted.
    fn resume_effect(&mut self, effect: Effect) {
        match effect {
            Effect::Commit(message) => self.commit(message),
            // The person may have turned pushing off meanwhile.
            Effect::Push if self.workflow.current().is_none() => self.complete(),
            Effect::Push => {
                self.push_if_possible();
            }
            effect => self.ask(effect),
        }
    }

    fn require_idle(&self) -> Result<(), Refusal> {
        if self.workflow.life == Life::Paused {
            return Err(self.refusal("The workflow is paused."));
        }
        match self.workflow.pending {
            Some(_) => Err(Self::busy()),
            None => Ok(()),
        }
    }

    fn busy() -> Refusal {
        Refusal::new("Another wf process is at work on this workflow. Wait for it, or `wf cancel`.")
    }

    fn refusal(&self, cause: &str) -> Refusal {
        Refusal(format!("{cause} {}", self.workflow.way_on()))
    }

    /// Leaves `effect` pending. The verify stages last exactly as long as their checks.
    fn ask(&mut self, effect: Effect) {
        if effect == Effect::ReviewImpl {
            self.workflow.inputs_under_review = Some(self.inputs_now());
        }
        let workflow = &mut self.workflow;
        workflow.stage = match effect {
            Effect::ReviewPlan | Effect::Baseline => Stage::VerifyPlan,
            Effect::Preflight(_) | Effect::ReviewImpl => Stage::VerifyImpl,
            _ => workflow.stage,
        };
        workflow.tickets += 1;
        workflow.pending = Some(Pending { ticket: workflow.tickets, effect });
    }

    fn take_pending(&mut self, ticket: u64) -> Result<Effect, Refusal> {
        let Some(pending) = self.workflow.pending.take_if(|pending| pending.ticket == ticket)
        else {
            return Err(self.refusal("The workflow moved on meanwhile, so this result is dropped."));
        };
        self.workflow.stage = self.workflow.stage.at_rest();
        Ok(pending.effect)
    }

    fn hold(&mut self, hold: Hold) {
        let question = hold.question.lines().next().unwrap_or_default();
        self.record(format!("Asked you: {}", wf_base::text::shorten(question, 120)));
        self.workflow.hold = Some(hold);
    }

    /// Adds to the workflow's story.
    fn record(&mut self, text: impl Into<String>) {
        // What a check found belongs to its verify stage, which is already over.
        let stage = self.workflow.stage;
        let stage = if self.began_in.at_rest() == stage { self.began_in } else { stage };
        self.workflow.log.push(Entry { at: self.now, stage, text: text.into() });
    }

    /// Tells the person and the agent in the same words.
    fn say(&mut self, text: impl Into<String>) {
        let text = text.into();
        self.tell_agent(text.clone());
        self.tell_person(text);
    }

    /// Records and tells what has happened. Only the agent is told what to do about it.
    fn send_back(&mut self, news: impl Into<String>, instruction: &str) {
        let news = news.into();
        self.record(news.clone());
        self.tell_agent(format!("{news} {instruction}"));
        self.tell_person(news);
    }

    /// Records and tells the person something that the agent hears in other words.
    fn announce_apart(&mut self, for_person: String, for_agent: impl Into<String>) {
        self.record(for_person.clone());
        self.tell_person(for_person);
        self.tell_agent(for_agent);
    }

    fn tell_person(&mut self, text: impl Into<String>) {
        self.notices.push(text.into());
    }

    fn tell_agent(&mut self, text: impl Into<String>) {
        self.for_agent.push(text.into());
    }

    /// Both tells and records.
    fn announce(&mut self, text: impl Into<String>) {
        let text = text.into();
        self.record(text.clone());
        self.say(text);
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
        if let Some(todo) = self.current_mut() {
            todo.status = status;
            todo.pass = None;
            todo.evidence = None;
        }
    }

    fn rework(&mut self) {
        self.reopen(Stage::Implement, TodoStatus::Active);
    }

    /// Gives every open finding about the current plan or TODO this fate.
    fn settle_findings(&mut self, fate: Fate) {
        let subject = self.workflow.subject();
        for finding in &mut self.workflow.findings {
            if finding.fate == Fate::Open && (finding.kind, finding.todo) == subject {
                finding.fate = fate;
            }
        }
    }
}
