//! Our own use of OpenCL, as safe functions over `api`'s raw calls.
//!
//! None of these calls is seen by a hook, and this module knows nothing of the registry.
//!
//! - Questions: [`Info`], and methods on the references of `api`, such as `queue.device()`.
//! - Which of its functions a driver has: [`Version`].
//! - Objects of our own: [`Event`], [`Gate`], [`PrivateKernel`].
//! - Device memory: a [`Source`] is read into a [`StagingBuffer`], or mapped. A [`Scanner`]
//!   fingerprints it on the device.
//! - The application's callbacks, which we wrap: [`relay_event_callback`], [`forward_link`].
//!   A [`Diversion`] moves them off the driver's threads.

mod builds;
mod callback_thread;
mod callbacks;
mod command_buffer;
mod context;
mod device;
mod diversion;
mod error;
mod event;
mod in_place;
mod info;
mod kernel;
mod marker;
mod own_buffer;
mod owned;
pub mod parked;
mod placement;
mod program;
mod queue;
mod reads;
mod scanner;
mod source;
mod staging;
#[cfg(test)]
mod tests;
mod twin;
mod version;
mod whole;
mod writes;

pub use builds::{KeptProgram, forward_link, keep_program};
pub use callback_thread::run_later;
pub use callbacks::{
    EventRelay, forward_with_callback, relay_destructor, relay_event_callback, relay_svm_free,
};
pub use diversion::{
    Diversion, after_application_waited, is_callback_running, is_in_callback, with_its_callbacks,
};
pub use error::{Error, Result};
pub use event::{Event, EventState, Gate, Wait, pause, wait_for};
pub use info::{BuildOf, ImageOf, Info, ParameterOf, ProfileOf, WorkGroupOf};
pub use kernel::PrivateKernel;
pub use program::compiler_ran;
pub use scanner::Scanner;
pub use source::{HostAccess, Location, Owner, Source};
pub use staging::StagingBuffer;
pub use version::Version;

/// Must be called in the child of a `fork`, which has none of its parent's threads and commands.
pub fn after_fork() {
    diversion::after_fork();
    parked::after_fork();
}
