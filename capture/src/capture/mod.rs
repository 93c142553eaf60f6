//! Capture: saves the selected launches, and the builds that fail, to the spool.
//!
//! The hooks in `entry` call this module, which reads the registry in `objects`. From the top down:
//!
//! - [`launch`] captures one selected launch, and [`builds`] records one build.
//! - [`commands`] records the copies, fills, writes and mappings between launches.
//! - [`process`] holds this process's ordering protocol, which every other call must inform.
//! - [`snapshot`] knows *what* to save of a launch, and how to read it.
//! - [`ordering`] decides *when* it is read, among the application's commands.
//! - [`session`] is this process's part in a capture: its settings, its selection and its spool.
//! - [`command_log`] holds the recorded commands until a launch takes them.

mod builds;
mod command_log;
mod commands;
mod launch;
mod ordering;
#[allow(unsafe_code)]
mod process;
mod session;
mod snapshot;

pub use builds::BuildRecord;
pub use process::{
    admit, admit_call, admit_release, after_fork, before_free, before_outside_access, catch_up,
    extend_wait_list, finish_queue, has_staged, note_side_effect, release_context_resources,
    staged_launch, user_event_will_fail,
};
pub use session::{Choice, Session, start};
pub use snapshot::Request;
