//! How the files on disk differ from the work, in words for reviewers, the agent and the person.

use wf_base::text;
use wf_state::Omission;

/// Something that is not in the work, though one might take it to be.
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
        Omission::Ignored(paths) => format!(
            "Git ignores these files, so what the agent wrote in them is not in the commit, and \
             the checks ran without it: {}. If the work needs one, change .gitignore or use \
             `git add -f`.",
            paths.list(10)
        ),
        Omission::Executable(paths) => format!(
            "core.fileMode is off, so these are not executable in the commit, nor were they for \
             the checks: {}. If one has to be, use `git add --chmod=+x`.",
            paths.list(10)
        ),
        Omission::Unrecordable(paths) => format!(
            "Git records neither empty folders nor who may read and write a file, so the checks \
             had these as a clone would: {}. Put a file such as .gitkeep in a folder, or have the \
             code set up what it needs.",
            paths.list(10)
        ),
        Omission::Leftovers(paths) => {
            format!("Warning: the work adds what looks like scratch: {}.", paths.list(10))
        }
        Omission::Pages(paths) => format!(
            "Warning: the task names these pages, and the work does not change them: {}.",
            text::list(paths, 10)
        ),
        Omission::LineEndings(paths) => format!(
            "Warning: the line endings (CRLF or LF) were rewritten throughout {}. Unless that is \
             meant, put them back.",
            paths.list(10)
        ),
    }
}
