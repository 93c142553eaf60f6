//! The part of a capture that runs outside the application.

pub mod cliloader;
pub mod launcher;
pub mod os;
pub mod seal;
pub mod trace;
pub mod ui; // OLD
