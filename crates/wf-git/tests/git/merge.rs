//! Bringing in another branch.

use wf_git::{CommitOutcome, Committed, Merge, Parents, Repo};

use crate::fixture::{Fixture, NONE, Steps, assert_fails, at};

const KEY: &str = "wf-1 2";

/// HEAD is `work`, which did `ours`. On the remote, `trunk` has since done `theirs`.
fn diverged(ours: &str, theirs: &str) -> Fixture {
    let fixture = Fixture::new();
    fixture.sh(&format!(
        "seq 9 >text; git add .; git commit -qm Text; git clone -q . ../hub
        git remote add origin ../hub; git fetch -q origin; git switch -qc work
        {ours}; git add -A; git commit -qm Ours --allow-empty
        cd ../hub; {theirs}; git add -A; git commit -qm Theirs"
    ));
    fixture
}

fn conflicting() -> Fixture {
    diverged(
        "perl -pi -e 's/5/ours/' text",
        "perl -pi -e 's/5/theirs/' text; echo 2 >a; rm dir/c; echo new >new",
    )
}

fn start(repo: &Repo) -> Merge {
    repo.start_merge(KEY, "origin/trunk").unwrap().unwrap()
}

fn try_commit(repo: &Repo, merge: &Merge, left_out: &[&str]) -> CommitOutcome {
    let left_out = &at(left_out);
    let tree = repo.overlay(&repo.snapshot().unwrap(), &merge.automatic_tree, left_out).unwrap();
    repo.commit(&tree, Parents::Merge(merge), "Merge trunk\n\nWf-Todo: 2\n", left_out).unwrap()
}

#[track_caller]
fn commit(fixture: &Fixture, merge: &Merge, left_out: &[&str]) -> Committed {
    let outcome = try_commit(&fixture.repo(), merge, left_out);
    let CommitOutcome::Committed(made) = outcome else { panic!("{outcome:?}") };
    assert_eq!(fixture.sh("git log -1 --format=%P"), format!("{} {}", merge.ours, merge.theirs));
    fixture.sh("test ! -e .git/MERGE_HEAD");
    made
}

#[test]
fn a_conflict_is_resolved_by_editing_and_committed_through_the_hooks() {
    let fixture = conflicting();
    fixture.sh("echo staged >b; git add b; echo mine >b; echo mine >notes");
    let repo = fixture.repo();
    let merge = start(&repo);
    assert_eq!(merge.theirs, fixture.id("git -C ../hub rev-parse HEAD"));
    assert_eq!(merge.conflicts.iter().map(|it| &*it.path).collect::<Vec<_>>(), ["text"]);
    assert!(fixture.sh("cat text").contains("=======\ntheirs\n>>>>>>> origin/trunk"));
    fixture.sh("test ! -e .git/MERGE_HEAD");
    let refused = CommitOutcome::Refused("conflict markers remain in text".to_owned());
    assert_eq!(try_commit(&repo, &merge, &["b", "notes"]), refused);

    fixture.sh("git show HEAD:text >text; echo a >a; git -C ../hub commit -qm Later --allow-empty");
    assert_eq!(start(&repo), merge);
    assert_eq!(repo.started_merge(KEY).unwrap().as_ref(), Some(&merge));
    assert_eq!(repo.started_merge("other work").unwrap(), None);
    let tree = repo.overlay(&repo.snapshot().unwrap(), &merge.automatic_tree, &at(&["b", "notes"]));
    let tree = tree.unwrap();
    let diff = repo.diff(&merge.automatic_tree, &tree).unwrap();
    assert!(diff.contains("\n-theirs\n") && !diff.contains("dir/c"));
    assert_eq!(
        repo.dropped_from_merge(&merge, &tree).unwrap(),
        "a: origin/trunk added these lines, and they are gone or changed:\n    2\n\
         a: origin/trunk removed these lines, and they are back:\n    a\n\
         text: origin/trunk added these lines, and they are gone or changed:\n    theirs\n"
    );

    fixture.hook("pre-commit", "echo no; exit 1");
    assert_eq!(try_commit(&repo, &merge, &["b", "notes"]), CommitOutcome::Refused("no".to_owned()));
    fixture.sh("test ! -e .git/MERGE_HEAD");
    fixture.hook("pre-commit", "test -e .git/MERGE_HEAD && git add notes");
    let made = commit(&fixture, &merge, &["b", "notes"]);
    assert_eq!(fixture.status(), "MM b\n?? notes");
    assert_eq!(repo.find_commit(Some(&merge.ours), "Wf-Todo", "2").unwrap(), Some(made));
}

