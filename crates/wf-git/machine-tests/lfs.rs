//! The secret screen, on files that real Git LFS stores.

use wf_testing::{Skip, require_program};

use crate::fixture::{Fixture, NONE, Steps};

pub fn a_secret_behind_a_pointer_is_found() -> Result<(), Skip> {
    require_program("git-lfs")?;
    for setup in ["true", "git config lfs.storage elsewhere"] {
        let fixture = Fixture::new();
        fixture.sh(&format!("{setup}; git lfs install --local; git lfs track '*.csv'"));
        let token = format!("ghp_{}\n", "Zq7L".repeat(9));
        fixture.write("old.csv", &token);
        fixture.commit(NONE);
        fixture.write("old.csv", format!("{token}more\n"));
        fixture.write("new.csv", format!("name\n{token}"));
        let repo = fixture.repo();
        let base = repo.head_tree().unwrap();
        let tree = repo.snapshot().unwrap();
        let found = repo.screen(&base, &tree, &repo.changes(&base, &tree).unwrap()).unwrap();
        let found: Vec<_> = found.iter().map(|it| format!("{}: {}", it.path, it.why)).collect();
        assert_eq!(found, ["new.csv: line 2 has what looks like a GitHub token"]);
    }
    Ok(())
}
