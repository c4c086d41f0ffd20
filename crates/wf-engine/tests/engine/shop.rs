//! A throwaway repository with a remote, and the real engine at work in it.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use wf_base::process::Cancel;
use wf_engine::guard::{Asker, Guard};
use wf_engine::settings::Layer;
use wf_engine::{Engine, Host, Run, Watch, Workspace};
use wf_guard::{Call, Ruling};
use wf_session::{Asking, Choice, Failure, Told};
use wf_state::{Action, Caller, Preparation, Stage, Start, Transition, Workflow};

pub struct Shop {
    /// Scripts know this as `$T`.
    pub dir: PathBuf,
    pub root: PathBuf,
    pub variables: Vec<(OsString, OsString)>,
    _guard: tempfile::TempDir,
}

impl Shop {
    /// `files` is a script that makes the first commit's files.
    pub fn new(files: &str) -> Self {
        let guard = tempfile::tempdir().unwrap();
        let dir = guard.path().canonicalize().unwrap();
        let variables = [("HOME", "home"), ("TMPDIR", "tmp"), ("WF_PI", "reviewer")];
        let variables = variables.map(|(name, path)| (name.into(), dir.join(path).into())).into();
        let shop = Self { root: dir.join("shop"), dir, variables, _guard: guard };
        for folder in ["shop", "home", "tmp", "prompts"] {
            fs::create_dir(shop.dir.join(folder)).unwrap();
        }
        shop.script("check", include_str!("scripts/check.sh"));
        shop.script("reviewer", include_str!("scripts/reviewer.sh"));
        // The engine's git reads the real home, so whatever matters is set in the repository.
        shop.sh(&format!(
            r#"git init -q -b main --template=; git init -q -b main --template= --bare ../remote.git
            cat >>.git/config <<END
[user]
name = Test
email = test@example.invalid
[core]
hooksPath = $T/hooks
excludesFile = /dev/null
autocrlf = false
[commit]
gpgSign = false
[maintenance]
auto = false
[remote "origin"]
url = $T/remote.git
fetch = +refs/heads/*:refs/remotes/origin/*
END
            {files}
            git add -A; git commit -qm Start; git push -qu origin main"#
        ));
        shop
    }

    pub fn committing_notes(self) -> Self {
        let notes = Some(wf_memory::Notes::REPOSITORY);
        wf_engine::settings::change(&self.workspace(), Layer::Local, "notes", notes).unwrap();
        self
    }

    /// Makes views copies, as on a machine that cannot mount.
    pub fn without_mounts(mut self) -> Self {
        self.variables.push(("WF_SANDBOX".into(), "none".into()));
        self
    }

    /// Writes an executable script under `$T`, which can call `pause POINT`.
    pub fn script(&self, name: &str, body: &str) {
        let pause = include_str!("scripts/pause.sh");
        let text =
            format!("#!/bin/sh\nT='{}'\npause() {{\n{pause}}}\n{body}\n", self.dir.display());
        // If this process wrote it, a child forked meanwhile could keep it too busy to be run.
        let path = self.dir.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path.with_extension("text"), text).unwrap();
        let copied = Command::new("cp").arg(path.with_extension("text")).arg(&path).status();
        assert!(copied.unwrap().success());
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Runs a script in the project, as the person. `None` if it fails.
    pub fn try_sh(&self, script: &str) -> Option<String> {
        let output = self.run_sh(script);
        output
            .status
            .success()
            .then(|| String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let output = self.run_sh(script);
        assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
    }

    fn run_sh(&self, script: &str) -> std::process::Output {
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(&self.root).env("T", &self.dir);
        shell.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        shell.output().unwrap()
    }

    pub fn workspace(&self) -> Workspace {
        Workspace::open(&self.root, Host::new("wf".into(), self.variables.clone())).unwrap()
    }

    pub fn workflow(&self) -> Workflow {
        self.workspace().workflow().unwrap().unwrap()
    }

    pub fn set(&self, layer: Layer, key: &str, value: &str) -> Vec<String> {
        let changed = wf_engine::settings::change(&self.workspace(), layer, key, Some(value));
        changed.unwrap().caveats.iter().map(wf_session::report::settings::warning).collect()
    }

    /// Makes `command` the only check. It can use `$T`.
    pub fn check_with(&self, command: &str) {
        let command = command.replace("$T", self.dir.to_str().unwrap());
        self.set(Layer::Personal, "preflight.commands", &serde_json::json!([command]).to_string());
    }

    pub fn drive(&self, act: impl FnOnce(Engine<'_>) -> Result<Run>) -> Result<Told> {
        self.drive_watched(&Watch::unobserved(), act)
    }

    fn drive_watched(
        &self,
        watch: &Watch<'_>,
        act: impl FnOnce(Engine<'_>) -> Result<Run>,
    ) -> Result<Told> {
        wf_session::drive(&mut self.workspace(), watch, act).map_err(|it| Failure::of(&it).into())
    }

    /// Like [`drive`](Self::drive), but calls `meanwhile` when a script gets to each of `points`,
    /// in turn. It is given the point's place in that list, and the means to interrupt.
    pub fn drive_pausing(
        &self,
        points: &[&str],
        act: impl FnOnce(Engine<'_>) -> Result<Run> + Send,
        mut meanwhile: impl FnMut(usize, &Cancel),
    ) -> Result<Told> {
        let cancel = Cancel::default();
        let paused = self.dir.join("paused");
        let armed = |at: usize| points.get(at).map(|point| self.dir.join(format!("armed.{point}")));
        let arm = |at: usize| armed(at).into_iter().for_each(|path| fs::write(path, "").unwrap());
        let mut reached = 0;
        arm(reached);
        let run = std::thread::scope(|scope| {
            let watch = Watch::new(&(), cancel.clone());
            let engine = scope.spawn(move || self.drive_watched(&watch, act));
            while !engine.is_finished() && reached < points.len() {
                if paused.exists() {
                    meanwhile(reached, &cancel);
                    reached += 1;
                    arm(reached);
                    // An interrupted script has to be stopped by the engine, where it is.
                    if !cancel.is_cancelled() {
                        fs::remove_file(&paused).unwrap();
                    }
                }
                std::thread::sleep(Duration::from_millis(3));
            }
            engine.join().unwrap()
        });
        for leftover in armed(reached).into_iter().chain([paused]) {
            let _ = fs::remove_file(leftover);
        }
        run
    }

    /// Starts a quick workflow that keeps the person's changes, and has its plan accepted.
    #[track_caller]
    pub fn begin(&self, todos: &[&str]) {
        self.begin_task("Improve it", todos);
    }

    pub fn begin_task(&self, task: &str, todos: &[&str]) {
        let on_dirty = Some(Preparation::Keep);
        let start = Start { description: task.into(), quick: true, on_dirty, ..Start::default() };
        self.drive(|engine| engine.start(start.into())).unwrap();
        self.ask(Action::SetTodos, &serde_json::json!(todos).to_string());
        self.ask(Action::ApprovePlan, "Do it.");
        if self.workflow().hold.is_some() {
            self.decide("approve");
        }
        self.assert_in(Stage::Implement);
    }

    /// Makes this process a host that reports the agent's calls.
    pub fn watch(&self) {
        self.workspace().store().become_driver(std::process::id()).unwrap();
        wf_engine::watch_calls(&self.workspace(), &Cancel::default(), true).unwrap();
    }

    /// Runs a script that may fail, as a call of the agent's. Returns what the person is told.
    #[track_caller]
    pub fn call(&self, script: &str) -> String {
        let script = script.replace("$T", self.dir.to_str().unwrap());
        self.as_call(&script, || drop(self.run_sh(&format!("export WF_AGENT=1; {script}"))))
    }

    /// Has `act` stand in for the call `script`.
    #[track_caller]
    pub fn as_call(&self, script: &str, act: impl FnOnce()) -> String {
        let guard = Guard::new(self.workspace(), None, Asker::Unattended).unwrap();
        let call = Call::Shell(script.to_owned());
        let decision = guard.decide(&call);
        assert_eq!((decision.decision, decision.confined), (Ruling::Allow, false), "{decision:?}");
        let act = || {
            act();
            Ok(())
        };
        wf_session::guard::around(&guard, &call, &decision, act).unwrap().1.unwrap_or_default()
    }

    /// Returns what was said.
    #[track_caller]
    pub fn ask(&self, action: Action, content: &str) -> String {
        self.drive(transition(action, content)).unwrap().for_person
    }

    #[track_caller]
    pub fn hand_in(&self) -> String {
        self.ask(Action::ImplDone, "")
    }

    #[track_caller]
    pub fn commit(&self) -> String {
        // With nobody present, the result is pushed without a question.
        let transition = Transition::new(Action::CompoundDone, "", Caller::Unattended);
        self.drive(|engine| engine.transition(transition, Default::default())).unwrap().for_person
    }

    #[track_caller]
    pub fn decide(&self, word: &str) -> String {
        self.drive(decision(word)).unwrap().for_person
    }

    #[track_caller]
    pub fn assert_in(&self, stage: Stage) {
        let workflow = self.workflow();
        assert_eq!((workflow.stage, &workflow.hold), (stage, &None), "{:#?}", workflow.log);
    }

    /// Returns the question.
    #[track_caller]
    pub fn assert_held(&self, reason: &str) -> String {
        let workflow = self.workflow();
        let hold = workflow.hold.as_ref().unwrap_or_else(|| panic!("no hold: {:#?}", workflow.log));
        let asking = Asking::of(hold, &workflow);
        assert_eq!(asking.reason, reason, "{}", asking.text);
        asking.whole()
    }

    /// The files that the remote has beyond `main`, sorted and with spaces between.
    pub fn pushed_files(&self) -> String {
        self.sh("git -C $T/remote.git log --all ^main --name-only --format= | sort -u | xargs")
    }

    /// The pull request's text.
    pub fn description(&self) -> String {
        let workflow = wf_engine::history::as_of_now(&self.workspace(), &self.workflow()).unwrap();
        wf_engine::description::of(&workflow, &Default::default())
    }

    /// All that reviewers were sent.
    pub fn prompts(&self) -> String {
        self.sh("cat /dev/null $(find $T/prompts -type f)")
    }
}

pub fn transition(
    action: Action,
    content: &str,
) -> impl FnOnce(Engine<'_>) -> Result<Run> + Send + use<> {
    let transition = Transition::new(action, content, Caller::Attended);
    move |engine| engine.transition(transition, Default::default())
}

/// A hand-in with its commit message.
pub fn carrying(
    learned: Option<&str>,
    caller: Caller,
) -> impl FnOnce(Engine<'_>) -> Result<Run> + Send + use<> {
    let mut hand_in = Transition::new(Action::ImplDone, "", caller);
    (hand_in.message, hand_in.learned) = (Some("Count on".into()), learned.map(Into::into));
    move |engine| engine.transition(hand_in, Default::default())
}

pub fn decision(word: &str) -> impl FnOnce(Engine<'_>) -> Result<Run> + Send + use<> {
    let Choice(meant) = word.parse().unwrap();
    move |engine| engine.decide(&meant, String::new())
}
