//! Change digests, and the commits of a range.

use std::collections::BTreeSet;

use wf_base::CommitId;
use wf_git::{CHANGE_TRAILER, CommitOutcome, Parents, Repo, Seal, Waived};

use crate::fixture::{Fixture, NONE, Steps, assert_fails};

const NO_TRAILERS: &[(&str, &str)] = &[];

/// The branch `work` has one commit with every kind of change.
fn with_work() -> Fixture {
    let fixture = Fixture::new();
    fixture.sh(r#"seq 30 >text; seq 100 130 >old; printf '\0a' >binary; ln -s a link
        git add .; git update-index --add --cacheinfo 160000,$(printf %040d 1),sub; mkdir sub
        git commit -qm Base; git switch -qc work
        perl -pi -e 's/^10$/ten/; s/^20$/20\nadded/' text; mv old new; echo end >>new
        printf '\0b' >binary; ln -sf b link; chmod +x a; rm b; echo fresh >fresh; git add -A
        git update-index --cacheinfo 160000,$(printf %040d 2),sub; git commit -qm Work"#);
    fixture
}

fn digest_of_head(fixture: &Fixture) -> String {
    digest_of(&fixture.repo(), &fixture.id("git rev-parse HEAD"))
}

fn digest_of(repo: &Repo, commit: &CommitId) -> String {
    let (before, after) = repo.trees_around(commit).unwrap();
    repo.change_digest(&before, &after).unwrap()
}

#[test]
fn the_digest_never_varies() {
    let fixture = with_work();
    fixture.sh("git config diff.algorithm patience; git config diff.renames false
        git config core.autocrlf true; echo '* -diff' >.git/info/attributes");
    assert_eq!(digest_of_head(&fixture), "v1-490b94acdc90dff5cce8985f0b12c6f4");
}

#[test]
fn the_digest_survives_a_clean_rebase() {
    let fixture = with_work();
    let before = digest_of_head(&fixture);
    fixture.sh(r"git switch -q trunk; perl -pi -e 's/^(8|12|22|105)$/x\ny\nz/' text old
        chmod +x text; echo more >>a; echo other >other; git add .; git commit -qm Moved
        git rebase -q trunk work; grep -q z new");
    assert_eq!(digest_of_head(&fixture), before);
}

#[test]
fn the_digest_notices_each_amendment() {
    let fixture = with_work();
    let work = fixture.id("git rev-parse HEAD");
    let mut seen = vec![digest_of_head(&fixture)];
    for amendment in [
        "perl -pi -e 's/ten/ten /' text",
        r"perl -pi -e 's/ten\n/ten\r\n/' text",
        r"perl -pi -e 's/added\n//; s/^25$/25\nadded/' text",
        "perl -pi -e 'chomp if eof' text",
        "perl -pi -e 's/105/x/' new",
        "chmod +x text",
        "chmod +x fresh",
        "chmod +x new",
        "chmod -x a",
        r"printf '\0c' >binary",
        "mv new newer",
        "mv fresh fresher",
        "ln -sf text link",
        "rm link; printf b >link",
        "git update-index --cacheinfo 160000,$(printf %040d 3),sub",
        "touch empty",
        "rm dir/c",
    ] {
        fixture.sh(&format!(
            "git reset -q --hard {work}; {amendment}; git add -A; git commit -q --amend --no-edit"
        ));
        let digest = digest_of_head(&fixture);
        assert!(!seen.contains(&digest), "{amendment}");
        seen.push(digest);
    }
}

#[test]
fn a_clone_reads_what_was_committed() {
    let fixture = Fixture::new();
    let repo = fixture.repo();
    let parent = fixture.id("git switch -qc work; echo new >a; git rev-parse HEAD");
    let tree = repo.snapshot().unwrap();
    let digest = repo.change_digest(&repo.head_tree().unwrap(), &tree).unwrap();
    let reviewers = ["acme/large-coder-4-5"; 6].join(", ");
    let trailers = [("Wf-Reviewed-By", &reviewers), (CHANGE_TRAILER, &digest)];
    repo.commit(
        &tree,
        Parents::Plain(Some(&parent)),
        &wf_git::message(None, "Work", "", &trailers),
        &[],
    )
    .unwrap();
    assert!(repo.find_commit(Some(&parent), "Wf-Reviewed-By", &reviewers).unwrap().is_some());
    let by_git =
        fixture.sh("git log -1 --format='%(trailers:key=Wf-Reviewed-By,valueonly,unfold)'");
    assert_eq!(by_git, reviewers);

    fixture.sh("git switch -q trunk; echo new >b; git commit -qam Other
        git clone -q . ../clone; cd ../clone; git switch -q work
        git merge -q --no-edit origin/trunk");
    let clone = open(&fixture, "clone");
    let range = clone.audit_range(None).unwrap();
    assert_eq!(range.name, "origin/trunk..HEAD");
    let [work, merge] = &range.commits[..] else { panic!("{range:?}") };
    assert_eq!(work.subject(), "Work");
    assert_eq!(digest_of(&clone, &work.id), digest);
    for (key, value) in trailers {
        assert_eq!(wf_base::text::one_line(&work.trailers(key).concat()), *value);
    }
    assert_eq!(merge.parents.len(), 2);
    assert_eq!(digest_of(&clone, &merge.id), digest_of_head(&fixture));
}

fn open(fixture: &Fixture, name: &str) -> Repo {
    let state = fixture.home.path().join("other-state");
    Repo::open(&fixture.root.with_file_name(name), &state, fixture.options()).unwrap()
}

#[test]
fn bad_ranges_and_shallow_clones_are_explained() {
    let fixture = with_work();
    let repo = fixture.repo();
    assert_eq!(repo.audit_range(None).unwrap().name, "trunk..HEAD");
    assert_eq!(repo.audit_range(Some("trunk..")).unwrap().commits.len(), 1);
    assert_eq!(repo.audit_range(Some("trunk~")).unwrap().commits[0].parents, NONE);
    assert_fails(repo.audit_range(Some("trunk...work")), "two dots");
    assert_fails(repo.audit_range(Some("nope..work")), "\"nope\" is not a commit");
    assert_fails(repo.audit_range(Some("--all")), "is not a commit");

    fixture.sh(r#"git clone -q --depth 1 --no-single-branch "file://$PWD" ../shallow"#);
    for range in ["origin/trunk..HEAD", "HEAD", "HEAD~..HEAD"] {
        assert_fails(open(&fixture, "shallow").audit_range(Some(range)), "--unshallow");
    }
    fixture.sh("git -C ../shallow fetch -q --deepen 1");
    let shallow = open(&fixture, "shallow");
    let deep_enough = shallow.audit_range(Some("origin/trunk..HEAD")).unwrap();
    assert_eq!(digest_of(&shallow, &deep_enough.commits[0].id), digest_of_head(&fixture));
    fixture.sh("git branch -m trunk other");
    assert_fails(repo.audit_range(None), "name a range");
}

#[test]
fn a_commit_without_trailers_is_found_by_its_tree() {
    let fixture = Fixture::new();
    let repo = fixture.repo();
    let parent = fixture.id("echo new >a; git rev-parse HEAD");
    let tree = repo.snapshot().unwrap();
    let find = || repo.find_commit_of_tree(Some(&parent), &tree).unwrap();
    assert_eq!(find(), None);
    fixture.hook("pre-commit", "echo hooked >b; git add b");
    let message = wf_git::message(None, "Work", "", NO_TRAILERS);
    let outcome = repo.commit(&tree, Parents::Plain(Some(&parent)), &message, &[]).unwrap();
    assert_eq!(CommitOutcome::Committed(find().unwrap()), outcome);
    assert_eq!(find().unwrap().changed_by_hooks, ["b"]);
    fixture.sh("git commit -q --amend -m 'By hand'");
    assert_eq!(find(), None);
}

#[test]
fn a_trailer_is_corrected_without_the_hooks() {
    let fixture = Fixture::new();
    fixture.write("a", "new");
    let made = fixture.commit(NONE);
    fixture.hook("commit-msg", "exit 1");
    let repo = fixture.repo();
    assert_eq!(repo.correct_trailer(&made.id, "Wf-Absent", "2").unwrap(), made.id);
    let id = repo.correct_trailer(&made.id, "Wf-Todo", "2").unwrap();
    let expected = format!("{id} {} Work\n\nWf-Todo: 2", made.tree);
    assert_eq!(fixture.sh("git log -1 --format='%H %T %B'"), expected);
    assert_fails(repo.correct_trailer(&made.id, "Wf-Todo", "3"), "HEAD has moved");
}

#[test]
fn only_gits_own_merge_of_the_base_is_clean() {
    let fixture = with_work();
    fixture.sh("git switch -qc side trunk; touch side; git add side; git commit -qm Side
        git switch -q trunk; perl -pi -e 's/^25$/x/' text; git commit -qam Moved");
    for (script, is_clean) in [
        ("git merge trunk", true),
        ("git merge trunk; touch extra; git add extra; git commit --amend --no-edit", false),
        ("git merge -s ours trunk", false),
        ("git merge side", false),
        ("git merge trunk side", false),
        (
            "perl -pi -e 's/^25$/y/' text; git commit -am Y; git merge trunk || git commit -am M",
            false,
        ),
        ("git merge side; git branch -f trunk", false),
    ] {
        fixture.sh(&format!("git switch -q --detach work; export GIT_MERGE_AUTOEDIT=no; {script}"));
        let repo = fixture.repo();
        let range = repo.audit_range(Some("HEAD")).unwrap();
        assert!(range.commits[0].parents.len() > 1, "{script}");
        let found = repo.is_clean_merge_of(&range.commits[0], &range.base.unwrap()).unwrap();
        assert_eq!(found, is_clean, "{script}");
    }
}

#[test]
fn a_message_is_sealed_and_unsealed_and_signed_off_once() {
    let fixture = with_work();
    let repo = fixture.repo();
    let (from, to) = repo.trees_around(&fixture.id("git rev-parse HEAD")).unwrap();
    let sign_off = fixture.sh("git log -1 --format='Signed-off-by: %cn <%ce>'");
    let waived = BTreeSet::from([Waived::Plan, Waived::Finding]);
    let seal = Seal { change: Some((&from, &to)), waived: &waived, part: None, signs_off: true };
    let own = format!("Wf-Change: {}-waived\nWf-Waived: plan, finding\n", digest_of_head(&fixture));
    for (words, plain, trailers) in [
        ("A", "A\n", own.clone()),
        ("A\n\nWhy.\n\nRefs: 1", "A\n\nWhy.\n\nRefs: 1", format!("Refs: 1\n{own}")),
        ("A\n\nBREAKING CHANGE: b", "A\n\nBREAKING CHANGE: b\n", String::new()),
        (
            "A\n\nBREAKING CHANGE: b\nRefs: 1",
            "A\n\nBREAKING CHANGE: b\n\nRefs: 1",
            "Refs: 1\n".into(),
        ),
    ] {
        let sealed = repo.sealed(words, seal).unwrap();
        assert!(sealed.contains(&own), "{sealed}");
        fixture.write("../message", &sealed);
        assert_eq!(fixture.sh("git interpret-trailers --parse ../message"), trailers + &sign_off);
        let unsealed = wf_git::unsealed(&sealed);
        assert_eq!(unsealed, (format!("{plain}\n{sign_off}"), waived.clone()));
        assert_eq!(repo.sealed(&unsealed.0, seal).unwrap(), sealed);
    }
}

#[test]
fn a_sealed_commit_is_found_though_a_hook_drops_its_trailer() {
    let fixture = Fixture::new();
    let repo = fixture.repo();
    let parent = fixture.id("echo new >a; git rev-parse HEAD");
    let (before, tree) = (repo.head_tree().unwrap(), repo.snapshot().unwrap());
    let seal = Seal {
        change: Some((&before, &tree)),
        waived: &BTreeSet::new(),
        part: None,
        signs_off: true,
    };
    let message = repo.sealed("Work", seal).unwrap();
    let find = || repo.find_sealed_commit(Some(&parent)).unwrap();
    fixture.hook("commit-msg", r#"echo Rewritten >"$1""#);
    let outcome = repo.commit(&tree, Parents::Plain(Some(&parent)), &message, &[]).unwrap();
    assert_eq!(CommitOutcome::Committed(find().unwrap()), outcome);
    fixture.sh("echo mine >a; git commit -qans --amend -m Work");
    assert_eq!(find(), None);
}
