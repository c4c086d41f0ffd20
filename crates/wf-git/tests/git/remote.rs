//! Branches, the auxiliary worktree and pushes. Remotes are folders, or a server on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::time::Duration;

use wf_git::{Fate, Options, PushTo, Refusal, RefusalKind};

use crate::fixture::{Fixture, NONE, Steps, assert_fails};

#[test]
fn an_existing_branch_is_never_moved() {
    let fixture = Fixture::new();
    fixture.sh("git branch old; git commit -qm More --allow-empty; git branch half-made");
    let repo = fixture.repo();
    assert_fails(repo.start_branch("old"), "already exists");
    for name in ["-f", "a b", "a..b", "", "a\0b"] {
        assert_fails(repo.start_branch(name), "does not allow");
    }
    repo.start_branch("half-made").unwrap();
    assert_eq!(fixture.sh("git branch --show-current"), "half-made");
}

#[test]
fn the_worktree_is_reused_unless_that_would_lose_something() {
    let fixture = Fixture::new();
    let (repo, first) = (fixture.repo(), fixture.id("git rev-parse HEAD"));
    let second = fixture.id("echo 2 >a; git commit -qam Second; git rev-parse HEAD");
    let at = |name: &str| fixture.root.with_file_name(".pi-worktrees/my-프로젝트").join(name);
    assert_eq!(repo.ensure_worktree("trunk", &first).unwrap(), at("trunk"));
    assert_eq!(repo.ensure_worktree("trunk", &second).unwrap(), at("trunk"));
    assert_eq!(fixture.sh("cd ../.pi-worktrees/*/trunk; cat a; echo edit >b"), "2");
    assert_eq!(repo.ensure_worktree("trunk", &second).unwrap(), at("trunk"));
    assert_eq!(repo.ensure_worktree("trunk", &first).unwrap(), at("trunk-2"));
    fixture.sh("cd ../.pi-worktrees/*/trunk; git commit -qam Unreferenced; rm -r ../trunk-2");
    assert_eq!(repo.ensure_worktree("trunk", &first).unwrap(), at("trunk-2"));
    assert_eq!(fixture.sh("cd ../.pi-worktrees/*; cat trunk/b trunk-2/a"), "edit\na");
}

#[test]
fn the_target_is_chosen_as_git_would() {
    let fixture = Fixture::new();
    let target = || fixture.repo().push_target(Some("trunk")).unwrap();
    assert_eq!(target(), None);
    for (setup, expected) in [
        ("git remote add one https://me:pw@example.invalid/r", Some("one")),
        ("git remote add two ../two; git config branch.trunk.remote .", None),
        ("git remote add origin ../origin", Some("origin")),
        ("git config branch.trunk.remote one", Some("one")),
        ("git config remote.pushDefault two", Some("two")),
        ("git config branch.trunk.pushRemote one", Some("one")),
    ] {
        fixture.sh(setup);
        assert_eq!(target().map(|remote| remote.name).as_deref(), expected, "{setup}");
    }
    assert_eq!(target().unwrap().url, "https://example.invalid/r");
}

