//! The promise, tried with random events on the real engine and real git.
//!
//! Every line that anybody writes is a token such as `tok17`, so an [`oracle`] that knows nothing
//! of wf can tell who has seen it. `WF_SEEDS=FIRST..END` picks the sequences; `scripts/promise`
//! runs many.

mod events;
mod oracle;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use self::events::World;

#[test]
fn whatever_happens_only_tested_and_reviewed_work_is_pushed() {
    let seeds = std::env::var("WF_SEEDS").unwrap_or("0..20".to_owned());
    let (first, end) = seeds.split_once("..").expect("WF_SEEDS is FIRST..END");
    let seeds = Mutex::new(first.parse::<u64>().unwrap()..end.parse().unwrap());
    let next_seed = || seeds.lock().unwrap().next();
    let failed = Mutex::new(Vec::new());
    let work = || {
        while let Some(seed) = next_seed() {
            let mut world = World::new(seed);
            if catch_unwind(AssertUnwindSafe(|| world.play())).is_err() {
                let story = world.story.join("\n");
                failed.lock().unwrap().push(format!("=== seed {seed}\n{story}"));
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(work);
        }
    });
    let failed = failed.into_inner().unwrap();
    assert!(failed.is_empty(), "{}\n{} sequences went wrong", failed.join("\n"), failed.len());
}
