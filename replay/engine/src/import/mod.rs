//! For users of the Intercept Layer for OpenCL Applications: its captures, its launcher's flags and its controls.

mod arguments;
mod convert;
mod folder;

pub use convert::{captures_in, convert};
