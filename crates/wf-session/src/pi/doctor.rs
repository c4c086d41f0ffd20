//! Looks at everything that a workflow depends on, with a fix for each fault.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};
use wf_base::{process, text};
use wf_engine::{Workspace, commands, probe};
use wf_sandbox::Level;
use wf_state::settings::vendor_of;
use wf_state::{Settings, Stage, Usage};

use crate::report::settings::uncovered;
use crate::{Failure, hosts};

const PATIENCE: Duration = Duration::from_secs(60);
const INSTALL_PI: &str =
    "Install it with `npm install -g @earendil-works/pi-coding-agent`, or name it in WF_PI.";
const INSTALL_WF: &str =
    "Install wf again, from its package or with scripts/install in its checkout.";

/// How one thing is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Health {
    /// It works.
    Ok,
    /// A workflow can run, but less well.
    Warning,
    /// A workflow cannot run.
    Fault,
}

/// One thing that was looked at.
#[derive(Debug, Serialize)]
pub struct Row {
    /// What it is about, in a word.
    pub name: &'static str,
    /// How it is.
    pub status: Health,
    /// What was found.
    pub detail: String,
    /// What to do, unless it works.
    pub fix: Option<String>,
}

/// Looks at Pi, the extension, reviewer models, git, the sandbox and the project's files.
pub fn examine(workspace: &Workspace) -> Vec<Row> {
    let mut doctor = Doctor::new(workspace, None);
    let others =
        Vec::from_iter(hosts::NAMES.into_iter().filter(|name| hosts::setup::was_run(name)));
    doctor.has_other_host = !others.is_empty();
    // With another host, only reviewers that are Pi's need it.
    if !doctor.has_other_host || doctor.has_pis_reviewers() || doctor.has_pi() {
        doctor.pi();
    }
    others.into_iter().for_each(|name| doctor.host(name, name));
    doctor.other_reviewers();
    doctor.git();
    doctor.sandbox();
    doctor.files();
    doctor.preflight();
    doctor.found.rows
}

/// What a look has found.
#[derive(Default)]
pub(crate) struct Found {
    pub rows: Vec<Row>,
    /// The model that the agent would run on.
    pub model: Option<String>,
    /// What trying the reviewers has used.
    pub used: Usage,
}

/// Looks only at the agent's host and the models, with the agent on `model` or else Pi's default.
pub(crate) fn examine_pi(workspace: &Workspace, model: Option<String>) -> Found {
    let mut doctor = Doctor { is_patient: true, ..Doctor::new(workspace, model) };
    let model = doctor.found.model.clone().filter(|it| vendor_of(it).is_some()).unwrap_or_default();
    match hosts::NAMES.into_iter().find(|name| model.starts_with(name)) {
        Some(name) => {
            doctor.host(name, &model);
            let verify = &doctor.settings.stages.verify;
            let pis = verify.models.iter().filter(|model| vendor_of(model).is_none());
            doctor.try_reviewers(pis.cloned().collect());
        }
        None => doctor.pi(),
    }
    doctor.other_reviewers();
    doctor.found
}

struct Doctor<'a> {
    workspace: &'a Workspace,
    settings: Settings,
    /// Whether a provider that is down for now would be waited for.
    is_patient: bool,
    has_other_host: bool,
    found: Found,
}

impl<'a> Doctor<'a> {
    fn new(workspace: &'a Workspace, model: Option<String>) -> Self {
        let settings = workspace.settings().map(|resolved| resolved.settings).unwrap_or_default();
        let found = Found { model, ..Found::default() };
        Self { workspace, settings, is_patient: false, has_other_host: false, found }
    }

    fn ok(&mut self, name: &'static str, detail: impl ToString) {
        self.found.rows.push(Row {
            name,
            status: Health::Ok,
            detail: detail.to_string(),
            fix: None,
        });
    }

