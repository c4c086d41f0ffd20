//! Gathering what the agent is given, and the repo map that is part of it.

use std::path::PathBuf;

use anyhow::Result;
use wf_base::text;
use wf_engine::Workspace;
use wf_memory::{Memory, Subject};
use wf_state::{Settings, Workflow};

use crate::brief::{self, Brief};

/// What the agent is given.
#[derive(Debug)]
pub struct Context {
    /// Standing instructions, which the agent is given whenever they change.
    pub system: String,
    /// The message that begins a run.
    pub message: String,
    /// What could not be used.
    pub warnings: Vec<String>,
}

/// The context for `query`, or else for the workflow's task or TODO, with `files` in play.
pub fn for_task(
    workspace: &Workspace,
    query: Option<String>,
    files: &[PathBuf],
) -> Result<Context> {
    let project = &workspace.project;
    let workflow = workspace.workflow()?.filter(Workflow::is_active);
    let mut subject = match (query, &workflow) {
        (Some(query), _) => Subject::from_text(project, query),
        (None, Some(workflow)) => Subject::of(project, workflow),
        (None, None) => Subject::default(),
    };
    subject.files.extend(workspace.paths_from_root(files)?);
    let settings = match &workflow {
        Some(workflow) => workflow.pinned.settings.clone(),
        None => workspace.settings()?.settings,
    };
    let (memory, problems) = workspace.notes().memory();
    let mut warnings: Vec<_> = problems.iter().map(ToString::to_string).collect();
    let map =
        crate::map::for_brief(workspace, workflow.as_ref(), &settings, &subject, &mut warnings);
    let brief =
        gather(workspace, &memory, workflow.as_ref(), &settings, &subject, map, &mut warnings);
    let header = workflow.as_ref().map(brief::header).unwrap_or_default();
    let system = brief::system(workflow.is_some(), &memory);
    Ok(Context { system, message: text::paragraphs([brief.whole(), header]), warnings })
}

/// A map of the project in at most `budget` tokens, or else in what the settings allow. `focus`
/// is given from the working directory, and `progress` gets the files read and their total.
pub fn repo_map(
    workspace: &Workspace,
    budget: Option<usize>,
    query: Option<&str>,
    focus: &[PathBuf],
    is_brief: bool,
    progress: Option<&(dyn Fn(usize, usize) + Sync)>,
) -> Result<wf_repomap::Map> {
    let project = &workspace.project;
    let budget = match budget {
        Some(budget) => budget,
        None => workspace.settings()?.settings.repo_map.token_budget,
    };
    // A map can be made where nothing can be written.
    let cache_dir = project.make_state_dir().unwrap_or(&project.state_dir).join("repomap");
    let make = if is_brief { wf_repomap::brief_map } else { wf_repomap::map };
    Ok(make(&wf_repomap::Request {
        root: &project.root,
        cache_dir: Some(&cache_dir),
        budget,
        query,
        focus: &workspace.paths_from_root(focus)?,
        progress,
    })?)
}

pub(crate) fn gather<'a>(
    workspace: &Workspace,
    memory: &Memory,
    workflow: Option<&'a Workflow>,
    settings: &Settings,
    subject: &Subject,
    map: String,
    warnings: &mut Vec<String>,
) -> Brief<'a> {
    let brief = Brief::gather(&workspace.notes_under(settings), memory, workflow, subject, map);
    for problem in brief.problems.iter().map(ToString::to_string) {
        if !warnings.contains(&problem) {
            warnings.push(problem);
        }
    }
    brief
}
