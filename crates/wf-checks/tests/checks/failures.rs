//! What is shown of a long output when a command fails.

use crate::Project;

/// What is shown of `printed`, once enough follows it to fill the part that shows the end.
fn shown(printed: &str) -> String {
    Project::of(&[("printed", printed)]).shell("cat printed; seq 2000; exit 1").output
}

/// Many copies of a text, which differ in a name.
fn many(text: &str) -> String {
    (1..=60).map(|length| text.replace("NAME", &"x".repeat(length))).collect()
}

#[test]
fn a_failure_is_shown_rather_than_the_teardowns_reported_before_it() {
    let reports = [
        (
            "____ ERROR at teardown of test_NAME ____\n    db.close()\nE   OSError: NAME is closed\n",
            "____ test_total ____\n    def test_total():\nE   assert 2 == 3\n",
        ),
        (
            "ERROR: test_NAME (a.A)\n  File \"a.py\", line 1, in tearDown\nOSError: NAME is closed\n",
            "FAIL: test_total (a.A)\nTraceback (most recent call last):\nAssertionError: 2 != 3\n",
        ),
        (
            "  1) NAME\n    \"after each\" hook:\n    TypeError: NAME is closed\n",
            "  2) total:\n    AssertionError [ERR_ASSERTION]: 2 == 3\n",
        ),
        (
            "  ● NAME\n    it is closed\n      2 | afterEach(() => {\n    > 3 |   db.end()\n        |   ^\n",
            "  ● total\n    expect(received).toBe(expected)\n",
        ),
    ];
    for (teardown, failure) in reports {
        let shown = shown(&(many(teardown) + failure));
        assert!(shown.contains(failure) && !shown.contains("is closed"), "{shown}");
    }
}

#[test]
fn a_teardown_is_shown_when_nothing_else_failed() {
    let teardown = "____ ERROR at teardown of test_a ____\nE   OSError: it is closed\n";
    assert!(shown(teardown).contains(teardown));
}

#[test]
fn logged_errors_and_lists_of_failed_tests_do_not_crowd_out_the_cause() {
    let noise = many("2024-01-02 10:00:00 ERROR TimeoutError: NAME\ntest_NAME FAILED\n");
    let cause = "---- total stdout ----\nthread 'total' panicked at src/lib.rs:2:5:\n";
    assert!(shown(&(noise + cause)).contains(cause));
}

#[test]
fn the_cause_below_a_long_traceback_is_shown_with_its_tests_name() {
    let frames = many("  File \"NAME.py\", line 1, in call\n    return NAME(request, **options)\n");
    let shown = shown(&format!("ERROR: test_total (a.A)\nTraceback:\n{frames}KeyError: 'price'\n"));
    assert!(shown.contains("ERROR: test_total") && shown.contains("KeyError: 'price'"), "{shown}");
}
