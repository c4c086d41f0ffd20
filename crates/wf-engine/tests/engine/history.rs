//! Hooks, submodules and the person's own commits, on the way to a push.

use wf_engine::settings::Layer;
use wf_state::{Action, Stage};

use crate::shop::{Shop, transition};

/// A workflow of these TODOs, the first of which has passed with `one.txt`.
fn passed(todos: &[&str]) -> Shop {
    let shop = Shop::new("echo a >a.txt");
    shop.begin(todos);
    shop.sh("echo untidy >one.txt");
    shop.hand_in();
    shop
}

#[test]
fn what_a_hook_rewrites_is_reviewed_before_it_is_committed() {
    let shop = passed(&["One"]);
    shop.script("hooks/pre-commit", "echo tidied >one.txt; git add one.txt");
    assert!(shop.commit().contains("hooks changed these after the review: one.txt"));
    assert_eq!(shop.sh("git log --format=%s; git status --porcelain"), "Start\n?? one.txt");
    shop.hand_in();
    shop.commit();
    assert!(shop.prompts().contains("+tidied"));
    assert_eq!(shop.pushed_files(), "one.txt");
}

#[test]
fn a_hook_that_changes_every_commit_needs_the_persons_leave_once() {
    let shop = passed(&["One", "Two"]);
    shop.script("hooks/pre-commit", "echo $$ >stamp.txt; git add stamp.txt");
    shop.commit();
    shop.hand_in();
    shop.commit();
    assert!(shop.assert_held("commitFailed").contains("stamp.txt"));
    shop.decide("accept");
    shop.sh("echo 2 >two.txt");
    shop.hand_in();
    shop.commit();
    assert_eq!(shop.pushed_files(), "one.txt stamp.txt two.txt");
}

#[test]
fn a_changed_commit_that_an_interrupt_left_is_put_to_the_person() {
    let shop = passed(&["One"]);
    shop.script("hooks/pre-commit", "echo unseen >one.txt; git add one.txt");
    shop.script("hooks/post-commit", "pause after");
    let commit = transition(Action::CompoundDone, "");
    shop.drive_pausing(&["after"], commit, |_, cancel| cancel.cancel()).unwrap_err();
    shop.commit();
    assert!(shop.assert_held("headMoved").contains("which wf did not make"));
    shop.decide("accept");
    shop.assert_in(Stage::Implement);
    shop.hand_in();
    assert!(shop.prompts().contains("+unseen"));
}

#[test]
fn only_the_workflows_own_branch_is_pushed() {
    for switch in ["git switch -q main", "git switch -qc experiment"] {
        let shop = passed(&["One"]);
        shop.sh(switch);
        shop.commit();
        assert!(shop.assert_held("headMoved").contains("pushes nothing"));
        assert!(shop.decide("accept").contains("push is skipped"));
        assert_eq!(shop.sh("git -C $T/remote.git log --all --format=%s"), "Start");
    }
    let shop = passed(&["One"]);
    shop.sh("git branch -m better-name");
    shop.commit();
    shop.decide("accept");
    assert_eq!(shop.sh("git -C $T/remote.git log -1 --format=%s better-name"), "One");
}

#[test]
fn a_push_is_retried_from_any_branch_and_asks_about_new_commits() {
    let shop = passed(&["One"]);
    shop.script("hooks/pre-push", "exit 1");
    shop.commit();
    shop.sh("rm $T/hooks/pre-push; echo 2 >two.txt; git add .; git commit -qm 'By hand'; git switch -q main");
    shop.decide("retry");
    assert!(shop.assert_held("headMoved").ends_with(" By hand"));
    assert_eq!(shop.pushed_files(), "");
    shop.decide("accept");
    assert_eq!(shop.pushed_files(), "one.txt two.txt");
}

