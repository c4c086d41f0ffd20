//! The state of a shell, as far as the text tells.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use brush_parser::ast::FunctionBody;

use crate::Context;
use crate::act::HOLE;

/// Longer values count as unknown, so that `a=$a$a` cannot fill the memory.
const MAX_VALUE_BYTES: usize = 8 << 10;

#[derive(Clone)]
pub struct Scope {
    pub cwd: PathBuf,
    /// The folders that `cd -` and `popd` go back to.
    pub earlier: Vec<PathBuf>,
    /// `$1` and onwards, if known.
    pub arguments: Option<Vec<String>>,
    pub functions: Rc<BTreeMap<String, FunctionBody>>,
    variables: Rc<BTreeMap<String, String>>,
}

impl Scope {
    pub fn new(context: &Context) -> Self {
        let mut scope = Self {
            cwd: context.cwd.clone(),
            earlier: Vec::new(),
            arguments: None,
            functions: Rc::default(),
            variables: Rc::default(),
        };
        scope.set("TMPDIR", &context.temp_dir.to_string_lossy());
        scope.set("HOME", &context.home.as_deref().unwrap_or(Path::new(HOLE)).to_string_lossy());
        scope
    }

    /// The value of a variable that the text, or the context, has set.
    pub fn get(&self, name: &str) -> Option<String> {
        let path = |path: &PathBuf| path.to_string_lossy().into_owned();
        match name {
            "PWD" => Some(path(&self.cwd)),
            "OLDPWD" => self.earlier.last().map(path),
            "RANDOM" | "BASHPID" | "UID" => Some("1".into()),
            _ => self.variables.get(name).cloned(),
        }
    }

    pub fn set(&mut self, name: &str, value: &str) {
        let value = if value.len() > MAX_VALUE_BYTES { HOLE } else { value };
        Rc::make_mut(&mut self.variables).insert(name.into(), value.into());
    }

    /// Puts back what [`get`](Self::get) returned.
    pub fn restore(&mut self, name: &str, value: Option<String>) {
        match value {
            Some(value) => self.set(name, &value),
            None => _ = Rc::make_mut(&mut self.variables).remove(name),
        }
    }

    pub fn same_values(&self, other: &Self) -> bool {
        self.cwd == other.cwd && self.variables == other.variables
    }

    /// Forgets whatever differs in `other`, which the shell may be in instead.
    pub fn merge(&mut self, other: &Self) {
        if self.cwd != other.cwd {
            self.cwd = HOLE.into();
        }
        for (name, value) in other.variables.iter() {
            if self.variables.get(name) != Some(value) {
                self.set(name, HOLE);
            }
        }
    }
}
