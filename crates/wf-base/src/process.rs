//! A child process with a deadline that leaves nothing behind.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};

const TICK: Duration = Duration::from_millis(25);
/// How long a child has to tidy up between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(1);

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

/// Receives a line of output, without its line feed.
pub type LineSink<'a> = &'a mut dyn FnMut(&[u8]);

/// How to run a child. The default gives it empty input and no deadline, and keeps all output.
#[derive(Default)]
pub struct Options<'a> {
    /// Written to standard input, which is then closed.
    pub stdin: &'a [u8],
    /// When to give up.
    pub timeout: Option<Duration>,
    /// Stops the child early.
    pub cancel: Option<&'a Cancel>,
    /// Takes standard output line by line, in place of [`Output::stdout`].
    pub on_line: Option<LineSink<'a>>,
    /// Keeps only this many bytes from the end of each stream.
    pub keep_last: Option<usize>,
}

/// How a child ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// By itself, with this status.
    Exited(i32),
    /// By this signal, from elsewhere.
    Signalled(i32),
    /// It ran past [`Options::timeout`].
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
    detach(command);
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let watched = Pipes::of(&mut child, options.stdin).and_then(|mut pipes| {
        let ending = watch(&mut child, &mut pipes, &mut options, start)?;
        Ok((ending, pipes))
    });
    let (ending, Pipes { mut stdout, stderr, .. }) = watched.inspect_err(|_| end(&mut child))?;
    if let Some(on_line) = options.on_line.filter(|_| !stdout.bytes.is_empty()) {
        on_line(std::mem::take(&mut stdout.bytes).make_contiguous());
    }
    let (stdout, stderr) = (stdout.bytes.into(), stderr.bytes.into());
    Ok(Output { ending, stdout, stderr, elapsed: start.elapsed() })
}

#[allow(unsafe_code)]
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

fn watch(
    child: &mut Child,
    pipes: &mut Pipes<'_>,
    options: &mut Options<'_>,
    start: Instant,
) -> io::Result<Ending> {
    let mut nap = Duration::from_micros(50);
    loop {
        if pipes.any_open() {
            pipes.exchange(TICK, options)?;
        } else {
            sleep(nap);
            nap = TICK.min(nap * 2);
        }
        if let Some(status) = child.try_wait()? {
            let exited = Instant::now();
            while pipes.any_open() && pipes.exchange(TICK, options)? && exited.elapsed() < GRACE {}
            if pipes.any_open() {
                // Something that the child left in the background is holding its output open.
                let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
            }
            return Ok(ending_of(status));
        }
        let cancelled = options.cancel.is_some_and(Cancel::is_cancelled);
        if cancelled || options.timeout.is_some_and(|limit| start.elapsed() >= limit) {
            end(child);
            pipes.exchange(Duration::ZERO, options)?;
            return Ok(if cancelled { Ending::Cancelled } else { Ending::TimedOut });
        }
    }
}

fn ending_of(status: ExitStatus) -> Ending {
    status.code().map_or_else(|| Ending::Signalled(status.signal().unwrap_or(0)), Ending::Exited)
}

fn end(child: &mut Child) {
    let group = Pid::from_child(child);
    let strays = descendants(group);
    let _ = kill_process_group(group, Signal::TERM);
    let asked = Instant::now();
    while asked.elapsed() < GRACE && matches!(child.try_wait(), Ok(None)) {
        sleep(Duration::from_millis(5));
    }
    let _ = kill_process_group(group, Signal::KILL);
    for stray in strays {
        let _ = kill_process(stray, Signal::KILL);
    }
    let _ = child.wait();
}

/// Finds those that left the process group, as the shells of Pi's bash tool do. Needs `/proc`.
fn descendants(root: Pid) -> Vec<Pid> {
    let parse = |text: &str| Pid::from_raw(text.parse().ok()?);
    let parents: Vec<(Pid, Pid)> = (std::fs::read_dir("/proc").into_iter().flatten().flatten())
        .filter_map(|entry| {
            let pid = parse(entry.file_name().to_str()?)?;
            let stat = std::fs::read_to_string(entry.path().join("stat")).ok()?;
            Some((pid, parse(stat.rsplit_once(") ")?.1.split(' ').nth(1)?)?))
        })
        .collect();
    let mut found = vec![root];
    let mut visited = 0;
    while let Some(&next) = found.get(visited) {
        found.extend(parents.iter().filter(|(_, parent)| *parent == next).map(|(pid, _)| pid));
        visited += 1;
    }
    found.split_off(1)
}

/// What tells a live process from a later one with the same pid; `None` if it has ended.
pub fn identity(pid: u32) -> Option<String> {
    if !cfg!(target_os = "linux") {
        let alive = rustix::process::test_kill_process(Pid::from_raw(pid.try_into().ok()?)?);
        return alive.ok().map(|()| String::new());
    }
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').collect();
    let (state, start_time) = (*fields.first()?, *fields.get(19)?);
    (state != "Z").then(|| start_time.to_owned())
}

struct Pipes<'a> {
    stdin: Option<File>,
    unsent: &'a [u8],
    stdout: Stream,
    stderr: Stream,
}

struct Stream {
    pipe: Option<File>,
    bytes: VecDeque<u8>,
}

