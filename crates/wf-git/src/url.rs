//! Keeping passwords and tokens in URLs out of sight.
//!
//! `gix-url` is not used here. It refuses a URL with a stray `%` in its password, and a password
//! has to go from a malformed URL too.

use wf_base::git::Remote;

/// A remote, fit to be shown and stored.
pub(crate) fn remote(name: String, address: &str) -> Remote {
    Remote { name, url: wf_base::text::one_line(&without_credentials(address)) }
}

/// `text` with the credentials and the query taken out of every URL in it.
pub(crate) fn without_credentials(text: &str) -> String {
    text.split_inclusive(char::is_whitespace).map(clean_word).collect()
}

fn clean_word(word: &str) -> String {
    let Some((scheme, rest)) = word.split_once("://") else { return word.to_owned() };
    let (authority, location) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let host = match authority.rsplit_once('@') {
        // Over HTTP a lone user name is often a token; over SSH it is only a name.
        Some((user, host)) if user.contains(':') || !scheme.ends_with("ssh") => host,
        _ => authority,
    };
    let (location, query) = location.split_once('?').unwrap_or((location, ""));
    let after = query.trim_start_matches(|c: char| !c.is_whitespace() && !"'\"".contains(c));
    format!("{scheme}://{host}{location}{after}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_credentials_go() {
        for (given, shown) in [
            ("https://me:p@ss@example.com/a@b.git", "https://example.com/a@b.git"),
            ("at 'https://t0ken@example.com/r?key=1': no", "at 'https://example.com/r': no"),
            ("ssh://git:pw@example.com/r\nnext", "ssh://example.com/r\nnext"),
            ("https://me:100%@example.com/r", "https://example.com/r"),
            ("ssh://git@example.com/r", "ssh://git@example.com/r"),
            ("git@example.com:r.git", "git@example.com:r.git"),
        ] {
            assert_eq!(without_credentials(given), shown);
        }
    }
}
