//! Shrinks a failing launch, for as long as it fails in the same way.
//!
//! 1. A [`Case`] is a launch with a failing configuration and, if its outputs are what is wrong, a
//!    good one to compare with. [`first_failing`] finds a launch that makes one.
//! 2. [`Reducer::start`] runs the case, and notes its [`Symptom`].
//! 3. [`Reducer::run`] goes through the passes. Each proposes smaller cases, and knows nothing of
//!    how they are checked. One becomes the best case if it shows the symptom and has no new fault.
//! 4. [`Reducer::result`] makes a bundle of the best case, and [`Reducer::confirm`] replays that.
//!
//! The best case can always be written without running anything more, so a search that is cancelled
//! or runs out of time loses nothing.

mod case;
mod choice;
mod error;
mod faults;
mod first_limits;
mod observation;
mod passes;
mod progress;
mod ranges;
mod reducer;
mod result;
mod search;
mod source;
mod symptom;
#[cfg(test)]
mod tests;

pub use case::{Case, GoodConfiguration, Size};
pub use choice::first_failing;
pub use error::{Configuration, NoFailure, ReduceError};
pub use faults::Caveat;
pub use passes::{Depth, check_cvise};
pub use progress::{Pass, Progress, Warning};
pub use reducer::Reducer;
pub use result::Confirmation;
pub use search::Stop;
pub use symptom::{Severity, Symptom};
