//! Gathers a reply's lines into findings and rulings.

use std::collections::BTreeSet;

use wf_state::Severity;

use super::label::{self, Claim};
use super::markdown::{Kind, Line, source};
use super::{denial, settle, verdict};
use crate::alike::{Gist, Index};
use crate::{Raised, Ruling, Settlement};

pub(super) fn read(text: &str, lines: &[Line<'_>]) -> (Vec<Raised>, Vec<Settlement>) {
    let mut walk = Walk { text, lines, ..Walk::default() };
    let legend = (0..lines.len()).find(|at| is_legend(lines, *at)).map_or(0..0, |at| at..at + 3);
    (0..lines.len()).filter(|at| !legend.contains(at)).for_each(|at| walk.visit(at));
    let settlement = |(at, ruling, id): &(usize, Ruling, String)| Settlement {
        id: id.clone(),
        ruling: *ruling,
        text: walk.passage(*at),
    };
    (walk.findings(), walk.rulings.iter().map(settlement).collect())
}

#[derive(Default)]
struct Walk<'a> {
    text: &'a str,
    lines: &'a [Line<'a>],
    /// The first line of each finding as it was written, which may repeat an earlier one.
    entries: Vec<(usize, Severity)>,
    /// Lines that say that a fault was found without being its entry, such as counts.
    hints: Vec<(usize, Severity)>,
    rulings: Vec<(usize, Ruling, String)>,
    /// The lines that cannot be part of what stands above them.
    breaks: BTreeSet<usize>,
    section: Option<Section<'a>>,
    column_titles: Vec<&'a str>,
    /// The last line that was `Severity: …`.
    last_rating: Option<usize>,
}

