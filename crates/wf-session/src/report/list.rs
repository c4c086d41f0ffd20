//! The report on all of a clone's tasks: how each has ended, and the one command to type next.

use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;
use serde_json::{Value, json};
use wf_base::text;
use wf_engine::door::{Door, Reader};
use wf_engine::run::{self, Roster, Task};
use wf_engine::{Workspace, description, history, worktrees};
use wf_state::{Halt, Life, Stage, Workflow};

use super::status;
use crate::hosts;
use crate::words::{self, Asking};

/// The rest of a question is in `wf status`.
const QUESTION_LINES: usize = 12;

/// The report, for a person and for programs.
pub fn of(workspace: &Workspace) -> Result<(String, Value)> {
    let project = &workspace.project;
    let roster = Roster::latest(project)?.unwrap_or_default();
    let task_of =
        |key: Option<&String>| roster.tasks.iter().position(|task| Some(&task.key) == key);
    let mut entries = Vec::new();
    for (folder, workflow) in worktrees::list(workspace)? {
        let checkout = Workspace::locate(&folder, workspace.host.clone())?;
        let position = task_of(workflow.start.run_key.as_ref());
        let listed = Listed {
            workflow: &history::once_over(&checkout, workflow)?,
            here: workspace,
            checkout: &checkout,
            task: position.map(|position| &roster.tasks[position]),
        };
        entries.push((position, listed.entry()));
    }
    for (position, task) in roster.tasks.iter().enumerate() {
        if entries.iter().all(|(listed, _)| *listed != Some(position)) {
            entries.push((Some(position), without_workflow(workspace, &roster, task)));
        }
    }
    entries.sort_by_key(|(position, _)| *position);
    let is_run = entries.iter().any(|(position, _)| position.is_some());
    let (mut texts, values): (Vec<_>, Vec<_>) = entries.into_iter().map(|(_, entry)| entry).unzip();
    let cost = roster.cost(project);
    if is_run {
        let cap = roster.max_cost.map(|cap| format!(", with a cap of ${cap}")).unwrap_or_default();
        let unknown = roster.model.as_deref().and_then(hosts::unknown_cost);
        let unknown = unknown.map(|it| format!(" {it}")).unwrap_or_default();
        texts.push(format!(
            "The run of {} cost ${cost:.2}{cap}.{unknown}",
            text::count(roster.tasks.len(), "task")
        ));
    } else if texts.is_empty() {
        texts.push(status::NO_WORKFLOW.to_owned());
    }
    let run = is_run.then(
        || json!({"cost": cost, "maxCost": roster.max_cost, "active": run::is_under_way(project)}),
    );
    let door = Door::of(workspace);
    let json = json!({"workflows": values, "run": run});
    Ok((door.pass(&text::paragraphs(texts), Reader::Model), screened(&door, json)))
}

fn screened(door: &Door, value: Value) -> Value {
    match value {
        Value::String(text) => door.pass(&text, Reader::Model).into(),
        Value::Array(items) => items.into_iter().map(|item| screened(door, item)).collect(),
        Value::Object(object) => {
            object.into_iter().map(|(key, it)| (key, screened(door, it))).collect()
        }
        other => other,
    }
}

/// How a workflow stands, in a few words.
pub(crate) fn standing(workflow: &Workflow) -> String {
    let stage = status::stage_in_words(workflow);
    match (workflow.halt_at(Timestamp::now()), workflow.todo_in_hand()) {
        _ if workflow.life == Life::Cancelled => "cancelled".to_owned(),
        _ if !workflow.is_active() => stage.to_owned(),
        _ if workflow.hold.is_some() => "waiting for you".to_owned(),
        (Some(Halt::Outage(it)), _) => {
            format!("waiting for a provider until {}", words::clock(it.until))
        }
        (Some(_), _) => "failed".to_owned(),
        (None, Some((number, _))) => format!("{stage}, TODO {number} of {}", workflow.todos.len()),
        (None, None) => stage.to_owned(),
    }
}

