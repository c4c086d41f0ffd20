//! Runs Pi once, for one prompt.

use std::cell::RefCell;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde_json::json;
use wf_base::file::FileError;
use wf_base::process::{Ending, Options, Output, Supervisor};

use super::events::{News, Transcript};
use super::problem::brief;
use super::{Problem, Reviewer, Sitting, Tried};
use crate::prompt::Prompt;
use crate::{Error, Panel, Reply, submission};

/// How long Pi may take to exit by itself once the attempt is decided.
const EXIT_GRACE: Duration = Duration::from_secs(1);
/// Current Pi has this provider in an extension, which `--no-extensions` turns off with the rest.
const LLAMA_CPP_EXTENSION: &str = "builtin:llama.cpp";

/// How Pi is started for one model. It is adapted to what that Pi turns out to lack.
pub(super) struct Launch<'a> {
    pub model: Option<&'a str>,
    thinking: &'a str,
    loads_llama_cpp: bool,
}

impl<'a> Launch<'a> {
    pub fn new(panel: &'a Panel, model: Option<&'a str>) -> Self {
        let loads_llama_cpp = model.is_some_and(|model| model.starts_with("llama.cpp/"));
        Self { model, thinking: &panel.thinking, loads_llama_cpp }
    }

    /// Whether it has changed so that `problem` will not recur. These problems cost no request.
    pub fn adapt_to(&mut self, problem: &Problem) -> bool {
        if *problem == Problem::LacksMaxThinking && self.thinking == "max" {
            self.thinking = "xhigh";
            return true;
        }
        if self.loads_llama_cpp && problem.text().contains(LLAMA_CPP_EXTENSION) {
            self.loads_llama_cpp = false;
            return true;
        }
        false
    }
}

