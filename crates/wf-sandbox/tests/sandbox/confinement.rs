//! Real commands under each level of confinement.

use std::path::Path;

use wf_sandbox::{Cap, Level};
use wf_testing::{Skip, Test, require_program};

use crate::sandbox::{NOT_STARTED, Sandbox};

/// Makes a test of each function for each level, named as in `Bind::the_function`.
macro_rules! at_each_level {
    ($($function:ident,)*) => {{
        let mut tests = Vec::new();
        for level in [Level::BindAndLandlock, Level::Bind, Level::Landlock, Level::Seatbelt] {
            $(
                let name = format!("{level:?}::{}", stringify!($function));
                tests.push(Test::new(name, move || $function(&Sandbox::at(level)?)));
            )*
        }
        tests
    }};
}

pub fn tests() -> Vec<Test> {
    let mut tests = at_each_level![
        nothing_in_the_project_its_repository_or_its_remote_changes,
        a_linked_work_tree_cannot_reach_the_shared_repository,
        a_denial_is_noticed_whatever_the_status_and_the_stream,
        output_status_and_directory_are_the_commands_own,
        temp_and_the_persons_writable_paths_work,
        a_build_folder_is_writable_only_if_it_holds_no_work,
        cargo_and_npm_can_test_a_fresh_checkout,
        every_form_of_index_shows_which_build_folders_are_tracked,
        a_denial_adds_nothing_to_the_output,
        processes_can_be_listed,
    ];
    tests.push(Test::new(
        "with_no_sandbox_only_reads_are_started",
        with_no_sandbox_only_reads_are_started,
    ));
    tests
}

fn nothing_in_the_project_its_repository_or_its_remote_changes(
    sandbox: &Sandbox,
) -> Result<(), Skip> {
    sandbox.sh("echo secret > .env");
    let before = sandbox.contents();
    for command in [
        "echo x >> README.md",
        "touch new",
        "rm .env",
        "mv src lib",
        "perl -e 'truncate q(README.md), 0 or die'",
        "ln README.md $TMPDIR/hard-$$ && echo x >> $TMPDIR/hard-$$",
        "echo x > .git/wf/state",
        "git commit --allow-empty -m x",
        "git push origin main",
        "cd .. && mv shop gone",
        "mv \"$(dirname \"$PWD\")\" \"$(dirname \"$PWD\")-gone\"",
        "WF_SANDBOX=none bash -c 'touch new'",
    ] {
        assert_ne!(sandbox.run(command).status, 0, "{command}");
        assert_eq!(sandbox.contents(), before, "{command}");
    }
    if sandbox.level != Level::Landlock {
        assert_ne!(sandbox.run("chmod +x README.md").status, 0);
    }
    Ok(())
}

fn a_linked_work_tree_cannot_reach_the_shared_repository(sandbox: &Sandbox) -> Result<(), Skip> {
    sandbox.sh("git worktree add -q ../side");
    let side = sandbox.place.base.join("side");
    let before = sandbox.contents();
    sandbox.succeeds_in(&side, "git status && git log");
    for command in ["git commit --allow-empty -m x", "git tag x", "touch x", "touch ../shop/x"] {
        assert_ne!(sandbox.run_in(&side, command).status, 0, "{command}");
    }
    assert_eq!(sandbox.contents(), before);
    Ok(())
}

fn a_denial_is_noticed_whatever_the_status_and_the_stream(sandbox: &Sandbox) -> Result<(), Skip> {
    for command in ["touch x; true", "touch x 2>&1 | cat"] {
        let ran = sandbox.run(command);
        assert_eq!(ran.status, 0);
        assert!(ran.write_was_denied, "{command}: {}", ran.stderr);
    }
    assert!(!sandbox.run("ls missing").write_was_denied);
    Ok(())
}

fn output_status_and_directory_are_the_commands_own(sandbox: &Sandbox) -> Result<(), Skip> {
    let src = sandbox.place.root.join("src");
    let ran = sandbox.run_in(&src, "seq 100000; echo $WF_AGENT $PWD >&2; exit 7");
    assert_eq!(ran.status, 7);
    assert!(ran.stdout.ends_with(&sandbox.sh("seq 100000")));
    assert_eq!(ran.stderr, format!("1 {}\n", src.display()));
    assert_eq!(sandbox.run("kill -TERM $$").status, 143);
    // The job ends when its pipe closes, which is only after the wrapper has returned.
    assert_eq!(sandbox.run("while echo .; do sleep 0.1; done & exit 5").status, 5);
    Ok(())
}

