//! The map of real folders and repositories, through the public API.

mod budget;
mod cache;
mod files;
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
