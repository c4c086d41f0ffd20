//! The two tools through which the agent, and `wf memory`, read and change memory.

mod module_conventions;
mod project_memory;

use serde::Serialize;
use wf_base::file::Lock;
use wf_base::text::{one_line, shorten};
use wf_state::Project;

pub use self::module_conventions::{ModuleAction, ModuleCall, module_conventions};
pub use self::project_memory::{MemoryAction, MemoryCall, project_memory};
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

/// What the tools write is committed without review, so it must not loosen what reviewers enforce.
fn only_adds(loosens: bool) -> Result<(), Error> {
    let why = "During a workflow only the person can do that, with `wf memory` or an editor.";
    if loosens { Err(Error::Refused(why.to_owned())) } else { Ok(()) }
}

/// Held from reading a file to writing it, so that no change is lost to another process.
fn lock(project: &Project) -> Result<Lock, Error> {
    Ok(Lock::acquire(&project.make_state_dir()?.join("memory.lock"))?)
}

fn quote(text: &str) -> String {
    format!("\"{}\"", shorten(&one_line(text), 80))
}

/// The place among `listed` of the entry to remove, named by its `index` or its text.
fn choose(
    category: Category,
    listed: &[&Content],
    index: Option<usize>,
    value: Option<&str>,
) -> Result<usize, Error> {
    let value = value.map(str::trim).filter(|value| !value.is_empty());
    let by_text = value.and_then(|value| {
        let identity = Content::typed(category, value).identity();
        listed.iter().position(|it| it.identity() == identity || it.to_string() == value)
    });
    let refusal = match (index.or(by_text).or_else(|| value?.parse().ok()), value) {
        (None, None) => {
            return Err(Error::Usage("say which entry to remove: its index or its text".into()));
        }
        (None, Some(value)) => format!("no entry of {category} says {}", quote(value)),
        // Indexes shift with every removal, so one that is at odds with the text is out of date.
        (Some(place), Some(value)) if index.is_some() && by_text != index => {
            format!("{} is not at index {place}", quote(value))
        }
        (Some(place), _) if place < listed.len() => return Ok(place),
        (Some(place), _) => format!("{category} has no index {place}: it holds {}", listed.len()),
    };
    Err(Error::Refused(format!("{refusal}; list the entries to see their indexes, from 0")))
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
