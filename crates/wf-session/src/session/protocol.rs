//! What a host sends and gets. `pi-extension/src/protocol.ts` is made from these types.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use wf_state::{Stage, Usage, Workflow};

use crate::report::widget;
use crate::{Asking, Status};

macro_rules! hook_events {
    ($($variant:ident = $name:literal, $about:literal;)*) => {
        /// Something that happens in a host.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum HookEvent {
            $(#[doc = $about] $variant,)*
        }

        impl HookEvent {
            /// Every event, with its name and a few words about it.
            pub const ALL: &[(Self, &str, &str)] = &[$((Self::$variant, $name, $about)),*];
        }
    };
}

hook_events! {
    Session = "session", "A session starts";
    View = "view", "Nothing; the reply says how things stand";
    Input = "input", "The person says something";
    Interjection = "interjection", "The person types a message while the agent is at work";
    Prompt = "prompt", "A run starts";
    Brief = "brief", "The agent's context was compacted";
    Spending = "spending", "The agent is about to ask its model";
    Touched = "touched", "A call of the agent's has ended";
    Blocked = "blocked", "The guard blocked a write";
    Stopped = "stopped", "A run ends";
    Failed = "failed", "A run ends with a provider's error, and nobody is there";
    Transition = "transition", "The workflow_transition tool";
    Memory = "memory", "The project_memory tool";
    Conventions = "conventions", "The module_conventions tool";
    Decide = "decide", "The person answers a dialog";
    Workflow = "workflow", "/workflow";
    Pr = "pr", "/workflow-pr, or a pushed workflow's checks are to be followed";
    Rebase = "rebase", "/workflow-rebase";
    Said = "said", "/workflow-said";
    Finding = "finding", "/workflow-finding";
    Keep = "keep", "/workflow-keep";
    Include = "include", "/workflow-include";
    Trust = "trust", "/workflow-trust";
    Leave = "leave", "/workflow-leave";
    Pause = "pause", "/workflow-pause";
    Cancel = "cancel", "/workflow-cancel";
    Undo = "undo", "/workflow-undo";
    Settings = "settings", "/workflow-settings";
}

impl HookEvent {
    /// Whether it is a slash command, whose failure `pi -p` has to exit with.
    pub(crate) fn is_command(self) -> bool {
        matches!(
            self,
            Self::Workflow
                | Self::Pr
                | Self::Rebase
                | Self::Said
                | Self::Finding
                | Self::Keep
                | Self::Include
                | Self::Trust
                | Self::Leave
                | Self::Pause
                | Self::Cancel
                | Self::Undo
        )
    }
}

#[derive(Deserialize, Default)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", default)]
pub struct Request {
    pub session: String,
    /// Pi's process id.
    pub pid: u32,
    /// The model that Pi is running, as `provider/id`.
    pub model: Option<String>,
    /// Whether Pi has a UI.
    pub present: bool,
    /// Whether the agent's latest run began under a workflow.
    pub guarded: bool,
    /// The extension's.
    pub version: Option<String>,
    /// The key of the view that the agent's context knows. Absent unless the agent is running.
    pub briefed: Option<String>,
    /// The `usage` of each of Pi's requests to a model since the last request.
    #[cfg_attr(test, ts(type = "unknown[]"))]
    pub usage: Vec<Value>,
    /// The key that Pi was given with `--api-key`.
    #[cfg_attr(test, ts(type = "{ provider: string, secret: string }", optional))]
    pub api_key: Option<wf_verify::ApiKey>,
    /// Whether Pi's `--tools` has taken wf's own tool away.
    pub lacks_tool: bool,
    /// Whether the extension tells when each of the agent's calls begins and ends.
    pub reports_calls: bool,
    /// Whether the person has given the project Pi's own trust.
    pub trusted: bool,
    /// Piped input or files that came with a command.
    pub attached: String,
    /// What was said or typed.
    pub text: String,
    /// The event's own parameters, such as a tool's.
    #[cfg_attr(test, ts(type = "unknown"))]
    pub input: Value,
}

#[derive(Serialize, Default)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Reply {
    /// The request was refused or failed; `text` says why.
    pub failed: bool,
    /// For the agent.
    pub text: String,
    /// For the person.
    pub shown: String,
    pub warnings: Vec<String>,
    /// Standing instructions, which the agent is given whenever they change.
    pub system: Option<String>,
    /// Replaces all that the agent has seen so far.
    pub reset: Option<String>,
    /// Rules that `text` or `reset` tell the agent, or that it should be told.
    pub rules: Vec<String>,
    /// A message to start the agent with.
    pub kickoff: Option<String>,
    /// How long to wait before that.
    pub wait_ms: Option<u32>,
    /// A question that is not a hold.
    pub dialog: Option<Dialog>,
    /// Stands for all that the agent has seen so far, once another workflow has begun.
    pub recap: Option<String>,
    /// The folder that Pi has to go on in.
    pub move_to: Option<String>,
    /// A long text for the person to page through.
    pub document: Option<String>,
    pub menu: Option<Vec<MenuGroup>>,
    pub view: View,
}

