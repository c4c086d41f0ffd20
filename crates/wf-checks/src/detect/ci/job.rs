//! Reads the shell text of one job, statement by statement, and keeps the checks in it.

use std::collections::BTreeMap;

use regex::Captures;

use super::expression::UNKNOWN;
use super::{Ci, Found, hooks, local, python_tasks, tasks, tox, vetting};
use crate::coverage::is_runner;
use crate::detect::Purpose;
use crate::script::{Step, Trace, statements};
use crate::tree::Folder;

/// Tasks can call one another in a circle.
const DEEPEST_CALL: usize = 6;
const MOST_STATEMENTS: usize = 2000;

/// The state of the shell that runs a script.
#[derive(Clone)]
pub(super) struct Shell<'t> {
    pub folder: Folder<'t>,
    variables: BTreeMap<String, Variable>,
    /// What the workflow calls the job and the step.
    pub label: String,
    pub has_secrets: bool,
    /// Whether the programs of `node_modules` are on the path.
    pub is_package_script: bool,
    depth: usize,
}

#[derive(Clone)]
struct Variable {
    value: String,
    is_exported: bool,
    /// Whether it was set for this step, and not for the whole job.
    is_own: bool,
}

impl<'t> Shell<'t> {
    pub fn at(folder: Folder<'t>) -> Self {
        let variables = BTreeMap::new();
        let mut shell = Self {
            folder,
            variables,
            label: String::new(),
            has_secrets: false,
            is_package_script: false,
            depth: 0,
        };
        shell.assign("GITHUB_WORKSPACE", ".".to_owned());
        shell
    }

    pub fn set(&mut self, name: &str, value: String, is_own: bool) {
        self.variables.insert(name.to_owned(), Variable { value, is_exported: true, is_own });
    }

    /// Sets a variable without passing it on to programs, unless it already is.
    pub fn assign(&mut self, name: &str, value: String) {
        let is_exported = self.variables.get(name).is_some_and(|it| it.is_exported);
        self.variables.insert(name.to_owned(), Variable { value, is_exported, is_own: true });
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(|it| it.value.as_str())
    }

    fn expand(&self, text: &str) -> String {
        let reference =
            pattern!(r#"'[^'"]*'|"\$\{?(@)\}?"|\$([\w@]\w*)|\$\{([\w@]+)(?::?-([^}]*))?\}"#);
        let value = |found: &Captures<'_>| {
            let name = found.get(1).or(found.get(2)).or(found.get(3));
            let value = name.and_then(|name| self.get(name.as_str()));
            let default = found.get(4).map(|it| it.as_str());
            // Such a value would be read as shell syntax once it stood in the text.
            let is_plain = |value: &&str| !value.contains([';', '&', '|', '`', '<', '>', '\n']);
            value.or(default).filter(is_plain).unwrap_or(&found[0]).to_owned()
        };
        reference.replace_all(text, value).into_owned()
    }

    /// The assignments that can change what a command with this purpose finds. Those of a
    /// variant's own would switch on what it has set up.
    fn assignments(&self, purpose: Purpose, trace: &Trace<'_>, job: &mut Job<'_, '_>) -> String {
        let is_variant = job.is_variant;
        let matters = |(name, variable): &(&String, &Variable)| {
            let mut is_wanted = || {
                variable.is_own
                    || (purpose == Purpose::DistinctTest
                        && job.ci.has_use_for(name, self.folder.tree))
            };
            variable.is_exported
                && local::variable_matters(name, &variable.value, trace)
                    .unwrap_or_else(|| !is_variant && is_wanted())
        };
        let kept = self.variables.iter().filter(matters);
        kept.map(|(name, variable)| format!("{name}={} ", quote(&variable.value))).collect()
    }
}

/// One cell of one job, and what its steps so far have done to the runner.
pub(super) struct Job<'a, 't> {
    pub ci: &'a mut Ci<'t>,
    pub has_services: bool,
    /// Whether it tries something other than the project as it is, such as other dependencies.
    pub is_variant: bool,
    pub rust_toolchain: String,
    /// The variables that the last step passes on to later ones.
    pub exported: Vec<(String, String)>,
    statements_read: usize,
}

