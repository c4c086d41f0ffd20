//! Runs commands confined in a throwaway project.
//!
//! Confinement passes a command's output on to the process's own. So that a test can read it, each
//! command is run by a new copy of this program, called the wrapper.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs, io};

use serde::{Deserialize, Serialize};
use wf_base::Project;
use wf_guard::Context;
use wf_sandbox::{Cap, Ending, Level, ReadOnly, Site, View};
use wf_testing::{GIT_VARIABLES, Place, Skip, require};

/// The wrapper's exit status if the command could not be started.
pub const NOT_STARTED: i32 = 99;
/// Stands for the wrapper's status if a signal ended it.
pub const KILLED: i32 = -1;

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
    /// Where the wrapper says what became of the writes.
    report: PathBuf,
    discards_writes: bool,
    offline: bool,
}

pub struct Sandbox {
    pub place: Place,
    pub level: Level,
    pub writable_paths: Vec<PathBuf>,
    pub offline: bool,
    discards_writes: bool,
}

pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
    pub write_was_denied: bool,
    pub missed_the_network: bool,
    pub discarded: Vec<String>,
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
        let place = Place::create();
        Ok(Self { place, level, writable_paths, offline: false, discards_writes: false })
    }

    /// Otherwise every command is passed off as a read, so that it gets no layer.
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
        let report = tempfile::NamedTempFile::new().unwrap();
        let request = Request {
            command: command.to_owned(),
            level: format!("{:?}", self.level),
            writable_paths: self.writable_paths.clone(),
            report: report.path().to_owned(),
            discards_writes: self.discards_writes,
            offline: self.offline,
        };
        self.start_wrapper(folder, &request)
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
        let report = fs::read(&request.report).unwrap();
        let (write_was_denied, missed_the_network, discarded) =
            serde_json::from_slice(&report).unwrap_or_default();
        Ran {
            write_was_denied,
            missed_the_network,
            discarded,
            status: output.status.code().unwrap_or(KILLED),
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
    let status = run_request(&request).map_or(NOT_STARTED, |ending| {
        let report = (ending.write_was_denied, ending.missed.is_some(), ending.discarded);
        fs::write(&request.report, serde_json::to_vec(&report).unwrap()).unwrap();
        ending.status
    });
    Some(ExitCode::from(u8::try_from(status).unwrap()))
}

fn run_request(request: &Request) -> io::Result<Ending> {
    let level = LEVELS.into_iter().find(|level| format!("{level:?}") == request.level).unwrap();
    let cwd = env::current_dir().unwrap();
    let home = env::home_dir();
    let site = Site {
        project: &Project::locate(&cwd).unwrap(),
        home: home.as_deref(),
        temp_dir: &env::temp_dir(),
        variables: &env::vars_os().collect(),
        cap: Cap::Only(level),
    };
    let context = Context::on_disk(site.project, &cwd, site.home, site.temp_dir);
    let outline = wf_guard::outline(&request.command, &context);
    let command = ReadOnly {
        script: &request.command,
        cwd: &cwd,
        variables: &[("WF_AGENT", "1")],
        writable_paths: &request.writable_paths,
        sealed_paths: &wf_guard::guarded_paths(site.project, None),
        only_reads: outline.only_reads || !request.discards_writes,
        offline: request.offline,
        programs: &outline.programs,
        builds_in: &outline.opaque_in,
    };
    View::run_read_only(&site, &command)
}

/// It is tried without wf, so that a fault in wf cannot look like a lack of the machine's.
pub fn require_overlays() -> Result<(), Skip> {
    let mount = "mount -t tmpfs none /tmp; cd /tmp; mkdir a b c
        mount -t overlay none -o userxattr,lowerdir=a,upperdir=b,workdir=c a";
    let trial = Command::new("unshare").args(["-rm", "sh", "-ec", mount]).output();
    require(trial.is_ok_and(|it| it.status.success()), "an overlay in a user namespace")
}
