//! What a workflow knows about the repository, and the rules that follow from it.
//! Paths are from the top of the work tree.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wf_base::git::{Head, Remote, Sensitive};
use wf_base::{CommitId, Project, RepoPath, TreeId, text};

use crate::{Todo, Workflow};

/// Files that wf itself wrote, each with the digest of its bytes; none if wf removed it.
pub type Written = BTreeMap<RepoPath, Option<String>>;

/// How wf uses git.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Mode {
    /// It commits.
    #[default]
    Commits,
    /// It only takes tree ids from the repository.
    Observes,
    /// It takes tree ids from a private git directory.
    Private,
}

/// Why a file stays out of every review and commit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum LeftOut {
    /// It has the person's changes, and had this blob at the start.
    Kept(Option<String>),
    /// The person excluded it, whatever it holds.
    Excluded,
}

/// The repository, as a workflow knows it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tracking {
    /// How wf uses git.
    pub mode: Mode,
    /// Where the work branched off.
    pub base: Head,
    /// Where wf left HEAD, or where the person accepted it.
    pub head: Head,
    /// Whether HEAD is one that the person accepted, and not one that wf made.
    pub head_accepted: bool,
    /// Where the branch will be pushed.
    pub remote: Option<Remote>,
    /// The commit that was last pushed.
    pub pushed: Option<CommitId>,
    /// The tree that the current TODO started from.
    pub base_tree: TreeId,
    /// The work tree when it was last seen during planning.
    pub seen_tree: Option<TreeId>,
    /// Files that stay out.
    pub left_out: BTreeMap<RepoPath, LeftOut>,
    /// Sensitive files that the person let through, with the blob that they saw.
    pub cleared: BTreeMap<RepoPath, Option<String>>,
    /// wf's own uncommitted files, as the first release recorded them.
    pub written: Written,
    /// The commits of the stash entries that hold the person's changes: one, unless a try failed.
    pub stashes: Vec<CommitId>,
    /// How many undos were finished.
    pub undos: u32,
}

impl Tracking {
    /// How to get back what is in `stashes`, if there are any.
    pub fn stash_notice(stashes: &[CommitId]) -> Option<String> {
        if stashes.is_empty() {
            return None;
        }
        // Ids are given in full: git takes a short one that is all digits for a place in the list.
        let ways: Vec<_> =
            stashes.iter().map(|id| format!("`git stash apply --index {id}`")).collect();
        Some(format!("Your changes are stashed. Get them back with {}.", ways.join(" and ")))
    }

    /// Whether `head` has to be put to the person.
    pub fn has_moved(&self, head: &Head) -> bool {
        self.mode == Mode::Commits && *head != self.head
    }

    /// The paths of the files that stay out.
    pub fn left_out_paths(&self) -> Vec<RepoPath> {
        self.left_out.keys().cloned().collect()
    }

    /// wf's own files that still hold the bytes it wrote. `digest_of` reads a file's digest now.
    pub fn own_intact(&self, digest_of: impl Fn(&RepoPath) -> Option<String>) -> Vec<RepoPath> {
        let intact = |(path, digest): &(&RepoPath, &Option<String>)| {
            digest_of(path) == **digest && !self.left_out.contains_key(*path)
        };
        self.written.iter().filter(intact).map(|(path, _)| path.clone()).collect()
    }

    /// What the person has to be asked about: the `screened` files that they have not let through,
    /// and kept files whose entry in `blobs` is no longer what it was.
    pub fn to_ask_about(
        &self,
        screened: Vec<Sensitive>,
        blobs: &BTreeMap<RepoPath, Option<String>>,
    ) -> Vec<Sensitive> {
        let mut questions = screened;
        questions.retain(|file| !self.has_cleared(file));
        for (path, blob) in blobs {
            if matches!(self.left_out.get(path), Some(LeftOut::Kept(kept)) if kept != blob) {
                let why = "it has uncommitted changes that you kept, and it has changed since";
                questions.push(Sensitive {
                    path: path.clone(),
                    blob: blob.clone(),
                    why: why.into(),
                });
            }
        }
        questions
    }

    /// Whether the person has let `file` through with this very content.
    pub fn has_cleared(&self, file: &Sensitive) -> bool {
        self.cleared.get(&file.path) == Some(&file.blob)
    }
}

impl Workflow {
    /// `path`, given from the project's root, as git names it.
    pub fn path_from_top(&self, path: &str) -> String {
        match self.start.root.as_str() {
            // Notes that are kept outside the work tree have absolute paths.
            _ if path.starts_with('/') => path.to_owned(),
            "" => path.to_owned(),
            root => format!("{root}/{path}"),
        }
    }

    /// Those of `paths` that are inside the project, from its root.
    pub fn paths_from_root(&self, paths: &[RepoPath]) -> Vec<String> {
        let prefix = self.path_from_top("");
        paths.iter().filter_map(|path| path.strip_prefix(&prefix)).map(str::to_owned).collect()
    }

