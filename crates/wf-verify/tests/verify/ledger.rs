//! What a round decides, and what becomes of its findings.

use serde_json::json;
use wf_state::{Comment, Fate, Report, ReviewKind, Verdict};
use wf_verify::{Request, finding_json, finding_text, read_statement, render_findings};

use crate::open_finding;
use crate::panel::{Bench, IMPL, PASS, QUICK};

fn fates(report: &Report) -> Vec<Fate> {
    report.findings.iter().map(|finding| finding.fate).collect()
}

#[test]
fn a_plans_warnings_are_noted_and_pass() {
    let report = Bench::of(&[("a", "🟡 WARNING: no rollback step\nVERDICT: PASS")])
        .review(&Request::new(ReviewKind::Plan));
    assert_eq!((report.verdict, fates(&report)), (Verdict::Pass, vec![Fate::Noted]));
}

#[test]
fn a_fail_without_a_blocking_finding_becomes_one() {
    for reply in
        ["It is all wrong.\nVERDICT: FAIL", "🔵 INFO: it is all wrong.", "F7: OPEN - all wrong"]
    {
        let report = Bench::of(&[("a", reply)]).review(&QUICK);
        assert_eq!(report.verdict, Verdict::Fail, "{reply}");
        assert!(report.findings.last().unwrap().problem.contains("all wrong"), "{reply}");
    }
}

#[test]
fn open_findings_are_settled_only_by_reviewers_that_answered() {
    use {Fate::*, Verdict::*};
    let findings = [open_finding("F1", "cart.ts:42 - a negative quantity gives a negative total")];
    let other = "🔴 CRITICAL: db.ts:1 - drops the table\nVERDICT: FAIL";
    for (a, b, verdict, expected) in [
        (PASS, PASS, Unavailable, &[Open][..]),
        ("F1: FIXED - it is checked now\nVERDICT: PASS", PASS, Pass, &[Fixed]),
        ("F1: WITHDRAWN - it is checked upstream\nVERDICT: PASS", PASS, Pass, &[Withdrawn]),
        ("F1: FIXED\nVERDICT: PASS", "F1: OPEN - try -1\nVERDICT: PASS", Fail, &[Open]),
        (PASS, "🟡 cart.ts:43 - negative quantity, negative total\nVERDICT: FAIL", Fail, &[Open]),
        (PASS, other, Fail, &[Open, Open]),
        (other, other, Fail, &[Open, Open]),
        (PASS, "500 oops", Unavailable, &[Open]),
        ("500 oops", &format!("F1: FIXED\n{other}"), Fail, &[Open, Open]),
    ] {
        let report = Bench::of(&[("a", a), ("b", b)]).review(&Request {
            findings: &findings,
            round: 2,
            ..IMPL
        });
        assert_eq!((report.verdict, &fates(&report)[..]), (verdict, expected), "{a} / {b}");
    }
}

#[test]
fn a_late_warning_about_unchanged_code_blocks_like_any_other() {
    let reply = "F1: FIXED\n🟡 old.rs:5 - no limit on retries\nVERDICT: FAIL";
    let report = Bench::of(&[("a", reply)]).review(&Request {
        findings: &[open_finding("F1", "new.rs:1 - wrong sign")],
        changed: &["old.rs", "new.rs"].map(wf_base::RepoPath::new),
        diff_since_last_round: Some("diff --git a/new.rs b/new.rs\n@@ -1 +1 @@\n+x\n"),
        round: 2,
        ..QUICK
    });
    assert_eq!((report.verdict, fates(&report)), (Verdict::Fail, vec![Fate::Fixed, Fate::Open]));
}

#[test]
fn a_pass_that_is_silent_on_an_open_finding_is_no_answer_and_is_not_kept() {
    let findings = [open_finding("F1", "old.rs:5 - no limit on retries")];
    let mut bench = Bench::of(&[("a", PASS)]);
    let kept = tempfile::tempdir().unwrap();
    bench.panel.kept_dir = Some(kept.path().to_owned());
    let report = bench.review(&Request { findings: &findings, ..QUICK });
    assert_eq!((report.verdict, fates(&report)), (Verdict::Unavailable, vec![Fate::Open]));
    assert!(report.summary.contains("it gave no ruling on F1"), "{}", report.summary);
    assert_eq!(kept.path().read_dir().unwrap().count(), 0);
}