impl Walk<'_> {
    fn visit(&mut self, at: usize) {
        let line = &self.lines[at];
        if verdict::is_verdict_line(line) || self.section.is_some_and(|it| it.ends_at(line)) {
            self.section = None;
            self.breaks.insert(at);
        }
        if line.kind != Kind::Row {
            self.column_titles.clear();
        }
        let ruled = settle::ruling(&line.plain).filter(|_| line.kind != Kind::Code);
        let claims = match (&ruled, line.kind) {
            // A ruling's reason may well speak of the old finding's severity.
            (Some((_, _, reason)), _) => {
                let is_new =
                    |it: &(_, Claim)| it.1 != Claim::Hints || denial::has_exception(reason);
                label::claims(reason).into_iter().filter(is_new).collect()
            }
            (_, Kind::Code) => Vec::new(),
            (_, Kind::TableHead | Kind::Row) => self.row_claims(at),
            _ => label::claims(&line.plain),
        };
        let is_unlabelled = claims.iter().all(|(_, claim)| *claim == Claim::Hints);
        let mut reported = None;
        if let Some(section) = &mut self.section
            && section.has_entry_at(line, self.lines.get(at + 1))
        {
            let has_own_label = !is_unlabelled && label::is_leading(&line.plain);
            if !has_own_label && ruled.is_none() && !is_empty_entry(line) {
                reported = Some(section.severity);
            }
            section.first_entry.get_or_insert(line);
            self.breaks.insert(at);
        }
        if let Some((ruling, ids, _)) = ruled {
            self.rulings.extend(ids.into_iter().map(|id| (at, ruling, id)));
            self.breaks.insert(at);
        }
        for (severity, claim) in claims {
            if claim != Claim::Hints && pattern!(r"(?i)^\W*severity\s*:").is_match(&line.plain) {
                return self.rate_record(at, severity.max(reported.unwrap_or(severity)));
            }
            // A title may have nothing under it. Any other bare label stands for a fault.
            if matches!(claim, Claim::Hints | Claim::Counts)
                || (claim == Claim::Opens && !line.is_title)
            {
                self.hints.push((at, severity));
            }
            match claim {
                Claim::Hints => continue,
                Claim::Reports => reported = reported.max(Some(severity)),
                Claim::Opens => self.section = Some(Section::new(severity, line)),
                Claim::Counts if line.is_title => self.section = Some(Section::new(severity, line)),
                Claim::Counts | Claim::Nothing if line.is_item => {}
                Claim::Counts | Claim::Nothing => self.section = None,
            }
            self.breaks.insert(at);
        }
        self.entries.extend(reported.map(|severity| (at, severity)));
    }

    /// A cell that is only a label rates the rest of its row, and a column's title each of its cells.
    fn row_claims(&mut self, at: usize) -> Vec<(Severity, Claim)> {
        let cells = self.lines[at].cells();
        let is_head = self.lines[at].kind == Kind::TableHead;
        let mut claims = Vec::new();
        for (column, cell) in cells.iter().enumerate() {
            let title = self.column_titles.get(column).unwrap_or(&"");
            if let [(severity, Claim::Opens)] = label::claims(title)[..] {
                claims.push((severity, claim_of_cells(&[cell])));
            }
            let others = || [&cells[..column], &cells[column + 1..]].concat();
            for (severity, claim) in label::claims(cell) {
                match claim {
                    Claim::Opens if is_head || !label::rates_row(title, cell) => {}
                    Claim::Opens => claims.push((severity, claim_of_cells(&others()))),
                    claim => claims.push((severity, claim)),
                }
            }
        }
        if is_head {
            self.column_titles = cells;
        }
        claims
    }

    /// `Severity: high` rates the record around it, which may have begun some lines above.
    fn rate_record(&mut self, at: usize, severity: Severity) {
        let previous = self.last_rating.replace(at);
        let leads_records = previous.is_some() && previous == self.entries.last().map(|it| it.0);
        let mut start = at;
        while start > previous.map_or(0, |it| it + 1) && !self.breaks.contains(&start) {
            let (line, above) = (&self.lines[start], &self.lines[start - 1]);
            let is_below = above.is_title || above.depth < line.depth || !line.follows_gap;
            if leads_records || !is_below || !line.plain.contains(':') || line.is_title {
                break;
            }
            start -= 1;
        }
        match self.entries.last_mut() {
            Some(entry) if entry.0 == start => entry.1 = entry.1.max(severity),
            _ => self.entries.push((start, severity)),
        }
        self.breaks.insert(start);
    }

    /// The line at `start`, with those that belong to it.
    fn passage(&self, start: usize) -> String {
        let ends = |at: &usize| {
            self.breaks.contains(at) || !continues(&self.lines[start], &self.lines[*at])
        };
        let end = (start + 1..self.lines.len()).find(ends).unwrap_or(self.lines.len());
        source(self.text, &self.lines[start..end])
    }

    /// The entries, with each repeat joined to the finding that it repeats. A hint is a finding if
    /// nothing as severe accounts for it.
    fn findings(&self) -> Vec<Raised> {
        let mut findings: Vec<(Severity, String)> = Vec::new();
        let mut index = Index::default();
        let recap = pattern!(r"(?i)recap|summary|conclusion|in short");
        let is_recap = |line: &Line<'_>| line.is_title && recap.is_match(&line.plain);
        let recap = self
            .lines
            .iter()
            .skip(self.entries.first().map_or(0, |it| it.0))
            .find(|it| is_recap(it));
        for &(at, severity) in &self.entries {
            let (line, text) = (&self.lines[at], self.passage(at));
            let is_titled = !label::is_bare(&line.plain) && !line.plain.ends_with(':');
            let headline = &self.text[line.span.clone()];
            let gist = Gist::of(if is_titled { headline } else { &text });
            let is_in_recap = recap.is_some_and(|title| title.span.start < line.span.start);
            let repeated = index.candidates(&gist).find(|(number, earlier)| {
                gist.repeats(earlier)
                    || (is_in_recap && gist.resembles(&Gist::of(&findings[*number].1)))
            });
            let Some((number, earlier)) = repeated else {
                index.insert(findings.len(), gist);
                findings.push((severity, text));
                continue;
            };
            findings[number].0 = findings[number].0.max(severity);
            if gist != *earlier || text != headline.trim() {
                findings[number].1 += &format!("\n\n{text}");
            }
        }
        let mut highest = findings.iter().map(|it| it.0).max().unwrap_or(Severity::Info);
        let keeps_open = self.rulings.iter().any(|it| it.1 == Ruling::Open);
        for &(at, severity) in self.hints.iter().filter(|_| !keeps_open) {
            if severity > highest {
                highest = severity;
                findings.push((severity, self.passage(at)));
            }
        }
        findings.into_iter().map(|(severity, text)| Raised::in_text(severity, text)).collect()
    }
}

/// A part of the reply whose entries all have one severity, such as the list under `## Warnings`.
#[derive(Clone, Copy)]
struct Section<'a> {
    severity: Severity,
    title: &'a Line<'a>,
    /// Its first entry, whether that is a finding or "none".
    first_entry: Option<&'a Line<'a>>,
}

impl<'a> Section<'a> {
    fn new(severity: Severity, title: &'a Line<'a>) -> Self {
        Self { severity, title, first_entry: None }
    }

