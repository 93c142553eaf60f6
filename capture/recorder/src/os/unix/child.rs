//! The application as our child, with the signals that it would have had without us.
//!
//! Whoever started `clreplay capture -- APP` signals us and means the application. So we survive
//! those signals, and see to it that the application gets each exactly once.

use super::group_probe::GroupProbe;
use super::interrupts::Interrupt;
use super::signals::{self, Mailbox};
use super::{dispositions, exit_status, interrupts};
use rustix::process::Pid;
use signal_hook::consts::{SIGABRT, SIGKILL, SIGTERM, SIGUSR1, SIGUSR2};
use std::collections::VecDeque;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

/// The signals that mean nothing to us, and whatever the application makes of them.
const USER_SIGNALS: [i32; 2] = [SIGUSR1, SIGUSR2];
static USER_MAILBOX: Mailbox = Mailbox::new(&USER_SIGNALS);

/// How long a signal is held before it is passed on. If it went to the whole group, the
/// [`GroupProbe`] has died of it by then.
const FORWARDING_DELAY: Duration = Duration::from_millis(200);

/// A signal that we have caught, and have yet to pass on.
struct PendingSignal {
    signal: i32,
    caught_at: Instant,
}

/// A child process to which our signals are passed on.
pub struct SupervisedChild {
    child: Child,
    /// Its exit status, once it has ended.
    status: Option<u8>,
    has_aborted: bool,
    first_interrupt: Option<Interrupt>,
    /// Oldest first.
    pending: VecDeque<PendingSignal>,
    probe: GroupProbe,
}

impl SupervisedChild {
    /// Starts the command. From here on no interrupt ends this process.
    pub fn spawn(command: &mut Command) -> io::Result<SupervisedChild> {
        dispositions::restore_in_child(command);
        // Before the child exists, so that no signal can end us and leave it behind.
        interrupts::catch();
        USER_MAILBOX.open();
        let probe = GroupProbe::start();
        Ok(SupervisedChild {
            child: command.spawn()?,
            status: None,
            has_aborted: false,
            first_interrupt: None,
            pending: VecDeque::new(),
            probe,
        })
    }

    /// Returns the child's process id.
    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Returns whether the child has ended by `abort`. A script that only passes on the status of
    /// such an end has not.
    pub fn has_aborted(&self) -> bool {
        self.has_aborted
    }

    /// Returns the first interrupt that came while the child ran, whatever it made of that.
    pub fn first_interrupt(&self) -> Option<Interrupt> {
        self.first_interrupt
    }

    /// Returns the child's exit status, once it has ended.
    ///
    /// Call this often, since it also passes signals on. While the child runs, it takes every
    /// interrupt. `others` lists the application's other processes, which get interrupts too: a
    /// script seldom passes them on.
    pub fn poll(&mut self, others: impl FnOnce() -> Vec<u32>) -> Option<u8> {
        if self.status.is_some() {
            return self.status;
        }
        match self.child.try_wait() {
            Ok(None) => {}
            Ok(Some(status)) => {
                self.status = Some(exit_status::of_process(status));
                self.has_aborted = status.signal() == Some(SIGABRT);
            }
            Err(_) => self.status = Some(exit_status::UNKNOWN),
        }
        // Afterwards, so that an interrupt which has just ended the child is not missed.
        self.collect_signals();
        if self.status.is_none()
            && let Some(signal) = self.take_due_signal()
        {
            self.forward(signal, others);
        }
        self.status
    }

    /// Asks the child and these other processes to end, in a way that lets them clean up.
    pub fn ask_to_end(&self, others: &[u32]) {
        self.send(SIGTERM, others);
    }

    /// Ends the child and these other processes at once.
    pub fn kill(&self, others: &[u32]) {
        self.send(SIGKILL, others);
    }

    /// Queues the signals that have arrived since the last call.
    fn collect_signals(&mut self) {
        if let Some(interrupt) = interrupts::take() {
            self.first_interrupt.get_or_insert(interrupt);
            self.queue(interrupt.signal);
        }
        if let Some(signal) = USER_MAILBOX.take() {
            self.queue(signal);
        }
    }

    /// Queues a signal, unless it repeats the last. `timeout` sends one to us and then to the
    /// group.
    fn queue(&mut self, signal: i32) {
        let is_repeat = self
            .pending
            .back()
            .is_some_and(|last| last.signal == signal);
        if !is_repeat {
            let caught_at = Instant::now();
            self.pending.push_back(PendingSignal { signal, caught_at });
        }
    }

    /// Removes and returns the oldest signal, if it has been held for long enough.
    fn take_due_signal(&mut self) -> Option<i32> {
        let is_due = |oldest: &mut PendingSignal| oldest.caught_at.elapsed() > FORWARDING_DELAY;
        self.pending.pop_front_if(is_due).map(|due| due.signal)
    }

    /// Passes a signal on to those who have not had it.
    fn forward(&mut self, signal: i32, others: impl FnOnce() -> Vec<u32>) {
        if self.probe.group_received(signal) {
            if !self.is_in_our_group() {
                self.send(signal, &[]);
            }
        } else if USER_SIGNALS.contains(&signal) {
            // It would kill any other process that does not expect it.
            self.send(signal, &[]);
        } else {
            self.send(signal, &others());
        }
    }

    /// Returns whether a signal to our process group reaches the child, which may have left it.
    fn is_in_our_group(&self) -> bool {
        let group = rustix::process::getpgid(Some(Pid::from_child(&self.child)));
        group == Ok(rustix::process::getpgrp())
    }

    /// Sends a signal once to each of `others`, and then to the child.
    fn send(&self, signal: i32, others: &[u32]) {
        let child = self.child.id();
        for &other in others.iter().filter(|&&other| other != child) {
            signals::send(other, signal);
        }
        // Once the child has ended, its id may belong to a stranger.
        if self.status.is_none() {
            signals::send(child, signal);
        }
    }
}
