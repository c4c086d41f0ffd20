//! Secrets inside Base64, as Kubernetes and the settings of CI hold them.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use regex::bytes::Regex;

use super::{Finding, compile};

pub(super) fn find(text: &[u8]) -> Vec<Finding> {
    static RUN: LazyLock<Regex> = LazyLock::new(|| {
        let (digit, next_line) = ("[A-Za-z0-9+/]", r"\r?\n[+-]?[ \t]*");
        compile(&format!(
            "[A-Za-z]{digit}{{31,}}(?:{next_line}{digit}{{32,}})*(?:{next_line}{digit}+=+\\B|=*)"
        ))
    });
    let found = RUN.find_iter(text).filter_map(|run| {
        // The letter of an escape such as `\n` is no part of it.
        let start = run.start() + usize::from(text[..run.start()].ends_with(b"\\"));
        let lines = str::from_utf8(&text[start..run.end()]).ok()?.lines();
        let digits: String = lines.map(|it| it.trim_start_matches(['+', '-', ' ', '\t'])).collect();
        let inner = super::find(text_of(&digits)?.as_bytes()).into_iter().next()?;
        Some(Finding { from: start, secret: start..run.end(), ..inner })
    });
    found.collect()
}

/// The text that `digits` stand for, if they are Base64 and it is text.
pub(super) fn text_of(digits: &str) -> Option<String> {
    let bytes = STANDARD_NO_PAD.decode(digits.trim_end_matches('=')).ok()?;
    let text = String::from_utf8(bytes).ok()?;
    text.chars().all(|it| !it.is_control() || it.is_ascii_whitespace()).then_some(text)
}
