//! Going back to the start of a TODO.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use wf_state::{Mode, Tracking, Undo};

use super::Job;
use crate::authors::{Author, Witness};
use crate::workspace::private_git_dir;

impl Job<'_> {
    pub(super) fn undo(&self) -> Result<Undo> {
        let checkout = self.checkout()?;
        if let Some(moved) = self.head_moved(&checkout)? {
            return Ok(Undo::HeadMoved(moved));
        }
        if !checkout.knows_its_base() {
            bail!(
                "git has pruned its record of how this TODO began, so nothing was undone; take \
                 the changes back by hand, or carry on with implDone"
            );
        }
        let (work, survey) = checkout.surveyed_work()?;
        let changed = work.changed_paths();
        let workflow = Witness::new(&checkout)?.workflow;
        let mut spared =
            BTreeSet::from_iter(workflow.tracking.iter().flat_map(Tracking::left_out_paths));
        spared.extend(work.links.iter().cloned());
        // In a file that both have changed, the person's change is made again without the agent's.
        let mut persons = BTreeMap::new();
        let shared = changed.iter().filter(|path| spared.contains(*path));
        let agents = checkout.repo.entries(&work.tree, shared.clone())?;
        for (path, untouched) in checkout.repo.entries(&checkout.untouched, shared)? {
            let Some((both, _)) = workflow.share_of(&path) else { continue };
            let edit = [agents[&path].as_deref(), both.as_deref()];
            if let Some(content) = checkout.repo.replay(edit, untouched.as_deref())? {
                spared.remove(&path);
                persons.insert(path, content);
            }
        }
        spared.extend(
            work.left_out.iter().filter(|path| self.workflow.keeps_new_file(path)).cloned(),
        );
        spared.extend(work.own.keys().filter(|path| !changed.contains(path)).cloned());
        // A second try has the same name, and so finds what the first one saved.
        let id = &self.workflow.id;
        let name = format!("refs/wf/undo/{id}-{}", checkout.tracking.undos + 1);
        let message = format!("Discarded by wf undo in {id}");
        let target = checkout.repo.with_files(&checkout.untouched, &persons)?;
        survey.undo(&target, &spared, &name, &message)?;
        Witness::new(&checkout)?.credit(persons.keys().cloned(), Author::Tool)?;
        Witness::new(&checkout)?.give_to_person(&persons.into_keys().collect())?;

        let mut git = "git".to_owned();
        if checkout.tracking.mode == Mode::Private {
            let git_dir = private_git_dir(&self.workspace.project);
            let top = self.workspace.project.top().to_string_lossy();
            git = shlex::try_join([
                "git",
                "--git-dir",
                &git_dir.to_string_lossy(),
                "--work-tree",
                &top,
            ])?;
        }
        Ok(Undo::Discarded { saved: checkout.repo.undo_refs(&name)?, git })
    }
}
