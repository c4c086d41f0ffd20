//! Checks count only for the tree that they ran on.

use wf_engine::settings::Layer;
use wf_state::{Action, Stage};

use crate::shop::{Shop, transition};

/// A project whose check counts its runs, then runs `script`.
fn shop_checked_by(script: &str) -> Shop {
    let shop = Shop::new("echo good >a.txt");
    shop.script("test", &format!("echo >>$T/runs\n{script}"));
    shop.check_with("$T/test");
    shop
}

fn runs(shop: &Shop) -> String {
    shop.sh("touch $T/runs; grep -c '' $T/runs || true")
}

#[test]
fn nothing_runs_before_the_work_is_handed_in_and_a_pass_is_not_repeated() {
    let shop = shop_checked_by("true");
    shop.begin(&["One"]);
    assert_eq!(runs(&shop), "0");
    shop.sh("echo 1 >one.txt");
    shop.hand_in();
    shop.ask(Action::Rework, "");
    shop.hand_in();
    shop.assert_in(Stage::Compound);
    assert_eq!(runs(&shop), "1");
}

#[test]
fn a_file_that_is_fixed_only_while_the_checks_read_it_does_not_pass() {
    let shop =
        shop_checked_by("pause before; grep -q good a.txt; status=$?; pause after; exit $status");
    shop.begin(&["One"]);
    shop.sh("echo broken >a.txt");
    let edit = |at: usize, _: &_| drop(shop.sh(["echo good >a.txt", "echo broken >a.txt"][at]));
    shop.drive_pausing(&["before", "after"], transition(Action::ImplDone, ""), edit).unwrap();
    shop.assert_in(Stage::Implement);
    assert_eq!(shop.prompts(), "");
}

#[test]
fn files_that_never_stand_still_end_in_a_question() {
    let shop = shop_checked_by("pause during");
    shop.set(Layer::Personal, "maxRetries", "1");
    shop.begin(&["One"]);
    shop.sh("echo work >>a.txt");
    let edit = |at, _: &_| drop(shop.sh(&format!("echo more >{at}.txt")));
    let run = shop.drive_pausing(&["during"; 20], transition(Action::ImplDone, ""), edit).unwrap();
    assert!(
        run.for_person.contains("changed each time that they ran: 0.txt"),
        "{}",
        run.for_person
    );
    assert_eq!(runs(&shop), "5", "four, and the first again in a view");
    shop.assert_held("reviewLimit");
    shop.decide("continue");
    shop.hand_in();
    shop.assert_in(Stage::Compound);
}

#[test]
fn what_the_checks_write_is_not_the_work() {
    for (script, most_runs) in [
        ("echo $$ >coverage.xml", "1"),
        ("echo $$ >timings.dat", "2"),
        ("test -e made-once.dat || echo x >made-once.dat", "2"),
        ("mkdir -p out; echo x >out/$$.dat", "2"),
        ("echo x >run-$$.dat", "2"),
        ("echo $$ >>a.txt", "2"),
        ("touch a.txt", "2"),
    ] {
        for shop in [shop_checked_by(script), shop_checked_by(script).without_mounts()] {
            shop.begin(&["One", "Two"]);
            shop.sh("echo 1 >one.txt");
            shop.hand_in();
            shop.assert_in(Stage::Compound);
            assert_eq!(runs(&shop), most_runs, "{script}");
            shop.commit();
            shop.sh("rm $T/runs; echo 2 >two.txt");
            shop.hand_in();
            shop.commit();
            assert_eq!(shop.pushed_files(), "one.txt two.txt", "{script}");
            assert_eq!(runs(&shop), "1", "what {script} writes is known by now");
        }
    }
}

#[test]
fn a_report_from_the_agents_own_run_is_left_out_until_it_is_staged() {
    let shop = shop_checked_by("echo $$ >timings.dat");
    shop.begin(&["One", "Two"]);
    shop.sh("echo 1 >one.txt; $T/test");
    assert!(shop.hand_in().contains("not committed unless staged with `git add`: timings.dat"));
    shop.commit();
    assert_eq!(shop.sh("git ls-files | xargs"), "a.txt one.txt");
    shop.sh("git add timings.dat");
    shop.hand_in();
    shop.commit();
    assert_eq!(shop.pushed_files(), "one.txt timings.dat");
}

#[test]
fn a_formatters_rewrite_and_a_new_lock_file_are_tested_and_committed() {
    let shop = shop_checked_by(
        "test -e Cargo.lock || echo lock >Cargo.lock
        ! grep -q untidy one.txt || { echo tidy >one.txt; exit 1; }",
    );
    shop.begin(&["One"]);
    shop.sh("echo untidy >one.txt");
    shop.hand_in();
    shop.commit();
    assert_eq!(shop.pushed_files(), "Cargo.lock one.txt");
    assert_eq!(shop.sh("git show HEAD:one.txt"), "tidy");
}

