//! What it takes to repeat a launch: what to allocate, bind, relocate and compare.
//!
//! Everything here is worked out from the recording alone, without a device. The worker and the
//! comparison carry the plan out, and `export` writes it down as C or Python, so a replay and an
//! exported program cannot disagree about it.
//!
//! | step     | item             | says                                                        |
//! |----------|------------------|-------------------------------------------------------------|
//! | allocate | [`Plan::blocks`] | where memory with an address must lie                       |
//! | bind     | [`Binding`]      | what each argument is set to                                |
//! | relocate | [`Relocation`]   | how stored pointers follow memory to its new address        |
//! | compare  | [`regions`]      | which bytes are compared as which type, under which rules   |

mod alignment;
mod binding;
mod blocks;
mod lattice;
mod layout;
mod padding;
mod pieces;
mod regions;
mod relocation;
#[cfg(test)]
pub(crate) mod samples;

pub(crate) use alignment::Alignment;
pub(crate) use binding::{Binding, UnrecordedArgument, arguments_in};
pub(crate) use blocks::Block;
pub(crate) use lattice::Lattice;
pub use layout::Content;
pub(crate) use layout::{Field, Layout, Run};
pub(crate) use padding::of as padding_of;
pub(crate) use regions::{Region, Span, regions};
pub(crate) use relocation::{Move, Relocated, Relocation};

use clreplay_format::launch::Launch;

/// How to set a launch up on a device.
#[derive(Debug)]
pub struct Plan<'a> {
    /// The allocations that are cut from blocks. Every other one is made on its own.
    pub blocks: Vec<Block>,
    /// What each argument is set to, in order.
    pub bindings: Vec<Binding<'a>>,
}

impl Plan<'_> {
    /// Plans a launch. It fails only for a launch with a gap.
    pub fn of(launch: &Launch) -> Result<Plan<'_>, UnrecordedArgument> {
        Ok(Plan {
            blocks: blocks::of(launch),
            bindings: binding::of_arguments(launch)?,
        })
    }
}
