//! Names for new branches.

use crate::fixture::{Fixture, Steps, assert_fails};

#[test]
fn a_chosen_name_can_always_be_made_and_pushed() {
    for (setup, expected) in [
        ("true", "wf/add-export"),
        ("git branch wf", "wf-add-export"),
        ("git push -q origin trunk:wf", "wf-add-export"),
        ("git branch WF/Add-Export; git push -q origin trunk:wf/add-export-2", "wf/add-export-3"),
        ("git branch wf/add-export/old", "wf/add-export-2"),
        ("git switch -qc wf/add-export; git switch -q -; git branch -qD @{-1}", "wf/add-export-2"),
        (
            "git commit -qm 'Merge pull request #1 from a/wf/add-export' --allow-empty",
            "wf/add-export-2",
        ),
    ] {
        let fixture = Fixture::new();
        fixture.sh(&format!("git init -q --bare ../hub; git remote add origin ../hub; {setup}"));
        let repo = fixture.repo();
        let name = repo.new_branch_name("Add the export", &mut |_| false).unwrap();
        assert_eq!(name, expected);
        repo.check_new_branch_name(&name).unwrap();
        repo.start_branch(&name).unwrap();
        repo.push_tip("origin", &name).unwrap();
    }
}

#[test]
fn a_given_name_is_refused_with_the_reason() {
    let fixture = Fixture::new();
    fixture.sh("git init -q --bare ../hub; git remote add origin ../hub
        git push -q origin trunk:theirs; git branch fix/one");
    let repo = fixture.repo();
    for (name, why) in [
        ("", "empty"),
        ("a b", "hyphens"),
        ("a\0b", "control"),
        ("a:b", "none of"),
        ("-f", "option"),
        ("HEAD", "another meaning"),
        ("refs/heads/a", "another meaning"),
        ("a..b", "git allows no"),
        ("a.lock", "git allows no"),
        (&"a".repeat(300), "too long"),
        ("origin/a", "leave out"),
        ("trunk", "this repository already has it"),
        ("theirs", "origin already has it"),
        ("fix", "the branch fix/one"),
        ("trunk/a", "the branch trunk"),
    ] {
        assert_fails(repo.check_new_branch_name(name), why);
    }
    repo.check_new_branch_name("fix/로그인").unwrap();
}
