//! Files that only `workflow-extension` writes. wf reads them and never changes them.

use wf_base::Project;
use wf_base::text::{one_line, printable, shorten};

use crate::entry::{CORRECT, Category, Content, Entry, WHY, WRONG};
use crate::error::OrReport;
use crate::json_file::JsonFile;
use crate::{Problem, folder, front_matter, markdown};

const SESSION: &str = ".pi/workflow-session.json";
const WORKFLOWS: &str = ".pi/workflows";
const ACTIVE: &str = ".pi/workflows/active";
const CRITICAL: &str = "docs/patterns/critical.md";

/// The entries of the per-workflow memory files, then the critical patterns.
pub fn entries(project: &Project, problems: &mut Vec<Problem>) -> Vec<Entry> {
    let mut entries = Vec::new();
    for path in folder::paths(project, WORKFLOWS).or_report(problems) {
        if path.ends_with("-memory.json") {
            let read = JsonFile::read(project, &path).map(|file| file.all_entries(problems));
            entries.extend(read.or_report(problems));
        }
    }
    if let Some(text) = folder::read_optional(project, CRITICAL).or_report(problems) {
        entries.extend(critical_patterns(&text));
    }
    entries
}

/// Reads both forms: a list of bullets, and numbered `##` blocks with an example.
fn critical_patterns(text: &str) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    // Inside a `##` block, a bullet is part of the example and not a new pattern.
    let mut in_block = false;
    let mut example_part = WHY;
    for (line, in_code) in markdown::lines(&printable(text).replace('\u{A0}', " ")) {
        let trimmed = line.trim();
        // Nothing in a block of code is markup.
        let markup = if in_code { "" } else { trimmed };
        if let Some(title) = markup.strip_prefix("## ") {
            entries.push(critical_pattern(title.trim()));
            example_part = WHY;
            in_block = true;
        } else if !in_block && let Some(title) = bullet_text(markup) {
            entries.push(critical_pattern(title.trim()));
            example_part = WHY;
        } else if let Some(heading) = markup.strip_prefix("### ") {
            example_part = example_part_under(heading);
        } else if !trimmed.is_empty()
            && let Some(entry) = entries.last_mut()
        {
            let mut addition = line.trim_end();
            if let Some(reason) = markup.strip_prefix("**Why:**") {
                example_part = WHY;
                addition = reason.trim();
            }
            let gathered = &mut entry.content.example[example_part];
            if !gathered.is_empty() {
                gathered.push('\n');
            }
            gathered.push_str(addition);
        }
    }
    entries.retain(|entry| !entry.content.text.is_empty());
    entries
}

fn bullet_text(line: &str) -> Option<&str> {
    ["- ", "* ", "+ "].iter().find_map(|bullet| line.strip_prefix(bullet))
}

/// The index in [`Content::example`] for the text under a `###` heading.
fn example_part_under(heading: &str) -> usize {
    let heading = heading.to_lowercase();
    if heading.contains("wrong") {
        WRONG
    } else if heading.contains("correct") {
        CORRECT
    } else {
        WHY
    }
}

/// Reads a title such as "1. Text (found: 3 times)". The number and the count may be missing.
fn critical_pattern(title: &str) -> Entry {
    let title = match title.split_once(". ") {
        Some((number, rest)) if number.parse::<u32>().is_ok() => rest,
        _ => title,
    };
    let (text, count) = split_off_count(title).unwrap_or((title, 1));
    Entry {
        category: Category::Patterns,
        content: Content::plain(text),
        count,
        files: Vec::new(),
        source: CRITICAL.to_owned(),
    }
}

/// Splits "Text (found: 3 times)" into its text and 3. The words in brackets may be in any language.
fn split_off_count(title: &str) -> Option<(&str, u64)> {
    let (text, note) = title.strip_suffix(')')?.rsplit_once('(')?;
    let (_, times) = note.split_once(": ")?;
    let count = times.trim_end_matches(|c: char| !c.is_ascii_digit()).parse().ok()?;
    Some((text, count))
}

/// A notice about the workflow that `workflow-extension` was in the middle of, if there is one.
pub fn unfinished_legacy_workflow(project: &Project) -> Option<String> {
    // Cancelling removes only `active`, so a stored workflow that it does not name is over.
    if let Ok(Some(id)) = folder::read_optional(project, ACTIVE)
        && let Some(notice) = notice(project, &format!("{WORKFLOWS}/{}.json", id.trim()), ACTIVE)
    {
        return Some(notice);
    }
    notice(project, SESSION, SESSION)
}

/// The notice for the workflow at `state_path`, which ends when `marker_path` is deleted.
fn notice(project: &Project, state_path: &str, marker_path: &str) -> Option<String> {
    let description = match JsonFile::read(project, state_path) {
        Ok(state) => describe_unfinished(project, &state)?,
        Err(problem) => format!("a workflow that cannot be read ({problem})."),
    };
    Some(format!(
        "workflow-extension left {description} wf does not resume or change it. Start a new \
         workflow for what remains, and delete {marker_path} to end this notice."
    ))
}

/// Returns `None` if `state` holds no workflow, or a finished one.
fn describe_unfinished(project: &Project, state: &JsonFile) -> Option<String> {
    let stage = state.get("state").as_str()?;
    let is_completed = state.get("completed").as_bool().unwrap_or(true);
    let progress = match stage {
        "done" if is_completed => return None,
        "done" => "paused".to_owned(),
        _ => format!("in {}", one_line(stage)),
    };
    let title = one_line(state.get("description").as_str().unwrap_or("Workflow"));
    let has_plan = state.get("planContent").as_str().is_some_and(|plan| !plan.trim().is_empty());
    let plan = match saved_plan(project, &title) {
        Some(path) => format!("Its plan is in {path}."),
        None if has_plan => format!("Its plan is under \"planContent\" in {}.", state.path),
        None => format!("It has no plan; its state is in {}.", state.path),
    };
    Some(format!("\"{}\" unfinished ({progress}). {}", shorten(&title, 80), one_line(&plan)))
}

/// The path of the latest plan with this title.
fn saved_plan(project: &Project, title: &str) -> Option<String> {
    let oldest_first = folder::paths(project, Project::PLANS).ok()?;
    oldest_first.into_iter().rfind(|path| {
        let text = folder::read(project, path).unwrap_or_default();
        front_matter::parse(&text).title.as_deref() == Some(title)
    })
}
