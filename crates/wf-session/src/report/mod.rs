//! What the commands show to people and to programs. Programs rely on the JSON's keys and words:
//! add to them, and never change them.

pub mod delivery;
pub mod list;
pub mod settings;
pub mod status;
pub mod story;
mod usage;
pub mod verify;
pub mod widget;
