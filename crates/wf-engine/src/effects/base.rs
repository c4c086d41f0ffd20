//! How a local branch stands against its remote's.

use anyhow::Result;
use wf_base::{CommitId, text};
use wf_git::{Fate, Logged, Lookout, Repo};
use wf_state::{EndedBranch, RemoteBase, Sample};

/// Fetches `branch`, which is at `local` here. None if no remote has it at another commit.
pub fn on_remote(
    repo: &Repo,
    lookout: &mut Lookout<'_>,
    branch: &str,
    local: &CommitId,
) -> Result<Option<RemoteBase>> {
    let Some((name, commit)) = lookout.base(branch)?.filter(|(_, commit)| commit != local) else {
        return Ok(None);
    };
    Ok(Some(RemoteBase {
        own: with_subjects(&repo.commits_since(local, Some(&commit))?),
        news: repo.commits_since(&commit, Some(local))?.len(),
        branch: branch.to_owned(),
        local: local.clone(),
        name,
        commit,
    }))
}

pub fn with_subjects(commits: &[Logged]) -> Sample<(CommitId, String)> {
    commits.iter().map(|it| (it.id.clone(), text::shorten(&it.subject(), 40))).collect()
}

pub fn ended((remote, name): (&str, &str), fate: Fate) -> EndedBranch {
    EndedBranch { remote: remote.into(), name: name.into(), is_deleted: fate == Fate::Deleted }
}
