//! The ways in which a workflow starts from a host.

use anyhow::{Context, Result, bail};
use wf_memory::Notes;
use wf_state::{Preparation, Start, Workflow};

use super::Session;
use super::dialog::{PICK, START, TAKE_OVER, TRUST, WITHOUT_TRUST, WORKTREE};
use super::protocol::Dialog;
use wf_engine::Rejection;
use wf_engine::order::{self, Order, Prepared};
use wf_engine::settings::{self, Layer};
use wf_engine::{Workspace, trust};

const USAGE: &str = "Use /workflow [--quick] [--dirty stash|commit|keep] [--branch NAME | --here] \
    [--worktree] TASK, or in place of the task --plan FILE, --issue N or --from-pr [--pick C1,K2]. See also /workflow-pr, \
    /workflow-rebase, /workflow-pause, /workflow-undo, /workflow-cancel and /workflow-settings.";

const FLAGS: [&str; 9] = [
    "--quick",
    "--here",
    "--worktree",
    "--from-pr",
    "--pick",
    "--branch",
    "--issue",
    "--plan",
    "--dirty",
];

pub(super) const LACKS_TOOL: &str = "The agent cannot move a workflow on, because Pi's --tools has \
    left out workflow_transition. Add it to that list, or start Pi without the flag.";

impl Session<'_> {
    /// Whether this is a second Pi, with a person who can say how to go on.
    pub(super) fn has_to_choose(&self) -> bool {
        self.is_onlooker && self.request.present && !self.workspace.host.is_agent()
    }

    pub(super) fn choose_as_second_pi(&mut self, running: &Workflow, typed: &str) -> Result<()> {
        let has_task = !matches!(typed, "" | "resume");
        match self.request.input["choice"].as_str() {
            None => self.reply.dialog = Some(Dialog::for_second_pi(&running.title(), has_task)),
            Some(TAKE_OVER) => {
                self.is_onlooker = false;
                self.attach()?;
                self.reply.shown =
                    "This session now runs the workflow. Send any message to carry on.".to_owned();
            }
            Some(WORKTREE | START) => self.start_as_typed(typed, true)?,
            Some(_) => {}
        }
        Ok(())
    }

    /// A question that has to come first is returned as the reply's dialog. The extension then
    /// sends the same command again, with the answer as its input.
    pub(super) fn start_as_typed(&mut self, typed: &str, in_worktree: bool) -> Result<()> {
        if self.request.lacks_tool {
            bail!(Rejection::refused(LACKS_TOOL));
        }
        let mut order = parse_order(self.workspace, typed, &self.request.attached)?;
        order.worktree |= in_worktree;
        let answer = self.request.input["choice"].as_str().map(str::to_owned);
        if answer.as_deref() == Some(TRUST) {
            trust::grant(self.workspace)?;
        } else if self.request.trusted {
            trust::inherit(self.workspace)?;
        }
        let untrusted = self.workspace.settings()?.untrusted;
        match answer.as_deref() {
            None if self.request.present && !untrusted.is_empty() => {
                self.reply.dialog = Some(Dialog::about_trust(&untrusted));
                return Ok(());
            }
            None | Some(TRUST | WITHOUT_TRUST)
                if self.request.present && !order.quick && self.has_to_ask_about_notes()? =>
            {
                self.reply.dialog = Some(Dialog::about_notes());
                return Ok(());
            }
            Some(place @ (Notes::LOCAL | Notes::REPOSITORY)) => {
                settings::change(self.workspace, Layer::Local, "notes", Some(place))?;
            }
            _ => {}
        }
        // The dialog about the forge's text has what was picked in its id.
        let answered = self.request.input["id"].as_str().unwrap_or_default().to_owned();
        let picked = match answer.as_deref() {
            Some(PICK) => self.request.input["note"].as_str(),
            _ => answered.split_once(' ').map(|(_, picked)| picked),
        };
        order.picked = picked.map_or(order.picked, order::labels);
        let picked = order.picked.join(",");
        if !answered.is_empty() && !matches!(answer.as_deref(), Some(START | PICK)) {
            self.reply.shown = "Nothing was started.".to_owned();
            return Ok(());
        }
        let prepared = order::prepare(self.workspace, &self.watch, order)?;
        if self.request.present
            && let Some(text) = &prepared.from_forge
        {
            // If the text has changed since the person read it, they are asked again.
            let id = format!("{} {picked}", wf_base::digest(text.as_bytes()));
            if answered != id || answer.as_deref() == Some(PICK) {
                self.reply.dialog = Some(Dialog::about_forge_text(id, text, &prepared.items));
                return Ok(());
            }
        }
        self.start_prepared(prepared)
    }

    /// A project that commits wf's notes has answered already.
    fn has_to_ask_about_notes(&self) -> Result<bool> {
        let settings = self.workspace.settings()?.settings;
        let project = &self.workspace.project;
        let is_busy = self.workspace.workflow_under_way().is_some_and(|it| !it.start.tentative);
        let could_commit = settings.git.enabled && project.repository.is_some();
        Ok(settings.notes.is_none() && could_commit && !is_busy && !self.workspace.commits_notes())
    }

    pub(super) fn start_prepared(&mut self, mut prepared: Prepared) -> Result<()> {
        self.claim(&mut prepared.start);
        // The brief has the task, and text from the forge must not pass for the person's words.
        let is_persons = prepared.from_forge.is_none() && prepared.plan.is_none();
        let moves = prepared.start.has_own_worktree;
        if moves {
            // The workflow that another Pi may be running here is not touched.
            self.is_onlooker = false;
        }
        self.drive(|engine| engine.start(prepared))?;
        self.attach()?;
        if moves {
            self.reply.move_to = Some(self.workspace.cwd.to_string_lossy().into_owned());
        }
        let task = self.active_workflow()?.filter(|_| is_persons).map(|it| it.start.description);
        self.reply.kickoff = Some(task.unwrap_or("[wf] Carry on with the workflow.".to_owned()));
        Ok(())
    }

    pub(super) fn start_follow_up(&mut self, said: String) -> Result<()> {
        let mut start =
            Start { description: said, tentative: true, is_follow_up: true, ..Start::default() };
        self.claim(&mut start);
        self.drive(|engine| engine.start(start.into()))
    }

    /// Makes the new workflow this session's.
    pub(super) fn claim(&mut self, start: &mut Start) {
        start.session = Some(self.request.session.clone());
        start.model.clone_from(&self.request.model);
        start.is_unattended = !self.request.present;
        start.has_person = self.request.present;
        self.request.briefed = None;
    }
}

