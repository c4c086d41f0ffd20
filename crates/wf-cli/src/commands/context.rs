//! `wf context`, and the gathering of briefs for the extension.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use wf_base::{process, text};
use wf_memory::Memory;
use wf_memory::brief::{self, Brief, Subject};
use wf_state::{Settings, Workflow};

use crate::env::{self, Env};
use crate::output::Answer;

/// After this the prompt goes ahead with no map. What was parsed so far is kept for next time.
const MAP_DEADLINE: Duration = Duration::from_secs(6);
/// The query travels as one argument, and those are limited to 128 KiB.
const MAX_MAP_QUERY_CHARS: usize = 16_000;

pub fn run(env: &mut Env, query: Option<String>, files: &[PathBuf]) -> Result<Answer> {
    let workflow = env.workflow()?.filter(Workflow::is_active);
    let mut subject = match (query, &workflow) {
        (Some(query), _) => Subject::from_text(&env.project, query),
        (None, Some(workflow)) => Subject::of(&env.project, workflow),
        (None, None) => Subject::default(),
    };
    subject.files.extend(env.paths_from_root(files)?);
    let settings = match &workflow {
        Some(workflow) => workflow.pinned.settings.clone(),
        None => env.settings()?.settings,
    };
    let (memory, problems) = Memory::load(&env.project);
    let mut warnings: Vec<_> = problems.iter().map(ToString::to_string).collect();
    let brief = gather(env, &memory, workflow.as_ref(), &settings, &subject, &mut warnings);
    let system = brief::system(workflow.is_some(), &memory);
    let message =
        text::paragraphs([brief.whole(), workflow.as_ref().map(brief::header).unwrap_or_default()]);
    let text = text::paragraphs([system.clone(), message.clone()]);
    let json = json!({"text": text, "system": system, "message": message});
    Ok(Answer::new(text, json).warn(warnings))
}

pub fn gather<'a>(
    env: &Env,
    memory: &Memory,
    workflow: Option<&'a Workflow>,
    settings: &Settings,
    subject: &Subject,
    warnings: &mut Vec<String>,
) -> Brief<'a> {
    let has_subject = !subject.query.is_empty() || !subject.files.is_empty();
    let wanted =
        settings.repo_map.enabled && has_subject && !workflow.is_some_and(|w| w.start.tentative);
    let map = wanted.then(|| map(env, settings, subject)).transpose().unwrap_or_else(|error| {
        warnings.push(format!("The agent gets no repo map this time: {error:#}"));
        None
    });
    let brief = Brief::gather(&env.project, memory, workflow, subject, map.unwrap_or_default());
    for problem in brief.problems.iter().map(ToString::to_string) {
        if !warnings.contains(&problem) {
            warnings.push(problem);
        }
    }
    brief
}

/// In a process of its own, so that a parser that crashes or spins cannot hold up the prompt.
fn map(env: &Env, settings: &Settings, subject: &Subject) -> Result<String> {
    let query = [subject.query.as_str(), &subject.files.join(" ")].join("\n");
    let query = text::shorten(&text::printable(&query), MAX_MAP_QUERY_CHARS);
    let mut command = Command::new(env::wf_exe()?);
    command.current_dir(&env.project.root).args(["repomap", "--json", "--query", &query]);
    command.args(["--budget", &settings.repo_map.token_budget.to_string()]);
    let options = process::Options { timeout: Some(MAP_DEADLINE), ..Default::default() };
    let output = process::run(&mut command, options)?;
    let slow = "reading the project takes a while; run `wf repomap` once to finish that";
    ensure!(output.ending != process::Ending::TimedOut, slow);
    let reply: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    Ok(reply["text"].as_str().context("`wf repomap` failed; run it to see why")?.to_owned())
}