#[test]
fn the_same_fault_at_two_lines_is_one_finding() {
    let first = "🟡 WARNING: cart.ts:12 - `total` ignores the discount for a member";
    let own_repeat = format!("{first}\n{}", first.replace(":12", ":80"));
    for (a, b, expected) in [
        (first, "🟡 cart.ts:40 - a member's discount is ignored by `total`", 1),
        (&own_repeat, "", 1),
        (first, "🟡 cart.ts:40 - `shipping` ignores the discount for a member", 2),
        (first, "🟡 cart.ts:40 - `total` overflows on large orders", 2),
    ] {
        let a = format!("{a}\nVERDICT: FAIL");
        let b = format!("{b}\nVERDICT: PASS");
        let report = Bench::of(&[("a", &a), ("b", &b)]).review(&IMPL);
        assert_eq!(report.findings.len(), expected, "{a} / {b}");
        assert_eq!(report.summary.matches("cart.ts:").count(), 2, "{a} / {b}");
    }
}

#[test]
fn many_findings_from_several_reviewers_are_each_listed_once() {
    let mut reply = String::new();
    for number in 0..100 {
        reply += &format!("- CRITICAL: file{number}.js:1 the total is wrong\n");
    }
    let report = Bench::of(&[("a", &reply)]).review(&IMPL);
    assert_eq!(report.findings.len(), 100);
    assert!(report.findings.iter().all(|finding| finding.raised_by.len() == 2));
}

#[test]
fn a_round_decides_each_corpus_reply_as_it_is_labelled() {
    for line in include_str!("../data/replies.jsonl").lines() {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        let bench = Bench::of(&[("a", case["text"].as_str().unwrap())]);
        for (kind, key) in [(ReviewKind::Plan, "plan"), (ReviewKind::Impl, "impl")] {
            let report = bench.review(&Request { kind, ..QUICK });
            assert_eq!(report.verdict == Verdict::Pass, case[key] == "pass", "{}", case["id"]);
        }
    }
}

#[test]
fn a_finding_is_shown_with_one_label() {
    let report = Bench::of(&[("a", "🔴 CRITICAL: it leaks\nVERDICT: FAIL")]).review(&QUICK);
    assert_eq!(render_findings(&report.findings), "- F1 🔴 CRITICAL: it leaks");
}

#[test]
fn a_place_is_read_from_prose_and_the_words_stay_whole() {
    for (prose, given, files, todos) in [
        (
            "`src/io.js:3` - it skips b.py",
            Some("`src/io.js:3`"),
            &["src/io.js", "b.py"][..],
            &[][..],
        ),
        ("TODO #2, a.js - as in TODOs 3 and 4", Some("TODO #2, a.js"), &["a.js"], &[2, 3, 4]),
        ("It leaks in a.js - see cart.add(1)", None, &["a.js"], &[]),
        ("Slow - by far", None, &[], &[]),
    ] {
        let place = read_statement(prose).place;
        assert_eq!((place.given.as_deref(), &place.todos[..]), (given, todos), "{prose}");
        assert!(place.files.iter().map(|file| &file.path).eq(files), "{prose}");
        assert_eq!(finding_text(&open_finding("F1", prose)), prose);
    }
}

#[test]
fn only_the_person_can_require_a_fix_and_only_a_ruling_accepts() {
    let accept = Bench::of(&[("a", "F1: ACCEPTABLE\nVERDICT: PASS")]);
    let mut findings = [open_finding("F1", "a.js:1 - it leaks")];
    let required = "The task's owner requires a fix for this.";
    findings[0].comments.push(Comment::Alike(read_statement(required)));
    let report = accept.review(&Request { findings: &findings, ..QUICK });
    assert_eq!(fates(&report), [Fate::Accepted]);
    let shown = json!({
        "id": "F1", "severity": "warning", "text": "a.js:1 - it leaks",
        "alike": [required, "Accepted as it is: F1: ACCEPTABLE"], "reviewers": ["adversarial (a)"],
        "kind": "impl", "todo": null, "round": 1, "fate": "noted", "answer": null,
        "reproduced": null, "scripts": [],
    });
    assert_eq!(finding_json(&report.findings[0]), shown);

    findings[0].comments = vec![Comment::Required];
    let report = accept.review(&Request { findings: &findings, ..QUICK });
    assert!(report.verdict == Verdict::Fail && report.findings[0].is_required());
}
