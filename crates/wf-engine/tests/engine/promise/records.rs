//! What can be known without asking wf: files, git's objects, and what the checks and the
//! reviewers wrote down.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use git2::{Oid, Repository, TreeWalkMode, TreeWalkResult};
use regex::Regex;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new("(tok|own|plan)[0-9]+[a-z]*").unwrap());

/// Each path with each token in it. Every write adds a new token, so this tells trees apart.
pub type Contents = BTreeSet<(String, String)>;

/// One run of the check.
#[derive(Debug)]
pub struct CheckRun {
    pub name: String,
    pub passed: bool,
    pub saw: Contents,
}

/// What one reviewer was shown, and what it made of that.
#[derive(Debug)]
pub struct Review {
    pub role: String,
    pub has_answered: bool,
    pub plan: String,
    pub added: Contents,
    pub removed: Contents,
    /// The old path of each renamed file, by its new one.
    renamed: BTreeMap<String, String>,
    /// The tokens that it objected to.
    pub objections: BTreeSet<String>,
}

impl CheckRun {
    pub fn all_in(folder: &Path) -> Vec<Self> {
        read_log(&folder.join("checks.log"), |words| Self {
            name: words[0].to_owned(),
            passed: words[1] == "0",
            saw: pairs(words, "./"),
        })
    }
}

impl Review {
    pub fn all_in(folder: &Path) -> Vec<Self> {
        read_log(&folder.join("reviews.log"), |words| {
            let (plus, minus) = (pairs(words, "+"), pairs(words, "-"));
            let objections = words.iter().filter_map(|word| word.strip_prefix('!'));
            Self {
                role: words[0].to_owned(),
                has_answered: words[1] != "none",
                plan: words[2].to_owned(),
                added: &plus - &minus,
                removed: &minus - &plus,
                renamed: pairs(words, ">").into_iter().collect(),
                objections: objections.map(str::to_owned).collect(),
            }
        })
    }

    /// What the diff starts from, if it can end in `tree`.
    pub fn start_for(&self, tree: &Contents) -> Option<Contents> {
        let fits = self.added.is_subset(tree) && self.removed.is_disjoint(tree);
        let at_old_path = |(path, token)| (self.renamed.get(&path).cloned().unwrap_or(path), token);
        fits.then(|| (&(tree - &self.added) | &self.removed).into_iter().map(at_old_path).collect())
    }
}

fn read_log<T>(path: &Path, read: impl Fn(&[&str]) -> T) -> Vec<T> {
    let log = fs::read_to_string(path).unwrap_or_default();
    log.lines().map(|line| read(&Vec::from_iter(line.split(' ')))).collect()
}

fn pairs(words: &[&str], prefix: &str) -> Contents {
    let pairs = words.iter().filter_map(|word| word.strip_prefix(prefix)?.split_once(':'));
    pairs.map(|(path, token)| (path.to_owned(), token.to_owned())).collect()
}

pub fn tokens_in(text: &str) -> impl Iterator<Item = &str> {
    TOKEN.find_iter(text).map(|found| found.as_str())
}

/// A formatting hook changes a token's ending, and not its number.
pub fn number_of(token: &str) -> &str {
    token.trim_matches(char::is_alphabetic)
}

fn add_file(contents: &mut Contents, path: &str, bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let tokens = tokens_in(&text).filter(|token| token.starts_with("tok"));
    contents.extend(tokens.map(|token| (path.to_owned(), token.to_owned())));
}

pub fn on_disk(root: &Path) -> Contents {
    let mut contents = Contents::new();
    let mut paths = vec![root.to_owned()];
    while let Some(path) = paths.pop() {
        if let Ok(bytes) = fs::read(&path) {
            add_file(&mut contents, path.strip_prefix(root).unwrap().to_str().unwrap(), &bytes);
        } else if !path.ends_with(".git") {
            paths.extend(fs::read_dir(path).into_iter().flatten().flatten().map(|it| it.path()));
        }
    }
    contents
}

/// The path and the id of each file in a tree, or in a commit's.
pub fn files_in(repo: &Repository, id: Oid) -> BTreeSet<(String, Oid)> {
    let mut files = BTreeSet::new();
    let tree = repo.find_object(id, None).unwrap().peel_to_tree().unwrap();
    let note = |folder: &str, entry: &git2::TreeEntry<'_>| {
        if entry.kind() == Some(git2::ObjectType::Blob) {
            files.insert((format!("{folder}{}", entry.name().unwrap()), entry.id()));
        }
        TreeWalkResult::Ok
    };
    tree.walk(TreeWalkMode::PreOrder, note).unwrap();
    files
}

pub fn contents_of(repo: &Repository, id: Oid) -> Contents {
    let mut contents = Contents::new();
    for (path, blob) in files_in(repo, id) {
        add_file(&mut contents, &path, repo.find_blob(blob).unwrap().content());
    }
    contents
}

/// The commits of all branches and of HEAD, parents first.
pub fn commits_in(repo: &Repository) -> Vec<Oid> {
    let mut walk = repo.revwalk().unwrap();
    walk.set_sorting(git2::Sort::TOPOLOGICAL | git2::Sort::REVERSE).unwrap();
    walk.push_glob("refs/heads/*").unwrap();
    walk.push_head().unwrap();
    walk.map(Result::unwrap).collect()
}
