//! Passwords and tokens before the `@` of a URL, in any text.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Finding, compile, is_among, places, value};

const WHAT: &str = "a password in a URL";

/// Hosts that are set aside for examples, or that exist only on a developer's machine.
const UNREAL_HOSTS: &str = "example invalid test localhost local host domain 127";

pub(super) fn find(text: &[u8]) -> Vec<Finding> {
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| compile(r"https?://([\w-]{20,})(?::(?:x-oauth-basic|[xX])?)?@[\w.-]+"));
    let mut found = Vec::new();
    for (login, password, host) in logins(text) {
        // A password that a person thought up looks like any word, so its host has to decide.
        if password.len() >= 6 && !value::is_stand_in(password) && is_real_host(host) {
            found.push(login);
        } else {
            found.extend(login.if_password(password));
        }
    }
    for (secret, token) in places::groups(&TOKEN, text) {
        // Sentry's addresses are meant to be seen.
        let mut labels = text[secret.end..].split(|byte| !byte.is_ascii_alphanumeric()).take(6);
        if value::looks_generated(token) && !labels.any(|label| label.ends_with(b"sentry")) {
            found.push(Finding::bare("a token in a URL", secret));
        }
    }
    found
}

/// Each `user:password@host`, with its password and its host.
pub(super) fn logins(text: &[u8]) -> Vec<(Finding, &str, &str)> {
    static LOGIN: LazyLock<Regex> = LazyLock::new(|| {
        compile(r#":(?://|\\/\\/)([^\s/:"'<>\\]*):([^\s/"'`?\\]+)@([\w.$\[{-]+)"#)
    });
    let logins = LOGIN.captures_iter(text).filter_map(|found| {
        let [user, password, host] = found.extract().1.map(|part| str::from_utf8(part).ok());
        let from = found.get_match().start();
        let login = Finding { from, ..Finding::bare(WHAT, found.get(2)?.range()) };
        (password != user).then_some((login, password?, host?))
    });
    logins.collect()
}

fn is_real_host(host: &str) -> bool {
    host.contains('.') && !host.split('.').any(|label| is_among(label, UNREAL_HOSTS))
}
