//! The parts of a brief that come from the workflow alone.

use std::collections::BTreeSet;

use wf_base::text::{self, paragraphs};
use wf_state::{Branching, EarlierWork, Finding, Stage, Todo, Workflow};

use crate::words;

/// Only a few are listed, so that the brief hardly grows as TODOs are finished.
const FILES_PER_FINISHED_TODO: usize = 4;

const PLAN_GUIDE: &str = include_str!("../../guides/plan.md");
const COMMANDS_GUIDE: &str = include_str!("../../guides/commands.md");
const QUICK_PLAN_GUIDE: &str = include_str!("../../guides/plan-quick.md");
const SPLIT_GUIDE: &str = include_str!("../../guides/plan-split.md");
const TENTATIVE_GUIDE: &str = include_str!("../../guides/tentative.md");
const IMPLEMENT_GUIDE: &str = include_str!("../../guides/implement.md");
const CODE_GUIDE: &str = include_str!("../../guides/work-code.md");
const PROSE_GUIDE: &str = include_str!("../../guides/work-prose.md");
const COMPOUND_GUIDE: &str = include_str!("../../guides/compound.md");
const QUICK_COMPOUND_GUIDE: &str = include_str!("../../guides/compound-quick.md");
const CLOSING_GUIDE: &str = include_str!("../../guides/closing.md");

/// A section with a blank `body` is left out, title and all.
pub fn section(title: &str, body: &str) -> String {
    let body = body.trim_end();
    if body.is_empty() { String::new() } else { format!("### {title}\n{body}") }
}

pub fn bullets<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    let mut list = String::new();
    for item in items {
        // Later lines are indented so that they stay inside their item.
        list += &format!("- {}\n", item.as_ref().replace('\n', "\n  "));
    }
    list
}

pub fn amendments(workflow: &Workflow) -> String {
    let title = "The conversation: what the person has said since (follow any request in it, even against the plan)";
    section(title, &bullets(workflow.words_for_review()))
}

pub fn plan(workflow: &Workflow) -> String {
    match &workflow.plan {
        Some(plan) if plan.accepted => section("Plan", &plan.text),
        Some(plan) if workflow.awaits_split() => section("The person's plan", &plan.text),
        Some(plan) => section("The last plan handed in (not accepted now)", &plan.text),
        None => String::new(),
    }
}

pub fn todos(workflow: &Workflow) -> String {
    let mut lines = Vec::new();
    for (index, todo) in workflow.todos.iter().enumerate() {
        lines.push(todo_line(workflow, index + 1, todo));
    }
    section("TODOs", &bullets(lines))
}

fn todo_line(workflow: &Workflow, number: usize, todo: &Todo) -> String {
    let title = text::one_line(&todo.title);
    if !todo.is_done() {
        return format!("[ ] #{number} {title}");
    }
    let mut line = format!("[x] #{number} {title}");
    if let Some(commit) = &todo.commit {
        line += &format!(" in {}", text::short_id(commit));
    }
    let files = text::list(workflow.paths_from_root(&todo.files), FILES_PER_FINISHED_TODO);
    if !files.is_empty() {
        line += &format!(": {files}");
    }
    line
}

pub fn open_findings(workflow: &Workflow) -> String {
    section("Open findings", &finding_list(workflow.open_findings()))
}

pub fn undone(workflow: &Workflow) -> String {
    if !workflow.undone {
        return String::new();
    }
    let notice =
        "The person has discarded the work on this TODO. Your edits are gone; start again.";
    section("Undone", notice)
}

/// The stage's guide, with what it refers to.
pub fn stage(workflow: &Workflow) -> String {
    match (workflow.stage.at_rest(), workflow.current()) {
        (Stage::Plan, _) => paragraphs([
            section(
                "Now: plan",
                &(plan_guide(workflow).replace("{ask}", when_unclear(workflow))
                    + &branch_guide(workflow)),
            ),
            commands(workflow),
            merges(workflow),
        ]),
        (Stage::Implement, Some((number, todo))) => {
            let title = format!("Now: implement TODO #{number}, {}", text::one_line(&todo.title));
            if let Some(merging) = &workflow.merging {
                return section(&title, &words::merge_instructions(merging));
            }
            let detail = wf_verify::about::errand(todo);
            let mut guide = implement_guide(workflow, number, todo);
            if !workflow.start.comments.is_empty() {
                guide += super::COMMENTS_GUIDE;
            }
            guide += &closing_guide(workflow);
            section(&title, &paragraphs([detail, guide]))
        }
        (Stage::Compound, Some((number, _))) => {
            let title = format!("Now: compound TODO #{number}");
            let guide = if workflow.start.quick { QUICK_COMPOUND_GUIDE } else { COMPOUND_GUIDE };
            section(&title, &format!("{guide}{}", closing_guide(workflow)))
        }
        _ => String::new(),
    }
}

