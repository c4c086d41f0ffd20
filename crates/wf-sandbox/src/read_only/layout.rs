//! Which paths a confined command may write.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;
use wf_base::disk;

use super::{ReadOnly, builds, repository, swift};
use crate::tools::Variables;
use crate::view::Rule;
use crate::{Level, Site, View};

/// What is read-only and what is writable. Where two paths overlap, the deeper one decides.
///
/// Preparing a layout makes some files and folders, and dropping it removes them.
pub struct Layout<'a> {
    pub site: &'a Site<'a>,
    pub command: &'a ReadOnly<'a>,
    level: Level,
    read_only: BTreeSet<PathBuf>,
    pub writable: BTreeSet<PathBuf>,
    /// Where the project's builds go, whether in it or not.
    pub build_folders: Vec<PathBuf>,
    /// What to add to the command's environment.
    pub variables: Variables,
    /// Files and folders that were made so that a rule can name them. They are removed again if
    /// they stay empty.
    placeholders: Vec<PathBuf>,
    /// Files that are removed again whatever they hold.
    temporary_files: Vec<PathBuf>,
    private_temp_dir: Option<TempDir>,
    swift_wrapper: Option<TempDir>,
}

impl<'a> Layout<'a> {
    pub fn prepare(
        site: &'a Site<'a>,
        command: &'a ReadOnly<'a>,
        level: Level,
    ) -> io::Result<Self> {
        let mut layout = Self {
            site,
            command,
            level,
            read_only: BTreeSet::new(),
            writable: BTreeSet::new(),
            build_folders: Vec::new(),
            variables: Vec::new(),
            placeholders: Vec::new(),
            temporary_files: Vec::new(),
            private_temp_dir: None,
            swift_wrapper: None,
        };
        // Commands count on the variable, and many systems leave it unset.
        layout.set("TMPDIR", site.temp_dir);
        if let Some(path) = path_with_wf(site) {
            layout.set("PATH", path);
        }
        if level == Level::None {
            return Ok(layout);
        }
        let top = site.top();
        let sealed = sealed_paths(site, command);
        let may_be_writable = |path: &Path| may_be_writable(path, &sealed, top, level);

        layout.read_only.insert(top.to_owned());
        for root in disk::temp_roots(site.temp_dir) {
            let root = disk::resolve(root);
            layout.read_only.extend(disk::protected_entries(&root, top, site.home));
            if !root.starts_with(top) && may_be_writable(&root) && root.exists() {
                layout.writable.insert(root);
            }
        }
        if !layout.is_writable(site.temp_dir) {
            layout.add_private_temp_dir()?;
        }

        for given in command.writable_paths {
            let path = disk::resolve(&disk::absolute(given, &site.project.root, site.home));
            if !may_be_writable(&path) {
                continue;
            }
            if path.extension().is_some() {
                layout.add_writable_file(path);
            } else {
                layout.add_writable_folder(path);
            }
        }
        builds::prepare(&mut layout);
        if level == Level::Seatbelt && command.may_run_any_of("swift") {
            layout.wrap_swift()?;
        }

        // A rule can only name a path that exists.
        layout.writable.retain(|path| may_be_writable(path) && path.exists());
        layout.read_only.extend(sealed.into_iter().filter(|path| path.exists()));
        Ok(layout)
    }

    /// The view in which this layout holds, and every other write is denied.
    pub fn view(&self) -> View {
        let rule = |path: &PathBuf| Rule { path: path.clone(), writable: self.is_writable(path) };
        let offline = self.command.offline;
        View {
            level: self.level,
            offline,
            #[cfg(target_os = "linux")]
            sockets: if offline { crate::network::service_sockets(self.site) } else { Vec::new() },
            // The union is sorted, so outer paths come first.
            rules: self.read_only.union(&self.writable).map(rule).collect(),
            cwd: self.command.cwd.to_owned(),
            variables: self.variables.clone(),
            ..View::in_place(self.site)
        }
    }

    /// Whether this very path is among the writable ones.
    pub fn is_writable(&self, path: &Path) -> bool {
        self.writable.contains(path)
    }

    pub fn set(&mut self, variable: &str, value: impl Into<OsString>) {
        self.variables.push((variable.into(), value.into()));
    }

    /// The temp folder that the command is given.
    pub fn temp_dir(&self) -> &Path {
        self.private_temp_dir.as_ref().map_or(self.site.temp_dir, TempDir::path)
    }

    /// Gives the command a new temp folder, for when the usual one cannot be left writable.
    fn add_private_temp_dir(&mut self) -> io::Result<()> {
        for root in [self.site.temp_dir, Path::new("/tmp"), Path::new("/var/tmp")] {
            if root.starts_with(self.site.top()) {
                continue;
            }
            let Ok(folder) = TempDir::with_prefix_in("wf-", root) else { continue };
            self.writable.insert(disk::resolve(folder.path()));
            self.set("TMPDIR", folder.path());
            // zsh ignores `TMPDIR`.
            self.set("TMPPREFIX", folder.path().join("zsh"));
            self.private_temp_dir = Some(folder);
            return Ok(());
        }
        Err(io::Error::other("no temp folder is writable; set TMPDIR"))
    }

    fn wrap_swift(&mut self) -> io::Result<()> {
        let Some(path) = path_with_wf(self.site) else { return Ok(()) };
        self.swift_wrapper = swift::make_wrapper(&path, self.temp_dir())?;
        if let Some(wrapper) = &self.swift_wrapper {
            self.set("PATH", [wrapper.path().as_os_str(), &path].join(OsStr::new(":")));
        }
        Ok(())
    }

    /// Makes `folder` writable. If it is missing, a placeholder is made.
    pub fn add_writable_folder(&mut self, folder: PathBuf) {
        self.make_placeholder_folders(&folder);
        self.writable.insert(folder);
    }

    /// Makes `file` writable. If it is missing, a placeholder is made.
    fn add_writable_file(&mut self, file: PathBuf) {
        if let Some(folder) = file.parent() {
            self.make_placeholder_folders(folder);
        }
        if fs::File::create_new(&file).is_ok() {
            self.placeholders.push(file.clone());
        }
        self.writable.insert(file);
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
            self.writable.insert(file.clone());
            self.temporary_files.push(file);
        }
    }
}

impl Drop for Layout<'_> {
    fn drop(&mut self) {
        // Errors are ignored. What cannot be removed is in use, or shows as a changed file.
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
fn path_with_wf(site: &Site<'_>) -> Option<OsString> {
    let wf = std::env::current_exe().ok()?;
    Some([site.variable("PATH")?, wf.parent()?.as_os_str()].join(OsStr::new(":")))
}

/// The paths that nothing makes writable: the caller's, and the repository.
fn sealed_paths(site: &Site<'_>, command: &ReadOnly<'_>) -> Vec<PathBuf> {
    let mut sealed: Vec<_> = command.sealed_paths.iter().map(|path| disk::resolve(path)).collect();
    if let Some(repository) = &site.project.repository {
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
