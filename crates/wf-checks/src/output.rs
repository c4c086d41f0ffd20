//! The part of a command's output that is worth a model's attention.

use std::collections::BTreeSet;
use std::ops::Range;

use wf_base::text::{count, printable, shorten};

const LINE_CHARS: usize = 400;
const FAILURE_BYTES: usize = 5000;
const ENDING_BYTES: usize = 2000;
const ENDING_LINES: usize = 10;
const LINES_BEFORE: usize = 2;
const LINES_AFTER: usize = 11;
/// Python names an exception below the frames that led to it.
const TRACEBACK_LINES_BEFORE: usize = 8;

/// As a terminal would leave it: no colours, and of a redrawn line only its last state.
pub(crate) fn readable(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let lines = text.lines().map(|line| line.trim_end().rsplit('\r').next().unwrap_or(line));
    printable(&lines.collect::<Vec<_>>().join("\n")).trim_matches('\n').to_owned()
}

/// The last lines, where test runners put their totals.
pub(crate) fn ending(text: &str) -> String {
    let mut excerpt = Excerpt::of(text.lines().filter(|line| !line.is_empty()).collect());
    excerpt.keep((0..excerpt.lines.len()).rev().take(ENDING_LINES), usize::MAX);
    excerpt.render()
}

/// All of a short output. Of a long one, the first causes of failure with their context, and the end.
///
/// Runners often report a failed teardown before the failure that caused it, and passing tests log
/// errors too. Both are shown only if nothing better is found.
pub(crate) fn useful(text: &str) -> String {
    if text.len() <= FAILURE_BYTES + ENDING_BYTES {
        return text.to_owned();
    }
    let mut excerpt = Excerpt::of(text.lines().collect());
    let sections = sections(&excerpt.lines);
    let signs = signs_of_failure(&excerpt.lines, &sections);
    let has_cause = signs.iter().any(|sign| sign.weight <= Weight::Cause);
    let mut budget = FAILURE_BYTES;
    for sign in signs {
        if has_cause && sign.weight == Weight::Teardown {
            break;
        }
        // The line itself comes first, so that long lines around it cannot crowd it out.
        let wanted = [sign.line].into_iter().chain(sign.heading).chain(sign.context);
        budget = excerpt.keep(wanted, budget);
    }
    // The last report runs on into the totals, so the last lines are kept whatever they are part of.
    let last_lines = (0..excerpt.lines.len()).rev().take(ENDING_LINES);
    let worth_showing = sections.iter().filter(|section| !(has_cause && section.is_teardown));
    let earlier_lines = worth_showing.flat_map(|section| section.lines.clone()).rev();
    excerpt.keep(last_lines.chain(earlier_lines), ENDING_BYTES + budget / 2);
    excerpt.render()
}

/// How much a line says about why a command failed, from most to least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Weight {
    /// An error inside a runner's report of one failed test.
    Reported,
    /// An error anywhere else, such as a compiler's.
    Cause,
    /// A line that only says that something failed, or an error in a log.
    Mention,
    Teardown,
}

struct Sign {
    weight: Weight,
    line: usize,
    /// The line that names the failed test.
    heading: Option<usize>,
    context: Range<usize>,
}

/// A runner's report of one failed test, or the lines between two reports.
struct Section {
    lines: Range<usize>,
    is_report: bool,
    is_teardown: bool,
}

impl Section {
    fn new(output: &[&str], lines: Range<usize>) -> Self {
        let is_report = starts_report(output[lines.start]);
        let is_teardown = is_report && is_about_teardown(&output[lines.clone()]);
        Self { lines, is_report, is_teardown }
    }
}

/// The lines that tell of a failure, weightiest first and otherwise in order, without repeats.
fn signs_of_failure(lines: &[&str], sections: &[Section]) -> Vec<Sign> {
    let mut signs = Vec::new();
    for section in sections {
        for line in section.lines.clone() {
            let text = lines[line];
            let is_heading = section.is_report && line == section.lines.start;
            let weight = match weigh(text) {
                None if !is_heading => continue,
                _ if section.is_teardown || names_teardown(text) => Weight::Teardown,
                Some(Weight::Cause) if section.is_report => Weight::Reported,
                Some(weight) => weight,
                None => Weight::Mention,
            };
            let is_exception = pattern!(r"^(E  |[\w.]+(Error|Exception)\b)").is_match(text);
            let before = if is_exception { TRACEBACK_LINES_BEFORE } else { LINES_BEFORE };
            let start = line.saturating_sub(before).max(section.lines.start);
            let end = (line + 1 + LINES_AFTER).min(section.lines.end);
            let heading = if section.is_report { Some(section.lines.start) } else { None };
            signs.push(Sign { weight, line, heading, context: start..end });
        }
    }
    signs.sort_by_key(|sign| sign.weight);
    // One fault often fails many tests in the same words.
    let mut seen = BTreeSet::new();
    signs.retain(|sign| seen.insert(lines[sign.line].replace(char::is_numeric, "")));
    signs
}

