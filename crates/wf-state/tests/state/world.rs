//! A stand-in for git, tests and reviewers, with its own record of what was passed.

use std::collections::BTreeSet;

use jiff::Timestamp;
use wf_base::git::{Head, Remote, Sensitive};
use wf_base::{CommitId, RepoPath, TreeId};
use wf_state::*;

pub struct World {
    pub workflow: Workflow,
    /// Counts edits; the work tree's id is made from it.
    pub edits: u32,
    /// TODO numbers and trees that reviewers passed or the person waived.
    cleared: BTreeSet<(usize, TreeId)>,
    plan_cleared: bool,
    pub said: Vec<String>,
}

/// The die that makes every effect go well.
pub const WELL: u8 = 0;
/// The die that makes a review fail, or git refuse.
pub const BADLY: u8 = 1;

impl World {
    pub fn new(start: Start, change: impl FnOnce(&mut Settings)) -> Self {
        let check = Check { command: "make test".into(), detected: true };
        let mut pinned = Pinned { preflight: vec![check], ..Pinned::default() };
        change(&mut pinned.settings);
        let start = Start { description: "Task".into(), ..start };
        let workflow = Workflow::new("wf-1".into(), start, pinned, Timestamp::UNIX_EPOCH).unwrap();
        let (cleared, said) = Default::default();
        let mut world = Self { workflow, edits: 0, cleared, plan_cleared: false, said };
        world.apply(Event::Begin).unwrap();
        world
    }

    pub fn apply(&mut self, event: Event) -> Result<(), Refusal> {
        let before = self.workflow.clone();
        let step = step(&before, event.clone(), Timestamp::UNIX_EPOCH)?;
        self.workflow = step.workflow;
        self.said.extend(step.notices);
        self.note_clearance(&before, &event);
        self.check_invariants();
        Ok(())
    }

    fn note_clearance(&mut self, before: &Workflow, event: &Event) {
        let passed = |report: &Report| report.verdict == Verdict::Pass;
        let work = before.current().zip(before.attempt.as_ref());
        let work = work.map(|((number, _), attempt)| (number, attempt.tree.clone()));
        match event {
            Event::Transition(t) if matches!(t.action, Action::ApprovePlan | Action::Replan) => {
                self.plan_cleared = before.start.quick && t.action == Action::ApprovePlan;
            }
            Event::Finished(_, Outcome::PlanChecked { report: Some(report), .. }) => {
                self.plan_cleared = passed(report);
            }
            Event::Decide(Choice::Replan | Choice::Revise, _) => self.plan_cleared = false,
            Event::Decide(Choice::Waive, _) if before.stage == Stage::Plan => {
                self.plan_cleared = true
            }
            Event::Decide(Choice::Waive, _) => self.cleared.extend(work),
            Event::Finished(_, Outcome::Reviewed(report)) if passed(report) => {
                self.cleared.extend(work)
            }
            _ => {}
        }
    }

    fn check_invariants(&self) {
        let workflow = &self.workflow;
        if !matches!(workflow.stage, Stage::Plan | Stage::VerifyPlan) {
            assert!(self.plan_cleared, "{} without a cleared plan", workflow.stage);
            assert!(workflow.plan.as_ref().unwrap().accepted);
        }
        for (number, todo) in (1..).zip(&workflow.todos) {
            let committing = matches!(self.effect(), Some(Effect::Commit(_)))
                && workflow.current().is_some_and(|(current, _)| current == number);
            if committing || (todo.is_done() && !todo.locked) {
                let tree = todo.pass.clone().expect("committed without a pass").tree;
                assert!(self.cleared.contains(&(number, tree)), "the pass is for something else");
            }
        }
        if workflow.stage == Stage::Done {
            assert!(workflow.todos.iter().all(Todo::is_done));
        }
        if let Some(hold) = &workflow.hold {
            assert_eq!(hold.choices.last(), Some(&Choice::Cancel));
            assert!(workflow.pending.is_none());
        }
        let verifying = workflow.stage != workflow.stage.at_rest();
        assert!(!verifying || workflow.pending.is_some());
    }

    pub fn effect(&self) -> Option<&Effect> {
        self.workflow.pending.as_ref().map(|pending| &pending.effect)
    }

    pub fn reason(&self) -> Option<HoldReason> {
        self.workflow.hold.as_ref().map(|hold| hold.reason)
    }

    pub fn ask(&mut self, action: Action, content: &str, caller: Caller) -> Result<(), Refusal> {
        self.apply(Event::Transition(Transition::new(action, content, caller)))
    }

    /// Carries out the pending effect; `die` picks among its possible outcomes.
    pub fn finish(&mut self, die: u8) {
        let Some(Pending { ticket, effect }) = self.workflow.pending.clone() else { return };
        let outcome = self.outcome(effect, die % 6);
        self.apply(Event::Finished(ticket, outcome)).unwrap();
    }

    pub fn settle(&mut self) {
        while self.effect().is_some() {
            self.finish(WELL);
        }
    }

