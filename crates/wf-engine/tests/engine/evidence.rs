//! What wf says of the tests is what they did.

use wf_engine::settings::Layer;
use wf_state::{Action, Caller, Stage, Start, Transition};

use crate::shop::Shop;

const SHOP: &str = r"printf 'def total(prices):\n    return sum(prices)\n' >cart.py
    printf 'import os, unittest, cart\nclass Cart(unittest.TestCase):\n' >test_cart.py
    echo '    def test_total(self): self.assertEqual(cart.total([1, 2]), 3)' >>test_cart.py
    echo '    def test_empty(self): self.assertEqual(cart.total([]), 0)' >>test_cart.py
    echo __pycache__ >.gitignore";

fn begun(more: &str, todos: &[&str]) -> Shop {
    let shop = Shop::new(&format!("{SHOP}\n{more}"));
    shop.check_with("python3 -m unittest");
    shop.begin(todos);
    shop
}

fn edit(shop: &Shop, file: &str, script: &str) {
    shop.sh(&format!("sed '{script}' {file} >$T/edited; cp $T/edited {file}"));
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}

#[test]
fn a_test_that_stops_running_goes_back_once_and_is_then_named() {
    for (script, how) in [
        ("s/^    def test_total/    @unittest.skip(1)\\\n&/", "skipped"),
        (
            "s/^    def test_total/    @unittest.expectedFailure\\\n&/; s/, 3)/, 4)/",
            "now expected to fail",
        ),
        ("/test_total/d", "gone"),
        ("s/test_total/later_total/", "gone"),
        ("/test_total/s/$/\\\n    test_total = None/", "gone"),
    ] {
        let shop = begun("", &["One"]);
        edit(&shop, "test_cart.py", script);
        let named = format!("no longer do: `test_cart.Cart.test_total` ({how}).");
        assert_has(&shop.hand_in(), &named);
        shop.assert_in(Stage::Implement);
        shop.hand_in();
        shop.commit();
        assert_has(&shop.prompts(), &named);
        assert_has(&shop.description(), &named);
    }
}

#[test]
fn a_test_is_lost_through_the_source_or_the_recipe_too() {
    let shop = begun(
        r#"echo '    @unittest.skipUnless(cart.total([1]), "")' >>test_cart.py
        echo '    def test_more(self): pass' >>test_cart.py"#,
        &["One"],
    );
    edit(&shop, "cart.py", "s/sum(prices)/sum(prices) * (len(prices) - 1)/");
    assert_has(&shop.hand_in(), "`test_cart.Cart.test_more` (skipped)");

    let shop = Shop::new(&format!(r"{SHOP}; printf 'test:\n\tpython3 -m unittest -v\n' >Makefile"));
    shop.begin(&["One"]);
    shop.sh(r"printf 'test:\n\ttrue\n' >Makefile");
    shop.check_with("make test");
    assert_has(&shop.hand_in(), "`test_cart.Cart.test_total` (gone)");
}

#[test]
fn a_test_that_is_only_renamed_or_moved_is_not_lost() {
    let shop = begun("", &["One"]);
    shop.sh("sed s/test_total/test_sum/ test_cart.py >test_basket.py; rm test_cart.py");
    shop.hand_in();
    shop.assert_in(Stage::Compound);
}

#[test]
fn a_loosened_test_is_named_with_what_it_demanded() {
    let shop = begun("", &["One"]);
    edit(&shop, "cart.py", "s/sum(prices)/sum(prices[1:])/");
    edit(
        &shop,
        "test_cart.py",
        r"s/Equal(cart.total(\[1, 2\]), 3)/Greater(cart.total([1, 2]), 0)/",
    );
    let said = shop.hand_in();
    assert_has(
        &said,
        "`test_cart.Cart.test_total` demanded `self.assertEqual(cart.total([1, 2]), 3)`",
    );
    assert_has(&said, "and now `self.assertGreater(cart.total([1, 2]), 0)`. As it was, it fails");
    assert_has(&said, "on the new code: `AssertionError: 2 != 3`.");

    // It is no less loosened for having no need to be.
    shop.sh("git checkout cart.py");
    assert_has(&shop.hand_in(), "and now `self.assertGreater(cart.total([1, 2]), 0)`.\n");
}

