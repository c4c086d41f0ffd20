//! How one workflow's commands differ from those that are set or detected.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use wf_base::TreeId;

use crate::settings::PlanApproval;
use crate::{Caller, Check, HoldReason, Workflow};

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
    /// A tree whose review the person has waived, and that waits for the full set.
    pub waived: Option<(TreeId, HoldReason)>,
    /// The commands that followed their folders during this TODO, each with what it was before.
    pub followed: BTreeMap<String, Check>,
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
        commands.added.retain(|check| is_kept(&check.command));
        commands.added.extend(checks.iter().filter(|check| !old.contains(check)).cloned());
        commands.dropped.extend(old.into_iter().map(|check| check.command));
        commands.dropped.retain(|command| !is_kept(command));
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
