//! The TODOs that a plan's own headings name.

/// The level of a line in bold, which models use for a heading.
const BOLD: usize = 7;

/// The title of each heading such as `## TODO #2: Add the route`, outside code blocks. Deeper ones
/// are parts of a TODO.
pub(crate) fn todo_titles(plan: &str) -> Vec<String> {
    let todos: Vec<_> =
        headings(plan).filter_map(|(level, text)| Some((level, title_in(text)?))).collect();
    let top = todos.iter().map(|(level, _)| *level).min();
    todos.into_iter().filter(|(level, _)| Some(*level) == top).map(|(_, title)| title).collect()
}

/// What a plan is for: its first line, or its TODOs if that says no more than "Plan".
pub fn subject_of_plan(plan: &str) -> String {
    let first = plan.lines().next().unwrap_or_default().trim_matches(['#', ' ', '*']);
    let named = first.strip_prefix("Plan:").unwrap_or(first).trim();
    let is_bare = ["", "plan", "the plan", "implementation plan"].contains(&&*named.to_lowercase());
    let todos = todo_titles(plan);
    if (is_bare || title_in(first).is_some()) && !todos.is_empty() {
        return todos.join("; ");
    }
    let mut prose = plan.lines().map(str::trim).filter(|it| it.starts_with(char::is_alphanumeric));
    if is_bare { prose.next().unwrap_or(first) } else { named }.to_owned()
}

fn headings(plan: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut fence: Option<&str> = None;
    plan.lines().map(str::trim).filter_map(move |line| {
        let marks = &line[..line.len() - line.trim_start_matches(['`', '~']).len()];
        match fence {
            Some(opening) if marks == line && marks.starts_with(opening) => fence = None,
            Some(_) => {}
            None if marks.len() >= 3 && !line[marks.len()..].contains('`') => fence = Some(marks),
            None if line.starts_with('#') => {
                let text = line.trim_start_matches('#');
                return Some((line.len() - text.len(), text));
            }
            None if line.starts_with("**") => return Some((BOLD, line)),
            None => {}
        }
        None
    })
}

fn title_in(heading: &str) -> Option<String> {
    let heading = heading.trim_start_matches(|c: char| c.is_ascii_digit() || " *.)".contains(c));
    let (label, rest) = heading.split_at_checked("TODO".len())?;
    let numbered = rest.trim_start_matches([' ', '#']);
    let title = numbered.trim_start_matches(|c: char| c.is_ascii_digit());
    let has_number = title.len() < numbered.len();
    let title = title.trim_matches([' ', ':', '.', ')', '-', '–', '—', '*']);
    let has_colon = rest.starts_with(':') && !title.is_empty();
    if !label.eq_ignore_ascii_case("TODO") || !(has_number || has_colon) {
        return None;
    }
    Some(if title.is_empty() { heading.trim_matches('*') } else { title }.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn todos_are_found_as_models_write_them() {
        for plan in [
            "# TODOs\n## TODO #1: One\n```\n# TODO 2: no\n```\nTODO 3: no\n## **Todo 2 — Two**",
            "## TODO: One\n## TODO list\n## TODO: Two",
            "**TODO #1: One**\n\n**TODO #2:** Two",
            "## 1. TODO #1: One\n### TODO #1 tests\n## 2. TODO #2: Two",
            "## TODO #1: One\n````md\n```\n## TODO 9: no\n````\n## TODO #2: Two",
        ] {
            assert_eq!(todo_titles(plan), ["One", "Two"], "{plan}");
        }
    }

    #[test]
    fn a_plan_is_named_by_words_that_say_something() {
        for plan in ["# Add CSV", "# Plan: Add CSV", "# Plan\n\nAdd CSV", "## TODO #1: Add CSV"] {
            assert_eq!(subject_of_plan(plan), "Add CSV", "{plan}");
        }
    }
}
