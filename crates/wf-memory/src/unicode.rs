//! One spelling for text that looks the same. macOS stores "한" and "é" in pieces, and text copied
//! from the web has no-break spaces and full-width letters.

use std::borrow::Cow;

use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfkc_quick};

/// `text` in the form in which it is compared. What is stored and shown stays as it was typed.
pub fn fold(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfkc_quick(text.chars()) == IsNormalized::Yes {
        return Cow::Borrowed(text);
    }
    Cow::Owned(text.nfkc().collect())
}
