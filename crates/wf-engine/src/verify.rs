//! A workflow's checks and review, with no workflow.

use anyhow::{Result, bail};
use wf_base::text;
use wf_memory::{Memory, mentioned_paths};
use wf_state::{
    CheckResult, Mode, Pinned, Proof, ProofResult, Report, ReviewKind, Verdict, within_limit,
};
use wf_verify::{Background, Request};

use crate::checkout::Checkout;
use crate::failure::Rejection;
use crate::pipeline::{Commands, Pipeline, Tested, Testing};
use crate::{Status, Watch, Workspace, settings};

/// What came of a review.
#[derive(Debug)]
#[non_exhaustive]
pub struct Verified {
    /// The panel's report. If a check failed, it is a failure with no reviewers.
    pub report: Report,
    /// The results of the checks.
    pub preflight: Vec<CheckResult>,
    /// Whether the changed tests fail without the change. A plan has none.
    pub proof: Option<Proof>,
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
#[non_exhaustive]
pub struct Changes {
    /// Also take the commits since the branch left this revision.
    pub base: Option<String>,
    /// Likely secrets and huge files to let through, from the top of the work tree.
    pub include: Vec<String>,
}

/// Has `plan` reviewed.
pub fn plan(workspace: &Workspace, watch: &Watch<'_>, plan: &str) -> Result<Verified> {
    let plan = within_limit("The plan", plan)?;
    if plan.is_empty() {
        bail!(Rejection::usage("the plan is empty; write it in the file first"));
    }
    let round = Round::new(workspace, watch)?;
    let request = Request { plan, ..Request::new(ReviewKind::Plan) };
    let report = round.review(
        request,
        &Background::default(),
        &mentioned_paths(&workspace.project, plan),
    )?;
    Ok(Verified { report, preflight: Vec::new(), proof: None, warnings: round.warnings })
}

/// Runs the checks on `changes`, then has them reviewed.
pub fn changes(workspace: &Workspace, watch: &Watch<'_>, changes: &Changes) -> Result<Verified> {
    let mut round = Round::new(workspace, watch)?;
    let checkout = checkout_for(workspace, watch, changes)?;
    let tested = round.test(&checkout)?;
    let remarks = tested.remarks();
    round.warnings.extend(remarks.iter().cloned());
    let failed: Vec<_> = tested.failures().cloned().collect();
    let proof = if failed.is_empty() {
        round.pipeline().prove(&checkout, &tested)?
    } else {
        Proof::not_run("the checks failed")
    };
    if proof.result == ProofResult::PassesWithout {
        round.warnings.push(proof.summary().to_owned());
    }
    let mut background = Background::default();
    background.proof = Some(proof);
    let Tested { work, results, .. } = tested;
    let report = if failed.is_empty() {
        let changed = work.changed_paths();
        let request = Request {
            notes: &text::paragraphs(remarks),
            diff: &checkout.repo.diff(&work.base, &work.tree)?,
            changed: &changed,
            preflight: &results,
            ..Request::new(ReviewKind::Impl)
        };
        round.review(request, &background, &workspace.git_paths_from_root(&changed))?
    } else {
        let summary = CheckResult::describe_failures(&failed);
        Report { verdict: Verdict::Fail, findings: Vec::new(), reviewers: Vec::new(), summary }
    };
    Ok(Verified { report, preflight: results, proof: background.proof, warnings: round.warnings })
}

fn checkout_for<'a>(
    workspace: &'a Workspace,
    watch: &Watch<'_>,
    changes: &'a Changes,
) -> Result<Checkout<'a>> {
    if workspace.project.repository.is_none() {
        bail!("there is no git repository here to take changes from");
    }
    let repo = workspace.repo(Mode::Observes, &watch.cancel)?;
    let base = match &changes.base {
        Some(rev) => repo.tree_of(repo.merge_base(rev)?.as_deref().unwrap_or(rev))?,
        None => repo.head_tree()?,
    };
    let checkout = Checkout::since(workspace, repo, base, &changes.include);
    let work = checkout.work()?;
    if work.changes.is_empty() && work.left_out.is_empty() {
        let base = changes.base.as_deref().unwrap_or("HEAD");
        bail!(Rejection::usage(format!(
            "nothing has changed since {base}; name an earlier --base"
        )));
    }
    Ok(checkout)
}

/// One round, under the settings as they are on disk.
struct Round<'a> {
    workspace: &'a Workspace,
    watch: &'a Watch<'a>,
    pinned: Pinned,
    id: String,
    warnings: Vec<String>,
}

impl<'a> Round<'a> {
    fn new(workspace: &'a Workspace, watch: &'a Watch<'a>) -> Result<Self> {
        workspace.host.require_person()?;
        let (pinned, warnings) = settings::read_pinned(workspace)?;
        let id = jiff::ZonedDateTime::now().strftime("verify-%Y%m%d-%H%M%S").to_string();
        Ok(Self { workspace, watch, pinned, id, warnings })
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

    fn review(
        &self,
        request: Request<'_>,
        background: &Background,
        files: &[String],
    ) -> Result<Report> {
        let rules = Memory::load(&self.workspace.project).0.rules().matching(files);
        self.pipeline()
            .review(&Request { rules: &rules, checks: &self.pinned.checks, ..request }, background)
    }
}
