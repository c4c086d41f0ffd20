//! A workflow's checks and review, with no workflow.

mod base;

use anyhow::{Result, bail};
use wf_state::settings::Key;
use wf_state::{Attempt, Mode, Part, Pinned, Proof, Report, ReviewKind, Verdict, within_limit};
use wf_verify::Request;

use crate::Rejection;
use crate::checkout::Checkout;
use crate::pipeline::{Commands, Pipeline, Round, Subject, Tested, Testing};
use crate::{Watch, Workspace, settings};

/// What came of a review.
#[derive(Debug)]
pub struct Verified {
    /// The panel's report; none if a check failed.
    pub report: Option<Report>,
    /// The change as it was tested, and what its tests show; none for a plan.
    pub tested: Option<(Attempt, Proof)>,
    /// What is wrong with the project's files, though not wrong enough to stop.
    pub warnings: Vec<String>,
}

/// Which changes to review. The default is what is uncommitted.
#[derive(Debug, Default)]
pub struct Changes {
    /// Also take the commits since the branch left this revision. The settings, checks and rules
    /// are then those of that commit.
    pub base: Option<String>,
    /// Likely secrets and huge files to let through, from the top of the work tree.
    pub include: Vec<String>,
}

/// What the person says about a review.
#[derive(Debug, Default)]
pub struct Orders {
    /// What the work is meant to do.
    pub task: String,
    /// The reviewers' models, in place of those in the settings.
    pub models: Vec<String>,
}

/// Has `plan` reviewed.
pub fn plan(
    workspace: &Workspace,
    watch: &Watch<'_>,
    plan: &str,
    orders: &Orders,
) -> Result<Verified> {
    let plan = within_limit(Part::Plan, plan)?;
    if plan.is_empty() {
        bail!(Rejection::usage("the plan is empty; write it in the file first"));
    }
    orders.check(workspace)?;
    let run = Run::new(workspace, watch, orders, settings::read_pinned(workspace)?);
    let mut checkout = None;
    if workspace.project.repository.is_some() {
        let repo = workspace.repo(Mode::Observes, &watch.cancel)?;
        let head = repo.head_tree()?;
        checkout = Some(Checkout::since(workspace, repo, head, &[]));
    }
    let request = Request { plan, ..Request::new(ReviewKind::Plan) };
    let report = run.review(Subject::Plan(checkout.as_ref()), request)?;
    Ok(Verified { report: Some(report), tested: None, warnings: run.warnings })
}

/// Runs the checks on `changes`, then has them reviewed.
pub fn changes(
    workspace: &Workspace,
    watch: &Watch<'_>,
    changes: &Changes,
    orders: &Orders,
) -> Result<Verified> {
    orders.check(workspace)?;
    let (checkout, commit_messages) = checkout_for(workspace, watch, changes)?;
    let pinned = match changes.base {
        Some(_) => base::read_pinned(&checkout)?,
        None => settings::read_pinned(workspace)?,
    };
    let run = Run::new(workspace, watch, orders, pinned);
    let tested = run.test(&checkout)?;
    if tested.failures().next().is_some() {
        let proof = wf_checks::proof::not_run("the checks failed");
        let tested = Some((tested.into_attempt(String::new()), proof));
        return Ok(Verified { report: None, tested, warnings: run.warnings });
    }
    let proof = run.pipeline().prove(&checkout, &tested, false)?;
    let attempt = tested.into_attempt(String::new());
    let request = Request {
        proof: Some(&proof),
        commit_messages: &commit_messages,
        ..Request::new(ReviewKind::Impl)
    };
    let report = run.review(Subject::Change(&checkout, &attempt), request)?;
    Ok(Verified { report: Some(report), tested: Some((attempt, proof)), warnings: run.warnings })
}

