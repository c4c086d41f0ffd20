//! Files of tasks, as people write them.

use wf_state::task_list;

#[test]
fn every_way_to_write_a_list_gives_the_same_tasks() {
    for list in [
        "Fix the login\n#12\n13\nplans/a.md",
        "\u{feff}Fix the login \r\n\r\n#12\r\n\r\n13\r\n\r\nplans/a.md\r\n",
        "# Tonight\n#not yet\nFix the login\n// why\n#12\n<!-- a\nb -->\n13 <!-- c -->\nplans/a.md",
        "Tasks for tonight\n\nFix the\nlogin\n#12\n13\nplans/a.md",
        "Shop\n====\nPlease do these:\nFix the login\n#12\n13\nplans/a.md",
        "---\ntags:\n- a\n---\nShop\n\nThese are small.\n- Fix the\n  login\n* #12\n+ 13\n•\u{a0}plans/a.md",
        "Do these:\n  1. Fix the\n  login\n  2) #12\n  (3) 13\n  4. plans/a.md\n  5.",
        "- [ ] Fix the login\n- [x] Old\n  - [ ] part\n-[ ] #12\n\nLater:\n[] 13\n☐ plans/a.md\n- ~~No~~",
        "## Shop\n- Fix the login\n- #12\n\n---\n## Site\nBoth are new.\n\n 9. 13\n10. plans/a.md",
    ] {
        assert_eq!(
            task_list(list).unwrap(),
            ["Fix the login", "#12", "13", "plans/a.md"],
            "{list}"
        );
    }
    assert_eq!(task_list("# Tonight\n- [X] Old"), Ok(Vec::new()));
}

#[test]
fn what_is_under_a_task_belongs_to_it() {
    for (list, first) in [
        ("- One\n  - a\n\n  More.\n- Two", "One\n  - a\n  More."),
        ("One\n\t- a\nTwo", "One\n    - a"),
        ("1. One\n- a\n2. Two", "One\n- a"),
        ("- One\n```\n# a\n- b\n```\n- Two", "One\n```\n# a\n- b\n```"),
    ] {
        assert_eq!(task_list(list).unwrap(), [first, "Two"], "{list}");
    }
}

#[test]
fn a_line_that_could_be_read_in_two_ways_is_named() {
    let long = "Make the export of last year's orders keep the columns in their";
    for (list, line) in [
        ("- One\nTwo\n- Three", 2),
        ("- One\n\nTwo", 3),
        ("One\nTwo\n- Three", 2),
        ("#12\n- Two", 1),
        ("\x1b[1m- One\n- Two", 1),
        ("One thing,\nTwo", 2),
        ("Shop\n\nOne\nTwo", 1),
        ("Shop\n  - One\nSite\n  - Two", 1),
        ("Shop:\n  One\n  Two", 1),
        ("One\n---\nTwo", 1),
        ("- [ ] One\n- [-] Two", 2),
        ("- One\n## Done\n- Two", 3),
        ("One\n<!-- why\nTwo", 2),
        ("| Task |\n| One |", 1),
        (&format!("{long}\nusual order\nTwo"), 2),
    ] {
        assert_eq!(task_list(list).map_err(|it| it.line), Err(line), "{list}");
    }
}
