//! Making commands load the project's packages from the project.
//!
//! An environment that is shared with another checkout leads to that one's source, and one with the
//! project installed leads to a copy. The tests would then pass whatever the project's files hold.

mod node;
mod python;

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use wf_base::RepoPath;

use crate::{Site, Unavailable, View};

/// What a view needs so that the project's packages are its own.
pub(crate) struct OwnCode {
    python_roots: BTreeSet<String>,
    links: BTreeMap<PathBuf, PathBuf>,
}

impl OwnCode {
    /// `files` are those of the tree that `scripts` are to see.
    pub fn find(
        site: &Site<'_>,
        files: &[RepoPath],
        scripts: &[&str],
    ) -> Result<Self, Unavailable> {
        let python_roots = python::roots(site, files, scripts, false)?;
        Ok(Self { python_roots, links: node::links(site.top(), files) })
    }

    /// Puts the links into `folder`, which is laid out like the work tree.
    pub fn write_links(&self, folder: &Path) -> io::Result<()> {
        for (link, target) in &self.links {
            let link = folder.join(link);
            fs::create_dir_all(link.parent().expect("it is in node_modules"))?;
            symlink(target, link)?;
        }
        Ok(())
    }

    /// `view`, with the project's folders first on Python's search path.
    pub fn lead_python(&self, site: &Site<'_>, mut view: View) -> View {
        if self.python_roots.is_empty() {
            return view;
        }
        let top = if view.is_copy { &view.writes } else { &view.top };
        for root in &self.python_roots {
            view.python_path += &format!("{}:", top.join(root).display());
        }
        let planned = view.variables.iter().rfind(|(name, _)| name == "PYTHONPATH");
        let rest = planned.map(|(_, value)| value.as_os_str()).or(site.variable("PYTHONPATH"));
        let whole = format!("{}{}", view.python_path, rest.unwrap_or_default().display());
        view.variables.push(("PYTHONPATH".into(), whole.trim_end_matches(':').into()));
        view
    }
}

impl View {
    /// The disk itself, where the writes of `scripts` stay. There is none if only a view of a tree
    /// can make them load the project's `files`.
    pub fn of_disk(
        site: &Site<'_>,
        files: &[RepoPath],
        scripts: &[&str],
    ) -> Result<Option<Self>, Unavailable> {
        if !node::links(site.top(), files).is_empty() {
            return Ok(None);
        }
        let python_roots = python::roots(site, files, scripts, true)?;
        let own_code = OwnCode { python_roots, links: BTreeMap::new() };
        Ok(Some(own_code.lead_python(site, Self::in_place(site))))
    }
}
