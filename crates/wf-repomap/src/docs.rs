//! Which files are docs pages.

use wf_base::path;
use wf_base::role::{Role, is_changelog};

/// How much of a page is read. A changelog can be very long, and what is recent comes first.
pub const READ_BYTES: u64 = 32 << 10;

const PAGE_EXTENSIONS: [&str; 5] = ["adoc", "markdown", "md", "mdx", "rst"];

/// The folders of translations have these names, perhaps with a region as in `pt-BR`.
const LANGUAGE_CODES: [&str; 24] = [
    "ar", "az", "bn", "de", "es", "fa", "fr", "he", "hi", "hu", "id", "it", "ja", "ko", "nl", "pt",
    "ro", "ru", "sv", "th", "tr", "uk", "vi", "zh",
];

/// Whether `file` is prose, by its name.
pub fn is_page(file: &str) -> bool {
    let is_well_known = || is_changelog(file) || path::stem(file).eq_ignore_ascii_case("readme");
    match path::extension(file) {
        // A program may well be called `history` or `changelog`.
        None => is_well_known() && path::name(file).starts_with(char::is_uppercase),
        Some("txt") => is_well_known() || file.starts_with("doc/") || file.starts_with("docs/"),
        Some(extension) => PAGE_EXTENSIONS.contains(&extension),
    }
}

/// Whether a change to the code may need a change to `page`, where `exists` finds other pages.
///
/// Test data and other projects' pages need none. A translation follows its original later, and
/// all of them together can be several times the size of the code.
pub fn is_worth_reading(page: &str, exists: impl Fn(&str) -> bool) -> bool {
    !is_translation(page, exists) && !Role::of_folder(path::folder(page)).ranks_last()
}

/// Whether `page` is in a language's folder, and `exists` finds the same page in English.
fn is_translation(page: &str, exists: impl Fn(&str) -> bool) -> bool {
    path::ancestors(page).any(|folder| {
        let name = path::name(folder);
        let language = name.split(['-', '_']).next().unwrap_or(name);
        if !LANGUAGE_CODES.contains(&language) {
            return false;
        }
        let above = &folder[..folder.len() - name.len()];
        let below = &page[folder.len() + 1..];
        exists(&format!("{above}en/{below}")) || exists(&format!("{above}{below}"))
    })
}
