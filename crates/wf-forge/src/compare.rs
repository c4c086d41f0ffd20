//! The page on which a person opens a pull request by hand.

use crate::remote::{Address, encode};
use crate::{Options, host};

/// The page that proposes `branch` of `head_url` for `base_branch` of `base_url`, or for the default
/// branch if that is `None`. It needs neither `gh` nor the network, and holds no credentials.
///
/// The kind of forge is told from the host's name. An unknown host gets GitHub's form, which Gitea
/// and Forgejo share. There is no page for a local path, or for remotes on two different hosts.
pub fn compare_url(
    base_url: &str,
    head_url: &str,
    base_branch: Option<&str>,
    branch: &str,
    options: &Options,
) -> Option<String> {
    let base = host::resolve(base_url, options)?;
    let head = host::resolve(head_url, options)?;
    if base.host != head.host {
        return None;
    }
    let base_branch = base_branch.map(encode);
    let base_branch = base_branch.as_deref();
    let branch = encode(branch);
    if base.host.contains("gitlab") {
        Some(gitlab(&head, base_branch, &branch))
    } else if base.host == "bitbucket.org" {
        Some(bitbucket(&base, &head, base_branch, &branch))
    } else {
        Some(github(&base, &head, base_branch, &branch))
    }
}

fn is_fork(base: &Address, head: &Address) -> bool {
    !base.path.eq_ignore_ascii_case(&head.path)
}

fn github(base: &Address, head: &Address, base_branch: Option<&str>, branch: &str) -> String {
    let mut url = format!("{}/compare/", base.web_url());
    if let Some(base_branch) = base_branch {
        url += &format!("{base_branch}...");
    }
    if is_fork(base, head) {
        url += &format!("{}:", encode(head.owner()));
    }
    url += branch;
    if base.host.contains("github") {
        // This opens the form as well as the diff.
        url += "?expand=1";
    }
    url
}

/// A merge request starts in the fork, and GitLab aims it at the upstream project.
fn gitlab(head: &Address, base_branch: Option<&str>, branch: &str) -> String {
    let page = format!("{}/-/merge_requests/new", head.web_url());
    let mut url = format!("{page}?merge_request%5Bsource_branch%5D={branch}");
    if let Some(base_branch) = base_branch {
        url += &format!("&merge_request%5Btarget_branch%5D={base_branch}");
    }
    url
}

fn bitbucket(base: &Address, head: &Address, base_branch: Option<&str>, branch: &str) -> String {
    let url = format!("{}/pull-requests/new?source={branch}", head.web_url());
    match base_branch {
        Some(name) if is_fork(base, head) => format!("{url}&dest={}::{name}", encode(&base.path)),
        Some(name) => format!("{url}&dest={name}"),
        None => url,
    }
}
