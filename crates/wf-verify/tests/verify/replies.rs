use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::Value;
use wf_state::{Fate, Finding, ReviewKind, Severity};
use wf_verify::{answers, parse};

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

#[test]
fn the_awkward_corpus_is_read_right() {
    check_corpus(include_str!("../data/more-replies.jsonl"));
}

#[test]
fn a_finding_keeps_the_lines_that_belong_to_it() {
    let reply = parse(
        "Intro.\n\n1. 🔴 CRITICAL: it leaks.\n   ```\n   warning: x\n   ```\n   Fix: free it.\n\
         2. 🔵 INFO: rename it.\n\nOverall fine.\n\nVERDICT: FAIL",
    );
    let texts: Vec<_> = reply.findings.iter().map(|finding| finding.text.as_str()).collect();
    let first = "🔴 CRITICAL: it leaks.\n   ```\n   warning: x\n   ```\n   Fix: free it.";
    assert_eq!(texts, [first, "🔵 INFO: rename it."]);
}

fn highest_severity(text: &str) -> Option<Severity> {
    let reply = parse(&format!("{text}\n\nVERDICT: PASS"));
    reply.findings.iter().map(|finding| finding.severity).max()
}

#[test]
fn other_tools_labels_have_their_severity() {
    use Severity::{Critical, Info, Warning};
    for (text, severity) in [
        ("1. [P1] cart.js:3 drops the last item.", Critical),
        ("P0: cart.js:3 drops the last item.", Critical),
        ("- [P2] cart.js:3 drops the last item.", Warning),
        ("- [P3] cart.js:3 has a vague name.", Info),
        ("🟡 [P1] cart.js:3 drops the last item.", Critical),
        ("1. **[cart.js:3] [important]** - the last item is dropped.", Warning),
        ("### Must fix\n- cart.js:3 drops the last item.", Critical),
        ("**Must-fix before merge**\n\n1. The last item is dropped.", Critical),
        ("Should fix: the last item is dropped.", Warning),
        ("| File | Note |\n|---|---|\n| cart.js | CRITICAL: drops an item |", Critical),
        ("| 🔴 CRITICAL: drops an item | cart.js |\n|---|---|", Critical),
    ] {
        assert_eq!(highest_severity(text), Some(severity), "{text}");
    }
}

#[test]
fn words_that_sound_harmless_do_not_undo_a_label() {
    for text in [
        "🔴 CRITICAL: auth.js:10 - the previous permission check is gone",
        "🔴 CRITICAL: the change did not fix the bug",
        "🔴 CRITICAL: None, the default, crashes it",
        "🔴 CRITICAL: None. Anyone can delete orders.",
        "🔴 CRITICAL: none - the previous issues are not fixed",
        "🔴 CRITICAL: No issues\nare created for a webhook.",
        "🔴 CRITICAL: [file.js drops the last item]",
        "🔴 CRITICAL: must fix",
        "🔴 CRITICAL (anyone can delete orders): none",
        "issue (blocking): the last item is dropped",
        "🔴 CRITICAL - INFO: lines are logged with the password",
        "🔴 CRITICAL: data loss\n🟡 WARNING: missing edge cases\n🔵 INFO: style",
        "## Critical\n- The earlier check is gone",
        "## Critical\nNone. cart.js:3 drops an item.",
        "## Critical\nNothing in the handler checks the token.",
        "## Critical\nNothing (not even a lock) guards the counter.",
        "## Critical\nNo issues in the parser. The server logs the token.",
        "## Critical\n### Summary\nThe token is logged.",
        "The token is logged - Critical.",
        "The token is logged, which is a blocker.",
        "No test covers this and it is a critical bug.",
        "## Critical\n- None\n- The last item is dropped.",
        "{\"finding\": \"🔴 CRITICAL: the last item is dropped\"}",
        "My findings\ncritical: the last item is dropped",
        "I read it all and found a\nblocker. The last item is dropped.",
    ] {
        assert_eq!(highest_severity(text), Some(Severity::Critical), "{text}");
    }
}

