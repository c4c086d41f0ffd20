//! Posting the replies that the person has agreed to.

use anyhow::{Result, bail};
use wf_base::text;
use wf_forge::Error;
use wf_state::{Piece, Stage, Workflow};

use super::Branch;
use crate::door::Door;
use crate::history::as_of_now;
use crate::{Rejection, Watch, Workspace, description};

/// Posts the replies of the latest workflow that had comments on the current branch, which has to
/// be pushed.
pub fn reply_on_current(workspace: &Workspace, watch: &Watch<'_>) -> Result<String> {
    workspace.host.require_person()?;
    let branch = Branch::current(workspace, watch)?;
    let name = Some(branch.name()?);
    let had_comments = |it: &Workflow| it.branch_to_push() == name && !it.start.comments.is_empty();
    let found = workspace.store().newest_first()?.find(had_comments);
    match found {
        Some(workflow) if workflow.has_replies() && workflow.stage == Stage::Done => {
            reply(workspace, watch, &workflow)
        }
        _ => bail!(Rejection::refused(
            "There is no reply to post. wf drafts them in a workflow from `wf start --from-pr`."
        )),
    }
}

/// Posts each reply unless `workflow` has done so before, and returns what to tell the person. An
/// error means that some are not posted, and it is safe to call again.
pub(crate) fn reply(
    workspace: &Workspace,
    watch: &Watch<'_>,
    workflow: &Workflow,
) -> Result<String> {
    let workflow = &as_of_now(workspace, workflow)?;
    let branch = Branch::named(workspace, watch, workflow.branch_to_push().map(str::to_owned))?;
    let (forge, door) = (branch.forge(watch)?, Door::of(workspace));
    let mut done = Vec::new();
    let mut trouble = None;
    let mut replies = Vec::from_iter(workflow.drafts().map(|draft| {
        (description::piece(workflow, &door, &Piece::Reply(draft.comment.label.clone())), draft)
    }));
    replies.retain(|(text, _)| !text.is_empty());
    for (text, draft) in &replies {
        match forge.reply(&draft.comment.handle, &workflow.id, text, draft.resolves) {
            Ok(replied) => done.push(replied.to_string()),
            // What GitHub has against one reply must not keep back the others.
            Err(error @ (Error::NoAccess { .. } | Error::Other { .. })) => trouble = Some(error),
            Err(error) => {
                trouble = Some(error);
                break;
            }
        }
    }
    let Some(why) = trouble else { return Ok(done.join("\n")) };
    let missing =
        format!("{} of {}", replies.len() - done.len(), text::count(replies.len(), "answer"));
    done.push(format!("{missing} may not be posted. {why}"));
    bail!(done.join("\n"))
}
