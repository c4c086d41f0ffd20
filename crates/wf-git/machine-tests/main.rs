//! Tests that need something of the machine: a small disk, a recent git, or a program.

#[expect(dead_code, reason = "the other tests use the rest")]
#[path = "../test-support/fixture.rs"]
mod fixture;
mod lfs;
#[path = "../test-support/scenario.rs"]
mod scenario;
mod ssh;
#[path = "../test-support/whole_cycle.rs"]
mod whole_cycle;

use std::env;
use std::process::{Command, ExitCode};

use wf_testing::{Skip, Test, require};

use crate::fixture::Fixture;
use crate::scenario::{COMMIT, STASH, Scenario, UNDO, VICTIM, name_a_stale_lock};

fn main() -> ExitCode {
    if env::var_os(VICTIM).is_some() {
        [COMMIT, STASH, UNDO].iter().for_each(fill_the_disk);
        return ExitCode::SUCCESS;
    }
    wf_testing::run(vec![
        Test::new("a_full_disk_loses_nothing", a_full_disk_loses_nothing),
        Test::new("refs_that_libgit2_cannot_read", refs_that_libgit2_cannot_read),
        Test::new("a_push_over_ssh", ssh::a_push_over_ssh),
        Test::new("a_secret_behind_a_pointer_is_found", lfs::a_secret_behind_a_pointer_is_found),
    ])
}

/// Leaves no free page on the disk, then afresh one, and so on until there is room enough.
fn fill_the_disk(scenario: &Scenario) {
    for pages in 0.. {
        let fixture = scenario.prepare();
        let spare = format!("head -c {} /dev/zero >../spare", pages * 4096);
        fixture.sh(&format!("{spare}; cat /dev/zero >../filler || rm ../spare"));
        let result = scenario.act_in(&fixture.root);
        fixture.sh("rm ../filler");
        scenario.carry_on(&fixture, pages);
        if result.is_ok() {
            return assert!(pages > 3);
        }
    }
}

fn a_full_disk_loses_nothing() -> Result<(), Skip> {
    let disk = tempfile::tempdir().unwrap();
    let on_small_disk = |then: &str| {
        let script = format!(r#"mount -t tmpfs -o size=2m tmpfs "$TMPDIR" && {then}"#);
        let mut victim = Command::new("unshare");
        victim.args(["-rm", "sh", "-c", &script]).arg(env::current_exe().unwrap());
        victim.env(VICTIM, "1").env("TMPDIR", disk.path()).output()
    };
    let can_mount = on_small_disk("true").is_ok_and(|probe| probe.status.success());
    require(can_mount, "a tmpfs in a user namespace")?;
    let ended = on_small_disk(r#"exec "$0""#).unwrap();
    let said = [ended.stdout, ended.stderr].concat();
    assert!(ended.status.success(), "{}", String::from_utf8_lossy(&said));
    Ok(())
}

fn refs_that_libgit2_cannot_read() -> Result<(), Skip> {
    const INIT: &str = "git init -q --ref-format=reftable";
    require(Fixture::folder().try_sh(INIT).is_ok(), "git 2.45 or later")?;
    whole_cycle::cycle_after_init(INIT);
    name_a_stale_lock(INIT, "reftable/tables.list.lock");
    Ok(())
}
