//! Screening, checks, proof and review. A workflow and `wf verify` both go through here.

mod checks;
mod disturbance;
mod proof;
mod reports;

use std::time::Duration;

use anyhow::Result;
use wf_state::{Report, Settings};
use wf_verify::{Background, Panel, Request};

pub use self::checks::{Commands, Tested, Testing};
use crate::{Watch, Workspace};

/// What the steps of a round run with.
pub struct Pipeline<'a> {
    pub workspace: &'a Workspace,
    pub watch: &'a Watch<'a>,
    pub settings: &'a Settings,
    /// The model that Pi is running.
    pub model: Option<&'a str>,
    /// Names the folder that keeps the replies.
    pub id: &'a str,
}

impl Pipeline<'_> {
    pub fn review(&self, request: &Request<'_>, background: &Background) -> Result<Report> {
        let Workspace { host, project, .. } = self.workspace;
        let verify = &self.settings.stages.verify;
        let panel = Panel {
            pi: host.pi_command()?,
            models: verify.models_or(self.model),
            thinking: verify.thinking.clone(),
            timeout: Duration::from_millis(self.settings.verify_timeout),
            person_present: self.watch.person_present,
            rate_limit_waits: Panel::RATE_LIMIT_WAITS.to_vec(),
            root: project.root.clone(),
            wf_exe: host.wf_exe.clone(),
            replies_dir: project.make_state_dir()?.join("replies").join(self.id),
            extensions: verify.extensions.iter().map(Into::into).collect(),
        };
        let progress = |news| self.watch.observer.reviewer(news);
        Ok(wf_verify::review_with(request, background, &panel, &self.watch.cancel, &progress)?)
    }
}
