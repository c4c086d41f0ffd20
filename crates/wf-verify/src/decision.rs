//! The one definition of a pass: what a single reply decides, whatever the other reviewers say.

use wf_state::{Fate, Finding, Verdict};

use crate::alike::Gist;
use crate::{Opinion, Raised, Request, Ruling, Settlement};

/// A reply's reasons to fail the work, and its other remarks.
pub(crate) struct Judgement<'a> {
    /// Its rulings that an earlier finding is still open.
    pub kept_open: Vec<&'a Settlement>,
    /// Its findings, in the order written, each with whether it blocks.
    pub findings: Vec<(&'a Raised, bool)>,
    /// Why it fails although it names nothing that blocks.
    pub unexplained_failure: Option<&'static str>,
}

impl Judgement<'_> {
    pub fn verdict(&self) -> Verdict {
        let fails = !self.kept_open.is_empty()
            || self.findings.iter().any(|(_, blocks)| *blocks)
            || self.unexplained_failure.is_some();
        if fails { Verdict::Fail } else { Verdict::Pass }
    }
}

pub(crate) fn judge<'a>(request: &Request<'_>, reply: &'a Opinion) -> Judgement<'a> {
    let mut findings = Vec::new();
    let waived: Vec<_> = request.covered_findings().filter(|it| it.fate == Fate::Waived).collect();
    let required: Vec<_> = request.covered_findings().filter(|it| it.is_required()).collect();
    let mut is_failure_moot = false;
    for raised in &reply.findings {
        let is_moot = repeats(raised, &waived);
        is_failure_moot |= is_moot;
        let blocks =
            (raised.severity.blocks(request.kind) && !is_moot) || repeats(raised, &required);
        findings.push((raised, blocks));
    }
    let is_waived = |said: &&Settlement| waived.iter().any(|finding| finding.id == said.id);
    // Only the person can let a finding stand that they have required a fix for.
    let is_unfixed = |said: &&Settlement| match said.ruling {
        Ruling::Open => true,
        Ruling::Fixed => false,
        _ => required.iter().any(|finding| finding.id == said.id),
    };
    let (overruled, kept_open): (Vec<_>, Vec<_>) =
        reply.settlements.iter().filter(is_unfixed).partition(is_waived);
    is_failure_moot |= !overruled.is_empty();
    let mut judgement = Judgement { kept_open, findings, unexplained_failure: None };
    if judgement.verdict() == Verdict::Pass {
        judgement.unexplained_failure = match reply.verdict {
            Some(Verdict::Pass) => None,
            // Reviewers are told to answer FAIL for any warning, so a waived one explains it.
            Some(_) if is_failure_moot => None,
            Some(_) => Some("FAIL without a blocking finding"),
            None => Some("No verdict"),
        };
    }
    judgement
}

/// Only the same place and nearly the same words count, since a mistake here would let a fault by.
fn repeats(raised: &Raised, findings: &[&Finding]) -> bool {
    findings.iter().any(|finding| {
        let gist = Gist::of_statement(&raised.statement);
        let is_repeat = |statement| gist.repeats_in_file(&Gist::of_statement(statement));
        let own = finding.statement();
        raised.severity <= finding.severity && finding.alike().chain([&own]).any(is_repeat)
    })
}
