//! Which paths a confined command may write.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;

use super::{Confinement, Level, builds, repository, swift};
use crate::action::Action;
use crate::{Context, implement, paths};

/// What is read-only and what is writable. Where two paths overlap, the deeper one decides.
///
/// Preparing a layout makes some files and folders, and dropping it removes them.
#[derive(Default)]
pub struct Layout {
    read_only: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
    /// Where the project's builds go, whether in it or not.
    pub build_folders: Vec<PathBuf>,
    /// What to add to the command's environment.
    pub variables: Vec<(&'static str, OsString)>,
    /// Files and folders that were made so that a rule can name them. They are removed again if
    /// they stay empty.
    placeholders: Vec<PathBuf>,
    /// Files that are removed again whatever they hold.
    temporary_files: Vec<PathBuf>,
    private_temp_dir: Option<TempDir>,
    swift_wrapper: Option<swift::Wrapper>,
    /// Takes the writes to the rest of the project, which would otherwise be denied.
    #[cfg(target_os = "linux")]
    pub layer: Option<super::layer::Layer>,
}

/// Makes a path and everything beneath it writable or read-only.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Rule {
    pub path: PathBuf,
    pub writable: bool,
}

impl Layout {
    pub fn prepare(
        confinement: &Confinement<'_>,
        context: &Context,
        actions: &[Action],
        level: Level,
    ) -> io::Result<Self> {
        let mut layout = Self::default();
        // Refusals advise the variable, and many systems leave it unset.
        layout.variables.push(("TMPDIR", context.temp_dir.clone().into()));
        layout.variables.extend(path_with_wf(confinement).map(|path| ("PATH", path)));
        if level == Level::None {
            return Ok(layout);
        }
        let sealed = sealed_paths(confinement);
        let may_be_writable = |path: &Path| may_be_writable(path, &sealed, &context.project, level);

        layout.read_only.push(context.project.clone());
        for root in paths::temp_roots(&context.temp_dir) {
            let root = paths::resolve(root);
            layout.read_only.extend(paths::protected_entries(&root, context));
            if !root.starts_with(&context.project) && may_be_writable(&root) && root.exists() {
                layout.writable.push(root);
            }
        }
        if !layout.writable.contains(&context.temp_dir) {
            layout.add_private_temp_dir(context)?;
        }

        for setting in confinement.writable_paths {
            let root = &confinement.project.root;
            let path = paths::from_setting(setting, root, context.home.as_deref());
            if !may_be_writable(&path) {
                continue;
            }
            if path.extension().is_some() {
                layout.add_writable_file(path);
            } else {
                layout.add_writable_folder(path);
            }
        }
        builds::prepare(&mut layout, confinement, context, actions);
        if level == Level::Seatbelt && builds::may_run("swift", actions) {
            layout.wrap_swift(confinement, context)?;
        }

        // A rule can only name a path that exists.
        layout.writable.retain(|path| may_be_writable(path) && path.exists());
        layout.read_only.extend(sealed.into_iter().filter(|path| path.exists()));
        for paths in [&mut layout.read_only, &mut layout.writable] {
            paths.sort();
            paths.dedup();
        }
        Ok(layout)
    }

    /// Every rule, with outer paths first.
    pub fn rules(&self) -> Vec<Rule> {
        let mut rules = Vec::new();
        for path in &self.read_only {
            if !self.writable.contains(path) {
                rules.push(Rule { path: path.clone(), writable: false });
            }
        }
        for path in &self.writable {
            rules.push(Rule { path: path.clone(), writable: true });
        }
        rules.sort();
        rules
    }

    /// The temp folder that the command is given.
    pub fn temp_dir<'a>(&'a self, context: &'a Context) -> &'a Path {
        match &self.private_temp_dir {
            Some(private) => private.path(),
            None => &context.temp_dir,
        }
    }

