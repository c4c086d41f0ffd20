//! The commands of nox's sessions, and of the tasks that `pyproject.toml` has for Hatch, PDM and Poe.

use regex::Captures;
use serde_json::Value;

use super::expression::UNKNOWN;
use super::job::{Inner, Shell, quote};
use crate::script::Step;

/// Only the calls that a session always makes, with arguments that are written out, are known.
pub(super) fn nox<'t>(step: &Step<'t>, shell: &Shell<'t>) -> Vec<Inner<'t>> {
    let source = step.folder.read("noxfile.py");
    let options = ["-s", "-e", "--session", "--sessions"];
    let after = step.arguments.iter().skip_while(|word| !options.contains(&word.as_str())).skip(1);
    let mut wanted: Vec<_> =
        after.take_while(|it| !it.starts_with('-')).map(String::as_str).collect();
    wanted.extend(step.values_of(&options).into_iter().chain(shell.get("NOXSESSION")));
    if wanted.is_empty() && !step.has_argument(&["-t", "--tags", "-k", "-l", "--list"]) {
        let defaults = pattern!(r"options\.sessions *= *[\[(]([^\])]*)").captures(&source);
        let defaults =
            defaults.and_then(|found| found.get(1)).map_or("tests test", |it| it.as_str());
        wanted.extend(pattern!(r"[\w-]+").find_iter(defaults).map(|it| it.as_str()));
    }
    let session =
        pattern!(r"(?m)^@(?:nox\.)?session((?s:.*?))^def (\w+)\((?s:.*?):\n((?:[ \t].*\n|\n)*)");
    let call = pattern!(r"(?m)^    session\.run\(((?:[^()]|\([^()]*\))*)\)");
    let mut scripts = Vec::new();
    for found in session.captures_iter(&source) {
        let renamed = pattern!(r#"name=["']([^"']+)"#).captures(&found[1]);
        let name = renamed.as_ref().map_or(&found[2], |it| &it[1]);
        let is_named = |it: &&str| pattern!(r"(-[\d$].*|-pypy.*|\(.*)$").replace(it, "") == name;
        if wanted.iter().any(is_named) && !found[3].contains("chdir(") && !found[3].contains(".cd(")
        {
            let calls = call.captures_iter(&found[3]);
            scripts.extend(calls.map(|it| {
                Inner::new(command_of(&with_constants(&it[1], &found[3], &source)), shell)
            }));
        }
    }
    scripts
}

/// Fills in the names that the session, or else the file, sets once to a string or a list.
fn with_constants(arguments: &str, session: &str, source: &str) -> String {
    let assignment = pattern!(
        r#"(?m)^ *(\w+)(?:: [^=\n]*)? = (?:session\.posargs or )?(?:[\[(]([^\])]*)[\])]|("[^"]*"))$"#
    );
    let value = |name: &Captures<'_>| {
        let is_changed = |word: &str| {
            [" +=", ".append(", ".extend("]
                .iter()
                .any(|it| session.contains(&format!("{word}{it}")))
        };
        let set_in = |text| {
            Vec::from_iter(
                assignment
                    .captures_iter(text)
                    .filter(|it| name.get(1).is_some_and(|name| it[1] == *name.as_str())),
            )
        };
        let found = [session, source].into_iter().map(set_in).find(|all| !all.is_empty());
        match found.as_deref() {
            Some([only]) if !is_changed(&only[1]) => {
                only.get(2).or(only.get(3)).map_or("", |it| it.as_str()).to_owned()
            }
            _ => name[0].to_owned(),
        }
    };
    pattern!(r#""[^"]*"|'[^']*'|\*?(\w+)"#).replace_all(arguments, value).into_owned()
}

fn command_of(arguments: &str) -> String {
    let argument = pattern!(r#"(?:"[^"]*"|'[^']*'|\([^)]*\)|\{[^}]*\}|\[[^\]]*\]|[^,])+"#);
    let arguments = pattern!(r"(?m)  #.*$").replace_all(arguments, "");
    let words = argument.find_iter(&arguments).map(|it| it.as_str().trim()).filter_map(|word| {
        match pattern!(r#"^["']([^"']*)["']$"#).captures(word) {
            Some(literal) => Some(quote(&literal[1])),
            None if pattern!(r"^($|\*(session\.)?posargs$|(env|external|silent)=)")
                .is_match(word) =>
            {
                None
            }
            None => Some(UNKNOWN.to_owned()),
        }
    });
    Vec::from_iter(words).join(" ")
}

/// `is_launched` says that the step came after `pdm run` or the like, so that it may name a task.
pub(super) fn named<'t>(step: &Step<'t>, shell: &Shell<'t>, is_launched: bool) -> Vec<Inner<'t>> {
    let manifest = step.folder.document("pyproject.toml");
    let tools = &manifest["tool"];
    let words: Vec<_> = step.arguments.iter().map(String::as_str).collect();
    let rest = |words: &[&str]| Vec::from_iter(words.iter().map(|it| quote(it))).join(" ");
    let lines = match (step.program(), &words[..]) {
        ("hatch", ["run", words @ ..]) => {
            let mut words = words.iter().copied().skip_while(|word| word.starts_with(['+', '-']));
            let target = words.next().unwrap_or_default();
            let (environment, name) = target.rsplit_once(':').unwrap_or(("default", target));
            let environment = environment.split('.').next().unwrap_or(environment);
            let own_file = step.folder.document("hatch.toml");
            let environments = own_file.get("envs").unwrap_or(&tools["hatch"]["envs"]);
            let tasks = &environments[environment]["scripts"];
            let tasks = if tasks.is_null() { &environments["default"]["scripts"] } else { tasks };
            lines(tasks, name, &rest(&Vec::from_iter(words)), 0)
        }
        ("poe", [name, words @ ..]) => lines(&tools["poe"]["tasks"], name, &rest(words), 0),
        (name, _) if is_launched && !tools["pdm"]["scripts"][name].is_null() => {
            lines(&tools["pdm"]["scripts"], name, &rest(&words), 0)
        }
        _ => Vec::new(),
    };
    lines.into_iter().map(|line| Inner::new(line, shell)).collect()
}

/// A task's commands. A line that starts with the name of another task runs that task.
fn lines(tasks: &Value, name: &str, passed: &str, depth: usize) -> Vec<String> {
    let task = &tasks[name];
    if task.is_null() || depth > 3 {
        return vec![format!("{name} {passed}")];
    }
    let body = ["cmd", "shell", "composite", "sequence"].iter().find_map(|key| task.get(key));
    let mut all = Vec::new();
    let body = body.unwrap_or(task);
    for item in body.as_array().map_or(std::slice::from_ref(body), Vec::as_slice) {
        let inner = ["cmd", "shell", "ref"].iter().find_map(|key| item.get(key));
        let line = inner.unwrap_or(item).as_str().unwrap_or_default();
        let fill =
            |found: &Captures<'_>| if passed.is_empty() { &found[1] } else { passed }.to_owned();
        let line = match pattern!(r"\{args:?([^}]*)\}").replace_all(line, fill) {
            filled if filled == line => format!("{line} {passed}"),
            filled => filled.into_owned(),
        };
        match line.trim().split_once(' ').unwrap_or((line.trim(), "")) {
            (first, rest) if first != name => all.extend(lines(tasks, first, rest, depth + 1)),
            _ => all.push(line),
        }
    }
    all
}