#[test]
fn no_test_that_ran_is_no_pass() {
    let shop = begun(
        "sed 's/^class/@unittest.skip(1)\\\n&/' test_cart.py >t; mv t test_cart.py",
        &["One"],
    );
    shop.sh("echo 1 >one.txt");
    assert!(!shop.hand_in().contains("passed: `python3"));
    shop.commit();
    assert_has(
        &shop.description(),
        "- No test ran: `python3 -m unittest` (0 tests, 2 more skipped or expected to fail).",
    );
    assert!(!shop.description().contains("Passed"));
}

#[test]
fn an_excuse_covers_the_tests_that_failed_before_and_leaves_the_proof_on() {
    let shop = begun("echo '    def test_old(self): self.fail()' >>test_cart.py", &["One", "Two"]);
    shop.sh("echo 'RATE = 1' >>cart.py; echo '    def test_idle(self): pass' >>test_cart.py");
    shop.hand_in();
    shop.assert_held("preflightWasRed");
    assert_has(&shop.decide("excuse"), "also pass on the old source");
    shop.sh("git checkout test_cart.py; echo '    def test_rate(self): self.assertEqual(cart.RATE, 1)' >>test_cart.py");
    shop.hand_in();
    shop.commit();
    assert_has(&shop.description(), "(4 tests, 1 failing), in `test_cart.Cart.test_old`.");

    edit(&shop, "cart.py", "s/sum(prices)/0/");
    assert_has(&shop.hand_in(), "fail only with this work: `test_cart.Cart.test_total`.");
    shop.assert_in(Stage::Implement);
}

#[test]
fn nobody_is_asked_to_excuse_a_failure_that_the_work_adds_to_an_old_one() {
    let shop = begun("echo '    def test_old(self): self.fail()' >>test_cart.py", &["One"]);
    edit(&shop, "cart.py", "s/sum(prices)/0/");
    shop.hand_in();
    shop.assert_in(Stage::Implement);
}

