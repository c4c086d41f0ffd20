//! Whether commits are the changes that were reviewed. It needs only the commits.

use anyhow::{Result, bail};
use serde::Serialize;
use wf_base::CommitId;
use wf_git::{CHANGE_TRAILER, Logged};
use wf_state::Mode;

use crate::Rejection;
use crate::message::{FINDING_TRAILER, REVIEWERS_TRAILER, WAIVER_TRAILER};
use crate::{Watch, Workspace};

/// What a commit is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Standing {
    /// The change that reviewers passed.
    Reviewed,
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
    /// Whether all of them are reviewed.
    pub ok: bool,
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
    let mut commits = Vec::new();
    for commit in found.commits {
        let (before, after) = repo.trees_around(&commit.id)?;
        let status = standing(&commit, &repo.change_digest(&before, &after)?);
        commits.push(Audited { status, subject: commit.subject(), commit: commit.id });
    }
    let ok = commits.iter().all(|commit| commit.status == Standing::Reviewed);
    Ok(Audit { ok, range: found.name, commits })
}

fn standing(commit: &Logged, digest: &str) -> Standing {
    let has = |key| !commit.trailers(key).is_empty();
    if !has(CHANGE_TRAILER) {
        Standing::Unreviewed
    } else if commit.trailers(CHANGE_TRAILER).iter().any(|claimed| *claimed != digest) {
        Standing::Changed
    } else if has(WAIVER_TRAILER) || has(FINDING_TRAILER) {
        Standing::Waived
    } else if has(REVIEWERS_TRAILER) {
        Standing::Reviewed
    } else {
        Standing::Unreviewed
    }
}
