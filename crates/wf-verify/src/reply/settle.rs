//! What a reviewer says about the findings of earlier rounds.

use wf_state::Severity;

use super::{denial, label};
use crate::Ruling;

/// The ids that `text` begins with, as in `F1 and F3: …`, and the words after them.
pub(crate) fn leading_ids(text: &str) -> Option<(Vec<String>, &str)> {
    let ids = pattern!(
        r"(?ix) ^\W*((re|regarding|on|about|as\ for|for|findings?|critical|warning|info)\W+)*
        F-?[0-9]+\b ([`\])]*(\s*(,|&|/|\+|and))+[\s`\[(]*F-?[0-9]+\b)*"
    );
    let found = ids.find(text)?;
    Some((ids_in(found.as_str()), &text[found.end()..]))
}

pub(crate) fn ids_in(text: &str) -> Vec<String> {
    let ids = pattern!(r"(?i)\bF-?([0-9]+)\b").captures_iter(text);
    ids.map(|id| format!("F{}", &id[1])).collect()
}

/// The ruling that a line makes, with the ids that it is on and the words that may raise a new
/// finding.
pub(super) fn ruling(line: &str) -> Option<(Ruling, Vec<String>, &str)> {
    let status = pattern!(
        r"(?ix) (^|[:|)\]—–→.]|\s-)\W* ((is|are|was|ha(s|ve)\ been|now|both|all|status|confirmed|verified)\W+)*
        (?<status> (?<open> open\s*([:.,;|()—–-]|$) | (?-i:OPEN) | still | remains? | persists? | stands
            | un(resolved|fixed|addressed|acceptable) | reopened | upheld
            | (not|isn't|only|partly|partially)\ (\w+\ )?(fixed|resolved|addressed|withdrawn|acceptable) )
        | (?<fixed> fixed|resolved|addressed|closed )\b | (?<acceptable> acceptable )\b
        | (i\ )?withdrawn? | retracted | not\ a\ bug | false\ positive )"
    );
    let upheld_in_prose = pattern!(
        r"(?x) \bF[0-9]+\b[^.]*?\b( (is|are)\ still\ (open|there|present|broken)
        | (remains?|is)\ (open|unresolved|unfixed) | (is|was)\ not\ (fixed|resolved|addressed) )"
    );
    let leading =
        leading_ids(line).and_then(|(ids, rest)| Some((ids, rest, status.captures(rest)?)));
    let Some((ids, rest, found)) = leading else {
        return Some((Ruling::Open, ids_in(upheld_in_prose.find(line)?.as_str()), line));
    };
    let word = found.name("status")?;
    let reason = &rest[word.end()..];
    let taken_back =
        pattern!(r"(?i)^\W*(only|partly|partially|in part|no\W*$)|^\?|\bbut\b.*\bstill\b");
    if found.name("open").is_some() || taken_back.is_match(reason) {
        return Some((Ruling::Open, ids, ""));
    }
    // "F1 (🔴 CRITICAL): fixed." repeats the old label. Anywhere else, a label raises a finding.
    let before = &line[..line.len() - rest.len() + word.start()];
    let repeats_label = pattern!(r"(?i)^[^\w🔴🟠🟡]*F-?[0-9]+\W*(critical|warning)?\W*(is )?$")
        .is_match(before)
        && pattern!(r"^\s*([:.,;|()—–]|-\s|$)").is_match(reason)
        && !denial::has_exception(reason);
    if !repeats_label && label::claims(before).iter().any(|(it, _)| *it > Severity::Info) {
        return None;
    }
    let ruling = match (found.name("fixed"), found.name("acceptable")) {
        (Some(_), _) => Ruling::Fixed,
        (_, Some(_)) => Ruling::Acceptable,
        _ => Ruling::Withdrawn,
    };
    Some((ruling, ids, reason))
}
