//! What leaves the clone, and what neither the agent nor the repository can loosen.

use wf_engine::settings::Layer;
use wf_engine::worktrees::{self, Left};
use wf_engine::{Watch, trust};
use wf_state::{Action, Caller, Stage, Start, Summary, Transition};

use crate::shop::Shop;

const TOKEN: &str = concat!("gh", "p_Zq7Lm2Xw9Rt4Kb6Vn3Hs8Dp5Zq7Lm2Xw9Rt4");

fn finish(shop: &Shop) {
    shop.sh("echo 1 >one.txt");
    shop.hand_in();
    shop.commit();
}

fn start(shop: &Shop, start: Start) -> anyhow::Result<wf_session::Told> {
    shop.drive(|engine| engine.start(Start { quick: true, ..start }.into()))
}

#[test]
fn no_secret_leaves_in_a_task_a_log_a_message_or_a_diffs_context() {
    let shop = Shop::new(&format!("echo .env >.gitignore; echo {TOKEN} >one.txt"));
    shop.sh("echo DB_PASSWORD=Kb6Vn3Hs8Dp5 >.env");
    shop.check_with(". ./.env; echo connecting with $DB_PASSWORD");
    let told = start(&shop, Start { description: format!("Use {TOKEN}"), ..Start::default() });
    assert!(told.unwrap().run.warnings[0].contains("likely secret"));
    shop.ask(Action::ApprovePlan, "Do it.");
    shop.sh("echo more >>one.txt");
    shop.ask(Action::ImplDone, TOKEN);
    let mut last = Transition::new(Action::CompoundDone, "", Caller::Unattended);
    last.message = Some(format!("Rotate {TOKEN}"));
    let summary = Summary { title: TOKEN.into(), behaviour: TOKEN.into(), limits: TOKEN.into() };
    shop.drive(|engine| engine.transition(last, summary)).unwrap();
    let description = wf_engine::description::with_title(&shop.workflow(), &Default::default());
    let history = shop.sh("git -C $T/remote.git log --all --decorate");
    for text in [shop.prompts(), history, description] {
        assert!(text.contains("[secret withheld]"), "{text}");
        assert!(!text.to_lowercase().contains("zq7lm2") && !text.contains("Kb6Vn3"), "{text}");
    }
}

#[test]
fn only_the_persons_own_words_close_an_issue() {
    let shop = Shop::new("touch a");
    start(&shop, Start { description: "Fix #7".into(), ..Start::default() }).unwrap();
    shop.ask(Action::ApprovePlan, "Do it.");
    shop.sh("echo 1 >one.txt");
    shop.hand_in();
    let mut last = Transition::new(Action::CompoundDone, "", Caller::Unattended);
    last.message = Some("Add one\n\nFixes #7. It does not fix #8.".into());
    shop.drive(|engine| engine.transition(last, Summary::default())).unwrap();
    assert_eq!(wf_forge::closed_by(&shop.sh("git log -1 --format=%B")), [7]);
    assert!(!shop.sh("git log -1 --format=%B").contains("fix #8"));
}

#[test]
fn the_persons_unpushed_commits_are_screened_each_by_itself() {
    for (commits, found) in [
        (
            "echo A=hunter2 >.env; git add .; git commit -qm Oops; git rm -q .env; git commit -qm Gone",
            "Oops (.env",
        ),
        (
            &format!("git commit -q --allow-empty -m 'Use {TOKEN}'"),
            "(its message has a likely secret)",
        ),
    ] {
        let shop = Shop::new("touch a");
        // A private remote has them, and the one that is pushed to does not.
        shop.sh(&format!("{commits}; git update-ref refs/remotes/backup/main HEAD"));
        shop.begin(&["One"]);
        finish(&shop);
        let question = shop.assert_held("pushFailed");
        assert!(question.contains(found) && !question.contains(TOKEN), "{question}");
        assert_eq!(shop.pushed_files(), "");
        shop.decide("include");
        assert!(shop.pushed_files().ends_with("one.txt"));
    }
}

#[test]
fn a_push_goes_only_where_the_person_was_shown() {
    for change in ["set-url origin", "set-url --add origin", "set-url --push origin"] {
        let shop = Shop::new("touch a");
        shop.begin(&["One"]);
        shop.sh(&format!("git init -q --bare $T/other.git; git remote {change} $T/other.git"));
        finish(&shop);
        assert!(shop.assert_held("pushFailed").contains("other.git"));
        assert_eq!(shop.sh("git -C $T/other.git for-each-ref"), "");
        shop.decide("retry");
        shop.assert_in(Stage::Done);
    }
}

