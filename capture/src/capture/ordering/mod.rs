//! The protocol that orders our reads of device memory among the application's commands.
//!
//! # The invariant
//!
//! **A launch's inputs are read after every command that its kernel follows, and are in the spool
//! before the kernel starts. Its outputs are read after the kernel, and before any command that
//! follows it. Where that cannot be ensured, the launch gets a gap or a doubt. And no wait of ours
//! is without an end, if what it waits for may be waiting for the application.**
//!
//! # How it is kept
//!
//! A launch is captured in one of two ways.
//!
//! 1. It is *streamed* ([`streaming`]) inside the application's call. The [enqueue
//!    barrier](barrier) holds back other threads' commands. We wait until the kernel [could
//!    start](readiness), read the inputs, run the kernel, wait for it, and read the outputs. That
//!    takes little memory and leaves nothing behind. If one captured launch directly follows
//!    another, it [reuses](reuse) the outputs as its inputs.
//! 2. It is *staged* ([`staging`]) if a [timeout](timeouts) expires, or waiting would be unsafe.
//!    Reads into staging buffers go into the application's queue on both sides of the kernel, and
//!    the call returns. The kernel also waits for a *gate*, a user event of ours that opens once
//!    the inputs are in the spool. A [background] thread does the rest. Whatever the application
//!    makes depend on the kernel is made to depend on our reads too ([`calls`]).
//!
//! All state is in one [`Protocol`]. It reaches the driver, the clock and the spool only through
//! the traits [`Host`], [`Driver`] and [`Snapshot`], so the tests run it on a fake driver.

mod background;
mod barrier;
mod calls;
mod driver;
mod host;
mod parked;
mod protocol;
mod readiness;
mod reuse;
mod snapshot;
mod staged_launch;
mod staged_list;
mod staging;
mod staging_budget;
mod streaming;
#[cfg(test)]
mod tests;
mod timeouts;

pub use barrier::{Admission, Turn};
pub use calls::ExtendedWaitList;
pub use driver::{Driver, Event, Gate, Queue};
pub use host::Host;
pub use protocol::Protocol;
pub use snapshot::{Failure, Milestone, Snapshot, StagedReads};
pub use staged_launch::StagedLaunch;
