//! The registry on a fake driver.

pub mod application;
mod command_buffers;
mod launches;
mod memory;
mod user_events;
