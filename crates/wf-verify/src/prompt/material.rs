//! What goes into the message to reviewers, and in which order.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::json;
use wf_base::file::FileError;
use wf_base::text::one_line;
use wf_state::{CheckOutcome, Fate, Location, ProofResult, ReviewKind, Severity, Tests};

use super::fit::{Block, Material, attach};
use crate::evidence;
use crate::reply::settle::ids_in;
use crate::submission::Expected;
use crate::{Request, diff, render_findings};

/// Every request of every reviewer pays for these, so a long one is shown only in part.
const INSTRUCTIONS_BYTES: usize = 24_000;
const LISTING_BYTES: usize = 12_000;
const PASSED_LINES: usize = 6;

impl Material {
    /// Files for reviewers to read are written into `folder`.
    pub fn of(request: &Request<'_>, folder: &Path) -> Result<Self, FileError> {
        let open = request.open_findings().map(|finding| finding.id.clone()).collect();
        let unfixed = request.open_findings().filter(|finding| finding.is_seen_unfixed());
        let unfixed = unfixed.map(|finding| finding.id.clone()).collect();
        let material = Self {
            blocks: Vec::new(),
            subject: Vec::new(),
            expected: Expected { kind: request.kind, open, unfixed },
            id: identity(request),
            folder: folder.to_owned(),
        };
        let mut writer = Writer { request, material };
        writer.write()?;
        let mut material = writer.material;
        for text in material.blocks.iter_mut().map(Block::text_mut).chain(&mut material.subject) {
            *text = (request.screen)(text);
        }
        Ok(material)
    }

    /// A message that asks only for a pass.
    pub fn for_trial(folder: &Path) -> Self {
        Self {
            blocks: vec![Block::Words("There is nothing to review. Hand in a pass.".to_owned())],
            subject: Vec::new(),
            expected: Expected { kind: ReviewKind::Plan, open: Vec::new(), unfixed: Vec::new() },
            id: String::new(),
            folder: folder.to_owned(),
        }
    }
}

/// Notes, messages and the checks' output are left out: they differ from one hand-in of the same
/// work to the next, and none is a fact about it.
fn identity(request: &Request<'_>) -> String {
    let open: Vec<_> = request.open_findings().collect();
    let results: Vec<_> = request.preflight.iter().map(|it| (&it.command, it.outcome)).collect();
    let all = json!([
        [request.task, request.plan, request.diff],
        (request.amendments, request.todos, request.rules, request.changed, request.excused),
        [request.instructions, request.checks],
        [request.conventions, request.left_out],
        (request.kind, request.todo, request.round, request.diff_since_last_round),
        (open, results, request.tree, request.circumstances),
    ]);
    wf_base::digest(all.to_string().as_bytes())
}

struct Writer<'a> {
    request: &'a Request<'a>,
    material: Material,
}

