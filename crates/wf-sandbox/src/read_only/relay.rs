//! Passes a command's output on, and watches it for a denied write or a failed connection.
//!
//! The exit status does not show a denial, and after `2>&1` the complaint is on stdout, so both
//! streams are watched.

use std::fs::File;
use std::io::{self, IsTerminal, PipeReader, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command};
use std::{iter, thread};

use memchr::memmem;
use rustix::event::{PollFd, PollFlags, poll};

/// How C, Python, Java, Go and Node word the errors that the sandboxes give. Two lack their first
/// letter, which may be a capital or not.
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
/// How the C library, curl, Node, Go, Java and common clients word a connection that was not made.
const FAILED_CONNECTIONS: [&str; 16] = [
    "etwork is unreachable",
    "onnection refused",
    "failure in name resolution",
    "Name or service not known",
    "nodename nor servname",
    "t resolve host",
    "ailed to connect to",
    "annot connect to",
    "error connecting to",
    "no such host",
    "fetch failed",
    "UnknownHostException",
    "ENETUNREACH",
    "ECONNREFUSED",
    "EAI_AGAIN",
    "ENOTFOUND",
];
/// This much of each chunk is kept, to find a sign that is split between two chunks.
const OVERLAP_BYTES: usize = 32;

/// What the output has shown.
#[derive(Default)]
pub struct Signs {
    pub denial: bool,
    pub failed_connection: bool,
}

pub struct Running {
    child: Child,
    streams: Vec<Stream>,
}

/// Starts `command` with its output in pipes.
///
/// The command is taken by value because it holds the pipes' writing ends, which must be closed.
pub fn start(mut command: Command) -> io::Result<Running> {
    let stdout = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let stderr = File::from(io::stderr().as_fd().try_clone_to_owned()?);
    let (stderr_reader, stderr_writer) = io::pipe()?;
    let mut streams = Vec::new();
    if stdout.is_terminal() {
        // The command keeps the terminal, because programs behave differently without one.
    } else if file_id(&stdout) == file_id(&stderr) {
        // Both go to one place, and a single pipe keeps them in order.
        command.stdout(stderr_writer.try_clone()?);
    } else {
        let (stdout_reader, stdout_writer) = io::pipe()?;
        command.stdout(stdout_writer);
        streams.push(Stream { source: stdout_reader, destination: stdout, buffer: Vec::new() });
    }
    command.stderr(stderr_writer);
    streams.push(Stream { source: stderr_reader, destination: stderr, buffer: Vec::new() });
    Ok(Running { child: command.spawn()?, streams })
}

/// The device and inode of `file`.
fn file_id(file: &File) -> Option<(u64, u64)> {
    let metadata = file.metadata().ok()?;
    Some((metadata.dev(), metadata.ino()))
}

impl Running {
    /// Passes output on until the shell ends, and returns its status.
    pub fn wait(self) -> io::Result<(i32, Signs)> {
        let Self { mut child, mut streams } = self;
        // A background job may hold the output pipes for ever, so their end is not waited for.
        // A thread waits for the shell and then closes a further pipe, which `poll` can see.
        let (exit_reader, exit_writer) = io::pipe()?;
        let waiter = thread::spawn(move || {
            let status = child.wait();
            drop(exit_writer);
            status
        });

        let mut signs = Signs::default();
        let mut shell_has_ended = false;
        while !shell_has_ended {
            let sources = streams.iter().map(|stream| &stream.source);
            let mut ready = wait_for_any(iter::once(&exit_reader).chain(sources))?.into_iter();
            shell_has_ended = ready.next() == Some(true);
            // Every stream is read, since the shell may have written to any just before it ended.
            streams.retain_mut(|stream| {
                // A pipe that is ready and empty has been closed. One whose output cannot be passed
                // on is dropped too, which tells a command that is still writing that nobody reads.
                let is_ready = ready.next() == Some(true);
                stream.pass_on(&mut signs).is_ok_and(|count| count > 0 || !is_ready)
            });
        }
        let status = waiter.join().map_err(|_| io::Error::other("lost track of the command"))??;
        let status = status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0));
        Ok((status, signs))
    }
}

/// Blocks until one of `pipes` has data or is closed, and tells of each whether that is so.
fn wait_for_any<'a>(pipes: impl Iterator<Item = &'a PipeReader>) -> io::Result<Vec<bool>> {
    let mut pipes: Vec<_> = pipes.map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
    rustix::io::retry_on_intr(|| poll(&mut pipes, None))?;
    Ok(pipes.iter().map(|pipe| !pipe.revents().is_empty()).collect())
}

struct Stream {
    source: PipeReader,
    destination: File,
    /// The end of what has been passed on, followed by the chunk being passed on.
    buffer: Vec<u8>,
}

impl Stream {
    /// Passes on what is in the pipe now, without waiting for more, and returns how much that was.
    fn pass_on(&mut self, signs: &mut Signs) -> io::Result<usize> {
        let available = rustix::io::ioctl_fionread(&self.source)?;
        let chunk_start = self.buffer.len();
        let byte_count = (&self.source).take(available).read_to_end(&mut self.buffer)?;
        write_all_waiting(&self.destination, &self.buffer[chunk_start..])?;
        signs.denial |= contains_any(&self.buffer, &DENIALS);
        signs.failed_connection |= contains_any(&self.buffer, &FAILED_CONNECTIONS);
        let overlap_start = self.buffer.len().saturating_sub(OVERLAP_BYTES);
        self.buffer.drain(..overlap_start);
        Ok(byte_count)
    }
}

fn contains_any(output: &[u8], signs: &[&str]) -> bool {
    signs.iter().any(|sign| memmem::find(output, sign.as_bytes()).is_some())
}

/// Like `write_all`, but waits for room if the caller has made `file` non-blocking, as Node does.
fn write_all_waiting(mut file: &File, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        match file.write(bytes) {
            Ok(written) => bytes = &bytes[written..],
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                poll(&mut [PollFd::new(file, PollFlags::OUT)], None)?;
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
