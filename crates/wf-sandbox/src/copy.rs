//! A view that is a copy of the project at another path, for machines with no overlay.
//!
//! Whatever names the project by its absolute path would still load the original source, so links,
//! launchers, editable installs and variables are pointed at the copy.

use std::collections::{BTreeSet, HashSet};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use anyhow::Result;
use wf_base::RepoPath;
use wf_base::process::Cancel;

use crate::own_code::OwnCode;
use crate::scratch::Scratch;
use crate::{Kind, Site, Tree, Unavailable, View, tools};

/// Build output beyond this is left out, and is built anew.
const MAX_BUILD_BYTES: u64 = 2 << 30;
/// With more than this to copy in all, there is no view.
const MAX_COPIED_BYTES: u64 = 8 << 30;
/// A launcher or a `.pth` file is small.
const MAX_RELOCATED_BYTES: u64 = 1 << 20;

/// A view of `tree`, which has these `files`.
pub fn of_tree(
    site: &Site<'_>,
    tree: &dyn Tree,
    files: &[RepoPath],
    own_code: &OwnCode,
    scripts: &[&str],
    kind: Kind,
    cancel: &Cancel,
) -> Result<Result<View, Unavailable>> {
    let top = site.top();
    if let Some(why) = tools::cannot_follow_a_copy(site, scripts) {
        return Ok(Err(Unavailable(why)));
    }
    let Some(scratch) = scratch_near(site) else {
        return Ok(Err(Unavailable("no temporary folder can be written; set TMPDIR".to_owned())));
    };
    let copy = make_top_in(site, &scratch.path().join("copy"))?;
    let differences = tree.export_differences(&copy)?;
    own_code.write_links(&copy)?;
    let copier = Copier {
        hidden: differences.hidden_paths(top),
        links_packages: kind != Kind::Unshared,
        ..Copier::new(site, &copy, files, cancel)
    };
    if let Err(error) = copier.fill().and_then(|()| link_neighbours(top, &copy)) {
        return Ok(Err(Unavailable(format!("the project could not be copied ({error})"))));
    }
    tree.lend_history(&copy)?;

    let mut variables = tools::for_a_tree(site);
    variables.extend(tools::pointing_at_copy(site, scripts, &copy));
    if let Some(target) = tools::cargo_target(site) {
        let own_target = match target.strip_prefix(top) {
            Ok(inside) => copy.join(inside),
            Err(_) => scratch.path().join("target"),
        };
        variables.extend(tools::building_in(&own_target));
    }
    log::debug!("viewing in a copy in {}", copy.display());
    let view = View {
        is_copy: true,
        cwd: root_in(site, &copy),
        writes: copy,
        ready_at: scratch.now()?,
        variables,
        scratch: Some(scratch),
        ..View::in_place(site)
    };
    Ok(Ok(own_code.lead_python(site, view)))
}

/// Copies the project's file or folder at `path` into the checkout whose top is `to`, and replaces
/// nothing there. The copy shares no file with the project, and loads that checkout's code. It fails
/// if it takes more than a quarter of the free space, and leaves what it has copied.
pub fn copy_to_checkout(
    site: &Site<'_>,
    path: &RepoPath,
    to: &Path,
    cancel: &Cancel,
) -> io::Result<()> {
    let disk = rustix::fs::statvfs(to)?;
    let max_bytes = disk.f_bavail.saturating_mul(disk.f_frsize) / 4;
    Copier::new(site, to, &[], cancel).only(&path.to_path(), max_bytes)
}

/// Makes the top folder of a copy. It has the project's name, which some tools go by.
pub fn make_top_in(site: &Site<'_>, holder: &Path) -> io::Result<PathBuf> {
    let copy = holder.join(site.top().file_name().unwrap_or("project".as_ref()));
    fs::create_dir_all(&copy)?;
    Ok(copy)
}

