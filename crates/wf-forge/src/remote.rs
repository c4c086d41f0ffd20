//! Reading a remote's URL, and writing names into URLs.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

/// Colons and braces are encoded too, or `gh` would take `:repo` and `{repo}` for placeholders.
const RESERVED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');

/// A path or a query's value as it is written in a URL. Slashes stay.
pub(crate) fn encode(name: &str) -> String {
    utf8_percent_encode(name, RESERVED).to_string()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Transport {
    Http,
    Https,
    Ssh,
    Git,
}

/// Where a repository is, without any credentials.
#[derive(Debug)]
pub(crate) struct Remote {
    pub transport: Transport,
    pub host: String,
    /// The port of the website. The port of an SSH server says nothing about it.
    pub web_port: Option<u16>,
    /// Such as `owner/name`, without `.git`.
    pub path: String,
}

impl Remote {
    /// `None` for a local path, and for anything else that names no repository on a host.
    pub fn parse(url: &str) -> Option<Self> {
        let (transport, authority, path) = split(url.trim())?;
        let address = authority.rsplit('@').next()?;
        let (host, port) = match address.split_once(':') {
            Some((host, port)) => (host, Some(port.parse::<u16>().ok()?)),
            None => (address, None),
        };
        let web_port = match (transport, port) {
            (Transport::Http, Some(80)) | (Transport::Https, Some(443)) => None,
            (Transport::Http | Transport::Https, port) => port,
            (Transport::Ssh | Transport::Git, _) => None,
        };

        let path = path.split(['?', '#']).next()?.trim_matches('/');
        let path = path.strip_suffix(".git").unwrap_or(path);
        let path = percent_decode_str(path).decode_utf8().ok()?.into_owned();
        if !is_host_name(host) || !path.contains('/') || path.contains(char::is_control) {
            return None;
        }
        Some(Self { transport, host: main_host(host), web_port, path })
    }

    /// The first part of the path.
    pub fn owner(&self) -> &str {
        self.path.split('/').next().unwrap_or_default()
    }

    /// The repository's page.
    pub fn web_url(&self) -> String {
        let scheme = if self.transport == Transport::Http { "http" } else { "https" };
        let port = self.web_port.map(|port| format!(":{port}")).unwrap_or_default();
        format!("{scheme}://{}{port}/{}", self.host, encode(&self.path))
    }
}

fn split(url: &str) -> Option<(Transport, &str, &str)> {
    let Some((scheme, rest)) = url.split_once("://") else {
        // Git reads `host:path` as SSH only if no slash comes before the colon.
        let (authority, path) = url.split_once(':')?;
        if authority.contains('/') || path.starts_with(':') {
            return None;
        }
        return Some((Transport::Ssh, authority, path));
    };
    let transport = match scheme.to_ascii_lowercase().as_str() {
        "http" => Transport::Http,
        "https" => Transport::Https,
        "ssh" | "git+ssh" | "ssh+git" => Transport::Ssh,
        "git" => Transport::Git,
        _ => return None,
    };
    let (authority, path) = rest.split_once('/')?;
    Some((transport, authority, path))
}

/// Whether `host` is safe to pass to a program and to show.
pub(crate) fn is_host_name(host: &str) -> bool {
    host.starts_with(|first: char| first.is_ascii_alphanumeric())
        && host.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c))
}

/// The big forges have second names, mostly for SSH on port 443.
pub(crate) fn main_host(host: &str) -> String {
    let host = host.to_ascii_lowercase();
    match host.as_str() {
        "ssh.github.com" | "www.github.com" => "github.com".to_owned(),
        "altssh.gitlab.com" => "gitlab.com".to_owned(),
        "altssh.bitbucket.org" => "bitbucket.org".to_owned(),
        _ => host,
    }
}
