//! Runs one reviewer as a Pi process, and again if it gives no usable answer.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use serde::Serialize;
use wf_base::process::{Cancel, Ending, Options, Supervisor};
use wf_state::Verdict;

use crate::events::{Problem, Spent, Transcript, brief};
use crate::{Error, Panel, Reply, Request, decision, parse};

/// News of one reviewer.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Progress {
    /// Its role and model, unique within the round.
    pub reviewer: String,
    /// What it is doing. In JSON this is the key `state`, with its fields beside it.
    #[serde(flatten)]
    pub state: Activity,
    /// What it has cost so far, in dollars.
    pub cost: f64,
}

/// What a reviewer is doing. It displays as a few words.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "state", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Activity {
    /// Pi is starting.
    Starting,
    /// The model has been asked.
    Thinking,
    /// It is using a tool.
    Tool {
        /// The tool's name.
        tool: String,
        /// The command, pattern or path, shortened.
        detail: String,
    },
    /// It will be asked again.
    Retrying {
        /// What went wrong.
        reason: String,
        /// How long until then.
        wait_millis: u64,
    },
    /// It has finished.
    Done {
        /// What it decided.
        verdict: Verdict,
    },
}

impl std::fmt::Display for Activity {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Starting => write!(out, "starting"),
            Self::Thinking => write!(out, "thinking"),
            Self::Tool { tool, detail } => write!(out, "{tool} {detail}"),
            Self::Retrying { reason, wait_millis: ..1000 } => write!(out, "retrying: {reason}"),
            Self::Retrying { reason, wait_millis } => {
                write!(out, "retrying in {} s: {reason}", wait_millis / 1000)
            }
            Self::Done { verdict: Verdict::Pass } => write!(out, "pass"),
            Self::Done { verdict: Verdict::Fail } => write!(out, "fail"),
            Self::Done { verdict: Verdict::Unavailable } => write!(out, "no usable answer"),
        }
    }
}

pub(crate) struct Reviewer<'a> {
    pub name: String,
    pub model: Option<&'a str>,
    pub instructions: PathBuf,
    pub guard: &'a Path,
    pub material: &'a str,
    pub request: &'a Request<'a>,
    pub panel: &'a Panel,
    pub cancel: &'a Cancel,
    pub progress: &'a (dyn Fn(Progress) + Sync),
}

pub(crate) struct Outcome {
    pub reviewer: String,
    pub reply: Result<Reply, Problem>,
    /// Every attempt's words, for the replies file.
    pub record: String,
    pub spent: Spent,
    pub elapsed: Duration,
}

