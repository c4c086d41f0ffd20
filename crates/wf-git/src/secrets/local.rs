//! This machine's own secrets, which a log may print with nothing around them.

use std::collections::{BTreeSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use wf_base::RepoPath;

use super::keys::{self, Naming};
use super::names::{self, Kind};
use super::{Censor, files, is_among, settings, urls, value};

/// How far down files are looked for, as in `apps/web/.env`.
const MAX_DEPTH: usize = 2;
const MAX_FOLDERS: usize = 200;
const MAX_ENTRIES_IN_A_FOLDER: usize = 1000;
const MAX_FILE_BYTES: u64 = 64 << 10;
const SKIPPED_FOLDERS: &str = ".git .venv build dist node_modules target vendor venv";

pub(super) fn secrets(
    top: &Path,
    variables: impl IntoIterator<Item = (String, String)>,
) -> BTreeSet<String> {
    let mut values = BTreeSet::new();
    for (key, value) in variables {
        if key != "PWD" {
            values.extend(in_variable(&key, &value));
        }
    }
    let repo = git2::Repository::open(top).ok();
    let mut in_history = String::new();
    for (path, kind) in candidates(top) {
        let Ok(content) = fs::read(top.join(&path)) else { continue };
        values.extend(in_file(kind, &encoding_rs::UTF_8.decode(&content).0));
        in_history.extend(repo.as_ref().and_then(|repo| committed(repo, &path)));
    }
    // A made-up password that the project commits, as in `.env.example`, is in its code too.
    values.retain(|value| value::looks_generated(value) || !in_history.contains(value));
    values.retain(|value| value.len() >= 8 && !Censor::WITHHELD.contains(value));
    values
}

fn in_variable(key: &str, value: &str) -> Vec<String> {
    let value = value.trim();
    let mut found = pieces(value, super::find(value.as_bytes()));
    let passwords = urls::logins(value.as_bytes()).into_iter().map(|(_, password, _)| password);
    found.extend(passwords.filter(|password| value::is_rare(password)).map(str::to_owned));
    if is_worth_knowing(keys::naming(key), value) {
        found.push(value.to_owned());
    }
    found
}

fn in_file(kind: Kind, text: &str) -> Vec<String> {
    let mut found = pieces(text, super::find(text.as_bytes()));
    if matches!(kind, Kind::Environment | Kind::Template) {
        for (key, value) in text.lines().filter_map(files::variable) {
            found.extend(in_variable(key, value));
        }
    } else {
        for setting in settings::all(text.as_bytes()) {
            if is_worth_knowing(setting.naming, setting.value) {
                found.push(setting.value.to_owned());
            }
        }
        let mut by_kind = pieces(text, files::find(kind, text.as_bytes()));
        by_kind.retain(|value| value::is_rare(value));
        found.extend(by_kind);
    }
    found
}

/// A value that ordinary text may hold as well would be withheld from all of it.
fn is_worth_knowing(naming: Naming, value: &str) -> bool {
    match naming {
        Naming::Nothing => false,
        Naming::Perhaps | Naming::Key => value::looks_generated(value),
        // Such a key may as well give the name of a file or of a setting.
        Naming::Secret if value.contains(['.', '/']) => value::looks_generated(value),
        Naming::Secret | Naming::Password => value::is_rare(value),
    }
}

/// A private key is known line by line, however a log ends or indents its lines.
fn pieces(text: &str, found: Vec<super::Finding>) -> Vec<String> {
    let secrets = found.into_iter().filter_map(|found| text.get(found.secret));
    let lines = secrets.flat_map(str::lines).flat_map(|line| line.split("\\n"));
    lines.map(|line| line.trim().to_owned()).collect()
}

/// The small files near `top` whose names say that they may hold secrets.
fn candidates(top: &Path) -> Vec<(PathBuf, Kind)> {
    let mut found = Vec::new();
    let mut folders = VecDeque::from([(PathBuf::new(), 0)]);
    for _ in 0..MAX_FOLDERS {
        let Some((folder, depth)) = folders.pop_front() else { break };
        let Ok(entries) = fs::read_dir(top.join(&folder)) else { continue };
        let limit = if depth == 0 { usize::MAX } else { MAX_ENTRIES_IN_A_FOLDER };
        for entry in entries.flatten().take(limit) {
            let path = folder.join(entry.file_name());
            if entry.file_type().is_ok_and(|it| it.is_dir()) {
                let name = entry.file_name();
                if depth < MAX_DEPTH && !is_among(&name.to_string_lossy(), SKIPPED_FOLDERS) {
                    folders.push_back((path, depth + 1));
                }
                continue;
            }
            let kind = names::kind_of(&RepoPath::new(&*path.to_string_lossy()));
            // A link is followed, and a pipe that would never end is no file.
            let is_small_file = |it: fs::Metadata| it.is_file() && it.len() <= MAX_FILE_BYTES;
            if kind != Kind::Other && fs::metadata(entry.path()).is_ok_and(is_small_file) {
                found.push((path, kind));
            }
        }
    }
    found
}

fn committed(repo: &git2::Repository, path: &Path) -> Option<String> {
    let entry = repo.head().ok()?.peel_to_tree().ok()?.get_path(path).ok()?;
    let blob = repo.find_blob(entry.id()).ok()?;
    Some(String::from_utf8_lossy(blob.content()).into_owned())
}
