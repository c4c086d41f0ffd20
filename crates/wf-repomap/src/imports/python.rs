//! Python: absolute and relative modules.

use wf_base::path;

use super::Resolver;

impl Resolver<'_> {
    pub(super) fn python(&self, from: &str, import: &str) -> Option<usize> {
        let dotted_name = import.trim_start_matches('.');
        let leading_dots = import.len() - dotted_name.len();
        let find = |module: &str| match leading_dots {
            0 => self.absolute_python_module(from, module),
            _ => self.relative_python_module(from, leading_dots, module),
        };
        let name = dotted_name.replace('.', "/");
        // The last part of the name may be a member of the module.
        find(&name).or_else(|| find(path::folder(&name)))
    }

    fn absolute_python_module(&self, from: &str, module: &str) -> Option<usize> {
        let found = self.nearest(from, module, |path| self.is_importable_as(path, module));
        let root_is_package = self.file("__init__.py").is_some();
        if found.is_none() && root_is_package {
            // The first part may be the root's own name, which no path from the root has.
            let (_, inside_root) = module.split_once('/')?;
            return self.python_file(inside_root);
        }
        found
    }

    /// One leading dot means the folder of `from`, and each further dot goes up one level.
    fn relative_python_module(&self, from: &str, dots: usize, module: &str) -> Option<usize> {
        let package = path::ancestors(from).nth(dots - 1)?;
        self.python_file(&path::join(package, module)?)
    }

    fn python_file(&self, module: &str) -> Option<usize> {
        [".py", "/__init__.py", ".pyi"].into_iter().find_map(|ending| {
            let path = format!("{module}{ending}");
            self.file(path.trim_start_matches('/'))
        })
    }

    /// `import json` does not mean `app/json.py` if `app` is a package.
    fn is_importable_as(&self, path: &str, module: &str) -> bool {
        let Some(module_path) = path.strip_suffix("/__init__.py").or(path.strip_suffix(".py"))
        else {
            return false;
        };
        let Some(search_folder) = module_path.strip_suffix(module) else { return false };
        self.file(&format!("{search_folder}__init__.py")).is_none()
    }
}