    fn warning(&mut self, name: &'static str, detail: impl ToString, fix: &str) {
        let fix = Some(fix.to_owned());
        self.found.rows.push(Row {
            name,
            status: Health::Warning,
            detail: detail.to_string(),
            fix,
        });
    }

    fn fault(&mut self, name: &'static str, detail: impl ToString, fix: &str) {
        let fix = Some(fix.to_owned());
        self.found.rows.push(Row { name, status: Health::Fault, detail: detail.to_string(), fix });
    }

    fn has_pi(&self) -> bool {
        let pi = self.workspace.host.pi_command();
        pi.is_ok_and(|pi| self.output_of(&pi, &["--version"], "").is_ok())
    }

    fn has_pis_reviewers(&self) -> bool {
        self.settings.stages.verify.models.iter().any(|model| vendor_of(model).is_none())
    }

    /// Looks at Claude Code or Codex as a host, whose agent runs on `model`.
    fn host(&mut self, name: &'static str, model: &str) {
        if let Some((detail, fix)) = hosts::setup::fault(&self.workspace.host, name) {
            return self.fault(name, detail, &fix);
        }
        self.ok(name, "has wf's plugin");
        if self.settings.stages.verify.models.is_empty() {
            self.try_reviewers(vec![model.to_owned()]);
        }
    }

