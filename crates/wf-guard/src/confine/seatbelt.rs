//! macOS's `sandbox-exec`.

use std::path::{Path, PathBuf};

#[cfg(not(target_os = "linux"))]
pub use launch::{bash, candidates, works};

/// A profile in which later rules win, as the deeper paths in `rules` must.
fn profile(rules: &[(PathBuf, bool)]) -> String {
    let quoted = |path: &Path| {
        format!("\"{}\"", path.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\""))
    };
    let mut profile = String::from("(version 1)\n(allow default)\n");
    for (path, writable) in rules {
        let verb = if *writable { "allow" } else { "deny" };
        profile += &format!("({verb} file-write* (subpath {}))\n", quoted(path));
    }
    // Rules go by path, so renaming a folder above would take a place out from under its rule.
    let read_only = rules.iter().filter(|(_, writable)| !writable);
    for above in read_only.flat_map(|(path, _)| path.ancestors().skip(1)) {
        profile += &format!("(deny file-write-unlink (literal {}))\n", quoted(above));
    }
    profile
}

#[cfg(not(target_os = "linux"))]
mod launch {
    use std::path::Path;
    use std::process::Command;

    use crate::confine::{Layout, Level};

    const PROGRAM: &str = "/usr/bin/sandbox-exec";

    /// It cannot nest, and that shows only once it has started, so it is tried first.
    pub fn candidates() -> Vec<Level> {
        let trial =
            Command::new(PROGRAM).args(["-p", &super::profile(&[]), "/usr/bin/true"]).output();
        trial.is_ok_and(|it| it.status.success()).then_some(Level::Seatbelt).into_iter().collect()
    }

    pub fn works(level: Level) -> bool {
        level == Level::Seatbelt
    }

    pub fn bash(level: Level, layout: &Layout, _cwd: &Path) -> std::io::Result<Command> {
        if level == Level::None {
            return Ok(Command::new("bash"));
        }
        let mut command = Command::new(PROGRAM);
        command.args(["-p", &super::profile(&layout.rules()), "bash"]);
        Ok(command)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn paths_stay_text_and_build_folders_are_opened_after_the_project_is_closed() {
        let rules = [("/a\"b".into(), false), ("/a\"b/target".into(), true)];
        let expected = r#"(version 1)
(allow default)
(deny file-write* (subpath "/a\"b"))
(allow file-write* (subpath "/a\"b/target"))
(deny file-write-unlink (literal "/"))
"#;
        assert_eq!(super::profile(&rules), expected);
    }
}
