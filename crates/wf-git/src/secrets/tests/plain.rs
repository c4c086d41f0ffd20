//! How many plain secrets are found, whatever their random characters happen to be.

use regex::{Captures, Regex};

use super::check;

const TRIES: u64 = 20;

fn alphabet(name: &str) -> String {
    let (lower, digits) = ("abcdefghijklmnopqrstuvwxyz", "0123456789");
    let upper = lower.to_uppercase();
    match name {
        "digits" => digits.to_owned(),
        "hex" | "uuid" => format!("abcdef{digits}"),
        "letters" => lower.to_owned(),
        "lower" => format!("{lower}{digits}"),
        "upper" => format!("{upper}234567"),
        "django" => format!("{lower}{digits}!@#$%^&*(-_=+)"),
        "mixed" => format!("{lower}{upper}{digits}"),
        "url" => format!("{lower}{upper}{digits}-_"),
        "base" => format!("{lower}{upper}{digits}+/"),
        "symbols" => format!("{lower}{upper}{digits}!@#$%^&*()-_=+[]{{}}<>:?"),
        _ => panic!("there is no alphabet {name}"),
    }
}

/// Each file's path and content, with the random characters that follow from `seed`.
fn files(mut seed: u64) -> Vec<(String, String)> {
    let blank = Regex::new(r"«([a-z]+)(\d*)»").unwrap();
    let filled = blank.replace_all(include_str!("plain.txt"), |blank: &Captures<'_>| {
        let alphabet = alphabet(&blank[1]).into_bytes();
        let mut next = || {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            char::from(alphabet[(seed >> 33) as usize % alphabet.len()])
        };
        let mut run = |length| (0..length).map(|_| next()).collect::<String>();
        match blank[2].parse() {
            Ok(length) => run(length),
            Err(_) => [8, 4, 4, 4, 12].map(run).join("-"),
        }
    });
    let files = filled.split("\n== ").skip(1).map(|file| file.split_once('\n').unwrap());
    files.map(|(path, content)| (path.to_owned(), format!("{content}\n"))).collect()
}

#[test]
fn plain_secret_files_are_found() {
    let all: Vec<_> = (0..TRIES).flat_map(files).collect();
    let missed: Vec<_> = all.iter().filter(|(path, text)| check(path, text).is_none()).collect();
    // Now and then, a short random password comes out like a word.
    assert!(missed.len() * 200 <= all.len(), "{missed:#?}");
    for (path, _) in &missed {
        assert!(missed.iter().filter(|(other, _)| other == path).count() <= 2, "{missed:#?}");
    }
}
