//! The guard through its public API.

mod corpus;
