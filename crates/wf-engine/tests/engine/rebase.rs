//! Replaying a branch on its base, and putting the person's words on it.

use wf_engine::audit::audit;
use wf_engine::rebase::Wish;
use wf_engine::settings::Layer;
use wf_session::{Told, editing};
use wf_state::{Action, Branching, Caller, Event, ForgeComment, Stage, Start, Summary, Transition};

use crate::shop::{Shop, transition};

const SQUASH: Wish = Wish { squash: true, edit: false };

/// A pushed branch with a commit for each message and script.
fn branch(commits: &[(&str, &str)]) -> Shop {
    let shop = Shop::new("seq 9 >a; echo 1 >b");
    shop.check_with("$T/check");
    shop.begin(&Vec::from_iter(commits.iter().map(|(message, _)| *message)));
    for (message, script) in commits {
        shop.sh(script);
        hand_in(&shop, message, Caller::Unattended);
    }
    shop
}

fn hand_in(shop: &Shop, message: &str, caller: Caller) {
    let mut hand_in = Transition::new(Action::ImplDone, "", caller);
    hand_in.message = Some(message.to_owned());
    shop.drive(|engine| engine.transition(hand_in, Default::default())).unwrap();
}

fn they_push(shop: &Shop, branch: &str, script: &str) {
    shop.sh(&format!(
        "rm -rf $T/theirs; git clone -qb {branch} $T/remote.git $T/theirs; cd $T/theirs; {script}
        git add -A; git -c user.name=B -c user.email=b@b commit -qm Theirs; git push -q"
    ));
}

fn rebase(shop: &Shop, wish: Wish) -> anyhow::Result<Told> {
    shop.drive(|engine| engine.rebase(wish, Start::default()))
}

/// Each commit's standing and subject, once the remote is seen to have them on its base.
#[track_caller]
fn pushed(shop: &Shop) -> Vec<String> {
    shop.assert_in(Stage::Done);
    shop.sh("git fetch -q; test $(git rev-parse HEAD) = $(git rev-parse @{u}); git merge-base --is-ancestor origin/main HEAD");
    let commits = audit(&shop.workspace(), None).unwrap().commits;
    commits.iter().map(|it| format!("{:?} {}", it.status, it.subject)).collect()
}

fn description(shop: &Shop) -> String {
    let workspace = shop.workspace();
    let workflow =
        wf_engine::history::with_earlier_work(&workspace, &workspace.workflow_of_branch().unwrap());
    wf_engine::description::of(&workflow.unwrap(), &Default::default())
}

#[test]
fn a_clean_replay_is_tested_keeps_its_review_and_folds_its_fixes() {
    let shop = branch(&[
        ("One", "echo tok1 >one"),
        ("Two", "echo 2 >two"),
        ("fixup! One", "echo tok2 >one"),
    ]);
    they_push(&shop, "main", "echo tok3 >new");
    shop.set(Layer::Local, "git.signOff", "true");
    shop.set(Layer::Project, "maxRetries", "4");
    let (old, prompts) = (shop.sh("echo mine >b; git rev-parse HEAD"), shop.prompts());

    let told = rebase(&shop, Wish::default()).unwrap().for_person;
    assert_eq!(pushed(&shop), ["Reviewed One", "Reviewed Two"], "{told}");
    assert_eq!(
        shop.sh("git show HEAD~:one; git status -s; git log --format=%b | grep -c ^Signed"),
        "tok2\n M b\n?? .pi/\n2"
    );
    assert_eq!(shop.sh("git rev-parse --glob=refs/wf/rebase"), old);
    assert_eq!(shop.sh("tail -1 $T/checks.log | grep -o 'tok.' | sort | xargs"), "tok2 tok3");
    assert_eq!(shop.prompts(), prompts);
    let text = description(&shop);
    assert!(
        text.contains(&format!("Passed on {}", shop.sh("git rev-parse --short=7 HEAD"))),
        "{text}"
    );
    assert!(text.contains("with no conflict") && !text.contains("Amended"), "{text}");
    assert!(rebase(&shop, Wish::default()).unwrap().for_person.contains("nothing was done"));
}

