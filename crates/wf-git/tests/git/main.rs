//! The crate against real repositories.

mod commit;
mod crash;
mod cycle;
mod fixture;
mod remote;
mod restore;
mod trees;
