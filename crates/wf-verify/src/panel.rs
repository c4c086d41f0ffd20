//! Seats the reviewers, and runs them side by side.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use jiff::SignedDuration;
use wf_base::file::FileError;
use wf_base::process::Cancel;
use wf_state::{Report, ReviewKind, ReviewerRole, ReviewerRun, Usage};

use crate::prompt::Material;
use crate::reviewer::{Outcome, Reviewer, Seat, Sitting};
use crate::scripts::Scripts;
use crate::{Error, Pi, Progress, Request};
use crate::{ledger, report};

/// Who reviews, and how they are run.
#[derive(Clone, Debug)]
pub struct Panel {
    /// The program that runs each model that names no other.
    pub pi: Pi,
    /// The `wf` program, which guards the reviewers' tool calls.
    pub wf_exe: PathBuf,
    /// The models, as the settings name them. With none, Pi's default model reviews.
    pub models: Vec<String>,
    /// The models to ask in turn when a reviewer's own gives no usable answer.
    pub fallback_models: Vec<String>,
    /// How many reviewers run at once; `None` for all.
    pub concurrency: Option<usize>,
    /// The thinking level; empty for Pi's default.
    pub thinking: String,
    /// How long a reviewer may stay silent. After a time-out it gets twice as much.
    pub timeout: Duration,
    /// How long one attempt may take, however busy it is.
    pub time_limit: Duration,
    /// The project's root, where reviewers run.
    pub root: PathBuf,
    /// The folder for the full replies. It is made if missing.
    pub replies_dir: PathBuf,
    /// A folder that keeps each finished review, so that the same round is not paid for twice.
    pub kept_dir: Option<PathBuf>,
}

impl Panel {
    /// A reviewer may start a server, which would answer for the code of a later round.
    pub(crate) fn marks_dir(&self) -> PathBuf {
        self.replies_dir.with_file_name("running")
    }

    /// Each model once. No model means Pi's default.
    fn distinct_models(&self) -> Vec<Option<&str>> {
        let mut models = Vec::new();
        for model in &self.models {
            let model = model.trim();
            if !model.is_empty() && !models.contains(&Some(model)) {
                models.push(Some(model));
            }
        }
        if models.is_empty() {
            models.push(None);
        }
        models
    }

    fn seats(&self, request: &Request<'_>) -> Vec<Seat<'_>> {
        let mut models = self.distinct_models();
        if request.quick {
            models.truncate(1);
        }
        let role = match request.kind {
            ReviewKind::Plan => ReviewerRole::Plan,
            ReviewKind::Impl => ReviewerRole::Adversarial,
        };
        let mut seats: Vec<_> = models.iter().map(|&model| Seat { role, model }).collect();
        if request.kind == ReviewKind::Plan || request.quick {
            return seats;
        }
        let mut raisers = request.open_findings().flat_map(|finding| &finding.raised_by);
        let has_open_finding = raisers.any(|raiser| raiser.role == ReviewerRole::SelfCritique);
        if request.diff_since_last_round.is_none() || has_open_finding {
            seats.push(Seat { role: ReviewerRole::SelfCritique, model: models[0] });
        }
        seats
    }
}

/// Is told how a round goes, from each reviewer's thread.
pub trait Listener: Sync {
    /// A reviewer does something new.
    fn progress(&self, news: Progress);

    /// A model has answered one request.
    fn used(&self, _usage: Usage) {}

    /// The dollars that are left under a cap. With one, [`may_spend`](Self::may_spend) has to be
    /// asked before each request.
    fn money_left(&self) -> Option<f64> {
        None
    }

    /// Whether a reviewer may make its next request. After a no, the round has to be cancelled.
    fn may_spend(&self) -> bool {
        true
    }

