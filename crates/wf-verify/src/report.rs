//! From the reviewers' outcomes to the result of the round.

use std::path::{Path, PathBuf};

use wf_base::file::{self, FileError};
use wf_base::text::{one_line, printable, shorten};
use wf_state::{Fate, Report, ReviewKind, ReviewerRun};

use crate::Request;
use crate::alike::Gist;
use crate::ledger::{self, Round};
use crate::reviewer::Outcome;
use crate::summary::Summary;

/// The result of a round.
#[derive(Debug)]
pub struct Reviewed {
    /// The decision and the ledger. Its summary is whole, and is worded for a person.
    pub report: Report,
    /// What an agent that has heard the earlier rounds is told.
    pub for_agent: String,
    /// What the person should know, though it does not block. The summary has these too.
    pub notes: Vec<String>,
}

pub(crate) fn of(request: &Request<'_>, outcomes: &[Outcome], replies_dir: &Path) -> Reviewed {
    let mut reviews = Vec::new();
    for outcome in outcomes {
        reviews.push(ledger::Review { reviewer: &outcome.reviewer, reply: outcome.reply.as_ref() });
    }
    let round = ledger::decide(request, &reviews);
    let mut reviewers = Vec::new();
    for (outcome, verdict) in outcomes.iter().zip(&round.verdicts) {
        reviewers.push(ReviewerRun {
            name: outcome.reviewer.clone(),
            verdict: *verdict,
            problem: outcome.problem.clone(),
            input_tokens: outcome.used.input_tokens,
            output_tokens: outcome.used.output_tokens,
            cost: outcome.used.cost,
            millis: outcome.elapsed.as_millis() as u64,
        });
    }
    // Failing to save the replies does not undo the round, whose findings are whole without them.
    let replies_note = match save_replies(request, outcomes, replies_dir) {
        Ok(path) => format!("The full replies are in {}", path.display()),
        Err(error) => format!("The full replies were not saved: {error}"),
    };
    let mut notes = new_notes(outcomes, request.known_notes);
    notes.extend(accepted_now(request, &round));
    let summary = Summary { request, round: &round, reviewers: &reviewers };
    let for_agent = summary.for_agent();
    let summary = summary.for_person(&notes, &replies_note);
    let report = Report { verdict: round.verdict, findings: round.findings, reviewers, summary };
    Reviewed { report, for_agent, notes }
}

fn new_notes(outcomes: &[Outcome], known: &[String]) -> Vec<String> {
    let mut gists: Vec<_> = known.iter().map(|note| Gist::of(note)).collect();
    let mut notes = Vec::new();
    for note in outcomes.iter().flat_map(|outcome| &outcome.reply).flat_map(|reply| &reply.notes) {
        let gist = Gist::of(note);
        if !gists.iter().any(|earlier| gist.resembles(earlier)) {
            gists.push(gist);
            notes.push(note.clone());
        }
    }
    notes
}

/// A fault that stays in the work is the person's business.
fn accepted_now(request: &Request<'_>, round: &Round) -> Vec<String> {
    let mut notes = Vec::new();
    for (before, after) in request.findings.iter().zip(&round.findings) {
        if before.fate == Fate::Open && after.is_accepted() {
            let ruling = after.alike.last().map_or("", String::as_str);
            let finding = shorten(&one_line(&after.text), 400);
            notes.push(format!("{finding} {}", one_line(ruling)));
        }
    }
    notes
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
