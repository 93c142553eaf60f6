//! A keyed fingerprint of a chunk of memory, which the host and an OpenCL [`kernel`] both compute.
//!
//! Capture and replay use it to recognise chunks that they have seen, without moving or hashing
//! them again. No bundle holds it: each process draws a random [`Key`] of its own.
//!
//! # The odds
//!
//! A chunk is cut into blocks of 16 KiB. Each block is hashed with NH, the blocks' hashes are hashed
//! with NH again, and the result is cut down to 128 bits. Each of the three steps has its own part
//! of the key, and confuses two inputs for at most one key in 2^128. So two different chunks have
//! the same fingerprint with a probability below 2^-126, whatever they hold.
//!
//! # A driver that is wrong
//!
//! The driver that runs the kernel is the very one under test. So its answers are only ever looked
//! up among fingerprints that the host computed, where a wrong answer finds nothing.

pub mod kernel;
mod key;
mod nh;
#[cfg(test)]
mod tests;

pub use key::{Fingerprint, Key};
