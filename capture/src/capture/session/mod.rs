//! This process's part in a capture: its place in the spool, and which launches it is to save.
//!
//! [`state`] is the [`Session`] itself. [`choice`] decides about each launch, by the [`selectors`]
//! that are in force, and [`completion`] works out when `--stop` may end the application.

mod choice;
mod completion;
mod selectors;
mod state;

pub use choice::Choice;
pub use state::{Session, start};
