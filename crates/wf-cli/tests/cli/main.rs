//! The `wf` program from a terminal. Reviewers are real Pi on a scripted model, which
//! `scripts/test` installs.

mod conventions;
mod cycle;
mod docs;
mod files;
mod guard;
mod stored;
mod terminal;