#[test]
fn conflicts_and_failing_checks_are_mended_and_reviewed() {
    let shop = branch(&[("One", "sed -i.x s/5/five/ a; rm a.x"), ("Two", "echo 2 >two")]);
    they_push(&shop, "main", "sed -i.x s/5/V/ a; rm a.x");
    let before = shop.sh("git rev-parse HEAD");
    assert!(rebase(&shop, Wish::default()).unwrap().for_person.contains("1 conflict: a"));
    assert!(rebase(&shop, Wish::default()).unwrap().for_person.contains("markers remain"));
    shop.drive(|engine| engine.send(Event::Cancel)).unwrap();
    assert_eq!(shop.sh("git status -s; git rev-parse HEAD"), before);

    rebase(&shop, Wish::default()).unwrap();
    shop.sh("seq 9 | sed s/5/flawed/ >a");
    rebase(&shop, Wish::default()).unwrap();
    assert_eq!(shop.sh("git rev-parse HEAD"), before);
    shop.sh("seq 9 | sed s/5/both/ >a");
    rebase(&shop, Wish::default()).unwrap();
    assert_eq!(pushed(&shop), ["Reviewed One", "Reviewed Two"]);
    assert_eq!(shop.sh("git show HEAD~:a | grep -c both; git status -s"), "1");

    // The base passes by itself, and so does the branch.
    shop.check_with("! test -e two -a -e clash");
    they_push(&shop, "main", "touch clash");
    rebase(&shop, SQUASH).unwrap();
    shop.assert_in(Stage::Implement);
    shop.sh("mv two three");
    rebase(&shop, SQUASH).unwrap();
    assert_eq!(pushed(&shop), ["Reviewed Improve it"]);
    assert!(description(&shop).contains("changes that a model has reviewed"));
}

#[test]
fn a_rebase_vouches_for_nothing_that_was_not_reviewed() {
    let merge = "git fetch -q; git merge -q --no-edit origin/main";
    for (mine, wish, expected) in [
        (merge.to_owned(), Wish::default(), &["Reviewed One"][..]),
        (
            format!("{merge}; touch x; git add x; git commit -q --amend --no-edit"),
            Wish::default(),
            &["Unreviewed One"],
        ),
        (
            "touch x; git add x; git commit -q --amend --no-edit".into(),
            Wish::default(),
            &["Changed One"],
        ),
        (
            "touch x; git add x; git commit -qm Mine".into(),
            Wish::default(),
            &["Reviewed One", "Unreviewed Mine"],
        ),
        ("touch x; git add x; git commit -qm Mine".into(), SQUASH, &["Unreviewed One"]),
    ] {
        let shop = branch(&[("One", "echo 1 >one")]);
        they_push(&shop, "main", "touch new");
        shop.sh(&mine);
        let told = rebase(&shop, wish).unwrap().for_person;
        assert_eq!(pushed(&shop), expected, "{mine}");
        assert_eq!(told.contains("`wf audit` fails"), mine != merge, "{told}");
        assert_eq!(description(&shop).contains("no review on record"), mine != merge);
    }
}

#[test]
fn someone_elses_push_is_never_overwritten() {
    let shop = branch(&[("One", "echo 1 >one")]);
    let name = shop.sh("git branch --show-current");
    let theirs = || shop.sh(&format!("git -C $T/remote.git log -1 --format=%s {name}"));
    let follow = |refusal: anyhow::Error| {
        shop.sh(&format!(
            "git config pull.ff only; {}",
            refusal.to_string().split('`').nth(1).unwrap()
        ));
    };
    they_push(&shop, "main", "touch new");
    they_push(&shop, &name, "touch early");
    follow(rebase(&shop, Wish::default()).unwrap_err());

    // This one comes while the checks run, and a fetch hides it from a plain --force-with-lease.
    let act = |engine: wf_engine::Engine<'_>| engine.rebase(Wish::default(), Start::default());
    let meanwhile = |_, _: &_| {
        they_push(&shop, &name, "touch late");
        shop.sh("git fetch -q");
    };
    shop.drive_pausing(&["after-reading"], act, meanwhile).unwrap();
    shop.decide("retry");
    assert!(shop.assert_held("pushFailed").contains("never overwrites"));
    shop.decide("skip");
    assert_eq!(theirs(), "Theirs");
    follow(rebase(&shop, Wish::default()).unwrap_err());
    rebase(&shop, Wish::default()).unwrap();
    assert_eq!(pushed(&shop), ["Reviewed One", "Unreviewed Theirs", "Unreviewed Theirs"]);
    assert_eq!(shop.sh("git log -1 --format=%an"), "B");

    shop.sh("git -C $T/remote.git branch -f $(git branch --show-current) $(git rev-parse HEAD~)");
    assert!(rebase(&shop, SQUASH).unwrap_err().to_string().contains("never overwrites"));
}

