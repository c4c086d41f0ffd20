//! Passwords that are known by their place in a command, a header, a statement or a call.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Finding, compile, value};

const WHAT: &str = "a password or a token";

/// In each, the one group that matches is a token.
const TOKENS: [&str; 9] = [
    r"(?:Bearer|bearer|Basic) +([\w.~+/|:-]{8,}=*)",
    r#"(?i:authorization)\\?["'\]]*[ \t]*(?:[:=,]|=>)[ \t]*\\?["']?(?:[A-Za-z-]{3,12} +)?([\w.~+/|:-]{8,}=*)"#,
    // An AWS secret key next to its access key.
    r#"AKIA[A-Z2-7]{16}["', \t:]+([A-Za-z0-9+/]{40})"#,
    // A Telegram bot's number and token.
    r"\d{8}:(AA[\w-]{33})",
    // The signature of an Azure link.
    r"[?&]sig=([\w%+/]{40,}=?)",
    // The private parts of a JSON Web Key.
    r#""(?:[dkpq]|dp|dq|qi)" *: *"([\w-]{43,})""#,
    // A line of a cookie jar.
    r"\t(?:TRUE|FALSE)\t\d+\t\S+\t(\S{16,})",
    // A cookie that a browser or a test of one has saved as JSON.
    r#""value": *"([^"]{16,})"[^{}]*"httpOnly"|"httpOnly"[^{}]*"value": *"([^"]{16,})""#,
    r#"(?:Fernet|SecretKeySpec)\(b?["']([^\s"']{16,})"#,
];

/// In each, the one group is a password.
const PASSWORDS: [&str; 8] = [
    r#"[ \t](?:-u ?|--user[ =]|--auth[ =])["']?[\w.@+-]*:([^\s"'`/][^\s"'`]{7,})"#,
    r#"(?:mysql|mariadb|mongo|sshpass|login|sqlcmd)\w*(?: [^\n]*?)? -[pP] ?["']?([^\s"'`]{8,})"#,
    r#"redis-cli(?: [^\n]*?)? -a ["']?([^\s"'`]{8,})"#,
    r#"(?:IDENTIFIED|identified)(?: \w+ \w+)? (?:BY|by) ["']([^\s"']{8,})"#,
    r#"echo (?:-n )?["']?(?:\w+:)?([^\s"'`]{8,})["']? *\|[^\n|]*(?:chpasswd|--password-stdin|sudo -S)"#,
    // Go's and Oracle's addresses of a database.
    r#"\w:([^\s"'`:]{8,})@tcp\("#,
    r#"jdbc:oracle:\w+:\w+/([^\s"'`]{8,})@"#,
    r#"ConvertTo-SecureString (?:-String )?["']([^\s"']{8,})"#,
];

pub(super) fn find(text: &[u8]) -> Vec<Finding> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| compile(&TOKENS.join("|")));
    static PASSWORD: LazyLock<Regex> = LazyLock::new(|| compile(&PASSWORDS.join("|")));
    static PHRASE: LazyLock<Regex> = LazyLock::new(|| {
        compile(r#"(?i:mnemonic|seed_?phrase)["']? *[=:] *["']?((?:[a-z]{3,8} ){11,23}[a-z]{3,8})"#)
    });
    let mut found = cookies(text);
    found.extend(arguments(text));
    for (secret, token) in groups(&TOKEN, text) {
        found.extend(value::looks_generated(token).then(|| Finding::bare(WHAT, secret)));
    }
    for (secret, password) in groups(&PASSWORD, text) {
        found.extend(Finding::bare(WHAT, secret).if_password(password));
    }
    for (secret, phrase) in groups(&PHRASE, text) {
        // The published phrases for tests repeat one word.
        if !phrase.starts_with("test test") && !phrase.starts_with("abandon abandon") {
            found.push(Finding::bare("a wallet's recovery phrase", secret));
        }
    }
    found
}

/// In a call that logs in or signs, the first argument says for whom or what.
fn arguments(text: &[u8]) -> Vec<Finding> {
    static CALL: LazyLock<Regex> = LazyLock::new(|| {
        compile(concat!(
            r"(?:[lL]ogin|[aA]uth(?:enticate| ?= ?)?|Credentials?|[cC]onnect(?:ion)?|PDO|mysqli|Hmac",
            r#"|jwt\.(?:sign|verify|encode|decode))\([^(),]*(,(?:[^()"']|"[^"\n]*"|'[^'\n]*')*)"#,
        ))
    });
    static ARGUMENT: LazyLock<Regex> = LazyLock::new(|| compile(r#",\s*b?["']([^\s"']{8,})["']"#));
    let arguments = nested_groups(&CALL, &ARGUMENT, text).into_iter();
    // A host or an address has digits and signs as well.
    let arguments = arguments.filter(|(_, it)| !it.contains('.') || value::looks_generated(it));
    arguments.filter_map(|(at, it)| Finding::bare(WHAT, at).if_password(it)).collect()
}

/// Most cookies only count visitors, so none is sure to be a login.
fn cookies(text: &[u8]) -> Vec<Finding> {
    static HEADER: LazyLock<Regex> =
        LazyLock::new(|| compile(r#"(?:(?i:cookie)["']?: *|--cookie +)["']?([\w.-]+=[^\n"']+)"#));
    static COOKIE: LazyLock<Regex> = LazyLock::new(|| compile(r"=([^\s;\\]{16,})"));
    let cookies = nested_groups(&HEADER, &COOKIE, text).into_iter();
    let cookies = cookies.filter(|(_, cookie)| value::looks_generated(cookie));
    cookies.map(|(at, _)| Finding { is_sure: false, ..Finding::bare("a cookie", at) }).collect()
}

fn nested_groups<'t>(outer: &Regex, inner: &Regex, text: &'t [u8]) -> Vec<(Range<usize>, &'t str)> {
    let mut found = Vec::new();
    for (Range { start, .. }, part) in groups(outer, text) {
        for (at, piece) in groups(inner, part.as_bytes()) {
            found.push((start + at.start..start + at.end, piece));
        }
    }
    found
}

/// Where the one group of each match is, and its text.
pub(super) fn groups<'t>(pattern: &Regex, text: &'t [u8]) -> Vec<(Range<usize>, &'t str)> {
    let groups = pattern.captures_iter(text).filter_map(|found| {
        let group = found.iter().skip(1).flatten().next()?;
        Some((group.range(), str::from_utf8(group.as_bytes()).ok()?))
    });
    groups.collect()
}
