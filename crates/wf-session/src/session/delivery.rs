//! The person's commands for a branch that is finished: its pull request, and its rebase.

use anyhow::{Result, bail};
use wf_base::text;
use wf_engine::rebase::Wish;
use wf_engine::{Rejection, pull_request};
use wf_state::Start;

use super::Session;
use crate::pull_request::{follow_once, status};
use crate::{Failure, Status};

impl Session<'_> {
    /// `/workflow-pr`, or with the input `afterDone`, only following the checks of an open one.
    pub(super) fn pull_request(&mut self) -> Result<()> {
        let [is_draft, replies, watches] = self.flags("pr", ["--draft", "--reply", "--watch"])?;
        let is_after_done = self.request.input["afterDone"] == true;
        let mut standing = if is_after_done {
            let Some(found) = pull_request::find_current(self.workspace, &self.watch)? else {
                return Ok(());
            };
            found
        } else {
            pull_request::open_current(self.workspace, &self.watch, is_draft)?
        };
        if replies {
            let said = pull_request::reply_on_current(self.workspace, &self.watch)?;
            standing.say(&self.watch, said);
        }
        if (is_after_done || watches)
            && let Some(fix) = follow_once(self.workspace, &self.watch, &mut standing)?
        {
            self.start_prepared(fix)?;
            self.reply.shown = format!("{}\n\n{}", standing.text, self.reply.shown);
            return Ok(());
        }
        match status(&standing) {
            Status::Ok => self.reply.shown = standing.text,
            status => bail!(Failure::new(status, standing.text)),
        }
        Ok(())
    }

    pub(super) fn rebase(&mut self) -> Result<()> {
        let [squash, edit] = self.flags("rebase", ["--squash", "--edit"])?;
        let mut start = Start::default();
        self.claim(&mut start);
        // A rebase that was begun in a terminal may have conflicts left for the agent.
        let conflicts =
            self.active_workflow()?.filter(|it| it.rebasing().is_some()).and_then(|it| it.merging);
        if conflicts.is_none_or(|it| it.conflicts.is_empty()) {
            self.drive(|engine| engine.rebase(Wish { squash, edit }, start))?;
        }
        self.attach()?;
        if let Some(workflow) =
            self.active_workflow()?.filter(|it| it.hold.is_none() && !it.start.tentative)
        {
            // The brief has the conflicts, but not what a check has printed.
            let failure = workflow.attempt.map(|_| self.reply.text.clone()).unwrap_or_default();
            self.reply.kickoff =
                Some(text::paragraphs(["[wf] Carry on with the rebase.".to_owned(), failure]));
        }
        Ok(())
    }

    /// Which of the `known` flags were typed.
    fn flags<const N: usize>(&self, command: &str, known: [&str; N]) -> Result<[bool; N]> {
        let typed = Vec::from_iter(self.request.text.split_whitespace());
        if typed.iter().any(|flag| !known.contains(flag)) {
            bail!(Rejection::usage(format!("Use /workflow-{command} [{}].", known.join("] ["))));
        }
        Ok(known.map(|flag| typed.contains(&flag)))
    }
}
