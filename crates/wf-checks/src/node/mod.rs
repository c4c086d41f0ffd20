//! What a JavaScript package says of itself: its manager, its scripts and its dependencies.

pub(super) mod workspace;

use std::path::Path;

use crate::script::quote;
use crate::tree::{Folder, Tree};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Manager {
    Npm,
    Pnpm,
    Yarn,
    Bun,
}

impl Manager {
    /// The manager that the package, or else the closest folder above it, names or has files of.
    pub fn of(package: &Folder<'_>) -> Self {
        package.ancestors().find_map(|folder| Self::shown_in(&folder)).unwrap_or(Self::Npm)
    }

    fn shown_in(folder: &Folder<'_>) -> Option<Self> {
        let all = [Self::Pnpm, Self::Yarn, Self::Bun, Self::Npm];
        let manifest = folder.document("package.json");
        let declared = manifest["packageManager"].as_str().and_then(|it| it.split('@').next());
        let named = all.into_iter().find(|manager| declared == Some(manager.program()));
        named.or_else(|| all.into_iter().find(|manager| folder.has_any(manager.files())))
    }

    fn program(self) -> &'static str {
        match self {
            Self::Npm => "npm",
            Self::Pnpm => "pnpm",
            Self::Yarn => "yarn",
            Self::Bun => "bun",
        }
    }

    fn files(self) -> &'static [&'static str] {
        match self {
            Self::Npm => &["package-lock.json"],
            Self::Pnpm => &["pnpm-lock.yaml", "pnpm-workspace.yaml"],
            Self::Yarn => &["yarn.lock"],
            Self::Bun => &["bun.lock", "bun.lockb", "bunfig.toml"],
        }
    }

    /// The command that runs a script.
    pub fn run(self, name: &str) -> String {
        // `bun test` is Bun's own test runner, not the script.
        if name == "test" && self != Self::Bun {
            return format!("{} test", self.program());
        }
        format!("{} run {}", self.program(), quote(name))
    }

    /// The command that runs a script with one more option.
    pub fn run_with(self, name: &str, option: &str) -> String {
        let separator = if self == Self::Npm { " -- " } else { " " };
        // Without `run`, pnpm takes the option for one of its own.
        format!("{} run {}{separator}{option}", self.program(), quote(name))
    }

    /// The command that runs an installed program, and never downloads one.
    pub fn exec(self, command: &str) -> String {
        match self {
            Self::Npm => format!("npx --no-install {command}"),
            Self::Pnpm => format!("pnpm exec {command}"),
            Self::Yarn | Self::Bun => format!("{} run {command}", self.program()),
        }
    }
}

/// The text of a script, unless it is missing, empty or npm's placeholder.
pub(super) fn script(package: &Folder<'_>, name: &str) -> Option<String> {
    let manifest = package.document("package.json");
    let text = manifest["scripts"][name].as_str()?;
    if text.trim().is_empty() || is_placeholder(text) { None } else { Some(text.to_owned()) }
}

pub(super) fn script_names(package: &Folder<'_>) -> Vec<String> {
    match package.document("package.json")["scripts"].as_object() {
        Some(scripts) => scripts.keys().cloned().collect(),
        None => Vec::new(),
    }
}

pub(super) fn depends_on(package: &Folder<'_>, name: &str) -> bool {
    let manifest = package.document("package.json");
    ["dependencies", "devDependencies"].iter().any(|list| manifest[list][name].is_string())
}

pub(super) fn has_placeholder_test(root: &Path) -> bool {
    let manifest = Tree::new(root).root().document("package.json");
    manifest["scripts"]["test"].as_str().is_some_and(is_placeholder)
}

fn is_placeholder(script: &str) -> bool {
    pattern!(r#"^echo ["']?Error: no test specified["']? && exit 1$"#).is_match(script.trim())
}
