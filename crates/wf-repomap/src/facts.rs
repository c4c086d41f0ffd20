//! All that the map knows of one file, in the form in which it is cached.
//!
//! Token counts are stored with the text that they count, so a warm run needs no tokenizer. They
//! add up exactly, because o200k never joins text across the places where these pieces meet.

use serde::{Deserialize, Serialize};

use crate::outline::{Definition, Kind, Outline};
use crate::role::Role;
use crate::terms::{self, Indexer, Term};
use crate::walk::Stamp;

/// Borrows from the cache's bytes. The large parts stay encoded until they are needed.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Facts<'a> {
    pub path: &'a str,
    /// `None` if the file was so new that a further edit might not change its stamp.
    pub stamp: Option<Stamp>,
    pub digest: [u8; 16],
    /// `None` if it is not in the map.
    pub language: Option<usize>,
    /// Why it is not in the map, where that is worth telling.
    pub problem: Option<&'a str>,
    pub role: Role,
    pub has_main: bool,
    /// The number of terms in its text.
    pub length: u32,
    pub path_words: usize,
    pub symbol_count: usize,
    /// For `PATH\n`.
    pub heading_tokens: usize,
    /// For `PATH:`.
    pub label_tokens: usize,
    pub terms: &'a [u8],
    symbols: &'a [u8],
    links: &'a [u8],
}

#[derive(Serialize, Deserialize)]
pub struct Symbol<'a> {
    pub name: &'a str,
    pub kind: Kind,
    pub parent: Option<u16>,
    /// Its line in the map, with the line feed.
    pub row: &'a str,
    pub row_tokens: usize,
    /// For ` NAME`.
    pub name_tokens: usize,
    /// For ` NAME\n`.
    pub last_name_tokens: usize,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Links<'a> {
    pub references: Vec<Term>,
    #[serde(borrow)]
    pub imports: Vec<&'a str>,
}

impl<'a> Facts<'a> {
    /// A file that is not in the map.
    pub fn left_out(path: &'a str, problem: Option<&'a str>) -> Self {
        Self { path, problem, ..Self::default() }
    }

    pub fn symbols(&self) -> Vec<Symbol<'a>> {
        postcard::from_bytes(self.symbols).unwrap_or_default()
    }

    pub fn links(&self) -> Links<'a> {
        postcard::from_bytes(self.links).unwrap_or_default()
    }
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("plain data encodes")
}

/// A file's facts but for the token counts, which wait for the tokenizer.
pub struct Draft {
    language: usize,
    role: Role,
    length: u32,
    terms: Vec<u8>,
    definitions: Vec<Definition>,
    links: Vec<u8>,
}

impl Draft {
    pub fn new(
        (path, text): (&str, &str),
        language: usize,
        role: Role,
        Outline { definitions, references, imports }: Outline<'_>,
        indexer: &mut Indexer,
    ) -> Self {
        let (terms, length) = indexer.table(path, text, &definitions);
        let mut references: Vec<_> = references.into_iter().map(terms::exact).collect();
        references.sort_unstable();
        references.dedup();
        let links = encode(&Links { references, imports: imports.iter().map(|i| &**i).collect() });
        Self { language, role, length, terms, definitions, links }
    }

    /// The encoded [`Facts`], with the path, stamp and digest of `identity`.
    pub fn finish(&self, identity: Facts<'_>, count: impl Fn(&str) -> usize) -> Vec<u8> {
        let rows: Vec<_> = (self.definitions.iter())
            .map(|one| format!(" {}{} {}\n", one.line, "  ".repeat(one.depth), one.signature))
            .collect();
        let symbols: Vec<_> = (self.definitions.iter().zip(&rows))
            .map(|(Definition { name, kind, parent, .. }, row)| {
                let name_tokens = count(&format!(" {name}"));
                let last_name_tokens = if name.ends_with(|c: char| c.is_ascii_alphanumeric()) {
                    name_tokens + 1
                } else {
                    count(&format!(" {name}\n"))
                };
                let (kind, parent, row_tokens) = (*kind, *parent, count(row));
                Symbol { name, kind, parent, row, row_tokens, name_tokens, last_name_tokens }
            })
            .collect();
        encode(&Facts {
            language: Some(self.language),
            role: self.role,
            has_main: (symbols.iter())
                .any(|one| one.kind == Kind::Function && matches!(one.name, "main" | "Main")),
            length: self.length,
            path_words: terms::words(identity.path).len(),
            symbol_count: symbols.len(),
            heading_tokens: count(&format!("{}\n", identity.path)),
            label_tokens: count(&format!("{}:", identity.path)),
            terms: &self.terms,
            symbols: &encode(&symbols),
            links: &self.links,
            ..identity
        })
    }
}
