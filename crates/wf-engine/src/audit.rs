//! Whether commits are the changes that were reviewed. It needs only the commits.

use anyhow::{Result, bail};
use serde::Serialize;
use wf_base::{CommitId, text};
use wf_git::{CHANGE_TRAILER, Logged};
use wf_state::{Mode, Workflow};

use crate::failure::Rejection;
use crate::{Watch, Workspace};

/// What a commit is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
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
#[non_exhaustive]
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
#[non_exhaustive]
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
    } else if has(Workflow::WAIVER_TRAILER) || has(Workflow::FINDING_TRAILER) {
        Standing::Waived
    } else if has(Workflow::REVIEWERS_TRAILER) {
        Standing::Reviewed
    } else {
        Standing::Unreviewed
    }
}

impl Audit {
    /// A line for each commit, then the conclusion.
    pub fn text(&self) -> String {
        let mut lines = Vec::new();
        for Audited { commit, status, subject } in &self.commits {
            let status = match status {
                Standing::Reviewed => "✓ reviewed  ",
                Standing::Waived => "! waived    ",
                Standing::Changed => "✗ changed   ",
                Standing::Unreviewed => "✗ unreviewed",
            };
            lines.push(format!("{status} {} {}", text::short_id(commit), text::one_line(subject)));
        }
        let range = text::one_line(&self.range);
        let total = self.commits.len();
        let reviewed = self.commits.iter().filter(|it| it.status == Standing::Reviewed).count();
        lines.push(match total {
            0 => format!("There are no commits in {range}."),
            _ => format!(
                "Reviewed as they are: {reviewed} of {} in {range}.",
                text::count(total, "commit")
            ),
        });
        lines.join("\n")
    }
}
