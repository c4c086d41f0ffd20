//! The commands that drive a workflow from a terminal, or tell of it.

use anyhow::Result;
use serde_json::json;
use wf_base::text::paragraphs;
use wf_engine::door::Door;
use wf_engine::order::{self, Order};
use wf_engine::{Engine, Run, StoreError, Watch, Workspace, description, history};
use wf_session::report::{settings, status, story};
use wf_session::{Asking, Failure, Status, Told};
use wf_state::{Caller, Event, Life, Stage, Summary, Transition};

use crate::args::{StartArgs, TransitionArgs};
use crate::output::{self, Answer};
use crate::{input, progress};

pub fn start(workspace: &mut Workspace, json: bool, args: StartArgs) -> Result<Answer> {
    let order = Order {
        task: args.description.unwrap_or_default(),
        quick: args.quick,
        on_dirty: args.dirty.map(Into::into),
        branch: args.branch,
        here: args.here,
        worktree: args.worktree,
        plan: args.plan.as_ref().map(|path| input::read(workspace, path)).transpose()?,
        plan_file: args.plan,
        issue: args.issue,
        from_pr: args.from_pr,
        picked: order::labels(&args.pick.unwrap_or_default()),
    };
    let can_ask = !json && input::is_at_terminal();
    let mut prepared =
        order::prepare(workspace, &Watch::unobserved().with_person_present(can_ask), order)?;
    if can_ask
        && let Some(text) = &prepared.from_forge
        && !input::confirm(
            &paragraphs([text.clone(), prepared.items.join("\n")]),
            "Other people wrote that. Should it become the task?",
        )?
    {
        let pick = if prepared.items.len() > 1 { " --pick takes only some of it." } else { "" };
        return Ok(Answer::new(format!("Nothing was started.{pick}"), ()).status(Status::No));
    }
    prepared.start.has_person = can_ask;
    let mut answer = drive(workspace, json, |engine| engine.start(prepared))?;
    answer.json["folder"] = workspace.project.root.to_string_lossy().into();
    Ok(answer)
}

pub fn transition(workspace: &mut Workspace, json: bool, args: TransitionArgs) -> Result<Answer> {
    let content = match args.content_file {
        Some(path) => input::read(workspace, &path)?,
        None => args.content.unwrap_or_default(),
    };
    let mut transition = Transition::new(args.action, &content, Caller::Person);
    transition.message = args.message;
    transition.learned = args.learned;
    let summary = Summary {
        title: args.title.unwrap_or_default(),
        behaviour: args.summary.unwrap_or_default(),
        limits: args.limits.unwrap_or_default(),
    };
    drive(workspace, json, |engine| engine.transition(transition, summary))
}

pub fn send(workspace: &mut Workspace, json: bool, event: Event) -> Result<Answer> {
    drive(workspace, json, |engine| engine.send(event))
}

pub fn drive(
    workspace: &mut Workspace,
    json: bool,
    act: impl FnOnce(Engine<'_>) -> Result<Run>,
) -> Result<Answer> {
    let error = match progress::watched(json, |watch| wf_session::drive(workspace, watch, act)) {
        Ok(told) => {
            let is_done = told.run.workflow.as_ref().is_some_and(|it| it.stage == Stage::Done);
            if !json && (is_done || told.status == Status::Hold) {
                output::ring();
            }
            return Ok(answer(told));
        }
        Err(error) => error,
    };
    let mut answer = Answer::of_error(&error);
    let failure = Failure::of(&error);
    // A program that is refused still wants to know where things stand.
    if matches!(failure.status, Status::No | Status::Hold)
        && let Ok(workflow) = workspace.workflow()
    {
        answer.json = status::json(workflow.as_ref());
        answer.json["ok"] = false.into();
        answer.json["error"] = failure.message().into();
    }
    Ok(answer)
}

fn answer(Told { run, for_person, status, .. }: Told) -> Answer {
    let next = run.workflow.as_ref().map(status::todo_and_next).unwrap_or_default();
    let text = paragraphs([for_person, next]);
    let mut json = status::json(run.workflow.as_ref());
    json["ok"] = (status == Status::Ok).into();
    json["text"] = text.clone().into();
    Answer::new(text, json).status(status).warn(run.warnings)
}

pub fn status(workspace: &Workspace) -> Result<Answer> {
    let workflow = match workspace.workflow() {
        Err(StoreError::Damaged(damage)) => {
            let asking = Asking::about_damage(&damage);
            return Ok(Answer::new(status::question(&asking), status::damaged_json(&asking)));
        }
        found => found?.filter(|workflow| workflow.life != Life::Cancelled),
    };
    let workflow = workflow.map(|it| history::once_over(workspace, it)).transpose()?;
    let sandbox = workspace.sandbox();
    let mut json = status::json(workflow.as_ref());
    json["sandbox"] = json!(sandbox);
    let Some(workflow) = workflow else {
        let legacy = wf_memory::unfinished_legacy_workflow(&workspace.project);
        return Ok(Answer::new(status::NO_WORKFLOW, json).warn(legacy));
    };
    let mut text = status::text(&workflow);
    if workflow.is_active() {
        text += &format!("\nSandbox: {}", wf_session::guard::describe(sandbox));
    }
    let text = paragraphs([text, status::next(&workflow)]);
    Ok(Answer::new(text, json).warn(settings::unpinned_warning(workspace)))
}

pub fn said(workspace: &Workspace) -> Result<Answer> {
    let workflow = workspace.find_workflow(None)?;
    Ok(Answer::new(status::said(&workflow), json!({"said": workflow.own_words()})))
}

pub fn log(workspace: &Workspace, id: Option<&str>, markdown: bool) -> Result<Answer> {
    let workflow = match id {
        None if markdown => workspace.workflow_of_branch()?,
        id => workspace.find_workflow(id)?,
    };
    let whole = history::with_earlier_work(workspace, &workflow)?;
    let workflow = history::as_of_now(workspace, &workflow)?;
    let mut json = story::json(&workflow);
    if !markdown {
        return Ok(Answer::new(story::text(&workflow), json));
    }
    let text = description::with_title(&whole, &Door::of(workspace));
    json["markdown"] = text.clone().into();
    Ok(Answer::new(text, json))
}
