//! Bringing another branch in, for an agent that can only edit files.
//!
//! Git merges away from the work tree, and the result is then written there like any other edit,
//! conflict markers included. Git is never left in the middle of a merge, so snapshots, checks and
//! undo work as always. The second parent comes in only with [`Repo::commit`].

mod automatic;
mod fetch;
mod merge_head;
mod record;
mod resolution;

use std::collections::BTreeSet;

use wf_base::{CommitId, RepoPath, TreeId, text};

use crate::diff::Delta;
use crate::submodule::submodule_commit;
use crate::tree::Entry;
use crate::{Error, Repo, Result};
use record::Record;

/// A merge of `theirs` into `ours`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Merge {
    /// What `theirs` was asked for as, such as "origin/main".
    pub name: String,
    /// The commit that HEAD was at, and the first parent.
    pub ours: CommitId,
    /// The second parent.
    pub theirs: CommitId,
    /// What git made of the two, with conflict markers in its files.
    pub automatic_tree: TreeId,
    /// What git could not decide, sorted by path.
    pub conflicts: Vec<Conflict>,
    ancestor: CommitId,
}

/// A path that git could not merge.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conflict {
    /// Where it is.
    pub path: RepoPath,
    /// What the two sides did, as a clause. Not every kind of conflict leaves markers.
    pub why: &'static str,
    versions: Versions,
}

/// One file in the common ancestor and on each side, whatever it is called there.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Versions {
    ancestor: Option<Entry>,
    ours: Option<Entry>,
    theirs: Option<Entry>,
}

impl Repo {
    /// Merges `revision` into the files and stages the result; `None` if HEAD already has it. A
    /// remote-tracking branch is fetched first. If the merge would change a file that has
    /// uncommitted changes, it fails and touches nothing.
    ///
    /// `key` names this piece of work. A call with the same key and HEAD finishes a start that
    /// was cut short, and otherwise returns the same merge and leaves the files alone.
    pub fn start_merge(&self, key: &str, revision: &str) -> Result<Option<Merge>> {
        self.start(key, revision, None)
    }

    /// The same for the commit `onto` that is called `name`, with both sides compared to `from`.
    /// There is always a merge.
    pub fn start_merge_from(
        &self,
        key: &str,
        name: &str,
        onto: &CommitId,
        from: &TreeId,
    ) -> Result<Option<Merge>> {
        self.start(key, name, Some((onto, from)))
    }

    fn start(
        &self,
        key: &str,
        revision: &str,
        given: Option<(&CommitId, &TreeId)>,
    ) -> Result<Option<Merge>> {
        self.require_no_operation()?;
        let Some(ours) = self.head()?.commit else {
            return Err(Error::Declined("there is no commit to merge into yet".to_owned()));
        };
        if let Some(record) = Record::read(self, key)?
            && record.ours == ours
        {
            let merge = self.merge_automatically(&record)?;
            if !record.is_written {
                self.require_only_merged_content(&merge)?;
                self.write_merge(&merge, record)?;
            }
            return Ok(Some(merge));
        }
        let (theirs, from) = match given {
            Some((onto, from)) => (onto.clone(), Some(from.clone())),
            None => (self.commit_to_merge(revision)?, None),
        };
        if from.is_none() && self.merge_base(&theirs)?.as_ref() == Some(&theirs) {
            return Ok(None);
        }
        let name = text::one_line(revision);
        let record = Record { key: key.to_owned(), name, ours, theirs, from, is_written: false };
        let merge = self.merge_automatically(&record)?;
        self.require_nothing_in_the_way(&merge)?;
        self.require_only_merged_content(&merge)?;
        self.require_index_unlocked()?;
        record.write(self)?;
        self.write_merge(&merge, record)?;
        Ok(Some(merge))
    }

    /// The merge that was last started, if that was with `key`, until it is aborted. It is still
    /// given once it is committed. Git works it out afresh, so ask once for each command.
    pub fn started_merge(&self, key: &str) -> Result<Option<Merge>> {
        match Record::read(self, key)? {
            Some(record) if record.is_written => self.merge_automatically(&record).map(Some),
            _ => Ok(None),
        }
    }

