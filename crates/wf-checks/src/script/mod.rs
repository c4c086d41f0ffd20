//! Follows a command through package scripts, recipes and shell files to the programs that it
//! would start. Nothing is run.

mod effects;
mod packages;
mod recipes;
mod shell;
mod step;

use std::collections::BTreeSet;

use crate::test_files::Language;
use crate::tree::{Folder, strings};
pub(super) use recipes::Recipes;
use shell::Piece;
pub(super) use shell::statements;
pub(super) use step::{Step, quote, quote_path};

/// Scripts can call one another in a circle, with arguments that grow each time.
const DEEPEST_CALL: usize = 12;

/// Everything that a command would start.
#[derive(Default)]
pub(super) struct Trace<'t> {
    pub steps: Vec<Step<'t>>,
    pub test_tasks: Vec<TestTask<'t>>,
    /// Whether it starts something that could not be followed, such as a recipe that is not there.
    pub has_gaps: bool,
    /// The scripts that were already followed, each with its folder.
    followed: BTreeSet<(String, String)>,
    depth: usize,
}

/// A script or recipe whose name says that it tests, whatever programs it uses for that.
pub(super) struct TestTask<'t> {
    pub folder: Folder<'t>,
    /// The languages that a task of its kind is taken to test.
    pub languages: &'static [Language],
    /// Which of the trace's steps are its own.
    pub steps: std::ops::Range<usize>,
}

impl<'t> Trace<'t> {
    pub fn of(command: &str, folder: &Folder<'t>) -> Self {
        let mut trace = Self::default();
        trace.follow(command, folder);
        trace
    }

    /// The first program of the command itself, which is not followed.
    pub fn first_step(command: &str, folder: &Folder<'t>) -> Option<Step<'t>> {
        shell::split(command).into_iter().find_map(|piece| match piece {
            Piece::Command { words, text } => Step::parse(&words, text, folder),
            _ => None,
        })
    }

    /// Whether the command comes to an end, leaves the project's files as they are, and installs
    /// and publishes nothing.
    pub fn is_harmless(&self) -> bool {
        !self
            .steps
            .iter()
            .any(|it| it.rewrites_files() || it.watches() || it.installs_or_publishes())
    }

    fn follow(&mut self, script: &str, start: &Folder<'t>) {
        if self.depth == DEEPEST_CALL {
            self.has_gaps = true;
            return;
        }
        self.depth += 1;
        let mut folder = start.clone();
        let mut outside_subshells = Vec::new();
        for piece in shell::split(script) {
            match piece {
                Piece::SubshellStart => outside_subshells.push(folder.clone()),
                Piece::SubshellEnd => folder = outside_subshells.pop().unwrap_or(folder),
                Piece::Command { words, text } => {
                    for inner in shell::substitutions(&text) {
                        self.follow(inner.strip_prefix("shell ").unwrap_or(inner), &folder);
                    }
                    let Some(step) = Step::parse(&words, text, &folder) else { continue };
                    if step.program() == "cd" {
                        let inner = folder.join(step.subcommand());
                        self.has_gaps |=
                            inner.is_none() && !pattern!("dirname|toplevel").is_match(&step.text);
                        folder = inner.unwrap_or(folder);
                    } else if !self.follow_call(&step) {
                        self.steps.push(step);
                    }
                }
            }
        }
        self.depth -= 1;
    }

    /// Follows a step that runs other commands. Returns false for any other step.
    fn follow_call(&mut self, step: &Step<'t>) -> bool {
        match step.program() {
            "make" | "gmake" => self.follow_recipes(step, Recipes::of_make),
            "just" => self.follow_recipes(step, Recipes::of_just),
            "npm" | "pnpm" | "yarn" | "bun" => self.follow_package_manager(step),
            "turbo" | "lerna" | "nx" => self.follow_monorepo_tool(step),
            "run-s" | "run-p" | "npm-run-all" | "concurrently" => self.follow_script_list(step),
            "node" => match step.value_of(&["--run"]) {
                Some(name) => self.follow_package_script(&step.folder, name, &[]),
                None => false,
            },
            "deno" if step.subcommand() == "task" => self.follow_deno_task(step),
            "composer" | "@composer" => {
                let operands = step.operands(&[]);
                let name =
                    operands.iter().find(|word| !matches!(**word, "run" | "run-script" | "--"));
                name.is_some_and(|name| self.follow_composer_script(&step.folder, name))
            }
            "tox" => self.follow_tox(step),
            "sh" | "bash" => match step.value_of(&["-c"]) {
                Some(script) => {
                    self.follow(script, &step.folder);
                    true
                }
                None => self.follow_shell_file(step),
            },
            program => match program.strip_prefix('@') {
                Some(name) => self.follow_composer_script(&step.folder, name),
                None => self.follow_shell_file(step),
            },
        }
    }

    fn is_first_visit(&mut self, folder: &Folder<'t>, what: String) -> bool {
        self.followed.insert((folder.path.clone(), what))
    }

    /// Records that the steps from `first_step` on belong to the task `name`, if that is a test task.
    fn end_task(
        &mut self,
        folder: &Folder<'t>,
        name: &str,
        languages: &'static [Language],
        first_step: usize,
    ) {
        if pattern!(r"^(tests?|check|test[:_-](unit|ci|all))$").is_match(name) {
            let steps = first_step..self.steps.len();
            self.test_tasks.push(TestTask { folder: folder.clone(), languages, steps });
        }
    }

    fn follow_recipes(&mut self, step: &Step<'t>, read: fn(&Folder<'t>) -> Recipes) -> bool {
        let Some((folder, recipes, goals)) = Recipes::called_by(step, read) else {
            return false;
        };
        for name in goals {
            self.has_gaps |= recipes.get(&name).is_none();
            self.follow_recipe(&recipes, &folder, &name);
        }
        true
    }

