//! Single rules of the cycle.

use wf_state::{Action::*, Caller::*, *};

use crate::world::{BADLY, WELL, World};

const RED: u8 = 3;

fn planning() -> World {
    let mut world = World::new(Start::default(), |settings| settings.max_retries = 3);
    world.settle();
    world.ask(SetTodos, r#"["one", "two"]"#, Unattended).unwrap();
    world
}

fn implementing(baseline: u8) -> World {
    let mut world = planning();
    world.ask(ApprovePlan, "plan", Unattended).unwrap();
    world.finish(baseline);
    world.settle();
    world
}

fn hand_in(world: &mut World, dice: &[u8]) {
    world.ask(ImplDone, "", Unattended).unwrap();
    dice.iter().for_each(|die| world.finish(*die));
}

fn decide(world: &mut World, choice: Choice) {
    world.apply(Event::Decide(choice, String::new())).unwrap();
}

#[test]
fn only_a_present_person_is_asked_to_approve() {
    for (caller, asked) in [(Attended, true), (Unattended, false), (Person, false)] {
        let mut world = planning();
        world.ask(ApprovePlan, "plan", caller).unwrap();
        world.settle();
        assert_eq!(world.reason() == Some(HoldReason::PlanApproval), asked);
        assert_eq!(world.workflow.stage == Stage::Implement, !asked);
    }
}

#[test]
fn dropping_an_approved_todo_needs_the_person_even_when_nobody_is_there() {
    let mut world = implementing(WELL);
    world.ask(Replan, "", Unattended).unwrap();
    world.settle();
    world.ask(SetTodos, r#"["one"]"#, Unattended).unwrap();
    world.ask(ApprovePlan, "less", Unattended).unwrap();
    world.settle();
    assert!(world.workflow.hold.unwrap().question.contains("It drops approved TODOs: two."));
}

#[test]
fn the_same_tree_is_reviewed_again_only_with_a_new_argument() {
    let mut world = implementing(WELL);
    hand_in(&mut world, &[WELL, BADLY]);
    hand_in(&mut world, &[WELL]);
    assert_eq!((world.effect(), world.workflow.round(), world.workflow.cost()), (None, 3, 0.5));
    let answers = vec![("F1".to_owned(), "It cannot be null.".to_owned())];
    let dispute = Transition { answers, ..Transition::new(ImplDone, "", Unattended) };
    world.apply(Event::Transition(dispute)).unwrap();
    world.finish(WELL);
    assert_eq!(world.effect(), Some(&Effect::ReviewImpl));
}

#[test]
fn a_pass_stands_for_the_same_tree_of_the_same_todo() {
    let mut world = implementing(WELL);
    hand_in(&mut world, &[WELL, WELL]);
    world.ask(Rework, "", Unattended).unwrap();
    hand_in(&mut world, &[WELL]);
    assert_eq!((world.workflow.stage, world.workflow.cost()), (Stage::Compound, 0.5));
    world.ask(CompoundDone, "Learned.", Unattended).unwrap();
    world.settle();
    hand_in(&mut world, &[WELL]);
    assert_eq!(world.effect(), Some(&Effect::ReviewImpl));
}

#[test]
fn a_waiver_is_never_shown_as_a_pass() {
    let mut world = implementing(WELL);
    for _ in 0..3 {
        world.edits += 1;
        hand_in(&mut world, &[WELL, BADLY]);
    }
    assert_eq!(world.reason(), Some(HoldReason::ReviewLimit));
    decide(&mut world, Choice::Waive);
    let keys: Vec<_> = world.workflow.trailers().into_iter().map(|(key, _)| key).collect();
    assert_eq!(keys, ["Wf-Workflow", "Wf-Todo", "Wf-Reviewed-Tree", "Wf-Review-Waived"]);
    assert!(world.workflow.findings.iter().all(|finding| finding.fate == Fate::Waived));
}

#[test]
fn an_excuse_lasts_until_the_command_first_passes() {
    let mut world = implementing(RED);
    hand_in(&mut world, &[RED]);
    assert_eq!(world.reason(), Some(HoldReason::PreflightWasRed));
    decide(&mut world, Choice::Excuse);
    world.finish(BADLY);
    world.edits += 1;
    hand_in(&mut world, &[WELL, BADLY]);
    world.edits += 1;
    hand_in(&mut world, &[RED]);
    assert!(world.said.iter().any(|said| said.starts_with("The checks failed")));
}

#[test]
fn an_interrupted_review_counts_no_round_and_its_late_result_is_dropped() {
    let mut world = implementing(WELL);
    hand_in(&mut world, &[WELL]);
    let ticket = world.workflow.pending.as_ref().unwrap().ticket;
    world.apply(Event::Interrupted(ticket)).unwrap();
    assert_eq!((world.workflow.stage, world.workflow.round()), (Stage::Implement, 1));
    assert!(world.apply(Event::Finished(ticket, Outcome::Pushed)).is_err());
}

#[test]
fn a_dirty_start_locks_the_first_todo() {
    let mut world = World::new(Start::default(), |_| {});
    world.finish(BADLY);
    assert!(world.ask(SetTodos, r#"["one"]"#, Attended).is_err());
    decide(&mut world, Choice::Keep);
    world.settle();
    world.ask(SetTodos, r#"["one"]"#, Attended).unwrap();
    let todos: Vec<_> = world.workflow.todos.iter().map(|t| (t.locked, t.status)).collect();
    assert_eq!(todos, [(true, TodoStatus::Done), (false, TodoStatus::Pending)]);
}

#[test]
fn nudges_are_bounded_and_spare_a_question() {
    let mut world = planning();
    let mut nudged = |words: &str| {
        world.said.clear();
        world
            .apply(Event::Stopped {
                last_words: words.into(),
                person_present: true,
                only_answered: false,
            })
            .unwrap();
        !world.said.is_empty()
    };
    assert_eq!(["CSV or JSON?", "Ok.", "Ok.", "Ok."].map(&mut nudged), [false, true, true, false]);
}

#[test]
fn bad_titles_are_refused_and_lose_nothing() {
    let mut world = planning();
    for content in ["one, two", "[]", "[1]", r#"[" "]"#, &"x".repeat(300_000)] {
        assert!(world.ask(SetTodos, content, Attended).is_err());
    }
    assert_eq!(world.workflow.todos.len(), 2);
}
