//! The hosts that are driven by command hooks and an MCP server: Claude Code and Codex.
//!
//! Their events become the session's own, so every rule is the same as in Pi. [`hook`] answers a
//! hook, [`Server`] has the agent's tools, and [`setup`] installs the plugin that calls both. What
//! differs between the programs is an [`Adapter`].

mod asking;
mod claude;
mod codex;
mod guard;
mod headless;
mod hooks;
mod record;
mod seat;
pub mod setup;
mod skills;
mod tools;

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;
use wf_engine::Workspace;
use wf_guard::{Call, Decision};

pub(crate) use self::headless::{command_for, obstacle_to_cap, reopening, unknown_cost};
pub use self::hooks::hook;
pub use self::tools::Server;

/// The hosts' names, which are those of their programs too.
pub const NAMES: [&str; 2] = ["claude", "codex"];

fn adapter(name: &str) -> Option<&'static dyn Adapter> {
    [&claude::Claude as &dyn Adapter, &codex::Codex].into_iter().find(|it| it.name() == name)
}

/// All that wf knows of one host.
trait Adapter: Sync {
    fn name(&self) -> &'static str;
    /// Its name for people.
    fn title(&self) -> &'static str;
    /// What the person types before the name of a skill.
    fn sigil(&self) -> char;
    /// What it puts before the name of one of wf's tools.
    fn tool_prefix(&self) -> &'static str;
    /// What its agent has to know about calling those.
    fn tools_guide(&self) -> &'static str;
    /// How its agent starts a subagent that has none of its turns, and waits for it.
    fn subagent_guide(&self) -> &'static str;
    /// The event that tells when calls have ended.
    fn after_calls(&self) -> &'static str;

    /// Prepares a session that has just started.
    fn begin(&self, _workspace: &Workspace) -> std::io::Result<()> {
        Ok(())
    }
    /// Whether a person could answer a question. `pid` is the host's process.
    fn is_attended(&self, event: &Event, pid: u32) -> bool;
    /// Whether a hook can have the person asked about a call, and can end the agent's run.
    fn heeds_hooks_fully(&self) -> bool;
    /// The transcript of the agent or subagent that the event is about.
    fn transcript(&self, event: &Event) -> Option<PathBuf>;
    /// The request that a line of a transcript tells the usage of.
    fn usage_in(&self, line: &Value) -> Option<Used>;

    fn tool(&self, name: &str, input: &Value, cwd: &Path) -> Tool;
    /// What the host should run for a shell command that the guard lets through, if not that.
    ///
    /// The command has to stay in it as it was written, where the person's own rules can see it.
    fn wrapped(&self, command: &str, decision: &Decision) -> Option<String>;
    /// The `permissionDecision` that goes with a wrapped command and grants it nothing.
    fn permission_to_wrap(&self) -> Option<&'static str>;

    /// The folder with its own settings.
    fn home(&self) -> PathBuf;
    /// The arguments that install the plugin in `folder`, and those that remove it.
    fn installing(&self, folder: &Path) -> [Vec<String>; 2];
    fn removing(&self) -> [&'static str; 2];
    /// Takes out of its settings what those commands leave there.
    fn forget(&self) -> anyhow::Result<()> {
        Ok(())
    }
    /// Keys for the entry of wf's MCP server.
    fn server_settings(&self) -> Value;
    /// What the person has to do once the plugin is installed.
    fn first_step(&self) -> &'static str;
    /// Whether the person has done so, as far as can be told.
    fn is_ready(&self) -> bool {
        true
    }
    /// The command that opens its latest session in a folder.
    fn reopening(&self) -> &'static str;
    /// The arguments for a run with nobody there, up to its model and its prompt.
    fn headless(&self) -> &'static [&'static str];
}

/// What a call of one of a host's tools is to wf.
#[derive(Debug, PartialEq)]
enum Tool {
    /// The guard judges it.
    Judged(Call),
    /// It has the host run these commands, which cannot be wrapped.
    Runs(String),
    /// It starts a subagent, with the caller's own turns if it is a fork.
    Subagent { is_fork: bool },
    /// It asks the person, in a way that wf would not hear the answer to.
    Asks,
    /// It has a message sent later, which would pass for the person's.
    Prompts,
    /// It works in another checkout.
    Leaves,
}

/// The tokens of one request to a model. A transcript may tell of it more than once.
#[derive(Clone, Default, PartialEq, serde::Serialize, Deserialize)]
struct Used {
    request: String,
    input: u64,
    output: u64,
}

/// What a hook is given. The hosts agree on these names.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    hook_event_name: String,
    session_id: String,
    /// Set in a subagent.
    agent_id: Option<String>,
    transcript_path: Option<PathBuf>,
    cwd: Option<PathBuf>,
    model: Option<String>,
    /// Why a session starts, or who sent a prompt.
    source: Option<String>,
    prompt: String,
    #[serde(flatten)]
    call: ToolUse,
    tool_calls: Vec<ToolUse>,
    last_assistant_message: Option<String>,
    background_tasks: Vec<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ToolUse {
    tool_name: String,
    tool_input: Value,
    tool_use_id: String,
}

/// The call as the guard sees one of a tool that is called `tool` in Pi.
fn judged_as(tool: &str, input: &Value) -> Call {
    crate::session::ToolCall { tool: tool.to_owned(), input: input.clone(), read_only_hint: false }
        .to_call()
}

/// The folder that `variable` names, or else `usual` in the person's home.
fn folder_from(variable: &str, usual: &str) -> PathBuf {
    let named = std::env::var_os(variable).filter(|it| !it.is_empty()).map(PathBuf::from);
    named.unwrap_or_else(|| std::env::home_dir().unwrap_or_default().join(usual))
}

/// Quotes `text` as one word, with no backslash outside quotes, which Codex's rules cannot read.
fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r#"'"'"'"#))
}

fn words(line: &str) -> Vec<String> {
    line.split(' ').map(str::to_owned).collect()
}

/// wf's words, with Pi's commands spelled as they are in this host.
fn respelled(adapter: &dyn Adapter, text: &str) -> String {
    let mut result = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("/workflow") {
        result += before;
        let is_in_path = result.ends_with(|it: char| !it.is_whitespace() && !"(`".contains(it))
            || after.starts_with(|it: char| it.is_alphanumeric() || "/_".contains(it));
        rest = after;
        match after.strip_prefix("-settings") {
            _ if is_in_path => result += "/workflow",
            Some(after) => (result, rest) = (result + "`wf settings`", after),
            None => result += &format!("{}wf:workflow", adapter.sigil()),
        }
    }
    (result + rest)
        .replace(" in Pi, or `wf", ", or `wf")
        .replace("Pi works as", "The agent works as")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_are_respelled_and_paths_are_not() {
        let text = "Use /workflow-pr (/workflow in Pi, or `wf x`), /workflow-settings, src/workflow.rs, /workflows/a.";
        assert_eq!(
            respelled(&codex::Codex, text),
            "Use $wf:workflow-pr ($wf:workflow, or `wf x`), `wf settings`, src/workflow.rs, /workflows/a."
        );
    }
}
