//! What a command sees of the project, and what becomes of its writes.

use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};
use std::{fs, io};

use anyhow::Result;
use wf_base::RepoPath;
use wf_base::process::Cancel;

use crate::own_code::OwnCode;
use crate::scratch::Scratch;
use crate::tools::{self, Variables};
use crate::{Level, Site, Tree, system};

/// Wrong code may fill a list for ever, and must not take the machine's memory.
const MEMORY_KIB: u64 = 4 << 20;

/// Why there is no view that could be trusted, as a clause.
#[derive(Debug)]
pub struct Unavailable(pub String);

/// Which view of a tree is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An overlay, or else a copy that shares the installed packages' files with the project.
    Fastest,
    /// Never an overlay.
    Copy,
    /// An overlay, or else a copy that shares no file, for a command that may write to any.
    Unshared,
}

/// The project as a command sees it. The person's files are never swapped in place, and dropping
/// the view throws away what was written in it.
pub struct View {
    /// Layers over the project's own path, and over other folders that its commands write in.
    #[cfg(target_os = "linux")]
    pub(crate) overlays: Vec<crate::mount::Overlay>,
    pub(crate) is_copy: bool,
    /// What holds the command to `rules`.
    pub(crate) level: Level,
    /// Outer paths come first.
    pub(crate) rules: Vec<Rule>,
    /// Whether each process is kept to [`MEMORY_KIB`].
    pub(crate) is_bounded: bool,
    /// Whether commands are kept from the network.
    pub(crate) offline: bool,
    /// The Unix sockets that are covered, because they would lead round that.
    #[cfg(target_os = "linux")]
    pub(crate) sockets: Vec<PathBuf>,
    /// The top of the real work tree.
    pub(crate) top: PathBuf,
    /// Where commands start.
    pub(crate) cwd: PathBuf,
    /// The folder that takes the commands' writes, laid out like the work tree.
    pub(crate) writes: PathBuf,
    /// Whatever in `writes` has changed after this was written by a command.
    pub(crate) ready_at: (i64, i64),
    /// What to add to a command's environment.
    pub(crate) variables: Variables,
    /// The folders that stay first on Python's search path, each with a colon after it.
    pub(crate) python_path: String,
    pub(crate) scratch: Option<Scratch>,
}

/// Makes a path and everything beneath it writable or read-only.
#[derive(Clone)]
pub struct Rule {
    pub path: PathBuf,
    pub writable: bool,
}

impl View {
    /// A view of `tree`, with the project's ignored files, that `scripts` can be trusted in. If
    /// `cancel` stops the making of a copy, there is none.
    pub fn of(
        site: &Site<'_>,
        tree: &dyn Tree,
        scripts: &[&str],
        kind: Kind,
        cancel: &Cancel,
    ) -> Result<Result<Self, Unavailable>> {
        let files = tree.files()?;
        let own_code = match OwnCode::find(site, &files, scripts) {
            Ok(own_code) => own_code,
            Err(unavailable) => return Ok(Err(unavailable)),
        };
        #[cfg(target_os = "linux")]
        if kind != Kind::Copy
            && !tools::hands_work_to_a_service(scripts, &site.project.root)
            && let Some(view) = crate::overlay::of_tree(site, tree, &own_code)?
        {
            log::debug!("viewing through an overlay in {}", view.writes.display());
            return Ok(Ok(view));
        }
        crate::copy::of_tree(site, tree, &files, &own_code, scripts, kind, cancel)
    }

    /// The project's root as it is, with nothing in a command's way. The other views start from it.
    pub(crate) fn in_place(site: &Site<'_>) -> Self {
        Self {
            #[cfg(target_os = "linux")]
            overlays: Vec::new(),
            is_copy: false,
            level: Level::None,
            rules: Vec::new(),
            is_bounded: false,
            offline: false,
            #[cfg(target_os = "linux")]
            sockets: Vec::new(),
            top: site.top().to_owned(),
            cwd: site.project.root.clone(),
            writes: site.top().to_owned(),
            ready_at: (0, 0),
            variables: Vec::new(),
            python_path: String::new(),
            scratch: None,
        }
    }

