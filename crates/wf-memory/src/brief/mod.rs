//! What the agent is given.
//!
//! The [`system`] text is the same throughout a workflow, and everything else arrives as messages
//! that are never rewritten, so that each request extends the last and prompt caches hold. A
//! [`Brief`] is given [whole](Brief::whole) when the agent's context is empty or stale, and
//! [in part](Brief::on_entering) when a stage begins.

mod sections;

use wf_base::text::paragraphs;
use wf_state::{Project, Stage, Workflow};

use self::sections::{bullets, section};
use crate::{Hit, Memory, Problem, Query, Rules, mentioned_paths, recall, todo_section};

/// Marks the text before which the agent's context is dropped.
pub const RESET_MARKER: &str = "[WF_RESET]";

/// All that an agent is told when another is running the workflow.
pub const ONLOOKER: &str = "[wf] Another Pi is running a workflow in this project, and its guard \
    applies to you too. Do what you were asked, and leave the workflow to it.";

const LEARNINGS_TOKENS: usize = 500;
const LEARNINGS_LIMIT: usize = 5;

/// The addition to Pi's system prompt. With no workflow it carries the project's conventions.
pub fn system(active: bool, memory: &Memory) -> String {
    match active {
        true => format!("WORKFLOW_ACTIVE=true\n{}", include_str!("../../guides/system.md").trim()),
        false => paragraphs([
            "WORKFLOW_ACTIVE=false".to_owned(),
            section("Conventions", &bullets(memory.conventions())),
        ]),
    }
}

/// One line on where the workflow is, and the way on.
pub fn header(workflow: &Workflow) -> String {
    let todo = match workflow.current().filter(|_| workflow.stage.at_rest() != Stage::Plan) {
        Some((number, _)) => format!(", TODO #{number} of {}", workflow.todos.len()),
        None => String::new(),
    };
    match &workflow.hold {
        _ if !workflow.is_active() => "[wf] No workflow is active now.".to_owned(),
        Some(hold) => format!(
            "[wf] On hold ({}) and read-only until the person decides. Stop here.",
            hold.reason
        ),
        None => format!("[wf] Stage: {}{todo}. {}", workflow.stage, workflow.way_on()),
    }
}

/// The rules that a workflow pinned, or with none the project's as they are now.
pub fn rules(workflow: Option<&Workflow>, memory: &Memory) -> Rules {
    let pinned = workflow.and_then(|w| serde_json::from_value(w.pinned.rules.clone()).ok());
    pinned.unwrap_or_else(|| memory.rules())
}

/// Matching rules as the agent is told them.
pub fn rules_section(matching: &[String]) -> String {
    section("Rules for these files", &bullets(matching))
}

/// What the work in hand is about.
#[derive(Clone, Debug, Default)]
pub struct Subject {
    /// The task, or the TODO with its part of the plan.
    pub query: String,
    /// The files in play, from the root.
    pub files: Vec<String>,
}

impl Subject {
    /// A subject given in words, with the paths that they name in play.
    pub fn from_text(project: &Project, query: String) -> Self {
        Self { files: mentioned_paths(project, &query), query }
    }

    /// The task while planning; afterwards, the current TODO.
    pub fn of(project: &Project, workflow: &Workflow) -> Self {
        let plan = workflow.plan.as_ref().filter(|plan| plan.accepted);
        let Some(((number, todo), plan)) = workflow.current().zip(plan) else {
            return Self::from_text(project, workflow.start.description.clone());
        };
        let alone = workflow.todos.iter().filter(|todo| !todo.locked).count() == 1;
        let detail = todo_section(&plan.text, number, &todo.title).unwrap_or(if alone {
            &plan.text
        } else {
            &workflow.start.description
        });
        let mut subject = Self::from_text(project, format!("{}\n{detail}", todo.title));
        let changed =
            workflow.attempt.iter().flat_map(|work| workflow.paths_from_root(&work.files));
        let unnamed: Vec<_> = changed.filter(|path| !subject.files.contains(path)).collect();
        subject.files.extend(unnamed);
        subject
    }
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
        project: &Project,
        memory: &Memory,
        workflow: Option<&'a Workflow>,
        subject: &Subject,
        map: String,
    ) -> Self {
        let (learnings, problems) = recall(
            project,
            &Query {
                text: &subject.query,
                files: &subject.files,
                budget_tokens: LEARNINGS_TOKENS,
                limit: LEARNINGS_LIMIT,
            },
        );
        let rules = rules(workflow, memory).matching(&subject.files);
        Self { workflow, conventions: memory.conventions(), learnings, map, rules, problems }
    }

    /// Enough to carry on from with no other context.
    pub fn whole(&self) -> String {
        let Some(workflow) = self.workflow else { return self.material() };
        let defaults = include_str!("../../guides/conventions.md");
        paragraphs([
            section("Task", &workflow.start.description),
            sections::amendments(workflow),
            sections::plan(workflow),
            sections::todos(workflow),
            section("Conventions", &format!("{defaults}{}", bullets(&self.conventions))),
            self.material(),
            sections::open_findings(workflow),
            sections::undone(workflow),
            sections::stage(workflow),
        ])
    }

    /// Whether [`on_entering`](Self::on_entering) has any use for a `Brief`, which costs a map.
    pub fn is_needed(from: Stage, workflow: &Workflow) -> bool {
        (from.at_rest(), workflow.stage) == (Stage::Plan, Stage::Implement)
    }

    /// What is new to an agent whose workflow has just come `from` a stage.
    pub fn on_entering(from: Stage, workflow: &Workflow, brief: Option<&Self>) -> String {
        match (from.at_rest(), workflow.stage) {
            (from, to) if from == to => String::new(),
            (Stage::Compound, Stage::Implement) | (_, Stage::Done) => String::new(),
            _ => paragraphs([
                brief.map(Self::material).unwrap_or_default(),
                sections::stage(workflow),
            ]),
        }
    }

    fn material(&self) -> String {
        let learnings: Vec<_> = self.learnings.iter().map(Hit::to_string).collect();
        paragraphs([
            rules_section(&self.rules),
            section("Learned earlier", &learnings.join("\n")),
            section("Repo Map", &self.map),
        ])
    }
}
