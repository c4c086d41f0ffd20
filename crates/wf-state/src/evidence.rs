//! The only way to a commit or a push.
//!
//! Only the state machine writes a [`Record`], and only from what it has itself asked for. Other
//! crates can get an [`Evidence`] or a [`Shipment`] from a workflow, and cannot make one.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use wf_base::{CommitId, RepoPath, TreeId, text};

use crate::{CheckOutcome, Clearance, Fate, Finding, Todo, Workflow};

/// What is known about the tree that a TODO may commit. It is stored with the TODO.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Record {
    pub tree: TreeId,
    /// The commands that ran on that tree.
    pub checks: Vec<Checked>,
    /// A digest of what reviewers were given, taken when they were asked. None if the person
    /// waived the review.
    pub inputs: Option<String>,
    pub cleared_by: Clearance,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Checked {
    pub command: String,
    pub outcome: CheckOutcome,
}

/// Leave to commit one tree: the checks ran on it, and reviewers or the person cleared it.
#[derive(Debug)]
pub struct Evidence<'a> {
    workflow: &'a Workflow,
    record: Record,
}

/// Leave to push one commit to the workflow's own branch.
#[derive(Debug)]
pub struct Shipment<'a> {
    remote: &'a str,
    branch: &'a str,
    commit: &'a CommitId,
}

impl Workflow {
    /// The trailer that names the workflow.
    pub const WORKFLOW_TRAILER: &str = "Wf-Workflow";
    /// The trailer that has a TODO's number and title.
    pub const TODO_TRAILER: &str = "Wf-Todo";
    /// The trailer by which an interrupted commit is recognised.
    pub const TREE_TRAILER: &str = "Wf-Reviewed-Tree";

    /// The trailer that names the reviewers who passed a TODO.
    pub const REVIEWERS_TRAILER: &str = "Wf-Reviewed-By";
    /// The trailer that stands in its place when the person waived the review.
    pub const WAIVER_TRAILER: &str = "Wf-Review-Waived";
    /// The trailer that names a finding which the person waived.
    pub const FINDING_TRAILER: &str = "Wf-Finding-Waived";

    /// What allows the current TODO to be committed, if anything does.
    pub fn evidence(&self) -> Option<Evidence<'_>> {
        let (_, todo) = self.current()?;
        let record = todo.evidence.clone().or_else(|| self.record_from_format_1(todo))?;
        let has_run =
            |command: &str| self.has_had(command, record.checks.iter().map(|ran| &ran.command));
        let is_waived = matches!(record.cleared_by, Clearance::Waiver(_));
        // The person may have added a command since.
        let is_complete = self.pinned.preflight.iter().all(|check| has_run(&check.command));
        if is_complete || is_waived { Some(Evidence { workflow: self, record }) } else { None }
    }

    /// The first release stored a pass, and kept the checks with the attempt.
    fn record_from_format_1(&self, todo: &Todo) -> Option<Record> {
        let pass = todo.pass.as_ref()?;
        let attempt = self.attempt.as_ref().filter(|attempt| attempt.tree == pass.tree)?;
        let inputs = self.last_review_here().map(|last| last.arguments.clone());
        Some(attempt.record(pass.by.clone(), inputs))
    }

    /// Whether `commit` has evidence, or was accepted by name.
    pub fn vouches_for(&self, commit: &CommitId) -> bool {
        self.custody.accepted.contains(commit)
            || self.todos.iter().any(|todo| todo.commit.as_ref() == Some(commit))
    }

    /// What to push. `unpublished` are the commits since the base that the push would send.
    /// There is nothing to push unless wf [vouches for](Self::vouches_for) each of them.
    pub fn shipment(&self, unpublished: &[&CommitId]) -> Option<Shipment<'_>> {
        if !unpublished.iter().all(|commit| self.vouches_for(commit)) {
            return None;
        }
        let tracking = self.tracking.as_ref()?;
        Some(Shipment {
            remote: &tracking.remote.as_ref()?.name,
            branch: self.branch_to_push()?,
            commit: tracking.head.commit.as_ref()?,
        })
    }

    /// The trailers of the next commit.
    pub fn trailers(&self) -> Vec<(&'static str, String)> {
        let mut trailers = vec![(Self::WORKFLOW_TRAILER, self.id.clone())];
        let waiver = |reason| format!("by the person ({reason})");
        let plan_clearance = self.plan.as_ref().and_then(|plan| plan.cleared.as_ref());
        if let Some(Clearance::Waiver(reason)) = plan_clearance {
            trailers.push(("Wf-Plan-Waived", waiver(reason)));
        }
        for (number, todo) in self.uncommitted_todos() {
            let title = text::one_line(&todo.title);
            trailers.push((Self::TODO_TRAILER, format!("{number} {title}")));
            let Some(pass) = &todo.pass else { continue };
            trailers.push((Self::TREE_TRAILER, pass.tree.to_string()));
            match &pass.by {
                Clearance::Reviewers(names) => {
                    trailers.push((Self::REVIEWERS_TRAILER, names.join(", ")));
                    let is_waived_here =
                        |it: &&Finding| it.todo == Some(number) && it.fate == Fate::Waived;
                    for finding in self.findings.iter().filter(is_waived_here) {
                        let words = text::shorten(&text::one_line(&finding.text), 120);
                        trailers.push((Self::FINDING_TRAILER, format!("{} {words}", finding.id)));
                    }
                }
                Clearance::Waiver(reason) => trailers.push((Self::WAIVER_TRAILER, waiver(reason))),
                Clearance::Quick => {}
            }
        }
        for command in self.excuses_in_next_commit() {
            trailers.push(("Wf-Excused", text::one_line(command)));
        }
        trailers
    }

    /// The excused commands that fail on the tree to be committed.
    fn excuses_in_next_commit(&self) -> Vec<&String> {
        let Some(evidence) = self.evidence() else { return self.excused.iter().collect() };
        let fails = |command: &&String| {
            let mut runs = evidence.record.checks.iter().filter(|ran| ran.command == **command);
            runs.any(|ran| ran.outcome != CheckOutcome::Passed)
        };
        self.excused.iter().filter(fails).collect()
    }
}

impl Evidence<'_> {
    /// The tree that was tested and reviewed. A commit may add only wf's own files to it.
    pub fn tree(&self) -> &TreeId {
        &self.record.tree
    }

    /// What the commit says about itself.
    pub fn trailers(&self) -> Vec<(&'static str, String)> {
        self.workflow.trailers()
    }

    /// The files that the person has allowed git's hooks to change on the way.
    pub fn left_to_hooks(&self) -> &BTreeSet<RepoPath> {
        &self.workflow.custody.left_to_hooks
    }
}

impl Shipment<'_> {
    /// The remote's name.
    pub fn remote(&self) -> &str {
        self.remote
    }

    /// The workflow's own branch.
    pub fn branch(&self) -> &str {
        self.branch
    }

    /// The commit that the remote's branch is to be at.
    pub fn commit(&self) -> &CommitId {
        self.commit
    }
}