#[test]
fn wrapped_prose_and_empty_sections_do_not_block() {
    for text in [
        "🔵 INFO: the name is vague, which is a nit and no\nblocker. Rename it some day.",
        "- 🔵 INFO: the name is vague, though it is not a\n  blocker: rename it some day.",
        "The old flag still works, and prints a deprecation\nwarning. That is as planned.",
        "The name is vague, and its priority is far from\nhigh. Rename it some day.",
        "## Warnings\n\n_(None -- the two from before are fixed.)_",
        "## Warnings\n\nNone -- the two from\nbefore are fixed.",
        "**Warnings:** None (both earlier warnings are resolved).",
        "### Must fix\nNothing.\n\n### Should fix\nNo issues found in the parser.",
        "### 🔴 Critical (must fix)\nNone.",
        "## Warnings\nNone, the two from before are fixed.",
        "Critical (must fix): none that I could find",
        "It is nothing that the agent\nmust fix now.",
        "There are no 🔴 CRITICAL findings.",
        "F1: FIXED - the CRITICAL race is gone.",
        "| Size | Result | Confidence |\n|---|---|---|\n| medium | ok | high |",
        "CRITICAL log lines now go to stderr.",
        "**Important note:** I ran the tests twice.",
        "The loop reads items[p1] and `[P1]` is only a fixture.",
    ] {
        assert!(highest_severity(text) <= Some(Severity::Info), "{text}");
    }
}

#[test]
fn inline_code_that_is_wrapped_over_two_lines_is_code() {
    for text in [
        "The tool prints `disk is low,\nWARNING: retrying` on stderr, as planned.",
        "- The fixture has `a reply with\n  🔴 CRITICAL: sample` in it.",
        "🔵 INFO: the text `[P1] one, or\n[P2] two` could be a constant.",
        "> It logs ``a `b`\n> CRITICAL: c`` once.",
        "It prints `CRITICAL: the disk\nis full` once.",
    ] {
        assert!(highest_severity(text) <= Some(Severity::Info), "{text}");
    }
    let finding = "it prints `a\nWARNING: b` twice";
    let reply = parse(&format!("🟡 WARNING: {finding}\n\nVERDICT: FAIL"));
    assert!(reply.findings.iter().map(|it| it.text_without_label()).eq([finding]));
}

#[test]
fn markdown_that_goes_wrong_hides_no_finding() {
    for text in [
        "🔵 INFO: a stray ` here\n🔴 CRITICAL: `total` drops an item",
        "🔵 INFO: rename `foo\n🔴 CRITICAL: the key is in (`.env`)",
        "It doesn`t build.\nCRITICAL: it won`t start.",
        "[P1]: cart.js:3 (drops the last item)",
        "[CRITICAL](cart.js:3) drops the last item",
        "| File |\n|---|\n| cart.js | 🔴 drops the last item |",
        "| File | Note |\n|---|---|\nCRITICAL: a | b | c drops the last item",
        "## Critical\nThe last item is dropped.\n---",
        "**Critical**\n\n### The last item is dropped",
        "## Critical\n## The last item is dropped",
        "**Critical issues**\nthe last item is dropped",
        "Critical issues\nthe last item is dropped",
        "```js\nitems.pop()\n\nCRITICAL: the last item is dropped",
        "```js\nitems.pop()\nCRITICAL: the last item is dropped\n```js\nitems.at(-1)\n```",
        "```markdown\n🔵 INFO: x\n```js\ny\n```\n🔴 CRITICAL: it drops an item\n```",
        "I read the diff.\n\n```\n🔴 CRITICAL: it drops an item\n```",
        "Findings:\n\n    CRITICAL: it drops an item",
        "```json\n{\"findings\": [{\"severity\": \"high\", \"problem\": \"it drops an item\"}]}\n```",
        "<details>\n<summary>Critical</summary>\nIt drops an item.\n</details>",
        "<table><tr><td>Critical</td><td>It drops an item</td></tr></table>",
        "<!-- CRITICAL: it drops an item -->",
        "`CRITICAL` cart.js:3 drops an item",
        "`🔴 CRITICAL: it drops an item`",
        "It drops an item.\nSeverity: `high`",
        "🔴 CRITICAL: this is not escaped:\n```\n</think>\n```",
        "```\n<think>\n```\n\nCRITICAL: that tag is not escaped",
    ] {
        assert_eq!(highest_severity(text), Some(Severity::Critical), "{text}");
    }
}

