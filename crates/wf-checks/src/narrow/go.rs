//! Narrowing a command for a Go module.

use std::collections::BTreeSet;

use wf_base::path;

use super::affected::Packages;
use crate::script::quote;
use crate::tree::Folder;

pub(super) fn narrow(command: &str, module: &Folder<'_>, changed: &[String]) -> Option<String> {
    // `go build` writes a program if it is given only one, and a profile is meant to cover all.
    let suits_any_package = pattern!(concat!(
        r"^go (test|vet)",
        r"( -(v|race|short|cover|failfast)| -(count|timeout|shuffle|tags|p|parallel|mod)[ =][\w,]+)*$",
    ));
    let tool = command.strip_suffix(" ./...").filter(|tool| suits_any_package.is_match(tool))?;
    if changed.is_empty() {
        return None;
    }
    let sources = module.files().iter().filter(|file| file.ends_with(".go"));
    let mut folders = BTreeSet::from_iter(sources.map(|file| path::folder(file)));
    folders.retain(|folder| !is_left_out(&module.tree.folder(folder), module));
    let mut packages = Packages::new(module, folders.iter().map(|it| module.relative(it).into()));
    let touched = packages.changed(changed)?;
    // A package that is gone has users that no import leads to any more.
    let mut sources = changed.iter().filter(|it| it.ends_with(".go") && !it.contains("testdata/"));
    if sources.any(|file| !folders.contains(path::folder(file))) {
        return None;
    }
    let manifest = module.read("go.mod");
    let name = pattern!(r#"(?m)^module\s+"?([^\s"]+)"#).captures(&manifest)?;
    let prefix = format!("{}/", &name[1]);
    packages.note_uses_in_code(
        |file| file.ends_with(".go"),
        |import| import.strip_prefix(&prefix).map(str::to_owned),
    );
    let affected = packages.with_dependents(touched);
    let patterns: Vec<_> = affected.iter().map(|it| quote(&format!("./{it}/..."))).collect();
    (!affected.contains("")).then(|| format!("{tool} {}", patterns.join(" ")))
}

/// `./...` leaves out nested modules and some names, so naming those would add failures.
fn is_left_out(folder: &Folder<'_>, module: &Folder<'_>) -> bool {
    folder.ancestors().take_while(|part| part != module).any(|part| {
        part.name().starts_with(['_', '.'])
            || matches!(part.name(), "testdata" | "vendor")
            || part.has("go.mod")
    })
}
