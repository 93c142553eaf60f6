//! The traits of `device`, on a real driver. This is the only code in the engine that calls OpenCL.
//!
//! It goes through `opencl3` where that crate is right for us. Where it is not, a comment says why,
//! and the call goes straight to the loader's function, or to an extension's.
//!
//! # Soundness
//!
//! Every type here keeps alive what it refers to, and every pointer that a driver is given is
//! checked against its length. What no code here can vouch for is the *bundle*: its kernel is
//! native code on a CPU device, and its binary and arguments are the driver's to interpret. That is
//! why all of this runs only in a worker process, whose death is a result like any other.

mod buffer;
mod compile;
mod discovery;
mod image;
mod kernel;
mod loader;
mod mapping;
mod memory;
mod object;
mod open_device;
mod program;
mod session;
mod shared;

pub(super) use discovery::OpenCl;
pub(super) use loader::flush_printf;
