//! The classifier against labelled commands. None of them is run here.

use serde_json::Value;
use wf_guard::{Context, Effect, classify};

pub fn contexts() -> [Context; 2] {
    ["/home/me/shop", "/tmp/work/shop"].map(|project| Context {
        cwd: project.into(),
        project: project.into(),
        home: Some("/home/me".into()),
        temp_dir: "/tmp".into(),
    })
}

/// Each command with its label. The awkward ones have none: they all write.
pub fn corpus() -> Vec<(String, Effect)> {
    let lines = [include_str!("../data/commands.jsonl"), include_str!("../data/awkward.jsonl")];
    let entry = |line| {
        let entry: Value = serde_json::from_str(line).unwrap();
        let command = entry["command"].as_str().unwrap().to_owned();
        (command, effect(entry["effect"].as_str().unwrap_or("write")))
    };
    lines.iter().flat_map(|text| text.lines()).map(entry).collect()
}

fn effect(name: &str) -> Effect {
    match name {
        "read" => Effect::Read,
        "opaque" => Effect::Opaque,
        "write" => Effect::Write,
        _ => panic!("{name} is not an effect"),
    }
}

fn check(cases: Vec<(String, Effect)>) {
    let mut wrong = Vec::new();
    for (command, label) in &cases {
        let judged = contexts().map(|context| classify(command, &context));
        if let Some(judged) = judged.iter().find(|judged| judged.effect != *label) {
            wrong.push(format!("{label:?} as {:?}: {command:?} ({})", judged.effect, judged.why));
        }
    }
    assert!(wrong.is_empty(), "{} of {}:\n{}", wrong.len(), cases.len(), wrong.join("\n"));
}

#[test]
fn the_corpus_is_judged_as_labelled() {
    check(corpus());
}

#[test]
fn everyday_commands_are_judged_as_labelled() {
    let mut cases = Vec::new();
    let mut label = Effect::Read;
    for line in include_str!("../data/everyday.txt").lines() {
        match line {
            "[read]" | "[write]" | "[opaque]" => label = effect(line.trim_matches(['[', ']'])),
            _ if line.is_empty() || line.starts_with('#') => {}
            _ => cases.push((line.replace('⏎', "\n"), label)),
        }
    }
    check(cases);
}

#[test]
fn a_judgement_names_the_offending_part() {
    let judged = classify("ls && sed -i s/a/b/ src/../README.md | wc", &contexts()[0]);
    assert_eq!(judged.part, "sed -i s/a/b/ src/../README.md");
    assert_eq!(judged.why, "changes README.md");
}

#[test]
fn a_project_under_the_temp_folder_is_not_scratch() {
    for command in [
        "touch /tmp/work/shop/x",
        "rm -rf /tmp/*",
        "rm -rf /tmp/w?rk",
        "rm -rf /tmp/[uvw]or[k-m]",
        "rm -r /tmp/$x",
    ] {
        assert_eq!(classify(command, &contexts()[0]).effect, Effect::Read, "{command}");
        assert_eq!(classify(command, &contexts()[1]).effect, Effect::Write, "{command}");
    }
}

#[test]
fn a_wildcard_that_cannot_match_the_project_stays_scratch() {
    for command in ["rm -rf /tmp/*.log", "rm -rf /tmp/work?", "rm -rf /tmp/[ab]", "rm -rf /tmp/.*"]
    {
        assert_eq!(classify(command, &contexts()[1]).effect, Effect::Read, "{command}");
    }
}
