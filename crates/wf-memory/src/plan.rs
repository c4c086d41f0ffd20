//! Finding one TODO in a plan.

use pulldown_cmark::{Event, Parser, Tag};
use wf_state::Split;

use crate::unicode::fold;

/// A bold paragraph counts as a heading that is below all of Markdown's six levels.
const BOLD_PARAGRAPH_LEVEL: usize = 7;

/// The words that may come before a TODO's number.
const LABEL_WORDS: [(&str, Label); 4] =
    [("todo", Label::Todo), ("task", Label::Step), ("step", Label::Step), ("", Label::Number)];

/// The part of `plan` about the TODO with this `title` and `number` (from 1), heading included.
/// The title decides first, since numbers shift when a list is changed.
pub fn todo_section<'a>(plan: &'a str, number: usize, title: &str) -> Option<&'a str> {
    if let Some(Split::Steps(steps)) = Split::of(plan)
        && let Some(step) = steps.iter().find(|step| step.title == title)
    {
        return Some(step.text);
    }
    let headings = headings(plan);
    let wanted_words = Title::read(title).words;
    // Only the clearest label marks TODOs: "Step 2" inside TODO 1 is not the second TODO.
    let todo_label = headings.iter().map(|heading| heading.title.label).max()?;

    let fit = |index: &usize| Fit::of(&headings[*index].title, todo_label, number, &wanted_words);
    // Of equals, `max_by_key` gives the last, and the first in the plan is wanted.
    let best =
        (0..headings.len()).rev().max_by_key(fit).filter(|best| fit(best) > Fit::default())?;
    let (chosen, later) = headings[best..].split_first()?;
    let next = later.iter().find(|heading| heading.ends_section_of(chosen));
    let end = next.map_or(plan.len(), |heading| heading.start);
    Some(plan[chosen.start..end].trim_end())
}

/// How well a heading fits the wanted TODO. Each field outranks those below it.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    todo_with_same_title: bool,
    todo_with_similar_title_and_same_number: bool,
    todo_with_similar_title: bool,
    todo_with_same_number: bool,
    any_heading_with_same_title: bool,
}

impl Fit {
    fn of(title: &Title, todo_label: Label, wanted_number: usize, wanted_words: &[String]) -> Self {
        let is_todo = title.label == todo_label && todo_label != Label::None;
        let same_number = title.number == Some(wanted_number);
        let same_title = !wanted_words.is_empty() && title.words == wanted_words;
        let similar_title = contains_words(&title.words, wanted_words)
            || contains_words(wanted_words, &title.words);
        Self {
            todo_with_same_title: is_todo && same_title,
            todo_with_similar_title_and_same_number: is_todo && similar_title && same_number,
            todo_with_similar_title: is_todo && similar_title,
            todo_with_same_number: is_todo && same_number,
            any_heading_with_same_title: same_title,
        }
    }
}

fn contains_words(whole: &[String], part: &[String]) -> bool {
    !part.is_empty() && whole.windows(part.len()).any(|window| window == part)
}

/// How clearly a heading says that it opens a TODO, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Label {
    None,
    Number,
    Step,
    Todo,
}

/// The text of a heading, taken apart.
struct Title {
    label: Label,
    number: Option<usize>,
    /// The words after the label and the number, in lower case.
    words: Vec<String>,
}

impl Title {
    fn read(line: &str) -> Self {
        let lower = fold(line).to_lowercase();
        let text = lower.trim_start_matches(|c: char| !c.is_alphanumeric());
        for (word, label) in LABEL_WORDS {
            if let Some(after_label) = text.strip_prefix(word)
                && let Some((number, rest)) = split_number(after_label)
            {
                return Self { label, number: Some(number), words: words_of(rest) };
            }
        }
        match text.strip_prefix("todo:") {
            Some(rest) => Self { label: Label::Todo, number: None, words: words_of(rest) },
            None => Self { label: Label::None, number: None, words: words_of(text) },
        }
    }
}

/// The number that `text` begins with, as in " #2: Title", and what follows it.
fn split_number(text: &str) -> Option<(usize, &str)> {
    let text = text.trim_start_matches([' ', '#', '-']);
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    // In a word such as "2fa", the digits are not a number.
    if rest.starts_with(char::is_alphanumeric) {
        return None;
    }
    let number = text[..text.len() - rest.len()].parse().ok()?;
    Some((number, rest))
}

fn words_of(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_owned).collect()
}

struct Heading {
    /// The offset of its first byte in the plan.
    start: usize,
    level: usize,
    title: Title,
}

impl Heading {
    fn ends_section_of(&self, earlier: &Self) -> bool {
        let is_another_todo =
            self.title.label == Label::Todo && self.title.number != earlier.title.number;
        self.level <= earlier.level || is_another_todo
    }
}

/// Markdown headings, and paragraphs that open with a bold `TODO n`.
fn headings(plan: &str) -> Vec<Heading> {
    // Markdown knows only ASCII's spaces. As many bytes take their place, so the offsets hold.
    let plan = String::from_iter(plan.chars().map(|c| match c.is_whitespace() && !c.is_ascii() {
        true => " ".repeat(c.len_utf8()),
        false => c.to_string(),
    }));
    let mut headings = Vec::new();
    for (event, range) in Parser::new(&plan).into_offset_iter() {
        let start = range.start;
        let Some(line) = plan[range].lines().next() else { continue };
        match event {
            Event::Start(Tag::Heading { level, .. }) => {
                headings.push(Heading { start, level: level as usize, title: Title::read(line) });
            }
            Event::Start(Tag::Paragraph) if line.starts_with("**") => {
                let title = Title::read(line);
                if title.label == Label::Todo {
                    headings.push(Heading { start, level: BOLD_PARAGRAPH_LEVEL, title });
                }
            }
            _ => {}
        }
    }
    headings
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
        for form in [
            "### Todo % — @",
            "## %. @",
            "**TODO %: @**",
            "## ✅ Task %) @",
            "## @",
            "## TODO: @",
            "##\u{a0}TODO\u{a0}#%: @",
            "### Phase %: @",
            "- [ ] %. @",
        ] {
            let head = |number, title| form.replace('%', number).replace('@', title);
            let second = format!("{}\nB", head("2", "로그인 수정"));
            let plan = format!("{}\nA\n\n{second}\n\n{}\nC", head("1", "One"), head("3", "Three"));
            assert_eq!(todo_section(&plan, 2, "로그인 수정"), Some(&*second), "{form}");
        }
    }
}
