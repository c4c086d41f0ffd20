//! From format 1 to format 2. Nothing else in wf knows that there was a format 1.
//!
//! It stored notices, questions and parts of findings as sentences. Where the data behind one can
//! be had, it is; where it cannot, the sentence is carried along, and is shown as it was. Two
//! releases wrote format 1, and the earlier one wrote fewer keys.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use wf_base::{Project, RepoPath, text};
use wf_state::{Basis, Comment, Settings, Statement, Tracking, Workflow};

use crate::provenance::Ledger;
use crate::workspace::open_repo;

const ACCEPTED: &str = "Accepted as it is: ";

/// Reads a workflow of format 1. A key that format 2 lacks is left for the parser to pass over.
pub fn upgrade<T: DeserializeOwned>(stored: &[u8]) -> serde_json::Result<T> {
    let old: Value = serde_json::from_slice(stored)?;
    let workflow = &mut old.clone();
    fill(&mut workflow["start"], &old["outset"]);
    fill(&mut workflow["pinned"]["settings"], &json!(Settings::default()));
    fill(workflow, &json!({"custody": {"ownBranch": own_branch(&old)}, "commands": {}}));
    let uncovered = Vec::from_iter(old["commands"]["uncovered"].as_str());
    workflow["commands"]["uncovered"] = json!({"total": uncovered.len(), "first": uncovered});

    each(workflow, "todos", |it| todo(it, &old));
    each(workflow, "amendments", |it| *it = json!({"words": it}));
    each(workflow, "findings", finding);
    each(workflow, "notes", |it| it["finding"] = json!(accepted_in(text_of(&it["text"]), &old)));
    each(workflow, "log", |it| it["notice"] = notice(text_of(&it["text"]), &old));
    each(workflow, "proof", proof);
    each(workflow, "hold", |it| hold(it, &old));
    // A file that was split has the person's change on record.
    each(workflow, "custody", |it| {
        let split = it["split"].as_object().cloned().unwrap_or_default();
        it["split"] = split.keys().cloned().collect();
        it["shared"] = split.into();
    });
    if old["pending"]["effect"] == "observe" {
        workflow["pending"] = Value::Null;
    }
    each(workflow, "pending", |it| effect(&mut it["effect"]));
    each(workflow, "plan", |it| fill(it, &json!({"commandsSettled": false})));
    each(workflow, "attempt", |it| {
        fill(it, &json!({"deferred": [], "ranInPart": false}));
        for key in ["deferred", "ranInPart"].iter().filter(|key| !old["commands"][key].is_null()) {
            it[key] = old["commands"][key].clone();
        }
    });
    each(workflow, "lastReview", |it| {
        let objection = json!({"report": it["summary"]});
        fill(it, &json!({"inputs": "", "objection": objection}));
    });
    each(workflow, "merging", |it| {
        each(it, "conflicts", |it| *it = json!(text_of(it).rsplit_once(": ").unwrap_or_default()));
    });
    // A merge was no effect, so one that was cut short is known only by being due.
    if let Some(branch) = Workflow::deserialize(&*workflow)?.merge_due() {
        workflow["pending"] = json!({"ticket": old["tickets"], "effect": {"merge": branch}});
    }
    serde_json::from_value(workflow.take())
}

/// Keeps what the file `state` has and format 2 keeps elsewhere, if it is of format 1.
pub fn before_replacing(project: &Project, state: &Path) {
    let Ok(file) = File::open(state) else { return };
    let mut lines = BufReader::new(file).lines().map_while(Result::ok);
    if lines.next().is_some_and(|header| header.starts_with("wf-state 1 "))
        && let Some(Ok(workflow)) = lines.nth(1).map(|line| serde_json::from_str(&line))
        && let Err(error) = adopt_own_files(project, &workflow)
    {
        log::warn!("wf's own uncommitted files will be reviewed like any others: {error:#}");
    }
}

/// The earlier release kept digests of wf's own uncommitted files in the workflow. Those that are
/// intact go into the provenance record, which would otherwise have them reviewed as work.
fn adopt_own_files(project: &Project, workflow: &Value) -> Result<()> {
    let tracking = &workflow["tracking"];
    let written: BTreeMap<RepoPath, Option<String>> =
        serde_json::from_value(tracking["written"].clone()).unwrap_or_default();
    if written.is_empty() {
        return Ok(());
    }
    let Tracking { mode, left_out, base_tree, .. } = serde_json::from_value(tracking.clone())?;
    let is_intact = |(path, digest): (RepoPath, Option<String>)| {
        let now = std::fs::read(project.top().join(path.to_path())).ok();
        let is_same = now.map(|bytes| wf_base::digest(&bytes)) == digest;
        (is_same && !left_out.contains_key(&path)).then_some(path)
    };
    let intact: Vec<_> = written.into_iter().filter_map(is_intact).collect();
    let repo = open_repo(project, mode, &Default::default())?;
    let mut committed = repo.entries(&base_tree, &intact)?;
    let mut ledger = Ledger::open(project)?;
    for (path, now) in repo.store_files(&intact)? {
        ledger.provenance.note_write(&path, committed.remove(&path).flatten(), now);
    }
    ledger.save()
}

