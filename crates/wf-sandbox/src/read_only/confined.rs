//! Keeping the commands in a view of a tree from writing anywhere else.

use std::collections::BTreeSet;
use std::{fs, io, mem};

use wf_base::disk;

use super::{Layout, ReadOnly};
use crate::scratch::Scratch;
use crate::view::Rule;
use crate::{Level, Site, View};

impl View {
    /// Calls `run` with this view's commands able to write only in the view, in temporary folders
    /// and in the caches of tools. A machine with no sandbox cannot hold them to that. Their memory
    /// is bounded too, and if `offline`, they are kept from the network.
    pub fn confined<T>(
        &mut self,
        site: &Site<'_>,
        offline: bool,
        run: impl FnOnce(&Self) -> T,
    ) -> io::Result<T> {
        let home = site.home.map(disk::resolve);
        let site =
            &Site { home: home.as_deref(), temp_dir: &disk::resolve(site.temp_dir), ..*site };
        let command = ReadOnly {
            script: "",
            cwd: &site.project.root,
            variables: &[],
            writable_paths: &[],
            sealed_paths: &[],
            only_reads: false,
            offline,
            programs: &BTreeSet::new(),
            builds_in: &BTreeSet::new(),
        };
        let layout = Layout::prepare(site, &command, Level::detect(site.cap))?;
        let usual = layout.view();
        #[cfg(target_os = "linux")]
        self.sockets.clone_from(&usual.sockets);
        let mut rules = usual.rules;
        // What is in the project is either under the view's own layer, or must stay as it is.
        rules.retain(|rule| rule.path == self.top || !rule.path.starts_with(&self.top));
        #[cfg(target_os = "linux")]
        rules.retain(|rule| self.overlays.iter().all(|it| !rule.path.starts_with(&it.folder)));
        rules.extend(
            self.scratch.iter().map(|it| Rule { path: disk::resolve(it.path()), writable: true }),
        );
        rules.sort_by(|a, b| a.path.cmp(&b.path));

        // A command may take its temp folder for empty, and may empty it.
        let holder = Scratch::new(layout.temp_dir())?;
        let temp_dir = holder.path().join("tmp");
        fs::create_dir(&temp_dir)?;
        let variables = self.variables.len();
        self.variables.push(("TMPDIR".into(), temp_dir.into()));
        let before =
            (mem::replace(&mut self.level, usual.level), mem::replace(&mut self.rules, rules));
        (self.is_bounded, self.offline) = (true, offline);
        let ran = run(self);
        (self.is_bounded, self.offline) = (false, false);
        (self.level, self.rules) = before;
        self.variables.truncate(variables);
        Ok(ran)
    }
}
