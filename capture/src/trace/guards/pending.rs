//! The checks whose commands have not been seen to end, and the reports of those that have.

use super::blame::Finding;
use super::check::{Check, Outcome, Part};
use super::ledger::Ledger;
use super::order::Command;
use crate::api::Handle;
use crate::cl::{self, Event};
use crate::objects::{events, queues};
use crate::trace::watcher::Outstanding;
use clreplay_wire::mutex::lock;
use clreplay_wire::trace::{Record, Sender, Unwatched};
use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed, Ordering::SeqCst};
use std::sync::{Arc, Mutex, TryLockError};
use std::time::{Duration, Instant};

/// How many checks may be pending, and how much host memory they may take.
const MAX_CHECKS: usize = 1024;
const MAX_BYTES: usize = 512 << 20;
/// How long we wait for a check. The application did not ask to wait, and may be holding it up.
const TIMEOUT: Duration = Duration::from_secs(2);
/// How long the exit waits for checks.
const EXIT_TIMEOUT: Duration = Duration::from_millis(100);

/// One launch's check.
struct Entry {
    command: Arc<Command>,
    parts: Vec<Part>,
    /// It is taken out to be judged.
    check: Mutex<Option<Check>>,
}

impl Entry {
    fn is_running(&self) -> bool {
        lock(&self.check).as_ref().is_some_and(Check::is_running)
    }
}

/// The checks of one process.
pub struct Pending {
    sender: &'static Sender,
    pub ledger: Mutex<Ledger>,
    /// By the times at which their launches' calls began.
    entries: Mutex<BTreeMap<u64, Arc<Entry>>>,
    bytes: AtomicUsize,
    /// The findings that wait for rivals. Only the thread that holds them judges, since the checks
    /// of one queue must be judged in their order.
    unripe: Mutex<Vec<Finding>>,
    /// Whether a wait has expired, and no check has ended since.
    is_stuck: AtomicBool,
    /// Whether the application has set a callback for an event.
    has_callbacks: AtomicBool,
    /// Whether a user event has failed. Intel's runtime then skips the commands behind it, ours among
    /// them, and calls them complete. So no check can be trusted from then on.
    has_failed_event: AtomicBool,
    told: Mutex<BTreeSet<Unwatched>>,
}

impl Pending {
    pub fn new(sender: &'static Sender) -> Pending {
        Pending {
            sender,
            ledger: Mutex::default(),
            entries: Mutex::default(),
            bytes: AtomicUsize::new(0),
            unripe: Mutex::default(),
            is_stuck: AtomicBool::new(false),
            has_callbacks: AtomicBool::new(false),
            has_failed_event: AtomicBool::new(false),
            told: Mutex::default(),
        }
    }

    /// Tells the collector what was not watched, unless it has been told.
    pub fn tell(&self, unwatched: Unwatched) {
        if lock(&self.told).insert(unwatched.clone()) {
            self.sender.send(&Record::Unwatched(unwatched));
        }
    }

    pub fn add(&self, command: Arc<Command>, parts: Vec<Part>, check: Check) {
        self.bytes.fetch_add(check.bytes(), Relaxed);
        let began = command.began;
        let check = Mutex::new(Some(check));
        lock(&self.entries).insert(
            began,
            Arc::new(Entry {
                command,
                parts,
                check,
            }),
        );
    }

    /// Closes watches that will not be judged, or have been.
    fn close(&self, parts: &[Part]) {
        let mut ledger = lock(&self.ledger);
        for part in parts {
            ledger.remove_watch(&part.watch);
        }
    }

    /// Gives up the watches of a launch, and says why.
    pub fn abandon(&self, parts: &[Part], why: Unwatched) {
        for part in parts {
            part.abandon();
        }
        self.close(parts);
        self.tell(why);
    }

    /// Gives up the watches of a launch that the driver has refused.
    pub fn withdraw(&self, parts: &[Part]) {
        for part in parts {
            part.watch.suspect.is_innocent.get_or_init(|| true);
            part.abandon();
        }
        self.close(parts);
    }

    fn entry_of(&self, command: &Command) -> Option<Arc<Entry>> {
        lock(&self.entries).get(&command.began).cloned()
    }

    /// Returns the events that end a launch's check, if that is pending.
    pub fn events_of(&self, command: &Command) -> Vec<Event> {
        let entry = self.entry_of(command);
        let events = entry.and_then(|entry| lock(&entry.check).as_ref().map(Check::events));
        events.unwrap_or_default()
    }

    /// Waits for the check of a launch that has ended, since the application may now change the
    /// memory, or exit.
    pub fn settle(&self, command: &Command) {
        if let Some(entry) = self.entry_of(command) {
            self.wait_for(&entry);
        }
    }

    /// Does the same for a queue whose `clFinish`, which began at this time, has returned. Some
    /// drivers return before commands that were flushed earlier have ended.
    pub fn settle_queue(&self, queue: Handle, time: u64) {
        let is_finished =
            |it: &&Arc<Entry>| it.command.queue == queue && it.command.returned_before(time);
        let last = lock(&self.entries).values().rfind(is_finished).cloned();
        if let Some(last) = last {
            self.wait_for(&last);
        }
    }

