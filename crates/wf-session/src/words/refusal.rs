//! Why the workflow will not do what was asked.

use wf_base::text;
use wf_state::{BadTitles, MAX_TEXT_BYTES, MAX_TITLE_CHARS, MAX_TODOS, Part, Refusal, Workflow};

use super::{NO_WORKFLOW, Spelling, way_on};

/// A refusal in words.
pub struct Refusing {
    pub cause: String,
    /// The person's way on, if the cause does not name one. The agent has its own.
    pub way_on: Option<String>,
}

impl Refusing {
    /// `workflow` is the one that refused, if there is one.
    pub fn of(refusal: &Refusal, workflow: Option<&Workflow>) -> Self {
        let alone = |cause: &str| Self { cause: cause.to_owned(), way_on: None };
        let and_on = |cause: &str| Self { way_on: workflow.map(way_on), ..alone(cause) };
        match refusal {
            Refusal::NoWorkflow => alone(NO_WORKFLOW),
            Refusal::AlreadyUnderWay => {
                let is_active = workflow.is_some_and(Workflow::is_active);
                let (state, command) =
                    if is_active { ("active", "status") } else { ("paused", "resume") };
                alone(&format!(
                    "A workflow is already {state} here: {}. Carry on with it (/workflow in Pi, or \
                     `wf {command}`), or end it (/workflow-cancel, or `wf cancel`).",
                    workflow.map(Workflow::title).unwrap_or_default()
                ))
            }
            Refusal::Over => and_on("No workflow is active."),
            Refusal::Paused => and_on("The workflow is paused."),
            Refusal::NotPaused => and_on("The workflow is not paused."),
            Refusal::Busy => alone(
                "Another wf process is at work on this workflow. Wait for it, or `wf cancel`.",
            ),
            Refusal::Held => and_on("The workflow waits for the answer to a question."),
            Refusal::QuestionFirst => and_on("A question is open."),
            Refusal::PlanQuestionFirst => and_on("Answer the question about the plan first."),
            Refusal::WrongStage(action, stage) => {
                and_on(&format!("{action} is not allowed in {stage}."))
            }
            Refusal::Stale => and_on("The workflow moved on meanwhile, so this result is dropped."),
            Refusal::TooLong(part) => alone(&format!(
                "{} is over the limit of {} KiB. Shorten it, or name a file that has the details.",
                name_of(*part),
                MAX_TEXT_BYTES >> 10
            )),
            Refusal::NoTask => alone("Say what the workflow is for, such as \"Add CSV export\"."),
            Refusal::NoPlan => alone("approvePlan needs the whole plan as its content."),
            Refusal::NotSplit => alone(
                "It is not plain what this plan's steps are. Name them with setTodos first, or \
                 give each a heading `## TODO #n: title`.",
            ),
            Refusal::AllTicked => alone(
                "Every step of this plan is marked as done. Untick those that are still to do.",
            ),
            Refusal::NoLearning => {
                alone("compoundDone needs what was learned as its content, or \"Nothing notable\".")
            }
            Refusal::RewritesHistory(step) => alone(&format!(
                "The agent cannot rebase, squash, amend or force a push, so this step cannot be \
                 done: \"{}\". Leave it out. For that, the person runs `wf rebase [--squash] \
                 [--edit]`, or /workflow-rebase in Pi, once no workflow is under way. If nothing \
                 else is to be done, tell them so and stop.",
                text::gist(step, 100)
            )),
            Refusal::NoAnswer => alone("Give your answer with --note, or choose `continue`."),
            Refusal::NothingToEdit => and_on("There is no finished work to edit the words of."),
            Refusal::BadTitles(fault) => alone(&bad_titles(fault)),
            Refusal::NoTodoLeft => alone("setTodos needs at least one TODO that is not finished."),
            Refusal::NothingToDecide => and_on("There is nothing to decide."),
            Refusal::NotAnAnswer(answer) => {
                let word = Spelling::of(*answer).shown;
                and_on(&format!("\"{word}\" does not answer the open question."))
            }
            Refusal::NotPrepared => and_on("The workflow has not looked at the files yet."),
            Refusal::NotLeftOut(paths) => {
                and_on(&format!("Nothing in {} is left out of the work.", text::list(paths, 10)))
            }
            Refusal::NothingToUndo => and_on("No TODO is under way, so there is nothing to undo."),
            Refusal::NoTodoToFix => {
                alone("No TODO is under way. To change a plan or a result, choose `revise`.")
            }
            Refusal::NoSuchWords(number) => alone(&format!(
                "There is no number {number}: wf keeps {}. `wf said` lists them.",
                text::count(workflow.map_or(0, |it| it.amendments.len()), "message")
            )),
            Refusal::NoSuchFinding(id) => {
                alone(&format!("There is no finding {}. `wf log` lists them.", text::one_line(id)))
            }
            Refusal::NotBlocking(id) => {
                alone(&format!("{id} does not block, so there is nothing to waive."))
            }
            Refusal::NoGoodCopy => {
                alone("There is no good copy. End the workflow with `wf cancel`.")
            }
        }
    }
}

fn name_of(part: Part) -> &'static str {
    match part {
        Part::Task => "The task",
        Part::Plan => "The plan",
        Part::Content => "The content",
        Part::Message => "The message",
        Part::Summary => "The summary",
        Part::Words => "What you said",
        Part::Commands => "The list of commands",
    }
}

fn bad_titles(fault: &BadTitles) -> String {
    let cause = match fault {
        BadTitles::Malformed(cause) => cause.clone(),
        BadTitles::TooMany => format!("the limit is {MAX_TODOS} TODOs"),
        BadTitles::Empty(number) => format!("item {number} is not a title"),
        BadTitles::TooLong(number) => format!("item {number} is over {MAX_TITLE_CHARS} characters"),
    };
    let example = r#"["Write the encoder", "Add the route"]"#;
    format!("setTodos needs a JSON array of titles, such as {example}: {cause}.")
}
