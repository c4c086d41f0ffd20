//! The repo map in the agent's brief.
//!
//! It is made in a process of its own, so that a parser that crashes or spins cannot hold up the
//! prompt. One that takes long is finished in the background, and given to the agent then.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;
use wf_base::clock::Stopwatch;
use wf_base::text;
use wf_engine::Workspace;
use wf_memory::Subject;
use wf_state::{Settings, Stage, Workflow};

/// After this the prompt goes ahead with no map.
const DEADLINE: Duration = Duration::from_secs(6);
/// Once the plan has named a TODO's files, the map only has to show what lies around them.
const TODO_TOKENS: usize = 400;
/// The query travels as one argument, and those are limited to 128 KiB.
const MAX_QUERY_CHARS: usize = 16_000;

/// The map, or else a sentence on why the agent has none. Empty if none is due.
pub fn for_brief(
    workspace: &Workspace,
    workflow: Option<&Workflow>,
    settings: &Settings,
    subject: &Subject,
    warnings: &mut Vec<String>,
) -> String {
    let has_subject = !subject.query.is_empty() || !subject.files.is_empty();
    let needs_none = |it: &Workflow| it.is_only_talking() || it.stage == Stage::Compound;
    if !settings.repo_map.enabled || !has_subject || workflow.is_some_and(needs_none) {
        return String::new();
    }
    let mut budget = settings.repo_map.token_budget;
    if workflow.is_some_and(|it| it.todo_in_hand().is_some()) {
        budget = budget.min(TODO_TOKENS);
    }
    match make(workspace, workflow, budget, subject) {
        Ok(Some(map)) => map,
        Ok(None) => "Not ready: the project is being read for the first time. It will follow; \
                     search by yourself meanwhile."
            .to_owned(),
        Err(error) => {
            warnings.push(format!("The agent gets no repo map this time: {error:#}"));
            "None could be made, so search by yourself.".to_owned()
        }
    }
}

/// The map that was not ready for the brief, once, if it is now and is still about the work in hand.
pub fn take_late(workspace: &Workspace, workflow: &Workflow) -> Option<String> {
    let path = late_file(workspace, workflow);
    let map = read(&path)?;
    fs::remove_file(path).ok()?;
    Some(format!("### Repo Map\n{map}"))
}

fn late_file(workspace: &Workspace, workflow: &Workflow) -> PathBuf {
    let name = format!("late-{}.json", wf_base::digest(workflow.epoch().as_bytes()));
    workspace.project.state_dir.join("repomap").join(name)
}

/// `None` if it is not ready in time.
fn make(
    workspace: &Workspace,
    workflow: Option<&Workflow>,
    budget: usize,
    subject: &Subject,
) -> Result<Option<String>> {
    let query = [subject.query.as_str(), &subject.files.join(" ")].join("\n");
    let query = text::shorten(&text::printable(&query), MAX_QUERY_CHARS);
    // A map can be made where the state folder cannot be written.
    let folder = workspace.project.make_state_dir().map(Path::to_owned);
    let in_state = folder.ok().and_then(|folder| tempfile::NamedTempFile::new_in(folder).ok());
    let output = in_state.map_or_else(tempfile::NamedTempFile::new, Ok)?;
    let mut command = Command::new(&workspace.host.wf_exe);
    command.args(["repomap", "--json", "--brief", "--query", &query]);
    command.args(["--budget", &budget.to_string()]).current_dir(&workspace.project.root);
    command.stdin(Stdio::null()).stdout(File::create(output.path())?).stderr(Stdio::null());
    let mut child = command.process_group(0).spawn()?;
    let mut stopwatch = Stopwatch::start();
    while stopwatch.elapsed() < DEADLINE {
        if child.try_wait()?.is_some() {
            return read(output.path()).context("`wf repomap` failed; run it to see why").map(Some);
        }
        std::thread::sleep(Duration::from_millis(3));
    }
    if let Some(workflow) = workflow {
        let late = late_file(workspace, workflow);
        fs::create_dir_all(late.parent().expect("it is in a folder"))?;
        output.persist(late)?;
    }
    Ok(None)
}

fn read(path: &Path) -> Option<String> {
    let answer: Value = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
    Some(answer["text"].as_str()?.to_owned())
}
