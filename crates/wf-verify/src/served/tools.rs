//! The two tools of a reviewer: a guarded shell, and the one that takes its review.

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::{Value, json};
use wf_base::mcp::{self, Call};
use wf_base::text::gist;

use super::{Dialect, shell};
use crate::reviewer::{Answer, Job, Problem};
use crate::{Activity, submission};

/// The share of its time after which the reviewer is told to finish.
const NEARLY_ALL: f64 = 0.75;
const HANDED_IN: &str = "Handed in. End your turn now, with no more calls or words.";

pub(super) struct Tools<'a> {
    dialect: &'a dyn Dialect,
    job: &'a Job<'a>,
    temp_dir: &'a Path,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    answer: Answer,
    activities: Vec<Activity>,
    running_calls: usize,
    running_scripts: usize,
    saw_summary: bool,
    last_look: Duration,
    /// The time that wf's own runs of scripts take is not the reviewer's.
    time_used: Duration,
}

/// What has happened at the tools.
pub(super) struct Desk {
    /// Since the last look.
    pub activities: Vec<Activity>,
    pub is_busy: bool,
}

impl<'a> Tools<'a> {
    pub fn new(dialect: &'a dyn Dialect, job: &'a Job<'a>, temp_dir: &'a Path) -> Self {
        Self { dialect, job, temp_dir, state: Mutex::default() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `now` is how long the program has run.
    pub fn look(&self, now: Duration) -> Desk {
        let mut state = self.state();
        let passed = now.saturating_sub(std::mem::replace(&mut state.last_look, now));
        if state.running_scripts == 0 {
            state.time_used += passed;
        }
        Desk { activities: std::mem::take(&mut state.activities), is_busy: state.running_calls > 0 }
    }

    pub fn answer(&self) -> Answer {
        self.state().answer.clone()
    }

    /// Whether a call came from a model that no longer had the material.
    pub fn saw_summary(&self) -> bool {
        self.state().saw_summary
    }

    /// Why the reviewer has to be stopped.
    pub fn problem(&self) -> Option<Problem> {
        let state = self.state();
        let limit = self.job.sitting.panel.time_limit;
        state.answer.hopeless().or_else(|| (state.time_used >= limit).then(|| Problem::late(limit)))
    }

    fn take_review(&self, call: &Call<'_>) -> Result<String, String> {
        let review = tidied(call.arguments, "");
        self.state().running_scripts += 1;
        let objections = self.job.objections(&review);
        let mut state = self.state();
        state.running_scripts -= 1;
        if objections.is_empty() {
            state.answer.accepted.push(review);
            // This saves Claude Code a last request. Codex has no such way.
            call.annotate(json!({"claude/endTurn": true}));
            return Ok(HANDED_IN.to_owned());
        }
        state.answer.rejected.push(review);
        Err(format!(
            "Not handed in.\n{}\nCall it again with the whole review.",
            objections.join("\n")
        ))
    }

    fn run_command(&self, call: &Call<'_>) -> Result<String, String> {
        let panel = self.job.sitting.panel;
        let mut result = shell::run(panel, self.temp_dir, call);
        if self.state().time_used > panel.time_limit.mul_f64(NEARLY_ALL) {
            let (Ok(text) | Err(text)) = &mut result;
            *text += "\n[Your time is nearly used up. Hand in your review now.]";
        }
        result
    }
}

impl mcp::Tools for Tools<'_> {
    fn list(&self) -> Vec<Value> {
        let mut review = submission::tool();
        let schema = review["parameters"].take();
        let review = json!({"name": review["name"], "description": review["description"], "inputSchema": schema});
        vec![shell::tool(), review]
    }

    fn call(&self, call: &Call<'_>) -> Result<String, String> {
        let detail = gist(call.arguments["command"].as_str().unwrap_or_default(), 80);
        self.state().activities.push(Activity::Tool { tool: gist(call.name, 80), detail });
        self.state().saw_summary |= self.dialect.has_summarised(call.meta);
        self.state().running_calls += 1;
        let result = match call.name {
            submission::TOOL => self.take_review(call),
            shell::TOOL => self.run_command(call),
            _ => Err("There is no such tool.".to_owned()),
        };
        // The program's next request waits for this result, and wf can hold it back nowhere else.
        // The review that is handed in has been paid for.
        if call.name != submission::TOOL || result.is_err() {
            let _ = self.job.wait_for_leave(call.cancel);
        }
        self.state().running_calls -= 1;
        result
    }
}

/// Models often give a list as its JSON text, and a word in capitals as the prompt has it.
fn tidied(value: &Value, key: &str) -> Value {
    match (value, key) {
        (Value::Array(items), _) => items.iter().map(|item| tidied(item, "")).collect(),
        (Value::Object(fields), _) => {
            let given = fields.iter().filter(|(_, inner)| !inner.is_null());
            given.map(|(name, inner)| (name.clone(), tidied(inner, name))).collect()
        }
        (Value::String(word), "verdict" | "severity" | "ruling") => {
            word.trim().to_lowercase().into()
        }
        (Value::String(text), "findings" | "rulings" | "forPerson") => {
            serde_json::from_str(text).map_or_else(|_| json!([text]), |list| tidied(&list, ""))
        }
        _ => value.clone(),
    }
}
