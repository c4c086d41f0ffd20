//! The adapter for Claude Code.

use std::env;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use wf_engine::Workspace;
use wf_guard::{Call, Decision, Effect};

use super::{Adapter, Event, Tool, Used, folder_from, judged_as, quote, skills, words};

/// Tools that change no file of the project.
const READERS: &str = "Read Grep Glob LSP WebFetch WebSearch ToolSearch TodoWrite TaskCreate \
    TaskGet TaskList TaskUpdate TaskOutput TaskStop ListAgents SendMessage ReportFindings CronList \
    CronDelete EnterPlanMode ExitPlanMode ListMcpResourcesTool ReadMcpResourceTool \
    ReadMcpResourceDirTool";

pub struct Claude;

impl Adapter for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn title(&self) -> &'static str {
        "Claude Code"
    }

    fn sigil(&self) -> char {
        '/'
    }

    fn tool_prefix(&self) -> &'static str {
        "mcp__plugin_wf_wf__"
    }

    fn tools_guide(&self) -> &'static str {
        "The names of wf's tools begin with mcp__plugin_wf_wf__."
    }

    fn subagent_guide(&self) -> &'static str {
        "Call the Agent tool, with the `subagent_type` general-purpose and `run_in_background` false."
    }

    /// Unlike `PostToolUse`, it also tells of a call that failed or was denied.
    fn after_calls(&self) -> &'static str {
        "PostToolBatch"
    }

    /// Marks the agent's shell through the file that each command begins by reading. With a mark in
    /// the command itself, none of the person's allow rules would match it.
    fn begin(&self, workspace: &Workspace) -> io::Result<()> {
        let Some(path) = env::var_os("CLAUDE_ENV_FILE") else { return Ok(()) };
        let project = &workspace.project;
        // The second is where the state goes if the workflow begins by making a repository.
        let [now, later] = [project.state_dir.join("active"), project.top().join(".git/wf/active")]
            .map(|marker| quote(&marker.to_string_lossy()));
        let exports = r#"export WF_AGENT=1 TMPDIR="${TMPDIR:-/tmp}""#;
        let mut file = File::options().create(true).append(true).open(path)?;
        writeln!(file, "if [ -e {now} ] || [ -e {later} ]; then {exports}; fi")
    }

    fn is_attended(&self, _event: &Event, _pid: u32) -> bool {
        env::var_os("CLAUDE_CODE_SESSION_ATTENDED").is_none_or(|it| it != "0")
    }

    fn heeds_hooks_fully(&self) -> bool {
        true
    }

    fn transcript(&self, event: &Event) -> Option<PathBuf> {
        let main = event.transcript_path.clone()?;
        Some(match &event.agent_id {
            Some(id) => main.with_extension("").join(format!("subagents/agent-{id}.jsonl")),
            None => main,
        })
    }

    fn usage_in(&self, line: &Value) -> Option<Used> {
        let message = &line["message"];
        let count = |key: &str| message["usage"][key].as_u64().unwrap_or(0);
        let read = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
        Some(Used {
            request: message["id"].as_str().filter(|_| line["type"] == "assistant")?.to_owned(),
            input: read.map(count).iter().sum(),
            output: count("output_tokens"),
        })
    }

    fn tool(&self, name: &str, input: &Value, cwd: &Path) -> Tool {
        match name {
            "Agent" | "Task" if input["isolation"].is_string() => Tool::Leaves,
            "Agent" | "Task" => Tool::Subagent { is_fork: input["subagent_type"] == "fork" },
            "EnterWorktree" | "ExitWorktree" => Tool::Leaves,
            "AskUserQuestion" => Tool::Asks,
            "CronCreate" | "ScheduleWakeup" | "RemoteTrigger" => Tool::Prompts,
            "Skill" => {
                let skill = input["skill"].as_str().unwrap_or_default();
                match skills::commands_of(skill, cwd, &self.home()) {
                    // What it has the agent do is judged call by call.
                    Some(commands) if commands.is_empty() => Tool::Judged(Call::Read),
                    Some(commands) => Tool::Runs(commands),
                    None => Tool::Judged(judged_as(name, input)),
                }
            }
            "NotebookEdit" => Tool::Judged(judged_as("Edit", input)),
            _ if READERS.split(' ').any(|it| it == name) => Tool::Judged(Call::Read),
            _ => Tool::Judged(judged_as(name, input)),
        }
    }

    /// The person would be asked about each wrapped command, so one that only reads is left as it
    /// is, unless it may write a scratch file, which could be a link into the project.
    fn wrapped(&self, command: &str, decision: &Decision) -> Option<String> {
        let may_write = decision.effect != Effect::Read
            || command.to_lowercase().contains("tmp")
            || command.replace("2>&1", "").replace(">/dev/null", "").contains('>');
        let wrapper = decision.command.as_ref().filter(|_| decision.confined && may_write)?;
        Some(format!("{wrapper}; exit\n{command}"))
    }

    fn permission_to_wrap(&self) -> Option<&'static str> {
        None
    }

    fn home(&self) -> PathBuf {
        folder_from("CLAUDE_CONFIG_DIR", ".claude")
    }

    fn installing(&self, folder: &Path) -> [Vec<String>; 2] {
        let folder = folder.to_string_lossy().into_owned();
        [[words("plugin marketplace add"), vec![folder]].concat(), words("plugin install wf@wf")]
    }

    fn removing(&self) -> [&'static str; 2] {
        ["plugin uninstall wf@wf", "plugin marketplace remove wf"]
    }

    fn server_settings(&self) -> Value {
        json!({"alwaysLoad": true, "timeout": 86_400_000})
    }

    fn first_step(&self) -> &'static str {
        "Start `claude` anew"
    }

    fn reopening(&self) -> &'static str {
        "claude -c"
    }

    fn headless(&self) -> &'static [&'static str] {
        &["-p", "--permission-mode", "acceptEdits"]
    }
}
