//! From TODOs to an accepted plan.

use serde_json::Value;
use wf_base::{RepoPath, TreeId, text};

use super::{Refusal, Step};
use crate::headings;
use crate::settings::PlanApproval;
use crate::{
    Caller, CheckOutcome, CheckResult, Choice, Clearance, Effect, Fact, Hold, HoldReason, Plan,
    Report, Stage, Todo, TodoStatus, Verdict, Written,
};

const MAX_TODOS: usize = 100;
const MAX_TITLE_CHARS: usize = 500;

impl Step {
    pub(super) fn set_todos(&mut self, content: &str) -> Result<(), Refusal> {
        if !self.replace_unfinished_todos(parse_titles(content)?) {
            return Err(Refusal::new("setTodos needs at least one TODO that is not finished."));
        }
        self.workflow.has_todos_from_plan = false;
        let todos = &self.workflow.todos;
        let mut list = "TODOs:".to_owned();
        for (number, todo) in (1..).zip(todos.iter()) {
            let done = if todo.is_done() { " (done)" } else { "" };
            list += &format!("\n#{number} {}{done}", text::one_line(&todo.title));
        }
        self.say(list);
        // The plan that was handed in described other TODOs.
        if let Some(plan) = &mut self.workflow.plan {
            plan.cleared = None;
        }
        self.count_todo_edit();
        Ok(())
    }

    pub(super) fn submit_plan(&mut self, content: &str, caller: Caller) -> Result<(), Refusal> {
        if content.is_empty() && !self.workflow.start.quick {
            return Err(Refusal::new("approvePlan needs the whole plan as its content."));
        }
        if self.workflow.start.tentative {
            self.name_task(content);
        }
        self.take_todos_from(content)?;
        let workflow = &mut self.workflow;
        let text =
            if content.is_empty() { &workflow.start.description } else { content }.to_owned();
        // The new plan takes the place of the earlier one's file.
        let file = workflow.plan.take().and_then(|plan| plan.file);
        workflow.plan = Some(Plan {
            text,
            caller,
            cleared: None,
            accepted: false,
            file,
            commands_settled: false,
        });
        workflow.start.tentative = false;
        match workflow.tracking {
            Some(_) => self.review(Effect::ReviewPlan),
            None => self.ask(Effect::Inspect),
        }
        Ok(())
    }

    /// Unless the agent has set the TODOs, they are the plan's headings, or else the task is one.
    fn take_todos_from(&mut self, plan: &str) -> Result<(), Refusal> {
        let has_todos = self.workflow.todos.iter().any(|todo| !todo.locked);
        let mut titles = headings::todo_titles(plan);
        if has_todos && (titles.is_empty() || !self.workflow.has_todos_from_plan) {
            return Ok(());
        }
        if titles.is_empty() {
            titles.push(self.workflow.closing_title());
        }
        let titles = parse_titles(&serde_json::json!(titles).to_string())?;
        self.replace_unfinished_todos(titles);
        self.workflow.has_todos_from_plan = true;
        Ok(())
    }

    /// Returns whether any of `titles` is left to do.
    fn replace_unfinished_todos(&mut self, mut titles: Vec<String>) -> bool {
        let todos = &mut self.workflow.todos;
        todos.retain(|todo| todo.is_done() || todo.locked);
        // After a replan, models tend to list the finished ones again.
        for kept in todos.iter() {
            if let Some(at) = titles.iter().position(|title| *title == kept.title) {
                titles.remove(at);
            }
        }
        let has_work = !titles.is_empty();
        todos.extend(titles.into_iter().map(Todo::new));
        has_work
    }

    /// The message that opened a tentative workflow may have been just "thanks". If more was said,
    /// the plan's first line names the task better.
    fn name_task(&mut self, plan: &str) {
        let workflow = &mut self.workflow;
        if !workflow.amendments.is_empty() {
            let name = plan.lines().next().unwrap_or_default().trim_start_matches(['#', ' ']);
            let said = std::mem::take(&mut workflow.amendments).join("\n\n");
            let first = &workflow.start.description;
            workflow.start.description = format!("{name}\n\nThe person said:\n\n{first}\n\n{said}");
        }
    }

    pub(super) fn observed_while_planning(
        &mut self,
        baseline: &[CheckResult],
        drift: &[RepoPath],
        tree: TreeId,
    ) {
        self.tracking().seen_tree = Some(tree);
        if !drift.is_empty() {
            self.announce(format!(
                "These changed while the stage was read-only: {}. Nothing was reverted; they \
                 will be reviewed and committed with the next TODO.",
                text::list(drift, 20)
            ));
        }
        for result in baseline {
            let passed = result.outcome == CheckOutcome::Passed;
            self.workflow.baseline.insert(result.command.clone(), passed);
            if !passed {
                self.announce(format!("`{}` fails before any work has begun.", result.command));
            }
        }
    }

    pub(super) fn plan_reviewed(
        &mut self,
        report: Option<Report>,
        facts: &[Fact],
    ) -> Result<(), Refusal> {
        match report {
            Some(report) => match self.take_report(report, facts, Effect::ReviewPlan) {
                (Verdict::Pass, reviewers) => self.plan_cleared(Clearance::Reviewers(reviewers)),
                (Verdict::Fail, _) => self.count_failed_round(),
                (Verdict::Unavailable, _) => {}
            },
            None if self.workflow.start.quick => self.plan_cleared(Clearance::Quick),
            None => return Err(Refusal::new("Only a quick workflow's plan goes unreviewed.")),
        }
        Ok(())
    }

