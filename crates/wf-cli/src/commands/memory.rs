//! `wf memory`.

use anyhow::Result;
use wf_memory::{Category, Memory, MemoryAction, MemoryCall, Outcome};

use crate::args::MemoryCommand;
use crate::env::{self, Env};
use crate::output::Answer;
use crate::pin;

const SEARCH_RESULTS: usize = 10;

pub fn run(env: &mut Env, command: MemoryCommand) -> Result<Answer> {
    pin::under_way(env);
    match command {
        MemoryCommand::List { category } => list(env, category),
        MemoryCommand::Search { query } => Ok(search(env, &query.join(" "))),
        MemoryCommand::Add { category, value } => {
            change(env, MemoryAction::Add, category, Some(value))
        }
        MemoryCommand::Remove { category, value } => {
            change(env, MemoryAction::Remove, category, Some(value))
        }
        MemoryCommand::Clear { category } => change(env, MemoryAction::Clear, category, None),
    }
}

fn call(
    env: &Env,
    action: MemoryAction,
    category: Option<Category>,
    value: Option<String>,
) -> Result<Outcome> {
    let call = MemoryCall { action, category, value, index: None };
    Ok(wf_memory::project_memory(&env.project, &call, &[], env::today())?)
}

fn list(env: &Env, category: Option<Category>) -> Result<Answer> {
    let text = call(env, MemoryAction::Get, category, None)?.text;
    let (memory, problems) = Memory::load(&env.project);
    let problems =
        problems.into_iter().filter(|problem| env.json || !text.contains(&problem.to_string()));
    Ok(Answer::new(&text, memory.list(&env.project, category)).warn(problems))
}

fn search(env: &Env, query: &str) -> Answer {
    let (hits, problems) = wf_memory::search(&env.project, query, SEARCH_RESULTS);
    let text = match hits.is_empty() {
        true => "Nothing matches.".to_owned(),
        false => hits.iter().map(|hit| format!("{hit}\n")).collect(),
    };
    Answer::new(text, &hits).warn(problems)
}

fn change(
    env: &mut Env,
    action: MemoryAction,
    category: Category,
    value: Option<String>,
) -> Result<Answer> {
    env::require_person()?;
    let outcome = call(env, action, Some(category), value)?;
    pin::note_written(env, &outcome.written)?;
    if category == Category::Rules {
        pin::update(env, |env, pinned| {
            pinned.rules = serde_json::json!(Memory::load(&env.project).0.rules());
            Ok(())
        })?;
    }
    Ok(Answer::new(&outcome.text, &outcome))
}
