//! Running a recorded launch again.
//!
//! A [`Replayer`] owns a worker process. It reads a launch from a bundle and applies the
//! [`Options`] to it, which gives a [`Prepared`] launch. Running that gives an [`Execution`] or a
//! [`Failure`]. What those mean for the launch's verdict is decided in `judge`.

mod comparison;
mod execution;
mod failure;
mod options;
mod portable;
mod prepared;
mod programs;
mod replayer;
mod run;
mod signatures;
mod understudies;
mod variables;

pub use execution::Execution;
pub(crate) use failure::Cause;
pub use failure::Failure;
pub use options::Options;
pub(crate) use prepared::Link;
pub use prepared::{Prepared, Recording};
pub(crate) use programs::BundleCache;
pub use replayer::Replayer;
