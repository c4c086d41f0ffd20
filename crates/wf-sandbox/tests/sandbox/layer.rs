//! Writes to the project that succeed, and are thrown away.

use wf_sandbox::Level;
use wf_testing::{Skip, Test, require_program};

use crate::sandbox::{KILLED, Sandbox, require_overlays};

type Body = fn(&Sandbox) -> Result<(), Skip>;

pub fn tests() -> Vec<Test> {
    let bodies: [(&str, Body); 4] = [
        (
            "writes_succeed_are_named_and_change_nothing",
            writes_succeed_are_named_and_change_nothing,
        ),
        ("the_repository_stays_read_only", the_repository_stays_read_only),
        ("a_build_of_discarded_source_is_not_kept", a_build_of_discarded_source_is_not_kept),
        ("a_killed_run_is_finished_by_the_next", a_killed_run_is_finished_by_the_next),
    ];
    let mut tests = vec![Test::new("layer::without_mounts_writes_are_denied", || {
        let ran = Sandbox::at(Level::Landlock)?.discarding_writes().run("./missing; touch x");
        assert!(ran.status != 0 && ran.write_was_denied, "{}", ran.stderr);
        Ok(())
    })];
    for level in [Level::BindAndLandlock, Level::Bind] {
        for (name, body) in bodies {
            tests.push(Test::new(format!("layer::{level:?}::{name}"), move || {
                let sandbox = Sandbox::at(level)?.discarding_writes();
                require_overlays()?;
                body(&sandbox)
            }));
        }
    }
    tests
}

fn writes_succeed_are_named_and_change_nothing(sandbox: &Sandbox) -> Result<(), Skip> {
    sandbox.sh("echo '*.cache' >>.gitignore; echo old >lint.cache
        echo 'echo x >>README.md; rm -r src; touch new new.cache; rm lint.cache; cat README.md' >tool");
    let before = sandbox.contents();
    let ran = sandbox.run("sh -e tool");
    assert_eq!((ran.status, ran.stdout.as_str()), (0, "hello\nx\n"), "{}", ran.stderr);
    assert_eq!(ran.discarded, ["README.md", "new", "src"]);
    assert_eq!(sandbox.contents(), before);
    let ignored = sandbox.run("./missing 2>/dev/null; touch a.cache");
    assert!(ignored.discarded.is_empty() && !ignored.write_was_denied);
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

fn a_killed_run_is_finished_by_the_next(sandbox: &Sandbox) -> Result<(), Skip> {
    sandbox.sh("mkdir build; touch Makefile");
    // The shell's parent is this test's own wrapper. The pause outlasts a tick of the disk's clock.
    let killed =
        sandbox.run("./missing; sleep 0.1; echo x >>README.md; touch build/out; kill -9 $PPID");
    assert_eq!(killed.status, KILLED);
    sandbox.run("./missing");
    // Any other test's run may be the one that cleans up, so this waits for it.
    sandbox
        .sh("for _ in $(seq 300); do [ build/out -ot README.md ] && exit; sleep 0.1; done; false");
    Ok(())
}
