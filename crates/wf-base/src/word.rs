//! Enums whose values people and models type, in whichever spelling comes to them.

use crate::text::{one_line, shorten};

/// A word that is not one of those expected. Its text lists them.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UnknownWord(String);

/// The place of `given` among `names`, overlooking case, `-`, `_` and a plural `s`.
pub fn find(given: &str, names: &[&str], what: &str) -> Result<usize, UnknownWord> {
    let bare = given.trim().replace(['-', '_'], "").to_lowercase();
    let is_meant =
        |name: &&str| name.trim_end_matches('s').eq_ignore_ascii_case(bare.trim_end_matches('s'));
    names.iter().position(is_meant).ok_or_else(|| {
        let given = shorten(&one_line(given), 80);
        UnknownWord(format!("\"{given}\" is not {what}; use one of: {}", names.join(", ")))
    })
}

/// Defines an enum that is read with [`find`](crate::word::find) and written by its names.
#[macro_export]
macro_rules! words {
    ($(#[$doc:meta])* $kind:ident, $what:literal { $($(#[$about:meta])* $variant:ident = $name:literal,)* }) => {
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
                Ok(Self::ALL[$crate::word::find(given, &[$($name),*], $what)?])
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
