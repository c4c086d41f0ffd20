//! A run of the engine, in words.

use anyhow::Result;
use wf_engine::{Engine, Run, Watch, Workspace};

use crate::{Status, notify, words};

/// What came of an event.
#[derive(Debug)]
pub struct Told {
    /// The same as data.
    pub run: Run,
    /// What happened, for the person.
    pub for_person: String,
    /// The same for the agent, with what it has to do about it.
    pub for_agent: String,
    /// Whether the workflow moved on, was sent back or holds.
    pub status: Status,
}

/// Has the engine `act`, and calls the person if the workflow then needs them or has ended.
pub fn drive(
    workspace: &mut Workspace,
    watch: &Watch<'_>,
    act: impl FnOnce(Engine<'_>) -> Result<Run>,
) -> Result<Told> {
    let mut run = act(Engine::new(workspace, watch)?)?;
    let none = Default::default();
    let workflow = run.workflow.as_ref().unwrap_or(&none);
    run.warnings.extend(notify::if_due(workspace, &run.notices, workflow));
    Ok(Told {
        for_person: words::for_person(&run.notices, workflow),
        for_agent: words::for_agent(&run.notices, workflow),
        status: Status::of(run.workflow.as_ref(), run.setback),
        run,
    })
}
