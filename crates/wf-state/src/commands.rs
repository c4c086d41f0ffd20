//! How one workflow's commands differ from those that are set or detected.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use wf_base::TreeId;

use crate::settings::PlanApproval;
use crate::{Caller, Check, Plan, Proposal, Sample, Waiver, Workflow};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Commands {
    pub added: Vec<Check>,
    pub dropped: BTreeSet<String>,
    /// Added commands that wait for the last TODO.
    pub last_only: BTreeSet<String>,
    /// A tree whose review the person has waived, and that waits for the full set.
    pub waived: Option<(TreeId, Waiver)>,
    /// The commands that followed their folders during this TODO, each with what it was before.
    pub followed: BTreeMap<String, Check>,
    /// The test files that no command is known to run.
    pub uncovered: Sample<String>,
    /// The linters of the project's CI that are not installed.
    pub unavailable: Vec<String>,
    /// What a detected command runs as here, if a virtual environment makes that differ.
    pub spellings: BTreeMap<String, String>,
}

/// A workflow's commands as they will be once its plan is accepted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommandList {
    /// In the order in which they run.
    pub commands: Vec<ListedCommand>,
    /// Those that the plan takes away.
    pub dropped: Vec<String>,
    /// Those that it would take away, which takes the person's approval.
    #[serde(default, rename = "notDropped")]
    pub not_dropped: Vec<String>,
    /// Those that it would take away, and that are not in the list.
    #[serde(default)]
    pub unknown: Vec<String>,
    /// The detected ones that an earlier plan took away.
    #[serde(default)]
    pub forgone: Vec<String>,
    /// The linters of the project's CI that are not installed.
    #[serde(default)]
    pub unavailable: Vec<String>,
    /// The test files that none is known to run.
    pub uncovered: Sample<String>,
}

/// One of a [`CommandList`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ListedCommand {
    /// As someone would have to type it.
    pub command: String,
    /// Whether the plan adds it.
    pub is_proposed: bool,
    /// Whether an earlier plan added it for the clone.
    #[serde(default)]
    pub is_remembered: bool,
    /// Whether it waits for the last TODO.
    pub is_last_only: bool,
    /// Whether it is known to fail without the work.
    pub is_failing: bool,
}

impl Workflow {
    /// `checks`, which are set or detected, with this workflow's own changes to them.
    pub fn adjusted(&self, mut checks: Vec<Check>) -> Vec<Check> {
        if self.pinned.settings.preflight.enabled {
            checks = self.pinned.remembered.applied_to(checks);
        }
        checks.retain(|check| !self.commands.dropped.contains(&check.command));
        for added in &self.commands.added {
            if checks.iter().all(|check| check.command != added.command) {
                checks.push(added.clone());
            }
        }
        // The person may have put them in an order, such as a build before its tests.
        let listed = &self.pinned.preflight;
        let position = |check: &Check| listed.iter().position(|it| it.command == check.command);
        checks.sort_by_key(|check| position(check).unwrap_or(usize::MAX));
        checks
    }

    /// `check` as it was before it followed a folder that the current TODO renames.
    pub fn as_at_start_of_todo<'a>(&'a self, check: &'a Check) -> &'a Check {
        self.commands.followed.get(&check.command).unwrap_or(check)
    }

    /// The commands as the person edits them, one a line, with the plan's proposal.
    pub fn commands_to_edit(&self) -> String {
        let last_only = self.proposal().last_only;
        let mut lines = Vec::new();
        for Check { command, .. } in self.commands_with_proposal() {
            let waits = last_only.contains(&command) || self.keeps_for_last_todo(&command);
            lines.push(format!("{}{}", if waits { "last: " } else { "" }, self.spelled(&command)));
        }
        lines.join("\n")
    }

    /// The commands, what the plan would change about them, and the tests that they miss.
    pub fn command_list(&self) -> CommandList {
        let proposal = self.proposal();
        let listed = |Check { command, .. }| ListedCommand {
            is_proposed: proposal.added.contains(&command),
            is_remembered: self.pinned.remembered.added.contains(&command),
            is_last_only: proposal.last_only.contains(&command)
                || self.keeps_for_last_todo(&command)
                || self.pinned.settings.preflight.final_commands.contains(&command),
            is_failing: self.baseline.get(&command) == Some(&false),
            command: self.spelled(&command).to_owned(),
        };
        let checks = self.commands_with_proposal();
        let is_listed = |command: &String| checks.iter().any(|check| check.command == *command);
        let mut unmet = self
            .plan_to_settle()
            .map(|plan| Proposal::in_plan(&plan.text).dropped)
            .unwrap_or_default();
        unmet.retain(|typed| !proposal.dropped.contains(&self.unspelled(typed.clone())));
        let (not_dropped, unknown) =
            unmet.into_iter().partition(|typed| is_listed(&self.unspelled(typed.clone())));
        CommandList {
            not_dropped,
            unknown,
            forgone: self
                .pinned
                .remembered
                .dropped
                .iter()
                .filter(|it| !is_listed(it))
                .cloned()
                .collect(),
            commands: checks.into_iter().map(listed).collect(),
            dropped: proposal.dropped.iter().map(|it| self.spelled(it).to_owned()).collect(),
            unavailable: self.commands.unavailable.clone(),
            uncovered: self.commands.uncovered.clone(),
        }
    }

