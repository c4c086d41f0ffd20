//! A review with no workflow.

use serde_json::{Value, json};
use wf_engine::verify::Verified;
use wf_state::{CheckOutcome, CheckResult, ProofResult, Verdict};

use super::status;
use crate::{Status, words};

/// A review with no usable answer is trouble, and neither a yes nor a no.
pub fn status(verified: &Verified) -> Status {
    match verdict(verified) {
        Verdict::Pass => Status::Ok,
        Verdict::Fail => Status::No,
        Verdict::Unavailable => Status::Trouble,
    }
}

/// The reviewers' report, or else how the checks failed.
pub fn text(verified: &Verified) -> String {
    let Some(report) = &verified.report else {
        let failed = results(verified).iter().filter(|it| it.outcome != CheckOutcome::Passed);
        return words::failed_checks(&Vec::from_iter(failed.cloned()));
    };
    report.summary.clone()
}

/// The same for programs.
pub fn json(verified: &Verified) -> Value {
    let report = || verified.report.iter();
    json!({
        "verdict": verdict(verified),
        "findings": Vec::from_iter(report().flat_map(|it| &it.findings).map(wf_verify::finding_json)),
        "reviewers": Vec::from_iter(report().flat_map(|it| &it.reviewers)),
        "summary": text(verified),
        "pass": verdict(verified) == Verdict::Pass,
        "preflight": results(verified),
        "notes": Vec::from_iter(report().flat_map(|it| &it.notes).map(|note| &note.text)),
        "proof": verified.tested.as_ref().map(|(_, proof)| status::proof_json(proof)),
    })
}

/// What else the person should know.
pub fn warnings(verified: &Verified) -> Vec<String> {
    let mut warnings = verified.warnings.clone();
    if let Some((attempt, proof)) = &verified.tested {
        warnings.extend(attempt.omissions.iter().map(wf_verify::about::omission));
        if proof.result == ProofResult::PassesWithout {
            warnings.push(proof.summary.clone());
        }
    }
    warnings
}

fn verdict(verified: &Verified) -> Verdict {
    verified.report.as_ref().map_or(Verdict::Fail, |report| report.verdict)
}

fn results(verified: &Verified) -> &[CheckResult] {
    verified.tested.as_ref().map_or(&[], |(attempt, _)| &attempt.preflight)
}
