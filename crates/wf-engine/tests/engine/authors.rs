//! The person keeps working while a host drives the agent.

use wf_base::RepoPath;
use wf_engine::settings::Layer;
use wf_state::{Action, Event, Stage};

use crate::shop::{Shop, transition};

const FILES: &str = r"printf 'one\ntwo\nthree\n' >a.txt; echo b >b.txt; echo private/ >.gitignore";

fn watched_shop(todos: &[&str]) -> Shop {
    let shop = Shop::new(FILES);
    shop.begin(todos);
    shop.watch();
    shop
}

fn pushed(shop: &Shop) -> String {
    shop.sh("git -C $T/remote.git log --all -p")
}

fn send(shop: &Shop, event: fn(Vec<RepoPath>) -> Event, path: &str) -> anyhow::Result<String> {
    shop.drive(|engine| engine.send(event(vec![RepoPath::new(path)]))).map(|told| told.for_person)
}

/// Runs each command that `words` quote.
fn follow(shop: &Shop, words: &str) {
    let quoted = words.split('`').skip(1).step_by(2);
    let commands = Vec::from_iter(quoted.filter(|it| !it.starts_with("wf ")));
    assert!(!commands.is_empty(), "no way back in: {words}");
    shop.sh(&commands.join("\n"));
}

#[test]
fn what_is_saved_between_calls_and_during_the_checks_stays_out_with_no_question() {
    let shop = watched_shop(&["One"]);
    shop.script("test", "pause during");
    shop.check_with("$T/test");
    shop.sh("echo salary >new.csv");
    assert!(shop.call("echo 1 >one.txt").contains("out of the work: new.csv"));
    shop.sh("echo salary >>a.txt");
    let save = |_, _: &_| drop(shop.sh("echo salary >>b.txt; echo salary >later.csv"));
    shop.drive_pausing(&["during"], transition(Action::ImplDone, ""), save).unwrap();
    shop.assert_in(Stage::Compound);
    assert!(
        shop.commit()
            .contains("Kept out of the work, and uncommitted: a.txt, b.txt, later.csv, new.csv.")
    );
    assert_eq!(shop.pushed_files(), "one.txt");
    assert!(!shop.prompts().contains("salary"));
    assert_eq!(shop.sh("grep -l salary *.* | xargs"), "a.txt b.txt later.csv new.csv");
}

#[test]
fn a_file_that_both_change_is_asked_about_once_and_split() {
    let shop = watched_shop(&["One", "Two"]);
    shop.call("echo agent1 >>a.txt");
    shop.sh("echo salary1 >>a.txt");
    shop.call("echo agent2 >>a.txt");
    shop.hand_in();
    assert!(
        shop.assert_held("sensitiveFile").contains("a.txt: it has uncommitted changes of yours")
    );
    shop.decide("keep");
    shop.sh("echo salary2 >>a.txt");
    shop.commit();
    shop.call("sed -i.old s/one/agent3/ a.txt; rm a.txt.old");
    shop.sh("echo salary3 >>a.txt");
    shop.hand_in();
    shop.commit();
    assert_eq!(shop.sh("git show HEAD:a.txt | xargs"), "agent3 two three agent1 agent2");
    assert_eq!(shop.sh("tail -n 5 a.txt | xargs"), "agent1 salary1 agent2 salary2 salary3");
    assert!(!pushed(&shop).contains("salary") && !shop.prompts().contains("salary"));
}

#[test]
fn whatever_a_call_destroys_comes_back_with_the_command_that_wf_names() {
    for command in [
        "git checkout -- . && git clean -fdxq",
        "git reset -q --hard; rm -r private new.csv",
        "git stash -qa; git stash clear; git reflog expire --expire=now --all; git gc -q --prune=now",
        "echo x >a.txt; echo x >new.csv; echo x >private/rows.db",
    ] {
        let shop = watched_shop(&["One"]);
        shop.sh("mkdir private; for file in a.txt new.csv private/rows.db; do echo salary >>$file; done");
        let told = shop.call(command);
        assert_eq!(shop.try_sh("grep -r --exclude-dir=.git salary ."), None, "{command}");
        follow(&shop, &told);
        assert_eq!(shop.sh("cat a.txt new.csv private/rows.db | grep -c salary"), "3", "{command}");
        shop.call("echo 1 >one.txt");
        shop.hand_in();
        assert!(shop.commit().contains("removed or overwritten on the way are saved in"));
        assert_eq!(shop.pushed_files(), "one.txt", "{command}");
        assert!(!shop.root.join(".git/wf/authors").exists());
    }
}