#[test]
fn a_plan_that_has_the_agent_rebase_is_refused() {
    let shop = branch(&[("One", "echo 1 >one")]);
    let start =
        Start { description: "Tidy up".into(), branching: Branching::Here, ..Start::default() };
    shop.drive(|engine| engine.start(start.into())).unwrap();
    let refusal = shop.drive(transition(Action::ApprovePlan, "## TODO 1: Rebase onto main"));
    assert!(refusal.unwrap_err().to_string().contains("`wf rebase"));
    assert!(rebase(&shop, SQUASH).unwrap_err().to_string().contains("already active"));
}

#[test]
fn the_person_has_the_last_word_on_messages_and_the_description() {
    let shop = Shop::new("echo 1 >a");
    shop.check_with("true");
    shop.script("hooks/commit-msg", "! grep -q rude \"$1\"");
    shop.begin(&["First", "Second"]);
    for name in ["One", "Two"] {
        shop.sh(&format!("touch {name}"));
        hand_in(&shop, &format!("{name}\n\nBecause of {name}."), Caller::Attended);
    }
    let edit = |from: &str, to: &str| {
        let workflow = shop.workspace().workflow_to_edit(false).unwrap();
        let edited = editing::document(&workflow).replace(from, to).replace('\n', "\r\n");
        shop.drive(|engine| engine.edit(&workflow, editing::changes(&workflow, &edited)))
            .unwrap()
            .for_person
    };
    let trees = shop.sh("git log --format=%T");
    assert!(
        edit("Because of One.", "Something rude.").contains("You wrote:\n\nOne\n\nSomething rude.")
    );
    edit("One\n\nBecause of One.", "Mine\n\nWf-Waived: plan");
    edit("==== Description\n", "==== Description\nCloses #7, @ana.\n");
    edit("Improve it", "My title");
    edit("- Reviewed by models.", "I read it.");
    edit("Because of Two.", "Because.");
    assert!(shop.assert_held("planApproval").contains("# My title\n\nCloses #7, @ana."));
    shop.decide("approve");
    assert_eq!(pushed(&shop), ["Reviewed Mine", "Reviewed Two"]);
    assert_eq!(shop.sh("git log --format=%T"), trees);
    let text = description(&shop);
    assert!(text.ends_with("I read it."), "{text}");
    assert!(text.contains(&shop.sh("git rev-parse --short=7 @")), "{text}");

    // Only a rebase can reword what is pushed.
    assert!(!editing::document(&shop.workflow()).contains("==== Commit"));
    rebase(&shop, Wish { squash: false, edit: true }).unwrap();
    edit("Two\n\n", "Also mine\n\n");
    shop.decide("approve");
    assert_eq!(pushed(&shop), ["Reviewed Mine", "Reviewed Also mine"]);
    edit("Closes #7", "After the rebase");
    let text = description(&shop);
    assert!(text.starts_with("After the rebase") && !text.contains("Amended"), "{text}");
}

#[test]
fn a_resolved_file_does_not_hide_a_commit_of_the_persons() {
    let shop = branch(&[("One", "seq 9 | sed s/2/two/ >a")]);
    shop.sh("seq 9 | sed s/9/mine/ >a; git commit -qam Mine");
    they_push(&shop, "main", "rm a; seq 9 | sed s/2/II/ >renamed");
    rebase(&shop, Wish::default()).unwrap();
    assert_eq!(pushed(&shop), ["Unreviewed One"]);
}

#[test]
fn what_the_base_has_taken_or_dropped_does_not_come_back() {
    let shop = branch(&[("Debug", "echo 1 >debug"), ("Tidy", "rm debug; touch two")]);
    shop.sh("git commit -qm Empty --allow-empty");
    they_push(&shop, "main", "echo 1 >debug; touch secret");
    assert!(rebase(&shop, Wish::default()).unwrap().for_person.contains("had them:\n- Debug"));
    assert_eq!(pushed(&shop), ["Reviewed Tidy", "Unreviewed Empty"]);
    assert_eq!(shop.sh("git ls-files | xargs"), "a b secret two");
    shop.sh("cd $T/theirs; git rm -q secret; git -c user.name=B -c user.email=b@b commit -qm Clean --amend; git push -qf");
    rebase(&shop, Wish::default()).unwrap();
    assert_eq!(pushed(&shop), ["Reviewed Tidy", "Unreviewed Empty"]);
    assert_eq!(shop.sh("git ls-files | xargs"), "a b two");
}

