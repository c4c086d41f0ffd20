//! What wf reads in a plan: the TODOs that its headings name, and the commands that it proposes.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use serde::{Deserialize, Serialize};

use crate::Check;
use crate::list_item::plain_spaces;

/// The level of a line in bold, which models use for a heading.
const BOLD: usize = 7;
/// The heading under which Cursor lists a plan's steps, where they are not in its front matter.
pub(crate) const TO_DOS: &str = "To-dos";

/// The changes to the commands that a plan asks for, in a fenced block marked `checks`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Proposal {
    /// Commands to add.
    pub added: Vec<String>,
    /// Those of them that are marked `last:`, and wait for the last TODO.
    pub last_only: Vec<String>,
    /// Commands that are marked `drop:`.
    pub dropped: Vec<String>,
}

impl Proposal {
    /// What `plan` proposes.
    pub fn in_plan(plan: &str) -> Self {
        let mut proposal = Self::default();
        for (line, block) in lines(plan) {
            if block.as_deref() != Some("checks") || line.is_empty() || line.starts_with('#') {
                continue;
            } else if let Some(command) = line.strip_prefix("drop:") {
                proposal.dropped.push(command.trim().to_owned());
            } else if let Some(command) = line.strip_prefix("last:") {
                proposal.added.push(command.trim().to_owned());
                proposal.last_only.push(command.trim().to_owned());
            } else {
                proposal.added.push(line.to_owned());
            }
        }
        proposal
    }

    /// `checks` with these changes. A command that the person has set is never dropped.
    pub fn applied_to(&self, mut checks: Vec<Check>) -> Vec<Check> {
        checks.retain(|check| !check.detected || !self.dropped.contains(&check.command));
        for command in &self.added {
            if checks.iter().all(|check| check.command != *command) {
                checks.push(Check { command: command.clone(), detected: false });
            }
        }
        checks
    }

    /// These changes and then `later` ones, which may undo them.
    pub fn followed_by(mut self, later: &Self) -> Self {
        let is_kept = |it: &String| !later.added.contains(it) && !later.dropped.contains(it);
        for (own, new) in [
            (&mut self.added, &later.added),
            (&mut self.last_only, &later.last_only),
            (&mut self.dropped, &later.dropped),
        ] {
            own.retain(|command| is_kept(command) && !new.contains(command));
            own.extend_from_slice(new);
        }
        self
    }
}

/// The title of each heading such as `## TODO #2: Add the route`, outside code blocks. Deeper ones
/// are parts of a TODO.
pub(crate) fn todo_titles(plan: &str) -> Vec<String> {
    let todos: Vec<_> =
        headings(plan).filter_map(|(level, text)| Some((level, title_in(text)?))).collect();
    let top = todos.iter().map(|(level, _)| *level).min();
    todos.into_iter().filter(|(level, _)| Some(*level) == top).map(|(_, title)| title).collect()
}

/// A plan's file without its front matter. The `todos` that are in that become a list at the end.
pub fn plan_body(file: &str) -> String {
    let parts = file.trim_start().strip_prefix("---").and_then(|rest| rest.split_once("\n---"));
    // A plan may also open with a rule.
    let has_keys =
        |matter: &str| matter.split_whitespace().next().is_none_or(|it| it.ends_with(':'));
    let Some((matter, body)) = parts.filter(|(matter, _)| has_keys(matter)) else {
        return file.trim().to_owned();
    };
    let listed = matter.lines().skip_while(|line| line.trim_end() != "todos:").skip(1);
    let (mut todos, mut key) = (Vec::<(char, String)>::new(), "");
    for line in listed.take_while(|line| !line.starts_with(char::is_alphabetic)).map(str::trim) {
        let entry = line.strip_prefix("- ").filter(|it| it.contains(": "));
        todos.extend(entry.map(|_| (' ', String::new())));
        let mut value = entry.unwrap_or(line);
        if let Some((name @ ("id" | "content" | "status" | "dependencies"), rest)) =
            value.split_once(':')
        {
            (key, value) = (name, rest.trim_start_matches([' ', '>', '|', '-']));
        }
        match (key, value.trim_matches(['"', '\'']), todos.last_mut()) {
            ("content", words, Some((_, content))) if !words.is_empty() => {
                *content += &format!(" {words}")
            }
            ("status", "completed" | "done" | "cancelled", Some((tick, _))) => *tick = 'x',
            _ => {}
        }
    }
    let list =
        String::from_iter(todos.iter().map(|(tick, content)| format!("\n- [{tick}]{content}")));
    let heading = if list.is_empty() { String::new() } else { format!("\n\n## {TO_DOS}\n") };
    format!("{}{heading}{list}", body.trim_end()).trim().to_owned()
}

/// The name in a line such as `Branch: fix/totals`, outside code blocks. The last one counts.
pub(crate) fn branch_name(plan: &str) -> Option<String> {
    prose(plan).filter_map(branch_in).last().map(str::to_owned)
}

/// The lines outside code blocks.
pub(crate) fn prose(plan: &str) -> impl Iterator<Item = &str> {
    lines(plan).filter(|(_, block)| block.is_none()).map(|(line, _)| line)
}

