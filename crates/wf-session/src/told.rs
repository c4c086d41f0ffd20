//! A run of the engine, in words.

use anyhow::Result;
use wf_base::text;
use wf_engine::worktrees::{self, Left};
use wf_engine::{Engine, Run, StoreError, Watch, Workspace};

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
    let mut run = act(Engine::new(workspace, watch)?).inspect_err(|error| {
        if let Some(StoreError::Refused(refused)) = error.downcast_ref()
            && let Some(workflow) = &refused.workflow
        {
            notify::if_due(workspace, &refused.earlier, workflow);
        }
    })?;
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

/// Leaves a workflow that is over. Returns what to say, and where to go if its checkout is removed.
pub fn leave(workspace: &mut Workspace, watch: &Watch<'_>) -> Result<(String, Option<String>)> {
    let mut settled = String::new();
    if workspace.workflow_under_way().is_none() {
        settled = drive(workspace, watch, |engine| engine.settle())?.for_person;
    }
    let (workflow, left) = worktrees::leave(workspace, watch)?;
    let stays = workflow.own_branch().map(|it| format!(" The work stays on {it}."));
    let stays = stays.unwrap_or_default();
    let (said, folder) = match left {
        Left::OnBase(base) => (format!("Back on {base}.{stays}"), None),
        Left::Checkout { removed, main, saved } => {
            let saved = saved.map(|(files, folder)| {
                format!(
                    " What only it had is saved in {}: {}.",
                    folder.display(),
                    text::list(files, 5)
                )
            });
            let saved = saved.unwrap_or_default();
            let (removed, main) = (removed.display(), main.display().to_string());
            (format!("Removed {removed}.{stays}{saved} The main checkout is {main}."), Some(main))
        }
    };
    Ok((text::paragraphs([settled, said]), folder))
}
