//! What reviewers are told: instructions from `prompts/`, and the material, fenced as data.

use std::path::{Path, PathBuf};

use wf_base::text::{count, one_line};
use wf_state::{CheckOutcome, Fate, Finding, ReviewKind};

use crate::{Request, diff, render_findings, test_edits};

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
    pub fn of(request: &Request<'_>, folder: &Path) -> Self {
        let mut it =
            Self { text: String::new(), attachments: Vec::new(), folder: folder.to_owned() };
        let subject = if request.kind == ReviewKind::Plan { "plan" } else { "change" };
        it.say(&format!("# The {subject} to review, round {}", request.round));
        it.section("The task, as the person gave it", request.task);
        it.section(
            "What the person has said since, oldest first (this outranks the task and the plan)",
            &bullets(request.amendments),
        );
        it.section("The plan", request.plan);
        it.todos(request);
        it.section("The project's rules", &bullets(request.rules));
        for (name, text) in request.checks {
            it.section("A custom check of this project", &format!("{}\n\n{text}", one_line(name)));
        }
        it.preflight(request);
        it.section("The agent's notes (claims to verify, not facts)", request.notes);
        if request.kind == ReviewKind::Impl {
            it.change(request);
        }
        it.ledger(request);
        it.say(&format!(
            "That is all the material. Review the {subject} as your instructions say, and end \
             with the verdict line."
        ));
        it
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

    fn attach(&mut self, name: &str, text: &str) -> String {
        let path = self.folder.join(name);
        self.attachments.push((path.clone(), text.to_owned()));
        path.display().to_string()
    }

    fn todos(&mut self, request: &Request<'_>) {
        let numbered =
            request.todos.iter().zip(1..).map(|(title, n)| format!("{n}. {}", one_line(title)));
        self.section("The TODOs", &numbered.collect::<Vec<_>>().join("\n"));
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
        self.say(match request.preflight {
            [] => "No tests or linters were run, so nothing shows yet that this code works.",
            _ => "wf ran these commands itself. You need not run them again.",
        });
        for result in request.preflight {
            let outcome = match result.outcome {
                CheckOutcome::Passed => "Passed",
                CheckOutcome::Failed => "Failed",
                CheckOutcome::TimedOut => "Timed out",
            };
            let is_excused =
                result.outcome != CheckOutcome::Passed && request.excused.contains(&result.command);
            let excuse = ", as it did before the work began. The person has excused that, so only \
                          a failure that this change adds counts";
            self.say(&format!("{outcome}{}:", if is_excused { excuse } else { "" }));
            self.quote(&format!("$ {}\n{}", result.ran, result.output));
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
        let in_diff: std::collections::BTreeSet<_> =
            files.iter().flat_map(|file| [&file.path, &file.old_path]).collect();
        let is_shown = |path: &String| {
            in_diff.contains(path) || in_diff.iter().any(|it| it.ends_with(&format!("/{path}")))
        };
        let unshown: Vec<_> =
            request.changed.iter().filter(|path| !is_shown(path)).map(|it| one_line(it)).collect();
        if !unshown.is_empty() {
            self.say("These files changed too, and are not in the diff:");
            self.listing(&unshown, "other");
        }
    }

    fn diff(&mut self, files: &[diff::File<'_>], whole: &str, budget: usize, name: &str) {
        if files.is_empty() {
            return self.say("It is empty: no file changed.");
        }
        if whole.len() <= budget {
            return self.quote(whole);
        }
        let path = self.attach(&format!("{name}.diff"), whole);
        let shown = diff::fit(files, budget);
        self.say(&format!(
            "It has {} and is too large to show whole. All of it is in {path}. Before you decide, \
             read there what is not shown here; generated files need only a glance.",
            count(files.len(), "file"),
        ));
        let entry = |(file, shown): (&diff::File<'_>, &usize)| {
            let state = match *shown {
                0 => "NOT SHOWN",
                bytes if bytes < file.text.len() => "ONLY ITS BEGINNING IS SHOWN",
                _ => "shown",
            };
            let (added, removed) = (file.lines('+').count(), file.lines('-').count());
            let (path, line) = (one_line(&file.path), file.first_line);
            format!("{path} (+{added} -{removed}, from line {line}): {state}")
        };
        self.listing(&files.iter().zip(&shown).map(entry).collect::<Vec<_>>(), name);
        self.quote(
            &files.iter().zip(shown).map(|(file, end)| &file.text[..end]).collect::<String>(),
        );
    }

    fn listing(&mut self, entries: &[String], name: &str) {
        self.quote(&entries[..entries.len().min(LISTED_FILES)].join("\n"));
        if entries.len() > LISTED_FILES {
            let path = self.attach(&format!("{name}-files.txt"), &entries.join("\n"));
            self.say(&format!("Those are the first {LISTED_FILES}. All are listed in {path}."));
        }
    }

    fn ledger(&mut self, request: &Request<'_>) {
        let list = |wanted: &dyn Fn(&Finding) -> bool| {
            render_findings(request.findings.iter().filter(|finding| wanted(finding)))
        };
        if request.kind == ReviewKind::Impl {
            self.section(
                "Remarks from the plan's review, which the agent was given",
                &list(&|it| {
                    it.kind == ReviewKind::Plan
                        && it.fate == Fate::Noted
                        && it.severity.blocks(request.kind)
                }),
            );
        }
        self.section(
            "Findings that are settled or do not block (do not raise these again without new cause)",
            &list(&|it| request.covers(it) && it.fate != Fate::Open),
        );
        self.section("Open findings, for you to settle", &list(&|it| request.must_settle(it)));
        if let Some(since) = request.diff_since_last_round {
            self.say("## The diff since the last round");
            self.diff(&diff::files(since), since, DIFF_SINCE_BYTES, "since-last-round");
        }
    }
}

fn bullets(items: &[String]) -> String {
    items.iter().map(|item| format!("- {}\n", item.trim().replace('\n', "\n  "))).collect()
}
