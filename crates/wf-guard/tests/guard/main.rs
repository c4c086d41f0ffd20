//! The guard through its public API. Tests that need a sandbox are in `sandbox-tests/`.

mod corpus;
#[path = "../../sandbox-tests/place.rs"]
mod place;
mod policy;
mod robustness;
