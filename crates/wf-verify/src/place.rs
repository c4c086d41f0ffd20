//! Reads where a reviewer says that a fault is. This happens once, as the review comes in.

use wf_state::{Basis, Location, Place, Statement};

/// A finding that is written as prose. A place that leads it, as in `a.js:3 - it leaks`, is taken
/// apart from the problem. [`finding_text`](crate::finding_text) gives the same prose back.
pub fn read_statement(prose: &str) -> Statement {
    if let Some((given, problem)) = prose.split_once(" - ")
        && pattern!(r"^(TODO #[0-9]+,? ?)?\S*$").is_match(given)
        && !(files_in(given).is_empty() && todos_in(given).is_empty())
    {
        return statement(Some(given.to_owned()), problem.to_owned(), None);
    }
    statement(None, prose.to_owned(), None)
}

/// A finding whose parts were given apart.
pub(crate) fn statement(
    given: Option<String>,
    problem: String,
    evidence: Option<Basis>,
) -> Statement {
    let parts = || given.iter().chain([&problem]);
    let files = parts().flat_map(|part| files_in(part)).collect();
    let todos = parts().flat_map(|part| todos_in(part)).collect();
    Statement { place: Place { given, files, todos }, problem, evidence }
}

/// All that the reviewer wrote in `statement`.
pub(crate) fn own_words(statement: &Statement) -> String {
    format!("{} {}", statement.place.given.as_deref().unwrap_or(""), statement.problem)
}

pub(crate) fn path_pattern() -> &'static regex::Regex {
    pattern!(
        r"(?x) (?<path> [A-Za-z0-9_@./-]*[A-Za-z0-9_-]{2}\.[a-z][a-z0-9]{0,5} | \b[a-z]\.[a-z]{2,3} )\b
        (:(?<line>[0-9]+))? (?<call>\()?"
    )
}

fn files_in(text: &str) -> Vec<Location> {
    // `cart.add(` is a method, though it looks like a file.
    let paths = path_pattern().captures_iter(text).filter(|found| found.name("call").is_none());
    let location = |found: regex::Captures<'_>| Location {
        path: found["path"].to_owned(),
        line: found.name("line").and_then(|line| line.as_str().parse().ok()),
    };
    paths.map(location).collect()
}

/// The numbers in "TODO #2" and "TODOs 1, 3 and 4".
fn todos_in(text: &str) -> Vec<usize> {
    let lists = pattern!(r"TODOs?(([ #,/]|and )*[0-9]+)+").find_iter(text);
    let numbers = lists.flat_map(|list| list.as_str().split(|c: char| !c.is_ascii_digit()));
    numbers.filter_map(|number| number.parse().ok()).collect()
}
