use super::*;

fn ask_briefly(project: &Project, query: &str, budget: usize) -> Map {
    brief_map(Request { budget, query: Some(query), ..project.request() })
}

#[test]
fn a_precise_task_gets_less_than_a_vague_one() {
    let project = crowded();
    let precise = ask_briefly(&project, "cancel_refund fails", 2048);
    let expected = ["shop/refund.py", "shop/ledger.py", "tests/test_refund.py", "docs/refund.md"];
    assert_eq!(precise.files, expected);
    for query in ["handle requests better", "zzz", ""] {
        let vague = ask_briefly(&project, query, 2048);
        assert!(vague.files.len() > 20, "{query}:\n{}", vague.text);
        assert!(vague.tokens < 1000, "{query}");
    }
}

#[test]
fn each_named_file_brings_its_test_and_its_page() {
    let query = "shop/refund.py shop/part1.py shop/part2.py shop/part3.py docs/install.md";
    let map = ask_briefly(&crowded(), query, 400);
    let companions = "tests/test_refund.py tests/test_part1.py tests/test_part2.py \
        tests/test_part3.py docs/refund.md shop/ledger.py";
    for file in query.split(' ').chain(companions.split(' ')) {
        assert!(shows(&map, file), "{file} is not in\n{}", map.text);
    }
}

#[test]
fn a_task_about_one_page_gets_no_unrelated_source() {
    let map = ask_briefly(&crowded(), "Fix the typo in docs/install.md", 2048);
    assert_eq!(map.text, "docs/install.md\n");
}
