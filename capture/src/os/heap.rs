//! The library's allocator: the system's, with a reserve for when that has no more to give.
//!
//! Rust aborts the process when an allocation fails, and an application may well run at its limit
//! of memory. What we allocate by the megabyte is asked for in ways that can fail. All the rest is
//! small, and then comes from the reserve.

use clreplay_wire::mutex::lock;
use linked_list_allocator::Heap;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};
use std::sync::Mutex;

/// The size of the reserve. Its pages take no memory until they are used.
const RESERVE_BYTES: usize = 4 << 20;
/// A larger allocation is left to fail, so that a buffer for a launch's memory cannot take it all.
const LARGEST_FROM_RESERVE: usize = 256 << 10;

#[global_allocator]
static ALLOCATOR: WithReserve<System> = WithReserve::new(System);

/// An allocator that turns to a reserve when `A` fails. It must not move once it is in use.
struct WithReserve<A> {
    primary: A,
    /// It manages `reserve`, from the first failure on.
    heap: Mutex<Heap>,
    reserve: UnsafeCell<MaybeUninit<[u8; RESERVE_BYTES]>>,
}

// SAFETY: the reserve is reached only through the heap, which is locked, and gives each part of it
// to one owner.
unsafe impl<A: Sync> Sync for WithReserve<A> {}

impl<A> WithReserve<A> {
    const fn new(primary: A) -> Self {
        WithReserve {
            primary,
            heap: Mutex::new(Heap::empty()),
            reserve: UnsafeCell::new(MaybeUninit::uninit()),
        }
    }

    #[inline]
    fn is_in_reserve(&self, block: *mut u8) -> bool {
        let start = self.reserve.get().addr();
        (start..start + RESERVE_BYTES).contains(&block.addr())
    }

    #[cold]
    fn take_from_reserve(&self, layout: Layout) -> *mut u8 {
        if layout.size() > LARGEST_FROM_RESERVE {
            return ptr::null_mut();
        }
        let mut heap = lock(&self.heap);
        if heap.size() == 0 {
            // SAFETY: this is done once, and nothing else uses the reserve, which stays in place.
            unsafe { heap.init(self.reserve.get().cast(), RESERVE_BYTES) };
        }
        let block = heap.allocate_first_fit(layout);
        block.map_or(ptr::null_mut(), NonNull::as_ptr)
    }
}

// SAFETY: each block goes back to the allocator that it came from, with its layout.
unsafe impl<A: GlobalAlloc> GlobalAlloc for WithReserve<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as the caller promises.
        let block = unsafe { self.primary.alloc(layout) };
        if block.is_null() {
            return self.take_from_reserve(layout);
        }
        block
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as the caller promises.
        let block = unsafe { self.primary.alloc_zeroed(layout) };
        if !block.is_null() {
            return block;
        }
        let block = self.take_from_reserve(layout);
        if !block.is_null() {
            // SAFETY: the block has this size.
            unsafe { block.write_bytes(0, layout.size()) };
        }
        block
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as the caller promises.
        unsafe {
            if self.is_in_reserve(block) {
                lock(&self.heap).deallocate(NonNull::new_unchecked(block), layout);
            } else {
                self.primary.dealloc(block, layout);
            }
        }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as the caller promises, and both blocks have the bytes that are copied.
        unsafe {
            if !self.is_in_reserve(block) {
                let resized = self.primary.realloc(block, layout, size);
                if !resized.is_null() {
                    return resized;
                }
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Exhausted;

    // SAFETY: it gives out nothing.
    unsafe impl GlobalAlloc for Exhausted {
        unsafe fn alloc(&self, _: Layout) -> *mut u8 {
            ptr::null_mut()
        }

        unsafe fn dealloc(&self, _: *mut u8, _: Layout) {
            unreachable!("it gave out nothing");
        }
    }

    static WITHOUT_SYSTEM: WithReserve<Exhausted> = WithReserve::new(Exhausted);

    #[test]
    fn small_blocks_come_from_the_reserve_again_and_again() {
        let small = Layout::new::<[u8; 100]>();
        let grown = Layout::new::<[u8; 100_000]>();
        for round in 0..=u8::MAX {
            // SAFETY: the block is used within its layout, and freed once.
            unsafe {
                let block = NonNull::new(WITHOUT_SYSTEM.alloc(small)).unwrap().as_ptr();
                block.write(round);
                let block = WITHOUT_SYSTEM.realloc(block, small, grown.size());
                assert_eq!(block.as_ref(), Some(&round));
                WITHOUT_SYSTEM.dealloc(block, grown);
            }
        }
    }

    #[test]
    fn a_large_block_does_not() {
        // SAFETY: the size is not zero.
        let block = unsafe { WITHOUT_SYSTEM.alloc(Layout::new::<[u8; 1 << 20]>()) };
        assert!(block.is_null());
    }
}
