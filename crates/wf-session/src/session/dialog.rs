//! Questions as a host's dialogs put them.

use serde_json::json;
use wf_engine::trust::Demands;
use wf_memory::Notes;
use wf_state::{Answer, Workflow};

use super::protocol::{Dialog, DialogOption};
use crate::report::settings;
use crate::report::status;
use crate::words::{Asking, Spelling};

/// The options at plan approval that are not choices of the hold.
pub const EDIT_PLAN: &str = "edit";
pub const EDIT_PREFLIGHT: &str = "preflight";
pub const EDIT_CHECKS: &str = "checks";
/// The options at the finished work that are not choices of the hold.
pub const SHOW_DIFF: &str = "diff";
pub const EDIT_WORDS: &str = "words";
/// The answer that makes only some of a pull request's feedback the task.
pub const PICK: &str = "pick";
/// The answer that makes text from the forge the task.
pub const START: &str = "start";
pub const TRUST: &str = "trust";
pub const WITHOUT_TRUST: &str = "without";
/// The two ways on for a second Pi.
pub const TAKE_OVER: &str = "take over";
pub const WORKTREE: &str = "worktree";
/// The two answers to a tentative workflow's first blocked write.
pub const PLAN_IT: &str = "plan";
pub const LEAVE: &str = "leave";

/// A longer question would push the options off a small terminal.
const QUESTION_LINES: usize = 5;

impl DialogOption {
    pub fn new(choice: &str, meaning: &str) -> Self {
        let label = format!("{choice}: {meaning}");
        Self { choice: choice.to_owned(), label, note_title: None, prefill: None }
    }

    /// Whether it needs neither an editor nor a pager.
    pub fn fits_a_form(&self) -> bool {
        self.prefill.is_none() && self.choice != SHOW_DIFF
    }

    fn with_note(self, title: &'static str, prefill: Option<String>) -> Self {
        Self { note_title: Some(title), prefill, ..self }
    }
}

impl Dialog {
    pub fn of(asking: &Asking, workflow: Option<&Workflow>) -> Self {
        let mut options = Vec::new();
        let mut plan = None;
        for &answer in &asking.answers {
            let Spelling { word, shown, meaning } = Spelling::of(answer);
            let option = DialogOption { choice: word.into(), ..DialogOption::new(shown, meaning) };
            options.push(match answer {
                Answer::RevisePlan | Answer::ReviseResult | Answer::Replan => {
                    option.with_note("What should change?", None)
                }
                Answer::Tell => option.with_note("Your answer", None),
                _ => option,
            });
            match (answer, workflow) {
                (Answer::PushAndOpen, Some(workflow)) => {
                    options.push(DialogOption::new(SHOW_DIFF, "read the diff"));
                    options.push(edit_words(
                        "change the title, description or commit messages",
                        workflow,
                    ));
                }
                (Answer::PostReplies, Some(workflow)) => {
                    options.push(edit_words("change them", workflow));
                }
                (Answer::RevisePlan, Some(workflow)) => {
                    plan = Some(workflow.plan_text().to_owned());
                    options.extend(editing_options(workflow, plan.clone()));
                }
                _ => {}
            }
        }
        // The details stay on screen, where an answered question would mislead.
        let (question, details) = match asking.overview.as_str() {
            "" => fitted(&asking.text),
            overview => (asking.text.clone(), Some(overview.to_owned())),
        };
        let identity = json!([asking.whole(), plan, workflow.map(Workflow::epoch)]);
        Self {
            id: wf_base::digest(identity.to_string().as_bytes()),
            question,
            unattended: status::question(asking),
            details,
            plan,
            options,
        }
    }

    /// `demands` are the project's settings that wait for the person's trust.
    pub fn about_trust(demands: &Demands) -> Self {
        let options = vec![
            DialogOption::new(WITHOUT_TRUST, "go on without them"),
            DialogOption::new(TRUST, "apply them in this clone, until they change"),
        ];
        let question = format!(
            "This project's settings would load code or widen the guard. Do you trust them?\n{}",
            settings::demands(demands)
        );
        Self { question, options, ..Self::default() }
    }

