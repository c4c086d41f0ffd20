//! Which files a call changes, as far as its text tells.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use wf_base::disk;

use crate::action::{Action, ActionKind, Reach, UNKNOWN};
use crate::{Call, Clue, Context, NamedFile, paths, shell, wildcard};

/// What a call changes outside scratch space. For a call that only reads, it is the default.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Writes {
    /// The files and folders that it plainly writes, removes or moves: absolute, as they are on
    /// disk, and sorted. A folder stands for all that is in it.
    pub named: Vec<PathBuf>,
    /// Some part of it is opaque, or writes files that it does not name.
    pub may_write_more: bool,
}

/// What `call` changes. Ask before it runs, since wildcards and folders are looked up on disk.
pub fn writes(call: &Call, context: &Context) -> Writes {
    let mut writes = Writes::default();
    match call {
        Call::Read => {}
        Call::Shell(command) => writes.add_command(command, context),
        Call::Write { files, .. } => writes.add_files(files, context),
        Call::Other { clue, .. } => {
            writes.may_write_more = true;
            match clue {
                Clue::Runs(text) | Clue::RunsPowerShell(text) => writes.add_command(text, context),
                Clue::Writes(files) => writes.add_files(files, context),
                Clue::None | Clue::Lacks(_) => {}
            }
        }
    }
    writes.named.sort();
    writes.named.dedup();
    writes
}

impl Writes {
    fn add_files(&mut self, files: &[NamedFile], context: &Context) {
        for file in files {
            let path = paths::from_tool(&file.path, context);
            // Hosts differ in whether `..` is applied before or after links.
            let readings = [disk::resolve(&disk::normalize(&path)), disk::resolve(&path)];
            let lasts = |path: &PathBuf| !paths::is_scratch(path, Reach::Entry, context);
            self.named.extend(readings.into_iter().filter(lasts));
        }
    }

    fn add_command(&mut self, command: &str, context: &Context) {
        let actions = shell::actions(command, context);
        let changed: BTreeSet<_> = actions.iter().filter_map(part_and_path).collect();
        let holders: BTreeSet<_> =
            changed.iter().filter_map(|&(part, path)| Some((part, path.parent()?))).collect();
        for action in &actions {
            let (path, reach) = match &action.kind {
                // This may remove everything in its folder, whatever is ignored.
                ActionKind::CallsGit(words) if words.first().is_some_and(|it| it == "clean") => {
                    self.add_change(&action.cwd, Reach::Tree, context);
                    continue;
                }
                ActionKind::StartsProgram | ActionKind::CallsGit(_) => continue,
                ActionKind::ChangesPath(path, reach) => (path.as_path(), *reach),
                _ => {
                    self.may_write_more = true;
                    continue;
                }
            };
            // `cp a b` is recorded as changing both `b` and `b/a`, and the disk tells which it is.
            let part = action.part.as_str();
            let is_other_reading = (holders.contains(&(part, path)) && path.is_dir())
                || path.parent().is_some_and(|it| changed.contains(&(part, it)) && !it.is_dir());
            let is_made_already =
                action.calls.last().is_some_and(|call| call[0] == "mkdir") && path.is_dir();
            if !is_other_reading && !is_made_already {
                self.add_change(path, reach, context);
            }
        }
    }

    fn add_change(&mut self, path: &Path, reach: Reach, context: &Context) {
        if path.has_root() && paths::is_scratch(&paths::resolve_change(path, reach), reach, context)
        {
            return;
        }
        let text = path.to_string_lossy();
        if text.contains(UNKNOWN) {
            self.may_write_more = true;
            return;
        }
        let mut found = vec![path.to_owned()];
        // Quoted, `[id].tsx` is a name like any other.
        if wildcard::is_pattern(&text) && !path.exists() {
            found = expand(path);
            self.may_write_more |= found.is_empty() || text.contains("**");
        }
        for path in found {
            if reach == Reach::Entry && path.is_dir() {
                // A formatter, say, changes only some of the files in a folder.
                self.may_write_more = true;
            } else {
                self.named.push(paths::resolve_change(&path, reach));
            }
        }
    }
}

fn part_and_path(action: &Action) -> Option<(&str, &Path)> {
    let ActionKind::ChangesPath(path, _) = &action.kind else { return None };
    Some((&action.part, path))
}

/// The paths on disk that `pattern` matches. Where it has a bracket expression there are none,
/// because [`wildcard::matches`] takes too much for a match.
fn expand(pattern: &Path) -> Vec<PathBuf> {
    let mut found = vec![PathBuf::new()];
    for part in pattern {
        let text = part.to_string_lossy();
        let matches_in = |folder: &PathBuf| -> Vec<PathBuf> {
            let literal = folder.join(part);
            if literal.symlink_metadata().is_ok() {
                return vec![literal];
            }
            if !wildcard::is_pattern(&text) || text.contains('[') {
                return Vec::new();
            }
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            let matching = entries.filter(|entry| paths::name_matches(part, &entry.file_name()));
            matching.map(|entry| entry.path()).collect()
        };
        found = found.iter().flat_map(matches_in).collect();
    }
    found
}
