//! `wf verify`: the same review, outside a workflow.

use anyhow::{Context, Result, bail};
use serde_json::json;
use wf_git::{Options, Repo};
use wf_memory::{Memory, mentioned_paths};
use wf_state::{CheckOutcome, CheckResult, Pinned, Report, ReviewKind, Verdict};
use wf_verify::Request;

use crate::args::{Kind, VerifyCommand};
use crate::engine::{Reviewers, cancel_on_signals, run_preflight};
use crate::env::{self, Env};
use crate::failure::Failure;
use crate::output::{Answer, Exit};
use crate::pin;
use crate::progress::Board;

pub fn run(env: &Env, command: VerifyCommand) -> Result<Answer> {
    match command {
        VerifyCommand::Parse { kind } => parse(kind),
        VerifyCommand::Plan { file } => {
            let plan = env.read(&file)?;
            if plan.trim().is_empty() {
                bail!(Failure::Usage(format!("{} is empty; write the plan in it", file.display())));
            }
            with_reviewers(env, |reviewers, pinned| {
                let request = Request { plan: &plan, ..Request::new(ReviewKind::Plan) };
                review(reviewers, pinned, request, &mentioned_paths(&env.project, &plan))
            })
        }
        VerifyCommand::Impl { base, include } => with_reviewers(env, |reviewers, pinned| {
            changes(env, reviewers, pinned, base.as_deref(), &include)
        }),
    }
}

fn parse(kind: Kind) -> Result<Answer> {
    let reply = wf_verify::parse(&env::read_stdin()?);
    let pass = reply.passes(match kind {
        Kind::Plan => ReviewKind::Plan,
        Kind::Impl => ReviewKind::Impl,
    });
    let listed: String =
        reply.findings.iter().map(|it| format!("{}: {}\n", it.severity.label(), it.text)).collect();
    let text = format!("{listed}VERDICT: {}", if pass { "PASS" } else { "FAIL" });
    Ok(Answer::new(text, json!({"pass": pass, "findings": reply.findings}))
        .exit(Exit::yes_if(pass)))
}

fn with_reviewers(
    env: &Env,
    act: impl FnOnce(&Reviewers<'_>, &Pinned) -> Result<Answer>,
) -> Result<Answer> {
    env::require_person()?;
    let (pinned, warnings) = pin::read(env)?;
    let cancel = cancel_on_signals()?;
    let reviewers = Reviewers {
        project: &env.project,
        settings: &pinned.settings,
        model: None,
        id: &jiff::ZonedDateTime::now().strftime("verify-%Y%m%d-%H%M%S").to_string(),
        person_present: std::io::IsTerminal::is_terminal(&std::io::stderr()),
        cancel: &cancel,
        board: &Board::new(env.json, &cancel),
    };
    Ok(act(&reviewers, &pinned)?.warn(warnings))
}

fn changes(
    env: &Env,
    reviewers: &Reviewers<'_>,
    pinned: &Pinned,
    base: Option<&str>,
    include: &[String],
) -> Result<Answer> {
    let options = Options { cancel: reviewers.cancel.clone(), ..Options::default() };
    let project = &env.project;
    project.repository.as_ref().context("there is no git repository here to take changes from")?;
    let repo = Repo::open(project.top(), project.make_state_dir()?, options)?;
    let base_tree = match base {
        Some(rev) => repo.tree_of(repo.merge_base(rev)?.as_deref().unwrap_or(rev))?,
        None => repo.head_tree()?,
    };
    if repo.snapshot()? == base_tree {
        let base = base.unwrap_or("HEAD");
        bail!(Failure::Usage(format!("nothing has changed since {base}; name an earlier --base")));
    }
    let preflight = run_preflight(reviewers, &pinned.preflight, "", None)?;
    if let Some(failure) = preflight_failure(&preflight) {
        return Ok(failure);
    }
    let tree = repo.snapshot()?;
    let changes = repo.changes(&base_tree, &tree)?;
    let screened = repo.screen(&base_tree, &tree, &changes)?;
    if let Some(file) = screened.iter().find(|file| !include.contains(&file.path)) {
        bail!(Failure::Refused(format!(
            "No reviewer was asked, because of {}: {}. Remove it, or pass --include {0}.",
            file.path, file.why
        )));
    }
    let changed: Vec<_> = changes.into_iter().map(|change| change.path).collect();
    let in_project =
        changed.iter().filter_map(|path| env.path_from_root(&project.top().join(path)));
    let request = Request {
        diff: &repo.diff(&base_tree, &tree)?,
        changed: &changed,
        preflight: &preflight,
        ..Request::new(ReviewKind::Impl)
    };
    review(reviewers, pinned, request, &in_project.collect::<Vec<_>>())
}

fn preflight_failure(results: &[CheckResult]) -> Option<Answer> {
    let failed = results.iter().filter(|result| result.outcome != CheckOutcome::Passed);
    let reports: String = failed.map(|result| result.describe(usize::MAX) + "\n\n").collect();
    let report = Report {
        verdict: Verdict::Fail,
        findings: Vec::new(),
        reviewers: Vec::new(),
        summary: format!("Preflight failed, so no reviewer was asked.\n\n{reports}VERDICT: FAIL"),
    };
    (!reports.is_empty()).then(|| answer(report, results))
}

fn review(
    reviewers: &Reviewers<'_>,
    pinned: &Pinned,
    request: Request<'_>,
    files: &[String],
) -> Result<Answer> {
    let rules = Memory::load(reviewers.project).0.rules().matching(files);
    let report = reviewers.review(&Request { rules: &rules, checks: &pinned.checks, ..request })?;
    Ok(answer(report, request.preflight))
}

fn answer(report: Report, preflight: &[CheckResult]) -> Answer {
    let exit = match report.verdict {
        Verdict::Pass => Exit::OK,
        Verdict::Fail => Exit::NO,
        Verdict::Unavailable => Exit::TROUBLE,
    };
    let mut json = json!(report);
    (json["pass"], json["preflight"]) = ((exit == Exit::OK).into(), json!(preflight));
    Answer::new(report.summary, json).exit(exit)
}
