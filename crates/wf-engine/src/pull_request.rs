//! A workflow's pull request: opening it, following its checks, and preparing to fix what fails.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde::Serialize;
use wf_base::{CommitId, text};
use wf_forge::Action::{Closed, Merged, Unchanged};
use wf_forge::{Forge, Proposal, Watched};
use wf_git::Repo;
use wf_state::settings::Opening;
use wf_state::{Mode, Stage, Workflow};

use crate::Rejection;
use crate::door::Door;
use crate::history::as_of_now;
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
    /// They did not end, or could not be watched.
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
    let opened = branch.and_then(|branch| open(&branch, workspace, watch, workflow, is_draft));
    opened.map(|standing| standing.text).map_err(|error| format!("{error:#}"))
}

fn open(
    branch: &Branch,
    workspace: &Workspace,
    watch: &Watch<'_>,
    workflow: &Workflow,
    is_draft: bool,
) -> Result<Standing> {
    let (door, workflow) = (&Door::of(workspace), &as_of_now(workspace, workflow)?);
    let name = branch.name()?;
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
        key: workflow.id.clone(),
        title: description::title(workflow, door),
        text: description::of(workflow, door),
        base_branch,
        is_draft,
    };
    let by_hand =
        url.as_ref().map(|url| format!("You can open it yourself at {url}")).unwrap_or_default();
    let published = match Forge::connect(&base_url, &head_url, options)
        .and_then(|it| it.publish(&proposal))
    {
        Ok(published) => published,
        Err(why @ (wf_forge::Error::GhMissing | wf_forge::Error::NotGitHub { .. })) => {
            let mut parts = vec![why.to_string(), by_hand];
            for each in branch.earlier.iter().filter(|it| it.id != workflow.id).chain([workflow]) {
                parts.push(description::with_title(&as_of_now(workspace, each)?, door));
            }
            let text = text::paragraphs(parts);
            return Ok(Standing { url, action: Action::Manual, text, ..Standing::default() });
        }
        Err(why @ wf_forge::Error::NotLoggedIn { .. }) => bail!("{why}\n{by_hand}"),
        Err(why) => bail!(why),
    };
    let pull_request = &published.pull_request;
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
    let found = branch.forge(watch)?.pull_request(branch.name()?)?;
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
    let watched = branch.forge(watch)?.watch(branch.name()?, &branch.tip()?, &timing, &mut tell)?;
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
    Ok(Some(fix))
}

fn forge_options(watch: &Watch<'_>) -> wf_forge::Options {
    wf_forge::Options { cancel: watch.cancel.clone(), ..Default::default() }
}

/// A branch, with what is known of where it came from.
pub(crate) struct Branch {
    repo: Repo,
    /// None if HEAD is detached.
    name: Option<String>,
    /// The latest that committed to it.
    workflow: Option<Workflow>,
    /// Those that finished on the branch before it, oldest first.
    earlier: Vec<Workflow>,
}

struct Remotes {
    base_url: String,
    /// Differs from `base_url` for a fork.
    head_url: String,
    base_branch: Option<String>,
}

impl Branch {
    pub fn current(workspace: &Workspace, watch: &Watch<'_>) -> Result<Self> {
        if workspace.project.repository.is_none() {
            bail!("there is no git repository here, so there is no forge to ask");
        }
        let name = workspace.repo(Mode::Observes, &watch.cancel)?.head()?.branch;
        Self::named(workspace, watch, name)
    }

    fn named(workspace: &Workspace, watch: &Watch<'_>, name: Option<String>) -> Result<Self> {
        let has_committed_here =
            |it: &Workflow| name.is_some() && it.branch_to_push() == name.as_deref();
        let store = workspace.store();
        let mut on_branch = store.newest_first()?.filter(has_committed_here);
        let workflow = on_branch.next();
        let mut earlier: Vec<_> = on_branch.filter(|it| it.stage == Stage::Done).collect();
        earlier.reverse();
        Ok(Self { repo: workspace.repo(Mode::Observes, &watch.cancel)?, name, workflow, earlier })
    }

    pub fn name(&self) -> Result<&str> {
        let refusal = || Rejection::refused("HEAD is on no branch. Switch to the pull request's.");
        Ok(self.name.as_deref().ok_or_else(refusal)?)
    }

    pub fn forge(&self, watch: &Watch<'_>) -> Result<Forge> {
        let Remotes { base_url, head_url, .. } = self.remotes()?;
        Ok(Forge::connect(&base_url, &head_url, forge_options(watch))?)
    }

    pub fn has_commit(&self, commit: &CommitId) -> Result<bool> {
        Ok(self.repo.has_object(commit)?
            && self.repo.commits_since(commit, Some(&self.tip()?))?.is_empty())
    }

    fn tip(&self) -> Result<CommitId> {
        self.repo.branch_tip(self.name()?)?.context("the branch has no commit yet")
    }

    fn remotes(&self) -> Result<Remotes> {
        let name = self.name.as_deref();
        let Some(pushed_to) = self.repo.push_target(name)? else {
            bail!(Rejection::refused(
                "There is no remote. Add one with `git remote add origin URL`."
            ));
        };
        let started_from = self.workflow.as_ref().and_then(Workflow::base_branch);
        let target = self.repo.pull_request_target(started_from, name.unwrap_or_default())?;
        Ok(Remotes {
            base_url: target.as_ref().map_or(&pushed_to.url, |it| &it.remote.url).clone(),
            head_url: pushed_to.url,
            base_branch: target.map(|it| it.branch),
        })
    }
}
