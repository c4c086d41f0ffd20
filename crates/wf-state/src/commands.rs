//! How one workflow's commands differ from those that are set or detected.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::settings::PlanApproval;
use crate::{Caller, Check, Workflow};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Commands {
    pub added: Vec<Check>,
    pub dropped: BTreeSet<String>,
    /// Added commands that wait for the last TODO.
    pub last_only: BTreeSet<String>,
    /// The commands that were not due when the latest work was handed in.
    pub deferred: BTreeSet<String>,
    /// Whether the latest work was checked with fewer commands or packages than there are.
    pub ran_in_part: bool,
    /// Names the test files that no command is known to run.
    pub uncovered: Option<String>,
    /// What a detected command runs as here, if a virtual environment makes that differ.
    pub spellings: BTreeMap<String, String>,
}

/// The changes to the commands that a plan asks for, in a fenced block marked `checks`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Proposal {
    /// Commands to add.
    pub added: Vec<String>,
    /// Those of them that are marked `last:`, and wait for the last TODO.
    pub last_only: Vec<String>,
    /// Commands that are marked `drop:`.
    pub dropped: Vec<String>,
}

impl Proposal {
    /// What `plan` proposes.
    pub fn in_plan(plan: &str) -> Self {
        let mut proposal = Self::default();
        let mut is_in_block = false;
        for line in plan.lines().map(str::trim) {
            if line.starts_with("```") {
                is_in_block = line.trim_start_matches('`').trim() == "checks";
            } else if !is_in_block || line.is_empty() || line.starts_with('#') {
                continue;
            } else if let Some(command) = line.strip_prefix("drop:") {
                proposal.dropped.push(command.trim().to_owned());
            } else if let Some(command) = line.strip_prefix("last:") {
                proposal.added.push(command.trim().to_owned());
                proposal.last_only.push(command.trim().to_owned());
            } else {
                proposal.added.push(line.to_owned());
            }
        }
        proposal
    }
}

impl Workflow {
    /// `checks`, which are set or detected, with this workflow's own changes to them.
    pub fn adjusted(&self, mut checks: Vec<Check>) -> Vec<Check> {
        checks.retain(|check| !self.commands.dropped.contains(&check.command));
        for added in &self.commands.added {
            if checks.iter().all(|check| check.command != added.command) {
                checks.push(added.clone());
            }
        }
        checks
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
        self.on_last_todo() && self.last_review_here().is_none_or(|last| last.passed_by.is_some())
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
        let settings = &self.pinned.settings;
        let plan = match &self.plan {
            Some(plan) if settings.preflight.enabled && !plan.commands_settled => plan,
            _ => return Proposal::default(),
        };
        let mut proposal = Proposal::in_plan(&plan.text);
        for commands in [&mut proposal.added, &mut proposal.last_only, &mut proposal.dropped] {
            *commands = commands.drain(..).map(|typed| self.unspelled(typed)).collect();
        }
        let is_listed =
            |command: &String| self.pinned.preflight.iter().any(|check| check.command == *command);
        let has_person = match plan.caller {
            Caller::Person => true,
            Caller::Attended => settings.plan_approval == PlanApproval::Ask,
            Caller::Unattended => false,
        };
        let mut seen = BTreeSet::new();
        proposal.added.retain(|command| {
            let is_new = !is_listed(command) && seen.insert(command.clone());
            is_new && !command.is_empty() && !self.commands.dropped.contains(command)
        });
        proposal.dropped.retain(|command| has_person && is_listed(command));
        proposal.last_only.retain(|command| has_person || !is_listed(command));
        proposal
    }

    /// Makes `checks` this workflow's commands.
    pub(crate) fn set_commands(&mut self, checks: Vec<Check>) {
        self.detected = self.detected_commands();
        let old = std::mem::replace(&mut self.pinned.preflight, checks.clone());
        let commands = &mut self.commands;
        let is_kept = |command: &String| checks.iter().any(|check| check.command == *command);
        commands.dropped.extend(old.into_iter().map(|check| check.command));
        commands.dropped.retain(|command| !is_kept(command));
        commands.added = checks;
    }

    /// Whether `command` has a result among `ran`, or need not have one yet.
    pub(crate) fn has_had<'a>(
        &self,
        command: &str,
        mut ran: impl Iterator<Item = &'a String>,
    ) -> bool {
        self.commands.deferred.contains(command) || ran.any(|ran| ran == command)
    }
}
