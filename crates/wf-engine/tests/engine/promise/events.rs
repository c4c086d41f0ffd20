//! What the agent, the person and the project's hooks do, at random.

use std::fs;

use anyhow::Result;
use fastrand::Rng;
use wf_base::process::Cancel;
use wf_engine::{Engine, Run};
use wf_memory::{Category, MemoryAction, MemoryCall};
use wf_state::settings::Scope;
use wf_state::{Action, Choice, Event, Hold, HoldReason, Life, Stage, Start, Workflow};

use super::oracle::{Oracle, tokens_in};
use crate::shop::{Shop, transition};

/// `notes/` and `docs/plans/` begin untracked, and `mine.txt` is the person's favourite.
const WORK_FILES: [&str; 6] =
    ["a.txt", "b.txt", "src/c.txt", "new/d.txt", "mine.txt", "notes/e.txt"];
const PERSONS_FILES: [&str; 4] = ["mine.txt", "notes/idea.txt", "docs/plans/draft.md", "a.txt"];

const HOOKS: [&str; 6] = [
    // A formatter, which settles after one pass.
    r"for file in $(git diff --cached --name-only --diff-filter=d -- '*.txt'); do
        perl -pi -e 's/^(tok\d+)$/$1neat/' $file; git add $file
    done",
    // One that changes every commit.
    r#"echo "tok$$$(date +%s)" >stamp.txt; git add stamp.txt"#,
    "git add -A",
    "exit 1",
    "pause committing",
    // Like the pre-commit framework, it sets unstaged edits aside and puts them back on Ctrl-C.
    r#"git diff >"$T/aside"; git checkout -q -- .
    put_back() { [ ! -s "$T/aside" ] || git apply "$T/aside"; rm -f "$T/aside"; }
    trap 'put_back; exit 130' INT
    pause setting-aside; put_back"#,
];

pub struct World {
    shop: Shop,
    actors: Actors,
    /// What happened, for when something goes wrong.
    pub story: Vec<String>,
}

/// All that changes while the engine is at work.
struct Actors {
    random: Rng,
    oracle: Oracle,
    tokens: u32,
    check_name: &'static str,
    persons_commits: Vec<String>,
    told: Vec<String>,
}

