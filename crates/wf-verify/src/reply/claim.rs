//! What each label in a line says: that there is a finding, how many there are, or that there is none.

use wf_state::Severity;

use super::label;
use super::outline::{Kind, Line, previous};
use super::wording;

/// What a label is attached to.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Claim {
    /// Nothing yet: findings may follow below.
    Opens,
    /// A number of findings above zero.
    Counts,
    /// A denial, a count of zero, or a blank in a template.
    Empty,
    /// A finding, in these words.
    Reports(String),
    /// The label is in the middle of a sentence, which may be about a finding made elsewhere.
    InPassing,
}

impl Claim {
    /// What a label claims when `words` follow it.
    pub fn of(words: &str) -> Self {
        if words.is_empty() || wording::is_group_name(words) {
            return Self::Opens;
        }
        match wording::count(words) {
            Some(0) => Self::Empty,
            Some(_) => Self::Counts,
            None if wording::says_nothing(words) => Self::Empty,
            None => Self::Reports(words.to_owned()),
        }
    }
}

/// Every label in the line at `at`, which is not part of a table.
pub(super) fn in_line(lines: &[Line<'_>], at: usize) -> Vec<(Severity, Claim)> {
    let line = &lines[at];
    if label::is_wrapped(lines, at) {
        // With a word before it, the first word of the line is not taken for a label.
        return in_text(&format!("and {}", line.plain));
    }
    // The end of bold type sets a label apart as well as a colon does.
    if let Some(found) = pattern!(r"^\W*\*\*([^*]+)\*\*\s+([\w`].*)").captures(line.content)
        && label::leading(&line.plain).is_none()
        && label::leading(&found[1]).is_some_and(|label| label.words.is_empty())
    {
        return in_text(&format!("{}: {}", &found[1], &found[2]));
    }
    let claims = in_text(&line.plain);
    // "CRITICAL: No issues" is no denial if the next line goes on with "are created".
    if matches!(claims.last(), Some((_, Claim::Empty))) {
        return in_text(&with_rest_of_sentence(lines, at));
    }
    claims
}

/// The line at `at`, joined with the next one if that carries on its sentence.
pub(super) fn with_rest_of_sentence(lines: &[Line<'_>], at: usize) -> String {
    let text = &lines[at].plain;
    if let Some(next) = lines.get(at + 1)
        && text.ends_with(char::is_alphanumeric)
        && next.continues_paragraph()
        && next.plain.starts_with(char::is_lowercase)
        && !pattern!(r"^\w+:").is_match(&next.plain)
    {
        return format!("{text} {}", next.plain);
    }
    text.clone()
}

/// Every label in `text`.
pub(super) fn in_text(text: &str) -> Vec<(Severity, Claim)> {
    let text = label::without_mentions(text);
    let mut claims = Vec::new();
    // Labels with no words between them, as in "🟡 [P1]", are one label of the highest severity.
    let mut wordless: Option<Severity> = None;
    let mut unlabelled_start = "";
    let mut last_words = "";
    let pieces = label::split_before_labels(&text);
    for (number, piece) in pieces.iter().copied().enumerate() {
        let Some(label) = label::leading(piece) else {
            if let Some(severity) = label::in_passing(piece) {
                claims.push((severity, Claim::InPassing));
            }
            unlabelled_start = piece;
            last_words = piece;
            continue;
        };
        let severity = label.severity.max(wordless.take().unwrap_or(Severity::Info));
        let claim = Claim::of(label.words);
        let runs_into_next = number + 1 < pieces.len()
            && claim == Claim::Empty
            && !label.words.contains(char::is_alphanumeric);
        if claim == Claim::Opens || runs_into_next {
            wordless = Some(severity);
            continue;
        }
        match claim {
            // What comes before the label is often the place, which tells two findings apart.
            Claim::Reports(words) => {
                claims.push((severity, Claim::Reports(format!("{unlabelled_start} {words}"))));
            }
            claim => claims.push((severity, claim)),
        }
        if let Some(severity) = label::in_passing(label.words) {
            claims.push((severity, Claim::InPassing));
        }
        last_words = label.words;
    }
    // A label that ends the line rates the words before it, as in "It leaks (critical)".
    if let Some(severity) = wordless {
        match Claim::of(last_words) {
            Claim::Reports(words) => claims.push((severity, Claim::Reports(words))),
            _ => claims.push((severity, Claim::Opens)),
        }
    }
    claims
}

/// The lines of a legend, which explains the labels and reports nothing. It has a line for each
/// severity in order, is announced or written with `=`, and uses only the words of a definition.
pub(super) fn legend(lines: &[Line<'_>]) -> Vec<usize> {
    let announcement = pattern!(
        r"(?i)legend|scale|rubric|guide|classif|categori|format|levels|definitions|instruct|criteria|\bkey\b"
    );
    let defines = |at: usize, severity: Severity| {
        label::leading(&lines[at].plain)
            .is_some_and(|label| label.severity == severity && wording::is_definition(label.words))
    };
    let filled: Vec<_> = (0..lines.len()).filter(|at| lines[*at].kind != Kind::Blank).collect();
    for run in filled.windows(3) {
        let is_announced = lines[run[0]].plain.contains(" = ")
            || previous(lines, run[0]).is_some_and(|line| announcement.is_match(&line.plain));
        if is_announced
            && defines(run[0], Severity::Critical)
            && defines(run[1], Severity::Warning)
            && defines(run[2], Severity::Info)
        {
            return run.to_vec();
        }
    }
    Vec::new()
}
