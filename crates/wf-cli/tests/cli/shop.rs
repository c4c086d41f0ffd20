//! Whole workflows from a terminal, for tests of rules. A script stands in for the reviewers' Pi.

use std::fs;
use std::ops::{Deref, DerefMut};

use serde_json::{Value, json};

use crate::terminal::Terminal;

/// The commit that [`Shop::todo`] makes of [`WORK`], as [`Shop::commits`] gives it.
pub const COMMIT: &str = "Do it: work.txt";
pub const WORK: &str = "echo the work >work.txt";

pub struct Shop(Terminal);

impl Shop {
    pub fn new() -> Self {
        Self::with(":")
    }

    /// `files` is a script that adds to the first commit.
    pub fn with(files: &str) -> Self {
        let mut shop = Self(Terminal::new());
        shop.write("../reviewer.sh", include_str!("reviewer.sh"));
        let reviewer = json!(["sh", shop.dir.join("reviewer.sh")]);
        shop.env.insert("WF_PI".into(), reviewer.to_string());
        shop.sh(&format!(
            "mkdir ../prompts; echo one >mine.txt; echo to be deleted >gone.txt; {files}
            git add -A; git commit -q --amend --no-edit; git push -qf"
        ));
        shop
    }

    pub fn with_settings(settings: Value) -> Self {
        Self::with(&format!("mkdir .pi; cat >.pi/workflow-settings.json <<'END'\n{settings}\nEND"))
    }

    pub fn without_repository(self) -> Self {
        self.sh("rm -rf .git");
        self
    }

    /// Runs a script that has to succeed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        self.quietly(&format!("set -e; {script}")).trim_end().to_owned()
    }

    /// `arguments` are as a shell takes them.
    #[track_caller]
    pub fn wf(&self, arguments: &str) -> Answer {
        let ran = self.run("bash", &["-c", &format!("wf --json {arguments}")], "");
        let json = serde_json::from_str(&ran.stdout);
        Answer { code: ran.code, json: json.unwrap_or_else(|e| panic!("{e}: {}", ran.stderr)) }
    }

    pub fn start(&self, flags: &str) -> Answer {
        self.wf(&format!("start 'Improve the shop' --quick {flags}"))
    }

    #[track_caller]
    pub fn plan(&self, titles: &[&str]) -> Answer {
        self.json(&["transition", "setTodos", "--content", &json!(titles).to_string()]);
        self.wf("transition approvePlan --content 'The plan.'").reaches("implement")
    }

    /// Takes a quick workflow of one TODO to the implement stage.
    #[track_caller]
    pub fn begin(&self, flags: &str) -> Answer {
        self.start(flags);
        self.plan(&["Do it"])
    }

    /// The same with the full cycle, which saves documents.
    #[track_caller]
    pub fn begin_in_full(&self, title: &str) -> Answer {
        self.wf("start 'Improve the shop'");
        self.plan(&[title])
    }

    /// `work` is a script that makes the agent's changes.
    #[track_caller]
    pub fn hand_in(&self, work: &str) -> Answer {
        self.sh(work);
        self.wf("transition implDone")
    }

    #[track_caller]
    pub fn pass(&self, work: &str) -> Answer {
        self.hand_in(work).reaches("compound")
    }

    /// A quick workflow saves no document, so that its commit is exactly the reviewed tree.
    pub fn finish(&self) -> Answer {
        let is_quick = self.wf("status")["quick"] == true;
        let learned = if is_quick { "" } else { "--content 'Nothing new.'" };
        self.wf(&format!("transition compoundDone {learned}"))
    }

    #[track_caller]
    pub fn todo(&self, work: &str) -> Answer {
        self.pass(work);
        self.finish()
    }

    /// A whole quick workflow that commits [`WORK`].
    #[track_caller]
    pub fn cycle(&self, flags: &str) -> Answer {
        self.begin(flags);
        self.todo(WORK).reaches("done")
    }

    pub fn hook(&self, name: &str, script: &str) {
        self.script(&format!(".git/hooks/{name}"), script);
    }

    /// If this process wrote the program, a child forked meanwhile could keep it too busy to be run.
    pub fn script(&self, path: &str, script: &str) {
        self.write("../script", format!("#!/bin/sh\n{script}\n"));
        self.sh(&format!("mkdir -p $(dirname {path}); cp ../script {path}; chmod +x {path}"));
    }

    pub fn has(&self, path: &str) -> bool {
        self.cwd.join(path).exists()
    }

    pub fn status(&self) -> String {
        self.sh("git status --porcelain")
    }

    /// The commits in `range`, oldest first: each a subject, then its files other than wf's own.
    pub fn commits(&self, range: &str) -> Vec<String> {
        let format = "--reverse -z --format=%x01%s --name-only --no-renames";
        let log = self.sh(&format!("git log {format} {range}"));
        let own = ["docs/plans/", "docs/solutions/", ".pi/workflow-"];
        let describe = |commit: &str| {
            let mut fields = commit.split('\0').map(str::trim).filter(|field| !field.is_empty());
            let subject = fields.next().unwrap();
            let files = fields.filter(|path| !own.iter().any(|own| path.contains(own)));
            format!("{subject}: {}", Vec::from_iter(files).join(", "))
        };
        log.split('\x01').skip(1).map(describe).collect()
    }

    /// The branch's commit on the remote; empty if it is not there.
    pub fn on_remote(&self, branch: &str) -> String {
        let remote = self.dir.join("remote.git");
        let list = "for-each-ref --format='%(objectname)'";
        self.sh(&format!("git -C '{}' {list} 'refs/heads/{branch}'", remote.display()))
    }

    /// That the workflow is done, and that `range` is [`COMMIT`] alone and has been pushed.
    #[track_caller]
    pub fn assert_pushed(&self, done: Answer, range: &str) {
        let done = done.reaches("done");
        assert_eq!(self.commits(range), [COMMIT]);
        assert_eq!(self.on_remote(done.branch()), self.sh("git rev-parse @"));
        assert_eq!(self.sh("git rev-parse @{upstream}"), self.sh("git rev-parse @"));
        assert_eq!(self.status(), "");
    }

    /// Makes the person's partly staged edit, deletion and new file. Returns [`Self::theirs`].
    pub fn make_changes(&self) -> String {
        self.sh(
            "echo my staged line >>mine.txt; git add mine.txt; echo my unstaged line >>mine.txt
            mkdir notes; echo my idea >notes/idea.txt; rm gone.txt",
        );
        self.theirs()
    }

    pub fn theirs(&self) -> String {
        self.sh("git status --porcelain -uall; git show :mine.txt; cat mine.txt notes/idea.txt")
    }

    /// Runs each git command that `answer` quotes, with `paths` for PATH.
    #[track_caller]
    pub fn follow(&self, answer: &Answer, paths: &str) {
        let mut commands =
            Vec::from_iter(answer.text().split('`').filter(|it| it.starts_with("git ")));
        commands.dedup();
        assert!(!commands.is_empty(), "no command in: {}", answer.text());
        for command in commands {
            self.sh(&command.replace("PATH", paths));
        }
    }

    /// What reviewers were sent since this was last called.
    pub fn prompts(&self) -> Vec<String> {
        let take = |entry: std::io::Result<fs::DirEntry>| {
            let path = entry.unwrap().path();
            let prompt = fs::read_to_string(&path).unwrap();
            fs::remove_file(path).unwrap();
            prompt
        };
        fs::read_dir(self.dir.join("prompts")).unwrap().map(take).collect()
    }

    /// Has reviewers answer with this finding, and fail the round.
    pub fn object(&self, finding: &str) {
        self.write("../reply", format!(r"CRITICAL: {finding}\n\nVERDICT: FAIL"));
    }
}

