//! Setting up the panel of reviewers.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use wf_state::Usage;
use wf_verify::{Background, Listener, Panel, PanelOptions, Progress, Request, Reviewed};

use super::Pipeline;
use crate::Observer;

struct Ears<'a> {
    observer: &'a dyn Observer,
    on_usage: &'a (dyn Fn(Usage) + Sync),
}

impl Listener for Ears<'_> {
    fn progress(&self, news: Progress) {
        self.observer.reviewer(news);
    }

    fn used(&self, usage: Usage) {
        (self.on_usage)(usage);
        self.observer.reviewer_used(usage);
    }
}

impl Pipeline<'_> {
    /// Reviews that are finished stay in `kept_dir`, and the same request finds them there.
    pub fn review(
        &self,
        request: &Request<'_>,
        background: &Background,
        kept_dir: PathBuf,
        on_usage: &(dyn Fn(Usage) + Sync),
    ) -> Result<Reviewed> {
        let panel = self.panel()?;
        let mut options = self.panel_options();
        options.kept_dir = Some(kept_dir);
        let ears = Ears { observer: self.watch.observer, on_usage };
        Ok(wf_verify::review_with(
            &Request { test_edits: &wf_checks::test_edits(request.diff), ..*request },
            background,
            &panel,
            &options,
            &self.watch.cancel,
            &ears,
        )?)
    }

    pub fn panel(&self) -> Result<Panel> {
        let workspace = self.workspace;
        let verify = &self.settings.stages.verify;
        let default_model = workspace.default_model_from_an_extension();
        Ok(Panel {
            pi: workspace.host.pi_command()?,
            models: verify.models_or(self.model.or(default_model.as_deref())),
            thinking: verify.thinking.clone(),
            timeout: Duration::from_millis(self.settings.verify_timeout),
            person_present: self.watch.person_present,
            rate_limit_waits: Panel::RATE_LIMIT_WAITS.to_vec(),
            root: workspace.project.root.clone(),
            wf_exe: workspace.host.wf_exe.clone(),
            replies_dir: workspace.project.make_state_dir()?.join("replies").join(self.id),
            extensions: verify.extensions.iter().map(Into::into).collect(),
        })
    }

    pub fn panel_options(&self) -> PanelOptions {
        let verify = &self.settings.stages.verify;
        let mut options = PanelOptions::default();
        options.fallback_models.clone_from(&verify.fallback_models);
        options.concurrency = verify.concurrency;
        options.api_key.clone_from(&self.watch.api_key);
        options
    }
}
