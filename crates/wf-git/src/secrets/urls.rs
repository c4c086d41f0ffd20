//! Passwords in URLs, in any text.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Finding, compile, value};

const WHAT: &str = "a password in a URL";

/// Hosts that are set aside for examples, or that exist only on a developer's machine.
const UNREAL_HOSTS: [&str; 8] =
    ["example", "invalid", "test", "localhost", "local", "host", "domain", "127"];

pub(super) fn find(text: &[u8]) -> Vec<Finding> {
    // A password that a person thought up looks like any word, so its host has to decide.
    find_logins(text, |password, host| {
        value::looks_generated(password)
            || (password.len() >= 6 && !value::is_stand_in(password) && is_real_host(host))
    })
}

/// The passwords that are real, as told from each one and its host.
pub(super) fn find_logins(text: &[u8], is_real: fn(&str, &str) -> bool) -> Vec<Finding> {
    static LOGIN: LazyLock<Regex> = LazyLock::new(|| {
        compile(r#":(?://|\\/\\/)([^\s/:"'<>\\]*):([^\s/"'`?\\]+)@([\w.$\[{-]+)"#)
    });
    let logins = LOGIN.captures_iter(text).filter_map(|found| {
        let [user, password, host] = found.extract().1.map(String::from_utf8_lossy);
        let (from, secret) = (found.get(0)?.start(), found.get(2)?.range());
        (password != user && is_real(&password, &host)).then_some(Finding {
            what: WHAT,
            secret,
            from,
        })
    });
    logins.collect()
}

fn is_real_host(host: &str) -> bool {
    host.contains('.') && !host.split('.').any(|label| UNREAL_HOSTS.contains(&label))
}
