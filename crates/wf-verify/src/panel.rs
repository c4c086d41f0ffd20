//! Seats the reviewers, runs them all at once, and reports the round.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use wf_base::file::{self, FileError};
use wf_base::process::Cancel;
use wf_base::text::{one_line, printable};
use wf_state::{Report, ReviewKind, ReviewerRun};

use crate::prompt::{Material, Role};
use crate::reviewer::{Outcome, Reviewer};
use crate::{Background, Error, Progress, Request, extension, ledger, summary};

/// Who reviews, and how they are run.
#[derive(Clone, Debug)]
pub struct Panel {
    /// The program and arguments that start Pi.
    pub pi: Vec<String>,
    /// The models, as Pi names them. With none, Pi's default model reviews.
    pub models: Vec<String>,
    /// The thinking level; empty for Pi's default.
    pub thinking: String,
    /// The time for a reviewer's first attempt. After a time-out it gets twice as much.
    pub timeout: Duration,
    /// Whether someone is there to decide, rather than wait out a rate limit.
    pub person_present: bool,
    /// With nobody present, the wait before each new attempt after a rate limit.
    pub rate_limit_waits: Vec<Duration>,
    /// The project's root, where reviewers run.
    pub root: PathBuf,
    /// The `wf` program, which guards the reviewers' tool calls.
    pub wf_exe: PathBuf,
    /// The folder for the full replies. It is made if missing.
    pub replies_dir: PathBuf,
    /// Pi extensions to load, for the models that they provide.
    pub extensions: Vec<PathBuf>,
}

impl Panel {
    /// The usual [`rate_limit_waits`](Self::rate_limit_waits).
    pub const RATE_LIMIT_WAITS: [Duration; 3] =
        [Duration::from_secs(60), Duration::from_secs(120), Duration::from_secs(240)];

    /// The role and model of each reviewer. No model means Pi's default.
    fn seats(&self, request: &Request<'_>) -> Vec<(Role, Option<&str>)> {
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
        if request.quick {
            models.truncate(1);
        }
        let role = if request.kind == ReviewKind::Plan { Role::Plan } else { Role::Adversarial };
        let mut seats: Vec<_> = models.iter().map(|model| (role, *model)).collect();
        if request.kind == ReviewKind::Impl && !request.quick {
            seats.push((Role::SelfCritique, models[0]));
            if models.len() == 1 {
                seats.push((Role::Compliance, models[0]));
            }
        }
        seats
    }
}

/// Runs one round of review. `progress` is called from each reviewer's thread.
///
/// The round fails if any reviewer fails it, and then leaves an open finding. Otherwise it is
/// unavailable if any reviewer gave no usable answer, and then settles nothing.
pub fn review(
    request: &Request<'_>,
    panel: &Panel,
    cancel: &Cancel,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Report, Error> {
    review_with(request, &Background::default(), panel, cancel, progress)
}

/// Like [`review`], with more for reviewers to know.
pub fn review_with(
    request: &Request<'_>,
    background: &Background,
    panel: &Panel,
    cancel: &Cancel,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Report, Error> {
    if cancel.is_cancelled() {
        return Err(Error::Cancelled);
    }
    let scratch = tempfile::Builder::new()
        .prefix("wf-review-")
        .tempdir()
        .map_err(FileError::io("make a folder in", &std::env::temp_dir()))?;
    let material = Material::of(request, background, scratch.path());
    for (path, text) in &material.attachments {
        fs::write(path, text).map_err(FileError::io("write", path))?;
    }
    let guard = extension::install(scratch.path())?;
    let mut reviewers = Vec::new();
    for (role, model) in panel.seats(request) {
        let instructions = scratch.path().join(role.name()).with_extension("md");
        fs::write(&instructions, role.instructions(request))
            .map_err(FileError::io("write", &instructions))?;
        let name = match model {
            Some(model) => format!("{} ({})", role.name(), one_line(model)),
            None => role.name().to_owned(),
        };
        reviewers.push(Reviewer {
            name,
            model,
            instructions,
            guard: &guard,
            material: &material.text,
            request,
            panel,
            cancel,
            progress,
        });
    }
    let outcomes = run_all_at_once(&reviewers)?;
    Ok(report(request, &outcomes, &panel.replies_dir))
}

fn run_all_at_once(reviewers: &[Reviewer<'_>]) -> Result<Vec<Outcome>, Error> {
    std::thread::scope(|scope| {
        let mut threads = Vec::new();
        for reviewer in reviewers {
            threads.push(scope.spawn(|| reviewer.run()));
        }
        let mut outcomes = Vec::new();
        for thread in threads {
            match thread.join() {
                Ok(outcome) => outcomes.push(outcome?),
                Err(panic) => std::panic::resume_unwind(panic),
            }
        }
        Ok(outcomes)
    })
}

fn report(request: &Request<'_>, outcomes: &[Outcome], replies_dir: &Path) -> Report {
    let mut reviews = Vec::new();
    for outcome in outcomes {
        let reply = outcome.reply.as_ref().ok();
        reviews.push(ledger::Review { reviewer: &outcome.reviewer, reply });
    }
    let round = ledger::decide(request, &reviews);
    let mut reviewers = Vec::new();
    for (outcome, verdict) in outcomes.iter().zip(&round.verdicts) {
        reviewers.push(ReviewerRun {
            name: outcome.reviewer.clone(),
            verdict: *verdict,
            problem: outcome.reply.as_ref().err().map(|problem| problem.text().to_owned()),
            input_tokens: outcome.spent.input_tokens,
            output_tokens: outcome.spent.output_tokens,
            cost: outcome.spent.cost,
            millis: outcome.elapsed.as_millis() as u64,
        });
    }
    // Failing to save the replies does not undo the round, whose findings are whole without them.
    let replies_note = match save_replies(request, outcomes, replies_dir) {
        Ok(path) => format!("The full replies are in {}", path.display()),
        Err(error) => format!("The full replies were not saved: {error}"),
    };
    let summary = summary::summary(request, &round, &reviewers, &replies_note);
    Report { verdict: round.verdict, findings: round.findings, reviewers, summary }
}

/// Writes the replies to a new file in `folder`, and returns its path.
fn save_replies(
    request: &Request<'_>,
    outcomes: &[Outcome],
    folder: &Path,
) -> Result<PathBuf, FileError> {
    let mut text = String::new();
    for outcome in outcomes {
        text += &format!("# {}\n\n{}", outcome.reviewer, printable(&outcome.record));
    }
    let subject = match (request.kind, request.todo) {
        (ReviewKind::Plan, _) => "plan".to_owned(),
        (ReviewKind::Impl, None) => "impl".to_owned(),
        (ReviewKind::Impl, Some(number)) => format!("todo-{number}"),
    };
    let stem = format!("{subject}-round-{}", request.round);
    let mut path = folder.join(format!("{stem}.md"));
    let mut copy = 1;
    while path.exists() || !file::write_new(&path, text.as_bytes())? {
        copy += 1;
        path = folder.join(format!("{stem}-{copy}.md"));
    }
    Ok(path)
}
