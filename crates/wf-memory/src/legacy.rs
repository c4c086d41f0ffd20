//! Files that only `workflow-extension` writes. wf reads them and never changes them.

use wf_base::text::{one_line, printable, shorten};
use wf_state::Project;

use crate::entry::{Category, Content, Entry};
use crate::json_file::JsonFile;
use crate::{Problem, folder, front_matter};

const SESSION: &str = ".pi/workflow-session.json";
const WORKFLOWS: &str = ".pi/workflows";
const ACTIVE: &str = ".pi/workflows/active";
const CRITICAL: &str = "docs/patterns/critical.md";

/// The entries of the per-workflow memory files, then the critical patterns.
pub fn entries(project: &Project, problems: &mut Vec<Problem>) -> Vec<Entry> {
    let mut entries = Vec::new();
    let paths = folder::paths(project, WORKFLOWS).map_err(|bad| problems.push(bad));
    for path in paths.iter().flatten().filter(|path| path.ends_with("-memory.json")) {
        match JsonFile::read(project, path) {
            Ok(file) => {
                entries.extend(Category::ALL.iter().flat_map(|&c| file.entries(c, problems)))
            }
            Err(problem) => problems.push(problem),
        }
    }
    match folder::read_optional(project, CRITICAL) {
        Ok(text) => entries.extend(critical_patterns(&text.unwrap_or_default())),
        Err(problem) => problems.push(problem),
    }
    entries
}

/// Reads both forms: a list of bullets, and numbered `##` blocks with an example.
fn critical_patterns(text: &str) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    let mut in_block = false;
    let mut in_fence = false;
    let mut part = WHY;
    for line in printable(text).replace('\u{A0}', " ").lines() {
        let bare = line.trim();
        if bare.starts_with("```") {
            in_fence = !in_fence;
            continue;
        }
        let markup = if in_fence { "" } else { bare };
        let heading = markup.strip_prefix("## ");
        let bullet = ["- ", "* ", "+ "].iter().find_map(|mark| markup.strip_prefix(mark));
        if let Some(title) = heading.or(bullet.filter(|_| !in_block)) {
            (in_block, part) = (heading.is_some(), WHY);
            entries.push(critical_pattern(title.trim()));
        } else if let Some(label) = markup.strip_prefix("### ").map(str::to_lowercase) {
            part = ["wrong", "correct"].iter().position(|word| label.contains(word)).unwrap_or(WHY);
        } else if let Some(entry) = entries.last_mut().filter(|_| !bare.is_empty()) {
            let why = markup.strip_prefix("**Why:**").inspect(|_| part = WHY);
            let gathered = &mut entry.content.example[part];
            if !gathered.is_empty() {
                gathered.push('\n');
            }
            gathered.push_str(why.map_or(line.trim_end(), str::trim));
        }
    }
    entries.retain(|entry| !entry.content.text.is_empty());
    entries
}

/// Where the reason is in [`Content::example`].
const WHY: usize = 2;

/// Reads "1. Text (found: 3 times)", whose last part may be in any language.
fn critical_pattern(title: &str) -> Entry {
    let numbered = title.split_once(". ").filter(|(number, _)| number.parse::<u32>().is_ok());
    let title = numbered.map_or(title, |(_, rest)| rest);
    let counted = || {
        let (text, note) = title.strip_suffix(')')?.rsplit_once('(')?;
        let (_, times) = note.split_once(": ")?;
        Some((text, times.trim_end_matches(|c: char| !c.is_ascii_digit()).parse().ok()?))
    };
    let (text, count) = counted().unwrap_or((title, 1));
    let (content, source) = (Content::plain(text), CRITICAL.to_owned());
    Entry { category: Category::Patterns, content, count, files: Vec::new(), source }
}

/// A notice about the workflow that `workflow-extension` was in the middle of, if there is one.
pub fn unfinished_legacy_workflow(project: &Project) -> Option<String> {
    // Cancelling removes only `active`, so a stored workflow that it does not name is over.
    let active = folder::read_optional(project, ACTIVE).ok().flatten();
    let stored = active.map(|id| (format!("{WORKFLOWS}/{}.json", id.trim()), ACTIVE));
    let mut candidates = stored.into_iter().chain([(SESSION.to_owned(), SESSION)]);
    candidates.find_map(|(path, marker)| {
        let found = match JsonFile::read(project, &path) {
            Ok(state) => describe(project, &state)?,
            Err(problem) => format!("a workflow that cannot be read ({problem})."),
        };
        Some(format!(
            "workflow-extension left {found} wf does not resume or change it. Start a new \
             workflow for what remains, and delete {marker} to end this notice."
        ))
    })
}

fn describe(project: &Project, state: &JsonFile) -> Option<String> {
    let stage = state.get("state").as_str()?;
    if stage == "done" && state.get("completed").as_bool().unwrap_or(true) {
        return None;
    }
    let stage = if stage == "done" { "paused".into() } else { format!("in {}", one_line(stage)) };
    let description = one_line(state.get("description").as_str().unwrap_or("Workflow"));
    let has_plan = state.get("planContent").as_str().is_some_and(|plan| !plan.trim().is_empty());
    let plan = match saved_plan(project, &description) {
        Some(path) => format!("Its plan is in {path}."),
        None if has_plan => format!("Its plan is under \"planContent\" in {}.", state.path),
        None => format!("It has no plan; its state is in {}.", state.path),
    };
    Some(format!("\"{}\" unfinished ({stage}). {}", shorten(&description, 80), one_line(&plan)))
}

/// The latest plan with this title.
fn saved_plan(project: &Project, title: &str) -> Option<String> {
    let has_title = |text: String| front_matter::parse(&text).title.is_some_and(|it| it == title);
    let paths = folder::paths(project, Project::PLANS).ok()?;
    paths.into_iter().rev().find(|path| folder::read(project, path).is_ok_and(has_title))
}
