//! Carries out a launch's [`Plan`](crate::plan::Plan) on a device.
//!
//! The plan says what the recording asks for. Here it meets what the device can do: which way of
//! addressing it has, and whether it can make a view or needs a copy.
//!
//! 1. [`Residence::place`] makes the memory, or takes it from what earlier runs have left.
//! 2. [`upload`] writes the chunks that it does not hold, with their pointers at the new addresses.
//! 3. [`bind`] sets the kernel's arguments.
//! 4. After the kernel, [`download`] finds the chunks that have changed, and reads them back.
//! 5. [`Residence::keep`] leaves the memory on the device for later runs.
//!
//! **No chunk is taken on trust across a kernel**, since any kernel may write anywhere, whatever
//! its arguments promise. Each is fingerprinted after the kernel, and memory that has sat out a
//! launch is fingerprinted again before it is used. A fingerprint other than the one that the host
//! computed proves nothing, and the chunk is then copied.

mod allocate;
mod bind;
mod chunks;
mod copy_error;
mod download;
mod examine;
mod form;
mod held;
mod kept;
mod residence;
mod scan;
mod scan_kernel;
mod staging;
mod turns;
mod upload;
mod verified;
mod view_copy;

pub(super) use allocate::Placement;
pub(super) use bind::{Bound, bind};
pub(super) use copy_error::may_be_lack_of_room;
pub(super) use download::download;
pub(super) use residence::Residence;
pub(super) use upload::upload;
