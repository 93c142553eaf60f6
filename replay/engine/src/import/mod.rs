//! Reads the captures of the Intercept Layer for OpenCL Applications into a bundle.
//!
//! That tool saves each launch in a folder of its own:
//!
//! ```text
//! Enqueue_N_KERNEL/
//!     kernelName.txt  enqueueNumber.txt  worksizes.txt      the launch       convert.rs
//!     kernel.cl  kernel.spv  DeviceBinary0.bin  ...         its program      program.rs
//!     Argument0.bin  Local1.txt  Sampler2.txt  ...          its arguments    values.rs
//!     Pre/  Post/                                           its memory       dumps.rs, memory.rs
//!     run.py                                                never looked at
//! ```
//!
//! [`captures_in`] finds such folders, and [`convert`] makes a bundle of them, which is then opened
//! like any other. What the tool does not record becomes a gap, a doubt or a note.

mod arguments;
mod convert;
mod dumps;
mod error;
mod find;
mod folder;
mod image_kinds;
mod memory;
mod note;
mod program;
mod svm;
mod values;

#[cfg(test)]
mod tests;

pub use convert::convert;
pub use error::{Damage, Error};
pub use find::{captures_in, marks_capture};
