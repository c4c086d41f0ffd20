//! Folds one round's replies into the ledger of findings, and decides the round.

use std::collections::{HashMap, HashSet};

use wf_state::{Comment, Fate, Finding, Raiser, ReviewKind, Severity, Statement, Verdict};

use crate::alike::{Gist, Index};
use crate::reply::unlabel::without_labels;
use crate::reviewer::Outcome;
use crate::{Opinion, Request, Ruling, decision, place, read_statement};

pub(crate) struct Round {
    pub verdict: Verdict,
    /// The whole ledger. It begins with the request's findings, in their order.
    pub findings: Vec<Finding>,
    /// The ids of the findings that this round raised, repeated or kept open.
    pub raised: HashSet<String>,
}

/// A round cannot pass while an open finding has no ruling. The passes of those who raised it, or
/// else of all, then count as no answer.
pub(crate) fn require_rulings(request: &Request<'_>, outcomes: &mut [Outcome]) {
    if outcomes.iter().any(|outcome| outcome.run.verdict != Verdict::Pass) {
        return;
    }
    let rulings = outcomes.iter().flat_map(|it| &it.reply).flat_map(|reply| &reply.settlements);
    let rulings: Vec<_> = rulings.collect();
    let is_ruled = |finding: &&Finding| {
        rulings.iter().any(|it| {
            it.id == finding.id && !(finding.is_seen_unfixed() && it.ruling == Ruling::Fixed)
        })
    };
    let unruled = Vec::from_iter(request.open_findings().filter(|finding| !is_ruled(finding)));
    let ids = wf_base::text::list(unruled.iter().map(|finding| &finding.id), 10);
    let problem = match unruled.iter().find(|it| rulings.iter().any(|ruling| ruling.id == it.id)) {
        Some(it) => format!("it called {} fixed, though wf's own run shows that it is not", it.id),
        None => format!("it gave no ruling on {ids}"),
    };
    let has_raised =
        |it: &Outcome| unruled.iter().any(|finding| finding.raised_by.contains(&it.raiser()));
    let is_for_all = !unruled.is_empty() && !outcomes.iter().any(has_raised);
    for outcome in outcomes.iter_mut().filter(|it| is_for_all || has_raised(it)) {
        outcome.set_aside(problem.clone());
    }
}

pub(crate) fn decide(request: &Request<'_>, outcomes: &[Outcome]) -> Round {
    let mut ledger = Ledger::new(request);
    for outcome in outcomes {
        if let Some(reply) = &outcome.reply {
            ledger.record_reply(&outcome.raiser(), reply);
        }
    }
    let verdicts: Vec<_> = outcomes.iter().map(|outcome| outcome.run.verdict).collect();
    let verdict = if verdicts.contains(&Verdict::Fail) {
        Verdict::Fail
    } else if verdicts.is_empty() || verdicts.contains(&Verdict::Unavailable) {
        Verdict::Unavailable
    } else {
        Verdict::Pass
    };
    if verdict != Verdict::Unavailable {
        ledger.settle_open_findings(outcomes);
    }
    Round { verdict, findings: ledger.findings, raised: ledger.raised }
}

struct Ledger<'a> {
    request: &'a Request<'a>,
    findings: Vec<Finding>,
    /// The findings that a new one may be joined to, by their position in `findings`.
    index: Index,
    /// Every statement that a finding has, with the finding's position.
    statements: HashSet<(usize, Statement)>,
    /// The position of each earlier finding that a reviewer can keep open, by its id.
    upholdable: HashMap<&'a str, usize>,
    raised: HashSet<String>,
    /// The ids of the findings that some reviewer says block now.
    upheld: HashSet<String>,
}

impl<'a> Ledger<'a> {
    fn new(request: &'a Request<'a>) -> Self {
        let mut ledger = Self {
            request,
            findings: request.findings.to_vec(),
            index: Index::default(),
            statements: HashSet::new(),
            upholdable: HashMap::new(),
            raised: HashSet::new(),
            upheld: HashSet::new(),
        };
        for (at, finding) in request.findings.iter().enumerate() {
            if finding.kind == request.kind && finding.severity.blocks(request.kind) {
                ledger.upholdable.insert(&finding.id, at);
            }
            let is_noted_here = matches!(finding.fate, Fate::Noted | Fate::Accepted | Fate::Waived)
                && request.covers(finding);
            if is_noted_here || request.must_settle(finding) {
                ledger.index.insert(at, Gist::of_statement(&finding.statement()));
            }
            ledger.statements.insert((at, finding.statement()));
            ledger.statements.extend(finding.alike().map(|statement| (at, statement.clone())));
        }
        ledger
    }

