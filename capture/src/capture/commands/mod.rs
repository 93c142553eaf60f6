//! Records what happens to memory between launches, from the application's calls.
//!
//! [`changes`] says what a command does to which bytes, [`creation`] does so for a new object, and
//! [`mappings`] remembers what is mapped. [`recording`] puts the results in the session's
//! [log](super::command_log), and [`launches`] takes them from there for a selected launch.

#[allow(unsafe_code)]
mod changes;
#[allow(unsafe_code)]
mod creation;
#[allow(unsafe_code)]
mod host_data;
mod launches;
#[allow(unsafe_code)]
mod mappings;
mod recording;

pub use launches::LaunchStep;
