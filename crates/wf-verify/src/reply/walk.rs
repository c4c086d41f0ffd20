//! Walks a reply's outline and decides where each finding begins and ends.

use std::ops::Range;

use wf_state::{Fate, Severity};

use super::label::{self, Claim};
use super::outline::{Kind, Line, source};
use super::{Raised, Settlement, scan, settle, table, verdict, wording};
use crate::alike;

/// A part of the reply whose entries all have one severity, such as the list under `## Warnings`.
#[derive(Clone, Copy)]
struct Section {
    severity: Severity,
    title: usize,
    /// The line of its first entry, whether that is a finding or "none".
    first: Option<usize>,
}

struct Entry {
    severity: Severity,
    lines: Range<usize>,
    /// Its first words, without the label.
    headline: String,
}

#[derive(Default)]
struct Walk<'a> {
    lines: &'a [Line<'a>],
    entries: Vec<Entry>,
    settled: Vec<(Vec<String>, Fate, Range<usize>)>,
    /// Severities that a count or a sentence says were found, and on which line.
    told: Vec<(Severity, usize)>,
    section: Option<Section>,
    table_head: Vec<&'a str>,
    /// The first line of the entry or settlement that the next line may continue.
    open: Option<usize>,
}

pub(super) fn read(lines: &[Line<'_>]) -> (Vec<Raised>, Vec<Settlement>) {
    let mut walk = Walk { lines, ..Walk::default() };
    let legend = label::legend(lines);
    (0..lines.len()).filter(|at| !legend.contains(at)).for_each(|at| walk.visit(at));
    let settlements = walk.settled.iter().flat_map(|(ids, fate, span)| {
        let text = source(lines, span.clone());
        ids.iter().map(move |id| Settlement { id: id.clone(), fate: *fate, text: text.clone() })
    });
    (walk.findings(), settlements.collect())
}

impl Walk<'_> {
    fn visit(&mut self, at: usize) {
        let lines = self.lines;
        let line = &lines[at];
        match line.kind {
            Kind::Blank => {}
            Kind::Code if self.open.is_some() => self.extend(at),
            Kind::Code => self.code_in_section(at),
            Kind::Rule => self.open = None,
            Kind::TableHead => self.table_head = line.cells(),
            _ if verdict::is_verdict_line(line) => {
                (self.open, self.section) = (None, None);
                self.scan(at);
                // "VERDICT: PASS, though 🔴 …" still reports something.
                let claims = label::claims(line).into_iter();
                let reported = claims.filter(|(_, claim)| matches!(claim, Claim::Reports(_)));
                self.told.extend(reported.map(|(severity, _)| (severity, at)));
            }
            _ => self.prose(at),
        }
    }

    fn prose(&mut self, at: usize) {
        let line = &self.lines[at];
        if let Some((ids, fate)) = settle::of(line) {
            self.told.extend(settle::trailing_finding(line).map(|severity| (severity, at)));
            self.settled.push((ids, fate, at..at + 1));
            self.open = Some(at);
            return;
        }
        let claims = match line.kind {
            Kind::Row => {
                let section = self.section.filter(|_| self.open.is_none_or(|at| self.is_row(at)));
                table::claims(&self.table_head, &line.cells(), section.map(|it| it.severity))
            }
            _ => label::claims(line),
        };
        if claims.is_empty() {
            self.unlabelled(at);
        } else if wording::is_mended(&line.plain) {
            self.open = None;
        } else {
            claims.into_iter().for_each(|(severity, claim)| self.labelled(at, severity, claim));
        }
    }

    fn is_row(&self, at: usize) -> bool {
        self.lines[at].kind == Kind::Row
    }

    fn labelled(&mut self, at: usize, severity: Severity, claim: Claim) {
        let line = &self.lines[at];
        if pattern!(r"(?i)^\W*severity\s*:").is_match(&line.plain) && claim != Claim::Empty {
            return self.severity_field(at, severity);
        }
        self.section = self.section.filter(|section| !self.ends(*section, at));
        self.open = None;
        // "🔴 CRITICAL: security issues" is a terse finding, unless a list shows it to be a title.
        let next = self.lines[at + 1..].iter().find(|next| next.kind != Kind::Blank);
        let heads =
            line.is_title() || next.is_some_and(|it| it.is_item || wording::is_denial(&it.plain));
        let claim = match (claim, label::lead(&line.plain)) {
            (Claim::Opens, Some((_, rest))) if !heads && !rest.is_empty() => {
                Claim::Reports(rest.to_owned())
            }
            (claim, _) => claim,
        };
        match claim {
            Claim::Reports(headline) => {
                if let Some(section) = &mut self.section {
                    section.first.get_or_insert(at);
                }
                self.begin(at, severity, headline);
            }
            Claim::Opens => self.section = Some(Section { severity, title: at, first: None }),
            Claim::Counts(0) | Claim::Empty => {
                self.section.take_if(|it| it.severity != severity || !line.is_item);
            }
            Claim::Counts(_) => {
                self.told.push((severity, at));
                let is_title = line.is_title() || line.plain.ends_with(')');
                self.section = is_title.then_some(Section { severity, title: at, first: None });
            }
        }
    }

    /// `Severity: high` rates the record around it, which may have begun some lines above.
    fn severity_field(&mut self, at: usize, severity: Severity) {
        let lines = self.lines;
        let floor = self.entries.last().map_or(0, |entry| entry.lines.start + 1);
        let is_field = |line: &Line<'_>| pattern!(r"(?i)^\W*severity\s*:").is_match(&line.plain);
        let mut start = at;
        while start > floor
            && !lines[start].follows_gap
            && lines[start].indent >= lines[start - 1].indent
        {
            start -= 1;
            if is_field(&lines[start])
                || lines[start].is_item && lines[start].indent < lines[at].indent
            {
                break;
            }
        }
        if is_field(&lines[start]) {
            start = at;
        }
        let above = (floor..start).rfind(|above| lines[*above].kind != Kind::Blank);
        let is_group = |title: &Line<'_>| wording::is_group_name(&title.plain);
        start = above.filter(|it| lines[*it].is_title() && !is_group(&lines[*it])).unwrap_or(start);
        if let Some(entry) = self.entries.last_mut().filter(|it| self.open == Some(it.lines.start))
            && !lines[entry.lines.clone()].iter().any(is_field)
        {
            entry.severity = entry.severity.max(severity);
            return self.extend(at);
        }
        if let Some(entry) = self.entries.last_mut() {
            entry.lines.end = entry.lines.end.min(start);
        }
        self.begin(start, severity, String::new());
        self.extend(at);
    }

    fn unlabelled(&mut self, at: usize) {
        let lines = self.lines;
        let line = &lines[at];
        self.section = self.section.filter(|section| !self.ends(*section, at));
        if let Some(section) = self.section.filter(|section| self.is_entry_of(*section, at)) {
            let announces =
                pattern!(r"(?i)\b(following|these|issues|problems|findings|things)\b[^.]*:$");
            if section.first.is_none() && !line.is_item && announces.is_match(&line.plain) {
                return;
            }
            self.section = Some(Section { first: section.first.or(Some(at)), ..section });
            self.open = None;
            let text = &line.plain;
            let is_empty = !text.contains(char::is_alphanumeric) || wording::is_denial(text);
            if !is_empty && !wording::is_placeholder(text) && !wording::is_mended(text) {
                self.begin(at, section.severity, text.clone());
            }
        } else if self.open.is_some_and(|start| self.continues(start, at)) {
            self.extend(at);
            self.scan(at);
        } else {
            self.open = None;
            self.scan(at);
        }
    }

    /// A section that holds only a code block has its finding there.
    fn code_in_section(&mut self, at: usize) {
        if let Some(section) = self.section.as_mut().filter(|section| section.first.is_none()) {
            section.first = Some(at);
            let (severity, title) = (section.severity, section.title);
            self.begin(title, severity, String::new());
            self.extend(at);
        }
    }

    fn ends(&self, section: Section, at: usize) -> bool {
        let (title, line) = (&self.lines[section.title], &self.lines[at]);
        match (title.kind, line.kind) {
            (Kind::Heading(own), Kind::Heading(other)) => other <= own,
            (_, Kind::Heading(_)) => true,
            _ if title.is_item => line.indent <= title.indent && (line.is_item || line.follows_gap),
            _ if !line.is_title() => false,
            _ => {
                let other_topic = pattern!(
                    r"(?i)^\W*(summary|conclusion|overall|recap|notes|suggestions|recommendations|strengths|positives|what .*(good|well|checked|tried)|verified|checked)\W*$"
                );
                other_topic.is_match(&line.plain)
                    || (!wording::is_detail(&line.plain)
                        && section.first.is_some_and(|first| !self.lines[first].is_title()))
            }
        }
    }

    /// A section's entries all look like its first: list items, subheadings or paragraphs.
    fn is_entry_of(&self, section: Section, at: usize) -> bool {
        let Some(first) = section.first else { return true };
        let (first, line) = (&self.lines[first], &self.lines[at]);
        let is_detail = wording::is_detail(&line.plain);
        let opens_alike =
            |mark: &str| first.content.starts_with(mark) && line.content.starts_with(mark);
        match (first.kind, line.kind) {
            (Kind::Heading(own), Kind::Heading(other)) => other <= own && !is_detail,
            (Kind::Heading(_), _) => false,
            (_, Kind::Heading(_)) => !is_detail,
            _ if first.is_item => line.is_item && line.indent <= first.indent && !is_detail,
            _ if line.is_item || is_detail || line.indent > first.indent => false,
            // After "None.", more prose is a remark unless it takes the denial back.
            _ if wording::is_denial(&first.plain) => {
                pattern!(r"(?i)^(but|however|actually|wait|except|correction)\b")
                    .is_match(&line.plain)
            }
            _ => opens_alike("**") || opens_alike("`"),
        }
    }

    fn continues(&self, start: usize, at: usize) -> bool {
        let (first, line) = (&self.lines[start], &self.lines[at]);
        let is_detail = wording::is_detail(&line.plain);
        match (first.kind, line.kind) {
            (Kind::Row, _) => false,
            (Kind::Heading(own), Kind::Heading(other)) => other > own,
            (Kind::Heading(_), _) => true,
            (_, Kind::Heading(_)) => false,
            _ if is_detail || line.indent > first.indent => true,
            _ if first.is_item => !line.is_item && !line.follows_gap,
            _ if line.is_title() => false,
            // Prose after a finding is kept with it, unless it plainly turns to the whole.
            _ => !pattern!(r"(?i)^\W*(overall|otherwise|in summary|summary|total|the rest|everything else|apart from|other than)\b")
                .is_match(&line.plain),
        }
    }

    fn begin(&mut self, at: usize, severity: Severity, headline: String) {
        self.entries.push(Entry { severity, lines: at..at + 1, headline });
        self.open = Some(at);
    }

    fn extend(&mut self, at: usize) {
        let entries = self.entries.last_mut().map(|entry| &mut entry.lines);
        let settled = self.settled.last_mut().map(|(_, _, span)| span);
        for span in entries.into_iter().chain(settled).filter(|it| Some(it.start) == self.open) {
            span.end = at + 1;
        }
    }

    fn scan(&mut self, at: usize) {
        let told = scan::severities(&self.lines[at].plain);
        self.told.extend(told.into_iter().map(|severity| (severity, at)));
    }

    fn findings(&self) -> Vec<Raised> {
        let titles: Vec<_> =
            (0..self.lines.len()).filter(|at| self.lines[*at].is_title()).collect();
        let mut found: Vec<(alike::Gist, Raised)> = Vec::new();
        for entry in &self.entries {
            let text = source(self.lines, entry.lines.clone());
            let gist =
                alike::Gist::of(if entry.headline.is_empty() { &text } else { &entry.headline });
            let above = &titles[..titles.partition_point(|at| *at < entry.lines.start)];
            let title = above.last().map(|at| &self.lines[*at]);
            let is_recap = title.is_some_and(|title| {
                pattern!(r"(?i)recap|summary|conclusion|tl;?dr|in short").is_match(&title.plain)
            });
            let repeated = found.iter_mut().find(|(other, raised)| {
                gist.repeats(other) || is_recap && gist.resembles(&alike::Gist::of(&raised.text))
            });
            match repeated {
                Some((other, raised)) => {
                    raised.severity = raised.severity.max(entry.severity);
                    if gist != *other || entry.lines.len() > 1 {
                        raised.text = format!("{}\n\n{text}", raised.text);
                    }
                }
                None => found.push((gist, Raised { severity: entry.severity, text })),
            }
        }
        let mut found: Vec<_> = found.into_iter().map(|(_, raised)| raised).collect();
        let keeps_open = self.settled.iter().any(|(_, fate, _)| *fate == Fate::Open);
        for &(severity, at) in self.told.iter().filter(|_| !keeps_open) {
            if severity > Severity::Info && found.iter().all(|raised| raised.severity < severity) {
                let end = (at + 1..self.lines.len()).find(|next| self.lines[*next].follows_gap);
                let text = source(self.lines, at..end.unwrap_or(self.lines.len()));
                found.push(Raised { severity, text });
            }
        }
        found
    }
}
