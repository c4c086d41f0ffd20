//! A review with no workflow.

use serde_json::{Value, json};
use wf_engine::verify::Verified;
use wf_state::{CheckOutcome, CheckResult, Tests, Verdict};
use wf_verify::evidence;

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
        "preflight": Vec::from_iter(results(verified).iter().map(result_json)),
        "notes": Vec::from_iter(report().flat_map(|it| &it.notes).map(|note| &note.text)),
        "proof": verified.tested.as_ref().map(|(_, proof)| status::proof_json(proof)),
    })
}

fn result_json(result: &CheckResult) -> Value {
    let mut json = json!(result);
    json["tests"] = match &result.tests {
        Tests::Read(it) => json!({"passed": it.passed, "failed": it.failed, "skipped": it.skipped}),
        Tests::None | Tests::Unread => Value::Null,
    };
    json
}

/// What else the person should know.
pub fn warnings(verified: &Verified) -> Vec<String> {
    let mut warnings = verified.warnings.clone();
    if let Some((attempt, proof)) = &verified.tested {
        warnings.extend(attempt.omissions.iter().map(wf_verify::about::omission));
        let idle = attempt.preflight.iter().filter(|result| result.tests.none_ran());
        warnings
            .extend(idle.map(|result| format!("No test ran: {}.", evidence::run(&result.into()))));
        warnings.extend(proof.is_empty().then(|| proof.summary.clone()));
        warnings.extend(evidence::warnings(proof));
    }
    warnings
}

fn verdict(verified: &Verified) -> Verdict {
    verified.report.as_ref().map_or(Verdict::Fail, |report| report.verdict)
}

fn results(verified: &Verified) -> &[CheckResult] {
    verified.tested.as_ref().map_or(&[], |(attempt, _)| &attempt.preflight)
}