/// The earlier release followed HEAD wherever it was accepted.
fn own_branch(old: &Value) -> &Value {
    let git = &old["pinned"]["settings"]["git"];
    let (base, head) = (&old["tracking"]["base"]["branch"], &old["tracking"]["head"]["branch"]);
    let makes_branch = git["useWorkflowBranch"] == true || git["useWorkflowWorktree"] == true;
    let has_none = if makes_branch { head == base } else { base.is_null() };
    if has_none { &Value::Null } else { head }
}

fn todo(todo: &mut Value, old: &Value) {
    const WISH: &str = "The person has seen the result, and asks:\n";
    const HOOK: &str = "The pre-push hook refused the branch, and said:\n";
    if let Some(detail) = todo["detail"].as_str() {
        todo["errand"] = match detail.strip_prefix(HOOK) {
            Some(words) => json!({"hook": words}),
            None => json!({"wish": detail.strip_prefix(WISH).unwrap_or_default()}),
        };
    }
    let evidence = todo["evidence"].clone();
    each(todo, "pass", |pass| {
        fill(pass, &evidence);
        // The earlier release kept the checks only with the attempt.
        if pass["tree"] == old["attempt"]["tree"] {
            let inputs = &old["lastReview"]["arguments"];
            fill(pass, &json!({"checks": old["attempt"]["preflight"], "inputs": inputs}));
        }
        fill(pass, &json!({"checks": []}));
    });
    each(todo, "proof", proof);
}

fn proof(proof: &mut Value) {
    let detail = text_of(&proof["detail"]);
    let (summary, output) = detail.split_once('\n').unwrap_or((detail, ""));
    *proof = json!({"result": proof["result"], "summary": summary, "output": output});
}

fn finding(finding: &mut Value) {
    let comment = |text: &str| match text.strip_prefix(ACCEPTED) {
        Some(reason) => Comment::Accepted { reason: reason.to_owned() },
        None if text == "The task's owner requires a fix for this." => Comment::Required,
        None => Comment::Alike(statement(text)),
    };
    let comments: Vec<_> = items(&finding["alike"]).map(|it| comment(text_of(it))).collect();
    if finding["fate"] == "noted" && matches!(comments.last(), Some(Comment::Accepted { .. })) {
        finding["fate"] = "accepted".into();
    }
    let raiser = |name: &Value| {
        let roles = ["plan", "self-critique", "compliance"];
        let role = roles.into_iter().find(|role| text_of(name).starts_with(role));
        json!({"name": name, "role": role.unwrap_or("adversarial")})
    };
    finding["raisedBy"] = items(&finding["reviewers"]).map(raiser).collect();
    finding["comments"] = json!(comments);
    let own = json!(statement(text_of(&finding["text"])));
    fill(finding, &own);
}

fn statement(text: &str) -> Statement {
    // The earlier release stored a finding with its label.
    static LABEL: LazyLock<Regex> = LazyLock::new(|| {
        let word = "(CRITICAL|WARNING|INFO)";
        let bold = format!(r"(\*\*[🔴🟡🔵]? ?|[🔴🟡🔵]? ?\*\*){word}(:\*\*|\*\*:)");
        Regex::new(&format!("^({bold}|[🔴🟡🔵]? ?{word}(:| [—–-])|[🔴🟡🔵]) +")).expect("valid")
    });
    let text = LABEL.replace(text, "");
    let endings =
        [(" (Seen by running it.)", Basis::Ran), (" (Reasoned, not run.)", Basis::Reasoned)];
    let found = endings.iter().find_map(|(it, basis)| Some((text.strip_suffix(it)?, Some(*basis))));
    let (prose, evidence) = found.unwrap_or((&text, None));
    Statement { evidence, ..wf_verify::read_statement(prose) }
}

/// The finding that a note tells of, if it is about one that reviewers accepted.
fn accepted_in<'a>(note: &str, old: &'a Value) -> Option<&'a Value> {
    let is_ruling = |it: &str| it.starts_with(ACCEPTED) && note.ends_with(&text::one_line(it));
    let is_ruled_on = |finding: &&Value| items(&finding["alike"]).map(text_of).any(is_ruling);
    items(&old["findings"]).find(is_ruled_on).map(|finding| &finding["id"])
}

/// An entry about a commit has to follow it when the branch is rebased.
fn notice(text: &str, old: &Value) -> Value {
    let todos = || (1..).zip(items(&old["todos"]));
    for commit in todos().filter_map(|(_, todo)| todo["commit"].as_str()) {
        let ending = format!(" as {}.", text::short_id(commit));
        if text.starts_with("Committed TODO ") && text.ends_with(&ending) {
            let numbers = todos().filter(|(_, todo)| todo["commit"] == commit).map(|(n, _)| n);
            return json!({"committed": {"todos": Vec::<usize>::from_iter(numbers), "commit": commit}});
        }
    }
    json!({"worded": text})
}

