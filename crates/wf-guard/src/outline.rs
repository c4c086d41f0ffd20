//! What a command's text shows of its needs, for whoever confines it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use wf_base::disk;

use crate::action::{Action, ActionKind};
use crate::classify::strictest;
use crate::{Context, Effect, paths, shell};

/// What is known of a command before it runs.
#[derive(Debug)]
pub struct Outline {
    /// It changes nothing but scratch space.
    pub only_reads: bool,
    /// The names of the programs that it calls.
    pub programs: BTreeSet<String>,
    /// The folders in which it runs code that the text does not show. An unknown one is relative.
    pub opaque_in: BTreeSet<PathBuf>,
}

/// Outlines shell text. It looks at the disk only to see where a path leads.
pub fn outline(command: &str, context: &Context) -> Outline {
    let actions = shell::actions(command, context);
    let is_harmless =
        |path: &Path, reach| paths::is_scratch(&paths::resolve_change(path, reach), reach, context);
    let calls = actions.iter().flat_map(|action| &action.calls);
    let opaque = actions.iter().filter(|action| matches!(action.kind, ActionKind::Opaque(_)));
    Outline {
        only_reads: strictest(&actions, context, is_harmless).effect == Effect::Read,
        programs: calls.filter_map(|call| call[0].rsplit('/').next()).map(str::to_owned).collect(),
        opaque_in: opaque.map(working_folder).collect(),
    }
}

fn working_folder(action: &Action) -> PathBuf {
    match manifest_folder(action) {
        Some(folder) if action.cwd.has_root() => disk::resolve(&action.cwd.join(folder)),
        _ => disk::resolve(&action.cwd),
    }
}

/// The folder that `action` names as in `--manifest-path sub/Cargo.toml`.
fn manifest_folder(action: &Action) -> Option<&Path> {
    let word = action.calls.iter().flatten().rfind(|word| word.ends_with("Cargo.toml"))?;
    let manifest = word.rsplit('=').next()?;
    Path::new(manifest).parent()
}
