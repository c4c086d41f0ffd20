//! What a branch's commits would be on another base. No ref or file is touched.

use std::collections::BTreeSet;

use wf_base::{CommitId, RepoPath, TreeId};

use crate::{Logged, Repo, Result};

/// A commit that a rebase has to make.
#[derive(Clone, Debug)]
pub struct Replayed {
    /// The commits that it stands for. The first gives it its author.
    pub sources: Vec<Logged>,
    /// Its tree.
    pub tree: TreeId,
}

impl Logged {
    /// The subject of the commit that this one asks to be folded into, in git's own words.
    pub fn fixes(&self) -> Option<String> {
        let subject = self.subject();
        subject.starts_with("fixup! ").then(|| subject.trim_start_matches("fixup! ").to_owned())
    }
}

impl Repo {
    /// The commits of `tip` that `onto` lacks, as they would be on `onto`, oldest first. `result`
    /// is the two merged, and is the last one's tree.
    ///
    /// A file that conflicts is taken from `result`. That holds all the branch's edits to it, so
    /// the commits from the conflict to the last such edit become one.
    pub fn replayed(
        &self,
        tip: &CommitId,
        onto: &CommitId,
        result: &TreeId,
        squash: bool,
    ) -> Result<Vec<Replayed>> {
        let mut commits = self.commits_since(tip, Some(onto))?;
        commits.retain(|commit| commit.parents.len() < 2);
        commits.reverse();
        let start = self.tree_of(onto)?;
        let mut replayed: Vec<Replayed> = Vec::new();
        if !squash {
            replayed = self.pick_each(with_fixes_in_place(commits.clone()), &start, result)?;
        }
        match replayed.last_mut() {
            Some(last) => last.tree.clone_from(result),
            None if commits.is_empty() || start == *result => {}
            None => replayed.push(Replayed { sources: commits, tree: result.clone() }),
        }
        Ok(replayed)
    }

    fn pick_each(
        &self,
        commits: Vec<(Logged, bool)>,
        start: &TreeId,
        result: &TreeId,
    ) -> Result<Vec<Replayed>> {
        let mut picks = Vec::new();
        for (commit, is_fix) in commits {
            let (before, after) = self.trees_around(&commit.id)?;
            picks.push((self.differing_paths(&before, &after)?, before, after, commit, is_fix));
        }
        let mut replayed: Vec<Replayed> = Vec::new();
        let mut tree = start.clone();
        let mut sources = Vec::new();
        let mut resolved = BTreeSet::<RepoPath>::new();
        for (at, (_, before, after, commit, _)) in picks.iter().enumerate() {
            let (picked, conflicts) = self.merge_three_ways(&[before], &tree, after, &commit.id)?;
            resolved.extend(conflicts.into_iter().map(|conflict| conflict.path));
            tree = self.overlay(&picked, result, &resolved)?;
            sources.push(commit.clone());
            let later = &picks[at + 1..];
            let is_edited_later = later.iter().flat_map(|it| &it.0).any(|it| resolved.contains(it));
            if is_edited_later || later.first().is_some_and(|&(.., is_fix)| is_fix) {
                continue;
            }
            // What the base has already is left out, as git leaves it out.
            let sources = std::mem::take(&mut sources);
            if tree != *replayed.last().map_or(start, |last| &last.tree) {
                replayed.push(Replayed { sources, tree: tree.clone() });
            }
        }
        Ok(replayed)
    }
}

/// `commits`, with each fix moved up behind the commit that it names, and marked.
fn with_fixes_in_place(commits: Vec<Logged>) -> Vec<(Logged, bool)> {
    let mut ordered: Vec<(Logged, bool)> = Vec::new();
    for commit in commits {
        let named = commit.fixes().filter(|named| !named.is_empty());
        let target = named.and_then(|named| {
            let is_named =
                |it: &Logged| it.subject().starts_with(&named) || it.id.starts_with(&named);
            let whole = ordered.iter().position(|(it, _)| it.subject() == named);
            whole.or_else(|| ordered.iter().position(|(it, is_fix)| !is_fix && is_named(it)))
        });
        let Some(target) = target else {
            ordered.push((commit, false));
            continue;
        };
        let earlier_fixes = ordered[target + 1..].iter().take_while(|(_, is_fix)| *is_fix).count();
        ordered.insert(target + 1 + earlier_fixes, (commit, true));
    }
    ordered
}
