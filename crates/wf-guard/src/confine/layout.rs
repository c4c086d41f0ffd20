//! Which paths a confined command may write.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;
use wf_state::Repository;

use super::{Confinement, Level, builds};
use crate::act::Act;
use crate::{Context, implement, paths};

/// Where rules overlap, the one for the deeper path holds. Dropping it removes what was made.
#[derive(Default)]
pub struct Layout {
    pub read_only: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
    /// What to add to the command's environment.
    pub variables: Vec<(&'static str, OsString)>,
    /// Made so that a rule could name them, and removed again if they stay empty.
    placeholders: Vec<PathBuf>,
    /// Removed again whatever they hold.
    pub(super) throwaways: Vec<PathBuf>,
    private_temp: Option<TempDir>,
}

impl Layout {
    pub fn prepare(
        confinement: &Confinement<'_>,
        context: &Context,
        acts: &[Act],
        level: Level,
    ) -> io::Result<Self> {
        let mut layout = Self::default();
        if level == Level::None {
            return Ok(layout);
        }
        let project = confinement.project;
        let mut sealed: Vec<_> = implement::guarded_places(project, confinement.agent_dir)
            .into_iter()
            .map(|(place, _)| paths::real(&place))
            .collect();
        if let Some(repository) = &project.repository {
            sealed.extend([repository.git_dir.clone(), repository.common_dir.clone()]);
            sealed.extend(related_folders(repository));
        }
        let temp_roots: Vec<_> = paths::temp_roots(&context.temp_dir).map(paths::real).collect();
        for kept in [&context.project].into_iter().chain(&context.home) {
            layout.read_only.extend(temp_roots.iter().filter_map(|root| paths::holder(root, kept)));
        }
        layout.read_only.push(context.project.clone());
        layout
            .writable
            .extend(temp_roots.into_iter().filter(|it| !it.starts_with(&context.project)));

        // Landlock only grants, so it cannot open a folder and keep part of that closed.
        let can_open = |path: &Path| {
            let mut closed = sealed.iter().chain([&context.project]);
            !sealed.iter().any(|it| path.starts_with(it) && !context.project.starts_with(it))
                && (level != Level::Landlock || !closed.any(|it| it.starts_with(path)))
        };
        layout.writable.retain(|path| can_open(path) && path.exists());
        if !layout.writable.contains(&context.temp_dir) {
            layout.make_private_temp(context)?;
        }
        for path in confinement.writable_paths {
            let path = paths::from_setting(path, &project.root, context.home.as_deref());
            if can_open(&path) {
                layout.open(&path, path.extension().is_some());
            }
        }
        builds::open(&mut layout, confinement, context, acts);
        layout.writable.retain(|path| can_open(path) && path.exists());
        layout.read_only.extend(sealed.into_iter().filter(|path| path.exists()));
        for paths in [&mut layout.read_only, &mut layout.writable] {
            paths.sort();
            paths.dedup();
        }
        Ok(layout)
    }

    fn make_private_temp(&mut self, context: &Context) -> io::Result<()> {
        let mut roots = [context.temp_dir.as_path(), Path::new("/tmp"), Path::new("/var/tmp")]
            .into_iter()
            .filter(|root| !root.starts_with(&context.project));
        let made = roots.find_map(|root| TempDir::with_prefix_in("wf-", root).ok());
        let temp =
            made.ok_or_else(|| io::Error::other("no temp folder is writable; set TMPDIR"))?;
        self.writable.push(paths::real(temp.path()));
        self.variables.push(("TMPDIR", temp.path().into()));
        self.variables.push(("TMPPREFIX", temp.path().join("zsh").into()));
        self.private_temp = Some(temp);
        Ok(())
    }

    /// The temp folder that the command is given.
    pub(super) fn temp<'a>(&'a self, context: &'a Context) -> &'a Path {
        self.private_temp.as_ref().map_or(&context.temp_dir, TempDir::path)
    }

    /// Makes `path` writable. A rule needs something to hold on to, so a missing path is made.
    pub(super) fn open(&mut self, path: &Path, is_file: bool) {
        let missing: Vec<_> = path.ancestors().take_while(|path| !path.exists()).collect();
        for new in missing.into_iter().rev() {
            let made = match is_file && new == path {
                true => fs::File::create_new(new).map(drop),
                false => fs::create_dir(new),
            };
            self.placeholders.extend(made.ok().map(|()| new.to_owned()));
        }
        self.writable.push(path.to_owned());
    }

    /// Every rule, outer paths first, with whether it makes its path writable.
    pub fn rules(&self) -> Vec<(PathBuf, bool)> {
        let read_only = self.read_only.iter().filter(|path| !self.writable.contains(path));
        let mut rules: Vec<_> = (read_only.map(|path| (path.clone(), false)))
            .chain(self.writable.iter().map(|path| (path.clone(), true)))
            .collect();
        rules.sort();
        rules
    }
}

impl Drop for Layout {
    fn drop(&mut self) {
        // What cannot be removed is in use, or is reported at the next transition.
        for path in &self.throwaways {
            let _ = fs::remove_file(path);
        }
        for path in self.placeholders.iter().rev() {
            let is_empty_file = path.metadata().is_ok_and(|it| it.is_file() && it.len() == 0);
            let _ = if is_empty_file { fs::remove_file(path) } else { fs::remove_dir(path) };
        }
    }
}

/// The main work tree of a linked one, and the remotes that are folders on this machine.
fn related_folders(repository: &Repository) -> Vec<PathBuf> {
    let config = fs::read_to_string(repository.common_dir.join("config")).unwrap_or_default();
    let main = repository.common_dir.parent().filter(|_| repository.common_dir.ends_with(".git"));
    let urls = config.lines().filter_map(|line| {
        let (key, value) = line.split_once('=')?;
        let url = value.trim().trim_matches('"');
        matches!(key.trim(), "url" | "pushurl").then(|| url.trim_start_matches("file://"))
    });
    urls.filter_map(|url| fs::canonicalize(main.unwrap_or(&repository.work_tree).join(url)).ok())
        .chain(main.map(Path::to_owned))
        .filter(|folder| !repository.work_tree.starts_with(folder))
        .collect()
}
