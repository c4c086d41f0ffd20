//! The crate against real repositories.

mod audit;
mod commit;
mod crash;
mod cycle;
#[path = "../../test-support/fixture.rs"]
mod fixture;
mod generated;
mod http;
mod hunks;
mod merge;
mod naming;
mod refusal;
mod remote;
mod restore;
#[path = "../../test-support/scenario.rs"]
mod scenario;
mod trees;
#[path = "../../test-support/whole_cycle.rs"]
mod whole_cycle;
