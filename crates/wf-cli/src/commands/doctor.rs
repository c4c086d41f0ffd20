//! `wf doctor`: looks at everything that a workflow depends on, with a fix for each fault.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};
use wf_base::{process, text};
use wf_git::Repo;
use wf_guard::confine::Level;
use wf_state::{Settings, Stage};

use crate::env::{self, Env};
use crate::output::{Answer, Exit};
use crate::pin;

const PATIENCE: Duration = Duration::from_secs(60);
const INSTALL_PI: &str =
    "Install it with `npm install -g @earendil-works/pi-coding-agent`, or name it in WF_PI.";
const INSTALL_WF: &str = "Run scripts/install in wf's checkout.";

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
enum Health {
    Ok,
    Warning,
    Fault,
}

#[derive(Serialize)]
struct Row {
    name: &'static str,
    status: Health,
    detail: String,
    fix: Option<String>,
}

#[derive(Default)]
struct Rows(Vec<Row>);

impl Rows {
    fn ok(&mut self, name: &'static str, detail: impl ToString) {
        self.0.push(Row { name, status: Health::Ok, detail: detail.to_string(), fix: None });
    }

    fn add(&mut self, status: Health, name: &'static str, detail: impl ToString, fix: &str) {
        self.0.push(Row { name, status, detail: detail.to_string(), fix: Some(fix.to_owned()) });
    }
}

pub fn run(env: &mut Env) -> Answer {
    let (mut rows, mut about_files) = (Rows::default(), Rows::default());
    let settings = files(env, &mut about_files);
    pi(env, &settings, &mut rows);
    git(env, &settings, &mut rows);
    match Level::detect(env::sandbox_cap()) {
        Level::None => {
            let fix = "Use Linux 5.19 or later with Landlock, or allow user namespaces.";
            rows.add(Health::Warning, "sandbox", Level::None.description(), fix);
        }
        level => rows.ok("sandbox", level.description()),
    }
    let rows: Vec<_> = rows.0.into_iter().chain(about_files.0).collect();
    let lines = rows.iter().map(|row| {
        let mark = match row.status {
            Health::Ok => "✓",
            Health::Warning => "!",
            Health::Fault => "✗",
        };
        let fix = row.fix.as_ref().map(|fix| format!("{:13}{fix}\n", "")).unwrap_or_default();
        format!("{mark} {:<10} {}\n{fix}", row.name, text::one_line(&row.detail))
    });
    let healthy = rows.iter().all(|row| row.status != Health::Fault);
    Answer::new(lines.collect::<String>(), json!({"ok": healthy, "checks": rows}))
        .exit(Exit::yes_if(healthy))
}

fn files(env: &mut Env, rows: &mut Rows) -> Settings {
    let mend = "Mend the file; wf leaves it as it is.";
    if let Err(error) = env.workflow() {
        rows.add(Health::Fault, "state", error, "Run `wf decide restore`, or `wf cancel`.");
    }
    let settings = match env.settings() {
        Ok(resolved) => {
            resolved.warnings.iter().for_each(|w| rows.add(Health::Warning, "settings", w, mend));
            resolved.settings
        }
        Err(error) => {
            rows.add(Health::Fault, "settings", error, mend);
            Settings::default()
        }
    };
    for problem in wf_memory::problems(&env.project) {
        rows.add(Health::Fault, "files", problem, mend);
    }
    if let Some(notice) = wf_memory::unfinished_legacy_workflow(&env.project) {
        rows.add(
            Health::Warning,
            "files",
            notice,
            "Start it anew with /workflow, or delete that file.",
        );
    }
    if rows.0.is_empty() {
        rows.ok(
            "files",
            format!("settings, memory and documents in {}", env.project.root.display()),
        );
    }
    match pin::preflight(&env.project, &settings) {
        none if none.is_empty() => {
            let fix =
                "To have tests run before each review: `wf settings set preflight.commands CMD`.";
            rows.add(Health::Warning, "preflight", "no commands", fix);
        }
        checks => rows.ok("preflight", text::list(checks.iter().map(|check| &check.command), 10)),
    }
    settings
}

fn capture(
    env: &Env,
    program: &[String],
    args: &[&str],
    stdin: &str,
) -> Result<process::Output, String> {
    let mut command = Command::new(&program[0]);
    command.args(&program[1..]).args(args).current_dir(&env.cwd).env("WF_AGENT", "1");
    let options =
        process::Options { stdin: stdin.as_bytes(), timeout: Some(PATIENCE), ..<_>::default() };
    let output = process::run(&mut command, options)
        .map_err(|e| format!("cannot run {}: {e}", program[0]))?;
    match output.success() {
        true => Ok(output),
        false => Err(format!(
            "{} fails: {}",
            program[0],
            text::shorten(&String::from_utf8_lossy(&output.stderr), 400)
        )),
    }
}

