//! All that the sequences know of wf's API: what a person or an agent can do, and what they see.

use std::collections::BTreeSet;

use wf_base::text::short_id;
use wf_engine::Engine;
use wf_engine::settings::Layer;
use wf_memory::{Category, MemoryAction, MemoryCall};
use wf_state::{Caller, Event, Fate, Life, PushRefusal, Question as Q, Stage, Start};

use super::records::tokens_in;
use crate::shop::{Shop, carrying, decision, transition};

/// Something that wf is asked to do. Actions and choices are spelled as on the command line.
#[derive(Debug)]
pub enum Act {
    Start { quick: bool },
    Transition(&'static str, String),
    Decide(String),
    WaiveFinding(String),
    Keep(&'static str),
    Undo,
    Resume,
}

/// What the workflow waits for.
#[derive(Debug)]
pub enum Standing {
    Paused,
    Asking(Question),
    Planning,
    Implementing,
    Compounding,
    Done,
}

#[derive(Debug)]
pub struct Question {
    pub topic: Topic,
    /// All but `cancel`.
    pub choices: Vec<String>,
    /// The paths and the short commit ids that the person is shown.
    pub named: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Topic {
    Plan,
    Result,
    UncommittedChanges,
    Files,
    OldFailure,
    /// The review got no answer, or some limit is reached.
    Review,
    Head,
    Commit,
    Hooks,
    Push,
}

pub fn standing(shop: &Shop) -> Standing {
    let workflow = shop.workflow();
    let Some(hold) = workflow.open_hold() else {
        return match workflow.stage.at_rest() {
            _ if workflow.life == Life::Paused => Standing::Paused,
            Stage::Plan => Standing::Planning,
            Stage::Implement => Standing::Implementing,
            Stage::Compound => Standing::Compounding,
            _ => Standing::Done,
        };
    };
    let (topic, named): (_, Vec<String>) = match &hold.question {
        Q::ApproveResult { .. } => (Topic::Result, names(workflow.unnamed_files().first)),
        Q::ApprovePlan(_) => (Topic::Plan, vec![]),
        Q::DirtyTree { files, .. } => (Topic::UncommittedChanges, names(&files.first)),
        Q::SensitiveFiles(it) => (Topic::Files, names(it.files.iter().map(|file| &file.path))),
        Q::FailedBefore(_) | Q::FolderRemoved(_) | Q::ChecksNotRun { .. } => {
            (Topic::OldFailure, vec![])
        }
        Q::Stuck { .. } | Q::AllSpent(_) | Q::ReviewUnavailable => (Topic::Review, vec![]),
        Q::HeadMoved(it) => (Topic::Head, names(it.commits.iter().map(|it| short_id(&it.id)))),
        Q::HooksChange(files) => (Topic::Commit, names(files)),
        Q::CommitRefused(_) | Q::MergeFailed(_) => (Topic::Commit, vec![]),
        Q::HooksAltered(_) => (Topic::Hooks, vec![]),
        Q::PushFailed(PushRefusal::Sensitive(commits)) => {
            (Topic::Push, names(commits.iter().map(|it| short_id(&it.id))))
        }
        Q::PushFailed(_) => (Topic::Push, vec![]),
        other => panic!("nothing here should lead to this question: {other:?}"),
    };
    let hold = &wf_session::report::status::json(Some(&workflow))["hold"];
    // The person agrees only to what the question shows.
    let named = named.into_iter().filter(|it| hold["question"].as_str().unwrap().contains(it));
    let choices = hold["choices"].as_array().unwrap().iter().filter(|it| *it != "cancel");
    let choices = choices.map(|it| it.as_str().unwrap().to_owned());
    Standing::Asking(Question { topic, choices: choices.collect(), named: named.collect() })
}

fn names(items: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    items.into_iter().map(|item| item.to_string()).collect()
}

/// The id and the words of each finding that blocks.
pub fn open_findings(shop: &Shop) -> Vec<(String, String)> {
    shop.workflow().open_findings().map(|it| (it.id.clone(), wf_verify::finding_text(it))).collect()
}

/// What `wf log` says about one TODO.
#[derive(Debug)]
pub struct Claim {
    pub tree: git2::Oid,
    pub reviewers: Vec<String>,
    pub is_waived: bool,
    pub waived_tokens: BTreeSet<String>,
    pub has_failing_check: bool,
}

/// Whether the log has the plan's review as waived, and its claims for the TODOs in `commit`.
/// A commit that wf has not recorded yet has to be that of the TODOs that wait for one.
pub fn claims(shop: &Shop, commit: &str) -> (bool, Vec<Claim>) {
    let workflow = shop.workflow();
    let log = wf_session::report::story::json(&workflow);
    let todos = log["todos"].as_array().unwrap();
    let mut numbers =
        Vec::from_iter((1..=todos.len()).filter(|it| todos[it - 1]["commit"] == commit));
    if numbers.is_empty() {
        numbers.extend(workflow.uncommitted_todos().iter().map(|(number, _)| number));
    }
    let claim = |number: usize| {
        let pass = &todos[number - 1]["pass"];
        let reviewers = pass["by"]["reviewers"].as_array().into_iter().flatten();
        let waived = workflow
            .findings
            .iter()
            .filter(|it| it.todo == Some(number) && it.fate == Fate::Waived);
        let token = |it| tokens_in(&wf_verify::finding_text(it)).next().map(str::to_owned);
        let is_waived = !pass["by"]["waiver"].is_null();
        Claim {
            tree: pass["tree"].as_str().unwrap().parse().unwrap(),
            reviewers: reviewers.map(|it| it.as_str().unwrap().to_owned()).collect(),
            is_waived,
            waived_tokens: waived.filter(|_| !is_waived).filter_map(token).collect(),
            has_failing_check: !pass["failing"].as_array().unwrap().is_empty(),
        }
    };
    (!log["planClearedBy"]["waiver"].is_null(), numbers.into_iter().map(claim).collect())
}

/// Calls `meanwhile` with the place of each of `points` that a script gets to. If that returns
/// true, wf is interrupted. Returns what wf said, for the story.
pub fn perform(
    shop: &Shop,
    act: &Act,
    points: &[&str],
    mut meanwhile: impl FnMut(usize) -> bool,
) -> String {
    let act = |engine: Engine<'_>| match act {
        &Act::Start { quick } => engine
            .start(Start { description: "Improve it".into(), quick, ..Start::default() }.into()),
        // A hand-in with a learning carries its message too, and is committed if it passes.
        Act::Transition("implDone", learned) if !learned.is_empty() => {
            carrying(Some(learned), Caller::Attended)(engine)
        }
        Act::Transition(action, content) => transition(action.parse().unwrap(), content)(engine),
        Act::Decide(choice) => decision(choice)(engine),
        Act::WaiveFinding(id) => engine.send(Event::WaiveFinding(id.clone())),
        Act::Keep(path) => engine.send(Event::Keep(vec![wf_base::RepoPath::new(*path)])),
        Act::Undo => engine.send(Event::Undo),
        Act::Resume => engine.send(Event::Resume),
    };
    let run = shop.drive_pausing(points, act, |at, cancel| {
        if meanwhile(at) {
            cancel.cancel();
        }
    });
    run.map_or_else(|error| format!("error: {error:#}"), |run| run.for_person)
}

/// Changes a setting in the project's file, or else in the person's own.
pub fn set(shop: &Shop, in_project: bool, key: &str, value: &str) {
    shop.set(if in_project { Layer::Project } else { Layer::Personal }, key, value);
}

pub fn remember(shop: &Shop, note: String) {
    let category = Some(Category::Gotchas);
    let call = MemoryCall { action: MemoryAction::Add, category, value: Some(note), index: None };
    wf_engine::memory::for_person(&shop.workspace(), &call).unwrap();
}
