//! Words that a forge acts on, in a commit message or in a pull request.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag};
use regex::{Captures, Regex};

/// GitHub's closing keywords, and the further ones of GitLab.
const KEYWORD: &str = r"(?:clos|resolv)(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|implement(?:s|ed|ing)?";
/// An issue, in any Markdown around it. Only one of this repository has a `number`.
const ISSUE: &str = r"
    (?<noun>issues?\s*)?
    (?: [\[(<*_]* (?:
        (?:\#|g[hl]-)(?<number>[0-9]+)
        | [a-z0-9][a-z0-9_./-]+\#[0-9]+
        | https?://\S+/(?:issues|pull|work_items)/[0-9]+
      ) (?:\b|_)
      | \[[^\]\n]*\]\(https?://\S+/(?:issues|pull|work_items)/[0-9]+ )";
const HEDGE: &str = r"partly|partial(?:ly)?|in\ part|later|yet|follow-up|separately";
const DENIAL: &str = r"not?|\w+n['’]t|(?:do|does|did|wo|ca)nt|cannot|never|nor|neither|nothing|none
    |without|unable|fails?\ to|avoid|instead\ of|rather\ than|almost|except|unless|until|if|whether";
const SERVICE: &str = r"ci|cd|actions|azp|azure\ ?pipelines|travis(?:[\ -]?ci)?|appveyor|netlify";

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?ix){text}")).expect("the pattern is valid")
}

static FIRST_ISSUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(?:^|[^a-z0-9])(?<keyword>{KEYWORD})[*_]*(?:\s*:[*_]*\s*|\s+)(?<issue>{ISSUE})"
    ))
});
/// GitLab lets one keyword close a list of issues.
static NEXT_ISSUE: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"^\ *,?\ *(?:and\ +)?(?<issue>{ISSUE})")));
static SENTENCE_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"[.!?;]\s|\n\s*\n"));
static DENIED_BEFORE: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"\b(?:{DENIAL}|{HEDGE})\b")));
static DENIED_AFTER: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"\b(?:{HEDGE})\b")));
static CLAUSE_START: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:[,(]|\n\s*[-*])\s*$"));
/// What follows a slash, a word or a bot's `]` is part of an address.
static MENTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^|[^a-z0-9/\]])(?<name>@[a-z0-9](?:[a-z0-9_./-]*[a-z0-9])?)"));
static SKIP_MARKER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"\[\ *(?<words>(?:skip|no)[\ _-]*(?:{SERVICE})|(?:{SERVICE})[\ _-]*skip)\ *\]
        | \*\*\*no_ci\*\*\* | skip-checks:\s*true"
    ))
});

/// `text`, plain or Markdown, reworded so that it closes no issue, notifies nobody and switches no
/// CI off. A second pass changes nothing.
///
/// An issue in `may_close` stays closed by a sentence that does not deny it. That is only for `#N`
/// and `GH-N`, since a longer name may be another repository's.
///
/// ```
/// let text = "Fixes #12, but does not fix #8. Ask @maria. [skip ci]";
/// assert_eq!(
///     wf_forge::disarm(text, &[12]),
///     "Fixes #12, but does not fix the issue #8. Ask `@maria`. (skip ci)"
/// );
/// ```
pub fn disarm<'a>(text: &'a str, may_close: &[u64]) -> Cow<'a, str> {
    // Each step may uncover words for a later one, but never for an earlier one.
    let harmless = without_closings(&without_mentions(&without_skip_markers(text)), may_close);
    if harmless == text { Cow::Borrowed(text) } else { Cow::Owned(harmless) }
}

/// The issues of this repository that `text` plainly asks to close or fix, each once.
pub fn closed_by(text: &str) -> Vec<u64> {
    let mut numbers = Vec::new();
    // "The commit that fixed #8" and "while fixing #8" ask for nothing.
    let asks = |it: &Closing| !it.keyword.ends_with("ed") && !it.keyword.ends_with("ing");
    for closing in closings(text).into_iter().filter(|it| asks(it) && !it.is_denied) {
        for number in closing.issues.iter().filter_map(|issue| issue.number) {
            if !numbers.contains(&number) {
                numbers.push(number);
            }
        }
    }
    numbers
}