#[test]
fn a_hook_that_is_switched_off_is_asked_about() {
    for switch_off in [
        "git config core.hooksPath /dev/null",
        "chmod -x $T/hooks/pre-push",
        "echo : >$T/hooks/pre-push",
    ] {
        let shop = Shop::new("touch a");
        shop.script("hooks/pre-push", "exit 1");
        shop.begin(&["One"]);
        shop.sh(switch_off);
        finish(&shop);
        assert!(shop.assert_held("commitFailed").contains("since the start: pre-push."));
        shop.decide("accept");
        assert_eq!(shop.pushed_files(), "one.txt");
    }
}

#[test]
fn a_worktree_has_the_main_checkouts_hooks_and_gives_its_ignored_files_back() {
    let mut shop = Shop::new(r"printf '*.db\nnode_modules\n' >.gitignore");
    shop.sh(r"mkdir -p .hooks/_; cd .hooks/_; echo '*' >.gitignore; printf '#!/bin/sh\nexit 1' >pre-commit
        chmod +x pre-commit; git config core.hooksPath .hooks/_");
    let own = || Start { description: "Add it".into(), has_own_worktree: true, ..Start::default() };
    start(&shop, own()).unwrap();
    let there = shop.sh("ls -d $T/.pi-worktrees/shop/*").into();
    let main = std::mem::replace(&mut shop.root, there);
    assert_eq!(shop.try_sh("git commit -q --allow-empty -m Refused"), None);

    shop.drive(|engine| engine.send(wf_state::Event::Cancel)).unwrap();
    shop.sh("echo rows >dev.db; mkdir node_modules; touch node_modules/x");
    let left = worktrees::leave(&shop.workspace(), &Watch::unobserved()).unwrap().1;
    let Left::Checkout { saved: Some((_, folder)), .. } = left else { panic!("{left:?}") };
    shop.root = main;
    assert_eq!(shop.sh(&format!("cd {}; ls; cat dev.db", folder.display())), "dev.db\nrows");

    shop.sh("mv .hooks/_ $T/beside; git config core.hooksPath ../beside");
    assert!(
        start(&shop, own()).unwrap_err().to_string().contains("hooks (pre-commit) run in the main")
    );
}

#[test]
fn the_projects_settings_widen_nothing_until_those_very_values_are_trusted() {
    let shop = Shop::new("mkdir .pi; touch a");
    let allow = |command: &str| {
        shop.sh(&format!(r#"echo '{{"guard": {{"allowCommands": ["{command}"]}}, "notes": "../out", "maxRetries": 2}}' >.pi/workflow-settings.json"#));
    };
    let allowed = || shop.workspace().settings().unwrap().settings.guard.allow_commands;
    shop.set(Layer::Personal, "guard.allowCommands", r#"["mine"]"#);
    allow("first");
    let resolved = shop.workspace().settings().unwrap();
    assert!(resolved.warnings[0].ends_with("`wf trust`: guard.allowCommands, notes"));
    assert_eq!((allowed(), resolved.settings.max_retries), (vec!["mine".to_owned()], 2));

    trust::inherit(&shop.workspace()).unwrap();
    assert_eq!(allowed(), ["first"]);
    allow("second");
    trust::inherit(&shop.workspace()).unwrap();
    shop.begin(&["One"]);
    assert_eq!(shop.workflow().pinned.settings.guard.allow_commands, ["mine"]);
    trust::grant(&shop.workspace()).unwrap();
    assert_eq!(shop.workflow().pinned.settings.guard.allow_commands, ["second"]);
    shop.set(Layer::Project, "guard.allowCommands", r#"["typed"]"#);
    assert_eq!(allowed(), ["typed"]);
}

#[test]
fn reviewers_read_any_text_and_the_person_alone_hears_what_they_could_not() {
    let shop = Shop::new("touch a");
    shop.begin(&["One"]);
    shop.sh(r"echo DROP TABLE | iconv -t utf-16 >wide.sql; printf 'stray\0byte' >odd.js; printf '\0\1\2' >blob.bin");
    assert!(shop.hand_in().contains("not shown what changed in blob.bin (binary)."));
    assert!(shop.prompts().contains("+DROP TABLE") && shop.prompts().contains("+stray␀byte"));
    shop.ask(Action::CompoundDone, "");
    let result = shop.assert_held("planApproval");
    let (public, private) = result.split_once("## Files").unwrap();
    assert!(!public.contains("blob.bin") && private.contains("not shown"), "{result}");
}
