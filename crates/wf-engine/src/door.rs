//! The one door out of the clone. Commits, their messages, pull requests, prompts and the checks'
//! logs all pass it.

use anyhow::Result;
use wf_base::text;
use wf_git::{Censor, Logged, PushTo};
use wf_state::{OtherCommit, PushRefusal, Shipment, Workflow};

use crate::Workspace;
use crate::checkout::Checkout;
use crate::effects::base;

/// Who will read a text.
#[derive(Clone, Copy)]
pub enum Reader<'a> {
    /// A model, and so its provider.
    Model,
    /// The forge, and everyone who can see this workflow's branch.
    Forge(&'a Workflow),
}

/// The screen for what leaves. By default it knows a secret only by its shape.
#[derive(Default)]
pub struct Door {
    censor: Censor,
}

impl Door {
    /// It knows the secrets that this machine and this project have now.
    pub fn of(workspace: &Workspace) -> Self {
        let variables = workspace.host.variables.iter();
        let variables = variables
            .filter_map(|(name, value)| Some((name.to_str()?.into(), value.to_str()?.into())));
        Self { censor: Censor::new(workspace.project.top(), variables) }
    }

    /// `text` without its secrets. For the forge, it also closes no issue but those that the person
    /// has named, calls on nobody, and has none of this machine's scratch paths.
    pub fn pass(&self, text: &str, reader: Reader<'_>) -> String {
        let text = self.censor.apply(text);
        let Reader::Forge(workflow) = reader else { return text.into_owned() };
        // A task that comes from the forge is in other people's words.
        let start = &workflow.start;
        let mut may_close = Vec::from_iter(workflow.issue());
        if start.subject.is_none() {
            may_close.extend(wf_forge::closed_by(&start.description));
        }
        let earlier = start.earlier_work.iter();
        may_close.extend(earlier.flat_map(|it| wf_forge::closed_by(&it.summary.behaviour)));
        may_close.extend(workflow.own_words().into_iter().flat_map(wf_forge::closed_by));
        wf_forge::disarm(&without_scratch_paths(workflow, &text::printable(&text)), &may_close)
            .into_owned()
    }

    /// What the screen finds in a commit that wf did not make.
    pub(crate) fn inspect(&self, checkout: &Checkout<'_>, commit: &Logged) -> Result<OtherCommit> {
        let repo = &checkout.repo;
        let (before, after) = repo.trees_around(&commit.id)?;
        let mut changes = repo.changes(&before, &after)?;
        // What a merge takes as it is from another parent is screened with that parent's commits.
        for parent in commit.parents.iter().skip(1) {
            let theirs = repo.entries(&repo.tree_of(parent)?, changes.iter().map(|it| &it.path))?;
            changes.retain(|change| theirs[&change.path] != change.blob);
        }
        Ok(OtherCommit {
            sensitive: checkout.screen(&before, &after, &changes)?,
            has_secret_in_message: self.censor.apply(&commit.message) != commit.message,
            ..self.name(commit)
        })
    }

    /// The same without looking into it.
    pub(crate) fn name(&self, commit: &Logged) -> OtherCommit {
        let subject = text::shorten(&self.censor.apply(&commit.subject()), 60);
        OtherCommit {
            id: commit.id.clone(),
            subject,
            sensitive: Vec::new(),
            has_secret_in_message: false,
        }
    }

    /// Pushes, unless that would publish something unscreened, go to another place than was shown,
    /// or bring back a branch that is over.
    #[expect(clippy::disallowed_methods, reason = "this is the push that a shipment allows")]
    pub(crate) fn ship(
        &self,
        checkout: &Checkout<'_>,
        workflow: &Workflow,
        &Shipment { remote, branch, remote_branch, commit, lease, .. }: &Shipment<'_>,
    ) -> Result<Option<PushRefusal>> {
        let repo = &checkout.repo;
        if let Some(now) = repo.push_address(&remote.name)?.filter(|now| now != remote) {
            return Ok(Some(PushRefusal::Elsewhere(now)));
        }
        let there = (&*remote.name, remote_branch);
        let was_pushed = checkout.tracking.pushed.is_some();
        if !workflow.start.may_push_again
            && let Some(fate) =
                repo.lookout().fate(branch, there, workflow.base_branch(), was_pushed)?
        {
            return Ok(Some(PushRefusal::Ended(base::ended(there, fate))));
        }
        let mut doubtful = Vec::new();
        for commit in repo.commits_to_send(commit, &remote.name)? {
            let id = &commit.id;
            // A rebase's commits may be anyone's.
            let is_wfs = workflow.start.rebase.is_none()
                && workflow.todos.iter().any(|todo| todo.commit.as_ref() == Some(id));
            if !is_wfs && !workflow.custody.may_publish.contains(id) {
                let found = self.inspect(checkout, &commit)?;
                if found.has_secret_in_message || !found.sensitive.is_empty() {
                    doubtful.push(found);
                }
            }
            if workflow.vouches_for(id)
                && let Some(submodule) = repo.unpublished_submodules(id)?.first()
            {
                return Ok(Some(PushRefusal::Submodule(commit.id, submodule.clone())));
            }
        }
        if !doubtful.is_empty() {
            return Ok(Some(PushRefusal::Sensitive(doubtful)));
        }
        repo.push(&remote.name, commit, PushTo { branch, remote_branch, lease })?;
        Ok(None)
    }
}

/// A path in a temporary folder or in the git directory means nothing to anyone else, so only its
/// file's name is kept. A temporary one that the task or the plan names is part of the product.
fn without_scratch_paths(workflow: &Workflow, words: &str) -> String {
    const SCRATCH: [&str; 5] =
        ["/tmp/", "/private/tmp/", "/var/folders/", "/private/var/", "$TMPDIR/"];
    let mut result = String::new();
    for piece in words.split_inclusive([' ', '\n', '`', '(', '"', '\'', '=']) {
        let path = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
        let is_scratch = SCRATCH.iter().any(|folder| piece.starts_with(folder));
        let is_in_clone =
            piece.starts_with('/') && ["/.git/", "/wf-local/"].iter().any(|it| piece.contains(it));
        let is_planned =
            || workflow.start.description.contains(path) || workflow.plan_text().contains(path);
        result += match piece.rsplit_once('/') {
            Some((_, name)) if is_in_clone || (is_scratch && !is_planned()) => name,
            _ => piece,
        };
    }
    result
}
