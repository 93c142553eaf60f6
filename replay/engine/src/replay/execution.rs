//! A run that reached its end.

use crate::memory::Snapshot;
use crate::worker::Departure;
use clreplay_format::launch::Doubt;
use std::time::Duration;

/// The result of one run of a launch that reached its end. Nothing has been compared yet.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Execution {
    /// What the kernel left in memory. Pointers in it have their recorded values again.
    pub outputs: Snapshot,
    /// The kernel's time by the device's clock, if the driver gave it.
    pub time: Option<Duration>,
    /// How the run had to depart from the recording.
    pub notes: Vec<Departure>,
    /// What the capture may have missed, and so may make the outputs wrong.
    pub doubts: Vec<Doubt>,
    /// What the kernel and the driver printed.
    pub printed: String,
    /// Whether words of the inputs were changed because they looked like pointers.
    pub relocated: bool,
}
