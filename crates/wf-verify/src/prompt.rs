//! What reviewers are told: instructions from `prompts/`, and the material, fenced as data.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use wf_base::text::{count, one_line};
use wf_state::{CheckOutcome, Fate, Finding, Proof, ProofResult, ReviewKind};

use crate::{Background, Request, diff, render_findings, test_edits};

/// About 40,000 tokens, which leaves a reviewer room to read the project.
const DIFF_BYTES: usize = 160_000;
const DIFF_SINCE_BYTES: usize = 60_000;
const LISTED_FILES: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Plan,
    Adversarial,
    SelfCritique,
    Compliance,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Plan => "plan",
            Self::Adversarial => "adversarial",
            Self::SelfCritique => "self-critique",
            Self::Compliance => "compliance",
        }
    }

    /// The system prompt.
    pub fn instructions(self, request: &Request<'_>) -> String {
        let role = match self {
            Self::Plan => include_str!("../prompts/plan.md"),
            Self::Adversarial => include_str!("../prompts/adversarial.md"),
            Self::SelfCritique => include_str!("../prompts/self-critique.md"),
            Self::Compliance => include_str!("../prompts/compliance.md"),
        };
        let severities = match request.kind {
            ReviewKind::Plan => include_str!("../prompts/severity-plan.md"),
            ReviewKind::Impl => include_str!("../prompts/severity-impl.md"),
        };
        let mut parts = vec![role, include_str!("../prompts/conduct.md"), severities];
        if request.findings.iter().any(|finding| request.must_settle(finding)) {
            parts.push(include_str!("../prompts/re-review.md"));
        }
        parts.push(include_str!("../prompts/reply.md"));
        parts.join("\n")
    }
}

/// The message that every reviewer of a round gets, and the files that it refers to.
pub(crate) struct Material {
    pub text: String,
    pub attachments: Vec<(PathBuf, String)>,
    folder: PathBuf,
}

impl Material {
    /// Attachments are named as if in `folder`; the caller writes them.
    pub fn of(request: &Request<'_>, background: &Background, folder: &Path) -> Self {
        let mut material =
            Self { text: String::new(), attachments: Vec::new(), folder: folder.to_owned() };
        let subject = if request.kind == ReviewKind::Plan { "plan" } else { "change" };
        material.say(&format!("# The {subject} to review, round {}", request.round));
        material.section("The task, as the person gave it", request.task);
        material.section(
            "What the person has said since, oldest first (this outranks the task and the plan)",
            &bullets(request.amendments),
        );
        material.section("The plan", request.plan);
        material.todos(request);
        material.section("The project's rules", &bullets(request.rules));
        for (name, text) in request.checks {
            let check = format!("{}\n\n{text}", one_line(name));
            material.section("A custom check of this project", &check);
        }
        material.preflight(request);
        if let Some(proof) = &background.proof {
            material.proof(proof);
        }
        material.section("The agent's notes (claims to verify, not facts)", request.notes);
        if request.kind == ReviewKind::Impl {
            material.change(request);
        }
        material.earlier_findings(request);
        if let Some(since) = request.diff_since_last_round {
            material.say("## The diff since the last round");
            material.diff(&diff::files(since), since, DIFF_SINCE_BYTES, "since-last-round");
        }
        material.say(&format!(
            "That is all the material. Review the {subject} as your instructions say, and end \
             with the verdict line."
        ));
        material
    }

    fn say(&mut self, paragraph: &str) {
        self.text += paragraph;
        self.text += "\n\n";
    }