#[test]
fn a_failure_is_tried_on_the_base_once_and_an_excuse_ends_with_a_pass() {
    let shop = shop_checked_by("grep -q fixed a.txt");
    shop.begin(&["One", "Two", "Three"]);
    shop.sh("echo 1 >one.txt");
    shop.hand_in();
    assert_eq!(runs(&shop), "2");
    shop.assert_held("preflightWasRed");
    shop.decide("excuse");
    shop.commit();
    shop.sh("echo fixed >a.txt");
    assert!(shop.hand_in().contains("no longer excused"));
    shop.commit();
    let log = wf_session::report::story::text(&shop.workflow());
    let excuses = Vec::from_iter(log.lines().filter(|line| line.contains("; you let `")));
    assert!(matches!(excuses[..], [first] if first.starts_with("#1, tree ")), "{log}");
    shop.sh("rm $T/runs; echo broken >a.txt");
    shop.hand_in();
    shop.assert_in(Stage::Implement);
    assert_eq!(runs(&shop), "1");
}

#[test]
fn an_excuse_ends_in_a_workspace_too() {
    let shop = Shop::new(
        r#"mkdir -p packages/a packages/b; echo '{"workspaces": ["packages/*"]}' >package.json
        for name in a b; do
          echo '{"name": "'$name'", "scripts": {"test": "grep -q good state"}}' >packages/$name/package.json
        done
        echo bad >packages/a/state; echo good >packages/b/state"#,
    );
    shop.begin(&["One", "Two", "Three"]);
    shop.sh("echo 1 >packages/a/one.txt");
    shop.hand_in();
    shop.decide("excuse");
    shop.commit();
    shop.sh("echo good >packages/a/state");
    shop.hand_in();
    shop.commit();
    shop.sh("echo bad >packages/b/state");
    shop.hand_in();
    shop.assert_in(Stage::Implement);
}

#[test]
fn a_pipe_fails_with_any_of_its_parts() {
    let shop = Shop::new("echo good >a.txt");
    shop.check_with("grep good a.txt | tail -1");
    shop.begin(&["One"]);
    shop.sh("echo broken >a.txt");
    assert!(shop.hand_in().contains("The checks failed"));
}

#[test]
fn a_changed_command_replaces_the_one_that_is_running() {
    let shop = shop_checked_by("mv $T/armed.during $T/paused; sleep 600");
    shop.begin(&["One"]);
    shop.sh("echo 1 >one.txt");
    let change = |_, _: &_| shop.check_with("test -e one.txt");
    let run = shop.drive_pausing(&["during"], transition(Action::ImplDone, ""), change).unwrap();
    assert!(run.for_person.contains("Checks passed: `test -e one.txt`"), "{}", run.for_person);
}

#[test]
fn a_command_that_is_added_after_the_review_still_runs() {
    let shop = shop_checked_by("true");
    shop.begin(&["One"]);
    shop.sh("echo 1 >one.txt");
    shop.hand_in();
    shop.check_with("test ! -e one.txt");
    assert!(shop.commit().contains("commands have changed"));
    assert!(shop.hand_in().contains("The checks failed"));
}

#[test]
fn detected_commands_outlast_their_manifest_and_any_setting() {
    let shop = Shop::new("echo good >a.txt; printf 'test:\\n\\tgrep -q good a.txt\\n' >Makefile");
    shop.begin(&["One"]);
    shop.sh("rm Makefile; echo broken >a.txt");
    for (key, value) in [("timeout", "900"), ("enabled", "false"), ("enabled", "true")] {
        shop.set(Layer::Project, &format!("preflight.{key}"), value);
    }
    wf_engine::settings::pin_all(&shop.workspace()).unwrap();
    assert!(shop.hand_in().contains("`make test` failed"));
}

#[test]
fn a_setting_that_cannot_apply_says_that_it_waits() {
    let shop = Shop::new("echo good >a.txt");
    shop.begin(&["One"]);
    let warnings = shop.set(Layer::Personal, "git.enabled", "false");
    assert!(warnings[0].contains("waits for the next workflow"), "{warnings:?}");
    assert_eq!(wf_session::report::settings::unpinned_warning(&shop.workspace()), None);
    assert_eq!(shop.set(Layer::Personal, "git.pushOnComplete", "false"), [""; 0]);
    shop.sh("echo 1 >one.txt");
    shop.hand_in();
    assert!(shop.commit().contains("1 commit on wf/"));
    assert_eq!(shop.pushed_files(), "");
}

#[test]
fn checks_get_the_colour_settings_that_they_would_by_hand() {
    let shop = Shop::new("touch a");
    let print = r#"echo "$NO_COLOR,$FORCE_COLOR""#;
    shop.check_with(&format!("{print} >$T/seen; printf '\\033[31mred\\033[0m alert'; false"));
    shop.begin(&["One"]);
    shop.sh("touch one");
    shop.hand_in();
    assert!(shop.assert_held("preflightWasRed").contains("    red alert"));
    assert_eq!(shop.sh("cat $T/seen"), shop.sh(print));
}
