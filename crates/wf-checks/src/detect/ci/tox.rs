//! The commands of tox's environments. tox itself would build and install each one.

use regex::Captures;
use serde_json::Value;

use super::expression::{UNKNOWN, text_of};
use super::job::{Inner, Shell, quote};
use super::vetting::is_named_as_special;
use crate::script::{Step, ini_value};
use crate::tree::{Folder, strings};

const MOST_ENVIRONMENTS: usize = 200;

pub(super) fn scripts<'t>(step: &Step<'t>, shell: &Shell<'t>) -> Vec<Inner<'t>> {
    if step.has_argument(&[
        "--notest",
        "-c",
        "--conf",
        "-l",
        "list",
        "devenv",
        "config",
        "--version",
    ]) {
        return Vec::new();
    }
    let settings = Settings::of(&step.folder);
    let passed = step.arguments.iter().skip_while(|word| *word != "--").skip(1);
    let passed = Vec::from_iter(passed.map(|word| quote(word))).join(" ");
    let mut scripts = Vec::new();
    let mut has_interpreter = false;
    let mut chosen = settings.chosen(step, shell);
    chosen.retain(|name| !is_named_as_special(name));
    for name in &chosen {
        let setting = |keys: &[&str]| {
            let value = keys.iter().find_map(|key| settings.get(name, key)).unwrap_or_default();
            substitute(&value, &passed, shell)
        };
        let mut shell = shell.clone();
        let Some(folder) = step.folder.join(setting(&["changedir", "change_dir"]).trim()) else {
            continue;
        };
        shell.folder = folder;
        for line in setting(&["setenv", "set_env"]).lines() {
            if let Some((name, value)) = line.split_once('=') {
                shell.set(name.trim(), value.trim().to_owned(), false);
            }
        }
        // The same tests for a second interpreter add nothing.
        let is_variant = is_for_interpreter(name) && std::mem::replace(&mut has_interpreter, true);
        let commands = setting(&["commands"]);
        let binding = commands.lines().filter(|line| !line.starts_with('-'));
        scripts.extend(binding.map(|line| Inner { is_variant, ..Inner::new(line, &shell) }));
    }
    scripts
}

fn is_for_interpreter(environment: &str) -> bool {
    pattern!(r"(^|-)(py|pypy|)[\d.]+t?(-|$)|^py(-|$)").is_match(environment)
}

struct Settings {
    ini: String,
    toml: Value,
}

impl Settings {
    fn of(folder: &Folder<'_>) -> Self {
        let toml = if folder.has("tox.toml") {
            Value::clone(&folder.document("tox.toml"))
        } else {
            folder.document("pyproject.toml")["tool"]["tox"].clone()
        };
        let ini = folder.read_all(&["tox.ini", "setup.cfg"]) + &text_of(&toml["legacy_tox_ini"]);
        let ini = pattern!(r"(?m)^\s*[#;].*\n").replace_all(&ini, "").replace("\\\n", " ");
        Self { ini, toml }
    }

    fn chosen(&self, step: &Step<'_>, shell: &Shell<'_>) -> Vec<String> {
        let joined = step.arguments.iter().filter_map(|word| word.strip_prefix("-e"));
        let mut named: Vec<_> = joined.chain(step.values_of(&["-e"])).collect();
        if named.is_empty() {
            named.extend(shell.get("TOXENV").or(shell.get("TOX_ENV")));
        }
        // What is worked out during the run is the interpreter.
        let named = pattern!(r"(py)?\$(\(.*\)|\{\w+\}|\w+)")
            .replace_all(&named.join(","), "py")
            .into_owned();
        if !named.is_empty() {
            return names(&named);
        }
        let listed =
            ["envlist", "env_list"].iter().find_map(|key| ini_value(&self.ini, "tox", key));
        let mut listed = names(&listed.unwrap_or(strings(&self.toml["env_list"]).join(",")));
        let (factors, labels) = (step.values_of(&["-f"]), step.values_of(&["-m"]));
        // A plugin picks the interpreter's own environments, and those that its section names.
        let mapping = ["gh-actions", "gh"].iter().find_map(|it| ini_value(&self.ini, it, "python"));
        listed.retain(|name| {
            let is_mapped = |mapping: &String| is_for_interpreter(name) || mapping.contains(name);
            let label = self.get(name, "labels").unwrap_or_default();
            factors.iter().all(|factor| has_factors(name, factor) || is_for_interpreter(factor))
                && factors
                    .iter()
                    .all(|factor| !is_for_interpreter(factor) || is_for_interpreter(name))
                && labels.iter().all(|wanted| label.contains(wanted))
                && (!factors.is_empty() || mapping.as_ref().is_none_or(is_mapped))
        });
        if listed.is_empty() && labels.is_empty() && factors.is_empty() {
            vec!["py".to_owned()]
        } else {
            listed
        }
    }

