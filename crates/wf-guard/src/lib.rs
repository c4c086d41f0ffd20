//! Decides which tool calls a stage permits, and confines shell commands.
