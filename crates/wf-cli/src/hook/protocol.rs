//! What the extension sends and gets. `pi-extension/src/protocol.ts` mirrors it.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use wf_state::settings::StageModel;
use wf_state::{Hold, HoldReason, Workflow};

use crate::output::Exit;
use crate::view::{status, widget};

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
pub struct Request {
    pub session: String,
    /// Pi's process id.
    pub pid: u32,
    /// The model that Pi is running, as `provider/id`.
    pub model: Option<String>,
    /// Whether Pi has a UI.
    pub present: bool,
    /// The extension's.
    pub version: Option<String>,
    /// The [`View::key`] of what the agent's context knows.
    pub briefed: Option<String>,
    /// What was said or typed.
    pub text: String,
    /// The event's own parameters, such as a tool's.
    pub input: Value,
}

#[derive(Serialize, Default)]
#[serde(rename_all = "camelCase")]
pub struct Reply {
    /// The request was refused or failed; `text` says why.
    pub failed: bool,
    /// For the agent.
    pub text: String,
    /// For the person.
    pub shown: String,
    pub warnings: Vec<String>,
    /// To add to the system prompt.
    pub system: Option<String>,
    /// Replaces all that the agent has seen so far.
    pub reset: Option<String>,
    /// Rules that `text` or `reset` tell the agent, or that it should be told.
    pub rules: Vec<String>,
    /// A message to start the agent with.
    pub kickoff: Option<String>,
    /// A question that is not a hold.
    pub dialog: Option<Dialog>,
    pub menu: Value,
    pub view: View,
}

/// How things stand, after any event.
#[derive(Serialize, Default)]
#[serde(rename_all = "camelCase")]
pub struct View {
    pub active: bool,
    /// This session's workflow is done, so its next message opens another.
    pub done: bool,
    /// Changes whenever the agent needs more than a header to carry on.
    pub key: Option<String>,
    pub widget: Vec<String>,
    pub model: StageModel,
    /// The hold's question.
    pub dialog: Option<Dialog>,
    /// What `pi -p` should exit with if it ended now.
    pub exit_code: u8,
}

#[derive(Serialize, Default)]
#[serde(rename_all = "camelCase")]
pub struct Dialog {
    /// An answer counts only while this is the question.
    pub id: String,
    /// Short enough for a small terminal.
    pub question: String,
    /// The whole question, with how to answer from a terminal.
    pub unattended: String,
    /// The whole question, if it had to be shortened.
    pub details: Option<String>,
    /// The plan that the question is about.
    pub plan: Option<String>,
    pub options: Vec<DialogOption>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DialogOption {
    pub choice: String,
    pub label: String,
    /// If set, the person is asked for a note under this title.
    pub note_title: Option<&'static str>,
    /// If set, the note is several lines that start out as this.
    pub prefill: Option<String>,
}

/// The options at plan approval that are not choices of the hold.
pub const EDIT_PLAN: &str = "edit";
pub const EDIT_PREFLIGHT: &str = "preflight";

const QUESTION_LINES: usize = 4;

impl DialogOption {
    pub fn new(choice: &str, meaning: &str) -> Self {
        let label = format!("{choice}: {meaning}");
        Self { choice: choice.to_owned(), label, note_title: None, prefill: None }
    }
}

impl Dialog {
    pub fn of(hold: &Hold, workflow: Option<&Workflow>) -> Self {
        let mut options: Vec<_> = (hold.choices.iter())
            .map(|&choice| DialogOption {
                note_title: choice.invites_note().then_some("What should change?"),
                ..DialogOption::new(choice.name(), hold.meaning(choice))
            })
            .collect();
        let approving = workflow.filter(|_| hold.reason == HoldReason::PlanApproval);
        let plan = approving.and_then(|w| w.plan.as_ref()).map(|plan| plan.text.clone());
        if let Some(workflow) = approving {
            let commands = workflow.pinned.preflight.iter().map(|check| check.command.as_str());
            let edit_plan = DialogOption {
                note_title: Some("The plan. If you change it, it goes back to the agent."),
                prefill: plan.clone(),
                ..DialogOption::new(EDIT_PLAN, "read or change the plan")
            };
            let edit_preflight = DialogOption {
                note_title: Some("Commands to run before each review, one a line"),
                prefill: Some(commands.collect::<Vec<_>>().join("\n")),
                ..DialogOption::new(EDIT_PREFLIGHT, "change the commands")
            };
            let before_cancel = options.len() - 1;
            options.splice(before_cancel..before_cancel, [edit_plan, edit_preflight]);
        }
        let lines: Vec<_> = hold.question.lines().filter(|line| !line.trim().is_empty()).collect();
        let is_long = lines.len() > QUESTION_LINES;
        let question = match is_long {
            true => {
                // A command's output is indented, and its first line alone says nothing.
                let gist = lines.iter().filter(|line| !line.starts_with("    "));
                let gist: Vec<_> = gist.copied().take(QUESTION_LINES - 1).collect();
                format!("{}\n(The rest is above.)", gist.join("\n"))
            }
            false => lines.join("\n"),
        };
        let asked = workflow.map(Workflow::epoch);
        Self {
            id: wf_base::digest(
                serde_json::json!([hold.question, plan, asked]).to_string().as_bytes(),
            ),
            question,
            unattended: status::question(hold),
            details: is_long.then(|| hold.question.clone()),
            plan,
            options,
        }
    }
}

impl View {
    pub fn of(workflow: &Workflow) -> Self {
        let active = workflow.is_active();
        let unfinished = active && !workflow.start.tentative;
        Self {
            active,
            done: workflow.stage == wf_state::Stage::Done,
            key: active.then(|| workflow.epoch()),
            widget: widget::lines(workflow, 0.0),
            model: workflow.stage_model(),
            dialog: workflow
                .hold
                .as_ref()
                .filter(|_| active)
                .map(|h| Dialog::of(h, Some(workflow))),
            exit_code: status::exit(Some(workflow), unfinished).0,
        }
    }

    /// For a Pi that is under the guard but is not driving.
    pub fn onlooker() -> Self {
        Self { active: true, ..Self::default() }
    }

    pub fn damaged(hold: &Hold) -> Self {
        Self {
            active: true,
            widget: vec![format!(
                "wf  Waiting for you ({}); /workflow shows the question",
                hold.reason
            )],
            dialog: Some(Dialog::of(hold, None)),
            exit_code: Exit::HOLD.0,
            ..Self::default()
        }
    }
}
