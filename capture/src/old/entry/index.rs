//! Finds what we keep about a handle without a lock, a count or thread-local storage.

use super::Handle;
use crate::lock;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64};
use std::sync::{Arc, Mutex};

const BUCKETS: usize = 4096;

/// One cache line. An entry's value is a counted reference while its handle is not 0.
#[repr(align(64))]
struct Bucket<T>([(AtomicU64, AtomicPtr<T>); 4]);

/// A cache: a handle whose bucket is full is left out. It is all zeros at first, so unused buckets take no memory.
pub struct Index<T> {
    buckets: [Bucket<T>; BUCKETS],
    writing: Mutex<()>,
}

impl<T: Send + Sync> Index<T> {
    pub const fn new() -> Self {
        let buckets = [const { Bucket([const { (AtomicU64::new(0), AtomicPtr::new(null_mut())) }; 4]) };
            BUCKETS];
        Index {
            buckets,
            writing: Mutex::new(()),
        }
    }

    /// Adds, replaces or removes the value of a handle.
    pub fn set(&self, handle: Handle, value: Option<Arc<T>>) {
        let (_one_thread, bucket) = (lock(&self.writing), &self.buckets[handle.slot(BUCKETS)].0);
        let holding = |word| bucket.iter().find(|entry| entry.0.load(Relaxed) == word);
        if let Some((key, old)) = holding(handle.word()).filter(|_| handle != Handle::NULL) {
            key.store(0, Relaxed);
            // SAFETY: it came from `into_raw` below, and the callers of `get` have let go of it.
            drop(unsafe { Arc::from_raw(old.swap(null_mut(), Relaxed)) });
        }
        if let (Some(value), Some((key, place))) =
            (value.filter(|_| handle != Handle::NULL), holding(0))
        {
            place.store(Arc::into_raw(value).cast_mut(), Relaxed);
            key.store(handle.word(), Release);
        }
    }

    /// # Safety
    /// `set` is not called for this handle while the result is in use.
    #[inline(always)]
    pub unsafe fn get(&self, handle: Handle) -> Option<&T> {
        let bucket = &self.buckets[handle.slot(BUCKETS)].0;
        let entry = bucket
            .iter()
            .find(|entry| entry.0.load(Acquire) == handle.word() && handle != Handle::NULL)?;
        // SAFETY: the entry holds a reference until `set` is called for its handle.
        unsafe { entry.1.load(Relaxed).as_ref() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_bucket_leaves_handles_out_and_removal_frees_the_value() {
        static INDEX: Index<usize> = Index::new();
        // SAFETY: the value is copied at once, and only this thread uses the index.
        let get = |handle| unsafe { INDEX.get(handle) }.copied();
        let rivals: Vec<_> = (1..)
            .map(Handle)
            .filter(|it| it.slot(BUCKETS) == 0)
            .take(5)
            .collect();
        let values: Vec<_> = (0..5).map(Arc::new).collect();
        rivals
            .iter()
            .zip(&values)
            .for_each(|(&handle, value)| INDEX.set(handle, Some(value.clone())));
        assert_eq!(
            rivals.iter().map(|&it| get(it)).collect::<Vec<_>>(),
            [Some(0), Some(1), Some(2), Some(3), None]
        );

        INDEX.set(rivals[0], Some(Arc::new(7)));
        INDEX.set(rivals[1], None);
        assert_eq!(
            (get(rivals[0]), get(rivals[1]), get(Handle::NULL)),
            (Some(7), None, None)
        );
        assert_eq!(
            values.iter().map(Arc::strong_count).collect::<Vec<_>>(),
            [1, 1, 2, 2, 1]
        );
    }
}
