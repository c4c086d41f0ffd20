//! Finding what a change should not carry to a reviewer or into history.

use std::borrow::Cow;
use std::cell::LazyCell;

use wf_base::git::Sensitive;
use wf_base::{RepoPath, TreeId, text};

use crate::diff::Delta;
use crate::submodule::{Moved, submodule_commit};
use crate::tree::Entry;
use crate::{Change, Repo, Result, secrets};

/// A larger file is reported. A file kept in LFS counts with the size of its pointer.
pub const MAX_FILE_BYTES: u64 = 5 << 20;

/// How much content is held in memory at a time.
const BATCH_BYTES: u64 = 32 << 20;

impl Repo {
    /// Those of `changes`, which lead from one tree to the other, that add a likely secret, a file
    /// over [`MAX_FILE_BYTES`], or a nested repository that is not a submodule. A submodule is
    /// reported for what its new commits add. Sorted by path.
    pub fn screen(&self, from: &TreeId, to: &TreeId, changes: &[Change]) -> Result<Vec<Sensitive>> {
        let paths = changes.iter().map(|change| &change.path);
        let mut before = self.look_up(from, paths.clone())?;
        let mut deltas = Vec::new();
        for (path, new) in self.look_up(to, paths)? {
            deltas.push(Delta { old: before.remove(&path).flatten(), new, path });
        }
        let mut found = self.screen_files(&deltas)?;
        found.extend(self.screen_repositories(to, deltas)?);
        found.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(found)
    }

    fn screen_files(&self, deltas: &[Delta]) -> Result<Vec<Sensitive>> {
        let mut deleted = Vec::new();
        let mut files = Vec::new();
        for delta in deltas {
            let old_id = file_id(&delta.old);
            match file_id(&delta.new) {
                Some(id) if Some(id) != old_id => {
                    files.push(File { path: &delta.path, id, old_id })
                }
                Some(_) => {}
                None => deleted.extend(old_id),
            }
        }
        let mut found = Vec::new();
        let mut batches = vec![Vec::new()];
        let mut batch_bytes = 0;
        for (file, size) in files.iter().zip(self.object_sizes(&ids_of(&files))?) {
            if size > MAX_FILE_BYTES {
                // A file that has only moved adds nothing.
                if !deleted.contains(&file.id) {
                    found.push(file.because(too_large(size)));
                }
                continue;
            }
            if batch_bytes + size > BATCH_BYTES {
                batches.push(Vec::new());
                batch_bytes = 0;
            }
            batch_bytes += size;
            batches.last_mut().expect("there is a first batch").push(*file);
        }
        // The old texts are read only once something looks like a secret.
        let deleted_text = LazyCell::new(|| self.old_text(&deleted));
        let censor = LazyCell::new(|| {
            let variables = std::env::vars_os().chain(self.options.env.iter().cloned());
            let variables = variables
                .filter_map(|(name, it)| name.into_string().ok().zip(it.into_string().ok()));
            secrets::Censor::new(&self.work_tree, variables)
        });
        for batch in batches {
            for (file, content) in batch.iter().zip(self.read_objects(&ids_of(&batch))?) {
                let previous_text = LazyCell::new(|| self.old_text(file.old_id.as_slice()));
                let is_old = |piece: &[u8]| {
                    let piece = &*String::from_utf8_lossy(piece);
                    previous_text.contains(piece) || deleted_text.contains(piece)
                };
                let is_new_file = file.old_id.is_none();
                let content = self.lfs_content(&content)?.unwrap_or(content);
                let text = as_text(&content);
                let why = secrets::judge(file.path, is_new_file, text.as_bytes(), &is_old)
                    .or_else(|| censor.judge(&text, &is_old));
                found.extend(why.map(|why| file.because(why)));
            }
        }
        Ok(found)
    }

