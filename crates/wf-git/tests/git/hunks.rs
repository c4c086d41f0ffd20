//! Separating the agent's changes from the person's.

use wf_git::Difference;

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
        ("abcde", "abcdeP", "abcdePA", Some("abcdeA")),
        ("abcde", "abcdeP", "abcdeAP", Some("abcdeA")),
        ("abcde", "aPcde", "aPAde", Some("abAde")),
        ("abcde", "abcde", "-", Some("-")),
        ("-", "P", "-", Some("-")),
        ("abcde", "Pbcde", "Abcde", None),
        ("abcde", "aPQde", "aPAQde", None),
        ("abcde", "abde", "abAde", None),
        ("abcde", "Pbcde", "-", None),
        ("abcde", "-", "A", None),
        ("-", "Pbc", "PbcA", None),
        ("ab\0de", "Pb\0de", "Pb\0dA", None),
    ] {
        let [onto, from, to] = [committed, kept, now].map(store);
        let part = repo.replay([from.as_deref(), to.as_deref()], onto.as_deref()).unwrap();
        assert_eq!(part, expected.map(store), "{committed} {kept} {now}");
    }
    let never_stored = "1".repeat(40);
    let part = repo.replay([Some(&never_stored), store("b").as_deref()], store("a").as_deref());
    assert_eq!(part.unwrap(), None);
}

#[test]
fn lines_that_are_reformatted_are_cut_but_not_gone() {
    let old = b"total = 0\n}\n";
    let mine = Difference::between(old, b"total = 0\nrate = tax(region)\n}\n}\n");
    for (now, is_cut, is_gone) in [
        ("rate = tax(region)\r\ntotal = 1\n", false, false),
        ("total = 0\nrate = tax(\n  region,\n)\n", true, false),
        ("total = 0\n    rate = tax(region)\n", true, false),
        ("total = 0\nprice = net(order)\n}\n}\n", true, true),
    ] {
        let left = Difference::between(old, now.as_bytes());
        assert_eq!((!mine.is_within(&left), mine.is_gone_from(&left)), (is_cut, is_gone), "{now}");
    }
}
