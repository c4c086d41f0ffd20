//! Keeping the person's changes out of the work, unless they say otherwise.

use std::collections::BTreeSet;

use wf_base::RepoPath;

use super::Step;
use crate::{
    Authorship, Effect, LeftOut, Notice, Omission, Refusal, Rescue, Share, Stage, TakenBack,
    TodoStatus,
};

impl Step {
    pub(super) fn seen(&mut self, Authorship { shares, unnamed, rescues }: Authorship) {
        let mut newly_theirs = Vec::new();
        for (path, share) in shares {
            let Some((content, share)) = share else {
                // An agreement to split the file holds again if their change comes back.
                self.tracking().left_out.remove(&path);
                self.workflow.custody.shared.remove(&path);
                continue;
            };
            if self.tracking().left_out.insert(path.clone(), LeftOut::Kept(content)).is_none() {
                newly_theirs.push(path.clone());
            }
            match share {
                Share::Whole => self.workflow.custody.shared.remove(&path),
                Share::Part(edit) => self.workflow.custody.shared.insert(path, edit),
            };
        }
        self.workflow.custody.unnamed.extend(unnamed);
        if !newly_theirs.is_empty() {
            self.announce(Notice::Theirs(newly_theirs.into_iter().collect()));
        }
        for rescue in rescues {
            if let Rescue::Files { files, folder, .. } = &rescue {
                self.workflow.custody.rescued.push(folder.clone());
                if files.total == 0 {
                    continue;
                }
            }
            self.announce(Notice::Rescued(rescue));
        }
    }

    /// Returns whether the file was left out.
    pub(super) fn release(&mut self, path: &RepoPath) -> bool {
        let custody = &mut self.workflow.custody;
        custody.shared.remove(path);
        custody.split.remove(path);
        custody.excluded.remove(path);
        custody.unnamed.remove(path);
        self.tracking().left_out.remove(path).is_some()
    }

    pub(super) fn keep(&mut self, paths: Vec<RepoPath>) -> Result<(), Refusal> {
        self.workflow.tracking.as_ref().ok_or(Refusal::NotPrepared)?;
        self.drop_check();
        if self.workflow.pending.is_some() {
            return Err(Refusal::Busy);
        }
        self.request(Effect::Keep(paths));
        Ok(())
    }

    pub(super) fn kept(&mut self, files: BTreeSet<RepoPath>, taken_back: Option<TakenBack>) {
        self.workflow.custody.unnamed.retain(|path| !files.contains(path));
        self.announce(Notice::Kept(files.into_iter().collect()));
        let Some(taken_back) = taken_back else { return };
        self.tracking().go_back(&taken_back);
        let commits = taken_back.commits;
        for commit in &commits {
            self.workflow.replace_commit(commit.clone(), None);
        }
        // All that those commits held is tested and reviewed again, as a part of one TODO.
        let workflow = &mut self.workflow;
        if workflow.current().is_none() {
            workflow.todos.last_mut().expect("a commit is a TODO's").status = TodoStatus::Active;
        }
        workflow.last_review = None;
        workflow.interventions += 1;
        if workflow.stage != Stage::Plan {
            workflow.hold = None;
            self.rework();
        }
        self.announce(Notice::TakenBack(commits));
    }

    pub(super) fn take_in(&mut self, paths: Vec<RepoPath>) -> Result<(), Refusal> {
        let tracking = self.workflow.tracking.as_ref().ok_or(Refusal::NotPrepared)?;
        let places = BTreeSet::from_iter(paths.iter().cloned());
        let left_out = tracking.left_out.keys().chain(self.omitted_links());
        let files: BTreeSet<_> = left_out.filter(|it| it.is_within(&places)).cloned().collect();
        if files.is_empty() {
            return Err(Refusal::NotLeftOut(paths));
        }
        for path in &files {
            self.release(path);
        }
        self.workflow.custody.taken_in.extend(files.iter().cloned());
        self.announce(Notice::Included(files.into_iter().collect()));
        Ok(())
    }

    fn omitted_links(&self) -> impl Iterator<Item = &RepoPath> {
        self.workflow.log.iter().flat_map(|entry| match &entry.notice {
            Notice::Omitted(Omission::Links(links)) => &links.first[..],
            _ => &[],
        })
    }
}