    /// The first option is what would happen with no answer.
    pub fn about_notes() -> Self {
        let options = vec![
            DialogOption::new(Notes::LOCAL, "keep them in this clone, out of every commit"),
            DialogOption::new(
                Notes::REPOSITORY,
                "commit them, in docs/ and .pi/, for the whole team",
            ),
        ];
        let question =
            "Where should wf keep its plans and what it learns in this project?".to_owned();
        Self { question, options, ..Self::default() }
    }

    pub fn for_second_pi(running: &str, has_task: bool) -> Self {
        let mut options = Vec::new();
        if has_task {
            options.push(DialogOption::new(WORKTREE, "start my task in a checkout of its own"));
        }
        options.push(DialogOption::new(
            TAKE_OVER,
            "run that workflow from here; the other then only reads",
        ));
        options.push(DialogOption::new("cancel", "only read here"));
        let mut question = format!("Another agent is running a workflow here: {running}");
        if !has_task {
            question += "\nTo start a task beside it, use /workflow --worktree TASK.";
        }
        Self { question, options, ..Self::default() }
    }

    /// `items` are the parts of `text` that can be picked.
    pub fn about_forge_text(id: String, text: &str, items: &[String]) -> Self {
        let mut options = vec![DialogOption::new(START, "start a workflow for it")];
        if items.len() > 1 {
            let pick = DialogOption::new(PICK, "work on only some of it");
            options.push(pick.with_note("Which labels? Such as: C1 K1", None));
        }
        options.push(DialogOption::new("cancel", "start nothing"));
        Self {
            id,
            question: "Other people wrote the text above. Should it become the task?".to_owned(),
            details: Some(wf_base::text::paragraphs([text.to_owned(), items.join("\n")])),
            options,
            ..Self::default()
        }
    }

    pub fn plan_or_leave(request: &str) -> Self {
        Self {
            question: format!("The agent wants to change files for \"{request}\"."),
            options: vec![
                DialogOption::new(PLAN_IT, "run a new cycle for this"),
                DialogOption::new(LEAVE, "leave the workflow, and let the agent work as usual"),
            ],
            ..Self::default()
        }
    }
}

fn edit_words(meaning: &str, workflow: &Workflow) -> DialogOption {
    let option = DialogOption { choice: EDIT_WORDS.into(), ..DialogOption::new("edit", meaning) };
    option.with_note(
        "Edit what is sent; the title and the description are at the top",
        Some(crate::editing::document(workflow)),
    )
}

fn editing_options(workflow: &Workflow, plan: Option<String>) -> [DialogOption; 3] {
    const TITLE: &str = "Commands to run before each review, one a line";
    let checks = workflow.commands_with_proposal();
    let commands =
        checks.iter().map(|check| workflow.spelled(&check.command)).collect::<Vec<_>>().join("\n");
    [
        DialogOption::new(EDIT_PLAN, "read or change the plan")
            .with_note("The plan. If you change it, it goes back to the agent.", plan),
        DialogOption::new(EDIT_CHECKS, "change the commands, for this workflow alone")
            .with_note(TITLE, Some(workflow.commands_to_edit())),
        DialogOption::new(EDIT_PREFLIGHT, "change the commands, for every workflow in this clone")
            .with_note(TITLE, Some(commands)),
    ]
}

/// The question in a few lines, and the whole of it if anything had to be left out.
fn fitted(question: &str) -> (String, Option<String>) {
    let mut lines: Vec<_> = question.lines().filter(|line| !line.trim().is_empty()).collect();
    if lines.len() <= QUESTION_LINES {
        return (lines.join("\n"), None);
    }
    // A command's output is indented, and its first line alone says nothing.
    lines.retain(|line| !line.starts_with("    "));
    lines.truncate(QUESTION_LINES - 1);
    lines.push("(The rest is above.)");
    (lines.join("\n"), Some(question.to_owned()))
}
