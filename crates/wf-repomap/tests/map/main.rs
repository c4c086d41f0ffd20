//! The map of real folders and repositories, through the public API.

mod brief;
mod budget;
mod cache;
mod companions;
mod files;
mod named;
mod ranking;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;
use wf_repomap::{Map, Request};

struct Project {
    root: PathBuf,
    cache: PathBuf,
    _folder: TempDir,
}

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("project");
        let cache = folder.path().join("cache");
        fs::create_dir(&root).unwrap();
        let project = Self { root, cache, _folder: folder };
        for (path, text) in files {
            project.write(path, text);
        }
        project
    }

    fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let file = self.root.join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, content).unwrap();
    }

    fn commit(&self, subject: &str) {
        for arguments in [&["init", "--quiet"][..], &["add", "."], &["commit", "-qm", subject]] {
            let mut git = Command::new("git");
            git.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
            git.env("GIT_CONFIG_NOSYSTEM", "1").current_dir(&self.root);
            git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
            assert!(git.args(arguments).status().unwrap().success());
        }
    }

    fn request(&self) -> Request<'_> {
        Request {
            root: &self.root,
            cache_dir: Some(&self.cache),
            budget: 2048,
            query: None,
            focus: &[],
            progress: None,
        }
    }

    fn overview(&self) -> Map {
        map(self.request())
    }

    fn ask(&self, query: &str) -> Map {
        map(Request { query: Some(query), ..self.request() })
    }

    fn focus(&self, place: &str) -> Map {
        map(Request { focus: &[place.into()], ..self.request() })
    }
}

fn map(request: Request<'_>) -> Map {
    wf_repomap::map(&request).unwrap()
}

fn brief_map(request: Request<'_>) -> Map {
    wf_repomap::brief_map(&request).unwrap()
}

fn shows(map: &Map, path: &str) -> bool {
    map.files.iter().any(|file| file == path)
}

/// A project with more sources than a small map can name, and a test for each.
fn crowded() -> Project {
    let project = Project::new(&[
        ("shop/refund.py", "from shop.ledger import post\ndef cancel_refund():\n    post()\n"),
        ("shop/ledger.py", "def post():\n    pass\n"),
        ("tests/test_refund.py", "def test_it(): pass\n"),
        ("docs/refund.md", "# Money back\n"),
        ("docs/install.md", "# Install\n"),
    ]);
    for number in 0..80 {
        let code = format!("# Handles a request.\ndef step{number}(): pass\n");
        project.write(&format!("shop/part{number}.py"), code);
        project.write(&format!("tests/test_part{number}.py"), "def test_it(): pass\n");
    }
    project
}
