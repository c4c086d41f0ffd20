//! A mock GitHub with one repository, in which one branch has been pushed.

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use wf_base::CommitId;
use wf_forge::{Forge, Options, Proposal, Watch};
use wf_testing::{Skip, require, require_program};

pub const REPOSITORY: &str = "shop/cart";
pub const URL: &str = "git@github.localhost:shop/cart.git";
pub const BRANCH: &str = "wf/round-totals";
const MOCK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../e2e/support/github.mjs");

pub struct GitHub {
    mock: RefCell<(Child, BufReader<ChildStdout>)>,
    pub options: Options,
    /// The folder with the settings of `gh`.
    pub dir: String,
    /// The branch's first commit.
    pub commit: CommitId,
}

impl GitHub {
    /// The viewer and `maintainer` can write to the repository, and `reader` cannot.
    pub fn start() -> Result<Self, Skip> {
        require(gh_is_installed(), "the program gh")?;
        require_program("node")?;
        let mut node = Command::new("node");
        let mut child =
            node.arg(MOCK).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut answers = BufReader::new(child.stdout.take().unwrap());
        let greeting = read_answer(&mut answers);
        let mut options = Options::default();
        for (name, value) in greeting["env"].as_object().unwrap() {
            options.env.push((name.into(), value.as_str().unwrap().into()));
        }
        let dir = greeting["dir"].as_str().unwrap().to_owned();
        let mock = RefCell::new((child, answers));
        let mut github = Self { mock, options, dir, commit: CommitId::new("") };

        let access = json!({ "me": "write", "maintainer": "write", "reader": "read" });
        github.call(json!(["addRepository", REPOSITORY, { "access": access }]));
        github.push(REPOSITORY, "main");
        github.commit = github.push(REPOSITORY, BRANCH);
        Ok(github)
    }

    /// With pull request 1 open for the branch.
    pub fn with_pull_request() -> Result<(Self, Forge), Skip> {
        let github = Self::start()?;
        let forge = github.connect();
        forge.publish(&github.proposal()).unwrap();
        Ok((github, forge))
    }

    /// Calls a method of the mock: its name, then its arguments.
    pub fn call(&self, call: Value) -> Value {
        let (child, answers) = &mut *self.mock.borrow_mut();
        writeln!(child.stdin.as_ref().unwrap(), "{call}").unwrap();
        let mut answer = read_answer(answers);
        assert!(answer["error"].is_null(), "{}", answer["error"]);
        answer["result"].take()
    }

    pub fn connect(&self) -> Forge {
        Forge::connect(URL, URL, self.options.clone()).unwrap()
    }

    pub fn options_with(&self, name: &str, value: &str) -> Options {
        let mut options = self.options.clone();
        options.env.push((name.into(), value.into()));
        options
    }

    pub fn proposal(&self) -> Proposal {
        proposal(BRANCH, &self.commit, "first", "Round totals", "Totals are rounded.")
    }

    pub fn push(&self, repository: &str, branch: &str) -> CommitId {
        CommitId::new(self.call(json!(["commit", repository, branch])).as_str().unwrap())
    }

    pub fn set_checks(&self, checks: Value) {
        self.call(json!(["setChecks", self.commit, checks]));
    }

    pub fn add_thread(&self, thread: Value) -> Value {
        self.call(json!(["addThread", REPOSITORY, 1, thread]))
    }

    /// With a null `thread`, it is a general comment.
    pub fn add_comment(&self, thread: &Value, author: &str, body: &str) {
        self.call(json!(["addComment", REPOSITORY, 1, said(author, body), thread]));
    }

    pub fn add_review(&self, author: &str, state: &str, body: &str) {
        let review = json!({ "author": author, "state": state, "body": body });
        self.call(json!(["addReview", REPOSITORY, 1, review]));
    }

    pub fn edit_pull(&self, changes: Value) {
        self.call(json!(["editPull", REPOSITORY, 1, changes]));
    }

    /// The repository's only pull request.
    pub fn pull(&self) -> Value {
        let mut pulls = self.call(json!(["pulls", REPOSITORY]));
        assert_eq!(pulls.as_array().unwrap().len(), 1, "{pulls}");
        pulls[0].take()
    }

    pub fn body(&self) -> String {
        self.pull()["body"].as_str().unwrap().to_owned()
    }

    pub fn writes(&self) -> usize {
        self.call(json!(["writes"])).as_array().unwrap().len()
    }
}

impl Drop for GitHub {
    fn drop(&mut self) {
        // Waiting closes the mock's input, on which it removes its files and ends.
        let _ = self.mock.get_mut().0.wait();
    }
}

/// Unlike `require_program`, this keeps `gh` from calling home before the mock is set up.
fn gh_is_installed() -> bool {
    let offline = [("GH_TELEMETRY", "0"), ("GH_NO_UPDATE_NOTIFIER", "1")];
    let output = Command::new("gh").arg("--version").envs(offline).output();
    output.is_ok_and(|output| output.status.success())
}

fn read_answer(answers: &mut impl BufRead) -> Value {
    let mut line = String::new();
    answers.read_line(&mut line).unwrap();
    serde_json::from_str(&line).unwrap()
}

pub fn said(author: &str, body: &str) -> Value {
    json!({ "author": author, "body": body })
}

/// A proposal for the default branch that is ready for review.
pub fn proposal(branch: &str, commit: &CommitId, key: &str, title: &str, text: &str) -> Proposal {
    let [branch, key, title, text] = [branch, key, title, text].map(str::to_owned);
    Proposal {
        was_published: false,
        branch,
        commit: commit.clone(),
        key,
        title,
        text,
        base_branch: None,
        is_draft: false,
    }
}

/// The limits count pauses, so at a millisecond each they are numbers of looks.
pub fn quick_watch() -> Watch {
    let mut watch = Watch::every(Duration::from_millis(1));
    watch.wait_for_first_check = Duration::from_millis(2);
    watch.wait_for_late_checks = Duration::ZERO;
    watch
}

/// `body` with each of wf's markers cut down to `<key>` or `</key>`.
pub fn outline(body: &str) -> String {
    let mut lines = Vec::new();
    for line in body.lines() {
        let words: Vec<_> = line.split(' ').collect();
        lines.push(match words[..] {
            ["<!--", "wf:begin", key, ..] => format!("<{key}>"),
            ["<!--", "wf:end", key, ..] => format!("</{key}>"),
            _ => line.to_owned(),
        });
    }
    lines.retain(|line| !line.is_empty());
    lines.join("|")
}

#[track_caller]
pub fn assert_holds(text: &str, present: &[&str], absent: &[&str]) {
    for part in present {
        assert!(text.contains(part), "{part:?} is missing from:\n{text}");
    }
    for part in absent {
        assert!(!text.contains(part), "{part:?} is in:\n{text}");
    }
}
