//! What a pull request still needs, as items, and the task for some of them.

use std::fmt;

use wf_base::{CommitId, text};

use crate::checks::{self, Reading};
use crate::task::Quotes;
use crate::{
    Check, CheckState, Error, Forge, Item, Presence, PullRequest, PullState, Result, Task, clean,
    discussion, job_log,
};

/// When a whole matrix of jobs fails, the first logs say all there is to say. With this limit, the
/// checks leave room in a task for the reviewers.
const MAX_CHECKS_IN_FULL: usize = 8;
const MAX_NAMES_SHOWN: usize = 8;

/// What a pull request still needs. It displays as sentences for a person.
#[derive(Clone, Debug)]
pub struct Feedback {
    /// The checks, then what people wrote. A pull request that is no longer open has none.
    pub items: Vec<Item>,
    /// The pull request.
    pub pull_request: PullRequest,
    /// The branch's latest commit on the forge, whose checks were read. The clone may be behind it.
    /// `None` if the pull request is no longer open.
    pub commit: Option<CommitId>,
    /// How many checks have not ended yet.
    pending_checks: usize,
    /// The account of what was not taken, with which each task begins.
    left_out: Quotes,
}

impl Forge {
    /// Gathers the checks of the pull request of `branch` that did not pass, and its threads,
    /// reviews and comments that wf has not answered.
    pub fn feedback(&self, branch: &str, presence: Presence) -> Result<Feedback> {
        let Some(pull_request) = self.pull_request(branch)? else {
            return Err(Error::NoPullRequest { branch: clean::line(branch) });
        };
        let mut feedback = Feedback {
            items: Vec::new(),
            pull_request,
            commit: None,
            pending_checks: 0,
            left_out: Quotes::new(presence),
        };
        if feedback.pull_request.state == PullState::Open {
            let commit = self.tip(branch)?;
            self.take_checks(&checks::of_commit(&self.base, &commit)?, &mut feedback)?;
            self.take_topics(&mut feedback)?;
            feedback.commit = Some(commit);
        }
        Ok(feedback)
    }

    fn take_checks(&self, reading: &Reading, feedback: &mut Feedback) -> Result<()> {
        let Reading { checks, unseen, .. } = reading;
        feedback.pending_checks = checks::in_state(checks, CheckState::Pending).len();
        let notes = &mut feedback.left_out.notes;
        notes.extend(unseen.clone());
        let waiting = Vec::from_iter(checks.iter().filter(|it| it.awaits_approval));
        if !waiting.is_empty() {
            let names = text::list(waiting.iter().map(|it| &it.name), MAX_NAMES_SHOWN);
            notes.push(format!("Waiting for someone's approval on GitHub: {names}."));
        }

        let in_state = |state| {
            let is_wanted = move |it: &Check| it.state == state && !it.awaits_approval;
            checks.iter().enumerate().filter(move |(_, it)| is_wanted(it))
        };
        for (position, check) in in_state(CheckState::Failed).chain(in_state(CheckState::Stopped)) {
            let details = if feedback.items.len() < MAX_CHECKS_IN_FULL {
                let annotations = checks::annotations(&self.base, check)?;
                text::paragraphs([
                    self.log_excerpt(check, notes)?,
                    check.report.clone(),
                    annotations,
                ])
            } else {
                clean::line(&check.report)
            };
            feedback.items.push(Item::of_check(position, check, details));
        }
        if feedback.items.len() > MAX_CHECKS_IN_FULL {
            let others = text::count(feedback.items.len() - MAX_CHECKS_IN_FULL, "more check");
            notes.push(format!("Left out the output of {others}."));
        }
        Ok(())
    }

    /// Empty for a check that has no log on GitHub.
    fn log_excerpt(&self, check: &Check, notes: &mut Vec<String>) -> Result<String> {
        let Some(job) = check.job else { return Ok(String::new()) };
        match self.base.download(&format!("/actions/jobs/{job}/logs")) {
            Ok(Some(log)) => return Ok(job_log::excerpt(&log)),
            // A job that was stopped before it began has none.
            Ok(None) | Err(Error::Other { .. }) if check.state == CheckState::Stopped => {}
            Ok(None) => notes.push(format!(
                "The log of {} has expired, or your login may not read it.",
                check.name
            )),
            Err(error) => return Err(error),
        }
        Ok("[the log is not available]".to_owned())
    }

    fn take_topics(&self, feedback: &mut Feedback) -> Result<()> {
        let pull = (self.base.repository.as_str(), feedback.pull_request.number);
        let topics = discussion::topics(&self.base, pull.1)?;
        for (position, topic) in topics.iter().enumerate().filter(|(_, it)| it.is_open) {
            let left_out = &mut feedback.left_out;
            let mut heard = Vec::new();
            for remark in &topic.remarks {
                if left_out.hears(&remark.author) {
                    heard.push(remark);
                } else if !remark.is_answered {
                    left_out.hold_back(&remark.author);
                }
            }
            feedback.items.extend(Item::of_topic(position, topic, &heard, pull));
        }
        Ok(())
    }
}

impl Feedback {
    /// The task for `picked`, which are some or all of the items. `None` if there are none.
    pub fn task(&self, picked: &[Item]) -> Option<Task> {
        let has_checks = picked.iter().any(Item::is_check);
        let has_comments = !picked.iter().all(Item::is_check);
        let goal = match (has_checks, has_comments) {
            (false, false) => return None,
            (true, false) => "Fix the failed checks",
            (false, true) => "Address the review",
            (true, true) => "Fix the failed checks and address the review",
        };
        let mut requests = Vec::new();
        if has_checks {
            requests.push(
                "Find why each check did not pass and fix the cause. Do not weaken or skip a check \
                 to make it pass. If a failure has nothing to do with this branch, or a job was \
                 cancelled only because another failed, say so.",
            );
        }
        if has_comments {
            requests.push(
                "For each comment, by its label, make the change that it asks for or say why not. \
                 See first whether the code already does as asked. A suggestion replaces all the \
                 lines that its place names.",
            );
        }
        if picked.len() < self.items.len() {
            requests.push("The person has set the rest of the feedback aside, so leave it alone.");
        }
        let mut quotes = self.left_out.clone();
        for item in picked {
            item.quote(&mut quotes);
        }
        let PullRequest { number, title, .. } = &self.pull_request;
        let first_line = format!("{goal} of pull request #{number}");
        Some(quotes.into_task(&first_line, &requests.join(" "), title))
    }
}

impl fmt::Display for Feedback {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Pull request #{} ", self.pull_request.number)?;
        match self.pull_request.state {
            PullState::Closed => {
                return write!(out, "is closed. Reopen it, or start on a new branch.");
            }
            PullState::Merged => return write!(out, "is merged. Start on a new branch."),
            PullState::Open => {}
        }
        let checks = self.items.iter().filter(|it| it.is_check()).count();
        if self.items.is_empty() {
            write!(out, "has no failed check and no review comment for wf to work on.")?;
        } else {
            let comments = text::count(self.items.len() - checks, "review comment");
            write!(out, "has {} and {comments}.", text::count(checks, "failed check"))?;
        }
        if self.pending_checks > 0 {
            write!(out, " It is still waiting for {}.", text::count(self.pending_checks, "check"))?;
        }
        self.left_out.left_out().iter().try_for_each(|sentence| write!(out, " {sentence}"))
    }
}
