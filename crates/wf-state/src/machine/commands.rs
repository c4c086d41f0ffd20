//! Choosing the commands of one workflow, and showing them.

use wf_base::text;

use super::Step;
use crate::{Check, HoldReason};

impl Step {
    /// The person's list outranks whatever the plan proposes.
    pub(super) fn choose_commands(&mut self, commands: Vec<String>) {
        let known = self.workflow.pinned.preflight.clone();
        let mut checks: Vec<Check> = Vec::new();
        self.workflow.commands.last_only.clear();
        for typed in commands {
            let for_last_todo = typed.strip_prefix("last:").map(str::trim);
            let command = self.workflow.unspelled(for_last_todo.unwrap_or(&typed).to_owned());
            if for_last_todo.is_some() {
                self.workflow.commands.last_only.insert(command.clone());
            }
            let detected = known.iter().any(|check| check.detected && check.command == command);
            if checks.iter().all(|check| check.command != command) {
                checks.push(Check { command, detected });
            }
        }
        self.settle_proposal(checks);
        let line = self.commands_line();
        self.announce_apart(
            format!("You changed this workflow's commands. {line}"),
            format!("The person changed the commands. {line}"),
        );
        self.ask_approval_anew();
    }

    /// Takes `checks` as the answer to the plan's proposal.
    pub(super) fn settle_proposal(&mut self, checks: Vec<Check>) {
        let workflow = &mut self.workflow;
        if checks != workflow.pinned.preflight {
            workflow.set_commands(checks);
        }
        if let Some(plan) = &mut workflow.plan {
            plan.commands_settled = true;
        }
    }

    pub(super) fn follow_folder(&mut self, from: &str, to: &Check) {
        let workflow = &mut self.workflow;
        let mut checks = workflow.pinned.preflight.clone();
        checks.retain(|check| check.command != to.command);
        let before = match checks.iter_mut().find(|check| check.command == from) {
            Some(check) => std::mem::replace(check, to.clone()),
            None => {
                checks.push(to.clone());
                Check { command: from.to_owned(), ..to.clone() }
            }
        };
        workflow.set_commands(checks);
        let commands = &mut workflow.commands;
        let original = commands.followed.remove(from).unwrap_or(before);
        commands.followed.insert(to.command.clone(), original);
        commands.dropped.insert(from.to_owned());
        for set in [&mut workflow.excused, &mut workflow.required, &mut commands.last_only] {
            if set.remove(from) {
                set.insert(to.command.clone());
            }
        }
        // The new folder is not in the base, so the command cannot be tried there.
        let passed_before = workflow.baseline.remove(from).unwrap_or(true);
        workflow.baseline.insert(to.command.clone(), passed_before);
        self.announce(format!("`{from}` follows its folder, and is now `{}`.", to.command));
    }

    /// The question shows the commands and settings, so a change to them is a new question.
    pub(super) fn ask_approval_anew(&mut self) {
        let question = self.approval_question();
        if let Some(hold) = &mut self.workflow.hold
            && hold.reason == HoldReason::PlanApproval
            && !hold.is_about_result()
        {
            hold.question = question;
        }
    }

    /// The commands, what the plan would change about them, and the tests that they miss.
    pub(super) fn commands_line(&self) -> String {
        let workflow = &self.workflow;
        let proposal = workflow.proposal();
        let mut commands = Vec::new();
        for Check { command, .. } in workflow.commands_with_proposal() {
            let mut remarks = Vec::new();
            if proposal.added.contains(&command) {
                remarks.push("added by the plan");
            }
            if proposal.last_only.contains(&command)
                || workflow.keeps_for_last_todo(&command)
                || workflow.pinned.settings.preflight.final_commands.contains(&command)
            {
                remarks.push("last TODO only");
            }
            if workflow.baseline.get(&command) == Some(&false) {
                remarks.push("failing now");
            }
            let command = workflow.spelled(&command);
            if remarks.is_empty() {
                commands.push(format!("`{command}`"));
            } else {
                commands.push(format!("`{command}` ({})", remarks.join(", ")));
            }
        }
        let mut line = if commands.is_empty() {
            "Checks: no commands, so wf runs no tests.".to_owned()
        } else {
            format!("Checks: {}.", text::list(commands, usize::MAX))
        };
        if !proposal.dropped.is_empty() {
            let dropped = proposal.dropped.iter().map(|it| format!("`{}`", workflow.spelled(it)));
            line += &format!(" The plan drops {}.", text::list(dropped, usize::MAX));
        }
        if let Some(files) = &workflow.commands.uncovered {
            line += &format!("\nWarning: no command is known to run {files}.");
        }
        line
    }
}
