//! Claude Code: how it is started, and what its events mean.

use std::process::Command;

use serde_json::{Value, json};
use wf_state::Usage;

use super::{CALL_LIMIT, Dialect, SERVER, Setup, Transcript};
use crate::reviewer::{News, Problem, brief};
use crate::{Activity, submission};

const SWITCHES: [&str; 8] = [
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY",
    // An `@path` in a diff would have that file sent, unscreened.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS",
    "CLAUDE_CODE_DISABLE_FILE_MENTIONS",
    // A long call would return before it has a result.
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS",
    "CLAUDE_CODE_DISABLE_MCP_TASK_BACKGROUND",
    "CLAUDE_CODE_NO_MODEL_FALLBACK",
    // A summary would replace the material that is under review.
    "DISABLE_COMPACT",
];
/// Its own ten would take minutes, while a fallback model or a person waits.
const RETRIES: (&str, &str) = ("CLAUDE_CODE_MAX_RETRIES", "3");

pub(crate) struct Claude;

impl Dialect for Claude {
    fn name(&self) -> &'static str {
        "Claude Code"
    }

    fn package(&self) -> &'static str {
        "@anthropic-ai/claude-code"
    }

    fn reports_cost(&self) -> bool {
        true
    }

    fn command(&self, setup: &Setup<'_>) -> Result<Command, Problem> {
        let sitting = setup.job.sitting;
        let mut server = setup.server();
        server["alwaysLoad"] = true.into();
        let mut command = Command::new("claude");
        command
            .args(["-p", "--output-format=stream-json", "--verbose", "--include-partial-messages"])
            // The person's own settings say how to log in, and which model is the default.
            .args(["--setting-sources=user", "--settings", r#"{"disableAllHooks":true}"#])
            .args(["--no-session-persistence", "--disable-slash-commands", "--strict-mcp-config"])
            .arg(format!("--mcp-config={}", json!({"mcpServers": {SERVER: server}})))
            .args([
                "--tools=",
                "--permission-mode=dontAsk",
                &format!("--allowedTools=mcp__{SERVER}"),
            ])
            .arg("--system-prompt-file")
            .arg(&setup.instructions)
            .args(setup.model.map(|model| format!("--model={model}")))
            .args(setup.effort().map(|level| format!("--effort={level}")))
            // It tells its cost only at its end, so until then it has to watch the cap itself.
            .args(
                sitting
                    .listener
                    .money_left()
                    .map(|it| format!("--max-budget-usd={}", it.max(1e-6))),
            )
            .current_dir(&sitting.panel.root)
            .envs(SWITCHES.map(|name| (name, "1")))
            .env("MCP_TOOL_TIMEOUT", CALL_LIMIT.as_millis().to_string())
            // With this, it takes itself for a part of the Claude Code that hosts the workflow.
            .env_remove("CLAUDECODE");
        if std::env::var_os(RETRIES.0).is_none() {
            command.env(RETRIES.0, RETRIES.1);
        }
        Ok(command)
    }

    fn read(&self, event: &Value, transcript: &mut Transcript<'_>) {
        let parts = || event["message"]["content"].as_array().into_iter().flatten();
        match (word(&event["type"]), word(&event["subtype"])) {
            ("system", "init") => {
                let mut tools = event["tools"].as_array().into_iter().flatten();
                if !tools.any(|tool| word(tool).ends_with(submission::TOOL)) {
                    let text =
                        "Claude Code did not take wf's tools; its settings may forbid MCP servers";
                    transcript.void(Problem::Other(text.to_owned()));
                }
            }
            ("system", "status") => transcript.tell(News::Activity(Activity::Thinking)),
            ("system", "api_retry") => {
                let said = with_status(&event["error_status"], word(&event["error"]));
                transcript.retrying(&said, true, count(&event["retry_delay_ms"]));
            }
            ("system", "model_fallback") => transcript.changed_model(word(&event["content"])),
            ("system", "compact_boundary") => transcript.void(transcript.summary_problem()),
            ("rate_limit_event", _) if event["rate_limit_info"]["status"] == "rejected" => {
                transcript.retry_after =
                    format!("resets at {}", event["rate_limit_info"]["resetsAt"]);
            }
            ("stream_event", _) => read_stream(event, transcript),
            // An error is printed as a message too.
            ("assistant", _) if event["message"]["model"] != "<synthetic>" => {
                for part in parts() {
                    match word(&part["type"]) {
                        "text" => transcript.text.push(word(&part["text"]).to_owned()),
                        "tool_use" if !word(&part["name"]).ends_with(submission::TOOL) => {
                            transcript.text.clear();
                        }
                        _ => {}
                    }
                }
            }
            ("user", _) if parts().any(|part| part["is_error"] == true) => transcript.text.clear(),
            ("result", _) => read_result(event, transcript),
            _ => {}
        }
    }
}

fn read_stream(event: &Value, transcript: &mut Transcript<'_>) {
    if event["abandoned_blocks"].is_object() {
        transcript.text.clear();
    }
    if event["event"]["type"] == "message_start" {
        let usage = &event["event"]["message"]["usage"];
        let kinds = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];
        transcript.begun();
        transcript.add_usage(Usage::new(kinds.iter().map(|it| count(&usage[it])).sum(), 0, 0.0));
    }
}

fn read_result(event: &Value, transcript: &mut Transcript<'_>) {
    let models = || event["modelUsage"].as_object().into_iter().flat_map(|it| it.values());
    let total = |kind: &str| models().map(|model| count(&model[kind])).sum::<u64>();
    let input = ["inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"].map(total);
    transcript.add_usage(Usage::new(
        input.iter().sum::<u64>().saturating_sub(transcript.used.input_tokens),
        total("outputTokens").saturating_sub(transcript.used.output_tokens),
        event["total_cost_usd"].as_f64().unwrap_or(0.0) - transcript.used.cost,
    ));
    // After a provider's error, `subtype` still says "success".
    let ending = if event["is_error"] != false || event["subtype"] != "success" {
        let said = [&event["result"], &event["errors"][0], &event["subtype"]];
        let said = said.into_iter().map(word).find(|it| !it.is_empty()).unwrap_or("no reason");
        let said = with_status(&event["api_error_status"], said);
        let is_too_long =
            matches!(word(&event["terminal_reason"]), "prompt_too_long" | "blocking_limit");
        let is_passing = pattern!(r"(?i)unable to connect|timed out").is_match(&said);
        Err(transcript.provider_error(&said, is_too_long, is_passing))
    } else {
        match word(&event["stop_reason"]) {
            "end_turn" | "tool_use" => Ok(()),
            reason => {
                Err(Problem::Other(format!("the reply was not finished ({})", brief(reason))))
            }
        }
    };
    transcript.end(ending);
}

fn with_status(status: &Value, said: &str) -> String {
    status.as_u64().map_or(said.to_owned(), |status| format!("{status} {said}"))
}

fn word(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}
