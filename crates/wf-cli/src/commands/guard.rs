//! `wf guard`.

use std::io::IsTerminal;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::json;
use wf_engine::Workspace;
use wf_engine::guard::{self, Asker, Guard};
use wf_guard::{Call, Decision, Effect, Ruling};
use wf_sandbox::Ending;
use wf_session::Status;
use wf_session::guard::{decide, note_on, permits};
use wf_session::pi::ToolCall;
use wf_state::Stage;

use crate::args::{CallArgs, GuardArgs, GuardMode};
use crate::output::Answer;
use crate::{input, progress};

/// A call, as the extension sends it.
#[derive(Deserialize)]
struct Asked {
    #[serde(flatten)]
    call: ToolCall,
    /// Whether a person could answer a question.
    #[serde(default)]
    present: bool,
    /// The call's id, if it is about to run and its end will be reported.
    id: Option<String>,
}

pub fn run(workspace: Workspace, json: bool, args: GuardArgs) -> Result<Answer> {
    match args.mode {
        None => check(workspace, args.stage, args.call),
        Some(GuardMode::Check(call)) => check(workspace, args.stage, call),
        Some(GuardMode::Run { command }) => check_and_run(workspace, json, args.stage, &command),
        Some(GuardMode::Confine { writable, offline, command }) => {
            // Here -C names the project only; the command runs where its shell is.
            let cwd = std::env::current_dir().context("the working directory is gone")?;
            Ok(confined(guard::confine(workspace, &cwd, &writable, offline, &command)?))
        }
    }
}

fn check(workspace: Workspace, stage: Option<Stage>, args: CallArgs) -> Result<Answer> {
    let mut asker = if args.reviewer { Asker::Reviewer } else { Asker::Unattended };
    let mut call = call_in_arguments(args);
    let mut id = None;
    if call.is_none() && !std::io::stdin().is_terminal() {
        let text = input::read_stdin()?;
        match serde_json::from_str::<Asked>(&text) {
            Ok(asked) => {
                (call, id) = (Some(asked.call), asked.id);
                if asked.present && asker != Asker::Reviewer {
                    asker = Asker::Attended;
                }
            }
            Err(_) if text.trim().is_empty() => {}
            Err(cause) => {
                let example = r#"{"tool": "bash", "input": {"command": "ls"}}"#;
                let message = format!("stdin is not a call like {example}: {cause}");
                return Ok(Answer::of_wrong_usage(&message));
            }
        }
    }
    let guard = Guard::new(workspace, stage, asker)?;
    Ok(match call {
        Some(call) => {
            let call = call.to_call();
            let decision = decide(&guard, &call);
            if let Some(id) = id.filter(|_| decision.effect != Effect::Read) {
                progress::watched(true, |watch| guard.begin(&id, &call, &decision, &watch.cancel))?;
            }
            answer(&decision)
        }
        None => Answer::new(
            permits(&guard),
            json!({"stage": guard.stage(), "permits": permits(&guard)}),
        ),
    })
}

fn call_in_arguments(CallArgs { tool, path, command, .. }: CallArgs) -> Option<ToolCall> {
    let tool = match (tool, &command, &path) {
        (Some(tool), ..) => tool,
        (None, Some(_), _) => "bash".to_owned(),
        (None, None, Some(_)) => "write".to_owned(),
        (None, None, None) => return None,
    };
    Some(ToolCall { tool, input: json!({"command": command, "path": path}), read_only_hint: false })
}

fn answer(decision: &Decision) -> Answer {
    let json = json!(decision);
    let word = |key: &str| json[key].as_str().unwrap_or_default().to_owned();
    let text = format!("{} ({}): {}", word("decision"), word("effect"), decision.reason);
    Answer::new(text, json).status(Status::yes_if(decision.decision == Ruling::Allow))
}

/// Runs what Pi would run for this command.
fn check_and_run(
    workspace: Workspace,
    json: bool,
    stage: Option<Stage>,
    command: &str,
) -> Result<Answer> {
    let mut shell = Command::new("bash");
    shell.current_dir(&workspace.cwd);
    let guard = Guard::new(workspace, stage, Asker::Unattended)?;
    let call = Call::Shell(command.to_owned());
    let decision = decide(&guard, &call);
    if decision.decision != Ruling::Allow {
        return Ok(answer(&decision).on_stderr());
    }
    if decision.confined && !json {
        return Ok(confined(guard.run_confined(command, &decision)?));
    }
    shell.arg("-c").arg(decision.command.as_deref().unwrap_or(command)).stdin(Stdio::inherit());
    if !json {
        shell.stdout(Stdio::inherit()).stderr(Stdio::inherit());
    }
    let run = || shell.output().context("cannot start bash; install it");
    let (output, news) = wf_session::guard::around(&guard, &call, &decision, run)?;
    let signalled = output.status.signal().map(|signal| 128 + signal);
    let exit_code = output.status.code().or(signalled).map_or(Status::Trouble as u8, |it| it as u8);
    let mut json = json!(decision);
    json["status"] = exit_code.into();
    json["stdout"] = String::from_utf8_lossy(&output.stdout).into();
    json["stderr"] = String::from_utf8_lossy(&output.stderr).into();
    Ok(Answer::new("", json).warn(news).exit_code(exit_code))
}

fn confined(ending: Ending) -> Answer {
    let status = ending.status;
    Answer::new(note_on(&ending), json!({"status": status})).on_stderr().exit_code(status as u8)
}
