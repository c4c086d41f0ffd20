//! The two tools through which the agent, and `wf memory`, read and change memory.

mod module_conventions;
mod project_memory;

use serde::Serialize;
use wf_base::Project;
use wf_base::file::Lock;
use wf_base::text::gist;

pub use self::module_conventions::{ModuleAction, ModuleCall};
pub use self::project_memory::{MemoryAction, MemoryCall};
use crate::entry::{Category, Content};
use crate::{Error, Problem};

/// What a tool did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Outcome {
    /// The answer, for a person or the agent.
    pub text: String,
    /// The files that were written or deleted.
    pub written: Vec<String>,
}

impl Outcome {
    fn listing(mut lines: Vec<String>, if_empty: &str, problems: &[Problem]) -> Self {
        if lines.is_empty() {
            lines.push(if_empty.to_owned());
        }
        lines.extend(problems.iter().map(|problem| format!("warning: {problem}")));
        Self { text: lines.join("\n"), written: Vec::new() }
    }
}

/// The refusal for an agent that tries to take something away. What the tools write is committed
/// without review, so it must not loosen what reviewers enforce.
fn only_the_person_may() -> Error {
    let why = "During a workflow only the person can do that, with `wf memory` or an editor.";
    Error::Refused(why.to_owned())
}

/// Hold this from reading a file to writing it, so that no change is lost to another process.
fn lock(project: &Project) -> Result<Lock, Error> {
    project.make_state_dir()?;
    // Work trees share the notes of their clone, so they share the lock.
    Ok(Lock::acquire(&project.clone_dir().join("memory.lock"))?)
}

fn quote(text: &str) -> String {
    format!("\"{}\"", gist(text, 80))
}

/// The index in `listed` of the entry to remove. A call names it by `index`, by `value` or by both.
/// The value is the entry's text, or its index if no entry has that text.
fn index_to_remove(
    category: Category,
    listed: &[&Content],
    index: Option<usize>,
    value: Option<&str>,
) -> Result<usize, Error> {
    let refuse = |why: String| {
        Err(Error::Refused(format!("{why}; list the entries to see their indexes, from 0")))
    };
    let value = value.map(str::trim).filter(|value| !value.is_empty());
    let with_text = value.and_then(|value| index_of_text(category, listed, value));
    let chosen = match (index, value) {
        (None, None) => {
            return Err(Error::Usage("say which entry to remove: its index or its text".into()));
        }
        // Indexes shift with every removal, so one that is at odds with the text is out of date.
        (Some(index), Some(value)) if with_text != Some(index) => {
            return refuse(format!("{} is not at index {index}", quote(value)));
        }
        (Some(index), _) => index,
        (None, Some(value)) => match with_text.or(value.parse().ok()) {
            Some(index) => index,
            None => return refuse(format!("no entry of {category} says {}", quote(value))),
        },
    };
    if chosen >= listed.len() {
        return refuse(format!("{category} has no index {chosen}: it holds {}", listed.len()));
    }
    Ok(chosen)
}

/// `text` may be the entry as it was typed, or as a listing shows it.
fn index_of_text(category: Category, listed: &[&Content], text: &str) -> Option<usize> {
    let identity = Content::typed(category, text).identity();
    listed.iter().position(|content| content.identity() == identity || content.to_string() == text)
}

fn check_room(what: &str, held: usize, limit: usize) -> Result<(), Error> {
    if held < limit {
        return Ok(());
    }
    Err(Error::Refused(format!(
        "there are {held} {what} and the limit is {limit}, so nothing was saved; remove some \
         that no longer matter, then try again"
    )))
}
