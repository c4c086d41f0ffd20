//! A pull request's failed checks and open review comments as a task.

use std::fmt;

use wf_base::{CommitId, text};

use crate::task::Quotes;
use crate::{
    Check, CheckState, Error, Forge, Presence, PullRequest, PullState, Result, Task, checks, clean,
    job_log, review,
};

/// When a whole matrix of jobs fails, the first logs say all there is to say. With these limits,
/// the checks leave room in a task for the reviewers.
const MAX_CHECKS_IN_FULL: usize = 8;
const MAX_CHECK_BYTES: usize = 14 << 10;

/// What a pull request still needs. It displays as a sentence for a person.
#[derive(Clone, Debug)]
pub struct Feedback {
    /// `None` if there is nothing to do, which includes a pull request that is no longer open.
    pub task: Option<Task>,
    /// The pull request.
    pub pull_request: PullRequest,
    /// The branch's latest commit on the forge, whose checks were read. The clone may be behind it.
    /// `None` if the pull request is no longer open.
    pub commit: Option<CommitId>,
    /// How many checks failed.
    failed_checks: usize,
    /// How many checks have not ended yet.
    pending_checks: usize,
    /// How many review comments and change requests the task holds.
    comments: usize,
}

impl Forge {
    /// Gathers the failed checks, change requests and unresolved review threads of the pull request
    /// of `branch`.
    pub fn feedback(&self, branch: &str, presence: Presence) -> Result<Feedback> {
        let Some(pull_request) = self.pull_request(branch)? else {
            return Err(Error::NoPullRequest { branch: clean::line(branch) });
        };
        let mut feedback = Feedback {
            task: None,
            pull_request,
            commit: None,
            failed_checks: 0,
            pending_checks: 0,
            comments: 0,
        };
        if feedback.pull_request.state != PullState::Open {
            return Ok(feedback);
        }

        let commit = self.tip(branch)?;
        let checks = checks::of_commit(&self.base, &commit)?;
        let failed = checks::in_state(&checks, CheckState::Failed);
        let mut quotes = Quotes::new(presence);
        self.quote_checks(&failed, &mut quotes)?;

        feedback.comments = self.quote_reviews(feedback.pull_request.number, &mut quotes)?;
        feedback.commit = Some(commit);
        feedback.failed_checks = failed.len();
        feedback.pending_checks = checks::in_state(&checks, CheckState::Pending).len();
        feedback.task = feedback.write_task(quotes);
        Ok(feedback)
    }

    fn quote_checks(&self, failed: &[Check], quotes: &mut Quotes) -> Result<()> {
        let (in_full, by_name) = failed.split_at(failed.len().min(MAX_CHECKS_IN_FULL));
        for check in in_full {
            let log = self.log_excerpt(check, quotes)?;
            let name = format!("Check: {}\n{}", check.name, check.url).trim_end().to_owned();
            let data = text::paragraphs([name, log, check.report.clone()]);
            quotes.add("Failed check", &data, MAX_CHECK_BYTES);
        }
        if !by_name.is_empty() {
            let names: Vec<_> = by_name.iter().map(|check| check.name.as_str()).collect();
            quotes.add("Other failed checks", &names.join("\n"), MAX_CHECK_BYTES);
            let others = text::count(by_name.len(), "more failed check");
            quotes.notes.push(format!("Left out the output of {others}."));
        }
        Ok(())
    }

    /// Empty for a check that has no log on GitHub.
    fn log_excerpt(&self, check: &Check, quotes: &mut Quotes) -> Result<String> {
        let Some(job) = check.job else { return Ok(String::new()) };
        if let Some(log) = self.base.download(&format!("/actions/jobs/{job}/logs"))? {
            return Ok(job_log::excerpt(&log));
        }
        let note = format!("The log of {} has expired, or your login may not read it.", check.name);
        quotes.notes.push(note);
        Ok("[the log is not available]".to_owned())
    }

    /// Returns how many comments were taken.
    fn quote_reviews(&self, number: u64, quotes: &mut Quotes) -> Result<usize> {
        let mut taken = 0;
        for request in review::change_requests(&self.base, number)? {
            if quotes.add_comment("Change request", &request.author, &request.body) {
                taken += 1;
            }
        }
        for (index, thread) in review::unresolved_threads(&self.base, number)?.iter().enumerate() {
            for (position, remark) in thread.remarks.iter().enumerate() {
                let role = if position == 0 { "comment" } else { "reply" };
                let kind = format!("Review thread {}, {role}", index + 1);
                let words = format!("At {}\n\n{}", thread.place, remark.body);
                if quotes.add_comment(&kind, &remark.author, &words) {
                    taken += 1;
                }
            }
        }
        Ok(taken)
    }
}

impl Feedback {
    fn write_task(&self, quotes: Quotes) -> Option<Task> {
        let PullRequest { number, title, .. } = &self.pull_request;
        let goal = match (self.failed_checks, self.comments) {
            (0, 0) => return None,
            (_, 0) => "Fix the failed checks",
            (0, _) => "Address the review",
            _ => "Fix the failed checks and address the review",
        };
        let mut requests = Vec::new();
        if self.failed_checks > 0 {
            requests.push(
                "Find why each check failed and fix the cause. Do not weaken or skip a check to \
                 make it pass. If a failure has nothing to do with this branch, say so.",
            );
        }
        if self.comments > 0 {
            requests.push(
                "Make the changes that the reviewers ask for, or say why not. A thread stays open \
                 until a person resolves it, so see first whether the code already does as asked.",
            );
        }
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
        if self.task.is_some() {
            let checks = text::count(self.failed_checks, "failed check");
            write!(out, "has {checks} and {}.", text::count(self.comments, "review comment"))?;
        } else {
            write!(out, "has no failed check and no review comment to work on.")?;
        }
        if self.pending_checks > 0 {
            write!(out, " It is still waiting for {}.", text::count(self.pending_checks, "check"))?;
        }
        Ok(())
    }
}
