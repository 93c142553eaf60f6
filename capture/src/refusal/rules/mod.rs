//! The specification's rules for the calls that people get wrong, as pure functions of facts.
//!
//! Each module has the facts that its rules need, a function from those to the reasons that hold,
//! and for each reason its words and its statuses. A fact that could not be had is `None`, and
//! breaks no rule.

pub mod arguments;
pub mod bindings;
pub mod buffers;
pub mod flags;
pub mod handles;
pub mod images;
pub mod pixels;
pub mod programs;
pub mod queries;
pub mod queues;
pub mod rectangles;
pub mod svm;
#[cfg(test)]
mod tests;
pub mod transfers;
pub mod wait_lists;
pub mod work_sizes;

use clreplay_format::text::join;

/// Words the sizes of several dimensions: `16x16`.
fn by(sizes: &[u64]) -> String {
    join(sizes, "x")
}

/// Returns the product of sizes, or the largest number if it is larger.
pub fn product(sizes: &[u64]) -> u64 {
    sizes.iter().copied().fold(1, u64::saturating_mul)
}