struct Listed<'a> {
    workflow: &'a Workflow,
    here: &'a Workspace,
    checkout: &'a Workspace,
    /// Its task, if that is in the latest run.
    task: Option<&'a Task>,
}

impl Listed<'_> {
    fn entry(&self) -> (String, Value) {
        let workflow = self.workflow;
        let (outcome, next) = self.outcome();
        let folder = &self.checkout.project.top();
        let mut facts = vec![match outcome {
            "failed" => outcome.to_owned(),
            "stopped" => format!("stopped while {}", standing(workflow)),
            _ => standing(workflow),
        }];
        let pushed = if workflow.is_pushed() { "pushed" } else { "not pushed" };
        facts.extend(workflow.branch().map(|branch| format!("{branch}, {pushed}")));
        facts.push(words::usage(workflow.usage()));
        let mut lines = vec![facts.join(" · "), folder.display().to_string()];
        lines.extend(workflow.closing.pull_request.iter().map(|found| match found {
            Ok(url) => format!("Pull request: {url}"),
            Err(why) => format!("No pull request was opened: {why}"),
        }));
        let mut verified = Vec::new();
        if workflow.commit_count() > 0 {
            verified = description::verified(workflow);
            verified.extend(description::standing_remarks(workflow));
        }
        lines.extend(verified.iter().map(|line| format!("- {}", line.replace('\n', "\n  "))));
        let assumptions = workflow.assumptions();
        lines.extend(assumptions.iter().map(|it| format!("Assumed: {it}")));
        let halt = workflow.halt_at(Timestamp::now());
        let reason = self.failure().cloned().or(halt.map(words::halt));
        lines.extend(reason.clone());
        lines.extend(workflow.open_hold().map(|hold| question(&Asking::of(hold, workflow))));
        lines.extend(next.iter().map(|next| format!("Next: {next}")));

        let mut json = status::json(Some(workflow));
        json["folder"] = json!(folder.to_string_lossy());
        json["outcome"] = json!(outcome);
        json["pushed"] = json!(workflow.is_pushed());
        json["pullRequest"] = json!(workflow.closing.pull_request.iter().flatten().next());
        json["verified"] = json!(verified);
        json["assumptions"] = json!(assumptions);
        json["reason"] = json!(reason);
        json["next"] = json!(next);
        (indented(&workflow.closing_title(), &lines), json)
    }

    fn failure(&self) -> Option<&String> {
        self.task?.failure.as_ref().filter(|_| !self.workflow.is_over())
    }

    /// The word for programs, and the command to type.
    fn outcome(&self) -> (&'static str, Option<String>) {
        let workflow = self.workflow;
        let store = self.checkout.store();
        let is_elsewhere = self.checkout.project.top() != self.here.project.top();
        let folder = path_from(&self.here.cwd, self.checkout.project.top());
        let wf = |rest: &str| {
            Some(if is_elsewhere { format!("wf -C {folder} {rest}") } else { format!("wf {rest}") })
        };
        let host = workflow.start.model.as_deref().and_then(hosts::reopening).unwrap_or("pi -c");
        let reopen =
            Some(if is_elsewhere { format!("(cd {folder} && {host})") } else { host.to_owned() });
        let leave = wf("leave").filter(|_| workflow.start.has_own_worktree);
        let is_running = self.task.is_some() && run::is_under_way(&self.here.project);
        // A second run would be refused.
        let run = |command: &str| (!is_running).then(|| command.to_owned());
        let go_on = if self.task.is_some() { run("wf run") } else { reopen.clone() };
        let is_busy = workflow.pending.is_some() && matches!(store.abandoned(), Ok(None));
        match (workflow.life, workflow.open_hold(), &workflow.halt) {
            (Life::Cancelled, ..) => ("cancelled", leave),
            (Life::Paused, ..) => ("paused", wf("resume")),
            _ if workflow.stage == Stage::Done => match &workflow.closing.pull_request {
                Some(Ok(_)) => ("done", leave),
                _ if workflow.is_pushed() => ("done", wf("pr")),
                _ => ("done", wf("log")),
            },
            _ if workflow.waits_for_cap() && self.task.is_some() => ("waiting", run(HIGHER_CAP)),
            _ if workflow.agents_question().is_some() => {
                ("waiting", wf("decide answer --note 'YOUR ANSWER'"))
            }
            (_, Some(hold), _) => {
                let first =
                    Asking::of(hold, workflow).listed().next().map_or("cancel", |it| it.shown);
                ("waiting", wf(&format!("decide {first}")))
            }
            (.., Some(Halt::GaveUp(_))) => ("failed", reopen),
            (.., Some(Halt::Failed(_))) => ("failed", go_on),
            _ if is_busy || store.other_driver(0).is_some() => ("working", None),
            _ if self.failure().is_some() => ("failed", go_on),
            _ if is_running => ("working", None),
            _ => ("stopped", go_on),
        }
    }
}