impl Deref for Shop {
    type Target = Terminal;

    fn deref(&self) -> &Terminal {
        &self.0
    }
}

impl DerefMut for Shop {
    fn deref_mut(&mut self) -> &mut Terminal {
        &mut self.0
    }
}

/// What `wf --json` printed, and its exit status.
pub struct Answer {
    pub code: i32,
    json: Value,
}

impl Answer {
    pub fn text(&self) -> &str {
        self["text"].as_str().or(self["error"].as_str()).unwrap_or_default()
    }

    pub fn branch(&self) -> &str {
        self["branch"].as_str().unwrap()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}", self.text());
        self
    }

    #[track_caller]
    pub fn reaches(self, stage: &str) -> Self {
        assert_eq!(self["stage"], stage, "{}", self.text());
        self.exits(0)
    }

    /// That the call was turned down, and left the workflow in `stage` with no question.
    #[track_caller]
    pub fn refused_in(self, stage: &str) -> Self {
        assert_eq!(json!([self["stage"], self["hold"]]), json!([stage, null]), "{}", self.text());
        self.exits(1)
    }

    #[track_caller]
    pub fn holds(self, reason: &str) -> Self {
        assert_eq!(self["hold"]["reason"], reason, "{}", self.text());
        self.exits(4)
    }

    /// `choices` are all but "cancel", which every question has last.
    #[track_caller]
    pub fn offers(self, choices: &[&str]) -> Self {
        assert_eq!(self["hold"]["choices"], json!([choices, &["cancel"]].concat()));
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert_has(self.text(), &[words], &[]);
        self
    }
}

impl Deref for Answer {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.json
    }
}

#[track_caller]
pub fn assert_has(text: &str, wanted: &[&str], unwanted: &[&str]) {
    for words in wanted {
        assert!(text.contains(words), "no {words:?} in:\n{text}");
    }
    for words in unwanted {
        assert!(!text.contains(words), "{words:?} in:\n{text}");
    }
}
