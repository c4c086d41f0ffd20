//! Finding what a change should not carry to a reviewer or into history.

use std::cell::OnceCell;
use std::path::Path;

use crate::tree::Entry;
use crate::{Change, ChangeKind, Repo, Result, secrets};

/// A larger file is reported. A file kept in LFS counts with the size of its pointer.
pub const MAX_FILE_BYTES: u64 = 5 << 20;

/// How much content is held in memory at a time.
const BATCH_BYTES: u64 = 32 << 20;

/// A file that a person should look at first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sensitive {
    /// From the top of the work tree.
    pub path: String,
    /// The content that was judged, so that a permission can lapse when it changes.
    pub blob: String,
    /// What is wrong with it, as a clause. It never quotes the file.
    pub why: String,
}

impl Repo {
    /// Those of `changes`, which lead from one tree to the other, that add a likely secret, a file
    /// over [`MAX_FILE_BYTES`], or a nested repository that is not a submodule. Sorted by path.
    pub fn screen(&self, from: &str, to: &str, changes: &[Change]) -> Result<Vec<Sensitive>> {
        let paths: Vec<_> = changes.iter().map(|change| &change.path).collect();
        let (before, after) = (self.look_up(from, &paths)?, self.look_up(to, &paths)?);
        let old_file = |path: &str| before[path].as_ref().filter(|e| e.is_file()).map(|e| &*e.id);
        let deleted: Vec<_> = (changes.iter().filter(|change| change.kind == ChangeKind::Deleted))
            .filter_map(|change| old_file(&change.path))
            .collect();
        let mut found = Vec::new();
        let mut report = |path: &str, blob: &str, why| {
            found.push(Sensitive { path: path.to_owned(), blob: blob.to_owned(), why });
        };

        let mut files = Vec::new();
        for (path, entry) in after.iter().filter_map(|(path, entry)| Some((path, entry.as_ref()?)))
        {
            if entry.is_file() && old_file(path) != Some(&entry.id) {
                files.push((&**path, &*entry.id));
            } else if entry.is_submodule()
                && !before[path].as_ref().is_some_and(Entry::is_submodule)
                && !self.is_listed_submodule(to, path)?
            {
                let why = "it is a repository of its own, so a commit would hold none of its files";
                report(path, &entry.id, why.to_owned());
            }
        }

        let sizes = self.object_sizes(&files.iter().map(|(_, id)| *id).collect::<Vec<_>>())?;
        let mut batches = vec![Vec::new()];
        let mut held = 0;
        for ((path, id), size) in files.into_iter().zip(sizes) {
            if size <= MAX_FILE_BYTES {
                held += size;
                batches.resize_with((held / BATCH_BYTES) as usize + 1, Vec::new);
                batches[(held / BATCH_BYTES) as usize].push((path, id));
            } else if !deleted.contains(&id) {
                let (size, limit) = (size.div_ceil(1 << 20), MAX_FILE_BYTES >> 20);
                report(path, id, format!("it is about {size} MiB, over the limit of {limit} MiB"));
            }
        }

        let moved = OnceCell::new();
        for batch in batches {
            let contents =
                self.read_objects(&batch.iter().map(|(_, id)| *id).collect::<Vec<_>>())?;
            for ((path, id), content) in batch.into_iter().zip(contents) {
                let previous = OnceCell::new();
                let is_old = |text: &[u8]| {
                    let previous =
                        previous.get_or_init(|| self.old_text(old_file(path).as_slice()));
                    contains(previous, text)
                        || contains(moved.get_or_init(|| self.old_text(&deleted)), text)
                };
                let is_new = old_file(path).is_none();
                if let Some(why) = secrets::judge(path, is_new, &as_utf8(content), &is_old) {
                    report(path, id, why);
                }
            }
        }
        found.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(found)
    }

    /// The text of these blobs, as far as it fits. What cannot be read excuses nothing.
    fn old_text(&self, ids: &[&str]) -> String {
        let mut held = 0;
        let fits = |(id, size): (&&'_ str, u64)| {
            held += if size <= MAX_FILE_BYTES { size } else { 0 };
            (size <= MAX_FILE_BYTES && held <= BATCH_BYTES).then(|| id.to_string())
        };
        let sizes = self.object_sizes(ids).unwrap_or_default();
        let ids: Vec<_> = ids.iter().zip(sizes).filter_map(fits).collect();
        let contents = self.read_objects(&ids.iter().map(|id| &**id).collect::<Vec<_>>());
        let texts: Vec<_> = contents.unwrap_or_default().into_iter().map(as_utf8).collect();
        String::from_utf8_lossy(&texts.join(&b'\n')).into_owned()
    }

    fn is_listed_submodule(&self, tree: &str, path: &str) -> Result<bool> {
        let blob = format!("--blob={tree}:.gitmodules");
        let listed = self.git(&["config", &blob, "-z", "--get-regexp", r"^submodule\..*\.path$"]);
        let listed = listed.optional_line()?.unwrap_or_default();
        Ok(listed.split('\0').any(|entry| entry.split_once('\n').is_some_and(|(_, p)| p == path)))
    }
}

fn contains(text: &str, piece: &[u8]) -> bool {
    text.contains(&*String::from_utf8_lossy(piece))
}

/// Windows tools save `.env` files as UTF-16.
fn as_utf8(content: Vec<u8>) -> Vec<u8> {
    match content[..] {
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => {
            wf_base::file::decode(&content, Path::new("")).map_or(content, String::into_bytes)
        }
        _ => content,
    }
}
