//! `wf memory`.

use anyhow::Result;
use wf_engine::{Workspace, memory};
use wf_memory::{Category, MemoryAction, MemoryCall};

use crate::args::MemoryCommand;
use crate::output::Answer;

const SEARCH_RESULTS: usize = 10;

pub fn run(workspace: &Workspace, json: bool, command: MemoryCommand) -> Result<Answer> {
    let (action, category, value) = match command {
        MemoryCommand::List { category } => return list(workspace, json, category),
        MemoryCommand::Search { query } => return Ok(search(workspace, &query.join(" "))),
        MemoryCommand::Add { category, value } => (MemoryAction::Add, category, Some(value)),
        MemoryCommand::Remove { category, value } => (MemoryAction::Remove, category, Some(value)),
        MemoryCommand::Clear { category } => (MemoryAction::Clear, category, None),
    };
    let call = MemoryCall { action, category: Some(category), value, index: None };
    let outcome = memory::for_person(workspace, &call)?;
    Ok(Answer::new(&outcome.text, &outcome))
}

fn list(workspace: &Workspace, json: bool, category: Option<Category>) -> Result<Answer> {
    let call = MemoryCall { action: MemoryAction::Get, category, value: None, index: None };
    let text = memory::for_person(workspace, &call)?.text;
    let (memory, mut problems) = workspace.notes().memory();
    if !json {
        problems.retain(|problem| !text.contains(&problem.to_string()));
    }
    Ok(Answer::new(&text, memory.list(&workspace.project, category)).warn(problems))
}

fn search(workspace: &Workspace, query: &str) -> Answer {
    let (hits, problems) = workspace.notes().search(query, SEARCH_RESULTS);
    let mut text: String = hits.iter().map(|hit| format!("{hit}\n")).collect();
    if hits.is_empty() {
        text += "Nothing matches.";
    }
    Answer::new(text, &hits).warn(problems)
}
