//! The rules of a Makefile and the recipes of a justfile.

use std::collections::BTreeMap;

use regex::Captures;

use super::Step;
use crate::tree::Folder;

/// Variables may refer to one another in a circle, and each round may multiply the text.
const EXPANSION_ROUNDS: usize = 4;
const EXPANSION_BYTES: usize = 10_000;

#[derive(Default)]
pub(crate) struct Recipe {
    prerequisites: Vec<String>,
    pub lines: Vec<String>,
    pub needs_arguments: bool,
}

#[derive(Default)]
pub(crate) struct Recipes {
    by_name: BTreeMap<String, Recipe>,
    variables: BTreeMap<String, String>,
    /// The recipe that runs when none is named.
    first: Option<String>,
}

impl Recipes {
    /// The folder, the recipes and the goals of a call of Make or just.
    pub fn called_by<'t>(
        step: &Step<'t>,
        read: fn(&Folder<'t>) -> Self,
    ) -> Option<(Folder<'t>, Self, Vec<String>)> {
        if step.has_argument(&["-f", "--file", "--justfile"]) {
            return None;
        }
        let folder = step.folder.join(step.value_of(&["-C", "--directory"]).unwrap_or("."))?;
        let mut recipes = read(&folder);
        let mut goals = Vec::new();
        for word in step.operands(&["-C", "--directory"]) {
            match word.split_once('=') {
                Some((name, value)) => {
                    drop(recipes.variables.insert(name.to_owned(), value.to_owned()))
                }
                None if word.parse::<usize>().is_ok() => {}
                None => goals.push(word.to_owned()),
            }
        }
        if goals.is_empty() {
            let default = recipes.variables.get(".DEFAULT_GOAL").or(recipes.first.as_ref());
            goals.push(default.cloned().unwrap_or_default());
        }
        Some((folder, recipes, goals))
    }

    pub fn of_make(folder: &Folder<'_>) -> Self {
        let mut recipes = Self::default();
        let names = ["GNUmakefile", "Makefile", "makefile"];
        let Some(name) = names.into_iter().find(|name| folder.has(name)) else {
            return recipes;
        };
        for (name, value) in [("MAKE", "make"), ("CC", "cc"), ("CXX", "g++"), ("RM", "rm")] {
            recipes.variables.insert(name.to_owned(), value.to_owned());
        }
        let text = folder.read(name);
        for included in pattern!(r"(?m)^-?include +(\S+)").captures_iter(&text) {
            recipes.read_makefile(&folder.read(&included[1]));
        }
        recipes.read_makefile(&text);
        recipes
    }

    fn read_makefile(&mut self, text: &str) {
        let assignment = pattern!(r"^(?:export +)?([\w.-]+)\s*(\+|\?|:*)=\s*([^#]*)");
        let rule = pattern!(r"^([^\s#:=][^#:=]*)::?([^#;=]*)(?:;(.*)|#.*)?$");
        let mut targets: Vec<String> = Vec::new();
        for line in text.replace("\\\n", " ").lines() {
            if let Some(command) = line.strip_prefix('\t') {
                self.add_line(&targets, command);
            } else if let Some(found) = assignment.captures(line) {
                let value = self.variables.entry(found[1].to_owned()).or_default();
                if &found[2] != "+" {
                    value.clear();
                }
                *value = format!("{value} {}", &found[3]).trim().to_owned();
            } else if let Some(found) = rule.captures(line) {
                targets = found[1].split_whitespace().map(str::to_owned).collect();
                for target in &targets {
                    if !target.starts_with('.') && !target.contains('%') {
                        self.first.get_or_insert_with(|| target.clone());
                    }
                    let recipe = self.by_name.entry(target.clone()).or_default();
                    recipe.prerequisites.extend(found[2].split_whitespace().map(str::to_owned));
                }
                if let Some(command) = found.get(3) {
                    self.add_line(&targets, command.as_str());
                }
            }
        }
    }

