//! Which commands a workflow runs, and when.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use wf_base::Project;
use wf_base::file::{self, FileError};
use wf_checks::schedule::{self, Whereabouts};
use wf_checks::spelled;
use wf_git::ChangeKind;
use wf_guard::{Context, Effect};
use wf_state::{Check, CommandChanges, Event, Proposal, Sample, Settings, Workflow};

use crate::Rejection;
use crate::Workspace;
use crate::checkout::{Checkout, Work};

/// The commands that would run now, and the test files that they miss.
#[derive(Debug)]
pub struct Listing {
    /// The commands, in order.
    pub commands: Vec<String>,
    /// The test files that none of them is known to run.
    pub uncovered: Vec<String>,
}

/// The commands of the workflow under way, or else those that the next would have.
pub fn list(workspace: &Workspace) -> Result<Listing> {
    Ok(match workspace.workflow_under_way() {
        Some(workflow) => listing(&workflow.pinned.preflight, &workspace.project.root),
        None => under(workspace, &workspace.settings()?.settings),
    })
}

/// The commands that a new workflow would have with `settings`.
pub fn under(workspace: &Workspace, settings: &Settings) -> Listing {
    listing(&for_new_workflow(&workspace.project, settings), &workspace.project.root)
}

pub(crate) fn for_new_workflow(project: &Project, settings: &Settings) -> Vec<Check> {
    let checks = wf_checks::commands(&settings.preflight, &[], &project.root);
    if settings.preflight.enabled { remembered(project).applied_to(checks) } else { checks }
}

/// The changes to the commands that the person has approved in this clone's plans.
pub(crate) fn remembered(project: &Project) -> Proposal {
    let bytes = std::fs::read(remembered_path(project)).unwrap_or_default();
    serde_json::from_slice(&bytes).unwrap_or_default()
}

pub(crate) fn remember(project: &Project, approved: &Proposal) -> Result<()> {
    let all = remembered(project).followed_by(approved);
    Ok(file::write_atomic(&remembered_path(project), &serde_json::to_vec(&all)?)?)
}

/// Has later workflows start from the commands that are set or detected.
pub fn forget(workspace: &Workspace) -> Result<()> {
    workspace.host.require_person()?;
    let path = remembered_path(&workspace.project);
    if path.exists() {
        std::fs::remove_file(&path).map_err(FileError::io("remove", &path))?;
    }
    Ok(())
}

/// Commands are run from the project's root, and a repository may hold several projects.
fn remembered_path(project: &Project) -> PathBuf {
    let from_top = project.root.strip_prefix(project.top()).unwrap_or(Path::new(""));
    project.clone_dir().join("commands").join(from_top).join("approved.json")
}

fn listing(checks: &[Check], root: &Path) -> Listing {
    let commands = checks.iter().map(|check| spelled(check, root)).collect();
    Listing { commands, uncovered: wf_checks::uncovered_tests(root, checks) }
}

pub(crate) fn spellings(workspace: &Workspace, workflow: &Workflow) -> BTreeMap<String, String> {
    let mut spellings = BTreeMap::new();
    for check in &workflow.pinned.preflight {
        let typed = spelled(check, &workspace.project.root);
        if typed != check.command {
            spellings.insert(check.command.clone(), typed);
        }
    }
    spellings
}

/// The linters that the project's CI runs, and that would be detected if they were installed.
pub fn unavailable(workspace: &Workspace, settings: &Settings) -> Vec<String> {
    let is_detected = settings.preflight.enabled && settings.preflight.commands.is_empty();
    if is_detected { wf_checks::unavailable(&workspace.project.root) } else { Vec::new() }
}

/// Makes `commands` those of the workflow under way, and changes no setting.
pub fn choose(workspace: &Workspace, commands: &[impl AsRef<str>]) -> Result<()> {
    workspace.host.require_person()?;
    let Some(workflow) = workspace.workflow_under_way() else {
        bail!(Rejection::refused(
            "No workflow is under way. For every workflow, use `wf settings set --local preflight.commands`."
        ));
    };
    let mut chosen: Vec<_> = commands.iter().map(|it| it.as_ref().trim().to_owned()).collect();
    chosen.retain(|command| !command.is_empty());
    workspace.note(&workflow, Event::ChooseCommands(chosen))?;
    look_for_uncovered_tests(workspace)
}

/// Keeps the warning at plan approval true after the commands have changed.
pub(crate) fn look_for_uncovered_tests(workspace: &Workspace) -> Result<()> {
    if let Some(workflow) = workspace.workflow_under_way() {
        workspace.note(&workflow, Event::Uncovered(uncovered_tests(workspace, &workflow)))?;
    }
    Ok(())
}

