//! How much read-only memory is compared. It is read twice for each launch, which adds up.

use super::usage::Usage;
use clreplay_wire::mutex::lock;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Mutex;

/// Memory up to this size is compared in every launch.
const SMALL_BYTES: u64 = 16 << 10;
/// The most that is compared of one argument in one launch.
const WINDOW_BYTES: u64 = 64 << 20;
/// How much is compared for one argument of a kernel before launches are left out. It is more where
/// the source writes through the argument, since a hazard is then likely.
const CREDIT_BYTES: u64 = 256 << 20;
const CREDIT_BYTES_IF_WRITTEN: u64 = 4 << 30;

/// A budget for each argument of the kernels of each name.
#[derive(Default)]
pub struct Budgets(Mutex<HashMap<(String, u32), Budget>>);

impl Budgets {
    /// Counts a launch, and returns which of an argument's `size` bytes are compared, if any.
    pub fn window(
        &self,
        kernel: &str,
        argument: u32,
        size: u64,
        usage: Usage,
    ) -> Option<Range<u64>> {
        let mut budgets = lock(&self.0);
        let budget = budgets.entry((kernel.into(), argument)).or_default();
        budget.window(size, usage)
    }
}

/// What has been spent on one argument of one kernel.
#[derive(Default)]
struct Budget {
    launches: u64,
    compared_launches: u64,
    compared_bytes: u64,
}

impl Budget {
    fn window(&mut self, size: u64, usage: Usage) -> Option<Range<u64>> {
        self.launches += 1;
        if size <= SMALL_BYTES {
            return Some(0..size);
        }
        let credit = match usage {
            Usage::Unknown => CREDIT_BYTES,
            _ => CREDIT_BYTES_IF_WRITTEN,
        };
        if self.compared_bytes >= credit && !self.launches.is_power_of_two() {
            return None;
        }
        // The windows of large memory take turns.
        let start = self.compared_launches % size.div_ceil(WINDOW_BYTES) * WINDOW_BYTES;
        let end = size.min(start + WINDOW_BYTES);
        self.compared_launches += 1;
        self.compared_bytes += end - start;
        Some(start..end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the launches, counted from 1, in which memory of this size is compared.
    fn compared(size: u64, launches: u64) -> Vec<u64> {
        let mut budget = Budget::default();
        let is_compared = |_: &u64| budget.window(size, Usage::Unknown).is_some();
        (1..=launches).filter(is_compared).collect()
    }

    #[test]
    fn small_memory_is_always_compared() {
        assert_eq!(compared(SMALL_BYTES, 100_000).len(), 100_000);
    }

    #[test]
    fn once_the_credit_is_spent_launches_are_compared_ever_more_rarely() {
        assert_eq!(compared(CREDIT_BYTES / 4, 40), [1, 2, 3, 4, 8, 16, 32]);
    }

    #[test]
    fn the_windows_of_large_memory_take_turns() {
        let size = WINDOW_BYTES + 1;
        let mut budget = Budget::default();
        let windows = [(); 3].map(|()| budget.window(size, Usage::Writes).unwrap());
        assert_eq!(
            windows,
            [0..WINDOW_BYTES, WINDOW_BYTES..size, 0..WINDOW_BYTES]
        );
    }
}
