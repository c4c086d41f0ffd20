//! From what the person asks for to the start of a workflow.

use std::path::PathBuf;

use anyhow::{Result, bail};
use wf_base::text;
use wf_forge::{Item, Presence, Task};
use wf_state::{Branching, ForgeComment, Mode, Preparation, Start};

use crate::Rejection;
use crate::door::{Door, Reader};
use crate::pull_request::Branch;
use crate::{Watch, Workspace};

/// What the person asks for.
#[derive(Debug, Default)]
pub struct Order {
    /// The task. It may be empty if a plan, an issue or the pull request gives one.
    pub task: String,
    /// Whether the workflow is a quick one.
    pub quick: bool,
    /// What to do about uncommitted changes, without asking.
    pub on_dirty: Option<Preparation>,
    /// The name of the new branch.
    pub branch: Option<String>,
    /// Whether to go on with the current branch.
    pub here: bool,
    /// Whether to work in a new checkout.
    pub worktree: bool,
    /// The text of a plan to hand in at once.
    pub plan: Option<String>,
    /// The file that has the plan, from the working directory. It is no change to ask about.
    pub plan_file: Option<PathBuf>,
    /// The number of an issue to resolve.
    pub issue: Option<u64>,
    /// Whether the task is the pull request's failed checks and open comments.
    pub from_pr: bool,
    /// The labels of those to work on. With none, it is all of them.
    pub picked: Vec<String>,
}

/// A workflow that is ready to be started.
#[derive(Debug)]
pub struct Prepared {
    /// What has come from the forge. A person who is present has to see it before the start.
    pub from_forge: Option<String>,
    /// How it begins.
    pub start: Start,
    /// The person's plan, to hand in at once.
    pub plan: Option<String>,
    /// A line for each item of the pull request's feedback that is in the task, with its label.
    pub items: Vec<String>,
    pub(crate) warnings: Vec<String>,
}

/// The labels in a list as people type one.
pub fn labels(list: &str) -> Vec<String> {
    list.split([',', ' ']).filter(|it| !it.is_empty()).map(str::to_owned).collect()
}

/// Checks `order`, and fetches what it refers to. Nothing is changed. Unless `watch` has a person
/// present, only CI's logs and the words of people with write access are taken from the forge.
pub fn prepare(workspace: &Workspace, watch: &Watch<'_>, order: Order) -> Result<Prepared> {
    workspace.host.require_person()?;
    if order.branch.is_some() && (order.here || order.from_pr) {
        bail!(Rejection::usage(
            "--branch makes a new branch, so it cannot go with --here or --from-pr"
        ));
    }
    if order.worktree && (order.here || order.from_pr) {
        bail!(Rejection::usage(
            "--worktree makes a new branch, so it cannot go with --here or --from-pr"
        ));
    }
    if !order.picked.is_empty() && !order.from_pr {
        bail!(Rejection::usage("--pick goes with --from-pr"));
    }
    if order.from_pr && order.issue.is_some() {
        bail!(Rejection::usage("give either --issue or --from-pr"));
    }
    let start = Start {
        description: order.task,
        quick: order.quick,
        on_dirty: order.on_dirty,
        ..Start::default()
    };
    let mut prepared = Prepared::from(start);
    if order.here || order.from_pr {
        prepared.start.branching = Branching::Here;
    }
    if let Some(name) = order.branch {
        prepared.name_branch(workspace, watch, name, order.worktree)?;
    }
    if order.worktree {
        prepared.start.has_own_worktree = true;
        prepared.start.branching = Branching::New;
    }
    let presence = if watch.person_present { Presence::Attended } else { Presence::Unattended };
    if let Some(number) = order.issue {
        let task = Branch::current(workspace, watch)?.forge(watch)?.issue(number, presence)?;
        prepared.start.issue = Some(number);
        prepared.start.subject = Some(task.title.clone());
        prepared.take_task(task);
    }
    if order.from_pr {
        prepared.take_feedback(workspace, watch, presence, &order.picked)?;
    } else {
        prepared.start.template_headings = crate::template::headings(workspace);
    }
    if let Some(plan) = order.plan {
        prepared.take_plan(plan)?;
        let file = order.plan_file.and_then(|path| workspace.path_from_root(&path));
        prepared.start.plan_file = file.map(|path| workspace.path_from_top(&path));
    }
    Ok(prepared)
}

