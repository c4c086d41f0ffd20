//! Whether commits are the changes that were reviewed. It needs only the commits.

use anyhow::{Result, bail};
use serde::Serialize;
use wf_base::CommitId;
use wf_git::{Logged, Part, Repo, Waived};
use wf_state::Mode;

use crate::Rejection;
use crate::message::{REVIEWERS_TRAILER, WORKFLOW_TRAILER};
use crate::{Watch, Workspace};

/// What a commit is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Standing {
    /// The change that reviewers passed.
    Reviewed,
    /// Git's own merge of the base, with no conflict and nothing added.
    Merged,
    /// The change whose review the person waived.
    Waived,
    /// One of wf's, with another change than it had then.
    Changed,
    /// One that does not say what was reviewed.
    Unreviewed,
}

/// One commit.
#[derive(Debug, Serialize)]
pub struct Audited {
    /// Its id.
    pub commit: CommitId,
    /// What it is.
    pub status: Standing,
    /// The first line of its message.
    pub subject: String,
}

/// The commits of a range, oldest first.
#[derive(Debug, Serialize)]
pub struct Audit {
    /// Whether all of them are reviewed, or only merge the base, and none is missing.
    pub ok: bool,
    /// How many TODOs the last workflow had done, and of how many, if the commits end before it does.
    pub unfinished: Option<Part>,
    /// The range.
    pub range: String,
    /// The commits.
    pub commits: Vec<Audited>,
}

/// Audits `range`, or else the commits that the default branch lacks.
pub fn audit(workspace: &Workspace, range: Option<&str>) -> Result<Audit> {
    if workspace.project.repository.is_none() {
        bail!("there is no git repository here to audit");
    }
    let repo = workspace.repo(Mode::Observes, &Watch::unobserved().cancel)?;
    let found = match repo.audit_range(range) {
        Err(wf_git::Error::Declined(words)) => bail!(Rejection::usage(words)),
        found => found?,
    };
    // One commit is judged by itself.
    let is_range = range.is_none_or(|range| range.contains(".."));
    let unfinished = last_part(found.commits.iter().rev()).filter(|_| is_range);
    let mut commits = Vec::new();
    for commit in found.commits {
        let mut status = standing(&repo, &commit)?;
        if matches!(status, Standing::Changed | Standing::Unreviewed)
            && let Some(base) = &found.base
            && repo.is_clean_merge_of(&commit, base)?
        {
            status = Standing::Merged;
        }
        commits.push(Audited { status, subject: commit.subject(), commit: commit.id });
    }
    let ok = commits.iter().all(|it| matches!(it.status, Standing::Reviewed | Standing::Merged));
    Ok(Audit { ok: ok && unfinished.is_none(), unfinished, range: found.name, commits })
}

/// What the newest of wf's commits says is still to come.
pub(crate) fn last_part<'a>(newest_first: impl IntoIterator<Item = &'a Logged>) -> Option<Part> {
    newest_first.into_iter().find(|commit| !commit.claimed_changes().is_empty())?.part()
}

/// What `commit` is, going by its trailers.
pub(crate) fn standing(repo: &Repo, commit: &Logged) -> Result<Standing> {
    let claimed = commit.claimed_changes();
    if claimed.is_empty() {
        return Ok(Standing::Unreviewed);
    }
    let (before, after) = repo.trees_around(&commit.id)?;
    let digest = repo.change_digest(&before, &after)?;
    let has = |key| !commit.trailers(key).is_empty();
    Ok(if claimed.iter().any(|claimed| *claimed != digest) {
        Standing::Changed
    } else if wf_git::unsealed(&commit.message).1.iter().any(Waived::is_about_the_change) {
        Standing::Waived
    } else if has(WORKFLOW_TRAILER) && !has(REVIEWERS_TRAILER) {
        Standing::Unreviewed
    } else {
        Standing::Reviewed
    })
}
