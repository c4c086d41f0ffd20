//! What a change's tests show, with real test runners and both kinds of view.

use wf_engine::settings::Layer;
use wf_engine::{Watch, verify};
use wf_state::{Action, Fate, ProofResult, Stage};

use crate::shop::Shop;

const PYTHON: &str = r"printf 'def total(prices):\n    return sum(prices[1:])\n' >cart.py
    printf 'import unittest, cart\nclass Cart(unittest.TestCase):\n' >test_cart.py
    echo '    def test_empty(self): self.assertEqual(cart.total([]), 0)' >>test_cart.py";
const PYTHON_FIX: &str = r"printf 'def total(prices):\n    return sum(prices)\n' >cart.py";

const NODE: &str = r#"echo '{"type": "module"}' >package.json
    echo 'export const total = () => 0;' >cart.js
    echo 'import test from "node:test"; import { equal } from "node:assert";' >cart.test.js
    echo 'import * as cart from "./cart.js";' >>cart.test.js"#;

const RUST: &str = r#"mkdir src; echo target >.gitignore
    printf '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n' >Cargo.toml
    echo 'pub mod cart;' >src/lib.rs
    printf '#[cfg(test)]\nmod tests {\n//HERE\n}\npub fn total() -> u8 { 0 }\n' >src/cart.rs
    cargo generate-lockfile --offline -q"#;

fn begun(shop: Shop, command: &str) -> Shop {
    shop.check_with(command);
    shop.begin(&["One"]);
    shop
}

fn in_both_views(files: &str, command: &str) -> [Shop; 2] {
    [begun(Shop::new(files), command), begun(Shop::new(files).without_mounts(), command)]
}

fn python_test(shop: &Shop, body: &str) {
    shop.sh(&format!("echo '    def test_sum(self): {body}' >>test_cart.py"));
}

#[track_caller]
fn assert_proof(shop: &Shop, expected: ProofResult) -> String {
    shop.hand_in();
    let proof = shop.workflow().proof.unwrap();
    let detail = wf_verify::evidence::proof(&proof);
    assert_eq!(proof.result, expected, "{detail}");
    detail
}

#[test]
fn reviewers_are_told_how_the_tests_fail_and_no_file_is_touched() {
    for shop in in_both_views(PYTHON, "python3 -m unittest") {
        shop.sh(PYTHON_FIX);
        python_test(&shop, "self.assertEqual(cart.total([1, 2]), 3)");
        let stamp = || shop.root.join("cart.py").metadata().unwrap().modified().unwrap();
        let before = stamp();
        assert!(
            assert_proof(&shop, ProofResult::Proved)
                .contains("`test_cart.Cart.test_sum` fails without")
        );
        assert!(shop.prompts().contains("AssertionError: 2 != 3"));
        assert_eq!(stamp(), before);
        shop.assert_in(Stage::Compound);
    }
}

#[test]
fn idle_tests_go_back_once_and_then_a_reviewer_has_to_agree() {
    for shop in in_both_views(PYTHON, "python3 -m unittest") {
        shop.sh(PYTHON_FIX);
        python_test(&shop, "self.assertEqual(cart.total([0, 2]), 2)");
        assert_proof(&shop, ProofResult::PassesWithout);
        shop.assert_in(Stage::Implement);
        assert_eq!((shop.prompts().as_str(), shop.workflow().round()), ("", 1));
        let said = shop.ask(Action::ImplDone, "Only a clean-up.");
        assert!(said.contains("The agent says: Only a clean-up."), "{said}");
        assert!(shop.prompts().contains("also pass on the old source"));
        // The stand-in calls every finding fixed, as a reviewer that skims would.
        assert!(shop.assert_held("reviewUnavailable").contains("it called F1 fixed, though"));
        shop.sh(r"printf %s 'F1: ACCEPTABLE - nothing changes\nVERDICT: PASS' >$T/reply");
        shop.decide("retry");
        shop.commit();
        assert!(shop.description().contains("test_sum`. A reviewing model accepted that."));
    }
}

#[test]
fn taking_idle_tests_out_again_is_no_answer_and_real_ones_are() {
    let shop = begun(Shop::new(PYTHON), "python3 -m unittest");
    shop.sh(PYTHON_FIX);
    python_test(&shop, "pass");
    assert_proof(&shop, ProofResult::PassesWithout);
    shop.sh(r"git checkout test_cart.py; printf %s 'F1: OPEN - test it\nVERDICT: FAIL' >$T/reply");
    assert_proof(&shop, ProofResult::NoTests);
    shop.assert_in(Stage::Implement);
    shop.sh("rm $T/reply");
    python_test(&shop, "self.assertEqual(cart.total([1, 2]), 3)");
    assert_proof(&shop, ProofResult::Proved);
    shop.assert_in(Stage::Compound);
    assert_eq!(shop.workflow().findings[0].fate, Fate::Fixed);
}