#[test]
fn a_large_ignored_folder_is_saved_from_a_call_that_plainly_removes_it() {
    for command in ["git clean -fdxq", "rm -r private", "rm private/rows-7"] {
        let shop = watched_shop(&["One"]);
        shop.sh("mkdir private; for n in $(seq 1001); do echo row $n >private/rows-$n; done");
        follow(&shop, &shop.call(command));
        assert_eq!(shop.sh("cat private/* | grep -c row"), "1001", "{command}");
    }
}

#[test]
fn an_edit_that_adds_no_line_is_the_persons_too() {
    for edit in ["/two/d", "s/two/  two/"] {
        let shop = watched_shop(&["One"]);
        let mine = shop.sh(&format!("sed -i.old '{edit}' a.txt; rm a.txt.old; cat a.txt"));
        follow(&shop, &shop.call("git checkout -- ."));
        assert_eq!(shop.sh("cat a.txt"), mine);
        for command in
            ["git stash", "printf '\\n\\nagent\\n' >>a.txt; git add a.txt", "git stash pop"]
        {
            shop.call(command);
        }
        shop.hand_in();
        shop.decide("keep");
        shop.commit();
        assert_eq!(shop.sh("git diff --numstat main HEAD"), "3\t0\ta.txt", "{edit}");
    }
}

#[test]
fn a_file_can_give_way_to_a_folder() {
    let shop = watched_shop(&["One"]);
    shop.call("rm b.txt; mkdir b.txt; echo 1 >b.txt/one");
    shop.hand_in();
    shop.commit();
    assert_eq!(shop.pushed_files(), "b.txt b.txt/one");
}

#[test]
fn a_save_during_a_command_holds_even_an_unattended_push_and_outlives_a_rewrite() {
    let shop = watched_shop(&["One"]);
    shop.sh("echo mine >seen.txt");
    shop.as_call("make", || drop(shop.sh("echo salary >>b.txt; echo salary >new.csv")));
    shop.call("echo agent >b.txt");
    shop.hand_in();
    shop.commit();
    assert!(shop.assert_held("planApproval").contains("new.csv. If one is yours"));
    assert_eq!(shop.sh("cat .git/wf-local/saved/*/b.txt"), "b\nsalary");
    shop.decide("approve");
    shop.assert_in(Stage::Done);
}

#[test]
fn a_deleted_branch_and_a_dropped_stash_come_back() {
    let shop = watched_shop(&["One"]);
    shop.sh("git branch idea $(git commit-tree -p HEAD -m Idea HEAD^{tree}); echo salary >>b.txt; git stash -q");
    let told = shop.call("git branch -qD idea; git stash clear");
    shop.sh("git reflog expire --expire=now --all; git gc -q --prune=now");
    follow(&shop, &told);
    assert_eq!(
        shop.sh("git stash pop -q; git log -1 --format=%s idea; tail -n 1 b.txt"),
        "Idea\nsalary"
    );
}

#[test]
fn what_the_agent_moves_about_is_still_the_persons() {
    for (before, calls, asks) in [
        ("echo salary >>a.txt", &["git stash -q", "git stash pop -q"][..], false),
        ("echo salary >>a.txt; git stash -q", &["git stash pop -q"], false),
        (
            "echo salary >>a.txt; git stash -q",
            &["git stash apply -q; sed -i.old s/one/1/ a.txt; rm a.txt.old"],
            true,
        ),
        ("mkdir private; echo salary >private/a", &[": >.gitignore"], false),
        ("mkdir private; echo salary >private/a", &["git add -f private"], false),
        ("mkdir private; echo salary list >private/a", &["cp private/a copy"], true),
        ("echo salary list >new.csv", &["mv new.csv old.csv"], true),
        ("echo salary >>a.txt", &["git mv a.txt c.txt; echo more >>c.txt"], true),
        ("echo salary >>a.txt", &["perl -pi -e 's/y$/y;/' $(ls a*)"], true),
        ("echo salary >new.csv", &["perl -pi -e 's/y$/y;/' $(ls n*)"], false),
        ("echo salary list >new.csv", &["cp new.csv old.csv; echo more >>old.csv"], true),
    ] {
        let shop = watched_shop(&["One"]);
        shop.sh(before);
        calls.iter().chain(&["echo 1 >one.txt"]).for_each(|command| drop(shop.call(command)));
        shop.hand_in();
        assert_eq!(shop.workflow().hold.is_some(), asks, "{calls:?}");
        if asks {
            shop.decide("exclude");
        }
        shop.commit();
        assert!(
            pushed(&shop).contains("one.txt") && !pushed(&shop).contains("salary"),
            "{calls:?}"
        );
    }
}

