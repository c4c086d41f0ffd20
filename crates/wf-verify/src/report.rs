//! From the reviewers' outcomes to the result of the round.

use std::path::{Path, PathBuf};

use wf_base::file::{self, FileError};
use wf_base::text::{gist, list, one_line, printable};
use wf_state::{Fate, Note, Report, ReviewKind};

use crate::alike::Gist;
use crate::ledger::{self, Round};
use crate::reviewer::Outcome;
use crate::summary::Summary;
use crate::{Request, comment_text, diff, finding_text};

pub(crate) fn of(request: &Request<'_>, outcomes: &[Outcome], replies_dir: &Path) -> Report {
    let round = ledger::decide(request, outcomes);
    let reviewers: Vec<_> = outcomes.iter().map(|outcome| outcome.run.clone()).collect();
    // Failing to save the replies does not undo the round, whose findings are whole without them.
    let replies_note = match save_replies(request, outcomes, replies_dir) {
        Ok(path) => format!("The full replies are in {}", path.display()),
        Err(error) => format!("The full replies were not saved: {error}"),
    };
    let mut notes = new_notes(request, outcomes);
    notes.extend(accepted_now(request, &round));
    notes.extend(files_not_shown(request));
    let summary = Summary { request, round: &round, reviewers: &reviewers };
    let for_agent = summary.for_agent();
    let summary = summary.for_person(&notes, &replies_note);
    Report {
        verdict: round.verdict,
        findings: round.findings,
        reviewers,
        notes,
        summary,
        for_agent,
    }
}

fn new_notes(request: &Request<'_>, outcomes: &[Outcome]) -> Vec<Note> {
    let mut gists: Vec<_> = request.known_notes.iter().map(|note| Gist::of(note)).collect();
    let mut notes = Vec::new();
    for note in outcomes.iter().flat_map(|outcome| &outcome.reply).flat_map(|reply| &reply.notes) {
        let gist = Gist::of(note);
        if !gists.iter().any(|earlier| gist.resembles(earlier)) {
            gists.push(gist);
            notes.push(Note { todo: request.subject(), text: note.clone(), finding: None });
        }
    }
    notes
}

fn files_not_shown(request: &Request<'_>) -> Option<Note> {
    let files = list(diff::unread(request.diff), 10);
    let text = format!("The review was not shown what changed in {files}.");
    let is_news = !files.is_empty() && !request.known_notes.contains(&text);
    is_news.then(|| Note { todo: request.subject(), text, finding: None })
}

/// A fault that stays in the work is the person's business.
fn accepted_now(request: &Request<'_>, round: &Round) -> Vec<Note> {
    let mut notes = Vec::new();
    for (before, after) in request.findings.iter().zip(&round.findings) {
        if before.fate == Fate::Open && after.fate == Fate::Accepted {
            let ruling = after.comments.last().map(comment_text).unwrap_or_default();
            let finding = gist(&finding_text(after), 400);
            let text = format!("{finding} {}", one_line(&ruling));
            notes.push(Note { todo: request.subject(), text, finding: Some(after.id.clone()) });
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
        text += &format!("# {}\n\n{}", outcome.run.name, printable(&outcome.record));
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
