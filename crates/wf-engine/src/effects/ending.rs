//! Leaving nothing of a finished or cancelled workflow for the next one to commit.

use anyhow::Result;
use wf_base::text;

use super::Job;

impl Job<'_> {
    /// Takes back an unfinished merge, and moves documents that were never committed into the
    /// clone. Returns what to tell the person.
    pub fn tidy_up(&self) -> Result<Vec<String>> {
        let workflow = self.workflow;
        let mut notices = Vec::new();
        if !workflow.commits() || workflow.tracking.is_none() {
            return Ok(notices);
        }
        let checkout = self.checkout()?;
        if let Some(merging) = &workflow.merging {
            let name = format!("refs/wf/undo/{}-merge", workflow.id);
            let message = format!("The unfinished merge of {}", merging.name);
            if let Some(saved) = checkout.repo.abort_merge(&merging.key, &name, &message)? {
                notices.push(format!("{message} is taken back. Its files are saved as {saved}."));
            }
        }
        let solutions = workflow.todos.iter().filter(|todo| todo.commit.is_none());
        let mut documents: Vec<_> = solutions.filter_map(|todo| todo.solution.as_ref()).collect();
        if workflow.todos.iter().all(|todo| todo.commit.is_none()) || workflow.current().is_some() {
            documents.extend(workflow.plan.iter().filter_map(|plan| plan.file.as_ref()));
        }
        documents.retain(|path| !path.starts_with('/'));
        if documents.is_empty() {
            return Ok(notices);
        }
        let mut work = checkout.work()?;
        work.own.retain(|path, _| documents.iter().any(|it| *it == path.as_str()));
        if !work.own.is_empty() {
            let places = text::list(self.set_own_files_aside(&checkout, &work)?.places(), 3);
            notices.push(format!("What wf wrote and did not commit is now in {places}."));
        }
        Ok(notices)
    }
}
