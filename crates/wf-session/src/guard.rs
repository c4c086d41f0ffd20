//! The guard's answers, with what the workflow's state adds to them.

use anyhow::Result;
use wf_base::process::Cancel;
use wf_base::text::{list, one_line};
use wf_engine::guard::Guard;
use wf_guard::{Call, Decision, Ruling};
use wf_sandbox::{Ending, Level, Missed};
use wf_state::Stage;

use crate::brief::ONLOOKER;
use crate::words;

const NO_WORKFLOW: &str = "No workflow is active, so everything is permitted.";
const DENIED_WRITE_NOTE: &str = "\nwf: if a write was denied above, the workflow's stage did \
    it: the project is read-only outside the implement stage. Do not try another way. Put scratch \
    files in $TMPDIR, and make the change in the implement stage. If a tool needs a folder, the \
    person can add it to guard.writablePaths.\n";
const NETWORK_WAY_ON: &str = "Do not try another way. Commands that only read, such as curl, and \
    the project's preflight commands, word for word, keep the network on a line of their own. The \
    person can add others to guard.allowCommands.";

/// What is permitted, in a few lines.
pub fn permits(guard: &Guard) -> String {
    match guard.stage() {
        None => NO_WORKFLOW.to_owned(),
        Some(_) if guard.is_held() => {
            format!("On hold, as in plan. {}", wf_guard::permits(Stage::Plan))
        }
        Some(stage) => wf_guard::permits(stage),
    }
}

/// Whether `call` may go ahead, and why.
pub fn decide(guard: &Guard, call: &Call) -> Decision {
    let mut decision = guard.decide(call);
    if guard.stage().is_none() {
        decision.reason = NO_WORKFLOW.to_owned();
    } else if guard.is_onlooker() && decision.decision == Ruling::Block {
        decision.reason = ONLOOKER.to_owned();
    }
    decision
}

/// Has `run` carry out a call that `decision` allows, as one of the agent's. Also returns what wf has
/// to tell the person about their files.
pub fn around<T>(
    guard: &Guard,
    call: &Call,
    decision: &Decision,
    run: impl FnOnce() -> Result<T>,
) -> Result<(T, Option<String>)> {
    let (id, cancel, workspace) =
        (std::process::id().to_string(), Cancel::default(), guard.workspace());
    guard.begin(&id, call, decision, &cancel)?;
    let result = run()?;
    let news = wf_engine::end_calls(workspace, &cancel, Some(&id))?;
    let workflow = workspace.workflow_under_way().filter(|_| !news.is_empty());
    Ok((result, workflow.map(|it| words::for_person(&news, &it))))
}

/// What to tell the agent, on stderr, after a confined command. It is empty if the stage made no
/// difference.
pub fn note_on(ending: &Ending) -> String {
    note_on_writes(ending) + &ending.missed.map(note_on_network).unwrap_or_default()
}

fn note_on_network(missed: Missed) -> String {
    let reach = match missed {
        Missed::Network => "only the servers that it starts itself",
        Missed::NetworkAndLoopback => "no server, not even one that it starts itself",
    };
    format!(
        "\nwf: if a connection failed above, the workflow's stage may be why: outside the \
        implement stage, a line with a script, a build or an unknown program can reach {reach}. \
        {NETWORK_WAY_ON}\n"
    )
}

fn note_on_writes(ending: &Ending) -> String {
    if !ending.discarded.is_empty() {
        let paths = ending.discarded.iter().map(|path| one_line(&path.to_string_lossy()));
        return format!(
            "\nwf: the project is read-only in this stage, so this command's changes to these \
             were thrown away: {}. For experiments that last, `wf scratch` makes a copy.\n",
            list(paths, 10)
        );
    }
    if ending.write_was_denied { DENIED_WRITE_NOTE } else { "" }.to_owned()
}

/// A line for `wf status` and `wf doctor`.
pub fn describe(level: Level) -> &'static str {
    match level {
        Level::BindAndLandlock => "read-only mount and Landlock",
        Level::Bind => "read-only mount (no Landlock: files outside the project stay writable)",
        Level::Landlock => {
            "Landlock (no namespaces: modes and timestamps can still change, and a script that is \
            kept from the network has no loopback)"
        }
        Level::Seatbelt => "sandbox-exec (a script that is kept from the network has no loopback)",
        Level::None => "none (scripts and builds in a read-only stage need your consent)",
    }
}
