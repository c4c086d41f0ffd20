//! The checks of one commit: its check runs, its commit statuses and its workflow runs.

use serde::Deserialize;
use wf_base::{CommitId, text};

use crate::api::Api;
use crate::remote::encode;
use crate::{Error, Result, clean};

const ACTIONS: &str = "github-actions";
const MAX_ANNOTATIONS: usize = 50;

/// One check of a commit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    /// Its name.
    pub name: String,
    /// How far it is.
    pub state: CheckState,
    /// Its page, or empty if it has none.
    pub url: String,
    /// The job on GitHub Actions, which has a log.
    pub(crate) job: Option<u64>,
    /// The check run, if it may have remarks on single lines.
    annotated: Option<u64>,
    /// What the check itself reported.
    pub(crate) report: String,
    /// How it ended, such as "(timed out)".
    pub(crate) ending: String,
    /// Whether it runs only once someone has approved it.
    pub(crate) awaits_approval: bool,
}

/// How far a check is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckState {
    /// It is queued or running.
    Pending,
    /// It passed, or ended with no objection.
    Passed,
    /// It did not run, and was not meant to.
    Skipped,
    /// It failed, timed out or could not start.
    Failed,
    /// It was cancelled, or needs someone to act.
    Stopped,
}

/// The checks of a commit, as far as this login can see them.
#[derive(Clone, Default)]
pub(crate) struct Reading {
    /// The latest attempt of each, by name.
    pub checks: Vec<Check>,
    /// A sentence on what could not be seen, if anything.
    pub unseen: Option<String>,
    /// A list that has to change before all the checks can have ended.
    pub busy_list: Option<String>,
}

/// What a workflow run, a job and a check run have in common.
#[derive(Deserialize)]
struct Run {
    id: u64,
    #[serde(default, deserialize_with = "clean::line_field")]
    name: String,
    status: Option<String>,
    conclusion: Option<String>,
    #[serde(default, deserialize_with = "clean::line_field")]
    html_url: String,
}

#[derive(Deserialize)]
struct WorkflowRun {
    #[serde(flatten)]
    run: Run,
    workflow_id: u64,
    event: String,
    check_suite_id: Option<u64>,
}

#[derive(Deserialize)]
struct CheckRun {
    #[serde(flatten)]
    run: Run,
    check_suite: Option<Suite>,
    app: Option<App>,
    #[serde(default)]
    output: Report,
}

#[derive(Deserialize)]
struct Suite {
    id: u64,
}

#[derive(Deserialize)]
struct App {
    slug: Option<String>,
}

#[derive(Default, Deserialize)]
struct Report {
    title: Option<String>,
    summary: Option<String>,
    text: Option<String>,
    annotations_count: Option<u64>,
}

#[derive(Deserialize)]
struct Annotation {
    path: Option<String>,
    start_line: Option<u64>,
    annotation_level: Option<String>,
    message: Option<String>,
}

#[derive(Deserialize)]
struct Status {
    #[serde(deserialize_with = "clean::line_field")]
    context: String,
    state: String,
    #[serde(default, deserialize_with = "clean::line_field")]
    description: String,
    #[serde(default, deserialize_with = "clean::line_field")]
    target_url: String,
}

pub(crate) fn of_commit(repository: &Api, commit: &CommitId) -> Result<Reading> {
    let commit = encode(commit);
    let workflows_list = format!("/actions/runs?head_sha={commit}");
    let runs_list = format!("/commits/{commit}/check-runs?filter=latest");
    let statuses_list = format!("/commits/{commit}/status");
    let mut unseen = Vec::new();

    // The workflows are read first: if one had ended by then, the next list has all its jobs.
    // A server without GitHub Actions has no such list.
    let workflows = repository.find_list::<WorkflowRun>(&workflows_list, "/workflow_runs");
    let workflows = if_allowed(workflows, "the runs of GitHub Actions", &mut unseen)?;
    let workflows = workflows.flatten().unwrap_or_default();
    let is_replaced = |run: &WorkflowRun| workflows.iter().any(|other| other.replaces(run));
    // GitHub gives a fine-grained token no access to a private repository's check runs.
    let runs = repository.list::<CheckRun>(&runs_list, "/check_runs");
    let runs = if_allowed(runs, "other apps' checks", &mut unseen)?;
    let statuses = repository.list::<Status>(&statuses_list, "/statuses");
    let statuses = if_allowed(statuses, "commit statuses", &mut unseen)?.unwrap_or_default();

    let is_pending = |run: &Run| run.state() == CheckState::Pending;
    let lists = [
        (runs_list, runs.iter().flatten().any(|it| is_pending(&it.run))),
        (workflows_list, workflows.iter().any(|it| is_pending(&it.run))),
        (statuses_list, statuses.iter().any(|it| it.state == "pending")),
    ];
    let mut runs = match runs {
        Some(runs) => runs,
        None => jobs_of(repository, workflows.iter().filter(|it| !is_replaced(it)))?,
    };
    let mut checks = Vec::new();
    for workflow in &workflows {
        if is_replaced(workflow) {
            runs.retain(|run| !run.belongs_to(workflow));
        } else if workflow.says_more_than_its_jobs(&runs) {
            checks.push(workflow.to_check());
        }
    }
    checks.extend(runs.into_iter().map(CheckRun::into_check));
    checks.extend(statuses.into_iter().map(Status::into_check));
    checks.sort_by(|first, second| first.name.cmp(&second.name));
    let unseen = (!unseen.is_empty()).then(|| {
        let what = unseen.join(" or ");
        format!("Your login may not read {what}, so see the pull request's page for those.")
    });
    let busy_list = lists.into_iter().find_map(|(list, is_busy)| is_busy.then_some(list));
    Ok(Reading { checks, unseen, busy_list })
}

