//! From TODOs to an accepted plan.

use serde_json::Value;

use super::{Question, Step};
use crate::history_steps::rewriting_step;
use crate::settings::PlanApproval;
use crate::{
    BadTitles, Caller, Clearance, CommandList, Effect, MAX_TITLE_CHARS, MAX_TODOS, Notice, Plan,
    PlanReview, Proposal, Refusal, Saved, Split, Stage, Todo, TodoStatus, Verdict, Workflow,
    plan_steps, plan_text,
};

impl Workflow {
    /// Whether it keeps the person's plan, which has yet to be split into TODOs.
    pub fn awaits_split(&self) -> bool {
        self.plan.is_some() && self.todos.iter().all(|todo| todo.locked)
    }

    fn has_foreign_plan(&self) -> bool {
        self.plan.as_ref().is_some_and(|plan| plan.is_foreign)
    }

    /// Whether the current TODO is a step such as "Verify", which other tools' plans end with.
    pub(super) fn only_checks_now(&self) -> bool {
        let only_checks = |(_, todo): (_, &Todo)| plan_steps::only_checks(&todo.title);
        self.has_foreign_plan() && self.current().is_some_and(only_checks)
    }
}

impl Step {
    pub(super) fn set_todos(&mut self, content: &str) -> Result<(), Refusal> {
        let items: Vec<Value> = serde_json::from_str(content)
            .map_err(|cause| Refusal::BadTitles(BadTitles::Malformed(cause.to_string())))?;
        let titles = items.iter().map(|item| item.get("title").unwrap_or(item).as_str());
        let titles = titles.map(|title| title.unwrap_or_default().trim().to_owned());
        if !self.replace_unfinished_todos(titles.collect()).map_err(Refusal::BadTitles)? {
            return Err(Refusal::NoTodoLeft);
        }
        self.workflow.has_todos_from_plan = false;
        self.tell(Notice::TodosSet);
        // The plan that was handed in described other TODOs.
        if let Some(plan) = &mut self.workflow.plan {
            plan.cleared = None;
        }
        self.count_todo_edit();
        Ok(())
    }

    /// A plan whose steps are not plain is kept, for the agent to split.
    pub(super) fn begin_with_plan(&mut self, plan: &str) -> Result<(), Refusal> {
        let is_foreign = self.workflow.start.rebase.is_none() && Split::of(plan).is_some();
        self.keep_plan(plan.to_owned(), Caller::Person, is_foreign);
        match self.submit_plan(plan, Caller::Person) {
            Err(Refusal::NotSplit) => self.announce(Notice::PlanNotSplit),
            submitted => submitted?,
        }
        Ok(())
    }

    fn keep_plan(&mut self, text: String, caller: Caller, is_foreign: bool) {
        // The new plan takes the place of the earlier one's file.
        let file = self.workflow.plan.take().and_then(|plan| plan.file);
        self.workflow.plan = Some(Plan {
            text,
            caller,
            cleared: None,
            accepted: false,
            file,
            commands_settled: false,
            is_foreign,
        });
    }

    pub(super) fn submit_plan(&mut self, content: &str, caller: Caller) -> Result<(), Refusal> {
        let is_foreign = self.workflow.has_foreign_plan();
        // The person's plan need not be typed out again.
        let kept = self.workflow.plan_text().to_owned();
        let content = if content.is_empty() && is_foreign { &kept } else { content };
        if content.is_empty() && !self.workflow.start.quick {
            return Err(Refusal::NoPlan);
        }
        if self.workflow.start.tentative {
            self.name_task(content);
        }
        let split = Split::of(content).filter(|_| is_foreign);
        // Another tool's plan also says what its author will do afterwards, so only steps count.
        let prose = Vec::from_iter(plan_text::prose(content).filter(|_| split.is_none()));
        self.take_todos_from(content, split)?;
        let titles = self.workflow.todos.iter().filter(|it| !it.is_done()).map(|it| &*it.title);
        if self.workflow.start.rebase.is_none()
            && let Some(step) = rewriting_step(titles.chain(prose))
        {
            return Err(Refusal::RewritesHistory(step.to_owned()));
        }
        let text = if content.is_empty() { &self.workflow.start.description } else { content };
        self.keep_plan(text.to_owned(), caller, is_foreign);
        let workflow = &mut self.workflow;
        workflow.start.tentative = false;
        match workflow.tracking {
            Some(_) => self.name_branch_and_review(),
            None => self.request(Effect::Inspect),
        }
        Ok(())
    }