/// A keyword, with the issues that follow it.
struct Closing {
    /// In lower case.
    keyword: String,
    is_denied: bool,
    issues: Vec<Issue>,
}

struct Issue {
    start: usize,
    /// Whether it begins with the word "issue".
    has_noun: bool,
    number: Option<u64>,
}

fn closings(text: &str) -> Vec<Closing> {
    let mut closings = Vec::new();
    let mut position = 0;
    while let Some(first) = FIRST_ISSUE.captures_at(text, position) {
        let keyword = first.name("keyword").expect("it is in every match");
        // A link's text can hold a keyword of its own.
        position = keyword.end();
        let mut issues = Vec::new();
        let mut end = 0;
        let mut next = Some(first);
        while let Some(found) = next {
            let issue = found.name("issue").expect("it is in every match");
            issues.push(Issue {
                start: end + issue.start(),
                has_noun: found.name("noun").is_some(),
                number: found.name("number").and_then(|it| it.as_str().parse().ok()),
            });
            end += issue.end();
            next = NEXT_ISSUE.captures(&text[end..]);
        }
        let is_denied = is_denied(&text[..keyword.start()], keyword.as_str(), &text[end..]);
        closings.push(Closing { keyword: keyword.as_str().to_lowercase(), is_denied, issues });
    }
    closings
}

fn is_denied(before: &str, keyword: &str, after: &str) -> bool {
    let before = SENTENCE_END.split(before).last().unwrap_or_default();
    let after = SENTENCE_END.split(after).next().unwrap_or_default();
    // In "Do not crash (fixes #8)", the "not" belongs to another verb.
    let begins_line = before.ends_with('\n') && keyword.starts_with(char::is_uppercase);
    let stands_alone =
        keyword.ends_with(['s', 'S']) && (begins_line || CLAUSE_START.is_match(before));
    (!stands_alone && DENIED_BEFORE.is_match(before)) || DENIED_AFTER.is_match(after)
}

/// "Fix issue #8" is enough for GitHub, but GitLab acts on that too.
fn without_closings(text: &str, may_close: &[u64]) -> String {
    let mut insertions = BTreeMap::new();
    for closing in closings(text) {
        let is_allowed = |issue: &&Issue| {
            !closing.is_denied && issue.number.is_some_and(|it| may_close.contains(&it))
        };
        if let Some(issue) = closing.issues.iter().find(|issue| !is_allowed(issue)) {
            insertions.insert(issue.start, if issue.has_noun { "the " } else { "the issue " });
        }
    }
    let mut result = text.to_owned();
    for (start, words) in insertions.into_iter().rev() {
        let space = if text[..start].ends_with(char::is_whitespace) { "" } else { " " };
        result.insert_str(start, &format!("{space}{words}"));
    }
    result
}

fn without_mentions(text: &str) -> String {
    let reworded = |reword: fn(&str) -> String| {
        let mut result = text.to_owned();
        for name in mentions(text).into_iter().rev() {
            result.replace_range(name.clone(), &reword(&text[name]));
        }
        result
    };
    let as_code = reworded(|name| format!("`{name}`"));
    // Backticks make no code inside HTML, or after a stray one.
    if mentions(&as_code).is_empty() { as_code } else { reworded(|it| it.replace('@', "@ ")) }
}

/// The mentions outside code.
fn mentions(text: &str) -> Vec<Range<usize>> {
    let code: Vec<_> = Parser::new(text)
        .into_offset_iter()
        .filter(|(event, _)| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_))))
        .map(|(_, range)| range)
        .collect();
    let names = MENTION.captures_iter(text).filter_map(|found| Some(found.name("name")?.range()));
    names.filter(|name| !code.iter().any(|range| range.contains(&name.start))).collect()
}

fn without_skip_markers(text: &str) -> Cow<'_, str> {
    SKIP_MARKER.replace_all(text, |found: &Captures<'_>| match found.name("words") {
        Some(words) => format!("({})", words.as_str()),
        None => found[0].replace(['_', '-'], " "),
    })
}
