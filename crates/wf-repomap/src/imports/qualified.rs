//! Dotted names that mirror the end of a path, as in Java, PHP and Elixir.

use wf_base::path;

use super::{Resolver, expand_groups, inside_quotes};

impl Resolver<'_> {
    pub(super) fn qualified(&self, from: &str, import: &str) -> Vec<usize> {
        let quoted = inside_quotes(import);
        // PHP's `require` and `include` take a path.
        if let Some(file) = quoted
            && file.ends_with(".php")
        {
            return Vec::from_iter(self.included(from, file));
        }
        let mut files = Vec::new();
        for name in expand_groups(quoted.unwrap_or(import)) {
            if let Some(package) = name.strip_suffix(".*")
                && let Some(members) = self.package_members(from, package)
            {
                files.extend(members);
            } else {
                files.extend(self.file_named(from, &name));
            }
        }
        files
    }

    /// The files in the nearest folder that ends like the dotted `name`.
    fn package_members(&self, from: &str, name: &str) -> Option<&[usize]> {
        let folder_ending = format!("{}/", name.replace('.', "/"));
        let first_member = self.nearest(from, &folder_ending, |_| true)?;
        Some(self.files_in(path::folder(self.paths[first_member])))
    }

    fn file_named(&self, from: &str, name: &str) -> Option<usize> {
        let name = name.replace(['.', '\\'], "/");
        let name = name.trim_matches('/');
        if let Some(file) = self.nearest(from, name, |_| true) {
            return Some(file);
        }
        // The last part may be a member of what the rest names.
        let mut shorter_names = vec![path::folder(name)];
        if from.ends_with(".php") {
            // The first parts of a PHP namespace may stand for a folder with another name.
            shorter_names.extend(path::suffixes(name).skip(1));
        }
        // A name of one part would match too many files by chance.
        shorter_names.retain(|name| name.contains('/'));
        shorter_names.into_iter().find_map(|name| self.nearest(from, name, |_| true))
    }
}
