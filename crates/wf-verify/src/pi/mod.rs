//! Pi as a reviewer's program: how it is started, and what its output means.
//!
//! Pi 0.73 is provided for in `Launch::adapt_to_pi_0_73` (its flags), `Transcript::is_whole` (its
//! cut streams) and the extension's `session_start`.

mod events;
mod extension;

use std::cell::{Cell, RefCell};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::json;
use wf_base::file::{self, FileError};
use wf_base::process::{self, Ending, Options, Output};

pub use self::events::usage_in;
use self::events::{Transcript, WaitingCall};
use crate::prompt::needed_window;
use crate::reviewer::{Attempt, Job, News, Problem, Program, Sitting};
use crate::{Error, Panel, submission};

/// How long Pi may take to exit by itself once the attempt is decided.
const EXIT_GRACE: Duration = Duration::from_secs(1);
const NO_MAX_THINKING: &str = "this Pi has no thinking level `max`";
/// Current Pi has this provider in an extension, which `--no-extensions` turns off with the rest.
const LLAMA_CPP_EXTENSION: &str = "builtin:llama.cpp";

/// How to start Pi.
#[derive(Clone, Debug)]
pub struct Pi {
    /// The program and its first arguments.
    pub command: Vec<String>,
    /// Extensions to load, for the models that they provide.
    pub extensions: Vec<PathBuf>,
    /// A key that Pi does not have by itself.
    pub api_key: Option<ApiKey>,
}

/// A provider's key. It is never shown, stored, or put in a program's arguments.
#[derive(Clone, serde::Deserialize)]
pub struct ApiKey {
    provider: String,
    secret: String,
}

impl ApiKey {
    fn is_for(&self, model: Option<&str>) -> bool {
        model.and_then(|model| model.split_once('/')).is_some_and(|(it, _)| it == self.provider)
    }
}

impl std::fmt::Debug for ApiKey {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "a key for {}", self.provider)
    }
}

/// How Pi is started for one model. It is adapted to what that Pi turns out to lack.
pub(crate) struct Launch<'a> {
    model: Option<&'a str>,
    thinking: &'a str,
    loads_llama_cpp: bool,
}

impl Program for Launch<'_> {
    /// What it finds this Pi to lack costs no request.
    fn attempt(&mut self, job: &Job<'_>, hear: &mut dyn FnMut(News)) -> Result<Attempt, Error> {
        loop {
            let transcript = RefCell::new(Transcript::new(self.model, &job.prompt.text));
            let failure = self.run(job, &transcript, hear)?;
            let transcript = transcript.into_inner();
            let problem = failure.or_else(|| transcript.problem());
            if !problem.as_ref().is_some_and(|problem| self.adapt_to_pi_0_73(problem.text())) {
                let is_whole = transcript.is_whole();
                return Ok(Attempt { answer: transcript.answer(), is_whole, problem });
            }
        }
    }
}

impl<'a> Launch<'a> {
    pub fn new(panel: &'a Panel, model: Option<&'a str>) -> Self {
        let loads_llama_cpp = model.is_some_and(|model| model.starts_with("llama.cpp/"));
        Self { model, thinking: &panel.thinking, loads_llama_cpp }
    }

    /// Gives up what Pi 0.73 lacks, if that is the `problem`, and says whether it was.
    fn adapt_to_pi_0_73(&mut self, problem: &str) -> bool {
        if self.thinking == "max" && problem == NO_MAX_THINKING {
            self.thinking = "xhigh";
            return true;
        }
        problem.contains(LLAMA_CPP_EXTENSION) && std::mem::take(&mut self.loads_llama_cpp)
    }

