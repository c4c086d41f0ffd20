//! Which parts of a git diff reviewers read, and in what order.

use wf_base::diff::{File, files};

/// A generated file's diff is shown only up to this size, at which a reviewer can still check it.
const GENERATED_BYTES: usize = 2000;
/// Past this size, neither a data file nor a deleted file is worth reading line by line.
const BULK_BYTES: usize = 40_000;

/// What a file holds, in the order in which reviewers should read it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Content {
    Source,
    /// Documents, and the expected output of tests.
    Supporting,
    Generated,
}

fn content(file: &File<'_>) -> Content {
    let generated = pattern!(
        r"(?x) ( \.lock(file)? | [.-]lock\.(json|ya?ml|hcl) | (^|/)(go(\.work)?\.sum|npm-shrinkwrap\.json|Package\.resolved)
            | \.min\.(js|css) | \.(m?js|css|ts)\.map | \.svg
            | \.pb\.(go|cc|h) | _pb2(_grpc)?\.pyi? | \.(g|freezed)\.dart | [._]generated\.\w+ )$"
    );
    if generated.is_match(&file.path) || has_generated_notice(file) {
        Content::Generated
    } else if pattern!(r"\.(md|rst|adoc|snap)$").is_match(&file.path) {
        Content::Supporting
    } else {
        Content::Source
    }
}

/// Such as "src/cart.ts (+3 -1)".
pub(crate) fn counts(file: &File<'_>) -> String {
    let added = file.lines('+').count();
    let removed = file.lines('-').count();
    format!("{} (+{added} -{removed})", wf_base::text::one_line(&file.path))
}

/// Why it is only listed and not shown, if it is.
pub(crate) fn reason_to_list(file: &File<'_>) -> Option<&'static str> {
    let is_bulky = file.text.len() > BULK_BYTES;
    if content(file) == Content::Generated && file.text.len() > GENERATED_BYTES {
        Some("generated")
    } else if is_bulky && file.is_deleted() {
        Some("deleted")
    } else if is_bulky && pattern!(r"\.(csv|tsv|jsonl|ndjson|geojson|har)$").is_match(&file.path) {
        Some("data")
    } else {
        None
    }
}

/// The files whose new content is no part of the prompt, each with the reason. Nobody expects a
/// lock file to be read.
pub(crate) fn unread(diff: &str) -> Vec<String> {
    let reason = |file: &File<'_>| {
        if file.is_deleted()
            || pattern!(r"(\.lock(file|b)?|[.-]lock\.\w+|\.sum)$").is_match(&file.path)
        {
            None
        } else if file.text.contains("\nBinary files ") {
            Some("binary")
        } else if file.lines('+').any(|line| line.starts_with("oid sha256:")) {
            Some("in Git LFS")
        } else {
            reason_to_list(file)
        }
    };
    files(diff)
        .iter()
        .filter_map(|file| Some(format!("{} ({})", file.path, reason(file)?)))
        .collect()
}

/// Whether the file begins with a generator's notice. One that this change adds to an existing
/// file does not count, since it would take written code out of the prompt.
fn has_generated_notice(file: &File<'_>) -> bool {
    let notice = pattern!(r"^.\W*(@generated\b|.*(?i:generated).*DO NOT EDIT)");
    let mut hunks = file.hunks();
    if !hunks.next().is_some_and(|range| pattern!(r" \+1[, ]").is_match(range)) {
        return false;
    }
    hunks.take(5).any(|line| notice.is_match(line) && (line.starts_with(' ') || file.is_new()))
}

/// The text of each file that is shown, in reading order: source first, generated last.
pub(crate) fn shown_texts(files: &[File<'_>]) -> Vec<String> {
    let mut shown: Vec<_> = files.iter().filter(|file| reason_to_list(file).is_none()).collect();
    shown.sort_by_cached_key(|file| content(file));
    // The diff's last file may lack a final newline, and need not be shown last.
    shown.iter().map(|file| format!("{}\n", file.text.trim_end_matches('\n'))).collect()
}

/// A line for each file of a git diff, with the number of lines added and removed.
pub fn outline(diff: &str) -> Vec<String> {
    files(diff).iter().map(counts).collect()
}
