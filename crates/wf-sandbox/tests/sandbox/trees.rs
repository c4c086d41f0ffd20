//! Views of a commit while the disk has other files. Each case runs in an overlay and in a copy.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use wf_base::process::Cancel;
use wf_base::{Project, RepoPath};
use wf_sandbox::{Cap, Differences, Level, Site, Tree, View};
use wf_testing::{Place, Skip, Test, require_program};

use crate::sandbox::require_overlays;

type Case = fn(Shop) -> Result<(), Skip>;

pub fn tests() -> Vec<Test> {
    let cases: [(&str, Case); 4] = [
        ("the_tree_is_seen_with_ignored_files_and_no_write_is_kept", sees_the_tree),
        ("links_into_the_project_lead_into_the_view", links),
        ("an_editable_python_install_loads_the_view", editable_python),
        ("a_shared_cargo_target_keeps_no_build_of_the_view", shared_target),
    ];
    let mut tests = Vec::new();
    for (name, case) in cases {
        tests.push(Test::new(format!("overlay::{name}"), move || {
            require_overlays()?;
            case(Shop::new(Cap::Best))
        }));
        let copy = move || case(Shop::new(Cap::Only(Level::None)));
        tests.push(Test::new(format!("copy::{name}"), copy));
    }
    tests
}

/// A project, which as a [`Tree`] is its last commit.
struct Shop {
    place: Place,
    cap: Cap,
    variables: BTreeMap<OsString, OsString>,
}

impl Shop {
    fn new(cap: Cap) -> Self {
        Self { place: Place::create(), cap, variables: BTreeMap::new() }
    }

    fn sh(&self, script: &str) -> String {
        self.place.sh(&self.place.root, script)
    }

    fn commit(&self, script: &str) {
        self.sh(&format!("{script}\ngit add -A; git commit -qm second"));
    }

    fn paths(&self, script: &str) -> Vec<RepoPath> {
        self.sh(script).lines().map(RepoPath::new).collect()
    }

    /// Runs `script` in a new view, where it has to succeed.
    #[track_caller]
    fn passes(&self, script: &str) -> View {
        let site = Site {
            project: &Project::locate(&self.place.root).unwrap(),
            home: None,
            temp_dir: &self.place.base.join("temp"),
            variables: &self.variables,
            cap: self.cap,
        };
        let view = View::of(&site, self, &[script], wf_sandbox::Kind::Fastest, &Cancel::default())
            .unwrap()
            .unwrap();
        assert_eq!(view.is_copy(), self.cap != Cap::Best);
        let mut shell = Command::new("bash");
        view.enter(shell.arg("-ec").envs(&self.variables), script);
        let output = shell.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        view
    }
}

impl Tree for Shop {
    fn files(&self) -> Result<Vec<RepoPath>> {
        Ok(self.paths("git ls-files"))
    }

    fn export_differences(&self, folder: &Path) -> Result<Differences> {
        let differing = "git diff --name-only";
        self.sh(&format!(
            "{differing} | git checkout-index --stdin --prefix={}/",
            folder.display()
        ));
        let absent = self.paths("git ls-files --others --exclude-standard");
        Ok(Differences { written: self.paths(differing), absent })
    }

    fn lend_history(&self, copy: &Path) -> Result<()> {
        self.sh(&format!("cp -R .git {}", copy.display()));
        Ok(())
    }
}

fn sees_the_tree(shop: Shop) -> Result<(), Skip> {
    shop.commit("mkdir dir; echo a | tee edited gone dir/file now-a-folder");
    shop.sh("echo mine >>edited; rm -r gone dir now-a-folder; echo file >dir
        mkdir -p now-a-folder new/deep build; echo x | tee now-a-folder/x new/deep/x src/new
        echo built >build/output");
    let contents = "grep -r '' --exclude-dir=.git . | sort";
    let before = shop.sh(contents);
    let view = shop.passes(
        r#"test "$(cat edited gone dir/file now-a-folder build/output | xargs)" = 'a a a a built'
        test ! -e new; test ! -e src/new; test -e src/lib.rs; git log -1
        echo x | tee edited build/output build/more"#,
    );
    assert!(
        view.was_written(&RepoPath::new("edited")) && !view.was_written(&RepoPath::new("gone"))
    );
    assert_eq!(view.written_in(&RepoPath::new("build")).len(), 2);
    drop(view);
    assert_eq!(shop.sh(contents), before);
    assert_eq!(shop.sh("ls ../temp"), "");
    Ok(())
}

fn links(shop: Shop) -> Result<(), Skip> {
    shop.commit(
        "mkdir -p packages/a; echo committed >packages/a/code; echo node_modules >.gitignore",
    );
    shop.sh(
        "echo mine >packages/a/code; mkdir node_modules ../neighbour; echo committed >../neighbour/code
        ln -s ../packages/a node_modules/relative; ln -s $PWD/packages/a node_modules/absolute",
    );
    let root = shop.place.root.display();
    shop.passes(&format!(
        "for folder in node_modules/relative node_modules/absolute ../neighbour {root}/packages/a
        do test $(cat $folder/code) = committed; done"
    ));
    Ok(())
}

fn editable_python(shop: Shop) -> Result<(), Skip> {
    require_program("python3")?;
    shop.commit(r"echo 'WHO = 1' >src/cart.py; touch pyproject.toml; printf '.venv\n__pycache__\n' >.gitignore");
    for environment in [shop.place.root.join(".venv"), shop.place.base.join("outside")] {
        let environment = environment.display();
        shop.sh(&format!(
            "python3 -m venv --without-pip {environment}; echo $PWD/src >$(echo {environment}/lib/*/site-packages)/cart.pth
            echo 'WHO = 2' >src/cart.py; {environment}/bin/python -c 'import cart'"
        ));
        shop.passes(&format!("{environment}/bin/python -c 'import cart; assert cart.WHO == 1'"));
    }
    Ok(())
}

fn shared_target(mut shop: Shop) -> Result<(), Skip> {
    require_program("cargo")?;
    shop.commit(
        r#"echo 'fn main() { println!("committed") }' >src/main.rs
        printf '[package]\nname = "shop"\nedition = "2021"\n' >Cargo.toml; cargo generate-lockfile -q --offline"#,
    );
    let target = shop.place.base.join("target");
    let run = format!("CARGO_TARGET_DIR={} cargo run -q --offline", target.display());
    shop.variables.insert("CARGO_TARGET_DIR".into(), target.into());
    shop.sh(&format!(r#"echo 'fn main() {{ println!("mine") }}' >src/main.rs; {run}"#));
    shop.passes("test $(cargo run -q --offline) = committed");
    assert_eq!(shop.sh(&run), "mine\n");
    Ok(())
}
