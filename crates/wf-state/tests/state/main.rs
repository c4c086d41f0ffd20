//! The state machine against a simulated world, and the store against real files.

mod cycle;
mod plans;
mod properties;
mod task_list;
mod world;
