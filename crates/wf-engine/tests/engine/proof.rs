//! Changed tests are tried on the old source, with real test runners and both kinds of view.

use wf_engine::settings::Layer;
use wf_state::{Action, ProofResult, Stage};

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
    let detail = wf_verify::proof_text(&proof);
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
        assert!(assert_proof(&shop, ProofResult::Proved).contains("on an assertion"));
        assert!(shop.prompts().contains("AssertionError: 2 != 3"));
        assert_eq!(stamp(), before);
        shop.assert_in(Stage::Compound);
    }
}

#[test]
fn idle_tests_go_back_once_before_any_reviewer_is_paid() {
    for shop in in_both_views(PYTHON, "python3 -m unittest") {
        shop.sh(PYTHON_FIX);
        python_test(&shop, "self.assertEqual(cart.total([0, 2]), 2)");
        assert_proof(&shop, ProofResult::PassesWithout);
        shop.assert_in(Stage::Implement);
        assert_eq!((shop.prompts().as_str(), shop.workflow().round()), ("", 1));
        let said = shop.ask(Action::ImplDone, "Only a clean-up.");
        assert!(said.contains("The agent says: Only a clean-up."), "{said}");
        assert!(shop.prompts().contains("also pass on the old source"));
        shop.assert_in(Stage::Compound);
    }
}

#[test]
fn a_missing_import_is_called_a_weaker_proof() {
    let shop = begun(Shop::new(PYTHON), "python3 -m unittest");
    shop.sh("echo 'RATE = 2' >tax.py; echo 'import tax' >>test_cart.py");
    assert!(assert_proof(&shop, ProofResult::Proved).contains("do not load or compile"));
}

#[test]
fn a_test_that_fails_by_itself_on_any_source_proves_nothing() {
    let files = format!(
        "{PYTHON}; echo 'import sys; sys.path.append(\"lib\")' >test_a.py; mkdir lib; touch lib/helper.py"
    );
    let shop = begun(Shop::new(&files), "python3 -m unittest");
    shop.sh(&format!("{PYTHON_FIX}; echo 'import helper' >>test_cart.py"));
    assert!(assert_proof(&shop, ProofResult::NotRun).contains("with the change too"));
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
        ("make test", ProofResult::NotRun),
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
        assert!(assert_proof(&shop, expected).contains("node --test ./cart.test.js"));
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
    assert!(assert_proof(&shop, ProofResult::NotRun).contains("a build of cart.js"));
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
