use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use super::*;

fn three_files() -> Project {
    Project::new(&[("a.py", "def a1(): pass"), ("b.py", "def b1(): a1()"), ("c.py", "import a")])
}

/// The map, and how many files were read for it.
fn counted(project: &Project) -> (Map, usize) {
    let read = AtomicUsize::new(0);
    let progress = |done, total| {
        assert!(done <= total);
        read.store(done, Ordering::SeqCst);
    };
    (map(Request { progress: Some(&progress), ..project.request() }), read.into_inner())
}

/// A file that has just been written is read again until its time stamp can be trusted.
fn settle(project: &Project) -> Map {
    for _ in 0..100 {
        if let (map, 0) = counted(project) {
            return map;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    panic!("unchanged files are still being read");
}

fn cache_files(project: &Project) -> Vec<PathBuf> {
    fs::read_dir(&project.cache).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn facts_file(project: &Project) -> PathBuf {
    cache_files(project).into_iter().find(|file| file.extension().unwrap() == "facts").unwrap()
}

#[test]
fn a_warm_run_reads_only_what_changed() {
    let project = three_files();
    let (cold, read) = counted(&project);
    assert_eq!(read, 3);
    assert_eq!(settle(&project), cold);
    assert_eq!(map(Request { cache_dir: None, ..project.request() }), cold);

    project.write("b.py", "def b2(): pass");
    fs::remove_file(project.root.join("c.py")).unwrap();
    let (edited, read) = counted(&project);
    assert_eq!(read, 1);
    assert_eq!(edited, map(Request { cache_dir: None, ..project.request() }));
    assert!(edited.text.contains("b2") && !edited.text.contains("c.py"));
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_shows() {
    let project = three_files();
    settle(&project);
    let file = project.root.join("a.py");
    let modified = fs::metadata(&file).unwrap().modified().unwrap();
    for name in 2..10 {
        project.write("a.py", format!("def a{name}(): pass"));
        fs::File::open(&file).unwrap().set_modified(modified).unwrap();
        assert!(project.overview().text.contains(&format!("def a{name}()")));
    }
}

#[test]
fn damage_anywhere_changes_nothing() {
    let project = three_files();
    project.commit("Add a and b");
    settle(&project);
    let sound = project.ask("add b1");
    for file in cache_files(&project) {
        let bytes = fs::read(&file).unwrap();
        for at in (0..bytes.len()).step_by(bytes.len() / 12) {
            let mut flipped = bytes.clone();
            flipped[at] ^= 0x55;
            for damaged in [&flipped[..], &bytes[..at]] {
                fs::write(&file, damaged).unwrap();
                assert_eq!(project.ask("add b1"), sound);
            }
        }
    }
}

#[test]
fn a_run_that_was_cut_short_keeps_its_progress() {
    let project = three_files();
    settle(&project);
    fs::remove_dir_all(&project.cache).unwrap();
    let die = |done, _| assert!(done < 2, "killed");
    let request = Request { progress: Some(&die), ..project.request() };
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| map(request))).is_err());
    assert_eq!(counted(&project).1, 1);
}

#[test]
fn many_edits_do_not_grow_the_cache() {
    let project = three_files();
    project.overview();
    let size = || fs::metadata(facts_file(&project)).unwrap().len();
    let first = size();
    for edit in 0..20 {
        project.write("a.py", format!("def a{edit}(): pass"));
        project.overview();
    }
    assert!(size() < 2 * first);
}

#[test]
fn a_cache_that_cannot_be_written_is_done_without() {
    let project = three_files();
    let expected = project.overview();
    let under_a_file = project.root.join("a.py/cache");
    assert_eq!(map(Request { cache_dir: Some(&under_a_file), ..project.request() }), expected);

    // Unlike a read-only file, a folder in its place also stops the superuser.
    for file in cache_files(&project) {
        fs::remove_file(&file).unwrap();
        fs::create_dir(&file).unwrap();
    }
    assert_eq!(project.overview(), expected);
}

#[test]
fn an_edit_shows_though_the_cache_is_read_only() {
    let project = three_files();
    project.overview();
    let set_mode =
        |path: &PathBuf, mode| fs::set_permissions(path, PermissionsExt::from_mode(mode));
    for file in cache_files(&project) {
        set_mode(&file, 0o444).unwrap();
    }
    set_mode(&project.cache, 0o555).unwrap();
    project.write("a.py", "def edited(): pass");
    let text = project.overview().text;
    set_mode(&project.cache, 0o755).unwrap();
    assert!(text.contains("edited"));
}

#[test]
fn runs_at_the_same_time_agree() {
    let project = three_files();
    let expected = map(Request { cache_dir: None, ..project.request() });
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| {
                for _ in 0..3 {
                    assert_eq!(project.overview(), expected);
                }
            });
        }
    });
}
