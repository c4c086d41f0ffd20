//! How the files on disk differ from the work, in words for reviewers, the agent and the person.

use wf_state::Omission;

/// Something that is on disk and not in the work.
pub fn omission(omission: &Omission) -> String {
    match omission {
        Omission::Submodules(paths) => format!(
            "Warning: uncommitted edits inside {} are neither reviewed nor committed.",
            paths.list(10)
        ),
        Omission::Reports(paths) => format!(
            "The checks write these, so they are not committed unless staged with `git add`: {}.",
            paths.list(10)
        ),
        Omission::Links(paths) => format!(
            "These are links to this machine's own files, so they are not committed: {}.",
            paths.list(10)
        ),
        Omission::Changes(paths) => format!(
            "The checks ran on what would be committed, which lacks the changes on disk to: {}.",
            paths.list(10)
        ),
    }
}
