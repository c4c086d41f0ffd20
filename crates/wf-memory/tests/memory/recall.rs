//! What is given for a task, and what is not.

use serde_json::json;
use wf_base::Project;
use wf_memory::{Kind, Query, estimate_tokens};

use crate::Fixture;

const SECTION: &str = "## TODO #2: Add the CSV download route\n\
    - Add a handler that streams the signed-in customer's orders, newest first, in pages of 500.\n\
    - Reject anonymous visitors with 401 and log the attempt. Send an attachment header.\n\
    - Link it from the account screen and describe it in the README.\n\
    Done when the integration test downloads three orders and the linter is quiet.";

/// An entry, a task that it bears on, and one that shares only words that any task might.
const CASES: &[(&str, &str, &str)] = &[
    (
        "Add tests with a fresh database: it keeps sequences",
        "Fix the flaky database test",
        "Add a test for login",
    ),
    ("Fix quoting before you add a CSV field", SECTION, "Fix the header and add a footer"),
    ("parseHTTPReply drops trailing headers", "Handle header parsing", "Handle errors"),
    ("Settings are cached, so set them before start", "Add a settings page", "Set up the mailer"),
    ("Retries of webhooks must be idempotent", "Retry the failed webhook", "This must be fixed"),
    ("Never log the session cookie", "Rotate session cookies", SECTION),
    (
        "로그인 토큰은 만료 전에 갱신해야 합니다. 테스트를 추가하세요",
        "로그인이 안 되는 문제 수정",
        "결제 테스트를 추가해야 합니다",
    ),
    (
        "決済の金額は整数で保存する必要があります",
        "決済画面を修正する",
        "検索を追加する必要があります",
    ),
    ("添加订单时必须使用事务", "修复订单导出", "添加登录测试"),
];

#[test]
fn an_entry_is_found_by_a_related_task_only_whether_alone_or_among_others() {
    let together = Fixture::new();
    for (entry, ..) in CASES {
        together.add("gotchas", entry, &[]);
    }
    for (entry, related, unrelated) in CASES {
        let alone = Fixture::new();
        alone.add("gotchas", entry, &[]);
        assert_eq!(alone.recall(related, &[]).len(), 1, "{entry}");
        assert_eq!(alone.recall(unrelated, &[]), [], "{entry}");
        assert_eq!(together.recall(related, &[])[0].text, *entry);
        assert!(together.recall(unrelated, &[]).iter().all(|hit| hit.text != *entry));
    }
}

#[test]
fn a_word_in_passing_does_not_make_a_long_solution_relevant() {
    let fixture = Fixture::new();
    let body = "The scheduler drifted because daylight saving moved the cron trigger by an hour. \
        Store instants in UTC, convert at the edge, and pin the zone in the container image. \
        The invoice job noticed it first, then the reminder emails, then the nightly backups.";
    fixture.write("docs/solutions/a.md", format!("# Timezone drift\n{body}"));
    assert_eq!(fixture.recall("Redesign the invoice template", &[]), []);
    assert_eq!(fixture.recall(SECTION, &[]), []);
    assert_eq!(fixture.recall("Show the user's timezone", &[]).len(), 1);
    assert_eq!(fixture.recall("Send reminder emails weekly", &[]).len(), 1);
    assert_eq!(fixture.notes().search("invoice template", 5).0.len(), 1);
}

#[test]
fn files_in_play_and_repeats_rank_higher_and_stale_entries_last() {
    let fixture = Fixture::new();
    for path in ["a.ts", "b.ts", "gone.ts"] {
        fixture.write(path, "");
    }
    fixture.add("gotchas", "Cache alpha", &["a.ts"]);
    fixture.add("notes", "Cache beta", &["b.ts"]);
    fixture.add("notes", "Cache beta", &[]);
    fixture.add("decisions", "Cache gamma", &[]);
    fixture.add("patterns", "Cache eviction", &["gone.ts"]);
    fixture.delete("gone.ts");
    let kinds =
        |text, files| Vec::from_iter(fixture.recall(text, files).iter().map(|hit| hit.kind));
    use Kind::*;
    assert_eq!(kinds("cache eviction", &[]), [Note, Decision, Gotcha, Pattern]);
    assert_eq!(kinds("cache eviction", &["a.ts"]), [Gotcha, Note, Decision, Pattern]);
    assert_eq!(kinds("", &["a.ts"]), [Gotcha]);
    assert_eq!(kinds("Translate the footer", &["a.ts"]), []);
    fixture.add("notes", "a.ts is generated", &[]);
    assert_eq!(kinds("Translate the footer", &["a.ts"]), [Note]);
    fixture.write("api/x.ts", "");
    fixture.add("decisions", "Routes in api/ are thin", &[]);
    assert_eq!((kinds("", &["api/new.ts"]), kinds("", &["api2.ts"])), (vec![Decision], vec![]));
}

