//! Walks the workflows that run for a pull request, and hands their steps to a [`Job`].

use std::collections::BTreeSet;

use serde_json::Value;

use super::expression::{Context, SECRET, is_true, text_of};
use super::job::{Job, Shell};
use super::{Ci, actions, machine, matrix};
use crate::tree::{Folder, strings};

const WORKFLOWS: &str = ".github/workflows";
/// Workflows and actions can call one another in a circle.
const DEEPEST_CALL: usize = 4;

pub(super) fn read_all<'t>(ci: &mut Ci<'t>, root: &Folder<'t>) {
    let entries = std::fs::read_dir(root.on_disk().join(WORKFLOWS)).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.filter_map(|it| it.file_name().into_string().ok()).collect();
    names.retain(|name| name.ends_with(".yml") || name.ends_with(".yaml"));
    // Of two commands that differ only in variables, the one for every change should be kept.
    let is_for_some_paths = |name: &String| {
        !root.document(&format!("{WORKFLOWS}/{name}"))["on"]["pull_request"]["paths"].is_null()
    };
    names.sort_by_key(|name| (is_for_some_paths(name), name.clone()));
    for name in names {
        let workflow = root.document(&format!("{WORKFLOWS}/{name}"));
        if let Some(event) = event_of(&workflow["on"]) {
            read(ci, root, &workflow, &Context { event, ..Context::default() }, 0);
        }
    }
}

/// The event by which a pull request starts the workflow. A push to any branch is one.
fn event_of(triggers: &Value) -> Option<&'static str> {
    let has = |event| strings(triggers).contains(&event) || triggers.get(event).is_some();
    let types = strings(&triggers["pull_request"]["types"]);
    let push = &triggers["push"];
    let is_any_branch = match strings(&push["branches"])[..] {
        [] => push["tags"].is_null() || !push["branches-ignore"].is_null(),
        ref branches => branches.iter().any(|it| matches!(*it, "*" | "**")),
    };
    if has("pull_request")
        && (types.is_empty() || types.iter().any(|it| matches!(*it, "opened" | "synchronize")))
    {
        Some("pull_request")
    } else {
        (has("push") && is_any_branch).then_some("push")
    }
}

fn read<'t>(ci: &mut Ci<'t>, root: &Folder<'t>, workflow: &Value, outer: &Context, depth: usize) {
    for (name, settings) in workflow["jobs"].as_object().into_iter().flatten() {
        // Such a job builds only so that CodeQL can watch.
        if settings["steps"].to_string().contains("codeql-action/init") {
            continue;
        }
        let mut is_repeat = false;
        let mut seen = BTreeSet::new();
        for matrix in matrix::cells(&settings["strategy"]["matrix"], outer) {
            let mut context = Context { matrix, ..outer.clone() };
            add_variables(&mut context, &workflow["env"]);
            add_variables(&mut context, &settings["env"]);
            if !is_binding(settings, &context) {
                continue;
            }
            let found_before = ci.found.len();
            if let Some(called) = settings["uses"].as_str() {
                call(ci, root, called, &settings["with"], &context, depth);
            } else if machine::can_stand_in_for(&context.text(&settings["runs-on"]))
                && seen.insert(outline(settings, &context))
            {
                let mut job = Job::new(ci);
                job.has_services = settings["services"].is_object();
                job.is_variant = !settings["container"].is_null();
                let default = |key: &str| {
                    let mut values = [settings, workflow].map(|it| &it["defaults"]["run"][key]);
                    values.sort_by_key(|value| value.is_null());
                    values[0].clone()
                };
                let (folder, shell) = (default("working-directory"), default("shell"));
                let mut steps = Steps { job, name, root, checkout: String::new(), folder, shell };
                steps.read(&settings["steps"], &mut context, depth);
            }
            for found in &mut ci.found[found_before..] {
                found.is_of_later_cell = is_repeat && !found.is_variant;
                found.is_variant |= is_repeat;
            }
            is_repeat |= ci.found[found_before..].iter().any(|found| !found.is_variant);
        }
    }
}

/// What a cell makes of the job. Most cells differ only in what they install, and are read once.
fn outline(settings: &Value, context: &Context) -> Vec<String> {
    let mut parts = vec![&settings["defaults"]["run"]["working-directory"]];
    let mut outline = vec![context.env.to_string()];
    for step in settings["steps"].as_array().into_iter().flatten() {
        outline.push(is_binding(step, context).to_string());
        parts.extend([&step["run"], &step["working-directory"]]);
        let is_plumbing = step["uses"]
            .as_str()
            .is_some_and(|it| pattern!("^(actions|codecov|astral-sh/setup)").is_match(it));
        let tables = [Some(&step["env"]), (!is_plumbing).then(|| &step["with"])];
        parts.extend(
            tables.into_iter().flatten().filter_map(Value::as_object).flat_map(|it| it.values()),
        );
    }
    outline.extend(parts.into_iter().map(|part| context.text(part)));
    outline
}

fn call<'t>(
    ci: &mut Ci<'t>,
    root: &Folder<'t>,
    called: &str,
    given: &Value,
    context: &Context,
    depth: usize,
) {
    match called.strip_prefix("./") {
        Some(path) if depth < DEEPEST_CALL => {
            let workflow = root.document(path);
            let inputs = inputs(&workflow["on"]["workflow_call"]["inputs"], given, context);
            let inner = Context { event: context.event, inputs, ..Context::default() };
            read(ci, root, &workflow, &inner, depth + 1);
        }
        _ => {
            ci.lints_out_of_sight |= given["lint"] == true || called.contains("/lint");
            if let Some(script) =
                actions::script_of_workflow(called).filter(|_| root.has("Cargo.toml"))
            {
                Job::new(ci).read(script, Shell::at(root.clone()));
            }
        }
    }
}