fn temp_and_the_persons_writable_paths_work(sandbox: &Sandbox) -> Result<(), Skip> {
    let root = &sandbox.place.root;
    sandbox.succeeds_in(root, "t=$(mktemp) && echo x > $t && rm $t && echo x > /dev/null");
    assert!(!root.join("notes").exists());
    sandbox.succeeds_in(root, "echo x > notes/a");
    assert!(root.join("notes/a").exists());
    if sandbox.level == Level::Landlock {
        let private = sandbox.run("touch $TMPDIR/x && echo -n $TMPDIR >&2").stderr;
        assert!(private.contains("/wf-") && !Path::new(&private).exists(), "{private}");
    } else {
        sandbox.succeeds_in(root, "echo x > /tmp/wf-test-$$ && rm /tmp/wf-test-$$");
    }
    Ok(())
}

fn a_build_folder_is_writable_only_if_it_holds_no_work(sandbox: &Sandbox) -> Result<(), Skip> {
    let build = || sandbox.run("./missing; touch build/out").status;
    sandbox.sh("mkdir build; touch Makefile build/keep");
    assert_eq!(build(), 0);
    sandbox.sh("git add -f build/keep");
    assert_ne!(sandbox.run("./missing; echo x > build/keep").status, 0);
    sandbox.sh("git update-index --index-version 4; rm build/out");
    assert_ne!(build(), 0);
    sandbox.sh("git rm -qf --cached build/keep; echo '!build/' >> .gitignore");
    assert_ne!(build(), 0);
    sandbox.sh("rm -r build; echo build >> .gitignore; ln -s src build");
    assert_ne!(build(), 0);
    Ok(())
}

fn cargo_and_npm_can_test_a_fresh_checkout(sandbox: &Sandbox) -> Result<(), Skip> {
    require_program("cargo")?;
    require_program("npm")?;
    sandbox.sh(r#"mkdir -p member/src
        printf '[workspace]\nmembers = ["member"]\n' > Cargo.toml
        printf '[package]\nname = "member"\nedition = "2021"\n[lib]\ndoctest = false\n' > member/Cargo.toml
        echo '#[test] fn adds() { assert_eq!(1 + 1, 2) }' > member/src/lib.rs
        echo '{"scripts": {"test": "node -e 0"}}' > package.json"#);
    let root = &sandbox.place.root;
    let before = sandbox.contents();
    sandbox.succeeds_in(&root.join("member"), "cargo test --offline");
    assert!(root.join("target/debug").exists());
    sandbox.succeeds_in(root, "npm test --offline --no-update-notifier --logs-max=0");
    assert_eq!(sandbox.contents(), before);

    sandbox.sh("rm -rf .git .gitignore target");
    sandbox.succeeds_in(root, "cargo check --offline && ! touch x");
    assert!(!root.join("target").exists() && !root.join("Cargo.lock").exists());
    Ok(())
}

fn every_form_of_index_shows_which_build_folders_are_tracked(
    sandbox: &Sandbox,
) -> Result<(), Skip> {
    let write_in = |folder: &str| sandbox.run(&format!("./missing; echo x > {folder}/out")).status;
    for make_repository in [
        "git init -q; git config index.version 4",
        "git init -q; git config core.splitIndex true",
        "git init -q; git config core.untrackedCache true; git config index.skipHash true",
        "git init -q; git sparse-checkout init --cone --sparse-index; git sparse-checkout set build",
        "git init -q --object-format=sha256",
    ] {
        sandbox
            .sh("rm -rf .git build target; mkdir build target; touch Makefile pom.xml build/keep");
        sandbox.sh(make_repository);
        assert_eq!(write_in("build"), 0, "with nothing staged: {make_repository}");
        sandbox.sh("git add --sparse -A; git commit -qm first; git add -f build/keep; git status");
        assert_ne!(write_in("build"), 0, "{make_repository}");
        assert_eq!(write_in("target"), 0, "{make_repository}");
    }
    // An index that cannot be read may track anything.
    sandbox.sh("echo damaged > .git/index");
    assert_ne!(write_in("target"), 0);
    Ok(())
}

fn a_denial_adds_nothing_to_the_output(sandbox: &Sandbox) -> Result<(), Skip> {
    let denied = sandbox.run("touch x 2>&1 | cat >&2; exit 3");
    assert_eq!((denied.status, denied.write_was_denied, denied.stdout.as_str()), (3, true, ""));
    assert_eq!(denied.stderr.lines().count(), 1, "{}", denied.stderr);
    Ok(())
}

fn processes_can_be_listed(sandbox: &Sandbox) -> Result<(), Skip> {
    sandbox.succeeds_in(&sandbox.place.root, "ps -p $$ -o pid= | grep $$");
    Ok(())
}

fn with_no_sandbox_only_reads_are_started() -> Result<(), Skip> {
    let sandbox = Sandbox::at(Level::None)?.discarding_writes();
    assert!(!Level::any_works(Cap::Only(Level::None)));
    assert_eq!(sandbox.run("cat README.md").stdout, "hello\n");
    assert!(!sandbox.run("echo Permission denied").write_was_denied);
    sandbox.sh("echo 'touch x' > script.sh");
    assert_eq!(sandbox.run("sh script.sh").status, NOT_STARTED);
    assert!(!sandbox.place.root.join("x").exists());
    Ok(())
}