    pub(super) fn plan_cleared(&mut self, by: Clearance) {
        let drops_todos = !self.dropped_todos().is_empty();
        let asks = self.workflow.pinned.settings.plan_approval == PlanApproval::Ask;
        let plan = self.workflow.plan.as_mut().expect("only a plan that was handed in is cleared");
        plan.cleared = Some(by);
        let needs_person = match plan.caller {
            Caller::Person => false,
            Caller::Attended => asks || drops_todos,
            Caller::Unattended => drops_todos,
        };
        if !needs_person {
            return self.accept_plan();
        }
        let choices = [Choice::Approve, Choice::Revise];
        self.hold(Hold::new(HoldReason::PlanApproval, self.approval_question(), &choices));
    }

    fn dropped_todos(&self) -> Vec<&String> {
        let is_listed =
            |title: &String| self.workflow.todos.iter().any(|todo| todo.title == *title);
        self.workflow.approved_todos.iter().filter(|title| !is_listed(title)).collect()
    }

    pub(super) fn approval_question(&self) -> String {
        let opening = match self.workflow.plan.as_ref().and_then(|plan| plan.cleared.as_ref()) {
            Some(Clearance::Reviewers(_)) => "The plan passed review. Implement it?",
            Some(Clearance::Waiver(_)) => "You waived the plan's review. Implement it?",
            _ => "No model has reviewed this plan. Implement it?",
        };
        let mut lines = vec![opening.to_owned()];
        let todos = (1..).zip(&self.workflow.todos).filter(|(_, todo)| !todo.is_done());
        let todos = todos.map(|(number, todo)| {
            format!("#{number} {}", text::shorten(&text::one_line(&todo.title), 72))
        });
        lines.push(format!("TODOs: {}.", text::list(todos, 8)));
        let dropped = self.dropped_todos();
        if !dropped.is_empty() {
            lines.push(format!("It drops approved TODOs: {}.", text::list(dropped, MAX_TODOS)));
        }
        lines.push(self.workflow.destination());
        lines.push(self.commands_line());
        lines.join("\n")
    }

    pub(super) fn accept_plan(&mut self) {
        let last_only = self.workflow.proposal().last_only;
        self.workflow.commands.last_only.extend(last_only);
        self.settle_proposal(self.workflow.commands_with_proposal());
        let dropped: Vec<_> = self.dropped_todos().into_iter().cloned().collect();
        let workflow = &mut self.workflow;
        workflow.dropped_todos.extend(dropped);
        workflow.dropped_todos.retain(|title| workflow.todos.iter().all(|it| it.title != *title));
        workflow.plan.as_mut().expect("only a cleared plan is accepted").accepted = true;
        workflow.approved_todos = workflow.todos.iter().map(|todo| todo.title.clone()).collect();
        workflow.spent.plan_accepted();
        if let Some(last) = &mut workflow.last_review {
            // No reviewer has seen the work beside this plan.
            last.all_answered = false;
        }
        let count = text::count(workflow.todos.iter().filter(|t| !t.is_done()).count(), "TODO");
        self.announce(format!("Plan accepted, with {count}. {}", self.commands_line()));
        if self.workflow.current().is_none() {
            // The agent went back to planning after the last commit, and found nothing to add.
            self.workflow.stage = Stage::Compound;
            return self.complete();
        }
        self.rework();
        if !self.workflow.start.quick {
            self.ask(Effect::SavePlan);
        }
    }

    pub(super) fn plan_saved(&mut self, path: Result<String, String>, written: Written) {
        self.tracking().written.extend(written);
        match path {
            Ok(path) => {
                self.announce(format!("Saved the plan as {path}."));
                if let Some(plan) = &mut self.workflow.plan {
                    plan.file = Some(path);
                }
            }
            Err(cause) => self.announce(format!("The plan is kept, but not as a file: {cause}")),
        }
    }

    pub(super) fn replan(&mut self) {
        self.announce("Back to planning. The work so far is kept.");
        self.reopen(Stage::Plan, TodoStatus::Pending);
        if let Some(plan) = &mut self.workflow.plan {
            plan.accepted = false;
            plan.cleared = None;
        }
        self.tracking().seen_tree = None;
    }
}

fn parse_titles(content: &str) -> Result<Vec<String>, Refusal> {
    let refuse = |cause: String| {
        let example = r#"["Write the encoder", "Add the route"]"#;
        Refusal(format!("setTodos needs a JSON array of titles, such as {example}: {cause}."))
    };
    let items: Vec<Value> = serde_json::from_str(content).map_err(|e| refuse(e.to_string()))?;
    if items.len() > MAX_TODOS {
        return Err(refuse(format!("the limit is {MAX_TODOS} TODOs")));
    }
    let mut titles = Vec::new();
    for (number, item) in (1..).zip(&items) {
        let title = item.get("title").unwrap_or(item).as_str().unwrap_or_default().trim();
        if title.is_empty() {
            return Err(refuse(format!("item {number} is not a title")));
        }
        if title.chars().count() > MAX_TITLE_CHARS {
            return Err(refuse(format!("item {number} is over {MAX_TITLE_CHARS} characters")));
        }
        titles.push(title.to_owned());
    }
    Ok(titles)
}
