//! Reading remotes' URLs: which are GitHub, and the page to use without `gh`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use wf_forge::{Action, Error, Forge, Options, compare_url};
use wf_testing::Skip;

use crate::fixture::GitHub;

crate::tests![compare_urls, an_enterprise_host_is_one_that_gh_knows];

fn compare_urls() -> Result<(), Skip> {
    // The only program in reach is an `ssh` that knows one alias.
    let programs = tempfile::tempdir().unwrap();
    let ssh = programs.path().join("ssh");
    fs::write(&ssh, "#!/bin/sh\n[ \"$2\" = work ] && echo hostname github.com\n").unwrap();
    fs::set_permissions(&ssh, fs::Permissions::from_mode(0o755)).unwrap();
    let mut options = Options::default();
    options.env.push(("PATH".into(), programs.path().into()));

    let page = |base, head| compare_url(base, head, Some("main"), "wf/a#1", &options);
    let on_github = "https://github.com/o/r/compare/main...wf/a%231?expand=1";
    for (remote, expected) in [
        ("git@github.com:o/r.git", on_github),
        ("ssh://git@ssh.github.com:443/o/r", on_github),
        ("https://me:p@ss@GitHub.com/o/r.git/?token=1", on_github),
        ("work:o/r.git", on_github),
        ("ssh://git@codeberg.org:22/o/r.git", "https://codeberg.org/o/r/compare/main...wf/a%231"),
        ("http://git.test:3000/o/r", "http://git.test:3000/o/r/compare/main...wf/a%231"),
        (
            "git@bitbucket.org:o/r.git",
            "https://bitbucket.org/o/r/pull-requests/new?source=wf/a%231&dest=main",
        ),
        (
            "git@gitlab.com:o/group/r.git",
            "https://gitlab.com/o/group/r/-/merge_requests/new?\
             merge_request%5Bsource_branch%5D=wf/a%231&merge_request%5Btarget_branch%5D=main",
        ),
    ] {
        assert_eq!(page(remote, remote).as_deref(), Some(expected), "{remote}");
    }
    for remote in ["/srv/o/r.git", "../o/r", "./a:b/c", "file:///o/r", "-oX:o/r", "ext::a b/c", ""]
    {
        assert_eq!(page(remote, remote), None, "{remote}");
    }

    let upstream = "https://github.com/o/r";
    assert_eq!(
        compare_url(upstream, "git@github.com:me/r.git", None, "fix", &options).unwrap(),
        "https://github.com/o/r/compare/me:fix?expand=1"
    );
    assert_eq!(page(upstream, "git@gitlab.com:me/r.git"), None);
    Ok(())
}

fn an_enterprise_host_is_one_that_gh_knows() -> Result<(), Skip> {
    let github = GitHub::start()?;
    let options = github.options_with("GH_ENTERPRISE_TOKEN", "mock-token");
    let enterprise = "https://code.localhost/shop/cart.git";
    for url in [enterprise, "/srv/cart.git"] {
        let error = Forge::connect(url, url, options.clone()).unwrap_err();
        assert!(matches!(error, Error::NotGitHub { .. }), "{error}");
    }
    assert_eq!(github.call(json!(["requests"])), json!([]), "the token must not be sent");

    let login = "code.localhost:\n  user: me\n  oauth_token: mock-token\n";
    fs::write(format!("{}/hosts.yml", github.dir), login).unwrap();
    let forge = Forge::connect(enterprise, enterprise, options).unwrap();
    assert_eq!(forge.publish(&github.proposal()).unwrap().action, Action::Opened);
    let request = &github.call(json!(["writes"]))[0];
    assert_eq!(request["host"], "code.localhost");
    assert_eq!(request["url"], "/api/v3/repos/shop/cart/pulls");
    Ok(())
}
