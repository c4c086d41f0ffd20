//! A checkout beside the main one, and whether it lacks something that the checks need.
//!
//! No error's text is read. The same commands run on the same tree in a view of each checkout, so
//! whatever fails only here fails for want of something that git does not hold.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};
use wf_base::file::{self, Lock};
use wf_base::{RepoPath, TreeId, text};
use wf_git::Repo;
use wf_state::{Check, CheckOutcome, CheckResult, Mode};

use super::copies::Copies;
use crate::authors::ignored;
use crate::checkout::Checkout;
use crate::pipeline::Pipeline;
use crate::{Watch, Workspace};

/// What editors, agents and the system leave in a project, and no check reads.
const LITTER: [&str; 6] = [".DS_Store", ".idea", ".vscode", ".claude", ".pi", ".worktreeinclude"];
const LINES_SHOWN: usize = 12;

/// The main checkout, as another one sees it.
pub(crate) struct Origin<'a> {
    pub(super) main: Workspace,
    pub(super) main_repo: Repo,
    pub(super) here: &'a Workspace,
    pub(super) repo: Repo,
    pub(super) watch: &'a Watch<'a>,
}

impl<'a> Origin<'a> {
    pub(super) fn at(folder: &Path, here: &'a Workspace, watch: &'a Watch<'a>) -> Result<Self> {
        let mut main = Workspace::locate(folder, here.host.clone())?;
        main.set_root(&here.root_from_top());
        let main_repo = main.repo(Mode::Observes, &watch.cancel)?;
        Ok(Self { main, main_repo, here, repo: here.repo(Mode::Observes, &watch.cancel)?, watch })
    }

    /// The checkout that `here` was made from, or else the repository's first. None in that one.
    pub fn of(here: &'a Workspace, watch: &'a Watch<'a>) -> Result<Option<Self>> {
        if here.project.repository.as_ref().is_none_or(|it| it.git_dir == it.common_dir) {
            return Ok(None);
        }
        let folder = match Copies::of(&here.project).origin.filter(|it| it.exists()) {
            Some(folder) => Some(folder),
            None => here.repo(Mode::Observes, &watch.cancel)?.worktrees()?.into_iter().next(),
        };
        folder
            .filter(|it| it != here.project.top())
            .map(|it| Self::at(&it, here, watch))
            .transpose()
    }

    pub(super) fn has(&self, place: &RepoPath) -> bool {
        self.here.project.top().join(place.to_path()).symlink_metadata().is_ok()
    }

    pub(super) fn ignored_in_main(&self) -> Result<BTreeSet<RepoPath>> {
        Ok(self.main_repo.listing_with_submodules()?.ignored)
    }

    /// The main checkout's ignored files and folders that are not here, the likeliest to matter first.
    pub fn lacking(&self) -> Result<Vec<RepoPath>> {
        let (given, built) = self.lacking_by_kind()?;
        Ok([given, built].concat())
    }

    /// Those that somebody has installed or written, and those that a tool would make again.
    fn lacking_by_kind(&self) -> Result<(Vec<RepoPath>, Vec<RepoPath>)> {
        let (mut given, mut built) = (BTreeSet::new(), BTreeSet::new());
        for place in self.ignored_in_main()? {
            let is_cache = |it: &str| it.contains("cache") && it.starts_with(['.', '_']);
            if self.has(&place) || place.split('/').any(|it| LITTER.contains(&it) || is_cache(it)) {
                continue;
            }
            let is_built = |it: &RepoPath| self.main_repo.why_generated(it, &[]).is_some();
            if let Some(dependencies) = self.dependencies_around(&place) {
                given.insert(dependencies);
            } else if let Some(output) = place.folders().find(is_built) {
                built.insert(output);
            } else if ignored::has_any(&self.main_repo, &self.main.project, &place)
                || self.main.project.top().join(place.to_path()).is_symlink()
            {
                given.insert(place);
            } else {
                built.insert(place);
            }
        }
        Ok((given.into_iter().collect(), built.into_iter().collect()))
    }

    /// What the last of `checks` does on `tree` in the main checkout, if it fails less there than
    /// it did `here`. The main checkout keeps none of the writes.
    pub fn does_better(
        &self,
        pipeline: &Pipeline<'_>,
        tree: &TreeId,
        checks: &[Check],
        here: &CheckResult,
    ) -> Result<Option<CheckResult>> {
        let pipeline = Pipeline { workspace: &self.main, ..*pipeline };
        let there = pipeline.run_on_base(&self.checkout(&self.main, tree)?, tree, checks)?;
        Ok(there.ok().filter(|there| there.fails_less_than(here)))
    }

    /// Fails if `checks` need something that the main checkout has, and that no agent could make.
    pub(super) fn require_enough(&self, pipeline: &Pipeline<'_>, checks: &[Check]) -> Result<()> {
        if checks.is_empty() {
            return Ok(());
        }
        let (given, built) = self.lacking_by_kind()?;
        if given.is_empty() {
            return Ok(());
        }
        // Checkouts that are made together lack the same, so one tries for all of them.
        let tree = self.repo.head_tree()?;
        let terms = wf_base::digest(format!("{tree} {checks:?} {given:?}").as_bytes());
        let record = self.here.project.clone_dir().join("worktree-tried");
        let _turn = self.wait_for(&record.with_extension("lock"))?;
        if fs::read_to_string(&record).is_ok_and(|tried| tried == terms) {
            return Ok(());
        }
        let checkout = self.checkout(self.here, &tree)?;
        let results = pipeline.try_out(&checkout, &tree, checks, " (in the new checkout)")?;
        for (position, first) in results.unwrap_or_default().iter().enumerate() {
            let checks = &checks[..=position];
            // A time-out may be a first build's, and a failure that does not repeat is chance.
            if first.outcome == CheckOutcome::Failed
                && let Some(there) = self.does_better(pipeline, &tree, checks, first)?
                && let Ok(again) = pipeline.run_on_base(&checkout, &tree, checks)?
                && there.fails_less_than(&again)
            {
                let lines = Vec::from_iter(again.output.trim_end().lines());
                bail!(
                    "`{}` fails in a new checkout in a way that it does not in the main one, which \
                     also has {}. Name the ignored files that it needs in .worktreeinclude, or \
                     install them with the setting worktreeSetup.\n{}",
                    again.ran,
                    text::list([given, built].concat(), 8),
                    lines[lines.len().saturating_sub(LINES_SHOWN)..].join("\n")
                );
            }
        }
        Ok(file::write_atomic(&record, terms.as_bytes())?)
    }

    fn checkout<'w>(&self, workspace: &'w Workspace, tree: &TreeId) -> Result<Checkout<'w>> {
        let repo = workspace.repo(Mode::Observes, &self.watch.cancel)?;
        Ok(Checkout::since(workspace, repo, tree.clone(), &[]))
    }

    fn wait_for(&self, lock: &Path) -> Result<Lock> {
        loop {
            if let Some(lock) = Lock::try_for(lock, Duration::ZERO)? {
                return Ok(lock);
            }
            if !self.watch.cancel.sleep(Duration::from_millis(100)) {
                bail!(wf_checks::Error::Cancelled);
            }
        }
    }
}
