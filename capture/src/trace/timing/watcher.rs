//! Looks for ended commands when the application's calls give no chance to: on a thread of ours,
//! and once more at the exit.

use super::running::{Depth, RunningCommands};
use crate::api::guarded;
use crate::cl;
use crate::os::{self, Slot};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Once, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// The thread pauses this many times as long as it has looked, within the next two limits. So it
/// takes a small part of a core, however many commands there are.
const PAUSE_PER_LOOK: u32 = 10;
const MIN_PAUSE: Duration = Duration::from_millis(1);
const MAX_PAUSE: Duration = Duration::from_millis(200);
/// How long the exit waits for the thread, which may be inside a destructor of the application's.
const EXIT_TIMEOUT: Duration = Duration::from_secs(1);

/// The watcher that looks at this process's exit.
static AT_EXIT: Slot<Watcher> = Slot::new();

/// The running commands, with the thread that can be woken to look at them.
pub struct Watcher {
    pub commands: RunningCommands,
    /// The thread, once it has been needed. It is `None` if it could not be started.
    thread: OnceLock<Option<Thread>>,
    /// Whether the thread may be inside the driver.
    is_looking: AtomicBool,
    is_exiting: AtomicBool,
}

impl Watcher {
    pub fn new(commands: RunningCommands) -> Watcher {
        Watcher {
            commands,
            thread: OnceLock::new(),
            is_looking: AtomicBool::new(false),
            is_exiting: AtomicBool::new(false),
        }
    }

    /// Has the thread look until no command is left.
    pub fn wake(&'static self) {
        if self.commands.is_empty() {
            return;
        }
        if let Some(thread) = self.thread.get_or_init(|| self.spawn()) {
            thread.unpark();
        }
    }

    /// Arranges the last look.
    ///
    /// Exit handlers run in the reverse order of their registration, and ours must run before the
    /// driver's. So this is called only once the driver has taken a command.
    pub fn look_at_exit(&'static self) {
        static REGISTERED: Once = Once::new();
        if AT_EXIT.get().is_none() {
            AT_EXIT.set(Some(self));
            REGISTERED.call_once(|| os::at_exit(on_exit));
        }
    }

    fn spawn(&'static self) -> Option<Thread> {
        let builder = thread::Builder::new().name("clreplay".into());
        let spawned = os::without_signals(|| builder.spawn(|| guarded(|| self.watch())));
        Some(spawned.ok()?.thread().clone())
    }

    fn watch(&self) {
        loop {
            // Each side sets its flag before it reads the other's, so they never both go on.
            self.is_looking.store(true, SeqCst);
            if self.is_exiting.load(SeqCst) {
                self.is_looking.store(false, SeqCst);
                return;
            }
            let start = Instant::now();
            self.commands.report_ended(Depth::All);
            self.is_looking.store(false, SeqCst);

            thread::sleep((start.elapsed() * PAUSE_PER_LOOK).clamp(MIN_PAUSE, MAX_PAUSE));
            if self.commands.is_empty() {
                thread::park();
            }
        }
    }

    fn look_for_the_last_time(&self) {
        // The thread must be out of the driver before that is taken down.
        self.is_exiting.store(true, SeqCst);
        let start = Instant::now();
        while self.is_looking.load(SeqCst) && start.elapsed() < EXIT_TIMEOUT {
            thread::sleep(MIN_PAUSE);
        }
        if cl::is_in_callback() {
            return;
        }
        // An application may exit as soon as its last callback has told it to, before that returns.
        self.commands.forget_callbacks();
        self.commands.report_ended(Depth::All);
    }
}

extern "C" fn on_exit() {
    if let Some(watcher) = AT_EXIT.get() {
        guarded(|| watcher.look_for_the_last_time());
    }
}

/// Keeps the child of a `fork` from looking at its parent's commands when it exits.
pub fn after_fork() {
    AT_EXIT.set(None);
}
