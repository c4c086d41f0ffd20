//! Live news of preflight and reviewers: JSON lines with `--json`, else plain lines on a terminal.

use std::io::{self, IsTerminal};
use std::sync::Mutex;

use serde_json::{Value, json};
use wf_base::process::Cancel;
use wf_base::text;
use wf_state::{CheckOutcome, Verdict, Workflow};
use wf_verify::{Activity, preflight};

use crate::output::{json_line, show};
use crate::view::widget;

pub struct Board {
    json: bool,
    /// Raised when nobody is left to read the news.
    cancel: Cancel,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    workflow: Option<Workflow>,
    rows: Vec<Row>,
}

struct Row {
    name: String,
    line: String,
    cost: f64,
}

impl Board {
    pub fn new(json: bool, cancel: &Cancel) -> Self {
        Self { json, cancel: cancel.clone(), state: Mutex::default() }
    }

    /// Starts afresh for the effect that `workflow` has pending.
    pub fn begin(&self, workflow: &Workflow) {
        let mut state = self.state.lock().expect("no holder panics");
        *state = State { workflow: Some(workflow.clone()), rows: Vec::new() };
        self.emit(&state, json!({"stage": workflow.stage}));
    }

    /// Lets the extension tell a long review from a hung wf.
    pub fn heartbeat(&self) {
        self.emit(&self.state.lock().expect("no holder panics"), json!({}));
    }

    pub fn preflight(&self, news: preflight::Progress) {
        let (mark, state) = match news.outcome {
            None => ("…", "running"),
            Some(CheckOutcome::Passed) => ("✓", "passed"),
            Some(CheckOutcome::Failed) => ("✗", "failed"),
            Some(CheckOutcome::TimedOut) => ("✗", "timed out"),
        };
        self.update(&news.command, mark, state, 0.0, json!({"preflight": news}));
    }

    pub fn reviewer(&self, news: wf_verify::Progress) {
        let mark = match news.state {
            Activity::Done { verdict: Verdict::Pass } => "✓",
            Activity::Done { .. } => "✗",
            Activity::Retrying { .. } => "!",
            _ => "…",
        };
        self.update(
            &news.reviewer,
            mark,
            &news.state.to_string(),
            news.cost,
            json!({"reviewer": news}),
        );
    }

    fn update(&self, name: &str, mark: &str, doing: &str, cost: f64, event: Value) {
        let line = text::shorten(&text::one_line(&format!("{mark} {name}: {doing}")), 160);
        let mut state = self.state.lock().expect("no holder panics");
        let earlier = state.rows.iter().position(|row| row.name == name);
        let is_news = earlier.is_none_or(|at| !state.rows[at].line.starts_with(mark));
        if !self.json && is_news && io::stderr().is_terminal() {
            let _ = show(io::stderr(), &line);
        }
        let row = Row { name: name.to_owned(), line, cost };
        match earlier {
            Some(at) => state.rows[at] = row,
            None => state.rows.push(row),
        }
        self.emit(&state, event);
    }

    fn emit(&self, state: &State, mut event: Value) {
        if !self.json {
            return;
        }
        let running_cost = state.rows.iter().map(|row| row.cost).sum();
        let top = state.workflow.iter().flat_map(|workflow| widget::lines(workflow, running_cost));
        let rows = state.rows.iter().map(|row| format!("  {}", row.line));
        event["widget"] = top.chain(rows).collect();
        if json_line(io::stderr(), &event).is_err() {
            self.cancel.cancel();
        }
    }
}
