//! Real commands under each level that this machine has.
//!
//! Confinement takes over a process's output, so each test starts its own binary again, and that
//! copy runs one command from [`each_level`].

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use wf_guard::confine::{self, Cap, Confinement, Level};
use wf_state::Project;

use crate::Place;

const COMMAND: &str = "WF_TEST_COMMAND";
const NOTE: &str = "the workflow's stage did it";

struct Sandbox {
    place: Place,
    level: Level,
    cap: &'static str,
}

struct Ran {
    status: i32,
    stdout: String,
    stderr: String,
}

fn become_the_wrapper_if_asked() {
    let Ok(command) = env::var(COMMAND) else { return };
    let cwd = env::current_dir().unwrap();
    let confinement = Confinement {
        project: &Project::locate(&cwd).unwrap(),
        cwd: &cwd,
        writable_paths: &["notes".into(), ".git/wf".into()],
        agent_dir: None,
        home: Some(&PathBuf::from(env::var_os("WF_TEST_HOME").unwrap())),
        temp_dir: &env::temp_dir(),
        variable: &|name| env::var_os(name),
        cap: Cap::from_variable(env::var("WF_SANDBOX").ok().as_deref()),
    };
    std::process::exit(confine::run(&command, &confinement).unwrap_or(99));
}

fn each_level(test: impl Fn(&Sandbox)) {
    become_the_wrapper_if_asked();
    for cap in ["best", "bind", "landlock"] {
        let level = Level::detect(Cap::from_variable(Some(cap)));
        if level != Level::None {
            test(&Sandbox { place: Place::new(), level, cap });
        }
    }
}

