//! One program with its arguments.

use std::rc::Rc;

use wf_base::path;

use crate::tree::Folder;

/// One program that a command would start.
#[derive(Clone)]
pub(crate) struct Step<'t> {
    pub folder: Folder<'t>,
    /// The text as it was written.
    pub text: String,
    /// The program as it was written, once wrappers such as `npx` and `uv run` are taken off.
    pub program_path: String,
    /// The words before the arguments, so the wrappers and the program.
    pub launch: Vec<String>,
    pub arguments: Vec<String>,
}

impl PartialEq for Step<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.folder == other.folder
            && self.program() == other.program()
            && self.arguments == other.arguments
    }
}

impl<'t> Step<'t> {
    pub fn parse(words: &[String], text: String, folder: &Folder<'t>) -> Option<Self> {
        let (program, arguments) = without_wrappers(words).split_first()?;
        Some(Self {
            folder: folder.clone(),
            text,
            launch: words[..words.len() - arguments.len()].to_vec(),
            program_path: program.clone(),
            arguments: arguments.to_vec(),
        })
    }

    /// The program's bare name, such as `jest` for `node_modules/jest/bin/jest.js`.
    pub fn program(&self) -> &str {
        // Scripts put a variable for the environment's folder in front, as in `${PREFIX}ruff`.
        let name = path::name(&self.program_path);
        let name = name.split_once('}').map(|it| it.1).filter(|it| !it.is_empty()).unwrap_or(name);
        if is_python(name) {
            return "python";
        }
        if self.program_path.contains("node_modules/") {
            return name.split('.').next().unwrap_or(name);
        }
        name
    }

    /// The text of the project's shell file that this runs, and the arguments that it is given.
    pub fn shell_file(&self) -> Option<(Rc<str>, &[String])> {
        let (path, arguments) = match self.program() {
            "sh" | "bash" => {
                let start = self.arguments.iter().position(|word| !word.starts_with('-'))?;
                self.arguments[start..].split_first()?
            }
            "gradlew" | "mvnw" => return None,
            _ if self.program_path.contains('/') => (&self.program_path, &self.arguments[..]),
            _ => return None,
        };
        let text = self.folder.tree.root().read(&self.folder.join(path)?.path);
        let is_shell = path.ends_with(".sh") || pattern!(r"^#!.*\b(ba|z)?sh\b").is_match(&text);
        (is_shell && !text.is_empty()).then_some((text, arguments))
    }

    /// The first argument that is not an option, or the empty string.
    pub fn subcommand(&self) -> &str {
        let mut words = self.arguments.iter();
        words.find(|word| !word.starts_with(['-', '+'])).map_or("", String::as_str)
    }

    /// The arguments that a package manager hands to the script `name`. npm keeps options for itself.
    pub fn passed_to(&self, name: &str) -> Vec<&String> {
        let words: Vec<_> =
            self.arguments.iter().skip_while(|word| *word != name).skip(1).collect();
        let own = if self.program() == "npm" {
            words.iter().take_while(|it| **it != "--").count()
        } else {
            0
        };
        let is_passed = |(index, word): &(usize, &String)| {
            *word != "--" && (*index >= own || !word.starts_with('-'))
        };
        words.into_iter().enumerate().filter(is_passed).map(|(_, word)| word).collect()
    }

    pub fn has_argument(&self, any_of: &[&str]) -> bool {
        self.arguments.iter().any(|word| any_of.contains(&word.as_str()))
    }

    /// The values of an option, given as `--name value` or as `--name=value`.
    pub fn values_of(&self, names: &[&str]) -> Vec<&str> {
        let mut values = Vec::new();
        let mut words = self.arguments.iter();
        while let Some(word) = words.next() {
            if names.contains(&word.as_str()) {
                values.extend(words.next().map(String::as_str));
            } else if let Some((name, value)) = word.split_once('=')
                && names.contains(&name)
            {
                values.push(value);
            }
        }
        values
    }

    pub fn value_of(&self, names: &[&str]) -> Option<&str> {
        self.values_of(names).pop()
    }

    /// The arguments that are neither options nor the values of the options in `taking_values`.
    pub fn operands(&self, taking_values: &[&str]) -> Vec<&str> {
        let mut operands = Vec::new();
        let mut words = self.arguments.iter().map(String::as_str);
        while let Some(word) = words.next() {
            if taking_values.contains(&word) {
                words.next();
            } else if !word.starts_with(['-', '+']) && !word.contains(['<', '>']) {
                operands.push(word);
            }
        }
        operands
    }
}

/// Takes off what only starts another program: assignments, keywords, launchers and coverage tools.
fn without_wrappers(mut words: &[String]) -> &[String] {
    loop {
        let first = words.first().map_or("", |word| path::name(word));
        let first = pattern!(r"^\$\{\w+\}").replace(first, "");
        let second = words.get(1).map_or("", String::as_str);
        let wrapper_length = match (&*first, second) {
            _ if words.first().is_some_and(|word| pattern!(r"^\w+=").is_match(word)) => 1,
            ("if" | "then" | "else" | "do" | "!" | "{" | "time" | "exec" | "env" | "nice", _) => 1,
            ("npx" | "bunx" | "uvx" | "cross-env" | "dotenv" | "xvfb-run" | "c8" | "nyc", _) => 1,
            ("php" | "@php" | "xargs" | "elif" | "while", _) => 1,
            ("uv" | "poetry" | "pdm" | "pipenv" | "rye" | "pixi" | "coverage", "run") => 2,
            ("bundle" | "composer" | "npm" | "pnpm" | "yarn", "exec") => 2,
            ("timeout" | "istanbul", _) if !second.is_empty() => 2,
            (python, _) if is_python(python) => {
                match words.iter().position(|it| it == "-m" || it == "-Im") {
                    Some(option) if option <= 3 => option + 1,
                    _ => return words,
                }
            }
            ("node", _) => match words.iter().position(|it| is_installed_program(it)) {
                Some(program) if program > 0 => program,
                _ => return words,
            },
            _ => return words,
        };
        words = without_options(&words[wrapper_length..]);
    }
}

fn without_options(mut words: &[String]) -> &[String] {
    let taking_value = pattern!(
        r"^(-[erdx]|--(with|extra|group|python|package|env-file|source|rcfile|reporter|include|exclude|lines|branches|functions|statements))$"
    );
    while let Some(option) = words.first().filter(|word| word.starts_with('-')) {
        let length = if taking_value.is_match(option) { 2 } else { 1 };
        words = words.get(length..).unwrap_or_default();
    }
    words
}

fn is_python(name: &str) -> bool {
    pattern!(r"^python[0-9.]*$").is_match(name)
}

fn is_installed_program(word: &str) -> bool {
    word.contains("node_modules/") && word.contains("bin/")
}

/// A word as the shell must be given it.
pub(crate) fn quote(word: &str) -> String {
    // Only a NUL cannot be quoted, and no file name has one.
    shlex::try_quote(word).unwrap_or_default().into_owned()
}

/// A relative path as an argument, which no program takes for an option.
pub(crate) fn quote_path(path: &str) -> String {
    match path {
        "" => ".".to_owned(),
        _ if path.starts_with('-') => quote(&format!("./{path}")),
        _ => quote(path),
    }
}
