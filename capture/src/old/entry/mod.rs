//! The border with C. The application's pointers and the driver's functions stop here.

pub mod building;
pub mod call;
pub mod destructors;
pub mod driver;
pub mod entry;
pub mod hooks;
pub mod index;
pub mod kind;
pub mod layer;
pub mod names;
pub mod stand_in;
pub mod table;
pub mod transfer;

/// Any OpenCL object. It is the driver's own value, and is never looked through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Handle(usize);

impl Handle {
    pub const NULL: Handle = Handle(0);

    pub fn word(self) -> u64 {
        self.0 as u64
    }

    /// Spreads handles evenly over `0..slots`.
    #[inline]
    pub fn slot(self, slots: usize) -> usize {
        (self.word().wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) as usize % slots
    }
}

pub use crate::old::trace::calls::State as TraceState;

/// The names of the entry points, in the table's order.
pub fn entry_names() -> Vec<String> {
    table::ENTRIES
        .iter()
        .map(|entry| entry.name.into())
        .collect()
}
