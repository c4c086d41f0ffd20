//! From checks that pass to tests that mean something.

use super::Step;
use super::allowance::Waivable;
use crate::{
    Basis, CheckOutcome, Fate, Finding, Notice, Omission, Place, Proof, ProofResult, ReviewKind,
    Severity,
};

impl Step {
    /// Lost tests, an empty proof and slips each go back once for a TODO, before reviewers are paid.
    pub(super) fn judge_proof(&mut self) {
        let Some(proof) = self.workflow.proof.clone() else { return self.review_unless_repeated() };
        if proof.broken.total > 0 {
            self.send_back(Notice::NewFailures(proof.broken));
            let failed =
                self.attempt().preflight.iter().filter(|it| it.outcome != CheckOutcome::Passed);
            self.record_unreviewed_failure(failed.map(|it| it.ran.clone()).collect());
            return self.count_failed_checks(Waivable::Yes);
        }
        let todo = self.current_mut().expect("an attempt is at a TODO");
        let is_loss_news =
            proof.lost.total > 0 && !std::mem::replace(&mut todo.was_told_of_lost_tests, true);
        let was_told = todo.was_told_of_idle_tests;
        todo.was_told_of_idle_tests |= proof.is_empty();
        // Taking the idle tests out again does not answer for them.
        let is_empty = proof.is_empty() || (was_told && proof.result == ProofResult::NoTests);

        let tests = proof.lost.clone();
        if is_loss_news {
            self.announce(Notice::LostTests { tests });
        } else if tests.total > 0 {
            self.announce(Notice::LostTestsAgain { tests, notes: self.gist_of_notes() });
        }
        if proof.rewritten.total > 0 {
            self.announce(Notice::RewrittenTests(proof.rewritten.clone()));
        }
        let summary = proof.summary.clone();
        if proof.result == ProofResult::Proved {
            self.announce(Notice::Proved { summary });
        } else if is_empty && !was_told {
            self.announce(Notice::IdleTests { summary });
        } else if is_empty && !is_loss_news {
            self.announce(Notice::IdleTestsAgain { summary, notes: self.gist_of_notes() });
        }
        if !proof.mutants.survived.is_empty() {
            self.announce(Notice::Survivors(proof.mutants.survived.clone()));
        }
        let is_slip_news = self.tell_of_slips();
        if is_loss_news || is_slip_news || (is_empty && !was_told) {
            self.setback = true;
            return;
        }
        self.keep_finding_true(&proof, is_empty);
        self.review_unless_repeated();
    }

    /// Returns whether they send the work back. Only names suggest a slip, so the agent may insist.
    fn tell_of_slips(&mut self) -> bool {
        let mut slips = self.attempt().omissions.clone();
        slips.retain(Omission::is_suspect);
        let todo = self.current_mut().expect("an attempt is at a TODO");
        let is_news = !slips.is_empty() && !std::mem::replace(&mut todo.was_told_of_slips, true);
        for slip in slips {
            self.announce(Notice::Omitted(slip));
        }
        if is_news {
            self.announce(Notice::Slips);
        }
        is_news
    }

    /// An empty proof is a finding, so that only a reviewer's ruling or a waiver lets it stand.
    fn keep_finding_true(&mut self, proof: &Proof, is_empty: bool) {
        let (todo, round) = (self.workflow.subject().1, self.workflow.round());
        let findings = &mut self.workflow.findings;
        let is_own = |it: &Finding| it.is_measured() && (it.is_open() || it.todo == todo);
        match findings.iter().rposition(is_own).map(|at| &mut findings[at]) {
            Some(own) if is_empty && own.is_open() => own.problem.clone_from(&proof.summary),
            Some(own) if is_empty && matches!(own.fate, Fate::Accepted | Fate::Waived) => {}
            _ if is_empty => findings.push(Finding {
                id: Finding::next_id(findings),
                severity: Severity::Warning,
                place: Place::default(),
                problem: proof.summary.clone(),
                evidence: Some(Basis::Measured),
                scripts: Vec::new(),
                comments: Vec::new(),
                raised_by: Vec::new(),
                kind: ReviewKind::Impl,
                todo,
                round,
                fate: Fate::Open,
                answer: None,
            }),
            Some(own) if proof.result == ProofResult::Proved => own.fate = Fate::Fixed,
            Some(own) if own.is_open() => own.fate = Fate::Withdrawn,
            _ => {}
        }
    }
}
