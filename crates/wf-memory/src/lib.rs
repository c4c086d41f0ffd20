//! Project memory, plans, solutions and the agent's brief.
