//! The categories of memory, and one entry as it is typed, stored and shown.

use std::fmt;

use jiff::civil::Date;
use serde_json::{Value, json};
use wf_base::text::printable;
use wf_base::words;

use crate::Error;
use crate::unicode::fold;

words! {
    /// A list in project memory. The singular is accepted too.
    Category, "a category" {
        /// Always given to the agent.
        Conventions = "conventions",
        /// Given when a file in play matches.
        Rules = "rules",
        /// Ways of doing things that worked; given when relevant.
        Patterns = "patterns",
        /// Traps; given when relevant.
        Gotchas = "gotchas",
        /// Choices and their reasons; given when relevant.
        Decisions = "decisions",
        /// Anything else; given when relevant.
        Notes = "notes",
        /// Named procedures; given when relevant.
        Workflows = "workflows",
        /// Work in progress; only listed.
        CurrentWork = "currentWork",
    }
}

const MAX_HEAD_CHARS: usize = 200;
/// The parts of [`Content::example`], as they are stored and as they are shown.
const EXAMPLE_KEYS: [&str; 3] = ["wrong", "correct", "why"];
const EXAMPLE_LABELS: [&str; 3] = ["Wrong", "Correct", "Why"];
/// Indexes into [`Content::example`].
pub const WRONG: usize = 0;
pub const CORRECT: usize = 1;
pub const WHY: usize = 2;

impl Category {
    /// Entries that go into the prompt unasked are few; those given on demand cost nothing unused.
    pub(crate) fn max_entries(self) -> usize {
        match self {
            Self::Conventions | Self::CurrentWork => 50,
            Self::Rules => 200,
            _ => 2000,
        }
    }

    /// Whether its entries are given to the agent only when they are relevant.
    pub(crate) fn is_on_demand(self) -> bool {
        !matches!(self, Self::Conventions | Self::Rules | Self::CurrentWork)
    }

    fn max_chars(self) -> usize {
        if self.is_on_demand() { 2000 } else { 1000 }
    }

    /// The two keys of an entry that is typed as `head|text`.
    fn pair_keys(self) -> Option<[&'static str; 2]> {
        match self {
            Self::Rules => Some(["pattern", "rule"]),
            Self::Workflows => Some(["name", "description"]),
            Self::CurrentWork => Some(["what", "why"]),
            _ => None,
        }
    }

    /// How a value of this category is typed, for messages.
    fn typed_form(self) -> String {
        if self == Self::Rules {
            return "pattern|rule, such as \"src/api/**|Never return 500\"".to_owned();
        }
        match self.pair_keys() {
            Some(keys) => keys.join("|"),
            None => "the text to remember".to_owned(),
        }
    }

    /// What an element of this category looks like, for messages.
    pub(crate) fn shape(self) -> String {
        match self.pair_keys() {
            Some([head, text]) => format!("{{\"{head}\": \"...\", \"{text}\": \"...\"}}"),
            None => "a string".to_owned(),
        }
    }
}

/// What an entry says.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Content {
    /// A rule's pattern, a workflow's name or what is being worked on; otherwise empty.
    pub head: String,
    pub text: String,
    /// A pattern's wrong way, correct way and reason; each may be empty.
    pub example: [String; 3],
}

impl Content {
    pub fn plain(text: &str) -> Self {
        Self { text: text.trim().to_owned(), ..Self::default() }
    }

    /// Splits a value as the tools take it.
    pub fn typed(category: Category, value: &str) -> Self {
        let value = printable(value);
        if category.pair_keys().is_some() {
            let (head, text) = value.split_once('|').unwrap_or((&value, ""));
            return Self { head: head.trim().to_owned(), ..Self::plain(text) };
        }
        if category != Category::Patterns {
            return Self::plain(&value);
        }
        let mut parts = value.splitn(1 + EXAMPLE_KEYS.len(), "|||");
        let mut content = Self::plain(parts.next().unwrap_or_default());
        for (index, part) in parts.enumerate() {
            content.example[index] = part.trim().to_owned();
        }
        content
    }

    /// Like [`Self::typed`], for a value that is about to be stored.
    pub fn checked(category: Category, value: Option<&str>) -> Result<Self, Error> {
        let value = value.unwrap_or_default().trim();
        let content = Self::typed(category, value);
        if !content.is_complete(category) {
            let form = category.typed_form();
            return Err(Error::Usage(format!("adding to {category} needs a value: {form}")));
        }
        check_length("the value", value, category.max_chars())?;
        check_length("the part before \"|\"", &content.head, MAX_HEAD_CHARS)?;
        Ok(content)
    }

