//! `wf verify`.

use std::io::IsTerminal;

use anyhow::Result;
use serde_json::json;
use wf_engine::verify::{self, Changes, Orders, Verified};
use wf_engine::{Watch, Workspace};
use wf_session::Status;
use wf_session::report::verify as report;
use wf_state::ReviewKind;

use crate::args::{Kind, OrdersArgs, VerifyCommand};
use crate::output::Answer;
use crate::{input, progress};

pub fn run(workspace: &Workspace, json: bool, command: VerifyCommand) -> Result<Answer> {
    match command {
        VerifyCommand::Parse { kind } => parse(kind),
        VerifyCommand::Plan { file, orders } => {
            let orders = orders_from(orders);
            let plan = input::read(workspace, &file)?;
            review(json, |watch| verify::plan(workspace, watch, &plan, &orders))
        }
        VerifyCommand::Impl { base, include, orders } => {
            let orders = orders_from(orders);
            let changes = Changes { base, include };
            review(json, |watch| verify::changes(workspace, watch, &changes, &orders))
        }
    }
}

fn orders_from(args: OrdersArgs) -> Orders {
    Orders { task: args.task.unwrap_or_default(), models: args.models }
}

fn parse(kind: Kind) -> Result<Answer> {
    let reply = wf_verify::parse(&input::read_stdin()?);
    let passes = reply.passes(match kind {
        Kind::Plan => ReviewKind::Plan,
        Kind::Impl => ReviewKind::Impl,
    });
    let mut text = String::new();
    for finding in &reply.findings {
        text += &format!(
            "{}: {}\n",
            wf_verify::severity_label(finding.severity),
            finding.text_without_label()
        );
    }
    text += if passes { "VERDICT: PASS" } else { "VERDICT: FAIL" };
    let json = json!({"pass": passes, "findings": reply.findings});
    Ok(Answer::new(text, json).status(Status::yes_if(passes)))
}

fn review(json: bool, run: impl FnOnce(&Watch<'_>) -> Result<Verified>) -> Result<Answer> {
    let person_present = std::io::stderr().is_terminal();
    let verified =
        progress::watched(json, |watch| run(&watch.clone().with_person_present(person_present)))?;
    let answer = Answer::new(report::text(&verified), report::json(&verified));
    Ok(answer.status(report::status(&verified)).warn(report::warnings(&verified)))
}
