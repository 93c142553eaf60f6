//! Who wrote a value: a walk back through a bundle's launches and the commands between them.
//!
//! A [`Question`] names some values of one launch, and [`trace`] gives a [`Trail`] of [`Step`]s for
//! each. It needs no device.
//!
//! A value's bytes are followed as a *strand* (`strand.rs`), which a copy moves to its source and a
//! command that covers only some of them cuts in two. A command says what it wrote, but a kernel
//! does not: it is known to have written only where its outputs differ from its inputs. `walk.rs`
//! goes through the launches, `crossing.rs` takes a strand across one kernel or command, and
//! `reading.rs` fetches its bytes.

mod crossing;
mod naming;
mod question;
mod reading;
mod step;
mod strand;
#[cfg(test)]
mod tests;
mod trail;
mod walk;

pub use crate::flow::Address;
pub use question::{Question, TooManyValues};
pub use step::{Moment, Phase, Sighting, Spot, Step, Writer};
pub use trail::{End, Trail};
pub use walk::trace;