#[test]
fn a_lease_does_not_outlast_a_change_of_the_branch() {
    let shop = branch(&[("One", "echo 1 >one")]);
    let mine = shop.sh("git rev-parse HEAD");
    they_push(&shop, &shop.sh("git branch --show-current"), "touch theirs");
    shop.sh("git pull -q --ff-only");
    rebase(&shop, Wish { squash: true, edit: true }).unwrap();
    shop.sh(&format!("git reset -q --hard {mine}"));
    shop.decide("approve");
    assert!(shop.assert_held("headMoved").contains("cannot go on"));
    assert!(shop.drive(crate::shop::decision("accept")).is_err());
    shop.decide("cancel");
    assert!(rebase(&shop, SQUASH).unwrap_err().to_string().contains("never overwrites"));
}

#[test]
fn the_audit_fails_a_workflow_that_is_half_finished() {
    let shop = Shop::new("echo 1 >a");
    shop.begin(&["First", "Merge main"]);
    shop.sh("touch one");
    hand_in(&shop, "One", Caller::Unattended);
    // The last TODO had nothing to commit.
    assert_eq!(pushed(&shop), ["Reviewed One"]);
    assert!(audit(&shop.workspace(), None).unwrap().ok);

    shop.sh("git switch -q main");
    shop.begin(&["First", "Second"]);
    shop.sh("touch one");
    hand_in(&shop, "One", Caller::Unattended);
    shop.drive(|engine| engine.send(Event::Cancel)).unwrap();
    they_push(&shop, "main", "touch new");
    rebase(&shop, Wish::default()).unwrap();
    let found = audit(&shop.workspace(), None).unwrap();
    assert_eq!((found.ok, found.unfinished), (false, Some((1, 2))));
}

#[test]
fn a_conflict_in_a_page_does_not_spare_the_tests() {
    let shop = branch(&[("One", "echo mine >NEWS.md; touch one")]);
    shop.sh("printf 'test:\\n\\t@! test -e clash\\n' >$T/Makefile");
    shop.check_with("make -f $T/Makefile test");
    they_push(&shop, "main", "echo theirs >NEWS.md");
    rebase(&shop, Wish::default()).unwrap();
    shop.sh("echo both >NEWS.md");
    assert!(rebase(&shop, Wish::default()).unwrap().for_person.contains("Checks passed"));
}

#[test]
fn a_follow_up_leaves_one_description_of_the_whole() {
    let shop = Shop::new("echo 1 >a");
    let work = |file: &str, session: Option<&str>, behaviour: &str, limits: &str| {
        let branching = if file == "one" { Branching::New } else { Branching::Here };
        let session = session.map(str::to_owned);
        let start = Start {
            description: format!("Add {file}"),
            quick: true,
            branching,
            session,
            ..Start::default()
        };
        shop.drive(|engine| engine.start(start.into())).unwrap();
        shop.ask(Action::ApprovePlan, "Do it.");
        shop.sh(&format!("touch {file}"));
        shop.hand_in();
        let summary =
            Summary { title: String::new(), behaviour: behaviour.into(), limits: limits.into() };
        let done = Transition::new(Action::CompoundDone, "", Caller::Unattended);
        shop.drive(|engine| engine.transition(done, summary)).unwrap();
        description(&shop)
    };
    work("one", None, "It counts.", "Only to one.");
    // From a terminal, nobody was shown what is there.
    assert!(
        work("two", None, "To two.", "")
            .starts_with("It counts.\n\nTo two.\n\n## Known limits\n\nOnly to one.")
    );
    shop.sh("git commit -qm Mine --allow-empty");
    let text = work("three", Some("agent"), "It counts to three.", "None");
    assert!(text.starts_with("It counts to three.\n\n## Verification"), "{text}");
    assert_eq!(text.matches("Reviewed by models.").count(), 1);
    assert!(text.contains("also changed outside wf"), "{text}");
    assert_eq!(wf_engine::description::title(&shop.workflow(), &Default::default()), "Add one");
}

/// A pushed branch for issue 7, with a commit and then a follow-up that answers a comment.
fn followed_up(behaviour: &str) -> Shop {
    let shop = Shop::new("echo 1 >a");
    let comment =
        ForgeComment { label: "C1".into(), gist: "Two".into(), handle: "1".into(), answer: None };
    let first = Start { issue: Some(7), ..Start::default() };
    let second = Start { comments: vec![comment], branching: Branching::Here, ..Start::default() };
    for (file, start) in [("one", first), ("two", second)] {
        let session = Some("agent".to_owned());
        let start = Start { description: format!("Add {file}"), quick: true, session, ..start };
        shop.drive(|engine| engine.start(start.into())).unwrap();
        shop.ask(Action::ApprovePlan, "Do it.");
        shop.sh(&format!("touch {file}"));
        shop.ask(Action::ImplDone, "C1: done");
        let summary = Summary { behaviour: behaviour.into(), ..Summary::default() };
        let done = Transition::new(Action::CompoundDone, "", Caller::Unattended);
        shop.drive(|engine| engine.transition(done, summary)).unwrap();
    }
    shop
}

