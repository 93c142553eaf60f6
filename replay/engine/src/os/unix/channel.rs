//! The channel between a worker and its parent: a socket that is the worker's standard input.

use std::io::{self, BufReader, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::{Child, Command};
use std::time::Duration;

/// The shortest timeout that a socket takes. It refuses a timeout of zero.
const SHORTEST_TIMEOUT: Duration = Duration::from_micros(1);

/// One end of a two-way stream of bytes between a worker and its parent.
///
/// Once the process at the other end has gone, a read finds the end of the stream.
pub(crate) struct WorkerChannel(BufReader<UnixStream>);

impl WorkerChannel {
    /// Starts a worker, and returns it with the parent's end of its channel.
    ///
    /// It consumes the command, which holds a copy of the worker's end. That copy would keep the
    /// channel open after the worker has died.
    pub(crate) fn spawn(mut command: Command) -> io::Result<(Child, WorkerChannel)> {
        let (parent_end, worker_end) = UnixStream::pair()?;
        let child = command.stdin(OwnedFd::from(worker_end)).spawn()?;
        Ok((child, WorkerChannel(BufReader::new(parent_end))))
    }

    /// Returns the worker's end, in a process that [`WorkerChannel::spawn`] has started.
    pub(crate) fn to_parent() -> io::Result<WorkerChannel> {
        let socket = io::stdin().as_fd().try_clone_to_owned()?;
        Ok(WorkerChannel(BufReader::new(socket.into())))
    }

    /// Makes each later read fail with [`io::ErrorKind::TimedOut`] if nothing comes in time.
    pub(crate) fn set_timeout(&mut self, timeout: Duration) -> io::Result<()> {
        let socket = self.0.get_ref();
        socket.set_read_timeout(Some(timeout.max(SHORTEST_TIMEOUT)))
    }
}

impl Read for WorkerChannel {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| match error.kind() {
            // This is how a socket reports that its timeout has expired.
            io::ErrorKind::WouldBlock => io::ErrorKind::TimedOut.into(),
            _ => error,
        })
    }
}

impl Write for WorkerChannel {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.get_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.get_mut().flush()
    }
}
