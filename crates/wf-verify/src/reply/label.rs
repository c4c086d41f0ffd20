//! Severity labels within one line: `🔴`, `CRITICAL:`, `[warning]`, `… (critical)`.

use wf_state::Severity;

use super::outline::{Kind, Line, mask_quotations, previous};
use super::wording;

pub(super) const MARKERS: [char; 4] = ['🔴', '🟠', '🟡', '🔵'];

/// What a label is attached to.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Claim {
    /// Nothing yet: findings may follow below.
    Opens,
    /// A number of findings.
    Counts(usize),
    /// A denial, a definition, or a blank in a template.
    Empty,
    /// A finding, in these words.
    Reports(String),
}

/// Every label in the line.
pub(super) fn claims(line: &Line<'_>) -> Vec<(Severity, Claim)> {
    // The end of bold type sets a label apart as well as a colon does.
    let bold = pattern!(r"^\W*\*\*([^*]+)\*\*\s+([\w`].*)").captures(line.content);
    if let Some((_, [label, rest])) = bold.map(|bold| bold.extract())
        && lead(&line.plain).is_none()
        && matches!(lead(label), Some((_, "")))
    {
        return claims_in(&format!("{label}: {rest}"));
    }
    claims_in(&line.plain)
}

pub(super) fn claims_in(text: &str) -> Vec<(Severity, Claim)> {
    let pieces = pieces(text);
    let labelled: Vec<_> = pieces.iter().filter_map(|piece| lead(piece)).collect();
    let prefix = pieces.first().copied().filter(|first| lead(first).is_none());
    let mut claims: Vec<_> = labelled.iter().map(|(level, rest)| (*level, claim(rest))).collect();
    let is_key = labelled.len() > 1 && labelled.iter().all(|(_, rest)| is_definition(rest));
    if is_key || (prefix.is_some() && wording::is_only_denial(text)) {
        claims.iter_mut().for_each(|(_, claim)| *claim = Claim::Empty);
    } else if let (Some(prefix), [(_, last @ Claim::Opens)]) = (prefix, &mut claims[..]) {
        *last = claim(prefix);
    }
    claims
}

