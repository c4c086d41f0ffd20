//! The stored index never changes an answer.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use wf_memory::Hit;

use crate::Fixture;

fn with_solutions(count: usize) -> Fixture {
    let fixture = Fixture::new();
    for number in 0..count {
        let text = format!("# Topic{number}\nShared {}", "filler ".repeat(number % 7));
        fixture.write(&format!("docs/solutions/{}/{number}.md", number % 3), text);
    }
    fixture
}

fn find(fixture: &Fixture, text: &str) -> Vec<Hit> {
    fixture.notes().search(text, 50).0
}

/// The index file, once calls have stopped rewriting it.
fn settled_index(fixture: &Fixture) -> PathBuf {
    find(fixture, "shared");
    let state_files = fs::read_dir(&fixture.project.state_dir).unwrap();
    let index = state_files
        .map(|entry| entry.unwrap().path())
        .find(|path| path.extension().is_some_and(|extension| extension == "index"))
        .unwrap();
    for _ in 0..2000 {
        let inode_before = index.metadata().unwrap().ino();
        find(fixture, "shared");
        if index.metadata().unwrap().ino() == inode_before {
            return index;
        }
    }
    panic!("the index is still being rewritten");
}

#[test]
fn an_added_edited_or_deleted_solution_shows_in_the_next_call() {
    let fixture = with_solutions(1100);
    settled_index(&fixture);
    let path = "docs/solutions/new.md";
    fixture.write(path, "walrus");
    assert_eq!(find(&fixture, "walrus").len(), 1);

    settled_index(&fixture);
    let full = fixture.project.root.join(path);
    let modified = full.metadata().unwrap().modified().unwrap();
    fixture.write(path, "badger");
    File::options().write(true).open(full).unwrap().set_modified(modified).unwrap();
    assert_eq!((find(&fixture, "walrus").len(), find(&fixture, "badger").len()), (0, 1));

    fixture.delete(path);
    fixture.delete("docs/solutions/0/0.md");
    assert_eq!(fixture.notes().search("badger topic0", 5), (vec![], vec![]));
    let updated = find(&fixture, "topic700 filler");
    assert_eq!(updated[0].path, "docs/solutions/1/700.md");
    fs::remove_file(settled_index(&fixture)).unwrap();
    assert_eq!(find(&fixture, "topic700 filler"), updated);
}

#[test]
fn a_damaged_index_is_rebuilt_silently() {
    let fixture = with_solutions(20);
    let index = settled_index(&fixture);
    let good = fs::read(&index).unwrap();
    let expected = fixture.notes().search("shared filler topic3", 50);
    let in_term = good.windows(6).position(|bytes| bytes == b"filler").unwrap();
    let flipped = [0, 7, 9, 60, 300, in_term, in_term + 9].map(|at| {
        let mut bytes = good.clone();
        bytes[at] ^= 0x41;
        bytes
    });
    for damaged in flipped.into_iter().chain([vec![], good[..good.len() / 2].to_vec()]) {
        fs::write(&index, &damaged).unwrap();
        assert_eq!(fixture.notes().search("shared filler topic3", 50), expected);
        assert_ne!(fs::read(&index).unwrap(), damaged);
    }
}

#[test]
fn a_bad_solution_is_reported_on_every_call_and_does_not_unsettle_the_index() {
    let fixture = with_solutions(20);
    fixture.write("docs/solutions/bad.md", b"\xFF\x00\xFF");
    settled_index(&fixture);
    let (hits, problems) = fixture.notes().search("shared", 50);
    assert_eq!((hits.len(), problems.len(), &*problems[0].path), (20, 1, "docs/solutions/bad.md"));
}

#[test]
fn reading_works_where_no_index_can_be_stored() {
    let mut fixture = with_solutions(20);
    let expected = find(&fixture, "shared");
    // Unlike a read-only folder, this also stops the superuser.
    fixture.write("a-file", "");
    fixture.project.state_dir = fixture.project.root.join("a-file/wf");
    assert_eq!(fixture.notes().search("shared", 50), (expected, vec![]));
}
