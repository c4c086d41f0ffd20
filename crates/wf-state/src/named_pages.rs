//! The pages that a task names. No test notices when one of them is forgotten.

use wf_base::{RepoPath, path, role};

use crate::{Workflow, plan_text};

/// Tools put a changelog together from the files in these.
const FRAGMENT_FOLDERS: &str = ".changeset .changes .changelog changelog changelog.d changelogs \
    changes news newsfragments releasenotes";

/// A page that a task names in order to have it changed. Others are as often named to be read.
#[derive(Clone, Copy, Debug)]
pub enum NamedPage {
    /// Any README.
    Readme,
    /// The changelog, whatever it is called.
    Changelog,
}

impl NamedPage {
    /// Its file among `files`, unless one of the `changed` files answers for it.
    pub fn unchanged(self, files: &[RepoPath], changed: &[RepoPath]) -> Option<RepoPath> {
        let is_page = |file: &&RepoPath| role::is_docs(file) && self.is(file);
        let page = files.iter().filter(is_page).min_by_key(|page| page.matches('/').count())?;
        let is_changed = changed.iter().any(|file| is_page(&file) || self.is_made_from(file));
        (!is_changed).then(|| page.clone())
    }

    fn is(self, file: &str) -> bool {
        match self {
            Self::Readme => path::stem(file).eq_ignore_ascii_case("readme"),
            Self::Changelog => role::is_changelog(file),
        }
    }

    fn is_made_from(self, file: &str) -> bool {
        let mut folders = path::folder(file).split('/');
        let has_fragments = |name| FRAGMENT_FOLDERS.split(' ').any(|it| it == name);
        matches!(self, Self::Changelog) && folders.any(has_fragments)
    }
}

impl Workflow {
    /// The pages that the task names outside code blocks, which is where a forge's text stands.
    pub fn named_pages(&self) -> Vec<NamedPage> {
        let words = plan_text::prose(&self.start.description).flat_map(str::split_whitespace);
        let words = words.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
        // A path or a URL is more likely something to read, and may be another project's.
        let words = words.filter(|word| !word.contains('/'));
        // "Changes", "news" and "history" are everyday words, unless they are a file's name.
        let names = Vec::from_iter(words.filter(|word| {
            role::is_docs(word) || ["readme", "changelog"].contains(&&*word.to_lowercase())
        }));
        let is_named = |page: &NamedPage| names.iter().any(|name| page.is(name));
        [NamedPage::Readme, NamedPage::Changelog].into_iter().filter(is_named).collect()
    }
}
