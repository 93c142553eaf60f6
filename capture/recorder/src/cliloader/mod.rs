//! Translates the options of the Intercept Layer for OpenCL Applications into a trace.
//!
//! That tool is configured by *controls*: named values that come from a file, from `CLI_*`
//! variables, or from the flags of its launcher, `cliloader`. `clreplay cliloader` takes all three:
//!
//! ```text
//! words -> CommandLine (flags.rs) -> Controls (controls.rs) -> Request (request.rs, library.rs)
//! ```
//!
//! To support another control, read it in `request.rs` or `library.rs`, and add it to
//! `docs/intercept-layer.md`. A control that is set and never read is reported as lacking.

mod controls;
mod error;
mod flags;
mod library;
mod request;
mod setting;

pub use controls::{Controls, Unread};
pub use error::Error;
pub use flags::{CommandLine, Effect, FLAGS, Flag};
pub use request::{Files, Request, Timeline, supported_controls};
pub use setting::{Origin, Setting};
