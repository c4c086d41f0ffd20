//! Posting the replies that the person has agreed to.

use anyhow::{Result, bail};
use wf_base::text;
use wf_forge::Error;
use wf_state::Workflow;

use super::Branch;
use crate::door::{Door, Reader};
use crate::{Watch, Workspace};

/// An answer to one item of a pull request's feedback.
#[derive(Clone, Debug)]
pub struct Reply {
    /// The item's handle.
    pub handle: String,
    /// The answer, in Markdown.
    pub text: String,
    /// Whether to resolve the thread, if it is one.
    pub resolve: bool,
}

/// Posts each reply unless `workflow` has done so before, and returns what to tell the person. An
/// error means that some are not posted, and it is safe to call again with all of them.
pub fn reply(
    workspace: &Workspace,
    watch: &Watch<'_>,
    workflow: &Workflow,
    replies: &[Reply],
) -> Result<String> {
    if replies.is_empty() {
        return Ok(String::new());
    }
    // A workflow that declined everything has no commit, and so no branch to push.
    let branch = match workflow.branch_to_push() {
        Some(name) => Branch::named(workspace, watch, Some(name.to_owned()))?,
        None => Branch::current(workspace, watch)?,
    };
    let (forge, door) = (branch.forge(watch)?, Door::of(workspace));
    let mut done = Vec::new();
    let mut trouble = None;
    for reply in replies {
        let text = door.pass(&reply.text, Reader::Forge(workflow));
        match forge.reply(&reply.handle, &workflow.id, &text, reply.resolve) {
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
