//! Where paths lead, and which are scratch space.

use std::ffi::OsStr;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use percent_encoding::percent_decode_str;

use crate::action::{Reach, UNKNOWN};
use crate::{Context, wildcard};

const TEMP_ROOTS: [&str; 5] = ["/tmp", "/var/tmp", "/dev/shm", "/private/tmp", "/private/var/tmp"];
/// Writing to these stores nothing.
const HARMLESS_DEVICES: [&str; 7] =
    ["/dev/null", "/dev/zero", "/dev/full", "/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/fd"];
/// Linux follows no more links than this in one path. The limit also ends a loop of links.
const MAX_LINKS: usize = 40;

/// `path` without `.` and `..`, by its text alone.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normalized = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normalized.has_root() => {
                normalized.pop();
            }
            _ => normalized.push(component),
        }
    }
    normalized
}

/// Where `path` leads on disk, through symbolic links, whether or not it exists yet.
pub fn resolve(path: &Path) -> PathBuf {
    let normalized = normalize(path);
    // The standard streams are links to whatever this process has open, not the command.
    if !path.has_root() || is_harmless_device(&normalized) {
        return normalized;
    }
    let mut links_followed = 0;
    follow_links(PathBuf::new(), path, &mut links_followed)
}

/// Where `rest` leads from the folder `resolved`.
fn follow_links(mut resolved: PathBuf, rest: &Path, links_followed: &mut usize) -> PathBuf {
    for component in rest.components() {
        let next = normalize(&resolved.join(component));
        resolved = match next.read_link() {
            Ok(target) if *links_followed < MAX_LINKS => {
                *links_followed += 1;
                follow_links(resolved, &target, links_followed)
            }
            _ => next,
        };
    }
    resolved
}

/// What a change to `path` changes on disk.
pub fn resolve_change(path: &Path, reach: Reach) -> PathBuf {
    // A removal takes a link itself and not its target, unless the name ends in a slash.
    let ends_in_slash = path.as_os_str().as_encoded_bytes().ends_with(b"/");
    if reach == Reach::Tree
        && !ends_in_slash
        && let Some(folder) = path.parent()
        && let Some(name) = path.file_name()
    {
        return resolve(folder).join(name);
    }
    resolve(path)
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

/// The folders that hold temporary files. `/` is never one, even if `TMPDIR` names it.
pub fn temp_roots(temp_dir: &Path) -> impl Iterator<Item = &Path> {
    TEMP_ROOTS.iter().map(Path::new).chain([temp_dir]).filter(|root| root.parent().is_some())
}

/// The entries of `temp_root` that hold the project or the home folder: `/tmp/work` for a project
/// in `/tmp/work/shop`. They are somebody's work, not scratch space.
pub fn protected_entries(temp_root: &Path, context: &Context) -> Vec<PathBuf> {
    let mut entries = Vec::new();
    for folder in [&context.project].into_iter().chain(&context.home) {
        if let Ok(relative) = folder.strip_prefix(temp_root)
            && let Some(first) = relative.components().next()
        {
            entries.push(temp_root.join(first));
        }
    }
    entries
}

/// Whether changing `path`, which is normalized, harms nothing.
pub fn is_scratch(path: &Path, reach: Reach, context: &Context) -> bool {
    if is_harmless_device(path) {
        return true;
    }
    for root in temp_roots(&context.temp_dir) {
        if !path.starts_with(root) || root.starts_with(&context.project) {
            continue;
        }
        let protected = protected_entries(root, context);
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

fn is_harmless_device(path: &Path) -> bool {
    HARMLESS_DEVICES.iter().any(|device| path.starts_with(device))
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

fn name_matches(pattern: &OsStr, name: &OsStr) -> bool {
    if pattern == name {
        return true;
    }
    let pattern = pattern.to_string_lossy();
    let name = name.to_string_lossy();
    // In the shell, a wildcard does not match a leading dot.
    name.starts_with('.') == pattern.starts_with('.') && wildcard::matches(&pattern, &name)
}

/// A path from the settings: `~` is the home folder, and a relative one starts at `root`.
pub fn from_setting(path: &Path, root: &Path, home: Option<&Path>) -> PathBuf {
    resolve(&make_absolute(path, root, home))
}

/// The file that Pi's `write` and `edit` tools open for `given`.
///
/// Like Pi, this drops a leading `@`, turns unusual spaces into plain ones and accepts a file URL.
pub fn from_tool(given: &str, context: &Context) -> PathBuf {
    let given = given.strip_prefix('@').unwrap_or(given).replace(is_unusual_space, " ");
    // wf's extension expands this variable before the tool runs.
    if let Some(rest) = ["$TMPDIR/", "${TMPDIR}/"].iter().find_map(|it| given.strip_prefix(it)) {
        return context.temp_dir.join(rest.trim_start_matches('/'));
    }
    match given.strip_prefix("file://") {
        Some(host_and_path) => from_file_url(host_and_path),
        None => make_absolute(Path::new(&given), &context.cwd, context.home.as_deref()),
    }
}

fn is_unusual_space(character: char) -> bool {
    matches!(character, '\u{A0}' | '\u{2000}'..='\u{200A}' | '\u{202F}' | '\u{205F}' | '\u{3000}')
}

fn from_file_url(host_and_path: &str) -> PathBuf {
    let without_host = host_and_path.trim_start_matches(|character| character != '/');
    let without_query = without_host.split(['?', '#']).next().unwrap_or_default();
    percent_decode_str(without_query).decode_utf8_lossy().into_owned().into()
}

fn make_absolute(path: &Path, base: &Path, home: Option<&Path>) -> PathBuf {
    if let Ok(rest) = path.strip_prefix("~")
        && let Some(home) = home
    {
        return home.join(rest);
    }
    base.join(path)
}