#[test]
fn a_test_that_fails_and_then_passes_on_one_tree_is_unsteady() {
    let shop = begun("", &["One"]);
    shop.sh(r#"echo "    def test_race(self): assert os.path.exists('$T/lucky')" >>test_cart.py"#);
    shop.hand_in();
    shop.sh("touch $T/lucky");
    shop.hand_in();
    shop.commit();
    for text in [shop.prompts(), shop.description()] {
        assert_has(&text, "Unsteady: `test_cart.Cart.test_race` failed, and then");
    }
}

#[test]
fn claims_are_about_one_commit_and_go_with_it() {
    let shop = begun("", &["One"]);
    shop.sh("echo 1 >one.txt");
    shop.hand_in();
    shop.commit();
    let commit = shop.sh("git rev-parse --short=7 HEAD");
    assert_has(
        &shop.description(),
        &format!("- Passed on {commit}: `python3 -m unittest` (2 tests).\n- Reviewed"),
    );
    shop.sh("echo 2 >one.txt; git commit -qam More");
    assert_has(&shop.description(), &format!("The commits after {commit} were not tested"));
    shop.sh("git reset -q --soft HEAD^; git commit -q --amend --no-edit");
    let description = shop.description();
    let now = wf_engine::history::as_of_now(&shop.workspace(), &shop.workflow()).unwrap();
    assert_has(&wf_session::report::story::text(&now), "in a commit that has since become");
    assert!(!wf_session::report::status::text(&now).contains("pushed"));
    assert_has(&description, "Amended, rebased or dropped since");
    assert!(
        !description.contains("Passed") && !description.contains("Reviewed by"),
        "{description}"
    );
}

#[test]
fn only_commands_that_the_person_approved_are_remembered() {
    let shop = Shop::new(&format!(r"{SHOP}; printf 'lint:\n\ttrue\n' >Makefile"));
    shop.set(Layer::Personal, "planApproval", "ask");
    let plan = |caller| {
        let start = Start { description: "Improve it".into(), quick: true, ..Start::default() };
        shop.drive(|engine| engine.start(start.into())).unwrap();
        let plan = "Go.\n```checks\nsh types\ndrop: make lint\ndrop: make tset\n```";
        let transition = Transition::new(Action::ApprovePlan, plan, caller);
        let told = shop.drive(|engine| engine.transition(transition, Default::default()));
        shop.drive(|engine| engine.send(wf_state::Event::Cancel)).unwrap();
        shop.sh("git switch -q main");
        (told.unwrap().for_person, wf_engine::commands::list(&shop.workspace()).unwrap().commands)
    };
    let (said, detected) = plan(Caller::Unattended);
    assert_has(
        &said,
        "`drop:` is not applied to `make lint`, as that takes the person's approval.",
    );
    assert_has(&said, "`drop:` is not applied to `make tset`, as that is not one of the commands.");
    assert_eq!(detected[0], "make lint");
    assert_eq!(plan(Caller::Person).1, [&detected[1], "sh types"]);
    wf_engine::commands::forget(&shop.workspace()).unwrap();
    assert_eq!(wf_engine::commands::list(&shop.workspace()).unwrap().commands, detected);
}

#[test]
fn a_test_that_added_code_keeps_from_running_or_from_failing_is_named() {
    let shop = begun("", &["One"]);
    shop.sh(
        r"printf 'class Cart(unittest.TestCase):\n    def test_new(self): pass\n' >>test_cart.py",
    );
    assert_has(&shop.hand_in(), "`test_cart.Cart.test_total` (gone)");

    shop.sh(
        "git checkout test_cart.py; echo 'cart.total = lambda it: 3 if it else 0' >>test_cart.py",
    );
    edit(&shop, "cart.py", "s/sum(prices)/0/");
    assert_has(&shop.hand_in(), "`test_cart.Cart.test_total`. As it was, it fails on the new code");
}

#[test]
fn an_excuse_does_not_cover_the_tests_that_a_runner_never_got_to() {
    let shop =
        Shop::new(&format!("{SHOP}; echo '    def test_a(self): self.fail()' >>test_cart.py"));
    shop.check_with("python3 -m unittest --failfast");
    shop.begin(&["One"]);
    edit(&shop, "cart.py", "s/sum(prices)/0/");
    shop.hand_in();
    assert_has(&shop.decide("excuse"), "fail only with this work: `test_cart.Cart.test_total`.");
    shop.assert_in(Stage::Implement);
}

#[test]
fn a_linter_of_cis_that_is_not_installed_is_named() {
    let shop = Shop::new(
        r"mkdir -p .github/workflows; touch cart.lua
        printf 'on: pull_request\njobs:\n  lint:\n    steps:\n      - run: selene .\n' >.github/workflows/ci.yml",
    );
    shop.begin(&["One"]);
    let log = wf_session::report::story::text(&shop.workflow());
    assert_has(&log, "wf cannot run all of CI, as a tool is not installed for `selene .`.");
    let verification = wf_engine::description::verified(&shop.workflow()).join("\n");
    assert_has(&verification, "Left to CI, as a tool was not installed: `selene .`.");
}

#[test]
fn the_agents_word_that_the_tests_pass_is_not_committed() {
    let shop = begun("", &["One"]);
    shop.sh("echo 1 >one.txt");
    shop.hand_in();
    let mut transition = Transition::new(Action::CompoundDone, "", Caller::Unattended);
    transition.message =
        Some("Add one\n\nIt is needed. All tests pass. Tests pass and docs are up to date.".into());
    shop.drive(|engine| engine.transition(transition, Default::default())).unwrap();
    assert!(shop.sh("git log -1 --format=%B").starts_with("Add one\n\nIt is needed.\n\n"));
}

#[test]
fn with_no_results_a_skip_is_still_named_from_the_diff() {
    let shop = Shop::new("mkdir spec; echo 'it \"adds\" do' >spec/cart_spec.rb");
    shop.begin(&["One"]);
    edit(&shop, "spec/cart_spec.rb", "s/^it/xit/");
    shop.hand_in();
    assert_has(&shop.prompts(), "spec/cart_spec.rb: tests are newly skipped");
}
