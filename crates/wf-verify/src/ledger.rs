//! Folds one round's replies into the ledger of findings, and decides the round.

use wf_state::{Fate, Finding, ReviewKind, Severity, Verdict};

use crate::alike::{self, Gist};
use crate::{Raised, Reply, Request, diff};

/// A reviewer's name, and its reply if it gave a usable one.
pub(crate) type Voice<'a> = (&'a str, Option<&'a Reply>);

pub(crate) struct Round {
    pub verdict: Verdict,
    /// Each reviewer's, in order.
    pub verdicts: Vec<Verdict>,
    pub findings: Vec<Finding>,
    /// The ids of the findings that this round raised, repeated or kept open.
    pub raised: Vec<String>,
}

pub(crate) fn decide(request: &Request<'_>, voices: &[Voice<'_>]) -> Round {
    let mut ledger = Ledger {
        request,
        findings: request.findings.to_vec(),
        raised: Vec::new(),
        upheld: Vec::new(),
    };
    let verdicts: Vec<_> = (voices.iter())
        .map(|(name, reply)| reply.map_or(Verdict::Unavailable, |reply| ledger.hear(name, reply)))
        .collect();
    let verdict = if verdicts.contains(&Verdict::Fail) {
        Verdict::Fail
    } else if verdicts.is_empty() || verdicts.contains(&Verdict::Unavailable) {
        Verdict::Unavailable
    } else {
        Verdict::Pass
    };
    if verdict != Verdict::Unavailable {
        ledger.settle(voices, &verdicts);
    }
    Round { verdict, verdicts, findings: ledger.findings, raised: ledger.raised }
}

/// What one reply decides, whatever the others say.
pub(crate) fn verdict_of(request: &Request<'_>, reply: &Reply) -> Verdict {
    decide(request, &[("", Some(reply))]).verdict
}

struct Ledger<'a> {
    request: &'a Request<'a>,
    findings: Vec<Finding>,
    raised: Vec<String>,
    /// The ids of the findings that some reviewer says block now.
    upheld: Vec<String>,
}