/// Reads the flags at the front. The task itself is free text.
fn parse_order(workspace: &Workspace, typed: &str, attached: &str) -> Result<Order> {
    let usage = || Rejection::usage(USAGE);
    let mut order = Order::default();
    let mut rest = typed;
    // People also add these as an afterthought.
    while let Some((task, flag @ ("--quick" | "--here" | "--worktree"))) = rest.rsplit_once(' ') {
        order.worktree |= flag == "--worktree";
        order.quick |= flag == "--quick";
        order.here |= flag == "--here";
        rest = task;
    }
    loop {
        let (word, mut after) = first_word(rest);
        let (flag, joined) = word.split_once('=').unwrap_or((word, ""));
        let mut value = || {
            if !joined.is_empty() {
                return Ok(joined);
            }
            let (value, later) = first_word(after);
            after = later;
            if value.is_empty() { Err(usage()) } else { Ok(value) }
        };
        match flag {
            "--quick" => order.quick = true,
            "--here" => order.here = true,
            "--worktree" => order.worktree = true,
            "--from-pr" => order.from_pr = true,
            "--pick" => order.picked = order::labels(value()?),
            "--branch" => order.branch = Some(value()?.to_owned()),
            "--issue" => {
                order.issue = Some(value()?.trim_start_matches('#').parse().map_err(|_| usage())?)
            }
            "--plan" => {
                let path = workspace.cwd.join(value()?.trim_start_matches('@'));
                let text = wf_base::file::read_text(&path)?;
                order.plan = Some(text.with_context(|| {
                    format!("there is no file {}; check the path", path.display())
                })?);
                order.plan_file = Some(path);
            }
            "--dirty" => {
                order.on_dirty = Some(match value()?.to_lowercase().as_str() {
                    "stash" => Preparation::Stash,
                    "commit" => Preparation::Commit,
                    "keep" => Preparation::Keep,
                    _ => bail!(usage()),
                });
            }
            // A task may begin with another program's flag, but hardly with most of one of these.
            _ if flag.len() > 4 && FLAGS.iter().any(|known| known.starts_with(flag)) => {
                bail!(usage())
            }
            _ => break,
        }
        rest = after;
    }
    // By itself, such a word is a slip for another command and not a task.
    let is_slip = matches!(
        rest,
        "--help"
            | "-h"
            | "help"
            | "cancel"
            | "pause"
            | "undo"
            | "settings"
            | "stop"
            | "pr"
            | "rebase"
            | "leave"
            | "said"
            | "keep"
            | "include"
            | "trust"
            | "finding"
    );
    let has_source = order.from_pr
        || order.issue.is_some()
        || order.plan.is_some()
        || !attached.trim().is_empty();
    if is_slip || (rest.is_empty() && !has_source) {
        bail!(usage());
    }
    order.task = wf_base::text::paragraphs([rest.to_owned(), attached.trim().to_owned()]);
    Ok(order)
}

/// The first word, which may be in quotes, and what follows it.
fn first_word(text: &str) -> (&str, &str) {
    let quoted = ['"', '\''].iter().find_map(|&quote| text.strip_prefix(quote)?.split_once(quote));
    match quoted.or_else(|| text.split_once(char::is_whitespace)) {
        Some((word, rest)) => (word, rest.trim()),
        None => (text, ""),
    }
}
