//! A child's three standard streams, served from one thread without blocking.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::process::Child;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::{Options, Sink};

pub struct Pipes<'a> {
    stdin: Option<File>,
    unsent: &'a [u8],
    stdout: Stream<'a>,
    stderr: Stream<'a>,
}

#[derive(Default)]
struct Stream<'a> {
    on_line: Option<Sink<'a>>,
    on_output: Option<Sink<'a>>,
    pipe: Option<File>,
    bytes: VecDeque<u8>,
    keep_last: Option<usize>,
}

impl<'a> Pipes<'a> {
    /// Takes the sinks out of `options`.
    pub fn of(child: &mut Child, options: &mut Options<'a>) -> io::Result<Self> {
        let stream = |pipe| Stream { pipe, keep_last: options.keep_last, ..Stream::default() };
        Ok(Self {
            stdin: non_blocking(child.stdin.take())?.filter(|_| !options.stdin.is_empty()),
            unsent: options.stdin,
            stdout: Stream {
                on_line: options.on_line.take(),
                on_output: options.on_output.take(),
                ..stream(non_blocking(child.stdout.take())?)
            },
            stderr: stream(non_blocking(child.stderr.take())?),
        })
    }

    pub fn any_open(&self) -> bool {
        self.stdin.is_some() || self.stdout.pipe.is_some() || self.stderr.pipe.is_some()
    }

    /// Moves whatever is ready within `patience`; false if nothing was.
    pub fn exchange(&mut self, patience: Duration) -> io::Result<bool> {
        let mut watched = Vec::new();
        for pipe in [&self.stdout.pipe, &self.stderr.pipe].into_iter().flatten() {
            watched.push(PollFd::new(pipe, PollFlags::IN));
        }
        if let Some(pipe) = &self.stdin {
            watched.push(PollFd::new(pipe, PollFlags::OUT));
        }
        match poll(&mut watched, Timespec::try_from(patience).ok().as_ref()) {
            Ok(0) => return Ok(false),
            Ok(_) | Err(rustix::io::Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        self.send();
        self.stdout.read()?;
        self.stderr.read()?;
        Ok(true)
    }

    fn send(&mut self) {
        let Some(stdin) = &mut self.stdin else { return };
        match stdin.write(self.unsent) {
            Ok(written) => self.unsent = &self.unsent[written..],
            Err(error) if is_not_ready(&error) => {}
            // The child has stopped reading; how it ends will say whether that matters.
            Err(_) => self.unsent = &[],
        }
        if self.unsent.is_empty() {
            self.stdin = None;
        }
    }

    /// Standard output and standard error. A last line with no line feed still reaches the sink.
    pub fn into_output(mut self) -> (Vec<u8>, Vec<u8>) {
        if let Some(on_line) = &mut self.stdout.on_line
            && !self.stdout.bytes.is_empty()
        {
            on_line(self.stdout.bytes.make_contiguous());
            self.stdout.bytes.clear();
        }
        (self.stdout.bytes.into(), self.stderr.bytes.into())
    }
}

impl Stream<'_> {
    fn read(&mut self) -> io::Result<()> {
        let Some(pipe) = &mut self.pipe else { return Ok(()) };
        let mut buffer = [0; 1 << 16];
        let chunk = match pipe.read(&mut buffer) {
            Ok(0) => {
                self.pipe = None;
                return Ok(());
            }
            Ok(count) => &buffer[..count],
            Err(error) if is_not_ready(&error) => return Ok(()),
            Err(error) => return Err(error),
        };
        if let Some(on_output) = &mut self.on_output {
            on_output(chunk);
        }
        let Some(on_line) = &mut self.on_line else {
            self.bytes.extend(chunk);
            if let Some(keep) = self.keep_last {
                self.bytes.drain(..self.bytes.len().saturating_sub(keep));
            }
            return Ok(());
        };
        for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
            self.bytes.extend(piece);
            if let Some(line) = self.bytes.make_contiguous().strip_suffix(b"\n") {
                on_line(line);
                self.bytes.clear();
            }
        }
        Ok(())
    }
}

fn non_blocking(pipe: Option<impl Into<OwnedFd>>) -> io::Result<Option<File>> {
    let Some(pipe) = pipe else { return Ok(None) };
    let file = File::from(pipe.into());
    rustix::io::ioctl_fionbio(&file, true)?;
    Ok(Some(file))
}

fn is_not_ready(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted)
}
