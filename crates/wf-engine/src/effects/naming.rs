//! The name of the workflow's branch, which no earlier pull request may have used.

use std::collections::BTreeSet;

use anyhow::Result;
use wf_git::{Lookout, Repo};
use wf_state::Mode;
use wf_state::settings::Opening;

use super::Job;
use crate::Workspace;
use crate::door::{Door, Reader};
use crate::pull_request::Branch;

/// A longer name in a plan is a sentence.
const LONGEST_PROPOSAL: usize = 60;

impl Job<'_> {
    /// A name from the task, for as long as the plan gives none.
    pub(super) fn name_from_task(&self, repo: &Repo, lookout: &mut Lookout<'_>) -> Result<String> {
        let title = Door::of(self.workspace).pass(&self.workflow.closing_title(), Reader::Model);
        let mut is_used = self.used_names(repo, lookout)?;
        if let Some(wanted) = self.in_pattern(&wf_git::short_name_for(&title))
            && let Some(name) = repo.free_branch_name(&wanted, &mut is_used)?
        {
            return Ok(name);
        }
        Ok(repo.new_branch_name(&title, &mut is_used)?)
    }

    /// Renames the workflow's branch, and returns its name; none if `proposed` will not do.
    pub(super) fn name_branch(&self, proposed: &str) -> Result<Option<String>> {
        let repo = self.workspace.repo(Mode::Commits, &self.watch.cancel)?;
        let (Some(own), Some(current)) = (self.workflow.own_branch(), repo.head()?.branch) else {
            return Ok(None);
        };
        if current != own {
            // An earlier try may have been cut short after the renaming.
            return Ok(repo.was_renamed(own, &current)?.then_some(current));
        }
        if proposed.chars().count() > LONGEST_PROPOSAL
            || Door::of(self.workspace).pass(proposed, Reader::Model) != proposed
            || repo.branch_tip(own)?.is_none()
        {
            return Ok(None);
        }
        let wanted = self.in_pattern(proposed).unwrap_or(proposed.to_owned());
        // A revised plan mostly repeats the name, which may have been given a number.
        let number = own.strip_prefix(&format!("{wanted}-")).and_then(|it| it.parse::<u32>().ok());
        if own == wanted || number.is_some() {
            return Ok(Some(current));
        }
        let mut is_used = self.used_names(&repo, &mut repo.lookout())?;
        let Some(name) = repo.free_branch_name(&wanted, &mut is_used)? else { return Ok(None) };
        match repo.rename_branch(own, &name) {
            Err(wf_git::Error::Git { .. }) => Ok(None),
            renamed => Ok(renamed.map(|()| Some(name))?),
        }
    }

    fn in_pattern(&self, name: &str) -> Option<String> {
        let pattern = self.workflow.pinned.settings.git.branch_pattern.as_deref()?;
        Some(fill(pattern, name, self.workflow.start.issue))
    }

    /// Tells whether a name is known to be used, beyond what this clone's git knows of it.
    fn used_names(
        &self,
        repo: &Repo,
        lookout: &mut Lookout<'_>,
    ) -> Result<impl FnMut(&str) -> bool + use<>> {
        let workflow = self.workflow;
        let mut used = BTreeSet::new();
        let base = workflow.base_branch().map(str::to_owned).or(repo.head()?.branch);
        if let Some(remote) = repo.push_target(base.as_deref())? {
            used.extend(lookout.branches(&remote.name)?);
        }
        for folder in repo.worktrees()? {
            let store = Workspace::locate(&folder, self.workspace.host.clone())?.store();
            for earlier in store.newest_first().into_iter().flatten() {
                if earlier.todos.iter().any(|todo| todo.commit.is_some()) {
                    used.extend(earlier.remote_branch().map(str::to_owned));
                }
            }
        }
        let may_ask = workflow.pinned.settings.pull_request.open != Opening::Never
            || workflow.start.issue.is_some();
        let connect = || Branch::current(self.workspace, self.watch)?.forge(self.watch);
        let forge = may_ask.then(connect).and_then(Result::ok);
        Ok(move |name: &str| {
            let is_under =
                |one: &str, other: &str| format!("{one}/").starts_with(&format!("{other}/"));
            used.iter().any(|it: &String| is_under(it, name) || is_under(name, it))
                || forge.as_ref().is_some_and(|it| matches!(it.pull_request(name), Ok(Some(_))))
        })
    }
}

/// `pattern` for `name`, which may be in that pattern already, or have a prefix of its own.
fn fill(pattern: &str, name: &str, issue: Option<u64>) -> String {
    let mut pattern = pattern.to_owned();
    match issue {
        Some(number) => pattern = pattern.replace("{issue}", &number.to_string()),
        None => {
            for gap in
                ["{issue}-", "{issue}_", "{issue}/", "-{issue}", "_{issue}", "/{issue}", "{issue}"]
            {
                pattern = pattern.replace(gap, "");
            }
        }
    }
    let (before, after) = pattern.split_once("{name}").unwrap_or((&pattern, ""));
    let mut name = name.strip_prefix(before).unwrap_or(name);
    name = name.strip_suffix(after).unwrap_or(name);
    if !before.is_empty() {
        name = name.rsplit('/').next().unwrap_or(name);
    }
    format!("{before}{name}{after}")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_pattern_is_filled_once() {
        for name in ["csv", "feat/csv", "ana/7-csv"] {
            assert_eq!(super::fill("ana/{issue}-{name}", name, Some(7)), "ana/7-csv");
        }
        assert_eq!(super::fill("ana/{issue}-{name}", "csv", None), "ana/csv");
        assert_eq!(super::fill("{name}-{issue}", "feat/csv", None), "feat/csv");
    }
}
