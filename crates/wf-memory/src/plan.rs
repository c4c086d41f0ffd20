//! Finding one TODO in a plan.

use pulldown_cmark::{Event, Parser, Tag};

use crate::unicode::fold;

/// The part of `plan` about the TODO with this `title` and `number` (from 1), heading included.
/// The title decides first, since numbers shift when a list is changed.
pub fn todo_section<'a>(plan: &'a str, number: usize, title: &str) -> Option<&'a str> {
    let headings = headings(plan);
    let title = Heading::read(title, 0, 0).words;
    // "Step 2" inside the section of TODO 1 is not the second TODO.
    let best_label = headings.iter().map(|heading| heading.label).max()?;
    let fit = |heading: &Heading| {
        let is_todo = heading.label == best_label && best_label != Label::None;
        let same_number = is_todo && heading.number == Some(number);
        let same_title = !title.is_empty() && heading.words == title;
        let similar =
            is_todo && (contains(&heading.words, &title) || contains(&title, &heading.words));
        (same_title && is_todo, similar && same_number, similar, same_number, same_title)
    };
    let (at, chosen) = headings.iter().enumerate().rev().max_by_key(|(_, heading)| fit(heading))?;
    if fit(chosen) == Default::default() {
        return None;
    }
    let ends_it = |next: &&Heading| {
        let is_next_todo = next.label == Label::Todo && next.number != chosen.number;
        next.level <= chosen.level || is_next_todo
    };
    let end = headings[at + 1..].iter().find(ends_it).map_or(plan.len(), |next| next.start);
    Some(plan[chosen.start..end].trim_end())
}

fn contains(whole: &[String], part: &[String]) -> bool {
    !part.is_empty() && whole.windows(part.len()).any(|window| window == part)
}

/// How clearly a heading says that it opens a TODO.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Label {
    None,
    Number,
    Step,
    Todo,
}

struct Heading {
    start: usize,
    level: usize,
    label: Label,
    number: Option<usize>,
    /// The title after the label and number, in lower case.
    words: Vec<String>,
}

impl Heading {
    fn read(line: &str, start: usize, level: usize) -> Self {
        let lower = fold(line).to_lowercase();
        let text = lower.trim_start_matches(|c: char| !c.is_alphanumeric());
        let labels = [
            ("todo", Label::Todo),
            ("task", Label::Step),
            ("step", Label::Step),
            ("", Label::Number),
        ];
        let numbered = labels.into_iter().find_map(|(word, label)| {
            let rest = text.strip_prefix(word)?.trim_start_matches([' ', '#', '-']);
            let title = rest.trim_start_matches(|c: char| c.is_ascii_digit());
            let number = rest[..rest.len() - title.len()].parse().ok()?;
            (!title.starts_with(char::is_alphanumeric)).then_some((label, Some(number), title))
        });
        let unnumbered = || text.strip_prefix("todo:").map(|title| (Label::Todo, None, title));
        let (label, number, title) =
            numbered.or_else(unnumbered).unwrap_or((Label::None, None, text));
        let words = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        Self { start, level, label, number, words: words.map(str::to_owned).collect() }
    }
}

/// Markdown headings, and paragraphs that open with a bold `TODO n`.
fn headings(plan: &str) -> Vec<Heading> {
    const BELOW_HEADINGS: usize = 7;
    let heading = |(event, range): (Event<'_>, std::ops::Range<usize>)| {
        let line = plan[range.clone()].lines().next()?;
        match event {
            Event::Start(Tag::Heading { level, .. }) => {
                Some(Heading::read(line, range.start, level as usize))
            }
            Event::Start(Tag::Paragraph) if line.starts_with("**") => {
                Some(Heading::read(line, range.start, BELOW_HEADINGS))
                    .filter(|heading| heading.label == Label::Todo)
            }
            _ => None,
        }
    };
    Parser::new(plan).into_offset_iter().filter_map(heading).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAN: &str = "# Encoder\n\n## TODO #1: Encoder\nA\n### Step 2\n```\n## TODO #2: Fake\n```\n\n\
        ## TODO #2: Add the `export` route\nB\n\n## TODO #10: Docs\nC\n\n## Risks\nD\n";

    #[test]
    fn a_section_keeps_its_subheadings_and_code() {
        let expected = "## TODO #1: Encoder\nA\n### Step 2\n```\n## TODO #2: Fake\n```";
        assert_eq!(todo_section(PLAN, 1, "Encoder"), Some(expected));
        assert_eq!(todo_section(PLAN, 10, "Docs"), Some("## TODO #10: Docs\nC"));
    }

    #[test]
    fn the_title_outranks_the_number() {
        let route = Some("## TODO #2: Add the `export` route\nB");
        assert_eq!(todo_section(PLAN, 1, "Add the export route."), route);
        assert_eq!(todo_section(PLAN, 3, "Main workflow task: add the export route"), route);
        assert_eq!(todo_section(PLAN, 2, "Something reworded"), route);
        assert_eq!(todo_section(PLAN, 3, "Something else"), None);
        assert_eq!(todo_section("No headings", 1, "No headings"), None);
    }

    #[test]
    fn other_ways_to_head_a_section_are_understood() {
        for form in
            ["### Todo % — @", "## %. @", "**TODO %: @**", "## ✅ Task %) @", "## @", "## TODO: @"]
        {
            let head = |number, title| form.replace('%', number).replace('@', title);
            let second = format!("{}\nB", head("2", "로그인 수정"));
            let plan = format!("{}\nA\n\n{second}\n\n{}\nC", head("1", "One"), head("3", "Three"));
            assert_eq!(todo_section(&plan, 2, "로그인 수정"), Some(&*second), "{form}");
        }
    }
}
