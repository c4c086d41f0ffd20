//! The parts of a brief that come from the workflow alone.

use wf_base::text::{self, paragraphs};
use wf_state::{Fate, Finding, ReviewKind, Severity, Stage, Workflow};

/// Few, so that the brief hardly grows as TODOs are finished. The commit has the rest.
const FILES_PER_FINISHED_TODO: usize = 4;

pub fn section(title: &str, body: &str) -> String {
    match body.trim_end() {
        "" => String::new(),
        body => format!("### {title}\n{body}"),
    }
}

pub fn bullets<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| format!("- {}\n", item.as_ref().replace('\n', "\n  "))).collect()
}

pub fn amendments(workflow: &Workflow) -> String {
    section("What the person has said since (it outranks the plan)", &bullets(&workflow.amendments))
}

pub fn plan(workflow: &Workflow) -> String {
    match &workflow.plan {
        Some(plan) if plan.accepted => section("Plan", &plan.text),
        Some(plan) => section("The last plan handed in (not accepted now)", &plan.text),
        None => String::new(),
    }
}

pub fn todos(workflow: &Workflow) -> String {
    let lines = (1..).zip(&workflow.todos).map(|(number, todo)| {
        let title = text::one_line(&todo.title);
        if !todo.is_done() {
            return format!("[ ] #{number} {title}");
        }
        let commit = todo.commit.iter().map(|id| format!(" in {}", text::short_id(id)));
        let files = match text::list(workflow.paths_from_root(&todo.files), FILES_PER_FINISHED_TODO)
        {
            none if none.is_empty() => none,
            files => format!(": {files}"),
        };
        format!("[x] #{number} {title}{}{files}", commit.collect::<String>())
    });
    section("TODOs", &bullets(lines))
}

pub fn open_findings(workflow: &Workflow) -> String {
    section("Open findings", &findings(workflow.open_findings()))
}

pub fn undone(workflow: &Workflow) -> String {
    let notice =
        "The person has discarded the work on this TODO. Your edits are gone; start again.";
    section("Undone", if workflow.undone { notice } else { "" })
}

/// The stage's guide, with what it refers to.
pub fn stage(workflow: &Workflow) -> String {
    let quick = workflow.start.quick;
    let todo = workflow.current().map(|(number, todo)| (number, text::one_line(&todo.title)));
    match (workflow.stage.at_rest(), todo) {
        (Stage::Plan, _) if quick => {
            section("Now: plan", include_str!("../../guides/plan-quick.md"))
        }
        (Stage::Plan, _) => {
            let tentative = include_str!("../../guides/tentative.md");
            let opening = if workflow.start.tentative { tentative } else { "" };
            section("Now: plan", &format!("{opening}{}", include_str!("../../guides/plan.md")))
        }
        (Stage::Implement, Some((number, title))) => paragraphs([
            plan_notes(workflow),
            section(
                &format!("Now: implement TODO #{number}, {title}"),
                include_str!("../../guides/implement.md"),
            ),
        ]),
        (Stage::Compound, Some((number, _))) => {
            let guide = match quick {
                true => include_str!("../../guides/compound-quick.md"),
                false => include_str!("../../guides/compound.md"),
            };
            paragraphs([caught(workflow), section(&format!("Now: compound TODO #{number}"), guide)])
        }
        _ => String::new(),
    }
}

fn plan_notes(workflow: &Workflow) -> String {
    let notes = workflow.findings.iter().filter(|finding| {
        finding.kind == ReviewKind::Plan
            && finding.severity > Severity::Info
            && matches!(finding.fate, Fate::Noted | Fate::Waived)
    });
    section("Notes from plan review", &findings(notes))
}

fn caught(workflow: &Workflow) -> String {
    let blocked = |finding: &&Finding| matches!(finding.fate, Fate::Fixed | Fate::Waived);
    let mut commands: Vec<_> = workflow.rounds_here().flat_map(|r| &r.failed_commands).collect();
    commands.sort();
    commands.dedup();
    let failures = bullets(commands.iter().map(|command| format!("`{command}` failed.")));
    let body = findings(workflow.findings_here().filter(blocked)) + &failures;
    section("What review and preflight caught in this TODO", &body)
}

fn findings<'a>(findings: impl Iterator<Item = &'a Finding>) -> String {
    bullets(findings.map(|finding| {
        let also: String = finding.alike.iter().map(|text| format!("\nAlso: {text}")).collect();
        format!("{} {}: {}{also}", finding.id, finding.severity.label(), finding.text)
    }))
}
