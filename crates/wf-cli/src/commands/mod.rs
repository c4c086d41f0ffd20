//! One module for each group of subcommands.

pub mod checks;
pub mod context;
pub mod cycle;
pub mod delivery;
pub mod doctor;
pub mod guard;
pub mod hook;
pub mod memory;
pub mod repomap;
pub mod run;
pub mod settings;
pub mod verify;
