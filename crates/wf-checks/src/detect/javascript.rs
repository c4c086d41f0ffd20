//! The commands of a JavaScript package or workspace.

use super::{Proposal, Purpose, built};
use crate::coverage;
use crate::node::{Manager, depends_on, script, script_names, workspace};
use crate::script::{Step, Trace};
use crate::test_files::Language;
use crate::tree::Folder;

/// Each job, by the names that its script goes by. The first harmless one is taken.
const LINT: &[&str] = &["lint", "lint:check", "lint:ci", "test:lint"];
const TYPES: &[&str] = &[
    "typecheck",
    "type-check",
    "check-types",
    "check:types",
    "types:check",
    "test:types",
    "test:typecheck",
    "check",
];
const FORMAT: &[&str] = &[
    "format:check",
    "format-check",
    "check:format",
    "check-format",
    "fmt:check",
    "prettier:check",
    "test:format",
    "lint:format",
    "lint:prettier",
];
const TEST: &[&str] = &["test", "test:ci", "test:run", "tests"];

pub(super) fn propose(folder: &Folder<'_>) -> Vec<Proposal> {
    if !folder.has("package.json") || workspace::is_left_out(folder) {
        return Vec::new();
    }
    let package = Package { folder, manager: Manager::of(folder) };
    // The root of a workspace lints its members, and tests most of them.
    if workspace::root_of(folder).is_some() {
        return if folder.has_tests(Language::JavaScript) { package.tests() } else { Vec::new() };
    }
    let mut proposals = Vec::from_iter(package.format_script_that_checks().map(Proposal::lint));
    for names in [FORMAT, LINT, TYPES] {
        let command = package.first_harmless(names).or_else(|| package.in_members(names));
        proposals.extend(command.map(Proposal::lint));
    }
    let tests = package.tests();
    // Further down, a package without tests is commonly a script whose tools are not installed.
    let is_maintained = folder.is_root() || !tests.is_empty();
    if is_maintained && package.is_unchecked_typescript(proposals.iter().chain(&tests)) {
        proposals.push(Proposal::lint(package.manager.exec("tsc --noEmit")));
    }
    let build = if tests.is_empty() { None } else { built::propose(folder) };
    proposals.extend(tests);
    // It comes last, so that it is seen to be needless after a test that builds for itself.
    proposals.extend(build);
    proposals
}

struct Package<'a, 't> {
    folder: &'a Folder<'t>,
    manager: Manager,
}

