//! `wf hook`.

use anyhow::Result;
use wf_engine::Workspace;
use wf_session::pi::{self, HookEvent};

use crate::output::Answer;
use crate::{input, progress};

pub fn run(workspace: &mut Workspace, event: HookEvent) -> Result<Answer> {
    let request = input::read_stdin()?;
    let (reply, status) =
        progress::watched(true, |watch| pi::answer(workspace, watch, event, &request))?;
    Ok(Answer::new("", reply).status(status))
}
