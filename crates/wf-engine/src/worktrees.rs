//! Several workflows at once, each in a checkout of its own, and the way back from one.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, bail};
use serde_json::{Value, json};
use wf_base::{process, text};
use wf_checks::Progress;
use wf_state::{CheckOutcome, Life, Mode, Outset, Start, Workflow, within_limit};

use crate::failure::Rejection;
use crate::report::status;
use crate::{Watch, Workspace};

/// Makes and sets up the checkout that `start` is to run in.
pub(crate) fn make(
    here: &Workspace,
    watch: &Watch<'_>,
    start: &Start,
    outset: &mut Outset,
) -> Result<Workspace> {
    if within_limit("The task", &start.description)?.is_empty() {
        bail!(Rejection::usage("say what the workflow is for"));
    }
    let settings = here.settings()?.settings;
    if here.project.repository.is_none() || !settings.git.enabled {
        bail!(Rejection::refused("--worktree needs a git repository, and git.enabled."));
    }
    let repo = here.repo(Mode::Observes, &watch.cancel)?;
    let head = repo.head()?;
    // Another workflow's branch is that task's, and no base for this one.
    let earlier =
        head.branch.as_deref().map(|it| here.store().latest_on(it)).transpose()?.flatten();
    outset.merges_into =
        earlier.as_ref().and_then(Workflow::base_branch).map(str::to_owned).or(head.branch);
    let tip = outset.merges_into.as_deref().map(|it| repo.branch_tip(it)).transpose()?.flatten();
    let Some(commit) = tip.or(head.commit) else {
        bail!(Rejection::refused("--worktree needs a commit to start from. Make a first one."));
    };
    let name = match &outset.branch_name {
        Some(name) => name.clone(),
        None => {
            let first_line = start.description.trim().lines().next().unwrap_or_default();
            repo.new_branch_name(outset.subject.as_deref().unwrap_or(first_line))?
        }
    };
    let top = repo.add_worktree(name.trim_start_matches("wf/"), &commit)?;
    let mut there = Workspace::locate(&top, here.host.clone())?;
    there.set_root(&here.root_from_top());
    there.cwd.clone_from(&there.project.root);
    for script in &settings.worktree_setup {
        set_up(here, &there, watch, script)?;
    }
    Ok(there)
}

fn set_up(here: &Workspace, there: &Workspace, watch: &Watch<'_>, script: &str) -> Result<()> {
    watch.observer.check(Progress { command: script.to_owned(), outcome: None });
    let mut command = Command::new("sh");
    command.args(["-c", &format!("exec 2>&1\n{script}")]).current_dir(&there.cwd);
    command.env("WF_MAIN_CHECKOUT", &here.project.root);
    let options = process::Options {
        cancel: Some(&watch.cancel),
        keep_last: Some(2000),
        ..Default::default()
    };
    let output = process::run(&mut command, options)?;
    if output.success() {
        watch
            .observer
            .check(Progress { command: script.to_owned(), outcome: Some(CheckOutcome::Passed) });
        return Ok(());
    }
    let top = there.project.top();
    let fate = match here.repo(Mode::Observes, &Default::default())?.remove_worktree(top) {
        Ok(()) => "removed again".to_owned(),
        Err(_) => format!("left in {}", top.display()),
    };
    let said = String::from_utf8_lossy(&output.stdout);
    bail!(
        "Nothing was started, because `{script}` (in worktreeSetup) did not succeed. The checkout is {fate}.\n{said}"
    )
}

/// The latest workflow of each of the repository's work trees.
#[derive(Debug)]
pub struct Listing(Vec<(PathBuf, Workflow)>);

