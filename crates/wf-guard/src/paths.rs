//! What a change to a path may reach, and which paths are scratch space.

use std::ffi::OsStr;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use wf_base::disk;

use crate::action::{Reach, UNKNOWN};
use crate::{Context, wildcard};

/// What a change to `path` changes on disk.
pub fn resolve_change(path: &Path, reach: Reach) -> PathBuf {
    // A removal takes a link itself and not its target, unless the name ends in a slash.
    let ends_in_slash = path.as_os_str().as_encoded_bytes().ends_with(b"/");
    if reach == Reach::Tree
        && !ends_in_slash
        && let Some(folder) = path.parent()
        && let Some(name) = path.file_name()
    {
        return disk::resolve(folder).join(name);
    }
    disk::resolve(path)
}

/// Whether names in the project's `top` folder match in any case, as they usually do on macOS and
/// on the Windows drives of WSL.
pub fn ignores_case(top: &Path) -> bool {
    let file_id = |name| top.join(name).metadata().ok().map(|file| (file.dev(), file.ino()));
    let is_one_file = |upper, lower| file_id(upper).is_some_and(|id| Some(id) == file_id(lower));
    cfg!(target_os = "macos") || is_one_file(".GIT", ".git") || is_one_file(".PI", ".pi")
}

pub fn lowercase(path: &Path) -> PathBuf {
    path.to_string_lossy().to_lowercase().into()
}

/// Whether changing `path`, which is normalized, harms nothing.
pub fn is_scratch(path: &Path, reach: Reach, context: &Context) -> bool {
    if disk::is_harmless_device(path) {
        return true;
    }
    for root in disk::temp_roots(&context.temp_dir) {
        if !path.starts_with(root) || root.starts_with(&context.project) {
            continue;
        }
        let protected = disk::protected_entries(root, &context.project, context.home.as_deref());
        // On macOS, `/tmp/Work` is `/tmp/work`. Elsewhere this only refuses an odd scratch name.
        let is_protected = protected.iter().any(|entry| {
            may_change(path, reach, entry) || may_change(&lowercase(path), reach, &lowercase(entry))
        });
        if !is_protected {
            return true;
        }
    }
    false
}

/// Whether a change to `pattern` may change `place` or something in it.
fn may_change(pattern: &Path, reach: Reach, place: &Path) -> bool {
    match reach {
        Reach::Entry => may_be_within(pattern, place),
        Reach::Tree => {
            // `rm -r /tmp/$x` may remove any entry, so unknown text counts as a wildcard.
            let widest = PathBuf::from(pattern.to_string_lossy().replace(UNKNOWN, "*"));
            may_be_within(&widest, place) || may_be_above(&widest, place)
        }
    }
}

/// Whether `pattern` can name `place` or something in it.
pub fn may_be_within(pattern: &Path, place: &Path) -> bool {
    pattern.components().count() >= place.components().count() && starts_match(pattern, place)
}

/// Whether `pattern` can name a folder that holds `place`.
pub fn may_be_above(pattern: &Path, place: &Path) -> bool {
    pattern.components().count() < place.components().count() && starts_match(pattern, place)
}

/// Whether the two match name by name, as far as the shorter one goes.
fn starts_match(pattern: &Path, place: &Path) -> bool {
    pattern.iter().zip(place).all(|(pattern, name)| name_matches(pattern, name))
}

/// Whether the shell would put `name` in place of `pattern`.
pub fn name_matches(pattern: &OsStr, name: &OsStr) -> bool {
    if pattern == name {
        return true;
    }
    let pattern = pattern.to_string_lossy();
    let name = name.to_string_lossy();
    // In the shell, a wildcard does not match a leading dot.
    name.starts_with('.') == pattern.starts_with('.') && wildcard::matches(&pattern, &name)
}

/// The file that a tool opens for `path`, which may start with `~` or with `$TMPDIR`.
pub fn from_tool(path: &Path, context: &Context) -> PathBuf {
    // The host expands this variable before the tool runs.
    let text = path.to_string_lossy();
    match ["$TMPDIR/", "${TMPDIR}/"].iter().find_map(|variable| text.strip_prefix(variable)) {
        Some(rest) => context.temp_dir.join(rest.trim_start_matches('/')),
        None => disk::absolute(path, &context.cwd, context.home.as_deref()),
    }
}
