//! Preflight and the panel, for a workflow and for `wf verify`.

use std::time::Duration;

use anyhow::{Context, Result};
use wf_base::process::Cancel;
use wf_base::text;
use wf_memory::{Memory, brief};
use wf_state::{Attempt, Check, CheckResult, Outcome, Project, Report, ReviewKind, Settings};
use wf_verify::{Panel, Request, preflight};

use super::Job;
use super::trees::paths;
use crate::env;
use crate::progress::Board;

/// What both halves of a review run with.
pub struct Reviewers<'a> {
    pub project: &'a Project,
    pub settings: &'a Settings,
    /// The model that Pi is running.
    pub model: Option<&'a str>,
    /// Names the folder that keeps the replies.
    pub id: &'a str,
    pub person_present: bool,
    pub cancel: &'a Cancel,
    pub board: &'a Board,
}

impl Reviewers<'_> {
    pub fn review(&self, request: &Request<'_>) -> Result<Report> {
        let verify = &self.settings.stages.verify;
        let panel = Panel {
            pi: env::pi_command()?,
            models: verify.models_or(self.model),
            thinking: verify.thinking.clone(),
            timeout: Duration::from_millis(self.settings.verify_timeout),
            person_present: self.person_present,
            rate_limit_waits: Panel::RATE_LIMIT_WAITS.to_vec(),
            root: self.project.root.clone(),
            wf_exe: env::wf_exe()?,
            replies_dir: self.project.make_state_dir()?.join("replies").join(self.id),
            extensions: verify.extensions.iter().map(Into::into).collect(),
        };
        Ok(wf_verify::review(request, &panel, self.cancel, &|news| self.board.reviewer(news))?)
    }
}

/// With `changed`, detected commands cover only those files' packages.
pub fn run_preflight(
    with: &Reviewers<'_>,
    checks: &[Check],
    tree: &str,
    changed: Option<&[String]>,
) -> Result<Vec<CheckResult>> {
    Ok(preflight::run(&preflight::Request {
        root: &with.project.root,
        checks,
        tree,
        changed,
        timeout: Duration::from_secs(with.settings.preflight.timeout),
        cache_dir: &with.project.make_state_dir()?.join("preflight"),
        cancel: with.cancel,
        progress: &|news| with.board.preflight(news),
    })?)
}

impl Job<'_> {
    pub(super) fn reviewers(&self) -> Reviewers<'_> {
        Reviewers {
            project: &self.env.project,
            settings: &self.workflow.pinned.settings,
            model: self.workflow.start.model.as_deref(),
            id: &self.workflow.id,
            person_present: self.person_present,
            cancel: self.cancel,
            board: self.board,
        }
    }

    pub(super) fn preflight(&self, notes: &str) -> Result<Outcome> {
        let (workflow, trees) = (self.workflow, self.trees()?);
        if let Some(moved) = trees.head_moved()? {
            return Ok(moved);
        }
        let (snapshot, submodules) = trees.repo.snapshot_and_dirty_submodules()?;
        let mut work = trees.work(snapshot)?;
        let (mut sensitive, mut results) = (trees.sensitive(&work)?, Vec::new());
        if sensitive.is_empty() {
            let (pinned, root) = (&workflow.pinned, &self.env.project.root);
            let checks = preflight::commands(&pinned.settings.preflight, &pinned.preflight, root);
            let changed = workflow.paths_from_root(&paths(&work.changes));
            let only = (!workflow.needs_full_preflight()).then_some(&changed[..]);
            // A tree id misses edits inside submodules, so it cannot stand for such a work tree.
            let key = if submodules.is_empty() { work.snapshot.as_str() } else { "" };
            results = run_preflight(&self.reviewers(), &checks, key, only)?;
        }
        if results.iter().any(|result| !result.cached) {
            let after = trees.repo.snapshot()?;
            if after != work.snapshot {
                work = trees.work(after)?;
                sensitive = trees.sensitive(&work)?;
            }
        }
        if !sensitive.is_empty() {
            return Ok(Outcome::Sensitive(sensitive));
        }
        let unseen = (!submodules.is_empty()).then(|| {
            let names = text::list(&submodules, 10);
            format!("Warning: uncommitted edits inside {names} are neither reviewed nor committed.")
        });
        let notes = text::paragraphs([notes.to_owned(), unseen.clone().unwrap_or_default()]);
        let attempt =
            Attempt { files: paths(&work.changes), tree: work.tree, notes, preflight: results };
        Ok(Outcome::Preflighted(attempt, unseen.into_iter().collect()))
    }

    pub(super) fn review_work(&self) -> Result<Outcome> {
        let (workflow, trees) = (self.workflow, self.trees()?);
        let attempt = workflow.attempt.as_ref().context("no work was handed in")?;
        let diff = trees.repo.diff(&trees.base, &attempt.tree)?;
        let since =
            workflow.last_reviewed_tree().and_then(|t| trees.repo.diff(t, &attempt.tree).ok());
        let excused: Vec<_> = workflow.excused.iter().cloned().collect();
        let request = Request {
            notes: &attempt.notes,
            diff: &diff,
            diff_since_last_round: since.as_deref(),
            changed: &attempt.files,
            preflight: &attempt.preflight,
            excused: &excused,
            ..Request::new(ReviewKind::Impl)
        };
        self.review(request, &workflow.paths_from_root(&attempt.files)).map(Outcome::Reviewed)
    }

    /// Adds what every review of this workflow is told.
    pub(super) fn review(&self, request: Request<'_>, files: &[String]) -> Result<Report> {
        let workflow = self.workflow;
        let titles: Vec<_> = workflow.todos.iter().map(|todo| todo.label()).collect();
        self.reviewers().review(&Request {
            task: &workflow.start.description,
            plan: self.plan_text(),
            amendments: &workflow.amendments,
            todos: &titles,
            todo: workflow.subject().1,
            rules: &brief::rules(Some(workflow), &Memory::default()).matching(files),
            checks: &workflow.pinned.checks,
            findings: &workflow.findings,
            round: workflow.round(),
            quick: workflow.start.quick,
            ..request
        })
    }
}
