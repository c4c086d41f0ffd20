//! Leaving nothing of a finished or cancelled workflow for the next one to commit.

use anyhow::Result;
use wf_state::Tidied;

use super::Job;

impl Job<'_> {
    /// Whatever is broken, a workflow can be ended, so this says only what it managed.
    pub(super) fn tidy_up(&self) -> Tidied {
        let mut tidied = Tidied::default();
        if let Err(error) = self.put_away(&mut tidied) {
            log::warn!("{} was not tidied up: {error:#}", self.workflow.id);
        }
        tidied
    }

    fn put_away(&self, tidied: &mut Tidied) -> Result<()> {
        let checkout = self.checkout()?;
        if let Some(merging) = &self.workflow.merging {
            let name = format!("refs/wf/undo/{}-merge", self.workflow.id);
            let message = format!("The unfinished merge of {}", merging.name);
            let saved = checkout.repo.abort_merge(&merging.key, &name, &message)?;
            tidied.merge = saved.map(|saved| (merging.name.clone(), saved));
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