impl<'t> Package<'_, 't> {
    fn trace(&self, command: &str) -> Trace<'t> {
        Trace::of(command, self.folder)
    }

    fn first_harmless(&self, names: &[&str]) -> Option<String> {
        let present = names.iter().filter(|name| script(self.folder, name).is_some());
        super::first_harmless(self.folder, present.map(|name| self.manager.run(name)))
    }

    /// A script with such a name usually rewrites, so each of its steps must say that it checks.
    fn format_script_that_checks(&self) -> Option<String> {
        let command = self.first_harmless(&["format", "fmt", "prettier"])?;
        let steps = self.trace(&command).steps;
        let checks = |step: &Step<'_>| step.has_argument(&["--check", "--list-different"]);
        if !steps.is_empty() && steps.iter().all(checks) { Some(command) } else { None }
    }

    fn in_members(&self, names: &[&str]) -> Option<String> {
        let name = names.iter().find(|it| !workspace::members_with(self.folder, it).is_empty())?;
        Some(workspace::in_every_member(self.folder, name))
    }

    fn tests(&self) -> Vec<Proposal> {
        let main = self.first_harmless(TEST).or_else(|| self.tamed("test"));
        let mut proposals = Vec::from_iter(main.clone().map(Proposal::test));
        for name in script_names(self.folder).iter().filter(|name| is_further_suite(name)) {
            let Some(command) = self.first_harmless(&[name]).or_else(|| self.tamed(name)) else {
                continue;
            };
            if let Some(purpose) = self.purpose_of_further_suite(name, &command, main.is_some()) {
                proposals.push(Proposal::new(purpose, command));
            }
        }
        // If the root's scripts reach some members, the others are proposed one by one.
        if !self.reaches_members(&proposals) {
            proposals.extend(self.in_members(TEST).map(Proposal::test));
        }
        if proposals.is_empty() && workspace::root_of(self.folder).is_none() {
            proposals.extend(self.runner_without_script().map(Proposal::test));
        }
        proposals
    }

    fn purpose_of_further_suite(
        &self,
        name: &str,
        command: &str,
        has_main: bool,
    ) -> Option<Purpose> {
        let steps = self.trace(command).steps;
        if steps.iter().any(Step::needs_services) {
            return None;
        }
        let has_own_settings = steps.iter().any(|step| {
            let options = ["-c", "--config", "--project", "--selectProjects"];
            coverage::is_runner(step) && step.value_of(&options).is_some()
        });
        let is_usual_suite = pattern!(r"^test[:_-](unit|integration)$").is_match(name);
        if is_usual_suite && has_own_settings {
            Some(Purpose::DistinctTest)
        } else if has_main {
            Some(Purpose::SpareTest)
        } else {
            Some(Purpose::Test)
        }
    }

    fn reaches_members(&self, proposals: &[Proposal]) -> bool {
        let members = workspace::members_with(self.folder, "test");
        if members.is_empty() {
            return false;
        }
        proposals.iter().any(|proposal| {
            let trace = self.trace(&proposal.command);
            let tests = coverage::covered_by(&trace);
            let folders = trace.steps.iter().map(|step| &step.folder.path);
            let mut reached = folders.chain(tests.iter().map(|test| &test.path));
            reached.any(|path| members.iter().any(|member| member.holds(path)))
        })
    }

    /// A command for a script that would watch or rewrite: the script with watching switched off,
    /// or else only the test runners in it.
    fn tamed(&self, name: &str) -> Option<String> {
        let text = script(self.folder, name)?;
        let mut steps = self.trace(&self.manager.run(name)).steps;
        if let Some(last) = steps.last()
            && let Some(option) = option_against_watching(last)
            // The option reaches the runner only if the script starts it directly.
            && text.trim().ends_with(&last.text)
        {
            let command = self.manager.run_with(name, option);
            if self.trace(&command).is_harmless() {
                return Some(command);
            }
        }
        steps.retain(|step| step.folder == *self.folder && coverage::is_runner(step));
        let commands: Vec<_> = steps.iter().map(|step| self.run_once(step)).collect();
        if commands.is_empty() { None } else { Some(commands.join(" && ")) }
    }

    /// The step as a command of its own, without the options that watch or update snapshots.
    fn run_once(&self, step: &Step<'_>) -> String {
        let unwanted = pattern!(r"^(--watch(All)?(=true)?|-w|watch|dev|-u|--update(Snapshot)?)$");
        let assignments = pattern!(r#"^(\w+=('[^']*'|"[^"]*"|\S*) +)*"#).find(&step.text);
        let (assignments, command) = step.text.split_at(assignments.map_or(0, |it| it.end()));
        let mut words: Vec<_> = command.split(' ').filter(|it| !unwanted.is_match(it)).collect();
        if matches!(step.program(), "ng" | "karma") {
            words.extend(option_against_watching(step));
        }
        let command = words.join(" ");
        if pattern!(r"^(node|bun|deno|npx|pnpm|yarn) ").is_match(&command) {
            format!("{assignments}{command}")
        } else {
            format!("{assignments}{}", self.manager.exec(&command))
        }
    }

    fn runner_without_script(&self) -> Option<String> {
        let first_test = self.folder.tests(Language::JavaScript).next()?;
        let text = self.folder.tree.read_once(&first_test.path);
        if depends_on(self.folder, "vitest") {
            Some(self.manager.exec("vitest run"))
        } else if depends_on(self.folder, "jest") {
            Some(self.manager.exec("jest"))
        } else if text.contains("bun:test") || self.manager == Manager::Bun {
            Some("bun test".to_owned())
        } else if text.contains("node:test") {
            Some("node --test".to_owned())
        } else {
            None
        }
    }

    /// Whether this is one plain TypeScript project, whose types none of the proposals checks.
    fn is_unchecked_typescript<'p>(&self, proposals: impl Iterator<Item = &'p Proposal>) -> bool {
        let settings = self.folder.document("tsconfig.json");
        let options = &settings["compilerOptions"];
        // With these `tsc --noEmit` checks nothing, or writes a file.
        let is_plain = settings.is_object()
            && settings["references"].is_null()
            && options["composite"] != true
            && options["incremental"] != true;
        // Plain `tsc` cannot read the components of these frameworks.
        let has_components =
            ["vue", "nuxt", "svelte", "astro"].iter().any(|it| depends_on(self.folder, it));
        if !is_plain
            || has_components
            || !depends_on(self.folder, "typescript")
            || !workspace::members(self.folder).is_empty()
        {
            return false;
        }
        let mut steps = proposals.flat_map(|proposal| self.trace(&proposal.command).steps);
        !steps.any(|step| matches!(step.program(), "tsc" | "tsgo"))
    }
}

/// Whether a script named like `test:unit` is a suite, and not another way to run one.
fn is_further_suite(name: &str) -> bool {
    let variant = pattern!(
        r"(?i)watch|cov|debug|inspect|update|snap|e2e|browser|docker|bench|perf|manual|live|report|build|setup|clean|changed|staged|[:_-](ui|dev|open|fix|bun|deno)\b"
    );
    let has_other_job = [LINT, TYPES, FORMAT, TEST].iter().any(|names| names.contains(&name));
    pattern!(r"^test[:_-]").is_match(name) && !variant.is_match(name) && !has_other_job
}

fn option_against_watching(step: &Step<'_>) -> Option<&'static str> {
    match step.program() {
        "jest" | "react-scripts" if step.has_argument(&["--watchAll"]) => Some("--watchAll=false"),
        "jest" | "ng" => Some("--watch=false"),
        "karma" => Some("--single-run"),
        _ => None,
    }
}
