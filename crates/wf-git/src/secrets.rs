//! What looks like a secret. Pure.
//!
//! Only shapes that are almost never anything else are matched: a false alarm stops the workflow
//! for a person, and teaches them to wave the next one through.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use crate::path;

/// What each is called, and its shape.
const SHAPES: [(&str, &str); 21] = [
    (
        "a private key",
        r#"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----(?:[\s"'+,.#*/>]|\\+[nr]|[A-Za-z-]+: [^\n\\]*)*[A-Za-z0-9+/]{40,}(?:[A-Za-z0-9+/=\s]|\\+[nr])*"#,
    ),
    ("a private key", r"Private-Lines: \d+\s+[A-Za-z0-9+/]{40,}"),
    ("an age secret key", r"\bAGE-SECRET-KEY-1[A-Z0-9]{58}\b"),
    ("an AWS access key", r"\b(?:AKIA|ASIA)[A-Z2-7]{16}\b"),
    ("an AWS secret key", r#"(?i:aws_?secret_?access_?key)["']?\s*[=:]\s*["']?[A-Za-z0-9+/]{40}"#),
    ("an Azure storage key", r"\bAccountKey=[A-Za-z0-9+/]{86}=="),
    ("a GitHub token", r"\b(?:gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{60,})"),
    ("a GitLab token", r"\bgl(?:pat|rt|dt)-[\w-]{20,}"),
    ("a Slack token", r"\bxox[abeprs]-\d{8,}-[A-Za-z0-9-]{20,}"),
    ("a Slack webhook", r"hooks\.slack\.com/services/T[A-Z0-9]+/B[A-Z0-9]+/[A-Za-z0-9]{24}"),
    ("a Stripe live key", r"\b[sr]k_live_[A-Za-z0-9]{24,}"),
    ("a Google API key", r"\bAIza[\w-]{35}"),
    ("a Google OAuth secret", r"\bGOCSPX-[\w-]{28}"),
    ("an Anthropic API key", r"\bsk-ant-[a-z]+\d\d-[\w-]{40,}"),
    ("an OpenAI API key", r"\bsk-(?:(?:proj|svcacct|admin)-[\w-]{60,}|[A-Za-z0-9]{48}\b)"),
    ("an OpenRouter API key", r"\bsk-or-v1-[a-f0-9]{64}"),
    ("an npm token", r"\bnpm_[A-Za-z0-9]{36}\b"),
    ("a PyPI token", r"\bpypi-AgE[\w-]{50,}"),
    ("a Hugging Face token", r"\bhf_[A-Za-z]{34}\b"),
    ("a SendGrid API key", r"\bSG\.[\w-]{22}\.[\w-]{43}"),
    ("a DigitalOcean token", r"\bdo[opr]_v1_[a-f0-9]{64}"),
];

/// Lower-case signs that a match is only there to show the shape.
const PLACEHOLDERS: [&str; 9] = [
    "example",
    "xxxxxx",
    "000000",
    "123456",
    "abcdef",
    "placeholder",
    "redacted",
    "your_",
    "your-",
];

/// Parts of a name that mark a `.env` file as a template, or as encrypted.
const HARMLESS_ENV: [&str; 16] = [
    "example", "examples", "sample", "template", "tmpl", "tpl", "dist", "default", "defaults",
    "schema", "vault", "enc", "age", "gpg", "sops", "md",
];

const SOURCE_EXTENSIONS: [&str; 10] =
    ["js", "mjs", "cjs", "ts", "mts", "py", "rb", "go", "rs", "php"];

/// Why `content` should not be committed at `path`, in words that never quote it.
/// `is_old` says whether a piece of text was there before the change, and so is not its doing.
pub(crate) fn judge(
    path: &str,
    is_new_file: bool,
    content: &[u8],
    is_old: &dyn Fn(&[u8]) -> bool,
) -> Option<String> {
    let line_at = |at: usize| content[..at].iter().filter(|byte| **byte == b'\n').count() + 1;
    if let Some((what, at)) = find_token(content, is_old) {
        return Some(format!("line {} has what looks like {what}", line_at(at)));
    }
    let name = path::split(path).1.to_ascii_lowercase();
    if is_env_file(&name) {
        // A project that already commits this file keeps plain settings in it.
        let counts = |key: &str| is_new_file || names_a_secret(key);
        let mut lines = content.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii);
        let at =
            lines.position(|line| key_set_by(line).is_some_and(|k| counts(&k)) && !is_old(line))?;
        return Some(format!("it is an environment file, and line {} sets a value", at + 1));
    }
    let is_store = matches!(&*name, ".netrc" | "_netrc" | ".pgpass" | ".git-credentials")
        || [".p12", ".pfx", ".jks", ".keystore", ".kdbx"].iter().any(|end| name.ends_with(end));
    if is_store && !content.is_empty() && name != "debug.keystore" {
        return Some("files of this name hold keys or passwords".to_owned());
    }
    None
}

fn find_token(content: &[u8], is_old: &dyn Fn(&[u8]) -> bool) -> Option<(&'static str, usize)> {
    static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        let compile = |shape| RegexBuilder::new(shape).unicode(false).build();
        SHAPES.iter().map(|(_, shape)| compile(shape).expect("the shapes are valid")).collect()
    });
    SHAPES.iter().zip(&*PATTERNS).find_map(|((what, _), pattern)| {
        let mut found = pattern.find_iter(content);
        let real =
            found.find(|m| !is_placeholder(m.as_bytes()) && !is_old(m.as_bytes().trim_ascii()));
        Some((*what, real?.start()))
    })
}

