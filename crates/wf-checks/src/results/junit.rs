//! JUnit's XML, as pytest, Maven, Gradle, RSpec, PHPUnit and many others write it.

use roxmltree::{Document, Node};
use wf_base::text::printable;

use super::{Cause, Failure, Results, Spot, Status};

pub(super) fn read(xml: &str) -> Option<Results> {
    let document = Document::parse(xml).ok()?;
    if !matches!(document.root_element().tag_name().name(), "testsuite" | "testsuites") {
        return None;
    }
    let mut results = Results::default();
    for case in document.descendants().filter(|node| node.has_tag_name("testcase")) {
        let child = |tags: &[&str]| case.children().find(|it| tags.contains(&it.tag_name().name()));
        let is_disabled = matches!(case.attribute("status"), Some("notrun" | "disabled"));
        let status = match child(&["failure", "error"]) {
            Some(report) => Status::Failed(failure(report)),
            None if child(&["skipped"])
                .is_some_and(|it| it.attribute("type") == Some("pytest.xfail")) =>
            {
                Status::ExpectedToFail
            }
            None if is_disabled || child(&["skipped"]).is_some() => Status::Skipped,
            None => Status::Passed,
        };
        results.push(name(case), status);
    }
    Some(results)
}

fn name(case: Node<'_, '_>) -> String {
    let [class, name, file] =
        ["classname", "name", "file"].map(|it| case.attribute(it).unwrap_or(""));
    // This gives pytest's tests the names that its command line takes.
    let module = file.strip_suffix(".py").map(|module| module.replace('/', "."));
    match module.as_ref().and_then(|module| class.strip_prefix(module)) {
        Some(inner) => format!("{file}{}::{name}", inner.replace('.', "::")),
        None if class.is_empty() && module.is_some() => file.to_owned(),
        None if class.is_empty() || name.starts_with(class) => name.to_owned(),
        None => format!("{class}.{name}"),
    }
}

fn failure(report: Node<'_, '_>) -> Failure {
    // XML cannot hold the character that begins a colour, so pytest spells it out.
    let plain = |text: Option<&str>| printable(&text.unwrap_or_default().replace("#x1B", "\x1b"));
    let (text, message) = (plain(report.text()), plain(report.attribute("message")));
    let text = text.trim();
    let message = if message.is_empty() { text } else { &message };
    let kind = report.attribute("type").unwrap_or_default();
    let assertion = pattern!(r"^(assert |Failed: |[\w.:\\]*(Assert|Expectation|ComparisonFail))");
    let cause = if message == "collection failure" {
        Cause::Load
    } else if assertion.is_match(kind) || assertion.is_match(message) {
        Cause::Assertion
    } else {
        Cause::Crash
    };
    let last_frame = pattern!(r"(?m)^(?<path>\S+\.py):(?<line>\d+):").captures_iter(text).last();
    let last_line = text.lines().last().unwrap_or_default().trim_start_matches("E ").trim();
    let message = if cause == Cause::Load { last_line } else { message }.to_owned();
    Failure { cause, message, spot: last_frame.as_ref().map(Spot::of) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_colours_that_pytest_spells_out_are_dropped() {
        let xml = r#"<failure message="assert 1 #x1B[91m- May#x1B[39;49;00m"/>"#;
        let failure = super::failure(roxmltree::Document::parse(xml).unwrap().root_element());
        assert_eq!(failure.message, "assert 1 - May");
    }
}
