//! The host memory through which chunks pass, on their way to or from a device.

use crate::worker::device::{Device, PinnedBytes};
use crate::worker::device_info::DeviceKind;
use clreplay_format::launch::Launch;
use clreplay_format::memory::CHUNK;
use std::cell::RefCell;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Pinning takes as long as it saves on the copies of a launch of about this size.
const MIN_LAUNCH_BYTES: u64 = 32 << 20;
/// The most chunks of pinned memory. Any further threads use ordinary memory.
const MAX_PINNED_CHUNKS: usize = 16;

/// Pinned memory, which a discrete device copies several times faster than any other.
#[derive(Default)]
pub(super) struct Pinned {
    bytes: Option<PinnedBytes>,
    was_tried: bool,
}

impl Pinned {
    /// Allocates it, if the launch is the first to be worth that.
    pub(super) fn equip(&mut self, device: &impl Device, launch: &Launch) {
        let size: u64 = launch.allocations.iter().map(|it| it.size).sum();
        if self.was_tried || device.info().kind == DeviceKind::Cpu || size < MIN_LAUNCH_BYTES {
            return;
        }
        let chunks = rayon::current_num_threads().min(MAX_PINNED_CHUNKS);
        self.bytes = device.create_pinned(chunks * CHUNK);
        self.was_tried = true;
    }

    pub(super) fn holds_memory(&self) -> bool {
        self.bytes.is_some()
    }

    /// Returns buffers for any number of threads, which are pinned as far as it goes.
    pub(super) fn staging(&mut self) -> Staging<'_> {
        let chunks = self.bytes.iter_mut().flat_map(|it| it.chunks_mut(CHUNK));
        Staging {
            free: Mutex::new(chunks.collect()),
        }
    }
}

/// The source of [`Buffers`] for the threads that copy.
pub(super) struct Staging<'a> {
    /// The chunks of pinned memory that no thread is using.
    free: Mutex<Vec<&'a mut [u8]>>,
}

/// What one thread has for its work on one chunk.
pub(super) struct Buffers<'a> {
    /// For the chunk's bytes, whose length it has.
    pub chunk: &'a mut [u8],
    /// For other bytes that are needed at the same time.
    pub spare: &'a mut Vec<u8>,
}

thread_local! {
    /// The ordinary memory behind a thread's [`Buffers`].
    static ORDINARY: RefCell<[Vec<u8>; 2]> = RefCell::default();
}

impl<'a> Staging<'a> {
    /// Lends `work` the buffers for a chunk of this length.
    pub(super) fn lend<T>(&self, length: usize, work: impl FnOnce(Buffers) -> T) -> T {
        let mut pinned = self.lock().pop();
        let result = ORDINARY.with_borrow_mut(|[ordinary, spare]| {
            let room = pinned.as_deref_mut().unwrap_or_else(|| {
                ordinary.resize(ordinary.len().max(length), 0);
                ordinary
            });
            let chunk = &mut room[..length];
            work(Buffers { chunk, spare })
        });
        self.lock().extend(pinned);
        result
    }

    fn lock(&self) -> MutexGuard<'_, Vec<&'a mut [u8]>> {
        self.free.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
