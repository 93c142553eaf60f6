//! A cache that finds what we know of a handle without a lock, a count or thread-local storage.
//!
//! Every launch and every argument looks its kernel up, so this is most of what an application
//! pays while nothing is selected.

use crate::api::Handle;
use clreplay_wire::mutex::lock;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64};
use std::sync::{Arc, Mutex};

const BUCKETS: usize = 4096;
/// As many as fill one cache line.
const CELLS_PER_BUCKET: usize = 4;
/// The key of a cell that is not in use.
const VACANT: u64 = 0;

/// A hash table of fixed size. A handle whose bucket is full is left out.
///
/// It starts as all zeros, so the buckets that are never used take no memory.
pub struct Index<T> {
    buckets: [Bucket<T>; BUCKETS],
    writing: Mutex<()>,
}

#[repr(align(64))]
struct Bucket<T>([Cell<T>; CELLS_PER_BUCKET]);

struct Cell<T> {
    key: AtomicU64,
    /// From `Arc::into_raw`, and null while the cell is vacant.
    value: AtomicPtr<T>,
}

impl<T> Bucket<T> {
    const fn new() -> Self {
        Bucket(
            [const {
                Cell {
                    key: AtomicU64::new(VACANT),
                    value: AtomicPtr::new(null_mut()),
                }
            }; CELLS_PER_BUCKET],
        )
    }

    #[inline(always)]
    fn find(&self, key: u64) -> Option<&Cell<T>> {
        self.0.iter().find(|cell| cell.key.load(Acquire) == key)
    }
}

impl<T: Send + Sync> Index<T> {
    pub const fn new() -> Self {
        Index {
            buckets: [const { Bucket::new() }; BUCKETS],
            writing: Mutex::new(()),
        }
    }

    #[inline(always)]
    fn bucket(&self, handle: Handle) -> &Bucket<T> {
        &self.buckets[handle.slot(BUCKETS)]
    }

    /// Adds, replaces or removes the value of a handle.
    pub fn set(&self, handle: Handle, value: Option<Arc<T>>) {
        if handle == Handle::NULL {
            return;
        }
        let _one_writer = lock(&self.writing);
        let bucket = self.bucket(handle);
        if let Some(cell) = bucket.find(handle.word()) {
            cell.key.store(VACANT, Relaxed);
            let previous = cell.value.swap(null_mut(), Relaxed);
            // SAFETY: it came from `into_raw` below, and the callers of `get` have let go of it.
            drop(unsafe { Arc::from_raw(previous) });
        }
        if let Some(value) = value
            && let Some(cell) = bucket.find(VACANT)
        {
            cell.value.store(Arc::into_raw(value).cast_mut(), Relaxed);
            cell.key.store(handle.word(), Release);
        }
    }

    /// # Safety
    /// `set` is not called for this handle while the result is in use.
    #[inline(always)]
    pub unsafe fn get(&self, handle: Handle) -> Option<&T> {
        let cell = self.bucket(handle).find(handle.non_null()?.word())?;
        // SAFETY: the cell holds a reference until `set` is called for its handle.
        unsafe { cell.value.load(Relaxed).as_ref() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An index with the values 0 to 4 set for five handles that share a bucket.
    struct Crowded {
        index: &'static Index<usize>,
        handles: Vec<Handle>,
        values: Vec<Arc<usize>>,
    }

    impl Crowded {
        fn new(index: &'static Index<usize>) -> Crowded {
            let all = (1..).map(Handle::from_word);
            let handles: Vec<_> = all.filter(|it| it.slot(BUCKETS) == 0).take(5).collect();
            let values: Vec<_> = (0..5).map(Arc::new).collect();
            for (&handle, value) in handles.iter().zip(&values) {
                index.set(handle, Some(value.clone()));
            }
            Crowded {
                index,
                handles,
                values,
            }
        }

        fn get(&self, handle: Handle) -> Option<usize> {
            // SAFETY: the value is copied at once, and only this thread uses the index.
            unsafe { self.index.get(handle) }.copied()
        }
    }

    #[test]
    fn a_full_bucket_leaves_a_handle_out() {
        static INDEX: Index<usize> = Index::new();
        let crowded = Crowded::new(&INDEX);
        let found: Vec<_> = crowded.handles.iter().map(|&it| crowded.get(it)).collect();
        assert_eq!(found, [Some(0), Some(1), Some(2), Some(3), None]);
    }

    #[test]
    fn replacing_or_removing_a_value_frees_it() {
        static INDEX: Index<usize> = Index::new();
        let crowded = Crowded::new(&INDEX);
        INDEX.set(crowded.handles[0], Some(Arc::new(7)));
        INDEX.set(crowded.handles[1], None);

        assert_eq!(crowded.get(crowded.handles[0]), Some(7));
        assert_eq!(crowded.get(crowded.handles[1]), None);
        assert_eq!(crowded.get(Handle::NULL), None);
        let counts: Vec<_> = crowded.values.iter().map(Arc::strong_count).collect();
        assert_eq!(counts, [1, 1, 2, 2, 1]);
    }
}