    /// Makes `shell` run `script` in the view, or fail to start. The script is its last argument.
    pub fn enter(&self, shell: &mut Command, script: &str) {
        system::confine(shell, self);
        let mut script = script.to_owned();
        if self.is_copy() {
            script = tools::relocate(&script, &self.top, &self.writes);
        }
        if !self.python_path.is_empty() {
            // A script that sets the variable would otherwise drop these folders.
            let first = shlex::try_quote(&self.python_path).unwrap_or_default();
            script = script.replace(" PYTHONPATH=", &format!(" PYTHONPATH={first}"));
        }
        if self.is_bounded {
            script = format!("ulimit -d {MEMORY_KIB} 2>/dev/null || true; {script}");
        }
        shell.arg(script);
        shell.envs(self.variables.iter().cloned());
    }

    /// A command's `output`, with the view's own paths written as the project's.
    pub fn translate(&self, output: &str) -> String {
        tools::relocate(output, &self.writes, &self.top)
    }

    /// Gives the file at `path` other content, in this view alone. No command may be running in it.
    pub fn replace(&self, path: &RepoPath, content: &[u8]) -> io::Result<()> {
        let [file, original] = [&self.writes, &self.top].map(|top| top.join(path.to_path()));
        let permissions = file.metadata().or_else(|_| original.metadata())?.permissions();
        fs::create_dir_all(file.parent().expect("it is below the top"))?;
        // A copy's file may be a link to the project's own, so it is never written through.
        let _ = fs::remove_file(&file);
        fs::File::create_new(&file)?.write_all(content)?;
        fs::set_permissions(&file, permissions)?;
        make_newer(&file, &original)
    }

    /// Whether a command has written the file at `path`, or written in the folder there.
    pub fn was_written(&self, path: &RepoPath) -> bool {
        let metadata = self.writes.join(path.to_path()).symlink_metadata();
        metadata.is_ok_and(|it| (it.ctime(), it.ctime_nsec()) > self.ready_at)
    }

    /// Whether a command has left the file at `path` as the project itself has it.
    pub fn agrees_on(&self, path: &RepoPath) -> bool {
        let read = |top: &Path| fs::read(top.join(path.to_path())).ok();
        read(&self.writes) == read(&self.top)
    }

    /// The paths directly in `folder` that a command has written.
    pub fn written_in(&self, folder: &RepoPath) -> Vec<RepoPath> {
        let entries = fs::read_dir(self.writes.join(folder.to_path())).into_iter().flatten();
        let names = entries.flatten().map(|it| RepoPath::from_bytes(it.file_name().as_bytes()));
        names.map(|name| folder.join(&name)).filter(|path| self.was_written(path)).collect()
    }

    /// The folder that takes the commands' writes, laid out like the work tree.
    pub fn writes(&self) -> &Path {
        &self.writes
    }

    /// A folder that is outside the project, that commands can write in, and that goes with the view.
    pub fn scratch(&self) -> Option<&Path> {
        self.scratch.as_ref().map(Scratch::path).filter(|path| !path.starts_with(&self.top))
    }

    /// Whether commands see the project at another path than its own.
    pub fn is_copy(&self) -> bool {
        self.is_copy
    }

    /// Whether a failure with this output looks like the overlay's doing, so that a copy would do
    /// better: a folder cannot be renamed in an overlay.
    pub fn may_have_caused(&self, output: &str) -> bool {
        !self.is_copy() && ["EXDEV", "ross-device link"].iter().any(|sign| output.contains(sign))
    }
}

/// Python and Make go by whole seconds, and would take what was built from `original` for fresh.
pub(crate) fn make_newer(file: &Path, original: &Path) -> io::Result<()> {
    let Ok(original_time) = original.metadata().and_then(|it| it.modified()) else { return Ok(()) };
    let later = original_time + Duration::from_secs(1);
    if !file.is_symlink() && later > SystemTime::now() {
        fs::File::open(file)?.set_modified(later)?;
    }
    Ok(())
}
