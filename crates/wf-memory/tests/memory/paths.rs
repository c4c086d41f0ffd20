//! Paths in prose and in commands.

use crate::Fixture;

#[test]
fn paths_are_told_from_words() {
    let fixture = Fixture::new();
    for path in [
        "src/csv.ts",
        "test/a.ts",
        "Makefile",
        "my docs/read me.md",
        "app/(shop)/[id]/page.tsx",
        "문서/안내.md",
        ".git/config",
    ] {
        fixture.write(path, "");
    }
    let absolute =
        format!("cat {}/src/csv.ts /etc/hosts ../out.ts", fixture.project.root.display());
    let table: &[(&str, &[&str])] = &[
        ("Add `src/csv.ts`; see src/csv.ts:12:3 and (./Makefile).", &["src/csv.ts", "Makefile"]),
        (
            "Create src/new/route.ts, lib/x.py and **schema.sql**.",
            &["src/new/route.ts", "lib/x.py", "schema.sql"],
        ),
        ("See [the encoder](src/csv.ts#L3) or @test/a.ts", &["src/csv.ts", "test/a.ts"]),
        ("Add a test to src/ and `test`", &["src/", "test/"]),
        ("Don't touch app/(shop)/[id]/page.tsx, it's fine", &["app/(shop)/[id]/page.tsx"]),
        (
            "sed -i 's/a/b/' \"my docs/read me.md\" --file=src/../Makefile>out.txt",
            &["my docs/read me.md", "Makefile", "out.txt"],
        ),
        (
            "src/csv.ts를 고치고 문서/안내.md와 新しいsrc/b.tsを",
            &["src/csv.ts", "문서/안내.md", "src/b.ts"],
        ),
        ("새 파일 문서/새글.md를 만든다", &["문서/새글.md"]),
        ("src\\csv.ts", &["src/csv.ts"]),
        (&absolute, &["src/csv.ts"]),
        ("Use Node.js and/or res.json() e.g. v1.2.3, GET /orders.csv, src/*.ts, .git/config", &[]),
        ("https://example.com/src/csv.ts example.com/a.html $OUT/a.ts ~/a.ts", &[]),
    ];
    for (text, expected) in table {
        assert_eq!(wf_memory::mentioned_paths(&fixture.project, text), *expected, "{text}");
    }
}
