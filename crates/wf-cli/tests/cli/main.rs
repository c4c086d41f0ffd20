//! The `wf` program from a terminal. Reviewers are real Pi on a scripted model, which
//! `scripts/test` installs, or in a [`shop::Shop`] a script.

mod conventions;
mod crashes;
mod cycle;
mod docs;
mod files;
mod git_settings;
mod going_back;
mod guard;
mod repositories;
mod rounds;
mod shipping;
mod shop;
mod start_gate;
mod stored;
mod terminal;
