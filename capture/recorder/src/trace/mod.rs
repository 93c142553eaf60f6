//! The trace collector: the part of `clreplay trace` that runs beside the application.
//!
//! The library inside the application sends a record of each thing that happens. The [`Collector`]
//! reads those while the application runs and does all the counting, so the application pays
//! little and its crash loses nothing. The collector prints nothing. It hands [`Event`]s to an
//! [`Observer`] as they come, and ends with a [`Summary`].

mod collector;
mod disassembly;
mod dumps;
mod error;
mod event;
mod findings;
mod hazards;
mod leaks;
pub mod overrides;
mod refusals;
mod statistics;
mod summary;
mod tally;

pub use collector::{Collected, Collector, Variables};
pub use error::Error;
pub use event::{Event, Observer, Thread};
pub use findings::{Note, Problem};
pub use hazards::{Caller, FoundHazard, Hazards, InvalidSuppression, Suppression};
pub use leaks::Leak;
pub use refusals::Refused;
pub use statistics::Statistics;
pub use summary::{CallTotals, KernelTotals, Summary, TransferTotals, UnfinishedCommand};
pub use tally::Interval;