    /// How long to wait for a provider whose limit or outage should pass, perhaps after the time
    /// that it has `named`. With none, that is like any other error.
    fn wait_for(&self, _words: &str, _named: Option<SignedDuration>) -> Option<Duration> {
        None
    }
}

impl<F: Fn(Progress) + Sync> Listener for F {
    fn progress(&self, news: Progress) {
        self(news);
    }
}

/// Runs one round of review.
///
/// The round fails if any reviewer fails it, and then leaves an open finding. Otherwise it is
/// unavailable if any reviewer gave no usable answer, and then settles nothing.
pub fn review(
    request: &Request<'_>,
    panel: &Panel,
    cancel: &Cancel,
    listener: &dyn Listener,
) -> Result<Report, Error> {
    let folder = scratch_folder()?;
    let scratch = folder.path();
    let material = &Material::of(request, scratch)?;
    let scripts = &Scripts::new(request);
    let sitting = Sitting { request, material, scripts, panel, cancel, listener, scratch };
    let mut outcomes = run_side_by_side(&sitting, &panel.seats(request))?;
    ledger::require_rulings(request, &mut outcomes);
    Ok(report::of(request, &outcomes, &panel.replies_dir))
}

/// A model, and how it did.
type TriedModel<'a> = (Option<&'a str>, ReviewerRun);

/// Starts each of the panel's models as a reviewer is started, and asks it for a pass. Returns
/// each model with how it did. No model means Pi's default.
pub fn try_models<'a>(panel: &'a Panel, cancel: &Cancel) -> Result<Vec<TriedModel<'a>>, Error> {
    let folder = scratch_folder()?;
    let scratch = folder.path();
    let request = &Request::new(ReviewKind::Plan);
    let sitting = Sitting {
        request,
        scripts: &Scripts::new(request),
        material: &Material::for_trial(scratch),
        panel,
        cancel,
        listener: &|_| {},
        scratch,
    };
    let models = panel.distinct_models();
    let seats: Vec<_> =
        models.iter().map(|&model| Seat { role: ReviewerRole::Trial, model }).collect();
    let runs = run_side_by_side(&sitting, &seats)?.into_iter().map(|outcome| outcome.run);
    Ok(models.into_iter().zip(runs).collect())
}

fn scratch_folder() -> Result<tempfile::TempDir, FileError> {
    let temp_dir = std::env::temp_dir();
    let folder = tempfile::Builder::new().prefix("wf-review-").tempdir_in(&temp_dir);
    folder.map_err(FileError::io("make a folder in", &temp_dir))
}

/// The outcomes are in the order of `seats`. A provider caches a prompt only once it has begun to
/// answer, so the first reviewer on a model goes ahead, and any other waits for that.
fn run_side_by_side(sitting: &Sitting<'_>, seats: &[Seat<'_>]) -> Result<Vec<Outcome>, Error> {
    let next_seat = AtomicUsize::new(0);
    let is_cached: Vec<OnceLock<()>> = seats.iter().map(|_| OnceLock::new()).collect();
    let take_seats = || -> Result<_, Error> {
        let mut outcomes = Vec::new();
        loop {
            let position = next_seat.fetch_add(1, Ordering::SeqCst);
            let Some(&seat) = seats.get(position) else { return Ok(outcomes) };
            if let Some(first) = seats[..position].iter().position(|it| it.model == seat.model) {
                is_cached[first].wait();
            }
            let let_others_start = || _ = is_cached[position].set(());
            let outcome = Reviewer::run(sitting, seat, &let_others_start);
            let_others_start();
            outcomes.push((position, outcome?));
        }
    };
    let at_once = sitting.panel.concurrency.unwrap_or(usize::MAX).clamp(1, seats.len());
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..at_once).map(|_| scope.spawn(take_seats)).collect();
        let mut outcomes = Vec::new();
        for thread in threads {
            match thread.join() {
                Ok(taken) => outcomes.extend(taken?),
                Err(panic) => std::panic::resume_unwind(panic),
            }
        }
        outcomes.sort_by_key(|(position, _)| *position);
        Ok(outcomes.into_iter().map(|(_, outcome)| outcome).collect())
    })
}