/// The counterpart of the project's root.
pub fn root_in(site: &Site<'_>, copy: &Path) -> PathBuf {
    let from_top = site.project.root.strip_prefix(site.top()).unwrap_or(Path::new(""));
    copy.components().chain(from_top.components()).collect()
}

/// On the project's own file system, files can be linked or cloned instead of copied. But one
/// on which every file looks executable could not show the tree's modes.
fn scratch_near(site: &Site<'_>) -> Option<Scratch> {
    let device = |path: &Path| path.metadata().map(|it| it.dev()).ok();
    let mut places = Scratch::places(site);
    places.sort_by_key(|place| device(place) != device(site.top()));
    let scratches = || places.iter().filter_map(|place| Scratch::new(place).ok());
    scratches().find(Scratch::keeps_modes).or_else(|| scratches().next())
}

/// Keeps a dependency such as `../shared-library` in reach.
fn link_neighbours(top: &Path, copy: &Path) -> io::Result<()> {
    let (Some(parent), Some(new_parent)) = (top.parent(), copy.parent()) else { return Ok(()) };
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        if entry.path() != top && entry.file_name() != ".git" {
            symlink(entry.path(), new_parent.join(entry.file_name()))?;
        }
    }
    Ok(())
}

/// Fills in the copy around the files that were exported to it. Paths are from the top.
pub struct Copier<'a> {
    top: &'a Path,
    copy: &'a Path,
    hidden: BTreeSet<PathBuf>,
    /// The files of the tree.
    sources: HashSet<PathBuf>,
    state_dir: &'a Path,
    copied_bytes: u64,
    max_bytes: u64,
    /// Whether installed packages may be shared with the project, as hard links.
    links_packages: bool,
    cancel: &'a Cancel,
}

impl<'a> Copier<'a> {
    /// Its copy shares no file with the project, so any may be edited.
    pub fn new(
        site: &'a Site<'_>,
        copy: &'a Path,
        sources: &[RepoPath],
        cancel: &'a Cancel,
    ) -> Self {
        Self {
            top: site.top(),
            copy,
            hidden: BTreeSet::new(),
            sources: sources.iter().map(RepoPath::to_path).collect(),
            state_dir: &site.project.state_dir,
            copied_bytes: 0,
            max_bytes: MAX_COPIED_BYTES,
            links_packages: false,
            cancel,
        }
    }

    pub fn fill(mut self) -> io::Result<()> {
        self.folder(Path::new(""), false)
    }

    /// Copies only the file or folder at `path`, and gives up once it has copied `max_bytes`.
    fn only(mut self, path: &Path, max_bytes: u64) -> io::Result<()> {
        self.max_bytes = max_bytes;
        fs::create_dir_all(self.copy.join(path).parent().expect("it is below the top"))?;
        self.entry(path, self.top.join(path).symlink_metadata()?.file_type(), false)
    }

    /// `is_installed` says that the folder holds installed packages.
    fn folder(&mut self, folder: &Path, is_installed: bool) -> io::Result<()> {
        if self.cancel.is_cancelled() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let entries = match fs::read_dir(self.top.join(folder)) {
            Err(error) if is_out_of_reach(&error) => return Ok(()),
            entries => entries?,
        };
        for entry in entries {
            let entry = entry?;
            let path = folder.join(entry.file_name());
            if entry.file_name() == ".git" || self.hidden.contains(&path) {
                continue;
            }
            match self.entry(&path, entry.file_type()?, is_installed) {
                Err(error) if is_out_of_reach(&error) && !self.sources.contains(&path) => {}
                done => done?,
            }
        }
        Ok(())
    }

