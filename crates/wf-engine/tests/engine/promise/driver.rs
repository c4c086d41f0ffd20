//! All that the sequences know of wf's API: what a person or an agent can do, and what they see.

use wf_engine::Engine;
use wf_memory::{Category, MemoryAction, MemoryCall};
use wf_state::settings::Scope;
use wf_state::{Event, HoldReason, Life, Stage, Start};

use crate::shop::{Shop, transition};

/// Something that wf is asked to do. Actions and choices are spelled as on the command line.
#[derive(Debug)]
pub enum Act {
    Start { quick: bool },
    Transition(&'static str, String),
    Decide(String),
    WaiveFinding(String),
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
    /// The paths and the short commit ids that the person is shown. Other words do no harm.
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
    let topic = match hold.reason {
        HoldReason::PlanApproval if hold.is_about_result() => Topic::Result,
        HoldReason::PlanApproval => Topic::Plan,
        HoldReason::DirtyTree => Topic::UncommittedChanges,
        HoldReason::SensitiveFile => Topic::Files,
        HoldReason::PreflightWasRed => Topic::OldFailure,
        HoldReason::ReviewLimit | HoldReason::ReviewUnavailable => Topic::Review,
        HoldReason::HeadMoved => Topic::Head,
        HoldReason::CommitFailed => Topic::Commit,
        HoldReason::PushFailed => Topic::Push,
        _ => panic!("nothing here should lead to this question: {}", hold.question),
    };
    // The first lines about a moved HEAD say where it is, and only the list is to be accepted.
    let lines = hold.question.lines().filter(|it| topic != Topic::Head || it.starts_with("- "));
    let words = lines.flat_map(|line| line.split(' '));
    let named = words.map(|word| word.trim_end_matches([':', ',', '.']).to_owned()).collect();
    let choices = hold.choices.iter().map(ToString::to_string).filter(|it| it != "cancel");
    Standing::Asking(Question { topic, choices: choices.collect(), named })
}

/// The id and the words of each finding that blocks.
pub fn open_findings(shop: &Shop) -> Vec<(String, String)> {
    shop.workflow().open_findings().map(|it| (it.id.clone(), it.text.clone())).collect()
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
        &Act::Start { quick } => {
            engine.start(Start { description: "Improve it".into(), quick, ..Start::default() })
        }
        Act::Transition(action, content) => transition(action.parse().unwrap(), content)(engine),
        Act::Decide(choice) => engine.send(Event::Decide(choice.parse().unwrap(), String::new())),
        Act::WaiveFinding(id) => engine.send(Event::WaiveFinding(id.clone())),
        Act::Undo => engine.send(Event::Undo),
        Act::Resume => engine.send(Event::Resume),
    };
    let run = shop.drive_pausing(points, act, |at, cancel| {
        if meanwhile(at) {
            cancel.cancel();
        }
    });
    run.map_or_else(|error| format!("error: {error:#}"), |run| run.text())
}

/// Changes a setting in the project's file, or else in the person's own.
pub fn set(shop: &Shop, in_project: bool, key: &str, value: &str) {
    shop.set(if in_project { Scope::Project } else { Scope::Personal }, key, value);
}

pub fn remember(shop: &Shop, note: String) {
    let category = Some(Category::Gotchas);
    let call = MemoryCall { action: MemoryAction::Add, category, value: Some(note), index: None };
    wf_engine::memory::for_person(&shop.workspace(), &call).unwrap();
}
