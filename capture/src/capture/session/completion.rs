//! Works out when this process has saved all that will ever be selected in it. `--stop` waits for
//! that before it ends the application.

use clreplay_format::select::Numbers;
use clreplay_wire::settings::Settings;
use clreplay_wire::spool::Ledger;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub struct Completion {
    /// The launch number from which nothing can be selected.
    end: AtomicU64,
    /// How many selected launches are not yet whole in the spool.
    unfinished: AtomicU64,
}

impl Completion {
    pub fn new(settings: &Settings) -> Completion {
        let last_number = settings.selection.numbers.as_ref().and_then(Numbers::last);
        let end = match last_number {
            Some(last) if !settings.on_demand => last.saturating_add(1),
            _ => u64::MAX,
        };
        Completion {
            end: AtomicU64::new(end),
            unfinished: AtomicU64::new(0),
        }
    }

    /// Returns whether this is the last launch number that can be selected.
    #[inline(always)]
    pub fn is_last(&self, number: u64) -> bool {
        number + 1 == self.end.load(Relaxed)
    }

    /// Notes that `--count` has been reached.
    pub fn end_now(&self) {
        self.end.store(0, Relaxed);
    }

    pub fn begin_launch(&self) {
        self.unfinished.fetch_add(1, Relaxed);
    }

    pub fn end_launch(&self) {
        self.unfinished.fetch_sub(1, Relaxed);
    }

    pub fn report_if_done(&self, ledger: &Ledger) {
        let is_past_end = ledger.launches().load(Relaxed) >= self.end.load(Relaxed);
        if is_past_end && self.unfinished.load(Relaxed) == 0 {
            ledger.report_done();
        }
    }
}