    /// The branch is named first, so that the person sees its real name with the plan.
    pub(super) fn name_branch_and_review(&mut self) {
        let name = plan_text::branch_name(self.workflow.plan_text());
        match name.filter(|_| self.workflow.plan_names_branch()) {
            Some(name) => self.request(Effect::NameBranch(name)),
            None => self.review(Effect::ReviewPlan),
        }
    }

    pub(super) fn branch_named(&mut self, proposed: String, name: Option<String>) {
        match name {
            None => self.announce(Notice::BranchNotNamed(proposed)),
            Some(name) if self.workflow.own_branch() == Some(&name) => {}
            Some(name) => {
                self.tracking().head.branch = Some(name.clone());
                self.workflow.custody.own_branch = Some(name.clone());
                self.workflow.start.branch_name = Some(name.clone());
                self.announce(Notice::BranchNamed(name));
            }
        }
        self.review(Effect::ReviewPlan);
    }

    /// Unless the agent has set the TODOs, they are the plan's headings or the steps of `split`, or
    /// else the task is one.
    fn take_todos_from(&mut self, plan: &str, split: Option<Split<'_>>) -> Result<(), Refusal> {
        let has_todos = self.workflow.todos.iter().any(|todo| !todo.locked);
        let (mut titles, mut ticked) = (plan_text::todo_titles(plan), Vec::new());
        if let Some(Split::Steps(steps)) = &split {
            for step in steps {
                if step.is_done { &mut ticked } else { &mut titles }.push(step.title.clone());
            }
        }
        if has_todos && (titles.is_empty() || !self.workflow.has_todos_from_plan) {
            return Ok(());
        }
        match split {
            Some(Split::Unclear) => return Err(Refusal::NotSplit),
            Some(Split::Steps(_)) if titles.is_empty() => return Err(Refusal::AllTicked),
            _ if titles.is_empty() => titles.push(self.workflow.closing_title()),
            _ => {}
        }
        if split.is_some() {
            self.announce(Notice::PlanSplit { todos: titles.clone(), ticked });
        }
        self.replace_unfinished_todos(titles).map_err(Refusal::BadTitles)?;
        self.workflow.has_todos_from_plan = true;
        Ok(())
    }

    /// Returns whether any of `titles` is left to do.
    fn replace_unfinished_todos(&mut self, mut titles: Vec<String>) -> Result<bool, BadTitles> {
        if titles.len() > MAX_TODOS {
            return Err(BadTitles::TooMany);
        }
        for (number, title) in (1..).zip(&titles) {
            match title.trim().chars().count() {
                0 => return Err(BadTitles::Empty(number)),
                1..=MAX_TITLE_CHARS => {}
                _ => return Err(BadTitles::TooLong(number)),
            }
        }
        let todos = &mut self.workflow.todos;
        todos.retain(|todo| todo.is_done() || todo.locked);
        // After a replan, models tend to list the finished ones again.
        for kept in todos.iter() {
            if let Some(at) = titles.iter().position(|title| title.trim() == kept.title) {
                titles.remove(at);
            }
        }
        todos.extend(titles.iter().map(|title| Todo::new(title.trim().to_owned())));
        Ok(!titles.is_empty())
    }

    /// The message that opened a tentative workflow may have been just "thanks". If more was said,
    /// the plan's first line names the task better.
    fn name_task(&mut self, plan: &str) {
        let workflow = &mut self.workflow;
        if !workflow.amendments.is_empty() {
            let name = plan_text::first_line(plan).trim_start_matches(['#', ' ']);
            let said = workflow.words_for_review().join("\n\n");
            workflow.amendments.clear();
            let first = &workflow.start.description;
            workflow.start.description = format!("{name}\n\nThe person said:\n\n{first}\n\n{said}");
        }
    }