    /// Runs Pi once. Returns how the process failed, unless `transcript` has the cause.
    fn run(
        &self,
        job: &Job<'_>,
        transcript: &RefCell<Transcript<'_>>,
        hear: &mut dyn FnMut(News),
    ) -> Result<Option<Problem>, Error> {
        let Job { sitting: Sitting { panel, cancel, scratch, .. }, silence, .. } = *job;
        let folder =
            tempfile::tempdir_in(scratch).map_err(FileError::io("make a folder in", scratch))?;
        let mut command = self.command(job, folder.path())?;
        let spent_on_scripts = Cell::new(Duration::ZERO);
        let mut on_line = |line: &[u8]| {
            let mut transcript = transcript.borrow_mut();
            let was_whole = transcript.is_whole();
            if let Some(news) = transcript.read(line) {
                hear(news);
            }
            if let Some(WaitingCall { number, review }) = transcript.waiting_call.take() {
                let start = Instant::now();
                let word = json!(job.objections(&review)).to_string();
                spent_on_scripts.set(spent_on_scripts.get() + start.elapsed());
                let path = folder.path().join(format!("call-{number}.json"));
                if let Err(error) = file::write_atomic(&path, word.as_bytes()) {
                    log::warn!("a reviewer's call was not answered: {error}");
                }
            }
            if let Some(number) = transcript.waiting_request.take()
                && job.sitting.listener.may_spend()
                && let Err(error) = fs::write(folder.path().join(format!("request-{number}")), "")
            {
                log::warn!("a reviewer's request was not let through: {error}");
            }
            if !was_whole && transcript.is_whole() && transcript.problem().is_none() {
                hear(News::Answered(transcript.answer()));
            }
        };
        let mut last_heard = Duration::ZERO;
        let mut is_out_of_time = false;
        let mut is_time_up = |now: Duration| {
            let mut transcript = transcript.borrow_mut();
            if let Some(pause) = transcript.take_sign_of_life() {
                last_heard = now + pause;
            }
            is_out_of_time = now >= panel.time_limit + spent_on_scripts.get();
            let patience = if transcript.is_decided() { EXIT_GRACE } else { silence };
            is_out_of_time || now.saturating_sub(last_heard) >= patience
        };
        let marks_dir = panel.marks_dir();
        let message = job.message();
        let options = Options {
            stdin: message.as_bytes(),
            cancel: Some(cancel),
            on_line: Some(&mut on_line),
            keep_last: Some(4096),
            is_time_up: Some(&mut is_time_up),
            marks_dir: Some(&marks_dir),
            ..Options::default()
        };
        let output = match process::run(&mut command, options) {
            Ok(output) if output.ending == Ending::Cancelled => return Err(Error::Cancelled),
            Ok(output) => output,
            Err(cause) => {
                let program = command.get_program().display();
                let text = format!("cannot start `{program}`: {cause}; install Pi, or set WF_PI");
                return Ok(Some(Problem::Final(text)));
            }
        };

        let mut transcript = transcript.borrow_mut();
        let reading = fs::read(folder.path().join("error.json")).unwrap_or_default();
        transcript.reading = serde_json::from_slice(&reading).unwrap_or_default();
        // Pi retries a rate limit itself, so that is the cause even if its time then ran out.
        let is_rate_limited = matches!(transcript.problem(), Some(Problem::Passing { .. }));
        if output.success() || transcript.is_decided() || is_rate_limited {
            return Ok(None);
        }
        if is_out_of_time {
            return Ok(Some(Problem::late(panel.time_limit)));
        }
        Ok(Some(problem_of_ending(&output, silence)))
    }

    /// Writes what Pi and the extension need into `folder`.
    fn command(&self, job: &Job<'_>, folder: &Path) -> Result<Command, Error> {
        let Job { sitting: Sitting { panel, scratch, .. }, role, prompt, .. } = *job;
        let pi = &panel.pi;
        let instructions = folder.join(role.name()).with_extension("md");
        let temp_dir = folder.join("tmp");
        fs::create_dir(&temp_dir).map_err(FileError::io("make", &temp_dir))?;
        // Providers send requests with one key to one cache. Pi's own is new for each process.
        let cache_key =
            format!("wf-{}", &wf_base::digest(panel.root.as_os_str().as_encoded_bytes())[..12]);
        let orders = folder.join("orders.json");
        let orders_json = json!({
            "tool": submission::tool(),
            "folder": folder,
            "seam": crate::prompt::SEAM,
            "cacheKey": cache_key,
            "neededWindow": needed_window(&prompt.text),
            "thinking": self.thinking,
            "tempDir": temp_dir,
            "asksFirst": job.sitting.listener.money_left().is_some(),
            "seconds": panel.time_limit.as_secs(),
        });
        for (path, text) in [
            (&instructions, crate::prompt::instructions(role, panel.time_limit)),
            (&orders, orders_json.to_string()),
        ] {
            fs::write(path, text).map_err(FileError::io("write", path))?;
        }

        let mut command = Command::new(pi.command.first().map_or("pi", String::as_str));
        command
            .args(pi.command.iter().skip(1))
            .args(["-p", "--mode", "json", "--no-session", "--offline", "--no-extensions"])
            .args(["--no-skills", "--no-prompt-templates", "--no-themes", "--no-context-files"])
            .args(["--tools", &format!("read,bash,{}", submission::TOOL)])
            // Without both of these, the project's own system prompt files reach the reviewer.
            .args(["--append-system-prompt", "", "--system-prompt"])
            .arg(&instructions)
            .current_dir(&panel.root)
            .env("WF_AGENT", "1")
            .env("WF_BIN", &panel.wf_exe)
            .env("WF_REVIEW_ORDERS", &orders);
        if let Some(model) = self.model {
            command.args(["--model", model]);
        }
        // Anyone can read a process's arguments. The extension takes this out of the environment.
        if let Some(key) = pi.api_key.as_ref().filter(|key| key.is_for(self.model)) {
            command.env("WF_REVIEW_KEY", &key.secret);
        }
        if !self.thinking.is_empty() {
            command.args(["--thinking", self.thinking]);
        }
        if self.loads_llama_cpp {
            command.args(["-e", LLAMA_CPP_EXTENSION]);
        }
        for extension in &pi.extensions {
            command.arg("-e").arg(extension);
        }
        // The guard comes last, so that it judges a call as other extensions have left it.
        command.arg("-e").arg(extension::install(scratch)?);
        Ok(command)
    }
}

fn problem_of_ending(output: &Output, silence: Duration) -> Problem {
    let lacks_model = pattern!(r"(?i)model .* not found|unknown provider");
    match Problem::of_ending("Pi", output, silence) {
        Problem::Other(text) if lacks_model.is_match(&String::from_utf8_lossy(&output.stderr)) => {
            Problem::Other(
                text + " If an extension provides the model, name it in `stages.verify.extensions`",
            )
        }
        problem => problem,
    }
}
