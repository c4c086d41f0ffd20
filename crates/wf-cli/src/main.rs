//! The `wf` program: parses arguments, carries out effects and prints. Rules live in the libraries.

mod args;
mod commands;
mod engine;
mod env;
mod failure;
mod hook;
mod output;
mod pin;
mod progress;
mod view;

use std::process::ExitCode;

use clap::Parser;

use crate::args::{Cli, Command};
use crate::commands::{context, cycle, doctor, guard, memory, repomap, settings, verify};
use crate::env::Env;
use crate::output::Answer;

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return failure::usage(&error),
    };
    let json = cli.json || matches!(cli.command, Command::Hook { .. });
    run(cli, json).unwrap_or_else(|error| failure::explain(&error)).print(json)
}

fn run(cli: Cli, json: bool) -> anyhow::Result<Answer> {
    let env = &mut Env::new(cli.directory.as_deref(), json)?;
    match cli.command {
        Command::Start(args) => cycle::start(env, args),
        Command::Status => cycle::status(env),
        Command::Transition(args) => cycle::transition(env, args),
        Command::Decide { choice, note } => cycle::decide(env, choice, note),
        Command::Pause => cycle::send(env, wf_state::Event::Pause),
        Command::Resume => cycle::send(env, wf_state::Event::Resume),
        Command::Cancel => cycle::send(env, wf_state::Event::Cancel),
        Command::Undo => cycle::send(env, wf_state::Event::Undo),
        Command::Log { id, markdown } => cycle::log(env, id.as_deref(), markdown),
        Command::Guard(args) => guard::run(env, args),
        Command::Verify(command) => verify::run(env, command),
        Command::Repomap(args) => repomap::run(env, &args),
        Command::Memory(command) => memory::run(env, command),
        Command::Context { query, files } => context::run(env, query, &files),
        Command::Settings { command } => settings::run(env, command),
        Command::Doctor => Ok(doctor::run(env)),
        Command::Completions { shell } => Ok(args::completions(shell)),
        Command::Hook { event } => hook::run(env, event),
    }
}
