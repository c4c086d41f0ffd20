use super::*;

/// Every language's fixture, and names and paths that a tokenizer cuts oddly.
fn varied() -> Project {
    let project = Project::new(&[
        ("odd/ spaced name.rb", "def valid?; end\ndef save!; end\ndef <=>(other); end\n"),
        (
            "odd/로그인.py",
            "def 로그인(사용자): pass\n__all__ = []\ndef f(end='<|endoftext|>'): pass\n",
        ),
        ("odd/9.kt", "fun `it's 100% done`() {}\nval x_ = 1\n"),
        ("odd/empty.go", ""),
        ("odd/index.ts", "export * from './a/';\nexport const $ = 1;\n"),
    ]);
    for fixture in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures")).unwrap() {
        let fixture = fixture.unwrap();
        project.write(fixture.file_name().to_str().unwrap(), fs::read(fixture.path()).unwrap());
    }
    project
}

#[test]
fn every_budget_is_kept_exactly_and_nearly_filled() {
    let project = varied();
    let everything = map(Request { budget: usize::MAX, ..project.request() });
    assert_eq!(everything.files.len(), 25);
    for budget in (0..70).chain((70..everything.tokens + 100).step_by(61)) {
        for query in [None, Some("odd valid 로그인 done")] {
            let map = map(Request { budget, query, ..project.request() });
            let counted = tiktoken_rs::o200k_base_singleton().count_ordinary(&map.text);
            assert_eq!(map.tokens, counted, "{}", map.text);
            assert!(counted <= budget);
            let is_filled = counted * 10 >= budget.min(everything.tokens) * 9;
            assert!(is_filled || budget < 40, "{counted} of {budget}:\n{}", map.text);
        }
    }
}

#[test]
fn detail_tapers_from_signatures_to_names() {
    let project = Project::new(&[]);
    for topic in "cart coupon invoice ledger login order parcel refund stock tax".split(' ') {
        let verbs = ["create", "find", "update", "cancel", "export"];
        let code = verbs.map(|verb| format!("def {verb}_{topic}(id, user):\n    pass\n"));
        project.write(&format!("shop/{topic}.py"), code.concat());
    }
    let query = Some("cancel a refund of an order");
    insta::assert_snapshot!(map(Request { budget: 170, query, ..project.request() }).text);
}
