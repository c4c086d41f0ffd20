//! Judging how a merge was resolved.

use std::collections::BTreeMap;

use wf_base::{RepoPath, TreeId, text};

use super::{Merge, Versions};
use crate::tree::Entry;
use crate::{Repo, Result, lines};

/// For each file and side, reviewers are shown this many lines of each kind.
const MOST_LINES: usize = 40;

impl Repo {
    /// The files in `tree` that still have conflict markers. Lines that only look like markers, and
    /// that the two sides already had, do not count.
    pub fn paths_with_markers(&self, merge: &Merge, tree: &TreeId) -> Result<Vec<RepoPath>> {
        let mut marked = Vec::new();
        for file in self.files_decided_by_hand(merge, tree)? {
            let count = |entry: &Option<Entry>| -> Result<usize> {
                let content = self.text_or_nothing(entry)?.unwrap_or_default();
                let is_marker = |line: &&&[u8]| is_marker(line, file.is_conflict);
                Ok(lines::split(&content).iter().filter(is_marker).count())
            };
            let Versions { ancestor, ours, theirs } = &file.versions;
            let in_ours = count(ours)?;
            let in_theirs = count(theirs)?;
            let in_both = count(ancestor)?.min(in_ours).min(in_theirs);
            if count(&file.resolved)? > in_ours + in_theirs - in_both {
                marked.push(file.path);
            }
        }
        Ok(marked)
    }

    /// File by file, what either side of `merge` did that its resolution `tree` does not have.
    pub fn dropped_from_merge(&self, merge: &Merge, tree: &TreeId) -> Result<String> {
        let mut dropped = String::new();
        for file in self.files_decided_by_hand(merge, tree)? {
            let Versions { ours, theirs, .. } = &file.versions;
            for (name, side, other) in [("this branch", ours, theirs), (&merge.name, theirs, ours)]
            {
                for loss in self.losses(&file, side, other)? {
                    dropped += &format!("{}: {name} {loss}\n", text::one_line(&file.path));
                }
            }
        }
        Ok(dropped)
    }

    /// What `side` did to the file that its resolved version does not have, each as a predicate.
    fn losses(
        &self,
        file: &Decided,
        side: &Option<Entry>,
        other: &Option<Entry>,
    ) -> Result<Vec<String>> {
        let ancestor = &file.versions.ancestor;
        if side == ancestor || *side == file.resolved {
            return Ok(Vec::new());
        }
        if side.is_none() {
            return Ok(vec!["deleted it, and it is kept".to_owned()]);
        }
        let texts = [ancestor, side, other, &file.resolved].map(|it| self.text_or_nothing(it));
        let [ancestor, side, other, resolved] = texts;
        let (Some(ancestor), Some(side), Some(other), Some(resolved)) =
            (ancestor?, side?, other?, resolved?)
        else {
            return Ok(vec!["changed it, and that version is not the one that is kept".to_owned()]);
        };
        let [in_ancestor, in_side, in_other, in_resolved] =
            [&ancestor, &side, &other, &resolved].map(|text| Tally::of(text));
        let missing = pick_lines(&side, |line| {
            let added = in_side.count(line).saturating_sub(in_ancestor.count(line));
            added.min(in_side.count(line).saturating_sub(in_resolved.count(line)))
        });
        let back = pick_lines(&ancestor, |line| {
            let removed = in_ancestor.count(line).saturating_sub(in_side.count(line));
            let added_by_other = in_other.count(line).saturating_sub(in_ancestor.count(line));
            removed
                .min(in_resolved.count(line).saturating_sub(in_side.count(line) + added_by_other))
        });
        let mut losses = Vec::new();
        if !missing.is_empty() {
            losses.push(format!(
                "added these lines, and they are gone or changed:{}",
                quote(&missing)
            ));
        }
        if !back.is_empty() {
            losses.push(format!("removed these lines, and they are back:{}", quote(&back)));
        }
        Ok(losses)
    }

    /// The conflicts, and the files where `tree` is not what git made.
    fn files_decided_by_hand(&self, merge: &Merge, tree: &TreeId) -> Result<Vec<Decided>> {
        let mut paths = self.differing_paths(&merge.automatic_tree, tree)?;
        paths.extend(merge.conflicts.iter().map(|conflict| conflict.path.clone()));
        let mut ancestor = self.look_up(&self.tree_of(&merge.ancestor)?, &paths)?;
        let mut ours = self.look_up(&self.tree_of(&merge.ours)?, &paths)?;
        let mut theirs = self.look_up(&self.tree_of(&merge.theirs)?, &paths)?;
        let mut files = Vec::new();
        for (path, resolved) in self.look_up(tree, &paths)? {
            let conflict = merge.conflicts.iter().find(|conflict| conflict.path == path);
            let versions = match conflict {
                Some(conflict) => conflict.versions.clone(),
                None => Versions {
                    ancestor: ancestor.remove(&path).flatten(),
                    ours: ours.remove(&path).flatten(),
                    theirs: theirs.remove(&path).flatten(),
                },
            };
            files.push(Decided { path, is_conflict: conflict.is_some(), versions, resolved });
        }
        Ok(files)
    }

    /// A missing file has no lines. `None` is for what cannot be compared by lines.
    fn text_or_nothing(&self, entry: &Option<Entry>) -> Result<Option<Vec<u8>>> {
        match entry {
            Some(entry) => self.text_of(entry),
            None => Ok(Some(Vec::new())),
        }
    }
}

struct Decided {
    path: RepoPath,
    is_conflict: bool,
    versions: Versions,
    resolved: Option<Entry>,
}

/// Away from a conflict, a row of equals signs is more likely to underline a heading.
fn is_marker(line: &[u8], is_in_conflict: bool) -> bool {
    let mut words = line.trim_ascii_end().splitn(2, |byte| *byte == b' ');
    let first_word = words.next().unwrap_or_default();
    if first_word == b"=======" {
        return is_in_conflict && words.next().is_none();
    }
    let is_row_of = |sign: &u8| first_word.iter().all(|byte| byte == sign);
    first_word.len() >= 7 && b"<|>".iter().any(is_row_of)
}

/// How often a text has each line. Indentation is ignored, since resolving often changes it.
struct Tally<'a>(BTreeMap<&'a [u8], usize>);

impl<'a> Tally<'a> {
    fn of(text: &'a [u8]) -> Self {
        let mut counts = BTreeMap::new();
        for line in lines::split(text) {
            *counts.entry(line.trim_ascii()).or_default() += 1;
        }
        Self(counts)
    }

    fn count(&self, line: &[u8]) -> usize {
        self.0.get(line).copied().unwrap_or(0)
    }
}

/// In order, as many copies of each line of `text` as `wanted` asks for. Blank lines are left out.
fn pick_lines(text: &[u8], wanted: impl Fn(&[u8]) -> usize) -> Vec<&[u8]> {
    let mut taken = BTreeMap::<_, usize>::new();
    let mut picked = Vec::new();
    for line in lines::split(text) {
        let bare = line.trim_ascii();
        let copies = taken.entry(bare).or_default();
        if !bare.is_empty() && *copies < wanted(bare) {
            *copies += 1;
            picked.push(line.trim_ascii_end());
        }
    }
    picked
}

fn quote(lines: &[&[u8]]) -> String {
    let mut quoted = String::new();
    for line in lines.iter().take(MOST_LINES) {
        let line = text::printable(&String::from_utf8_lossy(line));
        quoted += &format!("\n    {}", text::shorten(&line, 200));
    }
    if lines.len() > MOST_LINES {
        quoted += &format!("\n  and {} more", lines.len() - MOST_LINES);
    }
    quoted
}
