//! All that the map knows of one file, in the form in which it is cached.
//!
//! Token counts are stored with the text that they count, so a warm run needs no tokenizer. They
//! add up exactly, because o200k never joins text across the places where these pieces meet.

use serde::{Deserialize, Serialize};
use wf_base::cache::{Stamp, decode, encode};
use wf_base::role::Role;

use crate::outline::{Definition, Kind, Outline};
use crate::terms::{self, Indexer, Table, Term};

/// The start of a hash of a file's content.
pub type Digest = [u8; 16];

/// The facts borrow from the cache's bytes. The large parts stay encoded until they are needed.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Facts<'a> {
    pub path: &'a str,
    /// `None` if the file was so new that a further edit might not change its stamp.
    pub stamp: Option<Stamp>,
    pub digest: Digest,
    /// An index into the table of languages, or `None` if the file is not a source.
    pub language: Option<usize>,
    pub is_page: bool,
    /// Why it is not in the map, where that is worth telling.
    pub problem: Option<&'a str>,
    pub role: Role,
    pub has_main: bool,
    /// The number of terms in its text.
    pub term_count: u32,
    pub path_word_count: usize,
    pub symbol_count: usize,
    /// The tokens in `PATH\n`, which comes before signatures.
    pub heading_tokens: usize,
    /// The tokens in `PATH:`, which comes before names.
    pub label_tokens: usize,
    /// The table that [`terms::find`] searches.
    pub term_table: &'a [u8],
    symbols: &'a [u8],
    links: &'a [u8],
}

#[derive(Serialize, Deserialize)]
pub struct Symbol<'a> {
    pub name: &'a str,
    pub kind: Kind,
    /// The index of the symbol that this is a member of.
    pub parent: Option<u16>,
    /// Its line in the map, with the line feed.
    pub row: &'a str,
    pub row_tokens: usize,
    /// The tokens in ` NAME`.
    pub name_tokens: usize,
    /// The tokens in ` NAME\n`.
    pub last_name_tokens: usize,
}

/// What ties a file to other files.
#[derive(Default, Serialize, Deserialize)]
pub struct Links<'a> {
    /// The [exact](terms::exact) terms of the names that the file uses, sorted.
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
        decode(self.symbols).unwrap_or_default()
    }

    pub fn links(&self) -> Links<'a> {
        decode(self.links).unwrap_or_default()
    }
}

impl<'a> Symbol<'a> {
    fn new(definition: &'a Definition, row: &'a str) -> Self {
        let name = definition.name.as_str();
        let name_tokens = count_tokens(&format!(" {name}"));
        // A line feed can join punctuation in one token, but never a letter or a digit.
        let last_name_tokens = if name.ends_with(|c: char| c.is_ascii_alphanumeric()) {
            name_tokens + 1
        } else {
            count_tokens(&format!(" {name}\n"))
        };
        Self {
            name,
            kind: definition.kind,
            parent: definition.parent,
            row,
            row_tokens: count_tokens(row),
            name_tokens,
            last_name_tokens,
        }
    }

    /// Whether a program starts here.
    pub fn is_main(&self) -> bool {
        self.kind == Kind::Function && matches!(self.name, "main" | "Main")
    }
}

/// A file's facts without the token counts. Those are added on the calling thread, so that parsing
/// goes on while the tokenizer loads.
pub struct Draft {
    /// This is `None` for a docs page.
    language: Option<usize>,
    role: Role,
    table: Table,
    definitions: Vec<Definition>,
    links: Vec<u8>,
}

impl Draft {
    pub fn new(
        path: &str,
        text: &str,
        language: usize,
        role: Role,
        outline: Outline<'_>,
        indexer: &mut Indexer,
    ) -> Self {
        let table = indexer.table(path, text, &outline.definitions);
        let mut references: Vec<Term> = outline.references.into_iter().map(terms::exact).collect();
        references.sort_unstable();
        references.dedup();
        let imports = outline.imports.iter().map(String::as_str).collect();
        let links = encode(&Links { references, imports });
        Self { language: Some(language), role, table, definitions: outline.definitions, links }
    }

    /// A docs page has only its words.
    pub fn of_page(path: &str, text: &str, indexer: &mut Indexer) -> Self {
        Self {
            language: None,
            role: Role::Auxiliary,
            table: indexer.table(path, text, &[]),
            definitions: Vec::new(),
            links: Vec::new(),
        }
    }

    /// The encoded [`Facts`], with the path, stamp and digest of `file`.
    pub fn finish(&self, file: Facts<'_>) -> Vec<u8> {
        let rows: Vec<String> = self.definitions.iter().map(row_of).collect();
        let mut symbols = Vec::with_capacity(rows.len());
        for (definition, row) in self.definitions.iter().zip(&rows) {
            symbols.push(Symbol::new(definition, row));
        }
        encode(&Facts {
            language: self.language,
            is_page: self.language.is_none(),
            role: self.role,
            has_main: symbols.iter().any(Symbol::is_main),
            term_count: self.table.terms_in_text,
            path_word_count: terms::words(file.path).len(),
            symbol_count: symbols.len(),
            heading_tokens: count_heading_tokens(file.path),
            label_tokens: count_tokens(&format!("{}:", file.path)),
            term_table: &self.table.rows,
            symbols: &encode(&symbols),
            links: &self.links,
            ..file
        })
    }
}

fn row_of(definition: &Definition) -> String {
    let indent = "  ".repeat(definition.depth);
    format!(" {}{indent} {}\n", definition.line, definition.signature)
}

/// The tokens in a line that has only `path`.
pub fn count_heading_tokens(path: &str) -> usize {
    count_tokens(&format!("{path}\n"))
}

fn count_tokens(text: &str) -> usize {
    tiktoken_rs::o200k_base_singleton().count_ordinary(text)
}
