//! A map of a project's sources, ranked for a task and cut to a token budget.
