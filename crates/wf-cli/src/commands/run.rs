//! `wf run` and `wf list`.

use std::io;

use anyhow::{Result, bail};
use serde_json::json;
use signal_hook::consts::{SIGINT, SIGTERM};
use wf_base::process::Cancel;
use wf_engine::run::{Roster, Task};
use wf_engine::{Rejection, Workspace};
use wf_session::Status;
use wf_session::report::list;

use crate::args::RunArgs;
use crate::input;
use crate::output::{self, Answer};

pub fn run(workspace: &Workspace, json: bool, args: RunArgs) -> Result<Answer> {
    let RunArgs { mut tasks, file, jobs, max_cost, model, quick } = args;
    let mut folders = vec![workspace.cwd.clone()];
    if let Some(file) = file {
        let listed = wf_state::task_list(&input::read(workspace, &file)?);
        tasks = listed.map_err(|why| Rejection::usage(format!("{}: {why}", file.display())))?;
        if tasks.is_empty() {
            bail!(Rejection::usage(format!("{} has no task that is left to do", file.display())));
        }
        folders.extend(workspace.cwd.join(file).parent().map(Into::into));
    }
    let folders = Vec::from_iter(folders.iter().map(AsRef::as_ref));
    let tasks = tasks.iter().map(|task| Task::of(task, &folders)).collect::<Result<_>>()?;
    let roster =
        Roster { tasks, jobs: jobs.map(Into::into), max_cost, model, quick, ..Roster::default() };

    // SIGHUP is left as it is, so that `nohup` works.
    let cancel = Cancel::default();
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, cancel.0.clone())?;
    }
    let tell = |news: &str| {
        let _ = match json {
            true => output::json_line(io::stderr(), &json!({"run": news})),
            false => output::show(io::stderr(), news),
        };
    };
    let status = wf_session::run::run(workspace, roster, &cancel, &tell)?;
    let mut answer = list(workspace)?.status(status);
    answer.json["ok"] = (status == Status::Ok).into();
    Ok(answer)
}

pub fn list(workspace: &Workspace) -> Result<Answer> {
    let (text, json) = list::of(workspace)?;
    Ok(Answer::new(text, json))
}
