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
use crate::{Error, Progress, Request, extension, ledger, summary};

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

    fn seats(&self, request: &Request<'_>) -> Vec<(Role, Option<&str>)> {
        let mut models = Vec::new();
        for model in self.models.iter().map(|model| model.trim()).filter(|it| !it.is_empty()) {
            if !models.contains(&Some(model)) {
                models.push(Some(model));
            }
        }
        let first = models.first().copied().flatten();
        if request.quick || models.is_empty() {
            models = vec![first];
        }
        let role = if request.kind == ReviewKind::Plan { Role::Plan } else { Role::Adversarial };
        let mut seats: Vec<_> = models.iter().map(|model| (role, *model)).collect();
        if request.kind == ReviewKind::Impl && !request.quick {
            seats.push((Role::SelfCritique, first));
            seats.extend((models.len() == 1).then_some((Role::Compliance, first)));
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
    if cancel.is_cancelled() {
        return Err(Error::Cancelled);
    }
    let scratch = (tempfile::Builder::new().prefix("wf-review-").tempdir())
        .map_err(FileError::io("make a folder in", &std::env::temp_dir()))?;
    let write =
        |path: &Path, text: &str| fs::write(path, text).map_err(FileError::io("write", path));
    let material = Material::of(request, scratch.path());
    material.attachments.iter().try_for_each(|(path, text)| write(path, text))?;
    let guard = extension::install(scratch.path())?;
    let mut reviewers = Vec::new();
    for (role, model) in panel.seats(request) {
        let instructions = scratch.path().join(role.name()).with_extension("md");
        write(&instructions, &role.instructions(request))?;
        reviewers.push(Reviewer {
            name: model
                .map_or(role.name().to_owned(), |it| format!("{} ({})", role.name(), one_line(it))),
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
    let outcomes = std::thread::scope(|scope| {
        let threads: Vec<_> = reviewers.iter().map(|it| scope.spawn(|| it.run())).collect();
        (threads.into_iter())
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect::<Result<Vec<_>, _>>()
    })?;
    let named: Vec<_> = reviewers.iter().map(|it| it.name.as_str()).zip(&outcomes).collect();
    Ok(report(request, &named, &panel.replies_dir))
}

fn report(request: &Request<'_>, outcomes: &[(&str, &Outcome)], replies_dir: &Path) -> Report {
    let reviews: Vec<_> = outcomes
        .iter()
        .map(|(reviewer, outcome)| ledger::Review { reviewer, reply: outcome.reply.as_ref().ok() })
        .collect();
    let round = ledger::decide(request, &reviews);
    let reviewers: Vec<_> = (outcomes.iter().zip(&round.verdicts))
        .map(|((name, outcome), verdict)| ReviewerRun {
            name: (*name).to_owned(),
            verdict: *verdict,
            problem: outcome.reply.as_ref().err().map(|problem| problem.text().to_owned()),
            input_tokens: outcome.spent.input_tokens,
            output_tokens: outcome.spent.output_tokens,
            cost: outcome.spent.cost,
            millis: outcome.elapsed.as_millis() as u64,
        })
        .collect();
    // The round is paid for, and its findings are whole without the file.
    let replies = match save_replies(request, outcomes, replies_dir) {
        Ok(path) => format!("The full replies are in {}", path.display()),
        Err(error) => format!("The full replies were not saved: {error}"),
    };
    let summary = summary::summary(request, &round, &reviewers, &replies);
    Report { verdict: round.verdict, findings: round.findings, reviewers, summary }
}

fn save_replies(
    request: &Request<'_>,
    outcomes: &[(&str, &Outcome)],
    folder: &Path,
) -> Result<PathBuf, FileError> {
    let text: String = outcomes
        .iter()
        .map(|(name, it)| format!("# {name}\n\n{}", printable(&it.record)))
        .collect();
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
