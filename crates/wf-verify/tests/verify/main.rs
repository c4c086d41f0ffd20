//! The crate as its callers meet it.

mod ledger;
mod panel;
mod replies;

use wf_state::{Fate, Finding, Raiser, ReviewKind, ReviewerRole, Severity, Statement};

fn open_finding(id: &str, text: &str) -> Finding {
    let Statement { place, problem, evidence } = wf_verify::read_statement(text);
    Finding {
        id: id.to_owned(),
        severity: Severity::Warning,
        place,
        problem,
        evidence,
        scripts: Vec::new(),
        comments: Vec::new(),
        raised_by: vec![Raiser {
            name: "adversarial (a)".to_owned(),
            role: ReviewerRole::Adversarial,
        }],
        kind: ReviewKind::Impl,
        todo: None,
        round: 1,
        fate: Fate::Open,
        answer: None,
    }
}
