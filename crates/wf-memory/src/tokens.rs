//! Token counts without a tokenizer, which takes longer to load than wf takes to run.

/// An estimate of the tokens in `text` that errs on the high side.
pub fn estimate_tokens(text: &str) -> usize {
    // In twelfths of a token. A character costs a whole one where a tokenizer tends to begin anew.
    let mut twelfths: usize = 0;
    let mut previous = '\n';
    for character in text.chars() {
        twelfths += match character {
            'a'..='z' if previous.is_ascii_alphabetic() => 2,
            'A'..='Z' if previous.is_ascii_uppercase() => 6,
            '0'..='9' if previous.is_ascii_digit() => 4,
            '0'..='9' if previous == ' ' => 24,
            ' ' if previous == '\n' => 12,
            ' ' if previous == ' ' => 2,
            ' ' => 0,
            _ => match character.len_utf8() {
                1 | 2 => 12,
                3 => 18,
                _ => 36,
            },
        };
        previous = character;
    }
    twelfths.div_ceil(12)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_estimate_is_never_under_a_real_count_nor_far_over() {
        let tokenizer = tiktoken_rs::o200k_base().unwrap();
        for text in [
            "A quote inside a field is doubled, not backslash-escaped. Rows end with CRLF.",
            "Die Zeitüberschreitung tritt auf, wenn die Datenbankverbindung fehlt.",
            "로그인 토큰은 만료되기 전에 갱신해야 합니다",
            "ログインのトークンは期限が切れる前に更新する",
            "登录令牌必须在过期之前刷新",
            "fn main() {\n    let x = a[0] + b?.c;\n\tprintln!(\"{x:?}\");\n}\n",
            "5e6f7a8b1a2b3c4d9f0e dGhpcyBpcyBiYXNlNjQgZGF0YQ== 1 2 3 2026-03-02",
            "🎉 ✅ 🧠 done",
            include_str!("tokens.rs"),
        ] {
            let (estimate, real) = (estimate_tokens(text), tokenizer.encode_ordinary(text).len());
            assert!((real..=real * 3).contains(&estimate), "{estimate} for {real}: {text}");
        }
    }
}
