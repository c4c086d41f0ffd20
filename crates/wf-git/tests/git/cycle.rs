//! One whole cycle in each kind of repository.

use wf_git::{Parents, Repo};

use crate::fixture::{Fixture, NONE, Steps, assert_fails, paths};
use crate::whole_cycle::{cycle, cycle_after_init};

fn cycle_after(setup: &str) -> Fixture {
    let fixture = Fixture::new();
    fixture.sh(setup);
    cycle(&fixture);
    fixture
}

#[test]
fn with_no_commits() {
    cycle(&Fixture::unborn());
}

#[test]
fn on_a_branch_that_is_easy_to_go_back_to() {
    assert_eq!(cycle_after(":").sh("git rev-parse --abbrev-ref @{-1}"), "trunk");
}

#[test]
fn detached() {
    cycle_after("git checkout -q --detach");
}

#[test]
fn in_a_linked_worktree() {
    let mut fixture = Fixture::new();
    fixture.sh("git worktree add -q ../linked");
    fixture.root.set_file_name("linked");
    cycle(&fixture);
}

#[test]
fn with_a_split_index() {
    cycle_after("git config core.splitIndex true; git update-index --split-index");
}

#[test]
fn in_a_sparse_checkout() {
    for index in ["--sparse-index", "--no-sparse-index"] {
        let fixture = cycle_after(&format!(
            "git sparse-checkout init --cone {index}; git sparse-checkout set other"
        ));
        assert_eq!(fixture.sh("test ! -e dir; git show HEAD:dir/c"), "c");
    }
}

#[test]
fn with_a_submodule() {
    cycle_after("git clone -q . ../lib; git submodule -q add ../lib lib; git commit -qm Lib");
}

#[test]
fn in_a_shallow_partial_clone() {
    let mut fixture = Fixture::new();
    fixture.sh("git config uploadpack.allowFilter true; git commit -qm More --allow-empty
        git clone -q --depth 1 --filter=blob:none --sparse --no-local . ../clone");
    fixture.root.set_file_name("clone");
    cycle(&fixture);
}

#[test]
fn with_ids_that_libgit2_cannot_read() {
    cycle_after_init("git init -q --object-format=sha256");
}

#[test]
fn with_unusual_settings() {
    cycle_after(
        "for setting in diff.external=false diff.noprefix=true diff.mnemonicPrefix=true \
            color.ui=always status.showUntrackedFiles=no status.branch=true log.showSignature=true \
            commit.verbose=true commit.cleanup=strip core.abbrev=4 diff.renames=copies \
            feature.manyFiles=true i18n.logOutputEncoding=UTF-16 diff.context=0
        do git config ${setting%=*} ${setting#*=}; done",
    );
}

#[test]
fn with_no_repository_or_a_broken_one() {
    for setup in [":", "mkdir .git; echo damaged >.git/HEAD", "echo 'gitdir: gone' >.git"] {
        let fixture = Fixture::folder();
        fixture.sh(setup);
        let state = fixture.root.join(".pi/wf");
        assert_fails(
            Repo::open(&fixture.root, &state, fixture.options()).map(drop),
            "git rev-parse failed: fatal: ",
        );
        fixture.sh("rm ../gitconfig; echo '*.log' >.gitignore; echo a >a");
        let open = || Repo::private(&fixture.root, &state.join("git"), fixture.options()).unwrap();
        let base = open().snapshot().unwrap();
        for file in ["a", "x.log", "web/node_modules/m.js", "target/o", "src/target/mod.rs"] {
            fixture.write(file, "new");
        }
        let (repo, tree) = (open(), open().snapshot().unwrap());
        assert_eq!(paths(&repo, &base, &tree), ["a", "src/target/mod.rs"]);
        assert_fails(repo.commit(&tree, Parents::Plain(None), "No", &[]), "no repository");
        let saved = repo.undo(&base, NONE, "refs/wf/undo/1").unwrap().unwrap();
        assert_eq!((repo.snapshot().unwrap(), repo.tree_of(&saved).unwrap()), (base, tree));
        fixture.sh("test -e x.log; test -e target/o; test ! -e src");
    }
}

#[test]
fn a_broken_repository_is_not_mistaken_for_the_one_around_it() {
    for damage in [
        "mkdir .git",
        "cp -R ../.git .; echo damaged >.git/HEAD",
        "cp -R ../.git .; rm -r .git/objects",
        "cp -R ../.git .; git config core.bare true",
        "cp -R ../.git .; git config core.worktree ../..",
    ] {
        let fixture = Fixture::new();
        fixture.sh(&format!("cd dir; {damage}"));
        let opened = Repo::open(&fixture.root.join("dir"), fixture.home.path(), fixture.options());
        assert_fails(opened.map(drop), "top of a work tree");
    }
}
