//! Sifting: deciding beside the application which of its launches are kept, for `--when` and
//! `--before`.
//!
//! The library saves every *candidate*, and nothing is judged inside the application. Each process
//! has one volume, and that has a [`Sieve`]:
//!
//! 1. `stock` leaves the chunks raw where they are. Most are never hashed or compressed.
//! 2. `choice` applies the selections to each launch that ends, and asks the [`Judge`] about its
//!    values.
//! 3. `window` holds the launch for as long as it may turn out to lead up to a chosen one.
//! 4. `stock` deletes each chunk that the library has forgotten and that no held launch needs.
//!
//! What a sieve holds is lost with the launcher. So no other process can resume the sifting, and
//! one that finishes such a capture records a loss.

mod choice;
mod judge;
mod sieve;
mod stock;
mod tally;
mod window;

pub use judge::{Judge, Judgement};
pub use sieve::{Sieve, Sifting};
pub use tally::{Tally, Unwatched};
