//! Runs jobs on all cores, and gives up on one that does not end.
//!
//! A grammar's scanner can loop without ever asking whether to stop. So the threads are detached:
//! one that overruns is told to stop, left behind and replaced.

use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{io, thread};

use wf_base::process::Cancel;

const TICK: Duration = Duration::from_millis(100);
/// Freeing a deeply nested tree recurses.
const STACK_BYTES: usize = 64 << 20;

/// Lets a job limit the time for the rest of its work.
pub struct Watch<'a>(&'a dyn Fn(Duration, Cancel));

impl Watch<'_> {
    /// The result is cancelled once `limit` has passed.
    pub fn allow(&self, limit: Duration) -> Cancel {
        let cancel = Cancel::default();
        self.0(limit, cancel.clone());
        cancel
    }
}

enum Event<R> {
    Watch(usize, Duration, Cancel),
    Done(usize, Option<R>),
}

/// Does each job with `work`, which keeps a state for each thread. `done` gets each job's index
/// and result on the calling thread; the result is `None` if the job overran or panicked.
pub fn run<J: Send + 'static, S: Default + 'static, R: Send + 'static>(
    jobs: Vec<J>,
    work: fn(&mut S, J, &Watch<'_>) -> R,
    mut done: impl FnMut(usize, Option<R>),
) -> io::Result<()> {
    let mut left = jobs.len();
    let mut finished = vec![false; left];
    let queue = Arc::new(Mutex::new(jobs.into_iter().enumerate()));
    let (sender, events) = mpsc::channel();
    let spawn = || {
        let (queue, sender) = (Arc::clone(&queue), sender.clone());
        let next = move || queue.lock().ok()?.next();
        thread::Builder::new().stack_size(STACK_BYTES).spawn(move || serve(next, work, &sender))
    };
    for _ in 0..thread::available_parallelism().map_or(1, NonZero::get).min(left) {
        spawn()?;
    }
    let mut watched: Vec<(usize, Duration, Cancel)> = Vec::new();
    while left > 0 {
        let waiting = Instant::now();
        let event = events.recv_timeout(TICK);
        // Only time spent waiting counts, a tick at most, so a suspended process loses no job.
        let waited = waiting.elapsed().min(TICK);
        watched.iter_mut().for_each(|(_, limit, _)| *limit = limit.saturating_sub(waited));
        let mut ended = Vec::new();
        match event {
            Ok(Event::Watch(job, limit, cancel)) => watched.push((job, limit, cancel)),
            Ok(Event::Done(job, result)) => {
                watched.retain(|(other, ..)| *other != job);
                ended.push((job, result));
            }
            Err(_) => {}
        }
        for (job, _, cancel) in watched.extract_if(.., |(_, limit, _)| limit.is_zero()) {
            cancel.cancel();
            ended.push((job, None));
            spawn()?;
        }
        for (job, result) in ended {
            if !std::mem::replace(&mut finished[job], true) {
                left -= 1;
                done(job, result);
            }
        }
    }
    Ok(())
}

fn serve<J, S: Default, R>(
    next: impl Fn() -> Option<(usize, J)>,
    work: fn(&mut S, J, &Watch<'_>) -> R,
    sender: &Sender<Event<R>>,
) {
    let mut state = S::default();
    while let Some((index, job)) = next() {
        let watch = |limit, cancel| drop(sender.send(Event::Watch(index, limit, cancel)));
        let result = catch_unwind(AssertUnwindSafe(|| work(&mut state, job, &Watch(&watch))));
        let _ = sender.send(Event::Done(index, result.ok()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jobs_that_hang_or_panic_cost_only_themselves() {
        let work = |_: &mut (), job: usize, watch: &Watch<'_>| {
            assert!(job != 1, "a bug");
            if job.is_multiple_of(2) {
                watch.allow(Duration::from_millis(1));
                loop {
                    thread::park();
                }
            }
            job
        };
        let mut results = Vec::new();
        run((0..8).collect(), work, |job, result| results.push((job, result))).unwrap();
        results.sort_unstable();
        let results: Vec<_> = results.into_iter().map(|(_, result)| result).collect();
        assert_eq!(results, [None, None, None, Some(3), None, Some(5), None, Some(7)]);
    }
}
