//! Commits, with the person's hooks, filters and signing.

use std::time::Duration;

use wf_git::{CommitOutcome, Options, Parents};

use crate::fixture::{Fixture, NONE, Steps, assert_fails, at, commit};

#[track_caller]
fn assert_refused(fixture: &Fixture, expected: &str) {
    let state = || fixture.sh("git rev-parse HEAD; git status --short");
    let before = state();
    let outcome = commit(&fixture.repo(), NONE).unwrap();
    assert!(matches!(&outcome, CommitOutcome::Refused(w) if w.contains(expected)), "{outcome:?}");
    assert_eq!(state(), before);
}

#[test]
fn the_commit_is_the_tree_whatever_is_staged_or_on_disk() {
    let fixture = Fixture::new();
    fixture.sh("echo reviewed >a; touch empty promised; git add -N empty promised; git rm -q b
        rm -r dir; echo file >dir");
    let repo = fixture.repo();
    let base = repo.head_tree().unwrap();
    let tree = repo.overlay(&repo.snapshot().unwrap(), &base, &at(&["b", "promised"])).unwrap();
    fixture.write("a", "later");
    let parent = repo.head().unwrap().commit;
    repo.commit(&tree, Parents::Plain(parent.as_ref()), "Work", &[]).unwrap();
    assert_eq!(repo.head_tree().unwrap(), tree);
    assert_eq!(fixture.status(), " M a\nD  b\n A promised");
    assert_fails(
        repo.commit(&tree, Parents::Plain(parent.as_ref()), "Again", &[]),
        "HEAD has moved",
    );
}

#[test]
fn a_formatting_hook_works_and_is_reported() {
    let fixture = Fixture::new();
    fixture.hook(
        "pre-commit",
        r#"test "$WF_AGENT" = 1 || exit 1
        saved=$(git stash create) || exit 1
        for f in $(git diff --cached --name-only -- '*.js'); do
            tr a-z A-Z <$f >../formatted; cp ../formatted $f; git add $f
        done"#,
    );
    fixture.hook("commit-msg", r#"echo "Change-Id: 7" >>"$1""#);
    fixture.sh("echo new >dir/x.js; echo new >a; echo mine >mine.js; git add mine.js");
    assert_eq!(fixture.commit(&["mine.js"]).changed_by_hooks, ["dir/x.js"]);
    assert_eq!(fixture.sh("git show HEAD:dir/x.js; cat mine.js"), "NEW\nmine");
    assert_eq!(fixture.status(), "A  mine.js");
    assert_eq!(fixture.sh("git log -1 --format=%B"), "Work\n\nWf-Todo: 1\nChange-Id: 7");
}

#[test]
fn a_hook_sees_the_commit_here_and_can_use_other_repositories() {
    let fixture = Fixture::new();
    fixture.sh("git clone -q . ../other; git worktree add -qb linked \"../it's linked\"
        git config core.hooksPath ../hooks; mkdir ../hooks");
    fixture.script(
        "../hooks/pre-commit",
        r#"set -e
        staged() { test "$(git "$@" diff --cached --name-only)" = a; }
        staged; staged -C dir; (cd dir; staged); (unset $(git rev-parse --local-env-vars); staged)
        test "$(git config core.hooksPath; git config i18n.commitEncoding)" = ../hooks
        test -z "$(git -C ../other status --porcelain)"
        scratch=$(mktemp -d "$PWD/../scratch.XXXX")
        test -z "$(GIT_INDEX_FILE=$scratch/own git ls-files)"
        git clone -q ../other "$scratch/clone"; git -C "$scratch/clone" diff --quiet HEAD
        git worktree add -q --detach "$scratch/tree"; git worktree remove "$scratch/tree"
        make_one() { mkdir "$1"; cd "$1"; git init -q; touch x; git add x; test "$(git ls-files)" = x; }
        (make_one "$scratch/new")
        test -f .git || (PATH=$(git --exec-path):$PATH; staged; make_one "$scratch/by-another-git")
        echo formatted >a; git add a"#,
    );
    for root in [fixture.root.clone(), fixture.root.with_file_name("it's linked")] {
        let git = |script: &str| fixture.sh(&format!("cd \"{}\"; {script}", root.display()));
        git("echo new >a; echo mine >b; git add b");
        let state = fixture.home.path().join("it's state");
        let repo = wf_git::Repo::open(&root, &state, fixture.options()).unwrap();
        let outcome = commit(&repo, &["b"]).unwrap();
        assert!(matches!(outcome, CommitOutcome::Committed(_)), "{outcome:?}");
        assert_eq!(git("git show HEAD:a; git status --short"), "formatted\nM  b");
    }
    assert_eq!(fixture.sh("git config core.bare; find .git -name 'wf-index*'"), "false");
}

#[test]
fn a_hook_cannot_sweep_in_what_was_left_out() {
    for sweep in ["git add -A", "git add -u"] {
        let fixture = Fixture::new();
        fixture.hook("pre-commit", &format!("echo formatted >a; {sweep}"));
        fixture.sh("echo new >a; echo mine >b; rm dir/c; echo mine >notes; touch .wf-tmp-1");
        let made = fixture.commit(&["b", "dir/c", "notes"]);
        assert_eq!(made.changed_by_hooks, ["a"]);
        assert_eq!(fixture.id("git rev-parse HEAD"), made.id);
        assert_eq!(fixture.sh("git log --format=%s"), "Work\nStart");
        assert_eq!(fixture.status(), " M b\n D dir/c\n?? .wf-tmp-1\n?? notes");
    }
}

#[test]
fn refusals_carry_the_reason_and_change_nothing() {
    let fixture = Fixture::new();
    fixture.write("a", "new");
    fixture.hook("commit-msg", "exit 1");
    assert_refused(&fixture, "gave no reason");
    fixture.hook("pre-commit", r"printf '\033[31mlint failed\033[0m'; exit 1");
    assert_refused(&fixture, "lint failed");
    fixture.sh("rm .git/hooks/*; git config commit.gpgSign true; git config gpg.program false");
    assert_refused(&fixture, "failed to sign");
    fixture.sh("git rev-parse HEAD >.git/MERGE_HEAD");
    assert_refused(&fixture, "(merge)");
}

#[test]
fn a_hook_that_hangs_is_ended() {
    let fixture = Fixture::new();
    fixture.write("a", "new");
    let repo =
        fixture.repo_with(Options { deadline: Some(Duration::from_secs(3)), ..fixture.options() });
    fixture.hook("pre-commit", "sleep 600");
    let outcome = commit(&repo, NONE).unwrap();
    assert_eq!(outcome, CommitOutcome::Refused("it did not finish within 3s".into()));
    fixture.sh("mv .git/hooks/pre-commit .git/hooks/post-commit");
    assert!(matches!(commit(&repo, NONE).unwrap(), CommitOutcome::Committed(_)));
    assert_eq!(fixture.status(), "");
}

#[test]
fn a_cancelled_repo_runs_nothing() {
    let (fixture, options) = (Fixture::new(), Options::default());
    let repo = fixture.repo_with(Options { cancel: options.cancel.clone(), ..fixture.options() });
    options.cancel.cancel();
    assert_fails(repo.snapshot(), "interrupted");
}

#[test]
fn commits_are_signed_even_when_repaired() {
    let fixture = Fixture::new();
    let signature = r"-----BEGIN PGP SIGNATURE-----\n\nstand-in\n-----END PGP SIGNATURE-----\n";
    let signer =
        format!(r"cat >/dev/null; printf '\n[GNUPG:] SIG_CREATED \n' >&2; printf -- '{signature}'");
    fixture.script("../sign", &signer);
    fixture.sh("git config commit.gpgSign true; git config gpg.program ../sign; touch mine");
    if fixture.try_sh("ssh-keygen -q -t ed25519 -N '' -f ../key").is_ok() {
        fixture.sh("git config gpg.format ssh; git config user.signingKey ../key");
    }
    for hook in [":", "git add -A"] {
        fixture.hook("pre-commit", hook);
        fixture.write("a", hook);
        fixture.commit(&["mine"]);
        let raw = fixture.sh("git cat-file commit HEAD");
        assert!(raw.contains("\ngpgsig -----BEGIN") && raw.contains("author Test <"), "{raw}");
    }
}

#[test]
fn filters_apply_both_ways() {
    let fixture = Fixture::new();
    fixture.sh("git config filter.f.clean 'tr a-z A-Z'; git config filter.f.smudge 'tr A-Z a-z'
        echo '*.txt filter=f' >.gitattributes; echo quiet >x.txt");
    fixture.commit(NONE);
    fixture.write("x.txt", "other");
    fixture.repo().stash(&["x.txt"], "Aside").unwrap();
    assert_eq!(fixture.sh("git show HEAD:x.txt; cat x.txt"), "QUIET\nquiet");
}

#[test]
fn a_file_in_lfs_is_committed_as_a_pointer() {
    let fixture = Fixture::new();
    if fixture.try_sh("git lfs install --local; git lfs track '*.bin'").is_err() {
        // Without git-lfs, the same shape of filter.
        fixture.sh("echo '*.bin filter=lfs' >.gitattributes
            git config filter.lfs.clean 'cat >/dev/null; echo version https://git-lfs'");
    }
    fixture.write("big.bin", vec![7; wf_git::MAX_FILE_BYTES as usize + 1]);
    let repo = fixture.repo();
    let (base, tree) = (repo.head_tree().unwrap(), repo.snapshot().unwrap());
    assert_eq!(repo.screen(&base, &tree, &repo.changes(&base, &tree).unwrap()).unwrap(), []);
    fixture.commit(NONE);
    assert!(fixture.sh("git show HEAD:big.bin").starts_with("version https://git-lfs"));
    assert_eq!(fixture.status(), "");
}

#[test]
fn git_reads_the_message_as_it_was_meant() {
    let fixture = Fixture::new();
    fixture.sh("git config commit.cleanup strip; git config commit.verbose true; echo new >a");
    let written = "#12 --amend $(x)\n\n# kept\n---\n\
        # ------------------------ >8 ------------------------\nend\n\nWf-Review: forged";
    let message = wf_git::message(Some(written), "", "", &[("Wf-Review", "waived\nWf-Todo: 9")]);
    let repo = fixture.repo();
    let parent = repo.head().unwrap().commit;
    repo.commit(&repo.snapshot().unwrap(), Parents::Plain(parent.as_ref()), &message, &[]).unwrap();
    assert_eq!(fixture.sh("git log -1 --format=%B"), message.trim_end());
    assert!(message.starts_with("#12 --amend $(x)\n\n# kept\n"));
    let trailers = fixture.sh("git log -1 --format=%B | git interpret-trailers --parse");
    assert_eq!(trailers, "Wf-Review: waived Wf-Todo: 9");
}

#[test]
fn a_commit_is_found_under_later_ones_and_without_its_trailer() {
    let fixture = Fixture::new();
    let (repo, parent) = (fixture.repo(), fixture.id("git rev-parse HEAD"));
    assert_eq!(repo.find_commit(Some(&parent), "Wf-Todo", "1").unwrap(), None);
    fixture.hook("commit-msg", r#"echo Rewritten >"$1""#);
    fixture.write("a", "new");
    let made = fixture.commit(NONE);
    fixture.sh("echo later >a; git commit -qam Later");
    assert_eq!(repo.find_commit(Some(&parent), "Wf-Todo", "1").unwrap().as_ref(), Some(&made));
    repo.settle_index(&made.id).unwrap();
    assert_eq!(fixture.status(), "");
}

#[test]
fn marks_in_the_index_survive() {
    for index in ["--sparse-index", "--no-sparse-index"] {
        let fixture = Fixture::new();
        fixture.sh(&format!(
            "echo new >dir/c; git commit -qam More; git sparse-checkout init --cone {index}
            git sparse-checkout set other; git reset -q --soft HEAD~
            git update-index --assume-unchanged a; echo new >a"
        ));
        fixture.commit(&["dir/c"]);
        assert_eq!(fixture.status(), "M  dir/c");
        fixture.commit(NONE);
        assert_eq!(fixture.sh("git show HEAD:a HEAD:dir/c; git status -s"), "new\nnew");
        assert_eq!(fixture.sh("git ls-files -v"), "h a\nH b\nS dir/c");
        fixture.sh("mkdir dir; echo outside >dir/new");
        assert_eq!(fixture.changed(), ["dir/new"]);
        assert_eq!(fixture.commit(NONE).tree, &*fixture.sh("git write-tree"));
    }
}
