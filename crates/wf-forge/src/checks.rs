//! The checks of one commit: its check runs, its commit statuses and its workflow runs.

use serde::Deserialize;
use wf_base::{CommitId, text};

use crate::api::Api;
use crate::remote::encode;
use crate::{Result, clean};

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
    /// What the check itself reported.
    pub(crate) report: String,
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
    /// It was cancelled, or needs someone's approval. No change to the code would help.
    Stopped,
}

/// What a workflow run and a check run have in common.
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

/// The latest attempt of every check of `commit`, by name.
pub(crate) fn of_commit(repository: &Api, commit: &CommitId) -> Result<Vec<Check>> {
    let commit = encode(commit);
    // The workflows are read first: if one had ended by then, the next list has all its jobs.
    // A server without GitHub Actions has no such list.
    let workflows: Vec<WorkflowRun> = repository
        .find_list(&format!("/actions/runs?head_sha={commit}"), "/workflow_runs")?
        .unwrap_or_default();
    let mut runs: Vec<CheckRun> =
        repository.list(&format!("/commits/{commit}/check-runs?filter=latest"), "/check_runs")?;
    let statuses: Vec<Status> =
        repository.list(&format!("/commits/{commit}/status"), "/statuses")?;

    let mut checks = Vec::new();
    for workflow in &workflows {
        if workflows.iter().any(|other| other.replaces(workflow)) {
            runs.retain(|run| !run.belongs_to(workflow));
        } else if workflow.says_more_than_its_jobs(&runs) {
            checks.push(workflow.to_check());
        }
    }
    checks.extend(runs.into_iter().map(CheckRun::into_check));
    checks.extend(statuses.into_iter().map(Status::into_check));
    checks.sort_by(|first, second| first.name.cmp(&second.name));
    Ok(checks)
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

    fn to_check(&self, job: Option<u64>, report: String) -> Check {
        let (name, url) = (self.name.clone(), self.html_url.clone());
        Check { name, state: self.state(), url, job, report }
    }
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
        let conclusion = clean::line(self.run.conclusion.as_deref().unwrap_or("no result yet"));
        self.run.to_check(None, format!("The workflow as a whole reports: {conclusion}"))
    }
}

impl CheckRun {
    fn belongs_to(&self, workflow: &WorkflowRun) -> bool {
        self.check_suite.as_ref().is_some_and(|suite| Some(suite.id) == workflow.check_suite_id)
    }

    fn into_check(self) -> Check {
        let is_job = self.app.and_then(|app| app.slug).as_deref() == Some("github-actions");
        let parts = [self.output.title, self.output.summary, self.output.text];
        let report = clean::block(&text::paragraphs(parts.into_iter().flatten()));
        // On GitHub Actions, a job has the id of its check run.
        self.run.to_check(is_job.then_some(self.run.id), report)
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
            report: self.description,
        }
    }
}
