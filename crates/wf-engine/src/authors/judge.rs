//! How much of a changed file is the person's.

use anyhow::Result;
use wf_base::RepoPath;
use wf_git::Difference;
use wf_state::{Blob, Edit, Share};

use super::Witness;
use super::record::Sighting;

/// Who had the turn when a file changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    Person,
    Agent,
    /// A command of the agent's ran that did not name the file, so the person may have saved it.
    Unsure,
    /// wf itself, a check or a hook.
    Tool,
}

/// A file that is not as it was at the last look.
pub(super) struct Change {
    pub path: RepoPath,
    pub now: Sighting,
    pub author: Author,
    /// The person's share until now.
    pub share: Option<Share>,
    /// The content until now, without what wf had added.
    was: Blob,
    /// The content that the TODO started from.
    base: Blob,
    /// What HEAD had there, if somebody else has moved HEAD to another content since.
    moved_from: Option<Blob>,
    /// Whether only its mode differs from HEAD's.
    has_other_mode: bool,
    is_listed: bool,
}

impl Change {
    /// Git lists the file as changed if it `is_listed`.
    pub fn new(
        witness: &Witness<'_>,
        is_listed: bool,
        path: RepoPath,
        mut now: Sighting,
        author: Author,
    ) -> Result<Self> {
        let Witness { checkout, workflow, record, ledger, .. } = witness;
        let repo = &checkout.repo;
        let entry = |tree| anyhow::Ok(repo.entries(tree, [&path])?.remove(&path).flatten());
        let before = record.files.get(&path);
        let was_committed = match (before, &record.head) {
            (Some(before), _) => before.committed.clone(),
            (None, Some(head)) if repo.has_object(head)? => entry(head)?,
            (None, _) => now.committed.clone(),
        };
        let (kept, share) = workflow.share_of(&path).unzip();
        let was = kept.or(before.map(|it| it.judged.clone())).unwrap_or(was_committed.clone());
        let under_own = ledger.provenance.under_own_writes(&path, &now.blob, &was);
        now.judged = under_own.unwrap_or(now.blob.clone());

        let has_moved = checkout.tracking.has_moved(&repo.head()?);
        let is_others_head = has_moved || record.had_moved || checkout.tracking.head_accepted;
        let moved_from = Some(was_committed).filter(|it| is_others_head && *it != now.committed);
        let base = if has_moved { now.committed.clone() } else { entry(&checkout.untouched)? };
        let has_other_mode = is_listed
            && now.blob == now.committed
            && repo.has_other_mode(&repo.head_tree()?, &path)?;
        Ok(Self { path, now, author, share, was, base, moved_from, has_other_mode, is_listed })
    }

    fn is_clean(&self) -> bool {
        let Sighting { blob, judged, committed, .. } = &self.now;
        (blob == committed || judged == committed || *judged == self.base) && !self.has_other_mode
    }

    /// The person's change until now, if there is one and it is known.
    pub fn persons_edit(&self) -> Option<Edit> {
        match self.share.clone()? {
            Share::Whole => Some([self.base.clone(), self.was.clone()]),
            Share::Part(edit) => edit,
        }
    }

    /// The share of a person who has made `edit`.
    fn share_for(&self, edit: Option<Edit>) -> Option<Share> {
        match edit {
            Some([from, to]) if from == self.base && to == self.now.judged => Some(Share::Whole),
            Some([from, to]) if from == to => None,
            edit => Some(Share::Part(edit)),
        }
    }
}

