//! The `wf` program: parses arguments and prints. `wf-session` and `wf-engine` do the rest.

mod args;
mod commands;
mod diagnostics;
mod input;
mod output;
mod progress;

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use wf_engine::rebase::Wish;
use wf_engine::{Host, Workspace};
use wf_state::Event;

use crate::args::{Cli, Command, Ruling};
use crate::commands::{
    checks, context, cycle, delivery, doctor, guard, hook, memory, repomap, settings, verify,
};
use crate::output::Answer;

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return output::usage(&error),
    };
    let json = cli.json || matches!(cli.command, Command::Hook { .. });
    run(cli, json).unwrap_or_else(|error| Answer::of_error(&error)).print(json)
}

fn run(cli: Cli, json: bool) -> Result<Answer> {
    let wf_exe = std::env::current_exe().context("cannot find wf's own program file")?;
    let host = Host::new(wf_exe, std::env::vars_os());
    let folder = cli.directory.as_deref().unwrap_or(Path::new("."));
    let mut workspace = match cli.command {
        // These run before every tool call or prompt, and need little or none of the state.
        Command::Guard(_) | Command::Repomap(_) | Command::ReviewTools { .. } => {
            Workspace::locate(folder, host)?
        }
        _ => Workspace::open(folder, host)?,
    };
    diagnostics::start(&workspace.project, json);
    let here = &mut workspace;
    match cli.command {
        Command::Start(args) => cycle::start(here, json, args),
        Command::Status => cycle::status(here),
        Command::Transition(args) => cycle::transition(here, json, args),
        Command::Decide { choice, note } => {
            cycle::drive(here, json, |engine| engine.decide(&choice.0, note.unwrap_or_default()))
        }
        Command::Run(args) => commands::run::run(here, json, args),
        Command::List => commands::run::list(here),
        Command::Leave => delivery::leave(here, json),
        Command::Said { remove: None } => cycle::said(here),
        Command::Said { remove: Some(number) } => cycle::send(here, json, Event::Retract(number)),
        Command::Finding { ruling: Ruling::Waive, id } => {
            cycle::send(here, json, Event::WaiveFinding(id))
        }
        Command::Finding { ruling: Ruling::Require, id } => {
            cycle::send(here, json, Event::RequireFinding(id))
        }
        Command::Keep { paths } => {
            cycle::send(here, json, Event::Keep(here.paths_from_top(&paths)?))
        }
        Command::Include { paths } => {
            cycle::send(here, json, Event::Include(here.paths_from_top(&paths)?))
        }
        Command::Trust => settings::trust(here),
        Command::Pause => cycle::send(here, json, Event::Pause),
        Command::Resume => cycle::send(here, json, Event::Resume),
        Command::Cancel => cycle::send(here, json, Event::Cancel),
        Command::Undo => cycle::send(here, json, Event::Undo),
        Command::Log { id, markdown } => cycle::log(here, id.as_deref(), markdown),
        Command::Pr { draft, reply, watch } => {
            delivery::pull_request(here, json, draft, reply, watch)
        }
        Command::Edit { replies } => delivery::edit(here, json, replies),
        Command::Rebase { squash, edit } => delivery::rebase(here, json, Wish { squash, edit }),
        Command::Audit { range } => delivery::audit(here, range.as_deref()),
        Command::Checks { command } => checks::run(here, command),
        Command::Scratch => checks::scratch(here),
        Command::Guard(args) => guard::run(workspace, json, args),
        Command::Verify(command) => verify::run(here, json, command),
        Command::Repomap(args) => repomap::run(here, json, &args),
        Command::Memory(command) => memory::run(here, json, command),
        Command::Context { query, files } => context::run(here, query, &files),
        Command::Settings { command } => settings::run(here, command),
        Command::Doctor => Ok(doctor::run(here)),
        Command::ReviewTools { socket } => {
            wf_verify::relay(&socket).context("the review that has these tools is gone")?;
            Ok(Answer::new("", ()))
        }
        Command::Completions { shell } => Ok(args::completions(shell)),
        Command::Hook { event } => hook::run(here, event),
        Command::Setup { host, remove } => hook::set_up(here, &host, remove),
        Command::Mcp => hook::mcp(workspace),
        Command::Host { name } => hook::host(here, &name),
    }
}
