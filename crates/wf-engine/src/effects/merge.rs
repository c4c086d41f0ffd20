//! Bringing in the base branch.

use anyhow::{Context, Result, bail};
use wf_base::TreeId;
use wf_git::Merge;
use wf_state::Merging;

use super::Job;
use crate::authors::{Author, Witness};
use crate::checkout::{Checkout, paths_of};

impl Job<'_> {
    /// Merges `source` into the files. It can be repeated after a crash.
    pub(super) fn start_merge(&self, source: &str) -> Result<Result<Option<Merging>, String>> {
        let checkout = self.checkout()?;
        let repo = &checkout.repo;
        let key = self.merge_key();
        let started = match self.workflow.rebasing() {
            Some(rebase) => repo.start_merge_from(&key, source, &rebase.onto, &rebase.common_tree),
            None => repo.start_merge(&key, source),
        };
        let merge = match started {
            Ok(Some(merge)) => merge,
            Ok(None) => return Ok(Ok(None)),
            Err(error @ wf_git::Error::Cancelled) => bail!(error),
            Err(error) => return Ok(Err(error.to_string())),
        };
        let merged = paths_of(&repo.changes(&repo.head_tree()?, &merge.automatic_tree)?);
        Witness::new(&checkout)?.credit(merged, Author::Tool)?;
        Ok(Ok(Some(Merging {
            key,
            conflicts: merge.conflicts.into_iter().map(|it| (it.path, it.why.into())).collect(),
            their_tree: repo.tree_of(&merge.theirs)?,
            automatic_tree: merge.automatic_tree,
            name: merge.name,
        })))
    }

    /// What git knows the current TODO's merge by.
    pub(super) fn merge_key(&self) -> String {
        let number = self.workflow.current().map_or(0, |(number, _)| number);
        let started = self.workflow.merging.as_ref().map(|merging| merging.key.clone());
        started.unwrap_or_else(|| format!("{}-{number}", self.workflow.id))
    }

    /// The merge that the next commit concludes, if there is one.
    pub(super) fn merge(&self, checkout: &Checkout<'_>) -> Result<Option<Merge>> {
        let Some(merging) = &self.workflow.merging else { return Ok(None) };
        let merge = checkout.repo.started_merge(&merging.key)?;
        merge
            .context("git's record of the merge is gone; end the workflow with `wf cancel`")
            .map(Some)
    }

    /// What reviewers have to know about the merge, whose resolution is `tree`.
    pub(super) fn describe_merge(&self, checkout: &Checkout<'_>, tree: &TreeId) -> Result<String> {
        let (Some(merge), Some(merging)) = (self.merge(checkout)?, &self.workflow.merging) else {
            return Ok(String::new());
        };
        let dropped = checkout.repo.dropped_from_merge(&merge, tree)?;
        Ok(wf_verify::about::merge(merging, &merge.ours, &merge.theirs, dropped))
    }
}
