//! Plans that were not written for wf.

use wf_state::{Action::*, Caller::*, *};

use crate::world::World;

fn begun(plan: &str) -> Result<World, Refusal> {
    let mut world = World::with_plan(Start::default(), |_| {}, Some(&plan_body(plan)))?;
    world.settle();
    Ok(world)
}

fn titles(world: &World) -> Vec<&str> {
    world.workflow.todos.iter().map(|todo| &*todo.title).collect()
}

#[test]
fn the_steps_are_those_that_the_author_meant() {
    for plan in [
        "# X\n### Task 1: Encode\n- [ ] **Step 1: Test**\n- [ ] **Step 2: Commit**\n### Task 2: Route\n\
         - [ ] Test\n## Afterwards\nRebase onto main.",
        "## Phase 1: Core\n### Task 1: Encode\n```md\n```sh\nx\n```\n## No\n```\n## Phase 2: Route",
        "## Phase 1: A\n### Task 1: Encode\n## Stray\n### Task 2: Route\n## Phase 2: Old (done)",
        "## Phase 1: Old\n- [X] T001 a\n## Phase 2: Encode\n- [x] T002 a\n- [ ] T003 b\n## Route\n- [ ] T004 c",
        "# X\n- [x] 1. Old\n\n- [ ] 2. Encode\n- [ ] 2.1 Rows\n  - a\n- [-] 3. Route",
        "# X\n## Goals\n1. Fast\n2. Small\n## Changes\n### 1. Encode\n### 2. Route\n## Verification\n1. a\n2. b",
        "# X\n## 1. Overview\n## 2. Steps\n1. **Encode**\n   1. a\n   2. b\n2. Route\n## 3. Risks",
        "# X\n## Progress\n- [x] Milestone 1\n- [ ] Milestone 2\n## Work\n### Milestone 1: Old\n\
         ### Milestone 2 — Encode\n### Milestone 3 — Route",
        "# X\n## Stage A: Old\n**Status**: Complete\n## Stage B: Encode\n- ✅ works\n## Stage C: Route",
        "**Step 1:** Encode\n**Files:**\n- a\n\nStep 2: Route",
        "##\u{a0}Étape\u{a0}1\u{202f}: Encode\r\n## Étape 2 : Route\r\n",
        "## 第一步：Encode\n## 第二步：Route",
        "# X\n## 1. Ideas\n### Phase 1: Encode\n### Phase 2: Route\n## 2. More\n### Phase 1: Encode\nRows.\n\
         ### Phase 2: Route",
        "# X\n- [ ] **Unit 1: Encode**\n\n**Verification:**\n- a\n\n- [ ] **Unit 2: Route**",
        "# X\n## 1. Summary\n## 2. Chunk A: Encode\n## 3. Chunk B: Route\n## 4. Risks",
        "# X\n| # | Task | Status |\n|---|---|---|\n| 1 | Old | Done |\n| 2 | Encode | |\n| 3 | Route | |",
        "# X\n## Steps\n1. Encode\n\n| 1 | a |\n| 2 | b |\n\n2. Route\n### Verification steps\n1. c\n2. d",
        "# X\n## Design\n**Lookup order:**\n1. Flag\n2. File\n## Implementation order\n1. Encode\n2. Route",
        "# X\n## Tasks\n### Server\n- [x] Old\n- [ ] Encode\n### Testing\n- [ ] Route",
        &format!("# X\n## Tasks\n### Encode\n{0}### Route\n{0}", "- [ ] a\n".repeat(16)),
        "# X\n## Steps\n### Encode\n**Verification:**\n- [ ] a\n### Route\n**Verification:**\n- [ ] b",
        "# Notes\n# Plan\n## 1. Types\n## 2. Steps\n1. Encode\n2. Route",
        "Add an export.\n\n1. Encode\n2. Route",
        "# X\n- [ ] Encode\n- [ ] Route\n## Acceptance criteria\n- [ ] Fast",
        "---\nname: X\ntodos:\n  - id: a\n    content: Old\n    status: completed\n  - id: b\n    \
         content: \"Encode\"\n  - id: c\n    content: >-\n      Route\n---\n# X\n## 1. Rows\n## 2. Paths",
    ] {
        let world = begun(plan).unwrap();
        assert_eq!(titles(&world), ["Encode", "Route"], "{plan}");
        assert_eq!(world.workflow.stage, Stage::Implement);
        assert!(world.said.iter().any(|it| matches!(it, Notice::PlanSplit { .. })));
    }
}

#[test]
fn a_plan_whose_steps_are_not_plain_is_kept_for_the_agent_to_split() {
    for plan in [
        &"First this, and then that. ".repeat(50),
        "# X\n## The encoder\nRows.\n## The route\nA path.",
        "# X\n## Shop\n### Step 1: A\n### Step 2: B\n## Site\n### Step 1: C\n### Step 2: D",
        "# X\n| Encode | Rows |\n| Route | A path |",
        "# X\n| 200 | Found |\n| 404 | Missing |",
        "\x1b[1m## Task 1: A\n## Task 2: B\n## Task 3: C",
        "## Task 1: A\n## Task 2: B\n```\n## Task 3: C",
    ] {
        let mut world = begun(plan).unwrap();
        assert!(
            world.workflow.awaits_split() && world.said.contains(&Notice::PlanNotSplit),
            "{plan}"
        );
        assert_eq!(world.ask(ApprovePlan, plan, Unattended), Err(Refusal::NotSplit));
        world.ask(SetTodos, r#"["Encode", "Route"]"#, Unattended).unwrap();
        world.ask(ApprovePlan, "", Unattended).unwrap();
        world.settle();
        assert_eq!((world.workflow.stage, titles(&world).len()), (Stage::Implement, 2));
        assert_eq!(world.workflow.plan_text(), plan.trim());
    }
}

#[test]
fn one_step_is_said_aloud_and_none_is_refused() {
    let said = Notice::PlanSplit { todos: vec!["Task".into()], ticked: vec![] };
    assert!(begun("# Typo\nMend it in the README.").unwrap().said.contains(&said));
    assert_eq!(begun("- [x] A\n- [x] B").err(), Some(Refusal::AllTicked));
    assert!(matches!(begun("1. Encode\n2. Rebase on main"), Err(Refusal::RewritesHistory(_))));
}

#[test]
fn only_a_step_that_asks_for_the_checks_may_change_nothing() {
    let now = jiff::Timestamp::UNIX_EPOCH;
    for (plan, passes) in [
        ("## Task 1: Verify acceptance criteria", true),
        ("## Task 1: Verify the signature", false),
        ("## TODO #1: Verify acceptance criteria", false),
    ] {
        let mut world = begun(&format!("{plan}\n## Task 2: Route")).unwrap();
        world.workflow.todos[0].was_told_of_no_change = true;
        world.ask(ImplDone, "All pass.", Unattended).unwrap();
        let Pending { ticket, effect } = world.workflow.pending.clone().unwrap();
        let mut outcome = world.outcome(effect, 0);
        let Outcome::Preflight(Preflight::Tested(tested)) = &mut outcome else { panic!() };
        tested.attempt.files.clear();
        let after = step(&world.workflow, Event::Finished(ticket, outcome.into()), now).unwrap();
        assert_eq!(after.workflow.stage == Stage::Compound, passes, "{plan}");
        assert_eq!(after.workflow.hold.is_none(), passes);
    }
}
