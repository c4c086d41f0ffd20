//! A repository in a temporary folder, out of reach of the person's own configuration.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use wf_base::{CommitId, RepoPath, TreeId};
use wf_git::{CommitOutcome, Committed, Options, Parents, Repo};

pub const NONE: &[&str] = &[];

pub struct Fixture {
    pub home: TempDir,
    pub root: PathBuf,
}

pub fn options(home: &Path) -> Options {
    let env: [(&str, OsString); 8] = [
        ("HOME", home.into()),
        ("XDG_CONFIG_HOME", home.into()),
        ("GIT_CONFIG_GLOBAL", home.join("gitconfig").into()),
        ("GIT_CONFIG_NOSYSTEM", "1".into()),
        ("GIT_CONFIG_COUNT", "0".into()),
        ("GIT_ASKPASS", "".into()),
        ("SSH_ASKPASS", "".into()),
        ("SSH_ASKPASS_REQUIRE", "".into()),
    ];
    Options { env: env.map(|(key, value)| (key.into(), value)).into(), ..Options::default() }
}

impl Fixture {
    pub fn folder() -> Self {
        let home = tempfile::tempdir().unwrap();
        let root = home.path().canonicalize().unwrap().join("my 프로젝트");
        fs::create_dir(&root).unwrap();
        let config = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = trunk\n\
            [protocol \"file\"]\nallow = always\n[maintenance]\nauto = false\n";
        fs::write(home.path().join("gitconfig"), config).unwrap();
        Self { home, root }
    }

    pub fn unborn() -> Self {
        let fixture = Self::folder();
        wf_git::init(&fixture.root, &fixture.options()).unwrap();
        fixture
    }

    /// One commit, of `a`, `b` and `dir/c`.
    pub fn new() -> Self {
        let fixture = Self::unborn();
        fixture.populate();
        fixture
    }

    pub fn populate(&self) {
        self.sh("mkdir dir; echo a >a; echo b >b; echo c >dir/c; git add .; git commit -qm Start");
    }

    pub fn options(&self) -> Options {
        options(self.home.path())
    }

    pub fn repo(&self) -> Repo {
        self.repo_with(self.options())
    }

    pub fn repo_with(&self, options: Options) -> Repo {
        Repo::open(&self.root, &self.home.path().join("state"), options).unwrap()
    }

    /// Standard output, or all that is known if the script fails.
    pub fn try_sh(&self, script: &str) -> Result<String, String> {
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(&self.root).env_clear();
        shell.env("PATH", std::env::var_os("PATH").unwrap()).envs(self.options().env);
        let output = shell.output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).trim_end().to_owned();
        if output.status.success() {
            Ok(text(&output.stdout))
        } else {
            Err(format!("{}: {}\n{}", output.status, text(&output.stdout), text(&output.stderr)))
        }
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        self.try_sh(script).expect(script)
    }

    /// The commit whose id `script` prints.
    #[track_caller]
    pub fn id(&self, script: &str) -> CommitId {
        CommitId::new(self.sh(script))
    }

    pub fn status(&self) -> String {
        self.sh("git status --porcelain --untracked-files=all --no-renames")
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let file = self.root.join(RepoPath::new(path).to_path());
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, content).unwrap();
    }

    pub fn script(&self, path: &str, body: &str) {
        self.write(path, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.root.join(path), fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn hook(&self, name: &str, body: &str) {
        self.script(&format!(".git/hooks/{name}"), body);
    }

    /// The paths that differ between HEAD and the work tree, as a snapshot sees it.
    pub fn changed(&self) -> Vec<RepoPath> {
        let repo = self.repo();
        paths(&repo, &repo.head_tree().unwrap(), &repo.snapshot().unwrap())
    }

    #[track_caller]
    pub fn commit(&self, left_out: &[&str]) -> Committed {
        match commit(&self.repo(), left_out).unwrap() {
            CommitOutcome::Committed(committed) => committed,
            other => panic!("{other:?}"),
        }
    }
}

/// Steps that many tests take.
pub trait Steps {
    fn snapshot(&self) -> wf_git::Result<TreeId>;
    fn dirty_paths(&self) -> wf_git::Result<Vec<RepoPath>>;
    fn stash(&self, paths: &[impl AsRef<str>], message: &str) -> wf_git::Result<Option<CommitId>>;
    fn undo(&self, to: &TreeId, spared: &[&str], name: &str) -> wf_git::Result<Option<CommitId>>;
    fn push_tip(&self, remote: &str, branch: &str) -> wf_git::Result<()>;
}

impl Steps for Repo {
    fn snapshot(&self) -> wf_git::Result<TreeId> {
        self.survey()?.tree_without(&Default::default())
    }

    fn dirty_paths(&self) -> wf_git::Result<Vec<RepoPath>> {
        Ok(self.survey()?.dirty().iter().cloned().collect())
    }

    fn stash(&self, paths: &[impl AsRef<str>], message: &str) -> wf_git::Result<Option<CommitId>> {
        self.survey()?.stash(&at(paths), message)
    }

    fn undo(&self, to: &TreeId, spared: &[&str], name: &str) -> wf_git::Result<Option<CommitId>> {
        self.survey()?.undo(to, &at(spared).into_iter().collect(), name, "Undo")
    }

    fn push_tip(&self, remote: &str, branch: &str) -> wf_git::Result<()> {
        self.push(remote, &self.commit_at(branch)?, branch)
    }
}

pub fn at(paths: &[impl AsRef<str>]) -> Vec<RepoPath> {
    paths.iter().map(|path| RepoPath::new(path.as_ref())).collect()
}

/// Commits the work tree but for `left_out`, as wf does.
pub fn commit(repo: &Repo, left_out: &[&str]) -> wf_git::Result<CommitOutcome> {
    let left_out = &at(left_out);
    let tree = repo.overlay(&repo.snapshot()?, &repo.head_tree()?, left_out)?;
    let message = wf_git::message(None, "Work", "", &[("Wf-Todo", "1")]);
    repo.commit(&tree, Parents::Plain(repo.head()?.commit.as_ref()), &message, left_out)
}

pub fn paths(repo: &Repo, from: &TreeId, to: &TreeId) -> Vec<RepoPath> {
    repo.changes(from, to).unwrap().into_iter().map(|change| change.path).collect()
}

#[track_caller]
pub fn assert_fails<T: std::fmt::Debug>(result: wf_git::Result<T>, words: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.contains(words), "{error}");
}
