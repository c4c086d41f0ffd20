//! Running the checks so that their results are about one tree: the one to be committed.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use wf_base::role::is_leftover;
use wf_base::{Project, RepoPath, TreeId};
use wf_checks::schedule::may_build;
use wf_checks::written::{Build, old_builds};
use wf_checks::{Place, Progress, Runner, Script};
use wf_git::ChangeKind;
use wf_sandbox::{Unavailable, View};
use wf_state::{Attempt, Check, CheckOutcome, CheckResult, Omission, Sample, Screened, Tests};

use super::Pipeline;
use super::disturbance::Stamps;
use super::reports::{self, Suspects};
use crate::checkout::{Checkout, Work};
use crate::door::{Door, Reader};
use crate::view::{Inside, Unrecorded};

/// Enough for a formatter's rewrite, a report and an edit by the person to come one after another.
const MAX_RUNS: usize = 4;

/// What to run.
pub struct Commands<'a> {
    pub checks: &'a [Check],
    /// Whether a command has to cover every package, and not only those that changed.
    pub covers_everything: &'a dyn Fn(&Check) -> bool,
}

/// What came of testing the work.
pub enum Testing {
    Tested(Box<Tested>),
    /// The person has to be asked about these files first.
    Sensitive(Screened),
    /// These files changed during every run.
    Unsteady(Vec<RepoPath>),
}

/// Work, with the results of the checks on that very tree.
pub struct Tested {
    pub work: Work,
    pub results: Vec<CheckResult>,
    /// The commands that passed for the whole project.
    pub passed_in_full: Vec<String>,
    /// Whether some command covered only some packages.
    pub was_narrowed: bool,
    /// Why the commands were not run. If there is a reason, every result is a failure.
    pub not_run: Option<String>,
    /// What the work lacks that `work` itself does not show.
    omissions: Vec<Omission>,
}

impl Tested {
    pub fn failures(&self) -> impl Iterator<Item = &CheckResult> {
        self.results.iter().filter(|result| result.outcome != CheckOutcome::Passed)
    }

    /// The work as it is handed in with `notes`, and what is on disk and not in it.
    pub fn into_attempt(self, notes: String) -> Attempt {
        let has_failed = self.failures().next().is_some() && self.not_run.is_none();
        // The machine takes an attempt with no files for one that changes nothing.
        let files = if self.work.is_real() { self.work.changed_paths() } else { Vec::new() };
        let Work { tree, dirty_submodules, reports, links, differs_on_disk, .. } = self.work;
        let mut omissions = self.omissions;
        if !dirty_submodules.is_empty() {
            omissions.push(Omission::Submodules(dirty_submodules.into_iter().collect()));
        }
        if !reports.is_empty() {
            omissions.push(Omission::Reports(reports.into_iter().collect()));
        }
        if !links.is_empty() {
            omissions.push(Omission::Links(links.into_iter().collect()));
        }
        if !differs_on_disk.is_empty() && has_failed {
            // A file of which the work has only a part is the likeliest cause.
            let mut changes = Vec::from_iter(differs_on_disk);
            changes.sort_by_key(|path| !files.contains(path));
            omissions.push(Omission::Changes(changes.into_iter().collect()));
        }
        Attempt { tree, files, notes, omissions, preflight: self.results, ..Attempt::default() }
    }
}

