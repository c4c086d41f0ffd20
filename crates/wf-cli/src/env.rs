//! What this process knows of its surroundings. The libraries get it as arguments.

use std::env;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use wf_base::file;
use wf_guard::confine::Cap;
use wf_state::settings::{Files, Resolved};
use wf_state::{Project, Store, StoreError, Workflow};

use crate::failure::Failure;

pub struct Env {
    pub cwd: PathBuf,
    pub project: Project,
    pub home: Option<PathBuf>,
    pub agent_dir: PathBuf,
    pub json: bool,
}

impl Env {
    pub fn new(directory: Option<&Path>, json: bool) -> Result<Self> {
        let given = directory.unwrap_or(Path::new("."));
        let cannot_enter = || format!("cannot work in the folder {}", given.display());
        let cwd = given.join(".").canonicalize().with_context(cannot_enter)?;
        let home = env::home_dir();
        let under_home = |rest: &Path| home.clone().unwrap_or_default().join(rest);
        let agent_dir = match variable("PI_CODING_AGENT_DIR").map(PathBuf::from) {
            Some(dir) => dir.strip_prefix("~").map_or_else(|_| cwd.join(&dir), under_home),
            None => under_home(Path::new(".pi/agent")),
        };
        let project = Project::locate(&cwd).with_context(cannot_enter)?;
        Ok(Self { cwd, project, home, agent_dir, json })
    }

    pub fn store(&self) -> Store {
        Store::new(&self.project)
    }

    /// The latest workflow. While one is under way its root is the project's, wherever wf runs.
    pub fn workflow(&mut self) -> Result<Option<Workflow>, StoreError> {
        let workflow = self.store().load()?;
        if let Some(workflow) = workflow.as_ref().filter(|workflow| !workflow.is_over()) {
            self.use_root(&workflow.start.root);
        }
        Ok(workflow)
    }

    pub fn use_root(&mut self, from_top: &str) {
        self.project.root = self.project.top().join(from_top).components().collect();
    }

    pub fn settings_files(&self) -> Files<'_> {
        Files { project: &self.project, agent_dir: &self.agent_dir }
    }

    pub fn settings(&self) -> Result<Resolved> {
        Ok(self.settings_files().read()?)
    }

    /// `path`, given from the working directory, as the project names it.
    pub fn path_from_root(&self, path: &Path) -> Option<String> {
        let mut whole = PathBuf::new();
        for part in self.cwd.join(path).components() {
            match part {
                Component::ParentDir => drop(whole.pop()),
                part => whole.push(part),
            }
        }
        let inside =
            |path: &Path| Some(path.strip_prefix(&self.project.root).ok()?.to_str()?.into());
        inside(&whole).or_else(|| inside(&whole.canonicalize().ok()?))
    }

    pub fn paths_from_root(&self, paths: &[PathBuf]) -> Result<Vec<String>, Failure> {
        let outside = |path: &Path| {
            let root = self.project.root.display();
            Failure::Usage(format!("{} is outside the project, {root}", path.display()))
        };
        paths.iter().map(|path| self.path_from_root(path).ok_or_else(|| outside(path))).collect()
    }

    /// A text file, or standard input for `-`.
    pub fn read(&self, path: &Path) -> Result<String> {
        if path == Path::new("-") {
            return read_stdin();
        }
        file::read_text(&self.cwd.join(path))?
            .with_context(|| format!("there is no file {}; check the path", path.display()))
    }
}

pub fn read_stdin() -> Result<String> {
    Ok(file::read_text_from(std::io::stdin().lock(), Path::new("standard input"))?)
}

pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// Whether this process was started from the agent's shell.
pub fn is_agent() -> bool {
    variable("WF_AGENT").is_some()
}

pub fn require_person() -> Result<(), Failure> {
    let why = "This command is the person's, and WF_AGENT is set, so this is the agent's shell. \
               Use the workflow_transition tool, or ask the person.";
    if is_agent() { Err(Failure::Refused(why.to_owned())) } else { Ok(()) }
}

pub fn wf_exe() -> Result<PathBuf> {
    env::current_exe().context("cannot find wf's own program file")
}

pub fn sandbox_cap() -> Cap {
    Cap::from_variable(variable("WF_SANDBOX").as_deref())
}

/// The command that starts Pi. It never comes from a project's files.
pub fn pi_command() -> Result<Vec<String>> {
    match variable("WF_PI") {
        None => Ok(vec!["pi".to_owned()]),
        Some(path) if !path.trim_start().starts_with('[') => Ok(vec![path]),
        Some(list) => serde_json::from_str(&list)
            .ok()
            .filter(|words: &Vec<String>| !words.is_empty())
            .context(r#"WF_PI must be a path, or a JSON array such as ["node", "cli.js"]"#),
    }
}

/// Dates in documents are in UTC.
pub fn today() -> jiff::civil::Date {
    jiff::tz::TimeZone::UTC.to_datetime(jiff::Timestamp::now()).date()
}