    /// Gives the command a new temp folder, for when the usual one cannot be left writable.
    fn add_private_temp_dir(&mut self, context: &Context) -> io::Result<()> {
        for root in [context.temp_dir.as_path(), Path::new("/tmp"), Path::new("/var/tmp")] {
            if root.starts_with(&context.project) {
                continue;
            }
            let Ok(folder) = TempDir::with_prefix_in("wf-", root) else { continue };
            self.writable.push(paths::resolve(folder.path()));
            self.variables.push(("TMPDIR", folder.path().into()));
            // zsh ignores `TMPDIR`.
            self.variables.push(("TMPPREFIX", folder.path().join("zsh").into()));
            self.private_temp_dir = Some(folder);
            return Ok(());
        }
        Err(io::Error::other("no temp folder is writable; set TMPDIR"))
    }

    fn wrap_swift(&mut self, confinement: &Confinement<'_>, context: &Context) -> io::Result<()> {
        let Some(path) = path_with_wf(confinement) else { return Ok(()) };
        self.swift_wrapper = swift::Wrapper::new(&path, self.temp_dir(context))?;
        if let Some(wrapper) = &self.swift_wrapper {
            self.variables.push(("PATH", wrapper.ahead_of(&path)));
        }
        Ok(())
    }

    /// Makes `folder` writable. If it is missing, a placeholder is made.
    pub fn add_writable_folder(&mut self, folder: PathBuf) {
        self.make_placeholder_folders(&folder);
        self.writable.push(folder);
    }

    /// Makes `file` writable. If it is missing, a placeholder is made.
    fn add_writable_file(&mut self, file: PathBuf) {
        if let Some(folder) = file.parent() {
            self.make_placeholder_folders(folder);
        }
        if fs::File::create_new(&file).is_ok() {
            self.placeholders.push(file.clone());
        }
        self.writable.push(file);
    }

    fn make_placeholder_folders(&mut self, folder: &Path) {
        let missing: Vec<&Path> = folder.ancestors().take_while(|path| !path.exists()).collect();
        for path in missing.into_iter().rev() {
            if fs::create_dir(path).is_ok() {
                self.placeholders.push(path.to_owned());
            }
        }
    }

    /// If `file` is missing, makes it for the length of the run and lets the command write it.
    pub fn add_temporary_file(&mut self, file: PathBuf) {
        if fs::File::create_new(&file).is_ok() {
            self.writable.push(file.clone());
            self.temporary_files.push(file);
        }
    }
}

impl Drop for Layout {
    fn drop(&mut self) {
        // Errors are ignored. What cannot be removed is in use, or is reported at the next
        // transition as a changed file.
        for file in &self.temporary_files {
            let _ = fs::remove_file(file);
        }
        for path in self.placeholders.iter().rev() {
            if path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() == 0) {
                let _ = fs::remove_file(path);
            } else {
                // This removes only an empty folder.
                let _ = fs::remove_dir(path);
            }
        }
    }
}

/// The search path with this program's folder at its end, so that `wf scratch` is found.
fn path_with_wf(confinement: &Confinement<'_>) -> Option<OsString> {
    let mut path = (confinement.variable)("PATH")?;
    path.push(":");
    path.push(std::env::current_exe().ok()?.parent()?);
    Some(path)
}

/// The paths that no setting makes writable: wf's own files and the repository.
fn sealed_paths(confinement: &Confinement<'_>) -> Vec<PathBuf> {
    let mut sealed = Vec::new();
    for place in implement::guarded_places(confinement.project, confinement.agent_dir) {
        sealed.push(paths::resolve(&place.path));
    }
    if let Some(repository) = &confinement.project.repository {
        sealed.push(repository.git_dir.clone());
        sealed.push(repository.common_dir.clone());
        sealed.extend(repository::related_folders(repository));
    }
    sealed
}

fn may_be_writable(path: &Path, sealed: &[PathBuf], project: &Path, level: Level) -> bool {
    // A sealed folder that holds the whole project does not seal the project's build folders.
    let is_sealed =
        sealed.iter().any(|place| path.starts_with(place) && !project.starts_with(place));
    if is_sealed {
        return false;
    }
    // Landlock only grants, so by itself it cannot keep part of a writable folder read-only.
    let holds_read_only_path =
        project.starts_with(path) || sealed.iter().any(|place| place.starts_with(path));
    level != Level::Landlock || !holds_read_only_path
}
