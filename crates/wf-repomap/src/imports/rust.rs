//! Rust: `mod` and `use`, within a crate and across a workspace.

use super::Resolver;
use crate::path;

const CRATE_ROOTS: [&str; 2] = ["lib.rs", "main.rs"];

impl Resolver<'_> {
    /// The file of the longest part of `name` that is a module.
    pub(super) fn rust(&self, from: &str, name: &str) -> Option<usize> {
        let mut parts = name.split("::").filter(|part| !part.is_empty()).peekable();
        let own = self.children_folder(from);
        let first = *parts.peek()?;
        let mut folder = match first {
            "crate" => {
                path::ancestors(from).find(|folder| self.crate_root(folder).is_some())?.into()
            }
            "self" | "super" => own.to_owned(),
            _ if self.module_file(&path::join(own, first)?).is_some() => own.to_owned(),
            _ => {
                parts.next();
                path::join(self.manifests.rust_crate(from, first)?, "src")?
            }
        };
        for part in parts {
            match part {
                "crate" | "self" => {}
                "super" => folder.truncate(path::folder(&folder).len()),
                _ => match path::join(&folder, part).filter(|m| self.module_file(m).is_some()) {
                    Some(module) => folder = module,
                    None => break,
                },
            }
        }
        self.module_file(&folder).or_else(|| self.crate_root(&folder))
    }

    fn children_folder<'p>(&self, file: &'p str) -> &'p str {
        let folder = path::folder(file);
        let is_root = CRATE_ROOTS.contains(&path::name(file))
            || matches!(path::name(folder), "bin" | "tests" | "examples" | "benches")
                && self.module_file(folder).is_none();
        if is_root || path::name(file) == "mod.rs" { folder } else { path::without_extension(file) }
    }

    fn module_file(&self, module: &str) -> Option<usize> {
        self.file(&format!("{module}.rs")).or_else(|| self.file(&format!("{module}/mod.rs")))
    }

    fn crate_root(&self, folder: &str) -> Option<usize> {
        CRATE_ROOTS.iter().find_map(|name| self.file(&path::join(folder, name)?))
    }
}
