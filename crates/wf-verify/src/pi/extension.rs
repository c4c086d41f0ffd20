//! The Pi extension that guards a reviewer's tools, and gives it the one for its review.

use std::fs;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use wf_base::file::{self, FileError};

const SOURCE: &str = include_str!("extension.ts");

/// Writes the extension and returns its path. `scratch` is a temporary folder of the caller's own.
///
/// Pi caches compiled extensions by path, and compiling one costs most of what starting Pi does.
/// So it goes in a lasting folder beside `scratch`, provided that nobody else can write there.
pub(super) fn install(scratch: &Path) -> Result<PathBuf, FileError> {
    let user = fs::metadata(scratch).map_err(FileError::io("read", scratch))?.uid();
    let lasting = scratch.with_file_name(format!("wf-reviewer-{user}"));
    // The folder may exist already. Whether it can be used is checked next in either case.
    let _ = fs::DirBuilder::new().mode(0o700).create(&lasting);
    let is_private = fs::symlink_metadata(&lasting)
        .is_ok_and(|folder| folder.is_dir() && folder.uid() == user && folder.mode() & 0o077 == 0);
    let name = format!("guard-{}.ts", wf_base::digest(SOURCE.as_bytes()));
    let path = if is_private { lasting.join(name) } else { scratch.join(name) };
    if !fs::read(&path).is_ok_and(|stored| stored == SOURCE.as_bytes()) {
        file::write_atomic(&path, SOURCE.as_bytes())?;
    }
    Ok(path)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn the_path_lasts_but_edits_and_shared_folders_are_not_trusted() {
        let temp = tempfile::tempdir().unwrap();
        let one = tempfile::tempdir_in(&temp).unwrap();
        let two = tempfile::tempdir_in(&temp).unwrap();
        let path = install(one.path()).unwrap();
        fs::write(&path, "edited").unwrap();
        assert_eq!(install(two.path()).unwrap(), path);
        assert_eq!(fs::read_to_string(&path).unwrap(), SOURCE);
        fs::set_permissions(path.parent().unwrap(), fs::Permissions::from_mode(0o777)).unwrap();
        assert!(install(two.path()).unwrap().starts_with(two.path()));
    }
}