    fn entry(&mut self, path: &Path, kind: fs::FileType, is_installed: bool) -> io::Result<()> {
        let original = self.top.join(path);
        let copy = self.copy.join(path);
        let exported = copy.symlink_metadata().ok();
        if kind.is_dir() {
            match exported {
                Some(exported) if !exported.is_dir() => return Ok(()),
                Some(_) => {}
                None if original == self.state_dir || is_left_to_rebuild(&original) => {
                    return Ok(());
                }
                None => fs::create_dir(&copy)?,
            }
            return self.folder(path, holds_installed_packages(path, is_installed));
        }
        if exported.is_some() {
            return Ok(());
        }
        if kind.is_symlink() {
            let target = fs::read_link(&original)?;
            let place = wf_base::disk::normalize(&original.with_file_name(&target));
            return match target.strip_prefix(self.top) {
                Ok(inside) => symlink(self.copy.join(inside), copy),
                // From the copy, a relative link would miss what lies outside the project.
                Err(_) if !place.starts_with(self.top) && !self.sources.contains(path) => {
                    symlink(original.with_file_name(target), copy)
                }
                Err(_) => symlink(target, copy),
            };
        }
        if kind.is_file() { self.file(path, is_installed) } else { Ok(()) }
    }

    fn file(&mut self, path: &Path, is_installed: bool) -> io::Result<()> {
        let original = self.top.join(path);
        let copy = self.copy.join(path);
        let is_source = self.sources.contains(path);
        if !is_source && self.relocated(&original, &copy)? {
            return Ok(());
        }
        // Package managers link these files from their own stores, so tools never write into them.
        let may_be_linked = self.links_packages && is_installed && !is_source;
        if may_be_linked && fs::hard_link(&original, &copy).is_ok() {
            return Ok(());
        }
        self.copied_bytes += fs::copy(&original, &copy)?;
        if self.copied_bytes > self.max_bytes {
            return Err(io::Error::other(format!("it has over {} MiB", self.max_bytes >> 20)));
        }
        // Sources look new, so that nothing built from them at the old path is taken for fresh.
        let time = if is_source { SystemTime::now() } else { original.metadata()?.modified()? };
        fs::File::open(&copy)?.set_modified(time)
    }

    /// Writes a launcher or an editable install with the copy's path in it. False for other files.
    fn relocated(&self, original: &Path, copy: &Path) -> io::Result<bool> {
        let folder = original.parent().and_then(Path::file_name).unwrap_or_default();
        if !["bin", ".bin", "site-packages"].iter().any(|name| folder == *name) {
            return Ok(false);
        }
        let metadata = original.metadata()?;
        if metadata.len() > MAX_RELOCATED_BYTES {
            return Ok(false);
        }
        let Ok(text) = fs::read_to_string(original) else { return Ok(false) };
        fs::write(copy, tools::relocate(&text, self.top, self.copy))?;
        fs::set_permissions(copy, metadata.permissions())?;
        Ok(true)
    }
}

/// A file that has just gone, or that commands could not have read either.
fn is_out_of_reach(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied)
}

fn holds_installed_packages(folder: &Path, parent_does: bool) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let is_package_store = matches!(&*name, ".pnpm" | ".bun" | ".deno" | ".store");
    // Tools keep caches among the packages, in folders such as `.cache` and `.vite`.
    let is_cache = name.starts_with('.') && !is_package_store;
    name == "node_modules" || name == "site-packages" || (parent_does && !is_cache)
}

/// Output that is tied to the old path, or that takes longer to copy than to build.
fn is_left_to_rebuild(folder: &Path) -> bool {
    let has = |name: &str| folder.join(name).exists();
    if folder.ends_with("__pycache__") || (has("CMakeCache.txt") && !has("CMakeLists.txt")) {
        return true;
    }
    let mut room = MAX_BUILD_BYTES;
    has("CACHEDIR.TAG") && !has("pyvenv.cfg") && !fits(folder, &mut room)
}

fn fits(folder: &Path, room: &mut u64) -> bool {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let Ok(metadata) = entry.metadata() else { continue };
        let Some(left) = room.checked_sub(metadata.len()) else { return false };
        *room = left;
        if metadata.is_dir() && !fits(&entry.path(), room) {
            return false;
        }
    }
    true
}