#[test]
fn a_push_sends_one_branch_and_never_forces() {
    let fixture = Fixture::new();
    fixture.sh("git init -q --bare ../hub; git remote add a=b ../hub; git tag -am Tag v1
        git config push.followTags true; git config remote.a=b.mirror true
        git config remote.a=b.push '+refs/heads/*:refs/heads/other/*'");
    let repo = fixture.repo();
    repo.start_branch("wf/x").unwrap();
    fixture.write("a", "new");
    let made = fixture.commit(NONE);
    repo.push_tip("a=b", "wf/x").unwrap();
    repo.push_tip("a=b", "wf/x").unwrap();
    assert_eq!(fixture.sh("git rev-parse --abbrev-ref @{upstream}"), "a=b/wf/x");

    fixture.sh("git commit -q --amend -m Rewritten");
    assert_fails(repo.push_tip("a=b", "wf/x"), "non-fast-forward");
    assert_eq!(fixture.sh("git -C ../hub show-ref"), format!("{} refs/heads/wf/x", made.id));
    assert_fails(repo.push_tip("../hub", "wf/x"), "no remote called");
    fixture.hook("pre-push", "echo tests failed; exit 1");
    assert_fails(repo.push_tip("a=b", "trunk"), "tests failed");
}

#[test]
fn a_lease_forces_over_one_commit_and_no_other() {
    let fixture = Fixture::new();
    let first = fixture.id("git init -q --bare ../hub; git remote add origin ../hub
        git push -q origin trunk:work; git rev-parse HEAD");
    let repo = fixture.repo();
    let to = PushTo { branch: "trunk", remote_branch: "work", lease: Some(&first) };
    let second = fixture.id("git commit -q --amend -m Second; git rev-parse HEAD");
    repo.push("origin", &second, to).unwrap();
    // A push that was cut short is made again.
    repo.push("origin", &second, to).unwrap();
    let third = fixture.id("git commit -q --amend -m Third; git rev-parse HEAD");
    let words = repo.push("origin", &third, to).unwrap_err().to_string();
    assert_eq!(Refusal::of_push(&words).kind, RefusalKind::Moved, "{words}");
    assert_eq!(fixture.id("git -C ../hub rev-parse work"), second);
}

#[test]
fn a_branch_goes_by_the_name_that_it_tracks_unless_that_is_a_base() {
    let fixture = Fixture::new();
    fixture.sh("git init -q --bare ../hub; git remote add origin ../hub
        git push -q origin trunk trunk:export trunk:release/2 trunk:home trunk:both
        git remote set-head origin home");
    for (branch, tracked, name) in [
        ("a", "export", "export"),
        ("b", "trunk", "b"),
        ("c", "release/2", "c"),
        ("d", "home", "d"),
        ("both", "export", "both"),
    ] {
        fixture.sh(&format!("git branch -q --track {branch} origin/{tracked}"));
        assert_eq!(fixture.repo().remote_name(branch).unwrap(), name);
    }
}

#[test]
fn a_branch_is_over_however_it_was_merged() {
    let fixture = Fixture::new();
    fixture.sh(
        "git init -q --bare ../hub; git remote add origin ../hub; git push -q origin trunk:empty
        git switch -qc work; for n in 1 2; do echo $n >$n; git add $n; git commit -qm $n; done
        git push -qu origin work; git switch -q trunk; git commit -qm On --allow-empty; git tag on",
    );
    let repo = fixture.repo();
    let fate = |name| repo.lookout().fate(name, ("origin", name), Some("trunk"), false).unwrap();
    for (script, expected) in [
        ("git cherry-pick work~", None),
        ("git merge -q --no-edit work", Some(Fate::Merged)),
        ("git merge -q --squash work; git commit -qm Both", Some(Fate::Merged)),
        ("git cherry-pick work~ work", Some(Fate::Merged)),
        ("git push -q origin :work", Some(Fate::Deleted)),
    ] {
        fixture.sh(&format!("git reset -q --hard on; {script}; git push -qf origin trunk"));
        assert_eq!(fate("work"), expected, "{script}");
    }
    assert_eq!([fate("empty"), fate("new")], [None, None]);
}

#[test]
fn a_push_waits_neither_for_a_password_nor_for_ever() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let fixture = Fixture::new();
    fixture.sh(&format!("git remote add origin http://t0ken@{}/r", server.local_addr().unwrap()));
    let mut options = fixture.options();
    options.env.push(("no_proxy".into(), "*".into()));

    // Nothing answers yet.
    let hasty = Options { deadline: Some(Duration::from_secs(3)), ..options.clone() };
    assert_fails(fixture.repo_with(hasty).push_tip("origin", "trunk"), "did not finish");

    std::thread::spawn(move || {
        for mut client in server.incoming().flatten() {
            BufReader::new(&client).lines().map_while(Result::ok).find(String::is_empty);
            let _ = client.write_all(
                b"HTTP/1.1 401 No\r\nWWW-Authenticate: Basic\r\nConnection: close\r\n\r\n",
            );
        }
    });
    let error = fixture.repo_with(options).push_tip("origin", "trunk").unwrap_err().to_string();
    assert!(error.contains("prompts disabled") && !error.contains("t0ken"), "{error}");
}

#[test]
fn a_fork_is_pushed_to_and_its_upstream_is_asked_to_pull() {
    let fixture = Fixture::new();
    let repo = fixture.repo();
    let pulls = |start: &str, head: &str| {
        let target = repo.pull_request_target(Some(start), head).unwrap()?;
        Some(format!("{}/{}", target.remote.name, target.branch))
    };
    let pushes = || repo.push_target(Some("trunk")).unwrap().unwrap().name;
    assert_eq!(pulls("trunk", "work"), None);
    fixture.sh("git init -q --bare ../up; git remote add upstream ../up");
    assert_eq!(pulls("trunk", "work").unwrap(), "upstream/trunk");
    fixture.sh(
        "git push -qu upstream trunk trunk:v1 trunk:develop; git remote set-head upstream develop
        git branch -qu upstream/trunk; git branch -q --track old upstream/v1",
    );
    assert_eq!(pushes(), "upstream");
    fixture.sh("git init -q --bare ../fork; git remote add origin ../fork
        git branch mine; git push -qu origin mine");
    assert_eq!(pushes(), "origin");
    assert_eq!(pulls("trunk", "work").unwrap(), "upstream/trunk");
    assert_eq!(pulls("old", "work").unwrap(), "upstream/v1");
    assert_eq!(pulls("mine", "work").unwrap(), "upstream/develop");
    assert_eq!(pulls("v1", "v1").unwrap(), "upstream/develop");
    fixture.sh("git config remote.pushDefault upstream");
    assert_eq!(pushes(), "upstream");
}

#[test]
fn a_pull_request_goes_where_gh_would_send_it() {
    let fixture = Fixture::new();
    let pulls = |gh_repo: &str| {
        let mut options = fixture.options();
        options.env.push(("GH_REPO".into(), gh_repo.into()));
        let target = fixture.repo_with(options).pull_request_target(Some("v1"), "work");
        let target = target.unwrap().unwrap();
        format!("{} {}", target.remote.url, target.branch)
    };
    fixture.sh("git remote add origin git@hub.test:me/shop.git
        git update-ref refs/remotes/origin/v1 @; git remote add upstream https://mirror.test/a/shop");
    assert_eq!(pulls(""), "git@hub.test:me/shop.git v1");
    fixture.sh("git remote add github https://hub.test/team/shop");
    assert_eq!(pulls(""), "https://hub.test/team/shop trunk");
    fixture.sh("git remote set-url upstream https://hub.test/them/shop");
    assert_eq!(pulls(""), "https://hub.test/them/shop trunk");
    fixture.sh("git config remote.origin.gh-resolved base");
    assert_eq!(pulls(""), "git@hub.test:me/shop.git v1");
    fixture.sh("git config remote.origin.gh-resolved parent/shop");
    assert_eq!(pulls(""), "git@hub.test:parent/shop trunk");
    assert_eq!(pulls("Me/Shop"), "git@hub.test:me/shop.git v1");
    fixture.sh("git config branch.work.gh-merge-base next");
    assert_eq!(pulls("hub.test/team/shop"), "https://hub.test/team/shop next");
}
