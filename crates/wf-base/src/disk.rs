//! Where paths lead on this machine, and which folders are temporary.

use std::path::{Component, Path, PathBuf};

const TEMP_ROOTS: [&str; 5] = ["/tmp", "/var/tmp", "/dev/shm", "/private/tmp", "/private/var/tmp"];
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

/// `path` as people write it: `~` is `home`, and a relative one starts at `base`.
pub fn absolute(path: &Path, base: &Path, home: Option<&Path>) -> PathBuf {
    match (path.strip_prefix("~"), home) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => base.join(path),
    }
}

/// The folders that hold temporary files. `/` is never one, even if `TMPDIR` names it.
pub fn temp_roots(temp_dir: &Path) -> impl Iterator<Item = &Path> {
    TEMP_ROOTS.iter().map(Path::new).chain([temp_dir]).filter(|root| root.parent().is_some())
}

/// The entries of `temp_root` that hold the project's `top` or the home folder: `/tmp/work` for a project
/// in `/tmp/work/shop`. They are somebody's work, not scratch space.
pub fn protected_entries(temp_root: &Path, top: &Path, home: Option<&Path>) -> Vec<PathBuf> {
    let entry =
        |folder: &Path| Some(temp_root.join(folder.strip_prefix(temp_root).ok()?.iter().next()?));
    [top].into_iter().chain(home).filter_map(entry).collect()
}

/// Whether writing to `path` stores nothing.
pub fn is_harmless_device(path: &Path) -> bool {
    HARMLESS_DEVICES.iter().any(|device| path.starts_with(device))
}
