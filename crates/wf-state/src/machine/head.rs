//! When HEAD is not where wf left it.

use wf_base::git::Head;
use wf_base::{CommitId, text};

use super::Step;
use crate::hold::About;
use crate::{Choice, Effect, Hold, HoldReason, Move, Stage};

/// More commits than this are counted, and left to `git log`.
const LISTED_COMMITS: usize = 30;

impl Step {
    pub(super) fn head_moved(&mut self, head: Head, found: Option<Move>, effect: Effect) {
        let found = found.unwrap_or_else(|| Move {
            on_own_branch: head.branch.as_deref() == self.workflow.own_branch(),
            ..Move::default()
        });
        let question = self.question_about_move(&head, &found);
        let choices = [Choice::Retry, Choice::Accept, Choice::Pause];
        let hold = Hold::new(HoldReason::HeadMoved, question, &choices);
        self.hold(hold.about(About::Move(head, found)).resuming(effect));
    }

    fn question_about_move(&mut self, head: &Head, found: &Move) -> String {
        let before = self.tracking().head.clone();
        let mut lines = Vec::new();
        if before == *head {
            lines.push(format!("wf cannot account for every commit on {}.", head.describe()));
        } else {
            let now = head.describe();
            lines.push("The checkout is not where wf left it.".to_owned());
            lines.push(format!("It was on {}, and is now on {now}.", before.describe()));
        }
        if found.on_own_branch {
            lines.push("If you accept, wf commits and pushes from there.".to_owned());
        } else {
            let why = "it is not the workflow's branch";
            lines.push(format!("If you accept, wf commits there and pushes nothing, as {why}."));
        }
        let lost = found.replaced.iter().filter(|(_, successor)| successor.is_none());
        let lost = text::list(lost.map(|(commit, _)| text::short_id(commit)), 10);
        if !lost.is_empty() {
            lines.push(format!("Commits of this workflow are missing there: {lost}."));
        }
        if !found.commits.is_empty() {
            lines.push("You would be accepting these commits, which wf did not make:".to_owned());
        }
        for (id, about) in found.commits.iter().take(LISTED_COMMITS) {
            lines.push(format!("- {} {about}", text::short_id(id)));
        }
        if found.commits.len() > LISTED_COMMITS {
            let more = found.commits.len() - LISTED_COMMITS;
            lines.push(format!("- and {more} more; `git log HEAD --not --remotes` lists them"));
        }
        lines.join("\n")
    }

    /// Goes on from `head`, then takes up `interrupted` again if it still makes sense.
    pub(super) fn accept_move(&mut self, head: Head, found: Move, interrupted: Option<Effect>) {
        let Move { commits, replaced, reviewed_from, base_tree, on_own_branch } = found;
        if !commits.is_empty() {
            let ids = commits.iter().map(|(id, _)| text::short_id(id));
            self.record(format!("Accepted by name: {}.", text::list(ids, LISTED_COMMITS)));
        }
        for (commit, successor) in replaced {
            self.replace_commit(&commit, successor);
        }
        let own_branch = if on_own_branch {
            head.branch.clone()
        } else {
            self.workflow.own_branch().map(str::to_owned)
        };
        let custody = &mut self.workflow.custody;
        custody.own_branch = own_branch;
        custody.accepted.extend(commits.into_iter().map(|(id, _)| id));
        custody.reviewed_from = reviewed_from;
        // The merge was of another commit. What it left in the files is reviewed like any change.
        self.workflow.merging = None;
        let tracking = self.tracking();
        tracking.head = head;
        tracking.head_accepted = true;

        if let Some(base_tree) = base_tree.filter(|tree| *tree != tracking.base_tree) {
            tracking.base_tree = base_tree;
            // Reviewers saw a change from another starting point.
            self.workflow.last_review = None;
            if self.workflow.stage == Stage::Compound && self.workflow.current().is_some() {
                self.send_back(
                    "The TODO now starts from another commit, so it is reviewed again.",
                    "Hand it in with implDone.",
                );
                return self.rework();
            }
        }
        if let Some(effect) = interrupted {
            self.resume_effect(effect);
        }
    }

    /// Keeps the TODOs and the log from naming a commit that is gone.
    fn replace_commit(&mut self, commit: &CommitId, successor: Option<CommitId>) {
        for todo in &mut self.workflow.todos {
            if todo.commit.as_ref() == Some(commit) {
                todo.commit.clone_from(&successor);
            }
        }
        let old_ending = format!(" as {}.", text::short_id(commit));
        let new_ending = match &successor {
            Some(successor) => format!(" as {}.", text::short_id(successor)),
            None => ", in a commit that is no longer on the branch.".to_owned(),
        };
        for entry in &mut self.workflow.log {
            if let Some(beginning) = entry.text.strip_suffix(&old_ending) {
                entry.text = format!("{beginning}{new_ending}");
            }
        }
        // It was vouched for, and is again if the person goes back to it.
        self.workflow.custody.accepted.insert(commit.to_owned());
    }
}
