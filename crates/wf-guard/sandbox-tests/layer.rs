//! Writes to the project that succeed, and are thrown away.

use wf_guard::confine::{DENIED_WRITE_NOTE, Level};
use wf_testing::{Skip, Test, require, require_program};

use crate::sandbox::Sandbox;

type Body = fn(&Sandbox) -> Result<(), Skip>;

pub fn tests() -> Vec<Test> {
    let bodies: [(&str, Body); 3] = [
        (
            "writes_succeed_are_named_and_change_nothing",
            writes_succeed_are_named_and_change_nothing,
        ),
        ("the_repository_stays_read_only", the_repository_stays_read_only),
        ("a_build_of_discarded_source_is_not_kept", a_build_of_discarded_source_is_not_kept),
    ];
    let mut tests = vec![Test::new("layer::without_mounts_writes_are_denied", || {
        let ran = Sandbox::at(Level::Landlock)?.discarding_writes().run("./missing; touch x");
        assert!(ran.status != 0 && ran.stderr.contains(DENIED_WRITE_NOTE), "{}", ran.stderr);
        Ok(())
    })];
    for level in [Level::BindAndLandlock, Level::Bind] {
        for (name, body) in bodies {
            tests.push(Test::new(format!("layer::{level:?}::{name}"), move || {
                let sandbox = Sandbox::at(level)?.discarding_writes();
                require(can_mount_an_overlay(&sandbox), "an overlay in a user namespace")?;
                body(&sandbox)
            }));
        }
    }
    tests
}

/// It is tried without wf, so that a fault in wf cannot look like a lack of the machine's.
fn can_mount_an_overlay(sandbox: &Sandbox) -> bool {
    let mount = "mount -t tmpfs none /tmp; cd /tmp; mkdir a b c
        mount -t overlay none -o userxattr,lowerdir=a,upperdir=b,workdir=c a";
    sandbox.sh(&format!("unshare -rm sh -ec '{mount}' && echo -n yes || true")) == "yes"
}

fn writes_succeed_are_named_and_change_nothing(sandbox: &Sandbox) -> Result<(), Skip> {
    sandbox.sh("echo '*.cache' >>.gitignore; echo old >lint.cache
        echo 'echo x >>README.md; rm -r src; touch new new.cache; rm lint.cache; cat README.md' >tool");
    let before = sandbox.contents();
    let ran = sandbox.run("sh -e tool");
    assert_eq!((ran.status, ran.stdout.as_str()), (0, "hello\nx\n"), "{}", ran.stderr);
    assert!(ran.stderr.contains("thrown away: README.md, new, src."), "{}", ran.stderr);
    assert_eq!(sandbox.contents(), before);
    assert_eq!(sandbox.run("./missing 2>/dev/null; touch a.cache").stderr, "");
    sandbox.succeeds_in(&sandbox.place.root, "./missing; echo x >notes/a");
    assert!(sandbox.place.root.join("notes/a").exists());
    Ok(())
}

fn the_repository_stays_read_only(sandbox: &Sandbox) -> Result<(), Skip> {
    let before = sandbox.contents();
    for command in
        ["git commit --allow-empty -m x", "echo x >.git/wf/state", "git push origin main"]
    {
        assert_ne!(sandbox.run(&format!("./missing; {command}")).status, 0, "{command}");
    }
    assert_eq!(sandbox.contents(), before);
    Ok(())
}

fn a_build_of_discarded_source_is_not_kept(sandbox: &Sandbox) -> Result<(), Skip> {
    require_program("cargo")?;
    sandbox.sh(r#"printf '[package]\nname = "shop"\nedition = "2021"\n' >Cargo.toml
        echo 'fn main() { print!("real") }' >src/main.rs"#);
    let run = "cargo run --quiet --offline --bin shop";
    assert_eq!(sandbox.run(run).stdout, "real");
    assert!(sandbox.place.root.join("target/debug/shop").exists());
    assert_eq!(sandbox.run(&format!("perl -pi -e s/real/fake/ src/main.rs; {run}")).stdout, "fake");
    assert_eq!(sandbox.run(run).stdout, "real");
    Ok(())
}
