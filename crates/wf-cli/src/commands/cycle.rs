//! The commands that drive a workflow from a terminal, or tell of it.

use anyhow::{Result, bail};
use wf_base::text::paragraphs;
use wf_guard::confine::Level;
use wf_state::{Caller, Choice, Event, Life, Start, StoreError, Transition};

use crate::args::{StartArgs, TransitionArgs};
use crate::engine::{Engine, Run};
use crate::env::{self, Env};
use crate::failure::Failure;
use crate::output::{Answer, Exit};
use crate::view::{status, story};

pub fn start(env: &mut Env, args: StartArgs) -> Result<Answer> {
    let on_dirty = args.dirty.map(Into::into);
    let start =
        Start { description: args.description, quick: args.quick, on_dirty, ..<_>::default() };
    drive(env, |engine| engine.start(start))
}

pub fn transition(env: &mut Env, args: TransitionArgs) -> Result<Answer> {
    let content = match args.content_file {
        Some(path) => env.read(&path)?,
        None => args.content.unwrap_or_default(),
    };
    let transition = Transition::new(args.action, &content, Caller::Person);
    drive(env, |engine| engine.transition(Transition { message: args.message, ..transition }))
}

pub fn decide(env: &mut Env, choice: Choice, note: Option<String>) -> Result<Answer> {
    send(env, Event::Decide(choice, note.unwrap_or_default()))
}

pub fn send(env: &mut Env, event: Event) -> Result<Answer> {
    drive(env, |engine| engine.send(event))
}

fn drive(env: &mut Env, act: impl FnOnce(Engine<'_>) -> Result<Run>) -> Result<Answer> {
    let error = match Engine::new(env, true).and_then(act) {
        Ok(run) => return Ok(report(run)),
        Err(error) => error,
    };
    // A program that is refused still wants to know where things stand.
    let mut answer = crate::failure::explain(&error);
    if let (Exit::NO | Exit::HOLD, Ok(workflow)) = (answer.exit, env.workflow()) {
        let refusal = std::mem::replace(&mut answer.json, status::json(workflow.as_ref()));
        (answer.json["ok"], answer.json["error"]) = (false.into(), refusal["error"].clone());
    }
    Ok(answer)
}

fn report(run: Run) -> Answer {
    let workflow = run.workflow.as_ref();
    let exit = status::exit(workflow, run.setback);
    let next = workflow.filter(|workflow| !workflow.is_over()).map(|workflow| {
        let todo = workflow.current().filter(|_| workflow.stage == wf_state::Stage::Implement);
        let todo = todo.map(|(number, todo)| status::todo_line(number, todo) + "\n");
        todo.unwrap_or_default() + &status::next(workflow)
    });
    let text = paragraphs([run.told(), next.unwrap_or_default()]);
    let mut json = status::json(workflow);
    (json["ok"], json["text"]) = ((exit == Exit::OK).into(), text.clone().into());
    Answer::new(text, json).exit(exit).warn(run.warnings)
}

pub fn status(env: &mut Env) -> Result<Answer> {
    let workflow = match env.workflow() {
        Err(StoreError::Damaged(hold)) => return Ok(status::damaged(&hold)),
        found => found?.filter(|workflow| workflow.life != Life::Cancelled),
    };
    let sandbox = Level::detect(env::sandbox_cap());
    let mut json = status::json(workflow.as_ref());
    json["sandbox"] = serde_json::json!(sandbox);
    let Some(workflow) = workflow else {
        let legacy = wf_memory::unfinished_legacy_workflow(&env.project);
        return Ok(Answer::new(status::NO_WORKFLOW, json).warn(legacy));
    };
    let mut text = status::text(&workflow);
    if workflow.is_active() {
        text += &format!("\nSandbox: {}", sandbox.description());
    }
    let unpinned = super::settings::unpinned_warning(env, &workflow);
    Ok(Answer::new(paragraphs([text, status::next(&workflow)]), json).warn(unpinned))
}

pub fn log(env: &Env, id: Option<&str>, markdown: bool) -> Result<Answer> {
    let Some(workflow) = env.store().find(id)? else {
        bail!(Failure::Refused(match id {
            Some(id) => format!("There is no workflow {id} here. `wf log` shows the latest."),
            None => "No workflow has run here yet. Start one with `wf start TASK`.".to_owned(),
        }));
    };
    let mut json = story::json(&workflow);
    if !markdown {
        return Ok(Answer::new(story::text(&workflow), json));
    }
    let text = story::markdown(&workflow);
    json["markdown"] = text.clone().into();
    Ok(Answer::new(text, json))
}
