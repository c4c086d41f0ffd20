//! The real engine on real git. Only the reviewers' Pi is a stand-in.

mod promise;
mod shop;
