//! Everything that a workflow does to a repository, in order.

use wf_base::git::Head;
use wf_git::CommitOutcome;

use crate::fixture::{Fixture, NONE, Steps, at, commit, paths};

const AWKWARD: [&str; 8] =
    ["*", "--force", ":(top)x", ":!a", "[ab]", "new\nline", "sp ace/\"q\" $(x)", "로그인/파일.txt"];

pub fn cycle(fixture: &Fixture) {
    let repo = fixture.repo();
    assert_eq!(repo.dirty_paths().unwrap(), NONE);
    assert_eq!(repo.operation_in_progress().unwrap(), None);
    let (start, base) = (repo.head().unwrap(), repo.head_tree().unwrap());
    assert_eq!(repo.snapshot().unwrap(), base);
    assert_eq!(commit(&repo, NONE).unwrap(), CommitOutcome::NothingToCommit);

    fixture.sh("echo staged >mine; git add mine; echo later >mine");
    let branch = repo.new_branch_name("-\"로그인\" $(fix)\nit", &mut |_| false).unwrap();
    assert_eq!(branch, "wf/로그인-fix");
    repo.start_branch(&branch).unwrap();
    repo.start_branch(&branch).unwrap();
    assert_eq!(repo.head().unwrap(), Head { branch: Some(branch), ..start.clone() });

    let mut files = AWKWARD.to_vec();
    files.push("a");
    if cfg!(target_os = "linux") {
        files.push("caf\u{10FFE9}");
    }
    files.sort();
    let work = || files.iter().for_each(|file| fixture.write(file, "work\n"));
    let reviewed = || repo.overlay(&repo.snapshot().unwrap(), &base, &at(&["mine"])).unwrap();
    work();
    let tree = reviewed();
    assert_eq!(paths(&repo, &base, &tree), files);
    assert_eq!(repo.dirty_paths().unwrap().len(), files.len() + 1);
    assert!(
        repo.diff(&base, &tree).unwrap().contains("+++ b/로그인/파일.txt\n@@ -0,0 +1 @@\n+work")
    );
    assert_eq!(repo.screen(&base, &tree, &repo.changes(&base, &tree).unwrap()).unwrap(), []);

    repo.undo(&base, &["mine"], "refs/wf/undo/1").unwrap();
    assert_eq!(fixture.status(), "AM mine");
    work();
    if start.commit.is_some() {
        repo.stash(&files, "Set aside").unwrap().unwrap();
        assert_eq!(fixture.status(), "AM mine");
        fixture.sh("git stash pop -q");
    }
    assert_eq!(reviewed(), tree);

    let made = fixture.commit(&["mine"]);
    assert_eq!((&made.tree, &made.changed_by_hooks), (&tree, &vec![]));
    assert_eq!(fixture.sh("git diff-files --name-only"), "mine");
    assert_eq!(fixture.status(), "AM mine");
    assert_eq!(fixture.sh("git show :mine"), "staged");
    let find = |value| repo.find_commit(start.commit.as_ref(), "Wf-Todo", value).unwrap();
    assert_eq!((find("1"), find("2")), (Some(made.clone()), None));
    assert_eq!(repo.recent_subjects(1).unwrap(), ["Work"]);
    assert_eq!(repo.head_tree().unwrap(), tree);
    assert_eq!(repo.merge_base(&made.id).unwrap(), Some(made.id));
    // With something staged in a sparse index, fsck writes a tree and then reports it missing.
    fixture.sh("git write-tree; git -c index.sparse=false ls-files; git fsck --strict");
}

/// Runs the cycle in a new repository, with a first commit and without.
pub fn cycle_after_init(init: &str) {
    for with_commit in [false, true] {
        let fixture = Fixture::folder();
        fixture.sh(init);
        if with_commit {
            fixture.populate();
        }
        cycle(&fixture);
    }
}
