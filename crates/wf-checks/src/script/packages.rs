//! Follows the programs that run the scripts of `package.json`.

use regex::Regex;

use super::{Step, Trace, quote};
use crate::node::{script, script_names, workspace};
use crate::test_files::Language;
use crate::tree::{Folder, glob, strings};

const FOLDER_OPTIONS: [&str; 4] = ["-C", "--dir", "--cwd", "--prefix"];
const FILTER_OPTIONS: [&str; 5] = ["--filter", "-F", "--workspace", "--scope", "--include"];

impl<'t> Trace<'t> {
    pub(super) fn follow_package_manager(&mut self, step: &Step<'t>) -> bool {
        let manager = step.program();
        let mut filter_options = FILTER_OPTIONS.to_vec();
        if manager == "npm" {
            filter_options.push("-w");
        }
        let mut filters = step.values_of(&filter_options);
        let mut in_members = !filters.is_empty()
            || step.has_argument(&["-r", "--recursive", "--workspaces", "-ws", "workspaces"]);
        let taking_values = [&filter_options[..], &FOLDER_OPTIONS, &["--exclude"]].concat();
        let mut operands = step.operands(&taking_values);
        if let ["workspace", member, ..] = operands[..] {
            filters.push(member);
            in_members = true;
            operands.drain(..2);
        }
        if manager == "bun" && operands.first() == Some(&"test") && !in_members {
            return false;
        }
        let is_verb = |word: &str| matches!(word, "run" | "run-script" | "workspaces" | "foreach");
        let Some(name) = operands.into_iter().find(|word| !is_verb(word)) else {
            return false;
        };
        let Some(folder) = step.folder.join(step.value_of(&FOLDER_OPTIONS).unwrap_or(".")) else {
            return false;
        };
        if in_members {
            return self.follow_in_members(&folder, name, &filters);
        }
        // Without `run`, these are the manager's own commands, whatever scripts there are.
        if matches!(step.subcommand(), "ci" | "i" | "install" | "add" | "publish" | "dlx")
            && manager != "yarn"
        {
            return false;
        }
        // pnpm runs every script that matches a name written between slashes.
        if let Some(source) = name.strip_prefix('/').and_then(|rest| rest.strip_suffix('/'))
            && let Ok(wanted) = Regex::new(source)
        {
            for name in script_names(&folder).iter().filter(|name| wanted.is_match(name)) {
                self.follow_package_script(&folder, name, &[]);
            }
            return true;
        }
        let passed: Vec<_> = step.passed_to(name).into_iter().map(|it| quote(it)).collect();
        if self.follow_script(&folder, name, &passed, !step.has_argument(&["--ignore-scripts"])) {
            return true;
        }
        // The other managers run an installed program when no script has the name.
        if manager != "npm" && !matches!(name, "install" | "add" | "audit" | "test" | "publish") {
            self.follow(&format!("{} {}", quote(name), passed.join(" ")), &folder);
            return true;
        }
        false
    }

    /// Follows Turborepo, Lerna and Nx, which run a script in each member of a workspace.
    pub(super) fn follow_monorepo_tool(&mut self, step: &Step<'t>) -> bool {
        let filters = step.values_of(&FILTER_OPTIONS);
        let mut names = step.operands(&FILTER_OPTIONS);
        names.extend(step.values_of(&["--target", "--targets"]));
        let mut names: Vec<_> = names.into_iter().flat_map(|list| list.split(',')).collect();
        // Turborepo first runs the tasks that these depend on.
        let settings = step.folder.document("turbo.json");
        let tasks = settings.get("tasks").unwrap_or(&settings["pipeline"]);
        let mut has_script = false;
        let mut index = 0;
        while let Some(&name) = names.get(index) {
            has_script |= self.follow_in_members(&step.folder, name, &filters);
            for other in strings(&tasks[name]["dependsOn"]) {
                let other = other.rsplit(['^', '#']).next().unwrap_or(other);
                if !names.contains(&other) {
                    names.push(other);
                }
            }
            index += 1;
        }
        has_script && !matches!(step.subcommand(), "publish" | "version" | "release" | "exec")
    }

    /// Follows `run-s lint test:*` and `concurrently "npm:lint" "jest"`.
    pub(super) fn follow_script_list(&mut self, step: &Step<'t>) -> bool {
        for operand in step.operands(&["-n", "--names", "--prefix-colors"]) {
            let wanted = pattern!(r"^(npm|pnpm|yarn|bun):").replace(operand, "");
            if step.program() == "concurrently" && wanted == operand {
                self.follow(operand, &step.folder);
                continue;
            }
            let Some(wanted) = glob(&wanted.replace(':', "/")) else {
                continue;
            };
            for name in script_names(&step.folder) {
                if wanted.is_match(name.replace(':', "/")) {
                    self.follow_package_script(&step.folder, &name, &[]);
                }
            }
        }
        true
    }

    /// Returns false if no member has such a script.
    fn follow_in_members(&mut self, folder: &Folder<'t>, name: &str, filters: &[&str]) -> bool {
        let members = workspace::matching(folder, filters);
        members.iter().filter(|member| self.follow_package_script(member, name, &[])).count() > 0
    }

    /// Returns false if the package has no such script. The `passed` words are already quoted.
    pub(super) fn follow_package_script(
        &mut self,
        folder: &Folder<'t>,
        name: &str,
        passed: &[String],
    ) -> bool {
        self.follow_script(folder, name, passed, true)
    }

    /// `with_hooks` adds the scripts that run before and after it.
    fn follow_script(
        &mut self,
        folder: &Folder<'t>,
        name: &str,
        passed: &[String],
        with_hooks: bool,
    ) -> bool {
        let Some(text) = script(folder, name) else {
            return false;
        };
        let passed = passed.join(" ");
        if !self.is_first_visit(folder, format!("script {name} {passed}")) {
            return true;
        }
        if with_hooks {
            self.follow_package_script(folder, &format!("pre{name}"), &[]);
        }
        let first_step = self.steps.len();
        self.follow(&format!("{text} {passed}"), folder);
        // In a package, `check` is a name for type checks.
        if name != "check" {
            self.end_task(folder, name, &[Language::JavaScript], first_step);
        }
        if with_hooks {
            self.follow_package_script(folder, &format!("post{name}"), &[]);
        }
        true
    }
}
