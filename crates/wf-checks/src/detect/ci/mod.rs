//! The checks that the project's own CI runs for a pull request.
//!
//! [`workflow`] walks the jobs, and a [`Job`] reads each one's shell text. What would install
//! something first, such as tox or a recipe, is opened and read in the same way. [`local`] fits each
//! command to this machine, and [`vetting`] keeps it only if all that it starts is understood.

mod actions;
mod expression;
mod hooks;
mod job;
mod local;
mod machine;
mod matrix;
mod python_tasks;
mod tasks;
mod tox;
mod vetting;
mod workflow;

use std::collections::{BTreeMap, BTreeSet};

use super::chosen::is_sample;
use super::{Proposal, Purpose};
use crate::coverage::{covered_by, is_runner};
use crate::script::{Step, Trace};
use crate::test_files::TestFile;
use crate::tree::{Folder, Tree};
use job::{Job, Shell};

/// What CI says of the project's checks.
#[derive(Default)]
pub(super) struct Ci<'t> {
    found: Vec<Found<'t>>,
    /// For each test command, where it runs and the test files that it is known to run.
    suites: Vec<(Folder<'t>, Vec<&'t TestFile>)>,
    /// Whether any step was seen to be a check, even one that cannot run here.
    is_understood: bool,
    lints: bool,
    /// The linters that need something which is not installed.
    pub unavailable: BTreeSet<String>,
    /// Whether a workflow of another repository is asked to lint.
    lints_out_of_sight: bool,
    runs_hooks: bool,
    /// Whether the project has a use for each variable that was asked about.
    variables: BTreeMap<String, bool>,
}

struct Found<'t> {
    folder: Folder<'t>,
    command: String,
    purpose: Purpose,
    /// Whether it is from a further matrix cell, another toolchain or a patched project.
    is_variant: bool,
    /// Whether it is a variant only because its job has had a matrix cell before.
    is_of_later_cell: bool,
}

impl<'t> Ci<'t> {
    pub fn of(tree: &'t Tree) -> Self {
        let root = tree.root();
        let mut ci = Self::default();
        workflow::read_all(&mut ci, &root);
        // Workflows that lint in their own way do not hold the project to its hooks as well. With
        // a `ci` section, the service pre-commit.ci does.
        let hooks = root.document(hooks::SETTINGS);
        if !ci.runs_hooks && (!ci.lints || hooks.get("ci").is_some()) {
            let mut shell = Shell::at(root.clone());
            shell.assign("SKIP", crate::tree::strings(&hooks["ci"]["skip"]).join(","));
            Job::new(&mut ci).read_all(hooks::of_stage("commit", None, &shell));
        }
        ci.leave_out_repeats();
        ci
    }

    /// A variant stays only if it runs another tool or further test files, so that a matrix of
    /// tasks or packages is taken whole, and a matrix of versions or options is taken once.
    fn leave_out_repeats(&mut self) {
        let mut found = std::mem::take(&mut self.found);
        found.sort_by_key(|it| it.is_variant);
        let mut texts = BTreeSet::new();
        let mut tools = BTreeSet::new();
        let mut tasks = BTreeSet::new();
        let mut covered = BTreeSet::new();
        for it in found {
            // Commands that differ only in a version, or in how much they print, are one.
            let idle = pattern!(
                r" (-v+|--verbose|-q|--quiet|--locked|--no-fail-fast|--color[= ]\w+)\b|python3 -m |=[\d.]+\b"
            );
            if !texts
                .insert((it.folder.path.clone(), idle.replace_all(&it.command, "").into_owned()))
            {
                continue;
            }
            let trace = Trace::of(&it.command, &it.folder);
            let is_sample = is_sample(&trace);
            let tests = if is_sample { Vec::new() } else { covered_by(&trace) };
            let known = (tools.len(), covered.len());
            tools.extend(trace.steps.iter().filter_map(|step| tool_of(step, it.purpose)));
            covered.extend(tests.iter().map(|test| &test.path));
            let task = pattern!(r"\b(?:npm|pnpm|yarn|bun|make|just) (?:run )?(\w\S*)")
                .captures(&it.command);
            let is_new_task = task
                .is_some_and(|found| tasks.insert((it.folder.path.clone(), found[1].to_owned())));
            if it.is_variant
                && !(it.is_of_later_cell && is_new_task)
                && known == (tools.len(), covered.len())
            {
                continue;
            }
            if it.purpose == Purpose::DistinctTest && !is_sample {
                self.suites.push((it.folder.clone(), tests));
            }
            self.found.push(it);
        }
    }

    /// Whether the tests or the settings mention a variable, which may be only the workflow's.
    fn has_use_for(&mut self, variable: &str, tree: &Tree) -> bool {
        *self.variables.entry(variable.to_owned()).or_insert_with(|| {
            let settings = pattern!(r"(settings|config|conftest|Makefile)[^/]*$");
            let tests = tree.tests().iter().map(|test| &test.path);
            let mut paths = tree.files().iter().filter(|path| settings.is_match(path)).chain(tests);
            paths.any(|path| tree.read_once(path).contains(variable))
        })
    }

    pub fn proposals(&self) -> impl Iterator<Item = (&Folder<'t>, Proposal)> {
        self.found.iter().map(|it| (&it.folder, Proposal::new(it.purpose, &it.command)))
    }

    /// Whether CI says nothing usable about what one of the tables proposes.
    pub fn leaves_room_for(&self, folder: &Folder<'t>, proposal: &Proposal) -> bool {
        match proposal.purpose {
            Purpose::Lint | Purpose::SpareLint => {
                let is_own_script = proposal.command.ends_with(" lint");
                !self.is_understood || (self.lints_out_of_sight && is_own_script)
            }
            Purpose::Build => true,
            Purpose::SpareBuild => self.suites.is_empty(),
            _ if self.suites.is_empty() => true,
            Purpose::Test | Purpose::DistinctTest | Purpose::SpareTest => {
                let mut tests = covered_by(&Trace::of(&proposal.command, folder));
                tests.retain(|test| test.is_test(folder.tree));
                let is_alike =
                    |theirs: &&TestFile| tests.iter().any(|it| it.language == theirs.language);
                let speaks_for_it = |(place, theirs): &(Folder<'t>, Vec<&TestFile>)| {
                    let is_above = place.holds(&folder.path);
                    (is_above && theirs.is_empty())
                        || theirs
                            .iter()
                            .copied()
                            .filter(is_alike)
                            .any(|it| is_above || folder.holds(&it.path))
                };
                !tests.is_empty() && !self.suites.iter().any(speaks_for_it)
            }
        }
    }
}

/// What tells one check from another, whatever their options.
fn tool_of(step: &Step<'_>, purpose: Purpose) -> Option<(String, String)> {
    let tool = match step.program() {
        _ if is_runner(step) => "tests".to_owned(),
        // Whatever a variant only compiles, the tests compile too.
        "cargo" if matches!(step.subcommand(), "build" | "check") => return None,
        "cargo" | "go" | "ruff" | "biome" | "deno" | "mix" | "node" | "python" => {
            format!("{} {}", step.program(), step.subcommand())
        }
        _ if purpose == Purpose::Lint && !step.lints() => return None,
        program => program.to_owned(),
    };
    Some((step.folder.path.clone(), tool))
}
