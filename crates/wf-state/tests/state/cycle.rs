//! Single rules of the cycle.

use wf_state::settings::Opening;
use wf_state::{Action::*, Caller::*, *};

use crate::world::{BADLY, RED, STILL_RED, WELL, World};

fn planning() -> World {
    let mut world = World::new(Start::default(), |settings| settings.max_retries = 3);
    world.settle();
    world.ask(SetTodos, r#"["one", "two"]"#, Unattended).unwrap();
    world
}

fn implementing() -> World {
    let mut world = planning();
    world.ask(ApprovePlan, "plan", Unattended).unwrap();
    world.settle();
    world
}

fn hand_in(world: &mut World, dice: &[u8]) {
    world.ask(ImplDone, "", Unattended).unwrap();
    dice.iter().for_each(|die| world.finish(*die));
}

fn decide(world: &mut World, answer: Answer) {
    world.apply(Event::Decide(answer, String::new())).unwrap();
}

#[test]
fn only_a_present_person_is_asked_to_approve() {
    for (caller, asked) in [(Attended, true), (Unattended, false), (Person, false)] {
        let mut world = planning();
        world.ask(ApprovePlan, "plan", caller).unwrap();
        world.settle();
        assert_eq!(matches!(world.question(), Some(Question::ApprovePlan(_))), asked);
        assert_eq!(world.workflow.stage == Stage::Implement, !asked);
    }
}

#[test]
fn dropping_an_approved_todo_needs_the_person_even_when_nobody_is_there() {
    let mut world = implementing();
    world.ask(Replan, "", Unattended).unwrap();
    world.settle();
    world.ask(SetTodos, r#"["one"]"#, Unattended).unwrap();
    world.ask(ApprovePlan, "less", Unattended).unwrap();
    world.settle();
    assert!(matches!(world.question(), Some(Question::ApprovePlan(_))));
    assert_eq!(world.workflow.todos_being_dropped(), ["two"]);
}

#[test]
fn the_same_tree_is_reviewed_again_only_with_a_new_argument() {
    let mut world = implementing();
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
    let mut world = implementing();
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
    let mut world = implementing();
    for _ in 0..3 {
        world.edits += 1;
        hand_in(&mut world, &[WELL, BADLY]);
    }
    assert!(matches!(world.question(), Some(Question::Stuck { limit: Limit::TodoRounds(3), .. })));
    decide(&mut world, Answer::Waive);
    let pass = world.workflow.todos[0].pass.as_ref().unwrap();
    assert_eq!(pass.by, Clearance::Waiver(Waiver::ReviewLimit));
    assert!(world.workflow.findings.iter().all(|finding| finding.fate == Fate::Waived));
}

#[test]
fn an_excuse_lasts_until_the_command_first_passes() {
    let mut world = implementing();
    hand_in(&mut world, &[STILL_RED]);
    assert!(matches!(world.question(), Some(Question::FailedBefore(_))));
    decide(&mut world, Answer::Excuse);
    world.finish(BADLY);
    world.edits += 1;
    hand_in(&mut world, &[WELL, BADLY]);
    world.edits += 1;
    hand_in(&mut world, &[RED]);
    assert!(world.said.iter().any(|said| matches!(said, Notice::ChecksFailed(_))));
}

#[test]
fn an_interrupted_review_counts_no_round_and_its_late_result_is_dropped() {
    let mut world = implementing();
    hand_in(&mut world, &[WELL]);
    let ticket = world.workflow.pending.as_ref().unwrap().ticket;
    world.apply(Event::Interrupted(ticket)).unwrap();
    assert_eq!((world.workflow.stage, world.workflow.round()), (Stage::Implement, 1));
    let late = Box::new(Outcome::Push(Push::Pushed));
    assert_eq!(world.apply(Event::Finished(ticket, late)), Err(Refusal::Stale));
}

#[test]
fn a_dirty_start_locks_the_first_todo() {
    let mut world = World::new(Start::default(), |_| {});
    world.finish(BADLY);
    assert!(world.ask(SetTodos, r#"["one"]"#, Attended).is_err());
    decide(&mut world, Answer::KeepMine);
    world.settle();
    world.ask(SetTodos, r#"["one"]"#, Attended).unwrap();
    let todos: Vec<_> = world.workflow.todos.iter().map(|t| (t.locked, t.status)).collect();
    assert_eq!(todos, [(true, TodoStatus::Done), (false, TodoStatus::Pending)]);
}

#[test]
fn nudges_are_bounded() {
    let mut world = planning();
    (0..4).for_each(|_| world.apply(Event::Stopped(None)).unwrap());
    assert_eq!(world.said.iter().filter(|said| **said == Notice::Nudge).count(), 2);
}

#[test]
fn a_merge_a_checkout_and_a_pull_request_are_taken_up_after_a_crash() {
    let survives = |world: &mut World, effect: Effect| {
        while world.effect() != Some(&effect) {
            assert!(world.effect().is_some(), "{effect:?} is never asked for");
            world.finish(WELL);
        }
        world.apply(Event::Interrupted(world.workflow.pending.as_ref().unwrap().ticket)).unwrap();
        assert_eq!(world.effect(), Some(&effect));
        world.settle();
    };
    let mut world = World::new(Start::default(), |it| it.pull_request.open = Opening::Draft);
    world.apply(Event::Begin { plan: None, main_checkout: Some("/shop".into()) }).unwrap();
    survives(&mut world, Effect::SetUpWorktree("/shop".into()));
    world.ask(ApprovePlan, "## TODO #1: Merge origin/main", Unattended).unwrap();
    survives(&mut world, Effect::Merge("origin/main".into()));
    hand_in(&mut world, &[WELL, WELL]);
    world.ask(CompoundDone, "Learned.", Unattended).unwrap();
    survives(&mut world, Effect::OpenPullRequest);
    assert_eq!(world.workflow.stage, Stage::Done);
}

#[test]
fn bad_titles_are_refused_and_lose_nothing() {
    let mut world = planning();
    for content in ["one, two", "[]", "[1]", r#"[" "]"#, &"x".repeat(300_000)] {
        assert!(world.ask(SetTodos, content, Attended).is_err());
    }
    assert_eq!(world.workflow.todos.len(), 2);
}