#[test]
fn a_clean_merge_is_what_git_would_make() {
    for (ours, theirs) in [
        ("git mv text moved", "echo 10 >>text; chmod +x a; ln -s a link"),
        ("echo 2 >b", "rm -r dir a; echo file >dir; mkdir a; echo in >a/in"),
        ("echo '*.log' >.gitignore", "echo kept >x.log"),
        ("echo 'a merge=union' >.gitattributes; echo ours >>a", "echo theirs >>a"),
        ("git config core.autocrlf true; echo 10 >>text", "perl -pi -e 's/1/one/' text"),
        ("git sparse-checkout init --cone --sparse-index", "echo 2 >dir/c; echo 2 >dir/d"),
        ("echo '* text' >dir/.gitattributes", "echo '*.png binary' >.gitattributes"),
        ("echo same >a", "echo same >a"),
    ] {
        let fixture = diverged(ours, theirs);
        let merge = start(&fixture.repo());
        assert_eq!(merge.conflicts, [], "{ours}");
        let made = commit(&fixture, &merge, NONE);
        assert_eq!(fixture.status(), "", "{ours}");
        assert_eq!(fixture.repo().start_merge(KEY, "origin/trunk").unwrap(), None);
        fixture.repo().take_back(&made.id).unwrap();
        assert_eq!(fixture.repo().snapshot().unwrap(), made.tree, "{ours}");
        let by_git = "git reset -q --hard; git merge -q --no-edit origin/trunk >&2; git write-tree";
        assert_eq!(made.tree, &*fixture.sh(by_git), "{ours}");
    }
}

#[test]
fn a_branch_that_is_only_behind_gets_both_parents() {
    let fixture = conflicting();
    fixture.sh("git reset -q --hard HEAD~");
    commit(&fixture, &start(&fixture.repo()), NONE);
}

#[test]
fn conflicts_without_markers_lose_no_content_and_can_be_aborted() {
    for (ours, theirs, check) in [
        ("echo ours >a", "rm a", "grep ours a"),
        ("rm a", "echo theirs >a", "grep theirs a"),
        (r"printf '\0ours' >a", r"printf '\0theirs' >a", "grep ours a"),
        ("echo ours >x", "mkdir x; echo theirs >x/y", "grep ours x~*; grep theirs x/y"),
        ("mkdir x; echo ours >x/y", "echo theirs >x", "grep theirs x~*; grep ours x/y"),
        ("git mv text one", "git mv text two", "grep 9 one; grep 9 two; test ! -e text"),
        ("git mv dir moved", "echo theirs >dir/d", "grep theirs moved/d"),
    ] {
        let fixture = diverged(ours, theirs);
        let repo = fixture.repo();
        let merge = start(&repo);
        assert!(!merge.conflicts.is_empty(), "{ours}");
        fixture.sh(check);
        assert_eq!(repo.snapshot().unwrap(), merge.automatic_tree, "{ours}");
        repo.dropped_from_merge(&merge, &merge.automatic_tree).unwrap();
        repo.abort_merge(KEY, "refs/wf/undo/1", "Abort").unwrap();
        assert_eq!(fixture.status(), "", "{ours}");
    }
}

#[test]
fn text_that_looks_like_a_marker_is_not_one() {
    let fixture = diverged(r"printf 'Heading\n=======\n' >>a", "echo theirs >>a");
    let repo = fixture.repo();
    let merge = start(&repo);
    let marked = || repo.paths_with_markers(&merge, &repo.snapshot().unwrap()).unwrap();
    fixture.sh("cp a copy; perl -ni -e 'print unless /^[<|>]/' a");
    assert_eq!(marked(), ["a", "copy"]);
    fixture.sh("git show HEAD:a >a; cp a copy");
    assert_eq!(marked(), NONE);
}

