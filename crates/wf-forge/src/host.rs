//! Which host a remote is really on, and whether that host runs GitHub.

use std::time::Duration;

use wf_base::process;

use crate::remote::{self, Address};
use crate::{Error, Options, Result, gh};

const SSH_DEADLINE: Duration = Duration::from_secs(10);
const OTHER_FORGES: [&str; 4] = ["gitlab.com", "bitbucket.org", "codeberg.org", "gitea.com"];

/// Reads `url`, and sees through the SSH aliases that people with two accounts use.
pub(crate) fn resolve(url: &str, options: &Options) -> Option<Address> {
    let mut remote = Address::parse(url)?;
    let is_well_known = |host: &str| is_hosted_github(host) || OTHER_FORGES.contains(&host);
    if remote.scheme == gix_url::Scheme::Ssh
        && !is_well_known(&remote.host)
        && let Some(real_host) = ssh_host_name(&remote.host, options)
    {
        // A full name may stand for a tunnel or an address, while the website keeps that name.
        let is_nickname = !remote.host.contains('.');
        if is_nickname || is_well_known(&real_host) {
            remote.host = real_host;
        }
    }
    Some(remote)
}

/// `ssh -G` prints the settings for a host without connecting to it.
fn ssh_host_name(alias: &str, options: &Options) -> Option<String> {
    let mut command = options.command("ssh");
    command.args(["-G", alias]);
    let limits = process::Options {
        timeout: Some(SSH_DEADLINE),
        cancel: Some(&options.cancel),
        ..Default::default()
    };
    let output = process::run(&mut command, limits).ok()?;
    let settings = String::from_utf8_lossy(&output.stdout);
    let name = settings.lines().find_map(|line| line.strip_prefix("hostname "))?;
    remote::is_host_name(name).then(|| remote::main_host(name))
}

/// `github.localhost` is the name that `gh` keeps for a GitHub on this machine.
fn is_hosted_github(host: &str) -> bool {
    host == "github.com" || host == "github.localhost" || host.ends_with(".ghe.com")
}

/// The host is never asked whether it runs GitHub, because `gh` would send `GH_ENTERPRISE_TOKEN`
/// along with the question.
pub(crate) fn require_github(remote: &Address, options: &Options) -> Result<()> {
    let host = remote.host.as_str();
    let not_github = Error::NotGitHub { host: Some(host.to_owned()) };
    // GitHub has no nested groups, and `gh` cannot reach a host on another port.
    let is_out_of_reach = remote.path.split('/').count() != 2 || remote.web_port.is_some();
    if is_out_of_reach || OTHER_FORGES.contains(&host) {
        return Err(not_github);
    }
    let is_chosen = options.variable("GH_HOST").is_some_and(|name| name.eq_ignore_ascii_case(host));
    if is_hosted_github(host) || is_chosen {
        return Ok(());
    }
    let looks_like_github = host.contains("github");
    match gh::run(&["config", "get", "user", "--host", host], &[], options) {
        Ok(user) if user.success() && !user.stdout.trim_ascii().is_empty() => Ok(()),
        Ok(_) if looks_like_github => Err(Error::NotLoggedIn { host: host.to_owned() }),
        Ok(_) => Err(not_github),
        Err(Error::GhMissing) if !looks_like_github => Err(not_github),
        Err(error) => Err(error),
    }
}
