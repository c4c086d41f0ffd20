//! What a reviewer says about the findings of earlier rounds.

use wf_state::Severity;

use super::{claim, label, wording};
use crate::Ruling;

/// What one line says became of some findings.
pub(super) struct Ruled<'a> {
    pub ids: Vec<String>,
    pub fate: Ruling,
    /// The words after FIXED or WITHDRAWN, which may raise a new finding.
    pub reason: &'a str,
}

impl Ruled<'_> {
    fn open(ids: Vec<String>) -> Self {
        Self { ids, fate: Ruling::Open, reason: "" }
    }
}

/// The ids that `text` begins with, as in `F1 and F3: …`, and the words after them.
pub(crate) fn leading_ids(text: &str) -> Option<(Vec<String>, &str)> {
    let ids = pattern!(
        r"(?ix) ^\W*((re|regarding|on|about|as\ for|for|findings?)\W+)*
        F-?[0-9]+\b ([`\])]*(\s*(,|&|/|\+|and))+[\s`\[(]*F-?[0-9]+\b)*"
    );
    let found = ids.find(text)?;
    Some((ids_in(found.as_str()), &text[found.end()..]))
}

pub(crate) fn ids_in(text: &str) -> Vec<String> {
    let ids = pattern!(r"(?i)\bF-?([0-9]+)\b").captures_iter(text);
    ids.map(|id| format!("F{}", &id[1])).collect()
}

/// The ruling that a line makes, if any.
pub(super) fn ruling(line: &str) -> Option<Ruled<'_>> {
    if !pattern!(r"(?i)\bF-?[0-9]+\b").is_match(line) {
        return None;
    }
    let label = label::leading(line);
    if let Some(label) = label
        && leading_ids(label.words).is_some()
    {
        // A line that begins with a blocking label can keep a finding open, but cannot close one.
        let ruling = after_ids(label.words)?;
        let may_stand = ruling.fate == Ruling::Open || label.severity == Severity::Info;
        return if may_stand { Some(ruling) } else { None };
    }
    if let Some(ruling) = after_ids(line) {
        return Some(ruling);
    }
    if label.is_some() {
        return None;
    }
    let upheld_in_prose = pattern!(
        r"(?x) \bF[0-9]+\b[^.]*?\b( (is|are)\ still\ (open|there|present|broken)
        | (remains?|is)\ (open|unresolved|unfixed) | (is|was)\ not\ (fixed|resolved|addressed) )"
    );
    let found = upheld_in_prose.find(line)?;
    Some(Ruled::open(ids_in(found.as_str())))
}

/// The ruling in a text that begins with ids.
fn after_ids(text: &str) -> Option<Ruled<'_>> {
    let status = pattern!(
        r"(?ix) (^|[:|)\]—–→.]|\s-)\W* ((is|are|was|has\ been|have\ been|now|both|all|status|confirmed|verified)\W+)*
        (?<status>
            (?<open> open\s*([:.,;|()—–-]|$) | (?-i:OPEN) | still | remains? | persists? | stands
              | un(resolved|fixed|addressed|acceptable) | reopened | upheld
              | (not|isn't|only|partly|partially)\ (yet\ |fully\ |partly\ |partially\ )?(fixed|resolved|addressed|withdrawn|acceptable) )
          | (?<fixed> (fixed|resolved|addressed|closed)\b )
          | (?<acceptable> acceptable\b )
          | (i\ )?withdraw[n]? | retracted | not\ a\ bug | false\ positive )"
    );
    let taken_back =
        pattern!(r"(?i)^\W*(only|partly|partially|in part|no\b\W*$)|^\?|\bbut\b.*\bstill\b");
    let (ids, rest) = leading_ids(text)?;
    let found = status.captures(rest)?;
    let word = found.name("status")?;
    let before = &rest[..word.start()];
    let reason = &rest[word.end()..];
    if found.name("open").is_some() || taken_back.is_match(reason) {
        return Some(Ruled::open(ids));
    }

    // "F1 (🔴 CRITICAL): fixed." repeats the old label. With any other words around the status, as
    // in "F1: 🔴 CRITICAL: closed sockets are reused", the label raises a finding.
    if claim::in_text(before).iter().any(|(severity, _)| *severity > Severity::Info) {
        let is_only_label = pattern!(r"(?i)^\W*(critical|warning)?\W*(is )?$").is_match(before);
        let is_set_apart = pattern!(r"^\s*([:.,;|()—–]|-\s|$)").is_match(reason);
        if !is_only_label || !is_set_apart || wording::has_contrast(reason) {
            return None;
        }
    }
    let fate = if found.name("fixed").is_some() {
        Ruling::Fixed
    } else if found.name("acceptable").is_some() {
        Ruling::Acceptable
    } else {
        Ruling::Withdrawn
    };
    Some(Ruled { ids, fate, reason })
}