pub(crate) fn uncovered_tests(workspace: &Workspace, workflow: &Workflow) -> Sample<String> {
    let checks = workflow.commands_with_proposal();
    if checks.is_empty() && !workflow.pinned.settings.preflight.enabled {
        return Sample::default();
    }
    wf_checks::uncovered_tests(&workspace.project.root, &checks).into_iter().collect()
}

/// Checks run outside the guard, so a plan may not propose one that the guard would call a write.
pub(crate) fn screen_proposal(workspace: &Workspace, plan: &str) -> Result<()> {
    let Workspace { project, host, .. } = workspace;
    let context = Context {
        cwd: project.root.clone(),
        project: project.top().to_owned(),
        home: host.home().map(Path::to_owned),
        temp_dir: host.temp_dir().to_owned(),
    };
    for command in Proposal::in_plan(plan).added {
        let judgement = wf_guard::classify(&command, &context);
        if judgement.effect == Effect::Write {
            bail!(Rejection::refused(format!(
                "The plan's `checks` block has `{}`, which {}. A check only tests or lints. Take \
                 it out, or ask the person to add it, and hand the plan in again.",
                judgement.part, judgement.why
            )));
        }
    }
    Ok(())
}

/// The commands for the work in hand.
pub(crate) struct Due {
    pub checks: Vec<Check>,
    /// Those that are left for later.
    pub deferred: Vec<String>,
    pub changes: CommandChanges,
}

pub(crate) fn due(workflow: &Workflow, checkout: &Checkout<'_>, work: &Work) -> Due {
    let workspace = checkout.workspace;
    let root = &workspace.project.root;
    let settings = &workflow.pinned.settings.preflight;
    let found = wf_checks::commands(settings, &workflow.detected_commands(), root);
    let detected = found.iter().filter(|check| check.detected).cloned().collect();
    let mut changes = CommandChanges { detected, ..CommandChanges::default() };
    let mut checks: Vec<Check> = Vec::new();
    for listed in workflow.adjusted(found) {
        // The folder may have been renamed again, or put back, since the last hand-in.
        let mut check = workflow.as_at_start_of_todo(&listed).clone();
        if let Some(folder) = schedule::folder_of(&check).filter(|it| !root.join(it).exists()) {
            match whereabouts(checkout, work, &folder) {
                Whereabouts::Moved(new_folder) => check = schedule::moved_to(&check, &new_folder),
                Whereabouts::Removed => changes.without_folder.push(check.command.clone()),
                // It was detected in a folder that came and went with this work.
                Whereabouts::Unknown
                    if check.detected && !workflow.pinned.preflight.contains(&listed) =>
                {
                    continue;
                }
                Whereabouts::Unknown => {}
            }
        }
        if check != listed {
            changes.followed.push((listed.command, check.clone()));
        }
        if checks.iter().all(|known| known.command != check.command) {
            checks.push(check);
        }
    }

    let changed = work.changed_paths();
    let is_quick_prose = workflow.start.quick
        && workflow.merging.is_none()
        && !changed.is_empty()
        && changed.iter().all(|path| is_prose(workflow, path));
    let is_deferred = |check: &mut Check| {
        let is_slow = schedule::waits_for_last_todo(check, settings)
            || workflow.keeps_for_last_todo(&check.command);
        (is_slow && !workflow.needs_final_commands())
            || (is_quick_prose
                && !has_code_waiting(workflow, is_slow)
                && schedule::runs_tests(check, root))
    };
    let deferred = checks.extract_if(.., is_deferred).map(|check| check.command).collect();
    Due { checks, deferred, changes }
}

/// Whether a slow command has yet to run on the code of earlier TODOs.
fn has_code_waiting(workflow: &Workflow, is_slow: bool) -> bool {
    let mut earlier_files =
        workflow.todos.iter().filter(|it| it.is_done()).flat_map(|it| &it.files);
    is_slow && earlier_files.any(|path| !is_prose(workflow, path))
}

/// `path` is from the top of the work tree, and may lie outside the project.
fn is_prose(workflow: &Workflow, path: &str) -> bool {
    let from_root = Path::new(path).strip_prefix(&workflow.start.root).ok().and_then(Path::to_str);
    wf_base::role::is_docs(from_root.unwrap_or(path))
}

fn whereabouts(checkout: &Checkout<'_>, work: &Work, folder: &str) -> Whereabouts {
    let root = checkout.workspace.root_from_top();
    let with_kind = |kind| -> Vec<_> {
        let changes = work.changes.iter().filter(|change| change.kind == kind);
        changes.filter_map(|it| Path::new(it.path.as_str()).strip_prefix(&root).ok()).collect()
    };
    schedule::whereabouts(folder, &with_kind(ChangeKind::Deleted), &with_kind(ChangeKind::Added))
}
