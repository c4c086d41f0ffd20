//! Passes a command's output on, watching for a denied write. The exit status does not show one,
//! and after `2>&1` the complaint is on stdout.

use std::fs::File;
use std::io::{self, IsTerminal, PipeReader, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command};

use rustix::event::{PollFd, PollFlags, poll};

use super::Level;

/// How C, Python, Java, Go and Node word the errors that the sandboxes give.
const DENIALS: [&str; 8] = [
    ": Read-only file system",
    "] Read-only file system",
    "Read-only file system (os",
    "(Read-only file system)",
    ": read-only file system",
    "ermission denied",
    "peration not permitted",
    "AccessDeniedException",
];
/// Enough of the previous chunk to find a denial that was split between two.
const OVERLAP: usize = 32;

const NOTE: &str = "\nwf: if a write was denied above, the workflow's stage did it: the project is \
    read-only outside the implement stage. Do not try another way. Put scratch files in $TMPDIR, \
    and make the change in the implement stage. If a tool needs a folder, the person can add it to \
    guard.writablePaths.\n";

pub struct Running {
    child: Child,
    streams: Vec<Stream>,
}

struct Stream {
    from: PipeReader,
    to: File,
    tail: Vec<u8>,
}

pub fn start(command: &mut Command) -> io::Result<Running> {
    let stdout = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let stderr = File::from(io::stderr().as_fd().try_clone_to_owned()?);
    let identity = |file: &File| file.metadata().map(|it| (it.dev(), it.ino())).ok();
    let (from, errors) = io::pipe()?;
    let mut streams = Vec::new();
    if stdout.is_terminal() {
        // Programs behave differently without their terminal.
    } else if identity(&stdout) == identity(&stderr) {
        // One pipe keeps the two in order.
        command.stdout(errors.try_clone()?);
    } else {
        let (from, output) = io::pipe()?;
        command.stdout(output);
        streams.push(Stream { from, to: stdout, tail: Vec::new() });
    }
    streams.push(Stream { from, to: stderr, tail: Vec::new() });
    Ok(Running { child: command.stderr(errors).spawn()?, streams })
}

impl Running {
    pub fn finish(self, level: Level) -> io::Result<i32> {
        let Self { mut child, mut streams } = self;
        // A background job may hold the pipes for ever, so the shell's own end is what counts.
        let (ended, running) = io::pipe()?;
        let waiter = std::thread::spawn(move || {
            let _closed_at_the_end = running;
            child.wait()
        });
        let (mut denied, mut has_ended) = (false, false);
        while !has_ended {
            let pipes = streams.iter().map(|stream| &stream.from).chain([&ended]);
            let mut fds: Vec<_> = pipes.map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
            rustix::io::retry_on_intr(|| poll(&mut fds, None))?;
            let mut ready: Vec<_> = fds.iter().map(|fd| !fd.revents().is_empty()).collect();
            has_ended = ready.pop() == Some(true);
            let mut ready = ready.into_iter();
            streams.retain_mut(|stream| {
                let is_ready = ready.next() == Some(true);
                match stream.pass_on(&mut denied) {
                    Ok(count) => count > 0 || !is_ready,
                    // Closing the pipe tells the command that nobody is reading.
                    Err(_) => false,
                }
            });
        }
        let status = waiter.join().map_err(|_| io::Error::other("lost track of the command"))??;
        if denied && level != Level::None {
            let _ = io::stderr().write_all(NOTE.as_bytes());
        }
        Ok(status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0)))
    }
}

impl Stream {
    /// Copies what is in the pipe now, and returns how much that was.
    fn pass_on(&mut self, denied: &mut bool) -> io::Result<usize> {
        let waiting = rustix::io::ioctl_fionread(&self.from)?;
        let kept = self.tail.len();
        let count = (&self.from).take(waiting).read_to_end(&mut self.tail)?;
        let mut unsent = &self.tail[kept..];
        while !unsent.is_empty() {
            match self.to.write(unsent) {
                Ok(written) => unsent = &unsent[written..],
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    poll(&mut [PollFd::new(&self.to, PollFlags::OUT)], None)?;
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        let shows = |denial: &&str| memchr::memmem::find(&self.tail, denial.as_bytes()).is_some();
        *denied = *denied || DENIALS.iter().any(shows);
        self.tail.drain(..self.tail.len().saturating_sub(OVERLAP));
        Ok(count)
    }
}
