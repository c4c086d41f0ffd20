//! Follows shell text as bash would run it, and lists what it does.
//!
//! `walk` visits the syntax tree, `words` expands words as far as the text allows, `builtins`
//! covers the commands that change the shell itself, and `crate::programs` all the others.

mod builtins;
mod limits;
mod mend;
mod scope;
mod walk;
mod words;

use std::path::{Path, PathBuf};
use std::sync::mpsc;

use crate::act::{Act, Deed, HOLE, Reach};
use crate::classify::strictest;
use crate::{Context, Effect, paths};
pub use scope::Scope;
pub use words::unescape;

/// Everything that `command` does.
pub fn acts(command: &str, context: &Context) -> Vec<Act> {
    let whole = |deed| {
        let part = command.chars().take(200).collect();
        vec![Act { deed, part, calls: Vec::new(), cwd: context.cwd.clone() }]
    };
    if let Err(excess) = limits::check_text(command) {
        return whole(Deed::Excess(excess));
    }
    let (text, owned) = (command.to_owned(), context.clone());
    let follow = move || {
        let mut shell = Shell::new(owned);
        shell.script(&text);
        shell.acts
    };
    // The parser recurses and backtracks. Its own thread gives it a known stack, and turns a panic
    // or a hang that the limits did not foresee into a refusal. That costs more than parsing a
    // flat line does.
    let answer = if limits::is_flat(command) {
        std::panic::catch_unwind(follow).ok()
    } else {
        let (sender, receiver) = mpsc::channel();
        let thread = std::thread::Builder::new().stack_size(limits::STACK_BYTES);
        let spawned = thread.spawn(move || sender.send(follow()));
        spawned.ok().and_then(|_| receiver.recv_timeout(limits::DEADLINE).ok())
    };
    answer.unwrap_or_else(|| whole(Deed::Excess("could not be analysed")))
}

/// `text` as one shell word.
pub fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// What a command reads from its standard input.
#[derive(Clone, Debug, Default)]
pub enum Input {
    #[default]
    Nothing,
    Text(String),
    Unknown,
}

/// An imagined shell.
pub struct Shell {
    pub context: Context,
    pub scope: Scope,
    pub input: Input,
    /// What the last command printed, where the text tells.
    pub output: Option<String>,
    acts: Vec<Act>,
    part: String,
    calls: Vec<Vec<String>>,
    /// The links made so far, each with its target.
    links: Vec<(PathBuf, PathBuf)>,
    /// The script being walked.
    source: String,
    depth: usize,
    steps: usize,
}

impl Shell {
    fn new(context: Context) -> Self {
        Self {
            scope: Scope::new(&context),
            context,
            input: Input::Nothing,
            output: None,
            acts: Vec::new(),
            part: String::new(),
            calls: Vec::new(),
            links: Vec::new(),
            source: String::new(),
            depth: 0,
            steps: 0,
        }
    }

    pub fn record(&mut self, deed: Deed) {
        let (part, calls) = (self.part.clone(), self.calls.clone());
        self.acts.push(Act { deed, part, calls, cwd: self.scope.cwd.clone() });
    }

    pub fn opaque(&mut self, why: &'static str) {
        self.record(Deed::Opaque(why));
    }

    /// Records a change to the file that the word `name` names.
    pub fn changes(&mut self, name: &str, reach: Reach) {
        if !name.is_empty() {
            self.record(Deed::File(self.path(name), reach));
        }
    }

    /// Records changes to unnamed files in the folder `name`.
    pub fn changes_inside(&mut self, name: &str) {
        self.record(Deed::File(self.path(name).join(HOLE), Reach::Entry));
    }

    /// The path that the word `name` names.
    pub fn path(&self, name: &str) -> PathBuf {
        let path = if name.starts_with(HOLE) { name.into() } else { self.scope.cwd.join(name) };
        let tidy = paths::tidy(&path);
        let linked =
            |(link, target): &(PathBuf, PathBuf)| Some(target.join(tidy.strip_prefix(link).ok()?));
        self.links.iter().rev().find_map(linked).unwrap_or(path)
    }

    pub fn is_scratch(&self, name: &str) -> bool {
        paths::is_scratch(&paths::tidy(&self.path(name)), Reach::Entry, &self.context)
    }

    pub fn link(&mut self, link: &Path, target: PathBuf) {
        self.links.push((paths::tidy(link), target));
    }

    pub fn enter(&mut self, folder: &str) {
        self.scope.cwd = paths::tidy(&self.path(folder));
    }

    /// Follows the command that `words` spell.
    pub fn call(&mut self, words: &[String]) {
        if words.is_empty() {
            return;
        }
        self.nested(|shell| {
            shell.calls.push(words.to_vec());
            if !shell.builtin(words) {
                shell.subshell(|shell| crate::programs::run(shell, words));
            }
            shell.calls.pop();
        });
    }

    /// Whether `script`, which runs somewhere else, is there and does nothing but read.
    pub fn only_reads(&mut self, script: &str) -> bool {
        let known = self.acts.len();
        self.subshell(|shell| shell.script(script));
        let acts = self.acts.split_off(known);
        if self.steps > limits::MAX_STEPS {
            self.give_up(limits::TOO_MANY_STEPS);
        }
        let is_free = |path: &Path, _| path.starts_with("/dev");
        !script.is_empty() && strictest(&acts, &self.context, is_free).effect == Effect::Read
    }

    /// Runs `body` and forgets what it did to variables and the working directory.
    pub fn subshell(&mut self, body: impl FnOnce(&mut Self)) {
        let outer = self.scope.clone();
        body(self);
        self.scope = outer;
    }

    /// Runs `body`, which the real shell may skip.
    fn maybe(&mut self, body: impl FnOnce(&mut Self)) {
        let skipped = self.scope.clone();
        body(self);
        self.scope.merge(&skipped);
        self.output = None;
    }

    /// Runs `body` one level deeper, unless that is past a limit.
    fn nested(&mut self, body: impl FnOnce(&mut Self)) {
        if self.steps > limits::MAX_STEPS {
            return;
        }
        self.steps += 1;
        if self.depth >= limits::MAX_CALL_DEPTH {
            return self.give_up(limits::TOO_DEEP);
        }
        if self.steps > limits::MAX_STEPS {
            return self.give_up(limits::TOO_MANY_STEPS);
        }
        self.depth += 1;
        body(self);
        self.depth -= 1;
    }

    fn give_up(&mut self, why: &'static str) {
        self.record(Deed::Excess(why));
        self.steps = limits::MAX_STEPS + 1;
    }
}
