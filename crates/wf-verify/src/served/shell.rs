//! A reviewer's command: judged by `wf guard`, and run as that says.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};
use wf_base::mcp::Call;
use wf_base::process::{self, Ending, Options};

use crate::Panel;

pub(super) const TOOL: &str = "bash";
const GUARD_TIME: Duration = Duration::from_secs(20);
/// A command that hangs must not use up the whole review.
const COMMAND_TIME: Duration = Duration::from_secs(300);
/// Either program would cut a longer result in its own way, or put it in a file.
const MAX_OUTPUT_BYTES: usize = 30_000;
/// Runs `$0`. If wf is killed, only this shell is signalled, so it passes that on to its group.
const SUPERVISOR: &str =
    r#"trap 'trap - TERM; kill 0' TERM; (trap - INT QUIT; exec bash -c "$0" 2>&1) & wait $!"#;

pub(super) fn tool() -> Value {
    let properties = json!({
        "command": {"type": "string"},
        "timeout": {"type": "number", "description": "In seconds."},
    });
    json!({
        "name": TOOL,
        "description": "Run a command in the project's root. Read files with it too. What it starts ends with it.",
        "inputSchema": {"type": "object", "required": ["command"], "properties": properties},
    })
}

pub(super) fn run(panel: &Panel, temp_dir: &Path, call: &Call<'_>) -> Result<String, String> {
    let start = |program: &Path| {
        let mut command = Command::new(program);
        command.current_dir(&panel.root).env("TMPDIR", temp_dir);
        command.env("WF_AGENT", "1").env("WF_BIN", &panel.wf_exe);
        command
    };
    let asked = call.arguments["command"].as_str().ok_or("Give the `command` as a text.")?;
    let allowed = ask_guard(start(&panel.wf_exe), asked, call)?;
    let seconds = call.arguments["timeout"].as_f64().filter(|&seconds| seconds > 0.0);
    let timeout =
        seconds.and_then(|it| Duration::try_from_secs_f64(it).ok()).unwrap_or(COMMAND_TIME);
    let mut printed = 0;
    let marks_dir = panel.marks_dir();
    let options = Options {
        timeout: Some(timeout),
        cancel: Some(call.cancel),
        keep_last: Some(MAX_OUTPUT_BYTES),
        on_output: Some(&mut |bytes| printed += bytes.len()),
        marks_dir: Some(&marks_dir),
        ..Options::default()
    };
    let mut shell = start(Path::new("bash"));
    let output = process::run(shell.args(["-c", SUPERVISOR, &allowed]), options)
        .map_err(|cause| format!("bash cannot start: {cause}"))?;
    let mut text = match printed.saturating_sub(output.stdout.len()) {
        0 => String::new(),
        cut => format!("[The first {cut} bytes are left out. Ask for a smaller part.]\n"),
    };
    text += &String::from_utf8_lossy(&[output.stdout, output.stderr].concat());
    match output.ending {
        Ending::Exited(0) if text.is_empty() => Ok("(no output)".to_owned()),
        Ending::Exited(0) => Ok(text),
        Ending::Exited(status) => Ok(format!("{text}\n[Exit status {status}.]")),
        Ending::Signalled(signal) => Ok(format!("{text}\n[Ended by signal {signal}.]")),
        Ending::TimedOut | Ending::Cancelled => {
            Err(format!("{text}\n[Stopped after {} s.]", output.elapsed.as_secs()))
        }
    }
}

/// The text to run in place of `asked`. Only an explicit allow gives one.
fn ask_guard(mut wf: Command, asked: &str, call: &Call<'_>) -> Result<String, String> {
    let question = json!({"tool": TOOL, "input": {"command": asked}}).to_string();
    let options = Options {
        stdin: question.as_bytes(),
        timeout: Some(GUARD_TIME),
        cancel: Some(call.cancel),
        ..Options::default()
    };
    let unchecked = "wf guard could not check this call. Go on without it.";
    let output = process::run(wf.args(["guard", "check", "--reviewer", "--json"]), options)
        .map_err(|_| unchecked)?;
    let answer: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    if !output.success() || answer["decision"] != "allow" {
        return Err(answer["reason"].as_str().unwrap_or(unchecked).to_owned());
    }
    Ok(answer["command"].as_str().unwrap_or(asked).to_owned())
}
