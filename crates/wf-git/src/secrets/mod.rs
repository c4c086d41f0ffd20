//! What looks like a secret. Pure.
//!
//! Only shapes that are almost never anything else are matched: a false alarm stops the workflow
//! for a person, and teaches them to wave the next one through.

mod names;
mod settings;
mod tokens;
mod urls;
mod value;

use regex::bytes::{Regex, RegexBuilder};
use wf_base::RepoPath;

use names::Kind;

/// Whether a piece of text was there before the change, and so is not its doing.
type IsOld<'a> = &'a dyn Fn(&[u8]) -> bool;

struct Finding {
    /// What it seems to be, such as "a private key".
    what: &'static str,
    /// The offset in the content.
    at: usize,
}

/// Why `content` should not be committed at `path`, in words that never quote it.
pub(crate) fn judge(
    path: &RepoPath,
    is_new_file: bool,
    content: &[u8],
    is_old: IsOld<'_>,
) -> Option<String> {
    let line_at = |at: usize| content[..at].iter().filter(|byte| **byte == b'\n').count() + 1;
    let describe =
        |found: Finding| format!("line {} has what looks like {}", line_at(found.at), found.what);
    if let Some(found) = tokens::find(content, is_old).or_else(|| urls::find(content, is_old)) {
        return Some(describe(found));
    }
    match names::kind_of(path) {
        Kind::Environment => {
            let line = line_at(settings::find_in_environment(content, is_new_file, is_old)?);
            Some(format!("it is an environment file, and line {line} sets a value"))
        }
        Kind::KeyStore if content.is_empty() => None,
        Kind::KeyStore => Some("files of this name hold keys or passwords".to_owned()),
        Kind::Login => settings::find_login(content, is_old).map(describe),
        Kind::Template => settings::find_generated(content, is_old).map(describe),
        Kind::Other => settings::find_by_content(content, is_old).map(describe),
    }
}

fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().expect("the patterns are valid")
}

#[cfg(test)]
mod tests;
