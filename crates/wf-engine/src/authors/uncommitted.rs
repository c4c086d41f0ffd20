//! The ignored files that the agent has written, which no commit will have.
//!
//! A file that a call names is the agent's own writing. One that merely appears on its turn is too,
//! unless something shows that a build or an installer made it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use wf_base::{Project, RepoPath, path};
use wf_checks::written::Tools;

use super::judge::{Author, Change};
use super::record::{self, Record};
use super::{Witness, safe};
use crate::Workspace;

/// More files than this in one ignored folder at one look are a tool's output.
const MAX_WRITTEN_AT_ONCE: usize = 50;
const BUNDLE: &str = "dist";

/// An ignored file that the agent has written.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Written {
    /// The digest of the file that was there before, if one was.
    earlier: Option<String>,
    /// It shows that a build has written the file again, even with the same content.
    pub modified: Option<SystemTime>,
}

/// What the agent has left on disk in the workflow that is under way.
#[derive(Default)]
pub struct Traces {
    /// When wf first looked at the files.
    pub since: Option<SystemTime>,
    /// The ignored files, each with a copy of what was there before if there is one.
    pub ignored: BTreeMap<RepoPath, Option<PathBuf>>,
    /// All ignored files and folders, whoever made them, as git listed them at the last look.
    pub ignored_places: BTreeSet<RepoPath>,
}

impl Traces {
    pub fn of(workspace: &Workspace) -> Self {
        let project = &workspace.project;
        let Some(workflow) = workspace.workflow_under_way() else { return Self::default() };
        let record = Record::load(project, &workflow.id);
        let with_copy = |path| {
            let copy = Some(earlier_copy(project, &path)).filter(|it| it.is_file());
            (path, copy)
        };
        let ignored = record.written.into_keys().map(with_copy).collect();
        Self { since: record.since, ignored, ignored_places: record.ignored }
    }
}

impl Witness<'_> {
    /// The files that the agent may have put into an ignored `dist`. Looks pass over such a folder
    /// for its name alone, though a project with no build can use it for anything.
    pub(super) fn new_in_bundles(&self, ignored: &BTreeSet<RepoPath>) -> Vec<RepoPath> {
        if !self.record.takes_every_change && !self.is_in_unbounded_call() {
            return Vec::new();
        }
        let top = self.checkout.workspace.project.top();
        let mut places = Vec::from_iter(ignored.iter().filter(|it| it.name() == BUNDLE).cloned());
        let mut files = Vec::new();
        while let Some(place) = places.pop().filter(|_| files.len() <= MAX_WRITTEN_AT_ONCE) {
            let on_disk = top.join(place.to_path());
            match fs::read_dir(&on_disk).ok().filter(|_| !on_disk.is_symlink()) {
                Some(entries) => places.extend(entries.flatten().map(|it| {
                    place.join(&RepoPath::from_bytes(it.file_name().as_encoded_bytes()))
                })),
                None => files.push(place),
            }
        }
        let is_small = files.len() <= MAX_WRITTEN_AT_ONCE;
        files.retain(|it| {
            is_small && record::modified(&top.join(it.to_path())) >= self.record.since
        });
        if !files.is_empty() {
            let tools = Tools::of(top);
            files.retain(|file| !tools.made(file, &place_of(file, ignored)));
        }
        files
    }

    /// This has to come before `changes` are judged, while the safe has the earlier contents.
    pub(super) fn note_ignored(
        &mut self,
        changes: &[Change],
        ignored: &BTreeSet<RepoPath>,
    ) -> Result<()> {
        let project = &self.checkout.workspace.project;
        let tools = Tools::of(project.top());
        let mut counts = BTreeMap::<_, usize>::new();
        for change in changes.iter().filter(|it| it.now.is_ignored) {
            *counts.entry(place_of(&change.path, ignored)).or_default() += 1;
        }
        for change in changes {
            let Change { path, now, author, .. } = change;
            let file = project.top().join(path.to_path());
            let known = self.record.written.get(path);
            let before = self.record.files.get(path).filter(|it| it.is_a_file());
            let earlier = match known {
                Some(known) => known.earlier.clone(),
                None => before.filter(|it| it.is_ignored).map(|it| it.digest.clone()),
            };
            let is_candidate = now.is_ignored
                && now.is_a_file()
                && !file.is_symlink()
                && earlier.as_ref() != Some(&now.digest);
            let is_named = self.record.calls.values().any(|call| call.named.contains(path));
            let modified = record::modified(&file);
            let is_by_hand = || {
                let place = place_of(path, ignored);
                let is_generated = |it: RepoPath| {
                    it.name() != BUNDLE && self.checkout.repo.why_generated(&it, &[]).is_some()
                };
                counts[&place] <= MAX_WRITTEN_AT_ONCE
                    && !path.folders().any(is_generated)
                    && !tools.made(path, &place)
            };
            let is_written = is_candidate
                && !is_copy_of_template(&file)
                && match author {
                    _ if is_named => true,
                    // A new rule has covered it.
                    _ if before.is_some_and(|it| !it.is_ignored) => {
                        let was_work = change.share.is_none() && !self.is_left_out(path);
                        was_work && (self.record.named.contains(path) || is_by_hand())
                    }
                    Author::Person | Author::Tool => known.is_some() && earlier.is_none(),
                    // Programs keep their data in ignored files, and change it when they run.
                    _ if known.is_none() && earlier.is_some() && !is_code(path) => false,
                    _ => modified >= self.record.since && is_by_hand(),
                };
            if !is_written {
                self.forget_written(path);
                continue;
            }
            // After a build, the earlier content may be an old build.
            if known.is_none()
                && is_named
                && earlier.is_some()
                && self.record.safe.get(path) == earlier.as_ref()
            {
                safe::duplicate(&self.places_of(path).1, &earlier_copy(project, path))?;
            }
            self.record.written.insert(path.clone(), Written { earlier, modified });
        }
        Ok(())
    }

    /// Returns whether the file was taken for the agent's.
    pub(super) fn forget_written(&mut self, path: &RepoPath) -> bool {
        let was_known = self.record.written.remove(path).is_some();
        if was_known {
            let _ = fs::remove_file(earlier_copy(&self.checkout.workspace.project, path));
        }
        was_known
    }
}

/// The ignored folder that holds `path`, or else the file itself.
fn place_of(path: &RepoPath, ignored: &BTreeSet<RepoPath>) -> RepoPath {
    path.folders().find(|it| ignored.contains(it)).unwrap_or(path.clone())
}

fn earlier_copy(project: &Project, path: &RepoPath) -> PathBuf {
    record::folder_in(project).join(format!("earlier-{}", wf_base::digest(path.as_bytes())))
}

fn is_code(file: &RepoPath) -> bool {
    const CODE: &str = "py js mjs cjs jsx ts tsx rs go rb php sh c h cc cpp java kt lua";
    file.name().starts_with(".env") || CODE.split(' ').any(|it| path::extension(file) == Some(it))
}

/// Copying `.env.example` to `.env` is a part of setting up a clone.
fn is_copy_of_template(file: &Path) -> bool {
    ["example", "sample", "template", "dist"].iter().any(|ending| {
        let template = fs::read(format!("{}.{ending}", file.display()));
        template.is_ok_and(|template| fs::read(file).is_ok_and(|content| content == template))
    })
}
