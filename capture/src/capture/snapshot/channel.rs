//! The way from an idle queue to the spool, and how many threads may use it at once.

use super::buffer_pool;
use crate::api::QueueRef;
use crate::capture::ordering::{StreamError, WaitForReads};
use crate::cl::{self, StagingBuffer};
use crate::objects::queues::Queue;
use crate::os;
use clreplay_wire::spool::VolumeWriter;
use std::sync::LazyLock;
use std::thread;
use std::time::{Duration, Instant};

const MOST_THREADS: usize = 16;
/// How long a wait for a GPU keeps the processor. A thread that gives it up to the sealer gets it
/// back only after milliseconds, and most of our commands end sooner.
const GPU_SPIN: Duration = Duration::from_millis(3);

/// Where memory is streamed from and to.
#[derive(Clone, Copy)]
pub struct Channel<'a> {
    pub object: QueueRef<'a>,
    pub queue: &'a Queue,
    pub volume: &'a VolumeWriter,
    pub wait: &'a WaitForReads<'a>,
}

impl Channel<'_> {
    /// Waits for commands of ours that take about as long as reading so many bytes.
    pub fn wait_until(self, bytes: u64, have_ended: &dyn Fn() -> bool) -> Result<(), StreamError> {
        if self.queue.is_gpu {
            let start = Instant::now();
            while start.elapsed() < GPU_SPIN {
                if have_ended() {
                    return Ok(());
                }
            }
        }
        (self.wait)(bytes, have_ended)
    }

    /// Does the same, and returns whether they have ended.
    pub fn waits_for(self, bytes: u64, have_ended: &dyn Fn() -> bool) -> bool {
        self.wait_until(bytes, have_ended).is_ok()
    }

    /// Returns a buffer of at least `size` bytes for reads. It should go back to the pool.
    pub fn take_buffer(self, size: usize) -> cl::Result<StagingBuffer> {
        let wait = |have_ended: &dyn Fn() -> bool| self.waits_for(0, have_ended);
        buffer_pool::take(self.object, self.queue, size, &wait)
    }
}

/// Returns how many threads to use for work that could keep so many busy.
pub fn thread_count(worthwhile: usize) -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| {
        os::with_own_descriptors(thread::available_parallelism).map_or(1, usize::from)
    });
    if worthwhile <= 1 {
        return 1;
    }
    worthwhile.min(*CORES).min(MOST_THREADS)
}