    /// The lines of a setting that hold for one environment.
    fn get(&self, environment: &str, key: &str) -> Option<String> {
        let tables = [&self.toml["env"][environment], &self.toml["env_run_base"]];
        if let Some(value) = tables.iter().find_map(|table| table.get(key)) {
            return Some(lines_of(value));
        }
        let headings = pattern!(r"(?m)^\[(testenv:(.*))\]").captures_iter(&self.ini);
        let own = headings.filter(|found| names(&found[2]).iter().any(|it| it == environment));
        let value = own.map(|found| found[1].to_owned()).chain(["testenv".to_owned()]);
        let value = value.into_iter().find_map(|section| ini_value(&self.ini, &section, key))?;
        let other = |found: &Captures<'_>| {
            ini_value(&self.ini, &found[1], &found[2]).unwrap_or(UNKNOWN.to_owned())
        };
        let value = pattern!(r"\{\[([^\]]+)\](\w+)\}").replace_all(&value, other);
        let conditional = pattern!(r"^([\w{},.!-]+): +(.*)");
        let lines =
            value.lines().map(str::trim).filter_map(|line| match conditional.captures(line) {
                Some(found) => has_factors(environment, &found[1]).then(|| found[2].to_owned()),
                None => Some(line.to_owned()),
            });
        Some(Vec::from_iter(lines).join("\n"))
    }
}

/// A setting in TOML, as it would be written in an INI file.
fn lines_of(value: &Value) -> String {
    let word = |word: &Value| match word.as_str() {
        Some(text) if text.contains('{') => text.to_owned(),
        Some(text) => quote(text),
        None if word["replace"] == "posargs" => {
            let default = strings(&word["default"]).into_iter().map(quote);
            format!("{{posargs:{}}}", Vec::from_iter(default).join(" "))
        }
        None => UNKNOWN.to_owned(),
    };
    let line = |item: &Value| match item.as_array() {
        Some(words) => Vec::from_iter(words.iter().map(word)).join(" "),
        None => word(item),
    };
    match value {
        Value::Array(items) => Vec::from_iter(items.iter().map(line)).join("\n"),
        Value::Object(table) => {
            table.iter().map(|(key, it)| format!("{key}={}\n", word(it))).collect()
        }
        other => text_of(other),
    }
}

fn substitute(text: &str, passed: &str, shell: &Shell<'_>) -> String {
    let value = |found: &Captures<'_>| {
        let (name, rest) = found[2].split_once(':').unwrap_or((&found[2], ""));
        let (variable, default) = rest.split_once(':').unwrap_or((rest, ""));
        match name {
            _ if !found[1].is_empty() => &found[0],
            "posargs" if passed.is_empty() => rest,
            "posargs" => passed,
            "env" => shell.get(variable).unwrap_or(default),
            "envpython" | "env_python" => "python",
            "toxinidir" | "tox_root" => ".",
            "/" => "/",
            "tty" => default,
            _ => "$WF_UNKNOWN",
        }
        .to_owned()
    };
    let innermost = pattern!(r"(\$?)\{([^{}]*)\}");
    let text = pattern!(r"\{env_?bin_?dir\}(/|\{/\})").replace_all(text, "");
    let text =
        (0..3).fold(text.into_owned(), |text, _| innermost.replace_all(&text, value).into_owned());
    text.replace("[]", passed)
}

fn has_factors(environment: &str, condition: &str) -> bool {
    let has = |factor: &str| environment.split('-').any(|it| it == factor);
    let holds = |factor: &str| factor.strip_prefix('!').map_or(has(factor), |it| !has(it));
    names(condition).iter().any(|all| all.split('-').all(holds))
}

/// The names in a list such as `lint, py{39,310}-test`. A range stands for its first value.
fn names(list: &str) -> Vec<String> {
    let items = pattern!(r"(?:\{[^}]*\}|[^\s,{])+").find_iter(list);
    let mut left: Vec<_> = items.map(|it| it.as_str().to_owned()).collect();
    left.reverse();
    let mut names = Vec::new();
    while let Some(name) = left.pop().filter(|_| names.len() < MOST_ENVIRONMENTS) {
        match pattern!(r"^([^{]*)\{([^}]*)\}(.*)").captures(&name) {
            Some(found) => left.extend(found[2].rsplit(',').map(|choice| {
                let choice = pattern!(r"^(\d+)-\d*$").replace(choice.trim(), "$1");
                format!("{}{choice}{}", &found[1], &found[3])
            })),
            None => names.push(name),
        }
    }
    names
}
