//! Preflight, the reviewer panel, reply parsing and the findings ledger.