/// The lines of a legend: one for each severity, in order, that speaks only of classes of faults.
pub(super) fn legend(lines: &[Line<'_>]) -> Vec<usize> {
    let filled: Vec<_> = (0..lines.len()).filter(|at| lines[*at].kind != Kind::Blank).collect();
    let is_legend = |run: &&[usize]| {
        let labels = run.iter().map_while(|at| lead(&lines[*at].plain));
        let [(Severity::Critical, critical), (Severity::Warning, warning), (Severity::Info, _)] =
            labels.collect::<Vec<_>>()[..]
        else {
            return false;
        };
        let announces = pattern!(
            r"(?i)legend|scale|rubric|classif|categori|format|levels|definitions|instruct|criteria|\bkey\b"
        );
        let is_announced = previous(lines, run[0]).is_some_and(|it| announces.is_match(&it.plain));
        let floor = if is_announced { 0.5 } else { 0.8 };
        wording::generality(critical) >= floor && wording::generality(warning) >= floor
    };
    filled.windows(3).find(is_legend).unwrap_or_default().to_vec()
}

fn is_definition(rest: &str) -> bool {
    rest.is_empty() || wording::generality(rest) >= 0.75
}

fn claim(rest: &str) -> Claim {
    if rest.is_empty() {
        Claim::Opens
    } else if let Some(count) = wording::count(rest) {
        Claim::Counts(count)
    } else if !rest.contains(char::is_alphanumeric)
        || wording::is_denial(rest)
        || wording::is_placeholder(rest)
    {
        Claim::Empty
    } else if wording::is_group_name(rest) {
        Claim::Opens
    } else {
        Claim::Reports(rest.to_owned())
    }
}

/// Cuts the line before each label that punctuation sets apart from the words before it.
fn pieces(text: &str) -> Vec<&str> {
    let inner = pattern!(
        r"(?x) [.;,:|·/!。(\[—–→-]\s*(?<a>[🔴🟠🟡🔵])
        | \s(?<b>[🔴🟠🟡🔵]\s*(CRITICAL|WARNING|INFO)\s*:|[🔴🟠🟡🔵]\s*([0-9]+|=|$))
        | ([.;,:|·!。—–→]\s*|\s-\s)(?<c>(CRITICAL|WARNING|INFO|Critical|Warnings?|Info)\s*(:|[—–-]\s))
        | ([.:—–→]\s*|\s-\s)(?<d>(CRITICAL|WARNING|INFO|Critical|Warning|Info)\.?$)
        | \s(?<e>(?i)[(\[](severity:\s*)?(critical|warning|info)[)\]]\s*([:.—–-]|$))
        | [.;,|—–]\s*(?<f>(?i)severity\s*:)"
    );
    let masked = mask_mentions(text);
    let (mut pieces, mut start) = (Vec::new(), 0);
    for found in inner.captures_iter(&masked) {
        let Some(label) = ["a", "b", "c", "d", "e", "f"].iter().find_map(|name| found.name(name))
        else {
            continue;
        };
        let (before, after) = (&text[start..label.start()], &text[label.start()..]);
        let repeats =
            matches!((lead(before), lead(after)), (Some((a, "")), Some((b, _))) if a == b);
        if !repeats && before.contains(|c: char| c.is_alphanumeric() || MARKERS.contains(&c)) {
            pieces.push(before.trim_end_matches([' ', ',', ';', '|', '·', '/', '(', '[']));
            start = label.start();
        }
    }
    pieces.push(&text[start..]);
    pieces
}

/// The label that `text` begins with, and the words after it.
pub(super) fn lead(text: &str) -> Option<(Severity, &str)> {
    let numbering = pattern!(
        r"(?i)^\W*?((finding|issue|problem|bug|item|new)( ?#?[0-9]+[\s.:)—–-]+|\s*[:—–-]\s*)|(#|[a-z])?[0-9]+[.:)\]]\s+|(#|[a-z])[0-9]+\s[\s—–-]*)"
    );
    let skipped = numbering.find(text).filter(|found| !found.as_str().contains(MARKERS));
    let text = &text[skipped.map_or(0, |found| found.end())..];
    // The place may come first, as it does in a compiler's messages.
    let place = pattern!(r"^(`[^`]+`|[\w/.-]+\.\w+(:[0-9-]+)*):?\s+");
    let labelled = pattern!(
        r"^([🔴🟠🟡🔵]|CRITICAL|WARNING|(?i)[(\[](critical|warning)[)\]]|(critical|warning):)"
    );
    if let Some(after) = place.find(text).map(|place| &text[place.end()..])
        && labelled.is_match(after)
    {
        return lead(after)
            .map(|(severity, rest)| (severity, if rest.is_empty() { text } else { rest }));
    }
    let quoted_label = pattern!(r"(?i)^`\W*(critical|warning|info)\W?`").is_match(text);
    let words = text.trim_start_matches(|c: char| {
        !c.is_alphanumeric() && (quoted_label || !matches!(c, '`' | '"' | '“' | '<'))
    });
    let marker = text[..text.len() - words.len()].chars().find_map(marker_severity);
    match (marker, named(words, marker.is_some())) {
        (_, Some((severity, rest))) => Some((severity.max(marker.unwrap_or(severity)), rest)),
        (Some(severity), None) => Some((severity, words.trim())),
        (None, None) => None,
    }
}

fn marker_severity(marker: char) -> Option<Severity> {
    match marker {
        '🔴' => Some(Severity::Critical),
        '🟠' | '🟡' => Some(Severity::Warning),
        '🔵' => Some(Severity::Info),
        _ => None,
    }
}

fn named(text: &str, has_marker: bool) -> Option<(Severity, &str)> {
    let label = pattern!(
        r"(?ix) ^(?<field>severity\W+)? (new\ |remaining\ )?
        (?<word> (?<critical> criticals? | blockers? | blocking | high | kritisch\w* | cr[ií]ti(c[oa]s?|ques?) | критич\w+
            | (심각|치명적)\w* | (重大|致命的?|严重|嚴重)[な的]?(問題|问题)? )
          | (?<warning> warnings? | warn | major | medium | moderate | warnung(en)? | advertencias? | avisos?
            | avertissements? | предупреждени\w | 경고 | 警告 )
          | informational | info | minor | low | nits? | nitpicks? | hinweise? | 정보 | 참고 | 情報 | 信息 )\b
        ([\ -](issues?|findings?|problems?|bugs?|concerns?|defects?|items?|notes?|errors?|severity|priority|level|found|identified|문제|이슈|사항|probleme|fehler)\b)*
        (\ ?\#?[0-9]+\s*(?<numbered>[:.)—–-]|$))?
        [\s🔴🟠🟡🔵]* (\((?<aside>[^)]*)\))?
        (?<stop> \s*([:\])】`|=—–→]|-+\s|\.(\s|$)|$) )?"
    );
    let found = label.captures(text)?;
    let word = &found["word"];
    let is_usual = pattern!(r"(?i)^(critical|warning|info)").is_match(word);
    let is_shouted = is_usual && !word.contains(char::is_lowercase);
    let rest = text[found[0].len()..].trim_start_matches([' ', ':', '—', '–', ']', ')']).trim_end();
    let has_place = is_usual && pattern!(r"^(in|at) (`?[\w/.-]+\.\w+|[^:.]{1,60}:)").is_match(rest);
    let is_set_apart = ["stop", "numbered", "field"].iter().any(|name| found.name(name).is_some());
    // In "CRITICAL log lines now go to stderr" the label is the subject of a sentence.
    let is_subject = !has_marker && rest.starts_with(char::is_lowercase);
    if !(is_set_apart || has_place || (is_shouted && !is_subject)) {
        return None;
    }
    let severity = match (found.name("critical"), found.name("warning")) {
        (Some(_), _) => Severity::Critical,
        (_, Some(_)) => Severity::Warning,
        _ => Severity::Info,
    };
    let aside = found.name("aside").map(|aside| aside.as_str().trim_matches(MARKERS));
    Some((severity, if rest.is_empty() { aside.unwrap_or("") } else { rest }))
}

/// `text` with quotations, and lists of the labels themselves, blanked out byte for byte.
pub(super) fn mask_mentions(text: &str) -> String {
    let listed = pattern!(
        r"(?x) (?i:[🔴🟡🔵]\s*(critical|warning|info)?((\s*(,|/|or|and))+\s*[🔴🟡🔵]\s*(critical|warning|info)?)+)
        | \b(CRITICAL|WARNING|INFO)((\s*(,|/|or|and))+\s*(CRITICAL|WARNING|INFO)\b)+
        | [🔴🟡🔵]?\s*(CRITICAL|WARNING|INFO)\s*(→|[-=]>|means)\s*(FAIL|PASS)\b"
    );
    let blank = |found: &regex::Captures<'_>| "x".repeat(found[0].len());
    listed.replace_all(&mask_quotations(text), blank).into_owned()
}
