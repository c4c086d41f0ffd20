//! What a reviewer says about the findings of earlier rounds.

use serde::Serialize;
use wf_state::Fate;

use super::outline::Line;
use super::{label, wording};

/// A reviewer's word on a finding of an earlier round.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Settlement {
    /// The finding's id, such as `F2`.
    pub id: String,
    /// [`Fate::Fixed`], [`Fate::Withdrawn`] or [`Fate::Open`].
    pub fate: Fate,
    /// The reviewer's words.
    pub text: String,
}

/// The ids that `text` begins with, as in `F1 and F3: …`, and the words after them.
pub(crate) fn leading_ids(text: &str) -> Option<(Vec<String>, &str)> {
    let run = pattern!(
        r"(?i)^\W*((re|regarding|on|about|as for|for|findings?)\W+)*F-?[0-9]+\b([`\])]*(\s*(,|&|/|\+|and))+[\s`\[(]*F-?[0-9]+\b)*"
    );
    let found = run.find(text)?;
    Some((ids_in(found.as_str()), &text[found.end()..]))
}

pub(crate) fn ids_in(text: &str) -> Vec<String> {
    let ids = pattern!(r"(?i)\bF-?([0-9]+)\b").captures_iter(text);
    ids.map(|id| format!("F{}", &id[1])).collect()
}

/// The ids that the line settles, and how.
pub(super) fn of(line: &Line<'_>) -> Option<(Vec<String>, Fate)> {
    let labelled = label::lead(&line.plain).and_then(|(_, rest)| leading_ids(rest));
    let is_labelled = labelled.is_some();
    let Some((ids, rest)) = leading_ids(&line.plain).or(labelled) else {
        return upheld_in_prose(line);
    };
    let status = pattern!(
        r"(?ix) (^|[:|)\]—–→.]|\s-)\W* ((is|are|was|has\ been|have\ been|now|both|all|status|confirmed|verified)\W+)*
        ( (?<open> open\s*([:.,;|()—–-]|$) | (?-i:OPEN) | still | remains? | persists? | stands | un(resolved|fixed|addressed) | reopened | upheld
            | (not|isn't|only|partly|partially)\ (yet\ |fully\ |partly\ |partially\ )?(fixed|resolved|addressed|withdrawn) )
        | (?<fixed> (fixed|resolved|addressed|closed)\b )
        | (i\ )?withdraw[n]? | retracted | not\ a\ bug | false\ positive )"
    );
    let Some(found) = status.captures(rest) else { return upheld_in_prose(line) };
    let after = &rest[found.get(0)?.end()..];
    let undone =
        pattern!(r"(?i)^\W*(only|partly|partially|in part|no\b\W*$)|^\?|\bbut\b.*\bstill\b");
    if found.name("open").is_some() || undone.is_match(after) {
        return Some((ids, Fate::Open));
    }
    // "🔴 F1 fixed the crash but loses the row" is a new finding, as is a reviewer's own "F1: 🔴 …".
    let is_labelled = is_labelled || label::lead(&line.plain).is_some();
    let is_status = pattern!(r"^\s*([:.,;|()—–]|-\s|$)").is_match(after);
    if is_labelled && (!is_status || wording::has_contrast(after)) {
        return None;
    }
    Some((ids, if found.name("fixed").is_some() { Fate::Fixed } else { Fate::Withdrawn }))
}

fn upheld_in_prose(line: &Line<'_>) -> Option<(Vec<String>, Fate)> {
    let upheld = pattern!(
        r"\b(F[0-9]+)\b[^.]*?\b((is|are) still (open|there|present|broken)|(remains?|is) (open|unresolved|unfixed)|(is|was) not (fixed|resolved|addressed))"
    );
    let found = upheld.captures(&line.plain).filter(|_| label::lead(&line.plain).is_none())?;
    Some((ids_in(&found[0]), Fate::Open))
}

/// The label of a new finding that follows a settlement on its line.
pub(super) fn trailing_finding(line: &Line<'_>) -> Option<wf_state::Severity> {
    let pattern = pattern!(r"(?i:fixed|resolved|withdrawn).*?(?<it>([🔴🟡]|CRITICAL:|WARNING:).*)");
    let masked = super::outline::mask_quotations(&line.plain);
    let found = pattern.captures(&masked)?;
    let mut claims = label::claims_in(&found["it"]).into_iter();
    claims
        .find_map(|(severity, claim)| matches!(claim, label::Claim::Reports(_)).then_some(severity))
}