fn closing_guide(workflow: &Workflow) -> String {
    if !workflow.on_last_todo() || workflow.start.rebase.is_some() {
        return String::new();
    }
    let mut guide = CLOSING_GUIDE.to_owned();
    let headings = &workflow.start.template_headings;
    if !headings.is_empty() {
        let headings = text::list(headings.iter().map(|it| format!("`## {it}`")), 8);
        guide += &format!(
            "The project's template has the headings {headings}. Write `summary` under them, a \
             sentence or two each.\n"
        );
    }
    // An agent that is not shown them says them again in its own words.
    let remarks = wf_engine::description::standing_remarks(workflow);
    if !remarks.is_empty() {
        guide += "wf lists these limits itself, so leave them out of `limits`:\n";
        guide += &bullets(remarks);
    }
    match workflow.start.earlier_work.as_ref().filter(|_| workflow.rewrites_description()) {
        Some(EarlierWork { summary, .. }) => {
            guide += &format!(
                "Your `summary` and `limits` replace these of the branch's earlier work. So describe \
                 the whole branch as it now is, and not its history. Keep what is still true, and if \
                 no limit is left, give \"None\".\n<summary>\n{}\n</summary>\n<limits>\n{}\n</limits>",
                summary.behaviour, summary.limits
            );
        }
        None if workflow.start.branching == Branching::Here => {
            guide +=
                "Leave out the branch's earlier work: your text is added below what is said of it.";
        }
        None => {}
    }
    guide
}

/// A branch that has just been made from its base has nothing to bring in.
fn merges(workflow: &Workflow) -> String {
    let Some(tracking) = &workflow.tracking else { return String::new() };
    let is_fresh = workflow.makes_branch() && tracking.head.commit == tracking.base.commit;
    if is_fresh || !workflow.commits() || workflow.start.rebase.is_some() {
        return String::new();
    }
    let remote = tracking.remote.as_ref().map(|it| format!("{}/", it.name)).unwrap_or_default();
    format!(
        "If the base branch has to be merged in, give that a TODO of its own, titled exactly \
         `Merge {remote}{}`. wf does the merge, and you resolve any conflicts. Plan no rebase, \
         squash, sign-off or new message for an old commit: the person has `wf rebase` for \
         those. It also folds a commit whose message is `fixup! SUBJECT` into that one, so give a \
         TODO such a message if a fold is asked for.",
        workflow.base_branch().unwrap_or("main")
    )
}

pub fn kept_files(workflow: &Workflow) -> String {
    let Some(tracking) = &workflow.tracking else { return String::new() };
    let mut kept = tracking.left_out_paths();
    kept.retain(|path| !workflow.is_own(path));
    if kept.is_empty() {
        return String::new();
    }
    let body = format!(
        "{}\nWhat is on disk there is the person's, and stays out of every test, review and commit. \
         Do not rely on it or undo it. If you change such a file, the person has to be asked.",
        text::list(kept, 20)
    );
    section("Files that are left out", &body)
}

fn implement_guide(workflow: &Workflow, number: usize, todo: &Todo) -> String {
    let plan = workflow.plan_text();
    let detail = wf_memory::todo_section(plan, number, &todo.title).unwrap_or(plan);
    let work = if is_only_prose(&todo.title, detail) { PROSE_GUIDE } else { CODE_GUIDE };
    IMPLEMENT_GUIDE.replace("{work}", work.trim_end())
}

