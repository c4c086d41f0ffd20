//! The person's say on single things: something they said, or one finding.

use wf_base::text;

use super::Step;
use crate::{
    Comment, Fate, Finding, Notice, Part, Refusal, ReviewKind, Said, Severity, Stage, within_limit,
};

/// How much of the person's words the log has.
const LOGGED_CHARS: usize = 200;

impl Step {
    pub(super) fn amend(&mut self, said: Said) -> Result<(), Refusal> {
        let said = Said { words: within_limit(Part::Words, &said.words)?.to_owned(), ..said };
        if said.words.is_empty() || !self.workflow.is_active() {
            return Ok(());
        }
        self.announce(Notice::Said(text::gist(&said.words, LOGGED_CHARS)));
        self.workflow.closing.carried.awaits_agent |= said.matters();
        self.workflow.amendments.retain(|earlier| *earlier != said);
        self.workflow.amendments.push(said);
        self.workflow.spent.nudges = 0;
        Ok(())
    }

    pub(super) fn say_that_words_are_kept(&mut self, said: &Said) {
        if said.matters() && self.workflow.is_active() && !self.workflow.start.tentative {
            self.tell(Notice::WordsKept);
        }
    }

    pub(super) fn retract(&mut self, number: usize) -> Result<(), Refusal> {
        let said = &mut self.workflow.amendments;
        if !(1..=said.len()).contains(&number) {
            return Err(Refusal::NoSuchWords(number));
        }
        let words = text::gist(&said.remove(number - 1).words, LOGGED_CHARS);
        // The agent gets a new brief, which no longer has it.
        self.workflow.interventions += 1;
        self.announce(Notice::Retracted(words));
        Ok(())
    }

    pub(super) fn waive_finding(&mut self, id: &str) -> Result<(), Refusal> {
        let finding = self.finding_to_rule_on(id)?;
        let id = finding.id.clone();
        if !finding.is_open() {
            return Err(Refusal::NotBlocking(id));
        }
        finding.fate = Fate::Waived;
        self.workflow.interventions += 1;
        self.announce(Notice::FindingWaived(id));
        Ok(())
    }

    pub(super) fn require_finding(&mut self, id: &str) -> Result<(), Refusal> {
        if self.workflow.hold.is_some() && self.workflow.stage == Stage::Compound {
            return Err(Refusal::QuestionFirst);
        }
        let (kind, todo) = self.workflow.subject();
        if kind == ReviewKind::Plan || todo.is_none() {
            return Err(Refusal::NoTodoToFix);
        }
        let finding = self.finding_to_rule_on(id)?;
        finding.fate = Fate::Open;
        finding.comments.push(Comment::Required);
        finding.kind = kind;
        finding.todo = todo;
        finding.severity = finding.severity.max(Severity::Warning);
        let id = finding.id.clone();
        self.workflow.interventions += 1;
        self.announce(Notice::FindingRequired(id.clone()));
        if self.workflow.stage == Stage::Compound {
            self.rework();
        }
        self.take_back_pass(id);
        Ok(())
    }

    /// A review that is under way would overwrite the ruling.
    fn finding_to_rule_on(&mut self, id: &str) -> Result<&mut Finding, Refusal> {
        self.require_idle()?;
        let mut findings = self.workflow.findings.iter_mut();
        let found = findings.find(|it| it.id.eq_ignore_ascii_case(id.trim()));
        found.ok_or_else(|| Refusal::NoSuchFinding(id.to_owned()))
    }
}
