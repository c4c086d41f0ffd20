use super::*;

fn small_map(project: &Project, query: &str) -> Map {
    map(Request { budget: 400, query: Some(query), ..project.request() })
}

#[test]
fn tests_and_pages_are_found_by_name_by_import_and_by_words() {
    let project = crowded();
    project.write("tests/test_money.py", "from shop.refund import *\n");
    project.write("docs/faq.md", "You can cancel a refund for a day.\n");
    project.write("CHANGELOG.md", "# 1.0\n");
    project.write("vendor/lib/README.md", "How to cancel a refund.\n");
    let map = small_map(&project, "cancel a refund");
    assert_eq!(map.files[0], "shop/refund.py");
    for file in [
        "tests/test_refund.py",
        "tests/test_money.py",
        "docs/refund.md",
        "docs/faq.md",
        "CHANGELOG.md",
    ] {
        assert!(shows(&map, file), "{file} is not in\n{}", map.text);
    }
    assert!(!shows(&map, "docs/install.md"));
    assert!(!shows(&map, "vendor/lib/README.md"));
}

#[test]
fn history_ties_a_test_and_a_page_that_share_no_word() {
    let project = crowded();
    project.commit("Start");
    project.write("shop/refund.py", "def cancel_refund(): pass\n");
    project.write("tests/test_odd.py", "x = 1\n");
    project.write("docs/install.md", "# Set up\n");
    project.commit("Tidy");
    let map = small_map(&project, "cancel a refund");
    assert!(shows(&map, "tests/test_odd.py"), "{}", map.text);
    assert!(shows(&map, "docs/install.md"), "{}", map.text);
}

#[test]
fn an_edit_to_a_page_shows() {
    let project = crowded();
    assert!(!shows(&small_map(&project, "cancel a refund"), "docs/install.md"));
    project.write("docs/install.md", "Then cancel a refund.\n");
    assert!(shows(&small_map(&project, "cancel a refund"), "docs/install.md"));
}

#[test]
fn every_budget_is_kept_exactly_and_no_file_is_shown_twice() {
    let project = crowded();
    project.write("conf/환불 규칙.toml", "");
    project.write("conf/rules.json", "");
    let query = Some("cancel a refund in rules.json and docs/install.md");
    let focus = &["conf".to_owned()];
    for budget in (0..60).step_by(3).chain([150, 400, 2048, usize::MAX]) {
        let request = Request { budget, query, focus, ..project.request() };
        for mut map in [map(request), brief_map(request)] {
            let counted = tiktoken_rs::o200k_base_singleton().count_ordinary(&map.text);
            assert_eq!(map.tokens, counted, "{}", map.text);
            assert!(counted <= budget);
            map.files.sort();
            assert!(map.files.windows(2).all(|pair| pair[0] != pair[1]), "{}", map.text);
        }
    }
}

#[test]
fn a_translation_is_shown_only_if_it_is_named_or_has_no_original() {
    let project = crowded();
    project.write("docs/pt-BR/refund.md", "cancel a refund\n");
    project.write("docs/de/faq.md", "cancel a refund\n");
    let map = small_map(&project, "cancel a refund");
    assert!(!shows(&map, "docs/pt-BR/refund.md"));
    assert!(shows(&map, "docs/de/faq.md"));
    assert_eq!(small_map(&project, "edit pt-BR/refund.md").files[0], "docs/pt-BR/refund.md");
}
