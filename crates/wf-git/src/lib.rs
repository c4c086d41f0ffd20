//! Repository facts, tree ids, diffs, branches, commits and pushes for wf.
