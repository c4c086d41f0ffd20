//! macOS's `sandbox-exec`.

use std::path::Path;

#[cfg(not(target_os = "linux"))]
pub use launch::{candidates, confine, works};

use crate::view::Rule;

/// The sandbox profile for `rules`. In both, a later rule outranks an earlier one.
fn profile(rules: &[Rule], offline: bool) -> String {
    let mut profile = String::from("(version 1)\n(allow default)\n");
    // A sandboxed process may not start a set-user-id program, which `ps` is. It writes no file.
    profile += "(allow process-exec (with no-sandbox) (literal \"/bin/ps\"))\n";
    // The loopback is the machine's own, and leads to its services, so it is closed too.
    if offline {
        profile += "(deny network-outbound)\n";
    }
    for rule in rules {
        let verb = if rule.writable { "allow" } else { "deny" };
        profile += &format!("({verb} file-write* (subpath {}))\n", quote(&rule.path));
    }
    // Rules go by path, so renaming a folder above would take a place out from under its rule.
    for rule in rules.iter().filter(|rule| !rule.writable) {
        for above in rule.path.ancestors().skip(1) {
            profile += &format!("(deny file-write-unlink (literal {}))\n", quote(above));
        }
    }
    profile
}

fn quote(path: &Path) -> String {
    let escaped = path.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{escaped}\"")
}

#[cfg(not(target_os = "linux"))]
mod launch {
    use std::process::Command;

    use crate::{Level, View};

    const PROGRAM: &str = "/usr/bin/sandbox-exec";

    /// `sandbox-exec` fails inside another sandbox. That would look like the command's own failure,
    /// so it is tried on `true` first.
    pub fn candidates() -> Vec<Level> {
        let trial = Command::new(PROGRAM)
            .args(["-p", &super::profile(&[], false), "/usr/bin/true"])
            .output();
        match trial {
            Ok(output) if output.status.success() => vec![Level::Seatbelt],
            _ => Vec::new(),
        }
    }

    pub fn works(level: Level) -> bool {
        level == Level::Seatbelt
    }

    /// Has `shell` start in `view`. Under Seatbelt, only its program and arguments are kept.
    pub fn confine(shell: &mut Command, view: &View) {
        if view.level == Level::Seatbelt {
            let mut wrapped = Command::new(PROGRAM);
            wrapped.args(["-p", &super::profile(&view.rules, view.offline)]);
            wrapped.arg(shell.get_program()).args(shell.get_args());
            *shell = wrapped;
        }
        shell.current_dir(&view.cwd);
    }
}

#[cfg(test)]
mod tests {
    use super::Rule;

    #[test]
    fn paths_stay_text_and_build_folders_are_opened_after_the_project_is_closed() {
        let rules = [
            Rule { path: "/a\"b".into(), writable: false },
            Rule { path: "/a\"b/target".into(), writable: true },
        ];
        let expected = r#"(version 1)
(allow default)
(allow process-exec (with no-sandbox) (literal "/bin/ps"))
(deny file-write* (subpath "/a\"b"))
(allow file-write* (subpath "/a\"b/target"))
(deny file-write-unlink (literal "/"))
"#;
        assert_eq!(super::profile(&rules, false), expected);
        assert!(super::profile(&rules, true).contains("\n(deny network-outbound)\n"));
    }
}
