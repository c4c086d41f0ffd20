//! Saving the plan and what was learned.

use std::fs;

use anyhow::{Context, Result};
use wf_state::{Outcome, Project, Written};

use super::Job;
use crate::checkout::Checkout;
use crate::host::today;
use crate::provenance::Ledger;

impl Job<'_> {
    pub(super) fn save_plan(&self) -> Result<Outcome> {
        let plan = wf_memory::Plan {
            title: &self.workflow.title(),
            workflow_id: &self.workflow.id,
            date: today(),
            text: self.plan_text(),
        };
        self.save_document(&self.checkout()?, || {
            wf_memory::save_plan(&self.workspace.project, &plan)
        })
    }

    pub(super) fn save_solution(&self, text: &str) -> Result<Outcome> {
        let (number, todo) = self.workflow.current().context("no TODO is under way")?;
        let checkout = self.checkout()?;
        self.remove_half_written_documents();
        if let Some(draft) = &todo.solution {
            self.remove_draft(&checkout, draft)?;
        }
        let solution = wf_memory::Solution {
            title: &todo.title,
            workflow_id: &self.workflow.id,
            todo: number,
            date: today(),
            text,
            files: &self.workflow.paths_from_root(&todo.files),
        };
        self.save_document(&checkout, || {
            wf_memory::save_solution(&self.workspace.project, &solution)
        })
    }

    /// A document is a new file, so all of its content is wf's.
    fn save_document(
        &self,
        checkout: &Checkout<'_>,
        save: impl FnOnce() -> Result<String, wf_memory::Error>,
    ) -> Result<Outcome> {
        let mut ledger = Ledger::open(&self.workspace.project)?;
        let path = match save() {
            Ok(path) => self.workflow.path_from_top(&path),
            Err(error) => return Ok(Outcome::Saved(Err(error.to_string()), Written::new())),
        };
        for (path, content) in checkout.repo.store_files(std::slice::from_ref(&path))? {
            ledger.provenance.note_write(&path, None, content);
        }
        ledger.save()?;
        Ok(Outcome::Saved(Ok(path), Written::new()))
    }

    /// A second try replaces this TODO's own draft, unless someone has edited it.
    fn remove_draft(&self, checkout: &Checkout<'_>, draft: &str) -> Result<()> {
        let ledger = Ledger::open(&self.workspace.project)?;
        let now = checkout.repo.ids_on_disk(&[draft.to_owned()])?.remove(draft).flatten();
        let committed =
            checkout.repo.entries(&checkout.untouched, &[draft])?.remove(draft).flatten();
        if ledger.provenance.under_own_writes(draft, &now, &committed) == Some(None) {
            // If it stays, the new text is saved beside it.
            let _ = fs::remove_file(self.workspace.project.top().join(draft));
        }
        Ok(())
    }

    /// A crash leaves these, and the person might commit one.
    fn remove_half_written_documents(&self) {
        for folder in [Project::PLANS, Project::SOLUTIONS] {
            let entries = fs::read_dir(self.workspace.project.root.join(folder));
            for entry in entries.into_iter().flatten().flatten() {
                if entry.file_name().to_string_lossy().starts_with(wf_base::file::TEMP_PREFIX) {
                    let _ = fs::remove_file(entry.path());
                }
            }
        }
    }
}
