use serde_json::Value;
use wf_state::{ReviewKind, Severity};
use wf_verify::parse;

/// Both gates and both counts must be as labelled.
fn check_corpus(corpus: &str) {
    let mut wrong = Vec::new();
    for case in corpus.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let reply = parse(case["text"].as_str().unwrap());
        let count = |severity| reply.findings.iter().filter(|it| it.severity == severity).count();
        let gate = |kind| if reply.passes(kind) { "pass" } else { "fail" };
        let got = serde_json::json!([
            gate(ReviewKind::Plan),
            gate(ReviewKind::Impl),
            count(Severity::Critical),
            count(Severity::Warning)
        ]);
        let labelled =
            Value::from_iter(["plan", "impl", "critical", "warning"].map(|it| case[it].clone()));
        if got != labelled {
            wrong.push(format!("{}: got {got}, labelled {labelled}", case["id"]));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_model_labelled_corpus_is_read_right() {
    check_corpus(include_str!("../data/replies.jsonl"));
}
