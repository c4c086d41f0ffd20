//! Things that wf does, each with the state that it must reach whatever fault comes between.

use std::fs;
use std::path::Path;

use wf_base::CommitId;
use wf_git::{CommitOutcome, Repo};

use crate::fixture::{self, Fixture, NONE, Steps, assert_fails, commit};

/// Set in a copy of this process that a test starts to suffer the fault.
pub const VICTIM: &str = "WF_GIT_TEST_VICTIM";

pub struct Scenario {
    setup: &'static str,
    /// What wf would do, first time or after a fault, given the starting commit.
    act: fn(&Repo, &CommitId) -> wf_git::Result<()>,
    /// A script, and what it must print in the end.
    check: (&'static str, &'static str),
}

pub const COMMIT: Scenario = Scenario {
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

pub const STASH: Scenario = Scenario {
    setup: "echo 1 >a; git add a; echo 2 >a; rm b; echo 3 >new",
    act: |repo, _| repo.stash(&repo.dirty_paths()?, "Aside").map(|entry| assert!(entry.is_some())),
    check: (
        "git status -s; git stash pop -q --index; git stash list; git show :a; cat a new; test ! -e b",
        "1\n2\n3",
    ),
};

pub const UNDO: Scenario = Scenario {
    setup: STASH.setup,
    act: |repo, start| repo.undo(&repo.tree_of(start)?, NONE, "refs/wf/u").map(drop),
    check: (
        "git status -s; git for-each-ref refs/wf/u-2; git show refs/wf/u^2:a refs/wf/u:a refs/wf/u:new",
        "1\n2\n3",
    ),
};

impl Scenario {
    pub fn prepare(&self) -> Fixture {
        let fixture = Fixture::new();
        fixture.sh(&format!("git rev-parse HEAD >../start; {}", self.setup));
        fixture
    }

    pub fn act_in(&self, root: &Path) -> wf_git::Result<()> {
        let home = root.parent().unwrap();
        let repo = Repo::open(root, &home.join("state"), fixture::options(home))?;
        (self.act)(&repo, &CommitId::new(fs::read_to_string(home.join("start")).unwrap().trim()))
    }

    pub fn carry_on(&self, fixture: &Fixture, step: u64) {
        self.act_in(&fixture.root).unwrap();
        assert_eq!(fixture.sh(self.check.0), self.check.1, "step {step}");
        fixture.repo().snapshot().unwrap();
        assert_eq!(fixture.sh("find ../state -name 'index*'"), "", "step {step}");
    }
}

/// A commit fails in words that name the lock, and works once that is removed.
pub fn name_a_stale_lock(init: &str, lock: &str) {
    let fixture = Fixture::folder();
    fixture.sh(init);
    fixture.populate();
    fixture.sh(&format!("echo new >a; touch .git/{lock}"));
    assert_fails(commit(&fixture.repo(), NONE), &format!(".git/{lock} and try again"));
    fixture.sh(&format!("rm .git/{lock}"));
    fixture.commit(NONE);
}
