//! The mechanisms that deny a write, and which of them this machine has.

use crate::system;

/// How a command is kept from writing, and from the network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Level {
    /// A read-only mount of the project, and Landlock for the rest of the machine.
    BindAndLandlock,
    /// A read-only mount of the project.
    Bind,
    /// Landlock alone, which does not cover modes and timestamps.
    Landlock,
    /// macOS's `sandbox-exec`.
    Seatbelt,
    /// Not at all.
    None,
}

impl Level {
    /// The level that a command gets on this machine. It tries a mount in a short-lived child.
    pub fn detect(cap: Cap) -> Self {
        cap.levels().into_iter().find(|level| system::works(*level)).unwrap_or(Self::None)
    }

    /// Whether [`Self::detect`] would find any. With Landlock this takes one system call.
    pub fn any_works(cap: Cap) -> bool {
        let levels = cap.levels();
        levels.contains(&Self::Landlock) || levels.into_iter().any(system::works)
    }

    /// Whether it has namespaces, and so a loopback for a command that is kept from the network.
    pub(crate) fn mounts(self) -> bool {
        matches!(self, Self::BindAndLandlock | Self::Bind)
    }
}

/// Which mechanisms may be used. It exists to test the weaker levels.
///
/// A cap opens no way out: nothing but a read starts without a sandbox, and a command that is
/// confined stays so whatever it starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cap {
    /// The best that the machine has.
    Best,
    /// This level or none.
    Only(Level),
}

impl Cap {
    /// Reads the value of `WF_SANDBOX`: `bind`, `landlock` or `none`. Anything else is no cap.
    pub fn from_variable(value: Option<&str>) -> Self {
        match value {
            Some("bind") => Self::Only(Level::Bind),
            Some("landlock") => Self::Only(Level::Landlock),
            Some("none") => Self::Only(Level::None),
            _ => Self::Best,
        }
    }

    /// The levels worth trying, strongest first.
    pub(crate) fn levels(self) -> Vec<Level> {
        let mut levels = system::candidates();
        if let Self::Only(only) = self {
            levels.retain(|level| *level == only);
        }
        levels
    }
}
