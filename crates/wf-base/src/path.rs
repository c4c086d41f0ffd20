//! Paths as text: from some root, with `/` between the parts. The root is `""`.

use relative_path::RelativePath;

/// The last part.
pub fn name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// All but the last part.
pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// What follows the last dot in the file's name.
pub fn extension(path: &str) -> Option<&str> {
    name(path).rsplit_once('.').map(|(_, extension)| extension)
}

/// `path` up to the dot before its [`extension`].
pub fn without_extension(path: &str) -> &str {
    match extension(path) {
        Some(extension) => &path[..path.len() - extension.len() - 1],
        None => path,
    }
}

/// The file's name without its extension.
pub fn stem(path: &str) -> &str {
    name(without_extension(path))
}

/// The folders that hold `path`, from the nearest to the root.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(slash, _)| &path[..slash]).chain([""])
}

/// `path`, then what is left as each leading part is dropped.
pub fn suffixes(path: &str) -> impl Iterator<Item = &str> {
    let shorter = path.match_indices('/').map(|(slash, _)| &path[slash + 1..]);
    std::iter::once(path).chain(shorter)
}

/// `relative` seen from `folder`, with `.` and `..` resolved; `None` if it leaves the root.
pub fn join(folder: &str, relative: &str) -> Option<String> {
    let joined = RelativePath::new(folder).join_normalized(relative);
    if joined.starts_with("..") { None } else { Some(joined.into_string()) }
}

/// Whether `path` is `place` or lies under it.
pub fn is_within(path: &str, place: &str) -> bool {
    let Some(rest) = path.strip_prefix(place) else { return false };
    place.is_empty() || rest.is_empty() || rest.starts_with('/')
}

/// How many leading parts two paths have in common.
pub fn shared_depth(first: &str, second: &str) -> usize {
    first.split('/').zip(second.split('/')).take_while(|(left, right)| left == right).count()
}
