//! Imports that are paths, as in C, Ruby, Dart and shell scripts.

use super::Resolver;
use crate::path;

impl Resolver<'_> {
    /// The file at that path beside `from`, or else the nearest whose path ends the same.
    pub(super) fn included(&self, from: &str, import: &str) -> Option<usize> {
        let target = target_path(from, import)?;
        if let Some(beside) = path::join(path::folder(from), &target)
            && beside != from
            && let Some(file) = self.file(&beside)
        {
            return Some(file);
        }
        let ending = target.trim_start_matches(['.', '/']);
        self.nearest(from, path::without_extension(ending), |path| path.ends_with(ending))
    }
}

/// The path that `import` stands for, with each language's shorthand written out.
fn target_path(from: &str, import: &str) -> Option<String> {
    let mut target = import.to_owned();
    if let Some(package_path) = import.strip_prefix("package:")
        && let Some((_, inside_package)) = package_path.split_once('/')
    {
        // A Dart package keeps its sources in `lib`.
        target = format!("lib/{inside_package}");
    } else if import.starts_with(['$', ')']) {
        // In `$HERE/lib.sh` or `$(dirname "$0")/lib.sh`, the folder is most often the script's own.
        let (_, after_folder) = import.split_once('/')?;
        target = after_folder.to_owned();
    }
    let is_ruby = matches!(path::extension(from), Some("rb" | "rake"));
    if is_ruby && path::extension(&target).is_none() {
        target.push_str(".rb");
    }
    Some(target)
}