/// Asks Pi itself, since only it knows all the places that extensions and models come from.
fn pi(env: &Env, settings: &Settings, rows: &mut Rows) {
    let started = env::pi_command().map_err(|e| e.to_string()).and_then(|pi| {
        let version = capture(env, &pi, &["--version"], "")?;
        Ok((pi, String::from_utf8_lossy(&[version.stdout, version.stderr].concat()).into_owned()))
    });
    let (pi, version) = match started {
        Ok(found) => found,
        Err(cause) => return rows.add(Health::Fault, "pi", cause, INSTALL_PI),
    };
    rows.ok("pi", version);
    let questions = ["get_commands", "get_available_models", "get_state"];
    let stdin: String =
        questions.iter().map(|name| format!("{}\n", json!({"type": name}))).collect();
    let output = match capture(env, &pi, &["--mode", "rpc", "--no-session", "--offline"], &stdin) {
        Ok(output) => String::from_utf8_lossy(&output.stdout).into_owned(),
        Err(cause) => {
            return rows.add(Health::Fault, "pi", cause, "Run `pi`, and mend what it says.");
        }
    };
    let [commands, models, state] = questions.map(|name| {
        let mut replies =
            output.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        replies.find(|reply| reply["command"] == name).unwrap_or_default()["data"].clone()
    });
    extension(&commands, rows);
    check_models(&models, &state, settings, rows);
}

fn extension(commands: &Value, rows: &mut Rows) {
    let mut paths: Vec<_> = (commands["commands"].as_array().into_iter().flatten())
        .filter(|command| {
            command["name"].as_str().is_some_and(|n| n.split(':').next() == Some("workflow"))
        })
        .filter_map(|command| command["sourceInfo"]["path"].as_str())
        .collect();
    let (Some(path), true) = (paths.pop(), paths.is_empty()) else {
        return match paths.is_empty() {
            true => rows.add(Health::Fault, "extension", "Pi does not load it", INSTALL_WF),
            false => {
                let fix = "Keep only wf's: see `pi list`, then `pi remove` the other.";
                rows.add(Health::Fault, "extension", "more than one extension has /workflow", fix);
            }
        };
    };
    let manifest = Path::new(path).ancestors().find_map(|folder| {
        serde_json::from_slice::<Value>(&std::fs::read(folder.join("package.json")).ok()?).ok()
    });
    let manifest = manifest.unwrap_or_default();
    let (version, own) = (manifest["version"].as_str().unwrap_or("?"), env!("CARGO_PKG_VERSION"));
    if manifest["name"] != "pi-wf" {
        let detail = format!("/workflow comes from another extension, {path}");
        rows.add(Health::Fault, "extension", detail, "`pi remove` it, then run scripts/install.");
    } else if version != own {
        rows.add(
            Health::Fault,
            "extension",
            format!("it is {version}, but wf is {own}"),
            INSTALL_WF,
        );
    } else {
        rows.ok("extension", format!("{version}, at {path}"));
    }
}

fn check_models(models: &Value, state: &Value, settings: &Settings, rows: &mut Rows) {
    let name =
        |model: &Value| Some(format!("{}/{}", model["provider"].as_str()?, model["id"].as_str()?));
    let available: Vec<_> =
        models["models"].as_array().into_iter().flatten().filter_map(name).collect();
    if available.is_empty() {
        return rows.add(Health::Fault, "models", "Pi has no usable model", "Run /login in Pi.");
    }
    let fix = "Pick one that Pi lists with /workflow-settings, or /login to its provider.";
    let reviewers = settings.stages.verify.models_or(name(&state["model"]).as_deref());
    let (known, unknown): (Vec<_>, Vec<_>) = reviewers.iter().partition(|m| available.contains(m));
    if !known.is_empty() {
        rows.ok("reviewers", text::list(known, 10));
    }
    for model in unknown {
        rows.add(Health::Fault, "reviewers", format!("Pi cannot use {model}"), fix);
    }
    for stage in [Stage::Plan, Stage::Implement, Stage::Compound] {
        if let Some(model) = settings.model_for(stage).model.filter(|m| !available.contains(m)) {
            rows.add(Health::Warning, "models", format!("Pi cannot use {model} for {stage}"), fix);
        }
    }
}

fn git(env: &Env, settings: &Settings, rows: &mut Rows) {
    let git = ["git".to_owned()];
    match capture(env, &git, &["--version"], "") {
        Ok(output) => rows.ok("git", String::from_utf8_lossy(&output.stdout)),
        Err(cause) => return rows.add(Health::Fault, "git", cause, "Install git 2.34 or later."),
    }
    if !settings.git.enabled {
        return;
    }
    if env.project.repository.is_none() {
        return rows.add(
            Health::Warning,
            "git",
            "no repository here",
            "Run `git init` to get commits.",
        );
    }
    let look = || {
        let repo = Repo::open(env.project.top(), &env.project.state_dir, Default::default())?;
        repo.push_target(repo.head()?.branch.as_deref())
    };
    match look() {
        Ok(Some(remote)) => rows.ok("remote", format!("{} ({})", remote.name, remote.url)),
        Ok(None) => rows.add(
            Health::Warning,
            "remote",
            "none to push to",
            "Run `git remote add origin URL`.",
        ),
        Err(error) => return rows.add(Health::Fault, "git", error, "Make `git status` work here."),
    }
    if capture(env, &git, &["var", "GIT_AUTHOR_IDENT"], "").is_err() {
        let fix = "Set user.name and user.email with `git config --global`.";
        rows.add(Health::Fault, "git", "git does not know who you are, so it cannot commit", fix);
    }
}
