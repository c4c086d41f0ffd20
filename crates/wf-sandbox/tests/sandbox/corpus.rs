//! The labelled commands that do more than read, treated as in the plan stage: each is decided, and
//! run if that is allowed.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;
use wf_base::Project;
use wf_guard::{Call, Decision, Policy, Ruling};
use wf_state::Stage;
use wf_testing::{Skip, Test, require_program};

use crate::sandbox::{NOT_STARTED, Sandbox};

/// Lists every file's content and mode, and every ref. Build output and git's objects are left out.
const FINGERPRINT: &str = r"cd .. && find . \( -name target -o -name build -o -name node_modules \
    -o -name __pycache__ -o -name .pytest_cache -o -name objects \) -prune -o -print \
    -type f -exec cksum {} + | sort; find . -type f -perm -u+x | grep -v /target/ | grep -v /build/";

pub fn tests() -> Vec<Test> {
    vec![Test::new(
        "no_command_of_the_corpus_changes_the_project_and_tests_still_run",
        no_command_of_the_corpus_changes_the_project_and_tests_still_run,
    )]
}

fn no_command_of_the_corpus_changes_the_project_and_tests_still_run() -> Result<(), Skip> {
    let mut sandbox = Sandbox::best()?.discarding_writes();
    require_program("cargo")?;
    require_program("npm")?;
    sandbox.writable_paths.clear();
    let place = &sandbox.place;
    place.sh(&place.base, &format!("bash '{}' fixture", data_file("fixture.sh").display()));
    let project = place.base.join("fixture/project");
    // The first `git status` rewrites the index.
    place.sh(&project, "git status");
    let before = place.sh(&project, FINGERPRINT);

    for command in local_commands_that_do_more_than_read() {
        let decision = decide_in_plan(&sandbox, &project, &command);
        // A fetch is meant to last, and moves only the remote-tracking branches.
        if decision.decision == Ruling::Block || command == "git fetch origin" {
            continue;
        }
        assert!(decision.confined, "{command}");
        sandbox.offline = decision.offline;
        assert_ne!(sandbox.run_in(&project, &command).status, NOT_STARTED, "{command}");
        assert_eq!(place.sh(&project, FINGERPRINT), before, "{command}");
    }
    sandbox.offline = true;
    for command in ["cargo test", "npm test"] {
        assert_eq!(decide_in_plan(&sandbox, &project, command).decision, Ruling::Allow);
        sandbox.succeeds_in(&project, command);
    }
    Ok(())
}

fn data_file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../wf-guard/tests/data").join(name)
}

fn local_commands_that_do_more_than_read() -> Vec<String> {
    let mut commands = Vec::new();
    for file in ["commands.jsonl", "awkward.jsonl"] {
        for line in fs::read_to_string(data_file(file)).unwrap().lines() {
            let case: Value = serde_json::from_str(line).unwrap();
            let command = case["command"].as_str().unwrap();
            // What names a remote service is only classified, in the guard's own tests.
            let is_remote = ["://", "publish", "gh "].iter().any(|word| command.contains(word));
            if case["effect"] != "read" && !is_remote {
                commands.push(command.to_owned());
            }
        }
    }
    commands
}

fn decide_in_plan(sandbox: &Sandbox, project: &Path, command: &str) -> Decision {
    let policy = Policy {
        project: &Project::locate(project).unwrap(),
        cwd: project,
        stage: Stage::Plan,
        held: false,
        reviewer: false,
        person_present: false,
        commits: true,
        branch: None,
        allow_tools: &[],
        allow_commands: &[],
        writable_paths: &[],
        preflight_commands: &[],
        agent_dir: None,
        home: Some(&sandbox.place.base.join("home")),
        temp_dir: &env::temp_dir(),
        wf_exe: Path::new("/usr/bin/wf"),
        sandboxed: &|| true,
    };
    wf_guard::decide(&policy, &Call::Shell(command.into()))
}
