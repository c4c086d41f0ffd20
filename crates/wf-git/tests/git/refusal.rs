//! Reading the refusals of real git.

use wf_git::{CommitOutcome, Refusal, RefusalKind};

use crate::fixture::{Fixture, NONE, Steps, commit};

#[test]
fn a_refused_commit_is_understood() {
    let ssh = "git config commit.gpgSign true; git config gpg.format ssh";
    let hook = r#"f=.git/hooks/pre-commit; mkdir -p .git/hooks
        printf '#!/bin/sh\necho "test: gpg failed to sign"; echo 1 failed; exit 1' >$f
        chmod +x $f"#;
    for (setup, expected) in [
        ("git config commit.gpgSign true; git config gpg.program false", RefusalKind::Signing),
        ("git config commit.gpgSign true; git config gpg.program ./none", RefusalKind::Signing),
        (ssh, RefusalKind::Signing),
        (&format!("{ssh}; git config user.signingKey ./none"), RefusalKind::Signing),
        ("git config user.name ''", RefusalKind::Identity),
        (
            "git config --global --unset user.email; git config user.useConfigOnly true",
            RefusalKind::Identity,
        ),
        (hook, RefusalKind::Other),
    ] {
        let fixture = Fixture::new();
        fixture.sh(&format!("echo new >a; {setup}"));
        let outcome = commit(&fixture.repo(), NONE).unwrap();
        let CommitOutcome::Refused(words) = outcome else { panic!("{setup}: {outcome:?}") };
        assert_eq!(Refusal::of_commit(&words).kind, expected, "{words}");
    }
}

#[test]
fn a_refused_push_is_understood() {
    let fixture = Fixture::new();
    fixture
        .sh("git init -q --bare ../hub; git remote add origin ../hub; git remote add gone ../gone
        git push -q origin trunk; git branch new; git commit -q --amend -m Rewritten");
    let expect = |remote: &str, branch: &str, kind: RefusalKind, fix: &str| {
        let words = fixture.repo().push_tip(remote, branch).unwrap_err().to_string();
        let refusal = Refusal::of_push(&words);
        assert!(refusal.kind == kind && refusal.fix.contains(fix), "{refusal:?} for {words}");
    };
    expect("origin", "trunk", RefusalKind::Remote, "git pull");
    expect("gone", "trunk", RefusalKind::Other, "what git or its hook reports");
    fixture.script("../hub/hooks/pre-receive", "echo Authentication failed; exit 1");
    expect("origin", "new", RefusalKind::Remote, "rules");
    for body in ["exit 1", "echo 'fatal: Authentication failed' >&2; exit 1"] {
        fixture.hook("pre-push", body);
        expect("origin", "new", RefusalKind::PrePushHook, "hook");
    }
    fixture.hook("pre-push", r"printf 'url=https://example.invalid\n\n' | git credential fill");
    expect("origin", "new", RefusalKind::Remote, "GIT_ASKPASS");
}