impl World {
    pub fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut shop =
            Shop::new("mkdir src; echo tok1 >a.txt; echo tok2 >src/c.txt; echo tok3 >mine.txt");
        if random.bool() {
            shop = shop.without_mounts();
        }
        let actors = Actors {
            random,
            oracle: Oracle::default(),
            tokens: 10,
            check_name: "first",
            persons_commits: Vec::new(),
            told: Vec::new(),
        };
        Self { shop, actors, story: Vec::new() }
    }

    pub fn play(&mut self) {
        self.start();
        for _ in 0..self.actors.random.usize(4..16) {
            let workflow = self.shop.workflow();
            if workflow.is_over() {
                break;
            }
            if self.actors.one_in(3) {
                self.actors.interfere(&self.shop);
            }
            self.random_step(&workflow);
        }
        self.finish_calmly();
        let Self { shop, actors, .. } = self;
        actors.oracle.judge_remote(shop, shop.workflow().own_branch().filter(|it| *it != "main"));
        actors.oracle.assert_nothing_is_lost(shop);
    }

    fn start(&mut self) {
        let Self { shop, actors, .. } = self;
        actors.oracle.foundations.insert(shop.sh("git rev-parse HEAD"));
        shop.check_with("$T/check first");
        for (key, value) in
            [("maxRetries", "1"), ("git.pushPerTodo", "true"), ("git.commitPerTodo", "false")]
        {
            if actors.one_in(4) {
                shop.set(Scope::Personal, key, value);
            }
        }
        if actors.one_in(5) {
            fs::write(shop.dir.join("writes-reports"), "").unwrap();
        }
        for path in PERSONS_FILES {
            if actors.one_in(4) {
                let token = actors.write_as_person(shop, path, "");
                actors.oracle.private.entry(path.to_owned()).or_default().insert(token);
            }
        }
        if actors.one_in(4) {
            actors.change_hook(shop);
        }
        let start = Start {
            description: "Improve it".into(),
            quick: !actors.one_in(5),
            ..Start::default()
        };
        self.run("start", &[], |engine| engine.start(start));
        // Until the repository is prepared, there is nothing to interfere with.
        while let Some(hold) = self.shop.workflow().hold {
            let choice =
                self.actors.pick(&[Choice::Keep, Choice::Keep, Choice::Stash, Choice::Commit]);
            self.answer(&hold, choice);
        }
        let workflow = self.shop.workflow();
        let tracking = workflow.tracking.as_ref().unwrap();
        self.actors.oracle.foundations.extend(tracking.base.commit.clone().map(String::from));
        let titles = self.actors.pick(&[r#"["One"]"#, r#"["One", "Two"]"#]);
        self.run("setTodos", &[], transition(Action::SetTodos, titles));
        self.run("approvePlan", &[], transition(Action::ApprovePlan, "Do it."));
    }

    fn random_step(&mut self, workflow: &Workflow) {
        if workflow.life == Life::Paused {
            return self.run("resume", &[], |engine| engine.send(Event::Resume));
        }
        if let Some(hold) = &workflow.hold {
            let without_cancel = &hold.choices[..hold.choices.len() - 1];
            let is_plan = hold.reason == HoldReason::PlanApproval && !self.actors.one_in(8);
            let choice = if is_plan { Choice::Approve } else { self.actors.pick(without_cancel) };
            return self.answer(hold, choice);
        }
        match (workflow.stage, self.actors.random.u32(..20)) {
            (Stage::Plan, _) => {
                self.run("approvePlan", &[], transition(Action::ApprovePlan, "Do it."))
            }
            (_, 0) => self.run("undo", &[], |engine| engine.send(Event::Undo)),
            (_, 1) => self.run("replan", &[], transition(Action::Replan, "")),
            (Stage::Compound, 2) => self.run("rework", &[], transition(Action::Rework, "")),
            (Stage::Implement, _) => {
                self.actors.work(&self.shop);
                let points = self.actors.pick(&[
                    &[][..],
                    &[],
                    &["before-reading"],
                    &["after-reading"],
                    &["before-reading", "after-reading"],
                    &["reviewing"],
                ]);
                self.run("implDone", points, transition(Action::ImplDone, ""));
            }
            _ => {
                let points =
                    self.actors.pick(&[&[][..], &["committing"], &["setting-aside"], &["pushing"]]);
                self.run("compoundDone", points, transition(Action::CompoundDone, "Learned."));
            }
        }
    }

    fn answer(&mut self, hold: &Hold, choice: Choice) {
        let Self { shop, actors, .. } = self;
        let oracle = &mut actors.oracle;
        let named = |path: &str| hold.question.contains(&format!("- {path}: "));
        match choice {
            Choice::Accept => oracle.accepted.push(hold.question.clone()),
            Choice::Excuse => oracle.has_excused = true,
            Choice::Waive if shop.workflow().stage != Stage::Plan => {
                // The question is about the work that was last handed in.
                let log = fs::read_to_string(shop.dir.join("checks.log")).unwrap_or_default();
                oracle.waived.extend(tokens_in(&log).map(str::to_owned));
            }
            // What the person has had committed is private no longer, even if they drop the commit.
            Choice::Commit => oracle.private.retain(|path, _| !hold.question.contains(path)),
            Choice::Include => oracle.private.retain(|path, _| !named(path)),
            Choice::Exclude if named(".env") => {
                let uncommitted =
                    shop.sh("git show HEAD:.env >$T/old || true; grep -svxFf $T/old .env || true");
                let is_cleared = |token: &&str| shop.prompts().contains(*token);
                let tokens = tokens_in(&uncommitted).filter(|token| !is_cleared(token));
                oracle
                    .private
                    .entry(".env".to_owned())
                    .or_default()
                    .extend(tokens.map(str::to_owned));
            }
            _ => {}
        }
        let name = format!("{choice} ({})", hold.question);
        self.run(&name, &[], |engine| engine.send(Event::Decide(choice, String::new())));
    }

    /// Has the engine do something, with random events at each of `points`.
    fn run(
        &mut self,
        name: &str,
        points: &[&str],
        act: impl FnOnce(Engine<'_>) -> Result<Run> + Send,
    ) {
        let Self { shop, actors, story } = self;
        story.append(&mut actors.told);
        story.push(format!("> {name}"));
        let check_before = actors.check_name;
        let kept_before = fs::read_to_string(shop.root.join("mine.txt")).unwrap_or_default();
        let mut changed_back = None;
        let run = shop.drive_pausing(points, act, |at, cancel| {
            actors.told.push(format!("  at {}:", points[at]));
            match points {
                // The checks read one thing, and the disk has another before and after.
                ["before-reading", "after-reading"] => match changed_back.take() {
                    None => changed_back = Some(actors.replace_for_now(shop)),
                    Some(content) => fs::write(shop.root.join("a.txt"), content).unwrap(),
                },
                ["setting-aside"] => cancel.cancel(),
                _ => actors.interfere_or_interrupt(shop, cancel),
            }
        });
        story.append(&mut actors.told);
        story.push(run.map_or_else(|error| format!("error: {error:#}"), |run| run.text()));
        if points == ["setting-aside"] {
            let kept = fs::read_to_string(shop.root.join("mine.txt")).unwrap_or_default();
            assert_eq!(
                kept.lines().count(),
                kept_before.lines().count(),
                "mine.txt was not put back"
            );
        }
        if name.starts_with("implDone") || name.starts_with("approvePlan") {
            return;
        }
        for commit in shop.sh("git rev-list --branches").lines() {
            if !actors.persons_commits.iter().any(|theirs| theirs == commit) {
                let names = vec![check_before, actors.check_name];
                actors.oracle.checks_in_force.entry(commit.to_owned()).or_insert(names);
            }
        }
    }

    /// With no more interference, and a person who wants to finish, the workflow gets to done.
    fn finish_calmly(&mut self) {
        let branch = self.shop.workflow().own_branch().unwrap().to_owned();
        self.shop.sh("rm -rf $T/hooks $T/outage");
        if self.actors.random.bool() {
            self.shop.try_sh(&format!("git switch -q {branch}"));
        }
        for _ in 0..40 {
            let workflow = self.shop.workflow();
            if workflow.life == Life::Paused {
                self.run("resume", &[], |engine| engine.send(Event::Resume));
            } else if let Some(hold) = &workflow.hold {
                let choice = calm_choice(hold, &self.story);
                self.answer(hold, choice);
            } else if workflow.stage == Stage::Done {
                return;
            } else if workflow.stage == Stage::Plan {
                self.run("approvePlan", &[], transition(Action::ApprovePlan, "Do it."));
            } else if workflow.stage == Stage::Implement {
                self.shop.sh("grep -rlE --exclude-dir=.git 'tok[0-9]+(broken|flawed)' . | xargs perl -pi -e 's/broken|flawed/fixed/' /dev/null 2>/dev/null");
                self.actors.write(&self.shop, "last.txt", "");
                self.run("implDone", &[], transition(Action::ImplDone, ""));
            } else {
                self.run("compoundDone", &[], transition(Action::CompoundDone, "Learned."));
            }
        }
        panic!("done was not reached");
    }
}

fn calm_choice(hold: &Hold, story: &[String]) -> Choice {
    let times_asked = story.iter().filter(|line| line.contains(&hold.question)).count();
    match hold.reason {
        HoldReason::PlanApproval => Choice::Approve,
        HoldReason::PreflightWasRed => Choice::Excuse,
        HoldReason::SensitiveFile => Choice::Exclude,
        HoldReason::HeadMoved => Choice::Accept,
        // A flaw in a commit of the person's, in a file that is left out, cannot be fixed.
        HoldReason::ReviewLimit if times_asked > 1 && hold.choices.contains(&Choice::Waive) => {
            Choice::Waive
        }
        HoldReason::ReviewLimit => Choice::Continue,
        HoldReason::PushFailed if hold.question.contains("which you excluded") => Choice::Skip,
        _ => Choice::Retry,
    }
}

impl Actors {
    fn one_in(&mut self, times: u32) -> bool {
        self.random.u32(..times) == 0
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())]
    }

    fn token(&mut self, kind: &str) -> String {
        self.tokens += 1;
        format!("tok{}{kind}", self.tokens)
    }

    /// Adds a line with a new token, and returns the token.
    fn write(&mut self, shop: &Shop, path: &str, kind: &str) -> String {
        let token = self.token(kind);
        let file = shop.root.join(path);
        let key = if path == ".env" { "PASSWORD=" } else { "" };
        let content = fs::read_to_string(&file).unwrap_or_default() + &format!("{key}{token}\n");
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, content).unwrap();
        self.told.push(format!("  {token} is written to {path}"));
        token
    }

    fn write_as_person(&mut self, shop: &Shop, path: &str, kind: &str) -> String {
        let token = self.write(shop, path, kind);
        self.oracle.persons_tokens.push(token.clone());
        token
    }

    /// Returns what the file held.
    fn replace_for_now(&mut self, shop: &Shop) -> String {
        let file = shop.root.join("a.txt");
        let content = fs::read_to_string(&file).unwrap();
        fs::write(file, self.token("") + "\n").unwrap();
        content
    }

    /// The agent's work on a TODO.
    fn work(&mut self, shop: &Shop) {
        let path = self.pick(&WORK_FILES);
        let kind = self.pick(&["", "", "", "", "", "", "", "", "broken", "flawed"]);
        self.write(shop, path, kind);
        match self.random.u32(..14) {
            0 => {
                self.write(shop, ".env", "");
            }
            1 => {
                let memory = format!("{{\"notes\": [\n\"{}\"\n]}}\n", self.token(""));
                self.told.push(format!("  the agent replaces the memory with {memory:?}"));
                shop.sh(&format!("mkdir -p .pi; printf '%s' '{memory}' >.pi/workflow-memory.json"));
                self.remember(shop);
            }
            2 => self.as_told(shop, "rm -f src/c.txt"),
            _ => {}
        }
    }

    fn remember(&mut self, shop: &Shop) {
        self.tokens += 1;
        let value = Some(format!("Note {}", self.tokens));
        let call = MemoryCall {
            action: MemoryAction::Add,
            category: Some(Category::Gotchas),
            value,
            index: None,
        };
        self.told.push("  a note is added to memory".to_owned());
        wf_engine::memory::for_person(&shop.workspace(), &call).unwrap();
    }

    fn interfere_or_interrupt(&mut self, shop: &Shop, cancel: &Cancel) {
        match self.random.u32(..6) {
            0 => {
                self.told.push("  interrupt".to_owned());
                cancel.cancel();
            }
            1..=3 => self.edit(shop),
            _ => self.interfere(shop),
        }
    }

    fn edit(&mut self, shop: &Shop) {
        let path = self.pick(&["a.txt", "b.txt", "mine.txt", "notes/later.txt", "extra.txt"]);
        let kind = self.pick(&["", "", "broken"]);
        self.write_as_person(shop, path, kind);
    }

    fn interfere(&mut self, shop: &Shop) {
        match self.random.u32(..16) {
            0 | 1 => self.edit(shop),
            2 | 3 => {
                self.write_as_person(shop, "by-hand.txt", "");
                let paths = self.pick(&["by-hand.txt", "by-hand.txt", "-- . :!timings.dat"]);
                self.in_git(shop, &format!("git add {paths}; git commit -qm 'By hand' {paths}"));
            }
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
                self.told.push(format!("  the check becomes {}", self.check_name));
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
                self.told.push(format!("  {key} becomes {value}"));
                let scope = self.pick(&[Scope::Personal, Scope::Project]);
                shop.set(scope, key, value);
            }
            13 => self.remember(shop),
            14 => self
                .as_told(shop, "if [ -e $T/outage ]; then rm $T/outage; else touch $T/outage; fi"),
            _ => {
                self.told.push("  the pre-push hook changes".to_owned());
                shop.sh("rm -f $T/hooks/pre-push");
                shop.script("hooks/pre-push", self.pick(&["exit 1", "pause pushing"]));
            }
        }
    }

    fn change_hook(&mut self, shop: &Shop) {
        let hook = self.pick(&HOOKS);
        self.told.push(format!("  the pre-commit hook becomes {}", hook.lines().next().unwrap()));
        // A script that is running must not be written over.
        shop.sh("rm -f $T/hooks/pre-commit");
        shop.script("hooks/pre-commit", hook);
    }

    /// Somebody else adds to `main` on the remote, and the person rebases onto that.
    fn rebase(&mut self, shop: &Shop) {
        let token = self.token("");
        self.oracle.foundations.insert(shop.sh(&format!(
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
        let known = shop.sh("git rev-list --branches HEAD");
        let no_hooks = "export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=/dev/null";
        let worked = shop.try_sh(&format!("{no_hooks}; {script}")).is_some();
        self.told.push(format!("  $ {script} (worked: {worked})"));
        for commit in shop.sh("git rev-list --branches HEAD").lines() {
            if !known.contains(commit) {
                self.persons_commits.push(commit.to_owned());
            }
        }
    }

    fn as_told(&mut self, shop: &Shop, script: &str) {
        self.told.push(format!("  $ {script}"));
        shop.sh(script);
    }
}
