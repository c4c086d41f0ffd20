//! Branches, merges, the closing summary and the audit.

use wf_engine::Watch;
use wf_engine::audit::{Standing, audit};
use wf_engine::order::{self, Order};
use wf_engine::settings::Layer;
use wf_state::{Action, Answer, Caller, Event, Stage, Summary, Transition};

use crate::shop::Shop;

pub fn start(shop: &Shop, task: &str, adjust: impl FnOnce(&mut Order)) {
    let mut order = Order { task: task.to_owned(), quick: true, ..Order::default() };
    adjust(&mut order);
    let prepared = order::prepare(&shop.workspace(), &Watch::unobserved(), order).unwrap();
    shop.drive(|engine| engine.start(prepared)).unwrap();
}

pub fn finish(shop: &Shop, script: &str) {
    let plan = Transition::new(Action::ApprovePlan, "Do it.", Caller::Person);
    shop.drive(|engine| engine.transition(plan, Default::default())).unwrap();
    shop.sh(script);
    shop.hand_in();
    shop.commit();
}

fn standings(shop: &Shop, range: &str) -> Vec<Standing> {
    let commits = audit(&shop.workspace(), Some(range)).unwrap().commits;
    commits.iter().map(|commit| commit.status).collect()
}

#[test]
fn on_an_earlier_workflows_branch_the_person_says_where_the_task_goes() {
    for (choice, branch, files) in [
        ("continue", "csv", "a one two"),
        ("keep", "wf/add-totals", "a one two"),
        ("init", "wf/add-totals", "a two"),
    ] {
        let shop = Shop::new("touch a");
        start(&shop, "Export", |order| order.branch = Some("csv".to_owned()));
        finish(&shop, "touch one");
        start(&shop, "Add the totals", |_| {});
        assert!(shop.assert_held("headMoved").contains("from main"));
        shop.decide(choice);
        finish(&shop, "touch two");
        assert_eq!(shop.sh(&format!("git ls-tree --name-only origin/{branch} | xargs")), files);
    }
}

#[test]
fn the_person_sees_the_result_before_the_push_and_can_ask_for_more() {
    let shop = Shop::new("touch a");
    shop.begin(&["One"]);
    shop.drive(|engine| engine.send(Event::Amend("What opens a profile?".into()))).unwrap();
    shop.sh("echo 1 >one.txt");
    shop.hand_in();
    let summary = Summary {
        title: "Count to one".to_owned(),
        behaviour: "It counts, as `/tmp/wf-scratch-1/try.sh` shows.".to_owned(),
        ..Summary::default()
    };
    let compound = Transition::new(Action::CompoundDone, "", Caller::Attended);
    shop.drive(|engine| engine.transition(compound, summary)).unwrap();
    let question = shop.assert_held("planApproval");
    assert!(
        question.contains("# Count to one") && question.contains("- one.txt (+1 -0)"),
        "{question}"
    );
    assert_eq!(shop.pushed_files(), "");

    shop.drive(|engine| engine.send(Event::Decide(Answer::ReviseResult, "Add two".into())))
        .unwrap();
    shop.sh("echo 2 >two.txt");
    shop.hand_in();
    shop.ask(Action::CompoundDone, "");
    shop.decide("approve");
    assert_eq!(shop.pushed_files(), "one.txt two.txt");
    let markdown = wf_engine::description::with_title(&shop.workflow(), &Default::default());
    assert!(markdown.starts_with("# Count to one\n\nIt counts, as `try.sh` shows."), "{markdown}");
    assert!(!markdown.contains("profile"));
}

#[test]
fn a_pre_push_hooks_refusal_can_go_to_the_agent_and_a_signing_failure_cannot() {
    let shop = Shop::new("touch a");
    shop.script("hooks/pre-push", "test -e CHANGES || { echo 'CHANGES is missing'; exit 1; }");
    shop.begin(&["One"]);
    shop.sh("touch one; git config commit.gpgSign true; git config gpg.program false");
    shop.hand_in();
    shop.commit();
    shop.assert_held("commitFailed");
    shop.sh("git config commit.gpgSign false");
    shop.decide("retry");
    shop.decide("rework");
    let context = wf_session::context::for_task(&shop.workspace(), None, &[]).unwrap();
    assert!(context.message.contains("CHANGES is missing"));
    shop.sh("touch CHANGES");
    shop.hand_in();
    shop.commit();
    assert_eq!(shop.pushed_files(), "CHANGES one");
}

