//! The registry: what the application has made, as far as the driver cannot be asked later.
//!
//! There is one for the process. [`update`] changes it, once for each call and just above the
//! driver, and capture, tracing and patching all read it. It also gives each launch its number.
//!
//! Nothing here holds an OpenCL reference to the application's objects, so their counts and
//! lifetimes stay as they were. An entry goes before the driver hears of its last release, since
//! the driver may give the handle to another object at once.

pub mod allocations;
mod arguments;
mod binaries;
pub mod command_buffers;
pub mod contexts;
pub mod events;
pub mod extensions;
mod hooks;
mod identity;
mod index;
pub mod kernels;
pub mod launches;
mod layout;
pub mod memory;
mod pixel;
pub mod programs;
pub mod queues;
mod recipe;
mod recorded_transfer;
mod revision;
pub mod rows;
pub mod samplers;
mod serials;
mod strangers;
mod table;
#[cfg(test)]
pub mod tests;
pub mod transfers;
mod variables;
pub mod work;

pub use arguments::Argument;
pub use hooks::{
    BuildObserver, note_unknown_call, note_wait_list, set_argument, set_pointer_argument, update,
};
pub use identity::live_objects;
pub use launches::{Launch, LaunchNumber, Numbers};
pub use layout::{Form, Layout};
pub use recipe::Recipe;
pub use recorded_transfer::RecordedTransfer;
