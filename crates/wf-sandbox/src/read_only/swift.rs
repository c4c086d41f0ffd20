//! Lets SwiftPM run under Seatbelt.
//!
//! SwiftPM compiles manifests and plugins in a sandbox of its own, and macOS refuses a sandbox
//! inside another. A flag turns SwiftPM's off, so a `swift` that adds the flag is put first on the
//! search path. wf's sandbox still holds.

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::{env, fs, io};

use tempfile::TempDir;

/// Makes a folder with the wrapping `swift` in it. `None` if there is no `swift` on `search_path`.
pub fn make_wrapper(search_path: &OsStr, temp_dir: &Path) -> io::Result<Option<TempDir>> {
    let mut candidates = env::split_paths(search_path).map(|folder| folder.join("swift"));
    let Some(real) = candidates.find(|file| file.is_absolute() && file.is_file()) else {
        return Ok(None);
    };
    let real = real.to_string_lossy();
    let real = shlex::try_quote(&real).map_err(io::Error::other)?;
    let script = format!(
        r#"#!/bin/sh
case $1 in
  build | test | run | package)
    subcommand=$1
    shift
    exec {real} "$subcommand" --disable-sandbox "$@"
    ;;
esac
exec {real} "$@"
"#
    );
    let folder = TempDir::with_prefix_in("wf-swift-", temp_dir)?;
    let file = folder.path().join("swift");
    fs::write(&file, script)?;
    fs::set_permissions(&file, fs::Permissions::from_mode(0o755))?;
    Ok(Some(folder))
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;
    use std::process::Command;

    use wf_base::Project;

    use crate::read_only::Layout;
    use crate::{Cap, Level, ReadOnly, Site};

    /// The arguments that reach the real `swift` when `command` runs with the layout of `level`.
    fn arguments_of(command: &str, level: Level) -> String {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("shop");
        let tools = folder.path().join("my tools");
        std::fs::create_dir(&root).unwrap();
        std::fs::create_dir(&tools).unwrap();
        symlink("/bin/echo", tools.join("swift")).unwrap();
        let site = Site {
            project: &Project::locate(&root).unwrap(),
            home: None,
            temp_dir: folder.path(),
            variables: &[("PATH".into(), tools.into())].into(),
            cap: Cap::Best,
        };
        let read_only = ReadOnly {
            script: command,
            cwd: &root,
            variables: &[],
            writable_paths: &[],
            sealed_paths: &[],
            only_reads: false,
            offline: false,
            programs: &["swift".into()].into(),
            builds_in: &[root.clone()].into(),
        };
        let layout = Layout::prepare(&site, &read_only, level).unwrap();
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", command]).envs(layout.variables.iter().cloned());
        String::from_utf8(shell.output().unwrap().stdout).unwrap()
    }

    #[test]
    fn only_swiftpm_under_seatbelt_is_told_to_make_no_sandbox() {
        assert_eq!(arguments_of("swift run a b", Level::Seatbelt), "run --disable-sandbox a b\n");
        assert_eq!(arguments_of("swift tool.swift", Level::Seatbelt), "tool.swift\n");
        assert_eq!(arguments_of("swift run a b", Level::Bind), "run a b\n");
    }
}