    /// The fence is longer than any run of backticks in `text`, so nothing in it can close it.
    fn quote(&mut self, text: &str) {
        let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest.max(2) + 1);
        self.say(&format!("{fence}\n{}\n{fence}", text.trim_end_matches('\n')));
    }

    fn section(&mut self, title: &str, text: &str) {
        if !text.trim().is_empty() {
            self.say(&format!("## {title}"));
            self.quote(text);
        }
    }

    /// Adds a file for reviewers to read, and returns its path.
    fn attach(&mut self, name: &str, text: &str) -> String {
        let path = self.folder.join(name);
        self.attachments.push((path.clone(), text.to_owned()));
        path.display().to_string()
    }

    fn todos(&mut self, request: &Request<'_>) {
        let mut list = String::new();
        for (index, title) in request.todos.iter().enumerate() {
            list += &format!("{}. {}\n", index + 1, one_line(title));
        }
        self.section("The TODOs", &list);
        let Some(number) = request.subject() else { return };
        let scope = if number < request.todos.len() {
            "Earlier TODOs are done. Work that belongs to a later one is not missing."
        } else {
            "It is the last, so with it the whole task must be done."
        };
        self.say(&format!("This change is for TODO #{number}. {scope}"));
    }

    fn preflight(&mut self, request: &Request<'_>) {
        if request.preflight.is_empty() && request.kind == ReviewKind::Plan {
            return;
        }
        self.say("## Preflight");
        if request.preflight.is_empty() {
            self.say("No tests or linters were run, so nothing shows yet that this code works.");
        } else {
            self.say("wf ran these commands itself. You need not run them again.");
        }
        for result in request.preflight {
            let outcome = match result.outcome {
                CheckOutcome::Passed => "Passed",
                CheckOutcome::Failed => "Failed",
                CheckOutcome::TimedOut => "Timed out",
            };
            if result.outcome != CheckOutcome::Passed && request.excused.contains(&result.command) {
                self.say(&format!(
                    "{outcome}, as it did before the work began. The person has excused that, so \
                     only a failure that this change adds counts:"
                ));
            } else {
                self.say(&format!("{outcome}:"));
            }
            self.quote(&format!("$ {}\n{}", result.ran, result.output));
        }
    }

    fn proof(&mut self, proof: &Proof) {
        self.section("Whether the tests test the change, as wf found", &proof.detail);
        if proof.result == ProofResult::PassesWithout {
            self.say(
                "That is right only if no behaviour is meant to change. The agent's notes may say \
                 so. If behaviour does change, no test shows it.",
            );
        }
    }

    fn change(&mut self, request: &Request<'_>) {
        let files = diff::files(request.diff);
        self.section(
            "Edits to tests (these can make preflight pass by themselves: is each one called for?)",
            &test_edits::notable(&files).join("\n"),
        );
        self.say("## The diff");
        self.diff(&files, request.diff, DIFF_BYTES, "change");
        let in_diff: BTreeSet<_> =
            files.iter().flat_map(|file| [&file.path, &file.old_path]).collect();
        let mut not_in_diff = Vec::new();
        for path in request.changed {
            // The diff's paths start at the repository's root, which may be above the project's.
            let ending = format!("/{path}");
            if !in_diff.contains(path) && !in_diff.iter().any(|known| known.ends_with(&ending)) {
                not_in_diff.push(one_line(path));
            }
        }
        if !not_in_diff.is_empty() {
            self.say("These files changed too, and are not in the diff:");
            self.listing(&not_in_diff, "other");
        }
    }

    /// Shows up to `budget` bytes of a diff. If any is left out, `whole` is attached as `name`.
    fn diff(&mut self, files: &[diff::File<'_>], whole: &str, budget: usize, name: &str) {
        if files.is_empty() {
            self.say("It is empty: no file changed.");
            return;
        }
        let excerpts = diff::excerpts(files, budget);
        if !excerpts.iter().all(diff::Excerpt::is_whole) {
            let path = self.attach(&format!("{name}.diff"), whole);
            let is_cut = excerpts.iter().any(|it| !it.is_whole() && !it.is_summarised);
            let mut entries = Vec::new();
            for excerpt in &excerpts {
                if is_cut || excerpt.is_summarised {
                    entries.push(listing_entry(excerpt));
                }
            }
            if is_cut {
                self.say(&format!(
                    "It has {} and is too large to show whole. All of it is in {path}. Before you \
                     decide, read there what is not shown here; generated files need only a glance.",
                    count(files.len(), "file"),
                ));
            } else {
                self.say(&format!(
                    "These look like lock files or generated files, so they are only listed. If \
                     one bears on the change, or may be written by hand, read it in {path}."
                ));
            }
            self.listing(&entries, name);
        }
        let mut shown = String::new();
        for excerpt in excerpts.iter().filter(|excerpt| !excerpt.shown.is_empty()) {
            // The diff's last file may lack a final newline, and need not be shown last.
            shown += excerpt.shown.trim_end_matches('\n');
            shown.push('\n');
        }
        if !shown.is_empty() {
            self.quote(&shown);
        }
    }

    fn listing(&mut self, entries: &[String], name: &str) {
        self.quote(&entries[..entries.len().min(LISTED_FILES)].join("\n"));
        if entries.len() > LISTED_FILES {
            let path = self.attach(&format!("{name}-files.txt"), &entries.join("\n"));
            self.say(&format!("Those are the first {LISTED_FILES}. All are listed in {path}."));
        }
    }

    fn earlier_findings(&mut self, request: &Request<'_>) {
        let mut plan_remarks = Vec::new();
        let mut settled = Vec::new();
        let mut open = Vec::new();
        for finding in request.findings {
            if request.must_settle(finding) {
                open.push(finding);
            } else if request.covers(finding) {
                settled.push(finding);
            } else if request.kind == ReviewKind::Impl && is_plan_remark(finding) {
                plan_remarks.push(finding);
            }
        }
        self.section(
            "Remarks from the plan's review, which the agent was given",
            &render_findings(plan_remarks),
        );
        self.section(
            "Findings that are settled or do not block (do not raise these again without new cause)",
            &render_findings(settled),
        );
        self.section("Open findings, for you to settle", &render_findings(open));
    }
}

/// Whether the finding did not hold up the plan, but would block a change.
fn is_plan_remark(finding: &Finding) -> bool {
    finding.kind == ReviewKind::Plan
        && finding.fate == Fate::Noted
        && finding.severity.blocks(ReviewKind::Impl)
}

fn listing_entry(excerpt: &diff::Excerpt<'_>) -> String {
    let state = if excerpt.is_summarised {
        "generated, not shown"
    } else if excerpt.is_whole() {
        "shown"
    } else if excerpt.shown.is_empty() {
        "NOT SHOWN"
    } else {
        "ONLY ITS BEGINNING IS SHOWN"
    };
    let file = excerpt.file;
    let added = file.lines('+').count();
    let removed = file.lines('-').count();
    format!(
        "{} (+{added} -{removed}, from line {}): {state}",
        one_line(&file.path),
        file.first_line
    )
}

fn bullets(items: &[String]) -> String {
    items.iter().map(|item| format!("- {}\n", item.trim().replace('\n', "\n  "))).collect()
}
