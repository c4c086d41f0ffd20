//! Giving hooks what they get from a plain `git commit`, though the commit comes from another index.
//!
//! `GIT_INDEX_FILE` tells hooks of that index, but every git that they start would use it, in any
//! repository. So each hook is started by a script that puts `hook_git.sh` first on its `PATH`. For
//! a git that is found some other way, the variable is relative where git's own would be.

use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use wf_base::file::FileError;
use wf_base::git::{decode, encode, to_path};
use wf_base::process;

use crate::hooks::is_executable;
use crate::index::TempIndex;
use crate::run::Git;
use crate::{Repo, Result};

/// Every hook that `git commit` can run.
const HOOKS: [&str; 7] = [
    "pre-commit",
    "prepare-commit-msg",
    "commit-msg",
    "post-commit",
    "post-index-change",
    "reference-transaction",
    "pre-auto-gc",
];

/// How the name of a link to the index begins.
const LINK: &str = "wf-index";

/// It takes wf's own `-c` options, of which this is the first, out of the hook's environment.
const STARTER: &str = r#"
GIT_CONFIG_PARAMETERS=${GIT_CONFIG_PARAMETERS%"'core.hooksPath'="*}
GIT_CONFIG_PARAMETERS=${GIT_CONFIG_PARAMETERS% }
[ -n "$GIT_CONFIG_PARAMETERS" ] || unset GIT_CONFIG_PARAMETERS
export PATH="$wf_bin:$PATH" GIT_INDEX_FILE="$wf_given"
exec "$wf_hook" "$@"
"#;

/// What one commit's hooks run in. Whoever makes it holds the lock on committing.
pub(crate) struct HookSetting<'a> {
    repo: &'a Repo,
    index: PathBuf,
    /// The folder of scripts that start the hooks, if there are any.
    starters: Option<PathBuf>,
}

impl<'a> HookSetting<'a> {
    pub fn new(repo: &'a Repo, index: &TempIndex<'_>) -> Result<Self> {
        let mut setting = Self { repo, index: index.path(), starters: None };
        let folder = repo.hooks_folder()?;
        let mut hooks = HOOKS.map(|name| folder.join(name)).to_vec();
        hooks.retain(|hook| is_executable(hook));
        // A folder with a colon in its name cannot be on the `PATH`.
        if hooks.is_empty() || index.folder().as_os_str().as_bytes().contains(&b':') {
            return Ok(setting);
        }
        // This is the git that hooks find first.
        let git = to_path(&repo.git(&["--exec-path"]).line()?).join("git");
        let place = index.folder();
        setting.write(place, &hooks, &git).map_err(FileError::io("write", place))?;
        Ok(setting)
    }

    /// A git that uses the index, and runs the hooks.
    pub fn git(&self, args: &[&str]) -> Git<'a> {
        let git = self.repo.git(args).env("GIT_INDEX_FILE", &self.index).with_hooks();
        match &self.starters {
            Some(folder) => git.config(&format!("core.hooksPath={}", text_of(folder))),
            None => git,
        }
    }

    fn write(&mut self, place: &Path, hooks: &[PathBuf], git: &Path) -> io::Result<()> {
        let Repo { git_dir, work_tree, .. } = self.repo;
        let (bin, starters) = (place.join("bin"), place.join("hooks"));
        self.remove_links();
        // The name is fresh, so that a hook that outlived a crash cannot reach this index.
        let name = format!("{LINK}{}", place.file_name().unwrap_or_default().display());
        let is_linked =
            *git_dir == work_tree.join(".git") && symlink(&self.index, git_dir.join(&name)).is_ok();
        let given = if is_linked { Path::new(".git").join(name) } else { self.index.clone() };
        let values =
            [("git", git), ("git_dir", git_dir), ("index", &self.index), ("given", &given)];
        write_script(&bin.join("git"), &values, include_str!("hook_git.sh"))?;
        for hook in hooks {
            let starter = starters.join(hook.file_name().unwrap_or_default());
            write_script(&starter, &[("bin", &bin), ("given", &given), ("hook", hook)], STARTER)?;
        }
        // Git would pass over the scripts on a disk that lets nothing run, and so skip the hooks.
        let mut trial = Command::new(bin.join("git"));
        let ran = process::run(trial.arg("--version"), process::Options::default());
        self.starters = ran.is_ok_and(|output| output.success()).then_some(starters);
        Ok(())
    }

    /// Those that a crash has left go too.
    fn remove_links(&self) {
        for entry in fs::read_dir(&self.repo.git_dir).into_iter().flatten().flatten() {
            if entry.file_name().as_bytes().starts_with(LINK.as_bytes()) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

impl Drop for HookSetting<'_> {
    fn drop(&mut self) {
        self.remove_links();
    }
}

fn text_of(path: &Path) -> String {
    decode(path.as_os_str().as_bytes())
}

/// Each of `values` is a variable in the script, with `wf_` before its name.
fn write_script(file: &Path, values: &[(&str, &Path)], body: &str) -> io::Result<()> {
    let mut script = "#!/bin/sh\n".to_owned();
    for (name, value) in values {
        script += &format!("wf_{name}='{}'\n", text_of(value).replace('\'', r"'\''"));
    }
    fs::create_dir_all(file.parent().unwrap_or(file))?;
    fs::write(file, encode(&(script + body)))?;
    fs::set_permissions(file, fs::Permissions::from_mode(0o755))
}
