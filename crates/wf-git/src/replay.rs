//! What a branch's commits would be on another base. No ref or file is touched.

use std::collections::BTreeSet;

use wf_base::{CommitId, RepoPath, TreeId};

use crate::{Error, Logged, Repo, Result};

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
    fn fixes(&self) -> Option<String> {
        let subject = self.subject();
        subject.starts_with("fixup! ").then(|| subject.trim_start_matches("fixup! ").to_owned())
    }
}

/// Where a branch's own work begins.
#[derive(Clone, Debug)]
pub struct Fork {
    /// The last commit that its base has, or once had.
    pub commit: CommitId,
    /// That commit's tree, with those of the branch's changes that the base has taken since. A merge
    /// from there does not bring back what the branch has later undone.
    pub tree: TreeId,
}

impl Repo {
    /// Where `tip` has left `base`, which is now at `onto`.
    pub fn fork(&self, tip: &CommitId, base: &str, onto: &CommitId) -> Result<Fork> {
        let mut found = self.git(&["merge-base", onto, tip]).optional_line()?;
        // The reflog knows commits that a forced push has taken off the base.
        let earlier = self.git(&["merge-base", "--fork-point", base, tip]).optional_line()?;
        if let Some(earlier) = earlier
            && !self.contains(onto, &earlier)?
        {
            found = Some(earlier);
        }
        let unrelated =
            || Error::Declined(format!("{base} shares no history with this branch here"));
        let commit = CommitId::new(found.ok_or_else(unrelated)?);
        let (mut tree, theirs) = (self.tree_of(&commit)?, self.tree_of(onto)?);
        if tree == theirs {
            return Ok(Fork { commit, tree });
        }
        for own in self.own_commits(tip, &commit, onto)?.iter().filter(|it| it.parents.len() < 2) {
            if self.pick(own, &theirs)? == (theirs.clone(), Vec::new())
                && let (with_it, conflicts) = self.pick(own, &tree)?
                && conflicts.is_empty()
            {
                tree = with_it;
            }
        }
        Ok(Fork { commit, tree })
    }

    /// The commits of `tip` after its `fork` that `onto` lacks, oldest first.
    pub fn own_commits(
        &self,
        tip: &CommitId,
        fork: &CommitId,
        onto: &CommitId,
    ) -> Result<Vec<Logged>> {
        Ok(self.log(tip, Some(fork), &[onto])?.into_iter().rev().collect())
    }

    /// `commits` as they would be on the tree `start`, without their merges. `result` is the two
    /// merged, and is the last one's tree.
    ///
    /// A file that conflicts is taken from `result`. That holds all the branch's edits to it, so
    /// the commits from the conflict to the last such edit become one.
    pub fn replayed(
        &self,
        commits: &[Logged],
        start: &TreeId,
        result: &TreeId,
        squash: bool,
    ) -> Result<Vec<Replayed>> {
        let commits = Vec::from_iter(commits.iter().filter(|it| it.parents.len() < 2).cloned());
        let mut replayed = Vec::new();
        if !squash {
            replayed = self.pick_each(with_fixes_in_place(commits.clone()), start, result)?;
        }
        match replayed.last_mut() {
            Some(last) => last.tree.clone_from(result),
            None if start == result => {}
            None if commits.is_empty() => {
                return Err(Error::Declined(
                    "the branch has only merges, so nothing can be replayed".into(),
                ));
            }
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
        let mut edits = Vec::new();
        for (commit, _) in &commits {
            let (before, after) = self.trees_around(&commit.id)?;
            edits.push(self.differing_paths(&before, &after)?);
        }
        let mut replayed: Vec<Replayed> = Vec::new();
        let mut tree = start.clone();
        let mut sources = Vec::new();
        let mut resolved = BTreeSet::new();
        for (at, (commit, _)) in commits.iter().enumerate() {
            let (picked, conflicts) = self.pick(commit, &tree)?;
            resolved.extend(conflicts);
            tree = self.overlay(&picked, result, &resolved)?;
            sources.push(commit.clone());
            let is_edited_later = edits[at + 1..].iter().flatten().any(|it| resolved.contains(it));
            if is_edited_later || commits.get(at + 1).is_some_and(|&(_, is_fix)| is_fix) {
                continue;
            }
            let sources = std::mem::take(&mut sources);
            // What the base has already is left out, as git leaves it out.
            if edits[at].is_empty() || tree != *replayed.last().map_or(start, |last| &last.tree) {
                replayed.push(Replayed { sources, tree: tree.clone() });
            } else if let Some(last) = replayed.last_mut().filter(|_| !resolved.is_empty()) {
                // Under another name, its file may have been resolved already.
                last.sources.extend(sources);
            }
        }
        Ok(replayed)
    }

    /// `tree` with the change of `commit`, and the paths that conflict.
    fn pick(&self, commit: &Logged, tree: &TreeId) -> Result<(TreeId, Vec<RepoPath>)> {
        let (before, after) = self.trees_around(&commit.id)?;
        let (picked, conflicts) = self.merge_three_ways(&[&before], tree, &after, &commit.id)?;
        Ok((picked, conflicts.into_iter().map(|conflict| conflict.path).collect()))
    }
}

/// Whether any of `commits`, oldest first, asks to be folded into another of them.
pub fn has_fixes(commits: &[Logged]) -> bool {
    with_fixes_in_place(commits.to_vec()).iter().any(|&(_, is_fix)| is_fix)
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