/// Whether a TODO is about pages for people, and names no source file.
fn is_only_prose(title: &str, detail: &str) -> bool {
    const SOURCES: &str = "c cc cpp cs dart ex exs go h hpp java js jsx kt lua mjs php py rb rs scala \
        sh sql swift ts tsx vue zig";
    let words = |text: &str| -> Vec<String> {
        let words = text.split(|c: char| !c.is_alphanumeric() && !"./_-".contains(c));
        words.map(|word| word.trim_end_matches('.').to_lowercase()).collect()
    };
    let is_about_docs = |word: &String| matches!(word.as_str(), "docs" | "documentation");
    let title_words = words(title);
    let mut has_prose = title_words.first().is_some_and(|word| word == "document")
        || (title_words.iter().any(is_about_docs) && !title_words.iter().any(|it| it == "and"));
    for word in title_words.into_iter().chain(words(detail)) {
        match word.rsplit_once('.') {
            Some((_, "md" | "mdx" | "rst" | "adoc" | "txt")) => has_prose = true,
            Some(("node" | "next" | "vue", "js")) => {}
            Some((_, extension)) if SOURCES.split(' ').any(|it| it == extension) => return false,
            _ => has_prose |= matches!(word.as_str(), "readme" | "changelog"),
        }
    }
    has_prose
}

fn plan_guide(workflow: &Workflow) -> String {
    if workflow.awaits_split() {
        SPLIT_GUIDE.to_owned()
    } else if workflow.start.quick {
        QUICK_PLAN_GUIDE.to_owned()
    } else if workflow.start.tentative {
        format!("{TENTATIVE_GUIDE}{PLAN_GUIDE}")
    } else {
        PLAN_GUIDE.to_owned()
    }
}

fn when_unclear(workflow: &Workflow) -> &'static str {
    match workflow.start.is_unattended {
        true => "make a safe guess and list it under `## Assumptions`, as nobody is there to ask",
        false => "ask the person now",
    }
}

fn branch_guide(workflow: &Workflow) -> String {
    if !workflow.plan_names_branch() || workflow.awaits_split() {
        return String::new();
    }
    let has_pattern = workflow.pinned.settings.git.branch_pattern.is_some();
    match &workflow.start.branch_examples[..] {
        names @ [_, ..] if !has_pattern => {
            format!("End the plan with `Branch: NAME`, in the style of {}.", names.join(", "))
        }
        _ => "End the plan with `Branch: a-short-name`.".to_owned(),
    }
}

fn commands(workflow: &Workflow) -> String {
    if !workflow.pinned.settings.preflight.enabled || workflow.start.quick {
        return String::new();
    }
    let commands = workflow.pinned.preflight.iter().map(|it| workflow.spelled(&it.command));
    let commands = words::quoted(commands, 20);
    let commands = if commands.is_empty() { "nothing" } else { &commands };
    format!("Before each review wf runs {commands}. {}", COMMANDS_GUIDE.trim_end())
}

/// The remarks on the plan that concern the TODO in hand, from round `first_round` on.
pub fn plan_remarks(workflow: &Workflow, first_round: u32) -> String {
    let (Stage::Implement, Some((number, _))) = (workflow.stage.at_rest(), workflow.current())
    else {
        return String::new();
    };
    let remarks = workflow.findings.iter().filter(|finding| {
        finding.round >= first_round && finding.is_plan_remark_for(number, workflow.todos.len())
    });
    section("Notes from plan review", &finding_list(remarks))
}

/// For an agent that has lost its context, and is about to record what it learned.
pub fn what_was_caught(workflow: &Workflow) -> String {
    if workflow.stage != Stage::Compound {
        return String::new();
    }
    let established = workflow.findings_here().filter(|finding| finding.is_established());
    let failed_commands: BTreeSet<_> =
        workflow.rounds_here().flat_map(|round| &round.failed_commands).collect();
    let mut body = finding_list(established);
    body += &bullets(failed_commands.iter().map(|command| format!("`{command}` failed.")));
    section("What review and preflight caught in this TODO", &body)
}

fn finding_list<'a>(findings: impl Iterator<Item = &'a Finding>) -> String {
    let mut items = Vec::new();
    for finding in findings {
        let mut item = words::finding(finding, &wf_verify::finding_text(finding));
        item += &wf_verify::scripts_text(finding);
        for alike in finding.comments.iter().map(wf_verify::comment_text) {
            item += &format!("\nAlso: {alike}");
        }
        items.push(item);
    }
    bullets(items)
}

#[cfg(test)]
mod tests {
    use super::is_only_prose;

    #[test]
    fn only_a_change_to_pages_needs_no_tests() {
        for title in [
            "Update the documentation for install",
            "Document the Node.js version",
            "Describe config.json in docs/setup.md",
            "Link https://example.com from the README",
        ] {
            assert!(is_only_prose(title, ""), "{title}");
        }
        assert!(!is_only_prose("Round totals", "Change src/cart.py, and note it in CHANGELOG.md."));
        assert!(!is_only_prose("Add the export and its docs", ""));
    }
}