impl Orders {
    fn check(&self, workspace: &Workspace) -> Result<()> {
        workspace.host.require_person()?;
        within_limit(Part::Task, &self.task)?;
        let models = Key::named("stages.verify.models")?;
        if let Some(model) = self.models.iter().find(|it| !models.allows(&serde_json::json!([it])))
        {
            bail!(Rejection::usage(format!(
                "\"{model}\" is not a model's name; give it as PROVIDER/ID, as `pi --list-models` does, or as claude[:MODEL] or codex[:MODEL]"
            )));
        }
        Ok(())
    }
}

/// Also returns the messages of the commits under review, oldest first.
fn checkout_for<'a>(
    workspace: &'a Workspace,
    watch: &Watch<'_>,
    changes: &'a Changes,
) -> Result<(Checkout<'a>, Vec<String>)> {
    if workspace.project.repository.is_none() {
        bail!("there is no git repository here to take changes from");
    }
    let repo = workspace.repo(Mode::Observes, &watch.cancel)?;
    let mut messages = Vec::new();
    let mut base = repo.head_tree()?;
    if let Some(rev) = &changes.base {
        let named = repo.commit_at(rev)?;
        let fork = repo.merge_base(&named)?;
        base = repo.tree_of(fork.as_ref().unwrap_or(&named))?;
        if let (Some(fork), Some(tip)) = (fork, repo.head()?.commit) {
            let commits = repo.commits_since(&tip, Some(&fork))?;
            messages.extend(commits.into_iter().rev().map(|commit| commit.message));
        }
    }
    let checkout = Checkout::since(workspace, repo, base, &changes.include);
    let work = checkout.work()?;
    if work.changes.is_empty() && work.left_out.is_empty() {
        let base = changes.base.as_deref().unwrap_or("HEAD");
        bail!(Rejection::usage(format!(
            "nothing has changed since {base}; name an earlier --base"
        )));
    }
    Ok((checkout, messages))
}

/// One run of `wf verify`.
struct Run<'a> {
    workspace: &'a Workspace,
    watch: &'a Watch<'a>,
    task: &'a str,
    pinned: Pinned,
    id: String,
    warnings: Vec<String>,
}

impl<'a> Run<'a> {
    fn new(
        workspace: &'a Workspace,
        watch: &'a Watch<'a>,
        orders: &'a Orders,
        (mut pinned, warnings): (Pinned, Vec<String>),
    ) -> Self {
        if !orders.models.is_empty() {
            pinned.settings.stages.verify.models.clone_from(&orders.models);
        }
        let id = jiff::ZonedDateTime::now().strftime("verify-%Y%m%d-%H%M%S").to_string();
        Self { workspace, watch, task: &orders.task, pinned, id, warnings }
    }

    fn pipeline(&self) -> Pipeline<'_> {
        Pipeline {
            workspace: self.workspace,
            watch: self.watch,
            settings: &self.pinned.settings,
            model: None,
            id: &self.id,
        }
    }

    /// What a workflow would put to the person is a refusal here.
    fn test(&self, checkout: &Checkout<'_>) -> Result<Tested> {
        let commands = Commands { checks: &self.pinned.preflight, covers_everything: &|_| true };
        match self.pipeline().test(checkout, checkout.work()?, &commands)? {
            Testing::Tested(tested) => Ok(*tested),
            Testing::Sensitive(mut it) => bail!(Rejection::Sensitive(it.files.remove(0))),
            Testing::Unsteady(files) => bail!(Rejection::Unsteady(files.into_iter().collect())),
        }
    }

    fn review(&self, subject: Subject<'_>, request: Request<'_>) -> Result<Report> {
        let round = Round {
            pipeline: self.pipeline(),
            pinned: &self.pinned,
            kept_dir: self.workspace.project.state_dir.join("replies/kept"),
            workflow: None,
        };
        let report = round.review(subject, Request { task: self.task, ..request })?;
        // Whoever asks again after a decision wants another opinion.
        if report.verdict != Verdict::Unavailable {
            wf_base::file::remove_folder_by_force(&round.kept_dir);
        }
        Ok(report)
    }
}
