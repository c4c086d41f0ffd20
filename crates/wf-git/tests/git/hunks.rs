//! Separating the agent's changes from the person's.

use wf_git::AgentsPart;

use crate::fixture::Fixture;

#[test]
fn only_the_agents_lines_are_taken() {
    let fixture = Fixture::new();
    let repo = fixture.repo();
    // Each character is a line, and "-" is no file.
    let store = |lines: &str| {
        let text: String = lines.chars().map(|line| format!("{line}\r\n")).collect();
        if lines == "-" { None } else { Some(repo.store_text(&text).unwrap()) }
    };
    for (committed, kept, now, expected) in [
        ("abcde", "Pbcde", "PbcdA", Some("abcdA")),
        ("abcde", "abPcde", "AabPcd", Some("Aabcd")),
        ("abcde", "Pbcde", "abcdA", Some("abcdA")),
        ("abcde", "Pbcde", "Pbcde", Some("abcde")),
        ("abcde", "abcde", "-", Some("-")),
        ("-", "P", "-", Some("-")),
        ("abcde", "Pbcde", "Abcde", None),
        ("abcde", "abcdeP", "abcdePA", None),
        ("abcde", "Pbcde", "-", None),
        ("abcde", "-", "A", None),
        ("-", "Pbc", "PbcA", None),
        ("ab\0de", "Pb\0de", "Pb\0dA", None),
    ] {
        let ids = [committed, kept, now].map(store);
        let part = repo.agents_part(ids[0].as_deref(), ids[1].as_deref(), ids[2].as_deref());
        let expected = expected.map_or(AgentsPart::Overlaps, |it| AgentsPart::Content(store(it)));
        assert_eq!(part.unwrap(), expected, "{committed} {kept} {now}");
    }
    let never_stored = "1".repeat(40);
    let part = repo.agents_part(store("a").as_deref(), Some(&never_stored), store("b").as_deref());
    assert_eq!(part.unwrap(), AgentsPart::Unknown);
}
