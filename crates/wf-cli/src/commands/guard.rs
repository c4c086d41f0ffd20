//! `wf guard`. It runs before every tool call, so it reads only the gate and starts no process.

use std::io::IsTerminal;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::json;
use wf_guard::confine::{self, Confinement};
use wf_guard::{Decision, Policy, Ruling, ToolCall};
use wf_state::{Gate, Stage};

use crate::args::{CallArgs, GuardArgs, GuardMode};
use crate::env::{self, Env};
use crate::failure::Failure;
use crate::output::{Answer, Exit};

#[derive(Deserialize)]
struct Asked {
    #[serde(flatten)]
    call: ToolCall,
    /// Whether a person could answer a question.
    #[serde(default)]
    present: bool,
}

pub fn run(env: &mut Env, args: GuardArgs) -> Result<Answer> {
    match args.mode {
        None => check(env, args.stage, args.call),
        Some(GuardMode::Check(call)) => check(env, args.stage, call),
        Some(GuardMode::Run { command }) => check_and_run(env, args.stage, &command),
        Some(GuardMode::Confine { writable, command }) => {
            // Here -C names the project only; the command runs where its shell is.
            let here = std::env::current_dir().context("the working directory is gone")?;
            env.project.root = std::mem::replace(&mut env.cwd, here);
            run_confined(env, &writable, &command)
        }
    }
}

fn check(env: &mut Env, stage: Option<Stage>, args: CallArgs) -> Result<Answer> {
    let reviewer = args.reviewer;
    let (gate, idle) = gate(env, stage, reviewer)?;
    let Some(asked) = asked(args)? else {
        let text = match (idle, gate.held) {
            (true, _) => IDLE.to_owned(),
            (_, true) => format!("On hold, as in plan. {}", wf_guard::permits(Stage::Plan)),
            _ => wf_guard::permits(gate.stage),
        };
        let json = json!({"stage": Some(gate.stage).filter(|_| !idle), "permits": text});
        return Ok(Answer::new(text, json));
    };
    let mut decision = decide(env, &gate, &asked, reviewer)?;
    if idle {
        decision.reason = IDLE.to_owned();
    }
    Ok(answer(&decision))
}

const IDLE: &str = "No workflow is active, so everything is permitted.";

fn answer(decision: &Decision) -> Answer {
    let json = json!(decision);
    let word = |key: &str| json[key].as_str().unwrap_or_default().to_owned();
    let text = format!("{} ({}): {}", word("decision"), word("effect"), decision.reason);
    Answer::new(text, json).exit(Exit::yes_if(decision.decision == Ruling::Allow))
}

/// The gate to judge by, and whether that is only for want of a workflow.
fn gate(env: &mut Env, stage: Option<Stage>, reviewer: bool) -> Result<(Gate, bool)> {
    let Some(mut gate) = env.store().gate()?.filter(|gate| gate.active) else {
        return Ok(match stage.or(reviewer.then_some(Stage::VerifyImpl)) {
            Some(stage) => (Gate::supposing(stage, &env.settings()?.settings), false),
            None => (Gate::supposing(Stage::Done, &Default::default()), true),
        });
    };
    env.use_root(&gate.root);
    if let Some(stage) = stage {
        (gate.stage, gate.held) = (stage, false);
    }
    Ok((gate, false))
}

fn asked(CallArgs { tool, path, command, .. }: CallArgs) -> Result<Option<Asked>> {
    let implied = command.as_ref().map(|_| "bash").or(path.as_ref().map(|_| "write"));
    if let Some(tool) = tool.or(implied.map(str::to_owned)) {
        let input = json!({"command": command, "path": path});
        return Ok(Some(Asked {
            call: ToolCall { tool, input, read_only_hint: false },
            present: false,
        }));
    }
    let text = if std::io::stdin().is_terminal() { String::new() } else { env::read_stdin()? };
    if text.trim().is_empty() {
        return Ok(None);
    }
    let example = r#"{"tool": "bash", "input": {"command": "ls"}}"#;
    let malformed = |cause| Failure::Usage(format!("stdin is not a call like {example}: {cause}"));
    Ok(Some(serde_json::from_str(&text).map_err(malformed)?))
}

fn decide(env: &Env, gate: &Gate, asked: &Asked, reviewer: bool) -> Result<Decision> {
    let policy = Policy {
        project: &env.project,
        cwd: &env.cwd,
        stage: gate.stage,
        held: gate.held,
        reviewer,
        person_present: asked.present,
        commits: gate.commits,
        branch: gate.branch.as_deref(),
        allow_tools: &gate.guard.allow_tools,
        allow_commands: &gate.guard.allow_commands,
        writable_paths: &writable_paths(gate),
        preflight_commands: &gate.preflight,
        agent_dir: Some(&env.agent_dir),
        home: env.home.as_deref(),
        temp_dir: &std::env::temp_dir(),
        wf_exe: &env::wf_exe()?,
        sandboxed: &|| confine::available(env::sandbox_cap()),
    };
    Ok(wf_guard::decide(&policy, &asked.call))
}

fn writable_paths(gate: &Gate) -> Vec<PathBuf> {
    gate.guard.writable_paths.iter().map(PathBuf::from).collect()
}

/// Runs what Pi would run for this command.
fn check_and_run(env: &mut Env, stage: Option<Stage>, command: &str) -> Result<Answer> {
    let (gate, _) = gate(env, stage, false)?;
    let input = json!({"command": command});
    let call = ToolCall { tool: "bash".to_owned(), input, read_only_hint: false };
    let decision = decide(env, &gate, &Asked { call, present: false }, false)?;
    if decision.decision != Ruling::Allow {
        return Ok(Answer { is_error: true, ..answer(&decision) });
    }
    if decision.confined && !env.json {
        return run_confined(env, &writable_paths(&gate), command);
    }
    let mut shell = Command::new("bash");
    shell.arg("-c").arg(decision.command.as_deref().unwrap_or(command)).current_dir(&env.cwd);
    if !env.json {
        return Err(shell.exec()).context("cannot start bash; install it");
    }
    let output =
        shell.stdin(std::process::Stdio::inherit()).output().context("cannot start bash")?;
    let status = output.status.code().map_or(Exit::TROUBLE, |code| Exit(code as u8));
    let mut json = json!(decision);
    json["status"] = status.0.into();
    json["stdout"] = String::from_utf8_lossy(&output.stdout).into();
    json["stderr"] = String::from_utf8_lossy(&output.stderr).into();
    Ok(Answer::new("", json).exit(status))
}

fn run_confined(env: &Env, writable_paths: &[PathBuf], command: &str) -> Result<Answer> {
    let confinement = Confinement {
        project: &env.project,
        cwd: &env.cwd,
        writable_paths,
        agent_dir: Some(&env.agent_dir),
        home: env.home.as_deref(),
        temp_dir: &std::env::temp_dir(),
        variable: &|name| std::env::var_os(name),
        cap: env::sandbox_cap(),
    };
    let status = confine::run(command, &confinement)?;
    Ok(Answer::new("", json!({"status": status})).exit(Exit(status as u8)))
}
