//! Views of the repository's trees, in which the checks run.

mod unrecorded;

use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail};
use wf_base::process::Cancel;
use wf_base::{RepoPath, TreeId};
use wf_checks::Place;
use wf_git::{Export, Repo};
use wf_sandbox::{Differences, Kind, LastingCopy, Tree, Unavailable, View};
use wf_state::{CheckOutcome, CheckResult, Mode};

pub use self::unrecorded::Unrecorded;
use crate::Workspace;
use crate::checkout::{Checkout, leads_outside};

impl Checkout<'_> {
    /// Calls `run` in the best view of `tree` that `scripts` can be trusted in, and again in a copy
    /// if the view may be why one of its `results` is a failure.
    pub(crate) fn in_view<T>(
        &self,
        tree: &TreeId,
        scripts: &[&str],
        cancel: &Cancel,
        run: impl Fn(&dyn Place) -> Result<T>,
        results: impl Fn(&T) -> &[CheckResult],
    ) -> Result<Result<(View, T), Unavailable>> {
        let mut kind = Kind::Fastest;
        loop {
            let view = match self.view_of(tree, scripts, kind, cancel)? {
                Ok(view) => view,
                Err(unavailable) => return Ok(Err(unavailable)),
            };
            let ran = run(&Inside(&view))?;
            let mut failures = results(&ran).iter().filter(|it| it.outcome == CheckOutcome::Failed);
            if !failures.any(|failure| view.may_have_caused(&failure.output)) {
                return Ok(Ok((view, ran)));
            }
            kind = Kind::Copy;
        }
    }

    /// A view of `tree` that `scripts` can be trusted in.
    pub(crate) fn view_of(
        &self,
        tree: &TreeId,
        scripts: &[&str],
        kind: Kind,
        cancel: &Cancel,
    ) -> Result<Result<View, Unavailable>> {
        let top = self.workspace.project.top();
        let tree = GitTree { repo: &self.repo, id: tree, top, unrecorded: self.unrecorded(tree)? };
        match View::of(&self.workspace.site(), &tree, scripts, kind, cancel)? {
            Err(_) if cancel.is_cancelled() => bail!(wf_checks::Error::Cancelled),
            made => Ok(made),
        }
    }
}

/// Copies the project to the temp folder. It writes nothing in the project, so any stage permits it.
pub fn scratch_copy(workspace: &Workspace) -> Result<LastingCopy> {
    if workspace.project.repository.is_none() {
        return wf_sandbox::lasting_copy(&workspace.site(), None);
    }
    let repo = workspace.repo(Mode::Observes, &Cancel::default())?;
    let top = workspace.project.top();
    let head =
        GitTree { repo: &repo, id: &repo.head_tree()?, top, unrecorded: Unrecorded::default() };
    wf_sandbox::lasting_copy(&workspace.site(), Some(&head))
}

struct GitTree<'a> {
    repo: &'a Repo,
    id: &'a TreeId,
    top: &'a Path,
    unrecorded: Unrecorded,
}

impl Tree for GitTree<'_> {
    fn files(&self) -> Result<Vec<RepoPath>> {
        Ok(self.repo.files_in(self.id)?)
    }

    fn export_differences(&self, folder: &Path) -> Result<Differences> {
        let Export { written, mut absent } = self.repo.export_differences(self.id, folder)?;
        // A link to an environment is as much needed as an ignored one.
        absent.retain(|path| !leads_outside(self.top, path));
        let mut differences = Differences { written, absent };
        self.unrecorded.undo(self.repo, self.id, folder, &mut differences)?;
        Ok(differences)
    }

    fn lend_history(&self, copy: &Path) -> Result<()> {
        Ok(self.repo.lend_history(copy, self.id)?)
    }
}

/// A view as a place for the checks.
pub(crate) struct Inside<'a>(pub &'a View);

impl Place for Inside<'_> {
    fn enter(&self, shell: &mut Command, script: &str) {
        self.0.enter(shell, script);
    }

    fn translate(&self, output: String) -> String {
        self.0.translate(&output)
    }

    fn temp_dir(&self) -> Option<&Path> {
        self.0.scratch()
    }

    fn writes(&self) -> Option<&Path> {
        Some(self.0.writes())
    }
}
