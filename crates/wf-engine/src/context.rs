//! Gathering what the agent is given, and the repo map that is part of it.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use serde_json::Value;
use wf_base::{process, text};
use wf_memory::Memory;
use wf_memory::brief::{self, Brief, Subject};
use wf_state::{Settings, Workflow};

use crate::Workspace;

/// After this the prompt goes ahead with no map. What was parsed so far is kept for next time.
const MAP_DEADLINE: Duration = Duration::from_secs(6);
/// Once the plan has named a TODO's files, the map only has to show what lies around them.
const TODO_MAP_TOKENS: usize = 400;
/// The query travels as one argument, and those are limited to 128 KiB.
const MAX_MAP_QUERY_CHARS: usize = 16_000;

/// What the agent is given.
#[derive(Debug)]
#[non_exhaustive]
pub struct Context {
    /// The addition to Pi's system prompt.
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
    let brief = gather(workspace, &memory, workflow.as_ref(), &settings, &subject, &mut warnings);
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
    progress: Option<&(dyn Fn(usize, usize) + Sync)>,
) -> Result<wf_repomap::Map> {
    let project = &workspace.project;
    let budget = match budget {
        Some(budget) => budget,
        None => workspace.settings()?.settings.repo_map.token_budget,
    };
    // A map can be made where nothing can be written.
    let cache_dir = project.make_state_dir().unwrap_or(&project.state_dir).join("repomap");
    Ok(wf_repomap::map(&wf_repomap::Request {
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
    warnings: &mut Vec<String>,
) -> Brief<'a> {
    let has_subject = !subject.query.is_empty() || !subject.files.is_empty();
    let is_tentative = workflow.is_some_and(|workflow| workflow.start.tentative);
    let mut map = String::new();
    if settings.repo_map.enabled && has_subject && !is_tentative {
        let mut budget = settings.repo_map.token_budget;
        if workflow.is_some_and(|it| it.todo_in_hand().is_some()) && !subject.files.is_empty() {
            budget = budget.min(TODO_MAP_TOKENS);
        }
        match map_in_a_child(workspace, budget, subject) {
            Ok(text) => map = text,
            Err(error) => warnings.push(format!("The agent gets no repo map this time: {error:#}")),
        }
    }
    let brief =
        Brief::gather_from(&workspace.notes_under(settings), memory, workflow, subject, map);
    for problem in brief.problems.iter().map(ToString::to_string) {
        if !warnings.contains(&problem) {
            warnings.push(problem);
        }
    }
    brief
}

/// In a process of its own, a parser that crashes or spins cannot hold up the prompt.
fn map_in_a_child(workspace: &Workspace, budget: usize, subject: &Subject) -> Result<String> {
    let query = [subject.query.as_str(), &subject.files.join(" ")].join("\n");
    let query = text::shorten(&text::printable(&query), MAX_MAP_QUERY_CHARS);
    let mut command = Command::new(&workspace.host.wf_exe);
    command.current_dir(&workspace.project.root).args(["repomap", "--json", "--query", &query]);
    command.args(["--budget", &budget.to_string()]);
    let options = process::Options { timeout: Some(MAP_DEADLINE), ..Default::default() };
    let output = process::run(&mut command, options)?;
    if output.ending == process::Ending::TimedOut {
        bail!("reading the project takes a while; run `wf repomap` once to finish that");
    }
    let reply: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    Ok(reply["text"].as_str().context("`wf repomap` failed; run it to see why")?.to_owned())
}
