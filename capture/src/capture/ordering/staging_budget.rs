//! Keeps count of the host memory that staging buffers take, and limits it.

use super::barrier::Turn;
use super::host::Host;
use super::snapshot::Snapshot;
use super::timeouts::Timeout;
use super::waiting::Wait;
use crate::api::{EventRef, QueueRef};
use crate::cl;
use opencl_sys::CL_OUT_OF_HOST_MEMORY;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

/// The system is asked about its memory each time that staging grows by this much.
const CHECK_STEP_BYTES: u64 = 4 << 20;
/// Above this many staged bytes, a new launch gives the earlier ones time to finish.
const BACKLOG_BYTES: u64 = 128 << 20;
/// How long it waits for the next of them. They may well be waiting for the application.
const BACKLOG_TIMEOUT: Timeout = Timeout {
    usual: Duration::from_secs(1),
    with_user_event: Duration::from_millis(20),
    when_obstructed: Duration::from_millis(20),
};

pub struct StagingBudget {
    used_bytes: AtomicU64,
}

/// Staged reads, whose memory counts against the budget until they are dropped.
pub struct Budgeted<R> {
    pub reads: R,
    bytes: u64,
    budget: &'static StagingBudget,
}

impl<R> Drop for Budgeted<R> {
    fn drop(&mut self) {
        self.budget.used_bytes.fetch_sub(self.bytes, SeqCst);
    }
}

impl StagingBudget {
    pub const fn new() -> StagingBudget {
        StagingBudget {
            used_bytes: AtomicU64::new(0),
        }
    }

    /// Fails unless `bytes` more can be staged, and leave the application enough memory.
    pub fn check_room(&self, bytes: u64, host: &impl Host) -> cl::Result<()> {
        let used = self.used_bytes.load(SeqCst);
        let needed = used + bytes;
        let is_within_checked_step = needed / CHECK_STEP_BYTES == used / CHECK_STEP_BYTES;
        if is_within_checked_step || needed <= host.staging_limit(used) {
            return Ok(());
        }
        Err(cl::Error {
            call: "staging it in the memory that the application can spare",
            status: CL_OUT_OF_HOST_MEMORY,
        })
    }

    /// Stages one side of a launch behind `wait_list`, if there is room.
    pub fn stage<S: Snapshot>(
        &'static self,
        snapshot: &S,
        queue: QueueRef,
        wait_list: &[EventRef],
        host: &impl Host,
    ) -> cl::Result<Budgeted<S::Reads>> {
        let bytes = snapshot.bytes();
        self.check_room(bytes, host)?;
        let reads = snapshot.stage(queue, wait_list)?;
        self.used_bytes.fetch_add(bytes, SeqCst);
        Ok(Budgeted {
            reads,
            bytes,
            budget: self,
        })
    }

    /// Waits while much is staged, for as long as the earlier launches are getting on.
    pub fn wait_for_backlog(&self, host: &impl Host, turn: &Turn) {
        if host.is_in_callback() {
            return;
        }
        loop {
            let backlog = self.used_bytes.load(SeqCst);
            if backlog <= BACKLOG_BYTES {
                return;
            }
            let wait = Wait::begin(host, Some(turn), BACKLOG_TIMEOUT);
            if wait
                .until(|| self.used_bytes.load(SeqCst) < backlog)
                .is_err()
            {
                return;
            }
        }
    }
}
