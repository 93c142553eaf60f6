//! What `clreplay trace` or `clreplay cliloader` asks of a trace.

use super::output::Text;
use super::timeline::Tracks;
use clreplay_recorder::trace::{Interval, Suppression};
use clreplay_wire::trace::Config;
use std::path::PathBuf;

/// What to do inside the application, and what to show of it.
#[derive(Default)]
pub struct Plan {
    /// What the library does. Its `device_times` is worked out from the other fields here.
    pub library: Config,
    /// The hazards that are left out.
    pub suppressions: Vec<Suppression>,
    /// Whether a capture is made in the same run.
    pub has_capture: bool,
    /// Whether the report's text has the table of host time by call.
    pub host_times: bool,
    /// Whether it has the tables of device time by kernel and by transfer.
    pub device_times: bool,
    /// Whether the log gives each call's enqueue number.
    pub enqueue_numbers: bool,
    /// The file for the timeline.
    pub timeline: Option<PathBuf>,
    /// What the timeline shows.
    pub tracks: Tracks,
    /// The file for the report as JSON.
    pub json: Option<PathBuf>,
    /// How often the report is also made while the application runs.
    pub interval: Option<Interval>,
    /// Where calls and errors are logged.
    pub log: Text,
    /// Where the report's text goes. If there is no such place, it goes to the log.
    pub reports: Vec<Text>,
}
