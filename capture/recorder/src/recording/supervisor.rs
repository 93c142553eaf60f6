//! The loop that runs beside the application: it seals, passes signals on, and decides when the
//! application is over.
//!
//! That is not simply when our child ends. The child may be a script that has left the real
//! application running in the background, so two kinds of process are waited for as well:
//!
//! - *members*, which have joined the capture by using OpenCL, for as long as they run;
//! - *orphans*, which have the capture's variables but have not joined, for a short time. They may
//!   be about to join, or be daemons that never will.

use super::event::Event;
use super::stop::{self, WhenSaved};
use crate::launcher::{Running, Warning};
use crate::os::interrupts::Interrupt;
use crate::os::{self, interrupts};
use crate::seal::Sealer;
use clreplay_wire::settings::OUTPUT;
use clreplay_wire::spool::{Control, Ending, Member};
use std::thread;
use std::time::{Duration, Instant};

/// How long an application that we have asked to end has to do so, before it is killed.
const TIME_TO_END: Duration = Duration::from_secs(3);
/// How long an orphan has to join the capture.
const TIME_TO_JOIN: Duration = Duration::from_secs(3);
/// How long a driver's clean-up may hold a member's liveness lock after the process has ended.
const TIME_TO_UNLOCK: Duration = Duration::from_millis(200);
/// How long nothing must have arrived before the user is told which member we are waiting for.
const SILENCE_BEFORE_NOTICE: Duration = Duration::from_secs(1);

/// While nothing arrives, each sleep is the length of the silence divided by this, within the two
/// limits below. So a busy application is followed closely, and a quiet one costs little.
const SLEEP_DIVISOR: u32 = 8;
const SHORTEST_SLEEP: Duration = Duration::from_millis(2);
const LONGEST_SLEEP: Duration = Duration::from_millis(20);

/// The state of the loop.
pub struct Supervisor<'a> {
    application: &'a mut Running,
    sealer: &'a mut Sealer,
    when_saved: WhenSaved,
    on_event: &'a mut dyn FnMut(Event),
    /// When the sealer last found work.
    last_arrival: Instant,
    /// When we asked the application to end.
    stopped_at: Option<Instant>,
    /// Since when neither our child nor a member on this machine has been running.
    no_member_since: Option<Instant>,
    /// Whether a member has run on after our child.
    has_waited_for_member: bool,
    /// Whether the user has been told that we are waiting for a member.
    has_announced_wait: bool,
}

