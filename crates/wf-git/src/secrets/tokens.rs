//! Keys and tokens that are known by their shape, in any text.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Finding, compile, value};

/// What each is called, and its shape.
const SHAPES: &[(&str, &str)] = &[
    ("an age secret key", r"AGE-SECRET-KEY-1[A-Z0-9]{58}\b"),
    ("an AWS access key", r"(?:AKIA|ASIA)[A-Z2-7]{16}\b"),
    ("an Azure storage key", r"AccountKey=[A-Za-z0-9+/]{86}=="),
    ("a GitHub token", r"(?:gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{60,})"),
    ("a GitLab token", r"gl(?:pat|rt|dt|ptt|cbt|oas|soat|agent)-[\w-]{20,}"),
    ("a Slack token", r"xox[abeprs]-\d{8,}-[A-Za-z0-9-]{20,}"),
    ("a Slack token", r"xapp-\d-[A-Za-z0-9-]{40,}"),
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
    ("a signed web token", r"eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{40,}"),
    ("a Google OAuth token", r"ya29\.[\w.-]{60,}|1//0[\w-]{40,}"),
    ("a webhook's signing secret", r"whsec_[A-Za-z0-9+/]{32,}=*"),
    ("a Discord webhook", r"discord(?:app)?\.com/api/webhooks/\d+/[\w-]{60,}"),
    ("a Teams webhook", r"webhook\.office\.com/webhookb2/[\w@/-]{100,}"),
    ("a Groq API key", r"gsk_[A-Za-z0-9]{48,}"),
    ("an xAI API key", r"xai-[A-Za-z0-9]{60,}"),
    ("a Perplexity API key", r"pplx-[A-Za-z0-9]{48,}"),
    ("a Replicate token", r"r8_[A-Za-z0-9]{37}\b"),
    ("a model provider's API key", r"sk-[a-f0-9]{32}\b|nvapi-[\w-]{60,}|pcsk_\w{60,}"),
    ("a LangSmith key", r"lsv2_(?:pt|sk)_[a-f0-9_]{40,}"),
    ("a Shopify token", r"shp(?:at|ca|pa|ss)_[a-fA-F0-9]{32}"),
    ("a Square token", r"sq0(?:atp|csp)-[\w-]{22,}"),
    ("a Brevo API key", r"xkeysib-[a-f0-9]{64}-\w+"),
    ("a Linear API key", r"lin_api_[A-Za-z0-9]{40}"),
    ("a Notion token", r"ntn_[A-Za-z0-9]{40,}"),
    ("an Atlassian token", r"AT[AC]TT3[\w=-]{100,}"),
    ("a Figma token", r"figd_[\w-]{40,}"),
    ("a Postman API key", r"PMAK-[a-f0-9-]{59}"),
    ("a Databricks token", r"dapi[a-f0-9]{32}\b"),
    ("a Doppler token", r"dp\.(?:pt|st|sa|ct)\.[\w.-]{40,}"),
    ("a Pulumi token", r"pul-[a-f0-9]{40}\b"),
    ("a Grafana token", r"glsa_\w{41}|glc_eyJ[A-Za-z0-9+/]{40,}=*"),
    ("a Sentry token", r"sntry[su]_[\w+/=]{60,}"),
    ("a New Relic key", r"NRAK-[A-Z0-9]{27}"),
    ("a Supabase key", r"sbp_[a-f0-9]{40}|sb_secret_[\w-]{30,}"),
    ("a PlanetScale password", r"pscale_(?:pw|tkn|oauth)_[\w-]{32,}"),
    ("a Netlify token", r"nfp_[A-Za-z0-9]{36}"),
    ("a Heroku token", r"HRKU-[\w-]{36,}"),
    ("a Fly.io token", r"fo1_[\w-]{43}|fm2_[A-Za-z0-9+/]{100,}=*"),
    ("a Tailscale key", r"tskey-[a-z]+-[A-Za-z0-9-]{30,}"),
    ("a 1Password token", r"ops_eyJ[\w+/-]{100,}=*"),
    ("a NuGet API key", r"oy2[a-z0-9]{43}\b"),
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
    let start = String::from_utf8_lossy(&token[..token.len().min(120)]);
    // Azure's storage emulator has one published key, and most sample web tokens have one subject.
    let is_published = ["=Eby8vdM02xNOcqFlq", ".eyJzdWIiOiIxMjM0NTY3ODkw"];
    value::has_sign_of_a_sample(&start) || is_published.iter().any(|it| start.contains(it))
}
