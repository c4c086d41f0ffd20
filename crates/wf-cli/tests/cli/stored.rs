//! State that a release has stored opens whole.
//!
//! `scripts/stored` makes `stored/RELEASE/CASE`. There, `git` and `pi` stand for `.git` and `.pi`,
//! and `shown` has commands with what they are to print: what 11a39ea printed, edited only where
//! wf now words the same facts otherwise.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;

use crate::terminal::WF;

#[test]
fn what_releases_stored_is_shown_as_it_was() {
    let mut wrong = Vec::new();
    for case in cases() {
        let project = Project::of(&case);
        for (command, wanted) in shown(&case) {
            let printed = project.transcript(&command);
            if without_new_keys(&printed, &wanted) != wanted {
                let case = case.display();
                wrong.push(format!("{case}: wf {command}\n--- then\n{wanted}--- now\n{printed}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}\n{} commands differ", wrong.join("\n"), wrong.len());
}

#[test]
fn nothing_is_lost_when_it_is_stored_again() {
    for case in cases() {
        let shown = shown(&case);
        // Nothing is added to state that is damaged, or that holds no workflow.
        if all_but_usage(&shown["status --json"])["id"].is_null() {
            continue;
        }
        let project = Project::of(&case);
        let stored = project.state();
        // Counting a token is the least that makes wf write, in any stage.
        project.run("hook view", r#"{"usage": [{"input": 1}]}"#);
        assert!(project.state() != stored, "{} was not stored again", case.display());
        for command in ["status --json", "log --json"] {
            let printed =
                all_but_usage(&without_new_keys(&project.transcript(command), &shown[command]));
            assert_eq!(printed, all_but_usage(&shown[command]), "{}", case.display());
        }
    }
}

#[test]
fn a_merge_that_was_cut_short_is_taken_up() {
    let case = cases().into_iter().find(|it| it.ends_with("11a39ea/killed-at-merge")).unwrap();
    let project = Project::of(&case);
    project.run("hook view", r#"{"usage": [{"input": 1}]}"#);
    let state = String::from_utf8(project.state().unwrap()).unwrap();
    let workflow: Value = serde_json::from_str(state.lines().last().unwrap()).unwrap();
    assert_eq!(workflow["pending"]["effect"]["merge"], "origin/main");
}

/// What each command is to print.
fn shown(case: &Path) -> BTreeMap<String, String> {
    let shown = fs::read_to_string(case.join("shown")).unwrap();
    let parts = shown.split("$ wf ").skip(1).map(|part| part.split_once('\n').unwrap());
    let shown = BTreeMap::from_iter(parts.map(|(line, text)| (line.to_owned(), text.to_owned())));
    assert!(shown.len() >= 4, "{} lacks a command", case.display());
    shown
}

/// A release may add keys to the JSON.
fn without_new_keys(transcript: &str, then: &str) -> String {
    fn prune(now: &mut Value, then: &Value) {
        match (now, then) {
            (Value::Object(now), Value::Object(then)) => {
                now.retain(|key, _| then.contains_key(key));
                now.iter_mut().for_each(|(key, value)| prune(value, &then[key]));
            }
            (Value::Array(now), Value::Array(then)) => {
                now.iter_mut().zip(then).for_each(|(now, then)| prune(now, then));
            }
            _ => {}
        }
    }
    let parse = |text: &str| serde_json::from_str::<Value>(text.lines().next()?).ok();
    let (Some(mut now), Some(then)) = (parse(transcript), parse(then)) else {
        return transcript.to_owned();
    };
    prune(&mut now, &then);
    format!("{now}\n{}", transcript.split_once('\n').unwrap().1)
}

fn all_but_usage(transcript: &str) -> Value {
    let mut json: Value = serde_json::from_str(transcript.lines().next().unwrap()).unwrap();
    json["usage"].take();
    json
}

fn cases() -> Vec<PathBuf> {
    let releases = entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/stored"));
    let cases = Vec::from_iter(releases.filter(|it| it.is_dir()).flat_map(|it| entries(&it)));
    assert!(!cases.is_empty());
    cases
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

fn copy(from: &Path, to: &Path) {
    if from.is_file() {
        fs::copy(from, to).unwrap();
        return;
    }
    fs::create_dir_all(to).unwrap();
    for entry in entries(from) {
        copy(&entry, &to.join(entry.file_name().unwrap()));
    }
}

/// A project that has nothing but a case's files.
struct Project(tempfile::TempDir);

impl Project {
    fn of(case: &Path) -> Self {
        let folder = tempfile::tempdir().unwrap();
        copy(&case.join("pi"), &folder.path().join(".pi"));
        if case.join("git").exists() {
            let git = folder.path().join(".git");
            copy(&case.join("git"), &git);
            fs::write(git.join("HEAD"), "ref: refs/heads/main\n").unwrap();
            fs::create_dir(git.join("objects")).unwrap();
            fs::create_dir(git.join("refs")).unwrap();
        }
        Self(folder)
    }

    fn run(&self, command: &str, stdin: &str) -> Output {
        let mut wf = Command::new(WF);
        wf.args(command.split(' ')).current_dir(&self.0).env_clear();
        wf.env("HOME", self.0.path().join("home")).env("TZ", "UTC").env("WF_SANDBOX", "none");
        wf.env("PATH", std::env::var_os("PATH").unwrap());
        wf.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = wf.spawn().unwrap();
        child.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
        child.wait_with_output().unwrap()
    }

    fn transcript(&self, command: &str) -> String {
        let Output { status, stdout, stderr } = self.run(command, "");
        let printed = String::from_utf8([stdout, stderr].concat()).unwrap();
        format!("{printed}[exit {}]\n", status.code().unwrap())
    }

    fn state(&self) -> Option<Vec<u8>> {
        [".git/wf/state", ".pi/wf/state"]
            .iter()
            .find_map(|it| fs::read(self.0.path().join(it)).ok())
    }
}