impl<'a> Supervisor<'a> {
    /// Prepares to supervise a child that has just started.
    pub fn new(
        application: &'a mut Running,
        sealer: &'a mut Sealer,
        when_saved: WhenSaved,
        on_event: &'a mut dyn FnMut(Event),
    ) -> Supervisor<'a> {
        Supervisor {
            application,
            sealer,
            when_saved,
            on_event,
            last_arrival: Instant::now(),
            stopped_at: None,
            no_member_since: None,
            has_waited_for_member: false,
            has_announced_wait: false,
        }
    }

    /// Runs until the application is over. Returns how it ended.
    pub fn run(mut self) -> Ending {
        let child = self.application.child.pid();
        self.sealer.spool().control().set_child(child);
        loop {
            let found_work = self.sealer.step();
            let ending = self.poll_application();
            for warning in self.application.take_warnings() {
                self.record_warning(&warning);
                (self.on_event)(Event::Warning(warning));
            }
            if let Some(ending) = ending {
                return ending;
            }
            if self.when_saved == WhenSaved::Stop {
                self.stop_once_saved();
            }
            if found_work {
                self.last_arrival = Instant::now();
            } else {
                let sleep = self.last_arrival.elapsed() / SLEEP_DIVISOR;
                thread::sleep(sleep.clamp(SHORTEST_SLEEP, LONGEST_SLEEP));
            }
        }
    }

    /// Keeps a warning for the bundle, if it bears on what was captured.
    fn record_warning(&mut self, warning: &Warning) {
        if matches!(warning, Warning::Refusal(_)) {
            return;
        }
        if matches!(warning, Warning::Unreached(process) if process.came_after_removal()) {
            self.sealer.spool().control().set(Control::MissedLibrary, 1);
        }
        self.sealer.keep_warning(warning.to_string());
    }

    /// Writes an interrupt to the spool at once, since a kill of this process often follows.
    fn record_interrupt(&self, interrupt: Option<Interrupt>) {
        let control = self.sealer.spool().control();
        if let Some(interrupt) = interrupt
            && control.get(Control::Interrupt) == 0
        {
            control.set(Control::Interrupt, interrupt.exit_status().into());
        }
    }

    /// Returns the ending, once the child has ended and no other process is worth waiting for.
    fn poll_application(&mut self) -> Option<Ending> {
        let spool = self.sealer.spool();
        let child_status = self.application.child.poll(|| spool.running_pids());
        self.record_interrupt(self.application.child.first_interrupt());
        let child_status = child_status?;
        let has_aborted = self.application.child.has_aborted();
        spool
            .control()
            .set(Control::ChildAborted, has_aborted.into());
        let members = spool.running_pids();

        let is_over = if members.is_empty() {
            self.is_over_without_members(child_status)
        } else {
            self.no_member_since = None;
            self.has_waited_for_member = true;
            false
        };
        // With the child gone, an interrupt means that we should stop waiting. It may also have
        // reached the members that ran on.
        let interrupt = interrupts::take();
        if self.has_waited_for_member {
            self.record_interrupt(interrupt);
        }
        if is_over || interrupt.is_some() {
            return Some(match self.stopped_at {
                Some(_) => Ending::Stopped,
                None => Ending::Exited {
                    pid: self.application.child.pid(),
                    status: child_status,
                },
            });
        }
        if let Some(&pid) = members.first() {
            self.announce_wait(pid);
        }
        None
    }

    /// Decides whether the application is over, given that neither the child nor a member runs.
    fn is_over_without_members(&mut self, child_status: u8) -> bool {
        let waited = self
            .no_member_since
            .get_or_insert_with(Instant::now)
            .elapsed();
        // While a lock is held, the sealer takes its process for running, and leaves the spool.
        if waited <= TIME_TO_UNLOCK && self.is_any_lock_held() {
            return false;
        }
        // An application that has failed or was stopped is not about to begin its work.
        if child_status != 0 || self.stopped_at.is_some() {
            return true;
        }
        let Some(pid) = self.find_orphan() else {
            return true;
        };
        if waited <= TIME_TO_JOIN {
            return false;
        }
        (self.on_event)(Event::AbandonedProcess { pid });
        self.sealer.keep_warning(format!(
            "the application left a process running (pid {pid}); if that launched kernels later, \
             they are not here"
        ));
        true
    }

    /// Returns whether any member's liveness lock is held, even by a process that we cannot name.
    fn is_any_lock_held(&self) -> bool {
        self.sealer.spool().members().iter().any(Member::is_running)
    }

    /// Returns a process that has inherited this capture's variables.
    fn find_orphan(&self) -> Option<u32> {
        let bundle = self.sealer.spool().settings().marked_output();
        os::processes_with_variable(OUTPUT, &bundle)
            .first()
            .copied()
    }

    /// Tells the user, once, that we wait for a member, if that has been quiet for a while.
    fn announce_wait(&mut self, pid: u32) {
        if !self.has_announced_wait && self.last_arrival.elapsed() > SILENCE_BEFORE_NOTICE {
            self.has_announced_wait = true;
            (self.on_event)(Event::WaitingForProcess { pid });
        }
    }

    /// Asks the application to end once its selection is saved, and kills it if it does not.
    fn stop_once_saved(&mut self) {
        let spool = self.sealer.spool();
        if let Some(stopped_at) = self.stopped_at {
            if stopped_at.elapsed() > TIME_TO_END {
                self.application.child.kill(&spool.running_pids());
            }
        } else if stop::is_saved(&spool.settings().selection, &spool.members()) {
            (self.on_event)(Event::Stopping);
            self.application.child.ask_to_end(&spool.running_pids());
            self.stopped_at = Some(Instant::now());
        }
    }
}