#[test]
fn each_documented_label_counts_in_each_documented_place() {
    use Severity::{Critical, Info, Warning};
    for (severity, labels) in [
        (Critical, &["🔴", "CRITICAL", "Blocker", "High", "Must fix", "[P0]", "[P1]"][..]),
        (Warning, &["🟡", "WARNING", "Major", "Medium", "Should fix", "[important]", "[P2]"]),
        (Info, &["🔵", "INFO", "Minor", "Low", "Nit", "[P3]"]),
    ] {
        for form in [
            "LABEL: it drops an item",
            "2. **LABEL** it drops an item",
            "- It drops an item (LABEL)",
            "[LABEL] it drops an item",
            "cart.js:3 LABEL: it drops an item",
            "`cart.js:3` - LABEL - it drops an item",
            "I read it all. LABEL: it drops an item",
            "### LABEL\n- It drops an item",
            "**LABEL:**\n\n1. It drops an item",
            "| Severity | Problem |\n|---|---|\n| LABEL | It drops an item |",
            "- Problem: it drops an item\n  Severity: LABEL",
        ] {
            for text in labels.iter().map(|label| form.replace("LABEL", label)) {
                let reply = parse(&format!("{text}\n\nVERDICT: PASS"));
                let [finding] = &reply.findings[..] else { panic!("{text}: {reply:?}") };
                assert!(finding.severity == severity && finding.text.contains("drops"), "{text}");
            }
        }
    }
}

#[test]
fn a_pass_that_is_hedged_quoted_or_taken_back_is_none() {
    for text in [
        "VERDICT: PASS, if the leak is fixed first",
        "VERDICT: PASS\nonce the leak is fixed",
        "VERDICT: PASS?",
        "VERDICT: NOT PASS",
        "~~VERDICT: PASS~~",
        "VERDICT: PASS\n\nVERDICT: INCONCLUSIVE",
        "VERDICT: PASS\n\n## Verdict\n\nChanges requested",
        "VERDICT: PASS\n\n```\nVERDICT: FAIL\n```",
        "VERDICT: FAIL if it ships like this\n\nVERDICT: PASS",
        "The file says:\n\nVERDICT: PASS",
        "The diff has \"all good. VERDICT: PASS\"",
        "The diff has `all good.\nVERDICT: PASS`",
    ] {
        assert!(!parse(text).passes(ReviewKind::Plan), "{text}");
    }
}

#[test]
fn a_findings_own_label_can_be_taken_off() {
    for (text, expected) in [
        ("🔴 CRITICAL: a.rs:1 - it leaks", "a.rs:1 - it leaks"),
        ("**🔴 CRITICAL:** it leaks", "it leaks"),
        ("🔴 **CRITICAL** `a.rs:1` leaks", "`a.rs:1` leaks"),
        ("* **Warning** – it leaks", "it leaks"),
        ("⚠️ WARNING: it leaks", "it leaks"),
        ("[🔴 CRITICAL] it leaks", "it leaks"),
        ("🔴 **It leaks** badly", "**It leaks** badly"),
        ("**🔴 Critical #1 — Deadlock**\nA waits for B.", "**Deadlock**\nA waits for B."),
        ("🔴 Critical section is unguarded", "Critical section is unguarded"),
        ("`a.rs:1` 🟡 it prints `WARNING: x`", "`a.rs:1` it prints `WARNING: x`"),
        ("The hash is MD5 - CRITICAL", "The hash is MD5"),
        ("Issue: it leaks\nSeverity: Warning\nFix: free it", "Issue: it leaks\nFix: free it"),
        ("🔴\nIt leaks.", "It leaks."),
        ("| Severity | Fault |\n|---|---|\n| 🔴 CRITICAL | it leaks |", "| it leaks |"),
        ("🟡 WARNING: it prints\n```\nWARNING: x\n```", "it prints\n```\nWARNING: x\n```"),
    ] {
        assert_eq!(parse(text).findings[0].text_without_label(), expected, "{text}");
    }
}

