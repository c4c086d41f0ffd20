//! The plan's effects.

use anyhow::Result;
use wf_memory::brief::Subject;
use wf_state::{Outcome, ReviewKind};
use wf_verify::Request;

use super::{Job, run_preflight};
use crate::{env, pin};

impl Job<'_> {
    /// Takes the baseline while reviewers read the plan.
    pub(super) fn check_plan(&self, with_review: bool) -> Result<Outcome> {
        let (workflow, trees) = (self.workflow, self.trees()?);
        let mut tree = trees.repo.snapshot()?;
        let seen = trees.tracking.seen_tree.as_ref();
        let drift = seen.map(|seen| trees.work_between(seen, &tree)).transpose()?;
        let files = Subject::from_text(&self.env.project, self.plan_text().to_owned()).files;
        let (checks, only) =
            (workflow.missing_baseline(), workflow.start.quick.then_some(&files[..]));
        let (baseline, report) = std::thread::scope(|scope| {
            let baseline = scope.spawn(|| run_preflight(&self.reviewers(), &checks, &tree, only));
            let report = with_review.then(|| self.review(Request::new(ReviewKind::Plan), &files));
            (baseline.join().expect("preflight does not panic"), report.transpose())
        });
        let (baseline, report) = (baseline?, report?);
        if baseline.iter().any(|result| !result.cached) {
            tree = trees.repo.snapshot()?;
        }
        Ok(Outcome::PlanChecked { report, baseline, drift: drift.unwrap_or_default(), tree })
    }

    pub(super) fn plan_text(&self) -> &str {
        self.workflow.plan.as_ref().map_or("", |plan| &plan.text)
    }

    pub(super) fn save_plan(&self) -> Outcome {
        let plan = wf_memory::Plan {
            title: &self.workflow.title(),
            workflow_id: &self.workflow.id,
            date: env::today(),
            text: self.plan_text(),
        };
        self.saved(wf_memory::save_plan(&self.env.project, &plan), None)
    }

    /// `replaced` is a draft that was removed to make way.
    pub(super) fn saved(
        &self,
        path: Result<String, wf_memory::Error>,
        replaced: Option<String>,
    ) -> Outcome {
        let path = path.map(|path| self.workflow.path_from_top(&path)).map_err(|e| e.to_string());
        let written = pin::digests(&self.env.project, path.clone().into_iter().chain(replaced));
        Outcome::Saved(path, written)
    }
}
