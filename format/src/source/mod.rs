//! Reading OpenCL C and build options, as far as capture and replay need to.

pub mod includes;
mod macros;
pub mod options;
pub mod tokens;
pub mod variables;
