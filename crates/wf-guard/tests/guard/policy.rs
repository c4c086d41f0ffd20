//! Decisions by stage, in a real repository. No command is run, except to check the quoting.

use std::path::Path;

use serde_json::json;
use wf_base::Project;
use wf_guard::Ruling::{Allow, Ask, Block};
use wf_guard::{Call, Clue, Decision, NamedFile, Policy, Ruling, decide};
use wf_state::Stage;
use wf_testing::Place;

pub fn with_policy(stage: Stage, test: impl FnOnce(Policy<'_>, &Place)) {
    let place = Place::create();
    let policy = Policy {
        project: &Project::locate(&place.root).unwrap(),
        cwd: &place.root,
        stage,
        held: false,
        reviewer: false,
        person_present: false,
        commits: true,
        branch: Some("main"),
        allow_tools: &[],
        allow_commands: &[],
        writable_paths: &[],
        preflight_commands: &[],
        agent_dir: Some(&place.base.join("home/.pi/agent")),
        home: Some(&place.base.join("home")),
        temp_dir: &place.base.join("temp"),
        wf_exe: Path::new("/opt/my tools/wf"),
        sandboxed: &|| true,
    };
    test(policy, &place);
}

fn files(path: &str) -> Vec<NamedFile> {
    vec![NamedFile { as_given: path.into(), path: path.into() }]
}

fn write(policy: &Policy<'_>, path: &str) -> Ruling {
    decide(policy, &Call::Write { tool: "write".into(), files: files(path) }).decision
}

fn other(policy: &Policy<'_>, tool: &str, clue: Clue) -> Ruling {
    decide(policy, &Call::Other { tool: tool.into(), clue }).decision
}

pub fn bash(policy: &Policy<'_>, command: &str) -> Decision {
    decide(policy, &Call::Shell(command.into()))
}

/// Checks each line of `commands`.
#[track_caller]
fn expect(policy: &Policy<'_>, ruling: Ruling, commands: &str) {
    let mut wrong = Vec::new();
    for command in commands.lines() {
        let decided = bash(policy, command);
        if decided.decision != ruling {
            wrong.push((command.trim(), decided));
        }
    }
    assert!(wrong.is_empty(), "expected {ruling:?}: {wrong:#?}");
}

#[test]
fn only_implement_and_done_may_write() {
    with_policy(Stage::Plan, |policy, _| {
        for &stage in Stage::ALL {
            let may_write = matches!(stage, Stage::Implement | Stage::Done);
            expect(&Policy { stage, ..policy }, if may_write { Allow } else { Block }, "touch x");
            expect(&Policy { stage, held: true, ..policy }, Block, "touch x");
            expect(&Policy { stage, reviewer: true, ..policy }, Block, "touch x");
        }
        expect(&Policy { stage: Stage::Done, ..policy }, Allow, "git commit\nwf start x");
    });
}

#[test]
fn a_refusal_names_the_part_and_the_way_on() {
    with_policy(Stage::Compound, |policy, _| {
        let refused = serde_json::to_value(bash(&policy, "ls; echo x > src/lib.rs")).unwrap();
        let reason = "`> src/lib.rs` changes src/lib.rs. The compound stage is read-only. To change \
            the work, call workflow_transition (rework). To finish, call it with compoundDone: wf \
            saves what you learned and does the committing.";
        let expected =
            json!({"decision": "block", "effect": "write", "reason": reason, "command": null});
        assert_eq!(refused, expected);
        assert!(bash(&Policy { reviewer: true, ..policy }, "rm x").reason.contains("finding"));
        assert!(bash(&Policy { held: true, ..policy }, "rm x").reason.contains("holds"));
    });
}

#[test]
fn the_command_reaches_the_wrapper_as_one_argument() {
    with_policy(Stage::Plan, |policy, place| {
        let command = "echo 'a b' \"$(pwd)\" \\\n `ls` # it's";
        let policy = Policy { sandboxed: &|| panic!("a read needs no probe"), ..policy };
        let wrapped = bash(&policy, command).command.unwrap();
        let words = place.sh(&place.root, &format!("printf '%s|' {wrapped}"));
        let root = place.root.display();
        assert_eq!(words, format!("/opt/my tools/wf|guard|confine|-C|{root}|--|{command}|"));

        let implement = Policy { stage: Stage::Implement, ..policy };
        let marked = bash(&implement, "# why\nprintenv WF_AGENT").command.unwrap();
        assert_eq!(place.sh(&place.root, &marked), "1\n");
    });
}

#[test]
fn with_no_sandbox_opaque_commands_need_consent() {
    with_policy(Stage::Plan, |policy, _| {
        let preflight_commands = &["cargo test --workspace".into(), "cd web && npm test".into()];
        let alone = Policy { sandboxed: &|| false, preflight_commands, ..policy };
        expect(&alone, Allow, "ls\ncargo test --workspace 2>&1 | tail\ncd web; npm test");
        expect(&alone, Block, "python x.py\ncargo run\ncargo test --workspace; python x.py");
        let attended = Policy { person_present: true, ..alone };
        let asked = bash(&attended, "python x.py");
        assert_eq!(asked.decision, Ask);
        assert_eq!(asked.command.unwrap(), "export WF_AGENT=1; python x.py");
        expect(&Policy { reviewer: true, ..attended }, Block, "python x.py");
    });
}

#[test]
fn only_reads_checks_and_allowed_commands_keep_the_network() {
    with_policy(Stage::Plan, |policy, _| {
        let checks = ["make test", "cd web && npm test", "PYTHONPATH=src pytest -q"];
        let policy = Policy {
            preflight_commands: &checks.map(String::from),
            allow_commands: &["aws s3 ls".into()],
            writable_paths: &["notes".into()],
            ..policy
        };
        let online = "curl -s https://example.com | jq .
            curl -o notes/page https://example.com
            gh pr view 3
            timeout 60 make test 2>&1 | tail
            make test && (cd web; npm test)
            PYTHONPATH=src pytest -q
            aws s3 ls bucket; make test";
        let offline = r#"npm run deploy
            make test && npm run deploy
            make test release
            make
            npm test
            cd "$TMPDIR" && make test
            PATH=/tmp make test
            make test "$(./deploy)"
            aws s3 ls $(./deploy)
            curl -s https://example.com | sh
            ./deploy > notes/log"#;
        for reviewer in [false, true] {
            let policy = Policy { reviewer, ..policy };
            for (commands, is_offline) in [(online, false), (offline, true)] {
                for command in commands.lines() {
                    let decided = bash(&policy, command);
                    assert_eq!(
                        (decided.decision, decided.offline),
                        (Allow, is_offline),
                        "{command}"
                    );
                    assert_eq!(decided.command.unwrap().contains(" --offline "), is_offline);
                }
            }
            let unconfined = Policy { sandboxed: &|| false, ..policy };
            expect(&unconfined, Allow, online);
            expect(&unconfined, Block, offline);
        }
    });
}

#[test]
fn the_person_can_widen_a_read_only_stage() {
    with_policy(Stage::Plan, |policy, _| {
        let allow_commands = &["git fetch".into(), "wf".into(), "rm".into(), String::new()];
        let policy =
            Policy { allow_commands, writable_paths: &["notes".into(), ".pi".into()], ..policy };
        expect(&policy, Allow, "git fetch origin\ntimeout 9 git fetch\necho x > notes/a.md");
        expect(
            &policy,
            Block,
            "git fetch; touch x
            git fetch > x
            git fetch $(touch x)
            touch notes/../x
            touch notes2
            wf cancel
            rm .pi/workflow-settings.json",
        );
        assert!(bash(&policy, "git fetch").command.unwrap().starts_with("export"));
        assert!(bash(&policy, "git fetch; ./x").command.unwrap().contains(" --writable "));
    });
}

#[test]
fn other_tools_go_by_allowlist() {
    with_policy(Stage::Plan, |policy, place| {
        let policy = Policy { allow_tools: &["mcp__docs__*".into()], ..policy };
        assert_eq!(decide(&policy, &Call::Read).decision, Allow);
        assert_eq!(other(&policy, "mcp__docs__get", Clue::None), Allow);
        assert_eq!(other(&policy, "mcp__docs__get", Clue::Lacks("command")), Block);
        for clue in [Clue::None, Clue::Runs("ls".into()), Clue::RunsPowerShell("ls".into())] {
            assert_eq!(other(&policy, "mcp__db__drop", clue), Block);
        }

        place.sh(&place.base, "ln -s ../shop temp/link");
        let write = |path| write(&policy, place.base.join(path).to_str().unwrap());
        assert_eq!(["temp/a", "temp/link/a", "shop/a"].map(write), [Allow, Block, Block]);
        place.sh(&place.root, "ln -s ../temp out");
        expect(&policy, Block, "rm out");
    });
}

#[test]
fn no_tool_may_be_seen_to_skip_a_step_in_any_active_stage() {
    with_policy(Stage::Plan, |policy, _| {
        let runs = |text: &str| Clue::Runs(text.into());
        for &stage in Stage::ALL {
            let policy = Policy { stage, allow_tools: &["*".into()], ..policy };
            for clue in [
                runs("git commit -m x"),
                runs("wf cancel"),
                Clue::RunsPowerShell("git commit -m x".into()),
                Clue::Writes(files("docs/checks/a.md")),
                Clue::Lacks("path"),
            ] {
                let ruling = if stage == Stage::Done { Allow } else { Block };
                assert_eq!(other(&policy, "tool", clue.clone()), ruling, "{stage}: {clue:?}");
            }
            for clue in [runs("touch x"), Clue::Writes(files("README.md"))] {
                assert_eq!(other(&policy, "tool", clue.clone()), Allow, "{stage}");
                assert_eq!(other(&Policy { reviewer: true, ..policy }, "tool", clue), Block);
            }
        }
    });
}

#[test]
fn implement_guards_wfs_files_by_any_spelling() {
    with_policy(Stage::Implement, |policy, place| {
        place.sh(&place.root, "ln -s docs/checks c; ln -s docs/checks/new.md dangling");
        let paths = ".pi/workflow-settings.json src/../.git/wf/state .git/wf.good c/b.md dangling c/../checks/a.md \
            c/../.pi/workflow-settings.json ~/.pi/agent/workflow-settings.json .pi/wf/state \
            .git/wf-local/settings.json .git/wf-local/trusted.json";
        for path in paths.split(' ') {
            assert_eq!(write(&policy, path), Block, "{path}");
        }
        assert_eq!(write(&policy, "docs/checks.md"), Allow);
        expect(
            &policy,
            Block,
            r#"echo {} > .pi/workflow-settings.json
            cd .pi && sed -i s/a/b/ workflow-*.json
            cp /tmp/workflow-settings.json .pi/
            rm -rf .pi
            rm -rf c/
            rm -rf .git
            rm -rf docs/*
            rm -rf docs/[a-c]h?cks
            mv docs old
            git rm -r docs
            git checkout HEAD~1 -- docs/checks
            find docs/checks -type f -delete
            ln -s .git/wf w && rm w/state
            ln .git/wf/state copy
            rm "$ROOT/docs/checks/a.md"
            rm "$(git rev-parse --git-dir)/wf/state"
            tee ~/.pi/agent/workflow-settings.json"#,
        );
        expect(
            &policy,
            Allow,
            r#"cat .pi/workflow-settings.json docs/checks/*
            cp .pi/workflow-settings.json /tmp/x
            rm -rf build src/* "$out" "$dir"/*
            rm c
            find . -name '*.pyc' -delete
            prettier --write .
            mkdir -p docs && touch docs/guide.md
            mv notes.md docs
            npm install
            echo 'git commit' >> README.md
            echo "unclosed"#,
        );
    });
}

#[test]
fn the_persons_commands_are_refused_in_every_active_stage() {
    for stage in [Stage::Plan, Stage::Implement] {
        with_policy(stage, |policy, _| {
            expect(
                &policy,
                Block,
                "wf decide waive
                wf --json -C . transition implDone
                ./target/debug/wf cancel
                bash -c 'wf pause'
                npx wf memory add facts x
                wf verify impl
                wf keep README.md
                wf trust
                wf $x
                wf guard run --stage done -- 'wf undo'
                env -u WF_AGENT ./script.sh
                env -i wf status
                unset WF_AGENT; wf status
                WF_AGENT= wf status",
            );
            expect(
                &policy,
                Allow,
                "wf status\nwf settings get x\nwf decide --help\nwf verify parse",
            );
        });
    }
}

#[test]
fn while_wf_commits_the_agent_does_not() {
    with_policy(Stage::Implement, |policy, place| {
        let history = r#"git add -A && git commit -m x
            git -C src commit -am x
            cd "$somewhere" && git commit
            cd "$TMPDIR" && git --git-dir="$OLDPWD/.git" commit
            git -c alias.c=commit c
            git commit -m --dry-run
            git push
            git merge topic
            git cherry-pick abc
            git checkout topic
            git checkout -
            git checkout v1.2.0
            git checkout -b topic
            git switch topic
            git branch -m other
            git reset --hard HEAD~1
            git update-ref refs/heads/main abc
            gh pr checkout 3"#;
        expect(&policy, Block, history);
        expect(&Policy { commits: false, ..policy }, Allow, history);
        place.sh(&place.base, "git init -q temp/other");
        expect(
            &policy,
            Allow,
            r#"git add -A
            git checkout -- README.md
            git checkout README.md
            git checkout .
            git checkout src/deleted.rs
            git checkout topic -- src
            git checkout topic src
            git checkout main
            git restore --staged .
            git reset
            git reset HEAD README.md
            git stash && cargo test; git stash pop
            git stash list
            git cherry-pick -n abc
            git commit --dry-run
            git -C "$TMPDIR/other" commit -m x
            cd "$(mktemp -d)" && git init && git commit --allow-empty -m x && git checkout -b y
            git init fixtures/repo && git -C fixtures/repo commit -m x"#,
        );
    });
}

#[test]
fn while_wf_commits_gits_setup_is_the_persons() {
    with_policy(Stage::Implement, |policy, place| {
        place.sh(&place.root, "mkdir -p .git/hooks; touch .git/hooks/pre-commit");
        let changes = r#"git config core.hooksPath /dev/null
            cd src && git config --local --unset CORE.HOOKSPATH
            git config set --comment why commit.gpgSign false
            git config --global user.email a@example.com
            git config -f .git/config url.elsewhere.pushInsteadOf here
            git config --worktree branch.feature/a.b.pushRemote fork
            git config --add include.path ../more
            git config --remove-section core
            git config rename-section spare remote.origin
            git config --edit
            git config "$key" value
            git config --get user.name > .git/config
            git remote add fork ../fork
            git remote -v set-url --push origin ../fork
            git remote rm origin
            git branch --set-upstream-to=fork/main
            gh repo set-default me/fork
            pre-commit uninstall
            chmod -x .git/hooks/*
            mv .git/hooks .git/off
            rm "$(git rev-parse --git-path hooks)/pre-commit"
            sed -i /hooksPath/d .git/config
            echo new.js >> "$(git rev-parse --git-common-dir)/info/exclude"
            rm -r .git/info
            echo '[user]' >> ~/.gitconfig"#;
        expect(&policy, Block, changes);
        expect(&Policy { commits: false, ..policy }, Allow, changes);
        assert!(bash(&policy, "git remote rm origin").reason.contains("tell the person"));
        for path in [".git/hooks/pre-push", ".git/config", "~/.config/git/config"] {
            assert_eq!(write(&policy, path), Block, "{path}");
        }
        expect(
            &policy,
            Allow,
            r#"git config core.hooksPath; git config --get-regexp 'remote.*'; git config -l
            git config core.autocrlf false
            git config --global alias.who user.name
            git config branch.main.description Shop
            git config --remove-section alias
            git config -f .gitmodules url.a.insteadOf b
            git remote -v; git remote get-url origin; git remote update
            gh repo set-default --view
            pre-commit run --all-files
            cat .git/config .git/hooks/*; cp .git/hooks/pre-commit "$TMPDIR"
            echo dist >> .gitignore; touch hooks config .husky/pre-commit
            HOME="$TMPDIR" git config --global user.name Test
            git init "$d" && git -C "$d" config user.name Test && git -C "$d" remote add a b"#,
        );

        place.sh(&place.root, "git worktree add -q ../side");
        let cwd = &place.base.join("side");
        let linked = Policy { project: &Project::locate(cwd).unwrap(), cwd, ..policy };
        expect(
            &linked,
            Block,
            r#"git config core.hooksPath /dev/null
            rm ../shop/.git/hooks/pre-commit
            rm "$(git rev-parse --git-path hooks/pre-commit)"
            echo {} > "$(git rev-parse --git-common-dir)/wf-local/trusted.json""#,
        );
    });
}

#[test]
fn a_fetch_is_allowed_if_it_moves_only_remote_tracking_branches() {
    with_policy(Stage::Plan, |policy, _| {
        for command in ["git fetch", "git -C src fetch -p origin main && git log origin/main"] {
            let decided = bash(&policy, command);
            assert_eq!((decided.decision, decided.confined), (Allow, false), "{command}");
        }
        let refused = "git fetch origin main:main
            git fetch --depth=1
            git fetch --upload-pack=./tool
            git fetch origin $BRANCH
            git fetch >README.md
            git fetch && ./tool";
        expect(&policy, Block, refused);
        expect(&Policy { reviewer: true, ..policy }, Block, "git fetch");
    });
}

#[test]
fn the_temp_variable_works_in_every_stage_and_in_a_tools_path() {
    with_policy(Stage::Plan, |policy, place| {
        let write = |path| write(&policy, path);
        assert_eq!((write("$TMPDIR/a.py"), write("$TMPDIRS/a.py")), (Allow, Block));
        let implement = Policy { stage: Stage::Implement, ..policy };
        let command = bash(&implement, "echo -n $TMPDIR").command.unwrap();
        let printed = place.sh(&place.root, &format!("unset TMPDIR; {command}"));
        assert_eq!(Path::new(&printed), policy.temp_dir);
    });
}

#[test]
fn where_case_is_ignored_wfs_files_are_guarded_in_any_case() {
    with_policy(Stage::Implement, |policy, place| {
        let commands = "echo {} > .Pi/Workflow-Settings.json\nrm -r Docs\nrm .Git/WF/st*";
        if !cfg!(target_os = "macos") {
            expect(&policy, Allow, commands);
            // The guard tells such a file system by this name leading to the same folder.
            place.sh(&place.root, "ln -s .git .GIT");
        }
        expect(&policy, Block, commands);
        expect(&policy, Allow, "touch Docs/Guide.md");
    });
}

#[test]
fn a_project_in_the_temp_folder_is_not_scratch_in_another_case_or_through_a_link() {
    with_policy(Stage::Plan, |policy, place| {
        // On macOS, both `/tmp` and `$TMPDIR` lead through a link.
        place.sh(&place.base, "mkdir -p temp/work/shop; ln -s temp link");
        let root = place.base.join("temp/work/shop");
        place.sh(&root, "git init -q");
        let project = &Project::locate(&root).unwrap();
        let policy = Policy { project, cwd: &root, temp_dir: &place.base.join("link"), ..policy };
        let write = |path| write(&policy, path);
        assert_eq!(write("$TMPDIR/work/shop/a"), Block);
        assert_eq!(write("$TMPDIR/Work/shop/a"), Block);
        assert_eq!(write("$TMPDIR/notes/a"), Allow);
    });
}
