//! What applies only to certain files.

use serde::{Deserialize, Serialize};
use wf_base::text::one_line;

use crate::entry::Content;
use crate::module::Module;
use crate::pattern;
use crate::unicode::fold;

/// Project rules and module conventions, as a value that a workflow can pin.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Rules(Vec<Rule>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Rule {
    prefix: String,
    pattern: String,
    line: String,
    /// Whether it is one of the project's conventions, which are tied to no file.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    everywhere: bool,
}

impl Rules {
    pub(crate) fn new<'a>(
        project: impl Iterator<Item = &'a Content>,
        modules: &[Module],
        conventions: Vec<String>,
    ) -> Self {
        let rule = |prefix: &str, pattern: &str, line| Rule {
            prefix: comparable(prefix),
            pattern: comparable(pattern),
            line,
            everywhere: false,
        };
        let mut rules: Vec<_> = project.map(|it| rule("", &it.head, it.to_string())).collect();
        for module in modules {
            let path = one_line(&module.path);
            for convention in &module.conventions {
                rules.push(rule(&module.path, "", format!("{path}: {convention}")));
            }
            // Patterns are from the root, but a module's "*.ts" does not mean everyone's.
            for content in &module.rules {
                if content.head.starts_with('*') {
                    rules.push(rule(&module.path, &content.head, format!("{path}, {content}")));
                } else {
                    rules.push(rule("", &content.head, content.to_string()));
                }
            }
        }
        rules.extend(
            conventions.into_iter().map(|it| Rule { everywhere: true, ..rule("", "", it) }),
        );
        Self(rules)
    }

    /// The project's conventions.
    pub fn conventions(&self) -> Vec<String> {
        self.0.iter().filter(|rule| rule.everywhere).map(|rule| rule.line.clone()).collect()
    }

    /// Adds and removes what differs between `before` and `after`, and leaves the rest.
    pub fn apply_change(&mut self, before: &Self, after: &Self) {
        self.0.retain(|rule| after.0.contains(rule) || !before.0.contains(rule));
        for rule in &after.0 {
            if !before.0.contains(rule) && !self.0.contains(rule) {
                self.0.push(rule.clone());
            }
        }
    }

    /// One `where: what` line for each rule and convention that applies to any of `paths`.
    /// Project rules come first, then modules by name, whatever the order of `paths`.
    pub fn matching(&self, paths: &[impl AsRef<str>]) -> Vec<String> {
        let paths: Vec<_> = paths.iter().map(|path| comparable(path.as_ref())).collect();
        let mut lines = Vec::new();
        for Rule { prefix, pattern, line, everywhere } in &self.0 {
            let applies =
                |path: &String| path.starts_with(prefix) && pattern::matches(pattern, path);
            if !everywhere && paths.iter().any(applies) && !lines.contains(line) {
                lines.push(line.clone());
            }
        }
        lines
    }
}

fn comparable(path: &str) -> String {
    pattern::normalize(&fold(path))
}
