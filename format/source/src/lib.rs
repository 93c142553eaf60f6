//! Reads OpenCL C, build options and SPIR-V, as far as capture and replay need to.
//!
//! Nothing here compiles anything or evaluates a condition of the preprocessor, since the answer
//! may depend on the device. The scanners take any bytes, bound their own work, and never fail:
//! what they cannot tell, they leave unknown.
#![forbid(unsafe_code)]

mod expansion;
pub mod includes;
mod macros;
pub mod options;
pub mod parameters;
pub mod paths;
pub mod spirv;
pub mod tokens;
pub mod variables;