/// Whether the job or step runs, and has to pass.
fn is_binding(settings: &Value, context: &Context) -> bool {
    let may_fail = context.resolve(&settings["continue-on-error"]);
    context.allows(&settings["if"]) && (!is_true(&may_fail) || may_fail == "false")
}

/// Whether the step is let through only so that a later one can fail in its place.
fn fails_job_later(step: &Value, steps: &Value) -> bool {
    let has_failed = format!("steps.{}.outcome == 'failure'", text_of(&step["id"]));
    let passes_it_on = |other: &Value| {
        text_of(&other["if"]).contains(&has_failed) && text_of(&other["run"]).contains("exit 1")
    };
    step["if"].is_null() && steps.as_array().into_iter().flatten().any(passes_it_on)
}

fn add_variables(context: &mut Context, variables: &Value) {
    for (name, value) in variables.as_object().into_iter().flatten() {
        context.env[name] = context.text(value).into();
    }
}

fn inputs(declared: &Value, given: &Value, context: &Context) -> Value {
    let defaults =
        declared.as_object().into_iter().flatten().map(|(key, it)| (key, &it["default"]));
    let all = defaults.chain(given.as_object().into_iter().flatten());
    Value::Object(all.map(|(key, value)| (key.clone(), context.resolve(value))).collect())
}

struct Steps<'a, 't> {
    job: Job<'a, 't>,
    name: &'a str,
    root: &'a Folder<'t>,
    /// Where in the runner's workspace the project is checked out.
    checkout: String,
    /// The job's default for `working-directory`.
    folder: Value,
    /// The job's default for `shell`.
    shell: Value,
}

impl<'t> Steps<'_, 't> {
    fn read(&mut self, steps: &Value, outer: &mut Context, depth: usize) {
        for step in steps.as_array().into_iter().flatten() {
            let mut context = outer.clone();
            add_variables(&mut context, &step["env"]);
            if !is_binding(step, &context) && !fails_job_later(step, steps) {
                continue;
            }
            if let Some(action) = step["uses"].as_str() {
                self.read_action(action, step, &context, depth);
                continue;
            }
            let setting = |key: &str, default| context.text(step.get(key).unwrap_or(default));
            if pattern!(r"^((ba)?sh\b|$)").is_match(&setting("shell", &self.shell)) {
                let folder = setting("working-directory", &self.folder);
                self.run(&context.text(&step["run"]), &folder, step, &context);
            }
            for (name, value) in self.job.exported.drain(..) {
                outer.env[name] = value.into();
            }
        }
    }

    fn read_action(&mut self, action: &str, step: &Value, context: &Context, depth: usize) {
        if action.starts_with("./") && depth < DEEPEST_CALL {
            let Some(folder) = self.in_project(action) else { return };
            let name = if folder.has("action.yml") { "action.yml" } else { "action.yaml" };
            let settings = folder.document(name);
            let inputs = inputs(&settings["inputs"], &step["with"], context);
            // The job's default folder does not hold inside an action.
            let default = self.folder.take();
            let mut inner = Context { inputs, ..context.clone() };
            self.read(&settings["runs"]["steps"], &mut inner, depth + 1);
            self.folder = default;
            return;
        }
        let with = inputs(&Value::Null, &step["with"], context);
        let (name, version) = action.split_once('@').unwrap_or((action, ""));
        let name = name.to_lowercase();
        if name == "actions/checkout" {
            let path = text_of(&with["path"]);
            let is_other = with["repository"].as_str().is_some_and(|it| !it.contains('$'));
            if !is_other {
                self.checkout = wf_base::path::join("", &path).unwrap_or(path);
            } else if path.is_empty() {
                self.checkout = with["repository"].to_string();
            }
        }
        self.job.has_services |= actions::starts_service(&name);
        self.job.is_variant |= actions::makes_variant(&name);
        if let Some(toolchain) = actions::rust_toolchain(&name, version, &with) {
            self.job.rust_toolchain = toolchain;
        }
        if let Some(script) = actions::script(&name, &with) {
            let keys = ["working-directory", "working_directory", "workdir"];
            let folder = keys.iter().find_map(|key| with[key].as_str());
            self.run(&script, folder.unwrap_or_default(), step, context);
        }
    }

    fn in_project(&self, path: &str) -> Option<Folder<'t>> {
        let path = self.root.join(path)?.path;
        let inside =
            wf_base::path::is_within(&path, &self.checkout).then(|| &path[self.checkout.len()..]);
        self.root.join(inside?.trim_start_matches('/')).filter(|it| it.on_disk().is_dir())
    }

    fn run(&mut self, script: &str, folder: &str, step: &Value, context: &Context) {
        let Some(folder) = self.in_project(folder) else { return };
        let mut shell = Shell::at(folder);
        shell.label = format!("{} {}", self.name, text_of(&step["name"]));
        for (name, value) in context.env.as_object().into_iter().flatten() {
            let is_own = step["env"].get(name).is_some();
            // These only raise a rate limit, or serve a cache or the upload of a report.
            let is_incidental = pattern!(r"^(GITHUB|GH|CODECOV|COVERALLS|CC|TURBO|NX|SCCACHE)_");
            if !text_of(value).contains(SECRET) {
                // A variable that the script reads is there for the script.
                shell.set(name, text_of(value), is_own && !script.contains(name.as_str()));
            } else if !is_incidental.is_match(name) {
                if is_own {
                    return;
                }
                shell.has_secrets = true;
            }
        }
        self.job.read(script, shell);
    }
}