/// Splits the output where the report of a failed test starts or ends.
fn sections(lines: &[&str]) -> Vec<Section> {
    let ends_report =
        pattern!(r"^(={3,} .* ={3,}|-{3,} Captured .*|Ran [0-9]+ tests? .*|failures:)$");
    let mut sections = Vec::new();
    let mut start = 0;
    for (index, line) in lines.iter().enumerate().skip(1) {
        if starts_report(line) || ends_report.is_match(line) || tells_of_success(line) {
            sections.push(Section::new(lines, start..index));
            start = index;
        }
    }
    sections.push(Section::new(lines, start..lines.len()));
    sections
}

fn starts_report(line: &str) -> bool {
    let heading = pattern!(concat!(
        r"^(_{3,} .+ _{3,}$|(FAIL|ERROR): \w+ \(|---- .+ stdout ----$",
        r"|\s*(--- FAIL: |not ok |FAIL  |[0-9]+\) \S|● ))|<<< (FAILURE|ERROR)!",
    ));
    // Jest heads what a test printed in the same way.
    heading.is_match(line) && line.trim() != "● Console"
}

/// A report is about a teardown if its heading, its stack or the source that it quotes names one.
fn is_about_teardown(report: &[&str]) -> bool {
    let frame = pattern!(r"(\bin |\bat .*)(tear_?[dD]own\w*|after(Each|All))\b");
    // Mocha puts the name of the hook on the line after the heading.
    report.iter().take(2).any(|line| names_teardown(line))
        || report.iter().any(|line| frame.is_match(line))
        || quotes_teardown_hook(report)
}

/// Jest and Vitest quote the source around a failure, with a `^` under the place.
fn quotes_teardown_hook(report: &[&str]) -> bool {
    let Some(mark) = report.iter().position(|line| pattern!(r"^\s*\|\s*\^").is_match(line)) else {
        return false;
    };
    let opening = pattern!(r"[0-9] ?\|\s*(after|before|it\b|test\b)(Each|All)?[(.]");
    let innermost = report[..mark].iter().rev().find_map(|line| opening.captures(line));
    innermost.is_some_and(|found| &found[1] == "after")
}

fn names_teardown(line: &str) -> bool {
    pattern!(r#"(?i)\b(at|in|during|global) ?(teardown|cleanup)\b|\bteardown(class|module) \(|"after (each|all)" hook|`after\(:\w+\)` hook|RemoveAll cleanup"#)
        .is_match(line)
}

fn weigh(line: &str) -> Option<Weight> {
    let cause = pattern!(concat!(
        r"\bpanicked\b|(^|[\s:])(error|fatal|panic)(\[\w+\]| [A-Z]+[0-9]+)?:|^\s*Error:",
        r"|\w(Error|Exception)\b(:|\s|$)|^E  |[0-9]\s+error\s|[Aa]ssert(ion|ing)?\b.*failed",
        r"|^\s*(Failure/Error:|Failed asserting|Expected\b|expect\(received\)|\S+_test\.go:[0-9]+: )",
    ));
    let mention = pattern!(r"\b(FAIL(ED|URE)?|ERROR|Traceback)\b|^\s*(not ok|[✖✗✕×●] )");
    let logged = pattern!(
        r"^\W?([0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{2}:[0-9]{2}:[0-9]{2}|(WARN(ING)?|INFO|DEBUG)\b|ERROR:\w)"
    );
    if tells_of_success(line) {
        None
    } else if cause.is_match(line) {
        Some(if logged.is_match(line) { Weight::Mention } else { Weight::Cause })
    } else if mention.is_match(line) {
        Some(Weight::Mention)
    } else {
        None
    }
}

fn tells_of_success(line: &str) -> bool {
    pattern!(r"^\s*(ok |[✓✔] |PASS|--- PASS)|\.\.\. ok$|\bPASSED\b").is_match(line)
}

/// The lines of an output, and which of them are shown.
struct Excerpt<'a> {
    lines: Vec<&'a str>,
    is_kept: Vec<bool>,
}

impl<'a> Excerpt<'a> {
    fn of(lines: Vec<&'a str>) -> Self {
        Self { is_kept: vec![false; lines.len()], lines }
    }

    /// Keeps the wanted lines until one does not fit in `budget` bytes. Returns the bytes left.
    fn keep(&mut self, wanted: impl Iterator<Item = usize>, mut budget: usize) -> usize {
        for index in wanted {
            if self.is_kept[index] {
                continue;
            }
            let size = self.lines[index].len().min(LINE_CHARS) + 1;
            if size > budget {
                return 0;
            }
            budget -= size;
            self.is_kept[index] = true;
        }
        budget
    }

    fn render(&self) -> String {
        let mut shown = Vec::new();
        let mut start = 0;
        for run in self.is_kept.chunk_by(|first, second| first == second) {
            let lines = &self.lines[start..start + run.len()];
            if run[0] {
                shown.extend(lines.iter().map(|line| shorten(line, LINE_CHARS)));
            } else {
                shown.push(format!("[{} left out]", count(lines.len(), "line")));
            }
            start += run.len();
        }
        shown.join("\n")
    }
}