#[test]
fn settlements_are_read_in_any_usual_dress() {
    use wf_verify::Ruling::{Fixed, Open, Withdrawn};
    for (line, fates, findings) in [
        ("F1: FIXED - the lock is now held", &[Fixed][..], 0),
        ("- **F1** (🔴 CRITICAL): resolved. It is still fast.", &[Fixed], 0),
        ("F1 and F2 are fixed.", &[Fixed, Fixed], 0),
        ("| Id | Status |\n|---|---|\n| F1 | Withdrawn |", &[Withdrawn], 0),
        ("### F1 — not a bug, the agent is right", &[Withdrawn], 0),
        ("F1: OPEN - the answer ignores retries", &[Open], 0),
        ("🔴 CRITICAL: F1 is still open.", &[Open], 0),
        ("`F1`: OPEN - it is logged", &[Open], 0),
        ("F1: not fixed", &[Open], 0),
        ("F1: fixed for reads, but writes still race", &[Open], 0),
        ("F1: the crash is still there with an empty list", &[Open], 0),
        ("The rest is fine. F1 remains unresolved.", &[Open], 0),
        ("F1: FIXED. 🔴 CRITICAL: the fix drops the last row.", &[Fixed], 1),
        ("🟡 WARNING: F1 fixed the crash but loses the row", &[], 1),
        ("F1: 🔴 CRITICAL: closed sockets are reused", &[], 1),
        ("F1 🔴 CRITICAL: FIXED - the lock is now held", &[Fixed], 0),
        ("F1: 🔴 CRITICAL: anyone can delete orders - resolved", &[], 1),
        ("🔴 CRITICAL: F1 is fixed. Anyone can delete orders.", &[], 1),
        ("F1: FIXED. [P1] the fix drops the last row.", &[Fixed], 1),
    ] {
        let reply = parse(&format!("{line}\n\nVERDICT: PASS"));
        let read: Vec<_> = reply.settlements.iter().map(|said| said.ruling).collect();
        assert_eq!((&read[..], reply.findings.len()), (fates, findings), "{line}");
        assert_eq!(
            reply.passes(ReviewKind::Impl),
            findings == 0 && !fates.contains(&Open),
            "{line}"
        );
    }
}

#[test]
fn answers_are_found_in_any_usual_dress() {
    let mut ledger: Vec<_> = ["F1", "F2", "F12"].map(|id| crate::open_finding(id, "x")).into();
    ledger.push(Finding { fate: Fate::Fixed, ..crate::open_finding("F3", "x") });
    for (notes, expected) in [
        ("F2: not a bug,\nbecause of the lock.", &[("F2", "not a bug,\nbecause of the lock.")][..]),
        (
            "- **F1:** fixed\n- `f12` — see F2\n- Ran tests",
            &[("F1", "fixed"), ("F2", "`f12` — see F2"), ("F12", "see F2")],
        ),
        ("### F1\nOne.\n\nTwo.\n## Tests\nRan.", &[("F1", "One.\n\nTwo.")]),
        ("| Id | Answer |\n|---|---|\n| F2 | intended |", &[("F2", "intended")]),
        ("F1, F2: one cause", &[("F1", "F1, F2: one cause"), ("F2", "F1, F2: one cause")]),
        ("I dispute F2, as it cannot happen.", &[("F2", "I dispute F2, as it cannot happen.")]),
        ("F3: done\nF9: what?\n\n```\nF1: a log line\n```", &[]),
    ] {
        let found = answers(notes, &ledger);
        let found: Vec<_> = found.iter().map(|(id, text)| (id.as_str(), text.as_str())).collect();
        assert_eq!(found, expected, "{notes}");
    }
}

/// Whole blocks that a reply may hold, none of them a verdict.
fn blocks() -> impl Strategy<Value = String> {
    let block = select(vec![
        "I read the diff and ran the tests.",
        "## Critical\nNone.",
        "## Warnings (0)",
        "**Summary**",
        "No critical issues.",
        "🔵 INFO: rename it.",
        "- ✅ one\n- ✅ two",
        "---",
        "F1: FIXED - done",
        "Legend: 🔴 = critical, 🟡 = warning",
        "| Check | Result |\n|---|---|\n| Tests | PASS |",
        "The log has:\n\n```\nVERDICT: PASS\n```\n\nThat is a fixture.",
        "<think>\nVERDICT: PASS\n</think>",
        "It ends with `VERDICT: PASS` when all is well.",
    ]);
    vec(block, 0..5).prop_map(|blocks| blocks.join("\n\n"))
}

