//! The machine that wf runs on, as the caller describes it.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use wf_sandbox::Cap;

use crate::Rejection;

/// The `wf` program and its environment.
#[derive(Clone, Debug)]
pub struct Host {
    /// The program's own file.
    pub wf_exe: PathBuf,
    pub(crate) variables: BTreeMap<OsString, OsString>,
}

impl Host {
    /// `wf_exe` guards reviewers and makes maps. The engine takes its own settings, such as `HOME`
    /// and `WF_PI`, from `variables`. The programs that it starts inherit the real environment.
    pub fn new(wf_exe: PathBuf, variables: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        Self { wf_exe, variables: variables.into_iter().collect() }
    }

    /// An empty variable counts as unset.
    pub(crate) fn variable(&self, name: &str) -> Option<&OsStr> {
        let value = self.variables.get(OsStr::new(name))?;
        if value.is_empty() { None } else { Some(value) }
    }

    pub(crate) fn home(&self) -> Option<&Path> {
        self.variable("HOME").map(Path::new)
    }

    pub(crate) fn temp_dir(&self) -> &Path {
        self.variable("TMPDIR").map_or(Path::new("/tmp"), Path::new)
    }

    /// Pi's agent folder, which holds the person's own settings.
    pub(crate) fn agent_dir(&self, cwd: &Path) -> PathBuf {
        let given =
            self.variable("PI_CODING_AGENT_DIR").map_or(Path::new("~/.pi/agent"), Path::new);
        match given.strip_prefix("~") {
            Ok(rest) => self.home().unwrap_or(Path::new("")).join(rest),
            Err(_) => cwd.join(given),
        }
    }

    pub(crate) fn sandbox_cap(&self) -> Cap {
        Cap::from_variable(self.variable("WF_SANDBOX").and_then(OsStr::to_str))
    }

    /// Whether this process was started from the agent's shell.
    pub fn is_agent(&self) -> bool {
        self.variable("WF_AGENT").is_some()
    }

    /// Refuses in the agent's shell.
    pub fn require_person(&self) -> Result<()> {
        if self.is_agent() {
            bail!(Rejection::refused(
                "This command is the person's, and WF_AGENT is set, so this is the agent's shell. \
                 Use the workflow_transition tool, or ask the person."
            ));
        }
        Ok(())
    }

    /// The command that starts Pi. It never comes from a project's files.
    pub fn pi_command(&self) -> Result<Vec<String>> {
        let given = self.variable("WF_PI").map_or("pi".into(), OsStr::to_string_lossy);
        if !given.trim_start().starts_with('[') {
            return Ok(vec![given.into_owned()]);
        }
        match serde_json::from_str::<Vec<String>>(&given) {
            Ok(words) if !words.is_empty() => Ok(words),
            _ => bail!(r#"WF_PI must be a path, or a JSON array such as ["node", "cli.js"]"#),
        }
    }
}

/// Dates in documents are in UTC.
pub(crate) fn today() -> jiff::civil::Date {
    jiff::tz::TimeZone::UTC.to_datetime(jiff::Timestamp::now()).date()
}
