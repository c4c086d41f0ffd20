//! What the guard is asked, and what it answers.

use std::path::{Path, PathBuf};

use wf_base::Project;
use wf_state::Stage;

use crate::Effect;

/// Everything that a decision depends on. Paths are absolute, except `writable_paths`.
#[derive(Clone, Copy)]
pub struct Policy<'a> {
    /// The project.
    pub project: &'a Project,
    /// Where the tool runs.
    pub cwd: &'a Path,
    /// The workflow's stage.
    pub stage: Stage,
    /// The workflow holds, which makes any stage read-only.
    pub held: bool,
    /// The caller is a reviewer, who only ever reads.
    pub reviewer: bool,
    /// Somebody can answer a question.
    pub person_present: bool,
    /// wf does the committing.
    pub commits: bool,
    /// The workflow's branch.
    pub branch: Option<&'a str>,
    /// `guard.allowTools`: names, in which `*` matches anything.
    pub allow_tools: &'a [String],
    /// `guard.allowCommands`: the first words of commands.
    pub allow_commands: &'a [String],
    /// `guard.writablePaths`: from the project's root, from `~`, or absolute.
    pub writable_paths: &'a [PathBuf],
    /// The project's test commands, which keep the network and may run even with no sandbox.
    pub preflight_commands: &'a [String],
    /// The host's agent folder, which holds the person's own settings.
    pub agent_dir: Option<&'a Path>,
    /// The person's home folder.
    pub home: Option<&'a Path>,
    /// The temp folder.
    pub temp_dir: &'a Path,
    /// The `wf` program.
    pub wf_exe: &'a Path,
    /// Whether commands can be confined and kept from the network. Called only for opaque commands.
    pub sandboxed: &'a dyn Fn() -> bool,
}

/// Whether a call goes ahead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Ruling {
    /// It does.
    Allow,
    /// It does if the person agrees.
    Ask,
    /// It does not.
    Block,
}

/// The guard's answer.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Decision {
    /// Whether the call goes ahead.
    pub decision: Ruling,
    /// What the call does.
    pub effect: Effect,
    /// Why. A refusal names the offending part and a way on.
    pub reason: String,
    /// The shell text to run in place of a shell call's own. It takes one of two forms:
    ///
    /// - `WF_EXE guard confine -C ROOT [--offline] [--writable PATH]... -- COMMAND`. `-C` names the
    ///   project only: the command runs in the shell's own directory.
    /// - `export WF_AGENT=1; COMMAND`, unconfined: in implement, with no sandbox, and for a write
    ///   that `allow_commands` permits.
    pub command: Option<String>,
    /// Whether `command` has the first form.
    #[serde(skip)]
    pub confined: bool,
    /// Whether `command` has `--offline`, which keeps it from the network.
    #[serde(skip)]
    pub offline: bool,
}
