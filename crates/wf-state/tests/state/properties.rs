//! Random event sequences. [`World`] checks after every event that nothing is committed without a
//! pass or a waiver for that TODO and tree, and that nothing is implemented without a plan.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use wf_state::*;

use crate::world::World;

#[derive(Clone, Debug)]
enum Move {
    Ask(Action, Caller),
    /// Ask for what the stage expects, so that sequences get deep into the cycle.
    Advance(Caller),
    Edit,
    Finish(u8),
    Interrupt,
    Decide(usize),
    Amend,
    Pause,
    Resume,
    Undo,
}

fn callers() -> impl Strategy<Value = Caller> {
    prop::sample::select(&[Caller::Person, Caller::Attended, Caller::Unattended][..])
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let one = prop_oneof![
        4 => (prop::sample::select(Action::ALL), callers()).prop_map(|(a, c)| Move::Ask(a, c)),
        8 => callers().prop_map(Move::Advance),
        2 => Just(Move::Edit),
        10 => Just(Move::Finish(0)),
        8 => any::<u8>().prop_map(Move::Finish),
        1 => Just(Move::Interrupt),
        8 => any::<usize>().prop_map(Move::Decide),
        1 => prop::sample::select(vec![Move::Amend, Move::Pause, Move::Undo]),
        2 => Just(Move::Resume),
    ];
    prop::collection::vec(one, 0..150)
}

fn worlds() -> impl Strategy<Value = ([bool; 6], u32)> {
    (any::<[bool; 6]>(), 1..4u32)
}

fn world(([quick, tentative, git, per_todo, push, capped], retries): ([bool; 6], u32)) -> World {
    let mut world = World::new(Start { quick, tentative, ..Start::default() }, |settings| {
        (settings.git.enabled, settings.git.commit_per_todo) = (git, per_todo);
        settings.git.push_per_todo = push;
        (settings.max_retries, settings.max_cost) = (retries, capped.then_some(0.6));
    });
    play(&mut world, &Move::Finish(retries as u8));
    world
}

fn expected_action(world: &World) -> Action {
    let workflow = &world.workflow;
    match workflow.stage {
        Stage::Plan if workflow.current().is_none() => Action::SetTodos,
        Stage::Plan => Action::ApprovePlan,
        Stage::Implement => Action::ImplDone,
        _ => Action::CompoundDone,
    }
}

/// Whether the machine took the move.
fn play(world: &mut World, one: &Move) -> bool {
    let event = match *one {
        Move::Ask(action, caller) => {
            // Fresh titles, so that the agent can keep adding work.
            let fresh = world.workflow.todos.iter().filter(|todo| todo.is_done()).count();
            let content = format!(r#"["a{fresh}", "b{fresh}"]"#);
            let mut transition = Transition::new(action, &content, caller);
            // Two hand-ins in three carry a message, and one of those its learning too.
            transition.message = (!world.edits.is_multiple_of(3)).then(|| "Do it".into());
            transition.learned = (world.edits % 3 > 1).then(|| "A lesson.".into());
            return world.apply(Event::Transition(transition)).is_ok();
        }
        Move::Advance(caller) => return play(world, &Move::Ask(expected_action(world), caller)),
        Move::Edit => {
            world.edits += 1;
            return true;
        }
        Move::Finish(die) => {
            world.finish(die);
            return true;
        }
        Move::Interrupt => {
            Event::Interrupted(world.workflow.pending.as_ref().map_or(0, |p| p.ticket))
        }
        Move::Decide(pick) => {
            let Some(hold) = &world.workflow.hold else { return false };
            let answers = hold.question.answers();
            let answer = answers[pick % (answers.len() - 1)];
            let was_taken = world.apply(Event::Decide(answer, String::new()));
            assert!(matches!(was_taken, Ok(()) | Err(Refusal::Paused)), "{answer} does nothing");
            return was_taken.is_ok();
        }
        Move::Amend => Event::Amend(format!("Also {}", world.edits).as_str().into()),
        // That would leave the workflow, as cancelling does.
        Move::Pause if world.workflow.start.tentative => return false,
        Move::Pause => Event::Pause,
        Move::Resume => Event::Resume,
        Move::Undo => Event::Undo,
    };
    world.apply(event).is_ok()
}

fn config() -> Config {
    Config {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn done_can_be_reached_from_every_state(setup in worlds(), moves in moves()) {
        let mut world = world(setup);
        for one in &moves {
            play(&mut world, one);
        }
        for _ in 0..60 {
            world.settle();
            if world.workflow.stage == Stage::Done {
                return Ok(());
            }
            world.edits += u32::from(world.workflow.stage == Stage::Implement);
            let way_on = [Move::Resume, Move::Decide(0), Move::Advance(Caller::Attended)];
            prop_assert!(way_on.iter().any(|one| play(&mut world, one)), "a dead end");
        }
        prop_assert!(false, "stuck in {}", world.workflow.stage);
    }

    /// The agent follows one habit for ever: a fixed choice of action in each stage, and a world
    /// that answers in a fixed rotation.
    #[test]
    fn every_loop_that_the_agent_can_drive_ends(
        setup in worlds(),
        moves in moves(),
        habit in prop::collection::vec((prop::sample::select(Action::ALL), any::<bool>()), 1..6),
        dice in prop::collection::vec(prop::sample::select(&[0u8, 0, 0, 1, 3][..]), 1..5),
    ) {
        let mut world = world(setup);
        for one in moves.iter().take(40).chain([&Move::Resume]) {
            play(&mut world, one);
        }
        let mut dice = dice.iter().cycle();
        for &(action, edits) in habit.iter().cycle().take(400) {
            while world.effect().is_some() {
                world.finish(*dice.next().unwrap());
            }
            if world.workflow.hold.is_some() || world.workflow.stage == Stage::Done {
                return Ok(());
            }
            world.edits += u32::from(edits);
            let tries = [Move::Ask(action, Caller::Unattended), Move::Advance(Caller::Unattended)];
            prop_assert!(tries.iter().any(|one| play(&mut world, one)), "a dead end");
        }
        prop_assert!(false, "still going in {}", world.workflow.stage);
    }

    #[test]
    fn every_state_is_stored_whole_and_can_be_cancelled(setup in worlds(), moves in moves()) {
        let mut world = world(setup);
        for one in &moves {
            play(&mut world, one);
        }
        let stored = serde_json::to_string(&world.workflow).unwrap();
        prop_assert_eq!(&serde_json::from_str::<Workflow>(&stored).unwrap(), &world.workflow);
        let _ = world.apply(Event::Cancel);
        prop_assert!(world.workflow.is_over());
    }
}
