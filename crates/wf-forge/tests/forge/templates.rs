//! Using a project's pull request template.

use serde_json::{Value, json};
use wf_forge::Forge;
use wf_testing::Skip;

use crate::fixture::{GitHub, REPOSITORY, outline};

crate::tests![
    is_found_wherever_github_looks,
    the_text_goes_in_the_fitting_section,
    answered_sections_stand_once_and_blank_ones_are_named,
    visible_prompts_are_answered_or_named,
];

/// The outline of a new pull request in a repository with these files, with `*` for wf's part.
fn opened_with(github: &GitHub, repository: &str, files: Value) -> String {
    let url = github.call(json!(["addRepository", repository]));
    let url = url.as_str().unwrap();
    github.call(json!(["commit", repository, "main", files]));
    let commit = github.push(repository, "work");
    let forge = Forge::connect(url, url, github.options.clone()).unwrap();
    forge.publish(&crate::fixture::proposal("work", &commit, "k", "Title", "Text")).unwrap();
    let pulls = github.call(json!(["pulls", repository]));
    outline(pulls[0]["body"].as_str().unwrap()).replace("<k>|Text|</k>", "*")
}

fn is_found_wherever_github_looks() -> Result<(), Skip> {
    let github = GitHub::start()?;
    github.call(json!(["addRepository", "shop/.github"]));
    github.call(json!(["commit", "shop/.github", "main", { "pull_request_template.md": "owner" }]));
    let folder = ".github/PULL_REQUEST_TEMPLATE";
    let cases = [
        (
            json!({ ".github/pull_request_template.md": "a", "pull_request_template.md": "b" }),
            "*|a",
        ),
        (json!({ "PULL_REQUEST_TEMPLATE": "root" }), "*|root"),
        (json!({ "docs/Pull_Request_Template.txt": "docs" }), "*|docs"),
        (json!({ format!("{folder}/any.md"): "only" }), "*|only"),
        (json!({ format!("{folder}/bug.md"): "a", format!("{folder}/default.md"): "b" }), "*|b"),
        (json!({ "README.md": "" }), "*|owner"),
    ];
    for (index, (files, expected)) in cases.into_iter().enumerate() {
        assert_eq!(opened_with(&github, &format!("shop/case-{index}"), files), expected);
    }
    Ok(())
}

fn the_text_goes_in_the_fitting_section() -> Result<(), Skip> {
    let github = GitHub::start()?;
    let cases = [
        (
            "## Type of change\r\n- [ ] Fix\r\n## Description\r\n<!-- Say why. -->\r\n- [ ] Tested",
            "## Type of change|- [ ] Fix|## Description|<!-- Say why. -->|*|- [ ] Tested",
        ),
        (
            "<!--\n# Summary\n-->\n**What changed?**\n\nEnd",
            "<!--|# Summary|-->|**What changed?**|<!-- End -->|*",
        ),
        ("# Motivation\n\nSummary\n---", "# Motivation|Summary|---|*"),
        ("We merge when:\n\n- CI is green", "*|We merge when:|- CI is green"),
        ("## Checklist\n- [ ] I signed", "*|## Checklist|- [ ] I signed"),
        (
            "Fixes #\n\nProposed here:\n\n* \n* \n\nCloses #(issue), see #4\n\nThanks, see #4.",
            "*|<!-- Fixes # -->|<!-- Proposed here: -->|<!-- * |* --> |\
             <!-- Closes #(issue), see #4 -->|Thanks, see #4.",
        ),
    ];
    for (index, (template, expected)) in cases.into_iter().enumerate() {
        let files = json!({ "pull_request_template.md": template });
        assert_eq!(opened_with(&github, &format!("shop/case-{index}"), files), expected);
    }
    Ok(())
}

fn answered_sections_stand_once_and_blank_ones_are_named() -> Result<(), Skip> {
    let github = GitHub::start()?;
    let template = "<!-- Hello. -->\n# Details\n## Problem\n<!-- Which? -->\n\n**Solution:**\n\n\
                    ## Tests\n- [ ] Added\n## Changelog\n<!-- Optional. -->\n";
    let url = github.call(json!(["addRepository", "shop/blanks"]));
    let url = url.as_str().unwrap();
    github.call(json!(["commit", "shop/blanks", "main", { "pull_request_template.md": template }]));
    let commit = github.push("shop/blanks", "work");
    let forge = Forge::connect(url, url, github.options.clone()).unwrap();
    let text = "## Problem\nSlow.\n## solution\nA cache.\n## Tests\nTwo.";
    let published =
        forge.publish(&crate::fixture::proposal("work", &commit, "k", "Title", text)).unwrap();
    let pulls = github.call(json!(["pulls", "shop/blanks"]));
    assert_eq!(
        outline(pulls[0]["body"].as_str().unwrap()),
        "<!-- Hello. -->|# Details|<k>|## Problem|Slow.|## solution|A cache.|## Tests|Two.|</k>|\
         ## Tests|- [ ] Added|## Changelog|<!-- Optional. -->"
    );
    assert!(published.to_string().ends_with("still blank: Changelog."));
    Ok(())
}

fn visible_prompts_are_answered_or_named() -> Result<(), Skip> {
    let github = GitHub::start()?;
    let template = "_Thanks! Fill this in._\n## Summary\n*Say what.*\n## Why\n[The reason]\n\
                    ## Risks\nAnything that could break.\n\n- For whom?\n## Steps\n<Say how>\n\n\
                    ## Tests\n> Say which.\n\nI ran:\n- [ ] Unit\n\
                    ## Licence\n*By submitting this, I agree.*\n\n/kind bug\n";
    assert_eq!(wf_forge::blank_sections(template), ["Summary", "Why", "Risks", "Steps", "Tests"]);
    github.call(json!(["commit", REPOSITORY, "main", { "pull_request_template.md": template }]));
    let mut proposal = github.proposal();
    proposal.text = "## Summary\nA cache.\n## Why\nSlow.".to_owned();
    let published = github.connect().publish(&proposal).unwrap();
    assert_eq!(
        outline(&github.body()),
        "<!-- _Thanks! Fill this in._ -->|<first>|## Summary|A cache.|## Why|Slow.|</first>|\
         ## Risks|<!-- Anything that could break. -->|<!-- - For whom? -->|\
         ## Steps|<!-- <Say how> -->|## Tests|<!-- > Say which. -->|I ran:|- [ ] Unit|\
         ## Licence|*By submitting this, I agree.*|/kind bug"
    );
    assert!(published.to_string().ends_with("still blank: Risks, Steps, Tests."), "{published}");
    Ok(())
}
