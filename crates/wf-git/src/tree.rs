//! Looking into trees and editing them. Only the folders on the way to a path are read.

use std::collections::{BTreeMap, BTreeSet};

use wf_base::git::decode;
use wf_base::{RepoPath, TreeId};

use crate::diff::Delta;
use crate::run::nul_terminated;
use crate::{Error, Repo, Result};

const FOLDER: u32 = 0o040000;
const PLAIN_FILE: u32 = 0o100644;
const SUBMODULE: u32 = 0o160000;

/// What a tree holds under one name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    pub mode: u32,
    pub id: String,
}

impl Entry {
    pub fn is_submodule(&self) -> bool {
        self.mode == SUBMODULE
    }

    /// A regular file or a symbolic link.
    pub fn is_file(&self) -> bool {
        self.mode != FOLDER && !self.is_submodule()
    }
}

/// Paths, each with what is there or is to be there.
pub(crate) type Entries = BTreeMap<RepoPath, Option<Entry>>;

type Folder = BTreeMap<String, Entry>;

impl Repo {
    /// The id of the file, submodule or folder that `tree` has at each of `paths`.
    pub fn entries<'a>(
        &self,
        tree: &TreeId,
        paths: impl IntoIterator<Item = &'a RepoPath>,
    ) -> Result<BTreeMap<RepoPath, Option<String>>> {
        let found = self.look_up(tree, paths)?;
        Ok(found.into_iter().map(|(path, entry)| (path, entry.map(|entry| entry.id))).collect())
    }

    /// `tree`, with each of `paths` as it is in `source_tree`: replaced, added or removed. A folder
    /// stands for all that is in it. A file that is where a folder has to go gives way.
    pub fn overlay<'a>(
        &self,
        tree: &TreeId,
        source_tree: &TreeId,
        paths: impl IntoIterator<Item = &'a RepoPath>,
    ) -> Result<TreeId> {
        self.edit_tree(tree, &self.look_up(source_tree, paths)?)
    }

    /// `tree`, with each path holding the file with that id, or nothing. Modes are kept.
    pub fn with_files(
        &self,
        tree: &TreeId,
        ids: &BTreeMap<RepoPath, Option<String>>,
    ) -> Result<TreeId> {
        let mut edits = self.look_up(tree, ids.keys())?;
        for (path, entry) in &mut edits {
            let mode = entry.take().filter(Entry::is_file).map_or(PLAIN_FILE, |entry| entry.mode);
            *entry = ids[path].clone().map(|id| Entry { mode, id });
        }
        self.edit_tree(tree, &edits)
    }

    pub(crate) fn look_up<'a>(
        &self,
        tree: &TreeId,
        paths: impl IntoIterator<Item = &'a RepoPath>,
    ) -> Result<Entries> {
        let paths = Vec::from_iter(paths);
        let folders = self.folders_towards(tree, paths.iter().copied())?;
        Ok(paths.into_iter().map(|path| (path.clone(), find(&folders, path).cloned())).collect())
    }

    pub(crate) fn edit_tree(&self, tree: &TreeId, edits: &Entries) -> Result<TreeId> {
        let mut folders = self.folders_towards(tree, edits.keys())?;
        let mut touched = BTreeSet::new();
        for (path, entry) in edits {
            let settled_above = path.folders().any(|above| {
                // A removal must not undo what is put below it.
                edits.get(&above).is_some_and(|above| above.is_some() || entry.is_none())
            });
            if settled_above || find(&folders, path) == entry.as_ref() {
                continue;
            }
            let folder = folders.entry(path.folder()).or_default();
            match entry {
                Some(entry) => folder.insert(path.name().to_owned(), entry.clone()),
                None => folder.remove(path.name()),
            };
            touched.extend(path.folders().chain([RepoPath::default()]));
        }
        let mut top = tree.clone();
        for level in by_depth(touched).into_values().rev() {
            let contents: Vec<_> =
                level.iter().map(|path| folders.remove(path).unwrap_or_default()).collect();
            for (path, id) in level.into_iter().zip(self.write_folders(&contents)?) {
                if path.is_empty() {
                    top = TreeId::new(id);
                    continue;
                }
                let parent = folders.entry(path.folder()).or_default();
                if id == *self.empty_tree {
                    parent.remove(path.name());
                } else {
                    parent.insert(path.name().to_owned(), Entry { mode: FOLDER, id });
                }
            }
        }
        Ok(top)
    }

    /// The files and submodules that differ, in git's order. Only folders that differ are read.
    pub(crate) fn deltas(&self, from: &TreeId, to: &TreeId) -> Result<Vec<Delta>> {
        if from == to {
            return Ok(Vec::new());
        }
        let mut deltas = Vec::new();
        // Each is a folder's path, and its id on either side.
        let mut level = vec![(RepoPath::default(), from.to_string(), to.to_string())];
        while !level.is_empty() {
            let ids: Vec<_> = level.iter().flat_map(|(_, old, new)| [&**old, &**new]).collect();
            let folders = self.read_folders(&ids)?;
            let mut below = Vec::new();
            for ((folder, ..), [old, new]) in level.iter().zip(folders.as_chunks().0) {
                let names: BTreeSet<_> = old.keys().chain(new.keys()).collect();
                for name in names.into_iter().filter(|name| old.get(*name) != new.get(*name)) {
                    let (old_file, old_folder) = self.as_file_or_folder(old.get(name));
                    let (new_file, new_folder) = self.as_file_or_folder(new.get(name));
                    let path = folder.join(name);
                    if old_file != new_file {
                        deltas.push(Delta { path: path.clone(), old: old_file, new: new_file });
                    }
                    if old_folder != new_folder {
                        below.push((path, old_folder, new_folder));
                    }
                }
            }
            level = below;
        }
        deltas.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(deltas)
    }

    /// Whatever is not a folder counts as an empty one.
    fn as_file_or_folder(&self, entry: Option<&Entry>) -> (Option<Entry>, String) {
        match entry {
            Some(entry) if entry.mode == FOLDER => (None, entry.id.clone()),
            entry => (entry.cloned(), self.empty_tree.to_string()),
        }
    }

    fn read_folders(&self, ids: &[&str]) -> Result<Vec<Folder>> {
        let parse = |(id, raw): (&&str, Vec<u8>)| {
            let folder = parse_folder(&raw, self.empty_tree.len() / 2);
            folder.ok_or_else(|| Error::Declined(format!("{id} is not a readable tree")))
        };
        ids.iter().zip(self.read_objects(ids)?).map(parse).collect()
    }

    fn folders_towards<'a>(
        &self,
        tree: &TreeId,
        paths: impl Iterator<Item = &'a RepoPath>,
    ) -> Result<BTreeMap<RepoPath, Folder>> {
        let wanted = paths.flat_map(|path| path.folders().chain([RepoPath::default()]));
        let mut folders = BTreeMap::new();
        for level in by_depth(wanted.collect()).into_values() {
            let id_of = |path: &RepoPath| match path.as_str() {
                "" => Some(tree.as_str()),
                _ => find(&folders, path).filter(|e| e.mode == FOLDER).map(|e| e.id.as_str()),
            };
            let (paths, ids): (Vec<_>, Vec<_>) =
                level.into_iter().filter_map(|path| id_of(&path).map(|id| (path, id))).unzip();
            let contents = self.read_folders(&ids)?;
            folders.extend(paths.into_iter().zip(contents));
        }
        Ok(folders)
    }

    fn write_folders(&self, folders: &[Folder]) -> Result<Vec<String>> {
        let mut input = Vec::new();
        for folder in folders {
            let lines = folder.iter().map(|(name, Entry { mode, id })| {
                let kind = match *mode {
                    FOLDER => "tree",
                    SUBMODULE => "commit",
                    _ => "blob",
                };
                format!("{mode:o} {kind} {id}\t{name}")
            });
            input.extend(nul_terminated(lines));
            input.push(0);
        }
        // A partial clone lacks some of the blobs that its trees name.
        let written = self.git(&["mktree", "-z", "--batch", "--missing"]).stdin(&input).line()?;
        let ids: Vec<_> = written.lines().map(str::to_owned).collect();
        if ids.len() == folders.len() { Ok(ids) } else { Err(Error::unreadable("mktree")) }
    }
}

