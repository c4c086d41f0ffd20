//! Which commands a workflow runs, and when.

use wf_engine::commands;
use wf_engine::settings::Layer;
use wf_state::{Action, Caller, Stage, Start, Transition};

use crate::shop::Shop;

const PLAN: &str = "Do it.\n```checks\necho added\nlast: echo slow\ndrop: echo old\n```";

fn started(files: &str, command: &str) -> Shop {
    let shop = Shop::new(files);
    shop.check_with(command);
    let start = Start { description: "Improve it".into(), quick: true, ..Start::default() };
    shop.drive(|engine| engine.start(start.into())).unwrap();
    shop
}

fn listed(shop: &Shop) -> Vec<String> {
    commands::list(&shop.workspace()).unwrap().commands
}

fn ran(shop: &Shop) -> Vec<String> {
    let results = shop.workflow().attempt.unwrap().preflight;
    results.into_iter().map(|result| result.ran).collect()
}

#[test]
fn a_plans_commands_apply_once_the_person_approves_them() {
    let shop = started("touch a", "echo old");
    shop.ask(Action::SetTodos, r#"["One", "Two"]"#);
    shop.ask(Action::ApprovePlan, PLAN);
    let question = shop.assert_held("planApproval");
    assert!(question.contains("`echo added` (added by the plan)"), "{question}");
    assert!(question.contains("The plan drops `echo old`."), "{question}");
    assert_eq!(listed(&shop), ["echo old"]);
    shop.decide("approve");
    shop.sh("touch one");
    shop.hand_in();
    assert_eq!(ran(&shop), ["echo added"]);
    shop.commit();
    shop.sh("touch two");
    shop.hand_in();
    assert_eq!(ran(&shop), ["echo added", "echo slow"]);
}

#[test]
fn unattended_a_plan_can_only_add_and_never_a_write() {
    let shop = started("touch a", "echo old");
    let hand_in = |plan: &str| {
        let transition = Transition::new(Action::ApprovePlan, plan, Caller::Unattended);
        shop.drive(|engine| engine.transition(transition, Default::default()))
    };
    let refusal = hand_in("```checks\ntrue && git push\n```").unwrap_err().to_string();
    assert!(refusal.contains("`git push`"), "{refusal}");
    hand_in(&PLAN.replace("drop:", "last: echo old\ndrop:")).unwrap();
    assert_eq!(listed(&shop), ["echo old", "echo added", "echo slow"]);
    assert!(!shop.workflow().keeps_for_last_todo("echo old"));
}

#[test]
fn the_persons_commands_outrank_the_plan_and_end_with_the_workflow() {
    let shop = started("echo 'def test_a(): pass' >test_a.py", "echo old");
    shop.ask(Action::ApprovePlan, PLAN);
    let warning = "no command is known to run test_a.py";
    assert!(shop.assert_held("planApproval").contains(warning));
    commands::choose(&shop.workspace(), &["pytest"]).unwrap();
    assert!(!shop.assert_held("planApproval").contains(warning));
    shop.decide("approve");
    shop.set(Layer::Personal, "maxRetries", "3");
    assert_eq!(listed(&shop), ["pytest"]);
    shop.drive(|engine| engine.send(wf_state::Event::Cancel)).unwrap();
    assert_eq!(listed(&shop), ["echo old"]);
    assert_eq!(shop.sh("git status --porcelain"), "");
}

#[test]
fn slow_commands_skip_the_rounds_between_but_not_the_tree_that_is_committed() {
    let shop = Shop::new("touch a");
    let slow = format!("cat one >>{}/slow; grep -qv bad one", shop.dir.display());
    shop.set(Layer::Personal, "preflight.finalCommands", &serde_json::json!([slow]).to_string());
    shop.begin(&["One"]);
    for version in ["flawed", "still flawed", "bad"] {
        shop.sh(&format!("echo {version} >one"));
        shop.hand_in();
    }
    assert_eq!(shop.sh("xargs <$T/slow"), "flawed bad");
    shop.assert_in(Stage::Implement);
    shop.sh("echo 4 >one");
    shop.hand_in();
    shop.commit();
    shop.assert_in(Stage::Done);
    assert_eq!(shop.sh("xargs <$T/slow"), "flawed bad 4");
}

#[test]
fn a_quick_change_to_prose_runs_linters_and_no_suite() {
    let shop = Shop::new("touch a");
    let both = r#"["echo lint", "python3 -m unittest || true"]"#;
    shop.set(Layer::Personal, "preflight.commands", both);
    shop.begin(&["One", "Two"]);
    shop.sh("echo Hello >README.md");
    shop.hand_in();
    assert_eq!(ran(&shop), ["echo lint"]);
    shop.commit();
    shop.sh("echo Again >README.md; touch cart.py");
    shop.hand_in();
    assert_eq!(ran(&shop).len(), 2);
}

#[test]
fn a_command_follows_its_folder_and_a_removed_one_is_asked_about() {
    let shop = Shop::new(r"mkdir old; printf 'test:\n\tcat a\n' >old/Makefile; touch old/a");
    shop.begin(&["One", "Two", "Three"]);
    shop.sh("mkdir apps; git mv old apps/new");
    shop.hand_in();
    shop.commit();
    shop.sh("echo 2 >apps/new/a");
    shop.hand_in();
    assert_eq!(ran(&shop), ["cd apps/new && make test"]);
    shop.commit();
    shop.sh("rm -r apps");
    shop.hand_in();
    assert!(shop.assert_held("preflightWasRed").contains("removes the folder"));
    shop.decide("excuse");
    shop.assert_in(Stage::Compound);
}

#[test]
fn commands_are_shown_as_they_run_and_known_by_either_spelling() {
    let shop = Shop::new(
        "echo .venv >.gitignore; touch pytest.ini; mkdir -p .venv/bin; touch .venv/bin/python3",
    );
    let start = Start { description: "Improve it".into(), ..Start::default() };
    shop.drive(|engine| engine.start(start.into())).unwrap();
    shop.ask(Action::ApprovePlan, "```checks\n.venv/bin/python3 -m pytest\n```");
    let question = shop.assert_held("planApproval");
    assert!(question.ends_with("Checks: `.venv/bin/python3 -m pytest`."), "{question}");
}

#[test]
fn a_followed_folder_can_be_renamed_again_or_put_back() {
    let shop = Shop::new(r"mkdir old; printf 'test:\n\tcat a\n' >old/Makefile; touch old/a");
    shop.begin(&["One"]);
    for (from, to) in [("old", "new"), ("new", "newer"), ("newer", "old")] {
        shop.sh(&format!("mv {from} {to}; touch one"));
        shop.hand_in();
        assert_eq!(ran(&shop), [format!("cd {to} && make test")]);
        shop.ask(Action::Rework, "");
    }
}

#[test]
fn a_waived_review_does_not_waive_the_full_set() {
    let shop = Shop::new("touch a");
    shop.set(Layer::Personal, "preflight.finalCommands", "grep -qv bad one");
    shop.set(Layer::Personal, "maxRetries", "9");
    shop.sh("echo 0 >one; git add one; git commit -qm One");
    shop.begin(&["One"]);
    shop.sh("echo flawed >one");
    shop.hand_in();
    shop.sh("echo bad >one; touch $T/outage");
    shop.hand_in();
    shop.decide("waive");
    shop.assert_in(Stage::Implement);
}

#[test]
fn what_an_earlier_todo_broke_is_not_called_an_old_failure() {
    let shop = Shop::new("echo .out >.gitignore; echo good >a");
    shop.check_with("cp a .out");
    shop.set(Layer::Personal, "preflight.finalCommands", "grep -q good .out");
    shop.begin(&["One", "Two"]);
    shop.sh("echo broken >a");
    shop.hand_in();
    shop.commit();
    shop.sh("touch two");
    shop.hand_in();
    shop.assert_in(Stage::Implement);
    // The build passed on this tree before, and still has to run again.
    shop.sh("echo good >.out");
    shop.hand_in();
    shop.assert_in(Stage::Implement);
}

#[test]
fn the_person_can_take_back_a_final_command_and_a_plans_delay() {
    let shop = started("touch a", "echo old");
    shop.set(Layer::Personal, "preflight.finalCommands", "echo final");
    shop.ask(Action::ApprovePlan, PLAN);
    shop.decide("approve");
    shop.set(Layer::Personal, "preflight.finalCommands", "[]");
    assert_eq!(listed(&shop), ["echo added", "echo slow"]);
    commands::choose(&shop.workspace(), &["echo slow", "last: echo added"]).unwrap();
    let waits = |command| shop.workflow().keeps_for_last_todo(command);
    assert_eq!((waits("echo slow"), waits("echo added")), (false, true));
}
