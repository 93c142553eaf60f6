//! What `clreplay show` says of a bundle, of each launch, and of each argument.

mod argument;
mod bundle;
mod launch;
mod memory;

pub use bundle::{by_kernel, heading};
pub use launch::launch;
