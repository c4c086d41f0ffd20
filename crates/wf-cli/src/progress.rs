//! Live news of the engine's work: JSON lines with `--json`, else plain lines on a terminal.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::{Value, json};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use wf_base::process::Cancel;
use wf_base::text;
use wf_engine::{Observer, Watch};
use wf_session::report::widget;
use wf_state::{CheckOutcome, Usage, Verdict, Workflow};
use wf_verify::Activity;

use crate::output::{json_line, show};

/// The extension takes a longer silence for a hang.
const HEARTBEAT: Duration = Duration::from_secs(2);

/// Runs `work` with its progress shown. An interrupt stops it, so that children end before wf does.
pub fn watched<T>(json: bool, work: impl FnOnce(&Watch<'_>) -> Result<T>) -> Result<T> {
    let cancel = Cancel::default();
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        signal_hook::flag::register(signal, cancel.0.clone())?;
    }
    let board = &Board { json, cancel: cancel.clone(), state: Mutex::default() };
    let (working, finished) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            while finished.recv_timeout(HEARTBEAT) == Err(RecvTimeoutError::Timeout) {
                board.emit(&board.state(), json!({"working": true}));
            }
        });
        // Dropping the sender ends the thread, even after a panic.
        let _working = working;
        work(&Watch::new(board, cancel))
    })
}

struct Board {
    json: bool,
    /// Raised when nobody is left to read the news.
    cancel: Cancel,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    workflow: Option<Workflow>,
    rows: Vec<Row>,
    /// What reviewers have used since `workflow` was read.
    used: Usage,
}

/// A command or a reviewer.
#[derive(Default)]
struct Row {
    name: String,
    mark: &'static str,
    doing: String,
    /// When a command that is still running began.
    running_since: Option<Instant>,
    last_line: String,
}

impl Row {
    fn line(&self) -> String {
        let mut line = format!("{} {}: {}", self.mark, self.name, self.doing);
        if let Some(seconds) = self.running_since.map(|since| since.elapsed().as_secs())
            && seconds > 0
        {
            line += &format!(" for {seconds} s");
        }
        if !self.last_line.is_empty() {
            line += &format!(" · {}", self.last_line);
        }
        text::shorten(&text::one_line(&line), 160)
    }
}

impl Observer for Board {
    fn effect_began(&self, workflow: &Workflow) {
        let mut state = self.state();
        *state = State { workflow: Some(workflow.clone()), ..State::default() };
        self.emit(&state, json!({"stage": workflow.stage}));
    }

    fn check(&self, news: wf_checks::Progress) {
        let (mark, doing) = match news.outcome {
            None => ("…", "running"),
            Some(CheckOutcome::Passed) => ("✓", "passed"),
            Some(CheckOutcome::Failed) => ("✗", "failed"),
            Some(CheckOutcome::TimedOut) => ("✗", "timed out"),
        };
        let mut row =
            Row { name: news.command.clone(), mark, doing: doing.into(), ..Row::default() };
        if news.outcome.is_none() {
            row.running_since = Some(Instant::now());
        }
        self.update(row, json!({"preflight": news}));
    }

    /// The next heartbeat shows it.
    fn check_printed(&self, command: &str, line: &str) {
        if let Some(row) = self.state().rows.iter_mut().find(|row| row.name == command) {
            line.clone_into(&mut row.last_line);
        }
    }

    fn pull_request(&self, news: &str) {
        let row =
            Row { name: "pull request".into(), mark: "…", doing: news.into(), ..Row::default() };
        self.update(row, json!({"pullRequest": news}));
    }

    fn reviewer_used(&self, usage: Usage) {
        self.state().used += usage;
    }

    fn reviewer(&self, news: wf_verify::Progress) {
        let mark = match news.state {
            Activity::Done { verdict: Verdict::Pass } => "✓",
            Activity::Done { .. } => "✗",
            Activity::Retrying { .. } => "!",
            _ => "…",
        };
        let doing = news.state.to_string();
        let row = Row { name: news.reviewer.clone(), mark, doing, ..Row::default() };
        self.update(row, json!({"reviewer": news}));
    }
}

impl Board {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no holder panics")
    }

    fn update(&self, row: Row, event: Value) {
        let mut state = self.state();
        let earlier = state.rows.iter().position(|earlier| earlier.name == row.name);
        let is_news = earlier.is_none_or(|at| state.rows[at].mark != row.mark);
        if !self.json && is_news && io::stderr().is_terminal() {
            let _ = show(io::stderr(), &row.line());
        }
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
        let mut lines = Vec::new();
        if let Some(workflow) = &state.workflow {
            lines = widget::lines(workflow, state.used);
        }
        lines.extend(state.rows.iter().map(|row| format!("  {}", row.line())));
        if !lines.is_empty() {
            event["widget"] = lines.into();
        }
        if json_line(io::stderr(), &event).is_err() {
            self.cancel.cancel();
        }
    }
}
