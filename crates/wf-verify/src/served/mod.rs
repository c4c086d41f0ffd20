//! Claude Code and Codex as reviewers' programs. Their own tools are off, and wf serves them its own.
//!
//! Their hooks let a call through when they crash, so a guard there would fail open. Here a
//! command runs only if wf runs it. The server is in this process, which has the round's scripts,
//! and the program reaches it through [`relay`].

mod claude;
mod codex;
mod shell;
mod tools;
mod transcript;

use std::cell::RefCell;
use std::fs::{self, Permissions};
use std::io::{self, BufReader};
use std::net::Shutdown;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;
use wf_base::file::FileError;
use wf_base::mcp;
use wf_base::process::{self, Options, Output};

pub(crate) use self::claude::Claude;
pub(crate) use self::codex::Codex;
use self::tools::Tools;
use self::transcript::Transcript;
use crate::reviewer::{Answer, Attempt, Job, News, Problem, Program, Sitting};
use crate::{Error, prompt};

/// The server's name, which the programs put before each tool's.
const SERVER: &str = "wf_review";
/// The subcommand of `wf` that calls [`relay`].
pub const RELAY: &str = "review-tools";
/// wf bounds each call itself, so the programs' own limit must not come first.
const CALL_LIMIT: Duration = Duration::from_secs(24 * 60 * 60);
/// How long a program may take to exit by itself after its last event.
const EXIT_GRACE: Duration = Duration::from_millis(500);
/// The longest path that every system takes for a socket, less what is added to the folder's.
const MAX_SOCKET_FOLDER_BYTES: usize = 80;

/// What is particular to one program.
pub(crate) trait Dialect: Sync {
    /// Its name, for messages.
    fn name(&self) -> &'static str;

    /// The npm package that has it.
    fn package(&self) -> &'static str;

    fn reports_cost(&self) -> bool;

    /// How long it may print nothing, if its model may be silent for `silence`.
    fn patience(&self, silence: Duration) -> Duration {
        silence
    }

    /// The command that reads the prompt from its input, and prints events.
    fn command(&self, setup: &Setup<'_>) -> Result<Command, Problem>;

    /// Whether the `_meta` of a tool call shows that a summary has replaced the prompt.
    fn has_summarised(&self, _meta: &Value) -> bool {
        false
    }

    /// Takes in one event.
    fn read(&self, event: &Value, transcript: &mut Transcript<'_>);
}

/// What a program is started with.
pub(crate) struct Setup<'a> {
    job: &'a Job<'a>,
    model: Option<&'a str>,
    /// The attempt's own temporary folder.
    folder: &'a Path,
    /// The file with the system prompt.
    instructions: PathBuf,
    socket: PathBuf,
}

impl Setup<'_> {
    /// The server's entry in either program's configuration.
    fn server(&self) -> Value {
        let wf = self.job.sitting.panel.wf_exe.to_string_lossy();
        serde_json::json!({"command": wf, "args": [RELAY, self.socket.to_string_lossy()]})
    }

    /// The thinking level. Neither program's models go below `low`.
    fn effort(&self) -> Option<&str> {
        match self.job.sitting.panel.thinking.as_str() {
            "" => None,
            "off" | "minimal" => Some("low"),
            level => Some(level),
        }
    }
}

/// A program with its model. No model means the program's default.
pub(crate) struct Served<'a> {
    pub dialect: &'static dyn Dialect,
    pub model: Option<&'a str>,
}

impl Program for Served<'_> {
    fn attempt(&mut self, job: &Job<'_>, hear: &mut dyn FnMut(News)) -> Result<Attempt, Error> {
        job.wait_for_leave(job.sitting.cancel)?;
        let folder = private_folder(job.sitting.scratch)?;
        let short_folder = (folder.path().as_os_str().len() > MAX_SOCKET_FOLDER_BYTES)
            .then(|| private_folder(Path::new("/tmp")))
            .transpose()?;
        let setup = Setup {
            job,
            model: self.model,
            folder: folder.path(),
            instructions: folder.path().join("instructions.md"),
            socket: short_folder.as_ref().unwrap_or(&folder).path().join("tools"),
        };
        let instructions = prompt::instructions(job.role, job.sitting.panel.time_limit);
        fs::write(&setup.instructions, instructions)
            .map_err(FileError::io("write", &setup.instructions))?;
        let temp_dir = folder.path().join("tmp");
        fs::create_dir(&temp_dir).map_err(FileError::io("make", &temp_dir))?;
        let listener = UnixListener::bind(&setup.socket)
            .and_then(|listener| listener.set_nonblocking(true).map(|()| listener))
            .map_err(FileError::io("listen on", &setup.socket))?;

        let tools = Tools::new(self.dialect, job, &temp_dir);
        let transcript = RefCell::new(Transcript::new(self.dialect.name(), self.model, job, hear));
        let ran = self.dialect.command(&setup).and_then(|mut command| {
            self.run(&mut command, job, &listener, &tools, &transcript)
                .map_err(|cause| not_started(self.dialect, &command, &cause))
        });
        if job.sitting.cancel.is_cancelled() {
            return Err(Error::Cancelled);
        }
        let transcript = transcript.into_inner();
        let failure = ran.map(|output| self.failure(&output, job, &tools, &transcript));
        let failure = failure.unwrap_or_else(Some);
        let answer = Answer { text: transcript.text.join("\n"), ..tools.answer() };
        let is_whole = failure.is_none();
        Ok(Attempt { answer, is_whole, problem: failure.or(transcript.lost_material()) })
    }

    fn reports_cost(&self) -> bool {
        self.dialect.reports_cost()
    }
}

