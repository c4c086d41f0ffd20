//! Enums whose values people and models type, in whichever spelling comes to them.

use crate::text::gist;

/// A word that is not one of those expected. Its text lists them.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UnknownWord(String);

/// The place of `given` among `names`, overlooking case, `-`, `_` and a plural `s`.
pub fn find(given: &str, names: &[&str], what: &str) -> Result<usize, UnknownWord> {
    let simplified = given.trim().replace(['-', '_'], "").to_lowercase();
    let singular = simplified.trim_end_matches('s');
    for (index, name) in names.iter().enumerate() {
        if name.trim_end_matches('s').eq_ignore_ascii_case(singular) {
            return Ok(index);
        }
    }
    let shown = gist(given, 80);
    Err(UnknownWord(format!("\"{shown}\" is not {what}; use one of: {}", names.join(", "))))
}

/// Defines an enum that is read with [`find`] and written by its names.
///
/// It takes the enum's name, the words for one of its values in an error (such as `"a category"`),
/// and each variant with its spelling.
#[macro_export]
macro_rules! words {
    (
        $(#[$doc:meta])*
        $kind:ident, $what:literal {
            $($(#[$about:meta])* $variant:ident = $name:literal,)*
        }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(try_from = "String")]
        pub enum $kind {
            $($(#[$about])* #[serde(rename = $name)] $variant,)*
        }

        impl $kind {
            /// Every value.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The spelling used in JSON and in messages.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }

        impl std::fmt::Display for $kind {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                out.pad(self.name())
            }
        }

        impl std::str::FromStr for $kind {
            type Err = $crate::word::UnknownWord;

            fn from_str(given: &str) -> Result<Self, Self::Err> {
                let index = $crate::word::find(given, &[$($name),*], $what)?;
                Ok(Self::ALL[index])
            }
        }

        impl TryFrom<String> for $kind {
            type Error = $crate::word::UnknownWord;

            fn try_from(given: String) -> Result<Self, Self::Error> {
                given.parse()
            }
        }
    };
}
