//! The one definition of a pass: what a single reply decides, whatever the other reviewers say.

use std::path::Path;

use wf_base::RepoPath;
use wf_base::diff::{File, files};
use wf_state::{Fate, Finding, ReviewKind, Severity, Verdict};

use crate::alike::{Gist, Index};
use crate::place::own_words;
use crate::reply::settle::ids_in;
use crate::{Opinion, Raised, Request, Ruling, Settlement};

/// A reply's reasons to fail the work, and its other remarks.
pub(crate) struct Judgement<'a> {
    /// Its rulings that an earlier finding is still open.
    pub kept_open: Vec<&'a Settlement>,
    /// Its findings, in the order written, each with whether it blocks.
    pub findings: Vec<(&'a Raised, bool)>,
    /// Why it fails although it names nothing that blocks.
    pub unexplained_failure: Option<&'static str>,
}

impl Judgement<'_> {
    pub fn verdict(&self) -> Verdict {
        let fails = !self.kept_open.is_empty()
            || self.findings.iter().any(|(_, blocks)| *blocks)
            || self.unexplained_failure.is_some();
        if fails { Verdict::Fail } else { Verdict::Pass }
    }
}

pub(crate) fn judge<'a>(request: &Request<'_>, reply: &'a Opinion) -> Judgement<'a> {
    let earlier_round = EarlierRound::of(request);
    let mut findings = Vec::new();
    let waived: Vec<_> = request.covered_findings().filter(|it| it.fate == Fate::Waived).collect();
    let required: Vec<_> = request.covered_findings().filter(|it| it.is_required()).collect();
    let mut is_failure_moot = false;
    for raised in &reply.findings {
        let is_moot = earlier_round.as_ref().is_some_and(|round| round.makes_late(raised))
            || repeats(raised, &waived);
        is_failure_moot |= is_moot;
        let blocks =
            (raised.severity.blocks(request.kind) && !is_moot) || repeats(raised, &required);
        findings.push((raised, blocks));
    }
    let is_waived = |said: &&Settlement| waived.iter().any(|finding| finding.id == said.id);
    // Only the person can let a finding stand that they have required a fix for.
    let is_unfixed = |said: &&Settlement| match said.ruling {
        Ruling::Open => true,
        Ruling::Fixed => false,
        _ => required.iter().any(|finding| finding.id == said.id),
    };
    let (overruled, kept_open): (Vec<_>, Vec<_>) =
        reply.settlements.iter().filter(is_unfixed).partition(is_waived);
    is_failure_moot |= !overruled.is_empty();
    let mut judgement = Judgement { kept_open, findings, unexplained_failure: None };
    if judgement.verdict() == Verdict::Pass {
        judgement.unexplained_failure = match reply.verdict {
            Some(Verdict::Pass) => None,
            // Reviewers are told to answer FAIL for any warning, so a late or waived one explains it.
            Some(_) if is_failure_moot => None,
            Some(_) => Some("FAIL without a blocking finding"),
            None => Some("No verdict"),
        };
    }
    judgement
}

/// Only the same place and nearly the same words count, since a mistake here would let a fault by.
fn repeats(raised: &Raised, findings: &[&Finding]) -> bool {
    findings.iter().any(|finding| {
        let gist = Gist::of_statement(&raised.statement);
        let is_repeat = |statement| gist.repeats_in_file(&Gist::of_statement(statement));
        let own = finding.statement();
        raised.severity <= finding.severity && finding.alike().chain([&own]).any(is_repeat)
    })
}

/// What the panel has already seen of a change. A new warning about a part that it has seen, and
/// that is unchanged since, is late and does not block. Otherwise reviews might never end.
struct EarlierRound<'a> {
    /// The paths that the whole change touches.
    changed: &'a [RepoPath],
    diff_since: &'a str,
    files_since: Vec<File<'a>>,
    /// The paths that the open findings name.
    paths_in_question: Vec<&'a str>,
    /// The earlier findings that are severe enough to block, whatever became of them.
    severe_findings: Index,
}

impl<'a> EarlierRound<'a> {
    fn of(request: &'a Request<'a>) -> Option<Self> {
        let diff_since = request.diff_since_last_round?;
        let files_since = files(diff_since);
        let earlier: Vec<_> = request.covered_findings().collect();
        if request.kind != ReviewKind::Impl || files_since.is_empty() || earlier.is_empty() {
            return None;
        }
        let mut paths_in_question = Vec::new();
        let mut severe_findings = Index::default();
        for (number, finding) in earlier.into_iter().enumerate() {
            if finding.fate == Fate::Open {
                paths_in_question.extend(finding.place.files.iter().map(|file| file.path.as_str()));
            }
            if finding.severity.blocks(request.kind) {
                severe_findings.insert(number, Gist::of_statement(&finding.statement()));
            }
        }
        let changed = request.changed;
        Some(Self { changed, diff_since, files_since, paths_in_question, severe_findings })
    }

    fn makes_late(&self, raised: &Raised) -> bool {
        let words = own_words(&raised.statement);
        if raised.severity != Severity::Warning || !ids_in(&words).is_empty() {
            return false;
        }
        let files = &raised.statement.place.files;
        if files.is_empty() || !files.iter().all(|file| self.is_settled_file(&file.path)) {
            return false;
        }
        // A change can break a caller in another file, and then the finding names the changed code.
        let mut names = pattern!(r"`([A-Za-z_][A-Za-z0-9_]{2,})[`(]").captures_iter(&words);
        if names.any(|name| self.diff_since.contains(&name[1])) {
            return false;
        }
        let gist = Gist::of_statement(&raised.statement);
        !self.severe_findings.candidates(&gist).any(|(_, earlier)| gist.resembles(earlier))
    }

    /// Whether the file was reviewed before, is untouched since, and has no open finding.
    fn is_settled_file(&self, named: &str) -> bool {
        let is_named = |path: &str| is_same_file(path, named);
        self.changed.iter().any(|path| is_named(path))
            && !self.files_since.iter().any(|file| is_named(&file.path) || is_named(&file.old_path))
            && !self.paths_in_question.iter().any(|path| is_named(path))
    }
}

/// Reviewers may leave out a path's folders, or add those above the project.
fn is_same_file(one: &str, other: &str) -> bool {
    Path::new(one).ends_with(other) || Path::new(other).ends_with(one)
}
