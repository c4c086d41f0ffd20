//! Rust: `mod` and `use`, within a crate and across a workspace.

use wf_base::path;

use super::Resolver;

const CRATE_ROOTS: [&str; 2] = ["lib.rs", "main.rs"];

impl Resolver<'_> {
    /// The file of the longest part of `name` that is a module.
    pub(super) fn rust(&self, from: &str, name: &str) -> Option<usize> {
        let mut parts = name.split("::").filter(|part| !part.is_empty()).peekable();
        let first = *parts.peek()?;
        let own_module = self.module_of(from);
        let starts_here = matches!(first, "self" | "super")
            || self.module_file(&path::join(own_module, first)?).is_some();
        let mut module = if first == "crate" {
            path::ancestors(from).find(|folder| self.crate_root(folder).is_some())?.to_owned()
        } else if starts_here {
            own_module.to_owned()
        } else {
            parts.next();
            path::join(self.manifests.crates.nearest(from, first)?, "src")?
        };
        for part in parts {
            match part {
                "crate" | "self" => {}
                "super" => module = path::folder(&module).to_owned(),
                _ => match path::join(&module, part) {
                    Some(child) if self.module_file(&child).is_some() => module = child,
                    _ => break,
                },
            }
        }
        self.module_file(&module).or_else(|| self.crate_root(&module))
    }

    /// The module that `file` is. A module is known by the folder in which its children would be.
    fn module_of<'p>(&self, file: &'p str) -> &'p str {
        let name = path::name(file);
        let folder = path::folder(file);
        // Each file directly in such a folder is a crate, unless the folder is itself a module.
        let is_own_crate = matches!(path::name(folder), "bin" | "tests" | "examples" | "benches")
            && self.module_file(folder).is_none();
        if name == "mod.rs" || CRATE_ROOTS.contains(&name) || is_own_crate {
            folder
        } else {
            path::without_extension(file)
        }
    }

    fn module_file(&self, module: &str) -> Option<usize> {
        self.file(&format!("{module}.rs")).or_else(|| self.file(&format!("{module}/mod.rs")))
    }

    fn crate_root(&self, folder: &str) -> Option<usize> {
        CRATE_ROOTS.iter().find_map(|name| self.file(&path::join(folder, name)?))
    }
}
