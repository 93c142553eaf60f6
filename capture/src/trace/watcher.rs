//! Looks for ended commands when the application's calls give no chance to: on a thread of ours,
//! and once more at the exit.

use crate::api::guarded;
use crate::cl;
use crate::os::{self, Slot};
use clreplay_wire::mutex::lock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, Once, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// The thread pauses this many times as long as it has looked, within the next two limits. So it
/// takes a small part of a core, however many commands there are.
const PAUSE_PER_LOOK: u32 = 10;
const MIN_PAUSE: Duration = Duration::from_millis(1);
const MAX_PAUSE: Duration = Duration::from_millis(200);
/// How long the exit waits for the thread, which may be inside a destructor of the application's.
const EXIT_TIMEOUT: Duration = Duration::from_secs(1);

/// The watcher that was the last to arrange a look at this process's exit.
static AT_EXIT: Slot<Watcher> = Slot::new();

/// Commands of which we hold events, and that have not been seen to end.
pub trait Outstanding: Sync {
    fn is_empty(&self) -> bool;
    /// Deals with all those that have ended.
    fn look(&self);
    /// Does so for the last time.
    fn look_at_exit(&self);
}

/// Some commands, with the thread that can be woken to look at them.
pub struct Watcher {
    commands: &'static dyn Outstanding,
    /// Once it has arranged its look at the exit: the watcher that had done so before it.
    earlier_at_exit: OnceLock<Option<&'static Watcher>>,
    /// The thread, once it has been needed. It is `None` if it could not be started.
    thread: OnceLock<Option<Thread>>,
    /// Whether the thread may be inside the driver.
    is_looking: AtomicBool,
    is_exiting: AtomicBool,
}

impl Watcher {
    pub fn new(commands: &'static dyn Outstanding) -> Watcher {
        Watcher {
            commands,
            earlier_at_exit: OnceLock::new(),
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
        static ARRANGING: Mutex<()> = Mutex::new(());
        self.earlier_at_exit.get_or_init(|| {
            let _one_thread = lock(&ARRANGING);
            let earlier = AT_EXIT.get();
            AT_EXIT.set(Some(self));
            REGISTERED.call_once(|| os::at_exit(on_exit));
            earlier
        });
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
            self.commands.look();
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
        if !cl::is_in_callback() {
            self.commands.look_at_exit();
        }
    }
}

extern "C" fn on_exit() {
    let earlier = |watcher: &&Watcher| *watcher.earlier_at_exit.get()?;
    for watcher in std::iter::successors(AT_EXIT.get(), earlier) {
        guarded(|| watcher.look_for_the_last_time());
    }
}

/// Keeps the child of a `fork` from looking at its parent's commands when it exits.
pub fn after_fork() {
    AT_EXIT.set(None);
}
