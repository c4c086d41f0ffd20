//! Runs a command in a [`View`] of a project, which keeps the command's writes from the real files.
//!
//! | To | Call | Writes to the project go to |
//! |---|---|---|
//! | see a [`Tree`] in place of the disk | [`View::of`], then [`View::enter`] | an overlay, or else a copy |
//! | see the disk, and load no other checkout's code | [`View::of_disk`] | the disk |
//! | see the disk, and only read it | [`View::run_read_only`] | an overlay, or else nowhere |
//! | experiment over several commands | [`lasting_copy`] | a copy |
//!
//! The machine's [`Level`] says what denies a write: read-only mounts and Landlock on Linux, and
//! Seatbelt on macOS. Each level can keep a command from the network too. Only the child is
//! confined, so the caller can clean up after it.
//!
//! Nothing here knows why a command is run, and nothing parses it.

mod copy;
mod lasting;
mod level;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
mod mount;
#[cfg(target_os = "linux")]
mod network;
#[cfg(target_os = "linux")]
mod overlay;
mod own_code;
mod read_only;
mod scratch;
#[cfg(any(test, not(target_os = "linux")))]
mod seatbelt;
mod site;
mod tools;
mod tree;
mod view;

pub use copy::copy_to_checkout;
pub use lasting::{LastingCopy, lasting_copy};
pub use level::{Cap, Level};
#[cfg(target_os = "linux")]
use linux as system;
pub use read_only::{Ending, Missed, ReadOnly};
pub use scratch::clean_up_after_kills;
#[cfg(not(target_os = "linux"))]
use seatbelt as system;
pub use site::Site;
pub use tree::{Differences, Tree};
pub use view::{Kind, Unavailable, View};
