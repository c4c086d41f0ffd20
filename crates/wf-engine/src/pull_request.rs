//! A workflow's pull request: opening it, following its checks, preparing to fix what fails, and
//! replying to its reviewers.

mod branch;
mod replies;

use std::time::Duration;

use anyhow::{Result, bail};
use serde::Serialize;
use wf_base::text;
use wf_forge::Action::{Closed, Merged, Unchanged};
use wf_forge::{Forge, Proposal, Watched};
use wf_state::settings::Opening;
use wf_state::{Event, Workflow};

pub(crate) use self::branch::Branch;
use self::branch::Remotes;
pub(crate) use self::replies::reply;
pub use self::replies::reply_on_current;
use crate::Rejection;
use crate::door::Door;
use crate::history::with_earlier_work;
use crate::order::{self, Order, Prepared};
use crate::{Watch, Workspace, description};

const LOOK_EVERY: Duration = Duration::from_secs(5);
/// Checks register at different times, so the first green look may be missing some.
const WAIT_FOR_LATE_CHECKS: Duration = Duration::from_secs(10);

/// How the pull request stands.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Standing {
    /// Its number; none if it has to be opened by hand.
    pub number: Option<u64>,
    /// Its page, or else the page on which to open it.
    pub url: Option<String>,
    /// What was done about it.
    pub action: Action,
    /// What a watch found.
    pub checks: Option<Checks>,
    /// All of it, for a person.
    pub text: String,
}

/// What was done about a pull request.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Action {
    /// The forge is out of wf's reach, so the person has to open it.
    #[default]
    Manual,
    /// The forge was asked.
    #[serde(untagged)]
    OnForge(wf_forge::Action),
}

/// How the checks of a pull request ended.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Checks {
    /// All passed or were skipped.
    Passed,
    /// Some failed.
    Failed,
    /// None ran.
    None,
    /// They did not end, or could not all be seen.
    Undecided,
}

impl Standing {
    /// Whether it was closed or merged.
    pub fn is_over(&self) -> bool {
        matches!(self.action, Action::OnForge(Closed | Merged))
    }

    /// Adds `news` to the text, and passes it on at once.
    pub fn say(&mut self, watch: &Watch<'_>, news: String) {
        watch.observer.pull_request(&news);
        self.text = text::paragraphs([std::mem::take(&mut self.text), news]);
    }
}

/// Opens or updates the current branch's pull request.
pub fn open_current(workspace: &Workspace, watch: &Watch<'_>, is_draft: bool) -> Result<Standing> {
    workspace.host.require_person()?;
    let branch = Branch::current(workspace, watch)?;
    let Some(workflow) = &branch.workflow else {
        bail!(Rejection::refused(format!(
            "No workflow has committed to {} here. Switch to a workflow's branch, or use `gh pr create`.",
            branch.name()?
        )));
    };
    open(&branch, workspace, watch, workflow, is_draft)
}

/// For the end of a workflow, which a forge's trouble must not spoil.
pub(crate) fn open_for(
    workspace: &Workspace,
    watch: &Watch<'_>,
    workflow: &Workflow,
) -> Result<String, String> {
    let is_draft = workflow.pinned.settings.pull_request.open == Opening::Draft;
    let branch = Branch::named(workspace, watch, workflow.branch_to_push().map(str::to_owned));
    // A rebase is told of in the description of the work that it has replayed.
    let opened = branch.and_then(|branch| {
        open(&branch, workspace, watch, branch.workflow.as_ref().unwrap_or(workflow), is_draft)
    });
    opened.map(|standing| standing.text).map_err(|error| format!("{error:#}"))
}

