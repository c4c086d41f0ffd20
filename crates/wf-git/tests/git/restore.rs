//! Stash and undo.

use crate::fixture::{Fixture, NONE, Steps, assert_fails};

const STATE: &str = "git status -s -uall --no-renames; git diff --cached; git diff";

#[test]
fn a_stash_gives_back_files_and_staging() {
    for changes in [
        "echo 1 >a; git add a; echo 2 >a; git rm -q b; mkdir new; echo 3 >new/x; ln -s a link",
        "git mv a renamed; chmod +x b; rm dir/c; echo 1 >added; git add added; echo 2 >added",
        "echo 1 >a; git add a; echo a >a",
        "rm a; mkdir a; echo 1 >a/x; git add -A a",
    ] {
        let fixture = Fixture::new();
        fixture.sh(&format!("{changes}; echo plan >plan.md"));
        let (repo, before) = (fixture.repo(), fixture.sh(STATE));
        let mut paths = repo.dirty_paths().unwrap();
        paths.retain(|path| *path != "plan.md");
        let entry = repo.stash(&paths, "wf: before\nwork").unwrap();
        assert_eq!(fixture.status(), "?? plan.md");
        assert_eq!(repo.stash(&paths, "wf: before\nwork").unwrap(), entry);
        assert_eq!(fixture.sh("git stash list"), "stash@{0}: On trunk: wf: before work");
        fixture.sh(&format!("git stash apply -q --index {}", entry.unwrap()));
        assert_eq!(fixture.sh(STATE), before, "{changes}");
    }
}

#[test]
fn a_stash_takes_more_paths_than_a_command_line() {
    let fixture = Fixture::new();
    let paths: Vec<_> = (0..5000).map(|n| format!("{0}/{0}{n}", "x".repeat(240))).collect();
    paths.iter().for_each(|path| fixture.write(path, "new"));
    fixture.repo().stash(&paths, "Many").unwrap();
    assert_eq!(fixture.status(), "");
    assert_eq!(fixture.sh("git ls-tree -r stash^3").lines().count(), paths.len());
}

#[test]
fn what_cannot_be_stashed_is_refused_untouched() {
    assert_fails(Fixture::unborn().repo().stash(&["a"], "No"), "before the first commit");
    let fixture = Fixture::new();
    let repo = fixture.repo();
    assert_eq!(repo.stash(NONE, "Nothing").unwrap(), None);
    fixture.sh("git init -q nested; echo '*.log' >.gitignore; rm a; mkdir a; touch a/x a/x.log");
    let before = fixture.sh(STATE);
    assert_fails(repo.stash(&["a", "nested"], "No"), "nested repository (nested)");
    assert_fails(repo.stash(&["a", "a/x"], "No"), "a/x.log is in the way");
    assert_eq!(fixture.sh(STATE), before);
}

#[test]
fn undo_saves_everything_and_touches_only_what_differs() {
    let fixture = Fixture::new();
    let repo = fixture.repo();
    let base = repo.head_tree().unwrap();
    fixture.sh("rm ../gitconfig; git config user.useConfigOnly true; echo mine >b; git add b
        echo staged >a; git add a; echo work >a; rm -r dir; ln -s .. dir; mkdir new; touch new/x");
    let everything = repo.snapshot().unwrap();
    let undo = || repo.undo(&base, &["b"], "refs/wf/undo/1").unwrap();
    let saved = undo().unwrap();
    assert_eq!(fixture.status(), "M  b");
    assert_eq!(repo.tree_of(&saved).unwrap(), everything);
    assert_eq!(fixture.sh("test ! -e new; test ! -e ../c; git show refs/wf/undo/1^2:a"), "staged");
    assert_eq!(undo(), None);

    fixture.write("a", "a second try");
    assert_ne!(undo().unwrap(), saved);
    assert_eq!(fixture.sh("git show refs/wf/undo/1:a refs/wf/undo/1-2:a"), "work\na second try");
    assert_fails(repo.undo(&base, NONE, "refs/heads/trunk"), "not under refs/wf/");
}

#[test]
fn undo_loses_nothing_to_a_changed_gitignore() {
    let fixture = Fixture::new();
    fixture.sh("echo .env >.gitignore; git add .; git commit -qm Ignore; echo KEY=1 >.env");
    let repo = fixture.repo();
    let base = repo.head_tree().unwrap();
    fixture.sh("echo a >.gitignore; git rm -q --cached a; echo hidden >a; touch :new");
    let saved = repo.undo(&base, NONE, "refs/wf/undo/1").unwrap().unwrap();
    assert_eq!(fixture.status(), "");
    assert_eq!(fixture.sh(&format!("cat .env; git show {saved}:a")), "KEY=1\nhidden");
}

#[test]
fn undo_leaves_a_nested_repository_in_place() {
    let fixture = Fixture::new();
    let repo = fixture.repo();
    fixture.sh("git clone -q . nested; echo edit >nested/a");
    repo.undo(&repo.head_tree().unwrap(), NONE, "refs/wf/u").unwrap();
    assert_eq!(fixture.sh("cat nested/a"), "edit");
}

#[test]
fn undo_saves_what_its_survey_did_not_see() {
    let fixture = Fixture::new();
    let repo = fixture.repo();
    let base = repo.head_tree().unwrap();
    fixture.sh(
        "echo 2 >b; echo 2 >dir/c; git commit -qam More; echo work >a; touch new; git add -N new
        git update-index --skip-worktree dir/c; echo hidden >dir/c",
    );
    let survey = repo.survey().unwrap();
    survey.tree_without(&Default::default()).unwrap();
    fixture.sh("echo late >a; echo late >b");
    let saved = survey.undo(&base, &Default::default(), "refs/wf/u", "Undo").unwrap().unwrap();
    let kept = fixture.sh(&format!("git show {saved}:a {saved}:b {saved}:dir/c"));
    assert_eq!(kept, "late\nlate\nhidden");
    assert_eq!(fixture.status(), " M b");
}
