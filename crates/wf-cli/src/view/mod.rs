//! A workflow as people and programs see it.

pub mod status;
pub mod story;
pub mod widget;
