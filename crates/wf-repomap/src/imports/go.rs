//! Go: the packages of each `go.mod`.

use wf_base::path;

use super::Resolver;

impl Resolver<'_> {
    /// The files of the imported package, without its tests.
    pub(super) fn go(&self, from: &str, import: &str) -> Vec<usize> {
        let Some(folder) = self.go_package_folder(from, import) else { return Vec::new() };
        let mut files = self.files_in(&folder).to_vec();
        files.retain(|&file| {
            let path = self.paths[file];
            path.ends_with(".go") && !path.ends_with("_test.go")
        });
        files
    }

    fn go_package_folder(&self, from: &str, import: &str) -> Option<String> {
        if !self.manifests.go_modules.is_empty() {
            // The longest start of the import that names a module decides.
            return std::iter::once(import).chain(path::ancestors(import)).find_map(|module| {
                let module_folder = self.manifests.go_modules.nearest(from, module)?;
                path::join(module_folder, &import[module.len()..])
            });
        }
        // The root is inside a module whose go.mod is further up, so only the end of the import can
        // be matched. An import that does not begin with a host is from the standard library.
        let has_host = import.split('/').next()?.contains('.');
        if !has_host {
            return None;
        }
        let folder = path::suffixes(import).find(|ending| !self.files_in(ending).is_empty())?;
        Some(folder.to_owned())
    }
}