#[test]
fn what_the_person_moves_about_is_still_the_work() {
    let shop = watched_shop(&["One"]);
    shop.call("echo agent >>a.txt; mkdir private; echo agent >private/made");
    shop.sh("git stash -q");
    shop.call(": >.gitignore");
    shop.sh("git stash pop -q; git add a.txt");
    shop.hand_in();
    shop.commit();
    assert_eq!(shop.pushed_files(), ".gitignore a.txt private/made");
}

#[test]
fn converted_line_endings_are_no_change_and_a_mode_is_one() {
    let shop = Shop::new(&format!("{FILES}; echo '*.txt text' >.gitattributes"));
    shop.begin(&["One"]);
    shop.watch();
    shop.call("echo agent >>a.txt");
    shop.sh(r"perl -pi -e 's/\n/\r\n/' a.txt; chmod +x b.txt");
    shop.hand_in();
    assert!(shop.commit().contains("Kept out of the work, and uncommitted: b.txt."));
    assert_eq!(shop.pushed_files(), "a.txt");
}

#[test]
fn a_process_that_is_left_running_is_the_agent_only_for_what_it_can_have_written() {
    let shop = watched_shop(&["One"]);
    shop.sh("mkfifo $T/go $T/done $T/end");
    shop.script("later", "read _ <$T/go; echo; echo >$T/done; read _ <$T/go; echo late >late.txt; echo >$T/done; read _ <$T/end");
    shop.call("$T/later >/dev/null 2>&1 &");
    // Only Linux tells whether a process has written anything.
    if cfg!(target_os = "linux") {
        shop.sh("echo salary >new.csv");
    }
    shop.sh("echo >$T/go; read _ <$T/done");
    shop.call("echo 1 >one.txt");
    shop.sh("echo >$T/go; read _ <$T/done");
    shop.hand_in();
    shop.sh("echo >$T/end");
    shop.ask(Action::CompoundDone, "");
    assert!(shop.decide("approve").contains("while its command ran: late.txt."));
    assert_eq!(shop.pushed_files(), "late.txt one.txt");
}

#[test]
fn a_file_that_no_call_named_is_shown_before_any_push_and_can_be_taken_out() {
    let shop = watched_shop(&["One", "Two"]);
    shop.set(Layer::Personal, "git.pushPerTodo", "true");
    shop.script("build", "echo salary >new.csv");
    shop.call("echo 1 >one.txt; $T/build");
    shop.hand_in();
    shop.ask(Action::CompoundDone, "");
    shop.call("echo 2 >two.txt");
    shop.hand_in();
    shop.ask(Action::CompoundDone, "");
    assert!(
        shop.assert_held("planApproval")
            .contains("while its command ran: new.csv. If one is yours")
    );
    assert!(send(&shop, Event::Keep, "new.csv").unwrap().contains("Taken back"));
    shop.hand_in();
    shop.commit();
    assert_eq!(shop.pushed_files(), "one.txt two.txt");
    assert_eq!(shop.sh("cat new.csv; git log --format=%s main.."), "salary\nImprove it");
}

