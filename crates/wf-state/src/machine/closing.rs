//! From the last commit to done: the person's look at the result, and the push.

use wf_base::text;

use super::{Refusal, Step, within_limit};
use crate::hold::About;
use crate::{Choice, Effect, Fact, Hold, HoldReason, Stage, Summary, Todo};

impl Step {
    /// A part that is not given stays as it was.
    pub(super) fn summarised(&mut self, given: Summary) -> Result<(), Refusal> {
        let known = &mut self.workflow.closing.summary;
        for (part, given) in [
            (&mut known.title, given.title),
            (&mut known.behaviour, given.behaviour),
            (&mut known.limits, given.limits),
        ] {
            let given = within_limit("The summary", &given)?;
            if !given.is_empty() {
                *part = text::printable(given);
            }
        }
        Ok(())
    }

    pub(super) fn complete(&mut self) {
        let settings = &self.workflow.pinned.settings;
        let pushes = settings.git.push_on_complete || settings.git.push_per_todo;
        if !pushes || !self.workflow.commits() {
            return self.done();
        }
        let has_something_to_show = !self.workflow.closing.outline.is_empty();
        if self.workflow.shows_result()
            && has_something_to_show
            && self.obstacle_to_push().is_none()
        {
            return self.ask_before_push();
        }
        if !self.push_if_possible() {
            self.done();
        }
    }

    fn ask_before_push(&mut self) {
        let branch = self.workflow.branch().unwrap_or_default().to_owned();
        let remote = self.tracking().remote.as_ref().map(|it| it.name.clone()).unwrap_or_default();
        let overview = self.workflow.closing_overview();
        let question = format!("Everything is committed. Push {branch} to {remote}?\n\n{overview}");
        let choices = [Choice::Approve, Choice::Revise, Choice::Skip];
        self.hold(Hold::new(HoldReason::PlanApproval, question, &choices).about(About::Result));
    }

    pub(super) fn approve_result(&mut self) {
        self.workflow.closing.awaits_person = false;
        self.complete();
    }

    /// Adds a TODO that the person has asked for. It needs no new plan, and is tested and reviewed
    /// like any other.
    pub(super) fn add_todo(&mut self, title: String, detail: String) {
        self.announce(format!("Added TODO #{}: {title}", self.workflow.todos.len() + 1));
        self.workflow.approved_todos.push(title.clone());
        self.workflow.todos.push(Todo { detail: Some(detail), ..Todo::new(title) });
        // The agent gets the new TODO's brief, as after any commit.
        self.finished_todo = true;
        self.rework();
    }

    pub(super) fn revise_result(&mut self, note: &str) {
        let wish = text::shorten(&text::one_line(note), 100);
        if wish.is_empty() {
            let detail = "The person has seen the result and wants a change. Ask them which.";
            return self
                .add_todo("Make the change that was asked for".to_owned(), detail.to_owned());
        }
        self.add_todo(wish, format!("The person has seen the result, and asks:\n{}", note.trim()));
    }

    fn obstacle_to_push(&mut self) -> Option<&'static str> {
        let is_own_branch = self.workflow.branch_to_push().is_some();
        let tracking = self.tracking();
        if tracking.head.branch.is_none() {
            Some("there is no branch")
        } else if tracking.remote.is_none() {
            Some("there is no remote")
        } else if tracking.head.commit == tracking.base.commit {
            Some("there is no new commit")
        } else if !is_own_branch {
            Some("this is not the workflow's branch")
        } else {
            None
        }
    }

    pub(super) fn push_if_possible(&mut self) -> bool {
        if let Some(why_not) = self.obstacle_to_push() {
            self.announce(format!("Warning: the push is skipped, as {why_not}."));
            return false;
        }
        self.ask(Effect::Push);
        true
    }

    pub(super) fn pushed(&mut self) {
        let tracking = self.tracking();
        tracking.pushed = tracking.head.commit.clone();
        self.record("Pushed.");
        if self.workflow.current().is_none() {
            self.done();
        }
    }

    pub(super) fn push_refused(&mut self, words: &str, facts: &[Fact]) {
        let fix = super::fix_for_person(facts).map(|fix| format!("\n{fix}")).unwrap_or_default();
        if self.workflow.current().is_some() {
            self.record("A push failed.");
            return self
                .tell_person(format!("Warning: the push failed; the work goes on.{fix}\n{words}"));
        }
        let question = format!("Everything is committed, but the push failed.{fix}\n{words}");
        let mut choices = vec![Choice::Retry, Choice::Skip];
        let mut about = About::Nothing;
        if facts.iter().any(|fact| matches!(fact, Fact::RefusedByHook)) {
            choices.push(Choice::Rework);
            about = About::HooksWords(words.to_owned());
        }
        let hold = Hold::new(HoldReason::PushFailed, question, &choices);
        self.hold(hold.about(about).resuming(Effect::Push));
    }

    pub(super) fn done(&mut self) {
        self.workflow.stage = Stage::Done;
        self.announce(format!("Done. {}", self.workflow.whereabouts().join("\n")));
        if let Some(way_back) = self.workflow.way_back() {
            let to_open = if self.workflow.is_pushed() {
                "`wf pr` opens or updates its pull request, and "
            } else {
                ""
            };
            self.tell_person(format!("{to_open}`wf leave` {way_back}."));
        }
        if !self.workflow.notes.is_empty() {
            let notes = self.workflow.notes.iter().map(|note| text::one_line(&note.text));
            let notes: String = notes.map(|note| format!("\n- {note}")).collect();
            self.tell_person(format!("Reviewers want you to know:{notes}"));
        }
    }
}
