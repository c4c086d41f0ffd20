//! A child process with a deadline that leaves nothing behind.

mod mark;
mod pipes;
mod table;

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use self::mark::Mark;
pub use self::mark::end_abandoned;
use self::pipes::Pipes;
pub use self::table::{Marked, identity, marked_in};
use crate::clock::Stopwatch;

const TICK: Duration = Duration::from_millis(25);
/// How long a child has to tidy up between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(1);
/// How long a child has to put things back between SIGINT and SIGTERM.
const INTERRUPT_GRACE: Duration = Duration::from_secs(10);

/// A request to stop, shared between threads and signal handlers.
#[derive(Clone, Debug, Default)]
pub struct Cancel(pub Arc<AtomicBool>);

impl Cancel {
    /// Asks everything that watches this to stop.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::SeqCst);
    }

    /// Whether a stop was asked for.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }

    /// Sleeps for `duration`; false if cancelled first.
    pub fn sleep(&self, duration: Duration) -> bool {
        let start = Instant::now();
        while !self.is_cancelled() && start.elapsed() < duration {
            sleep(TICK.min(duration.saturating_sub(start.elapsed())));
        }
        !self.is_cancelled()
    }
}

/// Receives some of a child's output.
pub type Sink<'a> = &'a mut dyn FnMut(&[u8]);

/// How to run a child. The default gives it empty input and no deadline, and keeps all output.
#[derive(Default)]
pub struct Options<'a> {
    /// Written to standard input, which is then closed.
    pub stdin: &'a [u8],
    /// When to give up. Time during which this process was suspended does not count.
    pub timeout: Option<Duration>,
    /// Stops the child early.
    pub cancel: Option<&'a Cancel>,
    /// Takes standard output line by line, without line feeds, in place of [`Output::stdout`].
    pub on_line: Option<Sink<'a>>,
    /// Keeps only this many bytes from the end of each stream.
    pub keep_last: Option<usize>,
    /// Is also shown standard output as it comes, in pieces of any size.
    pub on_output: Option<Sink<'a>>,
    /// Times the child out as soon as it says so. It is asked several times a second, with how
    /// long the child has run, not counting a suspension.
    pub is_time_up: Option<&'a mut dyn FnMut(Duration) -> bool>,
    /// Stops the child as Ctrl-C in a terminal does, and gives it and its own children time to
    /// tidy up. Git hooks restore the files that they set aside on that signal and on no other.
    pub interrupts_first: bool,
    /// Ends everything that the child started when the child ends, daemons included. The run is
    /// noted in this folder, so that if this process is killed, the next run there ends what was left.
    pub marks_dir: Option<&'a Path>,
}

/// How a child ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// By itself, with this status.
    Exited(i32),
    /// By this signal, from elsewhere.
    Signalled(i32),
    /// It ran past [`Options::timeout`], or [`Options::is_time_up`] said so.
    TimedOut,
    /// [`Options::cancel`] stopped it.
    Cancelled,
}

/// What a child did.
#[derive(Debug)]
pub struct Output {
    /// How it ended.
    pub ending: Ending,
    /// Its standard output.
    pub stdout: Vec<u8>,
    /// Its standard error.
    pub stderr: Vec<u8>,
    /// Wall time.
    pub elapsed: Duration,
}

impl Output {
    /// Whether it exited with status 0.
    pub fn success(&self) -> bool {
        self.ending == Ending::Exited(0)
    }
}

/// Runs `command` to its end, in a session of its own, so that it has no terminal to prompt on.
/// A time-out or a cancellation ends its descendants too. The error is a failure to start it.
pub fn run(command: &mut Command, mut options: Options<'_>) -> io::Result<Output> {
    let start = Instant::now();
    // Dropping the mark ends the processes that carry it.
    let mark = options.marks_dir.map(Mark::new).transpose()?;
    if let Some(mark) = &mark {
        mark.put_on(command);
    }
    detach(command);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn()?;
    let (ending, pipes) = supervise(&mut child, &mut options).inspect_err(|_| {
        let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
        let _ = child.wait();
    })?;
    let (stdout, stderr) = pipes.into_output();
    Ok(Output { ending, stdout, stderr, elapsed: start.elapsed() })
}

