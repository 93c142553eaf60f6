//! The report of a replay, in words.
//!
//! The [`Printer`] puts it on the terminal. The HTML and JUnit reports, and those of `diff` and
//! `diagnose`, are made of the same sentences.

mod advice;
mod chain;
mod difference;
mod outcome;
mod printer;

pub use chain::chain;
pub use difference::difference;
pub use outcome::{causes, details, idle_warning, kernel_time, remarks, summary, verdict};
pub use printer::Printer;