#[test]
fn a_todo_brings_in_the_base_and_reviewers_see_what_the_resolution_dropped() {
    let shop = Shop::new("seq 3 >a.txt");
    shop.set(Layer::Personal, "git.commitPerTodo", "false");
    shop.begin(&["One", "Merge main and fix the conflicts", "Bring in the base branch"]);
    shop.sh("git clone -q ../remote.git ../theirs; cd ../theirs; printf '1\\ntheirs\\n3\\n' >a.txt
        echo upstream >b.txt; git add -A; git -c user.name=T -c user.email=t@example.invalid commit -qm Theirs; git push -q");
    shop.sh("printf '1\\nours\\n3\\n' >a.txt");
    shop.hand_in();
    assert!(shop.commit().contains("with 1 conflict"));
    assert!(shop.hand_in().contains("markers remain in a.txt"));
    shop.sh("printf '1\\nours\\n3\\n' >a.txt; rm $T/prompts/*");
    shop.hand_in();
    assert!(shop.prompts().contains("-theirs") && !shop.prompts().contains("+upstream"));
    shop.commit();
    shop.assert_in(Stage::Done);
    assert_eq!(shop.sh("git rev-parse @^2 @{upstream}"), shop.sh("git rev-parse origin/main @"));
    assert_eq!(standings(&shop, "origin/main..HEAD"), [Standing::Reviewed; 2]);
    assert_eq!(shop.sh("git status --porcelain"), "");
}

#[test]
fn the_audit_survives_a_rebase_and_tells_every_other_kind_of_commit() {
    let shop = Shop::new("seq 20 >a.txt");
    shop.begin(&["One", "Two", "Three"]);
    shop.sh("echo one >>a.txt");
    shop.hand_in();
    shop.commit();
    shop.sh("touch $T/outage two");
    shop.hand_in();
    shop.decide("waive");
    shop.commit();
    shop.sh("rm $T/outage; touch three");
    shop.hand_in();
    shop.commit();
    shop.sh("echo 3 >three; git commit -qa --amend --no-edit; git commit -q --allow-empty -m 'By hand'
        git switch -q main; seq 0 20 >a.txt; git commit -qam Zero; git switch -q -; git rebase -q main");
    let expected = [Standing::Reviewed, Standing::Waived, Standing::Changed, Standing::Unreviewed];
    assert_eq!(standings(&shop, "main..HEAD"), expected);

    // The waiver outlasts its line, and the trailers of earlier releases are still read.
    let reworded = |commit: &str, script: &str| {
        let message = format!("git log -1 --format=%B {commit} | perl -pe '{script}'");
        standings(
            &shop,
            &shop.sh(&format!("{message} | git commit-tree -p {commit}~ {commit}^{{tree}}")),
        )
    };
    assert_eq!(reworded("@~2", "s/^Wf-Waived.*//"), [Standing::Waived]);
    for (more, expected) in [
        (r"Wf-Plan-Waived: by the person\nWf-Reviewed-By: a\nWf-Excused: make", Standing::Reviewed),
        (r"Wf-Reviewed-By: a\nWf-Finding-Waived: F1", Standing::Waived),
        ("Wf-Review-Waived: by the person", Standing::Waived),
        ("Wf-Todo: 1 One", Standing::Unreviewed),
    ] {
        assert_eq!(
            reworded("@~3", &format!(r"s/^(?=Wf-)/Wf-Workflow: wf-1\n{more}\n/")),
            [expected]
        );
    }
}

#[test]
fn without_trailers_a_commit_has_only_its_subject_and_its_reason() {
    let shop = Shop::new("touch a");
    shop.set(Layer::Personal, "git.trailers", "false");
    shop.begin(&["One"]);
    shop.sh("touch one");
    shop.hand_in();
    shop.commit();
    assert_eq!(shop.sh("git log -1 --format=%B"), "One\n\nImprove it");
}
