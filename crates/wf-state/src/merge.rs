//! A TODO that brings in the base branch.

use serde::{Deserialize, Serialize};
use wf_base::{RepoPath, TreeId};

use crate::{Stage, Todo, Workflow};

/// Any of these is taken for a base branch, since a clone may know of no other.
const USUAL_BASES: [&str; 4] = ["main", "master", "trunk", "develop"];

/// A merge that is in the files and is not committed yet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Merging {
    /// What git knows the merge by.
    pub key: String,
    /// The branch that is being brought in.
    pub name: String,
    /// What git could not decide: each path, with what the two sides did.
    pub conflicts: Vec<(RepoPath, String)>,
    /// What git made of the two sides. The resolution is reviewed against it.
    pub automatic_tree: TreeId,
    /// The tree of the branch that is being brought in.
    pub their_tree: TreeId,
}

impl Workflow {
    /// The branch that `todo` brings in, if its title is such as "Merge origin/main". Only the base
    /// branch can be merged: its commits are not this workflow's to answer for.
    fn merge_source<'a>(&'a self, todo: &'a Todo) -> Option<&'a str> {
        let is_filler = |word: &&str| matches!(*word, "in" | "the" | "latest" | "branch");
        let mut words = todo.title.split_whitespace().filter(|word| !is_filler(word));
        let verb = words.next()?.to_lowercase();
        if !self.commits() || !matches!(verb.as_str(), "merge" | "bring") {
            return None;
        }
        let name = words.next()?.trim_matches(['`', '\'', '"', '.', ',', ':']);
        // "Merge main and its helpers" is about code, unless the title says otherwise.
        let is_about_git = name.contains('/') || todo.title.contains("conflict");
        if !is_about_git && !matches!(words.next(), None | Some("into")) {
            return None;
        }
        if name == "base" {
            return self.base_branch();
        }
        let is_base = |name: &str| self.base_branch() == Some(name) || USUAL_BASES.contains(&name);
        let names_base = is_base(name) || name.split_once('/').is_some_and(|(_, it)| is_base(it));
        names_base.then_some(name)
    }

    /// The branch whose merge has to be started now, if there is one.
    pub fn merge_due(&self) -> Option<&str> {
        let (_, todo) = self.current()?;
        let is_at_rest = self.is_active() && self.hold.is_none() && self.pending.is_none();
        if !is_at_rest
            || self.stage != Stage::Implement
            || todo.has_merged
            || self.merging.is_some()
        {
            return None;
        }
        self.rebasing().map(|rebase| rebase.name.as_str()).or_else(|| self.merge_source(todo))
    }

    /// A merge needs a commit of its own, with everything before it committed.
    pub(crate) fn must_commit_for_merge(&self) -> bool {
        let next = self.todos.iter().filter(|todo| !todo.is_done()).nth(1);
        self.merging.is_some() || next.is_some_and(|todo| self.merge_source(todo).is_some())
    }
}