    /// The linters of the project's CI that were not installed when the plan was reviewed.
    pub fn unavailable_linters(&self) -> &[String] {
        &self.commands.unavailable
    }

    /// `command` as someone would have to type it.
    pub fn spelled<'a>(&'a self, command: &'a str) -> &'a str {
        self.commands.spellings.get(command).map_or(command, String::as_str)
    }

    /// The listed command that `typed` spells, or else `typed` itself.
    pub(crate) fn unspelled(&self, typed: String) -> String {
        let mut listed = self.pinned.preflight.iter().map(|check| &check.command);
        listed.find(|command| self.spelled(command) == typed).cloned().unwrap_or(typed)
    }

    /// Whether the plan has `command` wait for the last TODO.
    pub fn keeps_for_last_todo(&self, command: &str) -> bool {
        self.commands.last_only.contains(command)
    }

    /// Whether the slow commands are due: when the last TODO is first handed in, so that no
    /// reviewer is paid for work that fails them, and again on the tree that passes review.
    pub fn needs_final_commands(&self) -> bool {
        let has_failed_review =
            self.last_review_here().is_some_and(|last| last.passed_by.is_none());
        self.on_last_todo() && (!has_failed_review || self.commands.waived.is_some())
    }

    /// The commands that there will be once the plan is accepted.
    pub fn commands_with_proposal(&self) -> Vec<Check> {
        let proposal = self.proposal();
        let mut checks = self.pinned.preflight.clone();
        checks.retain(|check| !proposal.dropped.contains(&check.command));
        checks.extend(proposal.added.into_iter().map(|command| Check { command, detected: false }));
        checks
    }

    /// What of the plan's proposal would change something, and is allowed. Only the person can
    /// approve taking a command away, or putting one off.
    pub(crate) fn proposal(&self) -> Proposal {
        let Some(plan) = self.plan_to_settle() else { return Proposal::default() };
        let mut proposal = Proposal::in_plan(&plan.text);
        for commands in [&mut proposal.added, &mut proposal.last_only, &mut proposal.dropped] {
            *commands = commands.drain(..).map(|typed| self.unspelled(typed)).collect();
        }
        let is_listed =
            |command: &String| self.pinned.preflight.iter().any(|check| check.command == *command);
        let has_person = self.has_person_for_plan();
        let mut seen = BTreeSet::new();
        proposal.added.retain(|command| {
            let is_new = !is_listed(command) && seen.insert(command.clone());
            is_new && !command.is_empty() && !self.commands.dropped.contains(command)
        });
        proposal.dropped.retain(|command| has_person && is_listed(command));
        proposal.last_only.retain(|command| has_person || !is_listed(command));
        proposal
    }

    fn plan_to_settle(&self) -> Option<&Plan> {
        let is_enabled = self.pinned.settings.preflight.enabled;
        self.plan.as_ref().filter(|plan| is_enabled && !plan.commands_settled)
    }

    /// Whether the plan is accepted only on the person's word.
    pub(crate) fn has_person_for_plan(&self) -> bool {
        match self.plan.as_ref().map(|plan| plan.caller) {
            Some(Caller::Person) => true,
            Some(Caller::Attended) => self.pinned.settings.plan_approval == PlanApproval::Ask,
            Some(Caller::Unattended) | None => false,
        }
    }

    /// Makes `checks` this workflow's commands.
    pub(crate) fn set_commands(&mut self, checks: Vec<Check>) {
        self.detected = self.detected_commands();
        let old = std::mem::replace(&mut self.pinned.preflight, checks.clone());
        let commands = &mut self.commands;
        let is_kept = |command: &String| checks.iter().any(|check| check.command == *command);
        commands.added.retain(|check| is_kept(&check.command));
        commands.added.extend(checks.iter().filter(|check| !old.contains(check)).cloned());
        commands.dropped.extend(old.into_iter().map(|check| check.command));
        commands.dropped.retain(|command| !is_kept(command));
    }

    /// Every command that has been detected during this workflow.
    pub fn detected_commands(&self) -> Vec<Check> {
        let mut all = self.detected.clone();
        for check in self.pinned.preflight.iter().filter(|check| check.detected) {
            if !all.contains(check) {
                all.push(check.clone());
            }
        }
        all
    }

    /// Whether preflight should cover every package, and not only those that changed.
    pub fn needs_full_preflight(&self) -> bool {
        self.needs_final_commands() && (!self.start.quick || self.rebasing().is_some())
    }
}
