//! Opens the bundles that a command is given.

pub use clreplay_engine::input::{find, open};