    /// Reads an element of a stored list; `None` if its shape is unknown.
    pub fn stored(category: Category, element: &Value) -> Option<Self> {
        let field = |key: &str| element[key].as_str().unwrap_or_default().trim().to_owned();
        let content = match (element, category.pair_keys()) {
            (Value::String(typed), Some(_)) => Self::typed(category, typed),
            (Value::String(text), None) => Self::plain(text),
            (_, Some([head_key, text_key])) => {
                Self { head: field(head_key), text: field(text_key), ..Self::default() }
            }
            (_, None) => {
                Self { text: field("text"), example: EXAMPLE_KEYS.map(field), ..Self::default() }
            }
        };
        if content.is_complete(category) { Some(content) } else { None }
    }

    fn is_complete(&self, category: Category) -> bool {
        match category {
            Category::Rules => !self.head.is_empty() && !self.text.is_empty(),
            Category::Workflows | Category::CurrentWork => !self.head.is_empty(),
            _ => !self.text.is_empty(),
        }
    }

    /// The element to store, in the plainest shape that `workflow-extension` reads.
    pub fn element(&self, category: Category, today: Option<Date>) -> Value {
        let mut element = match category.pair_keys() {
            Some([head_key, text_key]) => json!({ head_key: self.head, text_key: self.text }),
            None => json!(self.text),
        };
        if category == Category::CurrentWork
            && let Some(today) = today
        {
            element["startedAt"] = json!(today.to_string());
        }
        self.put_example(&mut element);
        element
    }

    /// Writes the parts of the example that are given into a stored element.
    pub fn put_example(&self, element: &mut Value) {
        for (key, part) in EXAMPLE_KEYS.iter().zip(&self.example) {
            if part.is_empty() {
                continue;
            }
            // A plain string has no room for an example, so it becomes an object.
            if let Some(text) = element.as_str() {
                *element = json!({ "text": text, "count": 1 });
            }
            element[key] = json!(part);
        }
    }

    /// The value that [`Self::typed`] reads back, without the example.
    pub fn value(&self) -> String {
        if self.head.is_empty() {
            self.text.clone()
        } else {
            format!("{}|{}", self.head, self.text)
        }
    }

    /// A text that is the same for repeats. Only case, spacing, backticks and a closing full stop
    /// are overlooked, because "Never use X" contains "use X" and means the opposite.
    pub fn identity(&self) -> String {
        // `workflow-extension` put this mark before the entries that it added by itself.
        let text = self.text.strip_prefix("[auto] ").unwrap_or(&self.text);
        let text = printable(&fold(text)).to_lowercase().replace('`', "");
        let words: Vec<_> = text.trim_end_matches(['.', '。']).split_whitespace().collect();
        format!("{}|{}", fold(&self.head), words.join(" "))
    }
}

fn check_length(what: &str, text: &str, limit: usize) -> Result<(), Error> {
    let length = text.chars().count();
    if length <= limit {
        return Ok(());
    }
    Err(Error::Refused(format!(
        "{what} has {length} characters and the limit is {limit}, so nothing was saved; shorten \
         it, or split it into several entries"
    )))
}

impl fmt::Display for Content {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let colon = if self.head.is_empty() || self.text.is_empty() { "" } else { ": " };
        let mut shown = format!("{}{colon}{}", self.head, self.text);
        for (label, part) in EXAMPLE_LABELS.iter().zip(&self.example) {
            if !part.is_empty() {
                shown += &format!("\n{label}: {part}");
            }
        }
        // Later lines are indented so that they stay inside a list item.
        out.write_str(&printable(&shown).replace('\n', "\n  "))
    }
}

/// One thing that the project remembers.
#[derive(Clone, Debug)]
pub struct Entry {
    pub category: Category,
    pub content: Content,
    /// How often it was recorded.
    pub count: u64,
    /// The files that it is about.
    pub files: Vec<String>,
    /// The file that it is stored in.
    pub source: String,
}

/// What entries are told apart by.
pub type Key = (Category, String);

impl Entry {
    pub fn key(&self) -> Key {
        (self.category, self.content.identity())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_split_only_where_its_category_says() {
        let rule = Content::typed(Category::Rules, "scripts/ | Use a | b with pipefail");
        assert_eq!((&*rule.head, &*rule.text), ("scripts/", "Use a | b with pipefail"));
        let pattern =
            Content::typed(Category::Patterns, "Stream||||||pipe(a || b)|||Flat|||memory");
        assert_eq!(pattern.example, ["", "pipe(a || b)", "Flat|||memory"]);
        assert_eq!(Content::typed(Category::Notes, "a|||b|c"), Content::plain("a|||b|c"));
    }

    #[test]
    fn only_the_same_statement_is_a_repeat() {
        let same = |a, b| Content::plain(a).identity() == Content::plain(b).identity();
        assert!(same("Use `pnpm`,  not npm.", "[auto] use pnpm, not npm"));
        assert!(!same("Use the global cache", "Never use the global cache"));
        assert!(!same("Check a < b", "Check a > b"));
    }
}