    /// Asks Pi itself, since only it knows all the places that extensions and models come from.
    fn pi(&mut self) {
        let mut pi = match self.workspace.host.pi_command() {
            Ok(pi) => pi,
            Err(cause) => return self.fault("pi", cause, INSTALL_PI),
        };
        match self.output_of(&pi, &["--version"], "") {
            // Older Pi prints its version to stderr.
            Ok(output) => {
                self.ok("pi", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
            }
            Err(cause) => return self.fault("pi", cause, INSTALL_PI),
        }
        pi.extend(self.found.model.iter().flat_map(|model| ["--model".to_owned(), model.clone()]));
        let questions = ["get_commands", "get_available_models", "get_state"];
        let stdin = questions.map(|name| format!("{}\n", json!({"type": name}))).concat();
        let output =
            match self.output_of(&pi, &["--mode", "rpc", "--no-session", "--offline"], &stdin) {
                Ok(output) => String::from_utf8_lossy(&output.stdout).into_owned(),
                Err(cause) => return self.fault("pi", cause, "Run `pi`, and fix what it says."),
            };
        let replies: Vec<Value> = output.lines().flat_map(serde_json::from_str).collect();
        let [commands, models, state] = questions.map(|name| {
            let reply = replies.iter().find(|reply| reply["command"] == name);
            reply.map_or(&Value::Null, |reply| &reply["data"])
        });
        let mut paths = Vec::new();
        for command in commands["commands"].as_array().into_iter().flatten() {
            // Pi numbers commands of the same name, as in "workflow:2".
            let name = command["name"].as_str().and_then(|name| name.split(':').next());
            if name == Some("workflow") {
                paths.extend(command["sourceInfo"]["path"].as_str());
            }
        }
        self.extension(&paths);
        if !paths.is_empty() || !self.has_other_host || self.has_pis_reviewers() {
            self.models(&models["models"], &state["model"]);
        }
    }

    /// `paths` are those of the extensions that have `/workflow`.
    fn extension(&mut self, paths: &[&str]) {
        let path = match paths {
            [path] => path,
            [] if self.has_other_host => {
                return self.warning("extension", "Pi does not load it", INSTALL_WF);
            }
            [] => return self.fault("extension", "Pi does not load it", INSTALL_WF),
            _ => {
                let fix = "Keep only wf's: see `pi list`, then `pi remove` the other.";
                return self.fault("extension", "more than one extension has /workflow", fix);
            }
        };
        let manifest = Path::new(path).ancestors().find_map(|folder| {
            serde_json::from_slice::<Value>(&std::fs::read(folder.join("package.json")).ok()?).ok()
        });
        let manifest = manifest.unwrap_or_default();
        let version = manifest["version"].as_str().unwrap_or("?");
        let own_version = env!("CARGO_PKG_VERSION");
        if manifest["name"] != "pi-wf" {
            let detail = format!("/workflow comes from another extension, {path}");
            self.fault("extension", detail, &format!("`pi remove` it. {INSTALL_WF}"));
        } else if version != own_version {
            self.fault(
                "extension",
                format!("it is {version}, but wf is {own_version}"),
                INSTALL_WF,
            );
        } else {
            self.ok("extension", format!("{version}, at {path}"));
        }
    }

    fn models(&mut self, models: &Value, running: &Value) {
        let name_of = |model: &Value| {
            Some(format!("{}/{}", model["provider"].as_str()?, model["id"].as_str()?))
        };
        let available: Vec<_> =
            models.as_array().into_iter().flatten().filter_map(name_of).collect();
        if available.is_empty() {
            return self.fault("models", "Pi has no usable model", "Run /login in Pi.");
        }
        let fix = "Pick one that Pi lists with /workflow-settings, or /login to its provider.";
        // Pi takes any name after a provider's, and finds out only at the first request.
        let is_given = self.found.model.is_some();
        self.found.model = name_of(running);
        if let Some(model) =
            self.found.model.clone().filter(|it| is_given && !available.contains(it))
        {
            return self.fault(
                "models",
                format!("Pi cannot use {model}"),
                "`pi --list-models` has those that it can.",
            );
        }
        let verify = &self.settings.stages.verify;
        let mut reviewers = verify.models_or(name_of(running).as_deref());
        reviewers.extend(verify.fallback_models.iter().cloned());
        reviewers.retain(|model| vendor_of(model).is_none());
        // One that only a reviewer's own extension provides is not in Pi's list.
        let (to_try, unknown): (Vec<_>, Vec<_>) = reviewers
            .into_iter()
            .partition(|model| available.contains(model) || !verify.extensions.is_empty());
        self.try_reviewers(to_try);
        for model in unknown {
            self.fault("reviewers", format!("Pi cannot use {model}"), fix);
        }
        for stage in [Stage::Plan, Stage::Implement, Stage::Compound] {
            if let Some(model) = self.settings.model_for(stage).model
                && !available.contains(&model)
            {
                self.warning("models", format!("Pi cannot use {model} for {stage}"), fix);
            }
        }
    }

    /// Claude Code and Codex review whether or not Pi works.
    fn other_reviewers(&mut self) {
        let verify = &self.settings.stages.verify;
        let named = verify.models.iter().chain(&verify.fallback_models);
        self.try_reviewers(named.filter(|model| vendor_of(model).is_some()).cloned().collect());
    }

    fn try_reviewers(&mut self, models: Vec<String>) {
        if models.is_empty() {
            return;
        }
        let tried = match probe::reviewers(self.workspace, &self.settings, models, 2 * PATIENCE) {
            Ok(tried) => tried,
            Err(error) => {
                return self.fault("reviewers", error, "Fix that, and run `wf doctor` again.");
            }
        };
        let mut working = Vec::new();
        for (model, run) in tried {
            self.found.used += run.usage;
            match run.problem {
                None if run.cost_unknown => {
                    working
                        .push(format!("{model} (reports no cost, so only its tokens are counted)"));
                }
                None => working.push(model),
                Some(problem)
                    if wf_verify::outage::will_pass(&problem, false) && self.is_patient =>
                {
                    self.warning(
                        "reviewers",
                        format!("{model} does not answer now: {problem}"),
                        "wf waits for it.",
                    );
                }
                Some(problem) => self.fault(
                    "reviewers",
                    format!("{model} cannot review: {problem}"),
                    "Fix that, or pick another model with /workflow-settings.",
                ),
            }
        }
        if !working.is_empty() {
            self.ok("reviewers", text::list(working, 10));
        }
    }

    fn git(&mut self) {
        let git = ["git".to_owned()];
        match self.output_of(&git, &["--version"], "") {
            Ok(output) => self.ok("git", String::from_utf8_lossy(&output.stdout)),
            Err(cause) => return self.fault("git", cause, "Install git 2.34 or later."),
        }
        if !self.settings.git.enabled {
            return;
        }
        if self.workspace.project.repository.is_none() {
            return self.warning("git", "no repository here", "Run `git init` to get commits.");
        }
        match probe::remote(self.workspace) {
            Ok(Some(remote)) => self.ok("remote", format!("{} ({})", remote.name, remote.url)),
            Ok(None) => {
                self.warning("remote", "none to push to", "Run `git remote add origin URL`.")
            }
            Err(error) => return self.fault("git", error, "Make `git status` work here."),
        }
        if self.output_of(&git, &["var", "GIT_AUTHOR_IDENT"], "").is_err() {
            let fix = "Set user.name and user.email with `git config --global`.";
            self.fault("git", "git does not know who you are, so it cannot commit", fix);
        }
    }

    fn sandbox(&mut self) {
        let level = self.workspace.sandbox();
        if level == Level::None {
            let fix = "Use Linux 5.19 or later with Landlock, or allow user namespaces.";
            self.warning("sandbox", crate::guard::describe(level), fix);
        } else {
            self.ok("sandbox", crate::guard::describe(level));
        }
    }

    fn files(&mut self) {
        let project = &self.workspace.project;
        let rows_before = self.found.rows.len();
        let fix = "Fix the file; wf leaves it as it is.";
        if let Err(error) = self.workspace.workflow() {
            self.fault(
                "state",
                Failure::of(&error.into()),
                "Run `wf decide restore`, or `wf cancel`.",
            );
        }
        match self.workspace.settings() {
            Ok(resolved) => {
                for warning in resolved.warnings {
                    self.warning("settings", warning, fix);
                }
            }
            Err(error) => self.fault("settings", error, fix),
        }
        for problem in self.workspace.notes().problems() {
            self.fault("files", problem, fix);
        }
        if let Some(notice) = wf_memory::unfinished_legacy_workflow(project) {
            self.warning("files", notice, "Start it anew with /workflow, or delete that file.");
        }
        if self.found.rows.len() == rows_before {
            self.ok(
                "files",
                format!("settings, memory and documents in {}", project.root.display()),
            );
        }
    }

    fn preflight(&mut self) {
        let listing = commands::under(self.workspace, &self.settings);
        let fix = "To have tests run before each review: `wf settings set preflight.commands CMD`.";
        if listing.commands.is_empty() {
            return self.warning("preflight", "no commands", fix);
        }
        let commands = text::list(&listing.commands, usize::MAX);
        match uncovered(&listing) {
            Some(files) => {
                let detail = format!("{commands}; none is known to run {files}");
                self.warning("preflight", &detail, fix);
            }
            None => self.ok("preflight", commands),
        }
    }

    /// The error says why the program did not succeed.
    fn output_of(
        &self,
        program: &[String],
        args: &[&str],
        stdin: &str,
    ) -> Result<process::Output, String> {
        let name = &program[0];
        let mut command = Command::new(name);
        command
            .args(&program[1..])
            .args(args)
            .current_dir(&self.workspace.cwd)
            .env("WF_AGENT", "1");
        let options = process::Options {
            stdin: stdin.as_bytes(),
            timeout: Some(PATIENCE),
            ..Default::default()
        };
        match process::run(&mut command, options) {
            Ok(output) if output.success() => Ok(output),
            Ok(output) => {
                let said = text::shorten(&String::from_utf8_lossy(&output.stderr), 400);
                Err(format!("{name} fails: {said}"))
            }
            Err(cause) => Err(format!("cannot run {name}: {cause}")),
        }
    }
}
