//! Finishing staged launches: on a background thread, on an application's thread that is about to
//! learn of a kernel's end, and as the process exits.

use super::driver::{Driver, Event};
use super::protocol::Protocol;
use super::staged_index::{Among, Place, Placed};
use super::staged_launch::{Advance, StagedLaunch};
use super::timeouts::Timeout;
use super::waiting::Wait;
use crate::cl::EventState;
use std::time::Duration;

/// The thread pauses for this fraction of the time since the number of launches last changed,
/// within these bounds. So it answers quickly while launches flow, and costs little otherwise.
const PAUSE_DIVISOR: u32 = 16;
const SHORTEST_PAUSE: Duration = Duration::from_micros(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(2);
/// In a long round, the thread returns to where it last got on after this many launches. It goes on
/// from there until so many in a row have not advanced.
const LOOKS_BETWEEN_RETURNS: usize = 64;
const MISSES_PER_RETURN: usize = 8;
/// How long into the exit we wait for running kernels, and how long for our thread to stop.
const EXIT_KERNEL_TIMEOUT: Duration = Duration::from_secs(2);
const EXIT_THREAD_TIMEOUT: Duration = Duration::from_secs(10);
const EXIT_POLL: Duration = Duration::from_millis(1);

impl<D: Driver> Protocol<D> {
    /// Advances the staged launches until none is left. This is the background thread.
    pub fn run_background(&self) {
        let mut last_count = 0;
        let mut last_change = self.driver.now();
        let mut last_advanced = Place::MIN;
        while let Some(count) = self.staged.count_or_end_thread() {
            if count != last_count {
                last_count = count;
                last_change = self.driver.now();
            }
            self.go_round(&mut last_advanced);
            let pause = (self.driver.now() - last_change) / PAUSE_DIVISOR;
            self.driver
                .sleep(pause.clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
        }
    }

    /// Takes one step in each launch that is at the front.
    ///
    /// There may be many, in an out-of-order queue or in queues of their own. They mostly become
    /// ready in the order in which they were made, and each must not wait for a whole round.
    fn go_round(&self, last_advanced: &mut Place) {
        let fronts = self.staged.iter_from(Place::MIN, Among::Fronts);
        for (looks, placed) in (1..).zip(fronts) {
            if self.advance(&placed) {
                *last_advanced = placed.place;
            }
            if looks % LOOKS_BETWEEN_RETURNS == 0 {
                self.return_to(last_advanced);
            }
        }
    }

    fn return_to(&self, last_advanced: &mut Place) {
        let mut misses = 0;
        for placed in self.staged.iter_from(*last_advanced, Among::Fronts) {
            if self.advance(&placed) {
                *last_advanced = placed.place;
                misses = 0;
            } else {
                misses += 1;
            }
            if misses == MISSES_PER_RETURN {
                return;
            }
        }
    }

    /// Lets every waiting kernel go. This is for a background thread that cannot go on.
    pub fn abandon_staged(&self) {
        self.staged.abandon_all();
    }

    /// Saves the outputs of every staged kernel that has ended.
    ///
    /// This must run before the application learns of a kernel's end, since it may then overwrite
    /// the outputs, free them, or exit.
    #[inline]
    pub fn catch_up(&self) {
        // Inside a callback, asking about an event can deadlock the driver.
        if !self.staged.is_empty() && !self.driver.is_in_callback() {
            self.finish_ended();
        }
    }

    fn finish_ended(&self) {
        for placed in self.staged.iter_from(Place::MIN, Among::Released) {
            self.wait_for_outputs_if_ended(&placed.launch);
            self.advance(&placed);
        }
    }

    fn wait_for_outputs_if_ended(&self, launch: &StagedLaunch<D>) {
        let must_wait = !launch.is_overdue() && launch.kernel().state() != EventState::Running;
        if !must_wait {
            return;
        }
        let wait = Wait::begin(&self.driver, None, Timeout::for_reads(launch.bytes));
        if wait.for_event(launch.outputs_read()).is_err() {
            launch.note_overdue();
        }
    }

    /// Takes a launch's next step if that needs no waiting, and returns whether it did.
    fn advance(&self, placed: &Placed<D>) -> bool {
        let launch = &placed.launch;
        match launch.advance() {
            Advance::Released(gate) => {
                // Whoever learns of the kernel's end must find the launch among the released ones.
                self.staged.release(placed);
                // Opening the gate may run callbacks, which come back here.
                drop(gate);
            }
            Advance::Finished => {
                if let Some(mark) = launch.mark {
                    self.activity(launch.queue).note_ended(mark);
                }
                self.staged.remove(placed);
                self.release_ended_events();
            }
            Advance::Pending | Advance::AlreadyFinished => return false,
        }
        true
    }

    /// Gives running kernels a moment to end, and stops the background thread before the driver is
    /// torn down.
    pub fn before_exit(&self) {
        let start = self.driver.now();
        let wait_while = |timeout: Duration, condition: &dyn Fn() -> bool| {
            while condition() && self.driver.now() - start < timeout {
                self.driver.sleep(EXIT_POLL);
            }
        };
        let may_finish = || !self.staged.is_empty() && !self.driver.has_pending_user_event();
        wait_while(EXIT_KERNEL_TIMEOUT, &may_finish);
        self.staged.close();
        wait_while(EXIT_THREAD_TIMEOUT, &|| self.staged.has_thread());
        // A driver may finish its queues as it goes, and would wait for our gates.
        self.staged.abandon_all();
    }
}
