//! Settings and commands, as people read them.

use serde_json::Value;
use wf_base::{Project, text};
use wf_engine::Workspace;
use wf_engine::commands::Listing;
use wf_engine::settings::{self, Caveat};
use wf_engine::trust::Demands;

use crate::words;

/// A setting's value.
pub fn shown(value: &Value) -> String {
    match value {
        Value::Null => "(unset)".to_owned(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// Why a setting does not do what one might think.
pub fn warning(caveat: &Caveat) -> String {
    match caveat {
        Caveat::TakenForFolder(place) => {
            format!("\"{place}\" is taken for a folder to commit; `local` commits no notes")
        }
        Caveat::OverriddenHere(key) => format!(
            "saved, but this clone's own setting overrides it; `wf settings unset --local {key}` \
             removes that"
        ),
        Caveat::SetForClone(key) => {
            format!("{key} is your own statement, so this is for your clone and not the project.")
        }
        Caveat::OverriddenByProject => {
            format!("saved, but here {} overrides it", Project::SETTINGS)
        }
        Caveat::Waiting(keys, destination) => {
            let stays = destination.as_ref().map(words::destination);
            let stays = stays.map(|it| format!(" This one stays as it began. {it}"));
            let keys = keys.join(", ");
            format!(
                "the change to {keys} waits for the next workflow.{}",
                stays.unwrap_or_default()
            )
        }
        Caveat::Unpinned(keys) => format!(
            "{} changed on disk since this workflow began; `wf settings pin` makes it use that",
            text::list(keys, 5)
        ),
    }
}

/// Says which settings were edited by hand, which has no effect on a workflow under way.
pub fn unpinned_warning(workspace: &Workspace) -> Option<String> {
    settings::unpinned(workspace).as_ref().map(warning)
}

pub use crate::words::unavailable;

/// Names some of the test files that no command is known to run, if there are any.
pub fn uncovered(listing: &Listing) -> Option<String> {
    Some(text::list(&listing.uncovered, 3)).filter(|files| !files.is_empty())
}

/// A line for each of the project's settings that need the person's trust.
pub fn demands(demands: &Demands) -> String {
    Vec::from_iter(demands.iter().map(|(name, value)| format!("- {name}: {value}"))).join("\n")
}

/// What `wf trust` has done.
pub fn trusted(granted: &Demands) -> String {
    if granted.is_empty() {
        return "The project's settings have nothing that waits for your trust.".to_owned();
    }
    format!("These now apply in this clone, until they change:\n{}", demands(granted))
}