    fn follow_recipe(&mut self, recipes: &Recipes, folder: &Folder<'t>, name: &str) {
        let Some(recipe) = recipes.get(name) else {
            return;
        };
        if !self.is_first_visit(folder, format!("recipe {name}")) {
            return;
        }
        let first_step = self.steps.len();
        for prerequisite in recipes.prerequisites(recipe) {
            self.has_gaps |= recipes.get(&prerequisite).is_none() && !folder.has(&prerequisite);
            self.follow_recipe(recipes, folder, &prerequisite);
        }
        for line in &recipe.lines {
            self.follow(&recipes.expand(line), folder);
        }
        self.end_task(folder, name, &[Language::C, Language::Other], first_step);
    }

    fn follow_deno_task(&mut self, step: &Step<'t>) -> bool {
        let operands = step.operands(&[]);
        let Some(name) = operands.get(1) else {
            return false;
        };
        if !self.is_first_visit(&step.folder, format!("task {name}")) {
            return true;
        }
        let first_step = self.steps.len();
        for file in ["deno.json", "deno.jsonc"] {
            let settings = step.folder.document(file);
            let task = &settings["tasks"][name];
            for dependency in strings(&task["dependencies"]) {
                self.follow(&format!("deno task {}", quote(dependency)), &step.folder);
            }
            if let Some(script) = task.as_str().or(task["command"].as_str()) {
                self.follow(script, &step.folder);
            }
        }
        self.end_task(&step.folder, name, &[Language::JavaScript], first_step);
        true
    }

    fn follow_composer_script(&mut self, folder: &Folder<'t>, name: &str) -> bool {
        let manifest = folder.document("composer.json");
        let lines = strings(&manifest["scripts"][name]);
        if self.is_first_visit(folder, format!("composer {name}")) {
            let first_step = self.steps.len();
            for line in &lines {
                self.follow(line, folder);
            }
            self.end_task(folder, name, &[Language::Php], first_step);
        }
        !lines.is_empty()
    }

    /// Follows the commands of the default environment, unless only linters and such are asked for.
    fn follow_tox(&mut self, step: &Step<'t>) -> bool {
        if step.value_of(&["-e"]).is_some_and(|names| !names.contains("py")) {
            return false;
        }
        let settings = step.folder.read("tox.ini");
        let Some(commands) = ini_value(&settings, "testenv", "commands") else {
            return false;
        };
        let commands = commands.replace("{envpython}", "python");
        let commands = pattern!(r"\{posargs:?([^}]*)\}").replace_all(&commands, "$1");
        self.follow(&pattern!(r"\{\w+\}/?").replace_all(&commands, ""), &step.folder);
        true
    }

    fn follow_shell_file(&mut self, step: &Step<'t>) -> bool {
        let Some((text, _)) = step.shell_file() else {
            return false;
        };
        if self.is_first_visit(&step.folder, format!("file {text}")) {
            // The file is a step too, since it may itself be a test.
            self.steps.push(step.clone());
            self.follow(&text, &step.folder);
        }
        true
    }
}

/// A value in an INI file, with its continuation lines.
pub(super) fn ini_value(text: &str, section: &str, key: &str) -> Option<String> {
    let heading = format!("[{section}]");
    let from_heading = text.lines().skip_while(|line| line.trim_end() != heading);
    let mut lines = from_heading.skip(1).take_while(|line| !line.starts_with('['));
    let first = lines.find_map(|line| line.strip_prefix(key)?.trim_start().strip_prefix('='))?;
    let rest = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t']));
    Some(std::iter::once(first).chain(rest).collect::<Vec<_>>().join("\n"))
}