/// Lists them, the main work tree's first.
pub fn list(workspace: &Workspace) -> Result<Listing> {
    let mut folders = vec![workspace.project.root.clone()];
    if workspace.project.repository.is_some() {
        folders = workspace.repo(Mode::Observes, &Default::default())?.worktrees()?;
    }
    let mut found = Vec::new();
    for folder in folders {
        // Damaged state is reported in its own checkout, and must not hide the others.
        let workflow = Workspace::locate(&folder, workspace.host.clone())?.workflow();
        if let Ok(Some(workflow)) = workflow
            && (workflow.life != Life::Cancelled || workflow.outset.has_own_worktree)
        {
            found.push((folder, workflow));
        }
    }
    Ok(Listing(found))
}

impl Listing {
    /// Each one's status, with its `folder`.
    pub fn json(&self) -> Value {
        let entry = |(folder, workflow): &(PathBuf, Workflow)| {
            let mut entry = status::json(Some(workflow));
            entry["folder"] = json!(folder.to_string_lossy());
            entry
        };
        json!({"workflows": self.0.iter().map(entry).collect::<Vec<_>>()})
    }

    /// A few lines for each.
    pub fn text(&self) -> String {
        if self.0.is_empty() {
            return status::NO_WORKFLOW.to_owned();
        }
        text::paragraphs(self.0.iter().map(|(folder, workflow)| {
            let mut facts = vec![status::stage_in_words(workflow).to_owned()];
            facts.extend(workflow.branch().map(str::to_owned));
            facts.push(workflow.usage().describe());
            let mut entry =
                format!("{}\n  {}\n  {}", workflow.title(), facts.join(" · "), folder.display());
            if let Some(question) =
                workflow.open_hold().and_then(|hold| hold.question.lines().next())
            {
                entry += &format!("\n  Waiting for you: {question}");
            }
            entry
        }))
    }
}

/// Where the person is after leaving a workflow.
#[derive(Debug)]
#[non_exhaustive]
pub struct Left {
    /// What happened.
    pub text: String,
    /// The checkout to go to, if the workflow's own has been removed.
    pub folder: Option<PathBuf>,
}

/// Goes back to the base branch of a workflow that is over, or removes its own checkout. Its
/// branch stays. Nothing is done if that would lose an uncommitted change.
pub fn leave(workspace: &Workspace, watch: &Watch<'_>) -> Result<Left> {
    workspace.host.require_person()?;
    if workspace.workflow_under_way().is_some_and(|it| !it.start.tentative) {
        bail!(Rejection::refused(
            "The workflow is not over. Finish it, or end it with `wf cancel`."
        ));
    }
    let workflow = workspace.workflow_of_branch()?;
    let repo = workspace.repo(Mode::Observes, &watch.cancel)?;
    let refused = |error: wf_git::Error| {
        let why = match repo.survey().map(|survey| survey.dirty().clone()) {
            Ok(paths) if !paths.is_empty() => {
                format!("commit, stash or delete your changes to {} first.", text::list(paths, 10))
            }
            _ => error.to_string(),
        };
        Rejection::refused(format!("Nothing was changed: {why}"))
    };
    let stays =
        workflow.own_branch().map(|it| format!(" The work stays on {it}.")).unwrap_or_default();
    let top = workspace.project.top();
    let main = repo.worktrees()?.into_iter().next().filter(|main| main != top);
    if let Some(main) = main
        && workflow.outset.has_own_worktree
    {
        let there = Workspace::locate(&main, workspace.host.clone())?;
        there.store().adopt_history_of(&workspace.store())?;
        there.repo(Mode::Observes, &watch.cancel)?.remove_worktree(top).map_err(refused)?;
        let folder = main.join(&workflow.start.root).components().collect::<PathBuf>();
        let text =
            format!("Removed {}.{stays} The main checkout is {}.", top.display(), folder.display());
        return Ok(Left { text, folder: Some(folder) });
    }
    let Some(base) = workflow.base_branch() else {
        bail!(Rejection::refused(
            "The workflow did not leave a branch, so there is none to go back to."
        ));
    };
    repo.switch_to(base).map_err(refused)?;
    Ok(Left { text: format!("Back on {base}.{stays}"), folder: None })
}
