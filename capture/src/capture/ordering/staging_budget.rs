//! Keeps count of the host memory that staging buffers take, and limits it.

use super::host::Host;
use super::snapshot::Snapshot;
use crate::api::{EventRef, QueueRef};
use crate::cl;
use opencl_sys::CL_OUT_OF_HOST_MEMORY;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

/// Above this many staged bytes, a new launch gives the earlier ones time to finish.
const BACKLOG_BYTES: u64 = 128 << 20;
/// How long it waits for the next of them.
const BACKLOG_TIMEOUT: Duration = Duration::from_secs(1);
/// The same while a user event is pending, for which they are probably waiting.
const BACKLOG_TIMEOUT_WITH_USER_EVENT: Duration = Duration::from_millis(20);
const BACKLOG_POLL: Duration = Duration::from_millis(1);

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

    /// Stages one side of a launch behind `wait_list`, if the application is left enough memory.
    pub fn stage<S: Snapshot>(
        &'static self,
        snapshot: &S,
        queue: QueueRef,
        wait_list: &[EventRef],
        host: &impl Host,
    ) -> cl::Result<Budgeted<S::Reads>> {
        let bytes = snapshot.bytes();
        if self.used_bytes.load(SeqCst) + bytes > host.memory_limit() / 2 {
            return Err(cl::Error {
                call: "staging it in half of the host's memory",
                status: CL_OUT_OF_HOST_MEMORY,
            });
        }
        let reads = snapshot.stage(queue, wait_list)?;
        self.used_bytes.fetch_add(bytes, SeqCst);
        Ok(Budgeted {
            reads,
            bytes,
            budget: self,
        })
    }

    /// Waits while much is staged, for as long as the earlier launches are getting on.
    pub fn wait_for_backlog(&self, host: &impl Host) {
        if host.is_in_callback() {
            return;
        }
        let timeout = if host.has_pending_user_event() {
            BACKLOG_TIMEOUT_WITH_USER_EVENT
        } else {
            BACKLOG_TIMEOUT
        };
        let mut backlog = self.used_bytes.load(SeqCst);
        let mut last_change = host.now();
        while backlog > BACKLOG_BYTES && host.now() - last_change < timeout {
            host.sleep(BACKLOG_POLL);
            let new_backlog = self.used_bytes.load(SeqCst);
            if new_backlog != backlog {
                backlog = new_backlog;
                last_change = host.now();
            }
        }
    }
}