    /// Puts back the files that the merge changed or could not decide, and no others. They are
    /// saved first, as by [`undo`](crate::Survey::undo), whose result this returns. It can be repeated.
    pub fn abort_merge(
        &self,
        key: &str,
        ref_name: &str,
        message: &str,
    ) -> Result<Option<CommitId>> {
        let Some(record) = Record::read(self, key)? else { return Ok(None) };
        self.remove_stale_merge_head()?;
        let mut saved = None;
        // Once HEAD has moved, the files are those of another commit.
        if self.head()?.commit.as_ref() == Some(&record.ours) {
            let merge = self.merge_automatically(&record)?;
            let deltas = self.merge_deltas(&merge)?;
            let mut paths: BTreeSet<_> = deltas.iter().map(|delta| delta.path.clone()).collect();
            paths.extend(merge.conflicts.iter().map(|conflict| conflict.path.clone()));
            let survey = self.survey()?;
            let spared = survey.dirty() - &paths;
            saved = survey.undo(&self.tree_of(&merge.ours)?, &spared, ref_name, message)?;
            self.unstage(&Vec::from_iter(paths))?;
            self.update_submodules(&deltas)?;
        }
        Record::remove(self)?;
        Ok(saved)
    }

    /// The paths that the last merge staged, if it was started at `ours`.
    pub(crate) fn paths_staged_by_merge_into(&self, ours: &CommitId) -> Result<Vec<RepoPath>> {
        let Some(record) = Record::last(self)?.filter(|record| record.ours == *ours) else {
            return Ok(Vec::new());
        };
        let deltas = self.merge_deltas(&self.merge_automatically(&record)?)?;
        Ok(deltas.into_iter().map(|delta| delta.path).collect())
    }

    fn merge_deltas(&self, merge: &Merge) -> Result<Vec<Delta>> {
        self.deltas(&self.tree_of(&merge.ours)?, &merge.automatic_tree)
    }

    fn require_nothing_in_the_way(&self, merge: &Merge) -> Result<()> {
        let deltas = self.merge_deltas(merge)?;
        let changed = deltas.iter().map(|delta| &delta.path);
        let paths: BTreeSet<_> =
            changed.chain(merge.conflicts.iter().map(|it| &it.path)).cloned().collect();
        let mut in_the_way = self.survey()?.dirty().clone();
        in_the_way.retain(|dirty| dirty.is_within(&paths));
        // An ignored file is not dirty, and yet would be overwritten.
        let tracked: BTreeSet<_> =
            deltas.iter().filter(|delta| delta.old.is_some()).map(|delta| &delta.path).collect();
        for delta in deltas.iter().filter(|delta| delta.old.is_none()) {
            if let Some(file) = self.file_towards(&delta.path)
                && !tracked.contains(&file)
            {
                in_the_way.insert(file);
            }
        }
        if in_the_way.is_empty() {
            return self.require_room(&deltas);
        }
        Err(Error::Declined(format!(
            "merging {} would overwrite what is not committed in {}; commit, stash or move that, \
             and try again",
            merge.name,
            text::list(in_the_way, 10)
        )))
    }

    fn write_merge(&self, merge: &Merge, record: Record) -> Result<()> {
        let deltas = self.merge_deltas(merge)?;
        let paths: Vec<_> = deltas.iter().map(|delta| delta.path.clone()).collect();
        self.apply(&deltas)?;
        // Only by the index does a snapshot know of a file that is ignored and yet committed.
        self.stage_from(&merge.automatic_tree, &paths)?;
        self.update_submodules(&deltas)?;
        Record { is_written: true, ..record }.write(self)
    }

    /// A start that was cut short leaves each file old, new, empty or missing. Anything else is the
    /// person's: an edit made since, or one that a skip-worktree mark hides from a survey.
    fn require_only_merged_content(&self, merge: &Merge) -> Result<()> {
        let deltas = self.merge_deltas(merge)?;
        let paths: Vec<_> = deltas.iter().map(|delta| delta.path.clone()).collect();
        let on_disk = self.ids_ignoring_marks(&paths)?;
        for delta in deltas {
            let Some(id) = &on_disk[&delta.path] else { continue };
            let is_known = delta.old.iter().chain(&delta.new).any(|entry| entry.id == *id);
            let metadata = self.on_disk(&delta.path).symlink_metadata();
            if !is_known && metadata.is_ok_and(|metadata| metadata.is_file() && metadata.len() > 0)
            {
                return Err(Error::Declined(format!(
                    "{} has changes that the merge would overwrite; move it away and try again",
                    text::one_line(&delta.path)
                )));
            }
        }
        Ok(())
    }

    /// Takes each submodule that is checked out to its staged commit. Otherwise the next snapshot
    /// would undo the other side's move of it.
    fn update_submodules(&self, deltas: &[Delta]) -> Result<()> {
        for delta in deltas {
            let has_moved =
                submodule_commit(&delta.old).and(submodule_commit(&delta.new)).is_some();
            if has_moved && self.is_nested_repository(&delta.path) {
                let literal = format!(":(literal){}", delta.path);
                self.git(&["submodule", "--quiet", "update", "--checkout", "--", &literal])
                    .run()?;
            }
        }
        Ok(())
    }
}