    pub fn note_callback(&self) {
        self.has_callbacks.store(true, Relaxed);
    }

    /// Notes that a user event is about to fail.
    pub fn note_failing_event(&self) {
        self.has_failed_event.store(true, SeqCst);
    }

    /// Waits without a limit for the checks of the launches that may write to an allocation.
    pub fn wait_for_allocation(&self, address: u64) {
        let entries: Vec<_> = lock(&self.entries).values().cloned().collect();
        for entry in entries {
            if entry
                .parts
                .iter()
                .any(|it| it.target.memory.handle == address)
            {
                let events = self.events_of(&entry.command);
                // A launch that has failed is the application's affair.
                let _ = cl::wait_for(&Vec::from_iter(events.iter().map(Event::as_ref)));
            }
        }
    }

    /// Returns whether there is room for another check, after waiting for the oldest if need be.
    pub fn make_room(&self) -> bool {
        loop {
            let entries = lock(&self.entries);
            if entries.len() < MAX_CHECKS && self.bytes.load(Relaxed) < MAX_BYTES {
                return true;
            }
            let Some(oldest) = entries.values().next().cloned() else {
                return true;
            };
            drop(entries);
            if events::user_events_pending() || !self.wait_for(&oldest) || !self.judge_ended() {
                return false;
            }
        }
    }

    /// Waits for a check if that is safe, and returns whether it has ended.
    fn wait_for(&self, entry: &Entry) -> bool {
        if cl::is_in_callback() {
            return false;
        }
        if !entry.is_running() {
            return true;
        }
        // A queue that the application has released was flushed by that.
        if let Some(last) = self.events_of(&entry.command).last()
            && queues::get(entry.command.queue).is_some()
            && let Ok(queue) = last.as_ref().queue()
        {
            queue.flush();
        }
        self.poll(|| !entry.is_running())
    }

    /// Waits until a condition holds, and returns whether it does.
    fn poll(&self, condition: impl Fn() -> bool) -> bool {
        let start = Instant::now();
        while !condition() {
            if start.elapsed() > TIMEOUT {
                self.is_stuck.store(true, Relaxed);
            }
            // A callback may have the thread that the driver needs, and be waiting for this one.
            if self.is_stuck.load(Relaxed) || cl::is_callback_running() {
                return false;
            }
            cl::pause(start.elapsed());
        }
        true
    }

    /// Judges the checks that have ended. It returns false if another thread is at that.
    fn judge_ended(&self) -> bool {
        let mut unripe = match self.unripe.try_lock() {
            Ok(unripe) => unripe,
            Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
            Err(TryLockError::WouldBlock) => return false,
        };
        let mut outcome = Outcome::default();
        let mut busy_queues = BTreeSet::new();
        let entries: Vec<_> = lock(&self.entries).values().cloned().collect();
        for entry in entries {
            let queue = entry.command.queue;
            if busy_queues.contains(&queue) {
                continue;
            }
            if !entry.is_running() {
                self.judge(&entry, &mut outcome);
            } else if entry.command.is_in_order {
                busy_queues.insert(queue);
            }
        }
        unripe.append(&mut outcome.findings);
        self.report(unripe.extract_if(.., |finding| finding.is_ripe()));
        for unwatched in outcome.unwatched {
            self.tell(unwatched);
        }
        cl::parked::sweep();
        true
    }

    fn judge(&self, entry: &Entry, outcome: &mut Outcome) {
        let Some(check) = lock(&entry.check).take() else {
            return;
        };
        self.bytes.fetch_sub(check.bytes(), Relaxed);
        self.is_stuck.store(false, Relaxed);
        self.close(&entry.parts);
        if self.has_failed_event.load(SeqCst) {
            self.abandon(&entry.parts, Unwatched::WritesAfterFailedEvent);
        } else if let Err(error) = check.judge(&entry.parts, outcome) {
            self.abandon(&entry.parts, Unwatched::WritesUnread(error.to_string()));
        }
        lock(&self.entries).remove(&entry.command.began);
    }

    fn report(&self, findings: impl Iterator<Item = Finding>) {
        for finding in findings {
            self.sender.send(&Record::Hazard(finding.into_hazard()));
        }
    }
}

impl Outstanding for Pending {
    fn is_empty(&self) -> bool {
        lock(&self.entries).is_empty()
    }

    fn look(&self) {
        self.judge_ended();
    }

    fn look_at_exit(&self) {
        // Only a callback can tell the application of a launch's end before its check has run. To
        // wait in any other case would let a driver work on while its libraries are taken down.
        let may_wait = self.has_callbacks.load(Relaxed) && !events::user_events_pending();
        let start = Instant::now();
        while self.judge_ended() && !self.is_empty() && may_wait && start.elapsed() < EXIT_TIMEOUT {
            cl::pause(start.elapsed());
        }
        if !self.is_empty() {
            self.tell(Unwatched::WritesAtExit);
        }
        if let Ok(mut unripe) = self.unripe.try_lock() {
            self.report(mem::take(&mut *unripe).into_iter());
        }
    }
}