impl Pipeline<'_> {
    /// Screens the work and runs the checks on it, again if the files change meanwhile.
    pub fn test(
        &self,
        checkout: &Checkout<'_>,
        mut work: Work,
        commands: &Commands<'_>,
    ) -> Result<Testing> {
        wf_sandbox::clean_up_after_kills(&self.workspace.site());
        let mut suspects = Suspects::default();
        for _ in 0..MAX_RUNS {
            let questions = checkout.questions(&work)?;
            if !questions.files.is_empty() {
                return Ok(Testing::Sensitive(questions));
            }
            let scripts = self.scripts(commands, &work);
            let unrecorded = checkout.unrecorded(&work.to_commit)?;
            let tested =
                |work, results| self.tested(checkout, work, &unrecorded, &scripts, results);
            if let Some(results) = self.all_remembered(&scripts, &work.to_commit) {
                return tested(work, results);
            }

            let stamps = Stamps::take(checkout, &work)?;
            let mut run = match self.run_once(checkout, &work, &unrecorded, &scripts)? {
                Ok(run) => run,
                Err(Unavailable(why)) => return Ok(not_run(work, commands, why)),
            };
            self.refuse_old_builds(&work, &unrecorded, &scripts, &mut run);
            let mut after = checkout.unjudged_work()?;
            let mut disturbance = stamps.compare(checkout, &work, &after)?;
            if disturbance.is_empty() && has_same_work(checkout, &run.tree, &after)? {
                return tested(after, run.results);
            }
            suspects.note(&disturbance);
            // The checks cannot reach the disk from a view, so then the writes were somebody else's.
            if run.view.is_none() && reports::learn_from_names(checkout, &mut disturbance, &after)?
            {
                after = checkout.unjudged_work()?;
                let stamps = Stamps::take(checkout, &after)?;
                let trial = self.run_in_view(checkout, &work.to_commit, &scripts, "")?.ok();
                let meanwhile = stamps.compare(checkout, &after, &checkout.unjudged_work()?)?;
                let view = trial.as_ref().and_then(|trial| trial.view.as_ref());
                suspects.learn_from_view(checkout, view, &disturbance, [&work, &after])?;
                if let Some(mut trial) = trial {
                    self.refuse_old_builds(&work, &unrecorded, &scripts, &mut trial);
                    (run, disturbance) = (trial, meanwhile);
                }
            }
            after = checkout.work()?;
            // Reports count as ignored files, so it makes no difference that some were there.
            let tested_tree = checkout.repo.overlay(&run.tree, &after.to_commit, &after.reports)?;
            if disturbance.is_empty() && has_same_work(checkout, &tested_tree, &after)? {
                return tested(after, run.results);
            }
            log::info!("the checks do not count for {}: {disturbance:?}", after.to_commit);
            work = after;
        }
        Ok(Testing::Unsteady(suspects.into_paths()))
    }

    /// Runs the last of `checks` in full on `base`, after those that may build what it needs.
    pub fn run_on_base(
        &self,
        checkout: &Checkout<'_>,
        base: &TreeId,
        checks: &[Check],
    ) -> Result<Result<CheckResult, Unavailable>> {
        let root = &self.workspace.project.root;
        let mut scripts: Vec<_> =
            checks.iter().map(|check| Script::new(check, root, None)).collect();
        let last = scripts.pop();
        scripts.retain(|script| may_build(script, root));
        scripts.extend(last);
        let run = self.run_in_view(checkout, base, &scripts, " (before the change)")?;
        Ok(run.map(|mut run| run.results.pop().expect("there is a command")))
    }

    fn scripts(&self, commands: &Commands<'_>, work: &Work) -> Vec<Script> {
        let changed = self.workspace.git_paths_from_root(&work.changed_paths());
        let script = |check: &Check| {
            let only = if (commands.covers_everything)(check) { None } else { Some(&changed[..]) };
            Script::new(check, &self.workspace.project.root, only)
        };
        commands.checks.iter().map(script).collect()
    }

    /// On disk if the disk is the tree to be committed, and otherwise in a view.
    fn run_once(
        &self,
        checkout: &Checkout<'_>,
        work: &Work,
        unrecorded: &Unrecorded,
        scripts: &[Script],
    ) -> Result<Result<Run, Unavailable>> {
        let tree = &work.to_commit;
        // No check reads wf's settings, and a view can be slow to make.
        let differs = work.differs_on_disk.iter().any(|path| !path.ends_with(Project::SETTINGS));
        if differs || !unrecorded.is_empty() {
            return self.run_in_view(checkout, tree, scripts, "");
        }
        let texts: Vec<_> = scripts.iter().map(Script::text).collect();
        match View::of_disk(&self.workspace.site(), &checkout.repo.files_in(tree)?, &texts) {
            Ok(Some(disk)) => {
                let results = self.run_all(scripts, tree, &Inside(&disk), "")?;
                Ok(Ok(Run { tree: tree.clone(), results, view: None }))
            }
            Ok(None) => self.run_in_view(checkout, tree, scripts, ""),
            Err(unavailable) => Ok(Err(unavailable)),
        }
    }

    /// Turns each pass into a failure if its tests used output that the work has made out of date.
    /// It comes after the run, because any command may turn out to build.
    fn refuse_old_builds(
        &self,
        work: &Work,
        unrecorded: &Unrecorded,
        scripts: &[Script],
        run: &mut Run,
    ) {
        let [changed, ignored, by_hand] = [
            work.changed_paths(),
            work.ignored.iter().cloned().collect(),
            unrecorded.ignored.keys().cloned().collect(),
        ]
        .map(|paths| self.workspace.git_paths_from_root(&paths));
        for Build { script, output, files, source } in
            old_builds(&self.workspace.project.root, scripts, &changed, &ignored, &by_hand)
        {
            let was_built = run.view.as_ref().is_some_and(|view| {
                let mut paths = files.iter().chain([&output]);
                paths.any(|path| view.was_written(&self.workspace.path_from_top(path)))
            });
            let result = &mut run.results[script];
            if result.outcome == CheckOutcome::Passed && !result.cached && !was_built {
                (result.outcome, result.tests) = (CheckOutcome::Failed, Tests::None);
                result.output += &format!(
                    "\n[this does not count: the tests use {output}, a build that is older than \
                     {source}, and no check makes it. Run the project's build, if need be after \
                     deleting {output}, and try again]"
                );
                let news = Progress { command: result.ran.clone(), outcome: Some(result.outcome) };
                self.watch.observer.check(news);
            }
        }
    }

    /// Runs `checks` in full on `tree`, and keeps none of their writes. `label` follows each in the news.
    pub fn try_out(
        &self,
        checkout: &Checkout<'_>,
        tree: &TreeId,
        checks: &[Check],
        label: &str,
    ) -> Result<Result<Vec<CheckResult>, Unavailable>> {
        let root = &self.workspace.project.root;
        let scripts: Vec<_> = checks.iter().map(|check| Script::new(check, root, None)).collect();
        if let Some(results) = self.all_remembered(&scripts, tree) {
            return Ok(Ok(results));
        }
        Ok(self.run_in_view(checkout, tree, &scripts, label)?.map(|run| run.results))
    }

    fn run_in_view(
        &self,
        checkout: &Checkout<'_>,
        tree: &TreeId,
        scripts: &[Script],
        label: &str,
    ) -> Result<Result<Run, Unavailable>> {
        let texts: Vec<_> = scripts.iter().map(Script::text).collect();
        let run = |place: &dyn Place| self.run_all(scripts, tree, place, label);
        let ran = checkout.in_view(tree, &texts, &self.watch.cancel, run, Vec::as_slice)?;
        Ok(ran.map(|(view, results)| Run { tree: tree.to_owned(), results, view: Some(view) }))
    }

    /// Runs every script in turn, also after one fails. `label` follows its text in the news.
    fn run_all(
        &self,
        scripts: &[Script],
        tree: &TreeId,
        place: &dyn Place,
        label: &str,
    ) -> Result<Vec<CheckResult>> {
        let observer = self.watch.observer;
        let cache_dir = self.cache_dir();
        let labelled = |script: &str| format!("{script}{label}");
        let on_news =
            |news: Progress| observer.check(Progress { command: labelled(&news.command), ..news });
        let on_line =
            |script: &Script, line: &str| observer.check_printed(&labelled(script.text()), line);
        Ok(self.runner(&cache_dir).run_all(scripts, tree, place, &on_news, &on_line)?)
    }

    fn all_remembered(&self, scripts: &[Script], tree: &TreeId) -> Option<Vec<CheckResult>> {
        let cache_dir = self.cache_dir();
        let runner = self.runner(&cache_dir);
        let results = scripts.iter().map(|script| runner.remembered(tree, script));
        let results: Vec<_> = results.collect::<Option<_>>()?;
        for result in &results {
            let news = Progress { command: result.ran.clone(), outcome: Some(result.outcome) };
            self.watch.observer.check(news);
        }
        Some(results)
    }

    /// Passes are remembered only here, once they are known to be about `work`.
    fn tested(
        &self,
        checkout: &Checkout<'_>,
        work: Work,
        unrecorded: &Unrecorded,
        scripts: &[Script],
        results: Vec<CheckResult>,
    ) -> Result<Testing> {
        let has_failed = results.iter().any(|result| result.outcome != CheckOutcome::Passed);
        let mut omissions = unrecorded.omissions(has_failed);
        let rewritten = checkout.repo.rewritten_line_endings(&work.base, &work.tree)?;
        if !rewritten.is_empty() {
            omissions.push(Omission::LineEndings(rewritten.into_iter().collect()));
        }
        let added = work.changes.iter().filter(|change| change.kind == ChangeKind::Added);
        let leftovers = added.map(|change| change.path.clone()).filter(|path| is_leftover(path));
        let leftovers = Sample::from_iter(leftovers);
        if leftovers.total > 0 {
            omissions.push(Omission::Leftovers(leftovers));
        }
        let cache_dir = self.cache_dir();
        let runner = self.runner(&cache_dir);
        let mut passed_in_full = Vec::new();
        let mut was_narrowed = false;
        for (script, result) in scripts.iter().zip(&results) {
            runner.remember(&work.to_commit, result);
            if script.passed_in_full(result) {
                passed_in_full.push(result.command.clone());
            } else {
                was_narrowed |= result.outcome == CheckOutcome::Passed;
            }
        }
        Ok(Testing::Tested(Box::new(Tested {
            work,
            results,
            passed_in_full,
            was_narrowed,
            not_run: None,
            omissions,
        })))
    }

    pub(super) fn cache_dir(&self) -> PathBuf {
        self.workspace.project.state_dir.join("preflight")
    }

    pub(super) fn runner<'a>(&'a self, cache_dir: &'a Path) -> Runner<'a> {
        let timeout = Duration::from_secs(self.settings.preflight.timeout);
        Runner::new(&self.workspace.project.root, cache_dir, timeout, &self.watch.cancel)
            .screened_by(|log| Door::of(self.workspace).pass(&log, Reader::Model))
    }
}

/// One run of all the commands.
struct Run {
    tree: TreeId,
    results: Vec<CheckResult>,
    /// None if they ran on disk.
    view: Option<View>,
}

/// Whether `tree` is what `work` would commit. wf may have added to its own files meanwhile.
fn has_same_work(checkout: &Checkout<'_>, tree: &TreeId, work: &Work) -> Result<bool> {
    let changes = checkout.repo.changes(tree, &work.to_commit)?;
    Ok(changes.iter().all(|change| work.own.contains_key(&change.path)))
}

fn not_run(work: Work, commands: &Commands<'_>, why: String) -> Testing {
    let results = commands.checks.iter().map(|check| CheckResult::not_run(check, &why)).collect();
    let passed_in_full = Vec::new();
    Testing::Tested(Box::new(Tested {
        work,
        results,
        passed_in_full,
        was_narrowed: false,
        not_run: Some(why),
        omissions: Vec::new(),
    }))
}
