//! The content that a Git LFS pointer stands for.

use std::fs::File;
use std::io::{ErrorKind, Read};

use wf_base::file::FileError;
use wf_base::git::to_path;

use crate::{Repo, Result};

/// Of a larger file, only the start is read.
const MOST_BYTES: u64 = 32 << 20;
const LARGEST_POINTER: usize = 1024;

impl Repo {
    /// What a push would upload for `content`, if it is a pointer. LFS stores a file as soon as git
    /// reads it, so content that is missing here came from a server and adds nothing.
    pub(crate) fn lfs_content(&self, content: &[u8]) -> Result<Option<Vec<u8>>> {
        let Some(id) = id_in_pointer(content) else { return Ok(None) };
        let storage = self.config_value("lfs.storage")?.unwrap_or_else(|| "lfs".to_owned());
        let objects = self.common_dir.join(to_path(&storage)).join("objects");
        let place = objects.join(&id[..2]).join(&id[2..4]).join(id);
        let file = match File::open(&place) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            opened => opened.map_err(FileError::io("read", &place))?,
        };
        let mut stored = Vec::new();
        file.take(MOST_BYTES).read_to_end(&mut stored).map_err(FileError::io("read", &place))?;
        Ok(Some(stored))
    }
}

fn id_in_pointer(content: &[u8]) -> Option<&str> {
    if content.len() > LARGEST_POINTER || !content.starts_with(b"version https://git-lfs") {
        return None;
    }
    let mut lines = str::from_utf8(content).ok()?.lines();
    let id = lines.find_map(|line| line.strip_prefix("oid sha256:"))?;
    (id.len() == 64 && id.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(id)
}