#[test]
fn the_persons_files_are_never_overwritten() {
    for (setup, path) in [
        ("echo mine >a", "a"),
        ("echo mine >new", "new"),
        ("echo new >.git/info/exclude; echo mine >new", "new"),
        ("mkdir new; echo mine >new/in", "new/in"),
        ("git update-index --skip-worktree a; echo mine >a", "a"),
    ] {
        let fixture = conflicting();
        fixture.sh(setup);
        let before = fixture.status();
        assert_fails(fixture.repo().start_merge(KEY, "origin/trunk"), "overwrite");
        assert_eq!(fixture.sh(&format!("cat {path}")), "mine");
        assert_eq!(fixture.status(), before);
        assert_eq!(fixture.repo().abort_merge(KEY, "refs/wf/undo/1", "Abort").unwrap(), None);
    }
}

#[test]
fn what_cannot_be_merged_is_explained() {
    let fixture = conflicting();
    let repo = fixture.repo();
    assert_fails(repo.start_merge(KEY, "--all"), "is not a commit");
    assert_fails(repo.start_merge(KEY, "origin/none"), "couldn't find remote ref");
    let unrelated = fixture.sh("git commit-tree -m Unrelated HEAD^{tree}");
    assert_fails(repo.start_merge(KEY, &unrelated), "shares no history");
    fixture.sh("git fetch -q; ! git merge origin/trunk");
    assert_fails(repo.start_merge(KEY, "origin/trunk"), "unfinished business");
}

#[test]
fn aborting_saves_the_resolution_and_spares_other_files() {
    let fixture = conflicting();
    fixture.sh("echo mine >b");
    let repo = fixture.repo();
    start(&repo);
    fixture.write("text", "resolved");
    repo.abort_merge(KEY, "refs/wf/undo/1", "Abort").unwrap().unwrap();
    assert_eq!(fixture.status(), " M b");
    assert_eq!(fixture.sh("git show refs/wf/undo/1:text"), "resolved");
    assert_eq!(repo.started_merge(KEY).unwrap(), None);
    assert_eq!(repo.abort_merge(KEY, "refs/wf/undo/1", "Abort").unwrap(), None);
}

#[test]
fn a_start_that_was_cut_short_is_finished() {
    let fixture = conflicting();
    fixture.sh("echo 'new filter=f' >.git/info/attributes; git config filter.f.required true
        git config filter.f.clean cat; git config filter.f.smudge 'test ! -d .git && cat'");
    let repo = fixture.repo();
    repo.start_merge(KEY, "origin/trunk").unwrap_err();
    assert_eq!(fixture.sh("cat a"), "2");
    fixture.sh("git config filter.f.smudge cat; echo mine >a");
    assert_fails(repo.start_merge(KEY, "origin/trunk"), "a has changes");
    fixture.write("a", "");
    let merge = start(&repo);
    assert_eq!(repo.snapshot().unwrap(), merge.automatic_tree);
}

#[test]
fn what_a_crash_leaves_of_a_commit_is_no_obstacle() {
    let fixture = diverged("echo 2 >a", "echo 2 >b");
    let repo = fixture.repo();
    let merge = start(&repo);
    fixture.hook("pre-commit", "cp .git/MERGE_* ..; exit 1");
    try_commit(&repo, &merge, NONE);
    fixture.sh("rm .git/hooks/pre-commit; cp ../MERGE_* .git");
    assert_eq!(repo.operation_in_progress().unwrap(), None);
    let made = commit(&fixture, &merge, NONE);

    fixture.sh("cp ../MERGE_* .git");
    repo.settle_index(&made.id).unwrap();
    fixture.sh("test ! -e .git/MERGE_HEAD; cp ../MERGE_* .git; echo 3 >a");
    fixture.commit(NONE);
    assert_eq!(fixture.id("git log -1 --format=%P"), made.id);
}

#[test]
fn a_submodule_follows_the_other_side() {
    let fixture = Fixture::new();
    fixture.sh("git clone -q . ../lib; git submodule -q add ../lib lib; git commit -qm Lib
        git switch -qc other; git -C lib commit -qm More --allow-empty; git commit -qam Move
        git switch -q trunk; git submodule -q update; echo 2 >a; git commit -qam Ours");
    let repo = fixture.repo();
    let merge = repo.start_merge(KEY, "other").unwrap().unwrap();
    assert_eq!(repo.snapshot().unwrap(), merge.automatic_tree);
    assert_eq!(fixture.status(), "M  lib");
    repo.abort_merge(KEY, "refs/wf/undo/1", "Abort").unwrap();
    assert_eq!(fixture.status(), "");
}
