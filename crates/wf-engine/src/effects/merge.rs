//! Bringing in the base branch.

use anyhow::{Context, Result, bail};
use wf_base::{TreeId, text};
use wf_git::Merge;
use wf_state::{Fact, Merging};

use super::Job;
use crate::checkout::Checkout;

impl Job<'_> {
    /// Merges `source` into the files. It can be repeated after a crash.
    pub fn start_merge(&self, source: &str) -> Result<Fact> {
        let repo = self.checkout()?.repo;
        let number = self.workflow.current().map_or(0, |(number, _)| number);
        let key = format!("{}-{number}", self.workflow.id);
        let merge = match repo.start_merge(&key, source) {
            Ok(Some(merge)) => merge,
            Ok(None) => return Ok(Fact::MergeStarted(None)),
            Err(error @ wf_git::Error::Cancelled) => bail!(error),
            Err(error) => return Ok(Fact::MergeFailed(error.to_string())),
        };
        let describe = |it: &wf_git::Conflict| format!("{}: {}", text::one_line(&it.path), it.why);
        let conflicts = merge.conflicts.iter().map(describe).collect();
        let trees = [merge.automatic_tree, repo.tree_of(&merge.theirs)?];
        Ok(Fact::MergeStarted(Some(Merging::new(key, merge.name, conflicts, trees))))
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
        let Some(merge) = self.merge(checkout)? else { return Ok(String::new()) };
        let Merge { name, ours, theirs, .. } = &merge;
        let opening = format!(
            "This TODO merges {name} ({theirs}) into the branch ({ours}). The diff is not the \
             merge: it is what the agent changed in git's own result, conflict markers included. \
             Check that what each side meant still holds, also where git saw no conflict."
        );
        let conflicts = self.workflow.merging.iter().flat_map(|merging| &merging.conflicts);
        let conflicts = Vec::from_iter(conflicts.map(|conflict| format!("Conflict in {conflict}")));
        Ok(text::paragraphs([
            opening,
            conflicts.join("\n"),
            checkout.repo.dropped_from_merge(&merge, tree)?,
        ]))
    }
}
