//! The ways of making a case smaller, and the order in which they are tried.
//!
//! A pass makes candidates from the best case, and hands each to `Search::attempt` with the kind of
//! change that it has made. To add one, write such a function, name it in [`Pass`](super::Pass),
//! and give it a place in `schedule`.

mod allocations;
mod cvise;
mod declarations;
mod memory;
mod options;
mod schedule;
mod slices;
mod work;

pub use cvise::check_cvise;
pub use schedule::Depth;
