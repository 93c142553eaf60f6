//! Runs the protocol on a fake driver with a virtual clock, so that no test sleeps.
//!
//! [`device`] runs commands, [`driver`] connects it to the protocol, and [`application`] makes the
//! calls that the hooks would. The device has one byte of memory, which starts as 1, and every
//! kernel doubles it.

mod activity;
mod application;
mod barrier;
#[allow(unsafe_code)]
mod device;
mod driver;
mod growth;
mod held_up;
mod other_queues;
mod reuse;
mod staging;
mod streaming;
