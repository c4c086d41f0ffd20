//! What the work in hand is about, which decides what is recalled for it.

use wf_base::Project;
use wf_state::{Errand, Workflow};

use crate::{Rules, mentioned_paths, todo_section};

/// What the work in hand is about.
#[derive(Clone, Debug, Default)]
pub struct Subject {
    /// The task, or the TODO with its part of the plan.
    pub query: String,
    /// The files in play, from the root.
    pub files: Vec<String>,
}

impl Subject {
    /// A subject given in words, with the paths that they name in play.
    pub fn from_text(project: &Project, query: String) -> Self {
        Self { files: mentioned_paths(project, &query), query }
    }

    /// The task while planning; afterwards, the current TODO.
    pub fn of(project: &Project, workflow: &Workflow) -> Self {
        let task = &workflow.start.description;
        let accepted = workflow.plan.as_ref().filter(|plan| plan.accepted);
        let Some((plan, (number, todo))) = accepted.zip(workflow.current()) else {
            return Self::from_text(project, task.clone());
        };
        let is_only_todo = workflow.todos.iter().filter(|todo| !todo.locked).count() == 1;
        let detail = match (&todo.errand, todo_section(&plan.text, number, &todo.title)) {
            (Some(Errand::Wish(words) | Errand::Hook(words)), _) => words,
            (None, Some(section)) => section,
            (None, None) if is_only_todo => &plan.text,
            (None, None) => task,
        };
        let mut subject = Self::from_text(project, format!("{}\n{detail}", todo.title));
        if let Some(attempt) = &workflow.attempt {
            // The files that the agent has already changed are in play too.
            let mut changed = workflow.paths_from_root(&attempt.files);
            changed.retain(|path| !subject.files.contains(path));
            subject.files.extend(changed);
        }
        subject
    }
}

impl Rules {
    /// The rules that `workflow` has pinned.
    pub fn pinned_by(workflow: &Workflow) -> Self {
        serde_json::from_value(workflow.pinned.rules.clone()).unwrap_or_default()
    }
}
