//! Which lines belong together: to a labelled section, or to one finding.

use wf_state::Severity;

use super::outline::{Kind, Line};
use super::wording;

/// A part of the reply whose entries all have one severity, such as the list under `## Warnings`.
#[derive(Clone, Copy)]
pub(super) struct Section<'a> {
    pub severity: Severity,
    pub title: &'a Line<'a>,
    /// Its first entry, whether that is a finding or "none".
    pub first_entry: Option<&'a Line<'a>>,
}

impl<'a> Section<'a> {
    pub fn new(severity: Severity, title: &'a Line<'a>) -> Self {
        Self { severity, title, first_entry: None }
    }

    /// Whether `line` is the first one after the section.
    pub fn ends_at(&self, line: &Line<'_>) -> bool {
        if let Kind::Heading(level) = line.kind {
            return match self.title.kind {
                Kind::Heading(own_level) => level <= own_level,
                _ => true,
            };
        }
        if self.title.is_item {
            return line.indent <= self.title.indent && (line.is_item || line.follows_gap);
        }
        if !line.is_title() {
            return false;
        }
        let other_topic = pattern!(
            r"(?ix) ^\W*( summary | conclusion | overall | recap | notes | suggestions | recommendations
            | strengths | positives | what\ .*(good|well|checked|tried) | verified | checked )\W*$"
        );
        let entries_are_untitled = self.first_entry.is_some_and(|first| !first.is_title());
        other_topic.is_match(&line.plain) || (entries_are_untitled && !is_detail(line))
    }

    /// Whether `line` begins an entry. All entries look like the first: they are list items,
    /// subheadings, or paragraphs that open alike.
    pub fn has_entry_at(&self, line: &Line<'_>) -> bool {
        let Some(first) = self.first_entry else { return true };
        if is_detail(line) {
            return false;
        }
        match (first.kind, line.kind) {
            (Kind::Heading(first_level), Kind::Heading(level)) => return level <= first_level,
            (Kind::Heading(_), _) => return false,
            (_, Kind::Heading(_)) => return true,
            _ => {}
        }
        if line.indent > first.indent {
            return false;
        }
        if wording::is_empty_entry(&first.plain) {
            // After "None.", more prose is a remark unless it takes the denial back.
            let takes_back = pattern!(r"(?i)^(but|however|actually|wait|except|correction)\b");
            return line.is_item || takes_back.is_match(&line.plain);
        }
        if first.is_item || line.is_item {
            return first.is_item && line.is_item;
        }
        ["**", "`"]
            .iter()
            .any(|mark| first.content.starts_with(mark) && line.content.starts_with(mark))
    }
}

/// Whether `line` is part of the finding or ruling that begins with `first`.
pub(super) fn continues(first: &Line<'_>, line: &Line<'_>) -> bool {
    match (first.kind, line.kind) {
        (Kind::Row, _) => return false,
        (Kind::Heading(first_level), Kind::Heading(level)) => return level > first_level,
        (Kind::Heading(_), _) => return true,
        (_, Kind::Heading(_)) => return false,
        _ => {}
    }
    if is_detail(line) || line.indent > first.indent {
        return true;
    }
    if first.is_item {
        return !line.is_item && !line.follows_gap;
    }
    // Prose after a finding is kept with it, unless it plainly turns to the work as a whole.
    let about_the_whole = pattern!(
        r"(?i)^\W*(overall|otherwise|in summary|summary|total|the rest|everything else|apart from|other than)\b"
    );
    !line.is_title() && !about_the_whole.is_match(&line.plain)
}

/// Whether the line is a named part of a finding, such as `Fix: …`.
fn is_detail(line: &Line<'_>) -> bool {
    let name = pattern!(
        r"(?ix) ^\W*((suggested|proposed|possible|recommended|failure|failing)\ )?
        (location|file|line|where|place|scenario|steps|repro\w*|fix|suggestion|recommendation|impact
        |why|evidence|expected|actual|result|details?|description|problem|issue|cause|example|proof
        |consequence|remedy|mitigation|input|output|how)s?(\ [a-z]+){0,2}\s*:"
    );
    name.is_match(&line.plain)
}

/// Whether the line is `Severity: …`, which rates the record around it.
pub(super) fn is_severity_field(line: &Line<'_>) -> bool {
    pattern!(r"(?i)^\W*severity\s*:").is_match(&line.plain)
}

/// The first line of the record whose severity field is at `field`. It is not above `earliest`.
pub(super) fn record_start(lines: &[Line<'_>], field: usize, earliest: usize) -> usize {
    let mut start = field;
    while start > earliest
        && !lines[start].follows_gap
        && lines[start].indent >= lines[start - 1].indent
    {
        start -= 1;
        if is_severity_field(&lines[start]) {
            // The lines between two fields belong to the earlier record.
            start = field;
            break;
        }
        if lines[start].is_item && lines[start].indent < lines[field].indent {
            break;
        }
    }
    // A title directly above names the record, unless it names the whole list.
    if let Some(above) = (earliest..start).rfind(|at| lines[*at].kind != Kind::Blank)
        && lines[above].is_title()
        && !wording::is_group_name(&lines[above].plain)
    {
        return above;
    }
    start
}