    /// Whether `path` is where wf keeps settings, memory and documents. That alone does not make
    /// its content wf's.
    pub fn is_own(&self, path: &str) -> bool {
        let path = std::path::Path::new(path);
        Project::OWN.iter().any(|own| path.starts_with(self.path_from_top(own)))
    }

    /// What was checked out before the workflow touched the repository.
    pub fn origin(&self) -> Option<&Head> {
        self.origin.as_ref()
    }

    /// Whether wf does the committing.
    pub fn commits(&self) -> bool {
        match &self.tracking {
            Some(tracking) => tracking.mode == Mode::Commits,
            None => self.pinned.settings.git.enabled,
        }
    }

    /// Whether finishing the current TODO makes a commit.
    pub fn commits_now(&self) -> bool {
        let per_todo = self.pinned.settings.git.commit_per_todo;
        self.commits() && (per_todo || self.on_last_todo() || self.must_commit_for_merge())
    }

    /// The branch that wf commits to.
    pub fn branch(&self) -> Option<&str> {
        if !self.commits() {
            return None;
        }
        self.tracking.as_ref()?.head.branch.as_deref()
    }

    /// Whether the remote has all that the workflow has committed.
    pub fn is_pushed(&self) -> bool {
        self.tracking.as_ref().is_some_and(|it| it.pushed.is_some() && it.pushed == it.head.commit)
    }

    /// The TODOs that the next commit holds, with their numbers.
    pub fn uncommitted_todos(&self) -> Vec<(usize, &Todo)> {
        let after =
            self.todos.iter().rposition(|todo| todo.commit.is_some()).map_or(0, |at| at + 1);
        (1..).zip(&self.todos).skip(after).filter(|(_, todo)| todo.pass.is_some()).collect()
    }

    /// What the next commit is about, for when the agent gives no message.
    pub fn commit_title(&self) -> String {
        match self.uncommitted_todos()[..] {
            [(_, only)] => only.title.clone(),
            // The earlier ones had nothing to commit.
            [.., (_, last)] if self.pinned.settings.git.commit_per_todo => last.title.clone(),
            _ => self.title(),
        }
    }

    /// Why the next commit is made, for when the agent's message does not say.
    pub fn commit_reason(&self) -> String {
        let behaviour = &self.summary().behaviour;
        let is_whole_work =
            self.todos.iter().all(|todo| todo.commit.is_none()) && self.on_last_todo();
        if is_whole_work && !behaviour.is_empty() {
            return behaviour.clone();
        }
        let task = self.start.description.split("\n\n").next().unwrap_or_default();
        let task = text::shorten(&text::one_line(task), 400);
        if is_whole_work { task } else { format!("This is one step of the task: {task}") }
    }

    /// Where the work will go, in a sentence.
    pub fn destination(&self) -> String {
        let tracking = match &self.tracking {
            Some(tracking) if self.commits() => tracking,
            _ => return "No commits will be made.".to_owned(),
        };
        let git = &self.pinned.settings.git;
        let push = match (&tracking.head.branch, &tracking.remote) {
            _ if !git.push_on_complete && !git.push_per_todo => "no push".to_owned(),
            (None, _) => "no push, as there is no branch".to_owned(),
            (_, None) => "no push, as there is no remote".to_owned(),
            _ if self.branch_to_push().is_none() => {
                "no push, as that is not the workflow's branch".to_owned()
            }
            (_, Some(remote)) => format!("to be pushed to {} ({})", remote.name, remote.url),
        };
        let branch = tracking.head.branch.as_deref().unwrap_or("a detached HEAD");
        if tracking.base.branch.is_some() && tracking.base.branch == tracking.head.branch {
            return format!("Commits go on {}; {push}.", tracking.base.describe());
        }
        let base = Head {
            branch: tracking.base.branch.clone().or_else(|| self.outset.merges_into.clone()),
            ..tracking.base.clone()
        };
        format!("Commits go on {branch}, from {}; {push}.", base.describe())
    }

    /// Where the work is, and anything of the person's that was set aside.
    pub fn whereabouts(&self) -> Vec<String> {
        let Some(tracking) = &self.tracking else { return Vec::new() };
        let mut commits: Vec<_> = self.todos.iter().filter_map(|t| t.commit.as_ref()).collect();
        commits.dedup();
        let mut lines = Vec::new();
        if self.commits() {
            let pushed = match &tracking.remote {
                Some(remote) if self.is_pushed() => {
                    format!("pushed to {}", remote.name)
                }
                _ => "not pushed".to_owned(),
            };
            let branch = tracking.head.branch.as_deref().unwrap_or("a detached HEAD");
            lines.push(format!("{} on {branch}, {pushed}.", text::count(commits.len(), "commit")));
        } else {
            lines.push("The work is in the project's files; nothing was committed.".to_owned());
        }
        if !tracking.left_out.is_empty() {
            lines.push(format!("Left uncommitted: {}.", text::list(tracking.left_out.keys(), 10)));
        }
        lines.extend(Tracking::stash_notice(&tracking.stashes));
        lines
    }
}