fn open(
    branch: &Branch,
    workspace: &Workspace,
    watch: &Watch<'_>,
    workflow: &Workflow,
    is_draft: bool,
) -> Result<Standing> {
    let (door, workflow) = (&Door::of(workspace), &with_earlier_work(workspace, workflow)?);
    let name = &branch.remote_name()?;
    let Remotes { base_url, head_url, base_branch } = branch.remotes()?;
    if base_branch.as_deref() == Some(name) && base_url == head_url {
        bail!(Rejection::refused(format!(
            "The work is on {name} itself, so it needs no pull request."
        )));
    }
    let options = forge_options(watch);
    let url = wf_forge::compare_url(&base_url, &head_url, base_branch.as_deref(), name, &options);
    let proposal = Proposal {
        branch: name.to_owned(),
        commit: branch.tip()?,
        key: workflow.start.earlier_work.as_ref().map_or(&workflow.id, |it| &it.key).clone(),
        was_published: branch
            .earlier
            .iter()
            .chain([workflow])
            .any(|it| matches!(it.closing.pull_request, Some(Ok(_)))),
        title: description::title(workflow, door),
        text: description::of(workflow, door),
        base_branch,
        is_draft,
    };
    let by_hand =
        url.as_ref().map(|url| format!("You can open it yourself at {url}")).unwrap_or_default();
    let published =
        match Forge::connect(&base_url, &head_url, options).and_then(|it| it.publish(&proposal)) {
            Ok(published) => published,
            Err(why @ (wf_forge::Error::GhMissing | wf_forge::Error::NotGitHub { .. })) => {
                let text = text::paragraphs([
                    why.to_string(),
                    by_hand,
                    description::with_title(workflow, door),
                ]);
                return Ok(Standing { url, action: Action::Manual, text, ..Standing::default() });
            }
            Err(why @ wf_forge::Error::NotLoggedIn { .. }) => bail!("{why}\n{by_hand}"),
            Err(why) => bail!(why),
        };
    let pull_request = &published.pull_request;
    workspace.store().apply_to_past(&workflow.id, Event::Published(pull_request.url.clone()))?;
    let mut standing = Standing {
        number: Some(pull_request.number),
        url: Some(pull_request.url.clone()),
        action: Action::OnForge(published.action),
        ..Standing::default()
    };
    standing.say(watch, published.to_string());
    Ok(standing)
}

/// The current branch's open pull request as it is, if it has one.
pub fn find_current(workspace: &Workspace, watch: &Watch<'_>) -> Result<Option<Standing>> {
    let branch = Branch::current(workspace, watch)?;
    let found = branch.forge(watch)?.pull_request(&branch.remote_name()?)?;
    Ok(found.filter(|it| it.state == wf_forge::PullState::Open).map(|it| Standing {
        number: Some(it.number),
        url: Some(it.url),
        action: Action::OnForge(Unchanged),
        ..Standing::default()
    }))
}

/// Waits for the checks. Returns the workflow that is to fix a failure, if one may start by itself.
pub fn follow_checks(
    workspace: &Workspace,
    watch: &Watch<'_>,
    standing: &mut Standing,
) -> Result<Option<Prepared>> {
    if matches!(standing.action, Action::Manual) || standing.is_over() {
        standing.checks = Some(Checks::Undecided);
        return Ok(None);
    }
    let branch = Branch::current(workspace, watch)?;
    let mut timing = wf_forge::Watch::every(LOOK_EVERY);
    timing.wait_for_late_checks = WAIT_FOR_LATE_CHECKS;
    let mut tell = |news: wf_forge::Progress<'_>| watch.observer.pull_request(&news.to_string());
    let watched =
        branch.forge(watch)?.watch(&branch.remote_name()?, &branch.tip()?, &timing, &mut tell)?;
    standing.checks = Some(match watched {
        Watched::Passed(_) => Checks::Passed,
        Watched::Failed(_) => Checks::Failed,
        Watched::NoChecks => Checks::None,
        _ => Checks::Undecided,
    });
    standing.say(watch, watched.to_string());
    if !matches!(watched, Watched::Failed(_)) {
        return Ok(None);
    }
    let fixes_so_far = branch.workflow.as_ref().map_or(0, |it| it.start.automatic_fixes);
    let is_busy = workspace.workflow_under_way().is_some_and(|it| !it.start.tentative);
    if is_busy || fixes_so_far >= workspace.settings()?.settings.pull_request.auto_fix {
        return Ok(None);
    }
    let unattended = watch.clone().with_person_present(false);
    let mut fix =
        order::prepare(workspace, &unattended, Order { from_pr: true, ..Order::default() })?;
    fix.start.automatic_fixes = fixes_so_far + 1;
    fix.start.run_key = branch.workflow.and_then(|it| it.start.run_key);
    Ok(Some(fix))
}

fn forge_options(watch: &Watch<'_>) -> wf_forge::Options {
    wf_forge::Options { cancel: watch.cancel.clone(), ..Default::default() }
}
