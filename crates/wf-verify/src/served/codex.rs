//! Codex: how it is started, and what its events mean.

use std::process::Command;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use wf_base::process::{self, Options};
use wf_state::Usage;

use super::{CALL_LIMIT, Dialect, SERVER, Setup, Transcript, not_started};
use crate::reviewer::{News, Problem};
use crate::{Activity, submission};

const FEATURES_OFF: &str = "hooks plugins apps memories goals shell_tool view_image sleep_tool \
    image_generation browser_use computer_use multi_agent tool_suggest unbounded_connection_retries";
/// The rest of the person's configuration stays, since it says how to reach and log in to a model.
const SETTINGS: [&str; 12] = [
    "agents.enabled=false",
    "approval_policy='never'",
    "developer_instructions=''",
    "include_environment_context=false",
    "include_permissions_instructions=false",
    // These are cut down to what the model can take, which puts a summary off for as long as can be.
    "model_auto_compact_token_limit=1000000000",
    "model_context_window=1000000000",
    "notify=[]",
    "project_doc_max_bytes=0",
    "project_root_markers=[]",
    "skills.include_instructions=false",
    "web_search='disabled'",
];
/// It prints nothing while its model thinks or writes, so silence is a weaker sign.
const PATIENCE: u32 = 5;

pub(crate) struct Codex;

impl Codex {
    /// It runs outside the project, whose `.codex` folder it would read.
    fn configured(setup: &Setup<'_>) -> Command {
        let mut command = Command::new("codex");
        // `--disable` refuses a feature that this version lacks.
        let features = FEATURES_OFF.split(' ').map(|name| format!("features.{name}=false"));
        command
            .args(features.chain(SETTINGS.map(String::from)).map(|it| format!("--config={it}")))
            .current_dir(setup.folder);
        command
    }

    /// The person's MCP servers, which can be turned off only by name.
    fn other_servers(setup: &Setup<'_>) -> Result<Vec<String>, Problem> {
        #[derive(Deserialize)]
        struct Server {
            name: String,
        }
        let mut command = Self::configured(setup);
        command.args(["mcp", "list", "--json"]);
        let patience = Self.patience(setup.job.silence);
        let cancel = Some(setup.job.sitting.cancel);
        let options = Options { timeout: Some(patience), cancel, ..Options::default() };
        let output = process::run(&mut command, options)
            .map_err(|cause| not_started(&Self, &command, &cause))?;
        match serde_json::from_slice::<Vec<Server>>(&output.stdout) {
            Ok(servers) => Ok(servers.into_iter().map(|server| server.name).collect()),
            Err(_) => Err(Problem::of_ending("`codex mcp list`", &output, patience)),
        }
    }
}

impl Dialect for Codex {
    fn name(&self) -> &'static str {
        "Codex"
    }

    fn package(&self) -> &'static str {
        "@openai/codex"
    }

    fn reports_cost(&self) -> bool {
        false
    }

    fn patience(&self, silence: Duration) -> Duration {
        silence.saturating_mul(PATIENCE)
    }

    fn command(&self, setup: &Setup<'_>) -> Result<Command, Problem> {
        // Values are TOML, whose texts and lists are written as JSON's are.
        let server = setup.server();
        let others = Self::other_servers(setup)?.into_iter();
        let others: String =
            others.map(|name| format!("{}={{enabled=false}},", json!(name))).collect();
        let mut settings = vec![
            format!("model_instructions_file={}", json!(setup.instructions.to_string_lossy())),
            // Called from a script, a slow tool would return before it has a result.
            format!(
                "mcp_servers={{{others}{SERVER}={{command={},args={},required=true,tool_timeout_sec={},\
                 default_tools_approval_mode='approve',omit_tools_from=['code_mode','deferred']}}}}",
                server["command"],
                server["args"],
                CALL_LIMIT.as_secs(),
            ),
        ];
        // Not all of its models have `max`.
        let effort = setup.effort().map(|level| if level == "max" { "xhigh" } else { level });
        settings.extend(effort.map(|level| format!("model_reasoning_effort='{level}'")));
        let mut command = Self::configured(setup);
        command
            .args(settings.iter().map(|it| format!("--config={it}")))
            // Its patch tool cannot be taken away, and this keeps it from writing.
            .args(["exec", "--sandbox=read-only"])
            .args(["--json", "--ephemeral", "--ignore-rules", "--skip-git-repo-check"])
            .args(setup.model.map(|model| format!("--model={model}")))
            .arg("-");
        Ok(command)
    }

    /// No event tells of a summary, but each one begins a new window.
    fn has_summarised(&self, meta: &Value) -> bool {
        let window = meta["windowId"].as_str().and_then(|id| id.rsplit_once(':')?.1.parse().ok());
        window.is_some_and(|number: u32| number > 0)
    }

    fn read(&self, event: &Value, transcript: &mut Transcript<'_>) {
        match event["type"].as_str().unwrap_or_default() {
            "turn.started" => transcript.tell(News::Activity(Activity::Thinking)),
            "item.started" => transcript.begun(),
            "item.completed" => read_item(&event["item"], transcript),
            "error" => {
                let said = event["message"].as_str().unwrap_or_default();
                if said.starts_with("Reconnecting") {
                    transcript.text.clear();
                    transcript.retrying(said, is_outage(said), 0);
                }
            }
            "turn.completed" => {
                let count = |kind: &str| event["usage"][kind].as_u64().unwrap_or(0);
                transcript.begun();
                transcript.add_usage(Usage::new(
                    count("input_tokens"),
                    count("output_tokens"),
                    0.0,
                ));
                transcript.end(Ok(()));
            }
            "turn.failed" => {
                let said = event["error"]["message"].as_str().unwrap_or("no reason");
                let is_too_long = pattern!(r"(?i)context.(window|length)").is_match(said);
                transcript.end(Err(transcript.provider_error(said, is_too_long, is_outage(said))));
            }
            _ => {}
        }
    }
}

fn read_item(item: &Value, transcript: &mut Transcript<'_>) {
    let said = item["message"].as_str().unwrap_or_default();
    match item["type"].as_str().unwrap_or_default() {
        "agent_message" => transcript.text.extend(item["text"].as_str().map(str::to_owned)),
        "mcp_tool_call" => {
            if item["tool"] != submission::TOOL || item["status"] != "completed" {
                transcript.text.clear();
            }
            transcript.tell(News::Activity(Activity::Thinking));
        }
        "error" if said.contains("model rerouted") => transcript.changed_model(said),
        _ => {}
    }
}

/// Codex has its own words for these, without the status.
fn is_outage(said: &str) -> bool {
    pattern!(r"(?i)error sending request|connection failed|high demand|at capacity").is_match(said)
}
