//! Files that are not sources, which are shown by their path when the request names them.

use std::cell::LazyCell;

use wf_base::cache::{CacheFile, encode};
use wf_base::path;

use crate::facts::{self, Facts};
use crate::named;
use crate::query::Query;
use crate::render::Mention;

/// A folder of images or data must leave room for the sources.
const MAX_FILES_OF_A_FOLDER: usize = 30;

pub struct Others<'a> {
    pub pages: &'a [Facts<'a>],
    /// The files that are not read, such as settings and templates, or that cannot be mapped.
    pub unread: &'a [String],
    /// This holds the tokens in each of those paths.
    pub token_cache: &'a CacheFile,
}

impl<'a> Others<'a> {
    /// The pages, then the unread files.
    pub fn paths(&self) -> Vec<&'a str> {
        let pages = self.pages.iter().map(|page| page.path);
        pages.chain(self.unread.iter().map(String::as_str)).collect()
    }

    /// The files at the places in `focus`, then those that the query names beyond doubt.
    pub fn requested(&self, focus: &[String], query: &Query) -> Vec<Mention<'a>> {
        let paths = self.paths();
        let mut indexes = Vec::new();
        for place in focus {
            let inside = (0..paths.len()).filter(|&index| path::is_within(paths[index], place));
            indexes.extend(inside.take(MAX_FILES_OF_A_FOLDER));
        }
        for candidates in named::candidates(&paths, query) {
            if let [only] = candidates[..] {
                indexes.push(only);
            }
        }

        let unread_tokens = LazyCell::new(|| self.count_unread_tokens());
        let mut mentions: Vec<Mention<'a>> = Vec::new();
        for index in indexes {
            let tokens = match self.pages.get(index) {
                Some(page) => page.heading_tokens,
                None => unread_tokens[index - self.pages.len()],
            };
            if mentions.iter().all(|mention| mention.path != paths[index]) {
                mentions.push(Mention { path: paths[index], tokens });
            }
        }
        mentions
    }

    /// The tokens in each unread file's line. All are counted at once and cached, because loading
    /// the tokenizer takes several times as long as a warm run.
    pub fn count_unread_tokens(&self) -> Vec<usize> {
        let key = blake3::hash(&encode(&self.unread));
        let count = || self.unread.iter().map(|path| facts::count_heading_tokens(path)).collect();
        self.token_cache.value(key.as_bytes(), count)
    }
}
