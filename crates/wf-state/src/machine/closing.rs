//! From the last commit to done: the person's look at the result, the push and the pull request.

use wf_base::git::Remote;
use wf_base::text;

use super::{Question, Step};
use crate::{
    Caller, Effect, Errand, NoPush, Notice, Part, Pending, Push, Refusal, Stage, Summary, Todo,
    within_limit,
};

impl Step {
    /// A part that is not given stays as it was.
    pub(super) fn summarised(&mut self, given: Summary) -> Result<(), Refusal> {
        let known = &mut self.workflow.closing.summary;
        for (part, given) in [
            (&mut known.title, given.title),
            (&mut known.behaviour, given.behaviour),
            (&mut known.limits, given.limits),
        ] {
            let given = within_limit(Part::Summary, &given)?;
            if !given.is_empty() {
                *part = text::printable(given);
            }
        }
        Ok(())
    }

    pub(super) fn complete(&mut self) {
        if std::mem::take(&mut self.workflow.closing.promises_more) {
            // The last TODOs had nothing to commit, so the tip has to stop waiting for them.
            return self.request(Effect::Reword(Vec::new()));
        }
        let workflow = &self.workflow;
        if let (Ok(remote), Some(branch)) = (self.remote_to_push_to(), workflow.branch())
            && workflow.shows_result()
            && !workflow.closing.outline.is_empty()
        {
            let (branch, remote) = (branch.to_owned(), remote.name.clone());
            self.hold(Question::ApproveResult { branch, remote }, None);
        } else if !self.push_if_possible() {
            self.conclude();
        }
    }

    pub(super) fn approve_result(&mut self, wants_pull_request: bool) {
        self.workflow.closing.is_approved = true;
        self.workflow.closing.wants_pull_request = wants_pull_request;
        self.complete();
    }

    /// Adds a TODO that the person has asked for. It needs no new plan, and is tested and reviewed
    /// like any other.
    pub(super) fn add_todo(&mut self, errand: Errand) {
        let title = match &errand {
            Errand::Wish(wish) if !wish.is_empty() => text::gist(wish, 100),
            Errand::Wish(_) => "Make the change that was asked for".to_owned(),
            Errand::Hook(_) => "Fix what the pre-push hook reports".to_owned(),
        };
        let number = self.workflow.todos.len() + 1;
        self.announce(Notice::TodoAdded { number, title: title.clone() });
        self.workflow.approved_todos.push(title.clone());
        self.workflow.todos.push(Todo { errand: Some(errand), ..Todo::new(title) });
        // The agent gets the new TODO's brief, as after any commit.
        self.finished_todo = true;
        self.rework();
    }

    fn remote_to_push_to(&self) -> Result<&Remote, NoPush> {
        let remote = self.workflow.push_target()?;
        match &self.workflow.tracking {
            Some(it) if it.head.commit != it.base.commit => Ok(remote),
            _ => Err(NoPush::NoCommit),
        }
    }

    pub(super) fn push_if_possible(&mut self) -> bool {
        match self.remote_to_push_to().err() {
            None => self.request(Effect::Push),
            Some(NoPush::TurnedOff) => {}
            Some(why) => self.announce(Notice::PushSkipped(why)),
        }
        self.workflow.pending.is_some()
    }

    pub(super) fn push_tried(&mut self, result: Push) {
        let is_last = self.workflow.current().is_none();
        match result {
            Push::Pushed => {
                let tracking = self.tracking();
                tracking.pushed = tracking.head.commit.clone();
                self.announce(Notice::Pushed);
                if is_last {
                    self.conclude();
                }
            }
            Push::HeadMoved(found) => self.hold(Question::HeadMoved(found), Some(Effect::Push)),
            // Only the person's retry looks for the remote again, since the agent can edit remotes.
            Push::Refused(why) if is_last => {
                self.hold(Question::PushFailed(why), Some(Effect::FindRemote));
            }
            Push::Refused(why) => self.announce(Notice::PushPutOff(why)),
        }
    }

    /// An agent that hands the last TODO in with comments unanswered is told so once.
    pub(super) fn sends_back_for_answers(&mut self, notes: &str, caller: Caller) -> bool {
        let unanswered = self.workflow.take_answers(notes);
        if self.workflow.needs_only_replies() {
            // The answers say why nothing has changed, if nothing has.
            self.current_mut().expect("a hand-in is a TODO's").was_told_of_no_change = true;
        }
        let is_due =
            !unanswered.is_empty() && self.workflow.on_last_todo() && caller != Caller::Person;
        if !is_due || std::mem::replace(&mut self.workflow.closing.was_told_of_comments, true) {
            return false;
        }
        self.send_back(Notice::Unanswered(unanswered));
        true
    }

    /// Replies go out in the person's name, so no setting answers for them.
    fn conclude(&mut self) {
        if self.workflow.closing.awaits_person && self.workflow.can_reply() {
            self.hold(Question::PostReplies, None);
        } else {
            self.done();
        }
    }

    pub(super) fn done(&mut self) {
        self.workflow.stage = Stage::Done;
        self.announce(Notice::Done(self.workflow.whereabouts()));
        self.tell(Notice::WaysOn);
        if self.workflow.opens_pull_request() && self.workflow.is_pushed() {
            self.request(Effect::OpenPullRequest);
        } else {
            self.reply_or_tidy_up();
        }
    }

    pub(super) fn reply_or_tidy_up(&mut self) {
        if self.workflow.closing.posts_replies {
            return self.request(Effect::Reply);
        }
        if self.workflow.can_reply() {
            self.tell(Notice::RepliesWait);
        }
        self.tidy_up();
    }

    /// Leaves nothing of a workflow that is over for the next one to commit.
    pub(super) fn tidy_up(&mut self) {
        let workflow = &mut self.workflow;
        let merge = match workflow.pending.take() {
            Some(Pending { effect: Effect::Merge(branch), .. }) => Some(branch),
            _ => workflow.merging.as_ref().map(|merging| merging.name.clone()),
        };
        if workflow.commits() && (merge.is_some() || !workflow.uncommitted_documents().is_empty()) {
            self.request(Effect::TidyUp(merge));
        }
    }
}