impl Served<'_> {
    /// Runs the program to its end, and serves it meanwhile.
    fn run(
        &self,
        command: &mut Command,
        job: &Job<'_>,
        listener: &UnixListener,
        tools: &Tools<'_>,
        transcript: &RefCell<Transcript<'_>>,
    ) -> io::Result<Output> {
        let Sitting { panel, cancel, .. } = job.sitting;
        let mut on_line = |line: &[u8]| {
            let mut transcript = transcript.borrow_mut();
            if let Ok(event) = serde_json::from_str(&crate::reviewer::json_text(line)) {
                transcript.sign_of_life.get_or_insert_default();
                self.dialect.read(&event, &mut transcript);
            }
        };
        std::thread::scope(|scope| {
            let mut clients = Vec::new();
            let mut last_heard = Duration::ZERO;
            let mut is_time_up = |now: Duration| {
                if let Ok((client, _)) = listener.accept()
                    && let Ok(()) = client.set_nonblocking(false)
                    && let (Ok(input), Ok(output)) = (client.try_clone(), client.try_clone())
                {
                    clients.push(client);
                    scope.spawn(move || mcp::serve(BufReader::new(input), output, tools));
                }
                let mut transcript = transcript.borrow_mut();
                let desk = tools.look(now);
                desk.activities.into_iter().for_each(|it| transcript.tell(News::Activity(it)));
                let is_busy = desk.is_busy.then_some(Duration::ZERO);
                if let Some(pause) = transcript.sign_of_life.take().or(is_busy) {
                    last_heard = now + pause;
                }
                let patience = match transcript.ending {
                    Some(_) => EXIT_GRACE,
                    None => self.dialect.patience(job.silence),
                };
                transcript.is_stopped = transcript.is_void
                    || tools.saw_summary()
                    || tools.problem().is_some()
                    || now.saturating_sub(last_heard) >= patience;
                transcript.is_stopped
            };
            let message = job.message();
            let marks_dir = panel.marks_dir();
            let options = Options {
                stdin: message.as_bytes(),
                cancel: Some(cancel),
                on_line: Some(&mut on_line),
                keep_last: Some(4096),
                is_time_up: Some(&mut is_time_up),
                // After an interrupt, it still tells what it has spent.
                interrupts_first: self.dialect.reports_cost(),
                marks_dir: Some(&marks_dir),
                ..Options::default()
            };
            let output = process::run(command.env("WF_AGENT", "1"), options);
            for client in clients {
                let _ = client.shutdown(Shutdown::Both);
            }
            output
        })
    }

    /// Why the reviewer did not say all that it was going to.
    fn failure(
        &self,
        output: &Output,
        job: &Job<'_>,
        tools: &Tools<'_>,
        transcript: &Transcript<'_>,
    ) -> Option<Problem> {
        let unanswered =
            || Problem::of_ending(self.dialect.name(), output, self.dialect.patience(job.silence));
        match (&transcript.ending, &transcript.retried) {
            _ if tools.saw_summary() => Some(transcript.summary_problem()),
            (Some(Err(problem)), _) => Some(problem.clone()),
            (Some(Ok(())), _) if output.success() || transcript.is_stopped => None,
            // The program retries a limit itself, so that is the cause even if its time ran out.
            (_, Some(problem @ Problem::Passing { .. })) => Some(problem.clone()),
            _ => Some(tools.problem().unwrap_or_else(unanswered)),
        }
    }
}

fn not_started(dialect: &dyn Dialect, command: &Command, cause: &io::Error) -> Problem {
    let (program, package) = (command.get_program().display(), dialect.package());
    Problem::Final(format!(
        "cannot start `{program}`: {cause}; install it with `npm install -g {package}`"
    ))
}

/// Whoever can reach the socket can have commands run.
fn private_folder(parent: &Path) -> Result<TempDir, FileError> {
    let folder =
        tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir_in(parent);
    folder.map_err(FileError::io("make a folder in", parent))
}

/// Joins standard input and output to the server at `socket`, until either side ends.
pub fn relay(socket: &Path) -> io::Result<()> {
    let mut server = UnixStream::connect(socket)?;
    let mut to_server = server.try_clone()?;
    std::thread::spawn(move || {
        let _ = copy_lines(io::stdin().lock(), &mut to_server);
        to_server.shutdown(Shutdown::Write)
    });
    copy_lines(BufReader::new(&mut server), &mut io::stdout())
}

/// `io::copy` would splice, which holds a pipe's lock while it waits and so blocks the reader.
fn copy_lines(from: impl io::BufRead, to: &mut impl io::Write) -> io::Result<()> {
    from.lines().try_for_each(|line| writeln!(to, "{}", line?))
}
