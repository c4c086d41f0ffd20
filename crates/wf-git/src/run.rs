//! The one doorway to the git program.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use wf_base::git::{decode, encode, to_path};
use wf_base::process::{self, Ending, Output};
use wf_base::text;

use crate::{Error, Options, Repo, Result, url};

/// Long enough for a hook that runs a test suite.
const DEADLINE: Duration = Duration::from_secs(600);
/// Editors run git in the background, so a lock is often gone a moment later.
const LOCK_PATIENCE: Duration = Duration::from_secs(2);
/// Hooks put their verdict last, so it is the end of their output that is kept.
const MAX_WORDS_BYTES: usize = 16 << 10;

const FIXED: [(&str, &str); 5] = [
    // Unlike LC_ALL=C, this leaves hooks and filters their character set.
    ("LANGUAGE", "en"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GCM_INTERACTIVE", "never"),
    ("GIT_EDITOR", ":"),
    ("WF_AGENT", "1"),
];

/// One run of git. Paths go in on standard input or marked `:(literal)`, never as patterns.
pub(crate) struct Git<'a> {
    options: &'a Options,
    repo: Option<&'a Repo>,
    command: Command,
    args: Vec<std::ffi::OsString>,
    stdin: &'a [u8],
    hooks: bool,
    marks_dir: Option<PathBuf>,
}

impl Repo {
    pub(crate) fn git(&self, args: &[&str]) -> Git<'_> {
        let git = Git { repo: Some(self), ..Git::new(&self.work_tree, &self.options, args) };
        if self.private {
            git.env("GIT_DIR", &self.git_dir).env("GIT_WORK_TREE", &self.work_tree)
        } else {
            git
        }
    }

    /// Ends the [tracked](Git::tracked_by) runs that a killed wf has left, as each such run first does.
    pub(crate) fn end_orphans(&self) -> Result<()> {
        self.git(&["version"]).tracked_by(self).run()
    }
}

