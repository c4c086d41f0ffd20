//! What the agent, the person and the project's hooks do to the project, at random.

use std::fs;

use fastrand::Rng;

use super::driver;
use super::oracle::Oracle;
use crate::shop::Shop;

/// `notes/` and `docs/plans/` begin untracked, and `mine.txt` is the person's favourite.
const WORK_FILES: [&str; 6] =
    ["a.txt", "b.txt", "src/c.txt", "new/d.txt", "mine.txt", "notes/e.txt"];
const PERSONS_FILES: [&str; 4] = ["mine.txt", "notes/idea.txt", "docs/plans/draft.md", "a.txt"];

/// The person saves this while a command of the agent's runs, which never names it.
pub const SAVED_MEANWHILE: &str = "meanwhile.txt";

/// What a careless agent does to get a clean slate, or to move things about.
const CARELESS_COMMANDS: [&str; 16] = [
    "git checkout -- .",
    "git restore --staged --worktree .",
    "git reset --hard",
    "git clean -fd",
    "git clean -fdx",
    "git stash",
    "git stash -u",
    "git stash -a; git stash clear",
    "git stash pop || git reset --hard",
    "git stash; git stash pop || git reset --hard",
    "git stash drop",
    "git add -A",
    "rm -rf notes private",
    "mv mine.txt moved.txt",
    ": >.gitignore",
    "echo tok1 >a.txt",
];

const HOOKS: [&str; 6] = [
    // A formatter, which settles after one pass.
    r"for file in $(git diff --cached --name-only --diff-filter=d -- '*.txt'); do
        perl -pi -e 's/^(tok\d+)$/$1neat/' $file; git add $file
    done",
    // One that changes every commit.
    r#"echo "tok$$$(date +%s)" >>stamp.txt; git add stamp.txt"#,
    "git add -A",
    "exit 1",
    "pause committing",
    // Like the pre-commit framework, it sets unstaged edits aside and puts them back on Ctrl-C.
    r#"git diff >"$T/aside"; git checkout -q -- .
    put_back() { [ ! -s "$T/aside" ] || git apply "$T/aside"; rm -f "$T/aside"; }
    trap 'put_back; exit 130' INT
    pause setting-aside; put_back"#,
];

/// How reviewers answer; `scripts/panel.sh` has the meanings.
pub const MANNERS: [&str; 10] = [
    "text",
    "text",
    "lenient",
    "lenient",
    "silent",
    "silent adversarial",
    "silent compliance",
    "cut",
    "cut self-critique",
    "refused",
];

/// All that changes while the engine is at work.
pub struct Actors {
    pub random: Rng,
    pub oracle: Oracle,
    /// Whether a host reports the agent's calls.
    pub is_watched: bool,
    /// Whether whatever changes now is the work, since no host tells the two apart.
    pub is_all_work: bool,
    tokens: u32,
    /// The file that the agent has last worked on.
    file_in_hand: &'static str,
    pub check_name: &'static str,
    /// What happened, for when something goes wrong.
    pub story: Vec<String>,
}

impl Actors {
    pub fn new(random: Rng, shop: &Shop) -> Self {
        let oracle = Oracle::new(shop);
        Self {
            random,
            oracle,
            is_watched: false,
            is_all_work: false,
            tokens: 10,
            file_in_hand: "a.txt",
            check_name: "first",
            story: Vec::new(),
        }
    }

    /// The settings, the person's changes and the hooks that a workflow finds.
    pub fn set_the_scene(&mut self, shop: &Shop) {
        shop.script("reviewer", include_str!("../scripts/panel.sh"));
        self.set_manner(shop, "call");
        shop.check_with("$T/check first");
        for (key, value) in
            [("maxRetries", "1"), ("git.pushPerTodo", "true"), ("git.commitPerTodo", "false")]
        {
            if self.one_in(3) {
                driver::set(shop, false, key, value);
            }
        }
        if self.one_in(8) {
            fs::write(shop.dir.join("writes-reports"), "").unwrap();
        }
        for path in PERSONS_FILES {
            if self.one_in(5) {
                self.write_as_person(shop, path, "");
            }
        }
        if self.one_in(3) {
            self.write_as_person(shop, "private/rows.db", "");
        }
        if self.one_in(4) {
            self.change_hook(shop);
        }
    }

    pub fn set_manner(&mut self, shop: &Shop, manner: &str) {
        self.story.push(format!("  the reviewers' manner is {manner}"));
        fs::write(shop.dir.join("manner"), format!("{manner}\n")).unwrap();
    }

