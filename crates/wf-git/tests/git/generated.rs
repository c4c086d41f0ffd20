//! Folders that tools make.

use crate::fixture::Fixture;

fn named(fixture: &Fixture, files: &str) -> Vec<String> {
    for file in files.split_whitespace() {
        fixture.write(file, "");
    }
    let repo = fixture.repo();
    let survey = repo.survey().unwrap();
    let found = repo.generated_folders(&repo.head_tree().unwrap(), survey.untracked()).unwrap();
    found.iter().map(|folder| format!("{} {}", folder.path, folder.files)).collect()
}

#[test]
fn each_folder_is_named_once() {
    let files =
        "node_modules/a/dist/a.min.js node_modules/a/node_modules/b/b.js node_modules-notes/a
        py/pyvenv.cfg py/lib/__pycache__/a.pyc dir/__pycache__/c.pyc target/CACHEDIR.TAG
        web/package.json web/dist/a.js web/.next/a coverage/lcov.info build/a.o shop.egg-info/a";
    assert_eq!(
        named(&Fixture::new(), files),
        [
            "build 1",
            "coverage 1",
            "dir/__pycache__ 1",
            "node_modules 2",
            "py 2",
            "shop.egg-info 1",
            "target 1",
            "web/.next 1",
            "web/dist 1",
        ]
    );
}

#[test]
fn source_and_tracked_folders_are_no_alarm() {
    let fixture = Fixture::new();
    fixture.sh(
        "mkdir dist node_modules; touch dist/a.js node_modules/a.js; git add .; git commit -qm Add",
    );
    let files = "dist/b.min.js node_modules/b/package.json node_modules/b/dist/b.js src/build/a.rs
        src/dist/a.min.js src/coverage/index.html build/release.sh coverage/parse.py target/arm.c
        bin/run vendor/lib.js docs/dist/a.md venv/create.py";
    assert_eq!(named(&fixture, files), [""; 0]);
}
