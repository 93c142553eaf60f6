//! The protocol that orders our reads of device memory among the application's commands.
//!
//! # The invariant
//!
//! **A launch's inputs are read after every command that its kernel follows, and are in the spool
//! before the kernel starts. Its outputs are read after the kernel, and before any command that
//! follows it. Where that cannot be ensured, the launch gets a gap or a doubt. Every wait of ours
//! can be given up, and nothing is concluded from how long a call or a command takes.**
//!
//! # How it is kept
//!
//! A launch is [captured](capture) in one of two ways.
//!
//! 1. It is *streamed* ([`streaming`]) inside the application's call. The [enqueue
//!    barrier](barrier) holds back other threads' commands. We wait until the kernel [could
//!    start](readiness), read the inputs, run the kernel, wait for it, and read the outputs. That
//!    takes little memory and leaves nothing behind. If one captured launch directly follows
//!    another, it [reuses](reuse) the outputs as its inputs.
//! 2. It is *staged* ([`staging`]) once any of those [waits](waiting) [expires](timeouts), or if
//!    waiting would be unsafe. Reads into staging buffers go into the application's queue on both
//!    sides of the kernel, and the call returns. The kernel also waits for a *gate*, a user event
//!    of ours that opens once the inputs are in the spool. A [background] thread does the rest.
//!    Whatever the application makes depend on the kernel is made to depend on our reads too
//!    ([`calls`]).
//!
//! In both, the application's event callbacks are [diverted](Host::Diversion) to a thread of ours.
//! And each queue's [activity] says what its commands may write. So a command that nothing orders
//! with the launch is waited for, or leaves a doubt, only if it may write to the launch's memory.
//!
//! No step visits all the queues or all the staged launches: the [roster] and the [staged
//! index](staged_index) find those that matter.
//!
//! All state is in one [`Protocol`]. It reaches the driver, the clock and the spool only through
//! the traits [`Host`], [`Driver`] and [`Snapshot`], so the tests run it on a fake driver.

mod activity;
mod background;
mod barrier;
mod calls;
mod capture;
mod driver;
mod host;
mod memory_index;
mod memory_set;
mod parked;
mod protocol;
mod readiness;
mod reuse;
mod roster;
mod snapshot;
mod staged_index;
mod staged_launch;
mod staged_list;
mod staging;
mod staging_budget;
mod streaming;
#[cfg(test)]
mod tests;
mod timeouts;
mod waiting;

pub use activity::Mark;
pub use barrier::Turn;
pub use calls::{Admission, Command, ExtendedWaitList};
pub use driver::{Driver, Event, Gate, Queue};
pub use host::Host;
pub use memory_set::MemorySet;
pub use protocol::Protocol;
pub use snapshot::{
    Failure, Footprint, Milestone, Snapshot, StagedReads, StreamError, WaitForReads,
};
pub use staged_launch::StagedLaunch;
