//! Running tests on other versions of the project, each in a view.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, bail};
use wf_base::{RepoPath, TreeId};
use wf_checks::proof::{Lab, Obstacle, Version};
use wf_checks::{Place, Progress, Run, Script};
use wf_sandbox::{Kind, Unavailable, View};
use wf_state::CheckOutcome;

use super::Pipeline;
use crate::checkout::{Checkout, Work};
use crate::view::Inside;

/// The versions of one piece of work.
pub struct Views<'a> {
    pub pipeline: &'a Pipeline<'a>,
    pub checkout: &'a Checkout<'a>,
    pub work: &'a Work,
    /// What the work is taken back to.
    pub base: &'a TreeId,
    /// Each changed path as it is written from the project's root and from the top.
    pub from_top: &'a BTreeMap<String, RepoPath>,
    /// The checks, which decide what kind of view can be trusted.
    pub scripts: &'a [&'a str],
    /// Views are kept, so that what was built in one is not built again.
    pub open: RefCell<BTreeMap<TreeId, View>>,
}

impl Lab for Views<'_> {
    fn run(
        &self,
        version: Version<'_>,
        script: &Script,
        label: &str,
        patience: Duration,
    ) -> Result<Run> {
        let cache_dir = self.pipeline.cache_dir();
        let runner = self.pipeline.runner(&cache_dir).waiting_at_most(patience);
        let tree = self.tree_of(version)?;
        let is_base = matches!(version, Version::Base);
        if let Some(run) = runner.remembered_run(&tree, script).filter(|_| is_base) {
            return Ok(run);
        }

        let observer = self.pipeline.watch.observer;
        let command = format!("{} ({})", wf_base::text::shorten(label, 120), version.words());
        observer.check(Progress { command: command.clone(), outcome: None });
        let on_line = |line: &str| observer.check_printed(&command, line);
        let ran = self.in_view(&tree, version, &|place| Ok(runner.run(script, place, &on_line)?));
        let outcome = ran.as_ref().map_or(CheckOutcome::Failed, |run| run.result.outcome);
        observer.check(Progress { command: command.clone(), outcome: Some(outcome) });
        if let Some(run) = ran.as_ref().ok().filter(|_| is_base) {
            runner.remember_run(&tree, run);
        }
        ran
    }
}

impl Views<'_> {
    fn tree_of(&self, version: Version<'_>) -> Result<TreeId> {
        let repo = &self.checkout.repo;
        let mix = match version {
            Version::Base => return Ok(self.work.base.clone()),
            Version::Work | Version::Mutant(_) | Version::Confined(_) => {
                return Ok(self.work.to_commit.clone());
            }
            Version::OldSource(mix) | Version::OldTests(mix) => mix,
        };
        let mut spliced = BTreeMap::new();
        for (path, text) in &mix.spliced {
            spliced.insert(self.from_top[path].clone(), Some(repo.store_text(text)?));
        }
        let reverted: Vec<_> = mix.reverted.iter().map(|path| &self.from_top[path]).collect();
        Ok(repo.with_files(&repo.overlay(&self.work.to_commit, self.base, reverted)?, &spliced)?)
    }

    fn in_view(
        &self,
        tree: &TreeId,
        version: Version<'_>,
        run: &dyn Fn(&dyn Place) -> Result<Run>,
    ) -> Result<Run> {
        let cancel = &self.pipeline.watch.cancel;
        let mut open = self.open.borrow_mut();
        // A copy can be large, so only the work's is kept beside the one in use.
        open.retain(|kept, _| kept == tree || *kept == self.work.to_commit);
        let mut kind = Kind::Fastest;
        loop {
            if kind == Kind::Copy || !open.contains_key(tree) {
                match self.checkout.view_of(tree, self.scripts, kind, cancel)? {
                    Ok(view) => open.insert(tree.clone(), view),
                    Err(Unavailable(why)) => bail!(Obstacle(why)),
                };
            }
            let view = open.get_mut(tree).expect("it was just made");
            let ran = match version {
                Version::Mutant(texts) | Version::Confined(texts) => {
                    self.with_texts(view, texts, run)?
                }
                _ => run(&Inside(view))?,
            };
            if ran.result.outcome != CheckOutcome::Failed
                || !view.may_have_caused(&ran.result.output)
            {
                return Ok(ran);
            }
            kind = Kind::Copy;
        }
    }

    fn with_texts(
        &self,
        view: &mut View,
        texts: &BTreeMap<String, String>,
        run: &dyn Fn(&dyn Place) -> Result<Run>,
    ) -> Result<Run> {
        let paths = texts.keys().map(|path| &self.from_top[path]);
        let originals = self.checkout.repo.texts(&self.work.to_commit, paths, |_| true)?;
        for (path, text) in texts {
            view.replace(&self.from_top[path], text.as_bytes())?;
        }
        let ran =
            view.confined(&self.checkout.workspace.site(), false, |view| run(&Inside(view)))?;
        for (path, text) in originals {
            view.replace(&path, text.as_bytes())?;
        }
        ran
    }
}