fn branch_in(line: &str) -> Option<&str> {
    const MARKS: [char; 5] = [' ', '*', '`', '#', '"'];
    let (label, name) = line.trim_start_matches(['-', ' ']).split_once(':')?;
    let label = label.trim_matches(MARKS).to_lowercase();
    let name = name.trim_end_matches('.').trim_matches(MARKS);
    let is_one_word = !name.is_empty() && !name.contains(char::is_whitespace);
    (matches!(&*label, "branch" | "branch name") && is_one_word).then_some(name)
}

/// The first line that says something of the work.
pub(crate) fn first_line(plan: &str) -> &str {
    plan.lines().find(|line| !line.trim().is_empty() && branch_in(line).is_none()).unwrap_or("")
}

/// What a plan is for: its first line, or its TODOs if that says no more than "Plan".
pub fn subject_of_plan(plan: &str) -> String {
    let first = first_line(plan).trim_matches(['#', ' ', '*']);
    let named = first.strip_prefix("Plan:").unwrap_or(first).trim();
    let is_bare = ["", "plan", "the plan", "implementation plan"].contains(&&*named.to_lowercase());
    let todos = todo_titles(plan);
    if (is_bare || title_in(first).is_some()) && !todos.is_empty() {
        return todos.join("; ");
    }
    let mut prose = plan
        .lines()
        .map(str::trim)
        .filter(|it| it.starts_with(char::is_alphanumeric) && branch_in(it).is_none());
    if is_bare { prose.next().unwrap_or(first) } else { named }.to_owned()
}

fn headings(plan: &str) -> impl Iterator<Item = (usize, &str)> {
    prose(plan).filter_map(|line| match line.trim_start_matches('#') {
        text if text.len() < line.len() => Some((line.len() - text.len(), text)),
        _ => line.starts_with("**").then_some((BOLD, line)),
    })
}

/// Each line without its indentation, which models choose at will. One that is inside a fenced
/// block comes with that block's mark.
fn lines(plan: &str) -> impl Iterator<Item = (&str, Option<String>)> {
    let flush: String = plan.lines().flat_map(|line| [line.trim(), "\n"]).collect();
    let mut code: Vec<(Range<usize>, String)> = Vec::new();
    let mut mark = None;
    for (event, range) in Parser::new(&flush).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => mark = Some(info),
            Event::Text(_) => code.extend(mark.as_ref().map(|it| (range, it.to_string()))),
            _ => mark = None,
        }
    }
    let mut code = code.into_iter().peekable();
    let mut end = 0;
    plan.lines().map(str::trim).map(move |line| {
        let start = end;
        end += line.len() + 1;
        while code.next_if(|(range, _)| range.end <= start).is_some() {}
        (line, code.peek().filter(|(range, _)| range.start <= start).map(|(_, it)| it.clone()))
    })
}

fn title_in(heading: &str) -> Option<String> {
    let heading = plain_spaces(heading);
    let heading = heading.trim_start_matches(|c: char| c.is_ascii_digit() || " *.)".contains(c));
    let (label, rest) = heading.split_at_checked("TODO".len())?;
    let numbered = rest.trim_start_matches([' ', '#']);
    let title = numbered.trim_start_matches(|c: char| c.is_ascii_digit());
    let has_number = title.len() < numbered.len();
    let is_mark = |c: char| " :.-–—*".contains(c);
    let title = title.trim_start_matches(|c| c == ')' || is_mark(c)).trim_end_matches(is_mark);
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
            "##\u{a0}TODO\u{202f}#1\u{a0}: One\n## TODO\u{3000}#2: Two",
            "**TODO #1: One**\n\n**TODO #2:** Two",
            "## 1. TODO #1: One\n### TODO #1 tests\n## 2. TODO #2: Two",
            "## TODO #1: One\n````md\n```\n## TODO 9: no\n````\n## TODO #2: Two",
        ] {
            assert_eq!(todo_titles(plan), ["One", "Two"], "{plan}");
        }
        assert_eq!(todo_titles("## TODO 1) Mend total()"), ["Mend total()"]);
    }

    #[test]
    fn only_a_block_marked_checks_proposes_commands() {
        let plan = "1. Go.\r\n    ```checks\r\n    make a\r\n    # why\r\n    last: make b\r\n    ```\r\n\
                    ````md\n```checks\nno\n```\n````\n~~~checks\ndrop: make c\n~~~\nmake d";
        let Proposal { added, last_only, dropped } = Proposal::in_plan(plan);
        assert_eq!(
            [added, last_only, dropped],
            [&["make a", "make b"][..], &["make b"], &["make c"]]
        );
    }

    #[test]
    fn a_line_of_its_own_names_the_branch() {
        for line in
            ["Branch: fix/a", "**Branch:** `fix/a`.", "- branch name: fix/a", "`Branch: fix/a`"]
        {
            let plan = format!("{line}\n\n# Add CSV\n```\nbranch: main\n```\nBranch: on the type");
            assert_eq!(branch_name(&plan).as_deref(), Some("fix/a"), "{line}");
            assert_eq!(subject_of_plan(&plan), "Add CSV");
        }
    }

    #[test]
    fn a_plan_is_named_by_words_that_say_something() {
        for plan in ["# Add CSV", "# Plan: Add CSV", "# Plan\n\nAdd CSV", "## TODO #1: Add CSV"] {
            assert_eq!(subject_of_plan(plan), "Add CSV", "{plan}");
        }
    }
}