/// How things stand, after any event.
#[derive(Serialize, Default)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct View {
    pub active: bool,
    /// It is more than a conversation after the last one, and has work left to do.
    pub under_way: bool,
    /// This session's workflow is done, so its next message opens another.
    pub done: bool,
    /// It is done and pushed, and a failed check of its pull request may start another.
    pub follows_checks: bool,
    /// The workflow's.
    pub id: Option<String>,
    /// Changes whenever the agent needs more than a header to carry on.
    pub key: Option<String>,
    pub widget: Vec<String>,
    pub model: StageModel,
    /// The hold's question.
    pub dialog: Option<Dialog>,
    /// If set, the run has outlived its workflow, and this is the refusal for any call but a read.
    pub refusal: Option<String>,
    /// What `pi -p` should say if it ended now.
    pub parting: Option<String>,
    /// What `pi -p` should exit with if it ended now.
    pub exit_code: u8,
}

/// What the agent runs on. A part that is not set is the person's own.
#[derive(Serialize, Default)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct StageModel {
    pub model: Option<String>,
    pub thinking: Option<String>,
}

#[derive(Serialize, Default)]
#[cfg_attr(test, derive(ts_rs::TS))]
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
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct DialogOption {
    pub choice: String,
    pub label: String,
    /// If set, the person is asked for a note under this title.
    pub note_title: Option<&'static str>,
    /// If set, the note is several lines that start out as this.
    pub prefill: Option<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct MenuGroup {
    pub label: String,
    pub title: &'static str,
    pub items: Vec<MenuItem>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct MenuItem {
    pub key: &'static str,
    pub label: String,
    pub about: &'static str,
    pub accepts: String,
    #[cfg_attr(test, ts(type = "unknown"))]
    pub value: Value,
    pub editor: Editor,
    pub options: Vec<&'static str>,
    /// The label of the option that unsets it, if it has one.
    pub unset: Option<&'static str>,
}

/// How a setting is changed.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum Editor {
    Toggle,
    Model,
    Models,
    Choice,
    Lines,
    Text,
}

impl View {
    pub fn of(workflow: &Workflow) -> Self {
        let active = workflow.is_active();
        let is_unfinished = active && !workflow.start.tentative;
        let dialog = workflow
            .open_hold()
            .map(|hold| Dialog::of(&Asking::of(hold, workflow), Some(workflow)));
        let mut parting = None;
        if is_unfinished && dialog.is_none() {
            parting =
                Some("The workflow is not finished. Run Pi here again to carry on.".to_owned());
        }
        let model = workflow.stage_model();
        Self {
            active,
            under_way: is_unfinished
                && (workflow.plan.is_none()
                    || workflow.awaits_split()
                    || workflow.current().is_some()),
            done: workflow.stage == Stage::Done,
            follows_checks: workflow.follows_checks(),
            id: Some(workflow.id.clone()),
            key: if active { Some(workflow.epoch()) } else { None },
            widget: widget::lines(workflow, Usage::default()),
            model: StageModel { model: model.model, thinking: model.thinking },
            dialog,
            refusal: None,
            parting,
            exit_code: Status::of(Some(workflow), is_unfinished) as u8,
        }
    }

    /// For a Pi that is under the guard but is not driving.
    pub fn for_onlooker() -> Self {
        let widget =
            "wf  Read-only, as another agent runs a workflow here; /workflow has the ways on";
        Self { active: true, widget: vec![widget.to_owned()], ..Self::default() }
    }

    pub fn of_damage(asking: &Asking) -> Self {
        Self {
            active: true,
            widget: vec![format!("wf  {}", widget::WAITING)],
            dialog: Some(Dialog::of(asking, None)),
            exit_code: Status::Hold as u8,
            ..Self::default()
        }
    }

    /// Ending a workflow lifts the guard, and must not set an agent free in mid-run.
    pub fn for_guarded_run(mut self) -> Self {
        if self.active {
            return self;
        }
        let refusal = "The workflow is over or paused, so this call is refused. Change nothing more, and stop.";
        self.refusal = Some(refusal.to_owned());
        if !self.done {
            self.parting = Some("The workflow was cancelled or paused.".to_owned());
            self.exit_code = Status::No as u8;
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use ts_rs::{Config, TS};

    use super::*;

    fn declaration<T: TS>() -> String {
        format!("{}export {}\n\n", T::docs().unwrap_or_default(), T::decl(&Config::default()))
    }

    #[test]
    fn the_extensions_types_and_their_docs_are_current() {
        let names: Vec<_> = HookEvent::ALL.iter().map(|(_, name, _)| format!("{name:?}")).collect();
        let wanted = [
            "// Made from crates/wf-session/src/session/protocol.rs. Do not edit.\n\n".to_owned(),
            format!("export type HookEvent = {};\n\n", names.join(" | ")),
            declaration::<Request>(),
            declaration::<Reply>(),
            declaration::<View>(),
            declaration::<StageModel>(),
            declaration::<Dialog>(),
            declaration::<DialogOption>(),
            declaration::<MenuGroup>(),
            declaration::<MenuItem>(),
            declaration::<Editor>(),
        ];
        let lines: Vec<_> =
            wanted.iter().flat_map(|text| text.lines()).map(str::trim_end).collect();
        let wanted = lines.join("\n");
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../pi-extension/src/protocol.ts");
        if std::env::var_os("WF_UPDATE_DOCS").is_some() {
            return std::fs::write(path, wanted).unwrap();
        }
        let stored = std::fs::read_to_string(path).unwrap();
        assert!(stored == wanted, "{path} is out of date; run `WF_UPDATE_DOCS=1 cargo test docs`");
    }
}
