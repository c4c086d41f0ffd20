use super::Source;

/// The words for each line's mutants, after checking that each mutant parses.
fn mutants(path: &str, text: &str) -> Vec<String> {
    let source = Source::parse(path, text).unwrap();
    let new = Vec::from_iter(source.definitions().into_iter().map(|it| it.bytes));
    let describe = |mutant: super::Mutant| {
        let mut wrong = text.to_owned();
        wrong.replace_range(mutant.bytes, &mutant.replacement);
        assert!(!Source::parse(path, &wrong).unwrap().tree.root_node().has_error(), "{wrong}");
        format!("{} {}", mutant.line, mutant.words)
    };
    source.mutants(&(0..text.lines().count()).collect(), &new).into_iter().map(describe).collect()
}

#[test]
fn logging_messages_and_what_ends_a_loop_are_left_alone() {
    let python = "def f(n):\n    'Doc.'\n    log.info('a', n + 1)\n    while n > 0:\n        n -= 1\n    raise ValueError('b')\n";
    assert_eq!(mutants("a.py", python), ["1 the function as a stub", "6 the statement left out"]);
    let rust = "fn f(n: u8) {\n    println!(\"{}\", n + 1);\n}\n#[cfg(test)]\nmod tests {\n    const A: u8 = 1;\n}\n";
    assert_eq!(mutants("a.rs", rust), ["1 the function as a stub"]);
}

#[test]
fn each_language_has_its_conditions_and_values_made_wrong() {
    let go = "package a\nfunc F(a bool) (int, error) {\n\tswitch {\n\tcase a:\n\t\treturn 1, nil\n\t}\n\tpanic(\"no\")\n}\n";
    assert_eq!(
        mutants("a.go", go),
        ["2 the function as a stub", "4 the condition negated", "5 `1` as `2`"]
    );
    let typescript = "import a from 'a';\nexport const f = (n: 1 | 2) =>\n  n ? 'x' : a;\n";
    assert_eq!(
        mutants("a.ts", typescript),
        ["2 the function as a stub", "3 the condition negated", "3 `'x'` as `'x~'`"]
    );
}

#[test]
fn a_test_is_known_by_the_fixed_part_of_its_name() {
    let text =
        "describe('cart', () => { it.each([1])('adds %s up well', () => { on('x', () => {}) }) })";
    let [test] = &Source::parse("a.js", text).unwrap().tests()[..] else { panic!() };
    assert!(test.is_called("a.js > cart > adds 1 up well"));
    assert!(!test.is_called("a.js > carts > adds 1 up well"));
}