#[test]
fn a_new_function_is_proved_by_what_its_test_asserts() {
    for shop in in_both_views(PYTHON, "python3 -m unittest") {
        shop.sh(r"printf 'def fee(n):\n    if n < 0:\n        raise ValueError(n)\n    assert n > 1\n    return n + 3\n' >>cart.py");
        for weak in ["pass", "cart.fee(5)", "self.assertIsNotNone(cart.fee(5))"] {
            shop.sh("git checkout test_cart.py; echo 'from cart import fee' >>test_cart.py");
            shop.sh(&format!("printf 'class B(unittest.TestCase):\\n    def test_fee(self): {weak}\\n' >>test_cart.py"));
            shop.sh(r"printf %s 'F1: OPEN - test it\nVERDICT: FAIL' >$T/reply");
            assert!(
                assert_proof(&shop, ProofResult::Unproved).contains("A stub in place of `fee`")
            );
            shop.assert_in(Stage::Implement);
        }
        shop.sh("git checkout test_cart.py; rm $T/reply");
        python_test(&shop, "self.assertEqual(cart.fee(5), 8)");
        assert!(
            assert_proof(&shop, ProofResult::Proved).contains("needs a name that the change adds")
        );
    }
}

#[test]
fn a_line_that_no_test_checks_is_named_and_one_that_an_old_test_checks_is_not() {
    let shop =
        Shop::new(&format!("{PYTHON}; printf 'def tax(n):\\n    return n * 2\\n' >>cart.py"));
    python_test(&shop, "self.assertEqual(cart.tax(4), 8)");
    shop.sh("git commit -qam Tax");
    shop.check_with("python3 -m unittest");
    shop.sh(r"printf 'def total(prices):\n    return sum(prices)\ndef tax(n):\n    return n + n\nLIMIT = 7\n' >cart.py
        echo '    def test_all(self): self.assertEqual(cart.total([1]), 1)' >>test_cart.py");
    let verified = verify::changes(
        &shop.workspace(),
        &Watch::unobserved(),
        &Default::default(),
        &Default::default(),
    );
    let (_, proof) = verified.unwrap().tested.unwrap();
    assert_eq!(Vec::from_iter(proof.mutants.survived.iter().map(|it| it.line)), [5], "{proof:#?}");
    assert!(shop.prompts().contains("No test noticed when wf made these lines wrong: `cart.py:5`"));
}

#[test]
fn wrong_code_cannot_write_outside_its_view() {
    let shop = begun(Shop::new(PYTHON), "python3 -m unittest");
    let home = shop.dir.join("home");
    shop.sh(&format!(
        r#"touch $T/home/precious
        printf 'import os\ndef clean(dry):\n    if not dry:\n        os.remove("{}/precious")\n' >>cart.py"#,
        home.display()
    ));
    python_test(&shop, "cart.clean(True)");
    shop.hand_in();
    if wf_sandbox::Level::any_works(wf_sandbox::Cap::Best) {
        assert!(shop.workflow().proof.unwrap().mutants.noticed > 0);
        assert!(home.join("precious").exists());
    }
}

#[test]
fn a_test_that_needs_the_others_is_tried_with_them() {
    let files = format!(
        "{PYTHON}; echo 'import sys; sys.path.append(\"lib\")' >test_a.py; mkdir lib; touch lib/helper.py"
    );
    let shop = begun(Shop::new(&files), "python3 -m unittest");
    shop.sh(&format!("{PYTHON_FIX}; echo 'import helper' >>test_cart.py"));
    assert_proof(&shop, ProofResult::PassesWithout);
}

#[test]
fn without_both_sides_or_the_setting_nothing_is_tried() {
    let shop = begun(Shop::new(PYTHON), "python3 -m unittest");
    shop.sh(PYTHON_FIX);
    assert_proof(&shop, ProofResult::NoTests);
    assert!(shop.prompts().contains("The source changed, and no test did."));
    shop.ask(Action::Rework, "");
    shop.sh("git checkout cart.py");
    python_test(&shop, "pass");
    assert!(assert_proof(&shop, ProofResult::NotRun).contains("only tests changed"));
    shop.ask(Action::Rework, "");
    shop.sh(PYTHON_FIX);
    shop.set(Layer::Personal, "preflight.proof", "false");
    assert!(assert_proof(&shop, ProofResult::NotRun).contains("preflight.proof"));
}

#[test]
fn a_linter_that_fails_on_the_old_source_is_no_proof() {
    let files = format!(
        r"{PYTHON}; printf 'test:\n\t./pylint\n\tmkdir -p out\n\tpython3 -m unittest\n' >Makefile
        printf '#!/usr/bin/env python3\nexit(\42[1:]\42 in open(\42cart.py\42).read())' >pylint; chmod +x pylint"
    );
    for (command, expected) in [
        ("./pylint && python3 -m unittest", ProofResult::PassesWithout),
        ("make test", ProofResult::Unproved),
    ] {
        let shop = begun(Shop::new(&files), command);
        shop.sh(PYTHON_FIX);
        python_test(&shop, "pass");
        assert_proof(&shop, expected);
    }
}

#[test]
fn with_nodes_runner() {
    for (value, expected) in
        [("cart.total()", ProofResult::Proved), ("3", ProofResult::PassesWithout)]
    {
        let shop = begun(Shop::new(NODE), "node --test");
        shop.sh(&format!(
            r#"echo 'export const total = () => 3;' >cart.js
            echo 'test("adds up", () => equal({value}, 3));' >>cart.test.js"#
        ));
        assert!(assert_proof(&shop, expected).contains("`cart.test.js > adds up`"));
    }
}

#[test]
fn tests_that_import_an_ignored_build_are_not_called_idle() {
    let files = format!(
        "{NODE}; echo dist >.gitignore; sed 's,./cart,./dist/cart,' cart.test.js >t; mv t cart.test.js"
    );
    let shop = begun(Shop::new(&files), "node --test");
    shop.sh(r#"echo 'export const total = () => 3;' >cart.js; mkdir dist; cp cart.js dist
        echo 'test("adds up", () => equal(cart.total(), 3));' >>cart.test.js"#);
    assert!(assert_proof(&shop, ProofResult::NotRun).contains("the tests use dist"));
}

#[test]
fn rust_tests_inside_a_source_file_and_the_next_build_is_of_the_new_source() {
    const TEST: &str = "cargo test --offline --lib --target-dir target";
    for shop in in_both_views(RUST, TEST) {
        let write = |value: &str| {
            shop.sh(&format!(
                r"git show HEAD:src/cart.rs | sed 's/{{ 0 }}/{{ 3 }}/
                s,//HERE,#[test] fn adds_up() {{ assert!({value} == 3) }},' >src/cart.rs"
            ))
        };
        write("3");
        assert_proof(&shop, ProofResult::PassesWithout);
        write("super::total()");
        assert!(assert_proof(&shop, ProofResult::Proved).contains("cart::tests::adds_up"));
        shop.sh(TEST);
    }
}

fn with_example() -> Shop {
    let example =
        r"printf '/// ```\n/// assert_eq!(shop::fee(), 1);\n/// ```\npub fn fee() -> u8 { 1 }\n'";
    let shop = Shop::new(&format!("{RUST}; {example} >>src/lib.rs"));
    begun(shop, "cargo test --offline --target-dir target")
}

#[test]
fn an_example_that_is_only_compiled_now_is_lost() {
    let shop = with_example();
    shop.sh("sed '2s/$/no_run/; s/{ 1 }/{ 2 }/' src/lib.rs >t; mv t src/lib.rs");
    let said = shop.hand_in();
    assert!(said.contains("no longer do: `src/lib.rs - fee` (gone)"), "{said}");
    shop.assert_in(Stage::Implement);
}

#[test]
fn a_changed_example_is_tried_on_the_old_source() {
    let shop = with_example();
    shop.sh("sed s/1/2/ src/lib.rs >t; mv t src/lib.rs");
    let detail = assert_proof(&shop, ProofResult::Proved);
    assert!(detail.contains("fee` fails without the change"), "{detail}");
}

#[test]
fn of_many_changed_assertions_the_most_changed_is_shown_first() {
    let asserts = r#"for n in 1 2 3 4 5 6; do echo "        self.assertEqual(cart.total([0, $n]), $n)"; done"#;
    let files = format!("{PYTHON}; (echo '    def test_many(self):'; {asserts}) >>test_cart.py");
    let shop = begun(Shop::new(&files), "python3 -m unittest");
    shop.sh(&format!(
        r"{PYTHON_FIX}; sed 's/\[0, 6\]), 6/[7]), 7/; s/\[0, /[/' test_cart.py >t; mv t test_cart.py"
    ));
    let said = shop.hand_in();
    let first = "demanded `self.assertEqual(cart.total([0, 6]), 6); ";
    assert!(said.contains(first) && said.contains("now `self.assertEqual(cart.total([7]), 7); "));
}

#[test]
fn a_move_is_no_proof() {
    let shop = begun(Shop::new(PYTHON), "python3 -m unittest");
    shop.sh("mv cart.py basket.py; sed s/cart/basket/g test_cart.py >t; mv t test_cart.py");
    assert_proof(&shop, ProofResult::PassesWithout);
}

#[test]
fn a_fixture_that_another_test_reads_is_proof() {
    let files = format!(
        "{PYTHON}; mkdir fixtures; echo 0 >fixtures/price
        printf 'import unittest\\nclass A(unittest.TestCase):\\n' >test_other.py
        echo '    def test_it(self): p = int(open(\"fixtures/price\").read()); assert cart.total([p]) == p' >>test_cart.py"
    );
    let shop = begun(Shop::new(&files), "python3 -m unittest");
    shop.sh(&format!(
        "{PYTHON_FIX}; echo 5 >fixtures/price; echo '    def test_idle(self): pass' >>test_other.py"
    ));
    assert_proof(&shop, ProofResult::Proved);
}

#[test]
fn taking_away_an_expected_failure_changes_a_test() {
    let shop = Shop::new(&format!(
        "{PYTHON}; echo '    @unittest.expectedFailure' >>test_cart.py
        echo '    def test_sum(self): self.assertEqual(cart.total([1]), 1)' >>test_cart.py"
    ));
    let shop = begun(shop, "python3 -m unittest");
    shop.sh(&format!("{PYTHON_FIX}; grep -v @ test_cart.py >t; mv t test_cart.py"));
    assert_proof(&shop, ProofResult::Proved);
}

#[test]
fn a_runner_that_is_not_known_is_judged_by_its_exit_status_and_wf_says_so() {
    let files = r"mkdir tests; echo 'echo 1' >total.sh; echo true >tests/total.sh; echo '. tests/total.sh' >run-tests";
    let shop = begun(Shop::new(files), "sh run-tests");
    shop.sh(r"echo 'echo 2' >total.sh; echo 'test $(sh total.sh) = 2' >tests/total.sh");
    assert!(assert_proof(&shop, ProofResult::Proved).contains("wf cannot tell in which test"));
    shop.commit();
    assert!(shop.description().contains("`sh run-tests` (exit status only)"));
}

#[test]
fn a_test_that_a_function_exists_or_succeeds_is_no_proof() {
    let shop = begun(Shop::new(PYTHON), "python3 -m unittest");
    shop.sh(r"printf 'def fee(n):\n    raise NotImplementedError\n' >>cart.py");
    python_test(&shop, "self.assertTrue(hasattr(cart, \"fee\"))");
    assert_proof(&shop, ProofResult::Unproved);

    let shop = begun(Shop::new(RUST), "cargo test --offline --lib --target-dir target");
    shop.sh(r#"cat >>src/lib.rs <<END
pub struct Cents(pub u32);
pub fn parse(text: &str) -> Result<Cents, ()> {
    if text.is_empty() {
        return Err(());
    }
    Ok(Cents(text.len() as u32 * 100))
}
#[test]
fn parses() { assert!(parse("1").is_ok()); }
END"#);
    assert!(assert_proof(&shop, ProofResult::Unproved).contains("not when its result is wrong"));
}

#[test]
fn a_test_that_asserts_nothing_is_unproved_even_if_every_mutant_crashes_it() {
    let shop = begun(Shop::new(PYTHON), "python3 -m unittest");
    shop.sh(r"printf 'def names():\n    return list()\n' >>cart.py");
    python_test(&shop, "len(cart.names())");
    assert_proof(&shop, ProofResult::Unproved);
}

#[test]
fn a_test_in_a_base_class_is_tried_through_those_that_inherit_it() {
    let files = format!(
        r"{PYTHON}; mkdir tests; printf 'import cart\nclass Base:\n    def test_it(self): pass\n' >tests/__init__.py
        printf 'import unittest, tests\nclass A(unittest.TestCase, tests.Base): pass\n' >tests/test_a.py"
    );
    let shop = begun(Shop::new(&files), "python3 -m unittest");
    shop.sh(&format!("{PYTHON_FIX}; echo '    def test_sum(self): assert cart.total([1]) == 1' >>tests/__init__.py"));
    assert!(assert_proof(&shop, ProofResult::Proved).contains("`tests.test_a.A.test_sum` fails"));
}
