//! One round of review: what reviewers are given, and who they are.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use wf_base::{RepoPath, text};
use wf_memory::{Rules, mentioned_paths};
use wf_state::{Attempt, Event, Mode, Pinned, Report, ReviewKind, ScriptRun, Usage, Workflow};
use wf_verify::{Listener, Panel, Pi, Progress, Request};

use super::{Pipeline, instructions};
use crate::checkout::Checkout;
use crate::door::{Door, Reader};
use crate::run;

/// A smaller diff is shown with more of the code around it, which saves a request to read that.
const SMALL_DIFF_BYTES: usize = 1500;
const TIME_LIMIT: Duration = Duration::from_secs(20 * 60);

/// What is under review.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    /// The request's plan. Outside a repository there is no checkout.
    Plan(Option<&'a Checkout<'a>>),
    /// Work that has been tested.
    Change(&'a Checkout<'a>, &'a Attempt),
}

/// What a round is held under.
pub struct Round<'a> {
    pub pipeline: Pipeline<'a>,
    pub pinned: &'a Pinned,
    /// Reviews that are finished stay here, and the same request finds them.
    pub kept_dir: PathBuf,
    /// What pays for it, and waits for its providers.
    pub workflow: Option<&'a Workflow>,
}

impl Round<'_> {
    /// `known` has what only the caller knows, such as the task and the earlier rounds. All that
    /// comes from the subject and from the project is added here.
    pub fn review(&self, subject: Subject<'_>, known: Request<'_>) -> Result<Report> {
        let workspace = self.pipeline.workspace;
        match subject {
            Subject::Plan(checkout) => {
                let named = mentioned_paths(&workspace.project, known.plan);
                let files: Vec<_> = named.iter().map(|it| workspace.path_from_top(it)).collect();
                let spelled = |check| wf_checks::spelled(check, &workspace.project.root);
                let commands: Vec<_> = self.pinned.preflight.iter().map(spelled).collect();
                let request = Request { kind: ReviewKind::Plan, commands: &commands, ..known };
                self.ask(checkout, &files, request)
            }
            Subject::Change(checkout, attempt) => {
                let base = checkout.base_for_review()?;
                let mut diff = checkout.repo.diff(&base, &attempt.tree)?;
                let test_edits = &wf_checks::edits_to_checks(&diff);
                if diff.len() < SMALL_DIFF_BYTES {
                    diff = checkout.repo.diff_with_context(&base, &attempt.tree, 20)?;
                }
                let request = Request {
                    kind: ReviewKind::Impl,
                    notes: &attempt.notes,
                    circumstances: &text::paragraphs([
                        known.circumstances.to_owned(),
                        wf_verify::about::omissions(attempt),
                    ]),
                    diff: &diff,
                    test_edits,
                    changed: &attempt.files,
                    preflight: &attempt.preflight,
                    tree: Some(&attempt.tree),
                    // The project's own git cannot see into a private one.
                    base_tree: (checkout.tracking.mode != Mode::Private).then_some(&base),
                    ..known
                };
                self.ask(Some(checkout), &attempt.files, request)
            }
        }
    }

    /// Adds what the project asks of work on `files`, which are from the top of the work tree.
    fn ask(
        &self,
        checkout: Option<&Checkout<'_>>,
        files: &[RepoPath],
        request: Request<'_>,
    ) -> Result<Report> {
        let Pipeline { workspace, watch, .. } = self.pipeline;
        let rules: Rules = serde_json::from_value(self.pinned.rules.clone())?;
        let instructions = match checkout {
            Some(checkout) => instructions::before_work(checkout, files, request.changed)?,
            None => Vec::new(),
        };
        let door = Door::of(workspace);
        let request = Request {
            screen: &|text| door.pass(text, Reader::Model),
            instructions: &instructions,
            conventions: &rules.conventions(),
            rules: &rules.matching(&workspace.git_paths_from_root(files)),
            checks: &self.pinned.checks,
            ..request
        };
        let panel = Panel { kept_dir: Some(self.kept_dir.clone()), ..self.pipeline.panel()? };
        let reproduce = |script: &str| {
            let (Some(checkout), Some(tree)) = (checkout, request.tree) else {
                return ScriptRun::refused("There is no work to run it on.");
            };
            let run = self.pipeline.reproduce(checkout, tree, script);
            run.unwrap_or_else(|error| ScriptRun::refused(format!("{error:#}")))
        };
        let request = Request { reproduce: &reproduce, ..request };
        Ok(wf_verify::review(&request, &panel, &watch.cancel, self)?)
    }
}

impl Listener for Round<'_> {
    fn progress(&self, news: Progress) {
        self.pipeline.watch.observer.reviewer(news);
    }

    fn used(&self, usage: Usage) {
        // The finished round reports its usage too, so a failure here loses little.
        self.note(|workflow| Event::Used(workflow.stage, usage));
        self.pipeline.watch.observer.reviewer_used(usage);
    }

    fn money_left(&self) -> Option<f64> {
        run::money_left(&self.pipeline.workspace.project, self.workflow?)
    }

    fn may_spend(&self) -> bool {
        let project = &self.pipeline.workspace.project;
        let limit = self.workflow.and_then(|it| run::cap_reached_by(project, it));
        limit.map(|limit| self.note(|_| Event::CapReached(limit))).is_none()
    }

    fn wait_for(&self, words: &str, named: Option<SignedDuration>) -> Option<Duration> {
        // Someone who is there would rather decide than wait.
        if self.pipeline.watch.person_present {
            return None;
        }
        let words = Door::of(self.pipeline.workspace).pass(words, Reader::Model);
        self.note(|_| Event::Outage(words, named))?.wait(Timestamp::now())
    }
}

impl Round<'_> {
    /// Returns the workflow afterwards.
    fn note(&self, event: impl FnOnce(&Workflow) -> Event) -> Option<Workflow> {
        let workflow = self.workflow?;
        let applied = self.pipeline.workspace.store().apply(Some(&workflow.id), event(workflow));
        let applied = applied.inspect_err(|error| log::warn!("a review's news is lost: {error}"));
        Some(applied.ok()?.step.workflow)
    }
}

impl Pipeline<'_> {
    pub fn panel(&self) -> Result<Panel> {
        let workspace = self.workspace;
        let verify = &self.settings.stages.verify;
        let default_model = workspace.default_model_from_an_extension();
        Ok(Panel {
            pi: Pi {
                command: workspace.host.pi_command()?,
                extensions: verify.extensions.iter().map(Into::into).collect(),
                api_key: self.watch.api_key.clone(),
            },
            wf_exe: workspace.host.wf_exe.clone(),
            models: verify.models_or(self.model.or(default_model.as_deref())),
            fallback_models: verify.fallback_models.clone(),
            concurrency: verify.concurrency,
            thinking: verify.thinking.clone(),
            timeout: Duration::from_millis(self.settings.verify_timeout),
            time_limit: TIME_LIMIT,
            root: workspace.project.root.clone(),
            replies_dir: workspace.project.make_state_dir()?.join("replies").join(self.id),
            kept_dir: None,
        })
    }
}
