//! Where paths lead, and which are scratch space.

use std::path::{Component, Path, PathBuf};

use crate::Context;
use crate::act::{HOLE, Reach};

const TEMP_ROOTS: [&str; 5] = ["/tmp", "/var/tmp", "/dev/shm", "/private/tmp", "/private/var/tmp"];
const SINKS: [&str; 7] =
    ["/dev/null", "/dev/zero", "/dev/full", "/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/fd"];
const MAX_LINKS: usize = 40;

/// `path` without `.` and `..`, by its text alone.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if !tidied.has_root() => tidied.push(component),
            Component::ParentDir => drop(tidied.pop()),
            _ => tidied.push(component),
        }
    }
    tidied
}

/// Where `path` leads on disk, through symbolic links, whether or not it exists yet.
pub fn real(path: &Path) -> PathBuf {
    fn follow(mut done: PathBuf, rest: &Path, links: &mut usize) -> PathBuf {
        for component in rest.components() {
            let next = tidy(&done.join(component));
            done = match next.read_link() {
                Ok(target) if *links < MAX_LINKS => {
                    *links += 1;
                    follow(done, &target, links)
                }
                _ => next,
            };
        }
        done
    }
    // The standard streams are links to whatever this process, not the command, has open.
    if !path.has_root() || is_sink(&tidy(path)) {
        return tidy(path);
    }
    follow(PathBuf::new(), path, &mut 0)
}

/// What a change to `path` changes on disk. A removal takes a link itself, not what it leads to.
pub fn changed(path: &Path, reach: Reach) -> PathBuf {
    let goes_through = path.as_os_str().as_encoded_bytes().ends_with(b"/");
    match path.parent().zip(path.file_name()) {
        Some((folder, name)) if reach == Reach::Tree && !goes_through => real(folder).join(name),
        _ => real(path),
    }
}

/// The folders that hold temporary files.
pub fn temp_roots(temp_dir: &Path) -> impl Iterator<Item = &Path> {
    TEMP_ROOTS.iter().map(Path::new).chain([temp_dir]).filter(|root| root.parent().is_some())
}

/// The entry of the temp folder `root` that holds `kept`. It is somebody's work, not scratch.
pub fn holder(root: &Path, kept: &Path) -> Option<PathBuf> {
    Some(root.join(kept.strip_prefix(root).ok()?.components().next()?))
}

/// Whether changing the tidy `path` harms nothing.
pub fn is_scratch(path: &Path, reach: Reach, context: &Context) -> bool {
    let kept = || [&context.project].into_iter().chain(&context.home);
    let endangers = |holder: PathBuf| match reach {
        Reach::Entry => is_within(path, &holder),
        Reach::Tree => {
            let widest = PathBuf::from(path.to_string_lossy().replace(HOLE, "*"));
            is_within(&widest, &holder) || is_above(&widest, &holder)
        }
    };
    is_sink(path)
        || temp_roots(&context.temp_dir).any(|root| {
            path.starts_with(root)
                && !root.starts_with(&context.project)
                && !kept().filter_map(|kept| holder(root, kept)).any(endangers)
        })
}

fn is_sink(path: &Path) -> bool {
    SINKS.iter().any(|sink| path.starts_with(sink))
}

/// Whether `pattern` can name `place` or something in it.
pub fn is_within(pattern: &Path, place: &Path) -> bool {
    pattern.components().count() >= place.components().count() && agree(pattern, place)
}

/// Whether `pattern` can name a folder that holds `place`.
pub fn is_above(pattern: &Path, place: &Path) -> bool {
    pattern.components().count() < place.components().count() && agree(pattern, place)
}

fn agree(pattern: &Path, place: &Path) -> bool {
    pattern.iter().zip(place).all(|(pattern, name)| {
        let (pattern, name) = (pattern.as_encoded_bytes(), name.as_encoded_bytes());
        pattern == name
            || (name.starts_with(b".") == pattern.starts_with(b".") && glob(pattern, name))
    })
}

/// Shell wildcards. A bracket expression counts as any one byte, which errs towards a match.
pub fn glob(pattern: &[u8], name: &[u8]) -> bool {
    let (mut at, mut taken, mut retry) = (0, 0, None);
    while taken < name.len() {
        let bracket = || pattern[at..].iter().position(|byte| *byte == b']').unwrap_or(0);
        match pattern.get(at) {
            Some(b'*') => {
                at += 1;
                retry = Some((at, taken));
            }
            Some(b'[') => (at, taken) = (at + bracket() + 1, taken + 1),
            Some(&byte) if byte == b'?' || byte == name[taken] => (at, taken) = (at + 1, taken + 1),
            _ => match retry {
                Some((after_star, from)) => {
                    (at, taken) = (after_star, from + 1);
                    retry = Some((at, taken));
                }
                None => return false,
            },
        }
    }
    pattern[at..].iter().all(|byte| *byte == b'*')
}

/// A path from the settings: `~` is the home folder, and a relative one starts at `root`.
pub fn from_setting(path: &Path, root: &Path, home: Option<&Path>) -> PathBuf {
    match (path.strip_prefix("~"), home) {
        (Ok(rest), Some(home)) => real(&home.join(rest)),
        _ => real(&root.join(path)),
    }
}

/// The file that Pi's `write` and `edit` tools open for `given`.
pub fn from_tool(given: &str, context: &Context) -> PathBuf {
    let is_odd_space =
        |c| matches!(c, '\u{A0}' | '\u{2000}'..='\u{200A}' | '\u{202F}' | '\u{205F}' | '\u{3000}');
    let given = given.strip_prefix('@').unwrap_or(given).replace(is_odd_space, " ");
    if let Some(url) = given.strip_prefix("file://") {
        let path = url.trim_start_matches(|c| c != '/').split(['?', '#']).next();
        return percent_decoded(path.unwrap_or_default()).into();
    }
    match (Path::new(&given).strip_prefix("~"), &context.home) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => context.cwd.join(given),
    }
}

fn percent_decoded(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece.get(..2).and_then(|hex| u8::from_str_radix(hex, 16).ok()) {
            Some(byte) => bytes.extend([byte].into_iter().chain(piece[2..].bytes())),
            None => bytes.extend([b'%'].into_iter().chain(piece.bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
