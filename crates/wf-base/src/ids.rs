//! The names of things in a repository, as types that cannot be mixed up.

use std::collections::BTreeSet;
use std::path::PathBuf;

use relative_path::RelativePath;

use crate::git;

/// Defines text of one kind. It reads as a `str`, and only `new` makes one.
macro_rules! name {
    ($(#[$doc:meta])* $kind:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(transparent)]
        pub struct $kind(String);

        impl $kind {
            /// Takes the caller's word for what `text` is.
            pub fn new(text: impl Into<String>) -> Self {
                Self(text.into())
            }

            /// The text.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl std::ops::Deref for $kind {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl AsRef<str> for $kind {
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl std::borrow::Borrow<str> for $kind {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl From<$kind> for String {
            fn from(name: $kind) -> Self {
                name.0
            }
        }

        impl PartialEq<&str> for $kind {
            fn eq(&self, other: &&str) -> bool {
                self.0 == *other
            }
        }

        impl std::fmt::Display for $kind {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                out.pad(&self.0)
            }
        }
    };
}

name! {
    /// The content of a project's files: a git tree, or a digest where there is no repository.
    #[derive(Default)]
    TreeId
}

name! {
    /// The full id of a git commit.
    CommitId
}

name! {
    /// A path from the top of the work tree, with `/` between its parts. The default is the top.
    ///
    /// It is never a pattern. A name that is not UTF-8 is written as [`git::decode`] gives it.
    #[derive(Default)]
    RepoPath
}

impl RepoPath {
    /// A path as git prints it with `-z`, or as the system has it.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self(git::decode(bytes))
    }

    /// The path as the system has it, to be joined to the top of a work tree.
    pub fn to_path(&self) -> PathBuf {
        git::to_path(self)
    }

    /// The last part.
    pub fn name(&self) -> &str {
        RelativePath::new(self).file_name().unwrap_or_default()
    }

    /// The folder that it lies in.
    pub fn folder(&self) -> Self {
        Self::new(RelativePath::new(self).parent().map_or("", RelativePath::as_str))
    }

    /// The folders that lead to it, outermost first, without the top.
    pub fn folders(&self) -> impl DoubleEndedIterator<Item = Self> {
        self.trim_end_matches('/').match_indices('/').map(|(end, _)| Self::new(&self[..end]))
    }

    /// The path of `inner` in this folder.
    pub fn join(&self, inner: &str) -> Self {
        Self(RelativePath::new(self).join(inner).into_string())
    }

    /// Where a `link` in this file leads; `None` if that is outside the work tree.
    pub fn follow(&self, link: &str) -> Option<Self> {
        let target = RelativePath::new(&self.folder()).join_normalized(link);
        (!link.starts_with('/') && !target.starts_with("..")).then(|| Self(target.into_string()))
    }

    /// Whether it is one of `places`, or lies in one.
    pub fn is_within(&self, places: &BTreeSet<Self>) -> bool {
        places.contains(self)
            || self.match_indices('/').any(|(end, _)| places.contains(&self[..end]))
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::ffi::OsStrExt;

    use super::*;

    #[test]
    fn any_bytes_come_back() {
        for name in [&b"caf\xE9/\xFF\xF4\x8F"[..], "\u{10FFE9}\u{10FF41}".as_bytes(), b"a\\b\n"] {
            let path = RepoPath::from_bytes(name);
            assert_eq!(path.folder().join(path.name()).to_path().as_os_str().as_bytes(), name);
        }
        assert_eq!(RepoPath::from_bytes("로그인 \\351".as_bytes()), "로그인 \\351");
    }

    #[test]
    fn a_link_is_followed_only_inside_the_work_tree() {
        let follow = |link| RepoPath::new("docs/a.md").follow(link).map(String::from);
        assert_eq!(follow("./b.md").as_deref(), Some("docs/b.md"));
        assert_eq!(follow("../..b.md").as_deref(), Some("..b.md"));
        assert_eq!([follow("../../docs/b.md"), follow("/b.md")], [None, None]);
    }
}
