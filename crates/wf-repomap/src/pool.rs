//! Runs jobs on all cores, and gives up on one that does not end.
//!
//! A grammar's scanner can loop without ever asking whether to stop. So the threads are detached:
//! one that overruns is told to stop, left behind and replaced.

use std::collections::BTreeSet;
use std::iter::Enumerate;
use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{io, thread, vec};

use wf_base::process::Cancel;

/// How often the time limits are checked.
const TICK: Duration = Duration::from_millis(100);
/// Freeing a deeply nested syntax tree recurses, so a worker needs a large stack.
const STACK_BYTES: usize = 64 << 20;

/// Does one job. `State` is kept from one job to the next on the same thread.
type Work<State, Job, Output> = fn(&mut State, Job, &Watchdog<Output>) -> Output;

/// The jobs that no worker has taken yet, each with its index.
type Queue<Job> = Mutex<Enumerate<vec::IntoIter<Job>>>;

/// Lets a job limit the time for the rest of its work.
pub struct Watchdog<Output> {
    job: usize,
    events: Sender<Event<Output>>,
}

impl<Output> Watchdog<Output> {
    /// Returns a flag that is cancelled once `time` has passed.
    pub fn allow(&self, time: Duration) -> Cancel {
        let cancel = Cancel::default();
        let limit = TimeLimit { job: self.job, remaining: time, cancel: cancel.clone() };
        let _ = self.events.send(Event::Limited(limit));
        cancel
    }
}

struct TimeLimit {
    job: usize,
    remaining: Duration,
    cancel: Cancel,
}

/// What a worker tells the calling thread.
enum Event<Output> {
    Limited(TimeLimit),
    /// The output is `None` if the job panicked.
    Finished {
        job: usize,
        output: Option<Output>,
    },
}

/// Does each job with `work`. `on_done` gets each job's index and output on the calling thread;
/// the output is `None` if the job overran or panicked.
pub fn run<State: Default + 'static, Job: Send + 'static, Output: Send + 'static>(
    jobs: Vec<Job>,
    work: Work<State, Job, Output>,
    mut on_done: impl FnMut(usize, Option<Output>),
) -> io::Result<()> {
    let mut unreported: BTreeSet<usize> = (0..jobs.len()).collect();
    let queue = Arc::new(Mutex::new(jobs.into_iter().enumerate()));
    let (sender, events) = mpsc::channel();
    let start_worker = || {
        let queue = Arc::clone(&queue);
        let sender = sender.clone();
        thread::Builder::new().stack_size(STACK_BYTES).spawn(move || serve(&queue, work, &sender))
    };
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    for _ in 0..cores.min(unreported.len()) {
        start_worker()?;
    }

    let mut limits: Vec<TimeLimit> = Vec::new();
    while !unreported.is_empty() {
        let waiting_since = Instant::now();
        let event = events.recv_timeout(TICK);
        // A wait counts for one tick at most, so that time spent suspended ends no job.
        let waited = waiting_since.elapsed().min(TICK);
        for limit in &mut limits {
            limit.remaining = limit.remaining.saturating_sub(waited);
        }
        let mut ended = Vec::new();
        match event {
            Ok(Event::Limited(limit)) => limits.push(limit),
            Ok(Event::Finished { job, output }) => {
                limits.retain(|limit| limit.job != job);
                ended.push((job, output));
            }
            Err(_) => {}
        }
        for overrun in limits.extract_if(.., |limit| limit.remaining.is_zero()) {
            overrun.cancel.cancel();
            ended.push((overrun.job, None));
            start_worker()?;
        }
        for (job, output) in ended {
            // A job that was given up on may still finish later.
            if unreported.remove(&job) {
                on_done(job, output);
            }
        }
    }
    Ok(())
}

/// The life of a worker thread, which does jobs until none are left.
fn serve<State: Default, Job, Output>(
    queue: &Queue<Job>,
    work: Work<State, Job, Output>,
    events: &Sender<Event<Output>>,
) {
    let mut state = State::default();
    while let Some((index, job)) = take_next(queue) {
        let watchdog = Watchdog { job: index, events: events.clone() };
        let output = catch_unwind(AssertUnwindSafe(|| work(&mut state, job, &watchdog))).ok();
        let _ = events.send(Event::Finished { job: index, output });
    }
}

/// This is a function of its own so that the lock is released before the job starts.
fn take_next<Job>(queue: &Queue<Job>) -> Option<(usize, Job)> {
    queue.lock().ok()?.next()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jobs_that_hang_or_panic_cost_only_themselves() {
        let work = |_: &mut (), job: usize, watchdog: &Watchdog<usize>| {
            assert!(job != 1, "a bug");
            if job.is_multiple_of(2) {
                watchdog.allow(Duration::from_millis(1));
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