impl<'a, 't> Job<'a, 't> {
    pub fn new(ci: &'a mut Ci<'t>) -> Self {
        Self {
            ci,
            has_services: false,
            is_variant: false,
            rust_toolchain: String::new(),
            exported: Vec::new(),
            statements_read: 0,
        }
    }

    pub fn read(&mut self, script: &str, mut shell: Shell<'t>) {
        shell.depth += 1;
        // A script that keeps a result in a variable makes sense only as a whole.
        let keeps_result = pattern!(r#"(?m)^\s*\w+="?(\$\(|`)"#).is_match(script);
        if shell.depth > DEEPEST_CALL || (keeps_result && self.take(&shell.expand(script), &shell))
        {
            return;
        }
        for statement in statements(script) {
            self.statements_read += 1;
            let statement = shell.expand(&statement);
            if self.statements_read > MOST_STATEMENTS
                || !self.read_statement(&statement, &mut shell)
            {
                return;
            }
        }
    }

    /// Returns false if nothing can be said of the statements after this one.
    fn read_statement(&mut self, statement: &str, shell: &mut Shell<'t>) -> bool {
        let passed_on = pattern!(r#"echo ["']?(\w+)=(.*?)["']? *>> *"?\$\{?GITHUB_ENV"#);
        for found in passed_on.captures_iter(statement) {
            let is_certain = statement.starts_with(&found[0]) && !found[2].contains(['\\', '"']);
            let value = if is_certain { &found[2] } else { UNKNOWN };
            self.exported.push((found[1].to_owned(), value.to_owned()));
        }
        self.has_services |= vetting::starts_service(statement);
        self.is_variant |= vetting::alters_project(statement);
        let statement = local::without_logging(statement);
        if pattern!(r"^cd .*(dirname.*/\.\.|show-toplevel)").is_match(&statement) {
            shell.folder = shell.folder.tree.root();
            return true;
        }
        let Some(mut words) = plain_words(&statement) else {
            if !self.take(&statement, shell) {
                for found in
                    pattern!(r"(?:^|[\s;])([A-Za-z_]\w*)\+?=(\S*)").captures_iter(&statement)
                {
                    // The virtual environment is looked for later in any case.
                    let is_prefix = found[1].ends_with("PREFIX") && statement.contains("venv");
                    shell.assign(&found[1], if is_prefix { "" } else { UNKNOWN }.to_owned());
                }
            }
            return !statement.starts_with("cd ");
        };
        let is_export = words.first().is_some_and(|word| word == "export");
        if is_export || words.first().is_some_and(|word| word == "env" || word == "cross-env") {
            words.remove(0);
        }
        let assignments = words.iter().take_while(|it| pattern!(r"^\w+=").is_match(it)).count();
        let command = words.split_off(assignments);
        let mut inner = shell.clone();
        for (name, value) in words.iter().filter_map(|word| word.split_once('=')) {
            let value = unquote(value);
            match (command.is_empty(), is_export) {
                (true, false) => shell.assign(name, value),
                (true, true) => shell.set(name, value, false),
                // The command would run without a variable that it needs.
                (false, _)
                    if value.contains('$')
                        && local::variable_matters(name, "set", &Trace::default()).is_none() =>
                {
                    return true;
                }
                (false, _) => inner.set(name, value, true),
            }
        }
        match Vec::from_iter(command.iter().map(String::as_str))[..] {
            [] => {}
            ["exit" | "popd", ..] | ["set", "+e", ..] => return false,
            ["cd" | "pushd", path] => match shell.folder.join(&unquote(path)) {
                Some(folder) if folder.on_disk().is_dir() => shell.folder = folder,
                _ => return false,
            },
            ["rustup", "default", name] | ["rustup", "override", "set", name] => {
                self.rust_toolchain = unquote(name);
            }
            _ => self.read_command(command, &inner),
        }
        true
    }

    fn read_command(&mut self, words: Vec<String>, shell: &Shell<'t>) {
        let (words, is_launched) = local::without_launcher(words);
        let unquoted: Vec<_> = words.iter().map(|word| unquote(word)).collect();
        let Some(step) = Step::parse(&unquoted, words.join(" "), &shell.folder) else { return };
        let inner = match step.program() {
            "tox" => tox::scripts(&step, shell),
            "nox" => python_tasks::nox(&step, shell),
            "pre-commit" | "prek" => {
                self.ci.runs_hooks = true;
                hooks::scripts(&step, shell)
            }
            _ => python_tasks::named(&step, shell, is_launched),
        };
        if !inner.is_empty() {
            return self.read_all(inner);
        }
        let opened = tasks::open(&step, shell);
        if tasks::is_better_opened(&step, &opened) {
            return self.read_all(opened);
        }
        let was_variant = self.is_variant;
        let command = local::command(words, shell, self);
        if !command.is_some_and(|command| self.take(&command, shell)) {
            self.read_all(opened);
        }
        self.is_variant = was_variant;
    }

    pub fn read_all(&mut self, scripts: Vec<Inner<'t>>) {
        for Inner { script, shell, is_variant } in scripts {
            let was_variant = self.is_variant;
            self.is_variant |= is_variant;
            self.read(&script, shell);
            self.is_variant = was_variant;
        }
    }

    /// Keeps `command` if it is a check that can run here, and says whether it is a check.
    fn take(&mut self, command: &str, shell: &Shell<'t>) -> bool {
        let command = command.trim();
        let trace = Trace::of(command, &shell.folder);
        self.ci.is_understood |= trace.steps.iter().any(is_runner) || !trace.test_tasks.is_empty();
        let Some(purpose) = vetting::purpose(command, &shell.label, &trace, &shell.folder) else {
            return false;
        };
        self.ci.is_understood = true;
        self.ci.lints |= purpose == Purpose::Lint;
        if purpose == Purpose::DistinctTest && (self.has_services || shell.has_secrets) {
            return false;
        }
        if !local::can_run(command, &trace, &shell.folder) {
            self.ci.unavailable.extend((purpose == Purpose::Lint).then(|| command.to_owned()));
            return false;
        }
        let command = match shell.assignments(purpose, &trace, self) {
            assignments if assignments.is_empty() || plain_words(command).is_some() => {
                format!("{assignments}{command}")
            }
            assignments => format!("export {assignments}&& {command}"),
        };
        let folder = shell.folder.clone();
        self.ci.found.push(Found {
            folder,
            command,
            purpose,
            is_variant: self.is_variant,
            is_of_later_cell: false,
        });
        true
    }
}

/// A script that a command starts.
pub(super) struct Inner<'t> {
    pub script: String,
    pub shell: Shell<'t>,
    pub is_variant: bool,
}

impl<'t> Inner<'t> {
    pub fn new(script: impl Into<String>, shell: &Shell<'t>) -> Self {
        // The name of a step says nothing of each part of a task that it starts.
        let shell = Shell { label: String::new(), ..shell.clone() };
        Self { script: script.into(), shell, is_variant: false }
    }
}

/// The words as they were written, if the text is one command with no redirection.
pub(super) fn plain_words(text: &str) -> Option<Vec<String>> {
    let word = pattern!(r#"(?:'[^']*'|"(?:[^"\\]|\\.)*"|\$\([^()]*\)|\\.|[^\s'"\\;&|<>()`])+"#);
    let is_plain = word.replace_all(text, "").chars().all(|it| it == ' ' || it == '\t');
    is_plain.then(|| word.find_iter(text).map(|it| it.as_str().to_owned()).collect())
}

/// As [`crate::script::quote`], but an option such as `--tb=short` stays as people write it.
pub(super) fn quote(word: &str) -> String {
    let is_plain = pattern!(r"^-[\w=,./:-]+$").is_match(word);
    if is_plain { word.to_owned() } else { crate::script::quote(word) }
}

pub(super) fn unquote(word: &str) -> String {
    shlex::split(word).map_or(word.to_owned(), |words| words.join(" "))
}
