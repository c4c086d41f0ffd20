//! Taking secrets out of free text.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::path::Path;

use super::local;

/// Replaces each likely secret in a text with [`Censor::WITHHELD`].
///
/// The default one knows secrets only by how they look.
#[derive(Clone, Default)]
pub struct Censor {
    values: Vec<String>,
}

impl Censor {
    /// What stands in a secret's place.
    pub const WITHHELD: &str = "[secret withheld]";

    /// A censor that also knows this machine's own secrets by value: those in the environment
    /// `variables`, and those in files such as `.env` near the `top` of the work tree.
    pub fn new(top: &Path, variables: impl IntoIterator<Item = (String, String)>) -> Self {
        Self { values: local::secrets(top, variables).into_iter().collect() }
    }

    /// `text` without its secrets, borrowed if it has none. It keeps every other byte, and its
    /// number of lines.
    pub fn apply<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let mut text = Cow::Borrowed(text);
        // With one secret gone, what stood next to it may show itself as another.
        while let Some(censored) = self.once(&text) {
            text = Cow::Owned(censored);
        }
        text
    }

    /// Why `content` should not be committed, if it gains one of this machine's generated secrets.
    pub(crate) fn judge(&self, content: &str, is_old: super::IsOld<'_>) -> Option<String> {
        let generated = self.values.iter().filter(|value| super::value::looks_generated(value));
        let mut places = generated.filter_map(|value| Some((content.find(value)?, value)));
        let (at, _) = places.find(|(_, value)| !is_old(value.as_bytes()))?;
        let line = content[..at].matches('\n').count() + 1;
        Some(format!("line {line} has a secret from this machine's settings"))
    }

    fn once(&self, text: &str) -> Option<String> {
        let places_of = |piece: &str| -> Vec<_> {
            text.match_indices(piece).map(|(at, _)| at..at + piece.len()).collect()
        };
        let mut secrets: Vec<_> =
            super::find(text.as_bytes()).into_iter().map(|found| found.secret).collect();
        secrets.extend(self.values.iter().flat_map(|value| places_of(value)));
        // The mark has the word "secret" in it, and is no key.
        let marks = places_of(Self::WITHHELD);
        let cuts_a_mark = |at: usize| {
            marks.get(marks.partition_point(|mark| mark.end <= at)).is_some_and(|it| it.start < at)
        };
        secrets.retain(|secret| !cuts_a_mark(secret.start) && !cuts_a_mark(secret.end));
        if secrets.is_empty() {
            return None;
        }
        let mut censored = String::with_capacity(text.len());
        let mut done = 0;
        for secret in merged(secrets) {
            let start = text.floor_char_boundary(secret.start).max(done);
            censored.push_str(&text[done..start]);
            done = text.ceil_char_boundary(secret.end);
            withhold(&text[start..done], &mut censored);
        }
        censored.push_str(&text[done..]);
        (censored != text).then_some(censored)
    }
}

impl fmt::Debug for Censor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Censor").finish_non_exhaustive()
    }
}

fn merged(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    ranges
}

/// Each further line keeps its indent and its mark, so that a diff stays a diff.
fn withhold(secret: &str, censored: &mut String) {
    censored.push_str(Censor::WITHHELD);
    for (at, _) in secret.match_indices('\n') {
        censored.push_str(if secret[..at].ends_with('\r') { "\r\n" } else { "\n" });
        let line = secret[at + 1..].lines().next().unwrap_or_default();
        let rest = line.strip_prefix(['+', '-']).unwrap_or(line).trim_start();
        censored.push_str(&line[..line.len() - rest.len()]);
        if !rest.is_empty() {
            censored.push_str(Censor::WITHHELD);
        }
    }
}
