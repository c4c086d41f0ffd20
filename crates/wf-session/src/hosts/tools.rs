//! The agent's tools, as an MCP server. They run outside the host's sandbox, and can ask the person.

use std::fs;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use wf_base::mcp::{Call, Tools};
use wf_base::text::{self, paragraphs};
use wf_base::{Project, file};
use wf_engine::{Observer, Rejection, Watch, Workspace};

use super::seat::{Caller, HAS_QUESTION, Seat};
use super::{adapter, record};
use crate::session::{HookEvent, Reply, Request};
use crate::{Failure, Status};

pub const TRANSITION: &str = "workflow_transition";
const STATUS: &str = "workflow_status";
const MEMORY: &str = "project_memory";
const CONVENTIONS: &str = "module_conventions";

/// Where each host puts its own id for a call.
const CALL_IDS: [&str; 2] = ["claudecode/toolUseId", "callId"];
const UNGUARDED: &str = "Nothing was done: wf's hooks did not see this call, so its guard is off. Change \
    nothing more. Stop, and tell the person to turn wf's hooks on and trust them (/hooks), or to run \
    `wf setup` again.";

/// The tools for the session that was started in a workspace.
pub struct Server(pub Workspace);

/// Lets the server carry out one call. A host skips hooks that are off or untrusted in silence, so
/// this is the only sign that the guard is on.
pub fn issue_ticket(project: &Project, call: &str, caller: &Caller) -> Result<()> {
    project.make_state_dir()?;
    Ok(file::write_atomic(&record::path(project, call), &serde_json::to_vec(caller)?)?)
}

fn take_ticket(project: &Project, call: &Call<'_>) -> Option<Caller> {
    let path = record::path(project, CALL_IDS.iter().find_map(|key| call.meta[key].as_str())?);
    let ticket = fs::read(&path).ok()?;
    fs::remove_file(path).ok()?;
    serde_json::from_slice(&ticket).ok()
}

impl Tools for Server {
    fn list(&self) -> Vec<Value> {
        let tool = |name: &str, description: &str, actions: &str, others: &str| {
            let mut schema = json!({"type": "object", "properties": {}});
            if !actions.is_empty() {
                schema["required"] = json!(["action"]);
                schema["properties"]["action"] =
                    json!({"type": "string", "enum": super::words(actions)});
            }
            for key in others.split_whitespace() {
                schema["properties"][key] =
                    json!({"type": if key == "index" { "integer" } else { "string" }});
            }
            json!({"name": name, "description": description, "inputSchema": schema})
        };
        vec![
            tool(
                TRANSITION,
                "Move an active workflow on.",
                "setTodos approvePlan implDone compoundDone replan rework",
                "content message learned title summary limits",
            ),
            tool(
                STATUS,
                "Get an active workflow's task and next step, and have its question put to the person.",
                "",
                "",
            ),
            tool(
                MEMORY,
                "Lasting project knowledge. Categories: conventions, rules (value: glob|rule), patterns, gotchas, decisions, notes.",
                "get add remove clear",
                "category value index",
            ),
            tool(
                CONVENTIONS,
                "Conventions and rules for one folder (path).",
                "list get create delete addConvention addRule removeConvention removeRule",
                "module path value index",
            ),
        ]
    }

    fn call(&self, call: &Call<'_>) -> Result<String, String> {
        self.answer(call).map(|it| text::printable(&it)).map_err(|it| Failure::of(&it).text())
    }
}

impl Server {
    fn answer(&self, call: &Call<'_>) -> Result<String> {
        // The project's root and its repository can change while the server runs.
        let workspace = &Workspace::open(&self.0.cwd, self.0.host.clone())?;
        let Some(caller) = take_ticket(&workspace.project, call) else {
            bail!(Rejection::refused(UNGUARDED));
        };
        let adapter = adapter(&caller.host).context("the call is from an unknown host")?;
        let progress = Progress(call);
        let seat =
            Seat { adapter, workspace, watch: &Watch::new(&progress, call.cancel.clone()), caller };
        let request = Request { input: call.arguments.clone(), ..Request::default() };
        let reply = match call.name {
            TRANSITION => {
                seat.change(|record| record.changed_anything = true)?;
                seat.answer_holds(call, seat.send_in_run(HookEvent::Transition, request)?)?
            }
            STATUS => seat.status(call)?,
            MEMORY => seat.send(HookEvent::Memory, request)?,
            CONVENTIONS => seat.send(HookEvent::Conventions, request)?,
            other => bail!(Rejection::usage(format!("wf has no tool {other}."))),
        };
        if reply.failed {
            bail!(Failure::new(Status::No, reply.text));
        }
        Ok(reply.text)
    }
}

impl Seat<'_> {
    fn status(&self, call: &Call<'_>) -> Result<Reply> {
        let mut shown = String::new();
        if let Some(reply) = self.finish_command(call)? {
            if reply.dialog.is_some() {
                return Ok(Reply { text: HAS_QUESTION.to_owned(), ..reply });
            }
            if reply.failed || !reply.view.active {
                let text = paragraphs([
                    reply.shown.clone(),
                    "[wf] Tell the person that, and stop.".to_owned(),
                ]);
                return Ok(Reply { text, ..reply });
            }
            shown = reply.shown;
        }
        // An agent that asks may have lost its brief, unless it only comes to have a question put.
        if self.workspace.workflow_under_way().is_some_and(|it| it.hold.is_none()) {
            self.change_context(|context| context.briefed = None)?;
        }
        let mut reply = self.orient("")?;
        if !reply.view.active {
            reply.text =
                "[wf] No workflow is active now. Only the person can start one.".to_owned();
        }
        reply.text = paragraphs([shown, reply.text]);
        self.answer_holds(call, reply)
    }
}

/// Shows the work in the host, which also keeps it from taking a long call for a dead one.
struct Progress<'a>(&'a Call<'a>);

impl Observer for Progress<'_> {
    fn effect_began(&self, workflow: &wf_state::Workflow) {
        self.0.progress(crate::words::way_on(workflow).as_str());
    }

    fn reviewer(&self, news: wf_verify::Progress) {
        self.0.progress(&text::one_line(&format!("{}: {}", news.reviewer, news.state)));
    }
}