    /// Whatever comes first is an entry, unless it plainly turns to something else.
    fn ends_at(&self, line: &Line<'_>) -> bool {
        let other_topic = pattern!(
            r"(?i)^\W*(summary|conclusion|overall|notes|suggestions|recommendations?|strengths|what .*(good|well))\W*$"
        );
        match (self.first_entry, self.title.kind, line.kind) {
            (_, Kind::Heading(own), Kind::Heading(level)) if level > own => false,
            _ if line.is_title && other_topic.is_match(&line.plain) => true,
            (None, ..) => false,
            (_, Kind::Heading(_), Kind::Heading(_)) => true,
            _ if self.title.is_item => !continues(self.title, line),
            (Some(first), ..) => {
                line.is_title && !first.is_title && !is_detail(line) && line.depth == 0
            }
        }
    }

    /// Entries look like the first: they are items, rows, subheadings, or paragraphs that open alike.
    fn has_entry_at(&self, line: &Line<'_>, next: Option<&Line<'_>>) -> bool {
        let introduction = pattern!(r"(?i)\b(following|these|issues|problems|findings)\b[^.]*:$");
        let introduces = introduction.is_match(&line.plain) && next.is_some_and(|it| it.is_item);
        let Some(first) = self.first_entry else {
            return line.kind != Kind::TableHead && !introduces;
        };
        let opens_alike = |mark| first.raw.starts_with(mark) && line.raw.starts_with(mark);
        match (first.kind, line.kind) {
            (_, Kind::Code | Kind::TableHead) => false,
            _ if is_empty_entry(first) => line.is_item || denial::has_exception(&line.plain),
            (Kind::Heading(_), _) | (Kind::Row, Kind::Row) => !continues(first, line),
            _ if is_detail(line) || line.depth > first.depth => false,
            _ => (first.is_item && line.is_item) || opens_alike("**") || opens_alike("`"),
        }
    }
}

fn is_empty_entry(line: &Line<'_>) -> bool {
    match line.kind {
        Kind::Row => claim_of_cells(&line.cells()) == Claim::Nothing,
        _ => denial::is_empty_entry(&line.plain),
    }
}

/// What `cells` say about the severity that applies to them.
fn claim_of_cells(cells: &[&str]) -> Claim {
    let claims: Vec<_> = cells.iter().map(|cell| Claim::of(cell)).collect();
    let found =
        [Claim::Reports, Claim::Nothing, Claim::Counts].into_iter().find(|it| claims.contains(it));
    found.unwrap_or(Claim::Nothing)
}

/// Whether `line` is part of the passage that begins with `first`.
fn continues(first: &Line<'_>, line: &Line<'_>) -> bool {
    let about_the_whole =
        pattern!(r"(?i)^\W*(overall|otherwise|(in )?summary|total|the rest|everything else)\b");
    match (first.kind, line.kind) {
        (Kind::Row, Kind::Row) => false,
        (Kind::Heading(own), Kind::Heading(level)) => level > own,
        (_, Kind::Heading(_)) => false,
        (Kind::Heading(_), _) | (_, Kind::Code) => true,
        _ if is_detail(line) || line.depth > first.depth => true,
        _ if first.is_item => line.depth == first.depth && !line.is_item,
        _ => !line.is_title && !about_the_whole.is_match(&line.plain),
    }
}

/// Whether the line is a named part of a finding, such as `Fix: …`.
fn is_detail(line: &Line<'_>) -> bool {
    let name = pattern!(
        r"(?ix) ^\W*(\w+\ )?(severity|location|file|line|where|scenario|step|repro\w*|fix|suggestion|impact|why
        |recommendation|evidence|expected|actual|detail|description|problem|cause|example)s?(\ [a-z]+){0,2}\s*:"
    );
    name.is_match(&line.plain)
}

/// Whether a legend begins at `at`. It has a line for each severity in order, is announced or
/// written with `=`, and uses only the words of a definition.
fn is_legend(lines: &[Line<'_>], at: usize) -> bool {
    let announcement =
        pattern!(r"(?i)legend|scale|rubric|guide|classif|categori|format|levels|definitions");
    let Some(run) = lines.get(at..at + 3) else { return false };
    let defines = |(line, severity): (&Line<'_>, Severity)| {
        denial::is_definition(&line.plain)
            && label::claims(&line.plain).first().is_some_and(|it| it.0 == severity)
    };
    (run[0].plain.contains(" = ")
        || lines[..at].last().is_some_and(|it| announcement.is_match(&it.plain)))
        && run.iter().zip([Severity::Critical, Severity::Warning, Severity::Info]).all(defines)
}
