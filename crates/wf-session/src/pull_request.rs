//! Following a pull request's checks, and having the agent fix what fails.

use anyhow::Result;
use wf_engine::order::Prepared;
use wf_engine::pull_request::{self, Checks, Standing};
use wf_engine::{Watch, Workspace};
use wf_state::Stage;
use wf_state::settings::vendor_of;

use crate::Status;

/// A closed pull request and a failed check are a no. Checks that did not end are trouble.
pub fn status(standing: &Standing) -> Status {
    match standing.checks {
        Some(Checks::Failed) => Status::No,
        Some(Checks::Undecided) if !standing.is_over() => Status::Trouble,
        _ => Status::yes_if(!standing.is_over()),
    }
}

/// Follows the checks, and as far as the settings allow has an agent fix a failure and follows them again.
pub fn follow(workspace: &mut Workspace, watch: &Watch<'_>, standing: &mut Standing) -> Result<()> {
    // The host that did the work mends it. Pi chooses its own model.
    let model = workspace.workflow().ok().flatten().and_then(|it| it.start.model);
    let model = model.filter(|it| vendor_of(it).is_some());
    while let Some(fix) = follow_once(workspace, watch, standing)? {
        let told = crate::drive(workspace, watch, |engine| engine.start(fix))?;
        standing.say(watch, told.for_person);
        if told.status == Status::Ok {
            let agent = crate::run::Agent {
                model: model.as_deref(),
                main_checkout: workspace.project.top(),
            };
            let ended = agent.carry_on(workspace, &watch.cancel, &mut |_| {})?;
            log::info!("{}", ended.words);
        }
        if !workspace.workflow()?.is_some_and(|it| it.stage == Stage::Done && it.is_pushed()) {
            standing
                .say(watch, "The fix is not finished. `wf status` shows where it stands.".into());
            break;
        }
    }
    Ok(())
}

/// Returns the workflow that is to fix a failure, if one may start by itself.
pub(crate) fn follow_once(
    workspace: &Workspace,
    watch: &Watch<'_>,
    standing: &mut Standing,
) -> Result<Option<Prepared>> {
    let fix = pull_request::follow_checks(workspace, watch, standing)?;
    if fix.is_none() && matches!(standing.checks, Some(Checks::Failed)) {
        let way_on = "To have it fixed: /workflow --from-pr in Pi, or `wf start --from-pr`.";
        standing.say(watch, way_on.to_owned());
    }
    Ok(fix)
}
