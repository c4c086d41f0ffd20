//! Carrying on after a kill, a full disk, a stale lock or a race.

use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use wf_git::{CommitOutcome, Repo};

use crate::fixture::{self, Fixture, NONE, assert_fails, commit};

/// Set in a copy of this process that a test starts to suffer the fault.
const VICTIM: &str = "WF_GIT_TEST_VICTIM";

struct Scenario {
    setup: &'static str,
    /// What wf would do, first time or after a fault, given the starting commit.
    act: fn(&Repo, &str) -> wf_git::Result<()>,
    /// A script, and what it must print in the end.
    check: (&'static str, &'static str),
}

const COMMIT: Scenario = Scenario {
    setup: "echo new >a; echo mine >b; git add b; touch notes; mkdir -p .git/hooks
        printf '#!/bin/sh\\ngit add -A' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit",
    act: |repo, start| {
        repo.start_branch("wf/x")?;
        if let Some(made) = repo.find_commit(Some(start), "Wf-Todo", "1")? {
            return repo.settle_index(&made.id);
        }
        let outcome = commit(repo, &["b", "notes"])?;
        assert!(matches!(outcome, CommitOutcome::Committed(_)), "{outcome:?}");
        Ok(())
    },
    check: (
        "git log --format=%s --name-only trunk..wf/x; git status -s",
        "Work\n\na\nM  b\n?? notes",
    ),
};

const STASH: Scenario = Scenario {
    setup: "echo 1 >a; git add a; echo 2 >a; rm b; echo 3 >new",
    act: |repo, _| repo.stash(&repo.dirty_paths()?, "Aside").map(|entry| assert!(entry.is_some())),
    check: (
        "git status -s; git stash pop -q --index; git stash list; git show :a; cat a new; test ! -e b",
        "1\n2\n3",
    ),
};

const UNDO: Scenario = Scenario {
    setup: STASH.setup,
    act: |repo, start| repo.undo(&repo.tree_of(start)?, NONE, "refs/wf/u", "Undo").map(drop),
    check: (
        "git status -s; git for-each-ref refs/wf/u-2; git show refs/wf/u^2:a refs/wf/u:a refs/wf/u:new",
        "1\n2\n3",
    ),
};

impl Scenario {
    fn prepare(&self) -> Fixture {
        let fixture = Fixture::new();
        fixture.sh(&format!("git rev-parse HEAD >../start; {}", self.setup));
        fixture
    }

    fn act_in(&self, root: &Path) -> wf_git::Result<()> {
        let home = root.parent().unwrap();
        let repo = Repo::open(root, &home.join("state"), fixture::options(home))?;
        (self.act)(&repo, fs::read_to_string(home.join("start")).unwrap().trim())
    }

    fn carry_on(&self, fixture: &Fixture, step: u64) {
        self.act_in(&fixture.root).unwrap();
        assert_eq!(fixture.sh(self.check.0), self.check.1, "step {step}");
        fixture.repo().snapshot().unwrap();
        assert_eq!(fixture.sh("find ../state -name 'index*'"), "", "step {step}");
    }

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

    /// Leaves no free page on the disk, then afresh one, and so on until there is room enough.
    fn fill_the_disk(&self) {
        for pages in 0.. {
            let fixture = self.prepare();
            let spare = format!("head -c {} /dev/zero >../spare", pages * 4096);
            fixture.sh(&format!("{spare}; cat /dev/zero >../filler || rm ../spare"));
            let result = self.act_in(&fixture.root);
            fixture.sh("rm ../filler");
            self.carry_on(&fixture, pages);
            if result.is_ok() {
                return assert!(pages > 3);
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
fn a_full_disk_loses_nothing() {
    if env::var_os(VICTIM).is_some() {
        return [COMMIT, STASH, UNDO].iter().for_each(Scenario::fill_the_disk);
    }
    let disk = tempfile::tempdir().unwrap();
    let on_small_disk = |then: &str| {
        let script = format!(r#"mount -t tmpfs -o size=2m tmpfs "$TMPDIR" && {then}"#);
        let mut victim = Command::new("unshare");
        victim.args(["-rm", "sh", "-c", &script]).arg(env::current_exe().unwrap());
        victim.env(VICTIM, "1").env("TMPDIR", disk.path()).output()
    };
    if !on_small_disk("true").is_ok_and(|probe| probe.status.success()) {
        // Unlike `eprintln!`, this is shown for a test that passes.
        let reason = b"skipped: a full disk needs a tmpfs in a user namespace (`unshare -rm`)\n";
        return std::io::Write::write_all(&mut std::io::stderr(), reason).unwrap();
    }
    let ended = on_small_disk(r#"exec "$0" full_disk"#).unwrap();
    let said = [ended.stdout, ended.stderr].concat();
    assert!(ended.status.success(), "{}", String::from_utf8_lossy(&said));
}

#[test]
fn a_stale_lock_is_named() {
    for (format, lock) in [
        ("files", "index.lock"),
        ("files", "HEAD.lock"),
        ("files", "refs/heads/trunk.lock"),
        ("reftable", "reftable/tables.list.lock"),
    ] {
        let fixture = Fixture::folder();
        fixture.sh(&format!("GIT_DEFAULT_REF_FORMAT={format} git init -q"));
        fixture.populate();
        if fixture.try_sh(&format!("echo new >a; touch .git/{lock}")).is_err() {
            assert_eq!(format, "reftable", "only that needs a newer git");
            continue;
        }
        assert_fails(commit(&fixture.repo(), NONE), &format!(".git/{lock} and try again"));
        fixture.sh(&format!("rm .git/{lock}"));
        fixture.commit(NONE);
    }
}

#[test]
fn of_many_at_once_one_commits() {
    let fixture = Fixture::new();
    fixture.write("a", "new");
    let parent = fixture.sh("git rev-parse HEAD");
    let attempt = || {
        let repo = fixture.repo();
        match repo.commit(&repo.snapshot().unwrap(), Some(&parent), "Work", NONE) {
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