    fn outcome(&self, effect: Effect, die: u8) -> Outcome {
        let tree = TreeId::new(format!("tree-{}", self.edits));
        let head = Head { branch: Some("wf/task".into()), commit: Some(CommitId::new("start")) };
        let dirty = |problem: Option<&str>| Inspection::Usable {
            head: head.clone(),
            dirty: vec![RepoPath::new("mine")],
            problem: problem.map(Into::into),
        };
        let reviewed = self.workflow.current().and_then(|(_, todo)| todo.pass.as_ref());
        match (effect, die) {
            (Effect::Inspect | Effect::Init, 1) => Outcome::Inspected(dirty(None)),
            (Effect::Inspect | Effect::Init, 2) => Outcome::Inspected(Inspection::Missing),
            (Effect::Inspect | Effect::Init, 3) => {
                Outcome::Inspected(Inspection::Busy("merge".into()))
            }
            (Effect::Inspect | Effect::Init, _) => {
                Outcome::Inspected(Inspection::Usable { head, dirty: vec![], problem: None })
            }
            (Effect::Prepare(_), 5) => Outcome::Inspected(dirty(Some("no"))),
            (Effect::Prepare(how), _) => {
                let commits = !matches!(how, Preparation::Observe | Preparation::Private);
                let mode = if commits { Mode::Commits } else { Mode::Private };
                let remote = Some(Remote { name: "origin".into(), url: "../remote".into() });
                let tracking = Tracking { mode, head, remote, base_tree: tree, ..<_>::default() };
                Outcome::Prepared(Box::new(tracking), vec![])
            }
            (Effect::Observe, _) => Outcome::Observed(tree),
            (effect @ (Effect::ReviewPlan | Effect::Baseline), _) => Outcome::PlanChecked {
                report: (effect == Effect::ReviewPlan && !self.workflow.start.quick)
                    .then(|| self.report(die)),
                baseline: self
                    .workflow
                    .missing_baseline()
                    .iter()
                    .map(|c| run(c, die != 3))
                    .collect(),
                drift: vec![],
                tree,
            },
            (Effect::SavePlan | Effect::SaveSolution { .. } | Effect::RecoverSolution(_), _) => {
                Outcome::Saved(Ok("doc.md".into()), Written::new())
            }
            (Effect::Preflight(_) | Effect::Commit(_) | Effect::Push | Effect::Undo, 5) => {
                Outcome::HeadMoved(Head { commit: Some(CommitId::new("elsewhere")), ..head })
            }
            (Effect::Preflight(_) | Effect::Commit(_), 4) => Outcome::Sensitive(vec![Sensitive {
                path: RepoPath::new(".env"),
                blob: None,
                why: "key".into(),
            }]),
            (Effect::Preflight(notes), _) => {
                let preflight =
                    self.workflow.pinned.preflight.iter().map(|c| run(c, die != 3)).collect();
                Outcome::Preflighted(Attempt { tree, files: vec![], notes, preflight }, vec![])
            }
            (Effect::ReviewImpl, _) => Outcome::Reviewed(self.report(die)),
            (Effect::Commit(_), _) if reviewed.unwrap().tree != tree => {
                Outcome::TreeChanged(vec![RepoPath::new("edited")])
            }
            (Effect::Commit(_) | Effect::RecoverCommit, _) if !self.workflow.commits_now() => {
                Outcome::NotCommitted
            }
            (Effect::Commit(_) | Effect::Push, 1) => Outcome::Refused("no".into()),
            (Effect::RecoverCommit, 1) => Outcome::NotCommitted,
            (Effect::Commit(_) | Effect::RecoverCommit, _) => {
                let id = CommitId::new(format!("commit-{}", self.workflow.log.len()));
                Outcome::Committed { id, tree, changed_by_hooks: vec![] }
            }
            (Effect::Push, _) => Outcome::Pushed,
            (Effect::Undo, _) => {
                Outcome::Undone { saved: vec!["refs/wf/u".into()], git: "git".into() }
            }
        }
    }

    fn report(&self, die: u8) -> Report {
        let verdict = match die {
            1 => Verdict::Fail,
            2 => Verdict::Unavailable,
            _ => Verdict::Pass,
        };
        let mut findings = self.workflow.findings.clone();
        let (kind, todo) = self.workflow.subject();
        if verdict == Verdict::Fail {
            findings.push(Finding {
                id: format!("F{}", findings.len() + 1),
                severity: Severity::Critical,
                text: "It breaks.".into(),
                alike: vec![],
                reviewers: vec![],
                kind,
                todo,
                round: self.workflow.round(),
                fate: Fate::Open,
                answer: None,
            });
        }
        let reviewer = ReviewerRun {
            name: "critic".into(),
            verdict,
            problem: None,
            input_tokens: 1,
            output_tokens: 1,
            cost: 0.25,
            millis: 1,
        };
        Report { verdict, findings, reviewers: vec![reviewer], summary: format!("{verdict:?}") }
    }
}

fn run(check: &Check, passes: bool) -> CheckResult {
    CheckResult {
        command: check.command.clone(),
        ran: check.command.clone(),
        outcome: if passes { CheckOutcome::Passed } else { CheckOutcome::Failed },
        output: String::new(),
        millis: 1,
        cached: false,
    }
}