#[test]
fn an_excluded_secret_in_an_accepted_commit_stops_the_push() {
    let shop = Shop::new("echo a >a.txt");
    shop.begin(&["One"]);
    shop.sh("echo PASSWORD=hunter2 >.env; git add .; git commit -qm Oops; echo 1 >one.txt");
    shop.hand_in();
    assert!(shop.assert_held("headMoved").contains("Oops (.env: it is an environment file"));
    shop.decide("accept");
    shop.decide("exclude");
    shop.commit();
    assert!(shop.assert_held("pushFailed").contains("Oops (.env: it is an environment file"));
    assert!(!shop.prompts().contains("hunter2"));
    shop.sh("git rebase -q --onto main HEAD~");
    shop.decide("retry");
    shop.decide("accept");
    assert_eq!(shop.pushed_files(), "one.txt");
}

#[test]
fn after_a_rebase_the_log_has_the_new_commits_and_review_only_the_todo() {
    let shop = passed(&["One", "Two"]);
    shop.commit();
    let old = shop.sh("git rev-parse --short=7 HEAD");
    shop.sh(
        "git switch -q main; echo upstream >theirs.txt; git add .; git commit -qm Theirs; git push -q
        git switch -q -; git rebase -q main; echo 2 >two.txt",
    );
    let new = shop.sh("git rev-parse --short=7 HEAD");
    shop.hand_in();
    shop.decide("accept");
    shop.commit();
    let log = wf_session::report::story::text(&shop.workflow());
    assert!(
        log.contains(&format!("#1 One ({new}, amended or rebased since)")) && !log.contains(&old),
        "{log}"
    );
    assert!(!shop.prompts().contains("upstream"));
    assert_eq!(shop.pushed_files(), "one.txt two.txt");
}

#[test]
fn a_submodules_commit_is_reviewed_and_waits_for_its_own_remote() {
    let shop = Shop::new(
        "git config --file $T/identity user.name Test; git config --file $T/identity user.email t@example.invalid
        export GIT_CONFIG_GLOBAL=$T/identity
        git init -q -b main $T/source; (cd $T/source; echo old >code; git add .; git commit -qm Old)
        git clone -q --bare $T/source $T/lib.git
        git -c protocol.file.allow=always submodule add -q $T/lib.git lib",
    );
    shop.check_with("grep -q committed lib/code && ! grep -q later lib/code");
    shop.begin(&["One"]);
    shop.sh("cd lib; echo committed >code; GIT_CONFIG_GLOBAL=$T/identity git commit -qam New; echo later >>code");
    shop.hand_in();
    assert!(shop.prompts().contains("+++ b/lib/code\n@@ -1 +1 @@\n-old\n+committed\n"));
    shop.commit();
    assert!(shop.assert_held("pushFailed").contains("submodule lib"));
    shop.sh("git -C lib push -q");
    shop.decide("retry");
    assert_eq!(shop.pushed_files(), "lib");
}

#[test]
fn a_replan_after_the_last_commit_can_find_nothing_to_add() {
    let shop = passed(&["One"]);
    shop.script("hooks/pre-push", "pause pushing");
    shop.set(Layer::Personal, "planApproval", "auto");
    let commit = transition(Action::CompoundDone, "");
    shop.drive_pausing(&["pushing"], commit, |_, cancel| cancel.cancel()).unwrap_err();
    shop.ask(Action::Replan, "");
    shop.ask(Action::ApprovePlan, "Nothing more.");
    shop.assert_in(Stage::Done);
    assert_eq!(shop.pushed_files(), "one.txt");
}

#[test]
fn a_kept_file_is_not_committed_when_the_persons_commit_of_it_is_dropped() {
    let shop = Shop::new("echo a >a.txt");
    shop.set(Layer::Personal, "git.commitPerTodo", "false");
    shop.sh("echo private >>a.txt");
    shop.begin(&["One", "Two"]);
    shop.sh("git commit -qam Mine; echo 1 >one.txt");
    shop.hand_in();
    shop.decide("accept");
    shop.commit();
    shop.sh("git reset -q HEAD~; echo 2 >two.txt");
    shop.hand_in();
    shop.decide("accept");
    shop.commit();
    assert_eq!(shop.pushed_files(), "one.txt two.txt");
}
