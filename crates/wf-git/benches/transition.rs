//! The git work of a transition on 50,000 files, against the git commands that it cannot avoid.
//! Run it with `cargo bench -p wf-git`.

#![allow(clippy::print_stdout)]

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use wf_git::{CommitOutcome, Options, Repo};

const FILES: usize = 50_000;
const ROUNDS: usize = 9;
const KEPT: [&str; 1] = ["notes/mine.txt"];
const ENV: [(&str, &str); 2] = [("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1")];

fn sh(root: &Path, script: &str) {
    let output = Command::new("sh").args(["-ec", script]).current_dir(root).envs(ENV).output();
    assert!(output.as_ref().is_ok_and(|output| output.status.success()), "{output:?}");
}

fn write(root: &Path, number: usize, version: usize) {
    let file = root.join(format!("src/{}/{}/{number}.txt", number % 50, number % 1000));
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, format!("file {number}, version {version}\n")).unwrap();
}

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    (0..FILES).for_each(|number| write(root, number, 0));
    sh(
        root,
        "git init -q; git config user.name Bench; git config user.email bench@example.com
        git config gc.auto 0; sleep 1; git add -A; git commit -qm Start; git repack -adq
        mkdir notes; echo mine >notes/mine.txt",
    );
    let open = || {
        let env = ENV.map(|(key, value)| (key.into(), value.into())).into();
        Repo::open(root, &root.join(".git/wf"), Options { env, ..Options::default() }).unwrap()
    };
    let trees = |repo: &Repo| {
        let base = repo.head_tree().unwrap();
        (repo.overlay(&repo.snapshot().unwrap(), &base, &KEPT).unwrap(), base)
    };
    let review = || {
        let repo = open();
        assert_eq!(repo.operation_in_progress().unwrap(), None);
        let (tree, base) = trees(&repo);
        let changes = repo.changes(&base, &tree).unwrap();
        assert!(repo.screen(&base, &tree, &changes).unwrap().is_empty());
        assert!(repo.dirty_submodules().unwrap().is_empty());
        assert!(!repo.diff(&base, &tree).unwrap().is_empty());
    };
    let commit = || {
        let repo = open();
        let (tree, parent) = (trees(&repo).0, repo.head().unwrap().commit);
        let outcome = repo.commit(&tree, parent.as_deref(), "Work", &KEPT).unwrap();
        assert!(matches!(outcome, CommitOutcome::Committed(_)));
    };
    let tree_id = "export GIT_INDEX_FILE=.git/copy; cp -p .git/index .git/copy; git add -A
        tree=$(git write-tree); unset GIT_INDEX_FILE";
    let cases: [(&str, &dyn Fn(), String); 3] = [
        ("start", &|| drop(open().dirty_paths().unwrap()), "git status --porcelain -uall".into()),
        ("review", &review, format!("{tree_id}; git diff-tree -p HEAD $tree")),
        ("commit", &commit, format!("{tree_id}; git add src; git commit -qm Work")),
    ];
    let mut version = 0;
    let mut edit = || {
        version += 1;
        (0..11).for_each(|number| write(root, number * 4001, version));
    };
    println!("median of {ROUNDS} rounds, {FILES} files of which 11 change");
    for (name, ours, unavoidable) in cases {
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..ROUNDS {
            edit();
            times[0].push(timed(ours));
            edit();
            times[1].push(timed(|| sh(root, &unavoidable)));
        }
        let [ours, git] = times.map(|mut times| {
            times.sort();
            times[ROUNDS / 2]
        });
        let ratio = ours.div_duration_f64(git);
        println!("{name:7} wf-git {ours:7.0?}  git alone {git:7.0?}  ratio {ratio:.2}");
    }
}
