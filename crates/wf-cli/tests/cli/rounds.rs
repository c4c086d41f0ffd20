//! Rounds of checks and reviews: what they cost, what ends them, and what they hold the work to.

use serde_json::json;

use crate::shop::{Shop, WORK, assert_has};

#[test]
fn a_reviewer_that_never_relents_ends_in_a_hold_and_a_waiver_is_the_persons() {
    let shop = Shop::with_settings(json!({ "maxRetries": 3 }));
    shop.begin("");
    shop.object("`a.js:1` throws on an empty list.");
    shop.hand_in("echo one >a.js").exits(1);
    shop.wf("transition implDone --content 'Please look again.'").exits(1);
    assert_eq!(shop.prompts().len(), 1, "a repeat costs nothing");
    let answered = shop.wf("transition implDone --content 'F1: the list is never empty.'");
    assert_eq!(answered.holds("reviewLimit")["findings"].as_array().unwrap().len(), 1);
    assert_has(&shop.prompts()[0], &["F1", "the list is never empty"], &[]);
    shop.wf("decide waive");
    shop.finish().reaches("done");
    let trailers = shop.sh("git log -1 --format='%(trailers)'");
    assert_has(&trailers, &["-waived\nWf-Waived: review"], &[]);
    assert_eq!(shop.json(&["log"])["todos"][0]["pass"]["by"], json!({"waiver": "reviewLimit"}));
}

#[test]
fn max_cost_holds_before_more_is_spent() {
    let shop = Shop::with_settings(json!({ "maxCost": 0.001 }));
    shop.begin_in_full("Do it");
    shop.hand_in(WORK).holds("reviewLimit");
    assert_eq!(shop.prompts().len(), 1, "only the plan was reviewed");
    shop.wf("decide continue").reaches("compound");
}

#[test]
fn one_reviewers_outage_does_not_hide_anothers_findings_and_all_get_the_custom_checks() {
    let shop = Shop::with(
        r"mkdir -p docs/checks; printf 'Flag floats in prices.\r\n' >docs/checks/money.MD",
    );
    shop.wf(
        "settings set --local stages.verify.models '[\"scripted/critic\", \"scripted/judge\"]'",
    );
    shop.begin_in_full("Do it");
    shop.object("`price.js:1` uses floats.");
    shop.write("../reply.judge", "");
    let failed = shop.hand_in("echo 0.1 + 0.2 >price.js").exits(1);
    failed.says("uses floats").says("scripted/judge").says("VERDICT: FAIL");
    for prompt in shop.prompts() {
        assert_has(&prompt, &["Flag floats in prices"], &[]);
    }
}

#[test]
fn checks_fail_a_round_before_any_model_is_paid_and_only_the_person_excuses_an_old_failure() {
    let commands = ["test ! -f bug || { echo 'expected 2, got 3'; exit 1; }", "test -f mended"];
    let shop = Shop::with_settings(json!({ "preflight": { "commands": commands } }));
    shop.begin("");
    shop.hand_in("touch bug").holds("preflightWasRed");
    shop.wf("decide excuse").exits(1).says("expected 2, got 3").says("VERDICT: FAIL");
    assert_eq!(shop.prompts().len(), 0);
    shop.pass("mv bug fine").says("Still failing, which you excused").says("VERDICT: PASS");
}

#[test]
fn a_plan_and_a_branch_get_the_same_review_outside_a_workflow() {
    let shop = Shop::new();
    shop.write("../plan.md", "Do it well.");
    shop.write("../reply", r"WARNING: `new.js:1` has no rollback.\n\nVERDICT: PASS");
    shop.wf("verify plan ../plan.md").exits(0);
    shop.sh("git switch -qc topic; echo committed >new.js; git add -A; git commit -qm 'Add it'");
    let failed = shop.wf("verify impl --base main").exits(1);
    assert_eq!(failed["pass"], false);
    let findings = failed["findings"].as_array().unwrap();
    assert_eq!(Vec::from_iter(findings.iter().map(|it| &it["severity"])), ["warning"]);
    assert_has(&shop.prompts().concat(), &["+committed"], &[]);
    assert_eq!(shop.wf("status")["active"], false);
}

#[test]
fn the_agent_cannot_take_the_persons_rules_away_in_a_commit_that_passed_review() {
    let shop = Shop::new();
    shop.sh("wf settings set --local notes repository");
    shop.wf("memory add rules '*|Never log secrets'");
    shop.begin("");
    shop.pass(WORK);
    for action in ["clear", "remove"] {
        let request = json!({ "input": { "action": action, "category": "rules", "index": 0 } });
        shop.wf(&format!("hook memory <<<'{request}'")).says("only the person");
    }
    shop.finish().reaches("done");
    assert_has(&shop.sh("git show @:.pi/workflow-memory.json"), &["Never log secrets"], &[]);
}
