//! Committing an exact tree, and picking up after a crash.

use std::path::PathBuf;

use wf_base::file::{self, FileError, Lock};
use wf_base::git::encode;
use wf_base::{CommitId, RepoPath, TreeId, text};

use crate::hook_setting::HookSetting;
use crate::index::TempIndex;
use crate::object::Commit;
use crate::seal::SIGN_OFF_TRAILER;
use crate::snapshot::is_leftover;
use crate::{CHANGE_TRAILER, Error, Merge, Repo, Result, trailer};

/// How an attempt to commit ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CommitOutcome {
    /// The commit was made.
    Committed(Committed),
    /// Git said no, in these words: a hook, signing, a missing identity, a merge under way.
    Refused(String),
    /// The tree is the parent's.
    NothingToCommit,
}

/// A commit that was made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Committed {
    /// The commit.
    pub id: CommitId,
    /// Its tree, which is the one asked for unless hooks changed it.
    pub tree: TreeId,
    /// The paths where the two differ.
    pub changed_by_hooks: Vec<RepoPath>,
}

/// What a new commit follows. Its first parent has to be HEAD.
#[derive(Clone, Copy, Debug)]
pub enum Parents<'a> {
    /// One commit, or none for a repository's first.
    Plain(Option<&'a CommitId>),
    /// Both sides of a merge. The commit is made even if its tree is the first parent's, and is
    /// refused while conflict markers remain.
    Merge(&'a Merge),
}

/// What was asked for. It is stored before git starts, so that a later process can finish the job.
struct Intent {
    parent: Option<CommitId>,
    tree: TreeId,
    message: String,
    left_out: Vec<RepoPath>,
}

impl Intent {
    fn encode(&self) -> Vec<u8> {
        let fixed = [self.parent.as_deref().unwrap_or(""), &self.tree, &self.message];
        let fields: Vec<_> = fixed.into_iter().chain(self.left_out.iter().map(|p| &**p)).collect();
        fields.join("\0").into_bytes()
    }

    fn decode(stored: &str) -> Option<Self> {
        let mut fields = stored.split('\0');
        let parent = Some(CommitId::new(fields.next()?)).filter(|parent| !parent.is_empty());
        let tree = TreeId::new(fields.next()?);
        let message = fields.next()?.to_owned();
        Some(Self { parent, tree, message, left_out: fields.map(RepoPath::new).collect() })
    }

    /// Hooks may change the tree or the message, but hardly both beyond recognition.
    fn led_to(&self, commit: &Commit) -> bool {
        // The person's own commits have their sign-off too.
        let mut lines = self.message.lines().filter(|line| !line.starts_with(SIGN_OFF_TRAILER));
        let mark = lines.clone().find(|line| line.starts_with(CHANGE_TRAILER));
        let mark = mark.or(lines.rfind(|line| !line.is_empty())).unwrap_or_default();
        commit.tree == self.tree || commit.message.lines().any(|line| line.trim_end() == mark)
    }
}

impl Repo {
    /// Commits `tree` with the person's hooks, signing and identity. Their index then agrees with
    /// the commit for its paths, and is otherwise untouched.
    ///
    /// If a hook stages any of `left_out`, the commit is replaced by one without that. After an
    /// error the commit may exist all the same: [`find_commit`](Self::find_commit) tells.
    pub fn commit(
        &self,
        tree: &TreeId,
        parents: Parents<'_>,
        message: &str,
        left_out: &[RepoPath],
    ) -> Result<CommitOutcome> {
        let (parent, merge) = match parents {
            Parents::Plain(parent) => (parent, None),
            Parents::Merge(merge) => (Some(&merge.ours), Some(merge)),
        };
        if let Some(merge) = merge {
            let marked = text::list(self.paths_with_markers(merge, tree)?, 10);
            if !marked.is_empty() {
                return Ok(CommitOutcome::Refused(format!("conflict markers remain in {marked}")));
            }
        }
        if self.private {
            return Err(Error::Declined("there is no repository; `git init` makes one".into()));
        }
        if self.check_id(tree)? == &*self.tree_or_empty(parent)? && merge.is_none() {
            self.require_head_at(parent)?;
            return Ok(CommitOutcome::NothingToCommit);
        }
        match self.require_no_operation() {
            Err(Error::Declined(words)) => return Ok(CommitOutcome::Refused(words)),
            checked => checked?,
        }
        let index = TempIndex::copy(self)?;
        let _alone = Lock::acquire(&self.commit_lock())?;
        self.remove_own_merge_head()?;
        self.require_index_unlocked()?;
        index.reset_to(tree)?;
        if index.write_tree()? != *tree {
            let words = format!(
                "git will not stage every path of the tree {tree}; `git status` may show why"
            );
            return Ok(CommitOutcome::Refused(words));
        }
        let intent = Intent {
            parent: parent.cloned(),
            tree: tree.clone(),
            message: message.replace('\0', ""),
            left_out: left_out.to_vec(),
        };
        let hooks = HookSetting::new(self, &index)?;
        self.require_head_at(parent)?;
        file::write_atomic(&self.intent_file(), &intent.encode())?;
        if let Some(merge) = merge {
            self.write_merge_head(merge)?;
        }
        let ran = hooks
            .git(&["commit", "--quiet", "--no-verbose", "--cleanup=whitespace", "-F-"])
            .config("i18n.commitEncoding=UTF-8")
            .stdin(intent.message.as_bytes())
            .run();
        self.remove_own_merge_head()?;
        // HEAD decides, not the exit status: git may die in a post-commit hook.
        let succeeded = ran.is_ok();
        if let Some(made) = self.child_of(parent)?.filter(|made| succeeded || intent.led_to(made)) {
            let committed = self.without_swept_files(&intent, made)?;
            self.settle_index(&committed.id)?;
            return Ok(CommitOutcome::Committed(committed));
        }
        self.require_head_at(parent)?;
        match ran {
            Ok(()) => Ok(CommitOutcome::Refused("a hook undid the commit".to_owned())),
            Err(Error::Git { words, .. }) if is_refusal(&words) => {
                Ok(CommitOutcome::Refused(words))
            }
            Err(error) => Err(error),
        }
    }

    /// The commit that an interrupted [`commit`](Self::commit) made, if it made one: the child of
    /// `parent` on the way to HEAD, with this trailer. What a hook swept in is taken out here too.
    /// Follow it with [`settle_index`](Self::settle_index).
    pub fn find_commit(
        &self,
        parent: Option<&CommitId>,
        trailer_key: &str,
        value: &str,
    ) -> Result<Option<Committed>> {
        let Some(made) = self.child_of(parent)? else { return Ok(None) };
        let intent = self.stored_intent()?.filter(|intent| {
            intent.parent.as_ref() == parent && trailer::is_in(&intent.message, trailer_key, value)
        });
        let marked = trailer::is_in(&made.message, trailer_key, value);
        match intent {
            // A commit-msg hook may have dropped the trailer.
            Some(intent) if marked || intent.tree == made.tree => {
                self.without_swept_files(&intent, made).map(Some)
            }
            _ if marked => {
                Ok(Some(Committed { id: made.id, tree: made.tree, changed_by_hooks: Vec::new() }))
            }
            _ => Ok(None),
        }
    }

    /// Like [`find_commit`](Self::find_commit), for a commit with a change digest. Whether its tree
    /// is the one that was meant is for the caller to check.
    pub fn find_sealed_commit(&self, parent: Option<&CommitId>) -> Result<Option<Committed>> {
        let Some(made) = self.child_of(parent)? else { return Ok(None) };
        let intended = self.stored_intent()?.map(|intent| intent.message).unwrap_or_default();
        let trailers = trailer::all_in(&intended).into_iter().chain(trailer::all_in(&made.message));
        for change in trailers.filter(|trailer| trailer.key == CHANGE_TRAILER) {
            if let Some(found) = self.find_commit(parent, CHANGE_TRAILER, change.value)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// Like [`find_commit`](Self::find_commit), for a commit that has no trailers. `tree` is the
    /// one that was given to [`commit`](Self::commit), even if hooks have changed it.
    pub fn find_commit_of_tree(
        &self,
        parent: Option<&CommitId>,
        tree: &TreeId,
    ) -> Result<Option<Committed>> {
        let Some(made) = self.child_of(parent)? else { return Ok(None) };
        if let Some(intent) = self.stored_intent()?
            && intent.parent.as_ref() == parent
            && intent.tree == *tree
            && intent.led_to(&made)
        {
            return self.without_swept_files(&intent, made).map(Some);
        }
        let found = Committed { id: made.id, tree: made.tree, changed_by_hooks: Vec::new() };
        Ok((found.tree == *tree).then_some(found))
    }

    /// Gives the last trailer called `key` another value in `commit`, which wf has just made and
    /// which must be HEAD, and returns the new id. A change digest needs this once a hook has been
    /// allowed to change the tree. Without such a trailer, or with that value, the commit stays.
    pub fn correct_trailer(&self, commit: &CommitId, key: &str, value: &str) -> Result<CommitId> {
        self.require_head_at(Some(commit))?;
        let made = self.read_commit(commit)?;
        let mut message = made.message.clone();
        if let Some(old) = trailer::all_in(&made.message).into_iter().rfind(|it| it.key == key) {
            message.replace_range(old.place, &trailer::folded(key, value));
        }
        if message == made.message {
            return Ok(made.id);
        }
        self.replace_head(&made, &made.tree, &message, "wf: correct a trailer")
    }

    /// Makes the person's index agree with HEAD for the paths that `commit` changed. Repeatable.
    pub fn settle_index(&self, commit: &CommitId) -> Result<()> {
        self.remove_stale_merge_head()?;
        let commit = self.read_commit(commit)?;
        let before = self.tree_or_empty(commit.parent.as_ref())?;
        let mut paths = self.differing_paths(&before, &commit.tree)?;
        if let Some(ours) = commit.parent.as_ref().filter(|_| !commit.merged.is_empty()) {
            // What the merge staged and its resolution took back is in no diff of the commit.
            paths.extend(self.paths_staged_by_merge_into(ours)?);
        }
        self.unstage(&paths)?;
        self.refresh_index(&paths);
        Ok(())
    }

    pub(crate) fn differing_paths(&self, from: &TreeId, to: &TreeId) -> Result<Vec<RepoPath>> {
        Ok(self.deltas(from, to)?.into_iter().map(|delta| delta.path).collect())
    }

    fn require_head_at(&self, commit: Option<&CommitId>) -> Result<()> {
        if self.head()?.commit.as_ref() == commit { Ok(()) } else { Err(Error::HeadMoved) }
    }

    fn child_of(&self, parent: Option<&CommitId>) -> Result<Option<Commit>> {
        let Some(head) = self.head()?.commit.filter(|head| Some(head) != parent) else {
            return Ok(None);
        };
        let mut commit = self.read_commit(&head)?;
        if commit.parent.as_ref() != parent {
            let range = match parent {
                Some(parent) => format!("{}..{head}", self.check_id(parent)?),
                None => head.into(),
            };
            let line = self.git(&["rev-list", "--first-parent", &range, "--"]).line()?;
            let Some(oldest) = line.lines().last() else { return Ok(None) };
            commit = self.read_commit(&CommitId::new(oldest))?;
        }
        Ok(if commit.parent.as_ref() == parent { Some(commit) } else { None })
    }

    /// Takes out of `made` whatever a hook swept in that was to be left out.
    fn without_swept_files(&self, intent: &Intent, made: Commit) -> Result<Committed> {
        let changed = self.differing_paths(&intent.tree, &made.tree)?;
        let leftovers = changed.iter().filter(|path| is_leftover(path));

        let tree =
            self.overlay(&made.tree, &intent.tree, intent.left_out.iter().chain(leftovers))?;
        if tree == made.tree {
            return Ok(Committed { id: made.id, tree, changed_by_hooks: changed });
        }
        if self.head()?.commit.as_ref() != Some(&made.id) {
            let swept = text::list(self.differing_paths(&tree, &made.tree)?, 10);
            return Err(Error::Declined(format!(
                "a hook put {swept} into the commit {}, and others have followed it; \
                 take them out with `git rebase -i`",
                made.id
            )));
        }
        let id =
            self.replace_head(&made, &tree, &made.message, "wf: take out what a hook swept in")?;
        Ok(Committed { id, changed_by_hooks: self.differing_paths(&intent.tree, &tree)?, tree })
    }

    /// Puts a commit with the same parents in the place of `made`, which is HEAD. No hook runs.
    fn replace_head(
        &self,
        made: &Commit,
        tree: &TreeId,
        message: &str,
        reason: &str,
    ) -> Result<CommitId> {
        let signing = if made.signed { "--gpg-sign" } else { "--no-gpg-sign" };
        let mut replace = vec!["commit-tree", signing, tree];
        for parent in made.parent.iter().chain(&made.merged) {
            replace.extend(["-p", parent]);
        }
        let message = encode(message);
        let id = self.git(&replace).config("i18n.commitEncoding=UTF-8").stdin(&message).line()?;
        self.git(&["update-ref", "-m", reason, "HEAD", &id, &made.id]).run()?;
        Ok(CommitId::new(id))
    }

    pub(crate) fn commit_lock(&self) -> PathBuf {
        self.scratch.join("committing")
    }

    fn intent_file(&self) -> PathBuf {
        self.scratch.join("last-commit")
    }

    fn stored_intent(&self) -> Result<Option<Intent>> {
        let file = self.intent_file();
        match std::fs::read_to_string(&file) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
            read => Ok(Intent::decode(&read.map_err(FileError::io("read", &file))?)),
        }
    }
}

/// Whether git gave up for a reason that another message, other work or a setting could mend.
fn is_refusal(words: &str) -> bool {
    let full_disk = ["No space left on device", "quota exceeded", "Out of diskspace"];
    // Git does not always pass on the system's reason.
    let failed_write = |line: &str| {
        (line.starts_with("fatal: ") || line.starts_with("error: "))
            && (line.contains("couldn't write") || line.contains("unable to write"))
    };
    !(words.starts_with("it was ended by signal")
        || full_disk.iter().any(|sign| words.contains(sign))
        || words.lines().any(failed_write))
}