    /// Enters all that a reply says. A reply that fails always leaves an open finding.
    fn record_reply(&mut self, reviewer: &Raiser, reply: &Opinion) {
        let judgement = decision::judge(self.request, reply);
        let least_blocking = match self.request.kind {
            ReviewKind::Plan => Severity::Critical,
            ReviewKind::Impl => Severity::Warning,
        };
        for ruling in &judgement.kept_open {
            let statement = read_statement(&without_labels(&ruling.text));
            match self.upholdable.get(ruling.id.as_str()) {
                Some(&at) => self.add_to_finding(at, reviewer, statement, true),
                None => _ = self.record_finding(reviewer, least_blocking, statement, true),
            }
        }
        for &(raised, blocks) in &judgement.findings {
            let statement = raised.statement.clone();
            let scripts =
                &mut self.record_finding(reviewer, raised.severity, statement, blocks).scripts;
            if let Some(new) = &raised.reproduction {
                scripts.retain(|earlier| earlier.script != new.script || earlier.showed_fault);
                if scripts.iter().all(|earlier| earlier.script != new.script) {
                    scripts.push(new.clone());
                }
            }
        }
        if let Some(reason) = judgement.unexplained_failure {
            let statement =
                place::statement(None, format!("{reason}:\n{}", reply.answer.trim()), None);
            self.record_finding(reviewer, least_blocking, statement, true);
        }
    }

    fn record_finding(
        &mut self,
        reviewer: &Raiser,
        severity: Severity,
        statement: Statement,
        blocks: bool,
    ) -> &mut Finding {
        let gist = Gist::of_statement(&statement);
        let at = match self.find_same_fault(reviewer, &gist, blocks) {
            Some(at) => at,
            None => {
                self.index.insert(self.findings.len(), gist);
                self.push_finding(severity, &statement)
            }
        };
        // The words of the reviewer who rates it highest come first.
        let finding = &mut self.findings[at];
        if severity > finding.severity {
            finding.severity = severity;
            if self.statements.insert((at, statement.clone())) {
                finding.comments.push(Comment::Alike(finding.statement()));
                Statement {
                    place: finding.place,
                    problem: finding.problem,
                    evidence: finding.evidence,
                } = statement.clone();
                self.index.insert(at, Gist::of_statement(&statement));
            }
        }
        self.add_to_finding(at, reviewer, statement, blocks);
        &mut self.findings[at]
    }

    fn find_same_fault(&self, reviewer: &Raiser, gist: &Gist, blocks: bool) -> Option<usize> {
        for (at, known) in self.index.candidates(gist) {
            let finding = &self.findings[at];
            // A remark must not vanish into an open finding that is about to be settled.
            if finding.fate == Fate::Open && !blocks && !self.upheld.contains(&finding.id) {
                continue;
            }
            if finding.is_measured() {
                continue;
            }
            // The person's ruling stands, so what still blocks is another finding.
            if finding.fate == Fate::Waived && blocks {
                continue;
            }
            // What one reviewer lists as two findings stays two, unless only the line differs.
            let is_own = self.raised.contains(&finding.id) && finding.raised_by.contains(reviewer);
            let is_same = if is_own { gist.repeats_in_file(known) } else { gist.resembles(known) };
            if is_same {
                return Some(at);
            }
        }
        None
    }

    /// Adds a finding with the next id, and returns its position.
    fn push_finding(&mut self, severity: Severity, statement: &Statement) -> usize {
        let at = self.findings.len();
        self.statements.insert((at, statement.clone()));
        self.findings.push(Finding {
            id: Finding::next_id(&self.findings),
            severity,
            place: statement.place.clone(),
            problem: statement.problem.clone(),
            evidence: statement.evidence,
            scripts: Vec::new(),
            comments: Vec::new(),
            raised_by: Vec::new(),
            kind: self.request.kind,
            todo: self.request.subject(),
            round: self.request.round,
            fate: Fate::Noted,
            answer: None,
        });
        at
    }

    fn add_to_finding(&mut self, at: usize, reviewer: &Raiser, statement: Statement, blocks: bool) {
        let finding = &mut self.findings[at];
        if self.statements.insert((at, statement.clone())) {
            finding.comments.push(Comment::Alike(statement));
        }
        if !finding.raised_by.contains(reviewer) {
            finding.raised_by.push(reviewer.clone());
        }
        if blocks {
            finding.fate = Fate::Open;
            self.upheld.insert(finding.id.clone());
        }
        self.raised.insert(finding.id.clone());
    }

    /// Closes the open findings that some reviewer has ruled on, and none has upheld.
    fn settle_open_findings(&mut self, outcomes: &[Outcome]) {
        let absent = outcomes.iter().filter(|outcome| outcome.reply.is_none());
        let absent: Vec<_> = absent.map(Outcome::raiser).collect();
        let replies = outcomes.iter().flat_map(|outcome| &outcome.reply);
        let rulings: Vec<_> = replies.flat_map(|reply| &reply.settlements).collect();
        for finding in &mut self.findings {
            if !self.request.must_settle(finding) || self.upheld.contains(&finding.id) {
                continue;
            }
            if finding.raised_by.iter().any(|raiser| absent.contains(raiser)) {
                continue;
            }
            let ruled = |how| rulings.iter().find(|it| it.id == finding.id && it.ruling == how);
            let is_measured = finding.is_measured();
            if !finding.is_seen_unfixed() && ruled(Ruling::Fixed).is_some() {
                finding.fate = Fate::Fixed;
            } else if let Some(ruling) =
                ruled(Ruling::Acceptable).or(ruled(Ruling::Withdrawn).filter(|_| is_measured))
            {
                finding.fate = Fate::Accepted;
                finding.comments.push(Comment::Accepted { reason: without_labels(&ruling.text) });
            } else if ruled(Ruling::Withdrawn).is_some() {
                finding.fate = Fate::Withdrawn;
            }
        }
    }
}
