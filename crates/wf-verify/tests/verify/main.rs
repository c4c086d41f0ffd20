//! The crate as its callers meet it.

mod ledger;
mod panel;
mod replies;

use wf_state::{Fate, Finding, ReviewKind, Severity};

fn open_finding(id: &str, text: &str) -> Finding {
    Finding {
        id: id.to_owned(),
        severity: Severity::Warning,
        text: text.to_owned(),
        alike: Vec::new(),
        reviewers: vec!["adversarial (a)".to_owned()],
        kind: ReviewKind::Impl,
        todo: None,
        round: 1,
        fate: Fate::Open,
        answer: None,
    }
}
