//! Keeping wf's own files in this clone when the project's checks or hooks will not have them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use wf_base::file;
use wf_base::json::Document;
use wf_base::{Project, RepoPath};
use wf_checks::schedule::may_read_notes;
use wf_memory::Notes;
use wf_sandbox::Unavailable;
use wf_state::settings::{KEYS, resolve};
use wf_state::{Check, CheckOutcome, KeptLocal, Objector};

use super::Job;
use crate::checkout::{Checkout, Work};
use crate::pipeline::Tested;
use crate::settings::Layer;

/// wf's own writes, taken out of the work tree.
#[derive(Default)]
pub(super) struct SetAside {
    /// Each path, with the file that has its content now.
    moved: BTreeMap<RepoPath, String>,
    /// Every file that was touched, with what it has to hold to undo that.
    originals: Vec<(PathBuf, Option<Vec<u8>>)>,
}

impl SetAside {
    pub fn because(self, because: Objector) -> KeptLocal {
        KeptLocal { because, moved: self.moved }
    }

    /// The files that have the content now.
    pub fn places(self) -> Vec<String> {
        self.moved.into_values().collect()
    }

    pub fn put_back(self) -> Result<()> {
        for (path, content) in self.originals.iter().rev() {
            write_or_remove(path, content.as_deref())?;
        }
        Ok(())
    }
}

impl Job<'_> {
    /// Saves wf's additions in this clone first, and only then takes them out of the work tree.
    pub(super) fn set_own_files_aside(
        &self,
        checkout: &Checkout<'_>,
        work: &Work,
    ) -> Result<SetAside> {
        let repo = &checkout.repo;

        let without_own = tempfile::tempdir_in(self.workspace.host.temp_dir())?;
        repo.export_differences(&work.tree, without_own.path())?;
        let notes = self.notes();
        let mut aside = SetAside::default();
        for (path, after) in repo.texts(&work.to_commit, work.own.keys(), |_| true)? {
            let Some(from_root) = self.workflow.paths_from_root(std::slice::from_ref(&path)).pop()
            else {
                continue;
            };
            let before = fs::read(without_own.path().join(path.to_path())).ok();
            let before_text = file::decode(before.as_deref().unwrap_or_default(), &path.to_path())?;
            let files = self.workspace.settings_files();
            let place = match notes.local_place_of(&from_root) {
                Some(place) => place,
                None if from_root == Project::SETTINGS => files.path(Layer::Local),
                None => continue,
            };
            aside.originals.push((place.clone(), fs::read(&place).ok()));
            if from_root == Project::SETTINGS {
                self.keep_settings_local(&before_text, &after)?;
            } else {
                Notes::save_addition(&place, &before_text, &after)?;
            }
            let on_disk = self.workspace.project.top().join(path.to_path());
            write_or_remove(&on_disk, before.as_deref())?;
            aside.originals.push((on_disk, Some(after.into_bytes())));
            aside.moved.insert(path, place.display().to_string());
        }
        Ok(aside)
    }

    fn keep_settings_local(&self, before: &str, after: &str) -> Result<()> {
        let read = |text: &str| -> Result<_> {
            let object = Document::parse(text.to_owned(), Path::new(Project::SETTINGS))?.object;
            Ok(resolve(&[(String::new(), object)]).settings)
        };
        let before = read(before)?;
        let after = read(after)?;
        for key in KEYS.iter().filter(|key| before.get(key) != after.get(key)) {
            let value = Some(after.get(key)).filter(|value| !value.is_null());
            self.workspace.settings_files().write(Layer::Local, key, value)?;
        }
        Ok(())
    }

    /// The command that wf's own files make fail, if there is one.
    pub(super) fn blame_own_files(
        &self,
        checkout: &Checkout<'_>,
        checks: &[Check],
        tested: &Tested,
    ) -> Result<Option<Objector>> {
        let work = &tested.work;
        if work.own.is_empty() || tested.not_run.is_some() {
            return Ok(None);
        }
        for (position, result) in tested.results.iter().enumerate() {
            if result.outcome != CheckOutcome::Failed || self.workflow.excuses(result) {
                continue;
            }
            let is_named = |path: &RepoPath| {
                let stem = Path::new(path.as_str()).file_stem().unwrap_or_default();
                result.output.contains(&*stem.to_string_lossy())
            };
            let is_to_blame = if work.own.keys().any(is_named) {
                true
            } else if work.changed_paths().iter().any(is_named)
                || !may_read_notes(&checks[position], &self.workspace.project.root)
            {
                false
            } else {
                let without =
                    self.pipeline().run_on_base(checkout, &work.tree, &checks[..=position])?;
                without.is_ok_and(|result| result.outcome == CheckOutcome::Passed)
            };
            if is_to_blame {
                return Ok(Some(Objector::Check(result.ran.clone())));
            }
        }
        Ok(None)
    }

    /// Tries the files that wf has written since the checks ran, on the commands that may read
    /// them. Returns what keeps them from being committed, if anything does.
    pub(super) fn check_own_files(
        &self,
        checkout: &Checkout<'_>,
        work: &Work,
    ) -> Result<Option<Objector>> {
        let root = &self.workspace.project.root;
        let results = self.workflow.attempt.iter().flat_map(|attempt| &attempt.preflight);
        let mut checks = Vec::new();
        for result in results.filter(|result| result.outcome == CheckOutcome::Passed) {
            let check = Check { command: result.ran.clone(), detected: false };
            if !work.own.is_empty() && may_read_notes(&check, root) {
                checks.push(check);
            }
        }
        if checks.is_empty() {
            return Ok(None);
        }
        Ok(
            match self.pipeline().try_out(
                checkout,
                &work.to_commit,
                &checks,
                " (with wf's notes)",
            )? {
                Ok(results) => {
                    let failed = results.iter().find(|it| it.outcome != CheckOutcome::Passed);
                    failed.map(|result| Objector::Check(result.ran.clone()))
                }
                Err(Unavailable(why)) => Some(Objector::Unchecked(why)),
            },
        )
    }
}

fn write_or_remove(path: &Path, content: Option<&[u8]>) -> Result<()> {
    if let Some(content) = content {
        return Ok(file::write_atomic(path, content)?);
    }
    if path.exists() {
        fs::remove_file(path)?;
    }
    // The folders that were made for it go too. One that holds anything else cannot be removed.
    for folder in path.ancestors().skip(1).take(2) {
        let _ = fs::remove_dir(folder);
    }
    Ok(())
}
