//! The state of a shell, as far as the text tells.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use brush_parser::ast::FunctionBody;

use crate::Context;
use crate::action::UNKNOWN;

/// Longer values count as unknown, so that `a=$a$a` cannot fill the memory.
const MAX_VALUE_BYTES: usize = 8 * 1024;

/// A scope is copied for every subshell and branch, so its maps are shared until one is changed.
#[derive(Clone, Default)]
pub struct Scope {
    pub cwd: PathBuf,
    /// The folders that `cd -` and `popd` go back to.
    pub earlier_folders: Vec<PathBuf>,
    /// `$1` and onwards, if known.
    pub arguments: Option<Vec<String>>,
    functions: Rc<BTreeMap<String, FunctionBody>>,
    variables: Rc<BTreeMap<String, String>>,
}

impl Scope {
    pub fn new(context: &Context) -> Self {
        let mut scope = Self { cwd: context.cwd.clone(), ..Self::default() };
        let home = context.home.as_deref().unwrap_or(Path::new(UNKNOWN));
        scope.set("TMPDIR", &context.temp_dir.to_string_lossy());
        scope.set("HOME", &home.to_string_lossy());
        scope
    }

    /// The value of a variable that the text, or the context, has set.
    pub fn get(&self, name: &str) -> Option<String> {
        match name {
            "PWD" => Some(self.cwd.to_string_lossy().into_owned()),
            "OLDPWD" => Some(self.earlier_folders.last()?.to_string_lossy().into_owned()),
            // These are numbers, and any number will do.
            "RANDOM" | "BASHPID" | "UID" => Some("1".into()),
            _ => self.variables.get(name).cloned(),
        }
    }

    pub fn get_or_unknown(&self, name: &str) -> String {
        self.get(name).unwrap_or_else(|| UNKNOWN.into())
    }

    pub fn set(&mut self, name: &str, value: &str) {
        let value = if value.len() > MAX_VALUE_BYTES { UNKNOWN } else { value };
        Rc::make_mut(&mut self.variables).insert(name.into(), value.into());
    }

    /// Puts back what [`get`](Self::get) returned.
    pub fn restore(&mut self, name: &str, value: Option<String>) {
        if let Some(value) = value {
            self.set(name, &value);
        } else {
            Rc::make_mut(&mut self.variables).remove(name);
        }
    }

    pub fn set_arguments(&mut self, arguments: &[&str]) {
        self.arguments = Some(arguments.iter().map(|&argument| argument.to_owned()).collect());
    }

    pub fn define_function(&mut self, name: &str, body: FunctionBody) {
        Rc::make_mut(&mut self.functions).insert(name.into(), body);
    }

    /// Removes the function `name`, if there is one, and returns its body.
    pub fn take_function(&mut self, name: &str) -> Option<FunctionBody> {
        // Most commands are not functions, and should not cost a copy of the map.
        if !self.functions.contains_key(name) {
            return None;
        }
        Rc::make_mut(&mut self.functions).remove(name)
    }

    pub fn has_same_values(&self, other: &Self) -> bool {
        self.cwd == other.cwd && self.variables == other.variables
    }

    /// Makes unknown whatever differs in `other`, the state that the shell may be in instead.
    pub fn forget_differences(&mut self, other: &Self) {
        if self.cwd != other.cwd {
            self.cwd = UNKNOWN.into();
        }
        for (name, value) in other.variables.iter() {
            if self.variables.get(name) != Some(value) {
                self.set(name, UNKNOWN);
            }
        }
    }
}
