//! What wf adds to the words of a commit message, and how that is read back.

use std::collections::BTreeSet;

use wf_base::{CommitId, TreeId};

use crate::{CHANGE_TRAILER, Logged, Repo, Result, message, trailer};

const WAIVED_TRAILER: &str = "Wf-Waived";
pub(crate) const SIGN_OFF_TRAILER: &str = "Signed-off-by";
/// Follows the digest, so that deleting the waiver's line does not make a change pass for reviewed.
const WAIVED_MARK: &str = "-waived";

/// Something that the person let a commit go without.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Waived {
    /// The review of the plan.
    Plan,
    /// The review of the change.
    Review,
    /// The fix for one finding or more.
    Finding,
}

impl Waived {
    /// Each with its word in [`WAIVED_TRAILER`], and the trailer that earlier releases wrote for it.
    const ALL: [(Self, &str, &str); 3] = [
        (Self::Plan, "plan", "Wf-Plan-Waived"),
        (Self::Review, "review", "Wf-Review-Waived"),
        (Self::Finding, "finding", "Wf-Finding-Waived"),
    ];

    /// Whether reviewers then did not pass the change as it is.
    pub fn is_about_the_change(&self) -> bool {
        *self != Self::Plan
    }
}

/// A number, and how many there are in all.
pub type Part = (usize, usize);

/// What a commit message gets besides its words.
#[derive(Clone, Copy, Debug)]
pub struct Seal<'a> {
    /// The first parent's tree and the commit's. Without them, it gets no trailer of wf's.
    pub change: Option<(&'a TreeId, &'a TreeId)>,
    /// What the person waived.
    pub waived: &'a BTreeSet<Waived>,
    /// Which TODO it ends, and of how many, unless that is the last.
    pub part: Option<Part>,
    /// Whether the committer signs off.
    pub signs_off: bool,
}

/// The words of `message` without wf's trailers, and what those say was waived. A sign-off stays.
pub fn unsealed(message: &str) -> (String, BTreeSet<Waived>) {
    let mut waived = BTreeSet::new();
    let mut is_marked = false;
    for found in trailer::all_in(message) {
        waived.extend(Waived::ALL.iter().filter(|it| it.2 == found.key).map(|it| it.0));
        is_marked |= found.key == CHANGE_TRAILER && found.value.contains(WAIVED_MARK);
        if found.key == WAIVED_TRAILER {
            let known = |word: &str| Waived::ALL.iter().find(|it| it.1 == word.trim());
            let words = found.value.split(',');
            waived.extend(words.map(|word| known(word).map_or(Waived::Review, |it| it.0)));
        }
    }
    if is_marked && !waived.iter().any(Waived::is_about_the_change) {
        waived.insert(Waived::Review);
    }
    (trailer::without(message, |found| found.key.starts_with("Wf-")), waived)
}

/// `words` without any `Signed-off-by` line. Only a person can make that statement.
pub fn without_sign_offs(words: &str) -> String {
    let is_sign_off = |line: &&str| {
        let key = line.split_once(':').map_or("", |(key, _)| key.trim());
        key.eq_ignore_ascii_case(SIGN_OFF_TRAILER)
    };
    let lines = words.split('\n').flat_map(|line| line.trim_end_matches('\r').split('\r'));
    Vec::from_iter(lines.filter(|line| !is_sign_off(line))).join("\n").trim_end().to_owned()
}

impl Logged {
    /// Whether anyone has signed it off.
    pub fn is_signed_off(&self) -> bool {
        !self.trailers(SIGN_OFF_TRAILER).is_empty()
    }

    /// The change digests that its message claims. A commit that git squashed has several.
    pub fn claimed_changes(&self) -> Vec<&str> {
        let values = self.trailers(CHANGE_TRAILER).into_iter();
        let digests = values.map(|value| value.split_whitespace().next().unwrap_or_default());
        digests.map(|digest| digest.trim_end_matches(WAIVED_MARK)).collect()
    }

    /// How far its workflow had got, if that had more to do.
    pub fn part(&self) -> Option<Part> {
        let part = self.trailers(CHANGE_TRAILER).pop()?.split_whitespace().nth(1)?;
        let (number, total) = part.split_once('/')?;
        Some((number.parse().ok()?, total.parse().ok()?))
    }
}

impl Repo {
    /// The whole message for a commit: `words` as [`message`] lays them out, and then `seal`.
    pub fn sealed(&self, words: &str, seal: Seal<'_>) -> Result<String> {
        let mut trailers = Vec::new();
        if let Some((from, to)) = seal.change {
            trailers.push((CHANGE_TRAILER, self.change_value(from, to, seal.waived, seal.part)?));
            let waived = Waived::ALL.iter().filter(|it| seal.waived.contains(&it.0));
            let waived = Vec::from_iter(waived.map(|it| it.1)).join(", ");
            trailers.extend((!waived.is_empty()).then_some((WAIVED_TRAILER, waived)));
        }
        let message = message(Some(words), "", "", &trailers);
        if seal.signs_off { self.signed_off(&message) } else { Ok(message) }
    }

    /// `message` with the committer's sign-off as its last line, and nowhere else.
    pub fn signed_off(&self, message: &str) -> Result<String> {
        // The time follows the address.
        let identity = self.git(&["var", "GIT_COMMITTER_IDENT"]).line()?;
        let committer = identity.trim_end_matches(|c| c != '>');
        let rest = trailer::without(message, |found| {
            found.key.eq_ignore_ascii_case(SIGN_OFF_TRAILER) && found.value == committer
        });
        Ok(trailer::appended(&rest, &format!("{SIGN_OFF_TRAILER}: {committer}")))
    }

    /// Makes the digest in `commit`, which wf has just made and which must be HEAD, that of the
    /// change that it makes now. It returns the new id.
    pub fn reseal(&self, commit: &CommitId) -> Result<CommitId> {
        let (from, to) = self.trees_around(commit)?;
        let logged = self.logged(commit)?;
        let value = self.change_value(&from, &to, &unsealed(&logged.message).1, logged.part())?;
        self.correct_trailer(commit, CHANGE_TRAILER, &value)
    }

    fn change_value(
        &self,
        from: &TreeId,
        to: &TreeId,
        waived: &BTreeSet<Waived>,
        part: Option<Part>,
    ) -> Result<String> {
        let part = part.map(|(number, total)| format!(" {number}/{total}")).unwrap_or_default();
        let mark = if waived.iter().any(Waived::is_about_the_change) { WAIVED_MARK } else { "" };
        Ok(self.change_digest(from, to)? + mark + &part)
    }
}