impl Reviewer<'_> {
    /// A usable answer is written to `kept_file` the moment that it is whole.
    pub(super) fn attempt(
        &mut self,
        launch: &Launch<'_>,
        prompt: &Prompt,
        silence: Duration,
        kept_file: Option<&Path>,
    ) -> Tried<Reply> {
        let Sitting { panel, options, cancel, listener, scratch, .. } = self.sitting;
        let job =
            tempfile::tempdir_in(scratch).map_err(FileError::io("make a folder in", scratch))?;
        let mut command = self.command(launch, prompt, job.path())?;
        let transcript = RefCell::new(Transcript::new(launch.model, prompt));
        let mut on_line = |line: &[u8]| {
            let mut transcript = transcript.borrow_mut();
            let was_whole = transcript.is_whole();
            match transcript.read(line) {
                Some(News::Activity(activity)) => self.tell(activity),
                Some(News::Used(usage)) => {
                    self.outcome.used += usage;
                    listener.used(usage);
                }
                None => {}
            }
            if !was_whole && transcript.is_whole() {
                keep(&transcript, prompt, kept_file);
            }
        };
        let mut last_heard = Duration::ZERO;
        let mut is_out_of_time = false;
        let mut is_time_up = |now: Duration| {
            let mut transcript = transcript.borrow_mut();
            if let Some(pause) = transcript.take_sign_of_life() {
                last_heard = now + pause;
            }
            is_out_of_time = now >= options.time_limit;
            let patience = if transcript.is_decided() { EXIT_GRACE } else { silence };
            is_out_of_time || now.saturating_sub(last_heard) >= patience
        };
        let process = Options {
            stdin: prompt.text.as_bytes(),
            timeout: None,
            cancel: Some(cancel),
            on_line: Some(&mut on_line),
            keep_last: Some(4096),
        };
        // A reviewer may start a server, which would answer for the code of a later round.
        let marks_dir = panel.replies_dir.with_file_name("running");
        let supervisor =
            Supervisor::new(process).leaving_nothing(&marks_dir).until(&mut is_time_up);
        let output = match supervisor.run(&mut command) {
            Ok(output) if output.ending == Ending::Cancelled => return Err(Error::Cancelled),
            Ok(output) => output,
            Err(cause) => {
                let program = command.get_program().display();
                let text = format!("cannot start `{program}`: {cause}; install Pi, or set WF_PI");
                return Ok(Err(Problem::Final(text)));
            }
        };

        let transcript = transcript.into_inner();
        let answer = transcript.answer();
        self.outcome.record += &answer.record();
        // Pi retries a rate limit itself, so that is the cause even if its time then ran out.
        if !output.success() && !transcript.is_decided() && !transcript.is_rate_limited() {
            if is_out_of_time {
                let minutes = options.time_limit.as_secs() / 60;
                let text = format!("it was still at work after {minutes} minutes");
                return Ok(Err(Problem::Final(text)));
            }
            return Ok(Err(problem_of_ending(&output, silence)));
        }
        if let Some(problem) = transcript.problem() {
            if transcript.is_whole()
                && matches!(problem, Problem::TooLong { .. })
                && let Ok(reply) = answer.read(&prompt.expected)
            {
                self.keep_if_failing(reply);
            }
            return Ok(Err(problem));
        }
        keep(&transcript, prompt, kept_file);
        Ok(answer.read(&prompt.expected))
    }

    /// Writes what Pi and the extension need into the folder `job`.
    fn command(&self, launch: &Launch<'_>, prompt: &Prompt, job: &Path) -> Result<Command, Error> {
        let Sitting { request, panel, options, extension, .. } = self.sitting;
        let role = self.seat.role;
        let instructions = job.join(role.name()).with_extension("md");
        let temp_dir = job.join("tmp");
        fs::create_dir(&temp_dir).map_err(FileError::io("make", &temp_dir))?;
        let orders = job.join("orders.json");
        let orders_json = json!({
            "tool": prompt.expected.tool(),
            "expected": prompt.expected,
            "neededWindow": prompt.needed_window(),
            "thinking": launch.thinking,
            "tempDir": temp_dir,
            "seconds": options.time_limit.as_secs(),
        });
        for (path, text) in [
            (&instructions, role.instructions(request, options.time_limit)),
            (&orders, orders_json.to_string()),
        ] {
            fs::write(path, text).map_err(FileError::io("write", path))?;
        }

        let mut command = Command::new(panel.pi.first().map_or("pi", String::as_str));
        command
            .args(panel.pi.iter().skip(1))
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
        if let Some(model) = launch.model {
            command.args(["--model", model]);
        }
        // Anyone can read a process's arguments. The extension takes this out of the environment.
        if let Some(key) = options.api_key.as_ref().filter(|key| key.is_for(launch.model)) {
            command.env("WF_REVIEW_KEY", &key.secret);
        }
        if !launch.thinking.is_empty() {
            command.args(["--thinking", launch.thinking]);
        }
        if launch.loads_llama_cpp {
            command.args(["-e", LLAMA_CPP_EXTENSION]);
        }
        for extension in &panel.extensions {
            command.arg("-e").arg(extension);
        }
        // The guard comes last, so that it judges a call as other extensions have left it.
        command.arg("-e").arg(extension);
        Ok(command)
    }
}

fn keep(transcript: &Transcript<'_>, prompt: &Prompt, kept_file: Option<&Path>) {
    let answer = transcript.answer();
    if let Some(path) = kept_file
        && transcript.problem().is_none()
        && answer.read(&prompt.expected).is_ok()
    {
        answer.save(path);
    }
}

fn problem_of_ending(output: &Output, silence: Duration) -> Problem {
    let how = match output.ending {
        Ending::Exited(status) => format!("ended with status {status}"),
        Ending::Signalled(signal) => format!("was ended by signal {signal}"),
        Ending::TimedOut | Ending::Cancelled => {
            return Problem::Silent(format!(
                "no answer within {} s of silence; `verifyTimeout` sets the limit",
                silence.as_secs_f32()
            ));
        }
    };
    let stderr = String::from_utf8_lossy(&output.stderr);
    let said = if stderr.trim().is_empty() { "it printed no reason" } else { &stderr };
    let mut text = format!("Pi {how}: {}", brief(said));
    if pattern!(r"(?i)model .* not found|unknown provider").is_match(said) {
        text += " If an extension provides the model, name it in `stages.verify.extensions`";
    }
    Problem::Other(text)
}
