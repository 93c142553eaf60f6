//! Our own use of OpenCL, as safe functions over `api`'s raw calls.
//!
//! None of these calls is seen by a hook, and this module knows nothing of the registry.
//!
//! - Questions: [`Info`], and methods on the references of `api`, such as `queue.device()`.
//! - Which of its functions a driver has: [`Version`].
//! - Objects of our own: [`Event`], [`Gate`], [`PrivateKernel`].
//! - Device memory: a [`Source`] is read into a [`StagingBuffer`].
//! - The application's callbacks, which we wrap: [`relay_event_callback`], [`forward_link`].

mod builds;
mod callbacks;
mod command_buffer;
mod device;
mod error;
mod event;
mod info;
mod kernel;
mod owned;
pub mod parked;
mod program;
mod queue;
mod reads;
mod source;
mod staging;
#[cfg(test)]
mod tests;
mod twin;
mod version;
mod whole;

pub use builds::{KeptProgram, forward_link, keep_program};
pub use callbacks::{
    EventRelay, forward_with_callback, is_in_callback, relay_destructor, relay_event_callback,
    relay_svm_free,
};
pub use error::{Error, Result};
pub use event::{Event, EventState, Gate, wait_for};
pub use info::{BuildOf, ImageOf, Info, ParameterOf, ProfileOf, WorkGroupOf};
pub use kernel::PrivateKernel;
pub use program::compiler_ran;
pub use source::{HostAccess, Location, Owner, Source};
pub use staging::StagingBuffer;
pub use version::Version;
