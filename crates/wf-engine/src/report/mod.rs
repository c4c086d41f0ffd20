//! A workflow as people and programs see it. Everything here is a pure function of the workflow.

pub mod status;
pub mod story;
mod usage;
pub mod widget;
