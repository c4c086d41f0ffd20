//! Choosing the commands of one workflow.

use super::Step;
use crate::{Check, Notice};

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
        self.announce(Notice::CommandsChosen(self.workflow.command_list()));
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

    pub(super) fn follow_folder(&mut self, from: String, to: Check) {
        let workflow = &mut self.workflow;
        let mut checks = workflow.pinned.preflight.clone();
        checks.retain(|check| check.command != to.command);
        let before = match checks.iter_mut().find(|check| check.command == from) {
            Some(check) => std::mem::replace(check, to.clone()),
            None => {
                checks.push(to.clone());
                Check { command: from.clone(), ..to.clone() }
            }
        };
        workflow.set_commands(checks);
        let commands = &mut workflow.commands;
        let original = commands.followed.remove(&from).unwrap_or(before);
        commands.followed.insert(to.command.clone(), original);
        commands.dropped.insert(from.clone());
        for set in [&mut workflow.excused, &mut workflow.required, &mut commands.last_only] {
            if set.remove(&from) {
                set.insert(to.command.clone());
            }
        }
        if let Some(tests) = workflow.failed_before.remove(&from) {
            workflow.failed_before.insert(to.command.clone(), tests);
        }
        // The new folder is not in the base, so the command cannot be tried there.
        let passed_before = workflow.baseline.remove(&from).unwrap_or(true);
        workflow.baseline.insert(to.command.clone(), passed_before);
        self.announce(Notice::Followed { from, to: to.command });
    }
}
