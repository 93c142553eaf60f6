//! The sealer, which turns a spool into a bundle.
//!
//! The capture library writes raw records to the spool (see [`clreplay_wire::spool`]). A
//! [`Sealer`] follows them from outside the application, hashes and compresses their memory, and
//! adds each launch that has ended to the bundle. It prints nothing: what was saved, and what was
//! not, comes back as a [`Summary`]. What is missing also stays in the manifest, as its losses.
//!
//! Sealing can be repeated. So if a capture was killed, or ran without a launcher, any later
//! command can complete it with [`finish_abandoned`].
//!
//! Under `--when` and `--before` it also decides which launches are kept; see `sift`.

mod assembly;
mod audit;
mod chunks;
mod cut_short;
mod ended;
mod error;
mod later_processes;
mod manifest;
mod output;
mod patcher;
mod raw_chunks;
mod reasons;
mod retention;
mod sealer;
mod sift;
#[cfg(test)]
mod sift_tests;
mod size_limit;
#[cfg(test)]
mod size_tests;
mod sketch;
mod summary;
#[cfg(test)]
mod test_capture;
#[cfg(test)]
mod tests;
mod volume;

pub use error::Error;
pub use reasons::{Damage, Omission, Remark, Unjudged, WhyNothing};
pub use sealer::{Progress, Sealer, finish_abandoned};
pub use sift::{Judge, Judgement, Tally, Unwatched};
pub use summary::{Group, LaunchLabel, Summary};
