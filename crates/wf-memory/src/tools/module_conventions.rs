//! The `module_conventions` tool.

use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};
use wf_base::Project;
use wf_base::file::FileError;
use wf_base::text::{self, count, one_line};

use super::{Outcome, check_room, index_to_remove, lock, only_the_person_may, quote};
use crate::entry::{Category, Content};
use crate::json_file::{JsonFile, has_identity};
use crate::module::Module;
use crate::{Error, Notes, Problem, pattern};

const MAX_MODULES: usize = 200;
/// A module may have this many conventions, and as many rules.
const MAX_ENTRIES: usize = 50;
const MAX_NAME_BYTES: usize = 50;

wf_base::words! {
    /// What [`Notes::module_conventions`] can do.
    ModuleAction, "an action" {
        /// List the modules.
        List = "list",
        /// Show one module.
        Get = "get",
        /// Make a module for a path.
        Create = "create",
        /// Delete a module.
        Delete = "delete",
        /// Add a convention for all of a module's files.
        AddConvention = "addConvention",
        /// Add a `pattern|rule`.
        AddRule = "addRule",
        /// Remove a convention.
        RemoveConvention = "removeConvention",
        /// Remove a rule.
        RemoveRule = "removeRule",
    }
}

/// The parameters of [`Notes::module_conventions`].
#[derive(Clone, Debug, Deserialize)]
pub struct ModuleCall {
    /// What to do.
    pub action: ModuleAction,
    /// The module's name; needed by all actions but `list`.
    pub module: Option<String>,
    /// For `create`: how the paths of the module's files begin.
    pub path: Option<String>,
    /// What to add, or the text of what to remove.
    pub value: Option<String>,
    /// What to remove, from 0.
    pub index: Option<usize>,
}

impl ModuleCall {
    /// Refuses what only the person may do during a workflow: take a convention or a rule away.
    pub fn check_for_agent(&self) -> Result<(), Error> {
        match self.action {
            ModuleAction::Delete | ModuleAction::RemoveConvention | ModuleAction::RemoveRule => {
                Err(only_the_person_may())
            }
            _ => Ok(()),
        }
    }
}

impl Notes {
    /// Lists or changes the conventions of the project's modules.
    pub fn module_conventions(&self, call: &ModuleCall) -> Result<Outcome, Error> {
        match call.action {
            ModuleAction::List => Ok(list(self)),
            ModuleAction::Get => get(self, call),
            ModuleAction::Create => create(self, call),
            ModuleAction::Delete => delete(self, call),
            ModuleAction::AddConvention => add(self, call, Category::Conventions),
            ModuleAction::AddRule => add(self, call, Category::Rules),
            ModuleAction::RemoveConvention => remove(self, call, Category::Conventions),
            ModuleAction::RemoveRule => remove(self, call, Category::Rules),
        }
    }
}

fn list(notes: &Notes) -> Outcome {
    let mut problems = Vec::new();
    let lines = Module::load_all(notes, &mut problems).iter().map(summary).collect();
    Outcome::listing(lines, "No modules yet.", &problems)
}

fn summary(module: &Module) -> String {
    let conventions = count(module.conventions.len(), "convention");
    let rules = count(module.rules.len(), "rule");
    one_line(&format!("{} ({}): {conventions}, {rules}", module.name, module.path))
}

fn get(notes: &Notes, call: &ModuleCall) -> Result<Outcome, Error> {
    let mut problems = Vec::new();
    let module = open(notes, call, &mut problems)?;
    let mut lines = vec![summary(&module)];
    for (label, entries) in [("conventions:", &module.conventions), ("rules:", &module.rules)] {
        if !entries.is_empty() {
            lines.push(label.to_owned());
        }
        for (index, entry) in entries.iter().enumerate() {
            lines.push(format!("  {index}. {entry}"));
        }
    }
    Ok(Outcome::listing(lines, "", &problems))
}

fn create(notes: &Notes, call: &ModuleCall) -> Result<Outcome, Error> {
    let path = module_path(notes, call.path.as_deref().unwrap_or_default())?;
    let _lock = lock(notes)?;
    let Found { name, files, module } = find(notes, call, &mut Vec::new())?;
    if let Some(module) = module {
        if module.path == path {
            return Ok(Outcome { text: format!("Module {name} already exists."), written: vec![] });
        }
        return Err(Error::Refused(format!(
            "module {name} already exists for {}; use another name, or delete it first",
            quote(&module.path)
        )));
    }
    let mut file = read(notes, &notes.module_file(&name, files.first().map(String::as_str)))?;
    if !(file.get("path").is_null() || file.get("path").is_string()) {
        let cause = "\"path\" must be a string".to_owned();
        return Err(Error::Unreadable(file.problem("path", None, cause)));
    }
    check_room("modules", Module::load_all(notes, &mut Vec::new()).len(), MAX_MODULES)?;
    file.object().insert("path".to_owned(), json!(path));
    // A new file gets both lists, to show a person where entries go.
    file.list_mut(Category::Conventions.name())?;
    file.list_mut(Category::Rules.name())?;
    Ok(Outcome { text: format!("Created module {name} for {path}."), written: file.save(notes)? })
}

