//! What the agent had to guess, because nobody was there to ask.

use crate::{Caller, Workflow, plan_text};

impl Workflow {
    /// Those of the plan, unless a person wrote or saw that, and those of each TODO's notes.
    pub fn assumptions(&self) -> Vec<String> {
        let is_unseen = |caller| match caller {
            Caller::Person => self.start.plan_file.is_none(),
            caller => caller == Caller::Unattended,
        };
        let plan = self.plan.iter().filter(|plan| is_unseen(plan.caller));
        let mut all = Vec::from_iter(plan.flat_map(|plan| listed_in(&plan.text)));
        for assumption in
            self.todos.iter().skip(self.earlier_todos).flat_map(|todo| &todo.assumptions)
        {
            if !all.contains(assumption) {
                all.push(assumption.clone());
            }
        }
        all
    }
}

/// What follows a label such as `## Assumptions` or `Assumption:`, item by item.
pub(crate) fn listed_in(text: &str) -> Vec<String> {
    let mut found: Vec<String> = Vec::new();
    // Under a heading, a section goes on past a blank line.
    let (mut section, mut is_new_item) = (None, true);
    for line in plan_text::prose(text) {
        let item = without_bullet(line);
        let words = match after_label(item.unwrap_or(line)) {
            Some(rest) => {
                is_new_item = true;
                section = (rest.is_empty() || item.is_none()).then_some(line.starts_with('#'));
                rest
            }
            None if line.starts_with('#') || line.starts_with("**") && line.ends_with("**") => {
                section = None;
                continue;
            }
            None if line.is_empty() => {
                is_new_item = true;
                continue;
            }
            None if section == Some(false)
                && is_new_item
                && item.is_none()
                && !found.is_empty() =>
            {
                section = None;
                continue;
            }
            None if section.is_none() || plan_text::branch_name(line).is_some() => continue,
            None => item.unwrap_or(line),
        };
        match found.last_mut() {
            _ if words.is_empty() => continue,
            Some(last) if !is_new_item && item.is_none() => *last += &format!(" {words}"),
            _ => found.push(words.to_owned()),
        }
        is_new_item = false;
    }
    found.retain(|it| !["none", "n/a"].contains(&&*it.trim_end_matches('.').to_lowercase()));
    found
}

fn without_bullet(line: &str) -> Option<&str> {
    let (mark, rest) = line.split_once(' ')?;
    let is_number = mark.strip_suffix(['.', ')']).is_some_and(|it| it.parse::<u32>().is_ok());
    (is_number || ["-", "*", "+"].contains(&mark)).then(|| rest.trim())
}

fn after_label(line: &str) -> Option<&str> {
    let (label, rest) = line.split_once(':').unwrap_or((line, ""));
    let is_marked = line.contains(':') || line.starts_with(['#', '*']) || !line.contains(' ');
    let label = label.to_lowercase();
    let words =
        Vec::from_iter(label.split(|c: char| !c.is_alphabetic()).filter(|it| !it.is_empty()));
    let names_them =
        words.iter().any(|word| matches!(*word, "assumption" | "assumptions" | "assumed"));
    (is_marked && names_them && words.len() <= 4 && words[0] != "todo")
        .then(|| rest.trim_start_matches('*').trim())
}

#[cfg(test)]
mod tests {
    #[test]
    fn assumptions_are_found_as_models_write_them() {
        for text in [
            "Go.\n\n## Assumptions\n\n- One thing\n- Two\n  things\n\n## TODO #1: Drop the assumption\nNo.",
            "**Assumptions:**\n1. One thing\n2. Two things\n\nNo.",
            "No.\nAssumption: One thing\n\nNo.\n- **Assumption**: Two things\n- No.",
            "### Risks and assumptions\nOne thing\n\nTwo things\n\nBranch: a-name",
        ] {
            assert_eq!(super::listed_in(text), ["One thing", "Two things"], "{text}");
        }
        assert!(super::listed_in("Assumptions: none.\n\nThe old assumption was wrong.").is_empty());
    }
}
