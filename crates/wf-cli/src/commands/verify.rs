//! `wf verify`.

use std::io::IsTerminal;

use anyhow::Result;
use serde_json::json;
use wf_engine::verify::{self, Changes, Verified};
use wf_engine::{Status, Watch, Workspace};
use wf_state::ReviewKind;

use crate::args::{Kind, VerifyCommand};
use crate::output::Answer;
use crate::{input, progress};

pub fn run(workspace: &Workspace, json: bool, command: VerifyCommand) -> Result<Answer> {
    match command {
        VerifyCommand::Parse { kind } => parse(kind),
        VerifyCommand::Plan { file } => {
            let plan = input::read(workspace, &file)?;
            review(json, |watch| verify::plan(workspace, watch, &plan))
        }
        VerifyCommand::Impl { base, include } => {
            let mut changes = Changes::default();
            changes.base = base;
            changes.include = include;
            review(json, |watch| verify::changes(workspace, watch, &changes))
        }
    }
}

fn parse(kind: Kind) -> Result<Answer> {
    let reply = wf_verify::parse(&input::read_stdin()?);
    let passes = reply.passes(match kind {
        Kind::Plan => ReviewKind::Plan,
        Kind::Impl => ReviewKind::Impl,
    });
    let mut text = String::new();
    for finding in &reply.findings {
        text += &format!("{}: {}\n", finding.severity.label(), finding.text_without_label());
    }
    text += if passes { "VERDICT: PASS" } else { "VERDICT: FAIL" };
    let json = json!({"pass": passes, "findings": reply.findings});
    Ok(Answer::new(text, json).status(Status::yes_if(passes)))
}

fn review(json: bool, run: impl FnOnce(&Watch<'_>) -> Result<Verified>) -> Result<Answer> {
    let person_present = std::io::stderr().is_terminal();
    let verified =
        progress::watched(json, |watch| run(&watch.clone().with_person_present(person_present)))?;
    let status = verified.status();
    let mut json = json!(verified.report);
    json["pass"] = (status == Status::Ok).into();
    json["preflight"] = json!(verified.preflight);
    json["proof"] = json!(verified.proof);
    Ok(Answer::new(verified.report.summary, json).status(status).warn(verified.warnings))
}