impl From<Start> for Prepared {
    fn from(start: Start) -> Self {
        Self { from_forge: None, start, plan: None, items: Vec::new(), warnings: Vec::new() }
    }
}

impl Prepared {
    fn name_branch(
        &mut self,
        workspace: &Workspace,
        watch: &Watch<'_>,
        name: String,
        is_elsewhere: bool,
    ) -> Result<()> {
        if workspace.project.repository.is_some() {
            let repo = workspace.repo(Mode::Observes, &watch.cancel)?;
            if repo.head()?.branch.as_ref() == Some(&name) && !is_elsewhere {
                self.start.branching = Branching::Here;
                return Ok(());
            }
            match repo.check_new_branch_name(&name) {
                Err(wf_git::Error::Declined(words)) => bail!(Rejection::usage(words)),
                checked => checked?,
            }
        }
        self.start.branching = Branching::New;
        self.start.branch_name = Some(name);
        self.start.is_named_by_person = true;
        Ok(())
    }

    fn take_task(&mut self, task: Task) {
        let own_words = std::mem::take(&mut self.start.description);
        self.start.description = text::paragraphs([own_words, task.text.clone()]);
        self.warnings.extend(task.left_out);
        self.from_forge = Some(task.text);
    }

    fn take_feedback(
        &mut self,
        workspace: &Workspace,
        watch: &Watch<'_>,
        presence: Presence,
        labels: &[String],
    ) -> Result<()> {
        let branch = Branch::current(workspace, watch)?;
        let feedback = branch.forge(watch)?.feedback(&branch.remote_name()?, presence)?;
        let is_named = |item: &Item, label: &String| item.label.eq_ignore_ascii_case(label.trim());
        let mut picked = feedback.items.clone();
        picked.retain(|item| labels.is_empty() || labels.iter().any(|it| is_named(item, it)));
        if let Some(unknown) =
            labels.iter().find(|it| !picked.iter().any(|item| is_named(item, it)))
        {
            let items = String::from_iter(feedback.items.iter().map(|item| format!("\n{item}")));
            bail!(Rejection::usage(format!("there is no {unknown} to work on. {feedback}{items}")));
        }
        let Some(task) = feedback.task(&picked) else {
            bail!(Rejection::refused(feedback.to_string()))
        };
        if let Some(commit) = &feedback.commit
            && !branch.has_commit(commit)?
        {
            bail!(Rejection::refused(format!(
                "The pull request is at {}, which this branch lacks. Run `git pull`, then try again.",
                text::short_id(commit)
            )));
        }
        self.start.merges_into = Some(feedback.pull_request.base_branch);
        self.start.has_only_comments = picked.iter().all(|item| item.handle.is_some());
        self.items = picked.iter().map(Item::to_string).collect();
        let door = Door::of(workspace);
        self.start.comments = Vec::from_iter(picked.into_iter().filter_map(|item| {
            let gist = door.pass(&format!("{}, {}", item.author, item.gist), Reader::Model);
            Some(ForgeComment { label: item.label, gist, handle: item.handle?, answer: None })
        }));
        self.take_task(task);
        Ok(())
    }

    fn take_plan(&mut self, plan: String) -> Result<()> {
        let body = wf_state::plan_body(&plan);
        if body.is_empty() {
            bail!(Rejection::usage("the plan is empty; write it in the file first"));
        }
        if self.start.description.trim().is_empty() {
            self.start.description = wf_state::subject_of_plan(&body);
        }
        self.plan = Some(body);
        Ok(())
    }
}