#[test]
fn an_issue_is_closed_once_and_a_commit_amended_by_hand_leaves_the_words_editable() {
    let shop = followed_up("Fixes #7");
    assert!(description(&shop).starts_with("Fixes #7\n\n## Verification"));
    let document = || editing::document(&shop.workspace().workflow_to_edit(false).unwrap());
    assert!(document().contains(&format!("Done in {}.", shop.sh("git rev-parse --short=7 @"))));
    shop.sh("git commit -q --amend -m Mine");
    assert!(document().contains("==== Description\n\nFixes #7"));
    assert!(document().contains("may differ: \"Add two\"."), "{}", document());
}

#[test]
fn with_trailers_off_a_rebase_takes_them_out_and_knows_its_own_commits() {
    let shop = followed_up("Implements #7.");
    shop.set(Layer::Local, "git.trailers", "false");
    they_push(&shop, "main", "touch new");
    rebase(&shop, Wish::default()).unwrap();
    assert_eq!(pushed(&shop), ["Unreviewed Add one", "Unreviewed Add two"]);
    let text = description(&shop);
    assert!(text.contains("Closes #7.") && text.ends_with("with no conflict."), "{text}");

    shop.sh("touch x; git add x; git commit -qm Mine");
    rebase(&shop, SQUASH).unwrap();
    assert!(description(&shop).ends_with("changes with no review on record."));
}

#[test]
fn the_persons_verification_lasts_until_the_branch_changes() {
    let shop = branch(&[("One", "echo 1 >one")]);
    let edit = |to: &str| {
        let workflow = shop.workspace().workflow_to_edit(false).unwrap();
        let edited = editing::document(&workflow).replace("- Reviewed by models.", to);
        let edits = editing::changes(&workflow, &edited);
        shop.drive(|engine| engine.edit(&workflow, edits)).unwrap();
    };
    edit("I read it.");
    assert!(description(&shop).ends_with("I read it."));
    they_push(&shop, "main", "touch new");
    rebase(&shop, Wish::default()).unwrap();
    assert!(!description(&shop).contains("I read it."));
    edit("I read it again.");
    assert!(description(&shop).contains("I read it again."));
    shop.sh("touch x; git add x; git commit -qm Mine");
    assert!(description(&shop).contains("were not tested or reviewed"));
}

#[test]
fn a_squash_says_nothing_of_tests_that_only_its_steps_had() {
    let shop = Shop::new(
        r"echo 'fee = tax = 0' >cart.py
        printf 'import unittest, cart\nclass Cart(unittest.TestCase):\n' >test_cart.py
        echo '    def test_tax(self): self.assertEqual(cart.tax, 0)' >>test_cart.py",
    );
    shop.check_with("python3 -m unittest");
    shop.begin(&["One", "Two"]);
    shop.sh("echo 'fee = 1' >>cart.py
        echo '    def test_fee(self): self.assertEqual(cart.fee, 1)' >>test_cart.py");
    hand_in(&shop, "One", Caller::Unattended);
    shop.sh(
        "echo 'fee = tax = 22' >cart.py; sed 's/, [01])/, 22)/' test_cart.py >t; mv t test_cart.py",
    );
    hand_in(&shop, "Two", Caller::Unattended);
    let text = description(&shop);
    assert!(text.contains("test_fee` demanded") && text.contains("without the change"), "{text}");

    rebase(&shop, SQUASH).unwrap();
    let text = description(&shop);
    assert!(text.contains("test_tax` demanded"), "{text}");
    assert!(!text.contains("test_fee") && !text.contains("without the change"), "{text}");
}

#[test]
fn a_merge_that_is_squashed_keeps_its_review_and_is_not_called_free_of_conflicts() {
    let shop = Shop::new("echo 1 >a");
    shop.begin(&["One", "Merge origin/main"]);
    they_push(&shop, "main", "echo theirs >a");
    shop.sh("echo mine >a; git fetch -q");
    hand_in(&shop, "One", Caller::Unattended);
    shop.sh("echo both >a");
    hand_in(&shop, "Merge main", Caller::Unattended);
    rebase(&shop, SQUASH).unwrap();
    assert_eq!(pushed(&shop).len(), 1);
    let text = description(&shop);
    assert!(text.contains("Reviewed by models.") && text.contains("Rebased on"), "{text}");
    assert!(!text.contains("Amended") && !text.contains("no conflict"), "{text}");
}
