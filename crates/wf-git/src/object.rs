//! Reading objects, many at a time, and writing wf's own commits.

use std::collections::BTreeMap;

use wf_base::git::decode;
use wf_base::{CommitId, RepoPath, TreeId};

use crate::{Error, MAX_FILE_BYTES, Repo, Result};

pub(crate) struct Commit {
    pub id: CommitId,
    pub tree: TreeId,
    pub parent: Option<CommitId>,
    /// The parents after the first.
    pub merged: Vec<CommitId>,
    pub signed: bool,
    pub message: String,
}

impl Repo {
    /// Whether the object is there. `git gc` prunes a snapshot that is two weeks old.
    pub fn has_object(&self, id: &str) -> Result<bool> {
        let exists = |odb: &git2::Odb<'_>, id| odb.exists(id).then_some(());
        Ok(self.ask_libgit2_about_each(&[id], exists)?.is_some()
            || self.git(&["cat-file", "-e", id]).optional_line()?.is_some())
    }

    /// The text of each of `paths` that `tree` has. It is empty unless the path is `wanted` and is
    /// a file of at most [`MAX_FILE_BYTES`].
    pub fn texts<'a>(
        &self,
        tree: &TreeId,
        paths: impl IntoIterator<Item = &'a RepoPath>,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<BTreeMap<RepoPath, String>> {
        let mut texts = BTreeMap::new();
        for (path, entry) in self.look_up(tree, paths)? {
            let Some(entry) = entry else { continue };
            let mut text = String::new();
            let id = [entry.id.as_str()];
            if wanted(&path) && entry.is_file() && self.object_sizes(&id)?[0] <= MAX_FILE_BYTES {
                text = String::from_utf8_lossy(&self.read_objects(&id)?[0]).into_owned();
            }
            texts.insert(path, text);
        }
        Ok(texts)
    }

    /// Stores `text`, in whatever encoding, as a file's content, and returns its id.
    pub fn store_text(&self, text: impl AsRef<[u8]>) -> Result<String> {
        self.git(&["hash-object", "-w", "--no-filters", "--stdin"]).stdin(text.as_ref()).line()
    }

    /// The content of each object.
    pub(crate) fn read_objects(&self, ids: &[&str]) -> Result<Vec<Vec<u8>>> {
        let read = |odb: &git2::Odb<'_>, id| Some(odb.read(id).ok()?.data().to_vec());
        if let Some(found) = self.ask_libgit2_about_each(ids, read)? {
            return Ok(found);
        }
        let output = self.batch("--batch=%(objectsize)", ids)?;
        let mut rest = &output[..];
        let next = |id: &&str| {
            let header = rest.split(|byte| *byte == b'\n').next().unwrap_or_default();
            let start = header.len() + 1;
            let size = size_of(id, header)? as usize;
            let content = rest.get(start..start + size).ok_or(Error::unreadable("cat-file"))?;
            rest = rest.get(start + size + 1..).unwrap_or_default();
            Ok(content.to_vec())
        };
        ids.iter().map(next).collect()
    }

    /// The size of each object, in bytes.
    pub(crate) fn object_sizes(&self, ids: &[&str]) -> Result<Vec<u64>> {
        let size = |odb: &git2::Odb<'_>, id| Some(odb.read_header(id).ok()?.0 as u64);
        if let Some(found) = self.ask_libgit2_about_each(ids, size)? {
            return Ok(found);
        }
        let output = self.batch("--batch-check=%(objectsize)", ids)?;
        let mut lines = output.split(|byte| *byte == b'\n');
        ids.iter().map(|id| size_of(id, lines.next().unwrap_or_default())).collect()
    }

    fn ask_libgit2_about_each<T>(
        &self,
        ids: &[&str],
        ask: impl Fn(&git2::Odb<'_>, git2::Oid) -> Option<T>,
    ) -> Result<Option<Vec<T>>> {
        if ids.is_empty() {
            return Ok(Some(Vec::new()));
        }
        for id in ids {
            self.check_id(id)?;
        }
        Ok(self.ask_libgit2(|library| {
            let odb = library.odb().ok()?;
            ids.iter().map(|id| ask(&odb, git2::Oid::from_str(id).ok()?)).collect()
        }))
    }

    fn batch(&self, mode: &str, ids: &[&str]) -> Result<Vec<u8>> {
        self.git(&["cat-file", "--buffer", mode]).stdin((ids.join("\n") + "\n").as_bytes()).bytes()
    }

    pub(crate) fn read_commit(&self, id: &CommitId) -> Result<Commit> {
        let raw = decode(&self.read_objects(&[id])?.concat());
        let (headers, message) = raw.split_once("\n\n").unwrap_or((&raw, ""));
        let header = |name| headers.lines().find_map(|line| line.strip_prefix(name));
        let parents = headers.lines().filter_map(|line| line.strip_prefix("parent "));
        Ok(Commit {
            id: id.clone(),
            tree: TreeId::new(header("tree ").ok_or(Error::unreadable("cat-file"))?),
            parent: header("parent ").map(CommitId::new),
            merged: parents.skip(1).map(CommitId::new).collect(),
            signed: header("gpgsig").is_some(),
            message: message.to_owned(),
        })
    }

    /// A commit that only keeps work safe. It is on no branch, so it needs no identity of anyone's.
    pub(crate) fn safekeeping(
        &self,
        tree: &TreeId,
        parents: &[&CommitId],
        title: &str,
    ) -> Result<CommitId> {
        let mut git = self.git(&["commit-tree", "--no-gpg-sign", tree]);
        for parent in parents {
            git = git.arg("-p").arg(parent.as_str());
        }
        for role in ["AUTHOR", "COMMITTER"] {
            git = git.env(&format!("GIT_{role}_NAME"), "wf");
            git = git.env(&format!("GIT_{role}_EMAIL"), "wf@localhost");
        }
        git.stdin(format!("{}\n", wf_base::text::one_line(title)).as_bytes())
            .line()
            .map(CommitId::new)
    }
}

fn size_of(id: &str, header: &[u8]) -> Result<u64> {
    String::from_utf8_lossy(header).parse().map_err(|_| {
        Error::Declined(format!(
            "the object {id} is no longer in the repository; `git fsck` checks for damage"
        ))
    })
}