fn is_placeholder(token: &[u8]) -> bool {
    // Any word turns up by chance in something as long as a key.
    let start = String::from_utf8_lossy(&token[..token.len().min(120)]).to_ascii_lowercase();
    // Azure's storage emulator has one published key.
    PLACEHOLDERS.iter().any(|sign| start.contains(sign)) || start.contains("=eby8vdm02xnocqflq")
}

fn is_env_file(name: &str) -> bool {
    let parts: Vec<_> = name.split(['.', '-', '_']).collect();
    (name.ends_with(".env") || parts.starts_with(&["", "env"]) || name == ".dev.vars")
        && !parts.iter().any(|part| HARMLESS_ENV.contains(part))
        && !parts.last().is_some_and(|extension| SOURCE_EXTENSIONS.contains(extension))
}

/// The key, in upper case, if the line gives it a value.
fn key_set_by(line: &[u8]) -> Option<String> {
    let line = String::from_utf8_lossy(line);
    let (key, value) = line.split_once('=')?;
    if line.starts_with('#') || value.trim().trim_matches(['"', '\'']).is_empty() {
        return None;
    }
    Some(key.trim().to_ascii_uppercase())
}

fn names_a_secret(key: &str) -> bool {
    const WORDS: [&str; 9] =
        ["SECRET", "TOKEN", "PASSWORD", "PASSWD", "PASS", "PWD", "KEY", "APIKEY", "CREDENTIALS"];
    let has = |words: &[&str]| key.split(['_', ' ']).any(|part| words.contains(&part));
    has(&WORDS) && !has(&["PUBLIC", "PUBLISHABLE"])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Made here, so that this file does not itself look like a leak.
    fn random(length: usize) -> String {
        "Zq7Lm2Xw9Rt4Kb6Vn3Hs8Dp5".chars().cycle().take(length).collect()
    }

    fn check(path: &str, content: &str) -> Option<String> {
        judge(path, true, content.as_bytes(), &|_| false)
    }

    #[test]
    fn secrets_are_named_but_never_quoted() {
        let begin = "-----BEGIN RSA PRIVATE KEY-----";
        for (secret, what) in [
            (format!("{begin}\n{}\n", random(64)), "a private key"),
            (format!("{begin}\\n{}\\n", random(64)), "a private key"),
            (format!("{begin}\\n\" +\n  \"{}", random(64)), "a private key"),
            (format!("{begin}\r\nProc-Type: 4,ENCRYPTED\r\n\r\n{}", random(64)), "a private key"),
            (format!("AKIA{}", "ZQ7LM2XW".repeat(2)), "an AWS access key"),
            (format!("aws_secret_access_key = {}", random(40)), "an AWS secret key"),
            (format!("ghp_{}", random(36)), "a GitHub token"),
            (format!("glpat-{}", random(20)), "a GitLab token"),
            (format!("xoxb-9182736450-{}", random(30)), "a Slack token"),
            (format!("sk_live_{}", random(24)), "a Stripe live key"),
            (format!("AIza{}", random(35)), "a Google API key"),
            (format!("sk-ant-api03-{}", random(90)), "an Anthropic API key"),
            (format!("sk-proj-{}", random(120)), "an OpenAI API key"),
            (format!("npm_{}", random(36)), "an npm token"),
        ] {
            let why = check("src/a.js", &format!("//\nconst key = \"{secret}\";"));
            assert_eq!(why, Some(format!("line 2 has what looks like {what}")), "{secret}");
        }
    }

    #[test]
    fn talk_about_secrets_is_no_alarm() {
        for text in [
            "if (pem.startsWith('-----BEGIN PRIVATE KEY-----')) return parse(pem);".to_owned(),
            "-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----".to_owned(),
            format!("-----BEGIN PUBLIC KEY-----\n{}", random(64)),
            "AKIAIOSFODNN7EXAMPLE".to_owned(),
            format!("ghp_{}", "x".repeat(36)),
            format!("sk_test_{} task-{}", random(24), random(48)),
            "password = read_password()".to_owned(),
        ] {
            assert_eq!(check("a.txt", &text), None, "{text}");
        }
    }

    #[test]
    fn some_names_are_enough() {
        for name in [".env", "api/.env.local", "prod.env", ".ENV", ".netrc", "a/cert.p12"] {
            assert!(check(name, "A=1").is_some(), "{name}");
        }
        for name in [".env.example", ".env.local.sample", "example.env", ".env.ts", ".envrc", "env"]
        {
            assert_eq!(check(name, "A=1"), None, "{name}");
        }
        assert_eq!(check(".env", "# A=1\nB=\nC=\"\""), None);
    }

    #[test]
    fn a_committed_env_file_may_gain_plain_settings() {
        let edited = |content: &str| judge(".env", false, content.as_bytes(), &|l| l == b"A_KEY=1");
        assert_eq!(edited("A_KEY=1\nPORT=80\nPUBLIC_KEY=a\nMONKEY=1"), None);
        assert!(edited("A_KEY=1\nexport DB_PASSWORD=a").unwrap().contains("line 2"));
    }
}
