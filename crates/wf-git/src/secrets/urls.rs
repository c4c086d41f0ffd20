//! Passwords in URLs, in any file.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Finding, IsOld, compile, value};

const WHAT: &str = "a password in a URL";

/// Hosts that are set aside for examples, or that exist only on a developer's machine.
const UNREAL_HOSTS: [&str; 8] =
    ["example", "invalid", "test", "localhost", "local", "host", "domain", "127"];

pub(super) fn find(content: &[u8], is_old: IsOld<'_>) -> Option<Finding> {
    static LOGIN: LazyLock<Regex> = LazyLock::new(|| {
        compile(r#":(?://|\\/\\/)([^\s/:"'<>\\]*):([^\s/"'`?\\]+)@([\w.$\[{-]+)"#)
    });
    static PARAMETER: LazyLock<Regex> = LazyLock::new(|| {
        compile(r#"://[^\s"'<>]*?[?&;](?i:password|passwd|pwd)=([^\s"'`&;<\\]+)"#)
    });
    for found in LOGIN.captures_iter(content) {
        let [user, password, host] = found.extract().1.map(String::from_utf8_lossy);
        // A password that a person thought up looks like any word, so its host has to decide.
        let is_chosen = password.len() >= 6 && password != user && !value::is_stand_in(&password);
        let is_real = value::looks_generated(&password) || (is_chosen && is_real_host(&host));
        if is_real && !is_old(&found[0]) {
            return Some(Finding { what: WHAT, at: found.get(0)?.start() });
        }
    }
    for found in PARAMETER.captures_iter(content) {
        if value::looks_generated(&String::from_utf8_lossy(&found[1])) && !is_old(&found[0]) {
            return Some(Finding { what: WHAT, at: found.get(0)?.start() });
        }
    }
    None
}

fn is_real_host(host: &str) -> bool {
    host.contains('.') && !host.split('.').any(|label| UNREAL_HOSTS.contains(&label))
}
