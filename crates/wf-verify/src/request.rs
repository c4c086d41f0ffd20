//! What a round of review is about.

use wf_base::{RepoPath, TreeId};
use wf_state::{CheckResult, Fate, Finding, Proof, ReviewKind, ScriptRun};

/// Everything that reviewers are given. [`Request::new`] leaves all but the kind empty.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// Whether the plan or the diff is under review.
    pub kind: ReviewKind,
    /// What the person asked for.
    pub task: &'a str,
    /// The plan; empty if there is none.
    pub plan: &'a str,
    /// What the person has said since, oldest first. It outranks the plan.
    pub amendments: &'a [String],
    /// The title of every TODO.
    pub todos: &'a [String],
    /// Which TODO the diff is for, from 1.
    pub todo: Option<usize>,
    /// The agent's notes for reviewers.
    pub notes: &'a str,
    /// The work as a git diff, new files included.
    pub diff: &'a str,
    /// What changed since the last round that every reviewer answered. With it, fewer reviewers
    /// are asked.
    pub diff_since_last_round: Option<&'a str>,
    /// The paths that the work changes.
    pub changed: &'a [RepoPath],
    /// A line for each edit in the diff to how tests or linters are run.
    pub test_edits: &'a [String],
    /// The results of preflight.
    pub preflight: &'a [CheckResult],
    /// The preflight commands whose failure the person has excused.
    pub excused: &'a [String],
    /// The project's rules that apply.
    pub rules: &'a [String],
    /// The name and text of each custom check.
    pub checks: &'a [(String, String)],
    /// The workflow's whole ledger, with the agent's answers.
    pub findings: &'a [Finding],
    /// This round's number, from 1.
    pub round: u32,
    /// Whether one reviewer is enough.
    pub quick: bool,
    /// What the tests show.
    pub proof: Option<&'a Proof>,
    /// The tests that failed and then passed on one tree.
    pub unsteady: &'a [String],
    /// The name and text of each file of instructions for agents, from before the work.
    pub instructions: &'a [(String, String)],
    /// The project's conventions.
    pub conventions: &'a [String],
    /// The files that were kept or excluded.
    pub left_out: &'a [String],
    /// The messages of the commits under review, oldest first.
    pub commit_messages: &'a [String],
    /// What the earlier TODOs changed, as a git diff.
    pub earlier_diff: &'a str,
    /// What the TODO is about where the plan does not say, such as a merge and what it dropped.
    pub circumstances: &'a str,
    /// The tree that the diff starts from, if the reviewers' git can show it.
    pub base_tree: Option<&'a TreeId>,
    /// The tree that reviewers look at.
    pub tree: Option<&'a TreeId>,
    /// What earlier rounds have told the person, which is not reported again.
    pub known_notes: &'a [String],
    /// For a plan: the commands that will run on each TODO's work, unless it changes them.
    pub commands: &'a [String],
    /// What all of the above passes before a reviewer gets it.
    pub screen: &'a (dyn Fn(&str) -> String + Sync),
    /// Runs a reviewer's script on the work.
    pub reproduce: &'a (dyn Fn(&str) -> ScriptRun + Sync),
}

impl Request<'_> {
    /// A first round with nothing in it, to be filled with struct update syntax.
    pub const fn new(kind: ReviewKind) -> Self {
        Self {
            kind,
            task: "",
            plan: "",
            amendments: &[],
            todos: &[],
            todo: None,
            notes: "",
            diff: "",
            diff_since_last_round: None,
            changed: &[],
            test_edits: &[],
            preflight: &[],
            excused: &[],
            rules: &[],
            checks: &[],
            findings: &[],
            screen: &str::to_owned,
            reproduce: &|_| ScriptRun::refused("There is no work to run it on."),
            round: 1,
            quick: false,
            proof: None,
            unsteady: &[],
            instructions: &[],
            conventions: &[],
            left_out: &[],
            commit_messages: &[],
            earlier_diff: "",
            circumstances: "",
            base_tree: None,
            tree: None,
            known_notes: &[],
            commands: &[],
        }
    }

    /// Whether this round has to settle `finding`. Its TODO is not compared, since a new plan may
    /// have renumbered the TODOs.
    pub(crate) fn must_settle(&self, finding: &Finding) -> bool {
        finding.kind == self.kind && finding.fate == Fate::Open
    }

    /// The findings that this round has to settle.
    pub(crate) fn open_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| self.must_settle(finding))
    }

    /// The findings about the same plan or TODO as this round.
    pub(crate) fn covered_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| self.covers(finding))
    }

    /// Whether `finding` is about the same plan or TODO as this round.
    pub(crate) fn covers(&self, finding: &Finding) -> bool {
        finding.kind == self.kind && finding.todo == self.subject()
    }

    /// The number of the TODO under review. A plan's review has none.
    pub(crate) fn subject(&self) -> Option<usize> {
        match self.kind {
            ReviewKind::Plan => None,
            ReviewKind::Impl => self.todo,
        }
    }
}
