//! Keys and tokens that are known by their shape, in any file.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Finding, compile, value};

/// What each is called, and its shape.
const SHAPES: &[(&str, &str)] = &[
    // The first line of a private key in Base64, as Kubernetes and CI settings hold one.
    (
        "a private key",
        r"LS0tLS1CRUdJTiB(?:SU0EgUFJJVkFURS|FQyBQUklWQVRF|QUklWQVRF|PUEVOU1NIIFBSSVZB)[A-Za-z0-9+/]{80,}=*",
    ),
    ("an age secret key", r"AGE-SECRET-KEY-1[A-Z0-9]{58}\b"),
    ("an AWS access key", r"(?:AKIA|ASIA)[A-Z2-7]{16}\b"),
    ("an Azure storage key", r"AccountKey=[A-Za-z0-9+/]{86}=="),
    ("a GitHub token", r"(?:gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{60,})"),
    ("a GitLab token", r"gl(?:pat|rt|dt)-[\w-]{20,}"),
    ("a Slack token", r"xox[abeprs]-\d{8,}-[A-Za-z0-9-]{20,}"),
    ("a Slack webhook", r"hooks\.slack\.com/services/T[A-Z0-9]+/B[A-Z0-9]+/[A-Za-z0-9]{24}"),
    ("a Stripe live key", r"[sr]k_live_[A-Za-z0-9]{24,}"),
    ("a Google API key", r"AIza[\w-]{35}"),
    ("a Google OAuth secret", r"GOCSPX-[\w-]{28}"),
    ("an Anthropic API key", r"sk-ant-[a-z]+\d\d-[\w-]{40,}"),
    ("an OpenAI API key", r"sk-(?:(?:proj|svcacct|admin)-[\w-]{60,}|[A-Za-z0-9]{48}\b)"),
    ("an OpenRouter API key", r"sk-or-v1-[a-f0-9]{64}"),
    ("an npm token", r"npm_[A-Za-z0-9]{36}\b"),
    ("a PyPI token", r"pypi-AgE[\w-]{50,}"),
    ("a RubyGems key", r"rubygems_[a-f0-9]{48}"),
    ("a Docker Hub token", r"dckr_(?:pat|oat)_[\w-]{27,}"),
    ("a Vault token", r"hvs\.CA[\w-]{60,}"),
    ("a Hugging Face token", r"hf_[A-Za-z]{34}\b"),
    ("a SendGrid API key", r"SG\.[\w-]{22}\.[\w-]{43}"),
    ("a DigitalOcean token", r"do[opr]_v1_[a-f0-9]{64}"),
];

pub(super) fn find(text: &[u8]) -> Vec<Finding> {
    static ANY: LazyLock<Regex> = LazyLock::new(|| {
        let shapes: Vec<_> = SHAPES.iter().map(|(_, shape)| format!("({shape})")).collect();
        compile(&shapes.join("|"))
    });
    let tokens = ANY.captures_iter(text).filter_map(|groups| {
        let (token, (what, _)) =
            groups.iter().skip(1).zip(SHAPES).find_map(|(group, shape)| Some((group?, shape)))?;
        let is_real = !ends_in_a_word(&text[..token.start()]) && !is_sample(token.as_bytes());
        is_real.then(|| Finding::bare(what, token.range()))
    });
    tokens.collect()
}

/// An escape such as `\n`, `%20` or a colour code ends in a letter or a digit, and yet is no word.
fn ends_in_a_word(before: &[u8]) -> bool {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        compile(r"(?:\\[a-z0]|\\x[[:xdigit:]]{2}|\\u[[:xdigit:]]{4}|%[[:xdigit:]]{2}|\[[\d;]*m)$")
    });
    let end = &before[before.len().saturating_sub(16)..];
    before.last().is_some_and(u8::is_ascii_alphanumeric) && !ESCAPE.is_match(end)
}

fn is_sample(token: &[u8]) -> bool {
    // Any word turns up by chance in something as long as a key.
    let start = String::from_utf8_lossy(&token[..token.len().min(120)]).to_ascii_lowercase();
    // Azure's storage emulator has one published key.
    value::has_sign_of_a_sample(&start) || start.contains("=eby8vdm02xnocqflq")
}