/// The earlier release ran the commands on the untouched project as a part of the plan's review.
fn effect(effect: &mut Value) {
    if *effect == "baseline" {
        *effect = "reviewPlan".into();
    }
}

fn hold(hold: &mut Value, old: &Value) {
    let reason = text_of(&hold["reason"]).to_owned();
    let question = question(&reason, hold, old);
    effect(&mut hold["resume"]);
    match reason.as_str() {
        _ if hold["resume"] == "observe" => hold["resume"] = Value::Null,
        "gitUnavailable" => hold["resume"] = "inspect".into(),
        "pushFailed" => hold["resume"] = "findRemote".into(),
        _ => {}
    }
    // An approval shows commands and settings, which the person can still change.
    if reason != "planApproval" {
        hold["worded"] = hold["question"].take();
    }
    hold["question"] = question;
}

/// The question that offers the same answers, with all the data that those act on.
fn question(reason: &str, hold: &Value, old: &Value) -> Value {
    let offers = |word: &str| items(&hold["choices"]).any(|it| it == word);
    let tracking = &old["tracking"];
    let no_try = json!({"words": null, "stashes": []});
    let (about, data) = match hold["about"].as_object().and_then(|it| it.iter().next()) {
        Some((about, data)) => (about.as_str(), data),
        None => (text_of(&hold["about"]), &Value::Null),
    };
    match (reason, about) {
        (_, "branch") => {
            json!({"whichBranch": {"branch": "", "base": old["outset"]["mergesInto"]}})
        }
        (_, "result") => json!({"approveResult": {
            "branch": tracking["head"]["branch"], "remote": tracking["remote"]["name"],
        }}),
        (_, "files") => screened(data, &json!({})),
        (_, "keptFiles") => screened(&data[0], &data[1]),
        (_, "commands") if offers("retry") => {
            json!({"checksNotRun": {"commands": data, "why": ""}})
        }
        (_, "commands") => json!({"failedBefore": data}),
        (_, "changedByHooks") => json!({"hooksChange": data}),
        (_, "hooksWords") => json!({"pushFailed": {"hook": {"words": data}}}),
        (_, "head") => {
            let own = old["custody"].get("ownBranch").filter(|it| !it.is_null());
            let is_own = data["branch"] == *own.unwrap_or(own_branch(old));
            json!({"headMoved": {"from": tracking["head"], "to": data, "onOwnBranch": is_own}})
        }
        (_, "move") => {
            let mut found = data[1].clone();
            fill(&mut found, &json!({"from": tracking["head"], "to": data[0]}));
            each(&mut found, "commits", |it| {
                *it = json!({"id": it[0], "subject": it[1], "sensitive": []});
            });
            json!({"headMoved": found})
        }
        ("planApproval", _) => json!({"approvePlan": old["plan"]["cleared"]}),
        ("gitUnavailable", _) if offers("init") => json!({"noGit": {"broken": no_try}}),
        ("gitUnavailable", _) => json!({"noGit": {"busy": ""}}),
        ("dirtyTree", _) => json!({"dirtyTree": {
            "files": {"first": [], "total": 0}, "canStash": offers("stash"), "earlierTry": no_try,
        }}),
        ("reviewUnavailable", _) => json!("reviewUnavailable"),
        ("reviewLimit", _) if !offers("replan") => json!({"allSpent": "unknown"}),
        ("reviewLimit", _) => json!({"stuck": {
            "limit": "unknown", "failing": [], "open": [], "canWaive": offers("waive"),
        }}),
        ("commitFailed", _) if offers("replan") => json!({"mergeFailed": ""}),
        ("commitFailed", _) => {
            json!({"commitRefused": {"words": "", "fix": (!offers("rework")).then_some("")}})
        }
        ("pushFailed", _) => json!({"pushFailed": {"git": {"words": ""}}}),
        _ => Value::Null,
    }
}

fn screened(files: &Value, separable: &Value) -> Value {
    let separable = Vec::from_iter(separable.as_object().into_iter().flat_map(|it| it.keys()));
    let mut screened = json!({"files": files, "separable": separable});
    each(&mut screened, "files", |file| file["why"] = json!({"screen": file["why"]}));
    json!({"sensitiveFiles": screened})
}

/// Changes the value of `key`, or each item if it is a list. One that is null or absent stays so.
fn each(parent: &mut Value, key: &str, mut change: impl FnMut(&mut Value)) {
    match parent.get_mut(key) {
        None | Some(Value::Null) => {}
        Some(Value::Array(items)) => items.iter_mut().for_each(change),
        Some(value) => change(value),
    }
}

/// Gives `value` whatever `defaults` has and it lacks, at any depth.
fn fill(value: &mut Value, defaults: &Value) {
    if value.is_null() {
        value.clone_from(defaults);
    } else if let (Value::Object(object), Value::Object(defaults)) = (value, defaults) {
        for (key, default) in defaults {
            fill(object.entry(key).or_insert(Value::Null), default);
        }
    }
}

fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
