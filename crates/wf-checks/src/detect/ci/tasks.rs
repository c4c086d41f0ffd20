//! Opens a recipe, a package script or a shell file, so that its checks can be taken without the
//! rest of it.

use regex::Captures;

use super::expression::UNKNOWN;
use super::job::{Inner, Shell, quote};
use super::{local, machine, vetting};
use crate::node::script;
use crate::script::{Recipes, Step, Trace, statements};
use crate::tree::Folder;

/// The scripts that the step runs in turn. There are none if it is no task.
pub(super) fn open<'t>(step: &Step<'t>, shell: &Shell<'t>) -> Vec<Inner<'t>> {
    if vetting::is_named_as_special(&step.text) {
        return Vec::new();
    }
    let scripts = match step.program() {
        "make" => recipes(step, shell, Recipes::of_make),
        "just" => recipes(step, shell, Recipes::of_just),
        "task" => taskfile(step, shell),
        "npm" | "pnpm" | "yarn" | "bun" => package_script(step, shell),
        _ => shell_file(step, shell),
    };
    scripts.unwrap_or_default()
}

/// Inside a task, Python's tools would not be those of the project's virtual environment.
pub(super) fn is_better_opened(step: &Step<'_>, opened: &[Inner<'_>]) -> bool {
    if opened.is_empty() || opened.iter().any(|inner| inner.shell.is_package_script) {
        return false;
    }
    let mut parts = opened.iter().flat_map(|inner| statements(&inner.script));
    let is_straight = parts.all(|part| {
        let is_compound = pattern!(r"^(if|for|while|case) ").is_match(&part);
        !is_compound || !pattern!(r"pytest|unittest|mypy|ruff|flake8|black").is_match(&part)
    });
    let uses_python =
        || Trace::of(&step.text, &step.folder).steps.iter().any(local::is_python_tool);
    (step.program() == "just" && !machine::is_on_path("just")) || (is_straight && uses_python())
}

fn recipes<'t>(
    step: &Step<'t>,
    shell: &Shell<'t>,
    read: fn(&Folder<'t>) -> Recipes,
) -> Option<Vec<Inner<'t>>> {
    let (folder, recipes, goals) = Recipes::called_by(step, read)?;
    let mut shell = shell.clone();
    shell.folder = folder;
    let mut scripts = Vec::new();
    for goal in goals {
        let recipe = recipes.get(&goal)?;
        for prerequisite in recipes.prerequisites(recipe) {
            let settings = step.arguments.iter().filter(|word| pattern!(r"^\w+=").is_match(word));
            let settings: String = settings.map(|word| format!(" {}", quote(word))).collect();
            let command = format!("{} {}{settings}", step.program(), quote(&prerequisite));
            scripts.push(Inner::new(command, &shell));
        }
        let lines = recipe.lines.iter().filter(|line| !line.starts_with('-'));
        let lines: Vec<_> = lines.map(|line| recipes.expand(line)).collect();
        if lines.first().is_some_and(|line| line.starts_with("#!")) {
            scripts.push(Inner::new(lines.join("\n"), &shell));
        } else {
            scripts.extend(lines.into_iter().map(|line| Inner::new(line, &shell)));
        }
    }
    Some(scripts)
}

fn taskfile<'t>(step: &Step<'t>, shell: &Shell<'t>) -> Option<Vec<Inner<'t>>> {
    let name = ["Taskfile.yml", "Taskfile.yaml"].into_iter().find(|it| step.folder.has(it))?;
    let file = step.folder.document(name);
    let mut scripts = Vec::new();
    for task in step.operands(&[]).into_iter().map(|name| &file["tasks"][name]) {
        let value = |found: &Captures<'_>| {
            let set = task["vars"].get(&found[1]).unwrap_or(&file["vars"][&found[1]]).as_str();
            set.unwrap_or(if &found[1] == "CLI_ARGS" { "" } else { UNKNOWN }).to_owned()
        };
        let list = |key: &str| task[key].as_array().into_iter().flatten();
        let others = list("deps").filter_map(|it| it.as_str().or(it["task"].as_str()));
        scripts.extend(others.map(|name| Inner::new(format!("task {name}"), shell)));
        let mut own = shell.clone();
        own.folder = step.folder.join(task["dir"].as_str().unwrap_or("."))?;
        for line in list("cmds").chain([task]).filter(|it| it["ignore_error"] != true) {
            if let Some(text) = line.as_str().or(line["cmd"].as_str()) {
                let text = pattern!(r"\{\{ *\.?(.*?) *\}\}").replace_all(text, value);
                scripts.push(Inner::new(text, &own));
            } else if let Some(name) = line["task"].as_str() {
                scripts.push(Inner::new(format!("task {name}"), shell));
            }
        }
    }
    Some(scripts)
}

fn package_script<'t>(step: &Step<'t>, shell: &Shell<'t>) -> Option<Vec<Inner<'t>>> {
    let name = step
        .arguments
        .iter()
        .find(|it| !matches!(it.as_str(), "run" | "-s" | "--silent" | "--if-present"))?;
    let passed: String =
        step.passed_to(name).iter().map(|word| format!(" {}", quote(word))).collect();
    // Only `run` starts a script that has the name of one of the manager's own commands.
    if matches!(step.subcommand(), "ci" | "install" | "publish" | "pack" | "version")
        || (step.program(), step.subcommand()) == ("bun", "test")
    {
        return None;
    }
    let mut shell = shell.clone();
    shell.is_package_script = true;
    let own = script(&step.folder, name)? + &passed;
    let [before, after] = ["pre", "post"].map(|it| script(&step.folder, &format!("{it}{name}")));
    Some(
        [before, Some(own), after].into_iter().flatten().map(|it| Inner::new(it, &shell)).collect(),
    )
}

fn shell_file<'t>(step: &Step<'t>, shell: &Shell<'t>) -> Option<Vec<Inner<'t>>> {
    let (text, arguments) = step.shell_file()?;
    let mut shell = shell.clone();
    for (index, argument) in arguments.iter().enumerate() {
        shell.assign(&(index + 1).to_string(), argument.clone());
    }
    shell.assign("@", Vec::from_iter(arguments.iter().map(|it| quote(it))).join(" "));
    Some(vec![Inner::new(&*text, &shell)])
}