fn supervise<'a>(child: &mut Child, options: &mut Options<'a>) -> io::Result<(Ending, Pipes<'a>)> {
    let mut pipes = Pipes::of(child, options)?;
    let mut stopwatch = Stopwatch::start();
    let mut nap = Duration::from_micros(50);
    loop {
        if pipes.any_open() {
            pipes.exchange(TICK)?;
        } else {
            sleep(nap);
            nap = TICK.min(nap * 2);
        }
        if let Some(status) = child.try_wait()? {
            finish_reading(&mut pipes)?;
            // If a pipe is still open, a background job of the child's is holding it.
            if pipes.any_open() || options.marks_dir.is_some() {
                let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
            }
            return Ok((ending_of(status), pipes));
        }
        let awake = stopwatch.elapsed();
        let ending = if options.cancel.is_some_and(Cancel::is_cancelled) {
            Ending::Cancelled
        } else if options.timeout.is_some_and(|limit| awake >= limit)
            || options.is_time_up.as_mut().is_some_and(|is_time_up| is_time_up(awake))
        {
            Ending::TimedOut
        } else {
            continue;
        };
        stop(child, &mut pipes, options.interrupts_first)?;
        return Ok((ending, pipes));
    }
}

/// Reads what a child that has exited wrote last.
fn finish_reading(pipes: &mut Pipes<'_>) -> io::Result<()> {
    let mut stopwatch = Stopwatch::start();
    while pipes.any_open() && stopwatch.elapsed() < GRACE {
        if !pipes.exchange(TICK)? {
            break;
        }
    }
    Ok(())
}

/// Ends the child and its descendants, asking before it forces.
fn stop(child: &mut Child, pipes: &mut Pipes<'_>, interrupts_first: bool) -> io::Result<()> {
    let group = Pid::from_child(child);
    // Some leave the group, as the shells of Pi's bash tool do. They can only be traced while
    // their parents are alive.
    let descendants = table::descendants(group);
    if interrupts_first {
        signal_and_wait(child, pipes, Signal::INT, INTERRUPT_GRACE)?;
    }
    signal_and_wait(child, pipes, Signal::TERM, GRACE)?;
    let _ = kill_process_group(group, Signal::KILL);
    for descendant in descendants {
        let _ = kill_process(descendant, Signal::KILL);
    }
    child.wait()?;
    pipes.exchange(Duration::ZERO)?;
    Ok(())
}

/// Waits for the whole group: git exits at once on a signal, while its hook is still at work.
fn signal_and_wait(
    child: &mut Child,
    pipes: &mut Pipes<'_>,
    signal: Signal,
    grace: Duration,
) -> io::Result<()> {
    let group = Pid::from_child(child);
    let _ = kill_process_group(group, signal);
    let mut stopwatch = Stopwatch::start();
    while stopwatch.elapsed() < grace {
        if child.try_wait()?.is_some() && !table::group_is_alive(group) {
            break;
        }
        // A process that prints while it tidies up would block on a full pipe.
        if pipes.any_open() {
            pipes.exchange(TICK)?;
        } else {
            sleep(TICK);
        }
    }
    Ok(())
}

#[expect(unsafe_code)]
fn detach(command: &mut Command) {
    let prepare = || {
        // This fails only if `command` ran before, which registered the closure a second time.
        let _ = rustix::process::setsid();
        #[cfg(target_os = "linux")]
        rustix::process::set_parent_process_death_signal(Some(Signal::TERM))?;
        Ok(())
    };
    // SAFETY: between fork and exec the closure only makes system calls; it does not allocate.
    unsafe { command.pre_exec(prepare) };
}

fn ending_of(status: ExitStatus) -> Ending {
    match status.code() {
        Some(code) => Ending::Exited(code),
        None => Ending::Signalled(status.signal().unwrap_or(0)),
    }
}

#[cfg(test)]
mod tests;
