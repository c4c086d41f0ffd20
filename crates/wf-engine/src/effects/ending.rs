//! Leaving nothing of a finished or cancelled workflow for the next one to commit.

use anyhow::Result;
use wf_state::Tidied;

use super::Job;

impl Job<'_> {
    /// Whatever is broken, a workflow can be ended, so this says only what it managed.
    pub(super) fn tidy_up(&self, merge: Option<&str>) -> Result<Tidied> {
        let mut tidied = Tidied::default();
        match self.put_away(merge, &mut tidied) {
            Err(error) if self.watch.cancel.is_cancelled() => return Err(error),
            Err(error) => log::warn!("{} was not tidied up: {error:#}", self.workflow.id),
            Ok(()) => {}
        }
        Ok(tidied)
    }

    fn put_away(&self, merge: Option<&str>, tidied: &mut Tidied) -> Result<()> {
        let checkout = self.checkout()?;
        if let Some(branch) = merge {
            let name = format!("refs/wf/undo/{}-merge", self.workflow.id);
            let message = format!("The unfinished merge of {branch}");
            let saved = checkout.repo.abort_merge(&self.merge_key(), &name, &message)?;
            tidied.merge = saved.map(|saved| (branch.to_owned(), saved));
        }
        let documents = self.workflow.uncommitted_documents();
        let mut work = checkout.work()?;
        work.own.retain(|path, _| documents.contains(&path.as_str()));
        if !work.own.is_empty() {
            tidied.documents = self.set_own_files_aside(&checkout, &work)?.places();
        }
        Ok(())
    }
}
