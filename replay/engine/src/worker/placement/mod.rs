//! Carries out a launch's [`Plan`](crate::plan::Plan) on a device.
//!
//! The plan says what the recording asks for. Here it meets what the device can do: which way of
//! addressing it has, and whether it can make a view or needs a copy.
//!
//! 1. [`Placement::allocate`] makes the memory.
//! 2. [`upload`] fills it, and points the pointers in it at the new addresses.
//! 3. [`bind`] sets the kernel's arguments.
//! 4. After the kernel, [`download`] reads the memory back, with the recorded addresses in it.

mod allocate;
mod bind;
mod copy_error;
mod transfer;
mod view_copy;

pub(super) use allocate::Placement;
pub(super) use bind::bind;
pub(super) use transfer::{download, upload};
