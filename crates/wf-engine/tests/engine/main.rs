//! The real engine on real git. Only the reviewers' Pi is a stand-in.

mod authors;
mod checks;
mod commands;
mod daily;
mod delivery;
mod door;
mod evidence;
mod guest;
mod history;
mod ownership;
mod promise;
mod proof;
mod rebase;
mod review;
mod shop;
mod slips;
mod starting;
mod store;
mod views;
mod worktrees;
