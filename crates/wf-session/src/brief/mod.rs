//! What the agent is given.
//!
//! Everything arrives as messages that are never rewritten, so that each request extends the last
//! and prompt caches hold. The [`system`] text is given when it changes, and after a reset. A
//! [`Brief`] is given [whole](Brief::whole) when the agent's context is empty or stale, and
//! [in part](Brief::on_entering) when a stage begins.

mod sections;

use wf_base::text::paragraphs;
use wf_memory::{Hit, Memory, Notes, Problem, Query, Rules, Subject};
use wf_state::{ReviewKind, Stage, Verdict, Workflow};

use self::sections::{bullets, section};
use crate::words::next_call;

/// Marks the text before which the agent's context is dropped.
pub const RESET_MARKER: &str = "[WF_RESET]";

/// All that an agent is told when another is running the workflow.
pub const ONLOOKER: &str = "[wf] Another agent is running a workflow in this project, so you can only \
    read here. Answer what you can, and leave the workflow to it. To take it over, or to work in a \
    checkout of their own, the person types /workflow.";

/// The header while a question is open.
pub const ON_HOLD: &str = "[wf] On hold and read-only until the person decides. Stop here.";

/// How to answer a pull request's comments.
pub const COMMENTS_GUIDE: &str = include_str!("../../guides/comments.md");
const SYSTEM_GUIDE: &str = include_str!("../../guides/system.md");
const TALKING_GUIDE: &str = include_str!("../../guides/talking.md");
const DEFAULT_CONVENTIONS: &str = include_str!("../../guides/conventions.md");

const LEARNINGS_TOKENS: usize = 500;
const LEARNINGS_LIMIT: usize = 5;

/// The agent's standing instructions. With no workflow they carry the project's conventions.
pub fn system(active: bool, memory: &Memory) -> String {
    if active {
        return format!("WORKFLOW_ACTIVE=true\n{}", SYSTEM_GUIDE.trim());
    }
    let conventions = section("Conventions", &bullets(memory.conventions()));
    paragraphs(["WORKFLOW_ACTIVE=false".to_owned(), conventions])
}

/// One line on where the workflow is, and the way on.
pub fn header(workflow: &Workflow) -> String {
    if !workflow.is_active() {
        return "[wf] No workflow is active now.".to_owned();
    }
    if workflow.hold.is_some() {
        return ON_HOLD.to_owned();
    }
    if workflow.is_only_talking() {
        return format!("[wf] {}", next_call(workflow));
    }
    let mut position = workflow.stage.to_string();
    if workflow.stage.at_rest() != Stage::Plan
        && let Some((number, _)) = workflow.current()
    {
        position += &format!(", TODO #{number} of {}", workflow.todos.len());
    }
    format!("[wf] Stage: {position}. {}", next_call(workflow))
}

/// What a later workflow's agent is told in place of all that happened in this one.
pub fn recap(workflow: &Workflow) -> String {
    let opening = format!("[wf] An earlier workflow finished this task: {}", workflow.title());
    paragraphs([opening, workflow.closing.summary.behaviour.clone(), sections::todos(workflow)])
}

/// Matching rules as the agent is told them.
fn rules_section(matching: &[String]) -> String {
    section("Rules for these files", &bullets(matching))
}

/// The material for the agent's messages.
pub struct Brief<'a> {
    workflow: Option<&'a Workflow>,
    conventions: Vec<String>,
    learnings: Vec<Hit>,
    map: String,
    /// The rules that match the subject.
    pub rules: Vec<String>,
    /// Files that could not be used.
    pub problems: Vec<Problem>,
}

impl<'a> Brief<'a> {
    /// Gathers what bears on `subject`. `map` is the repo map's text, and may be empty.
    pub fn gather(
        notes: &Notes,
        memory: &Memory,
        workflow: Option<&'a Workflow>,
        subject: &Subject,
        map: String,
    ) -> Self {
        let query = Query {
            text: &subject.query,
            files: &subject.files,
            budget_tokens: LEARNINGS_TOKENS,
            limit: LEARNINGS_LIMIT,
        };
        let (learnings, problems) = notes.recall(&query);
        let rules =
            workflow.map_or_else(|| memory.rules(), Rules::pinned_by).matching(&subject.files);
        Self { workflow, conventions: memory.conventions(), learnings, map, rules, problems }
    }

    /// Enough to carry on from with no other context.
    pub fn whole(&self) -> String {
        self.whole_after("")
    }

    /// The same for an agent that has just been sent `prompt`, which may be the task itself.
    pub fn whole_after(&self, prompt: &str) -> String {
        let Some(workflow) = self.workflow else { return self.material() };
        if workflow.is_only_talking() {
            return TALKING_GUIDE.trim().to_owned();
        }
        let task = &workflow.start.description;
        let conventions = format!("{DEFAULT_CONVENTIONS}{}", bullets(&self.conventions));
        paragraphs([
            section("Task", if task == prompt.trim() { "" } else { task }),
            sections::amendments(workflow),
            sections::plan(workflow),
            sections::todos(workflow),
            section("Conventions", &conventions),
            sections::kept_files(workflow),
            self.material(),
            sections::open_findings(workflow),
            sections::plan_remarks(workflow, 1),
            sections::what_was_caught(workflow),
            sections::undone(workflow),
            sections::stage(workflow),
        ])
    }

    /// Whether [`on_entering`](Self::on_entering) has any use for a `Brief`.
    pub fn is_needed(from: Stage, workflow: &Workflow) -> bool {
        from.at_rest() == Stage::Plan && workflow.stage == Stage::Implement
    }

    /// What is new to an agent whose workflow has just come `from` a stage.
    pub fn on_entering(from: Stage, workflow: &Workflow, brief: Option<&Self>) -> String {
        let from = from.at_rest();
        let to = workflow.stage;
        // The next TODO begins with a reset, after which the agent is given the whole brief.
        let is_next_todo = from == Stage::Compound && to == Stage::Implement;
        if from == to || is_next_todo || to == Stage::Done {
            return String::new();
        }
        let material = brief.map(Self::material).unwrap_or_default();
        // The agent was told the remarks of the earlier rounds when those sent its plan back.
        let plan_rounds = workflow.rounds.iter().filter(|round| {
            round.kind == ReviewKind::Plan && round.verdict != Verdict::Unavailable
        });
        let remarks = sections::plan_remarks(workflow, plan_rounds.count() as u32);
        paragraphs([material, remarks, sections::stage(workflow)])
    }

    /// The sections that depend on the subject.
    fn material(&self) -> String {
        let learnings: Vec<_> = self.learnings.iter().map(Hit::to_string).collect();
        paragraphs([
            rules_section(&self.rules),
            section("Learned earlier", &learnings.join("\n")),
            section("Repo Map", &self.map),
        ])
    }
}
