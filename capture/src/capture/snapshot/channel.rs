//! The way from an idle queue to the spool, and how many threads may use it at once.

use super::buffer_pool;
use crate::api::QueueRef;
use crate::capture::ordering::WaitForReads;
use crate::cl::{self, StagingBuffer};
use crate::objects::queues::Queue;
use crate::os;
use clreplay_wire::spool::VolumeWriter;
use std::sync::LazyLock;
use std::thread;

const MOST_THREADS: usize = 16;

/// Where memory is streamed from and to.
#[derive(Clone, Copy)]
pub struct Channel<'a> {
    pub object: QueueRef<'a>,
    pub queue: &'a Queue,
    pub volume: &'a VolumeWriter,
    pub wait: &'a WaitForReads<'a>,
}

impl Channel<'_> {
    /// Waits for commands that take about as long as reading so many bytes, and returns whether
    /// they have ended.
    pub fn waits_for(self, bytes: u64, have_ended: &dyn Fn() -> bool) -> bool {
        (self.wait)(bytes, have_ended).is_ok()
    }

    /// Returns a buffer of at least `size` bytes for reads. It should go back to the pool.
    pub fn take_buffer(self, size: usize) -> cl::Result<StagingBuffer> {
        let wait = |have_ended: &dyn Fn() -> bool| self.waits_for(0, have_ended);
        buffer_pool::take(self.object, self.queue, size, &wait)
    }

    /// Returns how many threads to start beside this one, for work that could keep so many busy.
    pub fn helpers_for(self, worthwhile_threads: usize) -> usize {
        static CORES: LazyLock<usize> = LazyLock::new(|| {
            os::with_own_descriptors(thread::available_parallelism).map_or(1, usize::from)
        });
        if worthwhile_threads <= 1 || !self.queue.takes_several_threads() {
            return 0;
        }
        worthwhile_threads.min(*CORES).min(MOST_THREADS) - 1
    }
}
