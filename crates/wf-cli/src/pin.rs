//! Reading what a workflow pins, and passing on the person's changes to it.

use anyhow::Result;
use jiff::Timestamp;
use wf_base::file::Lock;
use wf_memory::Memory;
use wf_state::{Check, Event, Pinned, Project, Settings, Workflow, Written};

use crate::env::Env;

/// Settings, preflight commands, checks and rules as they are on disk, with warnings.
pub fn read(env: &Env) -> Result<(Pinned, Vec<String>)> {
    let resolved = env.settings()?;
    let (memory, problems) = Memory::load(&env.project);
    let pinned = Pinned {
        preflight: preflight(&env.project, &resolved.settings),
        settings: resolved.settings,
        checks: wf_memory::checks(&env.project)?,
        rules: serde_json::json!(memory.rules()),
    };
    Ok((
        pinned,
        resolved.warnings.into_iter().chain(problems.iter().map(|p| p.to_string())).collect(),
    ))
}

pub fn preflight(project: &Project, settings: &Settings) -> Vec<Check> {
    wf_verify::preflight::commands(&settings.preflight, &[], &project.root)
}

/// Changes what the workflow under way has pinned; false if there is none.
pub fn update(env: &mut Env, change: impl FnOnce(&Env, &mut Pinned) -> Result<()>) -> Result<bool> {
    if under_way(env).is_none() {
        return Ok(false);
    }
    let _lock = Lock::acquire(&env.project.state_dir.join("pin.lock"))?;
    let Some(Workflow { id, mut pinned, .. }) = under_way(env) else { return Ok(false) };
    change(env, &mut pinned)?;
    env.store().apply(Some(&id), Event::Repin(Box::new(pinned)), Timestamp::now())?;
    Ok(true)
}

/// Tells the workflow under way that wf wrote these files, so that they do not void a pass.
pub fn note_written(env: &mut Env, paths: &[String]) -> Result<()> {
    if paths.is_empty() || under_way(env).is_none() {
        return Ok(());
    }
    // Of several writers, the last to record must be the last to look.
    let _lock = Lock::acquire(&env.project.state_dir.join("pin.lock"))?;
    let Some(workflow) = under_way(env) else { return Ok(()) };
    let written = digests(&env.project, paths.iter().map(|path| workflow.path_from_top(path)));
    env.store().apply(Some(&workflow.id), Event::Wrote(written), Timestamp::now())?;
    Ok(())
}

pub fn digests(project: &Project, from_top: impl IntoIterator<Item = String>) -> Written {
    from_top.into_iter().map(|path| (path.clone(), digest(project, &path))).collect()
}

pub fn digest(project: &Project, from_top: &str) -> Option<String> {
    let bytes = std::fs::read(project.top().join(wf_git::path_on_disk(from_top))).ok()?;
    Some(wf_base::digest(&bytes))
}

/// Damaged state is for the cycle's commands to report; it should not stop a change of settings.
pub fn under_way(env: &mut Env) -> Option<Workflow> {
    env.workflow().ok().flatten().filter(|workflow| !workflow.is_over())
}
