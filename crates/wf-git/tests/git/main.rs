//! The crate against real repositories.

mod audit;
mod commit;
mod crash;
mod cycle;
mod fixture;
mod generated;
mod http;
mod hunks;
mod merge;
mod naming;
mod refusal;
mod remote;
mod restore;
mod scenario;
mod trees;
mod whole_cycle;
