//! The looks around the agent's calls.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use wf_base::RepoPath;
use wf_base::process::Cancel;
use wf_guard::Writes;
use wf_state::{Event, Notice};

use super::record::{Reach, Record};
use super::{Witness, hand_over, presume_turn};
use crate::Workspace;
use crate::checkout::Checkout;

/// Looks at what the call `id` may change, which saves the person's part of it, and gives the agent
/// the turn there.
pub fn begin_call(workspace: &Workspace, cancel: &Cancel, id: &str, writes: &Writes) -> Result<()> {
    let top = workspace.project.top();
    let from_top = |path: &Path| {
        let inside =
            if top.starts_with(path) { Path::new("") } else { path.strip_prefix(top).ok()? };
        let is_gits = inside.components().any(|part| part.as_os_str() == ".git");
        (!is_gits).then(|| RepoPath::from_bytes(inside.as_os_str().as_encoded_bytes()))
    };
    let named: BTreeSet<_> = writes.named.iter().filter_map(|path| from_top(path)).collect();
    let reach = Reach { named, is_unbounded: writes.may_write_more };
    if !reach.is_unbounded && reach.named.is_empty() {
        return Ok(());
    }
    let Some(workflow) = workspace.workflow_under_way().filter(|it| it.tracking.is_some()) else {
        return Ok(());
    };
    let checkout = Checkout::of_workflow(workspace, &workflow, cancel)?;
    let mut witness = Witness::new(&checkout)?;
    witness.look_within(&reach)?;
    witness.record.named.extend(reach.named.iter().cloned());
    witness.record.calls.insert(id.to_owned(), reach);
    witness.store()
}

/// Ends the call `id`, or with none every call. Returns what the looks so far have found.
pub fn end_calls(workspace: &Workspace, cancel: &Cancel, id: Option<&str>) -> Result<Vec<Notice>> {
    let Some(workflow) = workspace.workflow_under_way() else { return Ok(Vec::new()) };
    let is_meant = |it: &String| id.is_none_or(|id| id == it);
    if !Record::load(&workspace.project, &workflow.id).calls.keys().any(is_meant) {
        return Ok(Vec::new());
    }
    let checkout = Checkout::of_workflow(workspace, &workflow, cancel)?;
    let mut witness = Witness::new(&checkout)?;
    let mut ended = Reach::default();
    for (_, call) in witness.record.calls.iter().filter(|(id, _)| is_meant(id)) {
        ended.named.extend(call.named.iter().cloned());
        ended.is_unbounded |= call.is_unbounded;
    }
    witness.look_within(&ended)?;
    witness.record.calls.retain(|id, _| !is_meant(id));
    // While another call runs, its processes are not left behind yet.
    if ended.is_unbounded && !witness.is_in_unbounded_call() {
        witness.note_processes();
    }
    witness.take_news()
}

/// Says whether a host reports the agent's calls from now on. Until then, it is the other way.
pub fn watch(workspace: &Workspace, cancel: &Cancel, is_watched: bool) -> Result<Vec<Notice>> {
    let Some(workflow) = workspace.workflow_under_way() else { return Ok(Vec::new()) };
    let mut news = end_calls(workspace, cancel, None)?;
    if workflow.custody.is_watched == is_watched {
        return Ok(news);
    }
    let workflow =
        workspace.store().apply(Some(&workflow.id), Event::Watched(is_watched))?.step.workflow;
    if is_watched {
        news.extend(hand_over(workspace, &workflow)?);
    } else {
        presume_turn(workspace, &workflow)?;
    }
    Ok(news)
}

impl Witness<'_> {
    fn look_within(&mut self, reach: &Reach) -> Result<()> {
        if reach.is_unbounded {
            self.look_sparing(&self.checkout.repo.listing()?, &reach.named, None)
        } else {
            self.look_at(reach.named.clone(), None)
        }
    }
}
