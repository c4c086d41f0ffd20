//! The guard through its public API.

mod corpus;
mod policy;
mod robustness;
mod writes;
