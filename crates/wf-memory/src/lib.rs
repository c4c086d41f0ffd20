//! What a project has learned, and the part of it that a task needs.
//!
//! - [`Memory`] is everything under `.pi/`. Its [conventions](Memory::conventions) are always given
//!   to the agent, and its [`Rules`] when a file in play matches. [`mentioned_paths`] finds those
//!   files in a task, a plan or a command.
//! - [`project_memory`] and [`module_conventions`] are the two tools that change it.
//! - [`recall()`] picks the few solutions and entries that bear on a task; [`search`] lists matches.
//! - [`save_plan`] and [`save_solution`] write documents, [`checks()`] reads the reviewers' custom
//!   checks, and [`todo_section`] cuts a plan down to one TODO.
//! - [`brief`] puts it together with the stage guides, as the agent is given it.
//! - [`problems`] and [`unfinished_legacy_workflow`] say what needs a person's attention.
//!
//! [`Notes`] does the same for a project that keeps these somewhere else than in `docs/` and `.pi/`.
//!
//! Readers return what they understood together with a [`Problem`] for each thing they did not.
//! Writers return the paths they wrote, and leave alone a file that they did not understand.
//! Every path, in or out, is from the project's root.
//!
//! ```
//! use wf_memory::{Category, MemoryAction, MemoryCall, Query};
//!
//! let folder = tempfile::tempdir()?;
//! let project = wf_base::Project::locate(folder.path())?;
//! let call = MemoryCall {
//!     action: MemoryAction::Add,
//!     category: Some(Category::Gotchas),
//!     value: Some("A newline in a CSV field must be quoted".into()),
//!     index: None,
//! };
//! wf_memory::project_memory(&project, &call, &[], "2026-03-02".parse()?)?;
//!
//! let found = |text| {
//!     let query = Query { text, files: &[], budget_tokens: 500, limit: 5 };
//!     wf_memory::recall(&project, &query).0.len()
//! };
//! assert_eq!(found("Add a CSV export"), 1);
//! assert_eq!(found("Add a login page"), 0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod brief;
mod checks;
mod documents;
mod entry;
mod error;
mod folder;
mod front_matter;
mod json_file;
mod legacy;
mod memory;
mod module;
mod notes;
mod paths;
mod pattern;
mod plan;
mod recall;
mod rules;
mod store;
mod tokens;
mod tools;
mod unicode;

pub use checks::checks;
pub use documents::{Plan, Solution, save_plan, save_solution};
pub use entry::Category;
pub use error::{Error, Problem};
pub use legacy::unfinished_legacy_workflow;
pub use memory::{Listed, Memory};
pub use notes::{Notes, docs_are_a_site};
pub use paths::mentioned_paths;
pub use plan::todo_section;
pub use recall::{Hit, Kind, Query, recall, search};
pub use rules::Rules;
pub use tokens::estimate_tokens;
pub use tools::{
    MemoryAction, MemoryCall, ModuleAction, ModuleCall, Outcome, module_conventions, project_memory,
};

/// Everything wrong with the project's memory, convention, solution and check files.
pub fn problems(project: &wf_base::Project) -> Vec<Problem> {
    Notes::in_repository(project).problems()
}

impl Notes {
    /// As [`problems`].
    pub fn problems(&self) -> Vec<Problem> {
        let (_, mut problems) = self.memory();
        problems.extend(recall::solution_problems(self));
        problems.extend(checks::problems(self));
        problems
    }
}
