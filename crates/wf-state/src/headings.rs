//! The TODOs that a plan's own headings name.

/// The title of each heading such as `## TODO #2: Add the route`, outside code blocks.
pub(crate) fn todo_titles(plan: &str) -> Vec<String> {
    let mut titles = Vec::new();
    let mut is_in_code = false;
    for line in plan.lines().map(str::trim) {
        if line.starts_with("```") || line.starts_with("~~~") {
            is_in_code = !is_in_code;
        } else if !is_in_code && line.starts_with('#') {
            titles.extend(title_in(line.trim_start_matches(['#', ' ', '*'])));
        }
    }
    titles
}

fn title_in(heading: &str) -> Option<String> {
    let (label, rest) = heading.split_at_checked("TODO".len())?;
    let numbered = rest.trim_start_matches([' ', '#']);
    let title = numbered.trim_start_matches(|c: char| c.is_ascii_digit());
    if !label.eq_ignore_ascii_case("TODO") || title.len() == numbered.len() {
        return None;
    }
    let title = title.trim_matches([' ', ':', '.', ')', '-', '–', '—', '*']);
    Some(if title.is_empty() { heading } else { title }.to_owned())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_numbered_headings_outside_code_count() {
        let plan =
            "# TODOs\n## TODO #1: One\n```\n# TODO 2: no\n```\nTODO 3: no\n### **Todo 2 — Two**";
        assert_eq!(super::todo_titles(plan), ["One", "Two"]);
    }
}
