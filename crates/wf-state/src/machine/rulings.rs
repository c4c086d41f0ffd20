//! The person's say on single things: something they said, or one finding.

use wf_base::text;

use super::{Refusal, Step};
use crate::{Fate, Finding, ReviewKind, Severity, Stage};

impl Step {
    pub(super) fn say_that_words_are_kept(&mut self, said: &str) {
        let counts = self.workflow.words_for_review().iter().any(|kept| kept == said.trim());
        if counts && !self.workflow.start.tentative {
            self.tell_person(
                "wf keeps that message for later TODOs and for reviewers; /workflow-said can remove it.",
            );
        }
    }

    pub(super) fn retract(&mut self, number: usize) -> Result<(), Refusal> {
        let said = &mut self.workflow.amendments;
        if !(1..=said.len()).contains(&number) {
            let count = text::count(said.len(), "message");
            return Err(Refusal::new(format!(
                "There is no number {number}: wf keeps {count}. `wf said` lists them."
            )));
        }
        let words = text::shorten(&text::one_line(&said.remove(number - 1)), 200);
        // The agent gets a new brief, which no longer has it.
        self.workflow.interventions += 1;
        self.announce_apart(
            format!("No longer kept: {words}"),
            format!("The person has taken back: {words}"),
        );
        Ok(())
    }

    pub(super) fn waive_finding(&mut self, id: &str) -> Result<(), Refusal> {
        let finding = self.finding_to_rule_on(id)?;
        if finding.fate != Fate::Open {
            return Err(Refusal::new(format!(
                "{} does not block, so there is nothing to waive.",
                finding.id
            )));
        }
        finding.fate = Fate::Waived;
        let id = finding.id.clone();
        self.workflow.interventions += 1;
        self.announce_apart(
            format!("You waived {id}. That is recorded, and reviewers are told."),
            format!("The person has waived {id}, so leave it."),
        );
        Ok(())
    }

    pub(super) fn require_finding(&mut self, id: &str) -> Result<(), Refusal> {
        if self.workflow.hold.is_some() && self.workflow.stage == Stage::Compound {
            return Err(self.refusal("A question is open."));
        }
        let (kind, todo) = self.workflow.subject();
        if kind == ReviewKind::Plan || todo.is_none() {
            return Err(Refusal::new(
                "No TODO is under way. To change a plan or a result, choose `revise`.",
            ));
        }
        let finding = self.finding_to_rule_on(id)?;
        finding.fate = Fate::Open;
        finding.kind = kind;
        finding.todo = todo;
        finding.severity = finding.severity.max(Severity::Warning);
        finding.alike.push(Finding::REQUIRED.to_owned());
        let id = finding.id.clone();
        self.workflow.interventions += 1;
        self.announce_apart(
            format!("{id} now has to be fixed."),
            format!("The person wants {id} fixed."),
        );
        if self.workflow.stage == Stage::Compound {
            self.rework();
        }
        self.take_back_pass(&id);
        Ok(())
    }

    /// A review that is under way would overwrite the ruling.
    fn finding_to_rule_on(&mut self, id: &str) -> Result<&mut Finding, Refusal> {
        self.require_idle()?;
        let found =
            self.workflow.findings.iter_mut().find(|it| it.id.eq_ignore_ascii_case(id.trim()));
        found.ok_or_else(|| {
            Refusal::new(format!(
                "There is no finding {}. `wf log` lists them.",
                text::one_line(id)
            ))
        })
    }
}
