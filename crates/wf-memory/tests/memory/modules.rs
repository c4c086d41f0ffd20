//! The `module_conventions` tool, and the rules that come of it.

use serde_json::json;
use wf_memory::{Error, Rules};

use crate::Fixture;

#[test]
fn a_module_from_creation_to_deletion() {
    let fixture = Fixture::new();
    let calls = [
        json!({ "action": "list" }),
        json!({ "action": "addRule", "module": "api", "value": "a|b" }),
        json!({ "action": "create", "module": "api" }),
        json!({ "action": "create", "module": "../api", "path": "src/api" }),
        json!({ "action": "create", "module": "api", "path": "./src/api/**" }),
        json!({ "action": "create", "module": "api", "path": "src/api/" }),
        json!({ "action": "create", "module": "API", "path": "lib" }),
        json!({ "action": "addConvention", "module": "api", "value": "One route per file" }),
        json!({ "action": "add_convention", "module": "api", "value": "one route per file." }),
        json!({ "action": "addConvention", "module": "api", "value": "No globals" }),
        json!({ "action": "addRule", "module": "api", "value": "*.ts|Check the role" }),
        json!({ "action": "removeConvention", "module": "api", "index": 0 }),
        json!({ "action": "removeRule", "module": "api", "index": 1 }),
        json!({ "action": "get", "module": "api" }),
        json!({ "action": "get", "module": "web" }),
        json!({ "action": "delete", "module": "api" }),
        json!({ "action": "list" }),
    ];
    let transcript = calls.map(|call| match fixture.module(call.clone()) {
        Ok(outcome) => format!("> {call}\n{} {:?}", outcome.text, outcome.written),
        Err(error) => format!("> {call}\nerror: {error}"),
    });
    insta::assert_snapshot!(transcript.join("\n"));
}

#[test]
fn a_module_file_that_was_not_understood_is_left_alone() {
    let fixture = Fixture::new();
    fixture.write(".pi/conventions/api.json", "{ \"path\": ");
    for action in ["create", "delete", "addConvention"] {
        let call = json!({ "action": action, "module": "api", "path": "a", "value": "b" });
        assert!(matches!(fixture.module(call), Err(Error::Unreadable(_))));
    }
    assert_eq!(fixture.read(".pi/conventions/api.json"), "{ \"path\": ");
}

#[test]
fn a_full_module_refuses_more() {
    let fixture = Fixture::new();
    let conventions: Vec<_> = (0..50).map(|number| number.to_string()).collect();
    fixture.write(
        ".pi/conventions/a.JSON",
        json!({ "path": "a", "conventions": conventions }).to_string(),
    );
    let refused =
        fixture.module(json!({ "action": "addConvention", "module": "a", "value": "More" }));
    assert!(refused.unwrap_err().to_string().contains("the limit is 50"));
}

#[test]
fn pinned_rules_match_by_file_in_a_stable_order() {
    let fixture = Fixture::new();
    fixture.add("rules", "*.sql|Has a down step", &[]);
    let rules = [("*.ts", "Check the role"), ("tests/api/", "Use the fake clock")];
    let rules = rules.map(|(pattern, rule)| json!({ "pattern": pattern, "rule": rule }));
    let module = json!({ "path": "src/api", "conventions": ["No globals"], "rules": rules });
    fixture.write(".pi/conventions/api.json", module.to_string());
    let pinned = serde_json::to_string(&fixture.notes().memory().0.rules()).unwrap();
    let rules: Rules = serde_json::from_str(&pinned).unwrap();

    assert_eq!(rules.matching(&["src/web/a.ts"]), [""; 0]);
    assert_eq!(rules.matching(&["tests/api/a.ts"]), ["tests/api/: Use the fake clock"]);
    assert_eq!(
        rules.matching(&["./src/api/a.ts", "src/api/b.ts", "db/1.sql"]),
        ["*.sql: Has a down step", "src/api: No globals", "src/api, *.ts: Check the role"]
    );
}
