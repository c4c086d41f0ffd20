//! What a project has learned, and the part of it that a task needs.
//!
//! [`Notes`] is a project with the places that hold its notes: the clone's own folder, or `docs/`
//! and `.pi/`.
//!
//! - [`Notes::memory`] reads its [`Memory`]. The [conventions](Memory::conventions) are always given
//!   to the agent, and the [`Rules`] when a file in play matches. [`mentioned_paths`] finds those
//!   files in a task, a plan or a command.
//! - [`Notes::project_memory`] and [`Notes::module_conventions`] are the two tools that change it.
//! - [`Notes::recall`] picks the few solutions and entries that bear on a task, and
//!   [`Notes::search`] lists matches.
//! - [`Notes::save_plan`] and [`Notes::save_solution`] write documents, [`checks()`] reads the
//!   reviewers' custom checks, and [`todo_section`] cuts a plan down to one TODO.
//! - [`brief`] puts it together with the stage guides, as the agent is given it.
//! - [`Notes::problems`] and [`unfinished_legacy_workflow`] say what needs a person's attention.
//!
//! Readers return what they understood together with a [`Problem`] for each thing they did not.
//! Writers return the paths they wrote, and leave alone a file that they did not understand.
//! Every path, in or out, is from the project's root, but a note outside it has an absolute one.
//!
//! ```
//! use wf_memory::{Category, MemoryAction, MemoryCall, Notes, Query};
//!
//! let folder = tempfile::tempdir()?;
//! let notes = Notes::new(&wf_base::Project::locate(folder.path())?, None, None, &[]);
//! let call = MemoryCall {
//!     action: MemoryAction::Add,
//!     category: Some(Category::Gotchas),
//!     value: Some("A newline in a CSV field must be quoted".into()),
//!     index: None,
//! };
//! notes.project_memory(&call, &[], "2026-03-02".parse()?)?;
//!
//! let found = |text| {
//!     let query = Query { text, files: &[], budget_tokens: 500, limit: 5 };
//!     notes.recall(&query).0.len()
//! };
//! assert_eq!(found("Add a CSV export"), 1);
//! assert_eq!(found("Add a login page"), 0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod checks;
mod documents;
mod entry;
mod error;
mod folder;
mod front_matter;
mod json_file;
mod legacy;
mod markdown;
mod memory;
mod module;
mod notes;
mod paths;
mod pattern;
mod plan;
mod recall;
mod rules;
mod store;
mod subject;
mod tokens;
mod tools;
mod unicode;

pub use checks::checks;
pub use documents::{Plan, Solution, is_saved_document};
pub use entry::Category;
pub use error::{Error, Problem};
pub use legacy::unfinished_legacy_workflow;
pub use memory::{Listed, Memory};
pub use notes::Notes;
pub use paths::mentioned_paths;
pub use plan::todo_section;
pub use recall::{Hit, Kind, Query};
pub use rules::Rules;
pub use subject::Subject;
pub use tokens::estimate_tokens;
pub use tools::{MemoryAction, MemoryCall, ModuleAction, ModuleCall, Outcome};

impl Notes {
    /// Everything wrong with the project's memory, convention, solution and check files.
    pub fn problems(&self) -> Vec<Problem> {
        let (_, mut problems) = self.memory();
        problems.extend(recall::solution_problems(self));
        problems.extend(checks::problems(self));
        problems
    }
}
