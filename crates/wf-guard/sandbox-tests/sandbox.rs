//! Runs commands confined in a throwaway project.
//!
//! Confinement passes a command's output on to the process's own. So that a test can read it, each
//! command is run by a new copy of this program, called the wrapper.

use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use serde::{Deserialize, Serialize};
use wf_base::Project;
use wf_guard::confine::{self, Cap, Confinement, Level};
use wf_testing::{Skip, require};

use crate::place::{GIT_VARIABLES, Place};

/// The wrapper's exit status if the command could not be started.
pub const NOT_STARTED: i32 = 99;

/// The wrapper is started with this flag and a [`Request`] as JSON.
const WRAPPER_FLAG: &str = "--wrapper";
const LEVELS: [Level; 5] =
    [Level::BindAndLandlock, Level::Bind, Level::Landlock, Level::Seatbelt, Level::None];

#[derive(Serialize, Deserialize)]
struct Request {
    command: String,
    /// The name of a [`Level`].
    level: String,
    writable_paths: Vec<PathBuf>,
    /// Use `run_with_outcome` and print what it returns, in place of `run`.
    prints_outcome: bool,
    discards_writes: bool,
}

pub struct Sandbox {
    pub place: Place,
    pub level: Level,
    pub writable_paths: Vec<PathBuf>,
    discards_writes: bool,
}

pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// A sandbox of exactly this level.
    pub fn at(level: Level) -> Result<Self, Skip> {
        if level != Level::None {
            let cap = cap_from_environment();
            let is_permitted = cap == Cap::Best || cap == Cap::Only(level);
            require(is_permitted, &format!("the sandbox {level:?}, which WF_SANDBOX rules out"))?;
            require(Level::detect(Cap::Only(level)) == level, &format!("the sandbox {level:?}"))?;
        }
        // The second path is sealed, so naming it must have no effect.
        let writable_paths = vec!["notes".into(), ".git/wf".into()];
        Ok(Self { place: Place::new(), level, writable_paths, discards_writes: false })
    }

    /// Uses `run_to_end`, as wf does.
    pub fn discarding_writes(self) -> Self {
        Self { discards_writes: true, ..self }
    }

    /// The sandbox that wf would use here.
    pub fn best() -> Result<Self, Skip> {
        let level = Level::detect(cap_from_environment());
        require(level != Level::None, "a sandbox")?;
        Self::at(level)
    }

    pub fn run(&self, command: &str) -> Ran {
        self.run_in(&self.place.root, command)
    }

    pub fn run_in(&self, folder: &Path, command: &str) -> Ran {
        self.start_wrapper(folder, &self.request(command))
    }

    /// The wrapper ends its stdout with a line such as `status 1, denied false`.
    pub fn run_with_outcome(&self, command: &str) -> Ran {
        let request = Request { prints_outcome: true, ..self.request(command) };
        self.start_wrapper(&self.place.root, &request)
    }

    #[track_caller]
    pub fn succeeds_in(&self, folder: &Path, command: &str) {
        let ran = self.run_in(folder, command);
        assert_eq!(ran.status, 0, "{command}: {}{}", ran.stdout, ran.stderr);
    }

    /// Runs `script` in the project, unconfined.
    pub fn sh(&self, script: &str) -> String {
        self.place.sh(&self.place.root, script)
    }

    /// Every name and all content, but for caches and build output.
    pub fn contents(&self) -> String {
        self.sh(r"find .. \( -name home -o -name target \) -prune \
            -o -print -type f -exec cksum {} + | sort")
    }

    fn request(&self, command: &str) -> Request {
        Request {
            command: command.to_owned(),
            level: format!("{:?}", self.level),
            writable_paths: self.writable_paths.clone(),
            prints_outcome: false,
            discards_writes: self.discards_writes,
        }
    }

    fn start_wrapper(&self, folder: &Path, request: &Request) -> Ran {
        let mut wrapper = Command::new(env::current_exe().unwrap());
        wrapper.arg(WRAPPER_FLAG).arg(serde_json::to_string(request).unwrap()).current_dir(folder);
        wrapper.env_clear().envs(GIT_VARIABLES).env("HOME", self.place.base.join("home"));
        wrapper.env("PIP_NO_INDEX", "1").env("npm_config_update_notifier", "false");
        // Rust's toolchains stay in the person's own home folder.
        wrapper.env("RUSTUP_HOME", env::home_dir().unwrap().join(".rustup"));
        for name in ["PATH", "TMPDIR", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN"] {
            if let Some(value) = env::var_os(name) {
                wrapper.env(name, value);
            }
        }
        let output = wrapper.output().unwrap();
        Ran {
            status: output.status.code().unwrap(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

fn cap_from_environment() -> Cap {
    Cap::from_variable(env::var("WF_SANDBOX").ok().as_deref())
}

/// If this process was started as the wrapper, runs its command and returns the status.
pub fn act_as_wrapper_if_asked() -> Option<ExitCode> {
    if env::args().nth(1)? != WRAPPER_FLAG {
        return None;
    }
    let request: Request = serde_json::from_str(&env::args().nth(2).unwrap()).unwrap();
    let status = run_request(&request).unwrap_or(NOT_STARTED);
    Some(ExitCode::from(u8::try_from(status).unwrap()))
}

fn run_request(request: &Request) -> io::Result<i32> {
    let level = LEVELS.into_iter().find(|level| format!("{level:?}") == request.level).unwrap();
    let cwd = env::current_dir().unwrap();
    let home = env::home_dir();
    let confinement = Confinement {
        project: &Project::locate(&cwd).unwrap(),
        cwd: &cwd,
        writable_paths: &request.writable_paths,
        agent_dir: None,
        home: home.as_deref(),
        temp_dir: &env::temp_dir(),
        variable: &|name| env::var_os(name),
        cap: Cap::Only(level),
    };
    if request.discards_writes {
        let ending = confine::run_to_end(&request.command, &confinement)?;
        write!(io::stderr(), "{}", ending.note())?;
        return Ok(ending.status());
    }
    if !request.prints_outcome {
        return confine::run(&request.command, &confinement);
    }
    let outcome = confine::run_with_outcome(&request.command, &confinement)?;
    writeln!(io::stdout(), "status {}, denied {}", outcome.status(), outcome.write_was_denied())?;
    Ok(0)
}