/// `given` as a prefix of paths from the root; one that could never match is refused.
fn module_path(project: &Project, given: &str) -> Result<String, Error> {
    let given = one_line(given);
    let relative = Path::new(&given).strip_prefix(&project.root).ok().and_then(Path::to_str);
    let path = pattern::normalize(relative.unwrap_or(&given).trim_end_matches('*'));
    if given.is_empty() || path.contains('*') || path.starts_with("..") {
        let advice = "create needs a path: how the module's paths begin, such as \"src/api/\"";
        return Err(Error::Usage(advice.to_owned()));
    }
    Ok(if path.is_empty() { "./".to_owned() } else { path })
}

fn delete(notes: &Notes, call: &ModuleCall) -> Result<Outcome, Error> {
    let _lock = lock(notes)?;
    let module = open(notes, call, &mut Vec::new())?;
    for full in module.files.iter().map(|file| notes.root.join(file)) {
        fs::remove_file(&full).map_err(FileError::io("delete", &full))?;
    }
    Ok(Outcome { text: format!("Deleted module {}.", summary(&module)), written: module.files })
}

fn add(notes: &Notes, call: &ModuleCall, category: Category) -> Result<Outcome, Error> {
    let _lock = lock(notes)?;
    let module = open(notes, call, &mut Vec::new())?;
    let content = Content::checked(category, call.value.as_deref())?;
    let list_name = format!("{category} of {}", one_line(&module.name));
    if module.list(category).iter().any(|it| it.identity() == content.identity()) {
        return Ok(Outcome { text: format!("Already in the {list_name}."), written: Vec::new() });
    }
    check_room(&list_name, module.list(category).len(), MAX_ENTRIES)?;
    let mut file = read(notes, &notes.module_file(&module.name, Some(&module.files[0])))?;
    file.object().entry("path").or_insert(json!(module.path));
    file.list_mut(category.name())?.push(content.element(category, None));
    Ok(Outcome { text: format!("Added to the {list_name}."), written: file.save(notes)? })
}

fn remove(notes: &Notes, call: &ModuleCall, category: Category) -> Result<Outcome, Error> {
    let _lock = lock(notes)?;
    let module = open(notes, call, &mut Vec::new())?;
    let contents: Vec<_> = module.list(category).iter().collect();
    let index = index_to_remove(category, &contents, call.index, call.value.as_deref())?;
    let removed = contents[index];
    let identity = removed.identity();
    let is_removed = |element: &Value| has_identity(category, element, &identity);
    let mut written = Vec::new();
    for path in &module.files {
        let mut file = read(notes, path)?;
        if file.list(category.name()).is_ok_and(|elements| elements.iter().any(is_removed)) {
            file.list_mut(category.name())?.retain(|element| !is_removed(element));
            written.extend(file.save(notes)?);
        }
    }
    let text = format!("Removed {} from {}.", quote(&removed.to_string()), one_line(&module.name));
    Ok(Outcome { text, written })
}

fn read(notes: &Notes, path: &str) -> Result<JsonFile, Error> {
    JsonFile::read(notes, path).map_err(Error::Unreadable)
}

/// What there is under the name that a call gives.
struct Found {
    name: String,
    files: Vec<String>,
    module: Option<Module>,
}

fn find(notes: &Notes, call: &ModuleCall, problems: &mut Vec<Problem>) -> Result<Found, Error> {
    let given = call.module.as_deref().unwrap_or_default().trim();
    let mut files = Module::files(notes).map_err(Error::Unreadable)?;
    let names = || files.iter().map(|path| Module::name_in(path));
    let exact = names().find(|name| *name == given);
    // Two names that differ only in case would be one file on macOS.
    let in_other_case = names().find(|name| name.eq_ignore_ascii_case(given));
    let is_valid = (1..=MAX_NAME_BYTES).contains(&given.len())
        && given.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    let Some(name) = exact.or(in_other_case).or(is_valid.then_some(given)).map(str::to_owned)
    else {
        return Err(Error::Usage(format!(
            "{} needs a module: a name of 1 to {MAX_NAME_BYTES} ASCII letters, digits, _ or -",
            call.action
        )));
    };
    files.retain(|path| Module::name_in(path) == name);
    let mut parts = Vec::new();
    for path in &files {
        parts.extend(Module::of(&read(notes, path)?, problems));
    }
    Ok(Found { name, files, module: Module::joined(parts).into_iter().next() })
}

/// The module that `call` names, which must exist.
fn open(notes: &Notes, call: &ModuleCall, problems: &mut Vec<Problem>) -> Result<Module, Error> {
    let Found { name, module, .. } = find(notes, call, problems)?;
    if let Some(module) = module {
        return Ok(module);
    }
    let others = Module::load_all(notes, &mut Vec::new());
    let mut refusal = format!("there is no module {}; create it with a path", quote(&name));
    if !others.is_empty() {
        let names = others.iter().map(|module| &module.name);
        refusal += &format!(", or use: {}", text::list(names, 20));
    }
    Err(Error::Refused(refusal))
}
