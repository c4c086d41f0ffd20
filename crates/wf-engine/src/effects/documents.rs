//! Saving the plan and what was learned.

use std::fs;

use anyhow::{Context, Result};
use wf_base::{RepoPath, text};
use wf_memory::Notes;
use wf_state::Saved;

use super::Job;
use crate::checkout::Checkout;
use crate::host::today;
use crate::provenance::Ledger;

impl Job<'_> {
    pub(super) fn notes(&self) -> Notes {
        self.workspace.notes_of(self.workflow)
    }

    pub(super) fn save_plan(&self) -> Result<Saved> {
        let checkout = self.checkout()?;
        if let Some(path) = self.rewrite_plan(&checkout)? {
            return Ok(Ok(path));
        }
        self.with_plan(|plan| self.save_document(&checkout, || self.notes().save_plan(plan)))
    }

    /// The plan, with what has become of it since it was written.
    fn with_plan<T>(&self, act: impl FnOnce(&wf_memory::Plan<'_>) -> T) -> T {
        let workflow = self.workflow;
        let mut parts = vec![self.workflow.plan_text().to_owned()];
        if !workflow.dropped_todos.is_empty() {
            let titles =
                workflow.dropped_todos.iter().map(|it| format!("\n- {}", text::one_line(it)));
            parts.push(format!("## Dropped from an earlier plan\n{}", String::from_iter(titles)));
        }
        if self.has_outcome_to_record() {
            let summary = &workflow.closing.summary;
            parts.push(
                "## What was delivered\n\nWhere this differs from the above, it holds.".into(),
            );
            parts.extend([summary.behaviour.clone(), summary.limits.clone()]);
        }
        act(&wf_memory::Plan {
            title: &workflow.title(),
            workflow_id: &workflow.id,
            date: today(),
            text: &text::paragraphs(parts),
        })
    }

    /// What the person says on the way can drop a part of the plan, with no new plan to say so.
    pub(super) fn has_outcome_to_record(&self) -> bool {
        let workflow = self.workflow;
        !workflow.closing.summary.behaviour.is_empty() && !workflow.words_for_review().is_empty()
    }

    /// Brings the plan's file up to date, and returns its path. `None` if there is no such file, or
    /// somebody has edited it.
    pub(super) fn rewrite_plan(&self, checkout: &Checkout<'_>) -> Result<Option<String>> {
        let Some(path) = self.workflow.plan.as_ref().and_then(|plan| plan.file.clone()) else {
            return Ok(None);
        };
        let file = self.workspace.project.top().join(&path);
        let write =
            || wf_base::file::write_atomic(&file, self.with_plan(|it| it.file_text()).as_bytes());
        if !file.is_file() {
            return Ok(None);
        }
        if path.starts_with('/') {
            write()?;
            return Ok(Some(path));
        }
        let repo = &checkout.repo;
        let path = RepoPath::new(path);
        let paths = std::slice::from_ref(&path);
        let mut ledger = Ledger::open(&self.workspace.project)?;
        let before = repo.store_files(paths)?.remove(&path).flatten();
        let committed = repo.entries(&checkout.untouched, paths)?.remove(&path).flatten();
        let is_wfs = before == committed
            || ledger.provenance.under_own_writes(&path, &before, &committed) == Some(committed);
        if !is_wfs || self.workflow.keeps_notes_local {
            return Ok(None);
        }
        write()?;
        ledger.provenance.note_write(
            &path,
            before,
            repo.store_files(paths)?.remove(&path).flatten(),
        );
        ledger.save()?;
        Ok(Some(path.into()))
    }

    pub(super) fn save_solution(&self, text: &str) -> Result<Saved> {
        let (number, todo) = self.workflow.current().context("no TODO is under way")?;
        let is_hearsay =
            |it: &str| wf_verify::hearsay_behind(it, &self.workflow.findings).is_some();
        let sentences = text.split_inclusive('\n').flat_map(|line| line.split_inclusive(". "));
        let text = &String::from_iter(sentences.filter(|it| !is_hearsay(it)));
        if text.trim().is_empty() {
            return Ok(Err(
                "it repeats a finding that was neither reproduced nor fixed.".to_owned()
            ));
        }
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
        self.save_document(&checkout, || self.notes().save_solution(&solution))
    }

    /// A document is a new file, so all of its content is wf's.
    fn save_document(
        &self,
        checkout: &Checkout<'_>,
        save: impl FnOnce() -> Result<String, wf_memory::Error>,
    ) -> Result<Saved> {
        let mut ledger = Ledger::open(&self.workspace.project)?;
        let saved = match save() {
            Ok(path) => path,
            Err(error) => return Ok(Err(error.to_string())),
        };
        let Some(path) = self.workspace.note_from_top(&saved) else {
            return Ok(Ok(saved));
        };
        for (path, content) in checkout.repo.store_files(std::slice::from_ref(&path))? {
            ledger.provenance.note_write(&path, None, content);
        }
        ledger.save()?;
        Ok(Ok(path.into()))
    }

    /// A second try replaces this TODO's own draft, unless someone has edited it.
    fn remove_draft(&self, checkout: &Checkout<'_>, draft: &str) -> Result<()> {
        if !draft.starts_with('/') {
            let draft = &RepoPath::new(draft);
            let ledger = Ledger::open(&self.workspace.project)?;
            let now =
                checkout.repo.ids_on_disk(std::slice::from_ref(draft))?.remove(draft).flatten();
            let committed =
                checkout.repo.entries(&checkout.untouched, [draft])?.remove(draft).flatten();
            if ledger.provenance.under_own_writes(draft, &now, &committed) != Some(None) {
                return Ok(());
            }
        }
        // If it stays, the new text is saved beside it.
        let _ = fs::remove_file(self.workspace.project.top().join(draft));
        Ok(())
    }

    /// A crash leaves these, and the person might commit one.
    fn remove_half_written_documents(&self) {
        for folder in self.notes().document_folders() {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                if entry.file_name().to_string_lossy().starts_with(wf_base::file::TEMP_PREFIX) {
                    let _ = fs::remove_file(entry.path());
                }
            }
        }
    }
}