impl<'a> Pipes<'a> {
    fn of(child: &mut Child, unsent: &'a [u8]) -> io::Result<Self> {
        fn open(pipe: Option<impl Into<OwnedFd>>) -> io::Result<Option<File>> {
            let file = pipe.map(|pipe| File::from(pipe.into()));
            file.iter().try_for_each(|file| rustix::io::ioctl_fionbio(file, true))?;
            Ok(file)
        }
        Ok(Self {
            stdin: open(child.stdin.take().filter(|_| !unsent.is_empty()))?,
            unsent,
            stdout: Stream { pipe: open(child.stdout.take())?, bytes: VecDeque::new() },
            stderr: Stream { pipe: open(child.stderr.take())?, bytes: VecDeque::new() },
        })
    }

    fn any_open(&self) -> bool {
        self.stdin.is_some() || self.stdout.pipe.is_some() || self.stderr.pipe.is_some()
    }

    /// Moves whatever is ready within `patience`; false if nothing was.
    fn exchange(&mut self, patience: Duration, options: &mut Options<'_>) -> io::Result<bool> {
        let outputs = self.stdout.pipe.iter().chain(&self.stderr.pipe);
        let mut fds: Vec<_> = (outputs.map(|pipe| PollFd::new(pipe, PollFlags::IN)))
            .chain(self.stdin.iter().map(|pipe| PollFd::new(pipe, PollFlags::OUT)))
            .collect();
        match poll(&mut fds, Timespec::try_from(patience).ok().as_ref()) {
            Ok(0) => return Ok(false),
            Ok(_) | Err(rustix::io::Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        if let Some(stdin) = &mut self.stdin {
            match stdin.write(self.unsent) {
                Ok(written) => self.unsent = &self.unsent[written..],
                Err(error) if not_ready(&error) => {}
                // The child has stopped reading; how it ends will say whether that matters.
                Err(_) => self.unsent = &[],
            }
            self.stdin.take_if(|_| self.unsent.is_empty());
        }
        self.stdout.read(options.keep_last, options.on_line.as_mut())?;
        self.stderr.read(options.keep_last, None)?;
        Ok(true)
    }
}

impl Stream {
    fn read(&mut self, keep: Option<usize>, on_line: Option<&mut LineSink<'_>>) -> io::Result<()> {
        let mut buffer = [0; 1 << 16];
        let chunk = match self.pipe.as_mut().map(|pipe| pipe.read(&mut buffer)) {
            None | Some(Ok(0)) => {
                self.pipe = None;
                return Ok(());
            }
            Some(Ok(count)) => &buffer[..count],
            Some(Err(error)) if not_ready(&error) => return Ok(()),
            Some(Err(error)) => return Err(error),
        };
        let Some(on_line) = on_line else {
            self.bytes.extend(chunk);
            self.bytes.drain(..self.bytes.len().saturating_sub(keep.unwrap_or(usize::MAX)));
            return Ok(());
        };
        for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
            self.bytes.extend(piece);
            if self.bytes.pop_back_if(|byte| *byte == b'\n').is_some() {
                on_line(self.bytes.make_contiguous());
                self.bytes.clear();
            }
        }
        Ok(())
    }
}

fn not_ready(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str, options: Options<'_>) -> Output {
        run(Command::new("sh").args(["-c", script]), options).unwrap()
    }

    #[test]
    fn large_input_and_output_do_not_deadlock() {
        let stdin = vec![b'x'; 3 << 20];
        let output =
            shell("cat; echo oops >&2; exit 3", Options { stdin: &stdin, ..<_>::default() });
        assert_eq!(output.ending, Ending::Exited(3));
        assert!(output.stdout == stdin);
        assert_eq!(output.stderr, b"oops\n");
    }

    #[test]
    fn output_can_be_streamed_or_trimmed() {
        let mut lines = Vec::new();
        let mut collect = |line: &[u8]| lines.push(line.to_vec());
        shell("printf 'a\\n\\nb'", Options { on_line: Some(&mut collect), ..<_>::default() });
        assert_eq!(lines, [&b"a"[..], b"", b"b"]);
        let trimmed = shell("printf abcdef", Options { keep_last: Some(2), ..<_>::default() });
        assert_eq!(trimmed.stdout, b"ef");
    }

    #[test]
    fn a_hang_times_out_and_a_background_job_is_not_waited_for() {
        let timeout = Some(Duration::from_millis(50));
        assert_eq!(
            shell("sleep 600", Options { timeout, ..<_>::default() }).ending,
            Ending::TimedOut
        );
        assert!(shell("sleep 600 & echo started", Options::default()).success());
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn cancelling_ends_descendants_that_left_the_group() {
        let (cancel, mut stray) = (Cancel::default(), String::new());
        let mut on_line = |line: &[u8]| {
            stray = format!("/proc/{}/stat", String::from_utf8_lossy(line));
            cancel.cancel();
        };
        let options =
            Options { cancel: Some(&cancel), on_line: Some(&mut on_line), ..<_>::default() };
        let output = shell("setsid sh -c 'echo $$; exec sleep 600' & wait", options);
        assert_eq!(output.ending, Ending::Cancelled);
        let alive = || std::fs::read_to_string(&stray).is_ok_and(|stat| !stat.contains(") Z "));
        let dies = (0..400).any(|_| {
            sleep(TICK);
            !alive()
        });
        assert!(dies);
    }
}
