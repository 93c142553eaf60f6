//! Shows a trace: the log of calls, the timeline, and the report as text and as JSON.
//!
//! The recorder's collector reads the records and does the counting. [`run`] connects it to the
//! outputs that a [`Plan`] asks for.

mod call_log;
mod capture_command;
mod hazards;
mod json;
mod output;
mod plan;
mod presenter;
mod report;
mod text;
mod timeline;

pub use clreplay_recorder::trace::Interval;
pub use output::Text;
pub use plan::Plan;
pub use presenter::run;
pub use timeline::Tracks;
