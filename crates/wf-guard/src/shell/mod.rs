//! Follows shell text as bash would run it, and lists what it does.
//!
//! - `walk` visits lists, pipelines and compound commands, and `simple` single commands.
//! - `words` expands words as far as the text allows, with `braces` and `escapes`.
//! - `builtins` covers the commands that change the shell itself, and `crate::programs` the others.

mod braces;
mod builtins;
mod escapes;
mod limits;
mod parser_fixes;
mod scope;
mod simple;
mod walk;
mod words;

use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::{panic, thread};

use wf_base::disk;

use crate::action::{Action, ActionKind, Reach, UNKNOWN};
use crate::classify::strictest;
use crate::{Context, Effect, paths};
pub use escapes::unescape;
pub use scope::Scope;

/// The words that a command may follow directly.
const KEYWORDS: [&str; 11] =
    ["if", "then", "elif", "else", "while", "until", "do", "{", "!", "time", "coproc"];

/// Everything that `command` does.
pub fn actions(command: &str, context: &Context) -> Vec<Action> {
    try_actions(command, context).unwrap_or_else(|why| {
        let kind = ActionKind::PastLimit(why);
        vec![Action { kind, part: excerpt(command), calls: Vec::new(), cwd: context.cwd.clone() }]
    })
}

/// The error is a phrase that says why `command` could not be followed.
fn try_actions(command: &str, context: &Context) -> Result<Vec<Action>, &'static str> {
    const FAILED: &str = "could not be analysed";
    limits::check_text(command)?;
    let script = command.to_owned();
    let context = context.clone();
    let follow = move || {
        let mut shell = Shell::new(context);
        shell.follow_script(&script);
        shell.actions
    };
    // Starting a thread costs more than following a flat command does.
    if limits::is_flat(command) {
        return panic::catch_unwind(follow).map_err(|_| FAILED);
    }
    // The parser recurses and backtracks. A thread of its own gives it a known stack, and turns a
    // panic or a hang that the limits did not foresee into a refusal.
    let (sender, receiver) = mpsc::channel();
    let builder = thread::Builder::new().stack_size(limits::STACK_BYTES);
    builder.spawn(move || sender.send(follow())).map_err(|_| FAILED)?;
    receiver.recv_timeout(limits::DEADLINE).map_err(|_| FAILED)
}

/// `text` as one shell word.
pub fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// As much of `text` as a message can need. Every action holds a copy, so it is kept short.
fn excerpt(text: &str) -> String {
    text.chars().take(200).collect()
}

/// What a command reads from its standard input.
#[derive(Clone, Debug, Default)]
pub enum Input {
    #[default]
    Nothing,
    Text(String),
    Unknown,
}

/// A model of a shell, which records what commands would do and runs none of them.
pub struct Shell {
    pub context: Context,
    pub scope: Scope,
    pub input: Input,
    /// What the last command printed, where the text tells.
    pub output: Option<String>,
    actions: Vec<Action>,
    /// The command or redirection being followed, for [`Action::part`].
    part: String,
    /// The command being followed and the wrappers around it, for [`Action::calls`].
    calls: Vec<Vec<String>>,
    /// The symbolic links that the text has made so far, and their targets. None is on disk yet.
    links: Vec<(PathBuf, PathBuf)>,
    /// The script being walked.
    source: String,
    /// How many calls of [`nested`](Self::nested) are under way.
    depth: usize,
    /// How many calls of [`nested`](Self::nested) there have been.
    steps: usize,
}

impl Shell {
    fn new(context: Context) -> Self {
        Self {
            scope: Scope::new(&context),
            context,
            input: Input::Nothing,
            output: None,
            actions: Vec::new(),
            part: String::new(),
            calls: Vec::new(),
            links: Vec::new(),
            source: String::new(),
            depth: 0,
            steps: 0,
        }
    }

    pub fn record(&mut self, kind: ActionKind) {
        self.actions.push(Action {
            kind,
            part: self.part.clone(),
            calls: self.calls.clone(),
            cwd: self.scope.cwd.clone(),
        });
    }

    pub fn record_opaque(&mut self, why: &'static str) {
        self.record(ActionKind::Opaque(why));
    }

    /// Records a change to the file that the word `name` names.
    pub fn record_change(&mut self, name: &str, reach: Reach) {
        if !name.is_empty() {
            self.record(ActionKind::ChangesPath(self.path_of(name), reach));
        }
    }

