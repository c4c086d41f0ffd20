//! Imports that are paths, as in C, Ruby, Dart and shell scripts.

use wf_base::path;

use super::Resolver;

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
    let in_dart_package = import.strip_prefix("package:").and_then(|path| path.split_once('/'));
    let mut target = match in_dart_package {
        // A Dart package keeps its sources in `lib`.
        Some((_, inside)) => format!("lib/{inside}"),
        // In `$HERE/lib.sh` or `$(dirname "$0")/lib.sh`, the folder is most often the script's own.
        None if import.starts_with(['$', ')']) => import.split_once('/')?.1.to_owned(),
        None => import.to_owned(),
    };
    let is_ruby = matches!(path::extension(from), Some("rb" | "rake"));
    if is_ruby && path::extension(&target).is_none() {
        target.push_str(".rb");
    }
    Some(target)
}
