//! Token counts without a tokenizer, which takes longer to load than wf takes to run.

/// An estimate of the tokens in `text` that errs on the high side.
pub fn estimate_tokens(text: &str) -> usize {
    let mut twelfths = 0;
    let mut previous = '\n';
    for character in text.chars() {
        twelfths += cost_in_twelfths(previous, character);
        previous = character;
    }
    twelfths.div_ceil(12)
}

/// The cost of `character` in twelfths of a token. It is a whole token where a tokenizer tends to
/// begin a new one, and less where it tends to go on with the `previous` character's.
fn cost_in_twelfths(previous: char, character: char) -> usize {
    match character {
        'a'..='z' if previous.is_ascii_alphabetic() => 2,
        'A'..='Z' if previous.is_ascii_uppercase() => 6,
        '0'..='9' if previous.is_ascii_digit() => 4,
        // A space joins the word after it for nothing, but before a number it is a token too.
        '0'..='9' if previous == ' ' => 24,
        ' ' if previous == '\n' => 12,
        ' ' if previous == ' ' => 2,
        ' ' => 0,
        _ if character.len_utf8() <= 2 => 12,
        _ if character.len_utf8() == 3 => 18,
        _ => 36,
    }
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
            let estimate = estimate_tokens(text);
            let real = tokenizer.encode_ordinary(text).len();
            assert!((real..=real * 3).contains(&estimate), "{estimate} for {real}: {text}");
        }
    }
}
