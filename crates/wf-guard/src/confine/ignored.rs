//! Whether git cares about a folder. Starting git would cost more than all the rest of confinement,
//! so it is asked only when the index leaves doubt.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use ignore::gitignore::GitignoreBuilder;
use wf_base::process::{self, Options};
use wf_state::Project;

pub struct Ignored<'a> {
    project: &'a Project,
    index: Option<Vec<u8>>,
}

impl<'a> Ignored<'a> {
    pub fn new(project: &'a Project) -> Self {
        Self { project, index: None }
    }

    /// Whether `folder` is ignored and has no tracked file.
    pub fn holds_no_work(&mut self, folder: &Path) -> bool {
        let Ok(relative) = folder.strip_prefix(self.project.top()) else { return false };
        self.is_ignored(folder, relative)
            && !folder.join(".git").exists()
            && !self.is_tracked(relative)
    }

    fn is_ignored(&self, folder: &Path, relative: &Path) -> bool {
        let top = self.project.top();
        let parents = folder.ancestors().skip(1).take_while(|parent| parent.starts_with(top));
        let exclude =
            self.project.repository.iter().map(|it| (top, it.common_dir.join("info/exclude")));
        // Compiling every pattern is slow. The first letter is left out for the sake of `[Bb]in`.
        let stems: Vec<_> = relative.iter().filter_map(|name| name.to_str()?.get(1..)).collect();
        let verdict = |(base, file): (&Path, _)| {
            let mut builder = GitignoreBuilder::new(base);
            for line in fs::read_to_string(file).ok()?.lines() {
                if stems.iter().any(|stem| line.contains(stem)) {
                    builder.add_line(None, line).ok()?;
                }
            }
            let rules = builder.build().ok()?;
            let found = rules.matched_path_or_any_parents(folder, true);
            (!found.is_none()).then(|| found.is_ignore())
        };
        let mut files = parents.map(|parent| (parent, parent.join(".gitignore"))).chain(exclude);
        files.find_map(verdict).unwrap_or(false)
    }

    fn is_tracked(&mut self, relative: &Path) -> bool {
        let Some(repository) = &self.project.repository else { return false };
        let read = || fs::read(repository.git_dir.join("index")).unwrap_or_default();
        let index = self.index.get_or_insert_with(read);
        // Versions 2 and 3 spell every path out, unless the index is split.
        let spells_paths = matches!(index.get(7), Some(2 | 3))
            && !fs::read_dir(&repository.git_dir)
                .into_iter()
                .flatten()
                .flatten()
                .any(|entry| entry.file_name().as_encoded_bytes().starts_with(b"sharedindex"));
        let prefix = [relative.as_os_str().as_encoded_bytes(), b"/"].concat();
        // A path follows two bytes of flags, the first of which is no letter or digit.
        let starts_path = |at: usize| at < 2 || !index[at - 2].is_ascii_alphanumeric();
        if index.is_empty()
            || (spells_paths && !memchr::memmem::find_iter(index, &prefix).any(starts_path))
        {
            return false;
        }
        let mut git = Command::new("git");
        git.args(["--literal-pathspecs", "ls-files", "--"])
            .arg(relative)
            .current_dir(&repository.work_tree);
        let options = Options { timeout: Some(Duration::from_secs(10)), ..Options::default() };
        !process::run(&mut git, options).is_ok_and(|it| it.success() && it.stdout.is_empty())
    }
}
