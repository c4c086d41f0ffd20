//! The files in which the map keeps its work between runs.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use wf_base::cache::CacheFile;

use crate::language::LANGUAGES;

/// Raise this when a change to the code alters what is cached. A change to a query needs no such
/// step, because the queries are part of the version.
const FORMAT: u32 = 3;

pub struct Cache {
    /// A log with the facts of each source file and page. They are appended as files are parsed, so a run
    /// that is killed keeps what it did.
    pub facts: CacheFile,
    /// The dependencies between the files, which hold until a source or a manifest changes.
    pub graph: CacheFile,
    /// The recent commits, which hold until HEAD moves.
    pub history: CacheFile,
    /// The tokens in the paths of the files that are never read, which hold until that list changes.
    pub paths: CacheFile,
}

impl Cache {
    /// The packages of one repository may share `folder`, so each root has its own files.
    pub fn new(folder: Option<&Path>, root: &Path) -> Self {
        let queries: Vec<_> = LANGUAGES.iter().map(|language| language.queries).collect();
        let version = (FORMAT, env!("CARGO_PKG_VERSION"), queries);
        let root_id = crc32fast::hash(root.as_os_str().as_bytes());
        let file = |extension: &str| {
            let path = folder.map(|folder| folder.join(format!("{root_id:08x}.{extension}")));
            CacheFile::new(path, &version)
        };
        Self {
            facts: file("facts"),
            graph: file("graph"),
            history: file("history"),
            paths: file("paths"),
        }
    }
}