#[test]
fn what_is_always_given_is_searched_but_not_recalled() {
    let fixture = Fixture::new();
    fixture.add("conventions", "Money is in cents", &[]);
    assert_eq!(fixture.recall("money", &[]), []);
    assert_eq!(fixture.notes().search("money", 5).0[0].kind, Kind::Convention);
}

#[test]
fn a_long_solution_gives_the_passage_that_matches_and_where_the_rest_is() {
    let fixture = Fixture::new();
    let filler = "Unrelated words fill this sentence. ".repeat(300);
    let text = format!("# Outage\n{filler}The deadlock came from lock order. {filler}\u{1b}[31m");
    fixture.write("docs/solutions/ops/outage.MD", text);
    let shown = fixture.recall("deadlock", &[])[0].to_string();
    assert!(
        shown.starts_with(
            "- Solution: Outage (excerpt; the rest is in docs/solutions/ops/outage.MD)"
        )
    );
    assert!(shown.contains("The deadlock came from lock order."), "{shown}");
}

#[test]
fn the_budget_and_the_limit_hold() {
    let fixture = Fixture::new();
    let notes: Vec<_> = (1..9).map(|n| format!("Cache {}", "lorem ".repeat(n * 3))).collect();
    fixture.write(Project::MEMORY, json!({ "notes": notes }).to_string());
    let bodies =
        ["cache line\n".repeat(400), "缓存".repeat(900), "x".repeat(9000), "  a\n\n".repeat(50)];
    for (number, body) in bodies.iter().enumerate() {
        fixture.write(&format!("docs/solutions/{number}.md"), format!("# Cache\n{body}"));
    }
    for (budget_tokens, limit) in [(0, 5), (15, 5), (60, 1), (200, 3), (900, 12), (900, 0)] {
        let query = Query { text: "cache", files: &[], budget_tokens, limit };
        let (hits, _) = fixture.notes().recall(&query);
        let shown: String = hits.iter().map(|hit| format!("{hit}\n")).collect();
        assert!(estimate_tokens(&shown) <= budget_tokens && hits.len() <= limit, "{shown}");
        assert_eq!(hits.is_empty(), budget_tokens == 0 || limit == 0, "{budget_tokens}");
    }
}

#[test]
fn a_copy_is_given_once() {
    let fixture = Fixture::new();
    fixture.write("docs/solutions/a.md", "# Cache\nEvict the oldest.");
    fixture.write("docs/solutions/a-2.md", "# Cache\nEvict the oldest.");
    assert_eq!(fixture.recall("cache", &[]).len(), 1);
    assert_eq!(fixture.notes().search("cache", 5).0.len(), 2);
}

#[test]
fn text_that_looks_the_same_is_the_same() {
    let fixture = Fixture::new();
    fixture.add("gotchas", "Cafe\u{301}\u{A0}ＭＥＮＵ", &[]);
    assert_eq!((fixture.recall("café", &[]).len(), fixture.recall("menu", &[]).len()), (1, 1));
    assert!(fixture.add("gotchas", "Café menu", &[]).text.contains("2 times"));

    fixture.add("rules", "한/|Korean", &[]);
    let rules = fixture.notes().memory().0.rules();
    assert_eq!(rules.matching(&["\u{1112}\u{1161}\u{11AB}/a.md"]), ["한/: Korean"]);

    fixture
        .write("docs/patterns/critical.md", "##\u{A0}1.\u{A0}Use UTC\u{A0}(found:\u{A0}4 times)\0");
    let pattern = fixture.list("patterns").remove(0);
    assert_eq!((&*pattern.text, pattern.count), ("Use UTC", 4));
}