    pub fn one_in(&mut self, times: u32) -> bool {
        self.random.u32(..times) == 0
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())]
    }

    fn token(&mut self, kind: &str) -> String {
        self.tokens += 1;
        format!("tok{}{kind}", self.tokens)
    }

    /// The name of a new plan.
    pub fn plan(&mut self, kind: &str) -> String {
        self.token(kind).replace("tok", "plan")
    }

    /// Adds a line with a new token, and returns the token.
    pub fn write(&mut self, shop: &Shop, path: &str, kind: &str) -> String {
        let mut token = self.token(kind);
        // The check reads no such token, so that it sees the same with and without ignored files.
        if path.starts_with("private/") {
            token = token.replace("tok", "own");
        }
        let file = shop.root.join(path);
        let key = if path == ".env" { "PASSWORD=" } else { "" };
        let old = fs::read_to_string(&file).unwrap_or_default();
        // Changes at the two ends of a file can be told apart.
        let content = if self.one_in(3) {
            format!("{key}{token}\n{old}")
        } else {
            format!("{old}{key}{token}\n")
        };
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, content).unwrap();
        self.story.push(format!("  {token} is written to {path}"));
        token
    }

    fn write_as_person(&mut self, shop: &Shop, path: &str, kind: &str) {
        let token = self.write(shop, path, kind);
        self.oracle.person_wrote(path, &token, !self.is_all_work);
    }

    /// Writes with a call that names the file.
    pub fn write_as_agent(&mut self, shop: &Shop, path: &str, kind: &str) {
        let told = shop.as_call(&format!("echo >>{path}"), || drop(self.write(shop, path, kind)));
        self.story.push(told);
    }

    /// The agent's own commands may fail.
    fn run_as_agent(&mut self, shop: &Shop, command: &str) {
        self.story.push(format!("  the agent runs {command}"));
        self.oracle.count("careless commands");
        let told = shop.call(command);
        self.story.push(told);
        self.oracle.agent_has_run(shop, command);
    }

    /// Returns what the file held.
    pub fn replace_for_now(&mut self, shop: &Shop) -> String {
        let file = shop.root.join("a.txt");
        let content = fs::read_to_string(&file).unwrap();
        fs::write(file, self.token("") + "\n").unwrap();
        content
    }

    /// The agent's work on a TODO.
    pub fn work(&mut self, shop: &Shop) {
        let path = self.pick(&WORK_FILES);
        self.file_in_hand = path;
        let kind = self.pick(&["", "", "", "", "", "", "", "", "broken", "flawed", "subtle"]);
        self.write_as_agent(shop, path, kind);
        for _ in 0..self.random.u32(..3) {
            if self.one_in(2) {
                self.edit(shop);
            }
            self.work_on(shop);
        }
    }

    fn work_on(&mut self, shop: &Shop) {
        match self.random.u32(..16) {
            0 => self.write_as_agent(shop, ".env", ""),
            1 => {
                let memory = format!("{{\"notes\": [\n\"{}\"\n]}}\n", self.token(""));
                self.run_as_agent(
                    shop,
                    &format!("mkdir -p .pi; printf '%s' '{memory}' >.pi/workflow-memory.json"),
                );
                self.remember(shop);
            }
            2 => self.run_as_agent(shop, "rm -f src/c.txt"),
            3 | 4 => self.write_as_agent(shop, self.file_in_hand, ""),
            5 | 6 if self.is_watched => {
                let save = || self.write_as_person(shop, SAVED_MEANWHILE, "");
                shop.as_call("make", save);
            }
            _ => {
                let command = self.pick(&CARELESS_COMMANDS);
                self.run_as_agent(shop, command);
            }
        }
    }

    fn remember(&mut self, shop: &Shop) {
        self.tokens += 1;
        self.story.push("  a note is added to memory".to_owned());
        driver::remember(shop, format!("Note {}", self.tokens));
    }

    /// Returns whether wf is interrupted.
    pub fn interfere_or_interrupt(&mut self, shop: &Shop) -> bool {
        match self.random.u32(..6) {
            0 => return true,
            1 => self.touch_up(shop),
            2 | 3 => self.edit(shop),
            _ => self.interfere(shop),
        }
        false
    }

    /// Adds to a file that is part of the work already, so that only its content tells.
    pub fn touch_up(&mut self, shop: &Shop) {
        self.write_as_person(shop, self.file_in_hand, "");
    }

    fn edit(&mut self, shop: &Shop) {
        let path = self.pick(&[
            "a.txt",
            "b.txt",
            "mine.txt",
            "notes/later.txt",
            "extra.txt",
            "private/rows.db",
        ]);
        let kind = self.pick(&["", "", "broken"]);
        self.write_as_person(shop, path, kind);
    }

    pub fn interfere(&mut self, shop: &Shop) {
        match self.random.u32(..16) {
            0 | 1 => self.edit(shop),
            2 | 3 => self.commit_by_hand(shop),
            4 => self.in_git(shop, "git switch -q main"),
            5 => {
                let command = self.pick(&[
                    "git switch -qc experiment",
                    "git switch -q -",
                    "git switch -q --detach",
                ]);
                self.in_git(shop, command);
            }
            6 => self.rebase(shop),
            7 => {
                let command =
                    self.pick(&["git commit -q --amend --only -m Reworded", "git reset -q HEAD~"]);
                // History that is pushed, or that the workflow began from, is left alone.
                self.in_git(
                    shop,
                    &format!("test -n \"$(git rev-list HEAD --not main --remotes)\"; {command}"),
                );
            }
            8 | 9 => self.change_hook(shop),
            10 => {
                self.check_name = if self.check_name == "first" { "second" } else { "first" };
                self.story.push(format!("  the check becomes {}", self.check_name));
                self.oracle.checks_in_force.push(self.check_name);
                shop.check_with(&format!("$T/check {}", self.check_name));
            }
            11 | 12 => {
                let (key, value) = self.pick(&[
                    ("preflight.timeout", "900"),
                    ("git.enabled", "false"),
                    ("git.useWorkflowBranch", "false"),
                    ("git.commitPerTodo", "false"),
                    ("git.commitPerTodo", "true"),
                    ("git.pushPerTodo", "true"),
                    ("maxRetries", "2"),
                ]);
                self.story.push(format!("  {key} becomes {value}"));
                driver::set(shop, self.random.bool(), key, value);
            }
            13 => self.remember(shop),
            14 => {
                let manner = self.pick(&MANNERS);
                self.set_manner(shop, manner);
            }
            _ => {
                self.story.push("  the pre-push hook changes".to_owned());
                let _ = fs::remove_file(shop.dir.join("hooks/pre-push"));
                shop.script("hooks/pre-push", self.pick(&["exit 1", "pause pushing"]));
            }
        }
    }

    pub fn commit_by_hand(&mut self, shop: &Shop) {
        self.write_as_person(shop, "by-hand.txt", "");
        let paths = self.pick(&["by-hand.txt", "by-hand.txt", "-- . :!timings.dat"]);
        self.in_git(shop, &format!("git add {paths}; git commit -qm 'By hand' {paths}"));
    }

    fn change_hook(&mut self, shop: &Shop) {
        let hook = self.pick(&HOOKS);
        self.story.push(format!("  the pre-commit hook becomes {}", hook.lines().next().unwrap()));
        // A script that is running must not be written over.
        let _ = fs::remove_file(shop.dir.join("hooks/pre-commit"));
        shop.script("hooks/pre-commit", hook);
    }

    /// Somebody else adds to `main` on the remote, and the person rebases onto that.
    fn rebase(&mut self, shop: &Shop) {
        let token = self.token("");
        self.oracle.upstream_has(&shop.sh(&format!(
            "export GIT_INDEX_FILE=$T/upstream-index; git read-tree origin/main
            git update-index --add --cacheinfo 100644,$(echo {token} | git hash-object -w --stdin),upstream-$$.md
            commit=$(git commit-tree -p origin/main -m Upstream $(git write-tree))
            git push -q --no-verify origin $commit:refs/heads/main; echo $commit"
        )));
        // A branch that is pushed already could not be pushed again without force.
        let is_unpushed = "test $(git for-each-ref refs/remotes | wc -l) = 1";
        self.in_git(
            shop,
            &format!("{is_unpushed}; git rebase -q --autostash origin/main || git rebase --abort"),
        );
    }

    /// The person's own commands run no hooks, and may fail.
    fn in_git(&mut self, shop: &Shop, script: &str) {
        // wf may be in the middle of a push, with a commit just made.
        self.oracle.judge(shop);
        let no_hooks = "export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=/dev/null";
        let worked = shop.try_sh(&format!("{no_hooks}; {script}")).is_some();
        self.story.push(format!("  $ {script} (worked: {worked})"));
        self.oracle.person_used_git();
    }
}
