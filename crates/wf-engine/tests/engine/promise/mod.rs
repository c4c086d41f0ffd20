//! The promise, tried with random events on the real engine and real git.
//!
//! Every line that anybody writes is a token such as `tok17`, so an [`oracle`] that knows nothing
//! of wf can tell who has seen it. `WF_SEEDS=FIRST..END` picks the sequences; `scripts/promise`
//! runs many.

mod driver;
mod events;
mod oracle;
mod records;
mod sequence;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use self::oracle::Tally;
use self::sequence::Sequence;

#[test]
#[expect(clippy::print_stdout, reason = "scripts/promise shows how much was tried")]
fn whatever_happens_only_planned_tested_and_reviewed_work_is_committed() {
    let seeds = std::env::var("WF_SEEDS").unwrap_or("0..10".to_owned());
    let (first, end) = seeds.split_once("..").expect("WF_SEEDS is FIRST..END");
    let seeds = Mutex::new(first.parse::<u64>().unwrap()..end.parse().unwrap());
    let next_seed = || seeds.lock().unwrap().next();
    let failed = Mutex::new(Vec::new());
    let tally = Mutex::new(Tally::new());
    let work = || {
        while let Some(seed) = next_seed() {
            let mut sequence = Sequence::new(seed);
            if let Err(cause) = catch_unwind(AssertUnwindSafe(|| sequence.play())) {
                let cause = cause.downcast_ref::<String>().and_then(|it| it.lines().next());
                println!("=== seed {seed}\n{}", sequence.actors.story.join("\n"));
                failed
                    .lock()
                    .unwrap()
                    .push(format!("seed {seed}: {}", cause.unwrap_or("see above")));
            }
            for (what, count) in sequence.actors.oracle.tally {
                *tally.lock().unwrap().entry(what).or_default() += count;
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(work);
        }
    });
    println!("{:?}", tally.into_inner().unwrap());
    let failed = failed.into_inner().unwrap();
    assert!(failed.is_empty(), "{} sequences went wrong:\n{}", failed.len(), failed.join("\n"));
}