    pub fn of_just(folder: &Folder<'_>) -> Self {
        let names = ["justfile", "Justfile", ".justfile"];
        let mut recipes = Self::default();
        if !folder.has_any(&names) {
            return recipes;
        }
        let assignment = pattern!(r#"^(?:export +)?([\w-]+)\s*:=\s*["']?(.*?)["']?$"#);
        let header = pattern!(r#"^@?([\w-]+)((?:[^:'"]|'[^']*'|"[^"]*")*):([^=#][^#]*)?(?:#.*)?$"#);
        let mut current = Vec::new();
        for line in folder.read_all(&names).lines() {
            if line.starts_with([' ', '\t']) {
                recipes.add_line(&current, line);
            } else if let Some(found) = assignment.captures(line) {
                recipes.variables.insert(found[1].to_owned(), found[2].to_owned());
            } else if let Some(found) = header.captures(line) {
                let parameters = shlex::split(&found[2]).unwrap_or_default();
                let dependencies = found.get(3).map_or("", |it| it.as_str());
                let names = pattern!(r"[\w-]+").find_iter(dependencies);
                let recipe = Recipe {
                    prerequisites: names.map(|name| name.as_str().to_owned()).collect(),
                    lines: Vec::new(),
                    needs_arguments: parameters.iter().any(|it| !it.contains(['*', '='])),
                };
                recipes.first.get_or_insert_with(|| found[1].to_owned());
                recipes.by_name.insert(found[1].to_owned(), recipe);
                current = vec![found[1].to_owned()];
            }
        }
        recipes
    }

    fn add_line(&mut self, names: &[String], line: &str) {
        let command = line.trim().trim_start_matches(['@', '+']);
        for name in names {
            self.by_name.entry(name.clone()).or_default().lines.push(command.to_owned());
        }
    }

    pub fn get(&self, name: &str) -> Option<&Recipe> {
        let is_for_it = |target: &str| match self.expand(target).split_once('%') {
            Some((start, end)) => name.starts_with(start) && name.ends_with(end),
            None => self.expand(target).split(' ').any(|it| it == name),
        };
        let mut computed = self.by_name.iter().filter(|(target, _)| target.contains(['$', '%']));
        self.by_name.get(name).or_else(|| Some(computed.find(|(target, _)| is_for_it(target))?.1))
    }

    pub fn prerequisites(&self, recipe: &Recipe) -> Vec<String> {
        let names = self.expand(&recipe.prerequisites.join(" "));
        // What a function of Make lists is files.
        let names = pattern!(r"\$\(.*\)|\||\S*%\S*").replace_all(&names, " ");
        names.split_whitespace().map(str::to_owned).collect()
    }

    /// Replaces `$(NAME)`, `$(foreach …)` and `{{name}}`. A variable that the file does not set is empty.
    pub fn expand(&self, line: &str) -> String {
        let reference = pattern!(r"\$(\$)|\$[({]([\w.-]+)[)}]|\{\{ *([\w-]+) *\}\}");
        let value = |found: &Captures<'_>| {
            let (_, [name]) = found.extract();
            let unset = if name == "$" { "$$" } else { "" };
            self.variables.get(name).map_or(unset, String::as_str).to_owned()
        };
        let each = |found: &Captures<'_>| {
            let items = reference.replace_all(&found[2], value);
            let body = |item| found[3].replace(&format!("$({})", &found[1]), item);
            Vec::from_iter(items.split_whitespace().map(body)).join(" ")
        };
        let foreach =
            pattern!(r"\$\(foreach (\w+), *([^,]*),((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\)");
        let mut line = line.to_owned();
        for _ in 0..EXPANSION_ROUNDS {
            if line.len() < EXPANSION_BYTES {
                line = foreach.replace_all(&line, each).into_owned();
                line = reference.replace_all(&line, value).into_owned();
            }
        }
        line.trim().trim_start_matches(['@', '-']).replace("$$", "$")
    }
}
