//! Goes through a reply's lines once, and collects its findings and rulings.

use std::ops::Range;

use wf_state::Severity;

use super::claim::{self, Claim};
use super::outline::{Kind, Line, next_filled, source};
use super::section::{self, Section};
use super::{label, scan, settle, table, verdict, wording};
use crate::alike::{Gist, Index};
use crate::{Raised, Ruling, Settlement};

pub(super) fn read(lines: &[Line<'_>]) -> (Vec<Raised>, Vec<Settlement>) {
    let mut walk = Walk { lines, ..Walk::default() };
    let legend = claim::legend(lines);
    for at in 0..lines.len() {
        if !legend.contains(&at) {
            walk.visit(at);
        }
    }
    let mut findings = walk.distinct_findings();
    walk.add_hinted_findings(&mut findings);
    (findings, walk.settlements())
}

/// A finding as it was written, which may repeat an earlier one.
struct Entry {
    severity: Severity,
    lines: Range<usize>,
    /// Its first words without the label; empty if the label stands apart from them.
    headline: String,
    /// Whether it is under a title such as "Summary".
    is_in_recap: bool,
}

struct RulingEntry {
    ids: Vec<String>,
    fate: Ruling,
    lines: Range<usize>,
}

#[derive(Default)]
struct Walk<'a> {
    lines: &'a [Line<'a>],
    entries: Vec<Entry>,
    rulings: Vec<RulingEntry>,
    /// Lines that say a fault of some severity was found without being its entry, such as counts.
    hints: Vec<(Severity, usize)>,
    section: Option<Section<'a>>,
    column_titles: Vec<&'a str>,
    is_in_recap: bool,
    /// The first line of the entry or ruling that the next line may continue.
    current: Option<usize>,
}