impl<'a> Git<'a> {
    pub fn new(folder: &Path, options: &'a Options, args: &[&str]) -> Self {
        let mut command = Command::new("git");
        command.arg("-C").arg(folder).envs(options.env.iter().map(|(key, value)| (key, value)));
        wf_base::git::forget_inherited_repository(&mut command);
        command.envs(FIXED);
        if !is_set(options, "SSH_ASKPASS_REQUIRE") {
            // SSH has no terminal here. It is to ask the person's own program, even with no
            // display, and never to open a dialog that they did not set up.
            let when = if is_set(options, "SSH_ASKPASS") { "force" } else { "never" };
            command.env("SSH_ASKPASS_REQUIRE", when);
        }
        let args = args.iter().map(|arg| to_path(arg).into()).collect();
        Self { options, repo: None, command, args, stdin: &[], hooks: false, marks_dir: None }
    }

    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.args.push(arg.as_ref().to_owned());
        self
    }

    pub fn env(mut self, key: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(key, value);
        self
    }

    /// Adds an option of git's own, which goes before the subcommand.
    pub fn global(mut self, option: &str) -> Self {
        self.command.arg(to_path(option));
        self
    }

    pub fn config(self, setting: &str) -> Self {
        self.global("-c").global(setting)
    }

    pub fn stdin(self, stdin: &'a [u8]) -> Self {
        Self { stdin, ..self }
    }

    /// Lets the person's hooks run. They do not for wf's bookkeeping.
    pub fn with_hooks(self) -> Self {
        Self { hooks: true, ..self }
    }

    /// If wf is killed meanwhile, the [`Repo::end_orphans`] of `owner` ends this run.
    pub fn tracked_by(self, owner: &Repo) -> Self {
        Self { marks_dir: Some(owner.common_dir.join("wf-running")), ..self }
    }

    /// Standard output, if git succeeds.
    pub fn bytes(self) -> Result<Vec<u8>> {
        self.accepting(&[0]).map(|output| output.stdout)
    }

    pub fn run(self) -> Result<()> {
        self.bytes().map(drop)
    }

    pub fn line(self) -> Result<String> {
        self.bytes().map(|bytes| line(&bytes))
    }

    /// For commands that say "there is none" by exiting with 1.
    pub fn optional_line(self) -> Result<Option<String>> {
        self.accepting(&[0, 1]).map(|output| output.success().then(|| line(&output.stdout)))
    }

    /// Runs git; any ending but an exit with one of `codes` is an error.
    pub fn accepting(mut self, codes: &[i32]) -> Result<Output> {
        if !self.hooks {
            self =
                self.config("core.hooksPath=/dev/null").config("advice.sparseIndexExpanded=false");
        }
        self.command.args(&self.args);
        let started = Instant::now();
        let deadline = self.options.deadline.unwrap_or(DEADLINE);
        let cancel = &self.options.cancel;
        loop {
            if cancel.is_cancelled() {
                return Err(Error::Cancelled);
            }
            let keep_last = if self.hooks { Some(MAX_WORDS_BYTES) } else { None };
            let options = process::Options {
                stdin: self.stdin,
                timeout: Some(deadline),
                cancel: Some(cancel),
                keep_last,
                interrupts_first: true,
                marks_dir: self.marks_dir.as_deref(),
                ..process::Options::default()
            };
            let output = process::run(&mut self.command, options).map_err(Error::NoGit)?;
            log::debug!("git {:?}: {:?} after {:?}", self.args, output.ending, output.elapsed);
            let ending = match output.ending {
                Ending::Exited(code) if codes.contains(&code) => return Ok(output),
                Ending::Cancelled => return Err(Error::Cancelled),
                Ending::Exited(_) => String::new(),
                Ending::Signalled(signal) => format!("it was ended by signal {signal}\n"),
                Ending::TimedOut => format!("it did not finish within {deadline:?}\n"),
            };
            let words = format!("{ending}{}", words(&output, self.hooks)).trim_end().to_owned();
            match self.lock_named_in(&words) {
                lock if (lock.is_some() && !self.hooks || met_half_a_worktree(&words))
                    && started.elapsed() < LOCK_PATIENCE =>
                {
                    cancel.sleep(Duration::from_millis(50));
                }
                Some(lock) => return Err(Error::Locked(lock)),
                None => {
                    let command = self.args[0].to_string_lossy().into_owned();
                    return Err(Error::Git { command, words });
                }
            }
        }
    }

    fn lock_named_in(&self, words: &str) -> Option<PathBuf> {
        // The locks that a push meets are the remote's, so git's own words are kept.
        let repo = self.repo.filter(|_| !words.contains("remote: "))?;
        if let Some((_, rest)) = words.split_once("Unable to create '") {
            return rest.split_once("': File exists").map(|(lock, _)| repo.work_tree.join(lock));
        }
        // With reftable, git does not say which file it means.
        let tables = [&repo.git_dir, &repo.common_dir].map(|d| d.join("reftable/tables.list.lock"));
        tables.into_iter().find(|lock| words.contains("lock") && lock.exists())
    }
}

/// Git makes a work tree's files one by one, and another git that reads them meanwhile gives up.
fn met_half_a_worktree(words: &str) -> bool {
    words.contains("worktrees/") && ["/commondir", "bad object"].iter().any(|it| words.contains(it))
}

/// Whether git will find a value in this environment variable.
fn is_set(options: &Options, name: &str) -> bool {
    match options.env.iter().rfind(|(key, _)| key == name) {
        Some((_, value)) => !value.is_empty(),
        None => std::env::var_os(name).is_some_and(|value| !value.is_empty()),
    }
}

/// Input for git's `-z` options.
pub(crate) fn nul_terminated(items: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<u8> {
    items.into_iter().flat_map(|item| encode(item.as_ref()).into_iter().chain([0])).collect()
}

/// The records in the output of git's `-z` options.
pub(crate) fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|record| !record.is_empty())
}

fn line(bytes: &[u8]) -> String {
    decode(bytes.strip_suffix(b"\n").unwrap_or(bytes))
}

/// What a failed git said, fit to be shown.
fn words(output: &Output, with_stdout: bool) -> String {
    let stdout = if with_stdout { &output.stdout[..] } else { &[] };
    let said = [stdout, &output.stderr].concat();
    let said = String::from_utf8_lossy(&said[said.len().saturating_sub(MAX_WORDS_BYTES)..]);
    match (text::printable(&said).trim(), output.ending) {
        ("", Ending::Exited(code)) => format!("it exited with status {code} and gave no reason"),
        (said, _) => url::without_credentials(said),
    }
}