    fn screen_repositories(&self, tree: &TreeId, deltas: Vec<Delta>) -> Result<Vec<Sensitive>> {
        let mut found = Vec::new();
        let mut submodules = Vec::new();
        for delta in deltas {
            let Some(commit) = submodule_commit(&delta.new) else { continue };
            if submodule_commit(&delta.old).is_some()
                || self.is_listed_submodule(tree, &delta.path)?
            {
                submodules.push(delta);
                continue;
            }
            let why = "it is a repository of its own, so a commit would hold none of its files";
            found.push(Sensitive { path: delta.path, blob: Some(commit.into()), why: why.into() });
        }
        for Moved { path, repo, commit, old_tree, new_tree } in
            self.moved_submodules(&submodules)?
        {
            let changes = repo.changes(&old_tree, &new_tree)?;
            if let Some(inner) = repo.screen(&old_tree, &new_tree, &changes)?.first() {
                let why = format!("in its file {}, {}", text::one_line(&inner.path), inner.why);
                found.push(Sensitive { path, blob: Some(commit.into()), why });
            }
        }
        Ok(found)
    }

    /// Those of `paths` whose content on disk is new to the repository. They come from
    /// [`Survey::oversized`](crate::Survey::oversized), and are judged without being stored.
    pub fn screen_oversized(&self, paths: &[RepoPath]) -> Result<Vec<Sensitive>> {
        let mut found = Vec::new();
        for (path, id) in self.ids_on_disk(paths)? {
            let Some(blob) = id else { continue };
            if !self.has_object(&blob)? {
                let size = self.on_disk(&path).metadata().map_or(0, |metadata| metadata.len());
                found.push(Sensitive { path, blob: Some(blob), why: too_large(size) });
            }
        }
        Ok(found)
    }

    /// The text of these blobs, as far as it fits. What cannot be read excuses nothing.
    fn old_text(&self, ids: &[&str]) -> String {
        let mut fitting = Vec::new();
        let mut total = 0;
        for (id, size) in ids.iter().zip(self.object_sizes(ids).unwrap_or_default()) {
            if size <= MAX_FILE_BYTES && total + size <= BATCH_BYTES {
                total += size;
                fitting.push(*id);
            }
        }
        let mut texts = Vec::new();
        for mut content in self.read_objects(&fitting).unwrap_or_default() {
            if total <= BATCH_BYTES
                && let Ok(Some(stored)) = self.lfs_content(&content)
            {
                total += stored.len() as u64;
                content = stored;
            }
            texts.push(as_text(&content).into_owned());
        }
        texts.join("\n")
    }

    fn is_listed_submodule(&self, tree: &TreeId, path: &str) -> Result<bool> {
        let blob = format!("--blob={tree}:.gitmodules");
        let listed = self.git(&["config", &blob, "-z", "--get-regexp", r"^submodule\..*\.path$"]);
        let listed = listed.optional_line()?.unwrap_or_default();
        Ok(listed.split('\0').any(|entry| entry.split_once('\n').is_some_and(|(_, p)| p == path)))
    }
}

/// A file with new content.
#[derive(Clone, Copy)]
struct File<'a> {
    path: &'a RepoPath,
    id: &'a str,
    old_id: Option<&'a str>,
}

impl File<'_> {
    fn because(&self, why: String) -> Sensitive {
        Sensitive { path: self.path.clone(), blob: Some(self.id.to_owned()), why }
    }
}

fn ids_of<'a>(files: &[File<'a>]) -> Vec<&'a str> {
    files.iter().map(|file| file.id).collect()
}

fn file_id(entry: &Option<Entry>) -> Option<&str> {
    entry.as_ref().filter(|entry| entry.is_file()).map(|entry| entry.id.as_str())
}

fn too_large(bytes: u64) -> String {
    let size = bytes.div_ceil(1 << 20);
    format!("it is about {size} MiB, over the limit of {} MiB", MAX_FILE_BYTES >> 20)
}

/// Windows tools save `.env` files as UTF-16.
fn as_text(content: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(content).0
}
