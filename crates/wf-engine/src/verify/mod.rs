//! A workflow's checks and review, with no workflow.

mod base;

use anyhow::{Result, bail};
use wf_base::text;
use wf_state::settings::Key;
use wf_state::{
    Attempt, CheckResult, Mode, Pinned, Proof, ProofResult, Report, ReviewKind, Verdict,
    within_limit,
};
use wf_verify::Request;

use crate::checkout::Checkout;
use crate::failure::Rejection;
use crate::pipeline::{Commands, Pipeline, Round, Subject, Tested, Testing};
use crate::{Status, Watch, Workspace, settings};

/// What came of a review.
#[derive(Debug)]
pub struct Verified {
    /// The panel's report. If a check failed, it is a failure with no reviewers.
    pub report: Report,
    /// The results of the checks.
    pub preflight: Vec<CheckResult>,
    /// Whether the changed tests fail without the change. A plan has none.
    pub proof: Option<Proof>,
    /// What reviewers want the person to know. The report's summary has these too.
    pub notes: Vec<String>,
    /// What else the person should know.
    pub warnings: Vec<String>,
}

impl Verified {
    /// A review with no usable answer is trouble, and neither a yes nor a no.
    pub fn status(&self) -> Status {
        match self.report.verdict {
            Verdict::Pass => Status::Ok,
            Verdict::Fail => Status::No,
            Verdict::Unavailable => Status::Trouble,
        }
    }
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
    let plan = within_limit("The plan", plan)?;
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
    run.review(Subject::Plan(checkout.as_ref()), Request { plan, ..Request::new(ReviewKind::Plan) })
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
    let mut run = Run::new(workspace, watch, orders, pinned);
    let tested = run.test(&checkout)?;
    let remarks = tested.remarks();
    run.warnings.extend(remarks.iter().cloned());
    let failed: Vec<_> = tested.failures().cloned().collect();
    let proof = if failed.is_empty() {
        run.pipeline().prove(&checkout, &tested)?
    } else {
        Proof::not_run("the checks failed")
    };
    if proof.result == ProofResult::PassesWithout {
        run.warnings.push(proof.summary().to_owned());
    }
    let Tested { work, results, .. } = tested;
    if !failed.is_empty() {
        let summary = CheckResult::describe_failures(&failed);
        return Ok(Verified {
            report: Report {
                verdict: Verdict::Fail,
                findings: Vec::new(),
                reviewers: Vec::new(),
                summary,
            },
            preflight: results,
            proof: Some(proof),
            notes: Vec::new(),
            warnings: run.warnings,
        });
    }
    let attempt = Attempt {
        files: work.changed_paths(),
        tree: work.tree,
        notes: text::paragraphs(remarks),
        preflight: results,
    };
    let request = Request {
        proof: Some(&proof),
        commit_messages: &commit_messages,
        ..Request::new(ReviewKind::Impl)
    };
    let verified = run.review(Subject::Change(&checkout, &attempt), request)?;
    Ok(Verified { preflight: attempt.preflight, proof: Some(proof), ..verified })
}

impl Orders {
    fn check(&self, workspace: &Workspace) -> Result<()> {
        workspace.host.require_person()?;
        within_limit("The task", &self.task)?;
        let models = Key::named("stages.verify.models")?;
        if let Some(model) = self.models.iter().find(|it| !models.allows(&serde_json::json!([it])))
        {
            bail!(Rejection::usage(format!(
                "\"{model}\" is not a model's name; give it as PROVIDER/ID, as `pi --list-models` does"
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
        let why = match self.pipeline().test(checkout, checkout.work()?, &commands)? {
            Testing::Tested(tested) => return Ok(*tested),
            Testing::Sensitive(files) => format!(
                "No reviewer was asked, because of {}: {}. Remove it, or pass --include {0}.",
                files[0].path, files[0].why
            ),
            Testing::Unsteady(files) => format!(
                "No reviewer was asked, because these changed each time that the tests ran: {}. \
                 Stop whatever writes them, or have git ignore them.",
                text::list(files, 20)
            ),
        };
        bail!(Rejection::refused(why))
    }

    fn review(self, subject: Subject<'_>, request: Request<'_>) -> Result<Verified> {
        let round = Round {
            pipeline: self.pipeline(),
            pinned: &self.pinned,
            kept_dir: self.workspace.project.state_dir.join("replies/kept"),
            on_usage: &|_| {},
        };
        let reviewed = round.review(subject, Request { task: self.task, ..request })?;
        // Whoever asks again after a decision wants another opinion.
        if reviewed.report.verdict != Verdict::Unavailable {
            wf_base::file::remove_folder_by_force(&round.kept_dir);
        }
        Ok(Verified {
            report: reviewed.report,
            preflight: Vec::new(),
            proof: None,
            notes: reviewed.notes,
            warnings: self.warnings,
        })
    }
}
