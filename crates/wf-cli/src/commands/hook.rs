//! `wf hook`, `wf host`, `wf mcp` and `wf setup`: what connects wf to a host.

use std::io::{self, BufReader, Read};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;

use anyhow::Result;
use serde_json::json;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use wf_engine::Workspace;
use wf_session::hosts::{self, Server, setup};
use wf_session::pi::{self, HookEvent};

use crate::output::Answer;
use crate::{input, progress};

pub fn run(workspace: &mut Workspace, event: HookEvent) -> Result<Answer> {
    let request = input::read_stdin()?;
    let (reply, status) =
        progress::watched(true, |watch| pi::answer(workspace, watch, event, &request))?;
    Ok(Answer::new("", reply).status(status))
}

pub fn host(workspace: &mut Workspace, name: &str) -> Result<Answer> {
    let event = input::read_stdin()?;
    // The plugin's script adds its host's process to this list.
    let above = std::env::var("WF_PI_PIDS").unwrap_or_default();
    let pid = above.rsplit(',').next().and_then(|pid| pid.parse().ok()).unwrap_or(0);
    let answer =
        progress::watched(false, |watch| hosts::hook(workspace, watch, name, pid, &event))?;
    Ok(Answer::new(answer.to_string(), answer))
}

pub fn mcp(workspace: Workspace) -> Result<Answer> {
    // A signal ends the input, so that checks and reviewers end before wf does.
    let (input, feed) = UnixStream::pair()?;
    let (mut signals, raised) = UnixStream::pair()?;
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        signal_hook::low_level::pipe::register(signal, raised.try_clone()?)?;
    }
    let closer = feed.try_clone()?;
    std::thread::spawn(move || {
        let _ = signals.read_exact(&mut [0]);
        closer.shutdown(Shutdown::Write)
    });
    std::thread::spawn(move || {
        let _ = io::copy(&mut io::stdin(), &mut &feed);
        feed.shutdown(Shutdown::Write)
    });
    wf_base::mcp::serve(BufReader::new(input), io::stdout(), &Server(workspace))?;
    Ok(Answer::new("", json!({})))
}

pub fn set_up(workspace: &Workspace, name: &str, remove: bool) -> Result<Answer> {
    let change = if remove { setup::remove } else { setup::install };
    let text = change(&workspace.host, name)?;
    Ok(Answer::new(&text, json!({"host": name, "installed": !remove, "text": text})))
}
