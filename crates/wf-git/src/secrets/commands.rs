//! Passwords that are known by their place in a command, a header or a statement.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Finding, compile, value};

/// In each, the one group is the password.
const PLACES: [&str; 6] = [
    r#"(?:Bearer|bearer|Basic) +([\w.~+/=|:-]{8,})"#,
    r#"(?i:authorization)\\?["'\]]*[ \t]*(?:[:=,]|=>)[ \t]*\\?["']?(?:[A-Za-z-]{3,12} +)?([\w.~+/=|:-]{8,})"#,
    r#"[ \t](?:-u ?|--user[ =]|--auth[ =])["']?[\w.@+-]*:([^\s"'`]{8,})"#,
    r#"(?:mysql|mariadb|mongo|sshpass|login|sqlcmd)\w*(?: [^\n]*?)? -[pP] ?["']?([^\s"'`]{8,})"#,
    r#"redis-cli(?: [^\n]*?)? -a ["']?([^\s"'`]{8,})"#,
    r#"(?:IDENTIFIED|identified)(?: \w+ \w+)? (?:BY|by) ["']([^\s"']{8,})"#,
];

pub(super) fn find(text: &[u8]) -> Vec<Finding> {
    static ANY: LazyLock<Regex> = LazyLock::new(|| compile(&PLACES.join("|")));
    let passwords = ANY.captures_iter(text).filter_map(|groups| {
        let password = groups.iter().skip(1).flatten().next()?;
        let is_real = value::looks_generated(&String::from_utf8_lossy(password.as_bytes()));
        is_real.then(|| Finding::bare("a password or a token", password.range()))
    });
    passwords.collect()
}