fn find<'a>(folders: &'a BTreeMap<RepoPath, Folder>, path: &RepoPath) -> Option<&'a Entry> {
    folders.get(&path.folder())?.get(path.name())
}

fn by_depth(folders: BTreeSet<RepoPath>) -> BTreeMap<usize, Vec<RepoPath>> {
    let mut levels = BTreeMap::<_, Vec<_>>::new();
    for folder in folders {
        levels.entry(folder.split_terminator('/').count()).or_default().push(folder);
    }
    levels
}

fn parse_folder(mut raw: &[u8], id_bytes: usize) -> Option<Folder> {
    let mut folder = Folder::new();
    while !raw.is_empty() {
        let end = raw.iter().position(|byte| *byte == 0)?;
        let label = decode(&raw[..end]);
        let (mode, name) = label.split_once(' ')?;
        let (id, rest) = raw[end + 1..].split_at_checked(id_bytes)?;
        let digits = id.iter().flat_map(|byte| [byte >> 4, byte & 15]);
        let id = digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect();
        // Early versions of git stored group permissions, which git now reads past.
        let mode = match u32::from_str_radix(mode, 8).ok()? {
            0o100664 => PLAIN_FILE,
            mode => mode,
        };
        folder.insert(name.to_owned(), Entry { mode, id });
        raw = rest;
    }
    Some(folder)
}