impl Ledger<'_> {
    fn hear(&mut self, reviewer: &str, reply: &Reply) -> Verdict {
        let kind = self.request.kind;
        let upheld_before = self.upheld.len();
        for said in reply.settlements.iter().filter(|said| said.fate == Fate::Open) {
            let known =
                |it: &Finding| it.id == said.id && it.kind == kind && it.severity.blocks(kind);
            match self.request.findings.iter().position(known) {
                Some(at) => self.join(at, reviewer, &said.text, true),
                None => self.enter(reviewer, &blocker(kind, said.text.clone()), true),
            }
        }
        let mut has_late_warning = false;
        for raised in &reply.findings {
            let is_late = is_late(self.request, raised);
            has_late_warning |= is_late;
            self.enter(reviewer, raised, raised.severity.blocks(kind) && !is_late);
        }
        if self.upheld.len() > upheld_before {
            return Verdict::Fail;
        }
        let fault = match reply.verdict {
            Some(Verdict::Pass) => return Verdict::Pass,
            Some(_) if has_late_warning => return Verdict::Pass,
            Some(_) => "FAIL without a blocking finding",
            None => "No verdict",
        };
        self.enter(reviewer, &blocker(kind, format!("{fault}:\n{}", reply.answer.trim())), true);
        Verdict::Fail
    }

    fn enter(&mut self, reviewer: &str, raised: &Raised, blocks: bool) {
        let gist = Gist::of(&raised.text);
        let same = self.findings.iter().position(|finding| {
            let is_live = match finding.fate {
                Fate::Noted => self.request.covers(finding),
                // A remark must not vanish into a finding that is about to be settled.
                Fate::Open => {
                    finding.kind == self.request.kind
                        && (blocks || self.upheld.contains(&finding.id))
                }
                _ => false,
            };
            // What one reviewer lists as two findings stays two.
            let is_own = self.raised.contains(&finding.id)
                && finding.reviewers.iter().any(|it| it == reviewer);
            let known = Gist::of(&finding.text);
            is_live && if is_own { gist.repeats(&known) } else { gist.resembles(&known) }
        });
        let at = same.unwrap_or_else(|| {
            let numbers =
                self.findings.iter().filter_map(|it| it.id.strip_prefix('F')?.parse().ok());
            self.findings.push(Finding {
                id: format!("F{}", numbers.max().unwrap_or(0_u64) + 1),
                severity: raised.severity,
                text: raised.text.clone(),
                alike: Vec::new(),
                reviewers: Vec::new(),
                kind: self.request.kind,
                todo: self.request.subject(),
                round: self.request.round,
                fate: Fate::Noted,
                answer: None,
            });
            self.findings.len() - 1
        });
        let finding = &mut self.findings[at];
        if raised.severity > finding.severity {
            finding.severity = raised.severity;
            let milder = std::mem::replace(&mut finding.text, raised.text.clone());
            finding.alike.push(milder);
        }
        self.join(at, reviewer, &raised.text, blocks);
    }

    fn join(&mut self, at: usize, reviewer: &str, text: &str, blocks: bool) {
        let finding = &mut self.findings[at];
        if finding.text != text && !finding.alike.iter().any(|known| known == text) {
            finding.alike.push(text.to_owned());
        }
        if !finding.reviewers.iter().any(|known| known == reviewer) {
            finding.reviewers.push(reviewer.to_owned());
        }
        if blocks {
            finding.fate = Fate::Open;
            self.upheld.push(finding.id.clone());
        }
        self.raised.push(finding.id.clone());
    }

    fn settle(&mut self, voices: &[Voice<'_>], verdicts: &[Verdict]) {
        let request = self.request;
        let unsettled =
            |it: &&mut Finding| request.must_settle(it) && !self.upheld.contains(&it.id);
        for finding in self.findings.iter_mut().filter(unsettled) {
            let is_absent = |(name, reply): &Voice<'_>| {
                reply.is_none() && finding.reviewers.iter().any(|it| it == name)
            };
            if voices.iter().any(is_absent) {
                continue;
            }
            let said: Vec<_> = (voices.iter().filter_map(|(_, reply)| *reply))
                .flat_map(|reply| &reply.settlements)
                .filter_map(|said| (said.id == finding.id).then_some(said.fate))
                .collect();
            let is_unchanged = request.diff_since_last_round.is_some_and(|it| it.trim().is_empty());
            finding.fate = match said.first() {
                Some(_) if said.contains(&Fate::Fixed) => Fate::Fixed,
                Some(_) => Fate::Withdrawn,
                None if !verdicts.contains(&Verdict::Pass) => Fate::Open,
                None if is_unchanged && request.kind == ReviewKind::Impl => Fate::Withdrawn,
                None => Fate::Fixed,
            };
        }
    }
}

/// A finding of the least severity that fails `kind`.
fn blocker(kind: ReviewKind, text: String) -> Raised {
    let severity =
        if Severity::Warning.blocks(kind) { Severity::Warning } else { Severity::Critical };
    Raised { severity, text }
}

/// Whether this is a new warning about code that the panel has seen, and that has not changed since.
fn is_late(request: &Request<'_>, raised: &Raised) -> bool {
    let Some(since) = request.diff_since_last_round else { return false };
    if request.kind != ReviewKind::Impl || raised.severity != Severity::Warning {
        return false;
    }
    let touched = diff::files(since);
    let names = |path: &str, named: &str| {
        path == named
            || path.ends_with(&format!("/{named}"))
            || named.ends_with(&format!("/{path}"))
    };
    let was_seen = |(named, _): (&str, _)| {
        request.changed.iter().any(|path| names(path, named))
            && !touched.iter().any(|file| names(&file.path, named) || names(&file.old_path, named))
    };
    // A change can break a caller in another file, and then the finding names the changed code.
    let mut code = pattern!(r"`([A-Za-z_][A-Za-z0-9_]{2,})[`(]").captures_iter(&raised.text);
    let gist = Gist::of(&raised.text);
    let earlier: Vec<_> = request.findings.iter().filter(|it| request.covers(it)).collect();
    !touched.is_empty()
        && !earlier.is_empty()
        && alike::places(&raised.text).next().is_some()
        && alike::places(&raised.text).all(was_seen)
        && !code.any(|name| since.contains(&name[1]))
        && crate::reply::settle::ids_in(&raised.text).is_empty()
        && !earlier.iter().filter(|it| it.fate != Fate::Noted).any(|it| {
            let shares_file = alike::places(&it.text).any(|(known, _)| {
                alike::places(&raised.text).any(|(named, _)| names(known, named))
            });
            (shares_file && it.fate == Fate::Open) || gist.resembles(&Gist::of(&it.text))
        })
}
