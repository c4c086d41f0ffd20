//! What looks like a secret. One set of rules serves the screen of files and the [`Censor`] of text.
//!
//! Only shapes that are almost never anything else are matched: a false alarm stops the workflow
//! for a person, and teaches them to wave the next one through.

mod censor;
mod encoded;
mod files;
mod keys;
mod local;
mod names;
mod places;
mod private_keys;
mod settings;
mod tokens;
mod urls;
mod value;

use std::cell::LazyCell;
use std::ops::Range;

use regex::bytes::{Regex, RegexBuilder};
use wf_base::RepoPath;

pub use censor::Censor;

/// Whether a piece of text was there before the change, and so is not its doing.
type IsOld<'a> = &'a dyn Fn(&[u8]) -> bool;

struct Finding {
    /// What it seems to be, such as "a private key".
    what: &'static str,
    /// Where the secret itself is.
    secret: Range<usize>,
    /// Where its key or user name starts.
    from: usize,
    /// Tests and docs are full of what only may be a secret.
    is_sure: bool,
}

impl Finding {
    fn bare(what: &'static str, secret: Range<usize>) -> Self {
        Self { what, from: secret.start, secret, is_sure: true }
    }

    /// This finding, if what stands in the place of a password seems to be a real one.
    fn if_password(self, password: &str) -> Option<Self> {
        let is_sure = value::looks_generated(password);
        (is_sure || value::looks_chosen(password)).then_some(Self { is_sure, ..self })
    }

    /// A word or a number can be anywhere in the old text by chance, so it is old only with its key.
    fn is_old(&self, content: &[u8], is_old: IsOld<'_>) -> bool {
        let secret = &content[self.secret.clone()];
        is_old(&content[self.from..self.secret.end])
            || (value::looks_generated(&String::from_utf8_lossy(secret)) && is_old(secret))
    }
}

/// The secrets that show themselves in any text, the surest kinds first.
fn find(text: &[u8]) -> Vec<Finding> {
    let rules =
        [private_keys::find, tokens::find, urls::find, places::find, settings::find, encoded::find];
    rules.iter().flat_map(|rule| rule(text)).collect()
}

/// Why `content` should not be committed at `path`, in words that never quote it.
pub(crate) fn judge(
    path: &RepoPath,
    is_new_file: bool,
    content: &[u8],
    is_old: IsOld<'_>,
) -> Option<String> {
    let kind = names::kind_of(path);
    if kind == names::Kind::KeyStore && !content.is_empty() {
        return Some("files of this name hold keys or passwords".to_owned());
    }
    let line_at = |at: usize| content[..at].iter().filter(|byte| **byte == b'\n').count() + 1;
    if kind == names::Kind::Environment
        && let Some(at) = files::find_in_environment(content, is_new_file, is_old)
    {
        return Some(format!("it is an environment file, and line {} sets a value", line_at(at)));
    }
    let is_sample = LazyCell::new(|| names::is_for_samples(path));
    let mut found = find(content).into_iter().chain(files::find(kind, content));
    let found = found.find(|it| (it.is_sure || !*is_sample) && !it.is_old(content, is_old))?;
    Some(format!("line {} has what looks like {}", line_at(found.from), found.what))
}

fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().expect("the patterns are valid")
}

/// Whether `word` is one of the words of `list`.
fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

#[cfg(test)]
mod tests;