#[test]
fn a_split_outlasts_a_clean_slate_a_commit_that_is_taken_back_and_a_stash() {
    let shop = watched_shop(&["One"]);
    shop.call("echo agent >>a.txt");
    shop.sh("echo salary >>a.txt");
    follow(&shop, &shop.call("git checkout -- ."));
    shop.as_call("make", || drop(shop.sh("echo salary >new.csv")));
    shop.hand_in();
    shop.decide("keep");
    shop.ask(Action::CompoundDone, "");
    send(&shop, Event::Keep, "new.csv").unwrap();
    shop.call("git stash -u");
    shop.call("git stash pop");
    shop.hand_in();
    shop.commit();
    assert_eq!(shop.sh("git show HEAD:a.txt | xargs"), "one two three agent");
    assert!(!pushed(&shop).contains("salary"));
}

#[test]
fn the_person_has_the_last_word_on_whose_a_change_is() {
    let shop = watched_shop(&["One", "Two"]);
    shop.set(Layer::Personal, "git.pushPerTodo", "true");
    shop.call("echo 1 >one.txt; mkdir try; echo x >try/it");
    shop.sh("echo wanted >>b.txt");
    assert!(
        send(&shop, Event::Keep, "a.txt")
            .unwrap_err()
            .to_string()
            .contains("Nothing has changed in a.txt")
    );
    assert!(
        send(&shop, Event::Include, "one.txt").unwrap_err().to_string().contains("is left out")
    );
    send(&shop, Event::Keep, "try").unwrap();
    send(&shop, Event::Include, "b.txt").unwrap();
    shop.hand_in();
    shop.commit();
    assert_eq!(shop.pushed_files(), "b.txt one.txt");
    assert!(
        send(&shop, Event::Keep, "one.txt").unwrap_err().to_string().contains("pushed already")
    );
}

#[test]
fn an_undo_takes_back_only_the_agents_lines() {
    let shop = watched_shop(&["One"]);
    shop.call("sed -i.old s/one/agent/ a.txt; echo agent >>b.txt");
    shop.sh("echo salary >>a.txt; echo salary >new.csv");
    shop.drive(|engine| engine.send(Event::Undo)).unwrap();
    assert_eq!(shop.sh("cat *.* | xargs"), "one two three salary b salary");
    shop.call("echo 1 >one.txt");
    shop.hand_in();
    shop.commit();
    assert_eq!(shop.pushed_files(), "one.txt");
}

#[test]
fn what_the_person_pulls_is_not_taken_for_their_edit() {
    let shop = watched_shop(&["One"]);
    shop.call("echo agent >>a.txt");
    shop.sh("git stash -q; sed -i.old s/one/first/ a.txt; rm a.txt.old; git commit -qam First; git stash pop -q");
    shop.hand_in();
    shop.decide("accept");
    shop.commit();
    assert_eq!(shop.sh("git show HEAD:a.txt | xargs; git status -s"), "first two three agent");
}

#[test]
fn a_commit_that_the_person_takes_back_is_still_theirs() {
    let shop = watched_shop(&["One"]);
    shop.sh("echo salary >new.csv; git add new.csv; git commit -qm Mine");
    shop.call("echo 1 >one.txt");
    shop.sh("git reset -q HEAD~");
    shop.hand_in();
    shop.commit();
    assert_eq!(shop.pushed_files(), "one.txt");
}

#[test]
fn a_formatters_change_joins_the_work_and_the_persons_in_the_same_run_does_not() {
    let shop = watched_shop(&["One"]);
    shop.script("test", "pause during; ! grep -q ugly one.txt || echo neat >one.txt");
    shop.check_with("$T/test");
    shop.call("echo ugly >one.txt");
    let save = |_, _: &_| drop(shop.sh("echo salary >>a.txt"));
    shop.drive_pausing(&["during"], transition(Action::ImplDone, ""), save).unwrap();
    shop.commit();
    assert_eq!(shop.sh("git show HEAD:one.txt; git status -s"), "neat\n M a.txt");
}

#[test]
fn a_link_to_this_machine_is_there_for_the_checks_and_is_not_committed() {
    let shop = watched_shop(&["One"]);
    shop.check_with("test -e env/ready");
    shop.sh("mkdir $T/env; touch $T/env/ready");
    shop.call("ln -s $T/env env; ln -s a.txt near; git add -A");
    assert!(
        shop.hand_in()
            .contains("links to this machine's own files, so they are not committed: env.")
    );
    shop.commit();
    assert_eq!(shop.pushed_files(), "near");
}
