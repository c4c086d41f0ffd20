//! The person's smaller commands, such as `/workflow-said`, `/workflow-finding` and `/workflow-keep`.
//!
//! With no arguments the first two answer with a dialog, whose choice comes back as the input.

use std::path::PathBuf;

use anyhow::{Result, bail};
use wf_base::{RepoPath, text};
use wf_state::{Event, Fate, Stage, Workflow};

use super::Session;
use super::protocol::{Dialog, DialogOption};
use crate::report::{settings, status};
use wf_engine::{Rejection, trust};

impl Session<'_> {
    /// What was typed, or else what was chosen in the dialog.
    fn arguments(&self) -> String {
        self.request.input["choice"].as_str().unwrap_or(&self.request.text).trim().to_owned()
    }

    fn may_ask(&self) -> bool {
        self.request.present && self.request.input.is_null()
    }

    fn workflow_or_refusal(&self) -> Result<Workflow> {
        if let Some(workflow) = self.workspace.workflow_under_way() {
            return Ok(workflow);
        }
        if self.workspace.workflow()?.is_some_and(|it| it.stage == Stage::Done) {
            bail!(Rejection::refused("The workflow is finished. `wf log` tells its story."));
        }
        bail!(Rejection::refused(status::NO_WORKFLOW))
    }

    pub(super) fn said(&mut self) -> Result<()> {
        let workflow = self.workflow_or_refusal()?;
        let arguments = self.arguments();
        let number = arguments.trim_start_matches("remove").trim();
        if let Ok(number) = number.parse() {
            return self.send(Event::Retract(number));
        }
        if !arguments.is_empty() {
            bail!(Rejection::usage("Use /workflow-said [remove NUMBER]."));
        }
        if !self.may_ask() || workflow.amendments.is_empty() {
            self.reply.shown = status::said(&workflow);
            return Ok(());
        }
        let option =
            |(number, said): (usize, &str)| DialogOption::new(&number.to_string(), &brief(said));
        self.reply.dialog = Some(Dialog {
            question: "Later TODOs and the reviewers get these. Pick one to remove, or press Esc."
                .to_owned(),
            options: (1..).zip(workflow.own_words()).map(option).collect(),
            ..Dialog::default()
        });
        Ok(())
    }

    pub(super) fn rule_on_finding(&mut self) -> Result<()> {
        let workflow = self.workflow_or_refusal()?;
        let arguments = self.arguments();
        match arguments.split_whitespace().collect::<Vec<_>>()[..] {
            ["waive", id] | [id, "waive"] => return self.send(Event::WaiveFinding(id.to_owned())),
            ["require", id] | [id, "require"] => {
                return self.send(Event::RequireFinding(id.to_owned()));
            }
            [] => {}
            _ => bail!(Rejection::usage("Use /workflow-finding [waive|require ID].")),
        }
        let mut options = Vec::new();
        for finding in workflow.findings_here() {
            let ruling = match finding.fate {
                Fate::Open => "waive",
                Fate::Noted | Fate::Accepted | Fate::Waived => "require",
                Fate::Fixed | Fate::Withdrawn => continue,
            };
            options.push(DialogOption::new(
                &format!("{ruling} {}", finding.id),
                &brief(&wf_verify::finding_text(finding)),
            ));
        }
        if options.is_empty() {
            self.reply.shown = "There is no finding to rule on now.".to_owned();
        } else if self.may_ask() {
            let question =
                "Let the work stand in spite of a finding, or have one fixed?".to_owned();
            self.reply.dialog = Some(Dialog { question, options, ..Dialog::default() });
        } else {
            self.reply.shown = wf_verify::render_findings(workflow.findings_here());
        }
        Ok(())
    }

    /// Says whose the changes to the typed paths are.
    pub(super) fn give_away(&mut self, event: fn(Vec<RepoPath>) -> Event) -> Result<()> {
        let typed = shlex::split(&self.request.text).unwrap_or_default();
        // Pi's editor puts this mark before a path that it completes.
        let paths =
            Vec::from_iter(typed.iter().map(|it| PathBuf::from(it.trim_start_matches('@'))));
        if paths.is_empty() {
            bail!(Rejection::usage("Name the files or folders, in quotes if they have spaces."));
        }
        let before = self.workflow_or_refusal()?;
        self.send(event(self.workspace.paths_from_top(&paths)?))?;
        if self.active_workflow()?.is_some_and(|now| now.epoch() != before.epoch()) {
            self.reply.kickoff = Some(format!("[wf] {}", self.reply.text));
        }
        Ok(())
    }

    pub(super) fn trust(&mut self) -> Result<()> {
        self.reply.shown = settings::trusted(&trust::grant(self.workspace)?);
        Ok(())
    }

    pub(super) fn leave(&mut self) -> Result<()> {
        self.require_driver()?;
        (self.reply.shown, self.reply.move_to) = crate::leave(self.workspace, &self.watch)?;
        if self.reply.move_to.is_none()
            && let Some(workflow) = self.workspace.workflow()?
        {
            // The next message is no follow-up to work that is on another branch.
            let event = if workflow.is_over() { Event::Leave } else { Event::Cancel };
            self.note(&workflow, event)?;
        }
        Ok(())
    }
}

fn brief(words: &str) -> String {
    text::gist(words, 70)
}
