//! A stand-in for git, tests and reviewers, with its own record of what was passed.

use std::collections::BTreeSet;

use jiff::Timestamp;
use wf_base::git::{Head, Remote};
use wf_base::{CommitId, RepoPath, TreeId};
use wf_state::*;

pub struct World {
    pub workflow: Workflow,
    /// Counts edits; the work tree's id is made from it.
    pub edits: u32,
    /// TODO numbers and trees that reviewers passed or the person waived.
    cleared: BTreeSet<(usize, TreeId)>,
    plan_cleared: bool,
    pub said: Vec<Notice>,
}

/// The die that makes every effect go well.
pub const WELL: u8 = 0;
/// The die that makes a review fail, or git refuse.
pub const BADLY: u8 = 1;
/// The die that makes the checks fail, as they did before the work.
pub const STILL_RED: u8 = 2;
/// The die that makes the checks fail because of the work.
pub const RED: u8 = 3;

impl World {
    pub fn new(start: Start, change: impl FnOnce(&mut Settings)) -> Self {
        Self::with_plan(start, change, None).unwrap()
    }

    pub fn with_plan(
        start: Start,
        change: impl FnOnce(&mut Settings),
        plan: Option<&str>,
    ) -> Result<Self, Refusal> {
        let check = Check { command: "make test".into(), detected: true };
        let mut pinned = Pinned { preflight: vec![check], ..Pinned::default() };
        change(&mut pinned.settings);
        let start = Start { description: "Task".into(), ..start };
        let workflow = Workflow::new("wf-1".into(), start, pinned, Timestamp::UNIX_EPOCH).unwrap();
        let (cleared, said) = Default::default();
        let mut world = Self { workflow, edits: 0, cleared, plan_cleared: false, said };
        world.apply(Event::Begin { plan: plan.map(Into::into), main_checkout: None })?;
        Ok(world)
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
            Event::Decide(Answer::Replan | Answer::RevisePlan, _) => self.plan_cleared = false,
            Event::Decide(Answer::Waive, _) if before.stage == Stage::Plan => {
                self.plan_cleared = true
            }
            Event::Decide(Answer::Waive, _) => self.cleared.extend(work),
            Event::Finished(_, outcome) => match &**outcome {
                Outcome::ReviewPlan(PlanReview { report: Some(report), .. }) => {
                    self.plan_cleared = passed(report);
                }
                Outcome::ReviewImpl(report) if passed(report) => self.cleared.extend(work),
                _ => {}
            },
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
            assert_eq!(hold.question.answers().last(), Some(&Answer::Cancel));
            assert!(workflow.pending.is_none());
        }
        let verifying = workflow.stage != workflow.stage.at_rest();
        assert!(!verifying || workflow.pending.is_some());
    }

    pub fn effect(&self) -> Option<&Effect> {
        self.workflow.pending.as_ref().map(|pending| &pending.effect)
    }

    pub fn question(&self) -> Option<&Question> {
        self.workflow.hold.as_ref().map(|hold| &hold.question)
    }

    pub fn ask(&mut self, action: Action, content: &str, caller: Caller) -> Result<(), Refusal> {
        self.apply(Event::Transition(Transition::new(action, content, caller)))
    }

    /// Carries out the pending effect; `die` picks among its possible outcomes.
    pub fn finish(&mut self, die: u8) {
        let Some(Pending { ticket, effect }) = self.workflow.pending.clone() else { return };
        let outcome = Box::new(self.outcome(effect, die % 6));
        self.apply(Event::Finished(ticket, outcome)).unwrap();
    }

    pub fn settle(&mut self) {
        while self.effect().is_some() {
            self.finish(WELL);
        }
    }

    pub fn outcome(&self, effect: Effect, die: u8) -> Outcome {
        let tree = TreeId::new(format!("tree-{}", self.edits));
        let head = Head { branch: Some("wf/task".into()), commit: Some(CommitId::new("start")) };
        let remote = Some(Remote { name: "origin".into(), url: "../remote".into() });
        let files = || vec![RepoPath::new("edited")];
        let usable = |dirty: Vec<RepoPath>, words: Option<&str>| Usable {
            head: head.clone(),
            dirty: dirty.into_iter().collect(),
            earlier_try: FailedTry { words: words.map(Into::into), stashes: vec![] },
            ..Usable::default()
        };
        let to = Head { commit: Some(CommitId::new("elsewhere")), ..head.clone() };
        let moved = Move { from: head.clone(), to, on_own_branch: true, ..Move::default() };
        let secret =
            Sensitive { path: RepoPath::new(".env"), blob: None, why: Concern::InKeptFolder };
        let screened = Screened { files: vec![secret], ..Screened::default() };
        let committed = Committed {
            change: None,
            id: CommitId::new(format!("commit-{}", self.workflow.log.len())),
            tree: tree.clone(),
            changed_by_hooks: vec![],
            outline: Some(vec!["edited".into()]),
            messages: vec![],
            rebased: None,
        };
        let commits = self.workflow.commits_now();
        match effect {
            Effect::Reword(_) => Outcome::Reword(Err("no".into())),
            Effect::Reply => Outcome::Reply(Ok(String::new())),
            Effect::SetUpWorktree(_) => Outcome::SetUpWorktree(vec![]),
            Effect::Inspect | Effect::Init => Outcome::Inspect(match die {
                1 => Ok(usable(files(), None)),
                2 => Err(GitTrouble::Missing),
                3 => Err(GitTrouble::Busy("merge".into())),
                4 => Ok(Usable { is_on_earlier_branch: true, ..usable(vec![], None) }),
                _ => Ok(usable(vec![], None)),
            }),
            Effect::Prepare(_) if die == 5 => {
                Outcome::Prepare(Err(Ok(usable(files(), Some("no")))))
            }
            Effect::Prepare(how) => {
                let commits = !matches!(how, Preparation::Observe | Preparation::Private);
                let mode = if commits { Mode::Commits } else { Mode::Private };
                let tracking = Tracking { mode, head, remote, base_tree: tree, ..<_>::default() };
                Outcome::Prepare(Ok(Prepared { tracking, ..Prepared::default() }))
            }
            Effect::Keep(_) => Outcome::Keep(Default::default(), None),
            Effect::ReviewPlan => Outcome::ReviewPlan(PlanReview {
                report: (!self.workflow.start.quick).then(|| self.report(die)),
                uncovered: Sample::default(),
                unavailable: Vec::new(),
            }),
            Effect::RememberSignOff(_) => Outcome::RememberSignOff,
            Effect::NameBranch(name) => Outcome::NameBranch(Some(name)),
            Effect::RememberCommands(_) => Outcome::RememberCommands,
            Effect::SavePlan => Outcome::SavePlan(Ok("plan.md".into())),
            Effect::Merge(_) if die == 1 => Outcome::Merge(Err("no".into())),
            Effect::Merge(name) => Outcome::Merge(Ok(Some(Merging {
                key: "key".into(),
                name,
                conflicts: vec![],
                automatic_tree: tree.clone(),
                their_tree: tree,
            }))),
            Effect::Preflight(notes) => Outcome::Preflight(match die {
                5 => Preflight::HeadMoved(moved),
                4 => Preflight::Sensitive(screened),
                _ => self.tested(Attempt { tree, files: files(), notes, ..<_>::default() }, die),
            }),
            Effect::ReviewImpl => Outcome::ReviewImpl(self.report(die)),
            Effect::SaveSolution { .. } | Effect::RecoverSolution(_) => {
                Outcome::SaveSolution(Ok("solution.md".into()))
            }
            Effect::Commit(_) => {
                let result = match die {
                    5 => Commit::HeadMoved(moved),
                    4 => Commit::Sensitive(screened),
                    _ if *self.workflow.evidence().unwrap().tree() != tree => {
                        Commit::TreeChanged(files())
                    }
                    _ if !commits => Commit::Nothing,
                    1 => Commit::Refused(GitRefusal::default()),
                    2 => Commit::ChangedByHooks(files()),
                    _ => Commit::Made(committed),
                };
                Outcome::Commit(result, None)
            }
            Effect::RecoverCommit => {
                Outcome::RecoverCommit((commits && die != 1).then_some(committed))
            }
            Effect::FindRemote => Outcome::FindRemote(remote),
            Effect::Push => Outcome::Push(match die {
                5 => Push::HeadMoved(moved),
                1 => Push::Refused(PushRefusal::Git(GitRefusal::default())),
                2 => Push::Refused(PushRefusal::Hook(GitRefusal::default())),
                _ => Push::Pushed,
            }),
            Effect::OpenPullRequest => Outcome::OpenPullRequest(Ok("Opened.".into())),
            Effect::Undo if die == 5 => Outcome::Undo(Undo::HeadMoved(moved)),
            Effect::Undo => Outcome::Undo(Undo::Discarded {
                saved: vec!["refs/wf/u".into()],
                git: "git".into(),
            }),
            Effect::TidyUp(_) => Outcome::TidyUp(Tidied::default()),
        }
    }

    fn tested(&self, mut attempt: Attempt, die: u8) -> Preflight {
        let passes = !matches!(die, STILL_RED | RED);
        let checks = &self.workflow.pinned.preflight;
        attempt.preflight = checks.iter().map(|check| run(check, passes)).collect();
        let commands = || checks.iter().map(|check| check.command.clone());
        let tried_on_base =
            checks.iter().filter(|it| !passes && self.workflow.wants_run_on_base(&it.command));
        Preflight::Tested(Box::new(Tested {
            attempt,
            proof: Proof::new(ProofResult::NoTests, ""),
            commands: CommandChanges::default(),
            passed_in_full: commands().filter(|_| passes).collect(),
            on_base: tried_on_base
                .map(|it| (it.command.clone(), Ok(run(it, die == RED))))
                .collect(),
            retried: vec![],
            lacking: None,
            not_run: None,
            kept_local: None,
        }))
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
                place: Place::default(),
                problem: "It breaks.".into(),
                evidence: None,
                scripts: vec![],
                comments: vec![],
                raised_by: vec![],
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
            usage: Usage::new(1, 1, 0.25),
            millis: 1,
            cost_unknown: false,
        };
        let (notes, summary, for_agent) = Default::default();
        Report { verdict, findings, reviewers: vec![reviewer], notes, summary, for_agent }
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
        tests: wf_state::Tests::Unread,
    }
}
