//! Reading a remote's URL, and writing names into URLs.

use gix_url::Scheme;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// Colons and braces are encoded too, or `gh` would take `:repo` and `{repo}` for placeholders.
const RESERVED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');

/// A path or a query's value as it is written in a URL. Slashes stay.
pub(crate) fn encode(name: &str) -> String {
    utf8_percent_encode(name, RESERVED).to_string()
}

/// Where a repository is, without any credentials.
#[derive(Debug)]
pub(crate) struct Address {
    pub scheme: Scheme,
    pub host: String,
    /// The port of the website. The port of an SSH server says nothing about it.
    pub web_port: Option<u16>,
    /// Such as `owner/name`, without `.git`.
    pub path: String,
}

impl Address {
    /// `None` for a local path, and for anything else that names no repository on a host.
    pub fn parse(url: &str) -> Option<Self> {
        let url = gix_url::parse(url.trim()).ok()?;
        let web_port = match url.scheme {
            Scheme::Http | Scheme::Https => {
                url.port.filter(|_| url.port != url.scheme.default_port())
            }
            Scheme::Ssh | Scheme::Git => None,
            _ => return None,
        };
        let host = main_host(url.host().filter(|host| is_host_name(host))?);
        let path = str::from_utf8(url.path_query_fragment().path).ok()?.trim_matches('/');
        let path = path.strip_suffix(".git").unwrap_or(path).to_owned();
        let names_repository = path.contains('/') && !path.contains(char::is_control);
        names_repository.then_some(Self { scheme: url.scheme, host, web_port, path })
    }

    /// The first part of the path.
    pub fn owner(&self) -> &str {
        self.path.split('/').next().unwrap_or_default()
    }

    /// The repository's page.
    pub fn web_url(&self) -> String {
        let scheme = if self.scheme == Scheme::Http { "http" } else { "https" };
        let port = self.web_port.map(|port| format!(":{port}")).unwrap_or_default();
        format!("{scheme}://{}{port}/{}", self.host, encode(&self.path))
    }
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