    /// Records a change to each of the files that `names` name.
    pub fn record_changes(&mut self, names: &[&str], reach: Reach) {
        for name in names {
            self.record_change(name, reach);
        }
    }

    /// Records changes to unnamed files in `folder`.
    pub fn record_change_inside(&mut self, folder: &str) {
        self.record(ActionKind::ChangesPath(self.path_of(folder).join(UNKNOWN), Reach::Entry));
    }

    /// The path that the word `name` names.
    pub fn path_of(&self, name: &str) -> PathBuf {
        // Unknown text at the start may be an absolute path.
        let path = if name.starts_with(UNKNOWN) { name.into() } else { self.scope.cwd.join(name) };
        let normalized = disk::normalize(&path);
        for (link, target) in self.links.iter().rev() {
            if let Ok(rest) = normalized.strip_prefix(link) {
                return target.join(rest);
            }
        }
        path
    }

    pub fn is_scratch(&self, name: &str) -> bool {
        paths::is_scratch(&disk::normalize(&self.path_of(name)), Reach::Entry, &self.context)
    }

    pub fn add_link(&mut self, path: &Path, target: PathBuf) {
        self.links.push((disk::normalize(path), target));
    }

    /// Makes `folder` the working directory.
    pub fn enter(&mut self, folder: &str) {
        self.scope.cwd = disk::normalize(&self.path_of(folder));
    }

    /// Enters each of `folders`, which may start from the one before.
    pub fn enter_each<'a>(&mut self, folders: impl Iterator<Item = &'a str>) {
        folders.for_each(|folder| self.enter(folder));
    }

    /// Follows the builtin or program that `words` call.
    pub fn follow_call(&mut self, words: &[String]) {
        if words.is_empty() {
            return;
        }
        self.nested(|shell| {
            shell.calls.push(words.to_vec());
            let is_builtin = shell.try_builtin(words);
            if !is_builtin {
                shell.subshell(|shell| crate::programs::follow(shell, words));
            }
            shell.calls.pop();
        });
    }

    /// Follows `script`, and forgets what it did to variables and the working directory.
    pub fn follow_in_subshell(&mut self, script: &str) {
        self.subshell(|shell| shell.follow_script(script));
    }

    /// Whether `script`, which runs on another machine, is given and only reads.
    ///
    /// Its actions are not recorded, because its paths are not this machine's.
    pub fn only_reads_elsewhere(&mut self, script: &str) -> bool {
        let own_count = self.actions.len();
        self.follow_in_subshell(script);
        let actions = self.actions.split_off(own_count);
        // If the script passed a limit, the record of that has just been removed.
        if self.has_given_up() {
            self.give_up(limits::TOO_MANY_STEPS);
        }
        let is_device = |path: &Path, _reach| path.starts_with("/dev");
        !script.is_empty() && strictest(&actions, &self.context, is_device).effect == Effect::Read
    }

    /// Runs `body`, and forgets what it did to variables and the working directory.
    pub fn subshell(&mut self, body: impl FnOnce(&mut Self)) {
        let outer = self.scope.clone();
        body(self);
        self.scope = outer;
    }

    /// Runs `body`, which the real shell may skip. Whatever it changes is unknown afterwards.
    fn conditionally(&mut self, body: impl FnOnce(&mut Self)) {
        let if_skipped = self.scope.clone();
        body(self);
        self.scope.forget_differences(&if_skipped);
        self.output = None;
    }

    /// Runs `body` one level deeper, unless that is past a limit.
    fn nested(&mut self, body: impl FnOnce(&mut Self)) {
        if self.has_given_up() {
            return;
        }
        self.steps += 1;
        if self.depth >= limits::MAX_CALL_DEPTH {
            self.give_up(limits::TOO_DEEP);
        } else if self.steps > limits::MAX_STEPS {
            self.give_up(limits::TOO_MANY_STEPS);
        } else {
            self.depth += 1;
            body(self);
            self.depth -= 1;
        }
    }

    /// Records that a limit was passed, and uses up the steps so that nothing more is followed.
    fn give_up(&mut self, why: &'static str) {
        self.record(ActionKind::PastLimit(why));
        self.steps = limits::MAX_STEPS + 1;
    }

    fn has_given_up(&self) -> bool {
        self.steps > limits::MAX_STEPS
    }
}
