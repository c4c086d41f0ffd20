//! The guard, applied to the workflow that is here.
//!
//! It runs before every tool call, so it reads only the [`Gate`], a small part of the state.

use std::path::{Path, PathBuf};

use anyhow::Result;
use wf_base::process::Cancel;
use wf_guard::{Call, Context, Decision, Policy, Ruling};
use wf_sandbox::{Ending, Level, ReadOnly, View};
use wf_state::{Gate, Settings, Stage};

use crate::{Workspace, authors};

/// Who makes a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Asker {
    /// The agent, with a person there to ask.
    Attended,
    /// The agent, with nobody there.
    Unattended,
    /// A reviewer, who only ever reads.
    Reviewer,
}

/// The rules of one stage.
pub struct Guard {
    workspace: Workspace,
    gate: Gate,
    asker: Asker,
    has_no_workflow: bool,
    /// Whether another agent than the caller's is running the workflow.
    is_onlooker: bool,
}

impl Guard {
    /// The guard of `stage`, or else of the stage that the workflow is in.
    pub fn new(mut workspace: Workspace, stage: Option<Stage>, asker: Asker) -> Result<Self> {
        let active = workspace.store().gate()?.filter(|gate| gate.active);
        let has_no_workflow = active.is_none() && stage.is_none() && asker != Asker::Reviewer;
        let is_onlooker = active.is_some() && stage.is_none() && workspace.is_driven_by_another();
        let gate = match active {
            Some(mut gate) => {
                workspace.set_root(&gate.root);
                if let Some(stage) = stage {
                    gate.stage = stage;
                    gate.held = false;
                }
                gate
            }
            None if has_no_workflow => Gate::supposing(Stage::Done, &Settings::default()),
            None => {
                Gate::supposing(stage.unwrap_or(Stage::VerifyImpl), &workspace.settings()?.settings)
            }
        };
        Ok(Self { workspace, gate, asker, has_no_workflow, is_onlooker })
    }

    /// The stage; none if no workflow is active.
    pub fn stage(&self) -> Option<Stage> {
        if self.has_no_workflow { None } else { Some(self.gate.stage) }
    }

    /// Whether the workflow waits for the person.
    pub fn is_held(&self) -> bool {
        self.gate.held
    }

    /// Whether the caller may only read, because another agent is running the workflow.
    pub fn is_onlooker(&self) -> bool {
        self.is_onlooker && self.asker != Asker::Reviewer
    }

    /// Whether `call` may go ahead.
    pub fn decide(&self, call: &Call) -> Decision {
        let Workspace { project, cwd, host, agent_dir } = &self.workspace;
        let gate = &self.gate;
        let policy = Policy {
            project,
            cwd,
            stage: gate.stage,
            held: gate.held || self.is_onlooker,
            reviewer: self.asker == Asker::Reviewer,
            person_present: self.asker == Asker::Attended,
            commits: gate.commits,
            branch: gate.branch.as_deref(),
            allow_tools: &gate.guard.allow_tools,
            allow_commands: &gate.guard.allow_commands,
            writable_paths: &self.writable_paths(),
            preflight_commands: &gate.preflight,
            agent_dir: Some(agent_dir),
            home: host.home(),
            temp_dir: host.temp_dir(),
            wf_exe: &host.wf_exe,
            sandboxed: &|| Level::any_works(host.sandbox_cap()),
        };
        wf_guard::decide(&policy, call)
    }

    /// Saves what `call` may destroy, and takes what changes for the agent's until the call `id` is
    /// [ended](crate::end_calls). `decision` is the one that lets it run.
    pub fn begin(&self, id: &str, call: &Call, decision: &Decision, cancel: &Cancel) -> Result<()> {
        let is_harmless = decision.confined && self.gate.guard.writable_paths.is_empty();
        if self.has_no_workflow || decision.decision == Ruling::Block || is_harmless {
            return Ok(());
        }
        let Workspace { project, cwd, host, .. } = &self.workspace;
        let context = Context::on_disk(project, cwd, host.home(), host.temp_dir());
        let mut writes = wf_guard::writes(call, &context);
        // A program may write beside what it names, as `sed -i.bak` does.
        writes.may_write_more |= matches!(call, Call::Shell(_)) && !writes.named.is_empty();
        authors::begin_call(&self.workspace, cancel, id, &writes)
    }

    /// The project that it guards.
    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    /// Runs a command that [`decide`](Self::decide) has allowed to run confined.
    pub fn run_confined(&self, command: &str, decision: &Decision) -> Result<Ending> {
        let workspace = &self.workspace;
        run(workspace, &workspace.cwd, &self.writable_paths(), decision.offline, command)
    }

    fn writable_paths(&self) -> Vec<PathBuf> {
        self.gate.guard.writable_paths.iter().map(PathBuf::from).collect()
    }
}

/// Why a reviewer could not run `script`, even if the project's files were its own to change.
pub(crate) fn objection_to_script(workspace: &Workspace, script: &str) -> Result<Option<String>> {
    let mut guard = Guard::new(workspace.clone(), None, Asker::Reviewer)?;
    guard.gate.guard.writable_paths = vec![workspace.project.top().display().to_string()];
    let decision = guard.decide(&Call::Shell(script.to_owned()));
    Ok((decision.decision != Ruling::Allow).then_some(decision.reason))
}

/// Runs `command` in `cwd`, with the project read-only. The project's root is the workspace's
/// working directory, as in the command that a [`Decision`] gives.
pub fn confine(
    mut workspace: Workspace,
    cwd: &Path,
    writable_paths: &[PathBuf],
    offline: bool,
    command: &str,
) -> Result<Ending> {
    workspace.project.root.clone_from(&workspace.cwd);
    run(&workspace, cwd, writable_paths, offline, command)
}

fn run(
    workspace: &Workspace,
    cwd: &Path,
    writable_paths: &[PathBuf],
    offline: bool,
    command: &str,
) -> Result<Ending> {
    let site = workspace.site();
    let context = Context::on_disk(site.project, cwd, site.home, site.temp_dir);
    let outline = wf_guard::outline(command, &context);
    let read_only = ReadOnly {
        script: command,
        cwd,
        variables: &[("WF_AGENT", "1")],
        writable_paths,
        sealed_paths: &wf_guard::guarded_paths(site.project, Some(&workspace.agent_dir)),
        only_reads: outline.only_reads,
        offline,
        programs: &outline.programs,
        builds_in: &outline.opaque_in,
    };
    Ok(View::run_read_only(&site, &read_only)?)
}
