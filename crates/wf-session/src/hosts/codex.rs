//! The adapter for Codex.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use wf_base::file;
use wf_guard::{Call, Clue, Decision};

use super::{Adapter, Event, Tool, Used, folder_from, judged_as, quote, words};

/// A hook is given a tool's name with its namespace run into it.
const NAMESPACES: [&str; 5] = ["collaboration", "multi_agent_v1", "clock", "goals", "message_user"];

/// Tools that change no file of the project.
const READERS: &str = "view_image web_search update_plan curr_time sleep wait get_goal update_goal \
    send_message_to_user_async list_agent_models list_agents wait_agent send_message send_input \
    followup_task interrupt_agent close_agent resume_agent";

/// What git, the checks and the reviewers may need, beside the variables that are set during set-up.
const VARIABLES: &str = "WF_BIN WF_PI WF_LOG WF_SANDBOX WF_AGENT CODEX_HOME PI_CODING_AGENT_DIR \
    CODEX_API_KEY OPENAI_API_KEY ANTHROPIC_API_KEY SSH_AUTH_SOCK GH_TOKEN GITHUB_TOKEN GNUPGHOME \
    GPG_TTY HTTP_PROXY HTTPS_PROXY NO_PROXY VIRTUAL_ENV CONDA_PREFIX CI";

/// How the heading begins under which Codex records that one of wf's hooks is trusted.
const TRUST: &str = "[hooks.state.\"wf@wf:";

pub struct Codex;

impl Adapter for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn title(&self) -> &'static str {
        "Codex"
    }

    fn sigil(&self) -> char {
        '$'
    }

    fn tool_prefix(&self) -> &'static str {
        "mcp__wf__"
    }

    fn tools_guide(&self) -> &'static str {
        "The names of wf's tools begin with mcp__wf__, as in `text(await \
         tools.mcp__wf__workflow_transition({action, content}))`. A call can take many minutes: \
         wait until it has ended, and do nothing else meanwhile."
    }

    fn subagent_guide(&self) -> &'static str {
        "Call spawn_agent with `fork_turns` \"none\", then wait_agent with a long timeout until it has ended."
    }

    fn after_calls(&self) -> &'static str {
        "PostToolUse"
    }

    /// The transcript tells how the session began, and the process whether it still runs that way.
    fn is_attended(&self, event: &Event, pid: u32) -> bool {
        let began_headless = || {
            let mut line = String::new();
            let file = File::open(event.transcript_path.as_ref()?).ok()?;
            BufReader::new(file).read_line(&mut line).ok()?;
            Some(
                serde_json::from_str::<Value>(&line).ok()?["payload"]["originator"] == "codex_exec",
            )
        };
        let is_exec = fs::read(format!("/proc/{pid}/cmdline")).map_or(true, |arguments| {
            arguments.split(|&byte| byte == 0).any(|word| word == b"exec" || word == b"e")
        });
        !(is_exec && began_headless() == Some(true))
    }

    fn heeds_hooks_fully(&self) -> bool {
        false
    }

    fn transcript(&self, event: &Event) -> Option<PathBuf> {
        event.transcript_path.clone()
    }

    fn usage_in(&self, line: &Value) -> Option<Used> {
        let record = Some(&line["payload"]).filter(|_| line["type"] == "token_usage_record")?;
        Some(Used {
            request: record["response_id"].to_string(),
            input: record["usage"]["input_tokens"].as_u64()?,
            output: record["usage"]["output_tokens"].as_u64()?,
        })
    }

    fn tool(&self, name: &str, input: &Value, _cwd: &Path) -> Tool {
        match NAMESPACES.iter().find_map(|it| name.strip_prefix(it)).unwrap_or(name) {
            "spawn_agent" => Tool::Subagent { is_fork: input["fork_turns"] != "none" },
            "request_user_input" | "request_user_input_async" => Tool::Asks,
            "create_goal" => Tool::Prompts,
            "apply_patch" => Tool::Judged(patch(input["command"].as_str().unwrap_or_default())),
            short if READERS.split(' ').any(|it| it == short) => Tool::Judged(Call::Read),
            _ => Tool::Judged(judged_as(name, input)),
        }
    }

    /// Even a read is wrapped, since the hook is not told which folder it runs in. Codex's rules
    /// apply only to a script of plain words, which `eval` makes of wf's part.
    fn wrapped(&self, command: &str, decision: &Decision) -> Option<String> {
        let whole = decision.command.as_ref()?;
        let own_part = match decision.confined {
            true => &format!("exec {whole}"),
            false => whole.strip_suffix(command)?,
        };
        Some(format!("eval {}\n{command}", quote(own_part)))
    }

    /// Without it Codex runs the original. Its rules and its sandbox apply all the same.
    fn permission_to_wrap(&self) -> Option<&'static str> {
        Some("allow")
    }

    fn home(&self) -> PathBuf {
        folder_from("CODEX_HOME", ".codex")
    }

    fn installing(&self, folder: &Path) -> [Vec<String>; 2] {
        let folder = folder.to_string_lossy().into_owned();
        [[words("plugin marketplace add"), vec![folder]].concat(), words("plugin add wf@wf")]
    }

    fn removing(&self) -> [&'static str; 2] {
        ["plugin remove wf@wf", "plugin marketplace remove wf"]
    }

    /// With trust in an earlier plugin, the hooks of a new one would fail, and so block every call.
    fn forget(&self) -> anyhow::Result<()> {
        let path = self.home().join("config.toml");
        let Ok(settings) = fs::read_to_string(&path) else { return Ok(()) };
        let mut is_ours = false;
        let kept = String::from_iter(settings.split_inclusive('\n').filter(|line| {
            let line = line.trim_start();
            if line.starts_with('[') {
                is_ours = line.starts_with(TRUST);
            }
            !is_ours || line.starts_with('#')
        }));
        if kept != settings {
            file::write_atomic(&path, kept.as_bytes())?;
        }
        Ok(())
    }

    /// Codex gives a server only the variables that it names.
    fn server_settings(&self) -> Value {
        let mut names = BTreeSet::from_iter(words(VARIABLES));
        names.extend(std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()));
        json!({"default_tools_approval_mode": "approve", "tool_timeout_sec": 86_400, "env_vars": names})
    }

    fn first_step(&self) -> &'static str {
        "Start `codex`, and trust wf's hooks when it asks"
    }

    fn is_ready(&self) -> bool {
        fs::read_to_string(self.home().join("config.toml")).is_ok_and(|it| it.contains(TRUST))
    }

    fn reopening(&self) -> &'static str {
        "codex resume --last"
    }

    fn headless(&self) -> &'static [&'static str] {
        &["exec", "--sandbox", "workspace-write"]
    }
}

/// Codex takes a file's heading with spaces around it too.
fn patch(text: &str) -> Call {
    let trimmed = Vec::from_iter(text.lines().map(str::trim)).join("\n");
    match judged_as("apply_patch", &json!({"patch": trimmed})) {
        Call::Other { tool, clue: Clue::Writes(files) } if !files.is_empty() => {
            Call::Write { tool, files }
        }
        _ => Call::Other { tool: "apply_patch".to_owned(), clue: Clue::Lacks("*** Update File:") },
    }
}