const HIGHER_CAP: &str = "wf run --max-cost DOLLARS";

/// A task that is not started, or whose checkout shows no workflow of its own.
fn without_workflow(workspace: &Workspace, roster: &Roster, task: &Task) -> (String, Value) {
    let is_capped = roster.cap_reached(&workspace.project).is_some();
    let run = if is_capped { HIGHER_CAP } else { "wf run" };
    let run = (!run::is_under_way(&workspace.project)).then(|| run.to_owned());
    let branch = task.started.as_ref().and_then(|it| it.branch.as_ref());
    let on = branch.map(|branch| format!(" · {branch}")).unwrap_or_default();
    let (outcome, words, reason, next) = match (&task.started, task.find(workspace)) {
        (Some(started), Err(error)) => {
            let next = format!("wf -C {} status", path_from(&workspace.cwd, &started.folder));
            ("failed", format!("failed{on}"), Some(format!("{error:#}")), Some(next))
        }
        (Some(started), Ok(found))
            if found.as_ref().map_or(started.is_done, |(_, it)| it.stage == Stage::Done) =>
        {
            ("done", format!("done earlier{on}"), None, None)
        }
        (Some(_), _) => {
            ("cancelled", format!("ended earlier, and not known to be done{on}"), None, None)
        }
        _ if task.failure.is_some() => {
            ("failed", "failed to start".to_owned(), task.failure.clone(), run)
        }
        _ => {
            let reason = is_capped.then(|| "The run's cap is reached.".to_owned());
            ("notStarted", "not started".to_owned(), reason, run)
        }
    };
    let title = text::gist(&Door::of(workspace).pass(&task.title(), Reader::Model), 100);
    let lines = [Some(words), reason.clone(), next.as_ref().map(|next| format!("Next: {next}"))];
    let mut json = status::json(None);
    let own = json!({
        "description": title, "branch": branch, "folder": null, "outcome": outcome, "pushed": null,
        "pullRequest": null, "verified": [], "assumptions": [], "reason": reason, "next": next,
    });
    own.as_object().into_iter().flatten().for_each(|(key, value)| json[key] = value.clone());
    (indented(&title, &Vec::from_iter(lines.into_iter().flatten())), json)
}

fn question(asking: &Asking) -> String {
    let mut lines = Vec::from_iter(asking.text.lines().filter(|line| !line.trim().is_empty()));
    if lines.len() > QUESTION_LINES {
        lines.splice(QUESTION_LINES - 4..lines.len() - 3, ["…"]);
    }
    let choices = asking.listed().map(|it| format!("\n  {}: {}", it.shown, it.meaning));
    format!("Waiting for you: {}{}", lines.join("\n"), String::from_iter(choices))
}

fn indented(title: &str, lines: &[String]) -> String {
    format!("{title}\n  {}", lines.join("\n").replace('\n', "\n  "))
}

/// `to` as it is typed in a shell at `from`.
fn path_from(from: &Path, to: &Path) -> String {
    let beside = from.parent().and_then(|parent| to.strip_prefix(parent).ok());
    let path = beside.map_or(to.to_owned(), |rest| Path::new("..").join(rest));
    shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into_owned()
}