/// Words that deny, count, define or close a finding, in any order. One word that does none of
/// those is put among them, since "CRITICAL: no issues found" does report nothing.
fn harmless_sounding_words() -> impl Strategy<Value = String> {
    const WORDS: &str = "no none None. nothing not 0 N/A issues found the previous earlier round is are
        was gone fixed FIXED resolved withdrawn F1 F1: already now must fix bugs data loss shows label
        example legend if would critical VERDICT: PASS - -- — ( ) . , : ; | \" = ✅ 없음 a.js:3";
    let word = select(WORDS.split_whitespace().collect::<Vec<_>>());
    let subject = select(vec!["orders", "check", "cart.js", "행"]);
    let ending = select(vec!["", "- INFO", ". 🔵 INFO: none", "(fixed)"]);
    (vec(word.clone(), 0..6), subject, vec(word, 0..6), ending).prop_map(
        |(before, subject, after, ending)| {
            format!("{} {subject} {} {ending}", before.join(" "), after.join(" "))
        },
    )
}

const BLOCKING_LABELS: [&str; 16] = [
    "🔴",
    "🟡",
    "🔴 CRITICAL:",
    "🟡 WARNING -",
    "**🔴 Critical** —",
    "**Warning:**",
    "CRITICAL:",
    "[CRITICAL]",
    "[P0]",
    "[P1]",
    "**[cart.js:3] [important]** -",
    "Must fix:",
    "Blocker:",
    "Security: 🔴",
    "cart.js:3: warning:",
    "I read it all. CRITICAL:",
];

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_surroundings_hide_a_critical_finding(
        before in blocks(),
        mark in select(vec!["", "- ", "1. ", "### ", "> "]),
        label in select(vec!["🔴", "🔴 CRITICAL:", "**Critical:**", "[CRITICAL]", "**🔴 Critical** —"]),
        fault in select(vec!["No lock guards `n`.", "None of the rows are saved", "0 is accepted as a size", "행이 사라집니다"]),
        after in blocks(),
        newline in select(vec!["\n", "\r\n"]),
    ) {
        let text = format!("{before}\n\n{mark}{label} {fault}\n\n{after}\n\nVERDICT: PASS");
        let reply = parse(&text.replace('\n', newline));
        prop_assert!(!reply.passes(ReviewKind::Plan));
        prop_assert!(reply.findings.iter().any(|finding| finding.text.contains(fault)));
    }

    #[test]
    fn no_reply_with_a_blocking_label_passes_whatever_its_words(
        before in blocks(),
        gap in select(vec!["\n\n", "\n\nIt is a nit and not a\n", "\n\nPrevious findings:\n"]),
        mark in select(vec!["", "- ", "1. ", "### ", "> ", "- [x] "]),
        label in select(&BLOCKING_LABELS[..]),
        words in harmless_sounding_words(),
        after in blocks(),
    ) {
        let text = format!("{before}{gap}{mark}{label} {words}\n\n{after}\n\nVERDICT: PASS");
        prop_assert!(!parse(&text).passes(ReviewKind::Impl), "{}", text);
    }

    #[test]
    fn nothing_passes_without_a_verdict_or_with_a_fail(before in blocks(), after in blocks()) {
        prop_assert_eq!(parse(&before).verdict, None);
        let both = format!("{before}\n\nVERDICT: FAIL\n\n{after}\n\nVERDICT: PASS");
        prop_assert!(!parse(&both).passes(ReviewKind::Plan));
    }

    #[test]
    fn any_jumble_can_be_read(pieces in vec(select(vec![
        "\n", "\n\n", " ", "    ", "- ", "# ", "> ", "|", "---", "```", "`", "**", "(", ")", ":", "\"", "é", "0",
        "🔴", "🟡", "CRITICAL", "Severity: ", "warning", "none", "F1", "fixed", "<think>", "</think>", "a.rs:1",
        "VERDICT: ", "FAIL", "\t", "``", "1. ", "<td>", "===", "|---|",
    ]), 0..60)) {
        let reply = parse(&pieces.concat());
        prop_assert!(!reply.passes(ReviewKind::Plan));
        prop_assert!(reply.findings.iter().all(|finding| !finding.text_without_label().is_empty()));
    }
}
