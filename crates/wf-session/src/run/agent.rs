//! One headless agent, watched until it ends or hangs.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;
use wf_base::process::{self, Cancel, Ending};
use wf_base::text;
use wf_engine::{Workspace, run};
use wf_state::Workflow;
use wf_verify::outage;

use crate::report::list;

/// How long an agent has to end once there is nothing left for it to do.
const LAST_WORDS: Duration = Duration::from_secs(20);
/// The longest watch of a pull request's checks, and a little more.
const WATCHING: Duration = Duration::from_secs(7 * 60 * 60);

/// How the agent is started.
pub struct Agent<'a> {
    /// With none, Pi's default.
    pub model: Option<&'a str>,
    /// Where the person is.
    pub main_checkout: &'a Path,
}

/// How the agent's program ended.
#[derive(Default)]
pub struct Ended {
    pub words: String,
    /// Whether it was for a provider's trouble that should pass.
    pub is_outage: bool,
}

impl Agent<'_> {
    /// Has the agent carry on with the workflow in `checkout`, with nobody at it. `tell` is told how that stands.
    pub fn carry_on(
        &self,
        checkout: &Workspace,
        cancel: &Cancel,
        tell: &mut dyn FnMut(String),
    ) -> Result<Ended> {
        let host = self.model.and_then(crate::hosts::command_for);
        let is_pi = host.is_none();
        let (name, words) = match host {
            Some(found) => found,
            None => {
                let model = self.model.into_iter().flat_map(|model| ["--model", model]);
                // Only wf's extension knows this flag, so a Pi that would work unguarded does not start.
                let arguments =
                    model.chain(["--with-wf", "-p", "/workflow resume"]).map(str::to_owned);
                ("Pi", checkout.host.pi_command()?.into_iter().chain(arguments).collect())
            }
        };
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).current_dir(&checkout.cwd);
        command.env("WF_BIN", &checkout.host.wf_exe);
        // An environment that is active in the main checkout must not be installed into.
        for name in ["PATH", "VIRTUAL_ENV"] {
            let Some(value) = std::env::var_os(name) else { continue };
            let places = std::env::split_paths(&value).map(|place| {
                let own = place
                    .strip_prefix(self.main_checkout)
                    .map(|it| checkout.project.top().join(it));
                own.ok().filter(|own| own.exists()).unwrap_or(place)
            });
            command.env(name, std::env::join_paths(places)?);
        }

        // Each of its requests is counted in the state, so an agent at work keeps changing that.
        let store = checkout.store();
        let (mut last_change, mut deadline) = (None, Duration::MAX);
        let mut is_time_up = |now: Duration| {
            if (store.changed_at() != last_change || now >= deadline)
                && let (changed_at, Ok(Some(workflow))) = (store.changed_at(), store.load())
            {
                let is_checking = workflow.pending.as_ref().is_some_and(|it| it.effect.is_check());
                // Checks and reviewers have time limits of their own.
                if changed_at != last_change
                    || (is_checking && matches!(store.abandoned(), Ok(None)))
                {
                    (last_change, deadline) = (changed_at, now + patience(&workflow));
                    tell(list::standing(&workflow));
                }
            }
            now >= deadline
        };
        let marks_dir = run::agents_folder(&checkout.project);
        let options = process::Options {
            cancel: Some(cancel),
            keep_last: Some(1000),
            is_time_up: Some(&mut is_time_up),
            marks_dir: Some(&marks_dir),
            ..Default::default()
        };
        let output = process::run(&mut command, options)
            .with_context(|| format!("cannot start `{}`; install {name}", words[0]))?;
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
        let said = text::one_line(if is_pi { &stderr } else { error_in(&stdout, &stderr) });
        // Pi waits for its provider without ending.
        let has_failed = !is_pi && matches!(output.ending, Ending::Exited(1..));
        let words = match output.ending {
            Ending::TimedOut => format!("{name} hung, for longer than maxSilence allows."),
            Ending::Exited(status) => format!("{name} ended with status {status}: {said}"),
            Ending::Signalled(signal) => format!("{name} was ended by signal {signal}."),
            Ending::Cancelled => format!("{name} was interrupted."),
        };
        Ok(Ended { words, is_outage: has_failed && outage::will_pass(&said, false) })
    }
}

/// Claude Code prints its error last. Codex marks its own, among words of the agent's and its commands.
fn error_in<'a>(stdout: &'a str, stderr: &'a str) -> &'a str {
    let lines = || stderr.lines().chain(stdout.lines()).filter(|line| !line.trim().is_empty());
    lines().rfind(|line| line.starts_with("ERROR: ")).or(lines().next_back()).unwrap_or_default()
}

/// How long the state may now stay as it is.
fn patience(workflow: &Workflow) -> Duration {
    let silence = Duration::from_secs(workflow.pinned.settings.max_silence);
    let is_idle = workflow.pending.is_none() && (!workflow.is_active() || workflow.hold.is_some());
    match workflow.wait(Timestamp::now()) {
        _ if workflow.follows_checks() => WATCHING,
        _ if is_idle => LAST_WORDS.min(silence),
        wait => silence + wait.unwrap_or_default(),
    }
}