    pub(super) fn plan_reviewed(&mut self, review: PlanReview) -> Result<(), Refusal> {
        self.workflow.commands.uncovered = review.uncovered;
        self.workflow.commands.unavailable = review.unavailable;
        match review.report {
            Some(report) => match self.take_report(report, Effect::ReviewPlan) {
                (Verdict::Pass, reviewers) => self.plan_cleared(Clearance::Reviewers(reviewers)),
                (Verdict::Fail, _) => self.count_failed_round(),
                (Verdict::Unavailable, _) => {}
            },
            None if self.workflow.start.quick => self.plan_cleared(Clearance::Quick),
            None => return Err(Refusal::Stale),
        }
        Ok(())
    }

    pub(super) fn plan_cleared(&mut self, by: Clearance) {
        let drops_todos = !self.workflow.todos_being_dropped().is_empty();
        let workflow = &self.workflow;
        // One quick change is asked about once, and its result says more than its plan.
        let asks_later = workflow.start.quick
            && workflow.on_last_todo()
            && workflow.push_target().is_ok()
            && workflow.proposal() == Proposal::default();
        let asks = workflow.pinned.settings.plan_approval == PlanApproval::Ask && !asks_later;
        let plan = self.workflow.plan.as_mut().expect("only a plan that was handed in is cleared");
        plan.cleared = Some(by.clone());
        let needs_person = match plan.caller {
            Caller::Person => false,
            Caller::Attended => asks || drops_todos,
            Caller::Unattended => drops_todos,
        };
        if needs_person { self.hold(Question::ApprovePlan(by), None) } else { self.accept_plan() }
    }

    pub(super) fn revise_plan(&mut self) {
        // The person has read these, and their note may refer to them.
        let round = self.workflow.round().saturating_sub(1);
        let remarks = self.workflow.findings_here().filter(|finding| finding.round == round);
        self.tell(Notice::PlanSentBack { remarks: remarks.map(|it| it.id.clone()).collect() });
    }

    pub(super) fn accept_plan(&mut self) {
        let proposal = self.workflow.proposal();
        let CommandList { not_dropped, unknown, .. } = self.workflow.command_list();
        self.workflow.commands.last_only.extend(proposal.last_only.clone());
        self.settle_proposal(self.workflow.commands_with_proposal());
        let workflow = &mut self.workflow;
        let dropped: Vec<_> = workflow.todos_being_dropped().into_iter().cloned().collect();
        workflow.dropped_todos.extend(dropped);
        workflow.dropped_todos.retain(|title| workflow.todos.iter().all(|it| it.title != *title));
        workflow.plan.as_mut().expect("only a cleared plan is accepted").accepted = true;
        workflow.approved_todos = workflow.todos.iter().map(|todo| todo.title.clone()).collect();
        workflow.spent.plan_accepted();
        if let Some(last) = &mut workflow.last_review {
            // No reviewer has seen the work beside this plan.
            last.all_answered = false;
        }
        let todos = workflow.todos.iter().filter(|todo| !todo.is_done()).count();
        let commands = CommandList { not_dropped, unknown, ..self.workflow.command_list() };
        if self.workflow.start.rebase.is_none() {
            self.announce(Notice::PlanAccepted { todos, commands });
        }
        if todos == 0 {
            // The agent went back to planning after the last commit, and found nothing to add.
            self.workflow.stage = Stage::Compound;
            return self.complete();
        }
        self.rework();
        if proposal != Proposal::default() && self.workflow.has_person_for_plan() {
            return self.request(Effect::RememberCommands(proposal));
        }
        self.save_plan();
    }

    pub(super) fn commands_remembered(&mut self) {
        self.announce(Notice::CommandsRemembered);
        self.save_plan();
    }

    fn save_plan(&mut self) {
        if !self.workflow.start.quick {
            self.request(Effect::SavePlan);
        }
    }

    pub(super) fn plan_saved(&mut self, saved: Saved) {
        if let (Some(plan), Ok(path)) = (&mut self.workflow.plan, &saved) {
            plan.file = Some(path.clone());
        }
        self.announce(Notice::PlanSaved(saved));
    }

    pub(super) fn replan(&mut self) {
        self.announce(Notice::Replanning);
        self.reopen(Stage::Plan, TodoStatus::Pending);
        if let Some(plan) = &mut self.workflow.plan {
            plan.accepted = false;
            plan.cleared = None;
        }
    }
}
