//! Runs `clreplay` and the applications of `fixtures/apps` as a user would, on real drivers.
//!
//! A test makes a [`Sandbox`], runs commands in it, and asserts on each [`Finished`] one:
//!
//! ```ignore
//! let sandbox = Sandbox::new();
//! sandbox.capture("-o b", &format!("{} sequence 4", app("scenes"))).exits(0);
//! sandbox.clreplay("b").exits(0).says("4 identical");
//! ```

mod drivers;
mod fixtures;
mod process;
mod sandbox;

pub use drivers::{Driver, register};
pub use fixtures::{app, code_blocks, compile, layer, repository};
pub use process::{Finished, Started, wait_for};
pub use sandbox::{CLREPLAY, Sandbox};