impl Witness<'_> {
    pub(super) fn judge_all(&mut self, mut changes: Vec<Change>) -> Result<()> {
        self.rescue_files(&changes)?;
        // A file that is moved goes away before it comes back.
        changes.sort_by_key(|change| change.now.blob.is_some());
        let earlier_away = self.record.away.len();
        for change in changes {
            self.judge(&change, earlier_away)?;
            let Change { path, now, is_listed, .. } = change;
            if is_listed || now.blob != now.committed || (now.is_ignored && now.is_a_file()) {
                self.record.files.insert(path, now);
            } else {
                self.record.files.remove(&path);
            }
        }
        Ok(())
    }

    fn judge(&mut self, change: &Change, earlier_away: usize) -> Result<()> {
        let Change { path, now, author, .. } = change;
        let is_excluded = change.share.is_none() && self.is_left_out(path);
        if now.is_ignored || is_excluded {
            return if *author == Author::Person { self.protect(path, now) } else { Ok(()) };
        }
        let is_seen = self.record.files.contains_key(path) || change.share.is_some();
        if let Some(content) = change.was.clone().filter(|_| is_seen) {
            self.record
                .known
                .entry(path.clone())
                .or_default()
                .insert(content, change.share.clone());
        }
        let share = self.share_after(change, earlier_away)?;
        if share == Some(Share::Whole) || (share.is_some() && *author == Author::Person) {
            self.protect(path, now)?;
        } else if share.is_none() {
            self.unprotect(path);
            self.record.away.extend(change.persons_edit().map(|edit| (path.clone(), edit)));
            let is_plain =
                self.record.named.contains(path) || wf_checks::written::is_lock_file(path);
            if *author == Author::Unsure && !is_plain && !change.is_clean() {
                self.found.unnamed.insert(path.clone());
                self.keep_copy(path, now)?;
            }
        }
        let share = share.map(|share| (now.judged.clone(), share));
        if share != self.workflow.share_of(path) {
            self.found.shares.insert(path.clone(), share);
        }
        Ok(())
    }

    fn share_after(&self, change: &Change, earlier_away: usize) -> Result<Option<Share>> {
        let Change { path, now, share, .. } = change;
        let before = self.record.files.get(path);
        let is_unchanged = change.was == now.judged && change.moved_from.is_none();
        if is_unchanged && share.is_some() && before.is_none_or(|it| it.committed == now.committed)
        {
            return Ok(share.clone());
        }
        if change.is_clean() {
            return Ok(None);
        }
        if before.map_or(path.is_within(&self.record.ignored), |before| before.is_ignored) {
            return Ok(self.share_in_uncovered(change));
        }
        if is_unchanged && (before.is_some() || !change.has_other_mode) {
            return Ok(share.clone());
        }
        let known = self.record.known.get(path).zip(now.judged.as_ref());
        let known = known.and_then(|(known, content)| known.get(content));
        // The person's edit on record is from before HEAD moved.
        let is_stale =
            |it: &Option<Share>| matches!(it, Some(Share::Part(_))) && change.moved_from.is_some();
        if let Some(known) = known.filter(|it| !is_stale(it)) {
            return Ok(known.clone());
        }
        if change.author == Author::Person {
            return self.after_persons_edit(change);
        }
        let returned = self.returned_edit(change, earlier_away)?;
        let edit = change.persons_edit();
        if share.is_none() || self.is_gone(edit.as_ref(), &now.judged)? {
            return Ok(returned.and_then(|edit| change.share_for(edit)));
        }
        Ok(match share {
            _ if returned.is_some() => Some(Share::Part(None)),
            // Most likely the person has saved it again. In a new file, that is all but certain.
            Some(Share::Whole) if change.author == Author::Unsure => {
                Some(if change.base.is_none() { Share::Whole } else { Share::Part(None) })
            }
            Some(Share::Part(_)) if change.moved_from.is_some() => Some(Share::Part(None)),
            _ => change.share_for(edit),
        })
    }

    /// A file that git ignored is the person's, unless the agent is known to have made it.
    fn share_in_uncovered(&self, Change { path, now, author, .. }: &Change) -> Option<Share> {
        let is_agents = match (self.record.safe.get(path), self.record.files.get(path)) {
            (Some(theirs), _) if *theirs != now.digest && *author != Author::Person => {
                return Some(Share::Part(None));
            }
            (Some(_), _) => false,
            (None, Some(before)) => before.digest == now.digest || *author != Author::Person,
            (None, None) => self.record.named.contains(path),
        };
        (!is_agents).then_some(Share::Whole)
    }

    /// The work keeps the content that it had, carried along if the person has moved HEAD.
    fn after_persons_edit(&self, change: &Change) -> Result<Option<Share>> {
        let repo = &self.checkout.repo;
        let mut work = match &change.share {
            None => Some(change.was.clone()),
            Some(Share::Whole) => return Ok(Some(Share::Whole)),
            Some(Share::Part(edit)) => self.checkout.without(edit.as_ref(), &change.was)?,
        };
        if let (Some(content), Some(from)) = (&work, &change.moved_from) {
            let committed = change.now.committed.as_deref();
            work = repo.replay([from.as_deref(), content.as_deref()], committed)?;
        }
        Ok(change.share_for(work.map(|work| [work, change.now.judged.clone()])))
    }

    /// Whether something of the person's has turned up in the file, with their edit if that is known.
    fn returned_edit(&self, change: &Change, earlier_away: usize) -> Result<Option<Option<Edit>>> {
        let Change { path, now, was, author, .. } = change;
        if *author == Author::Tool {
            return Ok(None);
        }
        let repo = &self.checkout.repo;
        for (position, (from, edit)) in self.record.away.iter().enumerate().rev() {
            let may_be_moved = position >= earlier_away && was.is_none();
            if from != path && !may_be_moved {
                continue;
            }
            let is_whole_edit = from == path && *edit == [was.clone(), now.judged.clone()];
            let [before, after] = edit.each_ref().map(|it| repo.content(it.as_deref()));
            let [was, now] = [was, &now.judged].map(|it| repo.content(it.as_deref()));
            if let (Some(before), Some(after), Some(was), Some(now)) = (before?, after?, was?, now?)
                && (is_whole_edit
                    || Difference::between(&before, &after)
                        .is_mostly_in(&Difference::between(&was, &now)))
            {
                return Ok(Some((from == path).then(|| edit.clone())));
            }
        }
        Ok((was.is_none() && self.is_a_copy(now)?).then_some(None))
    }

    /// Whether a new file has all of one that is the person's.
    fn is_a_copy(&self, now: &Sighting) -> Result<bool> {
        /// Each new file is compared with each of these.
        const MAX_COMPARED: usize = 50;
        if self.record.persons.contains(&now.digest) {
            return Ok(true);
        }
        let repo = &self.checkout.repo;
        let left_out = self.workflow.tracking.iter().flat_map(|tracking| tracking.left_out.keys());
        let originals = left_out.take(MAX_COMPARED).filter_map(|path| self.record.files.get(path));
        for original in originals.filter(|it| it.committed.is_none() && it.size <= now.size) {
            let [original, copy] = [original, now].map(|it| repo.content(it.blob.as_deref()));
            let (Some(original), Some(copy)) = (original?, copy?) else { continue };
            let [original, copy] = [&original, &copy].map(|it| Difference::between(b"", it));
            if original.is_mostly_in(&copy) && original.is_within(&copy) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether nothing of the person's `edit` is left in `content`.
    fn is_gone(&self, edit: Option<&Edit>, content: &Blob) -> Result<bool> {
        let Some([before, after]) = edit else { return Ok(false) };
        let repo = &self.checkout.repo;
        let [before, after, now] = [before, after, content].map(|it| repo.content(it.as_deref()));
        let (Some(before), Some(after), Some(now)) = (before?, after?, now?) else {
            return Ok(false);
        };
        // Nothing tells what an image or an archive was made from.
        let is_binary = now.contains(&0);
        Ok(!is_binary
            && Difference::between(&before, &after)
                .is_gone_from(&Difference::between(&before, &now)))
    }
}
