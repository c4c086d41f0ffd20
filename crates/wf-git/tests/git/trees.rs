//! Snapshots, overlays, diffs and screening.

use wf_base::TreeId;
use wf_git::ChangeKind::{Added, Deleted, Modified};

use crate::fixture::{Fixture, NONE, Steps, assert_fails, at, commit, paths};

#[test]
fn looking_leaves_the_index_alone() {
    let fixture = Fixture::new();
    fixture
        .sh("echo 1 >a; git add a; echo a >a; rm b; mkdir new; touch new/x new/.wf-tmp-1 .wf-tmp-2
        cp .git/index ../index");
    assert_eq!(fixture.changed(), ["b", "new/x"]);
    assert_eq!(fixture.repo().dirty_paths().unwrap(), ["a", "b", "new/x"]);
    fixture.sh("cmp .git/index ../index");
}

#[test]
fn an_edit_in_the_same_instant_as_the_index_is_seen() {
    let fixture = Fixture::new();
    fixture.sh("git config core.trustctime false; touch -t 202001010000 a; git add a
        echo z >a; touch -t 202001010000 a .git/index");
    assert_eq!(fixture.changed(), ["a"]);
}

#[test]
fn assume_unchanged_hides_nothing() {
    let fixture = Fixture::new();
    fixture.sh("git update-index --assume-unchanged a; echo edited >a");
    assert_eq!(fixture.changed(), ["a"]);
    assert_eq!(fixture.repo().dirty_paths().unwrap(), ["a"]);
    let ids = fixture.repo().ids_on_disk(&at(&["a"])).unwrap();
    assert_eq!(ids["a"], Some(fixture.sh("git hash-object a")));
    assert_eq!(fixture.sh("git ls-files -v a"), "h a");
}

#[test]
fn edits_that_no_tree_id_shows_are_named() {
    let fixture = Fixture::new();
    fixture.sh("git clone -q . ../lib; git submodule -q add ../lib lib; git commit -qm Lib
        git config submodule.lib.ignore all; git init -q 'no commit*'; git clone -q ../lib nested");
    let repo = fixture.repo();
    let dirty_submodules = || repo.survey().unwrap().dirty_submodules().unwrap();
    assert_eq!(dirty_submodules(), NONE);
    fixture.sh("echo edit >lib/a; touch 'no commit*/x' 'no commit, a file'");
    assert_eq!(fixture.changed(), ["nested", "no commit, a file"]);
    assert_eq!(dirty_submodules(), ["lib", "no commit*"]);
    assert_eq!(repo.dirty_paths().unwrap(), ["lib", "nested", "no commit*", "no commit, a file"]);
    fixture.sh("git -C lib commit -qam Edit");
    assert_eq!(fixture.changed(), ["lib", "nested", "no commit, a file"]);
    assert_eq!(fixture.commit(&["nested"]).changed_by_hooks, NONE);
}

#[test]
fn a_file_that_cannot_be_stored_fails_the_snapshot() {
    let fixture = Fixture::new();
    fixture.sh("git init -q aa; echo 'z filter=f' >.gitattributes; echo z >z
        git config filter.f.clean false; git config filter.f.required true");
    assert_fails(fixture.repo().snapshot(), "clean filter 'f' failed");
}

#[test]
fn inherited_variables_do_not_redirect_git() {
    let fixture = Fixture::new();
    let mut options = fixture.options();
    for name in ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_OBJECT_DIRECTORY"] {
        options.env.push((name.into(), fixture.home.path().join("elsewhere").into()));
    }
    options.env.push(("GIT_LITERAL_PATHSPECS".into(), "1".into()));
    fixture.write("a", "new");
    commit(&fixture.repo_with(options), NONE).unwrap();
    assert_eq!(fixture.sh("git show HEAD:a; git status -s"), "new");
}

#[test]
fn an_overlay_settles_files_against_folders() {
    let fixture = Fixture::new();
    let repo = fixture.repo();
    let base = repo.head_tree().unwrap();
    fixture
        .sh("rm -r a dir; mkdir -p a/deep; echo 1 >a/deep/x; echo 2 >a/y; echo 3 >dir; chmod +x b");
    let tree = repo.snapshot().unwrap();
    let kinds: Vec<_> = repo.changes(&base, &tree).unwrap().iter().map(|c| c.kind).collect();
    assert_eq!(kinds, [Deleted, Added, Added, Modified, Added, Deleted]);

    let all = paths(&repo, &base, &tree);
    assert_eq!(repo.overlay(&tree, &base, &all).unwrap(), base);
    assert_eq!(repo.overlay(&base, &tree, &all).unwrap(), tree);
    let left = |put_back: &[&str]| {
        paths(&repo, &base, &repo.overlay(&tree, &base, &at(put_back)).unwrap())
    };
    assert_eq!(left(&["a", "dir/c"]), ["b"]);
    assert_eq!(left(&["a/deep/x", "b", "dir/", "b/none", "no/such"]), ["a", "a/y"]);
    assert_eq!(left(&["*", ""]), all);

    let found = repo.entries(&base, &at(&["dir/c", "a/y"])).unwrap();
    assert_eq!(found["dir/c"], Some(fixture.sh("git rev-parse HEAD:dir/c")));
    assert_eq!(found["a/y"], None);
}

#[test]
fn attributes_hide_nothing_from_reviewers() {
    let fixture = Fixture::new();
    fixture.sh("printf 'a -diff\\nb diff=x\\n' >.gitattributes; git config diff.x.textconv true
        echo one >a; echo two >b; mv dir/c dir/d; printf '\\0\\1' >image");
    let repo = fixture.repo();
    let diff = repo.diff(&repo.head_tree().unwrap(), &repo.snapshot().unwrap()).unwrap();
    for expected in ["+one", "+two", "rename to dir/d", "Binary files /dev/null and b/image"] {
        assert!(diff.contains(expected), "{diff}");
    }
}

#[test]
fn bad_revisions_get_clear_errors() {
    let fixture = Fixture::new();
    let (repo, gone) = (fixture.repo(), "1".repeat(40));
    for rev in ["nope", "--output=x", "", "^HEAD", "HEAD:a", &gone] {
        assert_fails(repo.commit_at(rev), "is not a commit");
    }
    let gone = TreeId::new(gone);
    assert_fails(repo.diff(&TreeId::new("--output=x"), &gone), "not a full object id");
    assert_fails(repo.entries(&gone, &at(&["a"])), "no longer in the repository");
}

#[test]
fn unfinished_operations_are_recognised() {
    for format in ["files", "reftable"] {
        let fixture = Fixture::folder();
        fixture.sh(&format!("GIT_DEFAULT_REF_FORMAT={format} git init -q"));
        fixture.populate();
        fixture.sh("git checkout -qb side; echo 1 >a; git commit -qam Side
            git checkout -q trunk; echo 2 >a; git commit -qam Trunk");
        for (start, end, name) in [
            ("git merge side", "git merge --abort", "merge"),
            ("git rebase side", "git rebase --abort", "rebase"),
            ("git cherry-pick side", "git cherry-pick --abort", "cherry-pick"),
            ("git revert side", "git revert --abort", "revert"),
            ("git format-patch -1 --stdout side | git am", "git am --abort", "am"),
            ("git bisect start", "git bisect reset", "bisect"),
            ("git merge --squash side", "git reset --hard", "unmerged paths"),
        ] {
            fixture.sh(&format!("{start} || true"));
            assert_eq!(fixture.repo().operation_in_progress().unwrap(), Some(name));
            assert_fails(fixture.repo().stash(&["a"], "No"), &format!("({name})"));
            fixture.sh(end);
            assert_eq!(fixture.repo().operation_in_progress().unwrap(), None);
        }
    }
}

#[test]
fn screening_reports_only_what_the_change_adds() {
    let token = |seed: &str| format!("ghp_{}\n", seed.repeat(9));
    let fixture = Fixture::new();
    fixture.write("old", token("Zq7L"));
    fixture.write("moved", token("m2Xw"));
    fixture.write("grown", token("9Rt4"));
    fixture.sh("git add .; git commit -qm Old; echo more >>old; mv moved there; echo more >>there
        git clone -q . ../lib; git submodule -q add ../lib lib; git clone -q ../lib nested");
    fixture.write("grown", token("9Rt4") + &token("Kb6V"));
    fixture.write(".env", b"\xFF\xFEA\0=\0b\0");
    fixture.write(".env.example", "A=b");
    fixture.write("big", vec![0; wf_git::MAX_FILE_BYTES as usize + 1]);
    fixture.write("not too big", vec![0; wf_git::MAX_FILE_BYTES as usize]);
    let repo = fixture.repo();
    let (base, tree) = (repo.head_tree().unwrap(), repo.snapshot().unwrap());
    let found = repo.screen(&base, &tree, &repo.changes(&base, &tree).unwrap()).unwrap();
    assert_eq!(
        found.iter().map(|file| format!("{}: {}", file.path, file.why)).collect::<Vec<_>>(),
        [
            ".env: it is an environment file, and line 1 sets a value",
            "big: it is about 6 MiB, over the limit of 5 MiB",
            "grown: line 2 has what looks like a GitHub token",
            "nested: it is a repository of its own, so a commit would hold none of its files",
        ]
    );
    assert_eq!(found[2].blob, Some(fixture.sh("git hash-object grown")));
}

#[test]
fn a_secret_that_is_copied_out_of_an_ignored_file_is_found() {
    let (fixture, key) = (Fixture::new(), "Zq7Lm2".repeat(3));
    fixture.write(".gitignore", ".env\n");
    fixture.write(".env", format!("WEATHER_TOKEN={key}\n"));
    fixture.write("app.py", format!("import weather\nweather.open({key:?})\n"));
    let repo = fixture.repo();
    let (base, tree) = (repo.head_tree().unwrap(), repo.snapshot().unwrap());
    let found = repo.screen(&base, &tree, &repo.changes(&base, &tree).unwrap()).unwrap();
    let found: Vec<_> = found.iter().map(|file| format!("{}: {}", file.path, file.why)).collect();
    assert_eq!(found, ["app.py: line 2 has a secret from this machine's settings"]);
}
