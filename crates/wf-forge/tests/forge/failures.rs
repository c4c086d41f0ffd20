//! Each way of not reaching the forge has its own error.

use serde_json::json;
use wf_forge::{Error, Forge, Options, Presence};
use wf_testing::Skip;

use crate::fixture::{GitHub, URL, assert_holds};

crate::tests![gh_is_missing, no_login, a_rate_limit, no_such_repository, a_refusal_says_why];

fn gh_is_missing() -> Result<(), Skip> {
    let empty = tempfile::tempdir().unwrap();
    let mut options = Options::default();
    options.env.push(("PATH".into(), empty.path().into()));
    let error = Forge::connect(URL, URL, options).unwrap_err();
    assert!(matches!(error, Error::GhMissing), "{error}");
    Ok(())
}

fn no_login() -> Result<(), Skip> {
    let github = GitHub::start()?;
    let mut no_token = github.options_with("GH_TOKEN", "");
    no_token.env.push(("GH_HOST".into(), "".into()));
    for options in [no_token, github.options_with("GH_TOKEN", "expired")] {
        let error = Forge::connect(URL, URL, options).unwrap_err();
        assert!(matches!(error, Error::NotLoggedIn { .. }), "{error}");
        assert_holds(&error.to_string(), &["gh auth login --hostname github.localhost"], &[]);
    }
    Ok(())
}

fn a_rate_limit() -> Result<(), Skip> {
    let github = GitHub::start()?;
    let forge = github.connect();
    github.call(json!(["fail", "rateLimit", { "match": "POST", "times": 2, "seconds": 3600 }]));
    let over_rest = forge.publish(&github.proposal()).unwrap_err();
    let over_graphql = forge.issue(1, Presence::Attended).unwrap_err();
    for error in [over_rest, over_graphql] {
        assert!(matches!(error, Error::RateLimited { wait } if wait.as_secs() > 60), "{error}");
    }
    forge.publish(&github.proposal()).unwrap();
    assert_eq!(github.pull()["number"], 1);
    Ok(())
}

fn no_such_repository() -> Result<(), Skip> {
    let github = GitHub::start()?;
    let url = "https://me:secret@github.localhost/shop/gone.git";
    let error = Forge::connect(url, url, github.options.clone()).unwrap_err();
    assert!(matches!(error, Error::NoAccess { .. }), "{error}");
    assert_holds(&error.to_string(), &["shop/gone", "gh auth status"], &["secret"]);
    Ok(())
}

fn a_refusal_says_why() -> Result<(), Skip> {
    let github = GitHub::start()?;
    // These would mix colours into the output of gh.
    let mut options = github.options_with("GH_FORCE_TTY", "80");
    options.env.push(("CLICOLOR_FORCE".into(), "1".into()));
    let mut proposal = github.proposal();
    proposal.base_branch = Some("gone".to_owned());
    let error = Forge::connect(URL, URL, options).unwrap().publish(&proposal).unwrap_err();
    assert_holds(&error.to_string(), &["Validation Failed: the base is invalid"], &[]);
    Ok(())
}