impl Walk<'_> {
    fn visit(&mut self, at: usize) {
        let line = &self.lines[at];
        match line.kind {
            Kind::Blank => {}
            Kind::Rule => self.current = None,
            Kind::Code => self.visit_code(at),
            Kind::TableHead => self.visit_table_head(at),
            _ if verdict::is_verdict_line(line) => {
                self.current = None;
                self.section = None;
                self.scan(at);
                self.take_labels_beside(at, &line.plain);
            }
            _ => self.visit_prose(at),
        }
        if line.is_title() {
            let recap = pattern!(r"(?i)recap|summary|conclusion|tl;?dr|in short");
            self.is_in_recap = recap.is_match(&line.plain);
        }
    }

    fn visit_code(&mut self, at: usize) {
        // A section that holds only a code block has its finding there.
        if self.current.is_none()
            && let Some(section) = &mut self.section
            && section.first_entry.is_none()
        {
            section.first_entry = Some(&self.lines[at]);
            let severity = section.severity;
            self.begin_entry(at, severity, String::new());
        }
        self.extend_current(at);
    }

    fn visit_table_head(&mut self, at: usize) {
        self.column_titles = self.lines[at].cells();
        for title in self.lines[at].cells() {
            let is_bare_label = matches!(claim::in_text(title)[..], [(_, Claim::Opens)]);
            if !is_bare_label {
                self.take_labels_beside(at, title);
            }
        }
    }

    fn visit_prose(&mut self, at: usize) {
        let line = &self.lines[at];
        if let Some(ruling) = settle::ruling(&line.plain) {
            self.take_labels_beside(at, ruling.reason);
            self.rulings.push(RulingEntry {
                ids: ruling.ids,
                fate: ruling.fate,
                lines: at..at + 1,
            });
            self.current = Some(at);
            return;
        }
        let claims = if line.kind == Kind::Row {
            self.row_claims(at)
        } else {
            claim::in_line(self.lines, at)
        };
        let is_unlabelled = claims.iter().all(|(_, claim)| *claim == Claim::InPassing);
        for (severity, claim) in claims {
            self.take_label(at, severity, claim);
        }
        if is_unlabelled {
            self.visit_unlabelled(at);
        }
    }

    fn row_claims(&self, at: usize) -> Vec<(Severity, Claim)> {
        let cells = self.lines[at].cells();
        let claims = table::claims(&self.column_titles, &cells);
        let is_inside_finding =
            self.current.is_some_and(|start| self.lines[start].kind != Kind::Row);
        match self.section {
            Some(section) if claims.is_empty() && !is_inside_finding => {
                vec![(section.severity, table::claim_of(&cells))]
            }
            _ => claims,
        }
    }

    fn take_label(&mut self, at: usize, severity: Severity, claim: Claim) {
        let line = &self.lines[at];
        if claim == Claim::InPassing {
            self.hints.push((severity, at));
            return;
        }
        if section::is_severity_field(line) && claim != Claim::Empty {
            self.take_severity_field(at, severity);
            return;
        }
        self.leave_section_if_ended(at);
        self.current = None;
        match claim {
            Claim::Reports(headline) => {
                if let Some(section) = &mut self.section {
                    section.first_entry.get_or_insert(line);
                }
                self.begin_entry(at, severity, headline);
            }
            Claim::Opens => {
                let section = Section::new(severity, line);
                // A title may have nothing under it. Any other bare label stands for a fault.
                if !line.is_title() && !self.has_entry_below(section, at) {
                    self.hints.push((severity, at));
                }
                self.section = Some(section);
            }
            Claim::Counts => {
                self.hints.push((severity, at));
                self.section = None;
                if line.is_title() || line.plain.ends_with(')') {
                    self.section = Some(Section::new(severity, line));
                }
            }
            Claim::Empty => {
                let is_item_of_section =
                    line.is_item && self.section.is_some_and(|it| it.severity == severity);
                if !is_item_of_section {
                    self.section = None;
                }
            }
            Claim::InPassing => {}
        }
    }

    fn has_entry_below(&self, section: Section<'_>, at: usize) -> bool {
        let Some(next) = next_filled(self.lines, at) else { return false };
        let line = &self.lines[next];
        line.kind != Kind::Rule
            && !section.ends_at(line)
            && !verdict::is_verdict_line(line)
            && label::leading(&line.plain).is_none()
    }

    /// Takes the labels in `text`, which is part of a verdict, a ruling or a table's head.
    fn take_labels_beside(&mut self, at: usize, text: &str) {
        for (severity, claim) in claim::in_text(text) {
            match claim {
                Claim::Empty => {}
                Claim::Reports(headline) => self.begin_entry(at, severity, headline),
                Claim::Opens | Claim::Counts | Claim::InPassing => self.hints.push((severity, at)),
            }
        }
    }

    /// `Severity: high` rates the record around it, which may have begun some lines above.
    fn take_severity_field(&mut self, at: usize, severity: Severity) {
        let lines = self.lines;
        let earliest = self.entries.last().map_or(0, |entry| entry.lines.start + 1);
        let start = section::record_start(lines, at, earliest);
        if let Some(entry) = self.entries.last_mut() {
            let is_rated = lines[entry.lines.clone()].iter().any(section::is_severity_field);
            if entry.lines.contains(&at) || (self.current == Some(entry.lines.start) && !is_rated) {
                entry.severity = entry.severity.max(severity);
                self.extend_current(at);
                return;
            }
            entry.lines.end = entry.lines.end.min(start);
        }
        self.begin_entry(start, severity, String::new());
        self.extend_current(at);
    }

    fn visit_unlabelled(&mut self, at: usize) {
        let line = &self.lines[at];
        self.leave_section_if_ended(at);
        if let Some(section) = self.section
            && section.has_entry_at(line)
        {
            self.take_section_entry(section.severity, at);
            return;
        }
        if self.current.is_some_and(|start| section::continues(&self.lines[start], line)) {
            self.extend_current(at);
        } else {
            self.current = None;
        }
        self.scan(at);
    }

    fn take_section_entry(&mut self, severity: Severity, at: usize) {
        let line = &self.lines[at];
        let introduction =
            pattern!(r"(?i)\b(following|these|issues|problems|findings|things)\b[^.]*:$");
        let list_follows = next_filled(self.lines, at).is_some_and(|it| self.lines[it].is_item);
        if !line.is_item && list_follows && introduction.is_match(&line.plain) {
            return;
        }
        if let Some(section) = &mut self.section {
            section.first_entry.get_or_insert(line);
        }
        self.current = None;
        if !wording::is_empty_entry(&claim::with_rest_of_sentence(self.lines, at)) {
            self.begin_entry(at, severity, line.plain.clone());
        }
    }

    fn leave_section_if_ended(&mut self, at: usize) {
        if self.section.is_some_and(|section| section.ends_at(&self.lines[at])) {
            self.section = None;
        }
    }

    fn begin_entry(&mut self, at: usize, severity: Severity, headline: String) {
        self.current = Some(at);
        // An entry has its whole line, so a second label of the same severity there adds nothing.
        if self.entries.last().is_some_and(|it| it.lines.start == at && it.severity == severity) {
            return;
        }
        let is_in_recap = self.is_in_recap;
        self.entries.push(Entry { severity, lines: at..at + 1, headline, is_in_recap });
    }

    fn extend_current(&mut self, at: usize) {
        if let Some(entry) = self.entries.last_mut()
            && self.current == Some(entry.lines.start)
        {
            entry.lines.end = at + 1;
        }
        if let Some(ruling) = self.rulings.last_mut()
            && self.current == Some(ruling.lines.start)
        {
            ruling.lines.end = at + 1;
        }
    }

    fn scan(&mut self, at: usize) {
        let mut text = self.lines[at].plain.clone();
        if label::is_wrapped(self.lines, at) {
            text = format!("{} {text}", self.lines[at - 1].plain);
        }
        if let Some(severity) = scan::severity(&text) {
            self.hints.push((severity, at));
        }
    }

    /// The entries, with each repeat joined to the finding that it repeats.
    fn distinct_findings(&self) -> Vec<Raised> {
        let mut findings: Vec<Raised> = Vec::new();
        let mut index = Index::default();
        for entry in &self.entries {
            let text = source(self.lines, entry.lines.clone());
            let gist = Gist::of(if entry.headline.is_empty() { &text } else { &entry.headline });
            let repeated = index.candidates(&gist).find(|(number, earlier)| {
                // A recap may use any of a finding's words, and not only its headline.
                gist.repeats(earlier)
                    || (entry.is_in_recap && gist.resembles(&Gist::of(&findings[*number].text)))
            });
            let Some((number, earlier)) = repeated else {
                index.insert(findings.len(), gist);
                findings.push(Raised::in_text(entry.severity, text));
                continue;
            };
            let finding = &mut findings[number];
            finding.severity = finding.severity.max(entry.severity);
            if gist != *earlier || entry.lines.len() > 1 {
                *finding = Raised::in_text(finding.severity, format!("{}\n\n{text}", finding.text));
            }
        }
        findings
    }

    /// Makes a finding of each hint that no finding or open ruling accounts for.
    fn add_hinted_findings(&self, findings: &mut Vec<Raised>) {
        if self.rulings.iter().any(|ruling| ruling.fate == Ruling::Open) {
            return;
        }
        let mut highest = findings.iter().map(|it| it.severity).max().unwrap_or(Severity::Info);
        for &(severity, at) in &self.hints {
            if severity > highest {
                highest = severity;
                let paragraph_end = (at + 1..self.lines.len())
                    .find(|next| self.lines[*next].follows_gap)
                    .unwrap_or(self.lines.len());
                findings.push(Raised::in_text(severity, source(self.lines, at..paragraph_end)));
            }
        }
    }

    fn settlements(&self) -> Vec<Settlement> {
        let mut settlements = Vec::new();
        for ruling in &self.rulings {
            let text = source(self.lines, ruling.lines.clone());
            for id in &ruling.ids {
                settlements.push(Settlement {
                    id: id.clone(),
                    ruling: ruling.fate,
                    text: text.clone(),
                });
            }
        }
        settlements
    }
}