impl Reviewer<'_> {
    pub fn run(&self) -> Result<Outcome, Error> {
        let start = Instant::now();
        let mut spent = Spent::default();
        let mut record = String::new();
        let mut retries = Retries::new(self.panel);
        self.tell(Activity::Starting, spent);
        let reply = loop {
            let mut transcript = Transcript::after(spent);
            let reply = self.attempt(retries.timeout, &mut transcript)?;
            spent = transcript.spent;
            let text = transcript.text();
            if !text.trim().is_empty() {
                record += &format!("{}\n\n", text.trim());
            }
            let Err(problem) = &reply else { break reply };
            record += &format!("(No usable answer: {}.)\n\n", problem.text());
            let Some(wait) = retries.after(problem) else { break reply };
            let reason = problem.text().to_owned();
            self.tell(Activity::Retrying { reason, wait_millis: wait.as_millis() as u64 }, spent);
            if !self.cancel.sleep(wait) {
                return Err(Error::Cancelled);
            }
        };
        let verdict = match &reply {
            Ok(reply) => decision::judge(self.request, reply).verdict(),
            Err(_) => Verdict::Unavailable,
        };
        self.tell(Activity::Done { verdict }, spent);
        Ok(Outcome { reviewer: self.name.clone(), reply, record, spent, elapsed: start.elapsed() })
    }

    fn tell(&self, state: Activity, spent: Spent) {
        (self.progress)(Progress { reviewer: self.name.clone(), state, cost: spent.cost });
    }

    /// Runs Pi once. The outer error ends the round, and the inner one only this attempt.
    fn attempt(
        &self,
        timeout: Duration,
        transcript: &mut Transcript,
    ) -> Result<Result<Reply, Problem>, Error> {
        let mut on_line = |line: &[u8]| {
            if let Some(activity) = transcript.read(line) {
                self.tell(activity, transcript.spent);
            }
        };
        let options = Options {
            stdin: self.material.as_bytes(),
            timeout: Some(timeout),
            cancel: Some(self.cancel),
            on_line: Some(&mut on_line),
            keep_last: Some(4096),
        };
        let mut command = self.command();
        // A reviewer may start a server, which would answer for the code of a later round.
        let marks_dir = self.panel.replies_dir.with_file_name("running");
        let output = match Supervisor::new(options).leaving_nothing(&marks_dir).run(&mut command) {
            Ok(output) => output,
            Err(cause) => {
                let program = command.get_program().display();
                let text = format!("cannot start `{program}`: {cause}; install Pi, or set WF_PI");
                return Ok(Err(Problem::Other(text)));
            }
        };
        let stderr = String::from_utf8_lossy(&output.stderr);
        let died = |how: String| {
            let said = if stderr.trim().is_empty() { "it printed no reason" } else { &stderr };
            Some(Problem::Other(format!("Pi {how}: {}", brief(said))))
        };
        let problem = match output.ending {
            Ending::Cancelled => return Err(Error::Cancelled),
            Ending::Exited(0) => transcript.problem(self.model),
            // Pi retries a rate limit itself, so that is the cause even if its time then ran out.
            _ if transcript.is_rate_limited() => transcript.problem(None),
            Ending::TimedOut => Some(Problem::TimedOut(format!(
                "no answer within {} s; `verifyTimeout` sets the limit",
                timeout.as_secs_f32()
            ))),
            Ending::Exited(status) => died(format!("ended with status {status}")),
            Ending::Signalled(signal) => died(format!("was ended by signal {signal}")),
        };
        if let Some(problem) = problem {
            return Ok(Err(problem));
        }
        let reply = parse(&transcript.text());
        if reply.is_void() {
            let text = "the reply has neither a verdict nor a finding".to_owned();
            return Ok(Err(Problem::Other(text)));
        }
        Ok(Ok(reply))
    }

    fn command(&self) -> Command {
        let panel = self.panel;
        let mut command = Command::new(panel.pi.first().map_or("pi", String::as_str));
        command
            .args(panel.pi.iter().skip(1))
            .args(["-p", "--mode", "json", "--no-session", "--offline", "--no-extensions"])
            .args(["--no-skills", "--no-prompt-templates", "--no-themes", "--no-context-files"])
            .args(["--tools", "read,grep,find,ls,bash"])
            // Without both of these, the project's own system prompt files reach the reviewer.
            .args(["--append-system-prompt", "", "--system-prompt"])
            .arg(&self.instructions)
            .current_dir(&panel.root)
            .env("WF_AGENT", "1")
            .env("WF_BIN", &panel.wf_exe);
        if let Some(model) = self.model {
            command.args(["--model", model]);
        }
        if !panel.thinking.is_empty() {
            command.args(["--thinking", &panel.thinking]);
        }
        for extension in &panel.extensions {
            command.arg("-e").arg(extension);
        }
        // The guard comes last, so that it judges a call as other extensions have left it.
        command.arg("-e").arg(self.guard);
        command
    }
}

/// A reviewer gets a second attempt after any problem. With nobody present, it gets one after each
/// of the waits for a rate limit.
struct Retries<'a> {
    timeout: Duration,
    waits: &'a [Duration],
    has_retried: bool,
}

impl<'a> Retries<'a> {
    fn new(panel: &'a Panel) -> Self {
        let waits = if panel.person_present { &[][..] } else { &panel.rate_limit_waits };
        Self { timeout: panel.timeout, waits, has_retried: false }
    }

    /// How long to wait before the next attempt; `None` to give up.
    fn after(&mut self, problem: &Problem) -> Option<Duration> {
        let is_first_problem = !self.has_retried;
        self.has_retried = true;
        if matches!(problem, Problem::RateLimited(_))
            && let Some((wait, later_waits)) = self.waits.split_first()
        {
            self.waits = later_waits;
            return Some(*wait);
        }
        if !is_first_problem {
            return None;
        }
        if matches!(problem, Problem::TimedOut(_)) {
            self.timeout = self.timeout.saturating_mul(2);
        }
        Some(Duration::ZERO)
    }
}