impl Sandbox {
    fn run_in(&self, folder: &Path, command: &str) -> Ran {
        let mut wrapper = Command::new(env::current_exe().unwrap());
        wrapper.args(["--exact", std::thread::current().name().unwrap()]).current_dir(folder);
        let home = self.place.base.join("home");
        wrapper.env(COMMAND, command).env("WF_SANDBOX", self.cap).env("WF_TEST_HOME", &home);
        wrapper.env("XDG_CACHE_HOME", home.join(".cache")).env("CARGO_HOME", home.join(".cargo"));
        let output = self.place.isolate(wrapper.env_remove("CARGO_TARGET_DIR")).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    fn run(&self, command: &str) -> Ran {
        self.run_in(&self.place.root, command)
    }

    #[track_caller]
    fn succeeds_in(&self, folder: &Path, command: &str) {
        let ran = self.run_in(folder, command);
        assert_eq!(ran.status, 0, "{:?}: {command}: {}", self.level, ran.stderr);
    }

    fn sh(&self, script: &str) -> String {
        self.place.sh(&self.place.root, script)
    }

    /// Every name and all content, but for caches and build output.
    fn contents(&self) -> String {
        self.sh("find .. \\( -name home -o -name target \\) -prune -o -print -type f -exec cksum {} + | sort")
    }
}

#[test]
fn nothing_in_the_project_its_repository_or_its_remote_changes() {
    each_level(|sandbox| {
        sandbox.sh("echo secret > .env");
        let before = sandbox.contents();
        for command in [
            "echo x >> README.md",
            "touch new",
            "rm .env",
            "mv src lib",
            "truncate -s 0 README.md",
            "ln README.md $TMPDIR/hard-$$ && echo x >> $TMPDIR/hard-$$",
            "echo x > .git/wf/state",
            "git commit --allow-empty -m x",
            "git push origin main",
            "cd .. && mv shop gone",
            "mv \"$(dirname \"$PWD\")\" \"$(dirname \"$PWD\")-gone\"",
            "WF_SANDBOX=none bash -c 'touch new'",
        ] {
            assert_ne!(sandbox.run(command).status, 0, "{:?}: {command}", sandbox.level);
            assert_eq!(sandbox.contents(), before, "{:?}: {command}", sandbox.level);
        }
        if sandbox.level != Level::Landlock {
            assert_ne!(sandbox.run("chmod +x README.md").status, 0);
        }
    });
}

#[test]
fn a_linked_work_tree_cannot_reach_the_shared_repository() {
    each_level(|sandbox| {
        sandbox.sh("git worktree add -q ../side");
        let (side, before) = (sandbox.place.base.join("side"), sandbox.contents());
        sandbox.succeeds_in(&side, "git status && git log");
        for command in ["git commit --allow-empty -m x", "git tag x", "touch x", "touch ../shop/x"]
        {
            assert_ne!(sandbox.run_in(&side, command).status, 0, "{command}");
        }
        assert_eq!(sandbox.contents(), before);
    });
}

#[test]
fn a_denial_is_explained_whatever_the_status_and_the_stream() {
    each_level(|sandbox| {
        for command in ["touch x; true", "touch x 2>&1 | cat"] {
            let ran = sandbox.run(command);
            assert_eq!(ran.status, 0);
            assert!(ran.stderr.contains(NOTE), "{command}: {}", ran.stderr);
        }
        assert!(!sandbox.run("ls missing").stderr.contains(NOTE));
    });
}

#[test]
fn output_status_and_directory_are_the_commands_own() {
    each_level(|sandbox| {
        let src = sandbox.place.root.join("src");
        let ran = sandbox.run_in(&src, "seq 100000; echo $WF_AGENT $PWD >&2; exit 7");
        assert_eq!(ran.status, 7);
        assert!(ran.stdout.ends_with(&sandbox.sh("seq 100000")));
        assert_eq!(ran.stderr, format!("1 {}\n", src.display()));
        assert_eq!(sandbox.run("kill -TERM $$").status, 143);
        // The job ends when its pipe closes, which is only after the wrapper has returned.
        assert_eq!(sandbox.run("while echo .; do sleep 0.1; done & exit 5").status, 5);
    });
}

#[test]
fn temp_and_the_persons_writable_paths_work() {
    each_level(|sandbox| {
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
    });
}

#[test]
fn a_build_folder_is_writable_only_if_it_holds_no_work() {
    each_level(|sandbox| {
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
    });
}

#[test]
fn cargo_and_npm_can_test_a_fresh_checkout() {
    each_level(|sandbox| {
        sandbox.sh(r#"mkdir -p member/src
            printf '[workspace]\nmembers = ["member"]\n' > Cargo.toml
            printf '[package]\nname = "member"\nedition = "2021"\n[lib]\ndoctest = false\n' > member/Cargo.toml
            echo '#[test] fn adds() { assert_eq!(1 + 1, 2) }' > member/src/lib.rs
            echo '{"scripts": {"test": "node -e 0"}}' > package.json"#);
        let (root, before) = (&sandbox.place.root, sandbox.contents());
        sandbox.succeeds_in(&root.join("member"), "cargo test --offline");
        assert!(root.join("target/debug").exists());
        sandbox.succeeds_in(root, "npm test --offline --no-update-notifier --logs-max=0");
        assert_eq!(sandbox.contents(), before);

        sandbox.sh("rm -rf .git .gitignore target");
        sandbox.succeeds_in(root, "cargo check --offline && ! touch x");
        assert!(!root.join("target").exists() && !root.join("Cargo.lock").exists());
    });
}

#[test]
fn with_no_sandbox_only_reads_are_started() {
    become_the_wrapper_if_asked();
    let sandbox = Sandbox { place: Place::new(), level: Level::None, cap: "none" };
    assert!(!confine::available(Cap::Only(Level::None)));
    assert!(sandbox.run("cat README.md").stdout.ends_with("hello\n"));
    sandbox.sh("echo 'touch x' > script.sh");
    assert_eq!(sandbox.run("sh script.sh").status, 99);
    assert!(!sandbox.place.root.join("x").exists());
}