/// `None` if this login may not read it, and then `what` joins `unseen`.
fn if_allowed<T>(read: Result<T>, what: &'static str, unseen: &mut Vec<&str>) -> Result<Option<T>> {
    if matches!(read, Err(Error::NoAccess { .. })) {
        unseen.push(what);
        return Ok(None);
    }
    read.map(Some)
}

/// The jobs of these workflows, as the check runs that they also are.
fn jobs_of<'a>(
    repository: &Api,
    workflows: impl Iterator<Item = &'a WorkflowRun>,
) -> Result<Vec<CheckRun>> {
    let mut runs = Vec::new();
    for workflow in workflows {
        let path = format!("/actions/runs/{}/jobs?filter=latest", workflow.run.id);
        runs.extend(repository.list(&path, "/jobs")?.into_iter().map(|run| CheckRun {
            run,
            check_suite: workflow.check_suite_id.map(|id| Suite { id }),
            app: Some(App { slug: Some(ACTIONS.to_owned()) }),
            output: Report { annotations_count: Some(0), ..Report::default() },
        }));
    }
    Ok(runs)
}

/// A check's first remarks on single lines, which for many apps are the whole verdict.
pub(crate) fn annotations(repository: &Api, check: &Check) -> Result<String> {
    let Some(run) = check.annotated else { return Ok(String::new()) };
    let path = format!("/check-runs/{run}/annotations?per_page={MAX_ANNOTATIONS}");
    let mut lines = Vec::new();
    for it in repository.find::<Vec<Annotation>>(&path)?.unwrap_or_default() {
        let line = it.start_line.map(|it| it.to_string());
        let parts = [it.path, line, it.annotation_level, it.message];
        lines.push(Vec::from_iter(parts.into_iter().flatten()).join(":"));
    }
    if lines.len() == MAX_ANNOTATIONS {
        lines.push("[any further annotations are left out]".to_owned());
    }
    Ok(clean::block(&lines.join("\n")))
}

pub(crate) fn in_state(checks: &[Check], state: CheckState) -> Vec<Check> {
    checks.iter().filter(|check| check.state == state).cloned().collect()
}

impl Run {
    /// A conclusion that is not known here counts as a failure, never as a pass.
    fn state(&self) -> CheckState {
        match (self.status.as_deref(), self.conclusion.as_deref()) {
            (Some("completed"), Some("success" | "neutral")) => CheckState::Passed,
            (Some("completed"), Some("skipped")) => CheckState::Skipped,
            (Some("completed"), Some("cancelled" | "action_required" | "stale"))
            | (Some("waiting" | "action_required"), _) => CheckState::Stopped,
            (Some("completed"), _) => CheckState::Failed,
            _ => CheckState::Pending,
        }
    }

    fn to_check(&self, report: String) -> Check {
        let awaits_approval = matches!(self.status.as_deref(), Some("waiting" | "action_required"));
        Check {
            name: self.name.clone(),
            state: self.state(),
            url: self.html_url.clone(),
            job: None,
            annotated: None,
            report,
            ending: ending(self.conclusion.as_deref().unwrap_or("no result yet")),
            awaits_approval,
        }
    }
}

fn ending(conclusion: &str) -> String {
    format!("({})", clean::line(conclusion).replace('_', " "))
}

impl WorkflowRun {
    /// A workflow runs again on the same commit when, say, the pull request is edited.
    fn replaces(&self, older: &Self) -> bool {
        self.workflow_id == older.workflow_id
            && self.event == older.event
            && self.run.id > older.run.id
            && self.run.state() != CheckState::Skipped
    }

    /// A job is not listed until the jobs that it needs have ended. A workflow with a broken file,
    /// or one that waits for approval, has no jobs at all.
    fn says_more_than_its_jobs(&self, runs: &[CheckRun]) -> bool {
        match self.run.state() {
            CheckState::Passed | CheckState::Skipped => false,
            state => !runs.iter().any(|job| job.belongs_to(self) && job.run.state() == state),
        }
    }

    fn to_check(&self) -> Check {
        let mut check = self.run.to_check("This is the workflow as a whole.".to_owned());
        check.awaits_approval |= self.run.conclusion.as_deref() == Some("action_required");
        check
    }
}

impl CheckRun {
    fn belongs_to(&self, workflow: &WorkflowRun) -> bool {
        self.check_suite.as_ref().is_some_and(|suite| Some(suite.id) == workflow.check_suite_id)
    }

    fn into_check(self) -> Check {
        let is_job = self.app.and_then(|app| app.slug).as_deref() == Some(ACTIONS);
        let parts = [self.output.title, self.output.summary, self.output.text];
        let report = clean::block(&text::paragraphs(parts.into_iter().flatten()));
        // On GitHub Actions, a job has the id of its check run.
        let job = is_job.then_some(self.run.id);
        let annotated = (self.output.annotations_count != Some(0)).then_some(self.run.id);
        Check { job, annotated, ..self.run.to_check(report) }
    }
}

impl Status {
    fn into_check(self) -> Check {
        let state = match self.state.as_str() {
            "success" => CheckState::Passed,
            "pending" => CheckState::Pending,
            _ => CheckState::Failed,
        };
        Check {
            name: self.context,
            state,
            url: self.target_url,
            job: None,
            annotated: None,
            report: self.description,
            ending: ending(&self.state),
            awaits_approval: false,
        }
    }
}
