//! Applies a [`Selection`] to the launches of this process as they are made.
//!
//! Capture and tracing's buffer dumps both use a [`Selector`], so `--unique`, `--skip` and
//! `--count` mean the same in both. Unlike the selector for a finished bundle, it is shared between
//! threads, and can take back a launch that the driver refuses.

use crate::objects::kernels::Kernel;
use clreplay_format::select::Selection;
use clreplay_wire::mutex::lock;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A selection, and how far it has come.
pub struct Selector {
    selection: Selection,
    /// The kernels that `--unique` has seen.
    seen: Mutex<HashSet<KernelIdentity>>,
    /// How many launches have passed the filters that come before `--skip` and `--count`.
    passed: AtomicU64,
}

/// What `--unique` tells kernels apart by. A program goes by its contents, so one that is built
/// again is the same program.
#[derive(PartialEq, Eq, Hash)]
struct KernelIdentity {
    program: String,
    name: String,
}

impl KernelIdentity {
    fn of(kernel: &Kernel) -> KernelIdentity {
        KernelIdentity {
            program: kernel.program.key(),
            name: kernel.name().into(),
        }
    }
}

/// What a [`Selector`] made of a launch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Offer {
    /// A filter left it out, so it counts for nothing.
    Filtered,
    /// It was counted, and `--skip` or `--count` left it out.
    PassedOver,
    Taken,
}

impl Offer {
    pub fn is_taken(self) -> bool {
        self == Offer::Taken
    }
}

impl Selector {
    pub fn new(selection: Selection) -> Selector {
        Selector {
            selection,
            seen: Mutex::default(),
            passed: AtomicU64::new(0),
        }
    }

    pub fn selection(&self) -> &Selection {
        &self.selection
    }

    /// Returns whether the launches of a kernel in this process are to be [offered](Self::offer).
    /// The answer never changes, so the caller may remember it.
    pub fn wants(&self, process: u32, rank: Option<u64>, kernel: &str) -> bool {
        self.selection.takes_process(process, rank) && self.selection.takes_kernel(kernel)
    }

    /// Counts a launch of a kernel that the selector [wants](Self::wants), and decides about it.
    pub fn offer(&self, kernel: &Kernel, number: u64) -> Offer {
        self.offer_as(|| KernelIdentity::of(kernel), number)
    }

    /// Takes an offer back, because the driver refused the launch.
    pub fn withdraw(&self, kernel: &Kernel, offer: Offer) {
        self.withdraw_as(|| KernelIdentity::of(kernel), offer);
    }

    fn offer_as(&self, identity: impl FnOnce() -> KernelIdentity, number: u64) -> Offer {
        if !self.selection.takes_number(number) {
            return Offer::Filtered;
        }
        if self.selection.unique {
            let is_first = lock(&self.seen).insert(identity());
            if !is_first {
                return Offer::Filtered;
            }
        }
        let place = self.passed.fetch_add(1, Relaxed);
        if self.selection.takes_place(place) {
            Offer::Taken
        } else {
            Offer::PassedOver
        }
    }

    fn withdraw_as(&self, identity: impl FnOnce() -> KernelIdentity, offer: Offer) {
        if offer == Offer::Filtered {
            return;
        }
        self.passed.fetch_sub(1, Relaxed);
        if self.selection.unique {
            lock(&self.seen).remove(&identity());
        }
    }

    /// Returns whether `--count` has been reached.
    pub fn is_exhausted(&self) -> bool {
        let Some(count) = self.selection.count else {
            return false;
        };
        self.passed.load(Relaxed) >= count.saturating_add(self.selection.skip)
    }

    /// Returns the range of launch numbers outside which it takes nothing.
    pub fn number_bounds(&self) -> Range<u64> {
        let Some(numbers) = &self.selection.numbers else {
            return 0..u64::MAX;
        };
        let first = numbers.iter().next().unwrap_or(0);
        let last = numbers.last().unwrap_or(0);
        first..last.saturating_add(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kernel(program: &'static str, name: &'static str) -> impl Fn() -> KernelIdentity {
        move || KernelIdentity {
            program: program.into(),
            name: name.into(),
        }
    }

    fn unique() -> Selector {
        Selector::new(Selection {
            unique: true,
            ..Selection::default()
        })
    }

    /// Offers the launches 0 to 9 of one kernel, and returns those that were taken.
    fn taken_of_ten(selection: Selection) -> Vec<u64> {
        let selector = Selector::new(selection);
        let is_taken = |&number: &u64| selector.offer_as(kernel("p", "k"), number).is_taken();
        (0..10).filter(is_taken).collect()
    }

    #[test]
    fn skip_and_count_apply_to_the_launches_that_the_numbers_leave() {
        let selection = Selection {
            numbers: Some("1,4-8".parse().unwrap()),
            skip: 2,
            count: Some(2),
            ..Selection::default()
        };
        assert_eq!(taken_of_ten(selection), [5, 6]);
    }

    #[test]
    fn unique_takes_a_kernel_once() {
        assert_eq!(taken_of_ten(unique().selection), [0]);
    }

    #[test]
    fn unique_tells_kernels_of_one_name_apart_by_their_programs() {
        let selector = unique();
        selector.offer_as(kernel("p", "k"), 0);
        assert_eq!(selector.offer_as(kernel("q", "k"), 1), Offer::Taken);
    }

    #[test]
    fn a_refused_launch_does_not_count_as_a_kernels_first() {
        let selector = unique();
        let refused = selector.offer_as(kernel("p", "k"), 0);
        selector.withdraw_as(kernel("p", "k"), refused);
        assert_eq!(selector.offer_as(kernel("p", "k"), 0), Offer::Taken);
    }

    #[test]
    fn refusing_a_later_launch_does_not_make_unique_forget_the_first() {
        let selector = unique();
        selector.offer_as(kernel("p", "k"), 0);
        let refused = selector.offer_as(kernel("p", "k"), 1);
        selector.withdraw_as(kernel("p", "k"), refused);
        assert_eq!(selector.offer_as(kernel("p", "k"), 1), Offer::Filtered);
    }

    #[test]
    fn a_refused_launch_does_not_use_up_the_count() {
        let selector = Selector::new(Selection {
            count: Some(1),
            ..Selection::default()
        });
        let refused = selector.offer_as(kernel("p", "k"), 0);
        assert!(selector.is_exhausted());
        selector.withdraw_as(kernel("p", "k"), refused);
        assert!(!selector.is_exhausted());
    }
}
