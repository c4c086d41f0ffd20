//! Carrying on after a kill, a stale lock or a race.

use std::env;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::Command;

use wf_git::{CommitOutcome, Parents};

use crate::fixture::{Fixture, Steps};
use crate::scenario::{COMMIT, STASH, Scenario, UNDO, VICTIM, name_a_stale_lock};

impl Scenario {
    /// Kills the victim before its first git command, then afresh before its second, and so on.
    fn kill_at_every_step(&self, test: &str) {
        if let Some(root) = env::var_os(VICTIM).map(PathBuf::from) {
            return self.act_in(&root).unwrap();
        }
        for step in 1.. {
            let fixture = self.prepare();
            let git = fixture.sh("command -v git");
            let count = r#"echo >>"$HOME/steps"; test $(wc -l <"$HOME/steps")"#;
            let shim =
                format!("if {count} = {step}; then kill -9 $PPID; else exec '{git}' \"$@\"; fi");
            fixture.script("../bin/git", &shim);
            let path =
                format!("{}/bin:{}", fixture.home.path().display(), env::var("PATH").unwrap());
            let mut victim = Command::new(env::current_exe().unwrap());
            victim.args(["--exact", test]).env(VICTIM, &fixture.root).env("PATH", path);
            let ended = victim.output().unwrap();
            self.carry_on(&fixture, step);
            if ended.status.signal() != Some(9) {
                return assert!(ended.status.success() && step > 5, "{ended:?}");
            }
        }
    }
}

#[test]
fn a_commit_is_made_once() {
    COMMIT.kill_at_every_step("crash::a_commit_is_made_once");
}

#[test]
fn a_stash_loses_nothing() {
    STASH.kill_at_every_step("crash::a_stash_loses_nothing");
}

#[test]
fn an_undo_loses_nothing() {
    UNDO.kill_at_every_step("crash::an_undo_loses_nothing");
}

#[test]
fn a_stale_lock_is_named() {
    for lock in ["index.lock", "HEAD.lock", "refs/heads/trunk.lock"] {
        name_a_stale_lock("git init -q", lock);
    }
}

#[test]
fn of_many_at_once_one_commits() {
    let fixture = Fixture::new();
    fixture.write("a", "new");
    let parent = fixture.id("git rev-parse HEAD");
    let attempt = || {
        let repo = fixture.repo();
        match repo.commit(&repo.snapshot().unwrap(), Parents::Plain(Some(&parent)), "Work", &[]) {
            Ok(CommitOutcome::Committed(_)) => 1,
            Err(wf_git::Error::HeadMoved) => 0,
            other => panic!("{other:?}"),
        }
    };
    let made: u32 = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..20).map(|_| scope.spawn(attempt)).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    });
    assert_eq!((made, &*fixture.sh("git rev-list --count HEAD; git status -s")), (1, "2"));
}