impl Writer<'_> {
    fn write(&mut self) -> Result<(), FileError> {
        let request = self.request;
        self.task();
        self.standards();
        if request.kind == ReviewKind::Plan {
            self.subject("The plan", vec![request.plan.to_owned()]);
            self.todos();
            self.say(format!("# The plan to review, round {}", request.round));
            self.quote(
                "The commands that wf runs before each review, unless the plan changes them",
                &bullets(request.commands),
            );
            self.quote("The project's rules", &bullets(request.rules));
        } else {
            self.quote("The plan", request.plan);
            self.todos();
            self.say("# The change to review");
            self.work()?;
        }
        self.open_findings();
        self.named_remarks();
        self.settled_findings();
        self.quote_up_to(
            LISTING_BYTES,
            "Notes that the person has had already (do not repeat these)",
            &bullets(self.request.known_notes),
        );
        Ok(())
    }

    fn say(&mut self, words: impl Into<String>) {
        self.material.blocks.push(Block::Words(words.into()));
    }

    fn quote(&mut self, title: &str, text: &str) {
        self.quote_up_to(usize::MAX, title, text);
    }

    fn quote_up_to(&mut self, limit: usize, title: &str, text: &str) {
        if !text.trim().is_empty() {
            let quote = Block::Quote { title: title.to_owned(), text: text.to_owned(), limit };
            self.material.blocks.push(quote);
        }
    }

    fn subject(&mut self, title: &str, pieces: Vec<String>) {
        self.material.blocks.push(Block::Subject { title: title.to_owned() });
        self.material.subject = pieces;
    }

    /// The change, and what wf has found out about it. What a later round alters comes last.
    fn work(&mut self) -> Result<(), FileError> {
        let request = self.request;
        self.scope()?;
        self.plan_remarks();
        self.quote("The project's rules", &bullets(request.rules));
        if let Some(tree) = request.base_tree {
            let base = &tree[..tree.len().min(12)];
            self.say(format!("`git show {base}:PATH` prints a file as it was before this change."));
        }
        if let Some(since) = request.diff_since_last_round {
            let text = diff::shown_texts(&wf_base::diff::files(request.diff)).concat();
            self.material.blocks.push(Block::WholeDiff(text));
            self.change("The diff since the last round", since)?;
        } else {
            self.change("The diff", request.diff)?;
        }
        self.say(format!("That is the change to review, round {}.", request.round));
        self.quote("More about this TODO, from wf", request.circumstances);
        self.checks();
        self.proof();
        self.agents_notes();
        self.quote_up_to(
            LISTING_BYTES,
            "Files that stay out of the commit, so the change must work without their state on disk",
            &lines(self.request.left_out.iter().map(|path| one_line(path))),
        );
        Ok(())
    }

    fn task(&mut self) {
        self.quote("The task, as the person gave it", self.request.task);
        self.quote(
            "The conversation since: what the person said, oldest first (a request of theirs changes the \
             task; a question or a remark does not)",
            &bullets(self.request.amendments),
        );
    }

    fn todos(&mut self) {
        let Request { plan, todos, .. } = self.request;
        let has_heading = |(number, title)| plan.contains(&format!("TODO #{number}: {title}"));
        if (1..).zip(todos.iter()).all(has_heading) {
            return;
        }
        let list =
            (1..).zip(*todos).map(|(number, title)| format!("{number}. {}", one_line(title)));
        self.quote("The TODOs", &lines(list));
    }

    fn scope(&mut self) -> Result<(), FileError> {
        let Some(number) = self.request.subject() else { return Ok(()) };
        if number < self.request.todos.len() {
            self.say(format!(
                "This change is for TODO #{number}. Earlier TODOs are done. Work that belongs to a \
                 later one is not missing."
            ));
            return Ok(());
        }
        self.say(format!(
            "This change is for TODO #{number}, the last. So also check that the whole task is \
             delivered now, as the person put it: a part that no TODO has done is CRITICAL."
        ));
        let earlier = self.request.earlier_diff;
        if !earlier.is_empty() {
            let path = attach(&self.material.folder, &(self.request.screen)(earlier), "diff")?;
            let title = format!("What the earlier TODOs changed (their diff is in {path})");
            self.quote_up_to(LISTING_BYTES, &title, &lines(diff::outline(earlier)));
        }
        Ok(())
    }

    fn plan_remarks(&mut self) {
        let Request { findings, todos, .. } = self.request;
        let number = self.request.subject().unwrap_or(1);
        let remarks = findings.iter().filter(|finding| {
            finding.severity > Severity::Info && finding.is_plan_remark_for(number, todos.len())
        });
        self.quote(
            "Remarks from the plan's review, which the agent was given and may have dealt with",
            &render_findings(remarks),
        );
    }

    fn standards(&mut self) {
        let Request { instructions, conventions, checks, .. } = self.request;
        let named = |name: &str, text: &str| format!("{}:\n\n{text}\n", one_line(name));
        let files: Vec<_> =
            instructions.iter().map(|(name, text)| named(name, text.trim())).collect();
        let title = "The project's instructions to those who change it, from before this work";
        self.quote_up_to(INSTRUCTIONS_BYTES, title, &files.join("\n"));
        self.quote("The project's conventions", &bullets(conventions));
        let checks: Vec<_> = checks.iter().map(|(name, text)| named(name, text)).collect();
        self.quote("The project's custom checks", &checks.join("\n"));
    }

    fn checks(&mut self) {
        if self.request.preflight.is_empty() {
            return self.say(
                "No tests or linters were run, so nothing shows yet that this works. You may run \
                 them.",
            );
        }
        let mut results = String::new();
        for result in self.request.preflight {
            let (outcome, is_failure) = match result.outcome {
                CheckOutcome::Passed if result.tests.none_ran() => ("No test ran.", false),
                CheckOutcome::Passed => ("Passed.", false),
                CheckOutcome::Failed => ("Failed.", true),
                CheckOutcome::TimedOut => ("Timed out.", true),
            };
            let excuse = if is_failure && self.request.excused.contains(&result.command) {
                " The person has excused that, so only a failure that this change adds counts."
            } else {
                ""
            };
            let mut output = result.output.trim_end();
            // Of a pass, only the totals at the end say anything, and wf may have those already.
            if !is_failure && matches!(result.tests, Tests::Read(_)) {
                output = "";
            } else if !is_failure
                && let Some((at, _)) = output.rmatch_indices('\n').nth(PASSED_LINES - 1)
            {
                output = &output[at + 1..];
            }
            let counts =
                evidence::counts(&result.tests).map(|it| format!(" ({it})")).unwrap_or_default();
            results += &format!("$ {}\n{outcome}{counts}{excuse}\n{output}\n", result.ran);
        }
        if !self.request.unsteady.is_empty() {
            results += &evidence::unsteady(&self.request.unsteady.iter().cloned().collect());
        }
        self.quote("Commands that wf ran itself (you need not run them again)", &results);
    }

    fn proof(&mut self) {
        let Some(proof) = self.request.proof else { return };
        let has_no_news = proof.result == ProofResult::NotRun && proof.suspected.total == 0;
        if has_no_news && self.request.preflight.is_empty() {
            return;
        }
        self.quote("What the tests show, as wf found by running them", &evidence::proof(proof));
        if proof.lost.total + proof.rewritten.total + proof.suspected.total > 0 {
            self.say(
                "Check that the task calls for each test that is skipped, removed or changed. One \
                 that was given up, loosened or made to expect a result that the task does not ask \
                 for is CRITICAL.",
            );
        }
        if let Some(finding) = self.request.open_findings().find(|it| it.is_measured()) {
            self.say(format!(
                "{} is what wf has just seen, so it is neither `fixed` nor mistaken. Rule it \
                 `acceptable` only if no behaviour changes, or none that a test here could show. \
                 Otherwise it is `open`: say what a test has to assert.",
                finding.id
            ));
        }
    }

    fn agents_notes(&mut self) {
        self.quote("The agent's notes (claims to verify, not facts)", self.request.notes);
        self.quote_up_to(
            LISTING_BYTES,
            "The commit messages, oldest first (claims too)",
            &bullets(self.request.commit_messages),
        );
    }

    fn change(&mut self, title: &str, shown_diff: &str) -> Result<(), FileError> {
        let all_files = wf_base::diff::files(self.request.diff);
        let files = wf_base::diff::files(shown_diff);
        self.subject(title, diff::shown_texts(&files));
        self.quote(
            "Edits to how tests are run (these can make the checks pass by themselves: is each one called for?)",
            &self.request.test_edits.join("\n"),
        );
        let mut listed = String::new();
        for file in &files {
            if let Some(reason) = diff::reason_to_list(file) {
                listed +=
                    &format!("{}: {reason}, from line {}\n", diff::counts(file), file.first_line);
            }
        }
        if !listed.is_empty() {
            let path = attach(&self.material.folder, &(self.request.screen)(shown_diff), "diff")?;
            let title = format!(
                "Files that are only listed (if one bears on the change, or may be written by \
                 hand, read it in {path})"
            );
            self.quote_up_to(LISTING_BYTES, &title, &listed);
        }
        let in_diff: BTreeSet<_> =
            all_files.iter().flat_map(|file| [&*file.path, &*file.old_path]).collect();
        // The diff's paths start at the repository's root, which may be above the project's.
        let is_in_diff = |path: &str| {
            let ending = format!("/{path}");
            in_diff.contains(path) || in_diff.iter().any(|known| known.ends_with(&ending))
        };
        let others = self.request.changed.iter().filter(|path| !is_in_diff(path));
        let others = lines(others.map(|path| one_line(path)));
        self.quote_up_to(LISTING_BYTES, "Changed too, and not in the diff", &others);
        Ok(())
    }

    fn open_findings(&mut self) {
        let text = render_findings(self.request.open_findings());
        if !text.is_empty() {
            self.material.blocks.push(Block::Findings(text));
        }
    }

    /// An id such as F3 means nothing to a reviewer who has not seen that remark.
    fn named_remarks(&mut self) {
        let Request { notes, amendments, findings, .. } = self.request;
        let mut named = ids_in(notes);
        named.extend(amendments.iter().flat_map(|said| ids_in(said)));
        let remarks = findings.iter().filter(|finding| {
            let is_remark = finding.severity == Severity::Info && finding.fate == Fate::Noted;
            is_remark && named.contains(&finding.id)
        });
        let title = "Earlier remarks that the notes or the person refer to";
        self.quote_up_to(LISTING_BYTES, title, &render_findings(remarks));
    }

    /// Their places are enough to keep them from being raised again.
    fn settled_findings(&mut self) {
        let request = self.request;
        let waived = request.covered_findings().filter(|it| it.fate == Fate::Waived);
        let title = "Findings that the person has waived (do not raise these)";
        self.quote(title, &render_findings(waived));
        let mut places = Vec::new();
        for finding in request.covered_findings() {
            let fate = match finding.fate {
                Fate::Open | Fate::Fixed | Fate::Waived => continue,
                Fate::Withdrawn => "withdrawn",
                Fate::Accepted => "accepted",
                Fate::Noted => "noted",
            };
            let Some(Location { path, line }) = finding.place.files.first() else { continue };
            let line = line.map(|line| format!(":{line}")).unwrap_or_default();
            places.push(format!("{path}{line} ({fate})"));
        }
        let title =
            "Places of earlier findings that do not block (raise one again only with new cause)";
        self.quote_up_to(LISTING_BYTES, title, &lines(places));
    }
}

fn lines(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().map(|item| item + "\n").collect()
}

fn bullets(items: &[String]) -> String {
    items.iter().map(|item| format!("- {}\n", item.trim().replace('\n', "\n  "))).collect()
}
