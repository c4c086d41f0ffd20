//! Words that a forge would act on.

use wf_forge::{closed_by, disarm};
use wf_testing::Skip;

crate::tests![
    only_the_issues_that_may_be_closed_are,
    nobody_is_notified_and_ci_stays_on,
    other_words_are_left_alone,
    a_second_pass_changes_nothing,
    a_task_closes_what_it_plainly_asks_to,
];

const CLOSINGS: &[(&str, &str)] = &[
    ("It does not fix #8.", "It does not fix the issue #8."),
    ("CLOSES: #8", "CLOSES: the issue #8"),
    ("Resolved:GH-8", "Resolved: the issue GH-8"),
    ("It may fix\n#8", "It may fix\nthe issue #8"),
    ("Fixes issue #8", "Fixes the issue #8"),
    ("Implementing issues #8 and #9", "Implementing the issues #8 and #9"),
    ("**Fixes** [#8](x)", "**Fixes** the issue [#8](x)"),
    ("_fixes #8_", "_fixes the issue #8_"),
    ("`fixes #8`", "`fixes the issue #8`"),
    ("Fixes other/shop#12", "Fixes the issue other/shop#12"),
    ("Fix <https://a.test/o/r/issues/12>", "Fix the issue <https://a.test/o/r/issues/12>"),
    ("Fix [it](http://a.test/r/issues/8)", "Fix the issue [it](http://a.test/r/issues/8)"),
    ("Fixes #12, #8 and #9", "Fixes #12, the issue #8 and #9"),
    ("Fixes #12 fixes #8", "Fixes #12 fixes the issue #8"),
    ("Fixes #120", "Fixes the issue #120"),
    ("It doesn’t\nfully fix #12", "It doesn’t\nfully fix the issue #12"),
    ("Partly fixes #12", "Partly fixes the issue #12"),
    ("Fixes #12 only in part", "Fixes the issue #12 only in part"),
    ("Not done:\n- fix #12", "Not done:\n- fix the issue #12"),
];

const OTHER_ORDERS: &[(&str, &str)] = &[
    ("@maria, ask (@shop/core-team).", "`@maria`, ask (`@shop/core-team`)."),
    ("Bump @types/node for _@li_", "Bump `@types/node` for _`@li`_"),
    ("A stray ` and @maria", "A stray ` and @ maria"),
    ("<details>\n@maria\n</details>", "<details>\n@ maria\n</details>"),
    ("Tidy [Skip CI] [ci skip] [no ci]", "Tidy (Skip CI) (ci skip) (no ci)"),
    ("[skip actions][actions skip]", "(skip actions)(actions skip)"),
    ("***NO_CI***\n\n\nskip-checks:true", "***NO CI***\n\n\nskip checks:true"),
];

const HARMLESS: &[&str] = &[
    "It is not fast.\n\nCloses #12.\n\n## Known limits\n\nThe rest comes later.",
    "Do not crash (fixes #12)",
    "Never round twice\nFixes GH-12",
    "Fix #12: do not round twice",
    "See #8, a prefix #8, the fixture #8 and the fix for #8. Fix #1a2b3c.",
    "Co-authored-by: Bot <1+app[bot]@users.example.invalid>, me@example.invalid",
    "https://example.invalid/@maria, `use @Override`, pad@1.2\n\n```\n@cache\n```",
    "[skip link](#main) and [ci]",
];

fn only_the_issues_that_may_be_closed_are() -> Result<(), Skip> {
    for (text, harmless) in CLOSINGS {
        assert_eq!(disarm(text, &[12]), *harmless);
    }
    Ok(())
}

fn nobody_is_notified_and_ci_stays_on() -> Result<(), Skip> {
    for (text, harmless) in OTHER_ORDERS {
        assert_eq!(disarm(text, &[]), *harmless);
    }
    Ok(())
}

fn other_words_are_left_alone() -> Result<(), Skip> {
    for text in HARMLESS {
        assert_eq!(disarm(text, &[12]), *text);
    }
    Ok(())
}

fn a_second_pass_changes_nothing() -> Result<(), Skip> {
    let armed = CLOSINGS.iter().chain(OTHER_ORDERS).map(|(text, _)| text);
    let texts = Vec::from_iter(armed.chain(HARMLESS));
    for first in &texts {
        for second in &texts {
            for between in ["", " ", "\n"] {
                let text = format!("{first}{between}{second}");
                let once = disarm(&text, &[12]);
                assert_eq!(disarm(&once, &[12]), once, "{text}");
            }
        }
    }
    Ok(())
}

fn a_task_closes_what_it_plainly_asks_to() -> Result<(), Skip> {
    for (task, numbers) in [
        ("Fix #12", &[12][..]),
        ("Implement issue #12. Then close #3, #4 and GH-12", &[12, 3, 4]),
        ("Fix #12, but don't close #8", &[12]),
        ("Do not, whatever happens, close #8", &[]),
        ("Revert the commit that fixed #8", &[]),
        ("Add the export; we fix #8 later", &[]),
        ("Fix other/shop#8, as in #9", &[]),
    ] {
        assert_eq!(closed_by(task), numbers, "{task}");
    }
    Ok(())
}
